/* The public structs that may grow, which a caller has in the size of the header that it was compiled with.
 *
 * A new member goes past the struct's whole old size, means the old behaviour when it is 0, and leaves no padding after
 * the old size, since callers need not clear padding. */
#ifndef WEFT_RUNTIME_SIZED_H
#define WEFT_RUNTIME_SIZED_H

#include "runtime/error.h"

#include <string.h>

#define NEWER_MEMBER(T) "the " #T " sets a member that Weft " WF_VERSION " does not have"

/* Copies what fits, and clears the rest of the destination. */
static inline void copy_sized(void *to, size_t to_size, const void *from, size_t from_size)
{
    memset(to, 0, to_size);
    if (from)
        memcpy(to, from, to_size < from_size ? to_size : from_size);
}

/* The same from a caller's struct, or from null. False if what did not fit is not all 0. */
static inline bool read_sized(void *own, size_t own_size, const void *given, size_t size)
{
    copy_sized(own, own_size, given, size);
    for (size_t i = own_size; given && i < size; i++)
        if (((const char *)given)[i])
            return false;
    return true;
}

/* The same for a `wf_` function, which gets a status. */
#define READ_SIZED(T, own, given, size) \
    (read_sized(own, sizeof(T), given, size) ? WF_OK : wf_rt_set_error(WF_ERROR_ARGUMENT, NEWER_MEMBER(T)))

#endif
