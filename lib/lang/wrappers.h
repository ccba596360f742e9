#ifndef WEFT_LANG_WRAPPERS_H
#define WEFT_LANG_WRAPPERS_H

#include "lang/model.h"

/* What the consumer's stages call where its definitions call the Func: a wrapper, a clone or the Func itself. */
wf_func *wrapper_resolve(wf_func *func, const wf_func *consumer);

#endif
