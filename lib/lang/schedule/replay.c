/* A Schedule as data: building one, and applying it to Funcs or to copies of them. */
#include "lang/program.h"
#include "lang/schedule.h"

Value schedule_record(const Call *call, Value result)
{
    Values operands = {call->operands, call->count, call->count};
    PUSH(call->arena, call->context->schedule, (Directive){call->builtin, operands, call->site, .result = result});
    return result;
}

void schedule_add(Arena *arena, Schedule *schedule, wf_site site, const char *name, const Value *operands, int count)
{
    Values kept = {arena_copy(arena, operands, (size_t)count, sizeof *operands), count, count};
    PUSH(arena, *schedule, (Directive){builtin_named(name), kept, site, .result = operands[0]});
}

Schedule schedule_join(Arena *arena, Schedule first, Schedule second)
{
    UNSHARE(arena, first);
    EACH(directive, second)
        PUSH(arena, first, *directive);
    return first;
}

/* A Var that no definition has is only a loop's name. */
static wf_var *replayed_var(Copier *copier, wf_site site, wf_var *var)
{
    if (!copier_knows(copier, var, var->context) && !var->rdom)
        copier_equate(copier, var, declare_var(copier->context, site, var->name));
    return copy_var(copier, var);
}

static wf_func *replayed_func(Copier *copier, wf_func *func)
{
    wf_func *copy = copy_func(copier, func);
    copier_finish(copier);
    return copy;
}

/* A specialization is the result of an earlier directive, unless it is the context's own. */
static const wf_stage *replayed_stage(Copier *copier, const wf_stage *stage)
{
    if (!stage->general)
        return replayed_func(copier, stage->func)->stages.at[stage->index];
    const wf_stage *made = map_get(&copier->copies, stage);
    return made ? made : stage;
}

static Value replayed_operand(Copier *copier, wf_site site, Value operand)
{
    if (operand.kind_ == VALUE_STAGE)
        return wf_expr_stage(replayed_stage(copier, wf_expr_as_stage(operand)));
    if (operand.kind_ == VALUE_RDOM && operand.context_ == copier->context)
        return operand;
    if (operand.kind_ == VALUE_FUNC)
        return wf_expr_func(replayed_func(copier, wf_expr_as_func(operand)));
    if (value_as_var(operand))
        return wf_expr_var(replayed_var(copier, site, value_as_var(operand)));
    const Node *node = value_as(operand, VALUE_NODE);
    return node ? node_value(copier->context, copy_node(copier, node)) : operand;
}

static void replay_directive(Copier *copier, const Directive *directive)
{
    wf_context *context = copier->context;
    Values operands = directive->operands;
    UNSHARE(copier->arena, operands);
    EACH(operand, operands)
        *operand = replayed_operand(copier, directive->site, *operand);
    Value result = builtin_apply(context, directive->site, directive->builtin, operands.at, operands.count);
    LAST(context->schedule).is_default = directive->is_default;

    const wf_func *made = wf_expr_as_func(directive->result);
    if (made && !copier_knows(copier, made, made->context))
        name_func(context, directive->site, made->name, wf_expr_as_func(result));
    copier_equate(copier, directive->result.as_.pointer_, result.as_.pointer_);
}

void schedule_replay(Copier *copier, Schedule schedule)
{
    EACH(directive, schedule)
        replay_directive(copier, directive);
}

void schedule_apply(wf_context *context, Schedule schedule)
{
    schedule_replay(copier_new(context, NULL), schedule);
}

Copier *clone_context(wf_context *context, const wf_context *source, Funcs outputs, Schedule schedule)
{
    Copier *copier = copier_new(context, NULL);
    copier->drops_schedules = true;
    EACH(given, source->parameters)
        PUSH(copier->arena, context->parameters, copy_parameter(copier, *given));
    schedule_replay(copier, schedule);
    EACH(output, outputs)
        PUSH(copier->arena, context->outputs, replayed_func(copier, *output));
    return copier;
}
