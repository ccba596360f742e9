/* Boxes, and grids of them. */
#include "ir/node.h"
#include "tiles/parts.h"

static int64_t end_of(const wf_region *region, int dim)
{
    return (int64_t)region->min[dim] + region->extent[dim];
}

wf_region wf_rt_region_meet(const wf_region *a, const wf_region *b, int rank)
{
    wf_region both = {0};
    for (int d = 0; d < rank; d++) {
        both.min[d] = (int32_t)max64(a->min[d], b->min[d]);
        both.extent[d] = (int32_t)max64(min64(end_of(a, d), end_of(b, d)) - both.min[d], 0);
    }
    return both;
}

wf_region wf_rt_region_hull(const wf_region *a, const wf_region *b, int rank)
{
    if (wf_rt_region_is_empty(a, rank) || wf_rt_region_is_empty(b, rank))
        return wf_rt_region_is_empty(b, rank) ? *a : *b;
    wf_region either = {0};
    for (int d = 0; d < rank; d++) {
        either.min[d] = (int32_t)min64(a->min[d], b->min[d]);
        either.extent[d] = (int32_t)min64(max64(end_of(a, d), end_of(b, d)) - either.min[d], INT32_MAX);
    }
    return either;
}

static int64_t boxes_along(const Tiling *grid, int dim)
{
    return grid->step[dim] ? (grid->whole.extent[dim] - 1) / grid->step[dim] + 1 : 1;
}

int64_t wf_rt_grid_count(const Tiling *grid)
{
    int64_t count = 1;
    for (int d = 0; d < grid->rank; d++)
        count *= boxes_along(grid, d);
    return count;
}

wf_region wf_rt_grid_box(const Tiling *grid, int64_t index)
{
    wf_region box = {0};
    for (int d = 0; d < grid->rank; index /= boxes_along(grid, d++)) {
        int64_t offset = index % boxes_along(grid, d) * grid->step[d];
        box.min[d] = (int32_t)(grid->whole.min[d] + offset);
        box.extent[d] = (int32_t)min64(grid->step[d], grid->whole.extent[d] - offset);
    }
    return box;
}

bool wf_rt_grid_share(const Tiling *grid, const wf_region *box, const Whole *output, wf_region *share)
{
    int rank = output->about->rank;
    *share = wf_rt_region_meet(box, &output->header.region, rank);
    bool is_first = true;
    for (int d = rank; d < grid->rank; d++)
        is_first &= box->min[d] == grid->whole.min[d];
    return is_first && !wf_rt_region_is_empty(share, rank);
}
