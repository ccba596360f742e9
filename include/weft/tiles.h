/* Running a pipeline over .npy files that are larger than memory, a tile at a time. */
#ifndef WEFT_TILES_H
#define WEFT_TILES_H

#include <weft/call.h>

/* An argument that may be an array in a file. */
typedef struct wf_file_argument {
    const char *path;        /* of an .npy file: an output's, or an input's that is read in parts */
    const wf_region *region; /* what an output's file is to hold; by default, wf_pipeline_default_region */
    wf_argument value;       /* with no path: a Param's value, or an input that is in memory */
    bool is_packed;          /* the file of an (x, y, c) has NumPy's shape (height, width, channels) */
} wf_file_argument;

/* Called before the first tile and after each. Any status but WF_OK ends the run with that status. */
typedef wf_status wf_tiled_hook(void *user, int64_t tiles_done, int64_t tile_count);

#define WF_DEFAULT_TILED_BYTES ((size_t)256 << 20)

typedef struct wf_tiled_options {
    /* The most bytes for one tile's inputs, outputs and stored Funcs. The default is WF_DEFAULT_TILED_BYTES. */
    size_t memory_bytes;

    wf_tiled_hook *hook;
    void *user;
} wf_tiled_options;

/* Writes what wf_run_array would compute from the whole arrays, which are also what the pipeline sees when it asks for
 * a size. The arguments are in the same order, and the options may be null. It empties the memory pool as it goes.
 *
 * If no tile fits the memory, the status is WF_ERROR_MEMORY and the message says what takes it. A failure leaves the
 * outputs' paths as they were. */
WF_API wf_status wf_run_tiled_sized(wf_pipeline *pipeline, const wf_file_argument *arguments, int count,
                                    const wf_tiled_options *options, size_t size);
static inline wf_status wf_run_tiled(wf_pipeline *pipeline, const wf_file_argument *arguments, int count,
                                     const wf_tiled_options *options)
{
    return wf_run_tiled_sized(pipeline, arguments, count, options, sizeof *options);
}

#endif
