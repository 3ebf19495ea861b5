/*
 * The exact accumulator: a fixed-point number wide enough for any sum of float64 products
 * (Kulisch). Each signed 64-bit limb holds a 32-bit digit, so 2^31 terms fit between carries, and
 * two accumulators merge by adding their words.
 */
#ifndef PENTAD_REDUCE_ACCUMULATOR_H
#define PENTAD_REDUCE_ACCUMULATOR_H

#include "reduce/kernels.h"

__extension__ typedef unsigned __int128 uint128;

enum {
    DIGIT_BITS = 32,
    LEAST_EXPONENT = -2148, /* The weight of bit 0: the least subnormal, squared. */
    LIMBS = 134,            /* Products stay below 2^2048, and their number below 2^63. */

    /* After the limbs come words that are not zero if there was such a term. */
    NAN_WORD = LIMBS,
    PLUS_INFINITY_WORD,
    MINUS_INFINITY_WORD,
    ACCUMULATOR_WORDS
};

typedef struct accumulator {
    int64_t words[ACCUMULATOR_WORDS];
} accumulator;

/* Leaves one digit in each limb but the last, which keeps the sign. */
PENTAD_INLINE void accumulator_carry(accumulator *sum)
{
    int64_t carry = 0;
    for (int k = 0; k < LIMBS - 1; k++) {
        carry += sum->words[k];
        sum->words[k] = (uint32_t)carry;
        carry >>= DIGIT_BITS;
    }
    sum->words[LIMBS - 1] += carry;
}

/* A positive number: `bits` times 2^exponent, plus less than one unit more if `is_inexact`. */
typedef struct leading_bits {
    uint128 bits;
    int exponent;
    bool is_inexact;
} leading_bits;

/* The top 127 or 128 bits of a carried, positive sum, with an even exponent. */
PENTAD_INLINE leading_bits accumulator_lead(const accumulator *sum, int top_limb)
{
    leading_bits lead = {0, LEAST_EXPONENT + (top_limb - 3) * DIGIT_BITS, false};
    for (int k = top_limb; k > top_limb - 4; k--)
        lead.bits = lead.bits << DIGIT_BITS | (uint32_t)(k >= 0 ? sum->words[k] : 0);

    uint32_t next = (uint32_t)(top_limb >= 4 ? sum->words[top_limb - 4] : 0);
    for (; lead.bits >> 126 == 0; next <<= 2) {
        lead.bits = lead.bits << 2 | next >> (DIGIT_BITS - 2);
        lead.exponent -= 2;
    }
    int64_t rest = next;
    for (int k = 0; k < top_limb - 4; k++) rest |= sum->words[k];
    lead.is_inexact = rest != 0;
    return lead;
}

PENTAD_INLINE leading_bits leading_root(leading_bits square)
{
    uint64_t root = 0;
    for (uint64_t bit = 1ULL << 63; bit; bit >>= 1)
        if ((uint128)(root | bit) * (root | bit) <= square.bits) root |= bit;
    const leading_bits lead = {(uint128)root << 64, square.exponent / 2 - 64,
                               square.is_inexact || (uint128)root * root != square.bits};
    return lead;
}

/* An IEEE 754 binary format. */
typedef struct float_format {
    int precision;      /* Bits of significand. */
    int least_exponent; /* The weight of the least subnormal. */
    uint64_t infinity, sign;
} float_format;

PENTAD_INLINE float_format float_format_of(bool is_single)
{
    const float_format binary32 = {24, -149, 0xFFULL << 23, 1ULL << 31};
    const float_format binary64 = {53, -1074, 0x7FFULL << 52, 1ULL << 63};
    return is_single ? binary32 : binary64;
}

/* The encoding of the nearest value, with ties to even. */
PENTAD_INLINE uint64_t leading_round(leading_bits lead, float_format format)
{
    const int length = lead.bits >> 127 ? 128 : 127;
    const int dropped =
        (int)pentad_max(length - format.precision, format.least_exponent - lead.exponent);
    if (dropped > length) return 0;

    const uint128 half = (uint128)1 << (dropped - 1);
    uint64_t significand = (uint64_t)(lead.bits >> (dropped - 1) >> 1);
    const bool is_past_half = lead.is_inexact || (lead.bits & (half - 1)) != 0;
    if ((lead.bits & half) && (is_past_half || significand % 2)) significand++;

    /* The leading bit, and any carry out of it, add themselves to the exponent field. */
    const uint64_t field = (uint64_t)(lead.exponent + dropped - format.least_exponent);
    if (field >= format.infinity >> (format.precision - 1)) return format.infinity;
    const uint64_t encoding = (field << (format.precision - 1)) + significand;
    return encoding < format.infinity ? encoding : format.infinity;
}

/* The encoding of the rounded sum, or of its root. This spends the accumulator. */
PENTAD_INLINE uint64_t accumulator_round(accumulator *sum, bool is_root, float_format format)
{
    int64_t *words = sum->words;
    if (words[NAN_WORD] || (words[PLUS_INFINITY_WORD] && words[MINUS_INFINITY_WORD]))
        return format.infinity | 1ULL << (format.precision - 2);
    if (words[PLUS_INFINITY_WORD]) return format.infinity;
    if (words[MINUS_INFINITY_WORD]) return format.infinity | format.sign;

    accumulator_carry(sum);
    const bool is_negative = words[LIMBS - 1] < 0;
    if (is_negative) {
        for (int k = 0; k < LIMBS; k++) words[k] = -words[k];
        accumulator_carry(sum);
    }
    int top_limb = LIMBS - 1;
    while (top_limb >= 0 && words[top_limb] == 0) top_limb--;
    if (top_limb < 0) return 0;

    const leading_bits lead = accumulator_lead(sum, top_limb);
    return leading_round(is_root ? leading_root(lead) : lead, format) |
           (is_negative ? format.sign : 0);
}

/* Rounds the sum into one part of the result. This spends the accumulator. */
PENTAD_INLINE void accumulator_write(accumulator *sum, reduce_output output, int part)
{
    const float_format format = float_format_of(output.is_single);
    reduce_store(output, part, accumulator_round(sum, output.is_root, format));
}

#endif
