/* Binary numbers of many words, for the few operations that follow a sum. */
#ifndef PENTAD_REDUCE_BIG_H
#define PENTAD_REDUCE_BIG_H

#include "reduce/products.h"

/* A sum of products, times two scales, lies between these powers of 2^64. */
enum { WORD_BITS = 64, LOWEST_WORD = -68, HIGHEST_WORD = 68, BIG_WORDS = 142 };

/* The sum of words[k] 2^(64 (low + k)). Neither end word is zero, so equal numbers look alike. */
typedef struct big {
    int low, length;
    bool is_negative;
    uint64_t words[BIG_WORDS];
} big;

PENTAD_INLINE void big_clear(big *b)
{
    b->low = b->length = 0;
    b->is_negative = false;
}

PENTAD_INLINE void big_trim(big *b)
{
    while (b->length > 0 && b->words[b->length - 1] == 0) b->length--;
    if (b->length == 0) {
        big_clear(b);
        return;
    }
    int zeros = 0;
    while (b->words[zeros] == 0) zeros++;
    b->low += zeros;
    b->length -= zeros;
    for (int k = 0; zeros > 0 && k < b->length; k++) b->words[k] = b->words[k + zeros];
}

/* The words are a negative two's complement: makes them its magnitude, and turns the sign. */
PENTAD_INLINE void big_complement(big *b)
{
    bool carry = true;
    for (int k = 0; k < b->length; k++) {
        b->words[k] = ~b->words[k] + carry;
        carry = carry && b->words[k] == 0;
    }
    b->is_negative = !b->is_negative;
}

PENTAD_INLINE void big_from_factor(big *b, factor f)
{
    const int shift = f.exponent & (WORD_BITS - 1);
    b->low = (f.exponent - shift) / WORD_BITS;
    b->length = 2;
    b->is_negative = f.is_negative;
    b->words[0] = f.magnitude << shift;
    b->words[1] = f.magnitude >> 1 >> (WORD_BITS - 1 - shift);
    big_trim(b);
}

enum { LIMB_GROUP = 4 };

PENTAD_INLINE bool limbs_are_zero(const int64_t four[LIMB_GROUP])
{
    return (four[0] | four[1] | four[2] | four[3]) == 0;
}

/* From an even number of digits that are not carried yet. The first starts word `low`. */
PENTAD_INLINE void big_from_digits(big *b, const int64_t *digits, int count, int low)
{
    int length = 0;
    int64_t carry = 0;
    for (int k = 0; k < count; k += 2) {
        const int64_t lower = carry + digits[k];
        const int64_t upper = (lower >> DIGIT_BITS) + digits[k + 1];
        b->words[length++] = (uint32_t)lower | (uint64_t)upper << DIGIT_BITS;
        carry = upper >> DIGIT_BITS;
    }
    b->words[length] = (uint64_t)carry;
    b->length = length + 1;
    b->low = low;
    b->is_negative = false;
    if (carry < 0) big_complement(b);
    big_trim(b);
}

PENTAD_INLINE void big_from_limbs(big *b, const limbs *sum)
{
    int first = 0, end = LIMBS;
    while (first < end && limbs_are_zero(&sum->words[first])) first += LIMB_GROUP;
    while (first < end && limbs_are_zero(&sum->words[end - LIMB_GROUP])) end -= LIMB_GROUP;
    big_from_digits(b, sum->words + first, end - first, LEAST_EXPONENT / WORD_BITS + first / 2);
}

/* `out` is neither factor. */
// NOLINTBEGIN(clang-analyzer-*): it does not know that a length is never negative.
PENTAD_INLINE void big_multiply(big *out, const big *a, const big *b)
{
    out->low = a->low + b->low;
    out->length = a->length + b->length;
    out->is_negative = a->is_negative != b->is_negative;
    for (int k = 0; k < out->length; k++) out->words[k] = 0;
    for (int i = 0; i < a->length; i++) {
        const uint64_t multiplier = a->words[i];
        if (multiplier == 0) continue;
        uint128 carry = 0;
        for (int j = 0; j < b->length; j++) {
            carry += (uint128)multiplier * b->words[j] + out->words[i + j];
            out->words[i + j] = (uint64_t)carry;
            carry >>= WORD_BITS;
        }
        out->words[i + b->length] = (uint64_t)carry;
    }
    big_trim(out);
}

// NOLINTEND(clang-analyzer-*)

/* Pads with zero words to reach from word `low` up to `end`. */
PENTAD_INLINE void big_widen(big *b, int low, int end)
{
    const int shift = b->low - low;
    for (int k = end - low - 1; k >= 0; k--)
        b->words[k] = k >= shift && k - shift < b->length ? b->words[k - shift] : 0;
    b->low = low;
    b->length = end - low;
}

/* `term` is not `sum`. */
PENTAD_INLINE void big_add(big *sum, const big *term, bool is_negated)
{
    if (term->length == 0) return;
    if (sum->length == 0) sum->low = term->low;
    big_widen(sum, (int)pentad_min(sum->low, term->low),
              (int)pentad_max(sum->low + sum->length, term->low + term->length) + 1);

    /* To subtract is to add the complement and one. */
    const bool subtracts = sum->is_negative != (term->is_negative != is_negated);
    const int shift = term->low - sum->low;
    uint128 carry = subtracts;
    for (int k = 0; k + shift < sum->length; k++) {
        const uint64_t bits = k < term->length ? term->words[k] : 0;
        carry += (uint128)sum->words[k + shift] + (subtracts ? ~bits : bits);
        sum->words[k + shift] = (uint64_t)carry;
        carry >>= WORD_BITS;
    }
    if (subtracts && carry == 0) big_complement(sum);
    big_trim(sum);
}

#endif
