/*
 * Exact sums: fixed-point numbers wide enough for any sum of float64 products (Kulisch). Each
 * signed 64-bit limb holds a 32-bit digit, so 2^31 terms fit between carries, and two sums merge by
 * adding their words.
 */
#ifndef PENTAD_REDUCE_LIMBS_H
#define PENTAD_REDUCE_LIMBS_H

#include "reduce/problem.h"

__extension__ typedef unsigned __int128 uint128;

enum {
    DIGIT_BITS = 32,
    LEAST_EXPONENT =
        -2176,   /* The weight of bit 0: whole words below the least subnormal's square. */
    LIMBS = 136, /* With offsets, products stay below 2^2050, and their number below 2^63. */

    /* After the limbs come words that are not zero if there was such a term. */
    NAN_WORD = LIMBS,
    PLUS_INFINITY_WORD,
    MINUS_INFINITY_WORD,
    LIMB_WORDS
};

typedef struct limbs {
    int64_t words[LIMB_WORDS + 5]; /* All digits of a product fit from any word. */
} limbs;

/* All that one result needs. All zeros is empty. */
typedef struct exact_sums {
    int64_t count;           /* Of the elements that were not skipped. */
    int64_t uncarried[SUMS]; /* Additions since each sum was carried. */
    limbs sums[SUMS];
} exact_sums;

/* Leaves one digit in each limb but the last, which keeps the sign. */
PENTAD_INLINE void limbs_carry(limbs *sum)
{
    int64_t carry = 0;
    for (int k = 0; k < LIMBS - 1; k++) {
        carry += sum->words[k];
        sum->words[k] = (uint32_t)carry;
        carry >>= DIGIT_BITS;
    }
    sum->words[LIMBS - 1] += carry;
}

/* Notes additions of at most 2^36 to any limb, as from one element, and carries in good time. */
PENTAD_INLINE void exact_sums_tend(exact_sums *all, unsigned used_sums, int64_t additions)
{
    for (int sum = 0; sum < SUMS; sum++) {
        if (used_sums >> sum & 1) all->uncarried[sum] += additions;
        if (all->uncarried[sum] < 1 << 24) continue;
        limbs_carry(&all->sums[sum]);
        all->uncarried[sum] = 0;
    }
}

#endif
