#include "arithmetic/probe.h"

#include "targets/backend.h"

#include "ir/simplify.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>

enum { MOST_SYMBOLS = 32, MOST_NODES = 1024 };

Target probe_x86, probe_arm;

__attribute__((constructor)) static void name_targets(void)
{
    Arena arena = {0};
    probe_x86 = target_parse(&arena, "x86_64-linux-avx2");
    probe_arm = target_parse(&arena, "aarch64-linux");
    arena_free(&arena);
}

static Ir nodes;
Ir *const ir = &nodes;

void free_nodes(void)
{
    arena_free(&nodes.arena);
}

Type integer_type(int index, int lanes)
{
    return with_lanes(index % 2 ? TYPE_INT(8 << index / 2) : TYPE_UINT(8 << index / 2), lanes);
}

const Node *unknown(Type type, Range range)
{
    return node_symbol(ir, type, (Symbol){.name = "unknown", .range = range});
}

typedef struct Known {
    const Node *nodes[MOST_NODES], *values[MOST_NODES];
    int count;
} Known;

static const Node *learn(Known *known, const Node *node, const Node *value)
{
    if (!value || known->count == MOST_NODES)
        cr_assert_fail("cannot evaluate %s", op_info[node->op].spelling);
    known->nodes[known->count] = node;
    return known->values[known->count++] = value;
}

/* Its own walk, so that no rule of the simplifier takes part. */
static const Node *evaluate(Known *known, const Node *node)
{
    if (is_const(node))
        return node;
    for (int i = 0; i < known->count; i++)
        if (known->nodes[i] == node)
            return known->values[i];
    const Node *kids[3] = {node, node, node};
    for (int i = 0; i < node->count; i++)
        kids[i] = evaluate(known, node->kids[i]);
    if (node->op == OP_BROADCAST || node->op == OP_SHUFFLE)
        return node_make(ir, OP_CONST, node->type, kids[0]->value, NULL, NULL, 0);
    if (node->op == OP_RAMP)
        return node_int(ir, node->type,
                        (int64_t)((uint64_t)kids[0]->value + (uint64_t)kids[1]->value * (PROBE_LANES - 1)));
    if (node->op == OP_FMA)
        return learn(known, node, node_float(ir, node->type, fma(kids[0]->real, kids[1]->real, kids[2]->real)));
    bool traps = node->op == OP_QUOTIENT && kids[1]->value == 0;
    return learn(known, node, traps ? NULL : fold_operation(ir, node->op, node->type, node->value, kids, node->count));
}

const Node *value_at(const Node *node, const Node *const *symbols, const Node *const *values, int count)
{
    Known known;
    known.count = 0;
    for (int i = 0; i < count; i++)
        learn(&known, symbols[i], values[i]);
    return evaluate(&known, node);
}

static bool check_lowered(void *state, const Node *node)
{
    (void)state;
    bool integer = is_integer(node->type);
    if ((op_info[node->op].properties & (SOURCE | EXPANDED)) || (integer && (node->op == OP_DIV || node->op == OP_NEG)))
        cr_assert_fail("%s is left", op_info[node->op].spelling);
    for (int i = 0;
         i < node->count && node->count == 2 && op_is(node->op, LANEWISE) && node->op != OP_ROUNDING_SHIFT_RIGHT; i++)
        if (!same_type(node->kids[i]->type, node->kids[0]->type))
            cr_assert_fail("the operands of %s differ in type", op_info[node->op].spelling);
    return true;
}

const Node *lowered(const Node *value, const Target *target)
{
    const Node *let = node_make(ir, OP_LET, TYPE_VOID, 0, NULL, KIDS(unknown(value->type, (Range){0}), value));
    const Node *result = lower_arithmetic(ir, let, target)->kids[1];
    visit_nodes(&ir->arena, result, check_lowered, NULL);
    return result;
}

uint64_t probe_random(void)
{
    static uint64_t counter;
    return hash_mix(hash_mix(++counter, 1), 2);
}

const Node *sample_of(const Node *symbol)
{
    Range range = symbol->range;
    uint64_t bits = probe_random(), near = probe_random() % 3, span = (uint64_t)range.max - (uint64_t)range.min;
    uint64_t choices[] = {bits,
                          bits,
                          bits >> probe_random() % 64,
                          ((uint64_t)1 << bits % 64) + near - 1,
                          near - 1,
                          (uint64_t)range.min + near,
                          (uint64_t)range.max - near};
    uint64_t value = choices[probe_random() % COUNT_OF(choices)];
    if (range_is_finite(range))
        value = (uint64_t)range.min + (value - (uint64_t)range.min) % (span + 1);
    return node_int(ir, symbol->type, (int64_t)value);
}

/* How many ways there are to give them values, or more than `limit`. */
static int64_t combinations(Nodes symbols, int limit)
{
    int64_t product = 1;
    EACH(symbol, symbols) {
        Range range = (*symbol)->range;
        if (!range_fits(range, TYPE_INT(32)) || product > limit)
            return INT64_MAX;
        product *= range.max - range.min + 1;
    }
    return product;
}

void assert_equivalent(const Node *expected, const Node *actual, int samples)
{
    Nodes symbols = collect_nodes(&ir->arena, expected, OP_SYMBOL);
    int64_t all = combinations(symbols, samples);
    const Node *values[MOST_SYMBOLS] = {expected, expected};
    for (int64_t sample = 0; sample < min64(all, samples); sample++) {
        int64_t digits = sample;
        for (int i = 0; i < symbols.count && all > samples; i++)
            values[i] = sample_of(symbols.at[i]);
        for (int i = 0; i < symbols.count && all <= samples; i++) {
            Range range = symbols.at[i]->range;
            values[i] = node_int(ir, symbols.at[i]->type, range.min + digits % (range.max - range.min + 1));
            digits /= range.max - range.min + 1;
        }
        const Node *right = value_at(expected, symbols.at, values, symbols.count);
        const Node *found = value_at(actual, symbols.at, values, symbols.count);
        if (found != right)
            cr_assert_fail("%s on %s gave %" PRId64 ", not %" PRId64 ", at %" PRId64 " and %" PRId64,
                           op_info[expected->op].spelling, type_name(expected->type), found->value, right->value,
                           values[0]->value, values[1]->value);
    }
}

int count_op(const Node *node, Op op)
{
    return collect_nodes(&ir->arena, node, op).count;
}
