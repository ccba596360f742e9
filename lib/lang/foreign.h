/* The user's own C code: scalar functions and extern stages. */
#ifndef WEFT_LANG_FOREIGN_H
#define WEFT_LANG_FOREIGN_H

#include "lang/builtin.h"

void define_extern(const Call *call, wf_func *func, Vars vars, const ExternCall *external);

#endif
