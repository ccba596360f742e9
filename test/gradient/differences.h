/* Gradients beside finite differences. */
#ifndef WEFT_TEST_GRADIENT_DIFFERENCES_H
#define WEFT_TEST_GRADIENT_DIFFERENCES_H

#include <weft/gradient.h>
#include <weft/weft.h>

/* What every trial's text starts with. `a` is 6 x 5 and `b` has 7 elements, and all values are from 0.25 to 1.25. */
#define PRELUDE                                                                                                \
    "input a(x, y): f64; input b(x): f64; param p: f64; rdom all(0, a.width(), 0, a.height()); rdom along(0, " \
    "b.width());\n"

typedef struct Trial {
    const char *text;   /* it defines loss() */
    const char *by;     /* some of the letters a, b and p */
    const char *target; /* for the gradients, which are also printed, parsed and run on interp */
    uint64_t seed;
} Trial;

typedef struct Verdict {
    int slopes, nonzero; /* that were compared */
    int corners;         /* directions in which the loss has no one slope */
    char failure[1024];  /* empty if there was none */
} Verdict;

Verdict judge(Trial trial);

uint32_t random_below(uint64_t *state, uint32_t limit);

#endif
