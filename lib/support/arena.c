#include "support/arena.h"

#include "support/stack.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_CHUNK = 16 << 10, LARGEST_CHUNK = 1 << 20, ALIGNMENT = 8 };

typedef struct Chunk {
    struct Chunk *older;
    alignas(ALIGNMENT) char bytes[];
} Chunk;

static void add_chunk(Arena *arena, size_t needed)
{
    size_t size = arena->total < SMALLEST_CHUNK ? SMALLEST_CHUNK : arena->total;
    size = size > LARGEST_CHUNK ? LARGEST_CHUNK : size;
    size = size < needed ? needed : size;
    Chunk *chunk = malloc(sizeof(Chunk) + size);
    if (!chunk)
        arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "out of memory: cannot allocate %zu bytes", size);
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    arena->next = chunk->bytes;
    arena->end = chunk->bytes + size;
    arena->total += size;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    stack_check(arena);
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "out of memory: cannot allocate %zu items of %zu bytes", count,
                   size);
    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->next || bytes > (size_t)(arena->end - arena->next))
        add_chunk(arena, bytes);
    void *memory = arena->next;
    arena->next += bytes;
    return memset(memory, 0, bytes);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_vformat(Arena *arena, const char *format, va_list values)
{
    va_list again;
    va_copy(again, values);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *text = arena_alloc(arena, size, 1);
    vsnprintf(text, size, format, values);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = arena_vformat(arena, format, values);
    va_end(values);
    return text;
}

typedef struct Taking {
    Arena *arena;
    void *memory;
    size_t size;
} Taking;

static void take(void *state)
{
    Taking *taking = state;
    taking->memory = arena_copy(taking->arena, taking->memory, taking->size, 1);
}

char *arena_take(Arena *arena, void *memory, size_t size)
{
    Taking taking = {arena, memory, size};
    const Error *error = arena_attempt(arena, WALK_NOTHING, take, &taking);
    free(memory);
    if (error)
        arena_raise(arena, error);
    return taking.memory;
}

void arena_free(Arena *arena)
{
    while (arena->chunks) {
        Chunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        free(chunk);
    }
    arena->next = arena->end = NULL;
    arena->total = 0;
}

/* Leaves at least half of the room for the message itself. */
static size_t write_site(char text[MESSAGE_SIZE], wf_site site)
{
    text[0] = '\0';
    if (site.file && site.column)
        snprintf(text, MESSAGE_SIZE / 2, "%s:%d:%d: ", site.file, site.line, site.column);
    else if (site.file)
        snprintf(text, MESSAGE_SIZE / 2, "%s:%d: ", site.file, site.line);
    return strlen(text);
}

const char *site_prefix(Arena *arena, wf_site site)
{
    char text[MESSAGE_SIZE];
    return arena_copy(arena, text, write_site(text, site) + 1, 1);
}

void error_note(Error *error, wf_site site, const char *format, ...)
{
    char note[MESSAGE_SIZE];
    size_t used = write_site(note, site), length = strlen(error->message);
    va_list values;
    va_start(values, format);
    vsnprintf(note + used, MESSAGE_SIZE - used, format, values);
    va_end(values);
    if (length + 1 + strlen(note) < MESSAGE_SIZE) {
        error->message[length] = '\n';
        memcpy(error->message + length + 1, note, strlen(note) + 1);
    }
}

static _Noreturn void unwind(Arena *arena, const Error *error)
{
    if (!sticky_error(arena) && error != &arena->error)
        arena->error = *error;
    stack_unwind(arena);
}

void arena_fail(Arena *arena, wf_site site, wf_status status, const char *format, ...)
{
    Error error = {.status = status};
    size_t used = write_site(error.message, site);
    if (site.file) {
        error.site.file_length = (int)strnlen(site.file, used);
        error.site.line = site.line;
        error.site.column = site.column;
    }
    va_list values;
    va_start(values, format);
    vsnprintf(error.message + used, MESSAGE_SIZE - used, format, values);
    va_end(values);
    unwind(arena, &error);
}

void arena_raise(Arena *arena, const Error *error)
{
    if (error)
        unwind(arena, error);
}
