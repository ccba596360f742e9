/* Calls that wait for a context. No context can own them and nobody frees a wf_expr, so the process keeps a bounded
 * number, and a VALUE_DEFERRED holds a note's key and height instead of its address. */
#ifndef WEFT_LANG_NOTES_H
#define WEFT_LANG_NOTES_H

#include "lang/builtins.h"

enum {
    LASTING_NOTES = 1000,      /* the first, as a program makes what it keeps while it starts */
    MOST_USED_NOTES = 8000,    /* those used last */
    MOST_UNUSED_NOTES = 500000 /* those made last */
};

typedef struct Note {
    const Builtin *builtin; /* null for a mistake, whose operands are two strings */
    wf_site site;
    const Value *operands; /* with no spread among them */
    int count;
} Note;

/* Copies the note, unless an equal one is kept. A VALUE_NONE if there is no memory. */
Value note_keep(Note note, int height);

/* Copies it into the arena. False if it has been dropped. */
bool note_find(Arena *arena, Value deferred, Note *note);

void note_mark_used(Value deferred);

#endif
