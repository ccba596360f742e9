#include "runtime/run.h"

#include <criterion/criterion.h>
#include <string.h>
#include <weft/runtime.h>

static wf_rt_run run;

static void begin(void)
{
    wf_rt_run_begin(&run, &run);
}

TestSuite(memory, .init = begin);

static void *allocate_in_a_run(int64_t bytes)
{
    begin();
    void *memory = wf_rt_allocate(&run, bytes, "f");
    cr_assert_eq(wf_rt_run_end(&run, WF_OK), WF_OK);
    return memory;
}

Test(memory, blocks_are_aligned_padded_and_apart)
{
    uint8_t *blocks[24];
    for (int i = 0; i < 24; i++) {
        blocks[i] = wf_rt_allocate(&run, (1 << i) - 1, "f");
        cr_assert_eq((uintptr_t)blocks[i] % 64, 0);
        memset(blocks[i], i, ((size_t)1 << i) + 127);
    }
    for (int i = 0; i < 24; i++) {
        cr_expect(blocks[i][0] == i && blocks[i][(1 << i) + 126] == i);
        cr_expect_eq(wf_rt_release(&run, blocks[i]), WF_OK);
    }
    cr_expect_eq(wf_rt_run_end(&run, WF_OK), WF_OK);
}

Test(memory, the_pool_keeps_blocks_between_runs)
{
    void *small = allocate_in_a_run(1000), *large = allocate_in_a_run(5 << 20);
    size_t size = wf_pool_size();
    cr_expect_geq(size, 5 << 20);
    cr_expect_eq(allocate_in_a_run(1000), small);
    cr_expect_eq(allocate_in_a_run(5 << 20), large);
    cr_expect_eq(wf_pool_size(), size);
    wf_pool_clear();
    cr_expect_eq(wf_pool_size(), 0);
}

Test(memory, the_pool_keeps_to_its_limit)
{
    wf_pool_set_limit(3 << 20);
    for (int64_t bytes = 1; bytes < 20 << 20; bytes += bytes / 3 + 1) {
        allocate_in_a_run(bytes);
        cr_assert(wf_pool_size() > 0 && wf_pool_size() <= 3 << 20);
    }
    wf_pool_set_limit(0);
    allocate_in_a_run(1);
    cr_expect_eq(wf_pool_size(), 0);
}

Test(memory, absurd_sizes_name_the_func)
{
    const int64_t sizes[] = {-1, INT64_MIN, INT64_MAX, (int64_t)1 << 56, (int64_t)1 << 46};
    for (int i = 0; i < 5; i++) {
        begin();
        cr_expect_null(wf_rt_allocate(&run, sizes[i], "vast"));
        cr_expect_eq(wf_rt_run_end(&run, wf_rt_status(&run)), WF_ERROR_MEMORY);
        cr_expect_not_null(strstr(wf_last_error(), "vast"));
    }
}

typedef struct Ledger {
    int allowed, calls;
    size_t bytes;
} Ledger;

static void *counted_allocate(void *user, size_t bytes)
{
    Ledger *ledger = user;
    if (ledger->calls++ >= ledger->allowed)
        return NULL;
    ledger->bytes += bytes;
    return aligned_alloc(64, (bytes + 63) / 64 * 64);
}

static void counted_release(void *user, void *memory, size_t bytes)
{
    ((Ledger *)user)->bytes -= bytes;
    free(memory);
}

Test(memory, a_replaced_allocator_sees_everything)
{
    allocate_in_a_run(10);
    Ledger ledger = {.allowed = 4};
    cr_assert_eq(wf_set_allocator(&(wf_allocator){counted_allocate, counted_release, &ledger}), WF_OK);
    wf_buffer *buffer = wf_buffer_new(WF_U16, 50);
    begin();
    wf_rt_release(&run, wf_rt_allocate(&run, 10, "f"));
    wf_rt_release(&run, wf_rt_allocate(&run, 10, "f"));
    wf_rt_allocate(&run, 7, "g");
    cr_expect_eq(ledger.bytes, 100 + 7 + 128);
    cr_expect_null(wf_rt_allocate(&run, 10, "h"));
    cr_expect_eq(wf_rt_run_end(&run, wf_rt_status(&run)), WF_ERROR_MEMORY);
    cr_expect_str_eq(wf_last_error(), "h needs 10 bytes of memory, which are not available");
    wf_set_allocator(NULL);
    wf_buffer_free(buffer);
    cr_expect(ledger.calls == 5 && ledger.bytes == 0);
    cr_expect_eq(wf_set_allocator(&(wf_allocator){.allocate = counted_allocate}), WF_ERROR_ARGUMENT);
}

static void remember(int64_t key)
{
    int64_t value[100] = {[99] = -key};
    wf_rt_remember(&run, &(wf_rt_slot){key}, 1, value, sizeof value);
}

static bool recalls(wf_rt_run *asker, int64_t key)
{
    int64_t value[100];
    bool found = wf_rt_recall(asker, &(wf_rt_slot){key}, 1, value, sizeof value);
    cr_assert(!found || value[99] == -key);
    return found;
}

Test(memory, the_memo_cache_drops_the_least_recently_used)
{
    wf_memo_set_limit(3000);
    remember(1);
    remember(2);
    remember(3);
    remember(3);
    cr_expect(recalls(&run, 1));
    remember(4);
    cr_expect(recalls(&run, 1) && !recalls(&run, 2) && recalls(&run, 3) && recalls(&run, 4));
    cr_expect_leq(wf_memo_size(), 3000);
    wf_memo_clear();
    cr_expect(!recalls(&run, 1) && wf_memo_size() == 0);
}

Test(memory, the_memo_cache_keeps_owners_apart)
{
    static wf_rt_run other;
    wf_rt_run_begin(&other, &other);
    remember(1);
    cr_expect_not(recalls(&other, 1));
    wf_rt_forget(&other);
    cr_expect(recalls(&run, 1));
    wf_rt_forget(&run);
    cr_expect_not(recalls(&run, 1));
}
