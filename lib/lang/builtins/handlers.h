/* How the tables of builtins are written, and their handlers by the file that has them. */
#ifndef WEFT_LANG_BUILTINS_HANDLERS_H
#define WEFT_LANG_BUILTINS_HANDLERS_H

#include "lang/builtins.h"

/* A row has a name, operands, a handler and a sentence, or LIKEWISE for that of the row above. After changing one, run
 * scripts/write_builtins.py. It writes the macros and the manual's lines wherever they ask for the row's topic.
 *
 *     "stage, loop at, var inner..., factor, [tail] -> func"
 *
 * An operand is a kind and a name, a kind that is its own name, or the name of an expression. The script lists the
 * kinds. Brackets make it optional, and dots repeat it. A method's first operand stands before the dot. Without an
 * arrow, a directive gives its first operand back (`-> same`), and anything else gives an expression. */
/* clang-format off */
#define OPERATOR(name, operands, handler, op, symbol, precedence, sentence) \
    {name, operands, handler, OP_##op, USAGE_OPERATOR, symbol, precedence}
#define DEFINITION(name, operands, handler, op, symbol, sentence) \
    {name, operands, handler, OP_##op, USAGE_DEFINITION, symbol, 0}
#define SYNTAX(name, operands, handler, sentence) {name, operands, handler, 0, USAGE_SYNTAX, NULL, 0}
#define FUNCTION(name, operands, handler, detail, sentence) {name, operands, handler, detail, USAGE_FUNCTION, NULL, 0}
#define METHOD(name, operands, handler, detail, sentence) {name, operands, handler, detail, USAGE_METHOD, NULL, 0}
#define DIRECTIVE(name, operands, handler, detail, sentence) {name, operands, handler, detail, USAGE_DIRECTIVE, NULL, 0}
/* clang-format on */

/* operators.c */
Handler handle_binary, handle_negate, handle_complement, handle_logic, handle_cast, handle_saturate, handle_reinterpret;

/* boundary.c; the detail is a Boundary */
Handler handle_boundary;
typedef enum Boundary { REPEAT_EDGE, REPEAT_IMAGE, MIRROR_IMAGE, MIRROR_INTERIOR, CONSTANT_EXTERIOR } Boundary;

/* random.c; the detail is a wf_type */
Handler handle_random;

/* reductions.c */
Handler handle_reduction, handle_search;

/* define.c */
Handler handle_at, handle_at_along, handle_func_vars, handle_define, handle_compound, handle_output;

/* declare.c */
Handler handle_let, handle_param_default, handle_where, handle_rdom_var, handle_block;

/* shape.c */
Handler handle_size, handle_dim, handle_dim_max, handle_promise, handle_promise_bounds;

/* foreign.c */
Handler handle_call;

/* loops.c */
Handler handle_split, handle_tile, handle_fuse, handle_reorder, handle_rename, handle_loop_kind, handle_gpu_loops,
    handle_never_partition;

/* wrappers.c; the detail is a Making */
Handler handle_wrap;

/* gradient/gradient.c */
Handler handle_gradient;

#endif
