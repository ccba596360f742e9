/* Pipelines from a shared library that they were compiled into. */
#include "tool.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Outcome load_pipeline(Call *call)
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
    if (wf_pipeline_parameter_count(call->pipeline) == 0)
        return complain(REFUSAL, "%s was compiled for another version of Weft's runtime", options->library);
    return SUCCESS;
}
