/* What a compiled pipeline is made of. */
#ifndef WEFT_DRIVER_PIPELINE_H
#define WEFT_DRIVER_PIPELINE_H

#include "lowering/lowering.h"
#include "runtime/call.h"
#include "support/process.h"
#include "targets/backend.h"

#include <weft/pipeline.h>

/* The code for one variant. The list of them only grows, so runs walk it without a lock. */
typedef struct Compiled {
    struct Compiled *next;
    Variant variant;
    Code code;
} Compiled;

struct wf_pipeline {
    wf_rt_pipeline runtime;
    Arena arena;
    Program *program;
    Target target;
    Variant usual; /* for dense rows of ordinary size */
    Funcs funcs;   /* of each argument; null for a Param */
    Turn compiling;
    Compiled *_Atomic compiled;
};

bool same_variant(const Variant *a, const Variant *b);

/* What a pipeline is made for. */
typedef enum Intent {
    INTENT_DESCRIBE, /* it has no code until a run asks for some */
    INTENT_SHOW,     /* the same, for a target that follows a schedule */
    INTENT_RUN       /* its usual variant is compiled, as by wf_compile */
} Intent;

/* It takes the program, even if it fails the arena. Free it with wf_pipeline_free. */
wf_pipeline *pipeline_new(Arena *arena, Program *program, const char *target, Intent intent);

/* The same for a `wf_` function, from a context's outputs: null, with the thread's last error, if it fails. */
wf_pipeline *pipeline_for_user(wf_context *context, wf_func *const *outputs, int count, const char *target,
                               Intent intent);

/* Fails the arena if planning the program's loops would. It takes the program. */
void pipeline_rehearse(Arena *arena, Program *program, const char *target);

/* A pipeline of program_for_parts, with no code yet; or null with wf_last_error(). */
wf_pipeline *pipeline_for_parts(const wf_pipeline *whole, const wf_argument *arguments);

/* For the runtime: compiles the variant if it is new. On a failure it sets wf_last_error() and returns null. */
const Compiled *pipeline_variant(wf_pipeline *pipeline, const Variant *variant);

/* A Module that is ready for the host's back end, with its kernels as device code. */
Module lower_for(Ir *ir, const Program *program, const Target *target, const Variant *variant);

/* Its `input` may be an output too, and then the element is one of its tuple's. */
wf_rt_parameter describe_parameter(Parameter parameter, int element);

/* Fills in `runtime` and `funcs` from the program and the target. */
void describe_arguments(wf_pipeline *pipeline);

/* Lets runs compile the variants that they need. */
void make_runnable(wf_pipeline *pipeline);

/* Adds what is worth compiling in about an argument's layout; with no buffer, what wf_compile expects. There must be
 * room for a known slot for each of the buffer's. */
void note_layout(Variant *variant, const wf_pipeline *pipeline, int argument, const wf_buffer *buffer);

#endif
