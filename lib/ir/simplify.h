/* Constructors that simplify as they build. There is no separate pass: rebuilding a node simplifies it.
 *
 * What they know of a value comes from the node alone, since counters carry their own bounds. */
#ifndef WEFT_IR_SIMPLIFY_H
#define WEFT_IR_SIMPLIFY_H

#include "ir/node.h"
#include "ir/target.h"

/* As node_make, but the result is only equal in value. */
const Node *make_op(Ir *ir, Op op, Type type, int64_t value, const void *info, const Node *const *kids, int count);

/* For operations whose type follows from their operands'. */
const Node *make_unary(Ir *ir, Op op, const Node *a);
const Node *make_binary(Ir *ir, Op op, const Node *a, const Node *b);
const Node *make_select(Ir *ir, const Node *condition, const Node *then, const Node *otherwise);

/* These keep the operand's lanes. */
const Node *make_cast(Ir *ir, Type type, const Node *a);
const Node *make_saturate(Ir *ir, Type type, const Node *a);
const Node *make_reinterpret(Ir *ir, Type type, const Node *a);

/* Gives `a` itself if it has that many lanes already. */
const Node *make_broadcast(Ir *ir, const Node *a, int lanes);

/* a OP constant, with the constant in a's type. */
const Node *make_with(Ir *ir, Op op, const Node *a, int64_t constant);

#define BINARY_SHORTHANDS(X) \
    X(add, ADD)              \
    X(sub, SUB)              \
    X(mul, MUL) X(div, DIV) X(mod, MOD) X(min, MIN) X(max, MAX) X(eq, EQ) X(lt, LT) X(le, LE) X(and, AND) X(or, OR)
#define X(name, OP)                                                             \
    static inline const Node *make_##name(Ir *ir, const Node *a, const Node *b) \
    {                                                                           \
        return make_binary(ir, OP_##OP, a, b);                                  \
    }
BINARY_SHORTHANDS(X)
#undef X

static inline const Node *make_not(Ir *ir, const Node *a)
{
    return make_unary(ir, OP_NOT, a);
}

static inline const Node *make_clamp(Ir *ir, const Node *a, const Node *low, const Node *high)
{
    return make_max(ir, make_min(ir, a, high), low);
}

static inline const Node *make_ternary(Ir *ir, Op op, const Node *a, const Node *b, const Node *c)
{
    return make_op(ir, op, a->type, 0, NULL, KIDS(a, b, c));
}

/* The upper half of the product. */
static inline const Node *make_mul_high(Ir *ir, const Node *a, const Node *b)
{
    return make_ternary(ir, OP_MUL_SHIFT_RIGHT, a, b, node_int(ir, with_kind(a->type, KIND_UINT), a->type.bits));
}

static inline const Node *make_index(Ir *ir, int64_t value)
{
    return node_int(ir, TYPE_INDEX, value);
}

/* statement.c: constructors for statements and for what they are built of. Like all that start with make_, they
 * simplify. */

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

/* The `api` of runtime/device/abi.h. */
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

/* fold.c: arithmetic on constants. */

/* The constant that the operation gives, bit for bit as generated code would. Null unless every operand is a constant,
 * and wherever the result is the back end's choice or a later pass's: for elementary functions, FMA, SOURCE operations,
 * a float out of an integer's range and a count beyond a fixed-point operation's width. */
const Node *fold_operation(Ir *ir, Op op, Type type, int64_t value, const Node *const *kids, int count);

#endif
