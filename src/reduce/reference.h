/* What the two halves of the reference share. They share no arithmetic with the tuned kernels. */
#ifndef PENTAD_REDUCE_REFERENCE_H
#define PENTAD_REDUCE_REFERENCE_H

#include <math.h>

#include "reduce/kernels.h"
#include "reduce/totals.h"

/* Bit 0 weighs 2^UNIT. The words span the square of any scaled sum, and room to round it. */
enum { UNIT = -4736, WORDS = 148 };

typedef struct natural {
    uint64_t words[WORDS];
} natural;

typedef struct signed_sum {
    natural plus, minus;
    double special; /* The IEEE sum of the terms that are not finite. */
} signed_sum;

typedef struct reference_sums {
    int64_t count;
    signed_sum sums[SUMS];
} reference_sums;

/* |value| is exactly integer 2^exponent, though `value` itself may be rounded. */
typedef struct number {
    double value;
    uint64_t integer;
    int exponent;
} number;

static inline number number_of(double value)
{
    if (!isfinite(value)) return (number){value, 0, 0};
    int exponent;
    const double fraction = frexp(fabs(value), &exponent);
    return (number){value, (uint64_t)(int64_t)(fraction * 0x1p53), exponent - 53};
}

static inline void add_at_word(natural *n, int word, uint128 amount)
{
    for (; amount; word++) {
        amount += n->words[word];
        n->words[word] = (uint64_t)amount;
        amount >>= 64;
    }
}

static inline void add_magnitudes_product(natural *n, number a, number b)
{
    const uint128 whole = (uint128)a.integer * b.integer;
    const int bit = a.exponent + b.exponent - UNIT;
    add_at_word(n, bit / 64, (uint128)(uint64_t)whole << bit % 64);
    add_at_word(n, bit / 64 + 1, whole >> 64 << bit % 64);
}

/* Scales the sums, which it spends, and rounds them into one element of the output. */
void pentad_reduce_reference_write(reference_sums *sums, const reduce_formula *formula,
                                   reduce_output output, int64_t position);

/* The same for totals, which are scaled already. */
void pentad_reduce_reference_round(const totals *from, const reduce_formula *formula,
                                   reduce_output output, int64_t position);

#endif
