/* What the runtime calls back during a run of a pipeline that is compiled in this process. */
#include "driver/pipeline.h"
#include "reference/evaluator.h"
#include "runtime/error.h"

#include <stdlib.h>

enum { FEW_SLOTS = 128 };

static wf_rt_function *compile(const wf_rt_request *request, Mode mode)
{
    wf_pipeline *pipeline = (wf_pipeline *)request->pipeline;
    size_t slot_count = (size_t)pipeline->runtime.slot_count;
    KnownSlot few[FEW_SLOTS], *known = slot_count <= FEW_SLOTS ? few : malloc(slot_count * sizeof *known);
    if (!known) {
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a run's arguments");
        return NULL;
    }
    Variant variant = {
        .mode = mode, .known.at = known, .overlaps = {.at = request->overlaps, .count = request->overlap_count}};
    for (int i = 0; mode != MODE_QUERY && i < pipeline->runtime.count; i++)
        note_layout(&variant, pipeline, i, request->values[i].pointer);
    const Compiled *compiled = pipeline_variant(pipeline, &variant);
    if (known != few)
        free(known);
    return compiled ? compiled->code.entry : NULL;
}

static wf_status interpret(const wf_rt_request *request)
{
    return evaluate_program(((const wf_pipeline *)request->pipeline)->program, request->values);
}

void make_runnable(wf_pipeline *pipeline)
{
    if (target_is_interpreted(&pipeline->target))
        pipeline->runtime.interpret = interpret;
    else
        pipeline->runtime.compile = compile;
}
