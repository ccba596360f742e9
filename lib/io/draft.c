#include "io/draft.h"

#include "io/signals.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MOST_LINKS = 40, LARGEST_ACL = 4096 };

typedef struct Path {
    char text[PATH_MAX];
} Path;

/* Replaces what follows the last slash, or with an absolute name the whole path. */
static bool set_name(Path *path, const char *name)
{
    char *slash = strrchr(path->text, '/'), *start = slash && *name != '/' ? slash + 1 : path->text;
    size_t room = (size_t)(path->text + sizeof path->text - start);
    if ((size_t)snprintf(start, room, "%s", name) < room)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

static bool find_sibling(Path *sibling, const char *path, const char *name)
{
    *sibling->text = '\0';
    return set_name(sibling, path) && set_name(sibling, name);
}

/* realpath would fail on a link to a file that is not there yet. */
static char *follow_links(const char *start)
{
    Path path = {""}, target;
    for (int links = 0; links <= MOST_LINKS; links++) {
        if (!set_name(&path, links ? target.text : start))
            return NULL;
        ssize_t length = readlink(path.text, target.text, sizeof target.text - 1);
        if (length < 0)
            return strdup(path.text);
        target.text[length] = '\0';
    }
    errno = ELOOP;
    return NULL;
}

static void hold(Draft *draft)
{
    if (!draft->holds_signals)
        hold_signals();
    draft->holds_signals = true;
}

static Path path_by_descriptor(int descriptor)
{
    Path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

static int link_unnamed(const Draft *draft, const char *name)
{
    return linkat(AT_FDCWD, path_by_descriptor(draft->descriptor).text, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

static mode_t first_mode(const Draft *draft)
{
    return draft->replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE;
}

static int create_named(const Draft *draft, const char *name)
{
    return open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, first_mode(draft));
}

/* In the path's own folder, since a rename cannot cross file systems. It gives what `make` does. */
static int make_temporary(Draft *draft, int (*make)(const Draft *draft, const char *name))
{
    static atomic_uint serial;
    hold(draft);
    int result;
    do {
        char name[sizeof ".weft-2147483647-4294967295"];
        snprintf(name, sizeof name, ".weft-%u-%u", (unsigned)getpid(), atomic_fetch_add(&serial, 1));
        Path sibling;
        char *path = find_sibling(&sibling, draft->path, name) ? strdup(sibling.text) : NULL;
        result = path ? make(draft, path) : -1;
        if (result >= 0)
            draft->temporary = path;
        else
            free(path);
    } while (result < 0 && errno == EEXIST);
    return result;
}

static void close_unnamed(Draft *draft)
{
    if (draft->is_unnamed)
        close(draft->descriptor);
    draft->is_unnamed = false;
}

/* NFS and FAT have no unnamed files, and without /proc one could never get a name. */
static int create(Draft *draft)
{
    Path folder;
    if (!find_sibling(&folder, draft->path, "."))
        return -1;
    draft->descriptor = open(folder.text, O_WRONLY | O_TMPFILE | O_CLOEXEC, first_mode(draft));
    draft->is_unnamed = draft->descriptor >= 0;
    if (draft->is_unnamed && access(path_by_descriptor(draft->descriptor).text, F_OK) == 0)
        return fcntl(draft->descriptor, F_DUPFD_CLOEXEC, 0);
    close_unnamed(draft);
    return make_temporary(draft, create_named);
}

static bool open_stream(Draft *draft, int descriptor)
{
    draft->file = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (descriptor >= 0 && !draft->file)
        close(descriptor);
    return draft->file != NULL;
}

/* As far as this user may. A group that is not the old one gets no more than everyone had. */
static void copy_permissions(int descriptor, const char *path, const struct stat *old)
{
    static const char acl_name[] = "system.posix_acl_access";
    char acl[LARGEST_ACL];
    ssize_t acl_size = getxattr(path, acl_name, acl, sizeof acl);
    if (acl_size > 0)
        fsetxattr(descriptor, acl_name, acl, (size_t)acl_size, 0);
    else
        fremovexattr(descriptor, acl_name);
    bool has_group =
        fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t allowed = has_group ? ACCESSPERMS : S_IRWXU | (old->st_mode & S_IRWXO) << 3 | S_IRWXO;
    fchmod(descriptor, old->st_mode & allowed);
}

bool draft_open(Draft *draft, const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return false;
    if (exists && !S_ISREG(old.st_mode))
        return open_stream(draft, open(path, O_WRONLY | O_CLOEXEC));
    draft->replaces = exists;
    draft->path = follow_links(path);
    if (!draft->path || !open_stream(draft, create(draft)))
        return false;
    if (exists)
        copy_permissions(fileno(draft->file), draft->path, &old);
    return true;
}

bool draft_name(Draft *draft)
{
    if (draft->is_unnamed && make_temporary(draft, link_unnamed) < 0)
        return false;
    close_unnamed(draft);
    return true;
}

bool draft_join(Draft *draft, const char *name, bool is_named, bool replaces)
{
    if (is_named)
        hold(draft);
    draft->replaces = replaces;
    return open_stream(draft, open(name, O_WRONLY | O_CLOEXEC));
}

static bool describe_folder(const Draft *draft, struct stat *facts)
{
    Path folder;
    return find_sibling(&folder, draft->path, ".") && stat(folder.text, facts) == 0;
}

bool drafts_collide(const Draft *a, const Draft *b)
{
    struct stat one, other;
    return a->path && b->path && strcmp(basename(a->path), basename(b->path)) == 0 && describe_folder(a, &one) &&
           describe_folder(b, &other) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/* EINVAL is from a file system that has nothing to wait for. */
static bool reach_disk(int descriptor)
{
    return fsync(descriptor) == 0 || errno == EINVAL;
}

bool draft_close(Draft *draft)
{
    if (fflush(draft->file) != 0 || (draft->replaces && !reach_disk(fileno(draft->file))) || !is_uninterrupted())
        return false;
    FILE *file = draft->file;
    draft->file = NULL;
    if (fclose(file) != 0)
        return false;
    /* A set may have more files than a process may keep open. */
    return !draft->is_unnamed || draft->descriptor < sysconf(_SC_OPEN_MAX) / 2 || draft_name(draft);
}

/* The old file is gone by now, so a failure changes nothing. */
static void sync_folder(const Draft *draft)
{
    Path folder;
    int descriptor = find_sibling(&folder, draft->path, ".") ? open(folder.text, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        reach_disk(descriptor);
        close(descriptor);
    }
}

bool draft_publish(Draft *draft)
{
    hold(draft);
    if (!draft->path || (draft->is_unnamed && link_unnamed(draft, draft->path) == 0))
        return true;
    if (!draft_name(draft) || rename(draft->temporary, draft->path) != 0)
        return false;
    free(draft->temporary);
    draft->temporary = NULL;
    if (draft->replaces)
        sync_folder(draft);
    return true;
}

void draft_free(Draft *draft)
{
    if (draft->file)
        fclose(draft->file);
    close_unnamed(draft);
    if (draft->temporary)
        unlink(draft->temporary);
    if (draft->holds_signals)
        release_signals();
    free(draft->temporary);
    free(draft->path);
    *draft = (Draft){0};
}
