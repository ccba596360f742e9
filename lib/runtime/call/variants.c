/* Chooses the code for a call: by the processor, and then by the buffers' layout. */
#include "runtime/call.h"
#include "runtime/call/features.h"
#include "runtime/error.h"

#include <stdatomic.h>

#if defined(__x86_64__)
#include <cpuid.h>

/* Not every compiler's __builtin_cpu_supports knows these parts of x86-64-v3. */
static bool has_f16c_movbe_and_lzcnt(void)
{
    unsigned a, b, basic = 0, extended = 0, d;
    __get_cpuid(1, &a, &b, &basic, &d);
    __get_cpuid(0x80000001, &a, &b, &extended, &d);
    return (basic & bit_F16C) && (basic & bit_MOVBE) && (extended & bit_LZCNT);
}
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

static unsigned detect_features(void)
{
    unsigned features = 0;
#define DETECT(name, bit, word, sets, test) features |= sets(test) ? WF_RT_##name : 0U;
#if defined(__x86_64__)
#define SUPPORTS(set) __builtin_cpu_supports(set) &&
    __builtin_cpu_init(); /* a constructor may be the caller */
    WF_RT_X86_FEATURES(DETECT, SUPPORTS)
#elif defined(__aarch64__)
#define UNTESTED(set)
    WF_RT_ARM_FEATURES(DETECT, UNTESTED)
#endif
    return features;
}

unsigned wf_rt_cpu_features(void)
{
    static const unsigned DETECTED = 1U << 31;
    static atomic_uint cached;
    unsigned features = atomic_load_explicit(&cached, memory_order_relaxed);
    if (!features)
        atomic_store_explicit(&cached, features = detect_features() | DETECTED, memory_order_relaxed);
    return features & ~DETECTED;
}

static bool serves(const wf_rt_variant *variant, const wf_rt_request *request)
{
    for (int i = 0; i < variant->known_count; i++)
        if (request->slots[variant->known[i].slot].i != variant->known[i].value)
            return false;
    const Overlap *wanted = request->overlaps, *allowed = &variant->overlap;
    return request->overlap_count == variant->overlap_count &&
           (!variant->overlap_count ||
            (wanted->input == allowed->input && wanted->output == allowed->output && wanted->identical));
}

wf_status wf_rt_choose(const wf_rt_request *request, Mode mode, wf_rt_function **entry)
{
    const wf_rt_pipeline *pipeline = request->pipeline;
    *entry = pipeline->compile ? pipeline->compile(request, mode) : NULL;
    if (pipeline->compile)
        return *entry ? WF_OK : wf_last_status();

    const wf_rt_build *build = pipeline->builds;
    for (; build->cpu_features & ~wf_rt_cpu_features(); build++)
        if (build == &pipeline->builds[pipeline->build_count - 1])
            return wf_rt_set_error(WF_ERROR_TARGET, "this processor cannot run code for the target %s", build->target);
    for (int i = 0; i < build->count && !*entry; i++)
        if (build->variants[i].mode == mode && serves(&build->variants[i], request))
            *entry = build->variants[i].entry;
    if (*entry || mode == MODE_FAST)
        return WF_OK;
    /* Every build has a variant for any layout, so an overlap is the cause. */
    const Overlap *overlap = &request->overlaps[request->overlap_count - 1];
    return wf_rt_set_error(WF_ERROR_ARGUMENT,
                           "output %s overlaps input %s in a way that the pipeline was not compiled for; use another "
                           "buffer",
                           pipeline->parameters[overlap->output].about.name,
                           pipeline->parameters[overlap->input].about.name);
}
