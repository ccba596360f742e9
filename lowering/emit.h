/* From a finished Plan to statements. */
#ifndef WEFT_LOWERING_EMIT_H
#define WEFT_LOWERING_EMIT_H

#include "lowering/plan.h"

#include <weft/trace.h>

/* The whole entry: its arguments, its checks, and unless `only_check` is set, its loops. */
const Node *emit_entry(Plan *plan, const Node *only_check);

const char *emit_description(Plan *plan);

/* Such as "on the stack". */
const char *describe_memory(const Producer *producer);

/* One iteration of the level, as one thread runs it. The thread is null for the one that runs the loops themselves. */
const Node *emit_level(Plan *plan, const Level *level, const Producer *thread);

/* A nest's loops from one of its levels inwards, and the whole nest under its conditions. */
const Node *emit_loop(Plan *plan, const Level *level, const Producer *thread);
const Node *emit_nest(Plan *plan, const Nest *nest, const Producer *thread);

/* The level's loop, or one that it shares, around a finished body. */
const Node *emit_iterations(Plan *plan, const Level *level, const Node *counter, const Node *body);

/* When the nest runs. */
const Node *nest_condition(Plan *plan, const Nest *nest);

/* The stages of the Funcs that compute_with has joined. */
const Node *emit_group(Plan *plan, Producer *const *members, int count);

/* What the innermost loop does. */
const Node *emit_stores(Plan *plan, const Nest *nest);

const Node *emit_extern_call(Plan *plan, const Nest *nest);
const Node *emit_prefetches(Plan *plan, const Level *level);

/* Looks a memoized Func up and binds its `miss`; and keeps it. */
const Node *emit_recall(Plan *plan, const Producer *producer);
const Node *emit_remember(Plan *plan, const Producer *producer);

/* An async Func's thread beside the rest, and what its thread does around each computation. */
const Node *emit_fork(Plan *plan, const Producer *producer, const Node *own_side, const Node *rest);
const Node *emit_async_produce(Plan *plan, const Producer *producer, const Node *produce);

/* What a thread tells the level's async Funcs as an iteration starts, and before and after an item. */
const Node *emit_progress(Plan *plan, const Level *level, const Producer *thread);
const Node *emit_waits(Plan *plan, const Level *level, const Producer *thread, int item);
const Node *emit_returns(Plan *plan, const Level *level, const Producer *thread, int item);

/* Adds statements that allocate the Funcs' memory, or release it. */
void add_allocations(Plan *plan, Nodes *statements, const Producers *producers, bool release);
const Node *allocated_elements(Plan *plan, const Producer *producer);

/* Of all the elements of its tuple. */
int value_bytes(const wf_func *func);

/* Whether copy_to_host or copy_to_device takes the place of the loops inside this level; and that copy. */
bool copies_at(const Level *level);
const Node *emit_copy_stage(Plan *plan, const Level *level);

/* Copies what the nest has computed to the other side, if it is needed there next. */
const Node *emit_handover(Plan *plan, const Nest *nest);

/* On a GPU target: binds the pointers of the caller's buffers that a nest at the root uses. */
const Node *emit_views(Plan *plan, const Nest *nest, bool to_write);

/* These add what the profiler must be told, if the target has it. A task is what one thread does in the level beside
 * others, and a join is the statement that waits for all of them. */
const Node *profile_run(Plan *plan, const Node *loops);
const Node *profile_production(Plan *plan, Producer *const *members, int count, const Node *stages);
const Node *profile_task(Plan *plan, const Level *level, const Node *task);
const Node *profile_join(Plan *plan, const Level *level, const Node *tasks);
const Node *profile_memory(Plan *plan, const Producer *producer, const Node *bytes);

/* Refuses to trace what is never stored. */
void check_tracing(Plan *plan);

bool is_traced(const Plan *plan, const Producer *producer, wf_trace_kind kind);

/* Reports the element that is now at those coordinates. */
const Node *trace_access(Plan *plan, const Nest *nest, wf_trace_kind kind, const Producer *producer, int element,
                         const Node *const *coordinates);

/* Any other kind of event, or nothing if it is not traced. */
const Node *trace_region(Plan *plan, const Level *level, wf_trace_kind kind, const Producer *producer);

/* The bounds query's body. */
const Node *emit_query(Plan *plan);

/* Refuses an overlap of an input and an output, unless each element is read before it is overwritten. */
void check_overlaps(Plan *plan);

#endif
