/* Everything that the language can do, as entries of tables that serve the macros, the parser and the printer. */
#ifndef WEFT_LANG_BUILTIN_H
#define WEFT_LANG_BUILTIN_H

#include "lang/value.h"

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
    int least, most; /* operands */
    Handler *handler;
    int detail; /* for the handler; usually an Op */
    Usage usage;
    const char *symbol; /* of an operator or a definition */
    int precedence;
} Builtin;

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

extern const Builtin functions[], directives[];
extern const int function_count, directive_count;

/* Each is null if there is none. */
const Builtin *builtin_at(int index);
const Builtin *builtin_named(const char *name);
const Builtin *builtin_spelt(const char *symbol, Usage usage, bool is_unary);

/* What wf_apply does, within a TRY. */
Value apply(wf_context *context, wf_site site, const Builtin *builtin, const Value *operands, int count);

/* A call that has these operands, for those who check them as handlers do. */
Call call_new(wf_context *context, wf_site site, const Builtin *builtin, const Value *operands, int count);

/* Fails, with a message that starts by naming the call. */
_Noreturn void refuse(const Call *call, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void refuse_operand(const Call *call, Value given, const char *wanted);

/* Fails because the public function knows no such name, and suggests one. */
_Noreturn void refuse_name(Arena *arena, wf_site site, const char *function, const char *name);

/* Adds the call to the context's history, and returns the result. */
Value record(const Call *call, Value result);

#endif
