/* The pipeline that the options name. */
#include "tool.h"

Outcome read_files(wf_context **context, const Options *options)
{
    *context = wf_context_new();
    wf_status status = *context ? WF_OK : WF_ERROR_MEMORY;
    for (int i = 0; i < options->files.count && status == WF_OK; i++)
        status = wf_parse_file(*context, options->files.items[i]);
    if (status != WF_OK)
        return report_last_error(options);
    /* bench schedules for itself, to time that too. */
    return options->automatic && options->command != COMMAND_BENCH ? schedule_automatically(options, *context)
                                                                   : SUCCESS;
}

Outcome get_pipeline(Call *call, wf_context *context)
{
    if (call->options->library)
        return load_pipeline(call);
    call->pipeline = wf_compile_array(context, call->options->target, NULL, 0);
    return call->pipeline ? SUCCESS : report_last_error(call->options);
}
