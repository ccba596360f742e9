/* The memo cache: a search tree of entries, which are also listed from the most recently used to the least. */
#include "runtime/device.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <weft/runtime.h>

typedef struct Key {
    const void *owner;
    size_t key_bytes, value_bytes;
    const void *words;
} Key;

typedef struct Entry {
    Key key; /* first, so that the tree compares entries and keys alike */
    TAILQ_ENTRY(Entry) link;
    atomic_int references; /* the cache's, and those of threads that are copying the value */
    char contents[];       /* the key's words, then the value */
} Entry;

static struct {
    void *tree;
    TAILQ_HEAD(Entries, Entry) entries;
    size_t bytes;
    _Atomic size_t limit;
} cache = {.entries = TAILQ_HEAD_INITIALIZER(cache.entries), .limit = WF_DEFAULT_MEMO_LIMIT};

static int compare(const void *left, const void *right)
{
    const Key *a = left, *b = right;
    int order = memcmp(a, b, offsetof(Key, words));
    return order || a->key_bytes == 0 ? order : memcmp(a->words, b->words, a->key_bytes);
}

static Key key_for(const wf_rt_run *run, const wf_rt_slot *words, int64_t count, int64_t bytes)
{
    return (Key){run->owner, (size_t)count * sizeof *words, (size_t)bytes, words};
}

static size_t entry_bytes(const Key *key)
{
    return sizeof(Entry) + key->key_bytes + key->value_bytes;
}

static void let_go(Entry *entry)
{
    if (atomic_fetch_sub(&entry->references, 1) == 1)
        free(entry);
}

static void drop(Entry *entry)
{
    tdelete(entry, &cache.tree, compare);
    TAILQ_REMOVE(&cache.entries, entry, link);
    cache.bytes -= entry_bytes(&entry->key);
    let_go(entry);
}

static void shrink(size_t bytes)
{
    for (Entry *entry = TAILQ_LAST(&cache.entries, Entries), *newer; entry && cache.bytes > bytes; entry = newer) {
        newer = TAILQ_PREV(entry, Entries, link);
        drop(entry);
    }
}

int32_t wf_rt_recall(wf_rt_run *run, const wf_rt_slot *key, int64_t count, void *memory, int64_t bytes)
{
    Key wanted = key_for(run, key, count, bytes);
    wf_rt_enter(WF_RT_MEMO_MUTEX);
    Entry **found = tfind(&wanted, &cache.tree, compare);
    Entry *entry = found ? *found : NULL;
    if (entry) {
        TAILQ_REMOVE(&cache.entries, entry, link);
        TAILQ_INSERT_HEAD(&cache.entries, entry, link);
        atomic_fetch_add(&entry->references, 1);
    }
    wf_rt_leave(WF_RT_MEMO_MUTEX);
    if (!entry)
        return 0;
    memcpy(memory, entry->contents + wanted.key_bytes, wanted.value_bytes);
    let_go(entry);
    return 1;
}

int32_t wf_rt_remember(wf_rt_run *run, const wf_rt_slot *key, int64_t count, const void *memory, int64_t bytes)
{
    Key given = key_for(run, key, count, bytes);
    /* A failed run may have left the value unfinished. */
    bool is_wanted = bytes > 0 && entry_bytes(&given) <= atomic_load(&cache.limit) && wf_rt_status(run) == WF_OK;
    Entry *entry = is_wanted ? malloc(entry_bytes(&given)) : NULL;
    if (!entry)
        return 0;
    entry->key = given;
    entry->key.words = count ? memcpy(entry->contents, key, given.key_bytes) : NULL;
    memcpy(entry->contents + given.key_bytes, memory, given.value_bytes);
    atomic_init(&entry->references, 1);

    wf_rt_enter(WF_RT_MEMO_MUTEX);
    Entry **kept = tsearch(entry, &cache.tree, compare);
    if (kept && *kept == entry) {
        TAILQ_INSERT_HEAD(&cache.entries, entry, link);
        cache.bytes += entry_bytes(&given);
        shrink(atomic_load(&cache.limit));
    } else {
        free(entry);
    }
    wf_rt_leave(WF_RT_MEMO_MUTEX);
    return 0;
}

void wf_rt_forget(const void *owner)
{
    wf_rt_enter(WF_RT_MEMO_MUTEX);
    for (Entry *entry = TAILQ_FIRST(&cache.entries), *older; entry; entry = older) {
        older = TAILQ_NEXT(entry, link);
        if (entry->key.owner == owner)
            drop(entry);
    }
    wf_rt_leave(WF_RT_MEMO_MUTEX);
    wf_rt_unload_modules(NULL, owner);
}

void wf_memo_set_limit(size_t bytes)
{
    wf_rt_enter(WF_RT_MEMO_MUTEX);
    atomic_store(&cache.limit, bytes);
    shrink(bytes);
    wf_rt_leave(WF_RT_MEMO_MUTEX);
}

size_t wf_memo_size(void)
{
    wf_rt_enter(WF_RT_MEMO_MUTEX);
    size_t bytes = cache.bytes;
    wf_rt_leave(WF_RT_MEMO_MUTEX);
    return bytes;
}

__attribute__((destructor)) void wf_memo_clear(void)
{
    wf_rt_enter(WF_RT_MEMO_MUTEX);
    shrink(0);
    wf_rt_leave(WF_RT_MEMO_MUTEX);
}
