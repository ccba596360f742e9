#include "autoschedule/model.h"

#include <unistd.h>
#include <weft/runtime.h>

enum { USUAL_THREADS = 8 };

Hardware hardware_of(const Target *target, const wf_autoschedule_options *options)
{
    static const int queries[CACHE_LEVELS] = {_SC_LEVEL1_DCACHE_SIZE, _SC_LEVEL2_CACHE_SIZE, _SC_LEVEL3_CACHE_SIZE};
    static const double usual_bytes[CACHE_LEVELS] = {32 << 10, 512 << 10, 16 << 20};
    /* The last level of a large processor is cut into parts, and a core reaches only its own. */
    static const double most_bytes = 32 << 20;

    Hardware hardware = {.is_gpu = target->gpu != NULL,
                         .shared_bytes = target->gpu ? target->gpu->shared_bytes : 0,
                         .keeps_float_order = target_has(target, FEATURE_STRICT_FLOAT),
                         .threads = target->is_host ? wf_thread_count() : USUAL_THREADS,
                         .vector_bytes = target->cpu->vector_bytes,
                         .registers = target->cpu->registers};
    if (options->threads)
        hardware.threads = options->threads;
    for (int cache = 0; cache < CACHE_LEVELS; cache++) {
        double found = target->is_host ? (double)sysconf(queries[cache]) : 0;
        double known = found <= 0 ? usual_bytes[cache] : found < most_bytes ? found : most_bytes;
        hardware.cache_bytes[cache] = options->cache_bytes[cache] ? (double)options->cache_bytes[cache] : known;
    }
    return hardware;
}
