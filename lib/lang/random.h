/* Random numbers. A draw stands in an expression until a definition takes it, and then becomes a hash. */
#ifndef WEFT_LANG_RANDOM_H
#define WEFT_LANG_RANDOM_H

#include "lang/context.h"

/* A draw is a u32 C_CALL of this, with its seed as the operand if it has one. */
extern const CFunction random_draw;

/* Spells out each draw as arithmetic on its seed, on a number for its place and on the definition's Vars. */
Definition random_expand(wf_context *context, Definition definition);

#endif
