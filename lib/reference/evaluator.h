/* The reference evaluator: the meaning of a pipeline, from its definitions alone. It ignores the schedule, and shares
 * nothing with lowering, the simplifier or the analyses, so that it can judge them. */
#ifndef WEFT_REFERENCE_EVALUATOR_H
#define WEFT_REFERENCE_EVALUATOR_H

#include "ir/scalar.h"
#include "lang/model.h"
#include "runtime/abi.h"
#include "runtime/buffer.h"

/* There is a slot for each parameter and then for each element of each output. It holds a wf_buffer pointer, of the
 * right type and rank, or a scalar's bits. A failure sets wf_last_error(). Threads may share the program. */
wf_status evaluate_program(const Program *program, const wf_rt_slot *scalars_or_buffers);

/* sparse.c: sparse arrays over all coordinates, in which the reference evaluator remembers values. */

/* Start with the rank and the width set, and the rest zero. */
typedef struct SparseArray {
    int rank;
    int width; /* values at each point */
    struct Strip **strips, *latest;
    size_t count, capacity;
} SparseArray;

/* Null if the value was never set. */
const Scalar *sparse_get(SparseArray *grid, const int32_t *point, int element);
void sparse_set(Arena *arena, SparseArray *grid, const int32_t *point, int element, Scalar value);

/* foreign.c: the reference evaluator's dealings with the outside: C functions, messages and extern stages. */

/* An OP_C_CALL, OP_PRINT or OP_REQUIRE, made ready to happen many times. */
typedef struct Effect Effect;

/* The Func is the one whose definition has the node. */
Effect *effect_new(Arena *arena, const Node *node, const wf_func *func);

/* Where the caller puts the value of each of the node's operands. */
Scalar *effect_operands(Effect *effect);

/* Calls, prints, or fails as a broken requirement. Returns the node's value. */
Scalar effect_happen(Arena *arena, Effect *effect);

typedef struct ExternState ExternState;

/* Gives one value of one of the stage's inputs. */
typedef Scalar ExternReader(void *state, const wf_func *input, const int32_t *point);

ExternState *extern_state_new(Arena *arena, const wf_func *func, const Scalar *scalars, ExternReader *read,
                              void *state);
void extern_state_fill(Arena *arena, ExternState *call, const wf_region *wanted, SparseArray *values);

/* Visiting a buffer: `for (bool more = first_point(b, point); more; more = next_point(b, point))`. */
bool first_point(const wf_buffer *buffer, int32_t *point);
bool next_point(const wf_buffer *buffer, int32_t *point);

#endif
