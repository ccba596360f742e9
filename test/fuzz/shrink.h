/* Making a failing case small. */
#ifndef WEFT_FUZZ_SHRINK_H
#define WEFT_FUZZ_SHRINK_H

#include "trial.h"

/* A case that fails as this one did, found within that many trials. It updates the outcome. The caller frees it. */
char *shrink(const char *text, Outcome *outcome, Conditions conditions, int trials);

#endif
