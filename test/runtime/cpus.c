/* CPU quotas, read from folders that stand for the system's. */
#include "runtime/threads.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/weft-cpus-XXXXXX";

static void enter_folder(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(cpus, .init = enter_folder, .fini = remove_folder);

static void put(const char *path, const char *text)
{
    char parent[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, S_IRWXU);
    }
    FILE *file = fopen(path, "we");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static long quota_of(const char *membership)
{
    put("cgroup", membership);
    return wf_rt_cpu_quota("cgroup", "fs");
}

Test(cpus, version_2_has_the_least_quota_along_the_path)
{
    put("fs/a/cpu.max", "250000 100000\n");
    put("fs/a/b/cpu.max", "max 100000\n");
    put("fs/a/b/c:d/cpu.max", "800000 100000\n");
    put("fs/a/b/e/cpu.max", "5000 100000\n");
    put("fs/free/cpu.max", "max 100000\n");
    cr_expect_eq(quota_of("0::/a/b/c:d\n"), 3);
    cr_expect_eq(quota_of("0::/a/b/e\n"), 1);
    cr_expect_eq(quota_of("0::/free\n"), 0);
    cr_expect_eq(quota_of("0::/\n"), 0);
}

Test(cpus, version_1_has_it_in_the_hierarchy_of_the_cpu_controller)
{
    put("fs/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("fs/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("fs/cpu,cpuacct/job/cpu.cfs_quota_us", "100000\n");
    put("fs/cpu,cpuacct/job/cpu.cfs_period_us", "50000\n");
    put("fs/cpu,cpuacct/job/step/cpu.cfs_quota_us", "-1\n");
    cr_expect_eq(quota_of("5:cpuset:/\n4:cpu,cpuacct:/job/step\n1:name=systemd:/x\n0::/x\n"), 2);
    cr_expect_eq(quota_of("5:cpuset:/job\n4:cpu,cpuacct:/\n"), 0);
}

Test(cpus, a_container_sees_only_its_own_part)
{
    put("fs/cpu/cpu.cfs_quota_us", "400000\n");
    put("fs/cpu/cpu.cfs_period_us", "100000\n");
    put("fs/cpu/inner/cpu.cfs_quota_us", "150000\n");
    put("fs/cpu/inner/cpu.cfs_period_us", "100000\n");
    cr_expect_eq(quota_of("3:cpuacct,cpu:/docker/12ab\n"), 4);
    cr_expect_eq(quota_of("3:cpuacct,cpu:/docker/12ab/inner\n"), 2);
}

Test(cpus, without_a_path_there_is_only_the_top)
{
    cr_expect_eq(wf_rt_cpu_quota("missing", "fs"), 0);
    put("fs/cpu.max", "600000 100000\n");
    cr_expect_eq(wf_rt_cpu_quota("missing", "fs"), 6);
    cr_expect_eq(quota_of("nonsense\n0:\n"), 6);
}
