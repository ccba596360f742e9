#include "lowering/plan.h"

bool is_inlined(const Plan *plan, const wf_func *func)
{
    return func->kind == FUNC_DEFINED && func->stages.count == 1 && !func->schedule.compute.is_set &&
           !map_get(&plan->first_argument, func);
}

static bool inlines(const Algebra *algebra, const wf_func *func)
{
    return is_inlined((const Plan *)algebra, func);
}

static const Node *read_dimension(Plan *plan, const Node *source)
{
    const wf_func *func = source->info;
    const BufferArgument *argument = map_get(&plan->first_argument, func);
    if (!argument)
        arena_fail(plan->arena, func->site, WF_ERROR_DEFINITION,
                   "the pipeline asks for the size of %s, which is not an input or an output", func->name);
    const Node **fields = source->op == OP_DIM_MIN      ? argument->mins
                          : source->op == OP_DIM_EXTENT ? argument->extents
                                                        : argument->array.strides;
    return make_cast(plan->ir, source->type, fields[source->value]);
}

static const Node *read_argument(Algebra *algebra, const Node *leaf)
{
    Plan *plan = (Plan *)algebra;
    if (leaf->op == OP_LANES)
        return node_int(plan->ir, leaf->type, target_lanes(plan->target, type_from_public((wf_type)leaf->value)));
    return leaf->op == OP_PARAM ? map_get(&plan->params, leaf->info) : read_dimension(plan, leaf);
}

void plan_reading(Plan *plan)
{
    plan->algebra = algebra_in(plan->ir);
    plan->algebra.argument = read_argument;
    plan->algebra.inlines = inlines;
    /* As with ceilings, the fast variant does without the clamps. */
    plan->algebra.clamps_inlined = !is_fast(plan);
}

const Node *setting_value(Plan *plan, Setting setting)
{
    return setting.value ? algebra_lift(&plan->algebra, setting.value) : NULL;
}

Rewriter rewriter_assuming(Ir *ir, const Level *inside, const Node *condition)
{
    Rewriter rewriter = substitution(ir);
    for (const Level *level = inside; level; level = level->parent)
        if (level->counter)
            rewrite_as(&rewriter, level->counter, level->counter);
    Nodes facts = conjuncts_of(&ir->arena, &condition, 1);
    EACH(item, facts) {
        const Node *fact = *item;
        if (is_const(fact))
            continue;
        rewrite_as(&rewriter, fact, node_bool(ir, true));
        rewrite_as(&rewriter, make_not(ir, fact), node_bool(ir, false));
        if (fact->op == OP_EQ && is_const(fact->kids[1]) && !is_float(fact->kids[1]->type))
            rewrite_as(&rewriter, fact->kids[0], fact->kids[1]);
    }
    return rewriter;
}
