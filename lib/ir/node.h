/* Immutable, interned nodes: expressions and statements that are equal are the same pointer.
 *
 * An expression is a graph with no lets in it, so every walk must remember the nodes that it has seen. */
#ifndef WEFT_IR_NODE_H
#define WEFT_IR_NODE_H

#include "ir/node/ops.h"
#include "ir/node/type.h"
#include "support/map.h"
#include "support/vec.h"

enum { MAX_HEIGHT = 20000, MAX_LOOP_DEPTH = 63, MAX_LANES = 4096, MAX_NODES = 1 << 23, GPU_AXES = 3 };

/* Bounds on every lane of an integer or a bool. INT64_MIN and INT64_MAX stand for no bound. */
typedef struct Range {
    int64_t min, max;
} Range;

/* What a node, or any node under it, does. */
enum {
    HAS_READ = 1,   /* reads memory or a variable Symbol, so it is valid only where it stands */
    HAS_CALL = 2,   /* OP_CALL */
    HAS_EFFECT = 4, /* prints, requires, or calls C or the runtime */
    HAS_UNDEF = 8,
    HAS_VARYING = 16, /* OP_VAR, or a Symbol that stands for one */
    HAS_FLOAT = 32,
    HAS_EXTERN = 64 /* OP_EXTERN_BOUND */
};

typedef struct Node Node;
struct Node {
    Op op;
    Type type;
    uint32_t id; /* in order of creation, so greater than any operand's */
    uint32_t hash;
    uint16_t height, flags;
    int count;
    uint64_t loops; /* bit d is set if it depends on the counter at depth d */
    Range range;
    union {
        int64_t value; /* a u64 constant keeps its bits here */
        double real;
    };
    const void *info;
    const Node *kids[];
};

typedef VEC(const Node *) Nodes;

/* Owns nodes. Zero is an empty one, and arena_free ends it. */
typedef struct Ir {
    Arena arena;
    const Node **table;
    uint32_t count, capacity;
    Map simplified; /* what the simplifier has made of each node */
    Map strings;    /* hash -> interned string */
} Ir;

typedef enum Memory { MEMORY_AUTO, MEMORY_HEAP, MEMORY_STACK, MEMORY_REGISTER, MEMORY_GPU_SHARED } Memory;

/* What a pointer Symbol points into. Different Buffers never overlap. */
typedef struct Buffer {
    const char *name;
    const char *func; /* the very string that its Func's Loops have */
    Type element;
    Memory memory;
    int alignment;            /* of element 0, in bytes */
    bool read_only;           /* nothing writes it during the run */
    bool small;               /* every index into it is within 2^30 of 0 */
    bool exact;               /* bounds rest on its floats, so they must be computed as written */
    bool per_lane;            /* the lanes of a vectorized loop never share an element */
    bool in_warp;             /* shared memory that may live in a warp's registers instead */
    bool padded;              /* a read may pass its last element by up to BUFFER_PADDING bytes */
    Range values;             /* of its elements; zero for all of the type */
    const Node *streams_when; /* if not null, its streamed stores are plain unless this holds */
    wf_site site;
} Buffer;

enum { BUFFER_PADDING = 128, BUFFER_ALIGNMENT = 64, KERNEL_ALIGNMENT = 16 };

typedef enum SymbolKind {
    SYMBOL_FIXED,      /* holds one value for the whole run */
    SYMBOL_COORDINATE, /* stands for a Var until a stage has its loops */
    SYMBOL_VARIABLE    /* bound by a LET, ALLOCATE or ATOMIC */
} SymbolKind;

/* Symbols differ by address. Their names are only for people. */
typedef struct Symbol {
    const char *name;
    SymbolKind kind;
    Range range;
    const Buffer *buffer; /* of a pointer */
} Symbol;

typedef enum LoopKind {
    LOOP_SERIAL,
    LOOP_PARALLEL,
    LOOP_VECTORIZED,
    LOOP_UNROLLED,
    LOOP_GPU_BLOCKS,
    LOOP_GPU_THREADS,
    LOOP_GPU_LANES
} LoopKind;

typedef struct Loop {
    const char *func, *name;
    LoopKind kind;
    int depth; /* greater than that of every loop around it */
    int most;  /* iterations that a vectorized or unrolled loop has when it is whole */
    int axis;  /* of a kernel's block or thread id */
    bool on_device;
    bool never_partition;
    bool is_reduction;
    bool any_order;     /* no iteration needs another to have run */
    bool lanes_collide; /* iterations may update one element, as `atomic` allows */
    wf_site site;
} Loop;

/* A user's scalar C function. */
typedef struct CFunction {
    const char *name;
    void (*address)(void);
} CFunction;

/* A scalar function that needs no further lowering. Passes do not see into it, so none computes a part of it early. */
typedef struct Formula {
    const char *name; /* the same for the same function */
    const Node *parameter, *value;
} Formula;

typedef enum Branch { BRANCH_EITHER, BRANCH_USUALLY, BRANCH_RARELY } Branch;

typedef enum Fence { FENCE_SHARED = 1, FENCE_GLOBAL = 2 } Fence;

/* Streamed stores pass the cache. The Function that makes them fences before it returns or calls the runtime. */
typedef enum StoreMode { STORE_PLAIN, STORE_STREAM } StoreMode;

/* The node exactly as described; ir/simplify.h has the constructors that simplify. */
const Node *node_make(Ir *ir, Op op, Type type, int64_t value, const void *info, const Node *const *kids, int count);

/* The operands of a call that takes an array and its length. */
#define KIDS(...) (const Node *const[]){__VA_ARGS__}, (int)(sizeof((const Node *const[]){__VA_ARGS__}) / sizeof(void *))

const Node *node_with_kids(Ir *ir, const Node *node, const Node *const *kids);

/* A constant of any type. An integer wraps to it and a float rounds. */
const Node *node_int(Ir *ir, Type type, int64_t value);
const Node *node_float(Ir *ir, Type type, double value);
const Node *node_bool(Ir *ir, bool value);
const Node *node_string(Ir *ir, const char *string);

/* One copy of equal bytes, so that nodes which point at them are equal too. */
const void *intern_bytes(Ir *ir, const void *bytes, size_t size);

/* That copy if there is one, or null. It allocates nothing. */
const void *find_bytes(const Ir *ir, const void *bytes, size_t size);

/* A new symbol. A zero range stands for all of the type. */
const Node *node_symbol(Ir *ir, Type type, Symbol symbol);

/* Lane i of the result is lane picks[i] of the operands laid end to end. The operands share an element type, and may
 * be scalars or differ in lanes. Read the picks back with shuffle_picks. */
const Node *node_shuffle(Ir *ir, const Node *const *kids, int count, const int *picks, int lanes);

static inline const int *shuffle_picks(const Node *shuffle)
{
    return shuffle->info;
}

static inline const Symbol *symbol_of(const Node *symbol)
{
    return symbol->info;
}

static inline const Buffer *buffer_of(const Node *pointer)
{
    return symbol_of(pointer)->buffer;
}

static inline const Loop *loop_of(const Node *counter_or_for)
{
    return counter_or_for->info;
}

static inline bool is_const(const Node *node)
{
    return node->op == OP_CONST;
}

/* Whether its form shows that all lanes are alike. */
static inline bool is_uniform(const Node *node)
{
    return is_const(node) || node->op == OP_BROADCAST;
}

/* Whether it is that integer or bool constant. */
static inline bool is_value(const Node *node, int64_t value)
{
    return node->op == OP_CONST && !is_float(node->type) && node->value == value;
}

/* range.c: constant bounds, which every integer node gets as it is made. */

#define UNBOUNDED ((Range){INT64_MIN, INT64_MAX})

Range type_range(Type type);

/* From the operands' ranges. */
Range range_of(const Node *node);

/* Of the exact result, as if nothing wrapped. */
Range unwrapped_range(const Node *node);
Range range_add(Range a, Range b);
Range range_mul(Range a, Range b);

static inline bool range_is_finite(Range range)
{
    return range.min != INT64_MIN && range.max != INT64_MAX;
}

/* Whether the type is sure to hold every value. */
bool range_fits(Range range, Type type);

/* Euclidean, and 0 for a zero divisor. */
int64_t euclid_div(int64_t a, int64_t b);
int64_t euclid_mod(int64_t a, int64_t b);

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* walk.c: traversal, written once. Each node is handled once, however often the graph shares it. */

/* A pass embeds this as the first member of its own state. */
typedef struct Rewriter Rewriter;
struct Rewriter {
    Ir *ir;
    const Node *(*rule)(Rewriter *rewriter, const Node *node); /* calls rewrite_kids where it has nothing to say */
    bool verbatim;                                             /* rebuild with node_make, not the simplifier */
    Map done;
};

const Node *rewrite_node(Rewriter *rewriter, const Node *node);
const Node *rewrite_kids(Rewriter *rewriter, const Node *node);

/* Makes rewrite_node give `to` for `from`. */
void rewrite_as(Rewriter *rewriter, const Node *from, const Node *to);

/* A rewriter that changes only what rewrite_as tells it to, and simplifies what that touches. */
Rewriter substitution(Ir *ir);
const Node *substitute_node(Ir *ir, const Node *node, const Node *from, const Node *to);

/* Calls `see` on each distinct node, parents first, and goes under those for which it returns true. */
void visit_nodes(Arena *arena, const Node *node, bool (*see)(void *state, const Node *node), void *state);

/* The distinct nodes with that operation, operands before their users. */
Nodes collect_nodes(Arena *arena, const Node *node, Op op);

/* The distinct terms of a conjunction, in order, but for those that are plainly true. It sees through `likely`. */
Nodes conjuncts_of(Arena *arena, const Node *const *conditions, int count);

bool node_contains(Arena *arena, const Node *node, const Node *part);

/* print.c: the IR as text, for people. */

/* A statement or an expression. What an expression uses twice is named on a line before it. */
const char *print_node(Arena *arena, const Node *node);

/* A statement with all that passes know of it: Symbols are declared first and have names of their own, loops show their
 * properties, and every type follows from the text. */
const char *print_in_full(Arena *arena, const Node *statement);

/* verify.c: checks that a statement is well formed, so that a broken pass is caught where it breaks. */

/* How far lowering has come. Each form has all the properties of those before it. */
typedef enum Form {
    FORM_SCHEDULED,  /* no SOURCE operation, and no call of a Func */
    FORM_VECTORIZED, /* no vectorized or unrolled loop */
    FORM_CONCRETE,   /* no index type */
    FORM_FINAL       /* no EXPANDED operation, and no parallel loop */
} Form;

/* Checks types, lanes, scopes and the form. The parameters are Symbols that are bound from outside. It fails the
 * arena with WF_ERROR_INTERNAL and the name of the pass. */
void verify_ir(Ir *ir, const Node *statement, Nodes parameters, Form form, const char *pass);

#endif
