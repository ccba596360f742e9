/* Which fused tasks are worth compiling and keeping. Launches can come in more orders than any memory holds code for.
 */
#ifndef WEFT_FIELDS_FUSION_H
#define WEFT_FIELDS_FUSION_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_CANDIDATES = 256 };

/* Updates that have met, and have no task. Times count the searches for fused tasks. */
typedef struct Candidate {
    uint64_t hash;
    uint64_t first, last, gap; /* of the meetings that are counted */
    int meetings;
    bool is_regular; /* each came after the same gap */
    bool has_failed; /* to compile, so it would again */
} Candidate;

typedef struct Fusion {
    uint64_t time;
    int tasks;     /* that are kept */
    int updates;   /* of the queue's kernels */
    int evictions; /* so far, up to a limit */
    Candidate candidates[MOST_CANDIDATES];
} Fusion;

struct Item;

/* Whether they are anything but one update, or all of one task of a kernel. */
bool is_fused(const struct Item *items, int count);

/* As task_for, for items that are. Null means that they must run apart, and is no error. */
struct Task *fused_task_for(const struct Item *items, int count);

#endif
