#include "lang/program.h"

#include "lang/builtins.h"
#include "lang/schedule.h"
#include "runtime/call.h"

#include <string.h>

/* Gives the original's copy, which starts out shallow, and says whether it is new. */
static void *copy_once(Copier *copier, const void *original, size_t size, bool *is_new)
{
    void *copy = map_get(&copier->copies, original);
    *is_new = !copy;
    if (!copy) {
        copy = arena_copy(copier->arena, original, 1, size);
        map_put(copier->arena, &copier->copies, original, copy);
    }
    return copy;
}

static const char *copy_string(const Copier *copier, const char *string)
{
    return arena_copy(copier->arena, string, strlen(string) + 1, 1);
}

const Node *copy_node(Copier *copier, const Node *node)
{
    return node ? rewrite_node(&copier->rewriter, node) : NULL;
}

/* Null if it has no copy yet. */
static void *known_copy(const Copier *copier, const void *original, const wf_context *owner)
{
    void *copy = map_get(&copier->copies, original);
    return copy || owner != copier->context ? copy : (void *)original;
}

bool copier_knows(const Copier *copier, const void *original, const wf_context *owner)
{
    return known_copy(copier, original, owner);
}

wf_var *copy_var(Copier *copier, const wf_var *var)
{
    wf_var *copy = var ? known_copy(copier, var, var->context) : NULL;
    if (var && !copy) {
        copy = var_unnamed(copier->context);
        copy->name = copy_string(copier, var->name);
        copier_equate(copier, var, copy);
    }
    return copy;
}

static wf_param *copy_param(Copier *copier, const wf_param *param)
{
    wf_param *copy = param ? known_copy(copier, param, param->context) : NULL;
    if (param && !copy) {
        copier_equate(copier, param, copy = NEW(copier->arena, wf_param));
        *copy = (wf_param){copier->context, copy_string(copier, param->name), site_keep(copier->context, param->site),
                           node_make(&copier->context->ir, OP_PARAM, param->node->type, 0, copy, NULL, 0),
                           copy_node(copier, param->fallback)};
    }
    return copy;
}

Parameter copy_parameter(Copier *copier, Parameter parameter)
{
    return (Parameter){copy_func(copier, parameter.input), copy_param(copier, parameter.param)};
}

static const CFunction *copy_function(Copier *copier, const CFunction *function)
{
    bool is_new = false;
    CFunction *copy = copy_once(copier, function, sizeof *function, &is_new);
    copy->name = is_new ? copy_string(copier, function->name) : copy->name;
    return copy;
}

wf_func *copy_func(Copier *copier, wf_func *func)
{
    wf_func *copy = func ? known_copy(copier, func, func->context) : NULL;
    if (!func || copy)
        return copy;
    if (copier->drops_schedules && func->origin)
        return copy_func(copier, func->origin);
    copy = func_unnamed(copier->context, func->site);
    copy->name = copy_string(copier, func->name);
    copy->kind = func->kind;
    copy->making = func->making;
    copy->field = func->field;
    copy->field_serial = func->field_serial;
    copy->is_state = func->is_state;
    copy->is_trusted = func->is_trusted;
    copy->types = func->types;
    UNSHARE(copier->arena, copy->types);
    wf_var *vars[WF_MAX_RANK];
    for (int i = 0; i < func->vars.count; i++)
        vars[i] = copy_var(copier, func->vars.at[i]);
    func_set_vars(copy, vars, func->vars.count);
    map_put(copier->arena, &copier->copies, func, copy);
    PUSH(copier->arena, copier->funcs, func);
    return copy;
}

static const Vertex *vertex_of(const Copier *copier, const wf_func *func)
{
    return copier->graph ? map_get(&copier->graph->vertices, func) : NULL;
}

static bool has_buffer(const Copier *copier, const wf_func *func)
{
    const Vertex *vertex = vertex_of(copier, func);
    return func->kind == FUNC_INPUT || (vertex && vertex->is_output);
}

static const void *copy_info(Copier *copier, const Node *node)
{
    switch (node->op) {
    case OP_VAR: return copy_var(copier, node->info);
    case OP_PARAM: return copy_param(copier, node->info);
    case OP_STRING: return node_string(&copier->context->ir, node->info)->info;
    case OP_CALL: return copy_func(copier, func_of(node));
    case OP_C_CALL: return copy_function(copier, node->info);
    case OP_REQUIRE: {
        wf_site *site = NEW(copier->arena, wf_site);
        *site = site_keep(copier->context, *(const wf_site *)node->info);
        return site;
    }
    case OP_DIM_MIN:
    case OP_DIM_EXTENT:
    case OP_DIM_STRIDE:
        if (copier->graph && !has_buffer(copier, func_of(node)))
            arena_fail(copier->arena, func_of(node)->site, WF_ERROR_DEFINITION,
                       "the pipeline asks for the shape of '%s', but only inputs and outputs have one",
                       func_of(node)->name);
        copy_func(copier, func_of(node))->is_measured = true;
        return copy_func(copier, func_of(node));
    default: return NULL;
    }
}

static const Node *copy_rule(Rewriter *rewriter, const Node *node)
{
    if (is_launch_key(node) && !map_get(&((Copier *)rewriter)->copies, node->info))
        return node_int(rewriter->ir, node->type, 0);
    const Node *few[4];
    const Node **kids = node->count <= COUNT_OF(few) ? few : NEW_ARRAY(&rewriter->ir->arena, const Node *, node->count);
    for (int i = 0; i < node->count; i++)
        kids[i] = rewrite_node(rewriter, node->kids[i]);
    return node_make(rewriter->ir, node->op, node->type, node->value, copy_info((Copier *)rewriter, node), kids,
                     node->count);
}

static const void *copy_pointer(void *state, Referent referent, const void *pointer)
{
    Copier *copier = state;
    bool is_new = false;
    switch (referent) {
    case REFERENT_NODE: return copy_node(copier, pointer);
    case REFERENT_VAR: return copy_var(copier, pointer);
    case REFERENT_FUNC: return copy_func(copier, (wf_func *)pointer);
    case REFERENT_FILE: return site_keep(copier->context, (wf_site){.file = pointer}).file;
    /* Like a Func, a stage is filled later. */
    case REFERENT_STAGE: return copy_once(copier, pointer, sizeof(wf_stage), &is_new);
    }
    return NULL;
}

static Mapper mapper_of(Copier *copier)
{
    return (Mapper){copier->arena, copier, .pointer = copy_pointer};
}

wf_stage *fill_stage(Copier *copier, const wf_stage *stage)
{
    Mapper mapper = mapper_of(copier);
    wf_stage *copy = (wf_stage *)copy_pointer(copier, REFERENT_STAGE, stage);
    *copy = stage_map(&mapper, *stage);
    EACH(special, stage->specializations)
        fill_stage(copier, special->stage);
    return copy;
}

/* Promises hold only for inputs and outputs. */
static FuncSchedule copy_schedule(Copier *copier, const wf_func *func)
{
    DimSchedule dims[WF_MAX_RANK];
    for (int d = 0; d < func->vars.count; d++) {
        dims[d] = func->schedule.dims[d];
        if (!has_buffer(copier, func))
            dims[d].promised_min = dims[d].promised_extent = dims[d].promised_stride = (Setting){0};
    }
    FuncSchedule schedule = func->schedule;
    schedule.dims = dims;
    Mapper mapper = mapper_of(copier);
    return func_schedule_map(&mapper, schedule, func->vars.count);
}

static void fill_external(Copier *copier, wf_func *copy, const wf_func *func)
{
    wf_rt_extern *description = arena_copy(copier->arena, func->external.description, 1, sizeof *description);
    description->name = copy->name;
    copy->external.description = description;
    copy->external.function = arena_format(copier->arena, "%s", func->external.function);
    copy->external.scalars = nodes_rewrite(&copier->rewriter, func->external.scalars);
    EACH(input, func->external.inputs)
        PUSH(copier->arena, copy->external.inputs, copy_func(copier, *input));
}

static void redirect(Copier *copier, wf_func *consumer, Edge edge)
{
    wf_func *written = copy_func(copier, edge.written), *called = copy_func(copier, edge.called);
    Rewriter *calls = redirection(written, called);
    Stages stages = stages_within(copier->arena, consumer->stages.at, consumer->stages.count);
    EACH(stage, stages)
        (*stage)->definition = definition_rewrite(calls, (*stage)->definition);
    EACH(input, consumer->external.inputs)
        *input = *input == written ? called : *input;
}

/* A Func that only definitions reach, such as one that a clone has replaced everywhere, keeps no schedule. The
 * updates of a field are the kernels' to copy. */
static void fill_func(Copier *copier, wf_func *func)
{
    wf_func *copy = copy_func(copier, func);
    const Vertex *vertex = vertex_of(copier, func);
    Mapper mapper = mapper_of(copier);
    bool is_scheduled = !copier->drops_schedules && (vertex || !copier->graph || func->kind == FUNC_INPUT);
    for (int i = 0; func->kind != FUNC_INPUT && i < func->definitions.count; i++) {
        PUSH(copier->arena, copy->definitions, definition_map(&mapper, func->definitions.at[i]));
        PUSH(copier->arena, copy->stages,
             is_scheduled ? fill_stage(copier, func->stages.at[i]) : stage_new(copy, i, LAST(copy->definitions)));
    }
    if (func->kind == FUNC_EXTERN)
        fill_external(copier, copy, func);
    if (is_scheduled)
        copy->schedule = copy_schedule(copier, func);
    for (int i = 0; vertex && i < vertex->edges.count; i++)
        if (vertex->edges.at[i].called != vertex->edges.at[i].written)
            redirect(copier, copy, vertex->edges.at[i]);
}

Copier *copier_new(wf_context *context, const Graph *graph)
{
    Copier *copier = NEW(arena_of(context), Copier);
    *copier = (Copier){{.ir = &context->ir, .rule = copy_rule}, context, arena_of(context), .graph = graph};
    return copier;
}

void copier_equate(Copier *copier, const void *original, const void *copy)
{
    map_put(copier->arena, &copier->copies, original, copy);
}

void copier_finish(Copier *copier)
{
    for (; copier->filled < copier->funcs.count; copier->filled++)
        fill_func(copier, copier->funcs.at[copier->filled]);
}
