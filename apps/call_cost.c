/* Measures what a call of a 16x16 pipeline costs beyond its loop. A taller picture shows what the loop takes. */
#include "stopwatch.h"
#include "tiny.h"

#include <math.h>
#include <stdio.h>

enum { SIDE = 16, TALLER = 8, CALLS = 1000, ROUNDS = 2000, LIFT = 7 };

static wf_status by_name(wf_buffer *src, wf_buffer *out)
{
    return tiny(src, LIFT, out);
}

static wf_status by_array(wf_buffer *src, wf_buffer *out)
{
    const wf_argument arguments[] = {wf_argument_buffer(src), wf_argument_int(LIFT), wf_argument_buffer(out)};
    return wf_run_array(tiny_pipeline(), arguments, 3);
}

/* Nanoseconds for one call at best, or NaN if one fails. */
static double time_call(wf_status (*call)(wf_buffer *src, wf_buffer *out), int height)
{
    wf_buffer *src = wf_buffer_new(WF_U8, SIDE, height), *out = wf_buffer_new(WF_U8, SIDE, height);
    double best = INFINITY;
    bool failed = false;
    for (int round = 0; round < ROUNDS && !failed; round++) {
        double start = now_ms();
        for (int i = 0; i < CALLS; i++)
            failed |= call(src, out) != WF_OK;
        best = fmin(best, (now_ms() - start) * 1e6 / CALLS);
    }
    wf_buffer_free(src);
    wf_buffer_free(out);
    return failed ? (double)NAN : best;
}

static bool report(const char *way, wf_status (*call)(wf_buffer *src, wf_buffer *out))
{
    double whole = time_call(call, SIDE), loop = (time_call(call, SIDE * TALLER) - whole) / (TALLER - 1);
    if (isnan(loop))
        fprintf(stderr, "%s\n", wf_last_error());
    else
        printf("%-9s %5.1f ns a call, of which %5.1f ns are beyond its loop\n", way, whole, whole - loop);
    return !isnan(loop);
}

int main(void)
{
    return !(report("by name", by_name) && report("by array", by_array));
}
