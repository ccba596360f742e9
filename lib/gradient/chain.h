/* The chain rule within one definition: from the adjoints of its values to those of the calls and Params in them. */
#ifndef WEFT_GRADIENT_CHAIN_H
#define WEFT_GRADIENT_CHAIN_H

#include "lang/context.h"

/* What is differentiated, and with respect to what. Its functions fail the context's arena. */
typedef struct Chain {
    wf_context *context;
    const char *subject; /* for messages: the Func or the stage that the values define */
    wf_site site;

    /* Asked of each OP_CALL and OP_PARAM; null wants every float. To want an integer is to say that it holds the bits
     * of a wanted float, so that making a float of it is an error. */
    bool (*is_wanted)(const void *state, const Node *leaf);
    const void *state;
} Chain;

typedef struct Share {
    const Node *leaf;    /* a float OP_CALL or OP_PARAM */
    const Node *adjoint; /* of the leaf's type; exactly 0, never NaN, where no select, mux, min or max takes the leaf */
    const Node *taken;   /* the condition for that, which `adjoint` includes; null if it is always taken */
} Share;

typedef VEC(Share) Shares;

/* One Share for each distinct wanted leaf that the values vary with. Each adjoint has its value's type; those of values
 * that are not floats are ignored, and may be null. The results are typed, unsimplified expressions of the adjoints and
 * of those parts of the values that the derivative needs: in f(x) + g(x), none. Their size is linear in the graph's.
 *
 * Rounding, comparisons, conversions to integers and the coordinates of calls are piecewise constant, so a leaf that is
 * used only there gets no Share. A C function or a reinterpretation between a value and a wanted leaf is an error. */
Shares chain_rule(const Chain *chain, const Node *const *values, const Node *const *adjoints, int count);

/* Whether a float varies with a wanted leaf, or an integer holds the bits of one. It refuses nothing. */
bool chain_varies(const Chain *chain, const Node *value);

/* Fails with "cannot differentiate SUBJECT: ...", at the Chain's site. */
_Noreturn void chain_refuse(const Chain *chain, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
