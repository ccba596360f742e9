/* What reloading.c loads. */
#include <weft/weft.h>

bool compile_and_run(void);

bool compile_and_run(void)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "f(x, y) = x + y; output f; f.parallel(y);");
    wf_pipeline *pipeline = wf_compile_array(wf, "host", NULL, 0);
    wf_buffer *out = wf_buffer_new(WF_I32, 8, 8);
    bool is_right = wf_run(pipeline, out) == WF_OK && ((int32_t *)wf_buffer_data(out))[63] == 14;
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
    return is_right;
}
