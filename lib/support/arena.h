/* Memory that is freed all at once, and failures that unwind to the nearest TRY.
 *
 * Whatever the compiler builds lives in an arena, so code that fails has nothing to clean up and returns no status. */
#ifndef WEFT_SUPPORT_ARENA_H
#define WEFT_SUPPORT_ARENA_H

#include <setjmp.h>
#include <stdarg.h>
#include <weft/base.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(format_at, first) __attribute__((format(printf, format_at, first)))
#define NOWHERE ((wf_site){0})

enum { MESSAGE_SIZE = 1024 };

typedef struct Trap {
    jmp_buf jump;
    struct Trap *outer;
    struct Detour *detour; /* that it was set in */
} Trap;

/* A thread that works for one that waits: see support/stack.h. */
typedef struct Detour {
    jmp_buf end;     /* where a failure goes if its trap is the waiting thread's */
    Trap *goal;      /* and that trap */
    uintptr_t floor; /* of the stack; allocating from below it fails */
    size_t bytes;
} Detour;

/* This thread's, or null. */
extern _Thread_local Detour *own_detour;

/* Zero is an empty arena. */
typedef struct Arena {
    struct Chunk *chunks;
    char *next, *end;
    size_t total;
    Trap *trap;
    wf_status status; /* of the first failure */
    char message[MESSAGE_SIZE];
} Arena;

/* Zeroed memory. Fails the arena if there is none. */
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vformat(Arena *arena, const char *format, va_list values) PRINTF_LIKE(2, 0) __attribute__((nonnull(2)));
void arena_free(Arena *arena);

#define NEW(arena, T) ((T *)arena_alloc(arena, 1, sizeof(T)))
#define NEW_ARRAY(arena, T, count) ((T *)arena_alloc(arena, (size_t)(count), sizeof(T)))

/* Records "FILE:LINE:COLUMN: message", unless the arena has failed before, and unwinds. */
_Noreturn void arena_fail(Arena *arena, wf_site site, wf_status status, const char *format, ...) PRINTF_LIKE(4, 5);

/* Unwinds further with the failure that a TRY has caught. */
_Noreturn void fail_again(Arena *arena);

/* "FILE:LINE:COLUMN: " as messages start, or "" for no place. */
const char *site_prefix(Arena *arena, wf_site site);

/*     Trap trap;
 *     TRY(arena, &trap) {
 *         work(arena);
 *         trap_leave(arena);
 *     }
 *
 * A failure leaves the trap and continues after the block, or in its `else`. */
#define TRY(arena, trap) if (setjmp(trap_enter(arena, trap)->jump) == 0)
Trap *trap_enter(Arena *arena, Trap *trap);
void trap_leave(Arena *arena);
_Noreturn void trap_spring(Trap *trap);

#endif
