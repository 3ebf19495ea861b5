/* An element of any type as exact real products, and each product as digits for a sum's limbs. */
#ifndef PENTAD_REDUCE_PRODUCTS_H
#define PENTAD_REDUCE_PRODUCTS_H

#include <string.h>

#include "reduce/limbs.h"

/* An IEEE 754 binary format. */
typedef struct float_format {
    int precision;      /* Bits of significand. */
    int least_exponent; /* The weight of the least subnormal. */
    uint64_t infinity, sign;
} float_format;

PENTAD_INLINE float_format float_format_with(int precision, int exponent_bits)
{
    const uint64_t sign = 1ULL << (precision - 1 + exponent_bits);
    const float_format format = {precision, 3 - precision - (1 << (exponent_bits - 1)),
                                 sign - (1ULL << (precision - 1)), sign};
    return format;
}

PENTAD_INLINE float_format float_format_of(bool is_single)
{
    return float_format_with(is_single ? 24 : 53, is_single ? 8 : 11);
}

/* magnitude times 2^exponent. With SPECIAL_EXPONENT, a magnitude of 0 is a NaN and 1 infinity. */
typedef struct factor {
    uint64_t magnitude;
    int exponent;
    bool is_negative;
} factor;

enum { SPECIAL_EXPONENT = 1 << 16 };

PENTAD_INLINE factor decode_float(uint64_t bits, float_format format)
{
    const int fraction_bits = format.precision - 1;
    const int field = (int)((bits & format.infinity) >> fraction_bits);
    const uint64_t fraction = bits & ((1ULL << fraction_bits) - 1);
    const int is_normal = field != 0;
    factor f = {fraction | (uint64_t)is_normal << fraction_bits,
                format.least_exponent + field - is_normal, (bits & format.sign) != 0};
    if (field == (int)(format.infinity >> fraction_bits)) {
        f.magnitude = fraction == 0;
        f.exponent = SPECIAL_EXPONENT;
    }
    return f;
}

PENTAD_INLINE factor decode_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return decode_float(bits, float_format_of(false));
}

PENTAD_INLINE factor decode_integer(int64_t value)
{
    const factor f = {value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 0, value < 0};
    return f;
}

/* `type` is that of the data, passed apart so that a caller can make it a constant. */
PENTAD_INLINE factor load_factor(const void *data, pentad_type type, int64_t at)
{
    if (type == PENTAD_FLOAT64)
        return decode_float(((const wide_bits *)data)[at], float_format_of(false));
    if (type == PENTAD_FLOAT32)
        return decode_float(((const narrow_bits *)data)[at], float_format_of(true));
    switch (type) {
    case PENTAD_INT8: return decode_integer(((const int8_t *)data)[at]);
    case PENTAD_UINT8: return decode_integer(((const uint8_t *)data)[at]);
    case PENTAD_INT16: return decode_integer(((const int16_t *)data)[at]);
    case PENTAD_UINT16: return decode_integer(((const uint16_t *)data)[at]);
    case PENTAD_INT32: return decode_integer(((const int32_t *)data)[at]);
    case PENTAD_UINT32: return decode_integer(((const uint32_t *)data)[at]);
    case PENTAD_INT64: return decode_integer(((const int64_t *)data)[at]);
    case PENTAD_FLOAT16:
        return decode_float(((const uint16_t *)data)[at], float_format_with(11, 5));
    case PENTAD_BFLOAT16:
        return decode_float(((const uint16_t *)data)[at], float_format_with(8, 8));
    default: break;
    }
    const factor unsigned_word = {((const uint64_t *)data)[at], 0, false};
    return unsigned_word;
}

PENTAD_INLINE bool factor_is_nan(factor f)
{
    return f.exponent == SPECIAL_EXPONENT && f.magnitude == 0;
}

/* A factor with the sign of a + b, and zero only if that is. `b` is finite. */
PENTAD_INLINE factor factor_like_sum(factor a, factor b)
{
    if (a.exponent == SPECIAL_EXPONENT || b.magnitude == 0) return a;
    if (a.magnitude == 0 || a.is_negative == b.is_negative) return b;
    const int a_shift = pentad_leading_zeros(a.magnitude),
              b_shift = pentad_leading_zeros(b.magnitude);
    const int lead = (a.exponent - a_shift) - (b.exponent - b_shift);
    if (lead < 0 || (lead == 0 && a.magnitude << a_shift < b.magnitude << b_shift)) return b;
    if (lead == 0 && a.magnitude << a_shift == b.magnitude << b_shift) a.magnitude = 0;
    return a;
}

/* A number of 128 bits, shifted to a limb's edge. */
enum { PRODUCT_DIGITS = 5, FLOAT64_DIGITS = 3 };

typedef struct product {
    int word; /* The limb of the first digit, or else the word for a NaN or an infinity. */
    uint32_t digits[PRODUCT_DIGITS];
    bool is_negative;
} product;

PENTAD_INLINE product place_product(uint128 magnitude, int exponent, bool is_negative)
{
    const unsigned position = (unsigned)(exponent - LEAST_EXPONENT);
    const unsigned shift = position % DIGIT_BITS;
    const uint64_t low = (uint64_t)magnitude;
    const uint64_t high = (uint64_t)(magnitude >> 64);
    const uint64_t first = low << shift;
    const uint64_t second = high << shift | low >> 1 >> (63 - shift);
    product p = {(int)(position / DIGIT_BITS),
                 {(uint32_t)first, (uint32_t)(first >> DIGIT_BITS), (uint32_t)second,
                  (uint32_t)(second >> DIGIT_BITS), (uint32_t)(high >> 1 >> (63 - shift))},
                 is_negative};
    if (p.word >= LIMBS) p.word = magnitude == 0 ? NAN_WORD : PLUS_INFINITY_WORD + is_negative;
    return p;
}

PENTAD_INLINE product multiply_factors(factor a, factor b, bool is_negated)
{
    return place_product((uint128)a.magnitude * b.magnitude, a.exponent + b.exponent,
                         (a.is_negative != b.is_negative) != is_negated);
}

/* It has FLOAT64_DIGITS. */
PENTAD_INLINE product place_double(double value, bool is_negated)
{
    const factor f = decode_double(value);
    return place_product(f.magnitude, f.exponent, f.is_negative != is_negated);
}

/* Adds a product to sum number `sum` of a back end's own kind of `sums`. */
typedef void (*product_adder)(void *sums, int sum, product term);

/* Multiplies out (a - a_offset) (b - b_offset). */
PENTAD_INLINE void add_offset_product(factor a, double a_offset, factor b, double b_offset,
                                      reduce_product which, product_adder add, void *sums)
{
    const factor a_shift = decode_double(-a_offset), b_shift = decode_double(-b_offset);
    int terms = 4;
    if (a.exponent == SPECIAL_EXPONENT || b.exponent == SPECIAL_EXPONENT) {
        a = factor_like_sum(a, a_shift);
        b = factor_like_sum(b, b_shift);
        terms = 1;
    }
    for (int k = 0; k < terms; k++) {
        factor left = a, right = b;
        if (k & 1) left = a_shift;
        if (k & 2) right = b_shift;
        if (k == 0 || (left.magnitude != 0 && right.magnitude != 0))
            add(sums, which.sum, multiply_factors(left, right, which.is_negated));
    }
}

/* What a caller knows of a problem, which prunes the code if it is constant. */
typedef struct element_kind {
    pentad_type x_type, y_type;
    bool has_offsets;
} element_kind;

PENTAD_INLINE element_kind element_kind_of(const reduce_problem *p)
{
    const element_kind kind = {p->x.type, p->y.type, p->x.offset != 0 || p->y.offset != 0};
    return kind;
}

/* Adds every product of the element at `at`. Gives false if the element is skipped. */
PENTAD_INLINE bool add_element(const reduce_problem *p, element_kind kind, reduce_place at,
                               product_adder add, void *sums)
{
    const factor x_real = load_factor(p->x.data, kind.x_type, at.x);
    factor x_imaginary = x_real;
    if (p->x.parts == 2) x_imaginary = load_factor(p->x.data, kind.x_type, at.x + p->x.part_stride);
    factor y_real = x_real, y_imaginary = x_imaginary;
    if (p->reads_y) y_real = y_imaginary = load_factor(p->y.data, kind.y_type, at.y);
    if (p->reads_y && p->y.parts == 2)
        y_imaginary = load_factor(p->y.data, kind.y_type, at.y + p->y.part_stride);
    if (p->skips_nan && (factor_is_nan(x_real) || factor_is_nan(x_imaginary) ||
                         factor_is_nan(y_real) || factor_is_nan(y_imaginary)))
        return false;

    for (int k = 0; k < p->product_count; k++) {
        const reduce_product which = p->products[k];
        factor a = x_real, b = decode_integer(1);
        if (which.x_part == 1) a = x_imaginary;
        if (which.y_part == 0) b = y_real;
        if (which.y_part == 1) b = y_imaginary;
        if (kind.has_offsets)
            add_offset_product(a, p->x.offset, b, which.y_part == FACTOR_ONE ? 0 : p->y.offset,
                               which, add, sums);
        else
            add(sums, which.sum, multiply_factors(a, b, which.is_negated));
    }
    return true;
}

/* The host's product_adder, for exact_sums. */
static inline void exact_sums_add(void *sums, int sum, product term)
{
    int64_t *words = &((exact_sums *)sums)->sums[sum].words[term.word];
    const int64_t sign = 1 - 2 * (int64_t)term.is_negative;
    if (term.word >= LIMBS)
        words[0] = 1;
    else
        for (int k = 0; k < PRODUCT_DIGITS; k++) words[k] += sign * term.digits[k];
}

#endif
