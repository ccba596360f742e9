/* The disk cache, which lets wf_compile reuse machine code that any of the user's processes has made before.
 *
 * It is the folder $WEFT_CACHE_DIR, or else $XDG_CACHE_HOME/weft or ~/.cache/weft. Trouble with it is never an error:
 * the pipeline is compiled afresh. */
#ifndef WEFT_CACHE_H
#define WEFT_CACHE_H

#include <weft/base.h>

#define WF_DEFAULT_CACHE_LIMIT ((size_t)256 << 20)

/* Sets the most bytes that the cache may hold after this process adds to it. Until then, that is $WEFT_CACHE_MB
 * megabytes, or else the default. With 0 the process neither reads nor writes the cache, and leaves it as it is. */
WF_API void wf_cache_set_limit(size_t bytes);

/* The bytes that it holds. */
WF_API size_t wf_cache_size(void);

/* Deletes all of the code in it, and nothing else in its folder. */
WF_API void wf_cache_clear(void);

#endif
