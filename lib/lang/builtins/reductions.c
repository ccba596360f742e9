/* Inline reductions. Each is a new Func over the Vars that it leaves free, with one update. */
#include "lang/analysis.h"
#include "lang/builtins.h"
#include "lang/builtins/handlers.h"
#include "lang/program.h"

typedef struct InlineReduction {
    wf_func *func;
    wf_rdom *rdom;
    Nodes outside, inside; /* the free Vars, as the caller has them and as the Func has them */
    const Node *term;      /* over the latter */
} InlineReduction;

static wf_rdom *reduced_rdom(const Call *call, Vars used)
{
    if (call->count == 2) {
        wf_rdom *named = value_as(call->operands[0], VALUE_RDOM);
        if (!named)
            refuse_operand(call, call->operands[0], "an RDom before the value");
        return named;
    }
    const char *advice = arena_format(call->arena, "name the one to reduce, as in %s(r, ...)", call->builtin->name);
    wf_rdom *rdom = only_rdom(call, used, advice);
    if (!rdom)
        refuse_call(call, "the value uses no RDom; use one, or %s", advice);
    return rdom;
}

/* The same domain with new Vars, which the rewriter puts in place of the old ones, and with rewritten predicates. */
static wf_rdom *rewritten_rdom(const Call *call, wf_rdom *old, Rewriter *rewriter)
{
    Values ends = {0};
    EACH(span, old->spans) {
        PUSH(call->arena, ends, node_value(call->context, span->min));
        PUSH(call->arena, ends, node_value(call->context, span->extent));
    }
    wf_rdom *rdom = declare_rdom(call->context, call->site, NULL, false, ends.at, ends.count);
    for (int i = 0; i < old->spans.count; i++)
        rewrite_as(rewriter, old->spans.at[i].var->node, rdom->spans.at[i].var->node);
    EACH(predicate, old->predicates) {
        Value operands[] = {wf_expr_rdom(rdom), node_value(call->context, rewrite_node(rewriter, *predicate))};
        builtin_apply(call->context, call->site, builtin_named("where"), operands, COUNT_OF(operands));
    }
    old->unused_where.is_set = false;
    return rdom;
}

static InlineReduction reduction_new(const Call *call)
{
    Ir *ir = call->ir;
    InlineReduction reduction = {.term = as_node(call, call->operands[call->count - 1])};
    VarSearch search = {0}, in_predicates = {0};
    find_vars(call->arena, &search, (Nodes){&reduction.term, 1, 1});
    wf_rdom *rdom = reduction.rdom = reduced_rdom(call, search.found);
    bool uses_rdom = false, is_nested = false;
    EACH(var, search.found)
        uses_rdom |= (*var)->rdom == rdom;
    /* An update runs over the RDom that it mentions. */
    const Node *first = rdom->spans.at[0].var->node;
    if (!uses_rdom)
        reduction.term =
            operation(ir, OP_SELECT, KIDS(operation(ir, OP_EQ, KIDS(first, first)), reduction.term, reduction.term));

    find_vars(call->arena, &search, rdom->predicates);
    Rewriter renaming = {.ir = ir, .rule = rewrite_kids, .verbatim = true};
    EACH(var, search.found) {
        if ((*var)->rdom == rdom)
            continue;
        PUSH(call->arena, reduction.outside, (*var)->node);
        PUSH(call->arena, reduction.inside,
             (*var)->rdom ? var_fresh(call->context, (*var)->rdom->name)->node : (*var)->node);
        rewrite_as(&renaming, LAST(reduction.outside), LAST(reduction.inside));
    }
    find_vars(call->arena, &in_predicates, rdom->predicates);
    EACH(var, in_predicates.found)
        is_nested |= (*var)->rdom && (*var)->rdom != rdom;
    if (is_nested)
        reduction.rdom = rewritten_rdom(call, rdom, &renaming);
    reduction.term = rewrite_node(&renaming, reduction.term);
    reduction.func = func_fresh(call->context, call->site, call->builtin->name);
    return reduction;
}

static Nodes list_of(const Call *call, const Node *node)
{
    Nodes nodes = {0};
    PUSH(call->arena, nodes, node);
    return nodes;
}

Value handle_reduction(Call *call)
{
    Op op = (Op)call->builtin->detail;
    InlineReduction reduction = reduction_new(call);
    Type type = reduction.term->type;
    if (type.kind == KIND_BOOL && (op == OP_ADD || op == OP_MUL))
        refuse_call(call, "there is no arithmetic on bool; convert it first, as in i32(...)");
    func_define(call, reduction.func, reduction.inside, list_of(call, fold_identity(call->ir, (Fold){.op = op}, type)));
    const Node *so_far = func_call(reduction.func, 0, reduction.inside.at);
    op = type.kind != KIND_BOOL ? op : op == OP_MIN ? OP_AND : OP_OR;
    func_define(call, reduction.func, reduction.inside,
                list_of(call, operation(call->ir, op, KIDS(so_far, reduction.term))));
    reduction.func->is_reduction = true;
    return node_value(call->context, func_call(reading_new(reduction.func, call->site), 0, reduction.outside.at));
}

/* The Func holds the best point and its value. Where predicates may skip the domain's first point, it also holds
 * whether there has been any, so that the first wins even if its value is the worst there is. */
Value handle_search(Call *call)
{
    Ir *ir = call->ir;
    Op op = (Op)call->builtin->detail;
    InlineReduction reduction = reduction_new(call);
    Nodes start = {0}, candidate = {0}, result = {0};
    EACH(span, reduction.rdom->spans) {
        PUSH(call->arena, start, span->min);
        PUSH(call->arena, candidate, span->var->node);
    }
    int value = start.count;
    bool may_skip = reduction.rdom->predicates.count > 0;
    PUSH(call->arena, start, fold_identity(ir, (Fold){.op = op}, reduction.term->type));
    PUSH(call->arena, candidate, reduction.term);
    if (may_skip) {
        PUSH(call->arena, start, node_bool(ir, true));
        PUSH(call->arena, candidate, node_bool(ir, false));
    }
    func_define(call, reduction.func, reduction.inside, start);

    const Node *best = func_call(reduction.func, value, reduction.inside.at);
    const Node *wins =
        as_node(call, binary_value(call, op == OP_MIN ? OP_LT : OP_GT, node_value(call->context, reduction.term),
                                   node_value(call->context, best)));
    if (may_skip) {
        const Node *is_first = func_call(reduction.func, value + 1, reduction.inside.at);
        if (is_float(best->type)) /* a NaN never wins */
            is_first = operation(ir, OP_AND, KIDS(is_first, operation(ir, OP_EQ, KIDS(reduction.term, best))));
        wins = operation(ir, OP_OR, KIDS(wins, is_first));
    }
    for (int i = 0; i < candidate.count; i++)
        candidate.at[i] =
            operation(ir, OP_SELECT, KIDS(wins, candidate.at[i], func_call(reduction.func, i, reduction.inside.at)));
    func_define(call, reduction.func, reduction.inside, candidate);
    for (int i = 0; i <= value; i++)
        PUSH(call->arena, result, func_call(reading_new(reduction.func, call->site), i, reduction.outside.at));
    return nodes_value(call, result);
}
