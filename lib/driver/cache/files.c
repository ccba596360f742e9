/* The cache's folder. An entry is named for its key and starts with a checksum of the key and the rest. Readers take
 * no lock, because an entry appears whole or not at all. Writers lock the folder, and keep the sum of the entries'
 * sizes in a file, so that they seldom have to list it. */
#include "driver/cache.h"

#include "ir/node.h"
#include "support/process.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <nettle/sha2.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weft/cache.h>

enum { MEGABYTE = 1 << 20, NAME_DIGITS = 2 * DIGEST_BYTES };

static const char suffix[] = ".weft-code", draft_name[] = "weft-draft", usage_name[] = "weft-usage";
static const int careful = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
static _Atomic int64_t chosen_limit = -1;

static int64_t limit(void)
{
    if (chosen_limit >= 0)
        return chosen_limit;
    const char *text = secure_getenv("WEFT_CACHE_MB");
    char *end = NULL;
    long long megabytes = text && *text ? strtoll(text, &end, 10) : -1;
    return megabytes < 0 || *end ? (int64_t)WF_DEFAULT_CACHE_LIMIT : min64(megabytes, INT32_MAX) * MEGABYTE;
}

bool cache_is_on(void)
{
    return limit() > 0;
}

static bool find_folder(char *path)
{
    const char *own = secure_getenv("WEFT_CACHE_DIR"), *caches = secure_getenv("XDG_CACHE_HOME"),
               *home = secure_getenv("HOME");
    int length = own && *own                ? snprintf(path, PATH_MAX, "%s", own)
                 : caches && *caches == '/' ? snprintf(path, PATH_MAX, "%s/weft", caches)
                 : home && *home == '/'     ? snprintf(path, PATH_MAX, "%s/.cache/weft", home)
                                            : 0;
    return length > 0 && length < PATH_MAX;
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

/* What is in the cache gets run, so nobody else may have been able to write it. Closes a file that fails. */
static int if_private(int file, struct stat *facts)
{
    if (file < 0 || (fstat(file, facts) == 0 && facts->st_uid == geteuid() && !(facts->st_mode & (S_IWGRP | S_IWOTH))))
        return file;
    close(file);
    return -1;
}

static int open_folder(bool creates)
{
    char path[PATH_MAX];
    if (!find_folder(path))
        return -1;
    if (creates && access(path, F_OK) != 0)
        make_folders(path);
    return if_private(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), &(struct stat){0});
}

static const char *entry_name(Arena *arena, const Key *key)
{
    return arena_format(arena, "%s%s", hexadecimal(arena, key->digest, DIGEST_BYTES), suffix);
}

static void checksum(const Key *key, Bytes bytes, unsigned char *digest)
{
    struct sha256_ctx state;
    sha256_init(&state);
    sha256_update(&state, DIGEST_BYTES, key->digest);
    sha256_update(&state, bytes.size, (const uint8_t *)bytes.start);
    sha256_digest(&state, DIGEST_BYTES, digest);
}

/* Gives memory from malloc, because an arena's failure would leave the files open. It marks the entry as used. */
static char *read_entry(const char *name, size_t *size)
{
    struct stat facts;
    int folder = open_folder(false);
    int file = folder < 0 ? -1 : if_private(openat(folder, name, O_RDONLY | careful), &facts);
    if (folder >= 0)
        close(folder);
    if (file < 0)
        return NULL;
    *size = (size_t)facts.st_size;
    char *bytes = facts.st_size > DIGEST_BYTES && facts.st_size <= limit() ? malloc(*size) : NULL;
    if (bytes && read(file, bytes, *size) != facts.st_size) {
        free(bytes);
        bytes = NULL;
    }
    futimens(file, NULL);
    close(file);
    return bytes;
}

Bytes cache_read(Arena *arena, const Key *key)
{
    size_t size = 0;
    char *entry = read_entry(entry_name(arena, key), &size);
    if (!entry)
        return (Bytes){0};
    Bytes contents = {entry + DIGEST_BYTES, size - DIGEST_BYTES};
    unsigned char digest[DIGEST_BYTES];
    checksum(key, contents, digest);
    Bytes kept = {0};
    if (memcmp(digest, entry, DIGEST_BYTES) == 0)
        kept = (Bytes){arena_take(arena, entry, size) + DIGEST_BYTES, contents.size};
    else
        free(entry);
    return kept;
}

static int is_entry(const struct dirent *item)
{
    return strspn(item->d_name, "0123456789abcdef") == NAME_DIGITS && strcmp(item->d_name + NAME_DIGITS, suffix) == 0;
}

typedef struct Listed {
    const char *name;
    int64_t bytes;
    double used;
} Listed;

static int newest_first(const void *a, const void *b)
{
    double first = ((const Listed *)a)->used, second = ((const Listed *)b)->used;
    return (first < second) - (first > second);
}

/* Keeps the entries that were used last, as many as fit, and gives their size. It is INT64_MAX if unknown. */
static int64_t trim(int folder, int64_t room)
{
    struct dirent **items = NULL;
    int count = scandirat(folder, ".", &items, is_entry, NULL);
    Listed *entries = count < 0 ? NULL : calloc((size_t)count + 1, sizeof *entries);
    int64_t total = 0, kept = entries ? 0 : INT64_MAX;
    for (int i = 0; entries && i < count; i++) {
        struct stat facts = {0};
        fstatat(folder, items[i]->d_name, &facts, AT_SYMLINK_NOFOLLOW);
        entries[i] = (Listed){items[i]->d_name, facts.st_size,
                              (double)facts.st_mtim.tv_sec + (double)facts.st_mtim.tv_nsec * 1e-9};
    }
    if (entries)
        qsort(entries, (size_t)count, sizeof *entries, newest_first);
    for (int i = 0; entries && i < count; i++)
        if ((total += entries[i].bytes) <= room || unlinkat(folder, entries[i].name, 0) != 0)
            kept += entries[i].bytes;
    for (int i = 0; i < count; i++)
        free(items[i]);
    free(items);
    free(entries);
    return kept;
}

/* Says whether the new bytes fit, and counts them. An entry that is replaced or lost only makes the sum too high. */
static bool make_room(int folder, int64_t bytes, int64_t most)
{
    int file = openat(folder, usage_name, O_RDWR | O_CREAT | careful, S_IRUSR | S_IWUSR);
    if (file < 0)
        return false;
    int64_t usage[2] = {0}; /* with its complement, to show damage */
    if (read(file, usage, sizeof usage) != sizeof usage || usage[0] != ~usage[1])
        usage[0] = trim(folder, most - bytes);
    else if (usage[0] > most - bytes)
        usage[0] = trim(folder, (most - bytes) / 4 * 3);
    bool fits = usage[0] <= most - bytes;
    usage[0] += fits ? bytes : 0;
    usage[1] = ~usage[0];
    fits &= pwrite(file, usage, sizeof usage, 0) == sizeof usage;
    close(file);
    return fits;
}

static void add_entry(int folder, const char *name, const unsigned char *digest, Bytes bytes)
{
    unlinkat(folder, draft_name, 0);
    int file = openat(folder, draft_name, O_WRONLY | O_CREAT | O_EXCL | careful, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    bool is_whole = write(file, digest, DIGEST_BYTES) == DIGEST_BYTES &&
                    write(file, bytes.start, bytes.size) == (ssize_t)bytes.size;
    if (close(file) != 0 || !is_whole || renameat(folder, draft_name, folder, name) != 0)
        unlinkat(folder, draft_name, 0);
}

static int lock_folder(bool creates)
{
    int folder = open_folder(creates);
    while (folder >= 0 && flock(folder, LOCK_EX) != 0)
        if (errno != EINTR) {
            close(folder);
            return -1;
        }
    return folder;
}

/* Closing alone would leave the lock with any child that was forked meanwhile. */
static void unlock_folder(int folder)
{
    flock(folder, LOCK_UN);
    close(folder);
}

typedef struct Addition {
    const char *name;
    Bytes bytes;
    unsigned char digest[DIGEST_BYTES];
} Addition;

static void add(void *state)
{
    const Addition *addition = state;
    int64_t size = DIGEST_BYTES + (int64_t)addition->bytes.size, most = limit();
    int folder = size <= most ? lock_folder(true) : -1;
    if (folder < 0)
        return;
    if (make_room(folder, size, most))
        add_entry(folder, addition->name, addition->digest, addition->bytes);
    unlock_folder(folder);
}

void cache_write(Arena *arena, const Key *key, Bytes bytes)
{
    Addition addition = {.name = entry_name(arena, key), .bytes = bytes};
    checksum(key, bytes, addition.digest);
    process_protect(arena, add, &addition);
}

void wf_cache_set_limit(size_t bytes)
{
    chosen_limit = bytes < INT64_MAX / 2 ? (int64_t)bytes : INT64_MAX / 2;
}

size_t wf_cache_size(void)
{
    int folder = open_folder(false);
    if (folder < 0)
        return 0;
    int64_t bytes = trim(folder, INT64_MAX);
    close(folder);
    return bytes == INT64_MAX ? 0 : (size_t)bytes;
}

static void clear(void *unused)
{
    (void)unused;
    int folder = lock_folder(false);
    if (folder < 0)
        return;
    trim(folder, -1);
    unlinkat(folder, usage_name, 0);
    unlock_folder(folder);
}

void wf_cache_clear(void)
{
    process_tidy(clear, NULL);
}
