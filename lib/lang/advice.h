/* What to write instead of a word that means nothing here. Each piece of advice starts with "; ", or is "". */
#ifndef WEFT_LANG_ADVICE_H
#define WEFT_LANG_ADVICE_H

#include "lang/value.h"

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

#endif
