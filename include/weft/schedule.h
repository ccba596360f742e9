/* Schedules: how Funcs are computed, which never changes what they give.
 *
 * A directive's first operand is a Func or, where it is called `stage`, either a stage or a Func, which stands for
 * its first stage. A loop is a Var, a dimension of an RDom or WF_OUTERMOST. Factors and sizes may use Params, inputs'
 * shapes and wf_lanes. Unless it gives something new, a directive gives its first operand back in the same C type:
 *
 *     wf_func *edge = wf_vectorize(wf_compute_root(wf_repeat_edge(src)), x, 8);
 *     wf_stage *sums = wf_atomic(wf_update(histogram)); */
#ifndef WEFT_SCHEDULE_H
#define WEFT_SCHEDULE_H

#include <weft/func.h>

/* Tails: what a split does where its factor does not divide the extent. Without one, every size works. */
#define WF_GUARD_WITH_IF wf_expr_word("guard_with_if")
#define WF_ROUND_UP wf_expr_word("round_up")
#define WF_SHIFT_INWARDS wf_expr_word("shift_inwards")

/* Memories, for wf_store_in. */
#define WF_HEAP wf_expr_word("heap")
#define WF_STACK wf_expr_word("stack")
#define WF_REGISTER wf_expr_word("register")
#define WF_GPU_SHARED wf_expr_word("gpu_shared")

/* A loop of one iteration around each stage. */
#define WF_OUTERMOST wf_expr_word("outermost")

/* Written by scripts/write_builtins.py: stages placing */

/* (func, [n]): the stage of a Func's update; the first is 0, the default. */
#define wf_update(...) wf_expr_as_stage(WF_APPLY("update", __VA_ARGS__))

/* (stage, condition): a copy of the stage's schedule so far, for the runs where the condition holds. */
#define wf_specialize(...) wf_expr_as_stage(WF_APPLY("specialize", __VA_ARGS__))

/* (stage, loop, outer, inner, factor, [tail]): makes two loops from one, both of its kind. */
#define wf_split(...) WF_DIRECT_("split", __VA_ARGS__)

/* (stage, loop..., [outer...], inner..., factor..., [tail]): splits any number of loops, as in `tile(x, y, xi, yi, 64,
 * 8)`, and puts the inner halves inside the outer. */
#define wf_tile(...) WF_DIRECT_("tile", __VA_ARGS__)

/* Makes one loop from two. */
#define wf_fuse(stage, inner, outer, fused) WF_DIRECT_("fuse", stage, inner, outer, fused)

/* (stage, loop...): puts these, innermost first, in the places that they hold. */
#define wf_reorder(...) WF_DIRECT_("reorder", __VA_ARGS__)

/* Gives a loop another name. */
#define wf_rename(stage, loop, name) WF_DIRECT_("rename", stage, loop, name)

/* Makes it an ordinary loop again. */
#define wf_serial(stage, loop) WF_DIRECT_("serial", stage, loop)

/* (stage, loop, [factor], [tail]): runs the loop that way. A factor splits it first: the outer half keeps the name and
 * is the parallel one; the inner is the vectorized or unrolled one. */
#define wf_parallel(...) WF_DIRECT_("parallel", __VA_ARGS__)
#define wf_vectorize(...) WF_DIRECT_("vectorize", __VA_ARGS__)
#define wf_unroll(...) WF_DIRECT_("unroll", __VA_ARGS__)

/* Lets iterations that run at once update one element, safely. */
#define wf_atomic(stage) WF_DIRECT_ALONE_("atomic", stage)

/* Lets iterations that run at once update one element, at your own risk. */
#define wf_allow_race_conditions(stage) WF_DIRECT_ALONE_("allow_race_conditions", stage)

/* For neighbouring scatters into a field (docs/fields.md) at fixed distances from an active cell: gathers what a block
 * gives to each cell, and makes one atomic update of that. */
#define wf_reduce_per_block(stage) WF_DIRECT_ALONE_("reduce_per_block", stage)

/* (stage, loop, var, [more...]): a new Func of partial results, in which each reduction loop is the Var after it. */
#define wf_rfactor(...) wf_expr_as_func(WF_APPLY("rfactor", __VA_ARGS__))

/* Shares another Func's or stage's loops, from the outermost down to this one. */
#define wf_compute_with(stage, other, loop) WF_DIRECT_("compute_with", stage, other, loop)

/* (stage, func, at, from, [distance]): in each iteration of `at`, fetches what `from` will read that much later. */
#define wf_prefetch(...) WF_DIRECT_("prefetch", __VA_ARGS__)

/* (stage, loop...): keeps the edges and the steady state of those loops in one piece of code. */
#define wf_never_partition(...) WF_DIRECT_("never_partition", __VA_ARGS__)

/* Keeps the edges and the steady state of every loop in one piece of code. */
#define wf_never_partition_all(stage) WF_DIRECT_ALONE_("never_partition_all", stage)

/* (stage, x, [y], [z]): runs the loops as a GPU's (docs/gpu.md) blocks or threads. */
#define wf_gpu_blocks(...) WF_DIRECT_("gpu_blocks", __VA_ARGS__)
#define wf_gpu_threads(...) WF_DIRECT_("gpu_threads", __VA_ARGS__)

/* Runs the loop as the lanes of a warp. */
#define wf_gpu_lanes(stage, loop) WF_DIRECT_("gpu_lanes", stage, loop)

/* (stage, loop..., [outer...], inner..., factor..., [tail]): tiles, with the outer loops as blocks and the inner as
 * threads. */
#define wf_gpu_tile(...) WF_DIRECT_("gpu_tile", __VA_ARGS__)

/* Runs the stage on one thread of a GPU. */
#define wf_gpu_single_thread(stage) WF_DIRECT_ALONE_("gpu_single_thread", stage)

/* Computes it at each use, which is the default. */
#define wf_compute_inline(func) WF_DIRECT_ALONE_("compute_inline", func)

/* Computes it once. */
#define wf_compute_root(func) WF_DIRECT_ALONE_("compute_root", func)

/* Computes it inside a loop of a Func or a stage. */
#define wf_compute_at(func, consumer, loop) WF_DIRECT_("compute_at", func, consumer, loop)

/* Computes it on a thread of its own. */
#define wf_async(func) WF_DIRECT_ALONE_("async", func)

/* Keeps it from run to run. */
#define wf_memoize(func) WF_DIRECT_ALONE_("memoize", func)

/* Computes a Func that only passes values on, as those of `in` do, by a bulk copy to that side. */
#define wf_copy_to_host(func) WF_DIRECT_ALONE_("copy_to_host", func)
#define wf_copy_to_device(func) WF_DIRECT_ALONE_("copy_to_device", func)

/* Fixes what is computed in one dimension; a run that needs more is refused. */
#define wf_bound(func, var, min, extent) WF_DIRECT_("bound", func, var, min, extent)
#define wf_bound_extent(func, var, extent) WF_DIRECT_("bound_extent", func, var, extent)

/* (func, var, modulus, [remainder]): widens what is computed to whole multiples. */
#define wf_align_bounds(...) WF_DIRECT_("align_bounds", __VA_ARGS__)

/* Keeps its values further out than where it is computed, so that iterations reuse them. */
#define wf_store_root(func) WF_DIRECT_ALONE_("store_root", func)
#define wf_store_at(func, consumer, loop) WF_DIRECT_("store_at", func, consumer, loop)

/* Allocates its memory further out still, and reuses no values. */
#define wf_hoist_storage_root(func) WF_DIRECT_ALONE_("hoist_storage_root", func)
#define wf_hoist_storage(func, consumer, loop) WF_DIRECT_("hoist_storage", func, consumer, loop)

/* Holds it in `heap`, `stack` (docs/embedding.md), `register` or `gpu_shared`. */
#define wf_store_in(func, memory) WF_DIRECT_("store_in", func, memory)

/* Keeps only that many positions of a dimension, in a circle. */
#define wf_fold_storage(func, var, size) WF_DIRECT_("fold_storage", func, var, size)

/* Keeps that many copies of hoisted storage, so that an async producer can run ahead. */
#define wf_ring_buffer(func, count) WF_DIRECT_("ring_buffer", func, count)

/* (func, var...): orders its dimensions in memory, innermost first. */
#define wf_reorder_storage(...) WF_DIRECT_("reorder_storage", __VA_ARGS__)

/* Pads a dimension to a multiple of that size. */
#define wf_align_storage(func, var, size) WF_DIRECT_("align_storage", func, var, size)

/* Gives a dimension room for exactly that size. */
#define wf_bound_storage(func, var, size) WF_DIRECT_("bound_storage", func, var, size)

/* Writes it past the cache. */
#define wf_stream_stores(func) WF_DIRECT_ALONE_("stream_stores", func)

/* Reports (docs/tracing.md) each load, each store, or its storage and the regions computed. */
#define wf_trace_loads(func) WF_DIRECT_ALONE_("trace_loads", func)
#define wf_trace_stores(func) WF_DIRECT_ALONE_("trace_stores", func)
#define wf_trace_realizations(func) WF_DIRECT_ALONE_("trace_realizations", func)

/* (func, [consumer...]): a new Func that passes its values on to those consumers, or to all. */
#define wf_in(...) wf_expr_as_func(WF_APPLY("in", __VA_ARGS__))

/* (func, consumer...): a copy of it, with its schedule so far, that those consumers call in its place. */
#define wf_clone_in(...) wf_expr_as_func(WF_APPLY("clone_in", __VA_ARGS__))

/* End of what the script writes. */

#endif
