/* Where each element of a Func is. */
#ifndef WEFT_LOWERING_STORAGE_H
#define WEFT_LOWERING_STORAGE_H

#include "lowering/plan/plan.h"

/* The index into one of the producer's arrays. */
const Node *element_index(Plan *plan, const Producer *producer, int element, const Node *const *coordinates);

/* The nearest coordinate that is stored. */
const Node *clamp_to_storage(Plan *plan, const Producer *producer, int dim, const Node *coordinate);

/* Fails the arena if a GPU thread has no room for so many elements of the Func. */
void check_thread_memory(Arena *arena, wf_site site, const char *func, int64_t elements);

#endif
