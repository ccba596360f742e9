/* f16 values, which C11 has no type for, as their bits. */
#ifndef WEFT_RUNTIME_HALF_H
#define WEFT_RUNTIME_HALF_H

#include <stdint.h>
#include <string.h>

static inline double wf_rt_half_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? __builtin_nan("") : __builtin_inf())
                  : exponent == 0 ? fraction * 0x1p-24
                                  : (1024 + fraction) * 0x1p-25 * (1 << exponent);
    return bits >> 15 ? -size : size;
}

/* Rounds to the nearest, with ties to even. */
static inline uint16_t wf_rt_half_bits(double value)
{
    unsigned sign = __builtin_signbit(value) ? 0x8000 : 0;
    double size = __builtin_fabs(value);
    if (!(size < 65520))
        return (uint16_t)(sign | (__builtin_isnan(size) ? 0x7e00 : 0x7c00));
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    unsigned binade = size < 0x1p-14 ? 0 : (unsigned)(bits >> 52) - 1009;
    /* Adding 2^52 rounds to a whole number of the binade's steps, and a carry moves on to the next binade. */
    double steps = size * 0x1p24 / (1 << binade) + 0x1p52;
    return (uint16_t)(sign | ((binade << 10) + (unsigned)(steps - 0x1p52)));
}

#endif
