#include "support/build_id.h"

#include "support/process.h"
#include "support/text.h"

#include <link.h>
#include <string.h>

typedef struct Search {
    uintptr_t address;
    const unsigned char *id;
    size_t size;
} Search;

static size_t padded(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static void read_notes(Search *search, const unsigned char *notes, const Elf64_Phdr *segment)
{
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        at = padded(at + sizeof *note + note->n_namesz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            strcmp((const char *)(note + 1), "GNU") == 0) {
            search->id = notes + at;
            search->size = note->n_descsz;
        }
        at = padded(at + note->n_descsz, alignment);
    }
}

static int search_object(struct dl_phdr_info *object, size_t size, void *state)
{
    (void)size;
    Search *search = state;
    const Elf64_Phdr *end = object->dlpi_phdr + object->dlpi_phnum;
    bool holds = false;
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < end; segment++)
        holds |=
            segment->p_type == PT_LOAD && search->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz;
    for (const Elf64_Phdr *segment = object->dlpi_phdr; holds && segment < end; segment++)
        if (segment->p_type == PT_NOTE) // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives numbers
            read_notes(search, (const unsigned char *)(object->dlpi_addr + segment->p_vaddr), segment);
    return holds;
}

const char *build_id(Arena *arena, uintptr_t address)
{
    Search search = {.address = address};
    /* The loader's own lock would stay held in a child of fork(). */
    process_lock();
    dl_iterate_phdr(search_object, &search);
    process_unlock();
    return search.size ? hexadecimal(arena, search.id, search.size) : NULL;
}
