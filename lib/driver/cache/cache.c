/* Objects as the contents of an entry: a row of fields, each a number and as many bytes, with a zero after them. */
#include "driver/cache.h"

#include "driver/pipeline.h"

#include <string.h>

/* It only measures while it has no bytes. */
typedef struct Cursor {
    char *bytes;
    size_t at;
} Cursor;

static void put(Cursor *cursor, const void *data, size_t size)
{
    if (cursor->bytes)
        memcpy(cursor->bytes + cursor->at, data, size);
    cursor->at += size;
}

static void put_number(Cursor *cursor, size_t number)
{
    put(cursor, &number, sizeof number);
}

static void put_bytes(Cursor *cursor, const char *start, size_t size)
{
    put_number(cursor, size);
    put(cursor, start, size + 1);
}

static size_t get_number(Cursor *cursor)
{
    size_t number = 0;
    memcpy(&number, cursor->bytes + cursor->at, sizeof number);
    cursor->at += sizeof number;
    return number;
}

static Bytes get_bytes(Cursor *cursor)
{
    size_t size = get_number(cursor);
    cursor->at += size + 1;
    return (Bytes){cursor->bytes + cursor->at - size - 1, size};
}

/* False if the code has an import that the next process could not find from its Program. */
static bool encode(Cursor *cursor, const Key *key, const Pieces *objects)
{
    put_bytes(cursor, objects->entry, strlen(objects->entry));
    put_number(cursor, (size_t)objects->imports.count);
    EACH(import, objects->imports) {
        int number = 0;
        while (number < key->foreign.count && key->foreign.at[number].source != import->source)
            number++;
        if (number == key->foreign.count)
            return false;
        put_number(cursor, (size_t)number);
        put_bytes(cursor, import->symbol, strlen(import->symbol));
    }
    put_number(cursor, (size_t)objects->pieces.count);
    EACH(piece, objects->pieces)
        put_bytes(cursor, piece->start, piece->size);
    return true;
}

/* The entry's checksum has shown it to be what `encode` made. */
static Pieces decode(Arena *arena, const Key *key, Bytes entry)
{
    Cursor cursor = {.bytes = (char *)entry.start};
    Pieces objects = {.entry = get_bytes(&cursor).start};
    for (size_t left = get_number(&cursor); left > 0; left--) {
        PUSH(arena, objects.imports, key->foreign.at[get_number(&cursor)]);
        LAST(objects.imports).symbol = get_bytes(&cursor).start;
    }
    for (size_t left = get_number(&cursor); left > 0; left--)
        PUSH(arena, objects.pieces, get_bytes(&cursor));
    return objects;
}

static void keep(Arena *arena, const Key *key, const Pieces *objects)
{
    Cursor cursor = {0};
    if (!encode(&cursor, key, objects))
        return;
    cursor = (Cursor){.bytes = arena_alloc(arena, cursor.at, 1)};
    encode(&cursor, key, objects);
    cache_write(arena, key, (Bytes){cursor.bytes, cursor.at});
}

/* The point of `verify` is to watch the compiler at work. */
Code cache_load(Ir *ir, const Program *program, const Target *target, const Variant *variant)
{
    Arena *arena = &ir->arena;
    const Backend *backend = target->cpu->backend;
    bool is_wanted = cache_is_on() && !target_has(target, FEATURE_VERIFY);
    Key key = is_wanted ? cache_key(arena, program, target, variant) : (Key){0};
    Bytes entry = key.is_valid ? cache_read(arena, &key) : (Bytes){0};
    if (entry.size) {
        Pieces objects = decode(arena, &key, entry);
        return backend->link(arena, &objects);
    }
    Module module = lower_for(ir, program, target, variant);
    Pieces objects = backend->compile(arena, &module, target);
    if (key.is_valid)
        keep(arena, &key, &objects);
    return backend->link(arena, &objects);
}
