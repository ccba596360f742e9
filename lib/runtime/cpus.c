#include "runtime/cpus.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/runtime.h>

/* The whole CPUs that cover a container's share of time, or 0 if it has no quota. */
static long quota(void)
{
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return 0;
    char line[64], *rest = line;
    long allowed = fgets(line, sizeof line, file) ? strtol(line, &rest, 10) : 0;
    fclose(file);
    long period = allowed > 0 ? strtol(rest, NULL, 10) : 0;
    return period > 0 ? (allowed + period - 1) / period : 0;
}

static long usable_cpus(void)
{
    cpu_set_t set;
    long cpus = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
    long limit = quota();
    return limit > 0 && limit < cpus ? limit : cpus;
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
