/* Payne and Hanek's reduction of an angle. A float is a whole number times a power of two, so only a short window of
 * the digits of 2 / pi matters to its count of right angles: those before it add whole turns. */
#include "lowering/arithmetic/elementary/coefficients.h"

#include <math.h>

/* The window has room for a float's digits twice, and for the most that cancel beside a multiple of pi / 2. */
enum { WORD_BITS = 64, QUARTER_BITS = 2, F32_WINDOW_WORDS = 2, F64_WINDOW_WORDS = 3 };

static const Node *word(Ir *ir, uint64_t bits)
{
    return node_int(ir, TYPE_UINT(WORD_BITS), (int64_t)bits);
}

/* The upper word of the two, once they are shifted left by less than a word. */
static const Node *shifted_in(Ir *ir, const Node *high, const Node *low, const Node *count)
{
    const Node *rest = make_sub(ir, word(ir, WORD_BITS - 1), count);
    return make_or(ir, make_binary(ir, OP_SHL, high, count),
                   make_binary(ir, OP_SHR, make_with(ir, OP_SHR, low, 1), rest));
}

/* By selects, since a kernel has nowhere to keep a table. */
static const Node *look_up(Ir *ir, const uint64_t *table, const Node *index, int last)
{
    const Node *found = word(ir, table[0]);
    for (int i = 1; i <= last; i++)
        found = make_select(ir, make_with(ir, OP_EQ, index, i), word(ir, table[i]), found);
    return found;
}

/* |x| * 2 / pi modulo 4, in fixed point with the highest word first. */
static void count_right_angles(const Reals *r, const Node *x, const Node **product, int words)
{
    Ir *ir = r->ir;
    const Node *bits = make_cast(ir, TYPE_UINT(WORD_BITS), bits_of(r, magnitude(r, x)));
    int64_t leading_one = (int64_t)1 << r->fraction_bits;
    const Node *whole = make_with(ir, OP_OR, make_with(ir, OP_AND, bits, leading_one - 1), leading_one);
    int offset = WORD_BITS - QUARTER_BITS - r->bias - r->fraction_bits;
    const Node *start = make_with(ir, OP_ADD, make_with(ir, OP_SHR, bits, r->fraction_bits), offset);
    const Node *index = make_with(ir, OP_SHR, start, __builtin_ctz(WORD_BITS));
    const Node *shift = make_with(ir, OP_AND, start, WORD_BITS - 1), *carry = word(ir, 0);
    int last = (2 * r->bias + offset) / WORD_BITS;
    for (int i = words - 1; i >= 0; i--) {
        const Node *digits = shifted_in(ir, look_up(ir, two_over_pi_words + i, index, last),
                                        look_up(ir, two_over_pi_words + i + 1, index, last), shift);
        product[i] = make_add(ir, make_mul(ir, whole, digits), carry);
        carry =
            make_add(ir, make_mul_high(ir, whole, digits), make_cast(ir, whole->type, make_lt(ir, product[i], carry)));
    }
}

/* A fraction of a right angle, in two words, as radians. It is scaled as an integer, so that it rounds only once. */
static const Node *radians(const Reals *r, const Node *high, const Node *low)
{
    Ir *ir = r->ir;
    const Node *zeros = make_unary(ir, OP_LEADING_ZEROS, high);
    const Node *digits = make_mul_high(ir, shifted_in(ir, high, low, zeros), word(ir, quarter_pi_word));
    const Node *exponent = make_sub(ir, word(ir, (uint64_t)(r->bias + 1 - WORD_BITS)), zeros);
    const Node *scale = make_cast(ir, with_kind(r->type, KIND_UINT), make_with(ir, OP_SHL, exponent, r->fraction_bits));
    return make_mul(ir, make_cast(ir, r->type, digits), from_bits(r, scale));
}

Angle reduce_large_angle(const Reals *r, const Node *x)
{
    Ir *ir = r->ir;
    const Node *product[] = {NULL, NULL, word(ir, 0)}, *point = word(ir, QUARTER_BITS);
    count_right_angles(r, x, product, r->row ? F64_WINDOW_WORDS : F32_WINDOW_WORDS);
    const Node *high = shifted_in(ir, product[0], product[1], point);
    const Node *low = shifted_in(ir, product[1], product[2], point);

    /* Past a half, the next right angle is nearer, and the fraction's complement is what is left. */
    const Node *rounds_up = make_with(ir, OP_SHR, high, WORD_BITS - 1), *flip = make_sub(ir, word(ir, 0), rounds_up);
    const Node *size = radians(r, make_binary(ir, OP_XOR, high, flip), make_binary(ir, OP_XOR, low, flip));
    Type counter = with_kind(r->type, KIND_UINT);
    const Node *quarters =
        make_cast(ir, counter, make_add(ir, make_with(ir, OP_SHR, product[0], WORD_BITS - QUARTER_BITS), rounds_up));
    const Node *rest = flip_sign(r, flip_sign(r, size, make_cast(ir, counter, flip)), bits_of(r, x));
    const Node *is_finite = with_number(r, OP_LT, magnitude(r, x), INFINITY);
    return (Angle){
        make_select(ir, with_number(r, OP_LT, x, 0), make_sub(ir, node_int(ir, counter, 0), quarters), quarters),
        make_select(ir, is_finite, rest, number(r, NAN))};
}
