/* Memory that is freed all at once, and failures that unwind to the nearest attempt (support/stack.h).
 *
 * Whatever the compiler builds lives in an arena, so code that fails has nothing to clean up and returns no status. */
#ifndef WEFT_SUPPORT_ARENA_H
#define WEFT_SUPPORT_ARENA_H

#include "runtime/error.h"

#include <stdarg.h>
#include <weft/base.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(format_at, first) __attribute__((format(printf, format_at, first)))
#define NOWHERE ((wf_site){0})

enum { MESSAGE_SIZE = WF_RT_MESSAGE_SIZE };

/* A failure. It points at nothing, so a copy outlasts whatever failed. */
typedef struct Error {
    wf_status status;
    struct {
        int file_length, line, column;
    } site;                     /* zeros for no place; the file's name starts the message */
    char message[MESSAGE_SIZE]; /* "FILE:LINE:COLUMN: what is wrong", and then a line for each note */
} Error;

/* Adds the line "FILE:LINE:COLUMN: note", unless the message lacks room for it. */
void error_note(Error *error, wf_site site, const char *format, ...) PRINTF_LIKE(3, 4);

/* How a `wf_` function ends: it makes the error the thread's last. Null gives WF_OK. */
static inline wf_status error_report(const Error *error)
{
    return error ? wf_rt_set_error(error->status, "%s", error->message) : WF_OK;
}

/* Zero is an empty arena. */
typedef struct Arena {
    struct Chunk *chunks;
    char *next, *end;
    size_t total;
    struct Trap *trap; /* of the innermost attempt */
    bool is_sticky;    /* its first failure stands, and is the result of every later attempt */
    Error error;       /* else its latest, which arena_free leaves */
} Arena;

/* Zeroed memory. Fails the arena if there is none. */
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vformat(Arena *arena, const char *format, va_list values) PRINTF_LIKE(2, 0) __attribute__((nonnull(2)));
/* Moves bytes from malloc's memory, which it frees even if it fails. */
char *arena_take(Arena *arena, void *memory, size_t size) __attribute__((returns_nonnull));
void arena_free(Arena *arena);

#define NEW(arena, T) ((T *)arena_alloc(arena, 1, sizeof(T)))
#define NEW_ARRAY(arena, T, count) ((T *)arena_alloc(arena, (size_t)(count), sizeof(T)))

/* Records an Error and unwinds. */
_Noreturn void arena_fail(Arena *arena, wf_site site, wf_status status, const char *format, ...) PRINTF_LIKE(4, 5);

/* Fails the arena with an Error from any arena, unless that is null. */
void arena_raise(Arena *arena, const Error *error);

/* The failure that stands in a sticky arena, or null. */
static inline const Error *sticky_error(const Arena *arena)
{
    return arena->is_sticky && arena->error.status != WF_OK ? &arena->error : NULL;
}

/* "FILE:LINE:COLUMN: " as messages start, or "" for no place. */
const char *site_prefix(Arena *arena, wf_site site);

#endif
