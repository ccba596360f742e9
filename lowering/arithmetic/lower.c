/* Replaces the EXPANDED arithmetic and makes integer vectors cheap, in two walks. The first finds cheaper forms of the
 * vectors, and the second narrows them and expands the rest. */
#include "lowering/arithmetic.h"

typedef struct Lowerer {
    Rewriter rewriter;
    const Processor *processor;
    const Map *uses;
    Map formulas;
    const Processor *gpu;  /* outside kernels */
    struct Lowerer *host;  /* inside one */
    uint64_t kernel_loops; /* likewise */
} Lowerer;

/* Hoisting has the host compute the scalars that are the same throughout a kernel. */
static bool varies_in_kernel(const Lowerer *pass, const Node *node)
{
    return (node->flags & HAS_READ) || (node->loops & pass->kernel_loops);
}

static bool is_sum(const Node *node)
{
    return node->op == OP_ADD || node->op == OP_SUB;
}

/* Rewrites a sum as it was written, without trying to factor each of its partial sums again. */
static const Node *keep_sum(Lowerer *pass, const Node *sum)
{
    for (int i = 0; i < 2; i++)
        if (is_sum(sum->kids[i]) && !demand_on(pass->uses, sum->kids[i])->shared)
            rewrite_as(&pass->rewriter, sum->kids[i], recognise_idiom(pass->rewriter.ir, keep_sum(pass, sum->kids[i])));
    return rewrite_kids(&pass->rewriter, sum);
}

static const Node *cheapen(Rewriter *rewriter, const Node *node)
{
    Lowerer *pass = (Lowerer *)rewriter;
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
static const Node *expand(Lowerer *pass, const Node *node, const Node *const *kids)
{
    Ir *ir = pass->rewriter.ir;
    const Node *a = kids[0], *b = kids[node->count - 1];
    if (op_is(node->op, ELEMENTARY)) {
        /* Steps that rest on one operand may be hoisted, and would lose their digits on a host that has no FMA. */
        Lowerer *owner = pass->host && !(varies_in_kernel(pass, a) && varies_in_kernel(pass, b)) ? pass->host : pass;
        return expand_elementary(ir, owner->processor, &owner->formulas, node->op, a, b);
    }
    if (is_division(node->op) && is_integer(node->type))
        return expand_division(ir, pass->processor, node->op, (Operand){a, node->kids[0]->range},
                               (Operand){b, node->kids[1]->range});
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

static const Node *lower_kernel(Lowerer *host, const Node *kernel)
{
    Lowerer pass = {.rewriter = {.ir = host->rewriter.ir, .rule = host->rewriter.rule},
                    .processor = host->gpu,
                    .uses = host->uses,
                    .host = host,
                    .kernel_loops = UINT64_MAX << loop_of(kernel)->depth};
    const Node *body = kernel->kids[KERNEL_BODY];
    rewrite_as(&host->rewriter, body, rewrite_node(&pass.rewriter, body));
    return rewrite_kids(&host->rewriter, kernel);
}

static const Node *narrow_and_expand(Rewriter *rewriter, const Node *node)
{
    Lowerer *pass = (Lowerer *)rewriter;
    Ir *ir = rewriter->ir;
    if (node->op == OP_KERNEL)
        return lower_kernel(pass, node);
    if (pass->host && !is_statement(node) && node->type.lanes == 1 && !varies_in_kernel(pass, node))
        return rewrite_node(&pass->host->rewriter, node);
    if (converts_better_from_i32(node))
        return make_cast(ir, node->type, make_resized(ir, TYPE_INT(32), rewrite_node(rewriter, node->kids[0])));
    bool must_go = (op_is(node->op, LANEWISE | EXPANDED) && node->op != OP_LIKELY) ||
                   (node->op == OP_DIV && is_integer(node->type));
    if (!must_go && !(node->count && is_malleable(pass->uses, node)))
        return rewrite_kids(rewriter, node);

    const Node **kids = NEW_ARRAY(&ir->arena, const Node *, node->count);
    for (int i = 0; i < node->count; i++)
        kids[i] = rewrite_node(rewriter, node->kids[i]);
    Type narrow = narrowest_type(pass->processor, pass->uses, node, kids);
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
    Lowerer first = {.rewriter = {.ir = ir, .rule = cheapen}, .uses = survey_uses(ir, statement)};
    const Node *cheaper = rewrite_node(&first.rewriter, statement);
    Lowerer second = {.rewriter = {.ir = ir, .rule = narrow_and_expand},
                      .processor = target->cpu,
                      .gpu = target->gpu,
                      .uses = cheaper == statement ? first.uses : survey_uses(ir, cheaper)};
    return rewrite_node(&second.rewriter, cheaper);
}
