/* A Program is a deep copy of part of a context, into a context of its own. */
#include "lang/copier.h"
#include "lang/dependence.h"
#include "lang/loops.h"

static void check_outputs(Arena *arena, const wf_context *source, wf_func *const *outputs, int count)
{
    if (count <= 0 || !outputs)
        fail(arena, NOWHERE, WF_ERROR_DEFINITION, "the pipeline has no output; name one, as in 'output blur;'");
    for (int i = 0; i < count; i++) {
        const wf_func *output = outputs[i];
        if (!output || output->context != source)
            fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "output %d %s", i,
                 output ? "belongs to another context" : "is null");
        if (output->kind == FUNC_INPUT || !output->types.count)
            fail(arena, output->site, WF_ERROR_DEFINITION, "the output '%s' %s", output->name,
                 output->types.count ? "is an input; define a Func that copies it" : "has no definition");
    }
}

static Program *copy_program(wf_context *context, const wf_context *source, wf_func *const *outputs, int count)
{
    Arena *arena = arena_of(context);
    if (!count) {
        outputs = source->outputs.at;
        count = source->outputs.count;
    }
    check_outputs(arena, source, outputs, count);
    Graph graph = graph_new(arena, outputs, count);
    Copier *copier = copier_new(context, &graph);
    Program *program = NEW(arena, Program);
    program->context = context;
    EACH(given, source->parameters)
        PUSH(arena, program->parameters,
             (Parameter){copy_func(copier, given->input), given->param ? copy_param(copier, given->param) : NULL});
    EACH(vertex, graph.order)
        PUSH(arena, program->funcs, copy_func(copier, (*vertex)->func));
    for (int i = 0; i < count; i++)
        PUSH(arena, program->outputs, copy_func(copier, outputs[i]));
    copier_finish(copier);

    EACH(func, program->funcs) {
        Stages stages = stages_within(arena, (*func)->stages.at, (*func)->stages.count);
        EACH(stage, stages)
            stage_check_dependences(arena, *stage);
    }
    return program;
}

static Program *try_copy(wf_context *context, const wf_context *source, wf_func *const *outputs, int count)
{
    GUARDED(context)
        return leave(context, copy_program(context, source, outputs, count));
    return NULL;
}

Program *program_new(wf_context *context, wf_func *const *outputs, int count)
{
    wf_context *own = wf_context_status(context) == WF_OK ? wf_context_new() : NULL;
    Program *program = own ? try_copy(own, context, outputs, count) : NULL;
    if (!program)
        wf_context_free(own);
    return program;
}

void program_free(Program *program)
{
    if (program)
        wf_context_free(program->context);
}
