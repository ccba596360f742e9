/* The one table of names that C and text share. No two Vars, Funcs, Params, RDoms or functions have the same name. */
#ifndef WEFT_LANG_NAMES_H
#define WEFT_LANG_NAMES_H

#include "lang/advice.h"
#include "lang/value.h"

/* Before a built-in function or word, this reaches it even where a declared name hides it. */
#define BUILTIN_PREFIX "wf_"

/* What may happen to a name later. Whatever loses its name gets another. */
typedef enum Binding {
    BINDING_FREE,      /* it names nothing now */
    BINDING_AUTOMATIC, /* Weft chose it, so any declaration may take it */
    BINDING_FIXED,
    BINDING_LET, /* the same statement may take it again, as with the next two */
    BINDING_FUNC,
    BINDING_RDOM
} Binding;

typedef struct Name {
    const char *text;
    Binding binding;
    Value value;
    int last_number; /* that an automatic name with this stem got */
} Name;

/* Null unless it names something. It cannot fail. */
Name *name_find(wf_context *context, const char *text);

/* Whether the user has given the name to something. */
bool name_is_taken(wf_context *context, const char *text);

/* These return the context's own copy of the name. The first refuses one that is invalid or taken. The second chooses
 * the stem or the stem with a number, and the third does that only if the name is taken or null. */
const char *name_declare(wf_context *context, wf_site site, const char *text, Binding binding, Value value);
const char *name_generate(wf_context *context, const char *stem, Value value);
const char *name_request(wf_context *context, wf_site site, const char *text, Value value);

/* Declares a `func` name, which becomes the Func's own if that was automatic. */
void name_func(wf_context *context, wf_site site, const char *text, wf_func *func);

_Noreturn void name_unknown(wf_context *context, wf_site site, const char *text);

#endif
