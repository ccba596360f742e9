/* Updates that write no point twice. Each value that they read of their own Func is then still there, either before
 * the update or after it, and the adjoints of the written values come from one scan in the opposite order. */
#include "gradient/adjoints.h"
#include "gradient/formula.h"
#include "lang/program.h"

typedef struct Scan {
    Rewriter past;
    Step step;
    Inverse writers;
    Nodes predicates; /* as they were at the time */
} Scan;

static Rewriter at_point(const Scan *scan, Nodes point)
{
    Rewriter rewriter = renaming(scan->step.ir);
    for (int d = 0; d < point.count; d++)
        rewrite_as(&rewriter, scan->writers.point.at[d]->node, point.at[d]);
    return rewriter;
}

/* Whether some iteration writes the point; null if one always does. */
static const Node *is_written(const Scan *scan, Nodes point)
{
    Algebra *algebra = scan->step.algebra;
    Ir *ir = algebra->ir;
    Rewriter here = at_point(scan, point), at_writer = renaming(ir);
    const Node *condition = scan->writers.condition;
    EACH(solved, scan->writers.solved) {
        condition = both(ir, condition, solved_is_live(algebra, solved));
        rewrite_as(&at_writer, solved->variable.var->node, rewrite_node(&here, solved_clamped(algebra, solved)));
    }
    condition = condition ? rewrite_node(&here, condition) : NULL;
    for (int d = 0; d < point.count; d++) {
        const Node *written = scan->step.definition.coordinates.at[d];
        if (scan->writers.is_open[d] && !is_pure_coordinate(written))
            condition = both(ir, condition, op2(ir, OP_EQ, point.at[d], rewrite_node(&at_writer, written)));
    }
    EACH(predicate, scan->predicates)
        condition = both(ir, condition, rewrite_node(&at_writer, *predicate));
    return condition;
}

/* Whether the read sees what an earlier iteration wrote. */
static const Node *sees_new_value(const Scan *scan, const Node *read, Nodes point)
{
    Ir *ir = scan->step.ir;
    Rewriter here = at_point(scan, point);
    const Node *is_earlier = node_bool(ir, false);
    if (step_is_in_place(&scan->step, read))
        return is_earlier;
    EACH(solved, scan->writers.solved) {
        const Node *then = rewrite_node(&here, solved->value), *now = solved->variable.var->node;
        is_earlier = op2(ir, OP_OR, op2(ir, OP_LT, then, now), both(ir, op2(ir, OP_EQ, then, now), is_earlier));
    }
    return algebra_tidy(scan->step.algebra,
                        both(ir, algebra_tidy(scan->step.algebra, is_earlier), is_written(scan, point)));
}

static const Node *read_the_past(Rewriter *rewriter, const Node *node)
{
    const Scan *scan = (Scan *)rewriter;
    const Node *read = node->flags & HAS_CALL ? rewrite_kids(rewriter, node) : node;
    if (node->op != OP_CALL || func_of(node) != scan->step.func)
        return read;
    const Node *is_new = sees_new_value(scan, node, (Nodes){(const Node **)read->kids, read->count, read->count});
    const Node *old = func_call(step_snapshot(&scan->step, false), (int)node->value, read->kids);
    if (is_value(is_new, false))
        return old;
    return choice(rewriter->ir, is_new, func_call(step_snapshot(&scan->step, true), (int)node->value, read->kids), old);
}

static const Node *sees_new(const Scan *scan, const Flow *flow, const Node *read)
{
    return sees_new_value(scan, read, flow_coordinates(flow, read));
}

static bool is_recurrence(const Scan *scan, const Flow *flow)
{
    const Step *step = &scan->step;
    Shares shares = chain_rule(&step->own, flow->values.at, flow->adjoints.at, flow->values.count);
    EACH(share, shares)
        if (!is_value(sees_new(scan, flow, share->leaf), false))
            return true;
    return false;
}

/* Gives the Flow the whole adjoint of each written value: the output's part, and that of later iterations. */
static void carry_backwards(const Scan *scan, Flow *flow)
{
    const Step *step = &scan->step;
    wf_func *carried = carry_start(step, flow);
    Shares shares = flow_shares(flow, &step->own), recurring = {0};
    EACH(share, shares) {
        const Node *is_new = sees_new(scan, flow, share->leaf);
        if (!is_value(is_new, false))
            PUSH(step->algebra->arena, recurring, share_only_if(step->ir, *share, is_new));
    }
    carry_back(step, flow, carried, recurring);
}

static void pass_to_earlier_values(const Scan *scan, const Flow *flow)
{
    const Step *step = &scan->step;
    Ir *ir = step->ir;
    const Node *written = is_written(scan, step_vars(step));
    Nodes untouched = elements_at(step->after.func, step_vars(step));
    EACH(adjoint, untouched)
        *adjoint = only_if(ir, negation(ir, written), *adjoint);
    if (written)
        step_pass_on(step, untouched, step->after.func);
    Shares shares = flow_shares(flow, &step->own);
    EACH(share, shares) {
        const Node *is_new = sees_new(scan, flow, share->leaf);
        flow_add_read(step->algebra, flow,
                      share_only_if(ir, *share, is_value(is_new, false) ? NULL : negation(ir, is_new)),
                      &step->reversal->earlier);
    }
}

bool reverse_scan(const Step *step, Flow *flow)
{
    const Definition *definition = &step->definition;
    Domain rdom = {0};
    EACH(span, definition->domain)
        domain_add_span(step->algebra, &rdom, *span);
    Scan *scan = NEW(step->algebra->arena, Scan);
    *scan = (Scan){{.ir = step->ir, .rule = read_the_past, .verbatim = true}, *step, step_writers(step, &rdom), {0}};
    if (scan->writers.free.count || step_reads_itself(step, definition->predicates, ELSEWHERE))
        return false;
    scan->predicates = nodes_rewrite(&scan->past, definition->predicates);
    *flow = (Flow){step_domain(step, scan->predicates),
                   definition->values,
                   elements_at(step->after.func, definition->coordinates),
                   .past = &scan->past,
                   .linear_in = step->after.func,
                   .has_gaps = step->after.has_gaps || !step_is_elementwise(step)};
    if (is_recurrence(scan, flow))
        carry_backwards(scan, flow);
    pass_to_earlier_values(scan, flow);
    return true;
}
