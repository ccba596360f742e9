#include "lang/context.h"

#include <stdlib.h>
#include <string.h>

const Error no_memory_for_context = {WF_ERROR_MEMORY, .message = "out of memory: cannot allocate a context"};

wf_context *context_new(Vocabulary vocabulary)
{
    wf_context *context = calloc(1, sizeof *context);
    if (context) {
        context->vocabulary = vocabulary;
        arena_of(context)->is_sticky = true;
    }
    return context;
}

void wf_context_free(wf_context *context)
{
    if (context)
        arena_free(arena_of(context));
    free(context);
}

const Error *context_error(const wf_context *context)
{
    static const Error is_null = {WF_ERROR_MEMORY,
                                  .message = "out of memory: the context is null, as if wf_context_new had failed"};
    return context ? sticky_error(&context->ir.arena) : &is_null;
}

const Error *context_fail(wf_context *context, const Error *error)
{
    if (error && !context_error(context))
        arena_of(context)->error = *error;
    return context_error(context);
}

wf_status wf_context_status(const wf_context *context)
{
    return error_report(context_error(context));
}

wf_status context_walk(wf_context *context, Work *work, void *state)
{
    return error_report(context_attempt(context, WALK_EXPRESSIONS, work, state));
}

wf_site site_keep(wf_context *context, wf_site site)
{
    if (site.file && site.file != context->file) {
        if (!context->file || strcmp(site.file, context->file) != 0)
            context->file = intern_bytes(&context->ir, site.file, strlen(site.file) + 1);
        site.file = context->file;
    }
    return site;
}

wf_var *var_unnamed(wf_context *context)
{
    wf_var *var = NEW(arena_of(context), wf_var);
    var->context = context;
    var->node = node_make(&context->ir, OP_VAR, TYPE_INT(32), 0, var, NULL, 0);
    return var;
}

wf_var *var_fresh(wf_context *context, const char *stem)
{
    wf_var *var = var_unnamed(context);
    var->name = name_generate(context, stem, wf_expr_var(var));
    return var;
}

wf_func *func_unnamed(wf_context *context, wf_site site)
{
    wf_func *func = NEW(arena_of(context), wf_func);
    *func = (wf_func){.context = context, .site = site_keep(context, site)};
    return func;
}

wf_func *func_fresh(wf_context *context, wf_site site, const char *stem)
{
    wf_func *func = func_unnamed(context, site);
    func->name = name_generate(context, stem, wf_expr_func(func));
    return func;
}

void func_set_vars(wf_func *func, wf_var *const *vars, int count)
{
    Arena *arena = arena_of(func->context);
    if (count > WF_MAX_RANK)
        arena_fail(arena, func->site, WF_ERROR_LIMIT, "'%s' has %d dimensions, and the limit is %d", func->name, count,
                   WF_MAX_RANK);
    func->schedule.dims = NEW_ARRAY(arena, DimSchedule, count);
    for (int i = 0; i < count; i++) {
        PUSH(arena, func->vars, vars[i]);
        PUSH(arena, func->schedule.storage_order, i);
    }
}

wf_stage *func_add_definition(wf_func *func, Definition definition)
{
    Arena *arena = arena_of(func->context);
    if (!func->definitions.count) {
        Vars vars = {0};
        EACH(coordinate, definition.coordinates)
            PUSH(arena, vars, var_of(*coordinate));
        func_set_vars(func, vars.at, vars.count);
        EACH(value, definition.values)
            PUSH(arena, func->types, (*value)->type);
    }
    PUSH(arena, func->stages, stage_new(func, func->definitions.count, definition));
    PUSH(arena, func->definitions, definition);
    return LAST(func->stages);
}

int stage_add_axis(wf_stage *stage, Axis axis)
{
    PUSH(arena_of(stage->func->context), stage->axes, axis);
    return stage->axes.count - 1;
}

static void add_root_loop(wf_stage *stage, wf_var *var, bool is_reduction)
{
    Axis axis = {.var = var, .root = var, .is_reduction = is_reduction};
    PUSH(arena_of(stage->func->context), stage->loops, stage_add_axis(stage, axis));
}

wf_stage *stage_new(wf_func *func, int index, Definition definition)
{
    wf_stage *stage = NEW(arena_of(func->context), wf_stage);
    *stage = (wf_stage){.func = func, .index = index, .definition = definition};
    EACH(span, definition.domain)
        add_root_loop(stage, span->var, true);
    EACH(coordinate, definition.coordinates) {
        bool is_pure = (*coordinate)->op == OP_VAR;
        EACH(span, definition.domain)
            is_pure &= span->var->node != *coordinate;
        if (is_pure)
            add_root_loop(stage, var_of(*coordinate), false);
    }
    return stage;
}

const char *stage_name(Arena *arena, const wf_stage *stage)
{
    return stage->index ? arena_format(arena, "%s.update(%d)", stage->func->name, stage->index - 1) : stage->func->name;
}

const char *axis_name(Arena *arena, const wf_stage *stage, int axis)
{
    if (stage->axes.at[axis].var)
        return stage->axes.at[axis].var->name;
    EACH(split, stage->splits)
        if (!split->is_fuse && split->inner == axis)
            return arena_format(arena, "%s.inner", axis_name(arena, stage, split->whole));
    return "inner";
}

const Node *func_call(wf_func *func, int element, const Node *const *coordinates)
{
    return node_make(&func->context->ir, OP_CALL, func->types.at[element], element, func, coordinates,
                     func->vars.count);
}
