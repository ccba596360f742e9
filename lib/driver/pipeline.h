/* What a compiled pipeline is made of. */
#ifndef WEFT_DRIVER_PIPELINE_H
#define WEFT_DRIVER_PIPELINE_H

#include "lowering/lowering.h"
#include "targets/backend.h"

#include <pthread.h>
#include <weft/pipeline.h>

/* The code for one variant. The list of them only grows, so runs walk it without the lock. */
typedef struct Compiled {
    struct Compiled *next;
    Variant variant;
    Code code;
} Compiled;

/* Where one argument comes from, and where its slots start. */
typedef struct Source {
    const wf_func *func;
    const wf_param *param;
    int first_slot;
} Source;

struct wf_pipeline {
    Arena arena; /* guarded by the lock */
    Program *program;
    Target target;
    int count, slot_count;
    wf_parameter *parameters;
    Source *sources;
    pthread_mutex_t lock;
    Compiled *_Atomic compiled;
};

/* Compiles the variant if it is new. On a failure it sets wf_last_error() and returns null. */
const Compiled *pipeline_variant(wf_pipeline *pipeline, const Variant *variant);

/* Adds what is worth compiling in about a buffer's layout; with no buffer, what wf_compile expects. There must be room
 * for a known slot for each of the buffer's. */
void note_layout(Variant *variant, const Source *source, const wf_buffer *buffer);

/* Checks the arguments, and gives each a slot with its buffer or its bits. A query may leave inputs out. */
wf_status read_arguments(const wf_pipeline *pipeline, const wf_argument *arguments, int count, bool is_query,
                         wf_rt_slot *values);

/* Adds the inputs that share memory with outputs, and refuses outputs that share it with one another. There must be
 * room for an overlap for each argument. */
wf_status note_overlaps(const wf_pipeline *pipeline, const wf_rt_slot *values, Variant *variant);

#endif
