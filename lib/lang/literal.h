/* Numbers that have no type yet. Whole ones are exact from -2^63 to 2^64 - 1, and the others are doubles. */
#ifndef WEFT_LANG_LITERAL_H
#define WEFT_LANG_LITERAL_H

#include "lang/value.h"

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

#endif
