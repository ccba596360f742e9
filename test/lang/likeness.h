/* Whether two contexts hold the same pipeline. */
#ifndef WEFT_TEST_LIKENESS_H
#define WEFT_TEST_LIKENESS_H

#include "lang/model.h"

/* A hash of the algorithm and the schedule that the context's outputs compile to, without their sites. */
uint64_t fingerprint(wf_context *context);

/* A context that has read the text. */
wf_context *context_of_text(const char *text);

/* That the context's text, whole or in two parts, gives the same pipeline. Frees the context. */
void expect_round_trip(wf_context *context, const char *label);

#endif
