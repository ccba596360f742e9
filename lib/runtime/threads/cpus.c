#include "runtime/threads.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/runtime.h>

/* The number at that place in the file's first line, or 0. */
static long read_number(const char *folder, const char *name, int place)
{
    char path[PATH_MAX], line[64], *word = line;
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    long number = 0;
    for (int i = fgets(line, sizeof line, file) ? place : -1; i >= 0; i--)
        number = strtol(word, &word, 10);
    fclose(file);
    return number;
}

/* Version 2 has "max" where there is no quota, and version 1 has -1. */
static long quota_of(const char *group)
{
    long allowed = read_number(group, "cpu.max", 0), period = read_number(group, "cpu.max", 1);
    if (allowed <= 0) {
        allowed = read_number(group, "cpu.cfs_quota_us", 0);
        period = read_number(group, "cpu.cfs_period_us", 0);
    }
    return allowed > 0 && period > 0 ? (allowed - 1) / period + 1 : 0;
}

static long tighter(long a, long b)
{
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* A container may have only its own part of the hierarchy mounted, so the path loses its first folders until it is
 * found. */
static long quota_along(const char *mount, const char *hierarchy, const char *path)
{
    char group[PATH_MAX];
    for (;; path = strchrnul(path + 1, '/')) {
        if (snprintf(group, sizeof group, "%s/%s%s", mount, hierarchy, path) < PATH_MAX && access(group, F_OK) == 0)
            break;
        if (!*path)
            return 0;
    }
    long least = quota_of(group);
    char *top = group + strlen(group) - strlen(path);
    for (char *slash; (slash = strrchr(top, '/'));) {
        *slash = '\0';
        least = tighter(least, quota_of(group));
    }
    return least;
}

static bool controls_cpu(const char *controllers)
{
    for (const char *name = controllers; (name = strstr(name, "cpu")); name++)
        if ((name == controllers || name[-1] == ',') && (name[3] == ',' || name[3] == '\0'))
            return true;
    return false;
}

/* A line is "ID:CONTROLLERS:PATH", with no controllers in version 2. */
long wf_rt_cpu_quota(const char *membership, const char *mount)
{
    long least = quota_of(mount);
    FILE *file = fopen(membership, "re");
    if (!file)
        return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *path = line;
        line[strcspn(line, "\n")] = '\0';
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (path && (!*controllers || controls_cpu(controllers)))
            least = tighter(least, quota_along(mount, controllers, path));
        if (path && controls_cpu(controllers))
            least = tighter(least, quota_along(mount, "cpu", path));
    }
    fclose(file);
    return least;
}

static long usable_cpus(void)
{
    cpu_set_t set;
    long cpus = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
    return tighter(cpus, wf_rt_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
}

static long requested_threads(void)
{
    const char *text = getenv("WEFT_THREADS");
    if (!text)
        return 0;
    char *rest;
    long count = strtol(text, &rest, 10);
    return *rest ? 0 : count;
}

int wf_rt_default_thread_count(void)
{
    long count = requested_threads();
    if (count < 1)
        count = usable_cpus();
    return count < 1 ? 1 : count > WF_MAX_THREADS ? WF_MAX_THREADS : (int)count;
}
