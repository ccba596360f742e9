/* Which rank computes what, and which reads what. */
#include "ir/node.h"
#include "mpi/job.h"

#include <stdlib.h>

enum { MOST_TRIES = 4096 /* for a step that the schedule's alignments allow */ };

/* An inner dimension is slower to read in parts, so it must do this much better. */
static const double MARGIN = 0.9;

/* In elements, on the rank that has most. */
typedef struct Load {
    double inputs, outputs;
} Load;

static wf_status measure_grid(Parts *parts, const Tiling *grid, Load *most)
{
    *most = (Load){0};
    for (int64_t i = 0; i < wf_rt_grid_count(grid); i++) {
        wf_region box = wf_rt_grid_box(grid, i);
        if (wf_rt_parts_measure(parts, &box) != WF_OK)
            return wf_last_status();
        Load load = {0};
        for (int k = 0; k < parts->count; k++) {
            const Whole *whole = &parts->wholes[k];
            *(k < parts->first_output ? &load.inputs : &load.outputs) +=
                bytes_over(whole, &parts->needs[k]) / (double)wf_type_size(whole->about->type);
        }
        *most = load.inputs + load.outputs > most->inputs + most->outputs ? load : *most;
    }
    return WF_OK;
}

/* Takes the shortest step that the schedule accepts, of those that give no more boxes than ranks. */
static wf_status cut(Job *job, Tiling *grid, int dim, Load *load)
{
    wf_status status = WF_ERROR_BOUNDS;
    int32_t extent = grid->whole.extent[dim], even = (extent - 1) / job->size + 1;
    for (int32_t step = even; status == WF_ERROR_BOUNDS && step < extent && step - even < MOST_TRIES; step++) {
        grid->step[dim] = step;
        status = measure_grid(&job->parts, grid, load);
    }
    return status;
}

static wf_status refuse(const Parts *parts)
{
    const Whole *largest = parts->wholes;
    for (const Whole *input = parts->wholes; input < parts->wholes + parts->first_output; input++)
        if (bytes_over(input, &input->header.region) > bytes_over(largest, &largest->header.region))
            largest = input;
    return wf_rt_set_error(
        WF_ERROR_BOUNDS,
        "the pipeline cannot be divided: however its outputs are cut, a rank needs the whole of input "
        "%s; run it on one rank",
        largest->about->name);
}

/* Inputs that are small beside the outputs, such as tables, may go to every rank. */
wf_status divide_outputs(Job *job)
{
    Load undivided;
    job->grid = job->parts.grid;
    job->report.dimension = -1;
    if (measure_grid(&job->parts, &job->grid, &undivided) != WF_OK)
        return wf_last_status();
    Load best = undivided;
    for (int d = job->grid.rank - 1; d >= 0; d--) {
        Tiling trial = job->parts.grid;
        Load load = {0};
        wf_status status = cut(job, &trial, d, &load);
        if (status != WF_OK && status != WF_ERROR_BOUNDS)
            return status;
        double margin = job->report.dimension < 0 ? 1 : MARGIN;
        if (status == WF_OK && load.inputs + load.outputs < margin * (best.inputs + best.outputs)) {
            best = load;
            job->grid = trial;
            job->report.dimension = d;
        }
    }
    job->report.parts = (int)wf_rt_grid_count(&job->grid);
    bool is_futile = job->size > 1 && best.inputs >= undivided.inputs && 2 * undivided.inputs > undivided.outputs;
    return is_futile ? refuse(&job->parts) : WF_OK;
}

typedef struct Along {
    const wf_region *needs;
    int dim;
} Along;

static int64_t twice_middle(const Along *along, int rank)
{
    return 2 * (int64_t)along->needs[rank].min[along->dim] + along->needs[rank].extent[along->dim];
}

static int compare_ranks(const void *left, const void *right, void *along)
{
    int a = *(const int *)left, b = *(const int *)right;
    int64_t difference = twice_middle(along, a) - twice_middle(along, b);
    return difference ? (difference > 0) - (difference < 0) : a - b;
}

/* In which the ranks' needs overlap least. Of equals, the outermost. */
static int dimension_to_cut(const Job *job, const wf_region *all, int dimensions, int count)
{
    int best = 0;
    double least = job->size;
    for (int d = 0; d < dimensions; d++) {
        double total = 0;
        for (int i = 0; i < count; i++)
            total += job->needs[job->order[i]].extent[d];
        if (total / all->extent[d] <= least) {
            least = total / all->extent[d];
            best = d;
        }
    }
    return best;
}

/* Neighbours part in the middle of what both need, so the owners follow a pipeline that flips, shifts or scales. */
void divide_input(Job *job, int dimensions)
{
    int count = 0;
    wf_region all = {0};
    for (int rank = 0; rank < job->size; rank++) {
        job->owned[rank] = (wf_region){0};
        if (!wf_rt_region_is_empty(&job->needs[rank], dimensions)) {
            job->order[count++] = rank;
            all = wf_rt_region_hull(&all, &job->needs[rank], dimensions);
        }
    }
    int d = count ? dimension_to_cut(job, &all, dimensions, count) : 0;
    qsort_r(job->order, (size_t)count, sizeof *job->order, compare_ranks, &(Along){job->needs, d});
    int64_t start = all.min[d], last_end = start + all.extent[d];
    for (int i = 0; i < count; i++) {
        const wf_region *own = &job->needs[job->order[i]],
                        *next = i + 1 < count ? &job->needs[job->order[i + 1]] : NULL;
        int64_t end = next ? max64(start, ((int64_t)own->min[d] + own->extent[d] + next->min[d]) / 2) : last_end;
        wf_region *owned = &job->owned[job->order[i]];
        *owned = all;
        owned->min[d] = (int32_t)start;
        owned->extent[d] = (int32_t)(end - start);
        start = end;
    }
}
