/* The shapes of inputs and outputs, as expressions. */
#ifndef WEFT_LANG_SHAPE_H
#define WEFT_LANG_SHAPE_H

#include "lang/context.h"

/* The operation is OP_DIM_MIN, OP_DIM_EXTENT or OP_DIM_STRIDE. */
const Node *shape_node(wf_func *func, Op op, int dimension);

/* min + extent - 1 */
const Node *last_of_span(Ir *ir, const Node *min, const Node *extent);

#endif
