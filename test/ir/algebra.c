#include "ir/algebra.h"

#include "ir/node.h"
#include "ir/scalar.h"
#include "ir/simplify.h"

int64_t between(int64_t low, int64_t high)
{
    return low + (int64_t)(probe_random() % (uint64_t)(high - low + 1));
}

Space new_space(void)
{
    Space space = {0};
    const Node *min = space.leaves[0] = node_symbol(ir, TYPE_INDEX, (Symbol){.name = "min", .range = {-40, 40}});
    const Node *width = space.leaves[1] = node_symbol(ir, TYPE_INDEX, (Symbol){.name = "width", .range = {1, 60}});
    const Node *zero = make_index(ir, 0), *last = make_with(ir, OP_SUB, width, 1);
    const Node *outer = space.leaves[2] =
        make_counter(ir, (Loop){.func = "f", .name = "outer", .depth = 1}, zero, make_with(ir, OP_DIV, last, 8));
    const Node *rest = make_sub(ir, last, make_with(ir, OP_MUL, outer, 8));
    space.leaves[3] =
        make_counter(ir, (Loop){.func = "f", .name = "inner", .depth = 2}, zero, make_with(ir, OP_MIN, rest, 7));
    space.leaves[4] = make_counter(ir, (Loop){.func = "f", .name = "free", .depth = 3}, min, make_index(ir, 9));
    return space;
}

bool draw_point(Space *space, int first)
{
    for (int i = first; i < LEAF_COUNT; i++) {
        const Node *leaf = space->leaves[i];
        Range range =
            leaf->count ? (Range){value_in(space, leaf->kids[0]), value_in(space, leaf->kids[1])} : leaf->range;
        if (range.min > range.max)
            return false;
        int64_t choice = between(0, 3);
        space->values[i] = choice == 0 ? range.min : choice == 1 ? range.max : between(range.min, range.max);
    }
    return true;
}

static const Node *raw(Op op, Type type, const Node *a, const Node *b)
{
    return node_make(ir, op, type, 0, NULL, (const Node *const[]){a, b}, op_info[op].operands);
}

static const Node *raw_select(const Node *condition, const Node *then, const Node *otherwise)
{
    return node_make(ir, OP_SELECT, then->type, 0, NULL, KIDS(condition, then, otherwise));
}

const Node *random_index(const Space *space, int depth)
{
    static const Op any[] = {OP_ADD, OP_ADD, OP_SUB, OP_SUB, OP_MIN, OP_MAX, OP_MIN, OP_MAX, OP_MUL, OP_DIV, OP_MOD};
    static const int factors[] = {2, 2, 3, 4, 6, 8, 8, 16, -1, -2, -3, 1, 0};
    int64_t choice = depth ? between(0, 11) : between(0, 1) * between(0, 1);
    if (choice <= 1)
        return choice ? make_index(ir, between(-9, 9)) : space->leaves[between(0, LEAF_COUNT - 1)];
    if (choice <= 4)
        return raw((Op)between(OP_MUL, OP_MOD), TYPE_INDEX, random_index(space, depth - 1),
                   make_index(ir, factors[between(0, COUNT_OF(factors) - 1)]));
    if (choice == 5)
        return raw_select(random_condition(space, depth - 1), random_index(space, depth - 1),
                          random_index(space, depth - 1));
    if (choice == 6)
        return raw(OP_CAST, TYPE_INDEX, random_value(space, integer_type((int)between(0, 3), 1), depth - 1), NULL);
    /* Related operands are where the rules have most to do. */
    const Node *a = random_index(space, depth - 1), *b = random_index(space, depth - 1);
    b = between(0, 3) || !a->count || a->kids[0]->type.kind != KIND_INDEX
            ? b
            : raw(OP_ADD, TYPE_INDEX, a->kids[0], make_index(ir, between(-3, 3)));
    return raw(any[between(0, COUNT_OF(any) - (depth > 3 ? 4 : 1))], TYPE_INDEX, a, b);
}

const Node *random_condition(const Space *space, int depth)
{
    int64_t choice = depth ? between(0, 6) : 6;
    if (choice <= 1)
        return raw((Op)between(OP_AND, OP_NOT), TYPE_BOOL, random_condition(space, depth - 1),
                   random_condition(space, depth - 1));
    Op op = (Op)between(OP_EQ, OP_LE);
    Type type = integer_type((int)between(0, 7), 1);
    if (choice == 2)
        return raw(op, TYPE_BOOL, random_value(space, type, depth - 1), random_value(space, type, depth - 1));
    return raw(op, TYPE_BOOL, random_index(space, depth), random_index(space, depth));
}

const Node *random_value(const Space *space, Type type, int depth)
{
    static const Op binary[] = {OP_ADD,
                                OP_SUB,
                                OP_MUL,
                                OP_DIV,
                                OP_MOD,
                                OP_MIN,
                                OP_MAX,
                                OP_AND,
                                OP_OR,
                                OP_XOR,
                                OP_SATURATING_ADD,
                                OP_SATURATING_SUB,
                                OP_HALVING_ADD,
                                OP_ROUNDING_HALVING_ADD,
                                OP_DIV_ROUND_TO_ZERO};
    int64_t choice = depth ? between(0, 9) : between(0, 1);
    if (choice == 0)
        return raw(OP_CAST, type, random_index(space, depth ? depth - 1 : 0), NULL);
    if (choice == 1)
        return between(0, 1) ? node_int(ir, type, between(-1, 4)) : sample_of(unknown(type, (Range){0}));
    const Node *a = random_value(space, type, depth - 1);
    if (choice <= 3)
        return raw(between(0, 1) ? OP_CAST : OP_SATURATE, type,
                   random_value(space, integer_type((int)between(0, 7), 1), depth - 1), NULL);
    if (choice == 4)
        return raw((Op)between(OP_SHL, OP_SHR), type, a, node_int(ir, type, between(0, type.bits - 1)));
    const Node *b = between(0, 7) ? random_value(space, type, depth - 1) : a;
    if (choice == 5)
        return raw_select(random_condition(space, depth - 1), a, b);
    if (choice == 6)
        return raw(OP_CAST, type, raw((Op)between(OP_ABS, OP_ABSD), with_kind(type, KIND_UINT), a, b), NULL);
    return raw(binary[between(0, COUNT_OF(binary) - 1)], type, a, b);
}

static const Node *remake(Rewriter *rewriter, const Node *node)
{
    const Node *kids[3];
    if (!node->count || node->op == OP_COUNTER)
        return node;
    for (int i = 0; i < node->count; i++)
        kids[i] = rewrite_node(rewriter, node->kids[i]);
    return make_op(ir, node->op, node->type, 0, NULL, kids, node->count);
}

const Node *simplified(const Node *node)
{
    return rewrite_node(&(Rewriter){.ir = ir, .rule = remake}, node);
}

/* The evaluator knows an index as an i64. */
static Type plain_type(Type type)
{
    return type.kind == KIND_INDEX ? TYPE_INT(64) : type;
}

int64_t value_in(const Space *space, const Node *node)
{
    for (int i = 0; i < LEAF_COUNT; i++)
        if (space->leaves[i] == node)
            return space->values[i];
    int64_t total = node->value;
    for (int i = 0; node->op == OP_SUM && i < node->count; i += 2)
        total += value_in(space, node->kids[i]) * node->kids[i + 1]->value;
    if (node->op == OP_SUM || node->op == OP_CONST)
        return total;
    if (node->op == OP_SELECT)
        return value_in(space, node->kids[value_in(space, node->kids[0]) ? 1 : 2]);
    Scalar operands[MAX_OPERANDS] = {0};
    const Node *types[MAX_OPERANDS];
    for (int i = 0; i < node->count; i++) {
        operands[i] = value_in(space, node->kids[i]);
        types[i] = node_int(ir, plain_type(node->kids[i]->type), 0);
    }
    return evaluate_op(&ir->arena, node_make(ir, node->op, plain_type(node->type), 0, NULL, types, node->count),
                       operands);
}
