#include "gradient/adjoints.h"

#include "gradient/formula.h"

wf_func *carry_start(const Step *step, Flow *flow)
{
    wf_func *carried =
        emit_func(step->func->context, step->reversal->site, step_name(step, step->reversal->name, "scan"),
                  step->func->vars, elements_at(step->after.func, step_vars(step)));
    flow->adjoints = elements_at(carried, step->definition.coordinates);
    flow->linear_in = NULL;
    return carried;
}

/* mux(turn, ...) of what each turn has, where the first is `turn`. */
static const Node *by_turn(Ir *ir, Nodes options)
{
    bool all_same = true;
    for (int i = 2; i < options.count; i++)
        all_same &= options.at[i] == options.at[1];
    return all_same ? options.at[1] : operation(ir, OP_MUX, options.at, options.count);
}

/* An update writes one point at a time, so each iteration takes a turn for each of its reads. */
void carry_back(const Step *step, const Flow *flow, wf_func *carried, Shares shares)
{
    Ir *ir = step->ir;
    Span turn = {var_unnamed(step->func->context), node_int(ir, TYPE_INT(32), 0),
                 node_int(ir, TYPE_INT(32), shares.count)};
    Definition update = {.predicates = flow->domain.predicates};
    for (int d = 0; d < step->func->vars.count; d++) {
        Nodes options = {0};
        PUSH(&ir->arena, options, turn.var->node);
        EACH(share, shares)
            PUSH(&ir->arena, options, flow_coordinates(flow, share->leaf).at[d]);
        PUSH(&ir->arena, update.coordinates, by_turn(ir, options));
    }
    update.values = elements_at(carried, update.coordinates);
    for (int i = 0; i < update.values.count; i++) {
        Nodes options = {0};
        PUSH(&ir->arena, options, turn.var->node);
        EACH(share, shares)
            PUSH(&ir->arena, options,
                 share->leaf->value == i ? share->adjoint : number_like(ir, update.values.at[i], 0));
        if (is_float(update.values.at[i]->type))
            update.values.at[i] = plus(ir, update.values.at[i], by_turn(ir, options));
    }
    if (shares.count > 1)
        PUSH(&ir->arena, update.domain, turn);
    EACH(span, step->definition.domain)
        PUSH(&ir->arena, update.domain, *span);
    emit_update(carried, definition_reversed(step->algebra, update));
    map_add(&ir->arena, &step->func->context->gradients, carried); /* for reverse_carry to know it by */
}

/* Such an update writes a point many times, but only adds to it, and reads it only after the last of those. Its reads
 * therefore give the Func's final values, and its reverse is an update of the same kind. */
bool reverse_carry(const Step *step, Flow *flow)
{
    const Definition *definition = &step->definition;
    if (!map_get(&step->func->context->gradients, step->func) || step->func->definitions.count != 2)
        return false;
    *flow = (Flow){step_domain(step, definition->predicates), .has_gaps = true};
    EACH(value, definition->values)
        PUSH(&step->ir->arena, flow->values, is_float((*value)->type) ? (*value)->kids[1] : *value);
    wf_func *carried = carry_start(step, flow);
    Shares shares = flow_shares(flow, &step->own);
    carry_back(step, flow, carried, shares);
    step_pass_on(step, elements_at(step->after.func, step_vars(step)), step->after.func);
    EACH(share, shares)
        flow_add_read(step->algebra, flow, *share, &step->reversal->earlier);
    return true;
}
