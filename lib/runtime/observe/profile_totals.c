/* Each profiled pipeline's sums over its runs. They are kept here, because an object file's pipeline is constant. */
#include "runtime/observe/profile.h"

#include <stdlib.h>
#include <string.h>
#include <weft/profile.h>

typedef struct Totals {
    struct Totals *next;
    const void *owner;
    char *names;
    uint64_t runs;
    int64_t nanoseconds;
    int func_count;
    wf_rt_tally total, funcs[];
} Totals;

static Totals *all_totals;

static Totals **link_to(const void *owner)
{
    Totals **link = &all_totals;
    while (*link && (*link)->owner != owner)
        link = &(*link)->next;
    return link;
}

static void drop(const void *owner)
{
    Totals **link = link_to(owner), *totals = *link;
    if (totals)
        *link = totals->next;
    free(totals);
}

/* A library that is loaded where another was can give an owner other Funcs. */
static Totals *totals_for(const void *owner, const wf_rt_recording *recording)
{
    Totals *totals = *link_to(owner);
    if (totals && strcmp(totals->names, recording->names) == 0)
        return totals;
    drop(owner);
    size_t names_size = strlen(recording->names) + 1;
    totals = calloc(1, sizeof *totals + (size_t)recording->func_count * sizeof(wf_rt_tally) + names_size);
    if (!totals)
        return NULL;
    totals->owner = owner;
    totals->func_count = recording->func_count;
    totals->names = memcpy(totals->funcs + totals->func_count, recording->names, names_size);
    return *link_to(owner) = totals;
}

static void add_tally(wf_rt_tally *sum, const wf_rt_tally *part)
{
    sum->samples += part->samples;
    sum->thread_samples += part->thread_samples;
    sum->computed += part->computed;
    sum->needed += part->computed > 0 ? part->needed : 0;
    sum->allocations += part->allocations;
    if (part->peak_bytes > sum->peak_bytes)
        sum->peak_bytes = part->peak_bytes;
    if (part->stack_bytes > sum->stack_bytes)
        sum->stack_bytes = part->stack_bytes;
    sum->timed_with = part->timed_with;
}

bool wf_rt_add_to_totals(const void *owner, const wf_rt_recording *recording, int64_t nanoseconds)
{
    wf_rt_enter(WF_RT_PROFILES_MUTEX);
    Totals *totals = totals_for(owner, recording);
    if (totals) {
        totals->runs++;
        totals->nanoseconds += nanoseconds;
        add_tally(&totals->total, &recording->total);
        for (int i = 0; i < totals->func_count; i++)
            add_tally(&totals->funcs[i], &recording->funcs[i]);
    }
    wf_rt_leave(WF_RT_PROFILES_MUTEX);
    return totals != NULL;
}

static wf_profile_row row_of(const Totals *totals, const wf_rt_tally *tally, const char *name)
{
    double runs = (double)totals->runs, samples = totals->total.samples;
    double share = tally == &totals->total ? 1 : samples > 0 ? tally->samples / samples : 0;
    return (wf_profile_row){.name = name,
                            .ms = share * (double)totals->nanoseconds / 1e6 / runs,
                            .share = share,
                            .threads = tally->samples > 0 ? (double)tally->thread_samples / tally->samples : 0,
                            .computed = tally->computed / runs,
                            .needed = tally->needed / runs,
                            .allocations = (double)tally->allocations / runs,
                            .peak_bytes = (uint64_t)tally->peak_bytes,
                            .stack_bytes = (uint64_t)tally->stack_bytes};
}

static void fill_profile(wf_profile *profile, const Totals *totals, wf_profile_row *rows, char *names)
{
    *profile = (wf_profile){.runs = totals->runs,
                            .samples = (uint64_t)totals->total.samples,
                            .total = row_of(totals, &totals->total, "(all)"),
                            .funcs = rows};
    for (int i = 0; i < totals->func_count; i++) {
        rows[i] = row_of(totals, &totals->funcs[i], strsep(&names, " "));
        profile->total.computed += rows[i].computed;
        profile->total.needed += rows[i].needed;
        profile->total.stack_bytes += rows[i].stack_bytes;
    }
    for (int i = 0; i < totals->func_count; i++) {
        int64_t other = totals->funcs[i].timed_with;
        rows[i].timed_with = other == i || other == WF_RT_NO_FUNC ? NULL : rows[other].name;
    }
    for (int i = 0; i < totals->func_count; i++)
        if (totals->funcs[i].timed_with != WF_RT_NO_FUNC)
            rows[profile->func_count++] = rows[i];
}

wf_profile *wf_profile_new(const wf_pipeline *pipeline)
{
    if (!pipeline) {
        wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_profile_new: the pipeline is null");
        return NULL;
    }
    wf_rt_enter(WF_RT_PROFILES_MUTEX);
    const Totals *totals = *link_to(pipeline);
    size_t count = totals ? (size_t)totals->func_count : 0, names_size = totals ? strlen(totals->names) + 1 : 0;
    wf_profile *profile = calloc(1, sizeof *profile + count * sizeof(wf_profile_row) + names_size);
    if (!profile) {
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a profile");
    } else if (totals) {
        wf_profile_row *rows = (wf_profile_row *)(profile + 1);
        fill_profile(profile, totals, rows, memcpy(rows + count, totals->names, names_size));
    } else {
        profile->total.name = "(all)";
    }
    wf_rt_leave(WF_RT_PROFILES_MUTEX);
    return profile;
}

void wf_profile_free(wf_profile *profile)
{
    free(profile);
}

void wf_profile_clear(const wf_pipeline *pipeline)
{
    wf_rt_enter(WF_RT_PROFILES_MUTEX);
    drop(pipeline);
    wf_rt_leave(WF_RT_PROFILES_MUTEX);
}
