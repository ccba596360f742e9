/* Folds, layouts and the choice of memory. */
#include "lowering/plan.h"

#include "ir/index.h"
#include "ir/node.h"

enum {
    LARGEST_AUTOMATIC_FOLD = 1024,
    LARGEST_FIXED_EXTENT =
        2048, /* a constant bound serves as the extent up to this, for the sake of constant strides */
    LARGEST_FIXED_SIZE = 1 << 20,
    LARGEST_ON_STACK = 32 << 10,
    MOST_IN_THREAD = 4096, /* elements of one Func, on a GPU */
    LONG_ROW = 256         /* bytes from which a row is worth padding */
};

static bool has_vector_loop(const Nest *nest)
{
    EACH(level, nest->levels)
        if (level_kind(*level) == LOOP_VECTORIZED)
            return true;
    return false;
}

static bool any_nest(const Producer *producer, bool (*test)(const Nest *nest))
{
    bool found = false;
    EACH(nest, producer->nests)
        found |= test(*nest);
    EACH(use, producer->uses)
        found |= test(use->nest);
    return found;
}

static bool is_extern(const Nest *nest)
{
    return !nest->stage;
}

static bool is_copied(const Producer *producer)
{
    return producer->sides != SIDE_HOST || any_nest(producer, is_copy);
}

static Interval window_of(const Producer *producer, int dim)
{
    return producer->slides ? producer->window[dim] : producer->touched.dims[dim];
}

/* A dimension can be folded unless another keeps values across a loop in which this one moves. */
static bool can_fold(const Producer *producer, int dim)
{
    uint64_t moves = interval_loops(window_of(producer, dim)) & producer->store->scope.loops;
    for (int d = 0; producer->slides && d <= producer->rank; d++) {
        const Level *kept = producer->slides[d].outermost;
        if (d != dim && kept && (moves >> kept->depth))
            return false;
    }
    return moves != 0;
}

static const Node *named_fold(Plan *plan, Producer *producer, int dim)
{
    Ir *ir = plan->ir;
    const wf_func *func = producer->func;
    Setting setting = func->schedule.dims[dim].fold;
    const Node *fold = setting_value(plan, setting), *live = interval_extent(ir, window_of(producer, dim));
    if (any_nest(producer, is_extern) || producer->argument >= 0)
        arena_fail(plan->arena, setting.site, WF_ERROR_SCHEDULE,
                   "the schedule folds %s, but an output, or what an extern stage uses, must be a plain buffer; fold a "
                   "wrapper "
                   "from `in`",
                   func->name);
    if (is_const(live) && is_const(fold) && live->value > fold->value && is_fast(plan))
        arena_fail(plan->arena, setting.site, WF_ERROR_SCHEDULE,
                   "the schedule folds %s by %lld in %s, but %lld are live at once; fold by at least that", func->name,
                   (long long)fold->value, dim_name(func, dim), (long long)live->value);
    const char *message =
        arena_format(plan->arena, "the schedule folds %s by {} in %s, but {} are live at once; fold by at least that",
                     func->name, dim_name(func, dim));
    if (largest_difference(live, fold) > 0)
        add_check(plan, &producer->checks, producer->wanted.used,
                  new_check(plan, make_le(ir, live, fold), WF_ERROR_SCHEDULE, setting.site, message, KIDS(fold, live)));
    return make_max(ir, fold, make_index(ir, 1));
}

static const Node *choose_fold(Plan *plan, Producer *producer, int dim)
{
    const FuncSchedule *schedule = &producer->func->schedule;
    if (schedule->dims[dim].fold.value)
        return named_fold(plan, producer, dim);
    /* Vectors would straddle the seam of a folded innermost dimension. */
    if (!can_fold(producer, dim) || any_nest(producer, is_extern) || producer->ring ||
        (dim == schedule->storage_order.at[0] && any_nest(producer, has_vector_loop)))
        return NULL;
    Interval window = window_of(producer, dim);
    int64_t reach = largest_difference(window.max, window.min), fold = 1;
    if (reach >= LARGEST_AUTOMATIC_FOLD)
        return NULL;
    while (fold <= reach)
        fold *= 2;
    if (schedule->async.is_set)
        fold *= 2; /* room to run ahead */
    Interval stored = producer->stored.dims[dim];
    return largest_difference(stored.max, stored.min) < fold ? NULL : make_index(plan->ir, fold);
}

static const Node *bounded_extent(Plan *plan, Producer *producer, int dim, const Node *extent)
{
    Setting setting = producer->func->schedule.dims[dim].bound_storage;
    const Node *bound = setting_value(plan, setting);
    if (!bound)
        return extent;
    const char *message =
        arena_format(plan->arena, "%s needs room for {} in %s, but the schedule bounds its storage to {}",
                     producer->func->name, dim_name(producer->func, dim));
    add_check(
        plan, &producer->checks, producer->stored.used,
        new_check(plan, make_le(plan->ir, extent, bound), WF_ERROR_BOUNDS, setting.site, message, KIDS(extent, bound)));
    return bound;
}

static const Node *rounded_up(Ir *ir, const Node *value, const Node *multiple)
{
    return make_mul(ir, make_div(ir, make_add(ir, value, make_with(ir, OP_SUB, multiple, 1)), multiple), multiple);
}

/* Returns the number of elements if that is a constant, and else INT64_MAX. */
static int64_t choose_extents(Plan *plan, Producer *producer)
{
    Ir *ir = plan->ir;
    Storage *storage = &producer->storage;
    const Node *zero = make_index(ir, 0);
    Range size = {1, 1};
    bool fixed = true;
    EACH(dim, producer->func->schedule.storage_order) {
        int d = *dim;
        const Node *fold = storage->folds[d] = choose_fold(plan, producer, d);
        const Node *extent =
            fold ? fold : bounded_extent(plan, producer, d, interval_extent(ir, producer->stored.dims[d]));
        int64_t most = max64(largest_difference(extent, zero), 1);
        if (most <= LARGEST_FIXED_EXTENT && size.max <= LARGEST_FIXED_SIZE / most)
            extent = make_index(ir, most);
        extent = interval_of(&producer->allocate->scope, extent).max;
        const Node *alignment = setting_value(plan, producer->func->schedule.dims[d].align_storage);
        storage->extents[d] = alignment ? rounded_up(ir, extent, make_max(ir, alignment, make_index(ir, 1))) : extent;
        storage->mins[d] = fold ? zero : producer->stored.dims[d].min;
        fixed &= is_const(storage->extents[d]);
        size = range_mul(size, (Range){1, is_const(storage->extents[d]) ? storage->extents[d]->value : 1});
    }
    return fixed ? size.max : INT64_MAX;
}

/* A long row takes an odd number of cache lines, so that rows neither straddle lines nor fall into the same few sets.
 */
static const Node *padded_row(Ir *ir, const Node *extent, int element_bytes)
{
    int line = BUFFER_ALIGNMENT / element_bytes;
    const Node *pairs = make_with(ir, OP_DIV, make_with(ir, OP_ADD, extent, line - 1), 2 * line);
    const Node *padded = make_with(ir, OP_MUL, make_with(ir, OP_ADD, make_with(ir, OP_MUL, pairs, 2), 1), line);
    const Node *is_long = make_le(ir, make_index(ir, LONG_ROW / element_bytes), extent);
    /* As one atom, it adds one term to an address. */
    return is_const(is_long) ? make_select(ir, is_long, padded, extent)
                             : node_make(ir, OP_SELECT, TYPE_INDEX, 0, NULL, KIDS(is_long, padded, extent));
}

static const Node **choose_strides(Plan *plan, Producer *producer)
{
    Ir *ir = plan->ir;
    const wf_func *func = producer->func;
    const Node **strides = NEW_ARRAY(plan->arena, const Node *, producer->rank), *size = make_index(ir, 1);
    for (int i = 0; i < producer->rank; i++) {
        int d = func->schedule.storage_order.at[i];
        const DimSchedule *dim = &func->schedule.dims[d];
        const Node *extent = producer->storage.extents[d];
        if (i == 0 && producer->rank > 1 && !is_copied(producer) && !dim->align_storage.value &&
            !dim->bound_storage.value)
            extent = padded_row(ir, extent, type_bytes(func->types.at[0]));
        strides[d] = size;
        size = make_mul(ir, size, extent);
    }
    producer->storage.elements = size;
    return strides;
}

static bool suits_stack(Plan *plan, const Producer *producer, int64_t elements)
{
    const FuncSchedule *schedule = &producer->func->schedule;
    if (schedule->memory == MEMORY_REGISTER && elements == INT64_MAX && is_fast(plan) && !producer->exact_dims)
        arena_fail(
            plan->arena, schedule->memory_site, WF_ERROR_SCHEDULE,
            "the schedule stores %s in registers, but its size at %s has no constant bound; store it further in, or "
            "use bound_storage",
            producer->func->name, level_name(plan->arena, producer->allocate));
    if (schedule->memory == MEMORY_HEAP || elements > STACK_BUDGET || producer->ring)
        return false;
    int64_t bytes = 0;
    EACH(type, producer->func->types)
        bytes += elements * type_bytes(*type);
    return schedule->memory != MEMORY_AUTO || bytes <= LARGEST_ON_STACK;
}

/* Memory of the same size serves every iteration. */
static void hoist_allocation(Plan *plan, Producer *producer)
{
    if (plan->has_async || producer->func->schedule.memoize.is_set)
        return;
    Level *start = producer->allocate;
    for (Level *level = start; level->nest && is_sequential(level); level = level->parent) {
        if (level->counter && (producer->storage.elements->loops & loop_bit(level->counter)))
            return;
        if (level->counter || producer->allocate != start)
            producer->allocate = level->parent;
    }
}

static void place_ring(Plan *plan, Producer *producer)
{
    Setting setting = producer->func->schedule.ring_buffer;
    if (!setting.value)
        return;
    if (producer->allocate == producer->compute)
        arena_fail(
            plan->arena, setting.site, WF_ERROR_SCHEDULE,
            "the schedule gives %s a ring buffer, but allocates it anew at %s; use hoist_storage at a loop outside "
            "that",
            producer->func->name, level_name(plan->arena, producer->compute));
    producer->store = producer->compute;
    producer->stored = producer->touched;
    if (producer->func->schedule.async.is_set)
        producer->ring = make_max(plan->ir, setting_value(plan, setting), make_index(plan->ir, 1));
}

void check_thread_memory(Arena *arena, wf_site site, const char *func, int64_t elements)
{
    if (elements > MOST_IN_THREAD)
        arena_fail(
            arena, site, WF_ERROR_SCHEDULE,
            "the schedule stores %lld elements of %s in a GPU thread's own memory, which has room for %d; store it "
            "further in, or use heap",
            (long long)elements, func, MOST_IN_THREAD);
}

/* Around thread loops, the kernel's builder deals the elements out to the threads. The general variant's regions are
 * too irregular for that, and it must run whatever the fast one accepts. */
static Memory thread_memory(Plan *plan, const Producer *producer, int64_t elements)
{
    const wf_func *func = producer->func;
    const Level *level = producer->allocate;
    if (!level->on_device)
        arena_fail(
            plan->arena, func->schedule.memory_site, WF_ERROR_SCHEDULE,
            "the schedule stores %s in a thread's own memory, but at %s, outside the kernels that use it; store it "
            "inside one, or use heap",
            func->name, level_name(plan->arena, level));
    if (!is_fast(plan))
        return !level->has_threads && elements <= MOST_IN_THREAD ? MEMORY_STACK : MEMORY_HEAP;
    if (elements == INT64_MAX)
        arena_fail(
            plan->arena, func->schedule.memory_site, WF_ERROR_SCHEDULE,
            "the schedule stores %s in a GPU thread's own memory, but its size at %s has no constant bound; store it "
            "further in, or use bound_storage or heap",
            func->name, level_name(plan->arena, level));
    if (level->has_threads)
        return MEMORY_REGISTER;
    check_thread_memory(plan->arena, func->schedule.memory_site, func->name, elements);
    return MEMORY_STACK;
}

/* On the host, the stack is only a wish until all are known. */
static Memory choose_memory(Plan *plan, Producer *producer, int64_t elements)
{
    Memory asked = producer->func->schedule.memory;
    if ((asked == MEMORY_STACK || asked == MEMORY_REGISTER) && (producer->sides & SIDE_DEVICE))
        return thread_memory(plan, producer, elements);
    if (!producer->allocate->on_device)
        return !is_copied(producer) && suits_stack(plan, producer, elements) ? MEMORY_STACK : MEMORY_HEAP;
    if (asked == MEMORY_HEAP || asked == MEMORY_GPU_SHARED)
        return asked;
    if (producer->allocate->has_threads)
        return MEMORY_GPU_SHARED;
    return elements <= MOST_IN_THREAD ? MEMORY_STACK : MEMORY_HEAP;
}

static Array new_array(Plan *plan, const Producer *producer, int element, Memory memory)
{
    const wf_func *func = producer->func;
    bool in_kernel = producer->allocate->on_device;
    Buffer *buffer = NEW(plan->arena, Buffer);
    *buffer = (Buffer){
        .name = func->types.count > 1 ? arena_format(plan->arena, "%s.%d", func->name, element) : func->name,
        .func = func->name,
        .element = func->types.at[element],
        .memory = memory,
        .alignment = producer->ring ? type_bytes(func->types.at[element])
                     : in_kernel    ? KERNEL_ALIGNMENT
                                    : BUFFER_ALIGNMENT,
        .small = is_fast(plan) || memory != MEMORY_HEAP,
        .exact = map_get(&plan->algebra.trusted, func),
        .in_warp = memory == MEMORY_REGISTER || (memory == MEMORY_GPU_SHARED && func->schedule.memory == MEMORY_AUTO),
        .padded = memory == MEMORY_HEAP && producer->sides == SIDE_HOST,
        .site = memory == MEMORY_REGISTER ? func->schedule.memory_site : func->site};
    Array array = {0};
    for (int side = 0; side < 2; side++) {
        array.pointers[side] = make_pointer(plan->ir, buffer);
        array.memory[side] = producer->ring ? make_pointer(plan->ir, buffer) : array.pointers[side];
    }
    return array;
}

typedef struct Layout {
    Producer *producer;
    Memory memory;
    const Node **strides;
} Layout;

static Layout lay_out(Plan *plan, Producer *producer)
{
    Storage *storage = &producer->storage;
    place_ring(plan, producer);
    storage->mins = NEW_ARRAY(plan->arena, const Node *, producer->rank);
    storage->extents = NEW_ARRAY(plan->arena, const Node *, producer->rank);
    Memory memory = choose_memory(plan, producer, choose_extents(plan, producer));
    return (Layout){producer, memory, choose_strides(plan, producer)};
}

static void allocate(Plan *plan, Layout layout)
{
    Producer *producer = layout.producer;
    Storage *storage = &producer->storage;
    storage->is_scoped = layout.memory == MEMORY_STACK || producer->allocate->on_device;
    storage->is_pinned = is_copied(producer);
    if (!storage->is_scoped)
        hoist_allocation(plan, producer);
    PUSH(plan->arena, producer->allocate->allocated, producer);
    for (int i = 0; i < producer->func->types.count; i++) {
        storage->arrays[i] = new_array(plan, producer, i, layout.memory);
        storage->arrays[i].strides = layout.strides;
    }
}

static bool wants_host_stack(const Layout *layout)
{
    return layout->memory == MEMORY_STACK && !layout->producer->allocate->on_device;
}

static void use_argument(Plan *plan, Producer *producer)
{
    const BufferArgument *argument = &plan->arguments[producer->argument];
    producer->storage.mins = argument->mins;
    producer->storage.extents = argument->extents;
    for (int i = 0; i < producer->func->types.count; i++)
        producer->storage.arrays[i] = argument[i].array;
    for (int d = 0; d < producer->rank; d++)
        if (producer->func->schedule.dims[d].fold.value)
            named_fold(plan, producer, d);
}

void plan_storage(Plan *plan)
{
    VEC(Layout) layouts = {0};
    EACH(item, plan->producers) {
        Producer *producer = *item;
        producer->storage.arrays = NEW_ARRAY(plan->arena, Array, producer->func->types.count);
        producer->storage.folds = NEW_ARRAY(plan->arena, const Node *, producer->rank);
        if (producer->argument >= 0)
            use_argument(plan, producer);
        else
            PUSH(plan->arena, layouts, lay_out(plan, producer));
    }
    Producers candidates = {0};
    EACH(layout, layouts)
        if (wants_host_stack(layout))
            PUSH(plan->arena, candidates, layout->producer);
    Map on_stack = choose_for_stack(plan, candidates);
    EACH(layout, layouts) {
        if (wants_host_stack(layout) && !map_get(&on_stack, layout->producer))
            layout->memory = MEMORY_HEAP;
        allocate(plan, *layout);
    }
}

/* Terms that change in different loops are scaled apart, so that each product can be hoisted as far as it goes. */
static const Node *scaled(Ir *ir, const Node *offset, const Node *stride)
{
    if (is_const(stride))
        return make_mul(ir, offset, stride);
    Linear rest, part;
    linear_read(&rest, offset);
    const Node *total = make_with(ir, OP_MUL, stride, rest.constant);
    while (rest.count) {
        const Node *like = rest.terms[0].atom;
        linear_start(&part, 0);
        EACH_TERM(term, &rest)
            if (term->atom->loops == like->loops && !((term->atom->flags ^ like->flags) & HAS_READ))
                linear_add(&part, term->atom, term->factor);
        const Node *group = linear_node(ir, &part);
        linear_add(&rest, group, -1);
        total = make_add(ir, total, make_mul(ir, group, stride));
    }
    return total;
}

const Node *element_index(Plan *plan, const Producer *producer, int element, const Node *const *coordinates)
{
    Ir *ir = plan->ir;
    const Storage *storage = &producer->storage;
    const Node *index = make_index(ir, 0);
    for (int d = 0; d < producer->rank; d++) {
        const Node *offset = storage->folds[d] ? make_mod(ir, coordinates[d], storage->folds[d])
                                               : make_sub(ir, coordinates[d], storage->mins[d]);
        index = make_add(ir, index, scaled(ir, offset, storage->arrays[element].strides[d]));
    }
    return index;
}

const Node *clamp_to_storage(Plan *plan, const Producer *producer, int dim, const Node *coordinate)
{
    Interval stored = producer->argument >= 0 ? argument_interval(plan, &plan->arguments[producer->argument], dim)
                                              : producer->stored.dims[dim];
    return producer->storage.folds[dim] ? coordinate : make_clamp(plan->ir, coordinate, stored.min, stored.max);
}
