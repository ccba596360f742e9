/* Chooses tiles that fit the memory, and runs them in turn. */
#include "runtime/error.h"
#include "runtime/sized.h"
#include "tiles/parts.h"

#include <math.h>
#include <weft/runtime.h>

enum {
    SAMPLES = 5,       /* tiles that stand for all, while the search goes on */
    MOST_TRIES = 4096, /* for a step that the schedule's alignments allow */
    CALL_BYTES = 4096  /* that could be read in the time of one more call */
};

/* Halving the tiles must save at least this much of the memory. */
static const double LEAST_SAVING = 0.02;

typedef struct Estimate {
    double memory;  /* of the tile that takes most */
    double traffic; /* of all tiles */
    int largest;    /* the argument that takes most there, or -1 for the stored Funcs */
    double largest_bytes;
} Estimate;

static double calls_for(const Whole *whole, const wf_region *need)
{
    wf_region part = wf_rt_npy_as_stored(&whole->header, need),
              all = wf_rt_npy_as_stored(&whole->header, &whole->header.region);
    double calls = whole->path != NULL;
    bool is_cut = false;
    for (int d = 0; d < whole->about->rank; d++) {
        calls *= is_cut ? part.extent[d] : 1;
        is_cut |= part.extent[d] < all.extent[d];
    }
    return calls;
}

/* An array in Fortran order is there twice while it is transposed. */
static Estimate estimate_tile(const Parts *parts)
{
    double working = parts->working_bytes;
    Estimate tile = {working, working, -1, working};
    for (int i = 0; i < parts->count; i++) {
        const Whole *whole = &parts->wholes[i];
        double bytes = bytes_over(whole, &parts->needs[i]) * (whole->header.is_fortran_order ? 2 : 1);
        tile.memory += bytes;
        tile.traffic += bytes + CALL_BYTES * calls_for(whole, &parts->needs[i]);
        if (bytes > tile.largest_bytes) {
            tile.largest = i;
            tile.largest_bytes = bytes;
        }
    }
    return tile;
}

static wf_status estimate_grid(Parts *parts, const Tiling *grid, bool is_thorough, Estimate *estimate)
{
    int64_t count = wf_rt_grid_count(grid), looks = is_thorough || count < SAMPLES ? count : SAMPLES;
    double traffic = 0;
    *estimate = (Estimate){0};
    for (int64_t i = 0; i < looks; i++) {
        wf_region box = wf_rt_grid_box(grid, looks == count ? i : (count - 1) * i / (looks - 1));
        if (wf_rt_parts_measure(parts, &box) != WF_OK)
            return wf_last_status();
        Estimate tile = estimate_tile(parts);
        *estimate = tile.memory > estimate->memory ? tile : *estimate;
        traffic += tile.traffic;
    }
    estimate->traffic = traffic * (double)count / (double)looks;
    return WF_OK;
}

/* Takes the longest step, of up to about half the present one, that the schedule accepts. */
static wf_status halve(Parts *parts, Tiling *grid, int dim, bool is_thorough, Estimate *estimate)
{
    wf_status status = WF_ERROR_BOUNDS;
    int32_t half = grid->step[dim] > 1 ? grid->step[dim] - grid->step[dim] / 2 : 0;
    for (int32_t step = half; status == WF_ERROR_BOUNDS && step > 0 && half - step < MOST_TRIES; step--) {
        grid->step[dim] = step;
        status = estimate_grid(parts, grid, is_thorough, estimate);
    }
    return status;
}

static wf_status refuse(const Parts *parts, const Estimate *best, double limit)
{
    const wf_parameter *largest = best->largest < 0 ? NULL : parts->wholes[best->largest].about;
    return wf_rt_set_error(WF_ERROR_MEMORY,
                           "no tile fits in %.0f bytes: however small it is, the pipeline needs %.0f of %s%s, and %.0f "
                           "in all",
                           limit, best->largest_bytes,
                           !largest                              ? "its stored Funcs"
                           : largest->kind == WF_PARAMETER_INPUT ? "input "
                                                                 : "output ",
                           largest ? largest->name : "", best->memory);
}

/* Halves the dimension that saves most memory for the least added reading. Of equals, the outermost. */
static wf_status shrink(Parts *parts, Tiling *grid, bool is_thorough, Estimate *estimate, double limit)
{
    const Tiling before = *grid;
    const Estimate old = *estimate;
    double best = INFINITY;
    for (int d = grid->rank - 1; d >= 0; d--) {
        Tiling trial = before;
        Estimate result = {0};
        wf_status status = halve(parts, &trial, d, is_thorough, &result);
        if (status != WF_OK && status != WF_ERROR_BOUNDS)
            return status;
        bool helps = status == WF_OK && (result.memory <= (1 - LEAST_SAVING) * old.memory || result.memory <= limit);
        if (helps && result.memory * result.traffic < best) {
            best = result.memory * result.traffic;
            *grid = trial;
            *estimate = result;
        }
    }
    return best < INFINITY ? WF_OK : refuse(parts, &old, limit);
}

/* Samples guide the search. If some other tile then turns out not to fit, it starts again and looks at all of them. */
static wf_status choose_grid(Parts *parts, double limit, bool is_thorough, Tiling *grid)
{
    Estimate estimate;
    *grid = parts->grid;
    wf_status status = estimate_grid(parts, grid, is_thorough, &estimate);
    while (status == WF_OK && estimate.memory > limit)
        status = shrink(parts, grid, is_thorough, &estimate, limit);
    if (status != WF_OK || is_thorough ||
        (estimate_grid(parts, grid, true, &estimate) == WF_OK && estimate.memory <= limit))
        return status;
    return choose_grid(parts, limit, true, grid);
}

static wf_status run_tile(Parts *parts, const Tiling *grid, int64_t index)
{
    wf_region box = wf_rt_grid_box(grid, index), share;
    wf_status status = wf_rt_parts_measure(parts, &box);
    for (int i = 0; status == WF_OK && i < parts->first_output; i++)
        if (parts->wholes[i].path)
            status = read_part(&parts->wholes[i], &parts->needs[i], &parts->buffers[i]);
    if (status == WF_OK)
        status = wf_rt_parts_compute(parts);
    for (int i = parts->first_output; status == WF_OK && i < parts->count; i++)
        if (wf_rt_grid_share(grid, &box, &parts->wholes[i], &share))
            status = wf_rt_write_part(&parts->wholes[i], &share, parts->buffers[i]);
    free_buffers(parts);
    /* The next tile's blocks may have other sizes, and would then come on top of these. */
    wf_pool_clear();
    return status;
}

static wf_status report(const wf_tiled_options *options, int64_t done, int64_t count)
{
    wf_status status = options->hook ? options->hook(options->user, done, count) : WF_OK;
    return status == WF_OK
               ? WF_OK
               : wf_rt_set_error(status, "stopped after %lld of %lld tiles", (long long)done, (long long)count);
}

static wf_status run_tiles(Parts *parts, const wf_tiled_options *options)
{
    Tiling grid;
    if (choose_grid(parts, (double)(options->memory_bytes ? options->memory_bytes : WF_DEFAULT_TILED_BYTES), false,
                    &grid) ||
        wf_rt_parts_create_outputs(parts))
        return wf_last_status();
    int64_t count = wf_rt_grid_count(&grid);
    for (int64_t i = 0; i < count; i++)
        if (report(options, i, count) || run_tile(parts, &grid, i))
            return wf_last_status();
    wf_status status = report(options, count, count);
    return status == WF_OK ? wf_rt_parts_publish_outputs(parts) : status;
}

wf_status wf_run_tiled_sized(wf_pipeline *pipeline, const wf_file_argument *arguments, int count,
                             const wf_tiled_options *given, size_t size)
{
    wf_tiled_options options;
    if (READ_SIZED(wf_tiled_options, &options, given, size) != WF_OK)
        return wf_last_status();
    Parts parts;
    wf_status status = wf_rt_parts_open(&parts, pipeline, arguments, count);
    if (status == WF_OK)
        status = run_tiles(&parts, &options);
    wf_rt_parts_close(&parts);
    return status;
}
