/* Targets by name, and what this machine can run. */
#include "runtime/call.h"
#include "support/text.h"
#include "targets/backend.h"

#include <string.h>

static const struct {
    const char *name, *alias;
    Arch arch;
} systems[] = {
    {"interp", NULL, ARCH_INTERP},
    {"x86_64-linux", "x86-64-linux", ARCH_X86_64},
    {"aarch64-linux", "arm-64-linux", ARCH_AARCH64},
};

static const struct {
    const char *name;
    unsigned features; /* with those that it implies */
    Arch only_on;      /* ARCH_INTERP for any */
} features[] = {
    {"sse41", FEATURE_SSE41, ARCH_X86_64},
    {"avx2", FEATURE_SSE41 | FEATURE_AVX2, ARCH_X86_64},
    {"avx512", FEATURE_SSE41 | FEATURE_AVX2 | FEATURE_AVX512, ARCH_X86_64},
    {"dot_product", FEATURE_DOT_PRODUCT, ARCH_AARCH64},
    {"strict_float", FEATURE_STRICT_FLOAT, ARCH_INTERP},
    {"verify", FEATURE_VERIFY, ARCH_INTERP},
    {"unoptimized", FEATURE_UNOPTIMIZED, ARCH_INTERP},
    {"profile", FEATURE_PROFILE, ARCH_INTERP},
    {"trace", FEATURE_TRACE, ARCH_INTERP},
};

static const char *const gpus[] = {[GPU_CUDA] = "cuda", [GPU_OPENCL] = "opencl"};

/* A driver compiles PTX for any later device too. */
enum { USUAL_CAPABILITY = 75 };
static const int capabilities[] = {60, 61, 70, 75, 80, 86, 87, 89, 90};

#if defined(__x86_64__)
static const Arch HOST_ARCH = ARCH_X86_64;
#elif defined(__aarch64__)
static const Arch HOST_ARCH = ARCH_AARCH64;
#else
#error "Weft runs on x86-64 and AArch64"
#endif

static Target host_target(void)
{
    unsigned has = wf_rt_cpu_features();
    return (Target){.arch = HOST_ARCH,
                    .is_host = true,
                    .features = (has & WF_RT_SSE41 ? FEATURE_SSE41 : 0U) | (has & WF_RT_AVX2 ? FEATURE_AVX2 : 0U) |
                                (has & WF_RT_AVX512 ? FEATURE_AVX512 : 0U) |
                                (has & WF_RT_DOT_PRODUCT ? FEATURE_DOT_PRODUCT : 0U)};
}

/* Steps over the word if it is a whole number of the text's parts. */
static bool take(const char **text, const char *word)
{
    size_t length = word ? strlen(word) : 0;
    if (!word || strncmp(*text, word, length) != 0 || ((*text)[length] != '\0' && (*text)[length] != '-'))
        return false;
    *text += length;
    return true;
}

/* The same, and it adds the word to those that a message lists. */
static bool offer(const char **text, const char *word, Text *known)
{
    text_add(known, "%s%s", known->length ? ", " : "", word);
    return take(text, word);
}

static bool take_gpu(const char **rest, Target *target, Text *known)
{
    for (Gpu gpu = GPU_CUDA; gpu <= GPU_OPENCL; gpu++)
        if (offer(rest, gpus[gpu], known)) {
            target->gpu = gpu;
            target->sm = gpu == GPU_CUDA ? USUAL_CAPABILITY : 0;
            return true;
        }
    return false;
}

static Target take_system(Arena *arena, const char **rest)
{
    Text known = {.arena = arena};
    Target host = host_target();
    if (offer(rest, "host", &known))
        return host;
    for (int i = 0; i < COUNT_OF(systems); i++)
        if (offer(rest, systems[i].name, &known) || take(rest, systems[i].alias))
            return (Target){.arch = systems[i].arch};
    if (take_gpu(rest, &host, &known))
        return host;
    arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "unknown target '%.100s'; a target starts with one of: %s", *rest,
               text_string(&known));
}

static void take_feature(Arena *arena, const char **rest, Target *target, const char *whole)
{
    Text known = {.arena = arena};
    for (int i = 0; i < COUNT_OF(features); i++)
        if ((features[i].only_on == ARCH_INTERP || features[i].only_on == target->arch) &&
            offer(rest, features[i].name, &known)) {
            target->features |= features[i].features;
            return;
        }
    if (target->arch != ARCH_INTERP && !target->gpu && take_gpu(rest, target, &known))
        return;
    for (int i = 0; target->gpu == GPU_CUDA && i < COUNT_OF(capabilities); i++)
        if (offer(rest, arena_format(arena, "sm_%d", capabilities[i]), &known)) {
            target->sm = capabilities[i];
            return;
        }
    int length = (int)strcspn(*rest, "-");
    arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "unknown feature '%.*s' in the target '%.100s'; its features are: %s",
               length < 100 ? length : 100, *rest, whole, text_string(&known));
}

Target target_parse(Arena *arena, const char *text)
{
    const char *rest = text ? text : "host";
    Target target = take_system(arena, &rest);
    while (*rest++ == '-')
        take_feature(arena, &rest, &target, text);
    if (target.arch == ARCH_INTERP && target_has(&target, FEATURE_PROFILE | FEATURE_TRACE))
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET,
                   "the target interp ignores the schedule, so it has nothing to profile or trace");
    return target;
}

bool target_runs_here(const Target *target)
{
    Target host = host_target();
    unsigned needed = target->features & (FEATURE_SSE41 | FEATURE_AVX2 | FEATURE_AVX512 | FEATURE_DOT_PRODUCT);
    return target->arch == ARCH_INTERP || (target->arch == host.arch && !(needed & ~host.features));
}
