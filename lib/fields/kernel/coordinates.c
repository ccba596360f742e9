/* A definition's coordinates by way of indices, so that offsets cancel before anything is lowered. */
#include "fields/kernel.h"
#include "gradient/formula.h"

static bool is_affine(const Node *node)
{
    const Node *const *kids = node->kids;
    if (node->op == OP_DIV || node->op == OP_MOD)
        return is_const(kids[1]) && kids[1]->value > 0;
    if (node->op == OP_MUL)
        return is_const(kids[0]) || is_const(kids[1]);
    return node->op == OP_ADD || node->op == OP_SUB || node->op == OP_NEG || is_const(node);
}

/* Anything else is one term, which comes back as it was written: with its hints, its effects and its floats. */
static bool keep_term(void *state, const Node *node)
{
    Lifting *lifting = state;
    if (is_affine(node))
        return true;
    const Node *atom = node_make(lifting->ir, OP_CAST, TYPE_INDEX, 0, NULL, &node, 1);
    map_put(&lifting->ir->arena, &lifting->lifted, node, atom);
    map_put(&lifting->ir->arena, &lifting->restored, atom, node);
    return false;
}

static const Node *lift_terms(Lifting *lifting, Ir *ir, const Node *coordinate)
{
    *lifting = (Lifting){ir, .has_large_constants = true};
    visit_nodes(&ir->arena, coordinate, keep_term, lifting);
    return lift_index(lifting, coordinate);
}

const Node *tidy_coordinate(Ir *ir, const Node *coordinate)
{
    if (!coordinate->count || !is_affine(coordinate))
        return coordinate;
    Lifting lifting;
    const Node *tidy = restore_lifted(&lifting, lift_terms(&lifting, ir, coordinate));
    return tidy ? tidy : coordinate;
}

void read_coordinate(Ir *ir, Linear *sum, const Node *coordinate)
{
    Lifting lifting;
    linear_read(sum, lift_terms(&lifting, ir, coordinate));
    bool fits = sum->constant == (int32_t)sum->constant;
    for (Term *term = sum->terms; fits && term < sum->terms + sum->count; term++)
        fits = (term->atom = restore_lifted(&lifting, term->atom)) && term->factor == (int32_t)term->factor;
    if (!fits)
        linear_read(sum, coordinate);
}

const Node *plus_times(Ir *ir, const Node *a, const Node *b, int64_t factor)
{
    return tidy_coordinate(ir, op2(ir, OP_ADD, a, op2(ir, OP_MUL, b, i32(ir, factor))));
}

/* Only the negative of 2^31 is an i32. */
const Node *plus_constant(Ir *ir, const Node *a, int64_t constant)
{
    return tidy_coordinate(ir,
                           op2(ir, constant < 0 ? OP_ADD : OP_SUB, a, i32(ir, constant < 0 ? constant : -constant)));
}

const Node *divided_by(Ir *ir, const Node *a, int64_t divisor)
{
    return tidy_coordinate(ir, op2(ir, OP_DIV, a, i32(ir, divisor)));
}

const Node *remainder_by(Ir *ir, const Node *a, int64_t divisor)
{
    return tidy_coordinate(ir, op2(ir, OP_MOD, a, i32(ir, divisor)));
}
