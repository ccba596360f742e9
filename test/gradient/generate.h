/* Random pipelines that can be differentiated. */
#ifndef WEFT_TEST_GRADIENT_GENERATE_H
#define WEFT_TEST_GRADIENT_GENERATE_H

#include "support/arena.h"

/* Text to follow PRELUDE, in which loss() uses a, b and p. */
const char *generate(Arena *arena, uint64_t seed);

#endif
