/* Turns indices into integers: i64 on a CPU, and i32 where that is enough and suits a kernel's GPU.
 *
 * Sums add their terms from the outermost loop's inwards, so that each partial sum can be hoisted, and their constant
 * last, where an addressing mode can take it. */
#include "ir/index.h"
#include "lowering/passes.h"

typedef struct Concretizer {
    Rewriter rewriter;
    struct Concretizer *host;   /* this one, outside kernels */
    struct Concretizer *narrow; /* for the kernels that prefer i32, if there are such */
    Map low;                    /* index -> its low 32 bits */
} Concretizer;

/* A thread's id is fixed before any of its own loops start. */
static bool changes_later(const Node *a, const Node *b)
{
    int reads = (a->flags & HAS_READ) - (b->flags & HAS_READ);
    uint64_t a_loops = a->loops & ~THREAD_LOOPS, b_loops = b->loops & ~THREAD_LOOPS;
    return reads ? reads > 0 : !a->loops != !b->loops ? !b->loops : a_loops > b_loops;
}

static const Node *with_bits_of(Concretizer *concretizer, const Node *index, int bits);

static const Node *concrete_sum(Concretizer *concretizer, const Node *node, int bits)
{
    Ir *ir = concretizer->rewriter.ir;
    Linear sum;
    linear_read(&sum, node);
    for (int i = 1; i < sum.count; i++) {
        for (Term *term = sum.terms + i; term > sum.terms && changes_later(term[-1].atom, term->atom); term--) {
            Term moved = *term;
            *term = term[-1];
            term[-1] = moved;
        }
    }
    const Node *total = NULL;
    EACH_TERM(term, &sum) {
        bool subtracts = total && term->factor < 0;
        const Node *part = make_with(ir, OP_MUL, with_bits_of(concretizer, term->atom, bits),
                                     subtracts ? -term->factor : term->factor);
        total = total ? make_binary(ir, subtracts ? OP_SUB : OP_ADD, total, part) : part;
    }
    return make_with(ir, OP_ADD, total, sum.constant);
}

/* The index operands with that many bits, and the result too if it is an index. */
static const Node *concrete_operation(Concretizer *concretizer, const Node *node, int bits)
{
    Ir *ir = concretizer->rewriter.ir;
    if (node->op == OP_SUM)
        return concrete_sum(concretizer, node, bits);
    const Node **kids = NEW_ARRAY(&ir->arena, const Node *, node->count);
    for (int i = 0; i < node->count; i++)
        kids[i] = node->kids[i]->type.kind == KIND_INDEX ? with_bits_of(concretizer, node->kids[i], bits)
                                                         : rewrite_node(&concretizer->rewriter, node->kids[i]);
    Type type = node->type.kind == KIND_INDEX ? with_lanes(TYPE_INT(bits), node->type.lanes) : node->type;
    return node->op == OP_CONST ? node_int(ir, type, node->value)
                                : make_op(ir, node->op, type, node->value, node->info, kids, node->count);
}

/* The low bits of a sum or a product depend only on its operands' low bits. */
static const Node *with_bits_of(Concretizer *concretizer, const Node *index, int bits)
{
    Ir *ir = concretizer->rewriter.ir;
    bool wraps_alike = index->op == OP_SUM || index->op == OP_MUL || index->op == OP_SELECT || index->op == OP_RAMP;
    if (bits == 64 || !wraps_alike)
        return make_cast(ir, TYPE_INT(bits), rewrite_node(&concretizer->rewriter, index));
    const Node *low = map_get(&concretizer->low, index);
    if (!low)
        map_put(&ir->arena, &concretizer->low, index, low = concrete_operation(concretizer, index, 32));
    return low;
}

static bool fits_32(const Node *node)
{
    return node->type.kind != KIND_INDEX || range_fits(node->range, TYPE_INT(32));
}

static int bits_needed(const Node *node)
{
    bool accesses = node->op == OP_LOAD || node->op == OP_STORE || node->op == OP_ATOMIC;
    if ((accesses && buffer_of(node->kids[0])->small) ||
        (node->op == OP_CAST && is_integer(node->type) && node->type.bits <= 32))
        return 32;
    bool fits = fits_32(node);
    for (int i = 0; i < node->count && node->op != OP_SUM; i++)
        fits &= fits_32(node->kids[i]);
    /* A loop may step once past its end. */
    return fits && (node->op != OP_COUNTER || node->range.max < INT32_MAX) ? 32 : 64;
}

static const Node *concretize(Rewriter *rewriter, const Node *node)
{
    Concretizer *concretizer = (Concretizer *)rewriter;
    bool on_host = concretizer == concretizer->host;
    if (node->op == OP_LIKELY)
        return rewrite_node(rewriter, node->kids[0]);
    if (!on_host && (node->op == OP_SYMBOL || (node->op == OP_COUNTER && !loop_of(node)->on_device)))
        return rewrite_node(&concretizer->host->rewriter, node);
    if (node->op == OP_SYMBOL)
        return node->type.kind == KIND_INDEX ? node_symbol(rewriter->ir, TYPE_INT(64), *symbol_of(node)) : node;
    if (node->op == OP_KERNEL && concretizer->narrow)
        rewrite_as(rewriter, node->kids[KERNEL_BODY],
                   rewrite_node(&concretizer->narrow->rewriter, node->kids[KERNEL_BODY]));
    if (node->op == OP_FOR || (node->type.kind != KIND_INDEX && on_host))
        return rewrite_kids(rewriter, node);
    if (!node->count && node->type.kind != KIND_INDEX)
        return node;
    return concrete_operation(concretizer, node, on_host ? 64 : bits_needed(node));
}

const Node *concretize_indices(Ir *ir, const Node *statement, const Target *target)
{
    Concretizer host = {.rewriter = {.ir = ir, .rule = concretize}, .host = &host}, narrow = host;
    host.narrow = target->gpu && target->gpu->index_bits == 32 ? &narrow : NULL;
    return rewrite_node(&host.rewriter, statement);
}
