/* Expressions as text that parses to the same nodes. What they share, and what nests deeply, gets a `let`. */
#ifndef WEFT_LANG_PRINTER_H
#define WEFT_LANG_PRINTER_H

#include "lang/context.h"
#include "support/text.h"

typedef struct Printer {
    wf_context *context;
    Text text;    /* the statements that are finished */
    Map nodes;    /* what is known of each */
    Map declared; /* the Vars and Funcs that the text has declared */
    int lets;
    bool in_schedule;
} Printer;

/* A statement that is being written. The lets that it needs go ahead of it. */
typedef struct Line {
    Printer *printer;
    Text text;
    Vars used;
} Line;

/* Which constants may be written as bare literals. */
typedef enum Bareness {
    BARE_NEVER,
    BARE_ALONE, /* i32 and f32 */
    BARE_ALWAYS /* whatever reads it gives a literal this type */
} Bareness;

/* Tell it of every expression before writing any. */
void printer_count_uses(Printer *printer, const Node *node);

Line line_new(Printer *printer);
void line_add_node(Line *line, const Node *node, Bareness bareness);
void line_add_nodes(Line *line, const Node *const *nodes, int count, Bareness bareness);

/* A built-in function or word, with its prefix if a declared name hides it. */
void line_add_builtin(Line *line, const char *name);

/* Declares the Vars that are still unknown, writes the statement if it has any text, and leaves the line empty. */
void line_finish(Line *line);

/* The Func of the algorithm that a wrapper or a clone stands for. */
const wf_func *algorithm_func(const wf_func *func);

#endif
