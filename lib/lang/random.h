/* Random numbers. A draw stands in an expression until a definition takes it, and then becomes a hash. */
#ifndef WEFT_LANG_RANDOM_H
#define WEFT_LANG_RANDOM_H

#include "lang/context.h"

/* A draw is a u32 C_CALL of this, with its seed as the operand if it has one. */
extern const CFunction random_draw;

/* Spells out each draw as arithmetic on its seed, on a number for its place and on the definition's Vars. */
Definition random_expand(wf_context *context, Definition definition);

/* A draw with no seed has this Param for one. Each launch of a kernel gives it a new value, and elsewhere it is 0. */
static inline bool is_launch_key(const Node *node)
{
    return node->op == OP_PARAM && node->info == ((const wf_param *)node->info)->context->launch_key;
}

#endif
