#include "gradient/adjoints.h"

#include "gradient/formula.h"
#include "lang/builtins.h"
#include "lang/program.h"

bool is_pure_coordinate(const Node *coordinate)
{
    return coordinate->op == OP_VAR && !var_of(coordinate)->rdom;
}

static void add_pure_var(const Step *step, Domain *domain, int dimension)
{
    Interval region = step->after.region[dimension];
    wf_var *var = step->func->vars.at[dimension];
    if (!region.min || !region.max)
        chain_refuse(&step->own, "nothing bounds the %s at which it is read; clamp that coordinate", var->name);
    domain_add_pure(step->algebra, domain, var, region);
}

Domain step_domain(const Step *step, Nodes predicates)
{
    Domain domain = {0};
    EACH(span, step->definition.domain)
        domain_add_span(step->algebra, &domain, *span);
    for (int d = 0; d < step->definition.coordinates.count; d++)
        if (is_pure_coordinate(step->definition.coordinates.at[d]))
            add_pure_var(step, &domain, d);
    EACH(predicate, predicates)
        domain_add_predicate(step->algebra, &domain, *predicate);
    return domain;
}

Nodes elements_at(wf_func *func, Nodes coordinates)
{
    Nodes elements = {0};
    for (int i = 0; i < func->types.count; i++)
        PUSH(arena_of(func->context), elements, func_call(func, i, coordinates.at));
    return elements;
}

Nodes step_vars(const Step *step)
{
    return var_nodes(step->algebra->arena, step->func->vars);
}

const char *step_name(const Step *step, const char *stem, const char *role)
{
    return arena_format(step->algebra->arena, "%s_%s_%d", stem, role, step->index - 1);
}

static const Node *define_undef(Rewriter *rewriter, const Node *node)
{
    if (!(node->flags & HAS_UNDEF))
        return node;
    return node->op == OP_UNDEF ? node_int(rewriter->ir, node->type, 0) : rewrite_kids(rewriter, node);
}

/* Each snapshot is the one before it with one more update. */
static void add_snapshot(Reversal *reversal, Nodes vars)
{
    wf_func *func = reversal->func;
    int index = reversal->snapshots.count;
    Rewriter defining = {.ir = reversal->algebra->ir, .rule = define_undef, .verbatim = true};
    Nodes start =
        index ? elements_at(LAST(reversal->snapshots), vars) : nodes_rewrite(&defining, func->definitions.at[0].values);
    const char *name = arena_format(reversal->algebra->arena, "%s_before_%d", func->name, index);
    wf_func *snapshot = emit_func(func->context, reversal->site, name, func->vars, start);
    if (index)
        emit_update(snapshot, definition_rewrite(redirection(func, snapshot), func->definitions.at[index]));
    PUSH(reversal->algebra->arena, reversal->snapshots, snapshot);
}

wf_func *step_snapshot(const Step *step, bool after)
{
    int index = step->index - !after;
    if (index == step->func->definitions.count - 1)
        return step->func;
    while (step->reversal->snapshots.count <= index)
        add_snapshot(step->reversal, step_vars(step));
    return step->reversal->snapshots.at[index];
}

void step_pass_on(const Step *step, Nodes adjoints, const wf_func *linear_in)
{
    Read read = {.coordinates = step_vars(step), .linear_in = linear_in, .has_gaps = true};
    for (int d = 0; d < read.coordinates.count; d++)
        add_pure_var(step, &read.domain, d);
    for (read.element = 0; read.element < step->func->types.count; read.element++) {
        read.value = adjoints.at[read.element];
        if (is_float(step->func->types.at[read.element]))
            PUSH(step->algebra->arena, step->reversal->earlier, read);
    }
}

bool step_reads_itself(const Step *step, Nodes nodes, Reach reach)
{
    EACH(node, nodes) {
        Nodes calls = collect_nodes(step->algebra->arena, *node, OP_CALL);
        EACH(call, calls)
            if (func_of(*call) == step->func && (reach == ANYWHERE || !step_is_in_place(step, *call)))
                return true;
    }
    return false;
}

bool step_is_fresh(const Step *step, const Node *node)
{
    return !step_reads_itself(step, (Nodes){&node, 1, 1}, ANYWHERE);
}

bool step_is_in_place(const Step *step, const Node *own_read)
{
    return own_read == func_call(step->func, (int)own_read->value, step->definition.coordinates.at);
}

Inverse step_writers(const Step *step, const Domain *domain)
{
    Nodes coordinates = {0};
    EACH(coordinate, step->definition.coordinates)
        PUSH(step->algebra->arena, coordinates,
             is_pure_coordinate(*coordinate) ? NULL : algebra_lift(step->algebra, *coordinate));
    return invert_coordinates(step->algebra, domain, coordinates);
}

Definition definition_reversed(Algebra *algebra, Definition definition)
{
    Ir *ir = algebra->ir;
    Rewriter mirror = renaming(ir);
    EACH(span, definition.domain) {
        const Node *ends = plus(ir, span->min, last_of_span(ir, span->min, span->extent));
        rewrite_as(&mirror, span->var->node, algebra_tidy(algebra, op2(ir, OP_SUB, ends, span->var->node)));
    }
    definition.coordinates = nodes_rewrite(&mirror, definition.coordinates);
    definition.values = nodes_rewrite(&mirror, definition.values);
    definition.predicates = nodes_rewrite(&mirror, definition.predicates);
    return definition;
}

bool step_is_elementwise(const Step *step)
{
    EACH(coordinate, step->definition.coordinates)
        if (!is_pure_coordinate(*coordinate))
            return false;
    return true;
}
