/* What is known of each wf_type. They count from 1, and nothing else depends on their order. */
#ifndef WEFT_RUNTIME_TYPES_H
#define WEFT_RUNTIME_TYPES_H

#include <weft/base.h>

typedef enum TypeClass { CLASS_BOOL, CLASS_UINT, CLASS_INT, CLASS_FLOAT } TypeClass;

typedef struct TypeInfo {
    const char *name;
    TypeClass kind;
    int bits;
    const char *c_type, *npy_code;
} TypeInfo;

#define EACH_TYPE(type) for (wf_type type = 1; is_public_type(type); type++)

static inline bool is_public_type(wf_type type)
{
    return type >= 1 && (int)type <= WF_TYPE_COUNT_;
}

static inline const TypeInfo *type_info(wf_type type)
{
#define X(NAME, name, kind, ...) [WF_##NAME] = {name, CLASS_##kind, __VA_ARGS__},
    static const TypeInfo rows[] = {WF_TYPES_(X)};
#undef X
    return &rows[type];
}

static inline bool is_float_type(wf_type type)
{
    return type_info(type)->kind == CLASS_FLOAT;
}

#endif
