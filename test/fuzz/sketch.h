/* What the generators of algorithms and of schedules know about the pipeline that they are writing. */
#ifndef WEFT_FUZZ_SKETCH_H
#define WEFT_FUZZ_SKETCH_H

#include <stdio.h>
#include <weft/base.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { MAX_FUNCS = 48, MAX_STAGES = 4, MAX_DIMS = 6, MAX_LOOPS = 24, MAX_NEST = 96, NAME_SIZE = 16 };

typedef struct Name {
    char text[NAME_SIZE];
} Name;

/* Bit i stands for Func i. */
typedef uint64_t FuncSet;

typedef enum LoopKind { SERIAL, PARALLEL, VECTORIZED, UNROLLED, BLOCKS, THREADS } LoopKind;

typedef struct Loop {
    Name name; /* empty if the schedule cannot name it */
    LoopKind kind;
    int extent; /* 0 unless it is a constant */
    bool is_reduction;
    bool is_in_kernel;
} Loop;

typedef struct Stage {
    Loop loops[MAX_LOOPS]; /* innermost first */
    int loop_count;
    FuncSet calls;
    bool is_associative, commutes;
    bool calls_indirectly; /* through a Func that the text does not name */
} Stage;

typedef struct Level {
    int8_t func, stage, loop;
} Level;

/* Loops from the outermost in. */
typedef struct Nest {
    Level levels[MAX_NEST];
    int depth;
} Nest;

typedef struct Func {
    Name name, vars[MAX_DIMS];
    int rank;
    wf_type types[2];
    int elements;
    Stage stages[MAX_STAGES];
    int stage_count; /* 0 for an input */

    bool is_output;
    bool has_own_size;       /* an input that is read only through a boundary condition */
    bool scatters[MAX_DIMS]; /* updates touch coordinates of their own choosing, within SCATTER_REACH of 0 */
    int defined_rows;        /* if not 0, the last dimension is undefined outside 0 to this */
    int size, work;          /* with everything inlined: the calls in the code, and those made for each point */

    const struct Func *twin;               /* an output that this one reads point by point, and so has the region of */
    int mins[MAX_DIMS], extents[MAX_DIMS]; /* of an output, or an input with its own size */

    bool is_scheduled, is_inline;
    bool is_copy, is_copied; /* a wrapper that goes between host and device, and what it wraps */
    Nest nest;               /* around its computation */
} Func;

enum { SCATTER_REACH = 20 };

typedef struct Sketch {
    uint64_t random;
    FILE *out;
    Func funcs[MAX_FUNCS];
    int func_count, names;
    bool has_floats, has_gpu;
    int resamplings, wild_reads; /* how many more may be made, since each multiplies the work */
} Sketch;

static inline uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ (bits >> 31)) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 29)) * 0xD1B54A32D192ED03U;
    return bits ^ (bits >> 32);
}

/* No expression draws twice unless C fixes the order, so that a seed means the same under every compiler. */
static inline int between(Sketch *sketch, int low, int high)
{
    sketch->random += 0x9E3779B97F4A7C15U;
    return low + (int)(scramble(sketch->random) % (uint64_t)(high - low + 1));
}

static inline bool chance(Sketch *sketch, int percent)
{
    return between(sketch, 0, 99) < percent;
}

#define ANY_OF(sketch, array) ((array)[between(sketch, 0, COUNT_OF(array) - 1)])

#define say(sketch, ...) fprintf((sketch)->out, __VA_ARGS__)

static inline Name name_of(const char *text)
{
    Name name;
    snprintf(name.text, sizeof name.text, "%s", text);
    return name;
}

static inline Name fresh_name(Sketch *sketch, const char *stem)
{
    Name name;
    snprintf(name.text, sizeof name.text, "%s%d", stem, sketch->names++);
    return name;
}

static inline FuncSet only(const Sketch *sketch, const Func *func)
{
    return (FuncSet)1 << (func - sketch->funcs);
}

static inline FuncSet callees(const Func *func)
{
    FuncSet calls = 0;
    for (int i = 0; i < func->stage_count; i++)
        calls |= func->stages[i].calls;
    return calls;
}

/* A Func with the Vars x, y and c, as far as its rank goes, and no definition. */
Func *add_func(Sketch *sketch, const char *stem, int rank);

/* Adds a stage that loops over all the Func's Vars. */
Stage *add_pure_stage(Func *func);

void write_algorithm(Sketch *sketch);
void write_schedule(Sketch *sketch);

#endif
