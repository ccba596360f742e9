/* All that running compiled code needs: buffers, threads and memory. It needs only libweft-runtime.
 *
 * The settings here are for the whole process. Change a hook only while no pipeline is running. */
#ifndef WEFT_RUNTIME_H
#define WEFT_RUNTIME_H

#include <weft/base.h>
#include <weft/buffer.h>
#include <weft/call.h>
#include <weft/device.h>
#include <weft/dlpack.h>
#include <weft/extern.h>
#include <weft/profile.h>
#include <weft/trace.h>

/* The library's version, such as "1.2.0". */
WF_API const char *wf_version(void);

/* The most threads that a parallel loop can use. */
#define WF_MAX_THREADS 1024

/* How many threads share a parallel loop, counting its caller. */
WF_API int wf_thread_count(void);

/* Sets that number. 0 restores the default: WEFT_THREADS if it is a positive number, or else the number of CPUs that
 * the process may use. */
WF_API wf_status wf_set_thread_count(int count);

/* One iteration of a parallel loop. */
typedef void wf_task(void *closure, int64_t index);

/* Calls task(closure, i) once for each i from 0 to count - 1, in any order and on any threads, and returns when all
 * have returned. A task may start a parallel loop of its own. */
typedef void wf_parallel_for_hook(void *user, wf_task *task, void *closure, int64_t count);

/* Hands parallel loops to the caller's own threads. Null restores Weft's thread pool. */
WF_API void wf_set_parallel_for(wf_parallel_for_hook *hook, void *user);

/* Both functions may be called from several threads at once. */
typedef struct wf_allocator {
    void *(*allocate)(void *user, size_t bytes); /* aligned to 64 bytes, or null */
    void (*release)(void *user, void *memory, size_t bytes);
    void *user;
} wf_allocator;

/* Replaces the allocator of buffers' elements and of the memory that runs work in. It sees each allocation, since the
 * pool is not used beside it. Memory goes back to the allocator that it came from. Null restores Weft's own. */
WF_API wf_status wf_set_allocator(const wf_allocator *allocator);

/* The memory pool keeps what runs have worked in for later runs, because fresh pages are slow. */
#define WF_DEFAULT_POOL_LIMIT ((size_t)512 << 20)

/* Sets the most bytes that the pool keeps while they are unused. 0 turns it off. */
WF_API void wf_pool_set_limit(size_t bytes);

/* The bytes that the pool is keeping now. */
WF_API size_t wf_pool_size(void);

/* Gives them back to the system. */
WF_API void wf_pool_clear(void);

/* The memo cache keeps the values of memoized Funcs, and drops those that were used least recently. */
#define WF_DEFAULT_MEMO_LIMIT ((size_t)64 << 20)

/* Sets the most bytes that the cache keeps. 0 turns it off. */
WF_API void wf_memo_set_limit(size_t bytes);

/* The bytes that the cache is keeping now. */
WF_API size_t wf_memo_size(void);

/* Forgets every value. */
WF_API void wf_memo_clear(void);

/* Takes the text of one `print`, which ends in a newline. Several threads may call it at once. */
typedef void wf_print_hook(void *user, const char *text);

/* Redirects what pipelines print. Null restores standard error. */
WF_API void wf_set_print(wf_print_hook *hook, void *user);

#endif
