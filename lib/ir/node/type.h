/* The types of nodes. */
#ifndef WEFT_IR_NODE_TYPE_H
#define WEFT_IR_NODE_TYPE_H

#include <weft/base.h>

typedef enum Kind {
    KIND_VOID, /* a statement */
    KIND_BOOL,
    KIND_UINT,
    KIND_INT,
    KIND_FLOAT,
    KIND_INDEX, /* 64-bit coordinates and addresses. They never overflow, so they obey ordinary algebra. */
    KIND_POINTER
} Kind;

typedef struct Type {
    uint8_t kind, bits;
    uint16_t lanes;
} Type;

#define TYPE_VOID ((Type){KIND_VOID, 0, 1})
#define TYPE_BOOL ((Type){KIND_BOOL, 1, 1})
#define TYPE_UINT(bits) ((Type){KIND_UINT, (uint8_t)(bits), 1})
#define TYPE_INT(bits) ((Type){KIND_INT, (uint8_t)(bits), 1})
#define TYPE_FLOAT(bits) ((Type){KIND_FLOAT, (uint8_t)(bits), 1})
#define TYPE_INDEX ((Type){KIND_INDEX, 64, 1})
#define TYPE_POINTER ((Type){KIND_POINTER, 64, 1})

static inline bool same_type(Type a, Type b)
{
    return a.kind == b.kind && a.bits == b.bits && a.lanes == b.lanes;
}

static inline bool is_float(Type type)
{
    return type.kind == KIND_FLOAT;
}

static inline bool is_f16(Type type)
{
    return is_float(type) && type.bits == 16;
}

static inline bool is_signed(Type type)
{
    return type.kind == KIND_INT || type.kind == KIND_INDEX;
}

/* Not bool. */
static inline bool is_integer(Type type)
{
    return type.kind == KIND_UINT || is_signed(type);
}

static inline Type with_lanes(Type type, int lanes)
{
    return (Type){type.kind, type.bits, (uint16_t)lanes};
}

static inline Type with_bits(Type type, int bits)
{
    return (Type){type.kind, (uint8_t)bits, type.lanes};
}

static inline Type with_kind(Type type, Kind kind)
{
    return (Type){(uint8_t)kind, kind == KIND_BOOL ? 1 : type.bits, type.lanes};
}

/* Of one lane in memory. */
static inline int type_bytes(Type type)
{
    return (type.bits + 7) / 8;
}

Type type_from_public(wf_type type);
wf_type type_to_public(Type type);

/* Of one lane, such as "u8". */
const char *type_name(Type type);

/* The low bits of the value, extended as the integer or bool type extends. */
int64_t wrap_to_type(Type type, uint64_t value);

/* The nearest value of the float type. */
double round_to_type(Type type, double value);

/* Between a float and its bits in memory. */
uint64_t float_to_bits(Type type, double value);
double float_from_bits(Type type, uint64_t bits);

#endif
