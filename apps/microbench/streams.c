/* The plans that run once through their arrays. */
#include "bench.h"

#include <string.h>

enum { SPARSE_BLOCK = 8 };

static bool is_kind(const Case *chosen, const char *kind)
{
    return strcmp(chosen->plan->name, kind) == 0 || has_tag(chosen, "kernel", kind);
}

static int32_t length_of(const Trial *trial, int arrays)
{
    return (int32_t)(footprint(trial->chosen) / arrays / (int64_t)wf_type_size(trial->type));
}

static double first_input(const Trial *trial, int i, int j)
{
    (void)trial, (void)j;
    return 1 + i % 7;
}

static double second_input(const Trial *trial, int i, int j)
{
    return 2 * first_input(trial, i + 3, j);
}

/* Their least, their `and` and their `or` are all different, and one element decides each. */
static double terms(const Trial *trial, int i, int j)
{
    (void)j;
    return i == 5 ? 4 : i == length_of(trial, 1) - 1 ? 9 : 5;
}

static void define_reduction(Trial *trial, const char *operation)
{
    add_array(trial, "x", length_of(trial, 1), 0, terms);
    add_array(trial, "s", 0, 0, NULL);
    wf_parse(trial->wf, "rdom r(0, x.width());");
    wf_parse(trial->wf, strcmp(operation, "min") == 0   ? "s() = 100; s() = min(s(), x(r));"
                        : strcmp(operation, "and") == 0 ? "s() = -1; s() = s() & (x(r) | 2);"
                        : strcmp(operation, "or") == 0  ? "s() = 0; s() = s() | x(r);"
                                                        : "s() = 0; s() += x(r);");
}

static void define_fill(Trial *trial)
{
    int32_t length = length_of(trial, 1);
    if (!has_tag(trial->chosen, "container", "sparse")) {
        add_array(trial, "z", length, 0, first_input);
        wf_parsef(trial->wf, "z(i) = %s(0.7);", wf_type_name(trial->type));
        return;
    }
    wf_layout_options blocks = {.levels = {{WF_POINTER, {length / SPARSE_BLOCK}}, {WF_DENSE, {SPARSE_BLOCK}}}};
    add_field(trial, "z", wf_layout_new(trial->queue, &blocks), first_input);
    wf_active(wf_func_find(trial->wf, "z"), "cell");
    wf_parsef(trial->wf, "z(cell) = %s(0.7);", wf_type_name(trial->type));
}

static void define_stream(Trial *trial)
{
    const Case *chosen = trial->chosen;
    if (is_kind(chosen, "fill")) {
        define_fill(trial);
    } else if (is_kind(chosen, "sum") || is_kind(chosen, "atomic_ops")) {
        define_reduction(trial, tag(chosen, "operation"));
    } else {
        bool is_saxpy = is_kind(chosen, "saxpy");
        int32_t length = length_of(trial, 2 + is_saxpy) / 16 * 16;
        add_array(trial, "x", length, 0, first_input);
        if (is_saxpy)
            add_array(trial, "y", length, 0, second_input);
        add_array(trial, "z", length, 0, NULL);
        wf_parse(trial->wf, is_saxpy ? "z(i) = 17 * x(i) + y(i);" : "z(i) = x(i);");
    }
}

static double stream_result(const Trial *trial, int i, int j)
{
    const Case *chosen = trial->chosen;
    if (is_kind(chosen, "fill"))
        return trial->type < WF_F32 ? 0 : 0.7;
    if (is_kind(chosen, "memcpy"))
        return first_input(trial, i, j);
    if (is_kind(chosen, "saxpy"))
        return 17 * first_input(trial, i, j) + second_input(trial, i, j);
    return has_tag(chosen, "operation", "min")   ? 4
           : has_tag(chosen, "operation", "and") ? 2
           : has_tag(chosen, "operation", "or")  ? 13
                                                 : 5.0 * length_of(trial, 1) + 3;
}

static bool suits_type(const Case *chosen)
{
    return tag(chosen, "type")[0] == 'i' || has_tag(chosen, "operation", "add") || has_tag(chosen, "operation", "min");
}

const Plan memory_bound_plan = {
    "memory_bound",
    {{"kernel", {"fill", "saxpy", "sum"}},
     CONTAINER_AXIS,
     TYPE_AXIS,
     {"size", {"4KiB", "16KiB", "64KiB", "256KiB", "1MiB", "4MiB", "16MiB", "64MiB", "256MiB"}}},
    NULL,
    define_stream,
    stream_result,
    1e-4};
const Plan fill_plan = {"fill",        {{"container", {"field", "buffer", "sparse"}}, TYPE_AXIS, SIZE_AXIS},
                        NULL,          define_stream,
                        stream_result, 1e-7};
const Plan memcpy_plan = {
    "memcpy",      {CONTAINER_AXIS, TYPE_AXIS, {"size", {"16KiB", "256KiB", "4MiB", "64MiB", "256MiB"}}},
    NULL,          define_stream,
    stream_result, 0};
const Plan saxpy_plan = {"saxpy", {CONTAINER_AXIS, TYPE_AXIS, SIZE_AXIS}, NULL, define_stream, stream_result, 0};
const Plan atomic_plan = {
    "atomic_ops",  {{"operation", {"add", "min", "and", "or"}}, CONTAINER_AXIS, TYPE_AXIS, SIZE_AXIS},
    suits_type,    define_stream,
    stream_result, 1e-4};
