/* The memory that a run works in. */
#include "runtime/memory.h"
#include "runtime/run.h"

#include <inttypes.h>

enum { READABLE_PAST_END = 128 };

/* Small blocks wait on their shelf for the next tile. Larger ones stand for enough work to hide the pool's mutex. */
enum { LARGEST_SPARE = 256 << 10, MOST_SPARES = 48 };

static unsigned own_shelf(void)
{
    static atomic_uint threads_seen;
    static _Thread_local unsigned number;
    if (number == 0)
        number = atomic_fetch_add(&threads_seen, 1) + 1;
    return number;
}

enum { UNTOUCHED, BEING_SET_UP, READY };

/* A run that allocates nothing is spared this, which would be much of a small call's cost. */
static void set_up_shelves(wf_rt_run *run)
{
    int state = UNTOUCHED;
    if (atomic_compare_exchange_strong(&run->shelves_state, &state, BEING_SET_UP)) {
        for (wf_rt_shelf *shelf = run->shelves; shelf < run->shelves + WF_RT_SHELVES; shelf++) {
            atomic_init(&shelf->locked, false);
            shelf->spare_count = 0;
            shelf->held = shelf->spare = NULL;
        }
        atomic_store_explicit(&run->shelves_state, READY, memory_order_release);
    }
    for (unsigned tries = 0; atomic_load(&run->shelves_state) != READY;)
        wf_rt_back_off(&tries);
}

static wf_rt_shelf *lock_shelf(wf_rt_run *run, unsigned number)
{
    if (atomic_load(&run->shelves_state) != READY)
        set_up_shelves(run);
    wf_rt_shelf *shelf = &run->shelves[number % WF_RT_SHELVES];
    for (unsigned tries = 0; atomic_exchange_explicit(&shelf->locked, true, memory_order_acquire);)
        wf_rt_back_off(&tries);
    return shelf;
}

static void unlock_shelf(wf_rt_shelf *shelf)
{
    atomic_store_explicit(&shelf->locked, false, memory_order_release);
}

static void push(wf_rt_block **list, wf_rt_block *block)
{
    block->next = *list;
    *list = block;
}

static wf_rt_block *unlink_block(wf_rt_block **link)
{
    wf_rt_block *block = *link;
    *link = block->next;
    block->next = NULL;
    return block;
}

static wf_rt_block *take_spare(wf_rt_shelf *shelf, size_t bytes)
{
    for (wf_rt_block **link = &shelf->spare; *link; link = &(*link)->next) {
        if ((*link)->bytes >= bytes) {
            shelf->spare_count--;
            return unlink_block(link);
        }
    }
    return NULL;
}

static void *hold(wf_rt_run *run, size_t bytes)
{
    unsigned number = own_shelf();
    wf_rt_shelf *shelf = lock_shelf(run, number);
    wf_rt_block *block = take_spare(shelf, bytes);
    if (!block) {
        unlock_shelf(shelf);
        block = wf_rt_pool_take(bytes);
        if (!block)
            return NULL;
        lock_shelf(run, number);
    }
    push(&shelf->held, block);
    unlock_shelf(shelf);
    return block->memory;
}

void *wf_rt_allocate(wf_rt_run *run, int64_t bytes, const char *what)
{
    if (bytes < 0 || bytes > WF_RT_MAX_BYTES) {
        wf_rt_run_fail(run, WF_ERROR_MEMORY, "%s needs more memory than can be addressed", what);
        return NULL;
    }
    void *memory = hold(run, (size_t)bytes + READABLE_PAST_END);
    if (!memory)
        wf_rt_run_fail(run, WF_ERROR_MEMORY, "%s needs %" PRId64 " bytes of memory, which are not available", what,
                       bytes);
    return memory;
}

static bool release_from(wf_rt_run *run, unsigned number, const void *memory)
{
    wf_rt_shelf *shelf = lock_shelf(run, number);
    wf_rt_block **link = &shelf->held;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    wf_rt_block *block = *link ? unlink_block(link) : NULL;
    bool stays =
        block && !block->allocator.release && block->bytes <= LARGEST_SPARE && shelf->spare_count < MOST_SPARES;
    if (stays) {
        push(&shelf->spare, block);
        shelf->spare_count++;
    }
    unlock_shelf(shelf);
    if (!stays)
        wf_rt_pool_give(block);
    return block != NULL;
}

int32_t wf_rt_release(wf_rt_run *run, void *memory)
{
    if (!memory)
        return WF_OK;
    unsigned own = own_shelf();
    for (unsigned i = 0; i < WF_RT_SHELVES; i++)
        if (release_from(run, own + i, memory))
            return WF_OK;
    return wf_rt_run_fail(run, WF_ERROR_INTERNAL, "the pipeline released memory that it does not hold");
}

void wf_rt_release_all(wf_rt_run *run)
{
    if (atomic_load(&run->shelves_state) == UNTOUCHED)
        return;
    for (wf_rt_shelf *shelf = run->shelves; shelf < run->shelves + WF_RT_SHELVES; shelf++) {
        if (shelf->held || shelf->spare) {
            wf_rt_pool_give(shelf->held);
            wf_rt_pool_give(shelf->spare);
        }
    }
}
