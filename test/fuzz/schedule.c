/* Writes a random schedule, one directive to a line. It goes from consumers to producers, so that it knows the loops
 * in which each Func could be computed. */
#include "loops.h"

#include <string.h>

typedef struct Scheduler {
    Sketch *sketch;
    bool slides;         /* it mostly makes sliding windows */
    bool asks_for_sizes; /* it may use directives that can refuse a size */
    int async_percent;
} Scheduler;

static const Loop *loop_at(const Sketch *sketch, Level level)
{
    return &sketch->funcs[level.func].stages[level.stage].loops[level.loop];
}

static int common_depth(const Nest *a, const Nest *b)
{
    int depth = 0;
    while (depth < a->depth && depth < b->depth && memcmp(&a->levels[depth], &b->levels[depth], sizeof(Level)) == 0)
        depth++;
    return depth;
}

/* The loops that are around every use of the Func. False if it has no use. With `hopeful`, it takes a consumer's other
 * stages to have loops of the same names as the first that uses it. */
static bool find_uses(const Sketch *sketch, const Func *func, bool hopeful, Nest *common)
{
    bool is_used = false;
    for (int user = 0; user < sketch->func_count; user++) {
        const Func *consumer = &sketch->funcs[user];
        for (int stage = 0; stage < consumer->stage_count && consumer->is_scheduled; stage++) {
            if (!(consumer->stages[stage].calls & only(sketch, func)))
                continue;
            Nest nest = consumer->nest;
            int loops = consumer->is_inline ? 0 : consumer->stages[stage].loop_count;
            while (loops-- > 0 && nest.depth < MAX_NEST)
                nest.levels[nest.depth++] = (Level){(int8_t)user, (int8_t)stage, (int8_t)loops};
            nest.depth = is_used ? common_depth(common, &nest) : nest.depth;
            *common = nest;
            is_used = true;
            if (hopeful)
                break;
        }
    }
    return is_used;
}

/* A depth from `low` to `high` that the schedule can name; or `low`. */
static int any_depth(Sketch *sketch, const Nest *nest, int low, int high)
{
    int depth = between(sketch, low, high);
    while (depth > low && !loop_at(sketch, nest->levels[depth - 1])->name.text[0])
        depth--;
    return depth;
}

/* How far out storage can go before iterations that run at once would share it. */
static int private_depth(const Sketch *sketch, const Nest *nest)
{
    int depth = nest->depth;
    for (; depth > 0; depth--) {
        LoopKind kind = loop_at(sketch, nest->levels[depth - 1])->kind;
        if (kind != SERIAL && kind != UNROLLED)
            break;
    }
    return depth;
}

static void write_place(Director *director, const char *at_root, const char *at_loop, int depth)
{
    const Sketch *sketch = director->sketch;
    if (depth == 0) {
        direct(director, "%s()", at_root);
        return;
    }
    Level level = director->func->nest.levels[depth - 1];
    direct(director, "%s(%s, %s)", at_loop, sketch->funcs[level.func].name.text, loop_at(sketch, level)->name.text);
}

static int choose_compute_depth(const Scheduler *scheduler, const Nest *uses)
{
    Sketch *sketch = scheduler->sketch;
    int deepest = 0;
    bool enters_vectors = chance(sketch, 8);
    while (deepest < uses->depth && (enters_vectors || loop_at(sketch, uses->levels[deepest])->kind != VECTORIZED))
        deepest++;
    if (deepest == 0 || chance(sketch, scheduler->slides ? 4 : 22))
        return 0;
    /* Beside its consumer, which makes a chain of windows. */
    int beside = sketch->funcs[uses->levels[uses->depth - 1].func].nest.depth;
    if (beside > 0 && beside <= deepest && chance(sketch, 45))
        return beside;
    int depth = any_depth(sketch, uses, 1, deepest);
    return loop_at(sketch, uses->levels[depth - 1])->name.text[0] ? depth : 0;
}

static const char *any_var(Director *director)
{
    return director->func->vars[between(director->sketch, 0, director->func->rank - 1)].text;
}

static void write_layout(Director *director)
{
    Sketch *sketch = director->sketch;
    const Func *func = director->func;
    if (func->rank > 1 && chance(sketch, 12)) {
        int first = between(sketch, 1, func->rank - 1);
        say(sketch, "%s.reorder_storage(", func->name.text);
        for (int i = 0; i < func->rank; i++)
            say(sketch, "%s%s", i ? ", " : "", func->vars[(first + i) % func->rank].text);
        say(sketch, ");\n");
    }
    if (func->rank && chance(sketch, 6)) {
        const char *var = any_var(director);
        direct(director, "align_storage(%s, %d)", var, between(sketch, 2, 16));
    }
    if (director->is_in_kernel && !director->thread_loops && chance(sketch, 25))
        direct(director, "store_in(%s)", chance(sketch, 40) ? "gpu_shared" : "heap");
    else if (chance(sketch, 12))
        direct(director, "store_in(%s)", chance(sketch, 75) ? "heap" : chance(sketch, 93) ? "stack" : "register");
}

static void write_size_demands(Director *director)
{
    Sketch *sketch = director->sketch;
    if (!director->asks_for_sizes || director->func->rank == 0 || !chance(sketch, 30))
        return;
    const char *var = any_var(director);
    int modulus = between(sketch, 2, 8);
    switch (between(sketch, 0, 4)) {
    case 0: direct(director, "bound(%s, -24, 80)", var); break;
    case 1: direct(director, "bound_extent(%s, %d)", var, modulus * 6); break;
    case 2: direct(director, "bound_storage(%s, %d)", var, modulus * 8); break;
    case 3: direct(director, "align_bounds(%s, %d)", var, modulus); break;
    default: direct(director, "align_bounds(%s, %d, %d)", var, modulus, between(sketch, 0, modulus - 1)); break;
    }
}

/* Each is true of the case's buffer. */
static void write_promises(Director *director)
{
    Sketch *sketch = director->sketch;
    Func *func = director->func;
    for (int dim = 0; dim < func->rank && director->asks_for_sizes; dim++) {
        if (func->is_output && func->extents[dim] && chance(sketch, 20)) {
            direct(director, "bound(%s, %d, %d)", func->vars[dim].text, func->mins[dim], func->extents[dim]);
            func->stages[0].loops[dim].extent = func->extents[dim];
        } else if (chance(sketch, 10)) {
            direct(director, "dim(%d).set_bounds(%d, %d)", dim, func->mins[dim], func->extents[dim]);
        } else if (chance(sketch, 10)) {
            direct(director, "dim(%d).set_min(%d)", dim, func->mins[dim]);
        }
    }
}

static void write_storage(const Scheduler *scheduler, Director *director)
{
    Sketch *sketch = director->sketch;
    const Nest *nest = &director->func->nest;
    int outermost = chance(sketch, 2) ? 0 : private_depth(sketch, nest), store = nest->depth;
    bool is_async = director->lanes == 1 && !director->is_in_kernel && chance(sketch, scheduler->async_percent);
    if (outermost > 0 && !loop_at(sketch, nest->levels[outermost - 1])->name.text[0])
        outermost = store;
    if (outermost < store && chance(sketch, scheduler->slides ? 90 : 35)) {
        store = any_depth(sketch, nest, outermost, chance(sketch, 50) ? outermost : store - 1);
        write_place(director, "store_root", "store_at", store);
        if (director->asks_for_sizes && director->func->rank && chance(sketch, 55)) {
            const char *var =
                chance(sketch, 60) ? director->func->vars[director->func->rank - 1].text : any_var(director);
            direct(director, "fold_storage(%s, %d)", var, between(sketch, 3, 18));
        }
    }
    if (outermost < store && chance(sketch, is_async ? 60 : 20)) {
        write_place(director, "hoist_storage_root", "hoist_storage", any_depth(sketch, nest, outermost, store - 1));
        if (store == nest->depth && is_async && chance(sketch, 70))
            direct(director, "ring_buffer(%d)", between(sketch, 1, 3));
    } else if (store == nest->depth && !is_async && director->lanes == 1 && !sketch->has_gpu && chance(sketch, 4)) {
        direct(director, "memoize()");
    }
    if (is_async)
        direct(director, "async()");
    write_layout(director);
    write_size_demands(director);
}

static bool reaches(const Sketch *sketch, const Func *from, const Func *to)
{
    for (const Func *next = sketch->funcs; next < sketch->funcs + sketch->func_count; next++)
        if ((callees(from) & only(sketch, next)) && (next == to || reaches(sketch, next, to)))
            return true;
    return false;
}

/* How many of the outermost loops of the other's first stage are as the Func's would be by default. */
static int matching_loops(const Func *func, const Func *other)
{
    const Stage *stage = other->stages;
    int count = 0;
    while (count < func->rank && count < stage->loop_count &&
           stage->loops[stage->loop_count - 1 - count].kind == SERIAL &&
           strcmp(stage->loops[stage->loop_count - 1 - count].name.text, func->vars[func->rank - 1 - count].text) == 0)
        count++;
    return count;
}

static bool is_in_kernel(const Sketch *sketch, const Nest *nest)
{
    return nest->depth && loop_at(sketch, nest->levels[nest->depth - 1])->is_in_kernel;
}

static bool starts_kernel(const Sketch *sketch, const Func *func)
{
    return func->stages[0].loops[0].is_in_kernel && !is_in_kernel(sketch, &func->nest);
}

/* A Func that this one could be computed with, or null. */
static const Func *find_partner(const Sketch *sketch, const Func *func, const Nest *uses)
{
    for (const Func *other = sketch->funcs; other < sketch->funcs + sketch->func_count; other++)
        if (other->is_scheduled && !other->is_inline && other->stage_count == 1 && func->stage_count == 1 &&
            other->is_output == func->is_output && common_depth(&other->nest, uses) == other->nest.depth &&
            !starts_kernel(sketch, other) && matching_loops(func, other) && !reaches(sketch, other, func))
            return other;
    return NULL;
}

static Director director_of(const Scheduler *scheduler, Func *func)
{
    Director director = {scheduler->sketch, func, func->stages, .asks_for_sizes = scheduler->asks_for_sizes};
    snprintf(director.subject, sizeof director.subject, "%s", func->name.text);
    director.copies = director.lanes = 1;
    for (int depth = 0; depth < func->nest.depth; depth++) {
        const Loop *loop = loop_at(scheduler->sketch, func->nest.levels[depth]);
        director.copies *= loop->kind == UNROLLED ? loop->extent : 1;
        director.lanes *= loop->kind == VECTORIZED ? loop->extent : 1;
        director.thread_loops += loop->kind == THREADS;
    }
    director.is_in_kernel = is_in_kernel(scheduler->sketch, &func->nest);
    return director;
}

static void schedule_func(const Scheduler *scheduler, Func *func);

static void schedule_stages(const Scheduler *scheduler, Func *func, const Func *partner)
{
    Sketch *sketch = scheduler->sketch;
    Func *partials[MAX_STAGES] = {NULL};
    for (int i = 0; i < func->stage_count; i++) {
        Director director = director_of(scheduler, func);
        director.stage += i;
        if (i)
            snprintf(director.subject, sizeof director.subject, "%s.update(%d)", func->name.text, i - 1);
        if (partner) {
            director.shared_loops = between(sketch, 1, matching_loops(func, partner));
            direct(&director, "compute_with(%s, %s)", partner->name.text,
                   func->vars[func->rank - director.shared_loops].text);
        }
        reshape_loops(&director);
        partials[i] = factor_loops(&director);
        if (sketch->has_gpu && !partner)
            choose_gpu_loops(&director);
        choose_loop_kinds(&director);
        add_refinements(&director);
        for (int k = director.stage->loop_count - 1, inside = is_in_kernel(sketch, &func->nest); k >= 0; k--)
            inside = director.stage->loops[k].is_in_kernel |= inside;
    }
    func->is_scheduled = true;
    for (int i = 0; i < func->stage_count; i++)
        if (partials[i])
            schedule_func(scheduler, partials[i]);
}

/* Much is computed for each block. Nothing can be between two block loops, and only the host can copy. */
static void suit_depth_to_gpu(Sketch *sketch, Func *func, int use_depth)
{
    Nest *nest = &func->nest;
    bool prefers_blocks = chance(sketch, 35);
    for (int depth = use_depth; depth > 0; depth--) {
        if (loop_at(sketch, nest->levels[depth - 1])->kind == BLOCKS) {
            if (prefers_blocks || (nest->depth < depth && is_in_kernel(sketch, nest)))
                nest->depth = depth;
            break;
        }
    }
    while (func->is_copy && nest->depth &&
           (is_in_kernel(sketch, nest) || !loop_at(sketch, nest->levels[nest->depth - 1])->name.text[0]))
        nest->depth--;
}

static void schedule_func(const Scheduler *scheduler, Func *func)
{
    Sketch *sketch = scheduler->sketch;
    if (!find_uses(sketch, func, chance(sketch, 30), &func->nest) && !func->is_output)
        return;
    func->nest.depth = func->is_output ? 0 : func->nest.depth;
    if (!func->is_output && !func->is_copy && !func->is_copied &&
        chance(sketch, scheduler->slides || func->stage_count > 1 ? 8 : 25)) {
        func->is_scheduled = func->is_inline = true;
        return;
    }
    const Func *partner = chance(sketch, 50) && !func->is_copy ? find_partner(sketch, func, &func->nest) : NULL;
    int use_depth = func->nest.depth;
    func->nest.depth = partner ? partner->nest.depth : choose_compute_depth(scheduler, &func->nest);
    if (sketch->has_gpu && !partner)
        suit_depth_to_gpu(sketch, func, use_depth);
    Director director = director_of(scheduler, func);
    if (func->is_output) {
        write_promises(&director);
    } else {
        const Func *inner = &sketch->funcs[func->nest.levels[func->nest.depth].func];
        if (!partner && func->nest.depth < use_depth && inner->nest.depth == func->nest.depth && chance(sketch, 8))
            direct(&director, "compute_at(%s, outermost)", inner->name.text);
        else
            write_place(&director, "compute_root", "compute_at", func->nest.depth);
        if (partner)
            write_layout(&director);
        else
            write_storage(scheduler, &director);
    }
    if (func->stage_count == 1 && chance(sketch, 3))
        direct(&director, "stream_stores()");
    func->is_scheduled = func->is_copy;
    if (func->is_copy)
        direct(&director, "copy_to_%s()", chance(sketch, 60) ? "device" : "host");
    else
        schedule_stages(scheduler, func, partner);
}

/* Perhaps puts a wrapper or a clone between the Func and its consumers, and schedules that. */
static void interpose(const Scheduler *scheduler, Func *func)
{
    Sketch *sketch = scheduler->sketch;
    Func *consumers[MAX_FUNCS];
    int count = 0;
    for (Func *other = sketch->funcs; other < sketch->funcs + sketch->func_count; other++) {
        if (other->is_scheduled && (callees(other) & only(sketch, func)))
            consumers[count++] = other;
        for (int i = 0; i < other->stage_count; i++)
            if (other->stages[i].calls_indirectly && (other->stages[i].calls & only(sketch, func)))
                return;
    }
    if (count == 0 || !chance(sketch, func->stage_count ? 8 : 14))
        return;
    bool clones = func->stage_count && chance(sketch, 40), for_all = !clones && chance(sketch, 50);
    if (!for_all) {
        consumers[0] = consumers[between(sketch, 0, count - 1)];
        count = 1;
    }
    Func *copy = add_func(sketch, clones ? "clone" : "wrap", func->rank);
    if (clones) {
        memcpy(copy->stages, func->stages, sizeof func->stages);
        copy->stage_count = func->stage_count;
    } else {
        add_pure_stage(copy)->calls = only(sketch, func);
        func->is_copied = copy->is_copy = sketch->has_gpu && chance(sketch, 50);
        /* Nothing can be computed inside a copy. */
        copy->stages[0].loop_count = copy->is_copy ? 0 : copy->rank;
    }
    say(sketch, "func %s = %s.%s(%s);\n", copy->name.text, func->name.text, clones ? "clone_in" : "in",
        for_all ? "" : consumers[0]->name.text);
    for (int i = 0; i < count; i++)
        for (Stage *stage = consumers[i]->stages; stage < consumers[i]->stages + consumers[i]->stage_count; stage++)
            if (stage->calls & only(sketch, func))
                stage->calls ^= only(sketch, func) | only(sketch, copy);
    schedule_func(scheduler, copy);
}

void write_schedule(Sketch *sketch)
{
    Scheduler scheduler = {.sketch = sketch};
    scheduler.slides = chance(sketch, 50);
    scheduler.asks_for_sizes = chance(sketch, 25);
    scheduler.async_percent = chance(sketch, 20) ? 45 : 0;
    for (int i = sketch->func_count - 1; i >= 0; i--) {
        interpose(&scheduler, &sketch->funcs[i]);
        if (sketch->funcs[i].stage_count)
            schedule_func(&scheduler, &sketch->funcs[i]);
        if (sketch->funcs[i].has_own_size) {
            Director director = director_of(&scheduler, &sketch->funcs[i]);
            write_promises(&director);
        }
    }
}
