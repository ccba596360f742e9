/* Calls the code that 13_generators.c wrote. This program links only libweft-runtime. */
#include "box3.h"
#include "box5_u16.h"
#include "check.h"

#include <string.h>

int main(void)
{
    /* A pipeline is a plain function. */
    wf_buffer *dot = wf_buffer_new(WF_U8, 40, 30), *soft = wf_buffer_new(WF_U8, 40, 30);
    CHECK(dot && soft);
    AT(uint8_t, dot, 10, 10) = 90;
    CHECK(box3(dot, 1, soft) == WF_OK);
    CHECK(AT(uint8_t, soft, 11, 11) == 11 && AT(uint8_t, soft, 12, 12) == 1);

    /* It checks its arguments, and names the one that is wrong. */
    CHECK(box5_u16(dot, 1, soft) == WF_ERROR_ARGUMENT);
    CHECK(strstr(wf_last_error(), "input src is u16, but its buffer is u8"));

    /* The bounds query says what a run would need of each argument. */
    wf_buffer *part = wf_buffer_crop(soft, 0, 20, 10);
    wf_region needed[3];
    CHECK(box3_bounds(needed, dot, 0, part) == WF_OK);
    CHECK(needed[0].min[0] == 19 && needed[0].extent[0] == 12);

    /* Code that handles any pipeline can ask what it takes, and pass an array. */
    wf_pipeline *pipeline = box3_pipeline();
    CHECK(strcmp(wf_pipeline_parameter(pipeline, 1)->name, "lift") == 0);
    wf_argument arguments[] = {wf_argument_buffer(dot), wf_argument_int(100), wf_argument_buffer(soft)};
    CHECK(wf_run_array(pipeline, arguments, wf_pipeline_parameter_count(pipeline)) == WF_OK);
    CHECK(AT(uint8_t, soft, 10, 10) == 110);

    wf_buffer_free(part);
    wf_buffer_free(soft);
    wf_buffer_free(dot);
    return 0;
}
