/* What instructions compute, as the PTX manual defines it. */
#include "libcuda/ptx.h"

#include <math.h>
#include <string.h>

__extension__ typedef unsigned __int128 Wide;

static inline double to_real(Type type, uint64_t bits)
{
    if (type.bits == 32)
        return (union {
                   uint32_t bits;
                   float real;
               }){(uint32_t)bits}
            .real;
    return float_from_bits(type, bits);
}

/* A double has digits enough that rounding twice does no harm to +, -, *, / and a square root. */
static inline uint64_t from_real(Type type, double real)
{
    if (type.bits == 32)
        return (union {
                   float real;
                   uint32_t bits;
               }){(float)real}
            .bits;
    return float_to_bits(type, real);
}

static inline bool is_less(Type type, uint64_t a, uint64_t b)
{
    return is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
}

static inline uint64_t low_mask(uint64_t bits)
{
    return bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
}

static inline uint64_t shift_right(Type type, uint64_t a, uint64_t count)
{
    uint64_t fill = is_less(type, a, 0) ? UINT64_MAX : 0;
    return count < 64 ? ((a ^ fill) >> count) ^ fill : fill;
}

static inline uint64_t high_product(Type type, uint64_t a, uint64_t b)
{
    if (type.bits < 64)
        return a * b >> type.bits;
    return (uint64_t)((Wide)a * b >> 64) - (is_less(type, a, 0) ? b : 0) - (is_less(type, b, 0) ? a : 0);
}

static uint64_t quotient(Type type, uint64_t a, uint64_t b)
{
    if (!b)
        return UINT64_MAX;
    return !is_signed(type) ? a / b : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t extract_field(Type type, uint64_t a, uint64_t first, uint64_t length)
{
    uint64_t field = shift_right(type, a, first & 0xFF);
    length &= 0xFF;
    return length ? extend(with_bits(type, length < 64 ? (int)length : 64), field) : 0;
}

static uint64_t insert_field(uint64_t field, uint64_t into, uint64_t first, uint64_t length)
{
    uint64_t mask = (first & 0xFF) < 64 ? low_mask(length & 0xFF) << first % 64 : 0;
    return (into & ~mask) | (field << first % 64 & mask);
}

static uint64_t permute(uint64_t bytes, uint64_t picks)
{
    uint64_t result = 0;
    for (int i = 0; i < 4; i++, picks >>= 4) {
        uint64_t byte = bytes >> (picks & 7) * 8 & 0xFF;
        result |= (picks & 8 ? (byte >> 7) * 0xFF : byte) << 8 * i;
    }
    return result;
}

static uint64_t reverse_bits(Type type, uint64_t a)
{
    uint64_t result = 0;
    for (int i = 0; i < type.bits; i++)
        result = result << 1 | (a >> i & 1);
    return result;
}

/* a + b + carry, or a - b - carry. */
static uint64_t with_carry(Type type, uint64_t a, uint64_t b, bool subtracts, uint64_t carry, uint64_t *carry_out)
{
    Wide rest = (Wide)(b & low_mask(type.bits)) + carry, total = (a & low_mask(type.bits)) + (subtracts ? -rest : rest);
    if (carry_out)
        *carry_out = (uint64_t)(total >> type.bits) & 1;
    return (uint64_t)total;
}

static uint64_t integer_to_any(Type to, Type from, uint64_t a)
{
    if (!is_float(to))
        return extend(to, a);
    if (to.bits == 32)
        return from_real(to, is_signed(from) ? (float)(int64_t)a : (float)a);
    return from_real(to, is_signed(from) ? (double)(int64_t)a : (double)a);
}

static uint64_t real_to_any(Type to, double whole)
{
    if (is_float(to))
        return from_real(to, whole);
    uint64_t largest = low_mask((uint64_t)to.bits - is_signed(to));
    double limit = (double)largest + 1;
    if (isnan(whole) || whole >= limit)
        return isnan(whole) ? 0 : largest;
    return !is_signed(to) ? (whole > 0 ? (uint64_t)whole : 0) : whole < -limit ? ~largest : (uint64_t)(int64_t)whole;
}

static inline double lesser(double a, double b)
{
    return a == b ? (signbit(a) ? a : b) : fmin(a, b);
}

/* clang-format off */

/* These move bits, whatever their type. RAW(n) is all of operand n. */
#define BIT_OPERATIONS(X)                                                                  \
    X(move, "mov", RAW(0))                                                                 \
    X(convert_address, "cvta", RAW(0))                                                     \
    X(choose, "selp", RAW(2) & 1 ? RAW(0) : RAW(1))                                        \
    X(exchange, "exch", RAW(1))

/* A, B and C are the operands, extended to 64 bits. */
#define INTEGER_OPERATIONS(X)                                                              \
    X(add, "add", RAW(0) + RAW(1))                                                         \
    X(subtract, "sub", RAW(0) - RAW(1))                                                    \
    X(negate, "neg", -RAW(0))                                                              \
    X(multiply, "mul.lo", RAW(0) * RAW(1))                                                 \
    X(multiply_wide, "mul.wide", A * B)                                                    \
    X(multiply_high, "mul.hi", high_product(type, A, B))                                   \
    X(multiply_add, "mad.lo", RAW(0) * RAW(1) + RAW(2))                                    \
    X(multiply_add_wide, "mad.wide", A * B + RAW(2))                                       \
    X(divide, "div", quotient(type, A, B))                                                 \
    X(left_over, "rem", A - B * quotient(type, A, B))                                      \
    X(magnitude, "abs", is_less(type, A, 0) ? -A : A)                                      \
    X(least, "min", is_less(type, A, B) ? A : B)                                           \
    X(most, "max", is_less(type, A, B) ? B : A)                                            \
    X(least_or_zero, "min.relu", is_less(type, A | B, 0) ? 0 : A < B ? A : B)              \
    X(most_or_zero, "max.relu", is_less(type, A & B, 0) ? 0 : is_less(type, A, B) ? B : A) \
    X(both, "and", RAW(0) & RAW(1))                                                        \
    X(either, "or", RAW(0) | RAW(1))                                                       \
    X(differ, "xor", RAW(0) ^ RAW(1))                                                      \
    X(invert, "not", ~RAW(0))                                                              \
    X(up, "shl", (uint32_t)RAW(1) < 64 ? RAW(0) << RAW(1) % 64 : 0)                        \
    X(down, "shr", shift_right(type, A, (uint32_t)RAW(1)))                                 \
    X(funnel_up, "shf.l.wrap", (B << 32 | A) << C % 32 >> 32)                              \
    X(funnel_down, "shf.r.wrap", (B << 32 | A) >> C % 32)                                  \
    X(funnel_up_clamped, "shf.l.clamp", (B << 32 | A) << (C < 32 ? C : 32) >> 32)          \
    X(funnel_down_clamped, "shf.r.clamp", (B << 32 | A) >> (C < 32 ? C : 32))              \
    X(extract, "bfe", extract_field(type, A, B, C))                                        \
    X(insert, "bfi", insert_field(A, B, C, RAW(3)))                                        \
    X(pick_bytes, "prmt", permute(B << 32 | A, C))                                         \
    X(reverse, "brev", reverse_bits(type, A))                                              \
    X(count_ones, "popc", __builtin_popcountll(A))                                         \
    X(count_zeros, "clz", A ? __builtin_clzll(A) - (64 - type.bits) : type.bits)           \
    X(add_out, "add.cc", with_carry(type, A, B, false, 0, &CARRY))                         \
    X(add_in, "addc", with_carry(type, A, B, false, CARRY, NULL))                          \
    X(add_through, "addc.cc", with_carry(type, A, B, false, CARRY, &CARRY))                \
    X(subtract_out, "sub.cc", with_carry(type, A, B, true, 0, &CARRY))                     \
    X(subtract_in, "subc", with_carry(type, A, B, true, CARRY, NULL))                      \
    X(subtract_through, "subc.cc", with_carry(type, A, B, true, CARRY, &CARRY))            \
    X(equal, "setp.eq", A == B)                                                            \
    X(unequal, "setp.ne", A != B)                                                          \
    X(less, "setp.lt", is_less(type, A, B))                                                \
    X(at_most, "setp.le", !is_less(type, B, A))                                            \
    X(greater, "setp.gt", is_less(type, B, A))                                             \
    X(at_least, "setp.ge", !is_less(type, A, B))                                           \
    X(swap_if_equal, "cas", A == B ? C : A)                                                \
    X(convert, "cvt", integer_to_any(to, type, A))

/* P, Q and R are the operands as doubles. */
#define REAL_OPERATIONS(X)                                                                 \
    X(real_add, "add", from_real(type, P + Q))                                             \
    X(real_subtract, "sub", from_real(type, P - Q))                                        \
    X(real_multiply, "mul", from_real(type, P * Q))                                        \
    X(real_divide, "div", from_real(type, P / Q))                                          \
    X(reciprocal, "rcp", from_real(type, 1 / P))                                           \
    X(root, "sqrt", from_real(type, sqrt(P)))                                              \
    X(inverse_root, "rsqrt", from_real(type, 1 / sqrt(P)))                                 \
    X(fused, "fma", from_real(type, type.bits == 32 ? fmaf((float)P, (float)Q, (float)R) : fma(P, Q, R))) \
    X(real_negate, "neg", from_real(type, -P))                                             \
    X(real_magnitude, "abs", from_real(type, fabs(P)))                                     \
    X(with_sign, "copysign", from_real(type, copysign(Q, P)))                              \
    X(real_least, "min", from_real(type, lesser(P, Q)))                                    \
    X(real_most, "max", from_real(type, -lesser(-P, -Q)))                                  \
    X(least_or_nan, "min.NaN", from_real(type, isunordered(P, Q) ? NAN : lesser(P, Q)))    \
    X(most_or_nan, "max.NaN", from_real(type, isunordered(P, Q) ? NAN : -lesser(-P, -Q)))  \
    X(real_equal, "setp.eq", P == Q)                                                       \
    X(real_unequal, "setp.ne", islessgreater(P, Q))                                        \
    X(real_less, "setp.lt", P < Q)                                                         \
    X(real_at_most, "setp.le", P <= Q)                                                     \
    X(real_greater, "setp.gt", P > Q)                                                      \
    X(real_at_least, "setp.ge", P >= Q)                                                    \
    X(not_unequal, "setp.equ", !islessgreater(P, Q))                                       \
    X(not_equal, "setp.neu", P != Q)                                                       \
    X(not_at_least, "setp.ltu", !(P >= Q))                                                 \
    X(not_greater, "setp.leu", !(P > Q))                                                   \
    X(not_at_most, "setp.gtu", !(P <= Q))                                                  \
    X(not_less, "setp.geu", !(P < Q))                                                      \
    X(ordered, "setp.num", !isunordered(P, Q))                                             \
    X(unordered, "setp.nan", isunordered(P, Q))                                            \
    X(real_convert, "cvt", from_real(to, P))                                               \
    X(to_nearest, "cvt.rni", real_to_any(to, nearbyint(P)))                                \
    X(to_zero, "cvt.rzi", real_to_any(to, trunc(P)))                                       \
    X(to_below, "cvt.rmi", real_to_any(to, floor(P)))                                      \
    X(to_above, "cvt.rpi", real_to_any(to, ceil(P)))

#define RAW(n) operands[n][lane]
#define CARRY rows[ROW_CARRY][lane]
#define A extend(type, RAW(0))
#define B extend(type, RAW(1))
#define C extend(type, RAW(2))
#define P to_real(type, RAW(0))
#define Q to_real(type, RAW(1))
#define R to_real(type, RAW(2))

#define X(function, name, value)                                                                        \
    static void function(const Instruction *in, Row *rows, uint64_t *restrict result, int lanes)        \
    {                                                                                                   \
        __attribute__((unused)) const Type type = in->source, to = in->type;                            \
        const uint64_t *operands[] = {rows[in->operands[0]], rows[in->operands[1]], rows[in->operands[2]], \
                                      rows[in->operands[3]]};                                           \
        for (int lane = 0; lane < lanes; lane++)                                                        \
            result[lane] = (uint64_t)(value);                                                           \
    }
BIT_OPERATIONS(X)
INTEGER_OPERATIONS(X)
REAL_OPERATIONS(X)
#undef X

typedef struct Named {
    const char *name;
    Operation *operation;
} Named;

#define X(function, name, value) {name, function},
static const Named on_integers[] = {BIT_OPERATIONS(X) INTEGER_OPERATIONS(X) {0}};
static const Named on_reals[] = {BIT_OPERATIONS(X) REAL_OPERATIONS(X) {0}};
#undef X

/* clang-format on */

Operation *find_operation(const char *name, Type type)
{
    const Named *named = is_float(type) ? on_reals : on_integers;
    while (named->name && strcmp(named->name, name) != 0)
        named++;
    return type.kind == KIND_VOID ? NULL : named->operation;
}
