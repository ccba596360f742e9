/* The handlers that the tables of functions.c and directives.c name, by the file that has them. */
#ifndef WEFT_LANG_BUILTINS_HANDLERS_H
#define WEFT_LANG_BUILTINS_HANDLERS_H

#include "lang/builtins.h"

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
