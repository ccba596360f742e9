/* Times frames that stream to a GPU and from it, with and without a double buffer. */
#include "frame_sums.h"
#include "stopwatch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 3, LARGEST_NUMBER = 16384 };

static const char usage[] = "usage: frames cuda|opencl [SIDE [EFFORT]]\n"
                            "Frames are SIDE x SIDE (1024), and each pixel costs EFFORT (10) random trials.\n";

/* The best time of a run, with the result on the host. A first run loads the kernels. Negative on a failure. */
static double best_ms(wf_pipeline *pipeline, wf_buffer *total)
{
    double best = -1;
    for (int run = 0; run <= RUNS; run++) {
        wf_device_clear_counters();
        double start = now_ms();
        if (wf_run(pipeline, total) != WF_OK || wf_buffer_to_host(total) != WF_OK)
            return -1;
        double ms = now_ms() - start;
        best = run <= 1 || ms < best ? ms : best;
    }
    return best;
}

static bool report(FrameSums sums, const char *target, int side)
{
    wf_pipeline *pipeline = compile_frame_sums(sums, target);
    wf_buffer *total = pipeline ? wf_buffer_new(WF_I32, side, side) : NULL;
    double ms = total ? best_ms(pipeline, total) : -1;
    bool right = ms >= 0 && frame_sums_are_right(total);
    wf_device_counters counts = wf_device_get_counters();
    if (right)
        printf("%-14s %-6s %10.2f %10lld %10lld\n", sums.to_device ? "to the device" : "to the host",
               sums.is_async ? "async" : "plain", ms, (long long)counts.copies_to_device,
               (long long)counts.copies_to_host);
    else
        fprintf(stderr, "frames: %s\n", ms < 0 ? wf_last_error() : "the sums are wrong");
    wf_buffer_free(total);
    wf_pipeline_free(pipeline);
    return right;
}

/* 0 unless it is a number in range. */
static int number(const char *word)
{
    char *end = NULL;
    long value = strtol(word, &end, 10);
    return *end || value < 1 || value > LARGEST_NUMBER ? 0 : (int)value;
}

int main(int argc, char **argv)
{
    int side = argc > 2 ? number(argv[2]) : 1024, effort = argc > 3 ? number(argv[3]) : 10;
    bool is_cuda = argc > 1 && strcmp(argv[1], "cuda") == 0;
    if (argc < 2 || argc > 4 || !side || !effort || (!is_cuda && strcmp(argv[1], "opencl") != 0)) {
        fputs(usage, stderr);
        return 2;
    }
    wf_device_info device;
    if (wf_device_describe_current(is_cuda ? WF_CUDA : WF_OPENCL, &device) != WF_OK) {
        fprintf(stderr, "frames: %s\n", wf_last_error());
        return 1;
    }
    printf("%d frames of %d x %d on %s\n", FRAME_COUNT, side, side, device.name);
    printf("%-21s %10s %10s %10s\n", "frames go", "ms", "uploads", "downloads");
    for (int kind = 0; kind < 4; kind++)
        if (!report((FrameSums){kind < 2, kind % 2, effort}, argv[1], side))
            return 1;
    return 0;
}
