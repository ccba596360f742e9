/* The version, the last error, and facts about types. */
#include "runtime/error.h"
#include "runtime/types.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/runtime.h>

static _Thread_local wf_status last_status;
static _Thread_local char last_message[WF_RT_MESSAGE_SIZE];

const char *wf_version(void)
{
    return WF_VERSION;
}

void wf_free(void *text)
{
    free(text);
}

wf_status wf_rt_set_error(wf_status status, const char *format, ...)
{
    char message[WF_RT_MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    memcpy(last_message, message, strlen(message) + 1);
    last_status = status;
    return status;
}

wf_status wf_rt_refuse_null(const char *format, ...)
{
    static const char joint[] = "; the failure before that: ";
    char message[WF_RT_MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    /* A null that is passed along keeps only the first cause. */
    const char *earlier = strstr(last_message, joint);
    return wf_rt_set_error(WF_ERROR_ARGUMENT, "%s%s%s", message, earlier || !*last_message ? "" : joint,
                           earlier ? earlier : last_message);
}

const char *wf_last_error(void)
{
    return last_message;
}

wf_status wf_last_status(void)
{
    return last_status;
}

const char *wf_status_name(wf_status status)
{
#define NAMED(name) \
    case name: return #name
    switch (status) {
        NAMED(WF_OK);
        NAMED(WF_ERROR_MEMORY);
        NAMED(WF_ERROR_ARGUMENT);
        NAMED(WF_ERROR_SYNTAX);
        NAMED(WF_ERROR_DEFINITION);
        NAMED(WF_ERROR_SCHEDULE);
        NAMED(WF_ERROR_BOUNDS);
        NAMED(WF_ERROR_REQUIRE);
        NAMED(WF_ERROR_FILE);
        NAMED(WF_ERROR_TARGET);
        NAMED(WF_ERROR_LIMIT);
        NAMED(WF_ERROR_INTERNAL);
        NAMED(WF_ERROR_DEVICE);
    }
#undef NAMED
    return "an unknown status";
}

const char *wf_type_name(wf_type type)
{
    return is_public_type(type) ? type_info(type)->name : NULL;
}

size_t wf_type_size(wf_type type)
{
    return is_public_type(type) ? (size_t)(type_info(type)->bits + 7) / 8 : 0;
}
