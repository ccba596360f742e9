/* Memory that shows up stray accesses: it is poisoned, and lies against a page that cannot be touched. */
#ifndef WEFT_FUZZ_MEMORY_H
#define WEFT_FUZZ_MEMORY_H

#include <weft/runtime.h>

typedef enum Layout {
    LAYOUT_DENSE,
    LAYOUT_PADDED,     /* with gaps between rows */
    LAYOUT_PACKED,     /* the last dimension is innermost */
    LAYOUT_TRANSPOSED, /* the first two have changed places */
    LAYOUT_FLIPPED,    /* the last runs backwards */
    LAYOUT_MIRRORED,   /* the first runs backwards, and skips every other element */
    LAYOUT_COUNT
} Layout;

typedef struct Shape {
    wf_type type;
    int rank;
    Layout layout;
    wf_region region;
} Shape;

typedef struct Array {
    Shape shape;
    wf_buffer *buffer;
    unsigned char *bytes; /* from the lowest element to the highest */
    size_t size;
} Array;

/* Ends the process, for a failure of the fuzzer's own. */
_Noreturn void give_up(const char *what);

/* Zeroed memory that child processes share. */
void *shared_memory(size_t size);

/* From now on, arrays and pipelines' own allocations end at a guard page, or else start at one. Each has its poison. */
void guard_memory(bool at_end);

/* It lasts as long as the process. */
Array array_new(Shape shape);

/* Gives each element a value that depends only on the name and its coordinates, and forbids writing. */
void array_fill(const Array *array, const char *name);

/* Whether the two hold the same values, and the first has nothing written between its elements. If not, it says
 * where. The first's values are lost. */
bool array_matches(const Array *actual, const Array *expected, char *message, size_t size);

#endif
