/* `in` and `clone_in`: Funcs that some consumers call in another's place. */
#include "lang/schedule.h"

#include "lang/builtins.h"
#include "lang/builtins/handlers.h"
#include "lang/program.h"

static void define_wrapper(wf_func *wrapper, wf_func *func)
{
    Arena *arena = arena_of(func->context);
    Definition definition = {.site = wrapper->site, .coordinates = var_nodes(arena, func->vars)};
    for (int i = 0; i < func->types.count; i++)
        PUSH(arena, definition.values, func_call(func, i, definition.coordinates.at));
    func_add_definition(wrapper, definition);
}

static wf_stage *clone_stage(Rewriter *self_calls, const wf_stage *stage, wf_func *clone, wf_stage *general)
{
    wf_stage *copy = stage_copy(stage, clone);
    copy->general = general;
    copy->definition = definition_rewrite(self_calls, stage->definition);
    EACH(special, stage->specializations)
        PUSH(arena_of(clone->context), copy->specializations,
             (Specialization){special->condition, clone_stage(self_calls, special->stage, clone, copy)});
    return copy;
}

static void define_clone(wf_func *clone, wf_func *func)
{
    Arena *arena = arena_of(func->context);
    clone->kind = func->kind;
    clone->vars = func->vars;
    clone->types = func->types;
    clone->external = func->external;
    clone->schedule = func_schedule_map(&(Mapper){.arena = arena}, func->schedule, func->vars.count);
    Rewriter *self_calls = redirection(func, clone);
    EACH(definition, func->definitions)
        PUSH(arena, clone->definitions, definition_rewrite(self_calls, *definition));
    EACH(stage, func->stages)
        PUSH(arena, clone->stages, clone_stage(self_calls, *stage, clone, NULL));
}

static wf_func *wrapper_for(const wf_func *func, const wf_func *consumer)
{
    EACH(wrapper, func->wrappers)
        if (wrapper->consumer == consumer)
            return wrapper->func;
    return NULL;
}

static Funcs consumer_operands(const Call *call, const wf_func *func)
{
    Funcs consumers = {0};
    for (int i = 1; i < call->count; i++) {
        PUSH(call->arena, consumers, as_func(call, call->operands[i]));
        if (LAST(consumers) == func)
            refuse_call(call, "a Func always reads itself directly; name another consumer");
    }
    if (!consumers.count)
        PUSH(call->arena, consumers, NULL);
    return consumers;
}

/* Asking again gives the same Func. */
Value handle_wrap(Call *call)
{
    Making making = (Making)call->builtin->detail;
    wf_func *func = as_func(call, call->operands[0]);
    if (making == MADE_BY_CLONE_IN && func->kind == FUNC_INPUT)
        refuse_call(call, "an input has no definition to copy; use %s.in(...)", func->name);
    Funcs consumers = consumer_operands(call, func);
    wf_func *made = wrapper_for(func, consumers.at[0]);
    EACH(consumer, consumers) {
        const wf_func *known = wrapper_for(func, *consumer);
        if (known != made || (known && known->making != making))
            refuse_call(call, "'%s' reads it through '%s' already", (known ? *consumer : consumers.at[0])->name,
                        (known ? known : made)->name);
    }
    if (made)
        return wf_expr_func(made);

    const char *stem = arena_format(call->arena, "%s_%s%s%s", func->name, call->builtin->name,
                                    call->count > 1 ? "_" : "", call->count > 1 ? consumers.at[0]->name : "");
    made = func_fresh(call->context, call->site, stem);
    made->making = making;
    made->origin = func;
    (making == MADE_BY_IN ? define_wrapper : define_clone)(made, func);
    EACH(consumer, consumers)
        PUSH(call->arena, func->wrappers, (Wrapper){*consumer, made, call->site});
    return wf_expr_func(made);
}

/* What the consumer calls in the Func's place, going one step. The partial results of rfactor count as their Func. */
static wf_func *next_wrapper(const wf_func *func, const wf_func *consumer)
{
    for (const wf_func *user = consumer; user; user = user->making == MADE_BY_RFACTOR ? user->origin : NULL) {
        if (user == func || (user->origin == func && user->making != MADE_BY_RFACTOR))
            return NULL;
        if (wrapper_for(func, user))
            return wrapper_for(func, user);
    }
    return wrapper_for(func, NULL);
}

wf_func *wrapper_resolve(wf_func *func, const wf_func *consumer)
{
    for (wf_func *next; (next = next_wrapper(func, consumer));)
        func = next;
    return func;
}
