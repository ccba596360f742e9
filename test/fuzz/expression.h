/* Random expressions, none of whose values the language leaves open. */
#ifndef WEFT_FUZZ_EXPRESSION_H
#define WEFT_FUZZ_EXPRESSION_H

#include "sketch.h"

/* The definition that an expression is part of. */
typedef struct Scope {
    Sketch *sketch;
    Func *func;
    Stage *stage;
    FuncSet callable;
    const char *vars[MAX_DIMS]; /* what stands for each dimension; at least one, if only a number */
    int var_count;
    const char *domain[2];
    int domain_rank;
    bool uses_domain;
    int repeats; /* about how often it is evaluated for each point */
} Scope;

wf_type any_type(Sketch *sketch);

static inline bool is_float(wf_type type)
{
    return type >= WF_F16;
}

void write_expression(Scope *scope, wf_type type, int depth);

/* A value that depends on several neighbouring points of the Func, and loses little of them. */
void write_stencil(Scope *scope, wf_type type, Func *callee);

/* Writes the pattern, where $T is the type's name and these are replaced at random:
 *   $e an expression of the type   $b of bool   $u of u8   $i of any integer type   $a of any type
 *   $A of any type, which a saturating cast accepts
 *   $v a Var   $r a Var of the domain   $n a number from 1 to 7   $k from -3 to 3 */
void write_pattern(Scope *scope, const char *pattern, wf_type type, int depth);

/* A pattern. Without the `^`, an i32 sum that overflows would be part of the coordinate, where it need not wrap. */
#define ANY_COORDINATE "clamp(i32($i) ^ 1, 0, 7)"

#endif
