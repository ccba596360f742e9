/* The passes from emitted statements to a Module. lowering.c has the table that orders them. */
#ifndef WEFT_LOWERING_PASSES_H
#define WEFT_LOWERING_PASSES_H

#include "ir/module.h"
#include "ir/node.h"
#include "ir/simplify.h"
#include "ir/target.h"

typedef const Node *Pass(Ir *ir, const Node *statement, const Target *target);

/* The name is that of its file, and of its cases in test/passes. */
typedef struct NamedPass {
    const char *name;
    Pass *run; /* null for the first, which takes a plan, and the last, which gives a Module */
    Form gives;
} NamedPass;

/* In order, up to one with no name. */
extern const NamedPass lowering_passes[];

typedef struct TargetRewriter {
    Rewriter rewriter;
    const Target *target;
} TargetRewriter;

/* A kernel's thread ids are counters at the last depths. */
enum { FIRST_THREAD_DEPTH = MAX_LOOP_DEPTH + 1 - GPU_AXES };
#define THREAD_LOOPS (UINT64_MAX << FIRST_THREAD_DEPTH)

/* A KERNEL's operands, once it is built. */
enum {
    KERNEL_BODY,
    KERNEL_BLOCKS,
    KERNEL_THREADS = KERNEL_BLOCKS + GPU_AXES,
    KERNEL_SHARED = KERNEL_THREADS + GPU_AXES,
    KERNEL_OPERANDS
};

Pass limit_copies, move_counts, accumulate_atomics, partition_loops, carry_scans, unroll_loops, vectorize_loops,
    merge_sums, combine_strided, relax_stores, prefetch_rows, build_kernels, concretize_indices, lower_arithmetic,
    hoist_invariants, choose_streaming;

/* Gives parallel loops, tasks and threads Functions of their own. */
Module outline_functions(Ir *ir, const Node *entry, const Node *index, const Target *target);

/* The node with one operand replaced, and not simplified. */
const Node *with_operand(Ir *ir, const Node *node, int operand, const Node *replacement);

/* Lanes first, first + step and so on of the parts laid end to end. */
const Node *pick_evenly(Ir *ir, const Node *const *parts, int count, int first, int step, int lanes);

/* last - first + 1, which may be negative. */
const Node *counter_extent(Ir *ir, const Node *counter);

/* The min or max of two limits, of which either may be null for none. */
const Node *tighter_limit(Ir *ir, Op op, const Node *a, const Node *b);

/* The loop with another kind and other bounds, or with its own where they are null. */
const Node *remake_loop(Ir *ir, const Node *loop, LoopKind kind, const Node *first, const Node *last);

/* A vectorized or unrolled loop of unknown extent, as a choice between the whole loop and a serial one. */
const Node *whole_or_serial(Ir *ir, const Node *loop);

/* Calls `change` on each longest run of stores and lets, as one statement, with the processor that runs it. */
typedef const Node *RunChange(Ir *ir, const Node *run, const Processor *processor);
const Node *rewrite_runs(Ir *ir, const Node *statement, const Target *target, RunChange *change);

/* A run's statements. */
static inline Nodes statements_of(const Node *const *statement)
{
    bool is_block = (*statement)->op == OP_BLOCK;
    return (Nodes){(const Node **)(is_block ? (*statement)->kids : statement), is_block ? (*statement)->count : 1, 0};
}

static inline bool is_loop(const Node *node, LoopKind kind)
{
    return node->op == OP_FOR && loop_of(node)->kind == kind;
}

/* Of a counter or a FOR. */
static inline bool is_fixed_length(const Node *loop)
{
    return loop_of(loop)->kind == LOOP_VECTORIZED || loop_of(loop)->kind == LOOP_UNROLLED;
}

static inline bool is_rare_branch(const Node *node)
{
    return node->op == OP_IF && node->value == BRANCH_RARELY;
}

static inline bool has_constant_bounds(const Node *counter)
{
    return is_const(counter->kids[0]) && is_const(counter->kids[1]);
}

/* accumulate.c: updates that fold a value into one element. */

/* new = old OP part. */
typedef struct FoldStep {
    Op op;
    const Node *old, *part;
} FoldStep;

/* Of a STORE or an ATOMIC. The part is null unless such steps may be taken in any order and grouping. */
FoldStep regroupable_step(Ir *ir, const Node *statement, const Target *target);

#endif
