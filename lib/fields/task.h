/* Tasks: pipelines of one stage, whose writes do some updates in one loop. Their inputs are the arrays of layouts and
 * fields. */
#ifndef WEFT_FIELDS_TASK_H
#define WEFT_FIELDS_TASK_H

#include "driver/pipeline.h"
#include "fields/kernel.h"
#include "gradient/formula.h"

/* Past this many updates, fusing saves less than compiling costs. */
enum { MOST_FUSED = 16 };

/* Where an argument of a task comes from: an array or a count of a layout, or an argument of one of the launches. */
typedef struct Source {
    wf_buffer *const *array;
    const int64_t *count;
    int item, argument;
    bool is_written;
} Source;

typedef VEC(Source) Sources;

typedef enum Purpose { TO_STORE, TO_MARK } Purpose;

typedef struct Task {
    struct Task *next; /* of its first update's */
    Purpose purpose;
    int count;
    const Update *updates[MOST_FUSED];
    Sources sharing; /* for each use of a buffer in turn, the first argument that has the same one */
    wf_pipeline *pipeline;
    Sources sources;
    wf_argument *arguments;
    uint64_t last_run; /* by the time of the queue's Fusion, or 0 if it is not fused */
    Arena arena;
} Task;

/* The task that makes the items' stores, or marks the cells of one item. It is compiled the first time that those
 * updates meet with the same buffers in common. On a failure it sets wf_last_error() and gives null. */
Task *task_for(const Item *items, int count, Purpose purpose);

/* That task if it has been compiled, or null; and a number that tells it from others. */
Task *task_find(const Item *items, int count, Purpose purpose);
uint64_t task_hash(const Item *items, int count);

/* Takes it out of its update's list, and destroys it. */
void task_remove(Task **link);

/* Calls wf_run_array or wf_prepare_array with the items' arguments. */
wf_status task_call(Task *task, const Item *items, wf_status (*call)(wf_pipeline *, const wf_argument *, int));

/* Refuses what compiling the update would, and notes which arguments it uses. It fails the kernel's arena. */
void task_rehearse(Update *update, bool *is_used);

/* The argument of the earliest item that has the same buffer. */
Source first_source(const Item *items, int item, int argument);

/* Whether they are the same elements under the same coordinates. */
bool same_view(const wf_buffer *a, const wf_buffer *b);

/* Writing updates as a pipeline, in a context of its own. Over active cells, its loops run through a list of blocks and
 * then through one block. */

/* A cell of the listed block. */
typedef struct Cursor {
    const Node *offset[WF_MAX_AXES];     /* within the block */
    const Node *coordinate[WF_MAX_AXES]; /* in the layout */
} Cursor;

typedef struct Builder {
    const Item *items;
    int count;
    Purpose purpose;

    wf_queue *queue;
    wf_context *context;
    Ir *ir;
    Arena *arena;
    Sources sources; /* one for each of the context's parameters, and then for each output */
    Map inputs;      /* the address of an array or a count -> its input or its Param */
    Funcs funcs, outputs;
    int64_t operations;

    wf_stage *stage;
    Schedule schedule; /* the default one, unless the updates have their own */
    bool is_vectorized;

    wf_layout *listed;
    wf_var *block;
    const Node *container, *corner[WF_MAX_AXES]; /* of the listed block, and its coordinates in blocks */
} Builder;

/* One update as it is in the builder's context. */
typedef struct Member {
    const Update *update;
    wf_func *target;
    Definition definition;
    Funcs stored;
    Cursor cursor;
} Member;

/* build.c */
void build_task(Builder *builder);

/* arrays.c: expressions over a layout's arrays. */
const Node *array_at(Builder *builder, wf_buffer *const *array, wf_type type, const char *name, const Node *index);
const Node *plain_at(Builder *builder, wf_field *field, const Node *const *coordinates);
const Node *count_at(Builder *builder, const int64_t *count);
const Node *word_at(Builder *builder, wf_buffer *const *bits, const Node *bit);
const Node *bit_in_word(Ir *ir, const Node *bit);
const Node *bit_at(Builder *builder, wf_buffer *const *bits, const Node *bit);

/* A null condition holds. */
void add_write(Builder *builder, Write write);

const Node *clamped_node(Ir *ir, const Node *a, const Node *low, const Node *high);

/* cells.c: from a field's coordinates to its arrays. */

/* Each level's slot on the way to a cell. Outside the layout they are those of some other cell. */
typedef struct Descent {
    const Node *slots[WF_MAX_LEVELS + 1];
    const Node *inside;
} Descent;

Descent descend_layout(Builder *builder, wf_layout *layout, const Node *const *coordinates);
const Node *is_active(Builder *builder, wf_layout *layout, const Descent *descent, int level);

/* The call of an input that a write to the cell goes to. */
const Node *cell_place(Builder *builder, const Member *member, const Node *const *coordinates);

/* The slot of the last level under the cursor. */
const Node *own_slot(Builder *builder, const Cursor *cursor);

/* Rewrites reads of fields as reads of their arrays. Vectors start at multiples of their width along `lanes`, counting
 * from its min; the cursor and the span may be null. */
Rewriter *field_reader(Builder *builder, const Cursor *cursor, const Span *lanes);

/* relative.c: puts the member's definition in terms of its cursor, and its stored Funcs in terms of the block. */
void make_relative(Builder *builder, Member *member);

/* schedule.c */
void schedule_by_default(Builder *builder, const Member *members);

/* stores.c, halo.c and marks.c add the writes. */
Rewriter *member_reader(Builder *builder, const Member *member);
const Node *member_condition(Builder *builder, const Member *member, Rewriter *reader);
void add_stores(Builder *builder, const Member *members);
void place_halo_cursors(Builder *builder, Member *members);
void add_halo_store(Builder *builder, const Member *members);
void add_marks(Builder *builder, const Member *member);

#endif
