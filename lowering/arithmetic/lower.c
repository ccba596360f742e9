/* Two walks: the first finds cheaper forms of integer vectors, and the second narrows them and expands the rest. */
#include "lowering/arithmetic/arithmetic.h"

#include "lowering/arithmetic/steps.h"

typedef struct Pass {
    Rewriter rewriter;
    const Target *target;
    const Map *uses;
    Map formulas;
} Pass;

static bool is_sum(const Node *node)
{
    return node->op == OP_ADD || node->op == OP_SUB;
}

/* Rewrites a sum as it was written, without trying to factor each of its partial sums again. */
static const Node *keep_sum(Pass *pass, const Node *sum)
{
    for (int i = 0; i < 2; i++)
        if (is_sum(sum->kids[i]) && !demand_on(pass->uses, sum->kids[i])->shared)
            rewrite_as(&pass->rewriter, sum->kids[i], recognise_idiom(pass->rewriter.ir, keep_sum(pass, sum->kids[i])));
    return rewrite_kids(&pass->rewriter, sum);
}

static const Node *cheapen(Rewriter *rewriter, const Node *node)
{
    Pass *pass = (Pass *)rewriter;
    if (!is_malleable(pass->uses, node))
        return rewrite_kids(rewriter, node);
    const Node *result = is_sum(node) ? factor_sum(rewriter, pass->uses, node) : rewrite_kids(rewriter, node);
    result = result ? result : keep_sum(pass, node);
    return is_integer(result->type) ? recognise_idiom(rewriter->ir, result) : result;
}

static bool is_division(Op op)
{
    return op == OP_DIV || op == OP_MOD || op == OP_DIV_ROUND_TO_ZERO || op == OP_MOD_ROUND_TO_ZERO;
}

/* `node` on other operands, which may be narrower. */
static const Node *expand(Pass *pass, const Node *node, const Node *const *kids)
{
    Ir *ir = pass->rewriter.ir;
    const Node *a = kids[0], *b = kids[node->count - 1];
    if (op_is(node->op, ELEMENTARY))
        return expand_elementary(ir, pass->target, &pass->formulas, node->op, a, b);
    if (is_division(node->op) && is_integer(node->type))
        return expand_division(ir, node->op, (Operand){a, node->kids[0]->range}, (Operand){b, node->kids[1]->range});
    if (node->op == OP_MOD)
        return make_sub(ir, a, make_mul(ir, b, make_unary(ir, OP_FLOOR, make_div(ir, a, b))));
    if (node->op == OP_SELECT)
        return make_select(ir, a, kids[1], b);
    if (node->op == OP_SHUFFLE)
        return make_op(ir, OP_SHUFFLE, with_lanes(a->type, node->type.lanes), 0, node->info, kids, node->count);
    return node->count == 1 ? make_unary(ir, node->op, a) : make_binary(ir, node->op, a, b);
}

/* Only i32 converts to a float in one instruction. */
static bool converts_better_from_i32(const Node *node)
{
    const Node *a = node->op == OP_CAST && is_float(node->type) ? node->kids[0] : NULL;
    return a && a->type.lanes > 1 && is_integer(a->type) && range_fits(a->range, TYPE_INT(32));
}

static const Node *narrow_and_expand(Rewriter *rewriter, const Node *node)
{
    Pass *pass = (Pass *)rewriter;
    Ir *ir = rewriter->ir;
    if (converts_better_from_i32(node))
        return make_cast(ir, node->type, make_resized(ir, TYPE_INT(32), rewrite_node(rewriter, node->kids[0])));
    bool must_go = (op_is(node->op, LANEWISE | EXPANDED) && node->op != OP_LIKELY) ||
                   (node->op == OP_DIV && is_integer(node->type));
    if (!must_go && !(node->count && is_malleable(pass->uses, node)))
        return rewrite_kids(rewriter, node);

    const Node **kids = NEW_ARRAY(&ir->arena, const Node *, node->count);
    for (int i = 0; i < node->count; i++)
        kids[i] = rewrite_node(rewriter, node->kids[i]);
    Type narrow = narrowest_type(pass->target, pass->uses, node, kids);
    if (narrow.kind == KIND_VOID && !must_go)
        return rewrite_kids(rewriter, node);
    for (int i = node->op == OP_SELECT; i < node->count && narrow.kind != KIND_VOID; i++)
        kids[i] = make_resized(ir, narrow, kids[i]);
    if (node->op == OP_SHL || node->op == OP_SHR)
        kids[1] = node_int(ir, narrow, constant_count(node));
    return make_cast(ir, node->type, expand(pass, node, kids));
}

const Node *lower_arithmetic(Ir *ir, const Node *statement, const Target *target)
{
    Pass first = {.rewriter = {.ir = ir, .rule = cheapen}, .target = target, .uses = survey_uses(ir, statement)};
    const Node *cheaper = rewrite_node(&first.rewriter, statement);
    Pass second = {.rewriter = {.ir = ir, .rule = narrow_and_expand},
                   .target = target,
                   .uses = cheaper == statement ? first.uses : survey_uses(ir, cheaper)};
    return rewrite_node(&second.rewriter, cheaper);
}
