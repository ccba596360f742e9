/* Constructors for statements and for what they are built of. Like all that start with make_, they simplify. */
#ifndef WEFT_IR_STATEMENT_H
#define WEFT_IR_STATEMENT_H

#include "ir/simplify.h"
#include "ir/target.h"

const Node *make_block(Ir *ir, const Node *const *statements, int count);
const Node *make_nothing(Ir *ir);
const Node *make_if(Ir *ir, const Node *condition, const Node *then);
const Node *make_branch(Ir *ir, Branch branch, const Node *condition, const Node *then, const Node *otherwise);
const Node *make_let(Ir *ir, const Node *symbol, const Node *value);

/* The counter of a new loop like that one. */
const Node *make_counter(Ir *ir, Loop loop, const Node *first, const Node *last);
const Node *make_for(Ir *ir, const Node *counter, const Node *body);

/* A new symbol for a LET to bind. */
const Node *make_variable(Ir *ir, Type type, const char *name);
const Node *make_pointer(Ir *ir, const Buffer *buffer);

const Node *make_allocate(Ir *ir, const Node *pointer, int64_t elements, const Node *body);
const Node *make_load(Ir *ir, const Node *pointer, const Node *index);
const Node *make_store(Ir *ir, const Node *pointer, const Node *index, const Node *value);
const Node *make_address(Ir *ir, const Node *pointer, const Node *index);
const Node *make_slots(Ir *ir, const Node *const *values, int count);

/* A call of wf_rt_<name>, and the same as a statement that passes on its status. */
const Node *make_runtime(Ir *ir, Type type, const char *name, const Node *const *arguments, int count);
const Node *make_checked(Ir *ir, const char *name, const Node *const *arguments, int count);

/* Binds the pointer that a runtime call gives, and passes on the run's status if it is null. */
const Node *make_let_allocation(Ir *ir, const Node *pointer, const Node *call);

/* The `api` of runtime/device_abi.h. */
const Node *device_api(Ir *ir, const Target *target);

static inline bool is_nothing(const Node *statement)
{
    return statement->op == OP_BLOCK && statement->count == 0;
}

static inline bool is_statement(const Node *node)
{
    return node->type.kind == KIND_VOID;
}

/* The bit of Node.loops that stands for the counter. */
static inline uint64_t loop_bit(const Node *counter)
{
    return (uint64_t)1 << loop_of(counter)->depth;
}

#endif
