/* Random directives that put one stage's loops on a GPU. */
#include "loops.h"

enum { GPU_AXES = 3, MOST_THREADS = 128 };

/* Where a loop goes, from the innermost out. */
typedef enum Tier { IN_THREAD, OF_THREADS, IN_BLOCK, OF_BLOCKS, ON_HOST } Tier;

/* Gives some loops to threads, and for a new kernel their outer parts to blocks. Returns whether it did. */
static bool mark_loops(Director *director)
{
    Sketch *sketch = director->sketch;
    Stage *stage = director->stage;
    int axes = between(sketch, 1, GPU_AXES), marked = 0, room = MOST_THREADS;
    for (Loop *loop = stage->loops; loop < stage->loops + stage->loop_count && marked < axes; loop++) {
        if (chance(sketch, 15) || !allow_overlap(director, loop))
            continue;
        marked++;
        if (chance(sketch, director->is_in_kernel ? 55 : 15)) {
            loop->kind = director->is_in_kernel ? THREADS : BLOCKS;
            continue;
        }
        Loop *inner = split_loop(director, loop++, room);
        room /= inner->extent ? inner->extent : 1;
        if (director->is_in_kernel)
            (chance(sketch, 60) ? inner : loop)->kind = THREADS;
        else
            inner->kind = THREADS, loop->kind = BLOCKS;
    }
    return marked > 0;
}

static Tier any_serial_tier(Director *director)
{
    Sketch *sketch = director->sketch;
    return chance(sketch, 55) ? IN_THREAD : director->is_in_kernel || chance(sketch, 55) ? IN_BLOCK : ON_HOST;
}

/* The serial loops of a domain stay together, so they keep their order. */
static void sort_loops(Director *director)
{
    Loop *loops = director->stage->loops;
    Tier tiers[MAX_LOOPS], of_domain = any_serial_tier(director);
    for (int i = 0; i < director->stage->loop_count; i++) {
        Loop loop = loops[i];
        Tier tier = loop.kind == THREADS  ? OF_THREADS
                    : loop.kind == BLOCKS ? OF_BLOCKS
                    : loop.is_reduction   ? of_domain
                                          : any_serial_tier(director);
        loop.is_in_kernel = tier != ON_HOST;
        int place = i;
        for (; place > 0 && tiers[place - 1] > tier; place--) {
            loops[place] = loops[place - 1];
            tiers[place] = tiers[place - 1];
        }
        loops[place] = loop;
        tiers[place] = tier;
    }
    if (director->stage->loop_count > 1)
        write_order(director);
}

static void write_kinds(Director *director)
{
    const Stage *stage = director->stage;
    bool has_lanes = chance(director->sketch, 12), is_first = true;
    for (int i = 0; i < stage->loop_count; i++) {
        const Loop *loop = &stage->loops[i];
        if (loop->kind == SERIAL)
            continue;
        bool is_lanes = has_lanes && is_first && loop->extent > 0 && loop->extent <= 32;
        direct(director, "gpu_%s(%s)",
               loop->kind == BLOCKS ? "blocks"
               : is_lanes           ? "lanes"
                                    : "threads",
               loop->name.text);
        /* Only what lies inside the threads may be vectorized. */
        director->shared_loops = is_first ? stage->loop_count - i : director->shared_loops;
        is_first = false;
    }
}

void choose_gpu_loops(Director *director)
{
    Stage *stage = director->stage;
    if (director->thread_loops || director->lanes > 1 || chance(director->sketch, director->is_in_kernel ? 12 : 18))
        return;
    if (mark_loops(director)) {
        sort_loops(director);
        write_kinds(director);
        director->is_in_kernel = true;
    } else if (!director->is_in_kernel && chance(director->sketch, 60)) {
        direct(director, "gpu_single_thread()");
        director->is_in_kernel = true;
        for (int i = 0; i < stage->loop_count; i++)
            stage->loops[i].is_in_kernel = true;
    }
}
