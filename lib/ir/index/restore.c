/* From indices back to the i32 arithmetic that a definition can hold. */
#include "ir/index.h"

/* A bound with a larger constant in it is a type's limit in disguise. */
enum { LARGEST_CONSTANT = 1 << 30 };

static const Node *restore_constant(const Lifting *lifting, int64_t value)
{
    bool fits =
        lifting->has_large_constants ? value == (int32_t)value : value > -LARGEST_CONSTANT && value < LARGEST_CONSTANT;
    return fits ? node_int(lifting->ir, TYPE_INT(32), value) : NULL;
}

static const Node *written(Ir *ir, Op op, const Node *a, const Node *b)
{
    return node_make(ir, op, a->type, 0, NULL, KIDS(a, b));
}

/* Positive terms come first, so that it reads as a person would write it. */
static const Node *restore_sum(Lifting *lifting, const Node *index)
{
    Ir *ir = lifting->ir;
    Linear terms;
    linear_read(&terms, index);
    const Node *sum = NULL, *constant = restore_constant(lifting, terms.constant);
    for (int sign = 1; sign >= -1 && constant; sign -= 2) {
        EACH_TERM(term, &terms) {
            if (term->factor * sign < 0)
                continue;
            const Node *atom = restore_lifted(lifting, term->atom),
                       *size = restore_constant(lifting, term->factor * sign);
            if (!atom || !size)
                return NULL;
            atom = size->value == 1 ? atom : written(ir, OP_MUL, atom, size);
            sum = sum ? written(ir, sign > 0 ? OP_ADD : OP_SUB, sum, atom) : atom;
        }
        if (!sum) {
            sum = constant;
            terms.constant = 0;
        }
    }
    if (!sum || !terms.constant)
        return sum;
    const Node *opposite = terms.constant < 0 ? restore_constant(lifting, -terms.constant) : NULL;
    return opposite ? written(ir, OP_SUB, sum, opposite) : written(ir, OP_ADD, sum, constant);
}

/* OP_COUNT if the language has none. */
static Op written_op(const Node *node)
{
    if (node->op == OP_SHL || node->op == OP_SHR) {
        Range count = node->kids[1]->range;
        bool is_plain = count.min >= 0 && count.max < node->type.bits;
        return !is_plain ? OP_COUNT : node->op == OP_SHL ? OP_SHIFT_LEFT : OP_SHIFT_RIGHT;
    }
    bool is_too_wide = node->op == OP_CAST && node->type.kind == KIND_INDEX && !range_fits(node->range, TYPE_INT(32));
    bool is_ours = node->op == OP_QUOTIENT || node->op == OP_FMA || is_too_wide;
    return node->op == OP_CALL || (op_is(node->op, LANEWISE) && !is_ours) ? node->op : OP_COUNT;
}

static const Node *restore_node(Lifting *lifting, const Node *node)
{
    Ir *ir = lifting->ir;
    bool is_index = node->type.kind == KIND_INDEX;
    if (is_const(node))
        return is_index ? restore_constant(lifting, node->value) : node;
    if (node->op == OP_SUM)
        return restore_sum(lifting, node);
    Op op = written_op(node);
    if (op == OP_COUNT)
        return NULL;
    const Node *kids[WF_MAX_RANK] = {0};
    for (int i = 0; i < node->count; i++)
        if (!(kids[i] = restore_lifted(lifting, node->kids[i])))
            return NULL;
    Type type = is_index ? TYPE_INT(32) : node->type;
    if (op == OP_CAST && kids[0] && same_type(kids[0]->type, type))
        return kids[0];
    return node_make(ir, op, type, node->value, node->info, kids, node->count);
}

const Node *restore_lifted(Lifting *lifting, const Node *lifted)
{
    const Node *node = map_get(&lifting->restored, lifted);
    if (!node && !map_get(&lifting->unrestorable, lifted)) {
        node = restore_node(lifting, lifted);
        map_put(&lifting->ir->arena, node ? &lifting->restored : &lifting->unrestorable, lifted, node ? node : lifted);
    }
    return node;
}
