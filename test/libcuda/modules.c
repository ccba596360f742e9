/* Modules, their functions, and launches within the device's limits. */
#include "libcuda/ptx.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PARAMETER_BYTES = 4096 };

typedef struct Loaded {
    Handle handle;
    Ptx ptx;
} Loaded;

static int unload(Loaded *module)
{
    if (handle_check(module, HANDLE_MODULE, NULL))
        return CU_INVALID_HANDLE;
    finish_all_streams();
    arena_free(&module->ptx.arena);
    handle_free(&module->handle);
    return CU_SUCCESS;
}

int cuModuleUnload(void *module)
{
    GIVE_BACK(unload(module));
}

static int attribute(int name)
{
    return device_attribute(current_context()->device, name);
}

static int load(void **result, const char *text, char *log, size_t log_size)
{
    Loaded *module = handle_new(HANDLE_MODULE, sizeof *module);
    if (!parse_ptx(&module->ptx, text)) {
        snprintf(log, log_size, "%s", module->ptx.arena.error.message);
        mistake(CU_INVALID_PTX, "%s", module->ptx.arena.error.message);
    } else if (module->ptx.capability > attribute(CU_CAPABILITY_MAJOR) * 10 + attribute(CU_CAPABILITY_MINOR)) {
        snprintf(log, log_size, "the device is older than sm_%d", module->ptx.capability);
    } else {
        *result = module;
        return CU_SUCCESS;
    }
    unload(module);
    return CU_INVALID_PTX;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is CUDA's
int cuModuleLoadDataEx(void **module, const void *ptx, unsigned count, int *options, void **values)
{
    char *log = NULL;
    size_t log_size = 0;
    for (unsigned i = 0; i < count; i++) {
        log = options[i] == CU_JIT_ERROR_LOG ? values[i] : log;
        log_size = options[i] == CU_JIT_ERROR_LOG_SIZE ? (uintptr_t)values[i] : log_size;
    }
    CALL(NEEDS_CONTEXT, load(module, ptx, log, log ? log_size : 0));
}

static int find_function(void **function, const Loaded *module, const char *name)
{
    if (handle_check(module, HANDLE_MODULE, current_context()))
        return CU_INVALID_HANDLE;
    EACH(routine, module->ptx.routines)
        if (strcmp((*routine)->name, name) == 0) {
            *function = *routine;
            return CU_SUCCESS;
        }
    return CU_NOT_FOUND;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    CALL(NEEDS_CONTEXT, find_function(function, module, name));
}

static int check_function(const Routine *function)
{
    for (const Handle *module = handles_of(HANDLE_MODULE); module; module = module->next)
        EACH(routine, ((const Loaded *)module)->ptx.routines)
            if (*routine == function && module->context == current_context())
                return CU_SUCCESS;
    return mistake(CU_INVALID_HANDLE, "that is no function of this context");
}

static int get_attribute(int *value, int name, const Routine *routine)
{
    if (check_function(routine))
        return CU_INVALID_HANDLE;
    *value = name == CU_FUNCTION_MAX_THREADS ? routine->most_threads : routine->most_shared;
    return name == CU_FUNCTION_MAX_THREADS || name == CU_FUNCTION_MAX_DYNAMIC_SHARED ? CU_SUCCESS : CU_INVALID_VALUE;
}

int cuFuncGetAttribute(int *value, int attribute, void *function)
{
    CALL(NEEDS_CONTEXT, get_attribute(value, attribute, function));
}

static int set_attribute(Routine *routine, int name, int value)
{
    if (check_function(routine))
        return CU_INVALID_HANDLE;
    if (name != CU_FUNCTION_MAX_DYNAMIC_SHARED || value < 0 || value > attribute(CU_MAX_SHARED_OPT_IN))
        return CU_INVALID_VALUE;
    routine->most_shared = value;
    return CU_SUCCESS;
}

int cuFuncSetAttribute(void *function, int attribute, int value)
{
    CALL(NEEDS_CONTEXT, set_attribute(function, attribute, value));
}

static int check_limits(const Launch *launch)
{
    const Routine *routine = launch->routine;
    const unsigned *blocks = launch->blocks, *threads = launch->threads;
    bool fits =
        launch->shared_bytes <= (unsigned)routine->most_shared && routine->parameter_bytes <= MOST_PARAMETER_BYTES;
    for (int axis = 0; axis < 3; axis++)
        fits &= blocks[axis] - 1 < (unsigned)attribute(CU_MAX_GRID_X + axis) &&
                threads[axis] - 1 < (unsigned)attribute(CU_MAX_BLOCK_X + axis);
    if (fits && threads[0] * threads[1] * threads[2] <= (unsigned)routine->most_threads)
        return CU_SUCCESS;
    return mistake(CU_INVALID_VALUE,
                   "%s cannot have %ux%ux%u blocks of %ux%ux%u threads, %u shared bytes and %d of arguments",
                   routine->name, blocks[0], blocks[1], blocks[2], threads[0], threads[1], threads[2],
                   launch->shared_bytes, routine->parameter_bytes);
}

static int add_launch(const Launch *request, void **arguments, void *stream)
{
    const Routine *routine = request->routine;
    int status = check_function(routine);
    if (status || (status = check_limits(request)))
        return status;
    Launch *launch = take_memory(sizeof *launch + (size_t)routine->parameter_bytes);
    *launch = *request;
    EACH(parameter, routine->parameters)
        memcpy(launch->parameters + parameter->offset, *arguments++, (size_t)parameter->bytes);
    counts.launches++;
    return enqueue(stream, &launch->work);
}

int cuLaunchKernel(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *stream, void **arguments,
                   void **extra)
{
    Launch request = {
        {.run = run_launch}, function, {blocks_x, blocks_y, blocks_z}, {threads_x, threads_y, threads_z}, shared_bytes};
    CALL(NEEDS_CONTEXT, extra ? CU_INVALID_VALUE : add_launch(&request, arguments, stream));
}
