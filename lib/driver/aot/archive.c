/* Static libraries in the GNU `ar` format, with no dates or owners in them. LLVM's C interface cannot write one. */
#include "driver/aot.h"

#include <ar.h>
#include <arpa/inet.h>
#include <string.h>

typedef struct Member {
    const char *name;
    Bytes content;
} Member;

static size_t footprint(Bytes content)
{
    return sizeof(struct ar_hdr) + content.size + content.size % 2;
}

/* A count, the offset of the member that defines each symbol, and then the symbols. */
static Bytes symbol_index(Arena *arena, const Object *object, size_t offset)
{
    size_t count = (size_t)object->wrappers.count, size = (1 + count) * sizeof(uint32_t);
    EACH(thunk, object->wrappers)
        size += strlen(thunk->symbol) + 1;
    uint32_t *numbers = arena_alloc(arena, size + 1, 1);
    for (size_t i = 0; i <= count; i++)
        numbers[i] = htonl((uint32_t)(i ? offset : count));
    char *names = (char *)(numbers + 1 + count);
    EACH(thunk, object->wrappers)
        names = stpcpy(names, thunk->symbol) + 1;
    return (Bytes){(const char *)numbers, size};
}

Bytes write_archive(Arena *arena, const Object *object, Bytes code)
{
    const char *file_name = arena_format(arena, "%s.o/\n", object->name);
    Bytes long_names = {file_name, strlen(file_name)};
    size_t offset = SARMAG + footprint(symbol_index(arena, object, 0)) + footprint(long_names);
    const Member members[] = {{"/", symbol_index(arena, object, offset)}, {"//", long_names}, {"/0", code}};
    size_t size = offset + footprint(code);
    char *archive = arena_alloc(arena, size + 1, 1), *end = stpcpy(archive, ARMAG);
    for (const Member *member = members; member < members + COUNT_OF(members); member++) {
        Bytes content = member->content;
        end = stpcpy(
            end, arena_format(arena, "%-16s%-12d%-6d%-6d%-8d%-10zu" ARFMAG, member->name, 0, 0, 0, 644, content.size));
        end = mempcpy(end, content.start, content.size);
        if (content.size % 2)
            *end++ = '\n';
    }
    return (Bytes){archive, size};
}
