/* A case is the text of a .weft file: an algorithm, then SCHEDULE_MARK and a schedule. Comments at the top say how to
 * run it:
 *
 *     //! threads 3
 *     //! buffer NAME LAYOUT MIN:EXTENT ...
 *     //! estimate THREADS CACHE_BYTES EXTENT EXTENT EXTENT
 *
 * An input with no mins and extents is exactly as large as the algorithm needs. */
#ifndef WEFT_FUZZ_CASE_H
#define WEFT_FUZZ_CASE_H

#include "memory.h"

#include <weft/autoschedule.h>

#define SCHEDULE_MARK "// The schedule.\n"

/* The caller frees the text. One for an automatic schedule has estimates, and seldom a schedule. */
char *case_generate(uint64_t seed, bool has_gpu, bool is_automatic);

/* What the case tells wf_autoschedule. The estimate is for all outputs. */
wf_autoschedule_options case_estimates(const char *text, wf_estimate *estimate);

int case_threads(const char *text);

/* Sets what the case says of that buffer, and returns whether that includes its region. */
bool case_buffer(const char *text, const char *name, Shape *shape);

#endif
