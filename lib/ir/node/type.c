#include "ir/node/type.h"

#include <math.h>
#include <string.h>

static const struct {
    Type type;
    const char *name;
} types[] = {{{KIND_VOID, 0, 1}, "void"},
#define X(NAME, name, kind, bits, ...) [WF_##NAME] = {{KIND_##kind, bits, 1}, name},
             WF_TYPES_(X)
#undef X
};

Type type_from_public(wf_type type)
{
    return types[type].type;
}

wf_type type_to_public(Type type)
{
    for (wf_type candidate = 1; (int)candidate <= WF_TYPE_COUNT_; candidate++)
        if (same_type(types[candidate].type, with_lanes(type, 1)))
            return candidate;
    return WF_I64;
}

const char *type_name(Type type)
{
    switch (type.kind) {
    case KIND_VOID: return types[0].name;
    case KIND_INDEX: return "index";
    case KIND_POINTER: return "pointer";
    default: return types[type_to_public(type)].name;
    }
}

int64_t wrap_to_type(Type type, uint64_t value)
{
    int unused = 64 - type.bits;
    return is_signed(type) ? (int64_t)(value << unused) >> unused : (int64_t)(value << unused >> unused);
}

enum { HALF_FRACTION_BITS = 10, HALF_LEAST_EXPONENT = -14, HALF_SIGN = 0x8000, HALF_INFINITY = 0x7C00 };

static uint64_t half_to_bits(double value)
{
    uint64_t sign = signbit(value) ? HALF_SIGN : 0;
    if (!isfinite(value))
        return sign | HALF_INFINITY | (isnan(value) ? 1U << (HALF_FRACTION_BITS - 1) : 0);
    int exponent = fabs(value) < ldexp(1, HALF_LEAST_EXPONENT) ? HALF_LEAST_EXPONENT : ilogb(value);
    /* The leading bit, and a carry out of the fraction, add to the exponent's field. */
    uint64_t bits = ((uint64_t)(exponent - HALF_LEAST_EXPONENT) << HALF_FRACTION_BITS) +
                    (uint64_t)rint(ldexp(fabs(value), HALF_FRACTION_BITS - exponent));
    return sign | (bits < HALF_INFINITY ? bits : HALF_INFINITY);
}

static double half_from_bits(uint64_t bits)
{
    int field = (int)(bits & HALF_INFINITY) >> HALF_FRACTION_BITS;
    int fraction = (int)bits & ((1 << HALF_FRACTION_BITS) - 1);
    double size = ldexp(fraction, HALF_LEAST_EXPONENT - HALF_FRACTION_BITS);
    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        size = fraction ? NAN : INFINITY;
    else if (field)
        size = ldexp(fraction + (1 << HALF_FRACTION_BITS), field - 1 + HALF_LEAST_EXPONENT - HALF_FRACTION_BITS);
    return bits & HALF_SIGN ? -size : size;
}

double round_to_type(Type type, double value)
{
    return float_from_bits(type, float_to_bits(type, value));
}

uint64_t float_to_bits(Type type, double value)
{
    if (type.bits == 16)
        return half_to_bits(value);
    uint64_t bits = 0;
    float single = (float)value;
    memcpy(&bits, type.bits == 32 ? (const void *)&single : (const void *)&value, (size_t)type_bytes(type));
    return bits;
}

double float_from_bits(Type type, uint64_t bits)
{
    if (type.bits == 16)
        return half_from_bits(bits);
    float single = 0;
    double full = 0;
    memcpy(&single, &bits, sizeof single);
    memcpy(&full, &bits, sizeof full);
    return type.bits == 32 ? single : full;
}
