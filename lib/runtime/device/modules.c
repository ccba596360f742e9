/* The device code that is loaded, and the kernels that have been found in it. */
#include "runtime/device.h"

#include <stdlib.h>
#include <string.h>

typedef struct Entry {
    struct Entry *next;
    wf_rt_kernel kernel;
    char name[];
} Entry;

typedef struct Module {
    struct Module *next;
    wf_rt_device *device;
    const void *owner;
    const char *code;
    void *handle;
    Entry *entries;
} Module;

static Module *modules;

static Module *find_module(wf_rt_device *device, const void *owner, const char *code)
{
    for (Module *module = modules; module; module = module->next)
        if (module->code == code && module->owner == owner && module->device == device)
            return module;
    Module *module = wf_rt_device_record(sizeof *module);
    void *handle = NULL;
    if (!module || !device->driver->load_module(device, code, &handle)) {
        free(module);
        return NULL;
    }
    *module = (Module){modules, device, owner, code, handle, NULL};
    return modules = module;
}

static Entry *find_entry(Module *module, const char *name)
{
    for (Entry *entry = module->entries; entry; entry = entry->next)
        if (strcmp(entry->name, name) == 0)
            return entry;
    size_t size = strlen(name) + 1;
    Entry *entry = wf_rt_device_record(sizeof *entry + size);
    if (!entry || !module->device->driver->find_kernel(module->device, module->handle, name, &entry->kernel)) {
        free(entry);
        return NULL;
    }
    memcpy(entry->name, name, size);
    entry->next = module->entries;
    return module->entries = entry;
}

bool wf_rt_find_kernel(wf_rt_device *device, const void *owner, const char *code, const char *name,
                       wf_rt_kernel *kernel)
{
    wf_rt_enter(WF_RT_MODULES_MUTEX);
    Module *module = find_module(device, owner, code);
    const Entry *entry = module ? find_entry(module, name) : NULL;
    if (entry)
        *kernel = entry->kernel;
    wf_rt_leave(WF_RT_MODULES_MUTEX);
    return entry != NULL;
}

static void unload(Module *module)
{
    wf_rt_device *device = module->device;
    device->driver->finish(device, device->handles.stream);
    for (Entry *entry = module->entries, *next; entry; entry = next) {
        next = entry->next;
        if (device->driver->drop_kernel)
            device->driver->drop_kernel(device, entry->kernel.handle);
        free(entry);
    }
    device->driver->unload_module(device, module->handle);
    free(module);
}

void wf_rt_unload_modules(const wf_rt_device *device, const void *owner)
{
    wf_rt_enter(WF_RT_MODULES_MUTEX);
    for (Module **link = &modules, *module; (module = *link);) {
        if (device ? module->device == device : module->owner == owner) {
            *link = module->next;
            unload(module);
        } else {
            link = &module->next;
        }
    }
    wf_rt_leave(WF_RT_MODULES_MUTEX);
}
