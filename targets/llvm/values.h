/* The Emitter, and LLVM's instructions on values of any type and lanes. Nothing here looks at a node. */
#ifndef WEFT_TARGETS_LLVM_VALUES_H
#define WEFT_TARGETS_LLVM_VALUES_H

#include "ir/module.h"
#include "ir/node.h"
#include "ir/target.h"

#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>

/* An f16 is held as its 16 bits, so that nothing depends on a library's conversions. A null `ref` is no value. */
typedef struct Value {
    LLVMValueRef ref;
    Type type;
} Value;

#define NO_VALUE ((Value){0})

/* The operands of a call that takes an array and its length. */
#define VALUES(...) (const Value[]){__VA_ARGS__}, (int)(sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value))

typedef struct Emitter Emitter;

/* Lane i is at base[indices[i]], or at base[i * step] if there are no indices. */
typedef struct Lanes {
    Value base, indices, step;
} Lanes;

/* Dense lanes start a constant past the rest of their index, which is given if their elements never change. */
typedef struct Row {
    bool is_dense;
    const Node *pointer;
    LLVMValueRef origin;
    int64_t first;
} Row;

/* What differs between instruction sets. A hook may be null, and gives NO_VALUE to leave a case to the general code. */
typedef struct Isa {
    const char *triple;
    void (*initialize)(void);
    bool *is_initialized;
    const char *passes; /* in place of the usual ones */

    /* A whole node, from operands that it evaluates itself. */
    Value (*match)(Emitter *e, const Node *node);
    /* MIN or MAX of vectors of floats. */
    Value (*extreme)(Emitter *e, Op op, Value a, Value b);
    /* Narrows a vector of integers within `range`, with saturation. */
    Value (*narrow)(Emitter *e, Value a, Range range, Type to);
    /* Adds up runs of adjacent lanes, of some length that divides `run`. */
    Value (*partial_sums)(Emitter *e, const Node *terms, int run);

    Value (*gather)(Emitter *e, Type type, Value base, Value indices);
    /* Every store, or load if there is no value, on a processor without vectors. */
    Value (*access_lanes)(Emitter *e, Type type, Value stored, const Lanes *lanes, const Buffer *buffer, Row row);

    /* Whether LLVM needs help to interleave or deinterleave that many vectors. */
    bool (*needs_network)(const Processor *processor, Type type, int ways);
    void (*barrier)(Emitter *e);

    const char *atomic_scope; /* of the threads that may update an element at once, if they are not all */
    bool flushes_atomic_sums; /* adding an f32 to memory drops subnormals */
    bool is_virtual;          /* a driver compiles the code further, and nothing may be called or prefetched */
    bool blends_load_vectors; /* without its optimizer, LLVM folds a scalar's load into a blend of whole vectors */
    bool extracts_words;      /* lanes leave a vector fastest 64 bits at a time */
    bool has_rich_addresses;  /* an address may add two registers and a constant */
    int stream_alignment;     /* in bytes */
    const char *stream_fence; /* an intrinsic, if streamed stores need one */
} Isa;

/* The symbols that a Module's code refers to. */
typedef struct Naming {
    const char *prefix; /* of its own */
    Map foreign;        /* CFunction or wf_rt_extern -> symbol */
} Naming;

/* Stack memory that grows to the most that any one use has asked for. */
typedef struct Scratch {
    LLVMValueRef memory;
    int64_t bytes;
} Scratch;

typedef struct Shadowed {
    const void *key;
    LLVMValueRef value;
} Shadowed;

/* Of a wf_rt_function. */
enum { RUN_PARAMETER, SLOTS_PARAMETER, INDEX_PARAMETER };

/* What belongs to the Function being emitted. */
typedef struct Frame {
    LLVMValueRef function, status; /* the second is the phi that it returns */
    Map values;                    /* node or Loop -> the value that dominates this point */
    VEC(Shadowed) shadowed;        /* undoes `values` as scopes end */
    Map reads;                     /* node -> value, for the present statement only */
    Map clearings;                 /* stack allocation that may yet become registers -> the call that zeroes it */
    Map depths;                    /* symbol -> int, the loops around its LET */
    Map unchanged;                 /* the Buffers that a kernel only reads */
    Map elements;                  /* the origin of a Row -> a list of the elements that have been loaded from it */
    Map stored;                    /* the Buffers on its stack, whose copies count once in `storage` */
    int64_t storage;
    int depth;
    Scratch slots, lanes;
    int64_t slots_used;
    bool streams, cold;
} Frame;

struct Emitter {
    Arena *arena;
    Ir *ir; /* the arena's, for expansions */
    const Target *target;
    const Processor *processor; /* the target's CPU, or its GPU in a kernel */
    const Isa *isa;             /* the processor's */
    const char *cpu;            /* that the code is tuned for, as LLVM names it */
    Naming naming;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    Map alias_tags;      /* Buffer -> metadata */
    int promotable;      /* how many stack allocations can become registers */
    int unchecked_lanes; /* emitted since the last look at the memory that is left */
    Frame frame;
};

/* builder.c: types, constants, calls and blocks */

LLVMTypeRef ll_type(Emitter *e, Type type);
Value ll_int(Emitter *e, Type type, int64_t value);
Value ll_real(Emitter *e, Type type, double value);
Value ll_index(Emitter *e, int64_t value);
Value ll_reinterpret(Emitter *e, Value a, Type type);
Value ll_select(Emitter *e, Value condition, Value then, Value otherwise);

/* The same integer, but LLVM's loop passes do not know it, nor does the selection of instructions in other blocks. */
Value ll_opaque(Emitter *e, Value a);

/* Calls an intrinsic that is overloaded on those types. */
LLVMValueRef ll_intrinsic(Emitter *e, const char *name, LLVMTypeRef *types, int type_count, const Value *args,
                          int count);

/* The same, where it is overloaded on nothing, on the result, on the last operand, or on both. */
typedef enum Overload { OVERLOAD_NONE, OVERLOAD_RESULT, OVERLOAD_LAST, OVERLOAD_BOTH } Overload;
Value ll_call(Emitter *e, const char *name, Overload overload, Type result, const Value *args, int count);

/* The function of that name, which is declared if it is new. */
LLVMValueRef ll_declare(Emitter *e, const char *name, Type result, const Value *args, int count);
Value ll_call_function(Emitter *e, LLVMValueRef function, Type result, const Value *args, int count);

/* The function or data of that name, which is declared as data if it is new. */
LLVMValueRef ll_global(Emitter *e, const char *name);

/* Constant bytes that end with a zero. They are private if they have no name. */
LLVMValueRef ll_text(Emitter *e, const char *name, const char *text);

LLVMAttributeRef ll_attribute(Emitter *e, const char *name, uint64_t value);
void ll_describe(Emitter *e, LLVMValueRef function, const char *attribute, const char *value);
void ll_annotate(Emitter *e, LLVMValueRef instruction, const char *kind, LLVMMetadataRef *items, int count);

LLVMBasicBlockRef ll_block(Emitter *e);

/* Goes on in that block, which it places after the present one. */
void ll_enter(Emitter *e, LLVMBasicBlockRef block);
void ll_branch(Emitter *e, Value condition, Branch odds, LLVMBasicBlockRef then, LLVMBasicBlockRef otherwise);

/* Adds to a phi the value that it has when it is reached from the present block. */
void ll_arrive(Emitter *e, LLVMValueRef phi, LLVMValueRef value);

/* Starts a loop whose phi begins as `first`, and ends it. */
Value ll_loop(Emitter *e, Value first);
void ll_repeat_while(Emitter *e, Value phi, Value next, Value condition);

Value ll_stack(Emitter *e, int64_t bytes);
Value ll_scratch(Emitter *e, Scratch *scratch, int64_t bytes);

/* lanes.c: moving lanes about. A scalar counts as one lane. */

Value ll_broadcast(Emitter *e, Value a, int lanes);
Value ll_lane(Emitter *e, Value a, int lane);
Value ll_from_lanes(Emitter *e, const Value *scalars, int count);
Value ll_concatenate(Emitter *e, const Value *parts, int count);

/* One instruction. A negative pick leaves its lane undefined, and `b` may be NO_VALUE. */
Value ll_pick(Emitter *e, Value a, Value b, const int *picks, int lanes);

/* Lanes past the operand's end are undefined. */
Value ll_slice(Emitter *e, Value a, int first, int lanes);

/* Applies an intrinsic that gives `piece` as many times as it takes to give `lanes`. Scalars go to each. */
Value ll_piecewise(Emitter *e, const char *name, Overload overload, Type piece, int lanes, const Value *args,
                   int count);

/* transposes.c */

/* The best sequence that is known for the picks. */
Value ll_shuffle(Emitter *e, Value a, const int *picks, int lanes);

/* casts.c. All keep the operand's lanes. An f16 needs NATIVE_F16, and converts only to and from f32. */

Value ll_cast(Emitter *e, Value a, Type to);
Value ll_cast_within(Emitter *e, Value a, Range range, Type to);

/* An integer vector narrowed with saturation, or NO_VALUE if there is no instruction for that. */
Value ll_pack(Emitter *e, Value a, Range range, Type to);

/* arithmetic.c. Shifts need a count that is less than the width, and no operand is an f16. */

Value ll_unary(Emitter *e, Op op, Value a);
Value ll_binary(Emitter *e, Op op, Value a, Value b);
Value ll_with(Emitter *e, Op op, Value a, int64_t constant);
Value ll_mul_high(Emitter *e, Value a, Value b);
Value ll_fma(Emitter *e, Value a, Value b, Value c);
Value ll_ramp(Emitter *e, Value first, Value step, int lanes);

#endif
