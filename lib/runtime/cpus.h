#ifndef WEFT_RUNTIME_CPUS_H
#define WEFT_RUNTIME_CPUS_H

/* WEFT_THREADS, or else the CPUs that the process may use; from 1 to WF_MAX_THREADS. */
int wf_rt_default_thread_count(void);

#endif
