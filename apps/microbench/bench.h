/* The microbenchmarks. A plan is a product of axes, and a case takes one value on each. */
#ifndef WEFT_APPS_MICROBENCH_H
#define WEFT_APPS_MICROBENCH_H

#include <weft/weft.h>

enum { MOST_AXES = 6, MOST_VALUES = 15, MOST_ARRAYS = 3, NAME_SIZE = 128 };

typedef struct Axis {
    const char *name, *values[MOST_VALUES];
} Axis;

/* clang-format off */
#define TYPE_AXIS {"type", {"i32", "i64", "f32", "f64"}}
#define CONTAINER_AXIS {"container", {"field", "buffer"}}
#define SIZE_AXIS {"size", {"16KiB", "256KiB", "4MiB", "64MiB"}}
/* clang-format on */

typedef struct Plan Plan;

typedef struct Case {
    const Plan *plan;
    const char *tags[MOST_AXES];
    char name[NAME_SIZE];

    int64_t bytes;
    int64_t field_bytes; /* that one field and its layout hold, where the plan is about that */
    int repeats;
    double kernel_ms, kernel_min_ms, end_to_end_ms; /* for one launch */
} Case;

/* A field or a buffer of the case's type. */
typedef struct Array {
    wf_field *field;
    wf_buffer *buffer;
    wf_region region;
    int rank;
} Array;

/* One case as it runs. Text has the Vars i and j, and the arrays by their names. */
typedef struct Trial {
    Case *chosen;
    wf_type type;
    bool is_on_gpu;
    wf_queue *queue;
    wf_context *wf;
    Array arrays[MOST_ARRAYS];
    int array_count;
    int launches; /* so far */
    bool has_failed;
} Trial;

/* An element's value, by its coordinates. */
typedef double Formula(const Trial *trial, int i, int j);

struct Plan {
    const char *name;
    Axis axes[MOST_AXES];
    bool (*makes_sense)(const Case *chosen); /* null if all do */
    void (*define)(Trial *trial);            /* the last array that it adds is the result */
    Formula *result;
    double tolerance;
};

extern const Plan memory_bound_plan, fill_plan, memcpy_plan, saxpy_plan, atomic_plan, stencil_plan, occupancy_plan,
    math_plan, matrix_plan;

/* The case's value on that axis, or "" if it has none. */
const char *tag(const Case *chosen, const char *axis);
bool has_tag(const Case *chosen, const char *axis, const char *value);

/* Its size in bytes, or 0. */
int64_t footprint(const Case *chosen);

/* Adds an array of the case's container, with those values; a height of 0 leaves out j, and a width of 0 makes a
 * scalar. */
void add_array(Trial *trial, const char *name, int32_t width, int32_t height, Formula *values);

/* Adds a field in that layout. Zeros activate nothing, and a null formula gives only those. */
void add_field(Trial *trial, const char *name, wf_layout *layout, Formula *values);

/* Times the case and checks its result. On a failure it prints the cause. */
bool run_case(Case *chosen, const char *target);

/* results.c and plot.c take the cases that have run, a plan at a time. */
bool write_results(const char *folder, const char *target, const Case *cases, int count);
void print_table(const Case *cases, int count);
bool write_plot(const char *path, const Case *cases, int count);

static inline double gigabytes_a_second(const Case *chosen)
{
    return (double)chosen->bytes / chosen->kernel_min_ms / 1e6;
}

#endif
