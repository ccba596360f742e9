/* The printer's dialect for CPUs. */
#ifndef WEFT_TARGETS_C_UNIT_H
#define WEFT_TARGETS_C_UNIT_H

#include "targets/c/printer.h"

typedef struct CUnit {
    CPrinter printer;
    Dialect dialect;
    const Object *object;
    const Entry *entry;
    Text declarations; /* they go before the printer's text */
    Map declared;
} CUnit;

/* functions.c */

extern const Dialect c_dialect;

void print_entry(CUnit *unit, const Entry *entry);

/* Declares the linker's symbol as a function, under a name that no header and no builtin has. */
const char *linked_function(CUnit *unit, const char *symbol, const char *result, const char *parameters);

const char *string_literal(CPrinter *p, const char *string);
const char *passed_type(CPrinter *p, Type type);

/* Declares an array of slots that hold the scalars. */
const char *print_slots(CPrinter *p, const Node *const *values, int count);

/* vectors.c */

/* Vector types have a power of two. */
int padded_lanes(Type type);

/* Of a vector, or of a SHUFFLE of any lanes. */
const char *print_vector(CPrinter *p, const Node *node);

void print_vector_store(CPrinter *p, const Node *node);

#endif
