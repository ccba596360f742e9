/* A host that does not link Weft loads and unloads a plugin that does. */
#include "tap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <string.h>

static const char *path;

static bool reload(int times)
{
    bool works = true;
    for (int i = 0; works && i < times; i++) {
        void *plugin = dlopen(path, RTLD_NOW), *symbol = plugin ? dlsym(plugin, "compile_and_run") : NULL;
        bool (*work)(void) = NULL;
        memcpy(&work, &symbol, sizeof work);
        works = work && work() && dlclose(plugin) == 0;
    }
    return works;
}

static bool reloading_keeps_no_memory(void)
{
    bool works = reload(3);
    size_t before = mallinfo2().uordblks;
    return works && reload(12) && mallinfo2().uordblks < before + (2 << 20);
}

int main(int count, char **words)
{
    path = words[count - 1];
    TAP_CHECK(reloading_keeps_no_memory, 1);
    tap_finish();
    return 0;
}
