/* Reverse-mode gradients, as ordinary Funcs. docs/gradients.md has the rules. */
#ifndef WEFT_GRADIENT_H
#define WEFT_GRADIENT_H

#include <weft/func.h>

/* wf_gradient(loss, by): the derivative of a Func with no dimensions by an input, a Param, or any Func that it rests
 * on. The result has the Vars and the types of `by`, and a name such as d_loss_d_src.
 *
 * wf_gradient(output, by, adjoint, min, extent, ...): the same for the sum of output * adjoint over that region, with
 * the adjoint held constant. An adjoint that is an input needs no region, and then gives its own.
 *
 * Gradients of one output, adjoint and region share their Funcs. The Funcs that the output rests on can have no more
 * updates. What cannot be differentiated is the context's error, and then the result is null. */

/* Written by scripts/write_builtins.py: gradient */

/* (loss, by, [adjoint], [bounds...]): a Func: the derivative (docs/gradients.md) by an input, a Param or a stage. */
#define wf_gradient(...) wf_expr_as_func(WF_APPLY("gradient", __VA_ARGS__))

/* End of what the script writes. */

#endif
