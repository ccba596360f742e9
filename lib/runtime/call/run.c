#include "runtime/run.h"

#include "runtime/observe/profile.h"

#include <stdarg.h>
#include <stdio.h>

void wf_rt_run_begin(wf_rt_run *run, const void *owner)
{
    run->owner = owner;
    atomic_init(&run->status, WF_OK);
    run->progress = (wf_rt_event){0};
    atomic_init(&run->lanes, NULL);
    run->device_blocks = NULL;
    run->loans = NULL;
    run->recording = NULL;
    atomic_init(&run->shelves_state, 0);
}

wf_status wf_rt_run_end(wf_rt_run *run, int32_t status)
{
    wf_rt_run_note(run, status);
    if (atomic_load(&run->lanes) || run->loans)
        wf_rt_end_device_work(run);
    wf_rt_release_all(run);
    if (run->recording)
        wf_rt_free_recording(run->recording);
    int32_t first = wf_rt_status(run);
    if (first == WF_OK)
        return WF_OK;
    wf_rt_unlock_all(run);
    return first < 0 ? WF_OK : wf_rt_set_error((wf_status)first, "%s", run->message);
}

int32_t wf_rt_status(wf_rt_run *run)
{
    return atomic_load(&run->status);
}

int32_t wf_rt_call(wf_rt_run *run, wf_rt_function *body, const wf_rt_slot *slots)
{
    return body(run, slots, 0);
}

int32_t wf_rt_run_fail(wf_rt_run *run, wf_status status, const char *format, ...)
{
    int32_t first = WF_OK;
    if (!atomic_compare_exchange_strong(&run->status, &first, (int32_t)status))
        return first;
    /* Nobody reads the message until all of the run's threads have finished. */
    va_list values;
    va_start(values, format);
    vsnprintf(run->message, sizeof run->message, format, values);
    va_end(values);
    wf_rt_notify(&run->progress, WF_RT_EVERYONE);
    return (int32_t)status;
}

void wf_rt_run_note(wf_rt_run *run, int32_t status)
{
    if (status != WF_OK && status != WF_RT_CHECKED)
        wf_rt_run_fail(run, (wf_status)status, "the pipeline failed with %s",
                       status < 0 ? "unsuited arguments" : wf_status_name((wf_status)status));
}
