/* Large images: running a pipeline over files a tile at a time, in less memory than they take. */
#include "check.h"

#include <weft/tiles.h>

enum { SIDE = 1000, MEMORY = 1 << 20 };

static wf_pipeline *compile(const char *text)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, text);
    wf_pipeline *pipeline = wf_compile_array(wf, "host", NULL, 0);
    CHECK(pipeline);
    wf_context_free(wf);
    return pipeline;
}

static wf_status show_progress(void *tiles, int64_t done, int64_t count)
{
    printf("%d of %d tiles\n", (int)done, (int)count);
    *(int64_t *)tiles = count;
    return WF_OK; /* any other status would end the run */
}

int main(void)
{
    /* This file has 4 MB, and is never in memory as a whole. An output with no input to go by needs a region. */
    wf_pipeline *ramp = compile("ramp(x, y) = x + 10 * y; output ramp;");
    wf_file_argument ramp_file = {.path = "ramp.npy", .region = &(wf_region){.extent = {SIDE, SIDE}}};
    CHECK(wf_run_tiled(ramp, &ramp_file, 1, &(wf_tiled_options){.memory_bytes = MEMORY}) == WF_OK);

    /* The pipeline is an ordinary one. The bounds query says which rows around a tile must be read with it, and the
     * boundary condition still applies at the edges of the whole image. */
    wf_pipeline *slope = compile("input src(x, y): i32; param reach: i32; func edge = repeat_edge(src);"
                                 "slope(x, y) = edge(x, y + reach) - edge(x, y - reach); output slope;");
    wf_file_argument arguments[] = {{.path = "ramp.npy"}, {.value = wf_argument_int(2)}, {.path = "slope.npy"}};
    int64_t tiles = 0;
    wf_tiled_options options = {.memory_bytes = MEMORY, .hook = show_progress, .user = &tiles};
    CHECK(wf_run_tiled(slope, arguments, 3, &options) == WF_OK && tiles >= 8);

    wf_buffer *result = wf_image_load("slope.npy");
    CHECK(result && AT(int32_t, result, 0, 0) == 20);
    for (int y = 2; y < SIDE - 2; y++)
        CHECK(AT(int32_t, result, y, y) == 40);

    /* Where every value needs the whole input, no tile fits, and the message says so. */
    wf_pipeline *global = compile("input src(x, y): i32; rdom r(0, src.width(), 0, src.height());"
                                  "top() = maximum(src(r.x, r.y)); top.compute_root();"
                                  "below(x, y) = top() - src(x, y); output below;");
    wf_file_argument files[] = {{.path = "ramp.npy"}, {.path = "below.npy"}};
    CHECK(wf_run_tiled(global, files, 2, &options) == WF_ERROR_MEMORY);
    puts(wf_last_error());

    CHECK(remove("ramp.npy") == 0 && remove("slope.npy") == 0);
    wf_buffer_free(result);
    wf_pipeline_free(ramp);
    wf_pipeline_free(slope);
    wf_pipeline_free(global);
    return 0;
}
