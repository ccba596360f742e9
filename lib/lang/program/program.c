/* A Program is a deep copy of part of a context, into a context of its own. */
#include "lang/program.h"
#include "lang/analysis.h"
#include "lang/schedule.h"

static void check_outputs(Arena *arena, const wf_context *source, wf_func *const *outputs, int count)
{
    if (count <= 0 || !outputs)
        arena_fail(arena, NOWHERE, WF_ERROR_DEFINITION, "the pipeline has no output; name one, as in 'output blur;'");
    for (int i = 0; i < count; i++) {
        const wf_func *output = outputs[i];
        if (!output || output->context != source)
            arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "output %d %s", i,
                       output ? "belongs to another context" : "is null");
        if (output->kind == FUNC_INPUT || !(output->types.count || output->stages.count))
            arena_fail(arena, output->site, WF_ERROR_DEFINITION, "the output '%s' %s", output->name,
                       output->types.count ? "is an input; define a Func that copies it" : "has no definition");
    }
}

/* A Copier that puts constants in the place of shapes. */
typedef struct ShapeFixer {
    Copier copier;
    const Node *(*copy_rule)(Rewriter *rewriter, const Node *node);
    Map buffers; /* by Func */
} ShapeFixer;

static const Node *fix_shape(Rewriter *rewriter, const Node *node)
{
    const ShapeFixer *fixer = (ShapeFixer *)rewriter;
    if (node->op != OP_DIM_MIN && node->op != OP_DIM_EXTENT && node->op != OP_DIM_STRIDE)
        return fixer->copy_rule(rewriter, node);
    const wf_buffer *buffer = map_get(&fixer->buffers, node->info);
    int dim = (int)node->value;
    return node_int(rewriter->ir, node->type,
                    node->op == OP_DIM_MIN      ? wf_buffer_min(buffer, dim)
                    : node->op == OP_DIM_EXTENT ? wf_buffer_extent(buffer, dim)
                                                : wf_buffer_stride(buffer, dim));
}

static Copier *shape_fixer(const Copier *plain, const Program *source, const wf_argument *argument)
{
    ShapeFixer *fixer = NEW(plain->arena, ShapeFixer);
    *fixer = (ShapeFixer){.copier = *plain, .copy_rule = plain->rewriter.rule};
    fixer->copier.rewriter.rule = fix_shape;
    EACH(given, source->parameters) {
        if (given->input)
            map_put(plain->arena, &fixer->buffers, given->input, argument->as.buffer);
        argument++;
    }
    EACH(output, source->outputs) {
        map_put(plain->arena, &fixer->buffers, *output, argument->as.buffer);
        argument += (*output)->types.count;
    }
    return &fixer->copier;
}

/* The source's `funcs` are not used. The arguments are null, or fix the shapes. */
static Program *copy_program(wf_context *context, const Program *source, const wf_argument *arguments)
{
    Arena *arena = arena_of(context);
    check_outputs(arena, source->context, source->outputs.at, source->outputs.count);
    Graph graph = graph_new(arena, source->outputs.at, source->outputs.count);
    Copier *copier = copier_new(context, &graph);
    copier = arguments ? shape_fixer(copier, source, arguments) : copier;
    Program *program = NEW(arena, Program);
    program->context = context;
    EACH(given, source->parameters)
        PUSH(arena, program->parameters, copy_parameter(copier, *given));
    EACH(vertex, graph.order)
        PUSH(arena, program->funcs, copy_func(copier, (*vertex)->func));
    EACH(output, source->outputs)
        PUSH(arena, program->outputs, copy_func(copier, *output));
    copier_finish(copier);

    EACH(func, program->funcs) {
        Stages stages = stages_within(arena, (*func)->stages.at, (*func)->stages.count);
        EACH(stage, stages)
            stage_check_dependences(&context->ir, *stage);
    }
    return program;
}

typedef struct Order {
    wf_context *context;
    const Program *source;
    const wf_argument *arguments;
    Program *copy;
} Order;

static void fill_order(void *state)
{
    Order *order = state;
    order->copy = copy_program(order->context, order->source, order->arguments);
}

static Program *copy_into_own_context(Arena *arena, const Program *source, const wf_argument *arguments)
{
    Order order = {context_new(source->context->vocabulary), source, arguments, NULL};
    arena_raise(arena, order.context ? NULL : &no_memory_for_context);
    const Error *error = context_attempt(order.context, WALK_EXPRESSIONS, fill_order, &order);
    if (error) {
        Error kept = *error;
        wf_context_free(order.context);
        arena_raise(arena, &kept);
    }
    return order.copy;
}

static Program source_of(Arena *arena, wf_context *context, wf_func *const *outputs, int count)
{
    arena_raise(arena, context_error(context));
    return (Program){.context = context,
                     .parameters = {context->parameters.at, context->parameters.count, context->parameters.count},
                     .outputs = count ? (Funcs){(wf_func **)outputs, count, 0} : context->outputs};
}

Program *program_new(Arena *arena, wf_context *context, wf_func *const *outputs, int count)
{
    Program source = source_of(arena, context, outputs, count);
    return copy_into_own_context(arena, &source, NULL);
}

Program *program_for_kernel(Arena *arena, wf_context *context, wf_func *const *outputs, int count)
{
    Program source = source_of(arena, context, outputs, count);
    if (context->launch_key)
        PUSH(arena, source.parameters, (Parameter){.param = context->launch_key});
    return copy_into_own_context(arena, &source, NULL);
}

static void forget_promised_mins(wf_func *func)
{
    for (int d = 0; func && d < func->vars.count; d++)
        if (!func->schedule.dims[d].promised_extent.value)
            func->schedule.dims[d].promised_min = (Setting){0};
}

Program *program_for_parts(Arena *arena, const Program *whole, const wf_argument *arguments)
{
    Program *program = copy_into_own_context(arena, whole, arguments);
    EACH(given, program->parameters)
        forget_promised_mins(given->input);
    EACH(output, program->outputs)
        forget_promised_mins(*output);
    return program;
}

void program_free(Program *program)
{
    if (program)
        wf_context_free(program->context);
}
