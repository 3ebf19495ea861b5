/* Any reduction as a few sums of real products, and each product as digits for an accumulator. */
#ifndef PENTAD_REDUCE_PRODUCTS_H
#define PENTAD_REDUCE_PRODUCTS_H

#include <string.h>

#include "reduce/accumulator.h"

/* In place of a type: every factor is 1, which makes a plain sum a sum of products. */
#define FACTORS_OF_ONE PENTAD_TYPE_AUTO

/* The real or the imaginary parts of an array. */
typedef struct factor_series {
    const void *data;
    pentad_type type; /* float32, float64, int64, uint64 or FACTORS_OF_ONE. */
    int stride, offset;
} factor_series;

typedef struct product_series {
    factor_series x, y;
    bool is_negated;
    int part; /* Of the result. */
} product_series;

enum { MOST_SERIES = 4 };

typedef struct product_list {
    product_series series[MOST_SERIES];
    int count;
} product_list;

/* Multiplies out (a + bi)(c + di), less the terms that the types or the operation do not have. */
static inline product_list list_products(const reduce_terms *terms)
{
    const pentad_reduce_operation operation = terms->operation;
    const bool is_sum = operation == PENTAD_REDUCE_SUM;
    const bool is_energy = operation == PENTAD_REDUCE_ENERGY || operation == PENTAD_REDUCE_NORM;
    const bool conjugates = is_energy || operation == PENTAD_REDUCE_DOTC;
    const pentad_type y_type = is_sum ? FACTORS_OF_ONE : terms->y_type;
    const int x_parts = reduce_parts(terms->x_type);
    const int y_parts = reduce_parts(y_type);

    product_list list;
    memset(&list, 0, sizeof list);
    for (int i = 0; i < x_parts; i++) {
        for (int j = 0; j < y_parts; j++) {
            if (is_energy && i != j) continue;
            const product_series series = {
                {terms->x, pentad_component_type(terms->x_type), x_parts, i},
                {terms->y, pentad_component_type(y_type), y_parts, j},
                i == 1 && (j == 1) != conjugates,
                i ^ j};
            list.series[list.count++] = series;
        }
    }
    return list;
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

/* `type` is the series' own, passed apart so that a caller can make it a constant. */
PENTAD_INLINE factor load_factor(const factor_series *series, pentad_type type, int64_t element)
{
    const int64_t index = element * series->stride + series->offset;
    factor f = {1, 0, false};
    if (type == FACTORS_OF_ONE) return f;
    if (type == PENTAD_FLOAT32)
        return decode_float(((const narrow_bits *)series->data)[index], float_format_of(true));

    const uint64_t bits = ((const wide_bits *)series->data)[index];
    if (type == PENTAD_FLOAT64) return decode_float(bits, float_format_of(false));
    f.is_negative = type == PENTAD_INT64 && bits >> 63;
    f.magnitude = f.is_negative ? 0 - bits : bits;
    return f;
}

/* A product of 128 bits, shifted to a limb's edge. */
enum { PRODUCT_DIGITS = 5 };

typedef struct product {
    int word; /* The limb of the first digit, or else the word for a NaN or an infinity. */
    uint32_t digits[PRODUCT_DIGITS];
    bool is_negative;
} product;

PENTAD_INLINE product multiply_factors(factor a, factor b, bool is_negated)
{
    const unsigned position = (unsigned)(a.exponent + b.exponent - LEAST_EXPONENT);
    const unsigned shift = position % DIGIT_BITS;
    const uint128 magnitude = (uint128)a.magnitude * b.magnitude;
    const uint64_t low = (uint64_t)magnitude;
    const uint64_t high = (uint64_t)(magnitude >> 64);
    const uint64_t first = low << shift;
    const uint64_t second = high << shift | low >> 1 >> (63 - shift);
    product p = {(int)(position / DIGIT_BITS),
                 {(uint32_t)first, (uint32_t)(first >> DIGIT_BITS), (uint32_t)second,
                  (uint32_t)(second >> DIGIT_BITS), (uint32_t)(high >> 1 >> (63 - shift))},
                 (a.is_negative != b.is_negative) != is_negated};
    if (p.word >= LIMBS) p.word = magnitude == 0 ? NAN_WORD : PLUS_INFINITY_WORD + p.is_negative;
    return p;
}

#endif
