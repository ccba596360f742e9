/* The text of `print`, and of the errors that generated code reports. */
#include "runtime/half.h"
#include "runtime/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/runtime.h>

enum { NUMBER_SIZE = 32 };

static wf_print_hook *print_hook;
static void *print_user;

void wf_set_print(wf_print_hook *hook, void *user)
{
    print_hook = hook;
    print_user = user;
}

static bool reads_back(const char *text, wf_type type, double value)
{
    double read = strtod(text, NULL);
    return value == (type == WF_F16 ? wf_rt_half_value(wf_rt_half_bits(read)) : type == WF_F32 ? (float)read : read);
}

/* Uses few digits, but enough to tell the value from its neighbours. */
static void write_float(char *text, wf_type type, double value)
{
    for (int digits = type == WF_F16 ? 4 : 6; digits <= 17; digits++) {
        snprintf(text, NUMBER_SIZE, "%.*g", digits, __builtin_isnan(value) ? __builtin_nan("") : value);
        if (reads_back(text, type, value))
            return;
    }
}

static void write_number(char *text, wf_type type, wf_rt_slot slot)
{
    wf_scalar value = {.i64 = slot.i};
    switch (type) {
    case WF_BOOL: snprintf(text, NUMBER_SIZE, "%s", value.u8 & 1 ? "true" : "false"); break;
    case WF_U8: snprintf(text, NUMBER_SIZE, "%d", value.u8); break;
    case WF_U16: snprintf(text, NUMBER_SIZE, "%d", value.u16); break;
    case WF_U32: snprintf(text, NUMBER_SIZE, "%" PRIu32, value.u32); break;
    case WF_U64: snprintf(text, NUMBER_SIZE, "%" PRIu64, value.u64); break;
    case WF_I8: snprintf(text, NUMBER_SIZE, "%d", value.i8); break;
    case WF_I16: snprintf(text, NUMBER_SIZE, "%d", value.i16); break;
    case WF_I32: snprintf(text, NUMBER_SIZE, "%" PRId32, value.i32); break;
    case WF_I64: snprintf(text, NUMBER_SIZE, "%" PRId64, value.i64); break;
    case WF_F16: write_float(text, type, wf_rt_half_value(value.f16)); break;
    case WF_F32: write_float(text, type, value.f32); break;
    case WF_F64: write_float(text, type, value.f64); break;
    }
}

/* Like snprintf, writes what fits and returns the whole length. */
static size_t expand(char *text, size_t size, const char *format, const wf_rt_slot *values)
{
    size_t length = 0;
    for (const char *at = format; *at; at++) {
        char piece[NUMBER_SIZE] = {*at};
        if (*at == '%' && at[1] && *++at != '%')
            write_number(piece, (wf_type)(*at - 'a'), *values++);
        for (const char *letter = piece; *letter; letter++, length++)
            if (length + 1 < size)
                text[length] = *letter;
    }
    text[length < size ? length : size - 1] = '\0';
    return length;
}

int32_t wf_rt_fail(wf_rt_run *run, int64_t status, const char *format, const wf_rt_slot *values)
{
    char message[WF_RT_MESSAGE_SIZE];
    expand(message, sizeof message, format, values);
    return wf_rt_run_fail(run, (wf_status)status, "%s", message);
}

int32_t wf_rt_print(wf_rt_run *run, const char *format, const wf_rt_slot *values)
{
    char nothing;
    size_t length = expand(&nothing, 1, format, values);
    char *text = calloc(length + 2, 1);
    if (!text)
        return wf_rt_run_fail(run, WF_ERROR_MEMORY, "out of memory for the text of a print");
    expand(text, length + 1, format, values);
    if (length == 0 || text[length - 1] != '\n')
        text[length] = '\n';
    if (print_hook)
        print_hook(print_user, text);
    else
        fputs(text, stderr);
    free(text);
    return WF_OK;
}
