#ifndef WEFT_RUNTIME_CPUS_H
#define WEFT_RUNTIME_CPUS_H

/* WEFT_THREADS, or else the CPUs that the process may use; from 1 to WF_MAX_THREADS. */
int wf_rt_default_thread_count(void);

/* The whole CPUs that cover the least quota of time along the process's cgroups, or 0 if there is none. It is given the
 * paths of /proc/self/cgroup and /sys/fs/cgroup. */
long wf_rt_cpu_quota(const char *membership, const char *mount);

#endif
