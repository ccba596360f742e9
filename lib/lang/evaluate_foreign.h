/* The reference evaluator's dealings with the outside: C functions, messages and extern stages. */
#ifndef WEFT_LANG_EVALUATE_FOREIGN_H
#define WEFT_LANG_EVALUATE_FOREIGN_H

#include "lang/evaluate_grid.h"
#include "lang/model.h"
#include "runtime/buffer.h"

/* An OP_C_CALL, OP_PRINT or OP_REQUIRE, made ready to happen many times. */
typedef struct Effect Effect;

/* The Func is the one whose definition has the node. */
Effect *effect_new(Arena *arena, const Node *node, const wf_func *func);

/* Where the caller puts the value of each of the node's operands. */
Scalar *effect_operands(Effect *effect);

/* Calls, prints, or fails as a broken requirement. Returns the node's value. */
Scalar effect_happen(Arena *arena, Effect *effect);

typedef struct ExternCall ExternCall;

/* Gives one value of one of the stage's inputs. */
typedef Scalar ExternReader(void *state, const wf_func *input, const int32_t *point);

ExternCall *extern_call_new(Arena *arena, const wf_func *func, const Scalar *scalars, ExternReader *read, void *state);
void extern_call_fill(Arena *arena, ExternCall *call, const wf_region *wanted, Grid *values);

/* Visiting a buffer: `for (bool more = first_point(b, point); more; more = next_point(b, point))`. */
bool first_point(const wf_buffer *buffer, int32_t *point);
bool next_point(const wf_buffer *buffer, int32_t *point);

/* Null if the point lies outside the buffer. */
void *address_of_point(const wf_buffer *buffer, const int32_t *point);

#endif
