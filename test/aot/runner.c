/* `weft run --load` for a machine that has only the runtime: no compiler, and of the file formats only .npy. */
#include "apps/weft/tool.h"
#include "io/codec.h"
#include "runtime/error.h"

static wf_buffer *no_pictures(void)
{
    wf_rt_set_error(WF_ERROR_FILE, "this runner takes only .npy files");
    return NULL;
}

wf_buffer *read_png(FILE *file)
{
    (void)file;
    return no_pictures();
}

wf_buffer *read_jpeg(FILE *file)
{
    return read_png(file);
}

bool write_png(FILE *file, const wf_buffer *image)
{
    (void)file, (void)image;
    return no_pictures();
}

bool write_jpeg(FILE *file, const wf_buffer *image)
{
    return write_png(file, image);
}

/* All that it runs was compiled ahead of time. */
void wf_pipeline_free(wf_pipeline *pipeline)
{
    (void)pipeline;
}

bool wf_quote_last_error(const char *path)
{
    (void)path;
    return false;
}

int main(int argc, char **argv)
{
    Options options;
    Call call = {.options = &options};
    Outcome outcome = parse_options(&options, argc, argv);
    if (outcome == SUCCESS)
        outcome = options.library ? load_pipeline(&call) : complain(BAD_USAGE, "--load is needed");
    if (outcome == SUCCESS)
        outcome = bind_arguments(&call);
    if (outcome == SUCCESS)
        outcome = wf_run_array(call.pipeline, call.arguments, call.count) == WF_OK ? save_outputs(&call)
                                                                                   : report_last_error(&options);
    free_call(&call);
    free_options(&options);
    return (int)outcome;
}
