/* The plans of four-point stencils. A rim of one block stays 0, so that no access leaves an array. */
#include "bench.h"

#include <math.h>

enum { BLOCK = 8, LARGE_SIDE = 16384, LARGE_BLOCK = 16 };

/* Of what is inside the rim. */
static int32_t side_of(const Trial *trial)
{
    int64_t cells = footprint(trial->chosen) / 2 / (int64_t)wf_type_size(trial->type);
    return (int32_t)sqrt((double)cells) / BLOCK * BLOCK;
}

static bool is_inner(const Trial *trial, int i, int j)
{
    int end = trial->arrays[0].region.extent[0] - BLOCK;
    return i >= BLOCK && j >= BLOCK && i < end && j < end;
}

static double source(const Trial *trial, int i, int j)
{
    return is_inner(trial, i, j) ? 1 + (i + 3 * j) % 5 : 0;
}

static double neighbours(const Trial *trial, Formula *values, int i, int j)
{
    return values(trial, i - 1, j) + values(trial, i + 1, j) + values(trial, i, j - 1) + values(trial, i, j + 1);
}

static double stencil_result(const Trial *trial, int i, int j)
{
    if (has_tag(trial->chosen, "access", "scatter"))
        return trial->launches * neighbours(trial, source, i, j);
    return is_inner(trial, i, j) ? neighbours(trial, source, i, j) : 0;
}

static void define_gather(Trial *trial)
{
    wf_parse(trial->wf, "y(r.x, r.y) = x(r.x - 1, r.y) + x(r.x + 1, r.y) + x(r.x, r.y - 1) + x(r.x, r.y + 1);");
    if (has_tag(trial->chosen, "block_local", "yes"))
        wf_parse(trial->wf, trial->is_on_gpu
                                ? "x.in().compute_at(y, r.block).gpu_threads(i, j);"
                                : "x.in().compute_at(y, r.block).align_bounds(i, 8).vectorize(i, 8).unroll(i);");
}

static void define_scatter(Trial *trial)
{
    wf_parse(trial->wf, "let here = x(r.x, r.y); y(r.x - 1, r.y) += here; y(r.x + 1, r.y) += here;"
                        "y(r.x, r.y - 1) += here; y(r.x, r.y + 1) += here;");
    for (int i = 0; i < 4 && has_tag(trial->chosen, "block_local", "yes"); i++)
        wf_parsef(trial->wf, "y.update(%d).reduce_per_block();", i);
}

static wf_layout *blocks_of(Trial *trial, int32_t side, int32_t block)
{
    return wf_layout_new(trial->queue, &(wf_layout_options){.levels = {{WF_POINTER, {side / block, side / block}},
                                                                       {WF_DENSE, {block, block}}}});
}

static void define_stencil(Trial *trial)
{
    int32_t inner = side_of(trial), side = inner + 2 * BLOCK;
    bool scatters = has_tag(trial->chosen, "access", "scatter");
    if (has_tag(trial->chosen, "container", "sparse")) {
        wf_layout *layout = blocks_of(trial, side, BLOCK);
        add_field(trial, "x", layout, source);
        /* In the same layout, a scatter would widen its own domain with each launch. */
        add_field(trial, "y", scatters ? blocks_of(trial, side, BLOCK) : layout, NULL);
        wf_active(wf_func_find(trial->wf, "x"), "r");
    } else {
        add_array(trial, "x", side, side, source);
        add_array(trial, "y", side, side, NULL);
        wf_rdom_new(trial->wf, "r", BLOCK, inner, BLOCK, inner);
    }
    (scatters ? define_scatter : define_gather)(trial);
}

static bool has_blocks_if_local(const Case *chosen)
{
    return has_tag(chosen, "container", "sparse") || has_tag(chosen, "block_local", "no");
}

const Plan stencil_plan = {"stencil_2d",
                           {{"access", {"gather", "scatter"}},
                            {"container", {"field", "buffer", "sparse"}},
                            {"block_local", {"no", "yes"}},
                            TYPE_AXIS,
                            SIZE_AXIS},
                           has_blocks_if_local,
                           define_stencil,
                           stencil_result,
                           0};

/* One block in a hundred, strewn all over. */
static double scattered(const Trial *trial, int i, int j)
{
    (void)trial;
    uint32_t block = (uint32_t)(j / LARGE_BLOCK * LARGE_SIDE + i / LARGE_BLOCK) * 2654435761U;
    bool is_inside = i >= 0 && j >= 0 && i < LARGE_SIDE && j < LARGE_SIDE;
    return is_inside && (block ^ block >> 15) * 2246822519U < UINT32_MAX / 100 ? 1 + (i + j) % 3 : 0;
}

static double occupancy_result(const Trial *trial, int i, int j)
{
    return has_tag(trial->chosen, "container", "field") || scattered(trial, i, j) > 0
               ? neighbours(trial, scattered, i, j)
               : 0;
}

static void define_occupancy(Trial *trial)
{
    wf_layout *layout =
        has_tag(trial->chosen, "container", "sparse")
            ? blocks_of(trial, LARGE_SIDE, LARGE_BLOCK)
            : wf_layout_new(trial->queue, &(wf_layout_options){.levels = {{WF_DENSE, {LARGE_SIDE, LARGE_SIDE}}}});
    add_field(trial, "x", layout, scattered);
    wf_layout_usage usage = {0};
    trial->has_failed |= wf_layout_get_usage(layout, &usage) != WF_OK;
    trial->chosen->field_bytes = usage.bytes;
    add_field(trial, "y", layout, NULL);
    trial->chosen->bytes = 2 * usage.active_cells * (int64_t)wf_type_size(trial->type);
    wf_active(wf_func_find(trial->wf, "x"), "r");
    define_gather(trial);
}

const Plan occupancy_plan = {
    "occupancy", {{"container", {"field", "sparse"}}, {"type", {"f32"}}}, NULL, define_occupancy, occupancy_result, 0};
