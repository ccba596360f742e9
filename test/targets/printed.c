#include "targets/printed.h"

#include "runtime/device/abi.h"
#include "runtime/run.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *as_c(Ir *ir, const Module *module, const Target *target)
{
    Entry entry = {"entry", true, *module, *target};
    return c_backend.object(&ir->arena, &(Object){.entries = {.at = &entry, .count = 1}}, OUTPUT_SOURCE).start;
}

static const char *print_as_c(const Node *body)
{
    const Function function = {.name = "entry", .body = body}, *only = &function;
    return lab_print(as_c, &(Module){.functions = {.at = &only, .count = 1}});
}

static void run_as_c(const char *compiler, const Node *body, const Bytes *memory, int count)
{
    char path[] = "/tmp/weft-printed-XXXXXX";
    close(mkstemp(path));
    const char *command = arena_format(
        &lab.ir.arena, "%s -std=c11 -Wall -Wextra -Wpedantic -Werror -shared -fPIC -o %s -x c - -lm", compiler, path);
    FILE *input = popen(command, "w"); /* NOLINT(cert-env33-c) */
    cr_assert_geq(fputs(print_as_c(body), input), 0);
    int status = pclose(input);
    void *library = dlopen(path, RTLD_NOW);
    unlink(path);
    cr_assert(status == 0 && library, "%s failed", compiler);
    wf_rt_slot *slots = NEW_ARRAY(&lab.ir.arena, wf_rt_slot, count);
    for (int i = 0; i < count; i++)
        slots[i].pointer = (void *)memory[i].start;
    wf_rt_function *entry = __extension__(wf_rt_function *) dlsym(library, "entry");
    cr_assert_eq(entry(NULL, slots, 0), 0);
    dlclose(library);
}

void run_with_gcc(const Node *body, const Bytes *memory, int count)
{
    run_as_c("gcc -O1 -fsanitize=undefined,float-cast-overflow -fsanitize-undefined-trap-on-error", body, memory,
             count);
}

void run_with_clang(const Node *body, const Bytes *memory, int count)
{
    run_as_c("clang-14 -O2", body, memory, count);
}

static wf_rt_api lab_api(void)
{
    if (lab.target.gpu->api != WF_RT_CUDA)
        return WF_RT_OPENCL;
    /* Once it is loaded, the runtime finds it by its name. */
    cr_assert_not_null(dlopen(LIBCUDA_STANDIN, RTLD_NOW), "%s", dlerror());
    return WF_RT_CUDA;
}

const char *print_kernel(const Kernel *kernel)
{
    return lab_print(lab.target.gpu->backend->source, &(Module){.kernels = {.at = &kernel, .count = 1}});
}

static void copy(wf_rt_run *run, bool to_device, Bytes host, void *device)
{
    const wf_rt_slot box[] = {{.pointer = (void *)host.start},
                              {.pointer = device},
                              {1},
                              {1},
                              {0},
                              {(int64_t)host.size},
                              {0},
                              {0},
                              {1},
                              {0},
                              {0},
                              {1}};
    wf_rt_copy_box(run, lab_api(), to_device, box);
}

wf_status try_on_device(const Kernel *kernel, int blocks, int shared_bytes, const Bytes *memory)
{
    enum { FIRST_ARGUMENT = 7 };
    int count = kernel->parameters.count;
    wf_rt_slot *slots = NEW_ARRAY(&lab.ir.arena, wf_rt_slot, FIRST_ARGUMENT + count),
               *arguments = slots + FIRST_ARGUMENT;
    const int64_t grid[FIRST_ARGUMENT] = {blocks, 1, 1, kernel->threads[0], 1, 1, shared_bytes};
    memcpy(slots, grid, sizeof grid);
    const char *signature = memset(NEW_ARRAY(&lab.ir.arena, char, count + 1), 'p', (size_t)count);
    static wf_rt_run run;
    wf_rt_run_begin(&run, kernel);
    for (int i = 0; i < count; i++) {
        arguments[i].pointer = wf_rt_device_allocate(&run, lab_api(), (int64_t)memory[i].size, "a test");
        cr_assert_not_null(arguments[i].pointer, "%s", run.message);
        copy(&run, true, memory[i], arguments[i].pointer);
    }
    wf_rt_launch(&run, lab_api(), print_kernel(kernel), kernel->name, "a test", signature, slots);
    for (int i = 0; i < count; i++) {
        copy(&run, false, memory[i], arguments[i].pointer);
        wf_rt_device_release(&run, lab_api(), arguments[i].pointer);
    }
    wf_status status = wf_rt_run_end(&run, wf_rt_status(&run));
    wf_rt_forget(kernel);
    return status;
}

void launch_on_device(const Kernel *kernel, int blocks, int shared_bytes, const Bytes *memory)
{
    cr_assert_eq(try_on_device(kernel, blocks, shared_bytes, memory), WF_OK, "%s", wf_last_error());
}

void run_on_device(const Node *body, const Bytes *memory, int count)
{
    (void)count;
    Kernel kernel = {.name = "cases", .threads = {1, 1, 1}, .body = body->kids[1]};
    const Node *lets = body->kids[0];
    Bytes *used = NEW_ARRAY(&lab.ir.arena, Bytes, lets->count);
    for (int i = 0; i < lets->count; i++) {
        PUSH(&lab.ir.arena, kernel.parameters, lets->kids[i]->kids[0]);
        used[i] = memory[lets->kids[i]->kids[1]->value];
    }
    launch_on_device(&kernel, 1, 0, used);
}
