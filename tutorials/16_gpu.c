/* GPUs: blocks and threads, shared memory, and the copies that come with them. It takes the target as its argument:
 * cuda, or by default opencl. */
#include "check.h"

enum { WIDTH = 100, HEIGHT = 60 };

static wf_pipeline *compile_blur(const char *target)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y");

    /* The algorithm is the same as for a CPU. */
    wf_func *edge = wf_repeat_edge(wf_input_new(wf, "src", WF_F32, x, y));
    wf_func *across = wf_func_new(wf, "across"), *blur = wf_func_new(wf, "blur");
    wf_define(wf_at(across, x, y), wf_add(wf_at(edge, wf_sub(x, 1), y), wf_at(edge, wf_add(x, 1), y)));
    wf_define(wf_at(blur, x, y), wf_div(wf_add(wf_at(across, x, wf_sub(y, 1)), wf_at(across, x, wf_add(y, 1))), 4));

    /* gpu_tile makes blur a kernel. Each 16 x 8 tile is a block, numbered by x and y, with a thread for each pixel. The
     * picture need not be a whole number of tiles. */
    wf_gpu_tile(blur, x, y, wf_var_new(wf, "tx"), wf_var_new(wf, "ty"), 16, 8);

    /* A Func that is computed at the innermost block loop joins that kernel, and lives in the block's shared memory.
     * It needs 16 x 10 threads, so the block gets that many, and a barrier comes before blur reads it. */
    wf_gpu_threads(wf_compute_at(across, blur, x), x, y);

    /* To read the kernel, give WF_LISTING_DEVICE to wf_show. */
    wf_pipeline *pipeline = wf_compile(wf, target, blur);
    wf_context_free(wf);
    return pipeline;
}

int main(int argc, char **argv)
{
    wf_pipeline *blur = compile_blur(argc > 1 ? argv[1] : "opencl");
    CHECK(blur);
    wf_buffer *src = wf_buffer_new(WF_F32, WIDTH, HEIGHT);
    wf_buffer *once = wf_buffer_new_like(src), *twice = wf_buffer_new_like(src);
    AT(float, src, 50, 30) = 16;

    /* Buffers know where their newest data is. src goes to the device once, and `once` never leaves it. */
    for (int run = 0; run < 3; run++) {
        CHECK(wf_run(blur, src, once) == WF_OK);
        CHECK(wf_run(blur, once, twice) == WF_OK);
    }
    wf_device_counters counts = wf_device_get_counters();
    CHECK(counts.launches == 6 && counts.copies_to_device == 1 && counts.copies_to_host == 0);

    /* A run returns while the device is still at work. Reading a buffer waits for it, and so does wf_device_sync. */
    CHECK(AT(float, twice, 50, 30) == 4 && AT(float, twice, 52, 32) == 1);
    CHECK(wf_device_get_counters().copies_to_host == 1);

    /* Asking for a pointer is what tells the buffer that the host will write. So ask again after each run, and use
     * wf_buffer_const_data where you only read. */
    float *pixels = wf_buffer_data(src);
    pixels[30 * WIDTH + 50] = 32;
    CHECK(wf_run(blur, src, once) == WF_OK);
    CHECK(wf_device_get_counters().copies_to_device == 2);
    const float *result = wf_buffer_const_data(once);
    CHECK(result && result[31 * WIDTH + 51] == 8);

    wf_buffer_free(twice);
    wf_buffer_free(once);
    wf_buffer_free(src);
    wf_pipeline_free(blur);
    return 0;
}
