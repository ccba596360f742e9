/* The thread pool, forks, semaphores and locks. */
#include "runtime/run.h"
#include "tap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/runtime.h>

enum { SIDE = 37, ITEMS = 200, RING = 3, CALLERS = 8 };

#define SLOTS(address) (&(wf_rt_slot){.pointer = (address)})

static wf_status run_loop(wf_rt_function *body, void *subject, int64_t count)
{
    wf_rt_run run;
    wf_rt_run_begin(&run, NULL);
    return wf_rt_run_end(&run, wf_rt_parallel_for(&run, body, SLOTS(subject), count));
}

static int32_t visit(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    int *scratch = wf_rt_allocate(run, index % 5 * 100000 + 4, "scratch");
    if (!scratch)
        return wf_rt_status(run);
    *scratch = ((int *)slots->pointer)[index];
    ((int *)slots->pointer)[index] = *scratch + 1;
    return wf_rt_release(run, scratch);
}

static int32_t visit_row(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    return wf_rt_parallel_for(run, visit, SLOTS((int *)slots->pointer + index * SIDE), SIDE);
}

static int32_t visit_plane(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    return wf_rt_parallel_for(run, visit_row, SLOTS((int *)slots->pointer + index * SIDE * SIDE), SIDE);
}

static bool are_ones_up_to(const int *visits, int count, int total)
{
    for (int i = 0; i < total; i++)
        if (visits[i] != (i < count))
            return false;
    return true;
}

static bool each_iteration_runs_once(void)
{
    for (int count = -1; count < 300; count++) {
        int visits[300] = {0};
        if (run_loop(visit, visits, count) != WF_OK || !are_ones_up_to(visits, count, 300))
            return false;
    }
    return true;
}

static bool loops_nest(void)
{
    enum { TOTAL = 3 * SIDE * SIDE };
    int visits[TOTAL] = {0};
    return run_loop(visit_plane, visits, 3) == WF_OK && are_ones_up_to(visits, TOTAL, TOTAL);
}

static int32_t meet(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    (void)run;
    (void)index;
    pthread_barrier_wait(slots->pointer);
    return WF_OK;
}

static int32_t meet_in_last(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    return index == 1 ? wf_rt_parallel_for(run, meet, slots, wf_thread_count()) : WF_OK;
}

/* It would hang unless all take part: sleeping workers, and a caller that waits for an outer loop. */
static bool every_thread_takes_part(void)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, (unsigned)wf_thread_count());
    bool passed = true;
    for (unsigned pause = 0; pause < 2000; pause += 100) {
        usleep(pause);
        passed &= run_loop(meet, &barrier, wf_thread_count()) == WF_OK && run_loop(meet_in_last, &barrier, 2) == WF_OK;
    }
    pthread_barrier_destroy(&barrier);
    return passed;
}

static int32_t fail_while_locked(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    (void)index;
    wf_rt_allocate(run, 100, "leftover");
    int32_t status = wf_rt_lock(run, slots->pointer);
    return status ? status : wf_rt_fail(run, WF_ERROR_REQUIRE, "gave up", NULL);
}

static int32_t add_while_locked(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    wf_rt_lock(run, slots->pointer);
    *(int64_t *)slots->pointer += index;
    return wf_rt_unlock(run, slots->pointer);
}

static bool a_failure_stops_the_loop_and_frees_its_locks(void)
{
    int64_t sum = 0;
    return run_loop(fail_while_locked, &sum, INT64_MAX) == WF_ERROR_REQUIRE &&
           strcmp(wf_last_error(), "gave up") == 0 && run_loop(add_while_locked, &sum, 10000) == WF_OK &&
           sum == 10000 * 9999 / 2;
}

typedef struct Channel {
    int ring[RING][SIDE];
    int64_t room, made;
    int producer_fails_at, consumer_fails_at;
} Channel;

static int32_t produce(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    Channel *channel = slots->pointer;
    int32_t status = WF_OK;
    for (index = 1; index <= ITEMS && (status = wf_rt_acquire(run, &channel->room)) == WF_OK; index++) {
        if (index == channel->producer_fails_at)
            return wf_rt_fail(run, WF_ERROR_REQUIRE, "producer", NULL);
        wf_rt_parallel_for(run, visit, SLOTS(channel->ring[index % RING]), 4);
        wf_rt_advance(run, &channel->made, index);
    }
    return status;
}

static int32_t consume(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    Channel *channel = slots->pointer;
    int32_t status = WF_OK;
    for (index = 1; index <= ITEMS && (status = wf_rt_await(run, &channel->made, index)) == WF_OK; index++) {
        if (index == channel->consumer_fails_at || !are_ones_up_to(channel->ring[index % RING], 4, SIDE))
            return wf_rt_fail(run, WF_ERROR_BOUNDS, "consumer", NULL);
        memset(channel->ring[index % RING], 0, sizeof *channel->ring);
        wf_rt_signal(run, &channel->room);
    }
    return status;
}

static int32_t stream(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    Channel channel = *(Channel *)slots->pointer;
    channel.room = 1 + index % RING;
    return wf_rt_fork(run, produce, SLOTS(&channel), consume, SLOTS(&channel));
}

static bool forks_block_inside_loops(void)
{
    return run_loop(stream, &(Channel){0}, 7) == WF_OK;
}

static bool a_failure_on_either_side_stops_both(void)
{
    return run_loop(stream, &(Channel){.producer_fails_at = 50}, 3) == WF_ERROR_REQUIRE &&
           run_loop(stream, &(Channel){.consumer_fails_at = 50}, 3) == WF_ERROR_BOUNDS;
}

static int32_t memoize(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    (void)slots;
    wf_rt_slot key = {index % 20};
    int64_t value = -key.i;
    if (!wf_rt_recall(run, &key, 1, &value, sizeof value))
        wf_rt_remember(run, &key, 1, &value, sizeof value);
    return value == -key.i ? WF_OK : WF_ERROR_INTERNAL;
}

static void *call_everything(void *passed)
{
    *(bool *)passed = loops_nest() && run_loop(stream, &(Channel){0}, 2) == WF_OK &&
                      run_loop(memoize, NULL, 1000) == WF_OK && a_failure_stops_the_loop_and_frees_its_locks();
    return NULL;
}

static bool many_callers_share_a_changing_pool(void)
{
    pthread_t callers[CALLERS];
    bool passed[CALLERS], all = true;
    wf_memo_set_limit(1000);
    for (int i = 0; i < CALLERS; i++)
        pthread_create(&callers[i], NULL, call_everything, &passed[i]);
    for (int i = 0; i < CALLERS; i++) {
        all &= wf_set_thread_count(wf_thread_count()) == WF_OK;
        wf_pool_clear();
        pthread_join(callers[i], NULL);
        all &= passed[i];
    }
    return all;
}

static void run_backwards(void *calls, wf_task *task, void *closure, int64_t count)
{
    ++*(int *)calls;
    while (count > 0)
        task(closure, --count);
}

static bool a_hook_takes_every_loop(void)
{
    int calls = 0;
    wf_set_parallel_for(run_backwards, &calls);
    bool passed = loops_nest();
    wf_set_parallel_for(NULL, NULL);
    return passed && calls == 1 + 3 + 3 * SIDE;
}

static bool the_environment_sets_the_default(void)
{
    unsetenv("WEFT_THREADS");
    wf_set_thread_count(0);
    int cpus = wf_thread_count();
    const char *texts[] = {"5", "99999", "0", "-2", "3 or so", ""};
    int counts[] = {5, WF_MAX_THREADS, cpus, cpus, cpus, cpus};
    for (int i = 0; i < 6; i++) {
        setenv("WEFT_THREADS", texts[i], 1);
        if (wf_set_thread_count(0) != WF_OK || wf_thread_count() != counts[i])
            return false;
    }
    return wf_set_thread_count(-1) == WF_ERROR_ARGUMENT;
}

/* The sanitizers' own locks and lists of threads do not survive fork(). */
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define CAN_FORK_PROCESS
static bool a_child_process_gets_threads_of_its_own(void)
{
    pid_t child = fork();
    if (child == 0)
        exit(!(every_thread_takes_part() && forks_block_inside_loops()));
    int status = 1;
    return waitpid(child, &status, 0) == child && status == 0;
}
#endif

int main(void)
{
    TAP_CHECK(the_environment_sets_the_default, 1);
    TAP_CHECK(a_hook_takes_every_loop, 1);
    const int counts[] = {1, 2, 3, 9};
    for (int i = 0; i < 4; i++) {
        wf_set_thread_count(counts[i]);
        TAP_CHECK(each_iteration_runs_once, counts[i]);
        TAP_CHECK(loops_nest, counts[i]);
        TAP_CHECK(every_thread_takes_part, counts[i]);
        TAP_CHECK(a_failure_stops_the_loop_and_frees_its_locks, counts[i]);
        TAP_CHECK(forks_block_inside_loops, counts[i]);
        TAP_CHECK(a_failure_on_either_side_stops_both, counts[i]);
        TAP_CHECK(many_callers_share_a_changing_pool, counts[i]);
    }
#ifdef CAN_FORK_PROCESS
    TAP_CHECK(a_child_process_gets_threads_of_its_own, wf_thread_count());
#endif
    tap_finish();
    return 0;
}
