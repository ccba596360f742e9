#include "io/draft.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In the path's own folder, since a rename cannot cross file systems. mkstemp would ignore the umask. */
static bool open_temporary(Draft *draft)
{
    static atomic_uint serial;
    const char *slash = strrchr(draft->path, '/');
    int folder_length = slash ? (int)(slash + 1 - draft->path) : 0;
    do {
        char *name;
        if (asprintf(&name, "%.*s.weft-%d-%u", folder_length, draft->path, getpid(), atomic_fetch_add(&serial, 1)) < 0)
            return false;
        draft->file = fopen(name, "wbxe");
        if (draft->file)
            draft->temporary = name;
        else
            free(name);
    } while (!draft->file && errno == EEXIST);
    return draft->file != NULL;
}

bool draft_open(Draft *draft, const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return false;
    if (exists && !S_ISREG(old.st_mode)) {
        draft->file = fopen(path, "wbe");
        return draft->file != NULL;
    }
    draft->path = exists ? realpath(path, NULL) : strdup(path);
    if (!draft->path || !open_temporary(draft))
        return false;
    if (exists)
        fchmod(fileno(draft->file), old.st_mode & ACCESSPERMS);
    return true;
}

bool draft_close(Draft *draft)
{
    FILE *file = draft->file;
    draft->file = NULL;
    return fclose(file) == 0;
}

bool draft_publish(Draft *draft)
{
    if (draft->temporary && rename(draft->temporary, draft->path) != 0)
        return false;
    free(draft->temporary);
    draft->temporary = NULL;
    return true;
}

void draft_free(Draft *draft)
{
    if (draft->file)
        fclose(draft->file);
    if (draft->temporary)
        unlink(draft->temporary);
    free(draft->temporary);
    free(draft->path);
    *draft = (Draft){0};
}
