/* A context's insides, and the making of Vars, Funcs and stages. These fail the context's arena, within an attempt. */
#ifndef WEFT_LANG_CONTEXT_H
#define WEFT_LANG_CONTEXT_H

#include "ir/node.h"
#include "lang/model.h"
#include "runtime/types.h"
#include "support/stack.h"

#include <weft/extern.h>
#include <weft/operand.h>

enum { MAX_NAME = 127, MAX_TUPLE = 256, MAX_UPDATES = 2048, MAX_EXPRESSION_HEIGHT = 5000 };

/* Tables of builtins, and then a null. lib/api assembles them, since some come from layers above this one. */
typedef const struct Builtin *const *Vocabulary;

/* Directives, in the order that they apply. */
typedef VEC(struct Directive) Schedule;

/* Names and their meanings. A name that it lacks is looked for in the scopes around it. */
typedef struct NameScope {
    const struct NameScope *outer;
    Map names;
} NameScope;

struct wf_context {
    Ir ir;                     /* its arena holds everything, and is sticky */
    Vocabulary vocabulary;     /* what can be called by name */
    NameScope scope;           /* the outermost, which C and text share */
    VEC(struct Name *) named;  /* its names, in order */
    Map evaluated;             /* what each expression without a context has become in this one */
    const char *file;          /* a copy of the latest site's file */
    VEC(Parameter) parameters; /* in order of declaration */
    Funcs outputs;             /* of `output` statements */
    Map is_output;             /* the same, as a set */
    VEC(struct Event) history; /* see lang/context.h */
    Schedule schedule;         /* what it has applied */
    Map gradients;             /* what gradient() has made for each output: see gradient/gradient.c */
    int kernel_history;        /* how much of the history kernels have taken their updates from */
    bool has_state;            /* a field or an inout */
    int random_draws, random_places;
    wf_param *launch_key; /* see lang/builtins.h */
};

/* Null if there is no memory, which the caller reports with that error. */
wf_context *context_new(Vocabulary vocabulary);
extern const Error no_memory_for_context;

static inline Arena *arena_of(wf_context *context)
{
    return &context->ir.arena;
}

/* The site, with a file name that lasts as long as the context. */
wf_site site_keep(wf_context *context, wf_site site);

/* The context's first error, or null. A null context has one. */
const Error *context_error(const wf_context *context);

/* An attempt in the context's arena. */
static inline const Error *context_attempt(wf_context *context, Walk walk, Work *work, void *state)
{
    return context ? arena_attempt(arena_of(context), walk, work, state) : context_error(context);
}

/* Makes that the context's error, unless it is null or the context has one. Gives what the context then has. */
const Error *context_fail(wf_context *context, const Error *error);

/* A public function's work, if it walks expressions, with room for that. It returns the context's status. */
wf_status context_walk(wf_context *context, Work *work, void *state);

/* A Var, or a Func with no definition yet, for the caller to name. */
wf_var *var_unnamed(wf_context *context);
wf_func *func_unnamed(wf_context *context, wf_site site);

/* The same with a name that is made from the stem, such as "blur_in" or "sum_2". */
wf_var *var_fresh(wf_context *context, const char *stem);
wf_func *func_fresh(wf_context *context, wf_site site, const char *stem);

/* Gives a Func its Vars, and the default schedule. */
void func_set_vars(wf_func *func, wf_var *const *vars, int count);

/* Adds a definition, unchecked, and returns its stage. The first sets the Func's Vars and types. */
wf_stage *func_add_definition(wf_func *func, Definition definition);

/* The default loops of a definition: its domain, then its pure dimensions. */
wf_stage *stage_new(wf_func *func, int index, Definition definition);

/* Adds an axis, which is no loop yet, and returns its number. */
int stage_add_axis(wf_stage *stage, Axis axis);

/* "blur" or "blur.update(0)". */
const char *stage_name(Arena *arena, const wf_stage *stage);

/* The name of the axis's Var; one without is named for the loop that it came from, such as "x.inner". */
const char *axis_name(Arena *arena, const wf_stage *stage, int axis);

/* The Func's value, or that element of its tuple. */
const Node *func_call(wf_func *func, int element, const Node *const *coordinates);

/* The Func of the algorithm that a wrapper or a clone stands for. */
static inline const wf_func *algorithm_func(const wf_func *func)
{
    while (func->origin)
        func = func->origin;
    return func;
}

static inline wf_var *var_of(const Node *var)
{
    return (wf_var *)var->info;
}

static inline wf_func *func_of(const Node *call_or_dim)
{
    return (wf_func *)call_or_dim->info;
}

/* value.c: what a wf_expr holds: anything that C or text can pass as an operand. */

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
    VALUE_DEFERRED, /* see lang/builtins.h */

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

/* names.c: the one table of names that C and text share. No two Vars, Funcs, Params, RDoms or functions have the same
 * name. */

/* Before a built-in function or word, this reaches it even where a declared name hides it. */
#define BUILTIN_PREFIX "wf_"

/* What may happen to a name later. Whatever loses its name gets another. */
typedef enum NameKind {
    NAME_FREE,      /* it names nothing now */
    NAME_AUTOMATIC, /* Weft chose it, so any declaration may take it */
    NAME_FIXED,
    NAME_LET, /* the same statement may take it again, as with the next two */
    NAME_FUNC,
    NAME_RDOM
} NameKind;

typedef struct Name {
    const char *text;
    NameKind binding;
    Value value;
    int last_number; /* that an automatic name with this stem got */
} Name;

/* From that scope outwards, or in the outermost. Null unless it names something. Neither can fail. */
Name *scope_find(wf_context *context, const NameScope *scope, const char *text);
Name *name_find(wf_context *context, const char *text);

/* Whether the user has given the name to something. */
bool name_is_taken(wf_context *context, const char *text);

/* These return the context's own copy of the name. The first refuses one that is invalid or taken. The second chooses
 * the stem or the stem with a number, and the third does that only if the name is taken or null. */
const char *name_declare(wf_context *context, wf_site site, const char *text, NameKind binding, Value value);
const char *name_generate(wf_context *context, const char *stem, Value value);
const char *name_request(wf_context *context, wf_site site, const char *text, Value value);

/* Declares a `func` name, which becomes the Func's own if that was automatic. */
void name_func(wf_context *context, wf_site site, const char *text, wf_func *func);

_Noreturn void name_unknown(wf_context *context, wf_site site, const char *text);

/* advice.c: what to write instead of a word that means nothing here. Each piece of advice starts with "; ", or is "".
 */

/* Finds the word most like a misspelt one. Start with {.wrong = word}; `best` stays null unless one is near. */
typedef struct Spelling {
    const char *wrong, *best;
    int distance;
} Spelling;

void spelling_consider(Spelling *spelling, const char *word);

/* "; did you mean 'best'?", or "". */
const char *spelling_advice(Arena *arena, const Spelling *spelling);

/* For a word that Halide, C or NumPy has. */
const char *habit_advice(Arena *arena, const char *word);

/* The best that there is, for a name that the context lacks. */
const char *name_advice(wf_context *context, const char *name);

/* reading.c: when a call was built. Between the updates of a kernel that matters, but equal nodes are one node. So
 * until a definition takes it, a call in a context with fields is of a Reading: a stand-in for the Func, with a time.
 */

typedef struct Reading {
    wf_func func; /* a shallow copy of its `origin`, with the call's site */
    int time;     /* the length of the history */
} Reading;

/* What a call that is built now should be of: a Reading, or the Func itself if no kernel could change its values. */
wf_func *reading_new(wf_func *func, wf_site site);

/* Null if it is a real Func. */
static inline const Reading *as_reading(const wf_func *func)
{
    return func->making == MADE_BY_READING ? (const Reading *)func : NULL;
}

static inline wf_func *real_func(wf_func *func)
{
    return as_reading(func) ? func->origin : func;
}

/* Rewrites calls of Readings as calls of their Funcs. */
Rewriter without_readings(Ir *ir);

/* One use of a directive. Promises about buffers change no result, so they count as directives too. */
typedef struct Directive {
    const struct Builtin *builtin;
    Values operands; /* the Func or the stage first */
    wf_site site;
    Value result;    /* the first operand, or a Func or a stage that it makes, as later directives know that */
    bool is_default; /* a compute_root that Weft gave, which an automatic schedule may replace */
} Directive;

/* The statements of a context's algorithm, in order. Printed, they and the Schedule build it again. */

typedef enum EventKind { EVENT_INPUT, EVENT_PARAM, EVENT_RDOM, EVENT_DEFINITION, EVENT_EXTERN, EVENT_METHOD } EventKind;

typedef struct Event {
    EventKind kind;
    Value subject;                 /* what it declared or defined, or what the method gave */
    Definition written;            /* before its random numbers were spelt out */
    const Node *readings;          /* its expressions with their Readings, in a context that has any */
    const wf_function *function;   /* of an extern stage */
    const struct Builtin *builtin; /* of a method of an RDom */
    Values operands;               /* of those two */
} Event;

static inline void history_add(wf_context *context, Event event)
{
    PUSH(arena_of(context), context->history, event);
}

#endif
