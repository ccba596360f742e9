/* The context that owns a pipeline while it is being described.
 *
 * Errors are sticky. A context keeps its first, with the caller's file and line; later calls do nothing, and accept
 * whatever the failed call returned. So it is enough to check the result of wf_compile. */
#ifndef WEFT_CONTEXT_H
#define WEFT_CONTEXT_H

#include <weft/base.h>

/* Owns all of the following, which need no freeing. One thread at a time may use it. */
typedef struct wf_context wf_context;

typedef struct wf_func wf_func;         /* a function from coordinates to values, or an input */
typedef struct wf_stage wf_stage;       /* the loops of one definition of a Func */
typedef struct wf_var wf_var;           /* a coordinate, or the name of a loop */
typedef struct wf_rdom wf_rdom;         /* a reduction domain */
typedef struct wf_param wf_param;       /* a scalar that each run supplies */
typedef struct wf_function wf_function; /* C code that a pipeline calls */

/* The place where it is written. */
#ifdef __cplusplus
#define WF_HERE (wf_site{__FILE__, __LINE__, 0})
#else
#define WF_HERE ((wf_site){__FILE__, __LINE__, 0})
#endif

#define WF_PRINTF(format_at, first) __attribute__((format(printf, format_at, first)))

/* Returns null if there is no memory, which all other functions accept. */
WF_API wf_context *wf_context_new(void);

/* Compiled pipelines live on. */
WF_API void wf_context_free(wf_context *context);

/* WF_OK, or the status of the first error, whose message it then puts back into wf_last_error(). */
WF_API wf_status wf_context_status(const wf_context *context);

/* Whether C or text has declared that name. */
WF_API bool wf_context_has_name(wf_context *context, const char *name);

#endif
