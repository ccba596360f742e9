/* Shorthands for the typed, unsimplified expressions that definitions hold. A null condition is one that holds. */
#ifndef WEFT_GRADIENT_FORMULA_H
#define WEFT_GRADIENT_FORMULA_H

#include "lang/builtins.h"

static inline const Node *op1(Ir *ir, Op op, const Node *a)
{
    return operation(ir, op, &a, 1);
}

static inline const Node *op2(Ir *ir, Op op, const Node *a, const Node *b)
{
    return operation(ir, op, KIDS(a, b));
}

/* A constant of the model's type. */
static inline const Node *number_like(Ir *ir, const Node *model, double value)
{
    return is_float(model->type) ? node_float(ir, model->type, value) : node_int(ir, model->type, (int64_t)value);
}

static inline const Node *op_with(Ir *ir, Op op, const Node *a, double constant)
{
    return op2(ir, op, a, number_like(ir, a, constant));
}

static inline const Node *choice(Ir *ir, const Node *condition, const Node *then, const Node *otherwise)
{
    return condition ? operation(ir, OP_SELECT, KIDS(condition, then, otherwise)) : then;
}

static inline const Node *only_if(Ir *ir, const Node *condition, const Node *value)
{
    return choice(ir, condition, value, number_like(ir, value, 0));
}

static inline const Node *both(Ir *ir, const Node *a, const Node *b)
{
    return a && b && a != b ? op2(ir, OP_AND, a, b) : a ? a : b;
}

static inline const Node *negation(Ir *ir, const Node *condition)
{
    return condition ? op1(ir, OP_NOT, condition) : node_bool(ir, false);
}

/* The sum so far is null before the first term. */
static inline const Node *plus(Ir *ir, const Node *so_far, const Node *term)
{
    return so_far ? op2(ir, OP_ADD, so_far, term) : term;
}

#endif
