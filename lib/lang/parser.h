/* Statements from text, each done at once through the tables that the C macros use. */
#ifndef WEFT_LANG_PARSER_H
#define WEFT_LANG_PARSER_H

#include "lang/context.h"

/* Of brackets, calls and unary operators in text. */
enum { MAX_TEXT_NESTING = 256 };

/* The file's name must last as long as the context. A mistake fails the context's arena. */
void parse_statements(wf_context *context, const char *file, const char *text, size_t length);

#endif
