/* Where a pipeline comes from: .weft files, or a shared library that it was compiled into. */
#include "tool.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static Outcome load_pipeline(Call *call)
{
    const Options *options = call->options;
    char *path, *symbol;
    /* With no slash in it, the path would be looked for among the system's libraries. */
    if (asprintf(&path, "%s%s", strchr(options->library, '/') ? "" : "./", options->library) < 0)
        return complain(REFUSAL, "out of memory");
    void *library = dlopen(path, RTLD_NOW);
    free(path);
    if (!library)
        return complain(REFUSAL, "%s", dlerror());
    if (asprintf(&symbol, "%s_pipeline", options->name) < 0)
        return complain(REFUSAL, "out of memory");
    wf_pipeline *(*find)(void);
    *(void **)&find = dlsym(library, symbol);
    free(symbol);
    if (!find)
        return complain(REFUSAL, "%s has no pipeline named %s", options->library, options->name);
    call->pipeline = find();
    return SUCCESS;
}

Outcome get_pipeline(Call *call, wf_context *context)
{
    if (call->options->library)
        return load_pipeline(call);
    call->pipeline = wf_compile_array(context, call->options->target, NULL, 0);
    return call->pipeline ? SUCCESS : report_last_error(call->options);
}
