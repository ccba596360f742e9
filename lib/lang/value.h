/* What a wf_expr holds: anything that C or text can pass as an operand. */
#ifndef WEFT_LANG_VALUE_H
#define WEFT_LANG_VALUE_H

#include "lang/context.h"
#include "runtime/types.h"

#include <weft/extern.h>
#include <weft/operand.h>

typedef wf_expr Value;
typedef VEC(Value) Values;

typedef enum ValueKind {
    VALUE_NONE, /* from a failed call */

    /* These have no context. */
    VALUE_INT,      /* a literal; if its detail is a wf_type, the constant that it converts to */
    VALUE_UINT,     /* likewise, above INT64_MAX */
    VALUE_REAL,     /* likewise */
    VALUE_TYPE,     /* the detail */
    VALUE_WORD,     /* the detail is a Word */
    VALUE_STRING,   /* the caller's, until it is settled */
    VALUE_SPREAD,   /* an array of as many Values as the detail says */
    VALUE_DEFERRED, /* see lang/deferred.h */

    VALUE_CONTEXT,
    VALUE_NODE,
    VALUE_TUPLE,     /* an array like a spread, of literals and nodes */
    VALUE_REFERENCE, /* a Reference */
    VALUE_FUNC,
    VALUE_DIM, /* the Func's dimension `detail`, in text */
    VALUE_STAGE,
    VALUE_RDOM,
    VALUE_FUNCTION,
    VALUE_EXTERN_CALL, /* an ExternCall */
    VALUE_UNDECLARED   /* an Undeclared, which a directive in text may declare as a Var */
} ValueKind;

/* The first three are in the order of Tail, and the next four in that of Memory. */
typedef enum Word {
    WORD_NONE,
    WORD_GUARD_WITH_IF,
    WORD_ROUND_UP,
    WORD_SHIFT_INWARDS,
    WORD_HEAP,
    WORD_STACK,
    WORD_REGISTER,
    WORD_GPU_SHARED,
    WORD_OUTERMOST,
    WORD_COUNT
} Word;

extern const char *const word_names[WORD_COUNT];

/* f(x, y), which is a call unless it is what a definition defines. */
typedef struct Reference {
    wf_func *func;
    Nodes coordinates;
    wf_site site;
} Reference;

typedef struct Undeclared {
    const char *name;
    wf_site site;
} Undeclared;

/* A scalar C function, or an extern stage if it has a `fill`. */
struct wf_function {
    wf_context *context;
    CFunction scalar;
    wf_extern callbacks;
    VEC(Type) types; /* the result and then the arguments, or an extern stage's results */
};

typedef struct ExternCall {
    const wf_function *function;
    Values arguments; /* Funcs and nodes */
} ExternCall;

static inline Value value_of(wf_context *context, ValueKind kind, const void *pointer)
{
    return (Value){context, (int32_t)kind, 0, {.pointer_ = pointer}};
}

static inline Value node_value(wf_context *context, const Node *node)
{
    return value_of(context, VALUE_NODE, node);
}

static inline Value tuple_value(wf_context *context, Values elements)
{
    return (Value){context, VALUE_TUPLE, elements.count, {.pointer_ = elements.at}};
}

/* What the value points at if it is of that kind, or null. */
static inline void *value_as(Value value, ValueKind kind)
{
    return value.kind_ == (int32_t)kind ? (void *)value.as_.pointer_ : NULL;
}

static inline bool is_number(Value value)
{
    return value.kind_ == VALUE_INT || value.kind_ == VALUE_UINT || value.kind_ == VALUE_REAL;
}

static inline bool is_literal(Value value)
{
    return is_number(value) && !value.detail_;
}

/* The Var that a value is, as an RDom of one dimension is too; or null. */
wf_var *value_as_var(Value value);

/* The type of that name, or 0. */
wf_type type_named(const char *name);

/* The word of that name, or WORD_NONE. */
Word word_named(const char *name);

/* For messages: "the Func 'blur'", "a tuple" and so on. */
const char *value_describe(Arena *arena, Value value);

#endif
