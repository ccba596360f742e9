/* Calls, devices and contexts. */
#include "libcuda/driver.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEVICES = 2, MOST_CONTEXTS = 16, DEEPEST_STACK = 16 };

StandinCounts counts;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool initialized;
static long calls_to_failure, most_threads;
static Context contexts[MOST_CONTEXTS] = {{.device = 0}, {.device = 1}}; /* the primary ones come first */
static _Thread_local Context *stack[DEEPEST_STACK];
static _Thread_local int depth;

__attribute__((constructor)) static void read_environment(void)
{
    const char *number = getenv("WEFT_STANDIN_FAIL");
    calls_to_failure = number ? strtol(number, NULL, 10) : 0;
    number = getenv("WEFT_STANDIN_THREADS");
    most_threads = number ? strtol(number, NULL, 10) : 1024;
}

int mistake(int status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fputs("libcuda stand-in: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    counts.mistakes++;
    return status;
}

void *take_memory(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        abort();
    return memory;
}

Context *current_context(void)
{
    return depth ? stack[depth - 1] : NULL;
}

int begin_call(Needs needs, bool may_fail)
{
    pthread_mutex_lock(&lock);
    counts.calls += may_fail;
    if (may_fail && calls_to_failure > 0 && --calls_to_failure == 0)
        return CU_OUT_OF_MEMORY;
    if (needs >= NEEDS_INIT && !initialized)
        return mistake(CU_NOT_INITIALIZED, "a call comes before cuInit");
    if (needs == NEEDS_CONTEXT && (!current_context() || !current_context()->users))
        return mistake(CU_INVALID_CONTEXT, "a call needs a current context");
    return needs == NEEDS_CONTEXT ? current_context()->failure : CU_SUCCESS;
}

int end_call(int status)
{
    pthread_mutex_unlock(&lock);
    return status;
}

StandinCounts standin_counts(void)
{
    begin_call(NEEDS_NOTHING, false);
    StandinCounts now = counts;
    end_call(CU_SUCCESS);
    return now;
}

void standin_fail_call(long n)
{
    begin_call(NEEDS_NOTHING, false);
    calls_to_failure = n;
    end_call(CU_SUCCESS);
}

int cuInit(unsigned flags)
{
    CALL(NEEDS_NOTHING, flags ? CU_INVALID_VALUE : (initialized = true, CU_SUCCESS));
}

int cuGetErrorName(int status, const char **name)
{
    switch (status) {
#define X(word) \
    case CU_##word: *name = "CUDA_ERROR_" #word; return CU_SUCCESS
        X(INVALID_VALUE);
        X(OUT_OF_MEMORY);
        X(NOT_INITIALIZED);
        X(INVALID_DEVICE);
        X(INVALID_CONTEXT);
        X(INVALID_PTX);
        X(INVALID_HANDLE);
        X(NOT_FOUND);
        X(ILLEGAL_ADDRESS);
        X(LAUNCH_FAILED);
#undef X
    default: *name = NULL; return CU_INVALID_VALUE;
    }
}

/* The body of a call about a device, which has only to evaluate the expression. */
#define ABOUT_DEVICE(device, ...) \
    CALL(NEEDS_INIT, (device) < 0 || (device) >= DEVICES ? CU_INVALID_DEVICE : ((__VA_ARGS__), CU_SUCCESS))

int cuDeviceGetCount(int *count)
{
    CALL(NEEDS_INIT, (*count = DEVICES, CU_SUCCESS));
}

int cuDeviceGet(int *device, int ordinal)
{
    ABOUT_DEVICE(ordinal, *device = ordinal);
}

int cuDeviceGetName(char *name, int size, int device)
{
    ABOUT_DEVICE(device, snprintf(name, (size_t)size, "Stand-in %d", device));
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    ABOUT_DEVICE(device, *bytes = DEVICE_BYTES);
}

int device_attribute(int device, int attribute)
{
    switch (attribute) {
    case CU_MAX_THREADS: return (int)most_threads;
    case CU_MAX_BLOCK_X:
    case CU_MAX_BLOCK_X + 1: return 1024;
    case CU_MAX_BLOCK_X + 2: return 64;
    case CU_MAX_GRID_X: return INT32_MAX;
    case CU_MAX_GRID_X + 1:
    case CU_MAX_GRID_X + 2: return UINT16_MAX;
    case CU_CAPABILITY_MAJOR: return device == 0 ? 9 : 7;
    case CU_CAPABILITY_MINOR: return device == 0 ? 0 : 5;
    case CU_MAX_SHARED_OPT_IN: return (device == 0 ? 227 : 64) << 10;
    default: return mistake(0, "the attribute %d of a device is unknown", attribute);
    }
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    ABOUT_DEVICE(device, *value = device_attribute(device, attribute));
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    ABOUT_DEVICE(device, *context = &contexts[device], contexts[device].users++);
}

static int check_context(const Context *context)
{
    for (int i = 0; i < MOST_CONTEXTS; i++)
        if (context == &contexts[i] && context->users)
            return CU_SUCCESS;
    return mistake(CU_INVALID_CONTEXT, "that is no live context");
}

static int release(Context *context)
{
    if (check_context(context))
        return CU_INVALID_CONTEXT;
    if (--context->users)
        return CU_SUCCESS;
    finish_all_streams();
    context->failure = CU_SUCCESS;
    return report_leaks(context);
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
    GIVE_BACK(release(device >= 0 && device < DEVICES ? &contexts[device] : NULL));
}

static int push(Context *context)
{
    if (check_context(context))
        return CU_INVALID_CONTEXT;
    if (depth == DEEPEST_STACK)
        return mistake(CU_INVALID_CONTEXT, "contexts are pushed and never popped");
    stack[depth++] = context;
    return CU_SUCCESS;
}

int cuCtxPushCurrent_v2(void *context)
{
    CALL(NEEDS_INIT, push(context));
}

static int pop(void **context)
{
    if (!depth)
        return mistake(CU_INVALID_CONTEXT, "there is no context to pop");
    if (context)
        *context = current_context();
    depth--;
    return CU_SUCCESS;
}

int cuCtxPopCurrent_v2(void **context)
{
    GIVE_BACK(pop(context));
}

int cuCtxGetDevice(int *device)
{
    CALL(NEEDS_CONTEXT, (*device = current_context()->device, CU_SUCCESS));
}

static int create(void **context, int device)
{
    for (int i = DEVICES; i < MOST_CONTEXTS; i++)
        if (!contexts[i].users) {
            contexts[i] = (Context){.device = device, .users = 1};
            return push(*context = &contexts[i]);
        }
    return CU_OUT_OF_MEMORY;
}

int cuCtxCreate_v2(void **context, unsigned flags, int device)
{
    (void)flags;
    CALL(NEEDS_INIT, device < 0 || device >= DEVICES ? CU_INVALID_DEVICE : create(context, device));
}

int cuCtxDestroy_v2(void *context)
{
    GIVE_BACK((depth -= context && context == current_context(), release(context)));
}

int cuCtxSynchronize(void)
{
    CALL(NEEDS_CONTEXT, (finish_all_streams(), current_context()->failure));
}
