/* Everything that the language can do, as entries of tables that serve the macros, the parser and the printer. */
#ifndef WEFT_LANG_BUILTINS_H
#define WEFT_LANG_BUILTINS_H

#include "lang/context.h"

#include <limits.h>

/* How text spells it. */
typedef enum Usage {
    USAGE_FUNCTION,  /* name(a, b) */
    USAGE_OPERATOR,  /* a + b */
    USAGE_METHOD,    /* a.name(b) */
    USAGE_DIRECTIVE, /* likewise, and part of the schedule */
    USAGE_SYNTAX,    /* a form of its own */
    USAGE_DEFINITION /* likewise, with a Reference first */
} Usage;

enum { MANY = INT_MAX, UNARY_PRECEDENCE = 11, MAX_SPREAD_DEPTH = 8 };

typedef struct Call Call;
typedef Value Handler(Call *call);

typedef struct Builtin {
    const char *name;
    const char *operands; /* their kinds and names, as lang/builtins/handlers.h describes */
    Handler *handler;
    int detail; /* for the handler; usually an Op */
    Usage usage;
    const char *symbol; /* of an operator or a definition */
    int precedence;
} Builtin;

/* How many operands it takes. */
typedef struct Arity {
    int least, most;
} Arity;

Arity builtin_arity(const Builtin *builtin);

/* One use of a Builtin. Its operands are settled: none is a spread, a Reference, deferred or a typed number. */
struct Call {
    wf_context *context;
    Ir *ir;
    Arena *arena;
    wf_site site;
    const Builtin *builtin;
    Value *operands;
    int count;
};

/* The tables of this layer. Each ends with an empty row. */
extern const Builtin function_table[], directive_table[];

#define EACH_BUILTIN(builtin, vocabulary)                \
    for (Vocabulary table = vocabulary; *table; table++) \
        for (const Builtin *builtin = *table; builtin->name; builtin++)

/* One of those two tables', for the library's own calls. */
const Builtin *builtin_named(const char *name);

/* What a user's word means, or null. */
const Builtin *builtin_find(Vocabulary vocabulary, const char *name);

/* What wf_apply does, within an attempt. */
Value builtin_apply(wf_context *context, wf_site site, const Builtin *builtin, const Value *operands, int count);

/* A call that has these operands, for those who check them as handlers do. */
Call call_new(wf_context *context, wf_site site, const Builtin *builtin, const Value *operands, int count);

/* Fails, with a message that starts by naming the call. */
_Noreturn void refuse_call(const Call *call, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void refuse_operand(const Call *call, Value given, const char *wanted);

/* Fails because the public function knows no such name, and suggests one. */
_Noreturn void refuse_name(wf_context *context, wf_site site, const char *function, const char *name);

/* literal.c: numbers that have no type yet. Whole ones are exact from -2^63 to 2^64 - 1, and the others are doubles. */

/* Computes a op b, or op a whatever b is. False if it is no operation on such literals, or the result is too large. */
bool literal_fold(Op op, Value a, Value b, Value *result);

bool literal_fits(Value literal, Type type);

/* As a conversion gives it: an integer wraps and a float truncates. */
const Node *literal_convert(Ir *ir, Value literal, Type type);

/* Text that reads back as the same literal, if it is finite. */
const char *literal_text(Arena *arena, Value literal);

/* The shortest literal that gives this finite value in that float type. Like the next, it ignores the locale. */
const char *real_text(Arena *arena, double value, Type type);
double real_parse(Arena *arena, const char *text);

/* typing.c: from operands to typed nodes. Each of these refuses the call if the operand cannot be what is wanted. */

/* A scalar. Alone, a literal is i32 or f32. */
const Node *as_node(const Call *call, Value value);

/* Likewise, but a literal takes that type, as it would from an operand beside it. */
const Node *as_node_beside(const Call *call, Value value, Type type);

/* Likewise, and it must have that type. `what` names it for the message. */
const Node *as_node_of_type(const Call *call, Value value, Type type, const char *what);

const Node *as_condition(const Call *call, Value value);

/* An integer that the signed type holds, converted to it. */
const Node *as_integer(const Call *call, Value value, Type type, const char *what);

/* Returns the node, which must have one value for a whole run. */
const Node *require_fixed(const Call *call, const Node *node, const char *what);

/* An i32 of that sort. */
const Node *as_fixed_i32(const Call *call, Value value, const char *what);

/* A whole number that is known now, from 0 to count - 1. */
int as_index(const Call *call, Value value, int count, const char *what);

Type as_type(const Call *call, Value value);

/* One that is an input or has a definition. */
wf_func *as_func(const Call *call, Value value);

/* The elements of a tuple; anything else is a tuple of one. */
Values as_elements(const Call *call, Value value);

/* The values, converted to the type that they have in common. */
Nodes unify_types(const Call *call, const Value *values, int count);

const Node *node_convert(Ir *ir, const Node *node, Type type);

/* The operation in its first operand's type, or bool for a comparison. */
const Node *operation(Ir *ir, Op op, const Node *const *kids, int count);

/* a op b, by the language's rules for that operator. */
Value binary_value(const Call *call, Op op, Value a, Value b);

/* The tuple of these, or the node if there is only one. */
Value nodes_value(const Call *call, Nodes nodes);

/* wrapping.c: whether the node's own operation can leave its integer type. */
bool arithmetic_wraps(const Node *node);

/* For a saturating cast to that type. */
void refuse_wrapped_operand(const Call *call, Type type, const Node *operand);

/* declare.c: declarations, as the public functions and the parser make them within an attempt. */

/* The Var of that name, which is new unless there is one. */
wf_var *declare_var(wf_context *context, wf_site site, const char *name);

wf_func *declare_func(wf_context *context, wf_site site, const char *name);
wf_func *declare_input(wf_context *context, wf_site site, const char *name, wf_type type, wf_var *const *vars,
                       int count);
wf_param *declare_param(wf_context *context, wf_site site, const char *name, wf_type type);

/* From a min and an extent for each dimension. With `rebind`, it takes the name from an earlier RDom that has it. */
wf_rdom *declare_rdom(wf_context *context, wf_site site, const char *name, bool rebind, const Value *ends, int count);

/* "r.x", or "r[4]". */
const char *rdom_var_name(Arena *arena, const wf_rdom *rdom, int dimension);

/* define.c: definitions, with the checks that make them meaningful. */

/* Checks func(coordinates) = values, finds its domain and adds it to the Func and to the history. */
void func_define(const Call *call, wf_func *func, Nodes coordinates, Nodes values);

/* The Vars of a first definition's left-hand side. */
Vars pure_vars(const Call *call, const wf_func *func, Nodes coordinates);

/* The distinct Vars that some expressions use, in order of appearance. Zero is an empty one. */
typedef struct VarSearch {
    Map seen;
    Vars found;
} VarSearch;

void find_vars(Arena *arena, VarSearch *search, Nodes nodes);

/* The RDom that the Vars are dimensions of, or null if none is one. It refuses two, with that advice. */
wf_rdom *only_rdom(const Call *call, Vars vars, const char *advice);

/* The Vars as coordinates. */
Nodes var_nodes(Arena *arena, Vars vars);

/* shape.c: the shapes of inputs and outputs, as expressions. */

/* The operation is OP_DIM_MIN, OP_DIM_EXTENT or OP_DIM_STRIDE. */
const Node *shape_node(wf_func *func, Op op, int dimension);

/* min + extent - 1 */
const Node *last_of_span(Ir *ir, const Node *min, const Node *extent);

/* random.c: random numbers. A draw stands in an expression until a definition takes it, and then becomes a hash. */

/* A draw is a u32 C_CALL of this, with its seed as the operand if it has one. */
extern const CFunction random_draw;

/* Spells out each draw as arithmetic on its seed, on a number for its place and on the definition's Vars. */
Definition random_expand(wf_context *context, Definition definition);

/* A draw with no seed has this Param for one. Each launch of a kernel gives it a new value, and elsewhere it is 0. */
static inline bool is_launch_key(const Node *node)
{
    return node->op == OP_PARAM && node->info == ((const wf_param *)node->info)->context->launch_key;
}

/* foreign.c: the user's own C code: scalar functions and extern stages. */

void define_extern(const Call *call, wf_func *func, Vars vars, const ExternCall *external);

/* deferred.c: expressions that C builds from numbers and wf_lanes alone, before any operand brings a context. */

/* A literal or a constant if that is what the call gives, and otherwise a note of the call. */
Value value_defer(Vocabulary vocabulary, wf_site site, const Builtin *builtin, const Value *operands, int count);

/* A note that fails the context that it reaches, because the public function knows no such name. */
Value defer_mistake(wf_site site, const char *function, const char *name);

/* Makes the call that was noted. The site is that of its use. */
Value deferred_evaluate(wf_context *context, wf_site site, Value deferred);

#endif
