/* How a layout's cells are stored.
 *
 * Each level is an array of containers, and a container has one slot for each of the level's cells. The container below
 * a slot has the slot's number, or the one in a pointer level's table. Container 0 below a pointer is all zeros, and so
 * is every inactive cell, which lets reads go without a test. Only the host changes which cells are active. */
#ifndef WEFT_FIELDS_STORAGE_H
#define WEFT_FIELDS_STORAGE_H

#include "runtime/buffer.h"
#include "support/vec.h"

#include <weft/field.h>

enum { WORD_BITS = 32, MOST_SLOTS = INT32_MAX - (1 << 20) };

typedef struct Pool {
    int32_t used;  /* containers that have ever been given out, with the one of zeros */
    int32_t *free; /* has room for all of them */
    int32_t free_count;
} Pool;

/* The containers of a level that are active: for each, its number and its coordinates in containers. */
typedef struct List {
    wf_buffer *entries;
    wf_buffer *mask; /* of a bitmasked last level, as it was */
    int64_t count;
    uint64_t version; /* of the layout that it describes; 0 once it is cleared */
} List;

typedef struct LayoutLevel {
    wf_level_kind kind;
    int32_t extent[WF_MAX_AXES];
    int32_t span[WF_MAX_AXES];        /* a field's cells in one of this level's */
    int64_t slots;                    /* in a container */
    int64_t containers;               /* that there is room for */
    wf_buffer *mask, *wanted;         /* a bit for each slot of a sparse level: it is active; it is about to change */
    int64_t first_wanted, end_wanted; /* the words that may have a bit set */
    wf_buffer *table;
    Pool pool;
    List list;
} LayoutLevel;

struct wf_layout {
    wf_queue *queue;
    wf_layout *next; /* of the queue's */
    Arena arena;     /* holds its fields */
    bool is_freed;
    int rank, level_count;
    int32_t min[WF_MAX_AXES], extent[WF_MAX_AXES];
    LayoutLevel levels[WF_MAX_LEVELS + 1];
    int last_sparse, last_pointer; /* levels, or -1 */
    int64_t max_blocks;
    VEC(wf_field *) fields;
    uint64_t version;  /* counts changes of what is active, from 1 */
    uint64_t releases; /* counts those that deactivated */
    wf_buffer *report; /* from a marking task: how far below and above each axis it went, and where it marked */
};

struct wf_field {
    wf_layout *layout;
    const char *name;
    wf_type type;
    uint64_t serial;   /* that no other field of the process has had */
    wf_buffer *values; /* the array itself, or the last level's containers with `margin` more at each end */
    wf_field *gradient;
    bool is_gradient;
    struct wf_kernel *setter; /* that the tape sets it with */
};

/* It is one ordinary array. */
static inline bool is_plain(const wf_layout *layout)
{
    return layout->level_count <= 1 && layout->last_sparse < 0;
}

static inline const LayoutLevel *leaf_of(const wf_layout *layout)
{
    return &layout->levels[layout->level_count - 1];
}

/* A vector load may start or end a row away from its container. A multiple of 64 keeps containers aligned. */
static inline int32_t margin_of(const wf_layout *layout)
{
    return (leaf_of(layout)->extent[0] + 63) / 64 * 64;
}

/* The container of the last level that is all zeros. */
static inline int64_t empty_container(const wf_layout *layout)
{
    return layout->last_pointer >= 0 ? 0 : leaf_of(layout)->containers;
}

/* Two words of the report: the complement of the level's first word that has a mark, and the word after its last. */
static inline int report_of_marks(const wf_layout *layout, int level)
{
    return 2 * (layout->rank + level);
}

static inline bool has_bit(const wf_buffer *bits, int64_t bit)
{
    return ((const uint32_t *)bits->host)[bit / WORD_BITS] >> bit % WORD_BITS & 1;
}

/* The first set bit from `bit` up to `end`, or else `end`. A null buffer has all of them set. */
int64_t next_bit(const wf_buffer *bits, int64_t bit, int64_t end);

static inline int64_t container_below(const LayoutLevel *level, int64_t slot)
{
    return level->table ? ((const int32_t *)level->table->host)[slot] : slot;
}

/* Where the way down to a cell ends: at its slot in the last level, or at the first slot that is inactive. */
typedef struct Path {
    int level;
    int64_t slot;
    bool is_active;
} Path;

/* Of a cell inside the layout. With `through_masks`, only a null pointer ends it early. */
Path path_to(const wf_layout *layout, const int32_t *coordinates, int last_level, bool through_masks);

/* Makes the buffer at least that long, with zeros after what it had. It is unchanged after a failure. */
wf_status buffer_lengthen(wf_buffer **buffer, wf_type type, int64_t length);

/* Gives the levels from this one down to the next pointer, and the fields, room for so many of its containers. */
wf_status make_room(wf_layout *layout, int level, int64_t containers);

/* It is the last of the layout's fields, and has the suffix after its name. */
const Error *layout_add_field(wf_layout *layout, const char *name, const char *suffix, wf_type type);

void layout_destroy(wf_layout *layout);

/* activation.c: changing which cells are active. Whoever wants a change first marks the slots, and the host then makes
 * all of it or none. */

/* Marks slots in the levels' `wanted`. */
typedef wf_status Marker(wf_layout *layout, void *state);

/* Marks what is missing on the way to a cell, as far down as there are containers. */
void mark_cell(wf_layout *layout, const int32_t *coordinates);

/* After a task has marked cells: where its report says, or anywhere if that is null. */
void expect_marks(wf_layout *layout, const uint32_t *report);

/* Calls the marker again for as long as that reaches new containers. */
wf_status layout_activate(wf_layout *layout, Marker *marker, void *state);

/* The marker marks slots of the last sparse level. */
wf_status layout_deactivate(wf_layout *layout, Marker *marker, void *state);

/* A Marker for the active slots that meet a wf_region. */
wf_status mark_region(wf_layout *layout, void *region);

/* lists.c: the lists of active containers, which loops over active cells run through. */

static inline bool is_listed(const wf_layout *layout, int level)
{
    return layout->levels[level].list.version == layout->version;
}

void list_clear(wf_layout *layout, int level);

/* From the list of the level above. */
wf_status list_generate(wf_layout *layout, int level);

#endif
