/* What lowering does to values, as opposed to loops and addresses. All of it is IR to IR, at any number of lanes. */
#ifndef WEFT_LOWERING_ARITHMETIC_H
#define WEFT_LOWERING_ARITHMETIC_H

#include "lowering/passes.h"

/* A statement with its floats contracted and regrouped, except those that an index in it depends on. Given a whole
 * tree, it also keeps what several statements share. */
const Node *relax_floats(Ir *ir, const Node *statement, const Processor *processor);

/* What the users of a node want of it. */
typedef struct Demand {
    int bits;      /* only this many low bits of an integer matter */
    bool shared;   /* it has more than one */
    bool in_index; /* its shape tells the back end how memory is accessed */
    bool reduced;  /* a REDUCE takes it, and the two may be one instruction */
    int *products; /* of 16-bit values, in the 32-bit sum that it is part of; or null */
} Demand;

/* From every node under `root` to its Demand. */
const Map *survey_uses(Ir *ir, const Node *root);

static inline Demand *demand_on(const Map *uses, const Node *node)
{
    return map_get(uses, node);
}

/* Whether it is an integer vector, or a comparison of two, that may take another form. */
bool is_malleable(const Map *uses, const Node *node);

/* A sum with equal coefficients multiplied once and its uniform terms added as scalars; null if that gains nothing. */
const Node *factor_sum(Rewriter *rewriter, const Map *uses, const Node *node);

/* The fixed-point operation that the node spells out, or else the node. */
const Node *recognise_idiom(Ir *ir, const Node *node);

/* The narrowest type that computes as much of `node` as its users want, given its operands' new forms.
 * Void if none is narrower than its own. */
Type narrowest_type(const Processor *processor, const Map *uses, const Node *node, const Node *const *kids);

/* As make_cast between integers, but a ramp stays one. */
const Node *make_resized(Ir *ir, Type type, const Node *a);

/* An integer operand with the bounds that it had before it was rewritten, which may be tighter than its own. */
typedef struct Operand {
    const Node *node;
    Range range;
} Operand;

/* DIV, MOD or their kin that round to zero. */
const Node *expand_division(Ir *ir, const Processor *processor, Op op, Operand a, Operand b);

/* A function of one operand ignores `b`. Calls that share `formulas`, which starts empty, share their slow paths. */
const Node *expand_elementary(Ir *ir, const Processor *processor, Map *formulas, Op op, const Node *a, const Node *b);

static inline int bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* The logarithm of an integer constant that is a positive power of two, or else -1. */
static inline int exact_log2(const Node *node)
{
    return is_const(node) && node->value > 0 && !(node->value & (node->value - 1))
               ? __builtin_ctzll((uint64_t)node->value)
               : -1;
}

/* The count of a SHL or SHR if it is constant, or else -1. */
static inline int constant_count(const Node *shift)
{
    return is_const(shift->kids[1]) ? (int)(shift->kids[1]->value & (shift->type.bits - 1)) : -1;
}

/* What an integer was widened from, or else the integer. */
static inline const Node *unwidened(const Node *node)
{
    const Node *inner = node->op == OP_CAST ? node->kids[0] : node;
    return is_integer(inner->type) && inner->type.bits <= node->type.bits ? inner : node;
}

#endif
