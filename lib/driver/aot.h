/* One compilation ahead of time. Its steps report errors by failing its arena. */
#ifndef WEFT_DRIVER_AOT_H
#define WEFT_DRIVER_AOT_H

#include "driver/pipeline.h"

typedef enum Extra { EXTRA_PACKED_RGB, EXTRA_PACKED_RGBA, EXTRA_IN_PLACE, EXTRA_COUNT } Extra;

/* A variant's Module, in an Ir of its own so that it comes out as it does for the JIT. */
typedef struct Lowered {
    const char *label; /* a part of its symbol */
    Variant variant;
    Ir ir;
    Module module;
} Lowered;

/* The variants for one target, the most particular first. */
typedef struct Build {
    const char *name;
    Target target;
    VEC(Lowered *) variants;
} Build;

typedef struct Aot {
    Arena arena;
    const char *name;
    const wf_pipeline *pipeline;
    bool extras[EXTRA_COUNT];
    VEC(Build) builds; /* the most demanding first */
    VEC(Ir *) irs;     /* to be freed */
} Aot;

/* variants.c */

void lower_variants(Aot *aot, Build *build);

/* object.c */

/* The builds with the data that describes them to the runtime, and the functions that the header declares. */
Object gather_object(Aot *aot, bool checks_processor);

/* header.c */

/* Refuses a name that C or C++ could not give a function. */
void check_function_name(Arena *arena, const char *name);

const char *write_header(Aot *aot);

/* archive.c */

/* A static library with the object's code as its one member. */
Bytes write_archive(Arena *arena, const Object *object, Bytes code);

#endif
