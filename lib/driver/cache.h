/* Machine code kept on disk between processes. */
#ifndef WEFT_DRIVER_CACHE_H
#define WEFT_DRIVER_CACHE_H

#include "lowering/lowering.h"
#include "targets/backend.h"

enum { DIGEST_BYTES = 32 };

/* key.c */

typedef struct Key {
    bool is_valid; /* or else the code is not to be cached */
    unsigned char digest[DIGEST_BYTES];
    VEC(Import) foreign; /* the Program's C functions and extern stages, in an order that the digest fixes */
} Key;

/* A hash of all that the code depends on, which no address in this process is. */
Key cache_key(Arena *arena, const Program *program, const Target *target, const Variant *variant);

/* cache.c */

/* The code from the cache, or else compiled now and added to it. */
Code cache_load(Ir *ir, const Program *program, const Target *target, const Variant *variant);

/* files.c. Its failures are silent. */

bool cache_is_on(void);

/* What was written under the key, whole; or no bytes. */
Bytes cache_read(Arena *arena, const Key *key);
void cache_write(Arena *arena, const Key *key, Bytes bytes);

#endif
