/* Targets by name, and what this machine can run. */
#include "runtime/call/features.h"
#include "support/text.h"
#include "targets/backend.h"

#include <string.h>

#if defined(__x86_64__)
static const char HOST_FAMILY[] = "x86_64-linux";
#elif defined(__aarch64__)
static const char HOST_FAMILY[] = "aarch64-linux";
#else
#error "Weft runs on x86-64 and AArch64"
#endif

#define AS_ROW(name, bit, word, sets, test) {word, WF_RT_##name},
static const struct {
    const char *word;
    unsigned bit;
} cpu_features[] = {WF_RT_CPU_FEATURES(AS_ROW, )}, features[] = {{"strict_float", FEATURE_STRICT_FLOAT},
                                                                 {"verify", FEATURE_VERIFY},
                                                                 {"unoptimized", FEATURE_UNOPTIMIZED},
                                                                 {"profile", FEATURE_PROFILE},
                                                                 {"trace", FEATURE_TRACE}};

#define EACH_IN_FAMILY(row, name) \
    for (const Processor *row = usual_processor(name); row->family && strcmp(row->family, name) == 0; row++)

const Processor *usual_processor(const char *family)
{
    const Processor *row = processors;
    while (row->family && strcmp(row->family, family) != 0)
        row++;
    return row;
}

static bool runs_here(const Processor *cpu)
{
    return strcmp(cpu->family, HOST_FAMILY) == 0 && !(cpu->cpu_features & ~wf_rt_cpu_features());
}

bool target_runs_here(const Target *target)
{
    return target_is_interpreted(target) || runs_here(target->cpu);
}

Target host_target(void)
{
    Target host = {.cpu = usual_processor(HOST_FAMILY), .is_host = true};
    EACH_IN_FAMILY(row, HOST_FAMILY)
    host.cpu = runs_here(row) ? row : host.cpu;
    return host;
}

/* The least of its family that has that feature too, or null. */
static const Processor *with_feature(const Processor *cpu, unsigned feature)
{
    EACH_IN_FAMILY(row, cpu->family)
    if (!((cpu->cpu_features | feature) & ~row->cpu_features))
        return row;
    return NULL;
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

static const Processor *take_family(const char **rest, bool is_gpu, Text *known)
{
    for (const Processor *row = processors; row->family; row++)
        if (row == usual_processor(row->family) && (row->api != 0) == is_gpu &&
            (offer(rest, row->family, known) || take(rest, row->alias)))
            return row;
    return NULL;
}

static Target take_system(Arena *arena, const char **rest)
{
    Text known = {.arena = arena};
    Target host = host_target();
    if (offer(rest, "host", &known))
        return host;
    const Processor *cpu = take_family(rest, false, &known);
    if (cpu)
        return (Target){.cpu = cpu};
    host.gpu = take_family(rest, true, &known);
    if (!host.gpu)
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "unknown target '%.100s'; a target starts with one of: %s", *rest,
                   text_string(&known));
    return host;
}

static bool take_feature(const char **rest, Target *target, Text *known)
{
    for (int i = 0; i < COUNT_OF(cpu_features); i++) {
        const Processor *abler = with_feature(target->cpu, cpu_features[i].bit);
        if (abler && offer(rest, cpu_features[i].word, known)) {
            target->cpu = abler;
            return true;
        }
    }
    for (int i = 0; i < COUNT_OF(features); i++)
        if (offer(rest, features[i].word, known)) {
            target->features |= features[i].bit;
            return true;
        }
    if (!target->gpu)
        return !target_is_interpreted(target) && (target->gpu = take_family(rest, true, known));
    EACH_IN_FAMILY(row, target->gpu->family)
    if (row->model && offer(rest, row->model, known)) {
        target->gpu = row;
        return true;
    }
    return false;
}

Target target_parse(Arena *arena, const char *text)
{
    const char *rest = text ? text : "host";
    Target target = take_system(arena, &rest);
    while (*rest++ == '-') {
        Text known = {.arena = arena};
        if (!take_feature(&rest, &target, &known))
            arena_fail(arena, NOWHERE, WF_ERROR_TARGET,
                       "unknown feature '%.*s' in the target '%.100s'; its features are: %s",
                       (int)min64((int64_t)strcspn(rest, "-"), 100), rest, text, text_string(&known));
    }
    if (target_is_interpreted(&target) && target_has(&target, FEATURE_PROFILE | FEATURE_TRACE))
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET,
                   "the target interp ignores the schedule, so it has nothing to profile or trace");
    return target;
}
