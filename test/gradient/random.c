/* gradient-random FIRST_SEED COUNT TARGET: random pipelines against finite differences. */
#include "differences.h"
#include "generate.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s FIRST_SEED COUNT TARGET\n", argv[0]);
        return 2;
    }
    unsigned long first = strtoul(argv[1], NULL, 10), count = strtoul(argv[2], NULL, 10);
    Verdict total = {0};
    int failures = 0;
    for (unsigned long seed = first; seed < first + count; seed++) {
        Arena arena = {0};
        const char *text = generate(&arena, seed);
        Verdict verdict = judge((Trial){text, "abp", argv[3], seed});
        if (verdict.failure[0]) {
            printf("seed %lu: %s\n" PRELUDE "%s\n", seed, verdict.failure, text);
            fflush(stdout);
            failures++;
        }
        total.slopes += verdict.slopes;
        total.nonzero += verdict.nonzero;
        total.corners += verdict.corners;
        arena_free(&arena);
    }
    printf("%lu pipelines, %d failed; %d slopes compared, %d of them not 0; %d corners skipped\n", count, failures,
           total.slopes, total.nonzero, total.corners);
    return failures || total.nonzero < 10 * total.corners || !total.nonzero;
}
