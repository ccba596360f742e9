#ifndef WEFT_APPS_STOPWATCH_H
#define WEFT_APPS_STOPWATCH_H

#include <time.h>

/* Milliseconds since some fixed moment. */
static inline double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#endif
