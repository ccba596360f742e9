#include "gradient/adjoints.h"

#include "lang/program.h"

Reversal *reversal_new(Algebra *algebra, wf_func *func, Adjoint adjoint)
{
    Reversal *reversal = NEW(algebra->arena, Reversal);
    *reversal = (Reversal){algebra,
                           func,
                           adjoint.func->name,
                           adjoint.func->site,
                           NEW_ARRAY(algebra->arena, Flow, func->definitions.count),
                           func->definitions.count,
                           .adjoint = adjoint};
    return reversal;
}

Chain chain_within(Chain chain, const wf_func *func, int definition)
{
    chain.context = func->context;
    chain.subject = stage_name(arena_of(func->context), func->stages.at[definition]);
    chain.site = func->definitions.at[definition].site;
    return chain;
}

static bool is_own_float(const void *func, const Node *leaf)
{
    return leaf->info == func && is_float(leaf->type);
}

static bool is_sum(const Step *step)
{
    const Definition *definition = &step->definition;
    for (int i = 0; i < definition->values.count; i++)
        if (is_float(step->func->types.at[i]) && !element_is_sum(step->algebra->arena, step->func, definition, i))
            return false;
    return !step_reads_itself(step, definition->predicates, ANYWHERE);
}

/* In an update, a value that is undef keeps the old one. */
static Definition without_undef(const Step *step)
{
    Definition definition = step->definition;
    UNSHARE(step->algebra->arena, definition.values);
    for (int i = 0; i < definition.values.count; i++)
        if (definition.values.at[i]->op == OP_UNDEF)
            definition.values.at[i] = func_call(step->func, i, definition.coordinates.at);
    if (definition_expressions(step->ir, &definition)->flags & HAS_UNDEF)
        chain_refuse(&step->own, "undef decides what it writes; use a predicate of its RDom");
    return definition;
}

static void reverse_definition(Step *step, Flow *flow)
{
    Definition *definition = &step->definition;
    if (step->index)
        *definition = without_undef(step);
    if (step_reads_itself(step, definition->coordinates, ANYWHERE))
        chain_refuse(&step->own, "where it writes depends on values of '%s' that it may overwrite", step->func->name);
    /* A sum leaves the adjoint as it is. */
    if (!step->index || is_sum(step)) {
        *flow = (Flow){step_domain(step, definition->predicates), definition->values,
                       elements_at(step->after.func, definition->coordinates), .linear_in = step->after.func,
                       .has_gaps = step->after.has_gaps || !step_is_elementwise(step)};
        return;
    }
    step->reversal->adjoint.func = NULL;
    if (!reverse_carry(step, flow) && !reverse_scan(step, flow) && !reverse_contest(step, flow) &&
        !reverse_fold(step, flow))
        chain_refuse(&step->own,
                     "it may overwrite values that its gradient needs; give '%s' a dimension that keeps each step",
                     step->func->name);
}

static void reverse_next(Reversal *reversal)
{
    wf_func *func = reversal->func;
    Algebra *algebra = reversal->algebra;
    int index = --reversal->reversed;
    if (reversal->earlier.count) {
        const char *name = arena_format(algebra->arena, "%s_before_%d", reversal->name, index);
        reversal->adjoint = gather_adjoint(algebra, blueprint_like(func, name, reversal->site), reversal->earlier);
        reversal->earlier = (Reads){0};
    }
    Chain own = chain_within((Chain){.is_wanted = is_own_float, .state = func}, func, index);
    Step step = {reversal, algebra, algebra->ir, func, index, func->definitions.at[index], own, reversal->adjoint};
    if (step.after.func)
        reverse_definition(&step, &reversal->flows[index]);
}

void reversal_add_reads(Reversal *reversal, Chain wanted, Reads *reads)
{
    const wf_func *func = reversal->func;
    for (int index = 0; index < func->definitions.count; index++) {
        Chain chain = chain_within(wanted, func, index);
        bool is_on_the_path = false;
        EACH(value, func->definitions.at[index].values)
            is_on_the_path |= is_float((*value)->type) && chain_varies(&chain, *value);
        if (!is_on_the_path)
            continue;
        while (reversal->reversed > index)
            reverse_next(reversal);
        Shares shares = flow_shares(&reversal->flows[index], &chain);
        EACH(share, shares)
            flow_add_read(reversal->algebra, &reversal->flows[index], *share, reads);
    }
}
