/* Declarations, as the public functions and the parser make them within a TRY. */
#ifndef WEFT_LANG_DECLARE_H
#define WEFT_LANG_DECLARE_H

#include "lang/value.h"

/* The Var of that name, which is new unless there is one. */
wf_var *declare_var(wf_context *context, wf_site site, const char *name);

wf_func *declare_func(wf_context *context, wf_site site, const char *name);
wf_func *declare_input(wf_context *context, wf_site site, const char *name, wf_type type, wf_var *const *vars,
                       int count);
wf_param *declare_param(wf_context *context, wf_site site, const char *name, wf_type type);

/* From a min and an extent for each dimension. With `rebind`, it takes the name from an earlier RDom that has it. */
wf_rdom *declare_rdom(wf_context *context, wf_site site, const char *name, bool rebind, const Value *ends, int count);

/* "r.x", or "r[4]". */
const char *rdom_var_name(Arena *arena, const wf_rdom *rdom, int dimension);

#endif
