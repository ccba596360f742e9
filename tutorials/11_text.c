/* The text form, saving a schedule, and asking a pipeline what it needs. */
#include "check.h"

/* Text is the same language as the C calls, and shorter for formulas. wf_parse_file reads it from a .weft file. */
static wf_context *define_blur(void)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "input src(x, y): u8;"
                 "across(x, y) = u16(src(x - 1, y)) + src(x, y) + src(x + 1, y);"
                 "blur(x, y) = u8((across(x, y - 2) + across(x, y + 2)) / 6);"
                 "output blur;");
    return wf;
}

/* The two spellings share their names, so either can go on where the other stopped. */
static char *write_schedule(void)
{
    wf_context *wf = define_blur();
    wf_parsef(wf, "blur.parallel(y, %d).vectorize(x, lanes(u8));", 16);
    wf_compute_at(wf_func_find(wf, "across"), wf_func_find(wf, "blur"), wf_var_find(wf, "y"));

    /* The schedule alone, as text to keep in a file. WF_TEXT_ALL would add the algorithm. */
    char *text = wf_to_text(wf, WF_TEXT_SCHEDULE);
    wf_context_free(wf);
    return text;
}

int main(void)
{
    char *schedule = write_schedule();
    CHECK(schedule);
    puts(schedule);

    /* A saved schedule loads onto the same algorithm. With no outputs named, the `output` statement counts. */
    wf_context *wf = define_blur();
    wf_parse(wf, schedule);
    wf_pipeline *blur = wf_compile_array(wf, "host", NULL, 0);
    CHECK(blur);
    wf_context_free(wf);
    free(schedule);

    /* The bounds query says what a run would need of each buffer, without running. The input need not exist yet. */
    wf_buffer *out = wf_buffer_new(WF_U8, 100, 50);
    wf_region needs[2];
    CHECK(wf_query_bounds(blur, needs, NULL, out) == WF_OK);
    CHECK(needs[0].min[0] == -1 && needs[0].extent[0] == 102);
    CHECK(needs[0].min[1] == -2 && needs[0].extent[1] == 54);

    /* So this is the least that will do. */
    wf_buffer *in = wf_buffer_new_region(WF_U8, 2, &needs[0]);
    CHECK(in);
    AT(uint8_t, in, 0, -2) = 60;
    CHECK(wf_run(blur, in, out) == WF_OK && AT(uint8_t, out, 0, 0) == 10);

    wf_buffer_free(in);
    wf_buffer_free(out);
    wf_pipeline_free(blur);
    return 0;
}
