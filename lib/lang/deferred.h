/* Expressions that C builds from numbers and wf_lanes alone, before any operand brings a context. */
#ifndef WEFT_LANG_DEFERRED_H
#define WEFT_LANG_DEFERRED_H

#include "lang/builtin.h"

/* A literal or a constant if that is what the call gives, and otherwise a note of the call. */
Value defer(wf_site site, const Builtin *builtin, const Value *operands, int count);

/* A note that fails the context that it reaches, because the public function knows no such name. */
Value defer_mistake(wf_site site, const char *function, const char *name);

/* Makes the call that was noted. The site is that of its use. */
Value deferred_evaluate(wf_context *context, wf_site site, Value deferred);

#endif
