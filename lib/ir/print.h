/* The IR as text, for people. */
#ifndef WEFT_IR_PRINT_H
#define WEFT_IR_PRINT_H

#include "ir/module.h"

/* A statement or an expression. What an expression uses twice is named on a line before it. */
const char *print_node(Arena *arena, const Node *node);
const char *print_module(Arena *arena, const Module *module);

#endif
