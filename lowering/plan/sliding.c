/* Sliding windows: a Func that is stored outside the loop that computes it computes only what is new.
 *
 * Each window is planned from what its consumers would need if none of them slid, so no window depends on another's
 * history. In a chain that would make the first iteration as wide as the whole chain's reach, and the folds with it.
 * There the loop starts early instead, and the windows fill one step at a time. */
#include "ir/index.h"
#include "lowering/plan.h"

enum { LONGEST_REWIND = 1024 };

typedef VEC(Level *) Levels;

/* The loops around the computation, innermost first, whose every iteration is sure to reach it. */
static Levels reliable_loops(Plan *plan, const Producer *producer)
{
    Levels loops = {0};
    uint64_t unreliable = producer->wanted.used->loops;
    for (Level *level = producer->compute; level != producer->store; level = level->parent) {
        if (!is_value(level->condition, true) || (level->counter && (unreliable & loop_bit(level->counter))) ||
            (level->rewind && level != producer->compute))
            break;
        if (level->counter)
            PUSH(plan->arena, loops, level);
        const Producer *host = level->nest->producer;
        if (level->may_be_empty || level->rewind ||
            (!level->axis && (host->slides || host->func->schedule.memoize.is_set)))
            break;
        if (!level->axis)
            unreliable |= level->nest->region.used->loops;
    }
    return loops;
}

/* Its value in the iteration before, when loop `stepped` has just stepped and those inside it have started over. */
static const Node *before_step(Ir *ir, const Node *value, Level *const *loops, int stepped)
{
    for (int i = 0; i < stepped; i++)
        value = substitute_node(ir, value, loops[i]->counter, loops[i]->counter->kids[1]);
    return substitute_node(ir, value, loops[stepped]->counter, make_with(ir, OP_SUB, loops[stepped]->counter, 1));
}

static bool never_falls(Ir *ir, const Node *value, Level *const *loops, int stepped)
{
    const Node *after = value;
    for (int i = 0; i < stepped; i++)
        after = substitute_node(ir, after, loops[i]->counter, loops[i]->counter->kids[0]);
    return largest_difference(before_step(ir, value, loops, stepped), after) <= 0;
}

static bool moves_forwards(Ir *ir, Interval window, Level *const *loops, int stepped)
{
    return never_falls(ir, window.min, loops, stepped) && never_falls(ir, window.max, loops, stepped);
}

static const Node *is_first(Ir *ir, const Level *level)
{
    return make_le(ir, level->counter, level->counter->kids[0]);
}

/* The least number of steps after which a window has left all of its old place, or 0 if none is known. */
static int64_t steps_to_clear(Ir *ir, Interval window, const Node *counter)
{
    int64_t too_few = 0, enough = 0;
    for (int64_t steps = 1; steps <= LONGEST_REWIND && too_few + 1 != enough;) {
        const Node *earlier = substitute_node(ir, window.max, counter, make_with(ir, OP_SUB, counter, steps));
        *(largest_difference(earlier, window.min) < 0 ? &enough : &too_few) = steps;
        steps = enough ? (too_few + enough) / 2 : steps * 2;
    }
    return enough;
}

static const Node *first_fresh(Ir *ir, Interval window, Level *const *loops, int count)
{
    const Node *counter = loops[0]->counter, *start = window.min;
    for (int i = count - 1; i >= 0; i--) {
        const Node *next = make_max(ir, window.min, make_with(ir, OP_ADD, before_step(ir, window.max, loops, i), 1));
        int64_t steps = loops[0]->rewind ? steps_to_clear(ir, window, counter) : 0;
        start = steps && steps <= loops[0]->rewind + 1 ? next : make_select(ir, is_first(ir, loops[i]), start, next);
    }
    return loops[0]->rewind ? make_max(ir, start, substitute_node(ir, window.min, counter, make_index(ir, 0))) : start;
}

static void slide_dimension(Plan *plan, Producer *producer, int dim, const Levels *loops, int most_loops)
{
    Ir *ir = plan->ir;
    uint64_t own = interval_loops(producer->wanted.dims[dim]), others = 0;
    for (int d = 0; d < producer->rank; d++)
        others |= d == dim ? 0 : interval_loops(producer->wanted.dims[d]);
    int first = 0, count = 0;
    while (first < loops->count && !(own & loop_bit(loops->at[first]->counter)))
        first++;
    if (first == loops->count || !is_pure_throughout(producer, dim))
        return;
    Level *const *run = loops->at + first;
    bool backwards = !moves_forwards(ir, producer->wanted.dims[dim], run, 0);
    Interval window = mirrored(ir, producer->wanted.dims[dim], backwards);
    while (first + count < loops->count && count < most_loops && (own & ~others & loop_bit(run[count]->counter)) &&
           moves_forwards(ir, window, run, count))
        count++;
    if (!count)
        return;
    const Node *start = first_fresh(ir, window, run, count);
    producer->fresh.used = make_and(ir, producer->fresh.used, make_le(ir, start, window.max));
    window.min = is_point(window) || largest_difference(window.max, start) <= 0 ? window.max : start;
    producer->fresh.dims[dim] = mirrored(ir, window, backwards);
    producer->slides[dim] = (Slide){run[count - 1], run[0], backwards};
}

/* The innermost loops may not move the window at all, and then only their first iteration computes. */
static void skip_repeats(Plan *plan, Producer *producer, const Levels *loops)
{
    uint64_t moving = 0;
    for (int d = 0; d < producer->rank; d++)
        moving |= interval_loops(producer->wanted.dims[d]);
    for (int i = 0; i < loops->count && !(moving & loop_bit(loops->at[i]->counter)) && !loops->at[i]->rewind; i++) {
        producer->fresh.used = make_and(plan->ir, producer->fresh.used, is_first(plan->ir, loops->at[i]));
        producer->slides[producer->rank] = (Slide){loops->at[i], loops->at[0], false};
    }
}

static void unslide(Plan *plan, Producer *producer)
{
    producer->slides = NEW_ARRAY(plan->arena, Slide, producer->rank + 1);
    producer->fresh = copy_region(plan, producer->wanted, producer->rank);
}

/* Values cannot be kept across a loop while, inside it, a folded dimension overwrites them, or updates redo them. */
static void drop_spoiled_loops(const Producer *producer, Levels *loops)
{
    uint64_t spoiling = 0;
    for (int d = 0; d < producer->rank; d++) {
        const Slide *slide = &producer->slides[d];
        uint64_t moves = interval_loops(producer->touched.dims[d]);
        if (slide->outermost && producer->func->schedule.dims[d].fold.value)
            spoiling |= loop_bit(slide->outermost->counter);
        else if (producer->func->schedule.dims[d].fold.value)
            spoiling |= moves;
        else if (!is_pure_throughout(producer, d))
            spoiling |= interval_loops(producer->wanted.dims[d]);
    }
    for (int i = 0; i < loops->count; i++)
        if (spoiling & loop_bit(loops->at[i]->counter))
            loops->count = i + 1;
}

static void plan_window(Plan *plan, Producer *producer, int most_loops)
{
    Levels loops = reliable_loops(plan, producer);
    for (int count = -1; count != loops.count;) {
        count = loops.count;
        unslide(plan, producer);
        for (int d = 0; d < producer->rank; d++)
            slide_dimension(plan, producer, d, &loops, most_loops);
        drop_spoiled_loops(producer, &loops);
    }
    if (!producer->func->schedule.async.is_set)
        skip_repeats(plan, producer, &loops);
    producer->window = copy_region(plan, producer->touched, producer->rank).dims;
    bool slides = producer->slides[producer->rank].outermost;
    for (int d = 0; d < producer->rank; d++) {
        slides |= producer->slides[d].outermost != NULL;
        if (producer->slides[d].outermost)
            producer->window[d] = producer->wanted.dims[d];
    }
    if (!slides)
        producer->slides = NULL;
}

static bool may_slide(const Producer *producer)
{
    const FuncSchedule *schedule = &producer->func->schedule;
    return producer->store != producer->compute && !schedule->ring_buffer.value;
}

static int plan_windows(Plan *plan, Level *level, int most_loops)
{
    int count = 0;
    EACH(producer, level->computed) {
        if (may_slide(*producer))
            plan_window(plan, *producer, most_loops);
        count += (*producer)->slides != NULL;
    }
    return count;
}

/* The one dimension that slides, if it does so over the level's loop alone; else -1. */
static int sole_sliding_dim(const Producer *producer, const Level *level)
{
    int found = -1;
    for (int d = 0; d <= producer->rank; d++) {
        const Slide *slide = &producer->slides[d];
        if (slide->outermost && (found >= 0 || d == producer->rank || slide->outermost != level))
            return -1;
        found = slide->outermost ? d : found;
    }
    return found;
}

static bool is_chain(const Level *level)
{
    EACH(producer, level->computed)
        for (int i = 0; (*producer)->slides && i < (*producer)->uses.count; i++)
            if (item_of(level, (*producer)->uses.at[i].nest) < level->computed.count)
                return true;
    return false;
}

static bool has_named_fold(const Level *level)
{
    EACH(producer, level->computed)
        for (int d = 0; d < (*producer)->rank; d++)
            if ((*producer)->func->schedule.dims[d].fold.value)
                return true;
    return false;
}

static int64_t useful_rewind(Plan *plan, const Level *level)
{
    int64_t rewind = 0;
    EACH(item, level->computed) {
        const Producer *producer = *item;
        int dim = producer->slides ? sole_sliding_dim(producer, level) : 0;
        if (dim < 0)
            return 0;
        if (!producer->slides)
            continue;
        Interval window = mirrored(plan->ir, producer->wanted.dims[dim], producer->slides[dim].backwards);
        int64_t steps = steps_to_clear(plan->ir, window, level->counter);
        rewind = steps - 1 > rewind ? steps - 1 : rewind;
    }
    return rewind;
}

/* With its consumers sliding too, a window holds only what their fresh parts read. */
static void narrow_window(Plan *plan, Producer *producer)
{
    Ir *ir = plan->ir;
    int dim = sole_sliding_dim(producer, producer->compute);
    Interval live = producer->fresh.dims[dim];
    EACH(use, producer->uses)
        live = interval_hull(ir, live, region_of_use(plan, producer->compute, producer, use).dims[dim]);
    producer->window[dim] = live;
}

static void slide_at(Plan *plan, Level *level)
{
    int sliding = plan_windows(plan, level, MAX_LOOP_DEPTH);
    if (!sliding)
        return;
    if (sliding > 1 && is_chain(level) && level->counter && level_kind(level) == LOOP_SERIAL && !level->may_be_empty &&
        !plan->has_async) {
        if (has_named_fold(level))
            plan_windows(plan, level, 1);
        level->rewind = useful_rewind(plan, level);
    }
    if (level->rewind) {
        rebuild_loops(plan, level);
        infer_within(plan, level, false);
        plan_windows(plan, level, 1);
    }
    infer_within(plan, level, true);
    EACH(producer, level->computed)
        if (level->rewind && (*producer)->slides)
            narrow_window(plan, *producer);
}

void plan_sliding(Plan *plan)
{
    each_level(plan, &plan->root, slide_at);
}
