/* The per-thread last error, which wf_last_error() and wf_last_status() read. */
#ifndef WEFT_RUNTIME_ERROR_H
#define WEFT_RUNTIME_ERROR_H

#include <weft/base.h>

/* Longer messages are cut. */
enum { WF_RT_MESSAGE_SIZE = 1024 };

/* Returns the status. wf_last_error() may be one of the values. */
WF_API wf_status wf_rt_set_error(wf_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* WF_ERROR_ARGUMENT, for a null that a failed call may have returned. The message keeps that call's. */
WF_API wf_status wf_rt_refuse_null(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
