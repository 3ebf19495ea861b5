/* From exact sums to a correctly rounded result, on the host or the GPU. */
#ifndef PENTAD_REDUCE_TOTALS_H
#define PENTAD_REDUCE_TOTALS_H

#include <math.h>

#include "reduce/big.h"

/* Infinite terms of both signs make a NaN, so the kinds of two totals merge by OR. */
typedef enum total_kind { FINITE, PLUS_INFINITY, MINUS_INFINITY, NOT_A_NUMBER } total_kind;

/* The sums of one result, with their scales applied. */
typedef struct totals {
    int64_t count;
    total_kind kinds[SUMS];
    big sums[SUMS];
} totals;

/* Too large for a GPU thread's stack, so callers provide it. */
typedef struct big_work {
    big first, second;
} big_work;

PENTAD_INLINE total_kind limbs_kind(const limbs *sum, bool is_negated)
{
    if (sum->words[NAN_WORD]) return NOT_A_NUMBER;
    return (total_kind)((sum->words[PLUS_INFINITY_WORD + is_negated] ? PLUS_INFINITY : 0) |
                        (sum->words[MINUS_INFINITY_WORD - is_negated] ? MINUS_INFINITY : 0));
}

PENTAD_INLINE void big_scale(big *value, double scale, big_work *work)
{
    if (scale == 1) return;
    big_from_factor(&work->first, decode_double(scale));
    big_multiply(&work->second, &work->first, value);
    big_clear(value);
    big_add(value, &work->second, false);
}

PENTAD_INLINE void totals_from_sums(totals *out, const exact_sums *from,
                                    const reduce_formula *formula, big_work *work)
{
    out->count = from->count;
    for (int sum = 0; sum < SUMS; sum++) {
        out->kinds[sum] = FINITE;
        big_clear(&out->sums[sum]);
        if (!(formula->used_sums >> sum & 1)) continue;

        const double y_scale = reduce_sums_products(formula->operation, sum) ? formula->y_scale : 1;
        out->kinds[sum] = limbs_kind(&from->sums[sum], (formula->x_scale < 0) != (y_scale < 0));
        if (out->kinds[sum] != FINITE) continue;
        big_from_limbs(&out->sums[sum], &from->sums[sum]);
        for (int k = 0; k < 2; k++)
            big_scale(&out->sums[sum], k ? y_scale : formula->x_scale, work);
    }
    if (formula->is_own_conjugate && out->kinds[REAL_SUM] != FINITE)
        out->kinds[IMAGINARY_SUM] = NOT_A_NUMBER;
}

/* A positive number: `bits` times 2^exponent, plus less than one unit more if `is_inexact`. */
typedef struct leading_bits {
    uint128 bits;
    int exponent;
    bool is_inexact;
} leading_bits;

/* Enough to leave 128 bits after two divisions. */
enum { LEADING_WORDS = 5 };

/* Gives whether there is a remainder. */
PENTAD_INLINE bool divide_words(uint64_t words[LEADING_WORDS], uint64_t divisor)
{
    uint64_t rest = 0;
    for (int k = LEADING_WORDS - 1; k >= 0 && divisor > 1; k--) {
        const uint64_t dividend = words[k];
        words[k] = (uint64_t)(((uint128)rest << WORD_BITS | dividend) / divisor);
        rest = dividend - words[k] * divisor;
    }
    return rest != 0;
}

/* The top 127 or 128 bits of |value| / (n m), with an even exponent. `value` is not zero. */
PENTAD_INLINE leading_bits leading_quotient(const big *value, int64_t n, int64_t m)
{
    const int first = value->length - LEADING_WORDS;
    uint64_t words[LEADING_WORDS];
    for (int k = 0; k < LEADING_WORDS; k++) words[k] = first + k >= 0 ? value->words[first + k] : 0;
    bool is_inexact = first > 0;
    is_inexact |= divide_words(words, (uint64_t)n);
    is_inexact |= divide_words(words, (uint64_t)m);

    int exponent = WORD_BITS * (value->low + first + 3);
    for (; words[4] == 0; exponent -= WORD_BITS) {
        for (int k = LEADING_WORDS - 1; k > 0; k--) words[k] = words[k - 1];
        words[0] = 0;
    }
    const int shift = pentad_leading_zeros(words[4]) & ~1;
    const leading_bits lead = {((uint128)words[4] << WORD_BITS | words[3]) << shift |
                                   words[2] >> 1 >> (WORD_BITS - 1 - shift),
                               exponent - shift,
                               is_inexact || (words[2] << shift | words[1] | words[0]) != 0};
    return lead;
}

/* An integer Newton step never falls short of the root, and from this guess passes it by little. */
PENTAD_INLINE leading_bits leading_root(leading_bits square)
{
    const double top = (double)(uint64_t)(square.bits >> WORD_BITS);
    const uint64_t guess = (uint64_t)(sqrt(top) * (0x1p32 - 0x1p-18));
    const uint128 step = (guess + square.bits / guess) / 2;
    uint64_t root = step > UINT64_MAX ? UINT64_MAX : (uint64_t)step;
    while ((uint128)root * root > square.bits) root--;
    const leading_bits lead = {(uint128)root << WORD_BITS, square.exponent / 2 - WORD_BITS,
                               square.is_inexact || (uint128)root * root != square.bits};
    return lead;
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

/* n (the sum of |x|^2) - |the sum of x|^2, in `work`. */
PENTAD_INLINE const big *totals_spread(const totals *t, big_work *work)
{
    big_from_factor(&work->second, decode_integer(t->count));
    big_multiply(&work->first, &work->second, &t->sums[SQUARES_SUM]);
    for (int sum = REAL_SUM; sum <= IMAGINARY_SUM; sum++) {
        big_multiply(&work->second, &t->sums[sum], &t->sums[sum]);
        big_add(&work->first, &work->second, true);
    }
    return &work->first;
}

/* The encoding of one part of the result. */
PENTAD_INLINE uint64_t totals_round(const totals *t, int part, const reduce_formula *formula,
                                    float_format format, big_work *work)
{
    const pentad_reduce_operation operation = formula->operation;
    const bool is_variance = reduce_is_variance(operation);
    if (part == IMAGINARY_SUM && !formula->is_complex) return 0;

    const int64_t n = is_variance || reduce_is_average(operation) ? t->count : 1;
    const int64_t m = is_variance ? n - formula->ddof : 1;
    const uint64_t quiet_nan = format.infinity | 1ULL << (format.precision - 2);
    if (n <= 0 || m <= 0 || t->kinds[part] == NOT_A_NUMBER) return quiet_nan;
    if (is_variance && (t->kinds[REAL_SUM] | t->kinds[IMAGINARY_SUM])) return quiet_nan;
    if (t->kinds[part] == PLUS_INFINITY) return format.infinity;
    if (t->kinds[part] == MINUS_INFINITY) return format.infinity | format.sign;

    const big *value = is_variance ? totals_spread(t, work) : &t->sums[part];
    if (value->length == 0) return 0;
    leading_bits lead = leading_quotient(value, n, m);
    if (reduce_is_root(operation)) lead = leading_root(lead);
    return leading_round(lead, format) | (value->is_negative ? format.sign : 0);
}

PENTAD_INLINE void totals_write(const totals *t, const reduce_formula *formula,
                                reduce_output output, int64_t position, big_work *work)
{
    for (int part = 0; part < output.parts; part++)
        reduce_store(output, position, part,
                     totals_round(t, part, formula, float_format_of(output.is_single), work));
}

typedef struct rounding_work {
    totals scaled;
    big_work arithmetic;
} rounding_work;

PENTAD_INLINE void exact_sums_write(const exact_sums *sums, const reduce_formula *formula,
                                    reduce_output output, int64_t position, rounding_work *work)
{
    totals_from_sums(&work->scaled, sums, formula, &work->arithmetic);
    totals_write(&work->scaled, formula, output, position, &work->arithmetic);
}

#endif
