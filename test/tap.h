/* Results in the Test Anything Protocol, for the plain programs that ThreadSanitizer can run. */
#ifndef WEFT_TEST_TAP_H
#define WEFT_TEST_TAP_H

#include <stdbool.h>
#include <stdio.h>

static int tap_count;

static inline void tap_report(bool passed, const char *name, int threads)
{
    printf("%s %d - %s, with %d threads\n", passed ? "ok" : "not ok", ++tap_count, name, threads);
    fflush(stdout);
}

#define TAP_CHECK(test, threads) tap_report(test(), #test, threads)

static inline void tap_finish(void)
{
    printf("1..%d\n", tap_count);
}

#endif
