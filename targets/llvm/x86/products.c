/* Sums of products, for an instruction that multiplies and adds two at a time. */
#include "targets/llvm/emit.h"

enum { MOST_SUMMED_TERMS = 256, BLOCK_WORDS = 8 };

typedef struct Term {
    const Node *node, *product;
    bool negated;
} Term;

typedef struct Sum {
    VEC(Term) products, others;
    int visited;
} Sum;

const Node *exact_product(const Node *node)
{
    const Node *product = node->op == OP_CAST ? node->kids[0] : node;
    if (product->op != OP_MUL || !is_integer(product->type))
        return NULL;
    return product == node || range_fits(range_mul(product->kids[0]->range, product->kids[1]->range), product->type)
               ? product
               : NULL;
}

static void split_sum(Emitter *e, Sum *sum, const Node *node, bool negated)
{
    const Node *product = exact_product(node);
    if ((node->op == OP_ADD || node->op == OP_SUB) && sum->visited++ < MOST_SUMMED_TERMS) {
        split_sum(e, sum, node->kids[0], negated);
        split_sum(e, sum, node->kids[1], negated != (node->op == OP_SUB));
    } else if (product && is_widened(product->kids[0], TYPE_INT(16)) && is_widened(product->kids[1], TYPE_INT(16)) &&
               (!negated || (is_uniform(product->kids[1]) && product->kids[1]->range.min > INT16_MIN))) {
        PUSH(e->arena, sum->products, (Term){node, product, negated});
    } else {
        PUSH(e->arena, sum->others, (Term){node, NULL, negated});
    }
}

/* The shuffle that the factor was widened from, as a strided load is; or null. */
static const Node *shuffle_under(const Node *factor)
{
    while (factor->op == OP_CAST && is_integer(factor->kids[0]->type) &&
           range_fits(factor->kids[0]->range, factor->type))
        factor = factor->kids[0];
    return factor->op == OP_SHUFFLE && factor->type.bits <= 16 ? factor : NULL;
}

static bool pick_from_same(const Term pair[2], int which)
{
    const Node *a = shuffle_under(pair[0].product->kids[which]), *b = shuffle_under(pair[1].product->kids[which]);
    bool same = a && b && a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = a->kids[i] == b->kids[i];
    return same;
}

/* Even and odd lanes join up again, with no shuffle at all. */
static Value repick(Emitter *e, const Term pair[2], int which, const int *order)
{
    const Node *shuffles[] = {shuffle_under(pair[0].product->kids[which]), shuffle_under(pair[1].product->kids[which])};
    int lanes = 2 * pair->node->type.lanes, *picks = NEW_ARRAY(e->arena, int, lanes);
    for (int i = 0; i < lanes; i++)
        picks[i] = shuffle_picks(shuffles[i % 2])[order[i / 2]];
    return ll_cast(e, ll_shuffle(e, emit_joined(e, shuffles[0]), picks, lanes), TYPE_INT(16));
}

static Value signed_factor(Emitter *e, Term term, int which, Value factor)
{
    return which == 1 && term.negated ? ll_unary(e, OP_NEG, factor) : factor;
}

static Value broadcast_pair(Emitter *e, const Term pair[2], int which)
{
    Value halves[2];
    for (int i = 0; i < 2; i++) {
        Value word = ll_cast(e, emit_uniform(e, pair[i].product->kids[which]), TYPE_UINT(16));
        halves[i] = ll_cast(e, signed_factor(e, pair[i], which, word), TYPE_UINT(32));
    }
    int lanes = pair->node->type.lanes;
    Value both = ll_binary(e, OP_OR, halves[0], ll_with(e, OP_SHL, halves[1], 16));
    return ll_reinterpret(e, ll_broadcast(e, both, lanes), with_lanes(TYPE_INT(16), 2 * lanes));
}

static Value interleave_factors(Emitter *e, const Term pair[2], int which, const int *order)
{
    if (is_uniform(pair[0].product->kids[which]) && is_uniform(pair[1].product->kids[which]))
        return broadcast_pair(e, pair, which);
    if (pick_from_same(pair, which))
        return repick(e, pair, which, order);
    Value factors[2];
    for (int i = 0; i < 2; i++)
        factors[i] = signed_factor(e, pair[i], which, emit_unwidened(e, pair[i].product->kids[which], TYPE_INT(16)));
    int lanes = pair->node->type.lanes, *picks = NEW_ARRAY(e->arena, int, 2 * lanes);
    for (int i = 0; i < 2 * lanes; i++)
        picks[i] = order[i / 2] + i % 2 * lanes;
    return ll_pick(e, factors[0], factors[1], picks, 2 * lanes);
}

/* Interleaving is quickest within blocks of a register, so the lanes are summed in the order that this leaves. */
static int *lane_order(Emitter *e, const Sum *sum, int lanes)
{
    int words = e->processor->vector_bytes / 2, half = BLOCK_WORDS / 2, *order = NEW_ARRAY(e->arena, int, lanes);
    bool in_blocks = lanes % words == 0 && !pick_from_same(sum->products.at, 0) && !pick_from_same(sum->products.at, 1);
    for (int i = 0; i < lanes; i++) {
        int place = i % (words / 2), upper = i % words / (words / 2);
        order[i] = in_blocks ? i / words * words + place / half * BLOCK_WORDS + upper * half + place % half : i;
    }
    return order;
}

Value emit_paired_products(Emitter *e, const Node *node, PairProduct *multiply)
{
    Sum sum = {0};
    split_sum(e, &sum, node, false);
    if (sum.products.count < 2)
        return NO_VALUE;
    if (sum.products.count % 2) {
        Term odd = sum.products.at[--sum.products.count];
        PUSH(e->arena, sum.others, odd);
    }
    int lanes = node->type.lanes, *order = lane_order(e, &sum, lanes), *places = NEW_ARRAY(e->arena, int, lanes);
    Value total = NO_VALUE;
    for (const Term *pair = sum.products.at; pair < sum.products.at + sum.products.count; pair += 2) {
        Value a = interleave_factors(e, pair, 0, order), part = multiply(e, a, interleave_factors(e, pair, 1, order));
        total = total.ref ? ll_binary(e, OP_ADD, total, part) : part;
    }
    for (int i = 0; i < lanes; i++)
        places[order[i]] = i;
    total = (Value){ll_pick(e, total, NO_VALUE, places, lanes).ref, node->type};
    EACH(term, sum.others)
        total = ll_binary(e, term->negated ? OP_SUB : OP_ADD, total, emit_value(e, term->node));
    return total;
}
