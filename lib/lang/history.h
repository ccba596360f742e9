/* The statements that built a context, in order. Printed, they build it again. */
#ifndef WEFT_LANG_HISTORY_H
#define WEFT_LANG_HISTORY_H

#include "lang/value.h"

typedef enum EventKind { EVENT_INPUT, EVENT_PARAM, EVENT_RDOM, EVENT_DEFINITION, EVENT_EXTERN, EVENT_METHOD } EventKind;

typedef struct Event {
    EventKind kind;
    Value subject;                 /* what it declared or defined, or what the method gave */
    Definition written;            /* before its random numbers were spelt out */
    const Node *readings;          /* its expressions with their Readings, in a context that has any */
    const wf_function *function;   /* of an extern stage */
    const struct Builtin *builtin; /* of a method */
    Values operands;               /* of those two */
    bool is_default;               /* a compute_root that Weft gave, which an automatic schedule may replace */
} Event;

static inline void history_add(wf_context *context, Event event)
{
    PUSH(arena_of(context), context->history, event);
}

#endif
