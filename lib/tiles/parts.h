/* A run over whole arrays, taken apart into boxes of its outputs. Tiles go through it one after another, and the MPI
 * library's ranks side by side, which is why it is exported. */
#ifndef WEFT_TILES_PARTS_H
#define WEFT_TILES_PARTS_H

#include "io/draft.h"
#include "io/npy.h"

#include <limits.h>
#include <sys/types.h>
#include <weft/tiles.h>

/* One argument. */
typedef struct Whole {
    const wf_parameter *about;
    const char *path;    /* null unless it is in a file */
    NpyHeader header;    /* its region is that of the whole */
    uint32_t uncut_dims; /* that a promise keeps whole */
    FILE *input;
    Draft output;
} Whole;

/* Equal boxes over all of the outputs, but for those at the far edges. Dimension 0 counts fastest. */
typedef struct Tiling {
    int rank;
    wf_region whole;
    int32_t step[WF_MAX_RANK];
} Tiling;

typedef struct Parts {
    wf_pipeline *pipeline, *own_pipeline;
    int count, first_output;
    Tiling grid; /* of one box */
    Whole *wholes;

    /* For the latest box. */
    wf_region *needs; /* of each argument in a file; an output may need more than the box */
    double working_bytes;
    wf_buffer **buffers; /* over those regions, or null */
    wf_buffer *shapes;   /* that stand in for them until then */
    wf_argument *arguments;
} Parts;

/* parts.c. Close them whatever happens. That also deletes any output that was not published. */

WF_API wf_status wf_rt_parts_open(Parts *parts, wf_pipeline *pipeline, const wf_file_argument *arguments, int count);
WF_API void wf_rt_parts_close(Parts *parts);

/* Finds the box's needs. It fails with WF_ERROR_BOUNDS if the schedule refuses such a box. */
WF_API wf_status wf_rt_parts_measure(Parts *parts, const wf_region *box);

/* Once the inputs' buffers are filled, makes those of the outputs and computes them. */
WF_API wf_status wf_rt_parts_compute(Parts *parts);

void free_buffers(Parts *parts);

/* The bytes of one argument over a region. */
static inline double bytes_over(const Whole *whole, const wf_region *region)
{
    double bytes = whole->path ? (double)wf_type_size(whole->about->type) : 0;
    for (int d = 0; d < whole->about->rank; d++)
        bytes *= region->extent[d];
    return bytes;
}

/* grid.c */

WF_API int64_t wf_rt_grid_count(const Tiling *grid);
WF_API wf_region wf_rt_grid_box(const Tiling *grid, int64_t index);

/* What two regions share, and the least box around both. */
WF_API wf_region wf_rt_region_meet(const wf_region *a, const wf_region *b, int rank);
WF_API wf_region wf_rt_region_hull(const wf_region *a, const wf_region *b, int rank);

/* The part of an output that a box is to write. Of boxes that differ only in dimensions that it lacks, one has it. */
WF_API bool wf_rt_grid_share(const Tiling *grid, const wf_region *box, const Whole *output, wf_region *share);

/* files.c. Their messages name the file. */

wf_status open_input(Whole *input, bool is_packed);
wf_status read_part(const Whole *input, const wf_region *region, wf_buffer **buffer);
WF_API wf_status wf_rt_write_part(const Whole *output, const wf_region *region, const wf_buffer *buffer);

/* The region and the dense buffer are in the file's order, and the elements stay as the file has them. */
WF_API wf_status wf_rt_read_stored(const Whole *input, const wf_region *region, const wf_buffer *buffer);

/* Starts each output's draft with its header, and later puts them all in place. */
WF_API wf_status wf_rt_parts_create_outputs(Parts *parts);
WF_API wf_status wf_rt_parts_publish_outputs(Parts *parts);

/* Fails where creating them would, and leaves no draft. */
WF_API wf_status wf_rt_parts_check_outputs(Parts *parts);

/* What another process needs to write its part of an output. */
typedef struct Invitation {
    char path[PATH_MAX];
    int64_t data_offset;
    dev_t device;
    ino_t inode;
    bool is_named, replaces;
} Invitation;

/* A draft with no name can be reached only on this machine, through /proc. */
WF_API wf_status wf_rt_invite(Whole *output, bool needs_name, Invitation *invitation);
WF_API wf_status wf_rt_join(Whole *output, const Invitation *invitation);
WF_API wf_status wf_rt_leave_output(Whole *output);

#endif
