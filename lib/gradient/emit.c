#include "gradient/adjoints.h"

#include "gradient/formula.h"
#include "lang/builtins.h"
#include "lang/context.h"
#include "lang/program.h"

enum { LONGEST_STEM = MAX_NAME - 16 };

static void define_as_user(wf_func *func, Nodes coordinates, Nodes values)
{
    Call call = call_new(func->context, func->site, builtin_named("define"), NULL, 0);
    func_define(&call, func, coordinates, values);
}

wf_func *emit_func(wf_context *context, wf_site site, const char *stem, Vars vars, Nodes values)
{
    wf_func *func = func_fresh(context, site, stem);
    define_as_user(func, var_nodes(arena_of(context), vars), values);
    return func;
}

static wf_rdom *declare_domain(const wf_func *func, const Definition *definition)
{
    wf_context *context = func->context;
    Arena *arena = arena_of(context);
    Values ends = {0};
    EACH(span, definition->domain) {
        PUSH(arena, ends, node_value(context, span->min));
        PUSH(arena, ends, node_value(context, span->extent));
    }
    Value one_point[] = {wf_expr_int(0), wf_expr_int(1)};
    const char *name = arena_format(arena, "%.*s_r%d", LONGEST_STEM, func->name, func->definitions.count - 1);
    return declare_rdom(context, func->site, name, false, ends.count ? ends.at : one_point,
                        ends.count ? ends.count : COUNT_OF(one_point));
}

/* An update runs over the RDom that it mentions. A sum mentions it in its term, and so remains one for rfactor. */
static void mention(Ir *ir, Definition *definition, const wf_rdom *rdom)
{
    VarSearch search = {0};
    find_vars(&ir->arena, &search, definition->coordinates);
    find_vars(&ir->arena, &search, definition->values);
    EACH(var, search.found)
        if ((*var)->rdom)
            return;
    const Node *first = rdom->spans.at[0].var->node, *always = op2(ir, OP_EQ, first, first);
    const Node *value = definition->values.at[0], *term = value->op == OP_ADD ? value->kids[1] : value;
    definition->values.at[0] = plus(ir, term == value ? NULL : value->kids[0], choice(ir, always, term, term));
}

void emit_update(wf_func *func, Definition definition)
{
    wf_context *context = func->context;
    if (definition.domain.count || definition.predicates.count) {
        wf_rdom *rdom = declare_domain(func, &definition);
        Rewriter rewriter = renaming(&context->ir);
        for (int i = 0; i < definition.domain.count; i++)
            rewrite_as(&rewriter, definition.domain.at[i].var->node, rdom->spans.at[i].var->node);
        definition = definition_rewrite(&rewriter, definition);
        EACH(predicate, definition.predicates)
            builtin_apply(context, func->site, builtin_named("where"),
                          (Value[]){wf_expr_rdom(rdom), node_value(context, *predicate)}, 2);
        mention(&context->ir, &definition, rdom);
    }
    define_as_user(func, definition.coordinates, definition.values);
    if (func->schedule.compute.is_set)
        return;
    builtin_apply(context, func->site, builtin_named("compute_root"), (Value[]){wf_expr_func(func)}, 1);
    LAST(context->schedule).is_default = true; /* so an automatic schedule may choose another place */
}
