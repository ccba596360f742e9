/* What the C API and the parser build: Funcs with their definitions, and apart from them their schedules. */
#ifndef WEFT_LANG_MODEL_H
#define WEFT_LANG_MODEL_H

#include "ir/node.h"

#include <weft/call.h>
#include <weft/context.h>

typedef VEC(wf_func *) Funcs;
typedef VEC(wf_var *) Vars;

struct wf_var {
    wf_context *context;
    const char *name; /* "r.x" for a dimension of an RDom */
    const Node *node;
    wf_rdom *rdom; /* that it is a dimension of; null in a Program, where a Definition's domain tells */
};

struct wf_param {
    wf_context *context;
    const char *name;
    wf_site site;
    const Node *node;
    const Node *fallback; /* the default as a constant, or null */
};

/* One dimension of a reduction domain. Its ends depend on no Var and call no Func. */
typedef struct Span {
    wf_var *var;
    const Node *min, *extent;
} Span;

typedef struct Flag {
    bool is_set;
    wf_site site;
} Flag;

struct wf_rdom {
    wf_context *context;
    const char *name;
    VEC(Span) spans;
    Nodes predicates;
    Flag unused_where; /* the first of those that no definition has taken */
    wf_func *active;   /* of the field whose active cells it runs over, or null */
    wf_var *block;     /* then the loop over their blocks, which is last in a Definition's domain */
};

typedef enum WriteMode { WRITE_PLAIN, WRITE_STREAM, WRITE_ATOMIC } WriteMode;

/* A store to an input. Its place may come from tables that no analysis can follow, so whoever makes it has the
 * dependence check judge the update that it comes from. */
typedef struct Write {
    const Node *place; /* the call that would read that element */
    const Node *value, *condition;
    WriteMode mode;
    bool is_rare; /* lanes that skip it must not touch the element */
} Write;

typedef VEC(Write) Writes;

/* Over the domain, and wherever all the predicates hold: the writes in order, and then func(coordinates) = values. A
 * task is an output that has only writes, and so takes no buffer. Expressions are typed and unsimplified. Inline
 * reductions are Funcs of their own, and so are boundary conditions. */
typedef struct Definition {
    wf_site site;
    Nodes coordinates; /* a dimension is pure if its coordinate is a bare Var that is not of the domain */
    Nodes values;
    VEC(Span) domain; /* innermost first */
    Nodes predicates;
    Writes writes;
} Definition;

typedef enum Tail { TAIL_AUTO, TAIL_GUARD_WITH_IF, TAIL_ROUND_UP, TAIL_SHIFT_INWARDS } Tail;

/* Something that a stage loops over, or did until it was split or fused. */
typedef struct Axis {
    wf_var *var;       /* what the schedule calls it; null for the inner half of vectorize(x, 8) and its like */
    wf_var *root;      /* the Var of the definition that it runs over, unless a split or a fuse made it */
    bool is_reduction; /* it comes, at least in part, from the domain */
    bool never_partition;
    LoopKind kind;
    bool has_kind; /* from a directive, which may have said serial */
    wf_site site;  /* of that */
} Axis;

/* whole = outer * factor + inner. A fuse makes `whole` from the other two, and a split does the opposite. */
typedef struct Split {
    bool is_fuse;
    int whole, outer, inner; /* axes */
    const Node *factor;      /* of a split; depends on no Var */
    Tail tail;
    wf_site site;
} Split;

/* The inside of one of a Func's loops. With no Func it is the root, and with no Var the loop `outermost`. */
typedef struct Place {
    bool is_set;
    wf_func *func;
    wf_stage *stage; /* null for whichever of the Func's stages has the loop */
    wf_var *var;
    wf_site site;
} Place;

/* In each iteration of `at`, fetch what `from` will read of the Func `distance` iterations later. */
typedef struct Prefetch {
    wf_func *func;
    wf_var *at, *from;
    const Node *distance;
    wf_site site;
} Prefetch;

typedef struct Specialization {
    const Node *condition; /* depends on no Var and calls no Func */
    wf_stage *stage;       /* may have specializations in turn */
} Specialization;

/* A value that a directive gave; null if none did. It depends on no Var. */
typedef struct Setting {
    const Node *value;
    wf_site site;
} Setting;

struct wf_stage {
    wf_func *func;
    int index;             /* 0 for the pure definition */
    Definition definition; /* as written, until rfactor changes it */
    VEC(Axis) axes;
    VEC(Split) splits; /* in the order given */
    VEC(int) loops;    /* the axes that are loops now, innermost first; `outermost` is not among them */
    VEC(Specialization) specializations;
    VEC(Prefetch) prefetches;
    VEC(Setting) counts; /* i64 numbers of points that rfactor counts in i32, so a run must check that they fit */
    Place compute_with;
    bool atomic, allow_race_conditions, reduce_per_block;
    bool is_factored; /* rfactor has left it to merge partial results */
    Flag reordered;   /* by the latest directive that moved a loop */
    Flag gpu_single_thread;
    wf_stage *general; /* that it is a specialization of */
};

typedef struct DimSchedule {
    Setting bound_min, bound_extent;        /* bound gives both, and bound_extent the second */
    Setting align_modulus, align_remainder; /* align_bounds gives both */
    Setting fold, align_storage, bound_storage;
    Setting promised_min, promised_extent, promised_stride; /* of an input or an output */
} DimSchedule;

typedef struct FuncSchedule {
    Place compute, store, hoist; /* inline, where it is computed, and where it is stored, when not set */
    DimSchedule *dims;           /* one for each Var */
    VEC(int) storage_order;      /* dimensions, innermost first */
    Memory memory;
    wf_site memory_site;
    Setting ring_buffer;
    Flag async, memoize, stream_stores, copy_to_host, copy_to_device;
    bool trace_loads, trace_stores, trace_realizations;
} FuncSchedule;

/* A C function that fills a Func's buffer. */
typedef struct ExternStage {
    const struct wf_rt_extern *description; /* runtime/call.h */
    const char *function;                   /* the name that it was declared with */
    Funcs inputs;                           /* none is a tuple */
    Nodes scalars;                          /* depend on no Var and call no Func */
} ExternStage;

/* What `in` and `clone_in` have put in a Func's place. */
typedef struct Wrapper {
    wf_func *consumer; /* null for every consumer that has none of its own */
    wf_func *func;
    wf_site site;
} Wrapper;

/* How a directive, or lang/context.h, made a Func from another. */
typedef enum Making { MADE_BY_USER, MADE_BY_IN, MADE_BY_CLONE_IN, MADE_BY_RFACTOR, MADE_BY_READING } Making;

typedef enum FuncKind { FUNC_DEFINED, FUNC_INPUT, FUNC_EXTERN } FuncKind;

struct wf_func {
    wf_context *context;
    const char *name;
    wf_site site;
    FuncKind kind;
    Vars vars;
    VEC(Type) types;             /* one for each element of its tuple */
    VEC(Definition) definitions; /* the algorithm, which no directive changes */
    VEC(wf_stage *) stages;      /* one for each definition */
    ExternStage external;
    FuncSchedule schedule;
    VEC(Wrapper) wrappers;
    bool is_measured;       /* in a Program: some expression asks for its size */
    bool is_differentiated; /* a gradient rests on its definitions, so it can have no more */
    bool is_reduction;      /* `sum` or its like made it: its one update folds in that value's second operand */
    bool is_state;          /* an input that kernels update; `undef` stands in for its pure definition */
    bool is_trusted;        /* an input of a task, which keeps within it by how its layout is built */
    struct wf_field *field; /* that an input stands for, in place of an argument */
    uint64_t field_serial;  /* tells whether that still exists, as a context may outlast it */
    Making making;
    wf_func *origin; /* the Func that a directive made it from; null in a Program, like the wrappers */
};

/* An input or a Param. */
typedef struct Parameter {
    wf_func *input;
    wf_param *param;
} Parameter;

/* A pipeline as it stood when it was compiled, in memory of its own. Nothing changes it, so threads may share it. */
typedef struct Program {
    wf_context *context;
    VEC(Parameter) parameters; /* all of the context's, in order of declaration */
    Funcs outputs;
    Funcs funcs; /* whatever the outputs' stages reach, inputs too, with producers before their consumers */
} Program;

/* Copies the outputs (those of `output` statements, if count is 0) and what they use. In the copy's stages, calls go
 * to the wrappers and clones that `in` and `clone_in` made. It refuses stages whose loops could change the result.
 * It fails the arena, with the context's own error if that has one. */
Program *program_new(Arena *arena, wf_context *context, wf_func *const *outputs, int count);
/* The same for a kernel: the context's `launch_key`, if it has one, follows its parameters. */
Program *program_for_kernel(Arena *arena, wf_context *context, wf_func *const *outputs, int count);
/* A copy in which the shapes of inputs and outputs are constants, so that each may be given a part of its buffer. The
 * arguments are a run's. Promises of a min alone are dropped. */
Program *program_for_parts(Arena *arena, const Program *whole, const wf_argument *arguments);

void program_free(Program *program);

#endif
