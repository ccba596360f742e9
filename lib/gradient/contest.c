/* Updates that either keep a value or replace it with one that owes nothing to it: minima, maxima, searches and plain
 * scatters. The last iteration to replace a value wins all of its adjoint, and a second run finds which that is. */
#include "gradient/adjoints.h"
#include "gradient/formula.h"
#include "lang/program.h"

/* An element that is no float, or that stays as it is, passes on no adjoint. */
static Challenge challenge_in(const Step *step, int element)
{
    const Node *value = step->definition.values.at[element];
    if (!is_float(value->type) || value == func_call(step->func, element, step->definition.coordinates.at))
        return (Challenge){number_like(step->ir, value, 0), node_bool(step->ir, false)};
    return element_challenge(step->ir, step->func, &step->definition, element);
}

/* Counts from 0. */
static const Node *iteration_number(Ir *ir, const Definition *definition)
{
    const Node *number = NULL;
    for (int i = definition->domain.count; i-- > 0;) {
        Span span = definition->domain.at[i];
        const Node *before = number ? op2(ir, OP_MUL, number, node_convert(ir, span.extent, TYPE_INT(64))) : NULL;
        number = plus(ir, before, node_convert(ir, op2(ir, OP_SUB, span.var->node, span.min), TYPE_INT(64)));
    }
    return number;
}

/* The Func's own elements, and then for each the number of the iteration that won it, or -1. */
static wf_func *find_winners(const Step *step, const Challenge *challenges)
{
    Ir *ir = step->ir;
    int size = step->func->types.count;
    Nodes start = elements_at(step_snapshot(step, false), step_vars(step));
    for (int i = 0; i < size; i++)
        PUSH(&ir->arena, start, node_int(ir, TYPE_INT(64), -1));
    wf_func *winners = emit_func(step->func->context, step->reversal->site, step_name(step, step->func->name, "winner"),
                                 step->func->vars, start);
    Definition update = step->definition;
    UNSHARE(&ir->arena, update.values);
    for (int i = 0; i < size; i++)
        PUSH(&ir->arena, update.values,
             choice(ir, challenges[i].succeeds, iteration_number(ir, &update),
                    func_call(winners, size + i, update.coordinates.at)));
    emit_update(winners, definition_rewrite(redirection(step->func, winners), update));
    return winners;
}

bool reverse_contest(const Step *step, Flow *flow)
{
    Ir *ir = step->ir;
    const Definition *definition = &step->definition;
    int size = definition->values.count;
    Challenge *challenges = NEW_ARRAY(&ir->arena, Challenge, size);
    for (int i = 0; i < size; i++) {
        challenges[i] = challenge_in(step, i);
        if (!challenges[i].challenger)
            return false;
    }
    /* A winner has passed all of the predicates, but those that can be tested again may keep reads in bounds. */
    Nodes predicates = {0};
    EACH(predicate, definition->predicates)
        if (step_is_fresh(step, *predicate))
            PUSH(&ir->arena, predicates, *predicate);
    *flow = (Flow){step_domain(step, predicates), .adjoints = elements_at(step->after.func, definition->coordinates),
                   .has_gaps = true};
    wf_func *winners = find_winners(step, challenges);
    Nodes unbeaten = elements_at(step->after.func, step_vars(step));
    for (int i = 0; i < size; i++) {
        PUSH(&ir->arena, flow->values, challenges[i].challenger);
        PUSH(
            &ir->arena, flow->conditions,
            op2(ir, OP_EQ, func_call(winners, size + i, definition->coordinates.at), iteration_number(ir, definition)));
        unbeaten.at[i] =
            only_if(ir, op_with(ir, OP_LT, func_call(winners, size + i, step_vars(step).at), 0), unbeaten.at[i]);
    }
    step_pass_on(step, unbeaten, NULL);
    return true;
}
