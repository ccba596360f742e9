/* The IR as source of the C family. This prints scalars and control flow, and a Dialect prints the rest.
 *
 * Every value gets a temporary. A bool is a byte that holds 0 or 1, and an f16 is its bits. */
#ifndef WEFT_TARGETS_C_PRINTER_H
#define WEFT_TARGETS_C_PRINTER_H

#include "ir/simplify.h"
#include "support/text.h"
#include "targets/backend.h"

enum { MOST_OPERANDS = 3 };

typedef struct CPrinter CPrinter;

/* In a pattern, $0 to $2 are the operands, $T is the result's type, $A the first operand's, $U that one without its
 * sign, $W an unsigned type that holds it and is not promoted, $B its bits, and $f is "f" if it is f32. */
typedef struct Dialect {
    const char *(*type)(CPrinter *p, Type type);
    const char *(*pointer_type)(CPrinter *p, const Node *pointer, Type element);
    const char *patterns[OP_COUNT]; /* for what C has no operator for; ABS is of a float */
    const char *from_f16, *to_f16;  /* to and from f32, or null to expand them */

    /* These see each node first, and return null or false to leave it to the printer. */
    const char *(*value)(CPrinter *p, const Node *node);
    bool (*statement)(CPrinter *p, const Node *node);

    /* Patterns of (address, operand), and for the swap (address, expected, wanted), which give the old value. */
    const char *(*atomic)(CPrinter *p, Op op, Type type); /* null if there is none; OP_LOAD and OP_STORE always have */
    int least_atomic_bits;
} Dialect;

typedef struct Known {
    const Node *node;
    const char *text;
    int statement; /* the only one that it holds in, or 0 */
    const struct Known *shadowed;
} Known;

/* A dialect embeds this as the first member of its own state. */
struct CPrinter {
    Ir *ir;
    Arena *arena;
    const Dialect *dialect;
    Text text;
    int depth, names, statement;
    Map known;
    VEC(const Known *) scoped;
};

#define FORMAT(p, ...) arena_format((p)->arena, __VA_ARGS__)

/* statements.c */

void print_line(CPrinter *p, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints "HEAD {". What becomes known from there on is forgotten when print_close gets the result. */
int print_open(CPrinter *p, const char *head);
void print_close(CPrinter *p, int scope);

void print_statement(CPrinter *p, const Node *node);
void print_store(CPrinter *p, const Node *node);

/* An identifier like no other, with what is harmless of the hint. */
const char *fresh_name(CPrinter *p, const char *hint);

/* Declares the pointer SYMBOL, with that address. */
void print_pointer(CPrinter *p, const Node *symbol, const char *address);

/* values.c */

/* Prints what computes the node, and returns text that is safe as any operand. */
const char *print_value(CPrinter *p, const Node *node);
const char *print_temporary(CPrinter *p, Type type, const char *value);
void print_bind(CPrinter *p, const Node *node, const char *text);

/* A new symbol that stands for the text until its scope ends. */
const Node *text_symbol(CPrinter *p, Type type, const char *text);

const char *type_text(CPrinter *p, Type type);
const char *fill_pattern(CPrinter *p, const char *pattern, Type result, Type operand, const char *const *operands);

/* The element of that type at a scalar index, as an lvalue. */
const char *print_element(CPrinter *p, const Node *pointer, Type type, const Node *index);

/* The node in simpler operations, or itself if the printer or a dialect must spell it. */
const Node *printable_form(CPrinter *p, const Node *node);

/* Lane `lane` of an operation that keeps its lanes apart, given that lane of its vector operands by `operand`. */
typedef const Node *LaneOf(void *state, const Node *vector, const Node *lane);
const Node *one_lane(Ir *ir, const Node *node, const Node *lane, LaneOf *operand, void *state);

/* The operand that holds that lane of all of them, which becomes the lane within it. */
static inline const Node *shuffle_source(const Node *shuffle, int *lane)
{
    const Node *const *kid = shuffle->kids;
    for (; *lane >= (*kid)->type.lanes; kid++)
        *lane -= (*kid)->type.lanes;
    return *kid;
}

static inline bool is_dense_access(const Node *access)
{
    const Node *index = access->kids[1];
    return index->op == OP_RAMP && is_value(index->kids[1], 1);
}

/* Indexes a table of the four sizes. */
static inline int size_rank(Type type)
{
    return __builtin_ctz((unsigned)type_bytes(type));
}

#endif
