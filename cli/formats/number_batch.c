/* Everything here is arithmetic on 64-bit words without a branch, so that the loops vectorise. */
#include "formats/number_batch.h"

#include <math.h>

#include "widest_vectors.h"

#define INLINE static inline __attribute__((always_inline))

enum { MOST_DECIMALS = 22 }; /* The greatest power of ten that float64 holds. */

/* A text without its sign and its point. */
typedef struct figures {
    uint64_t digits, decimals;
    uint64_t faults; /* Not 0 if it is no plain number, or has too many digits. */
} figures;

INLINE uint64_t all_if(bool condition)
{
    return 0 - (uint64_t)condition;
}

/* A word of the text, with digits as 0 to 9, and zeros before the text starts. */
INLINE uint64_t word_of_figures(const number_batch *batch, int k, int word, int64_t length)
{
    const int64_t left = length - 8 * (int64_t)word;
    const uint64_t shift = 8 * (uint64_t)(8 - left) & 63 & all_if(left < 8);
    return ((batch->words[word][k] ^ EACH_BYTE('0')) >> shift << shift) & all_if(left > 0);
}

/* As eight_digits(), but in 64 bits throughout, so that the lanes keep their width. */
INLINE uint64_t value_of_word(uint64_t word)
{
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return (word & UINT32_MAX) * 10000 + (word >> 32);
}

/* Goes from the last word to the first. What stands before the point moves up to take its place. */
INLINE figures take_figures(const number_batch *batch, int k, int words, int64_t length)
{
    static const uint64_t weights[BATCH_WORDS] = {1, 100000000, 10000000000000000};
    figures f = {0};
    uint64_t has_point = 0, unmoved = 0, text = word_of_figures(batch, k, 0, length);
#pragma GCC unroll 3
    for (int word = 0; word < words; word++) {
        const uint64_t earlier = word + 1 < words ? word_of_figures(batch, k, word + 1, length) : 0;
        const uint64_t points = bytes_equal(text, '.' ^ '0');
        const uint64_t moved = has_point | ((points ^ (points - 1)) & all_if(points != 0));
        const uint64_t digits = (text & ~moved) | ((text << 8 | earlier >> 56) & moved);
        has_point |= all_if(points != 0);
        unmoved += ~moved & EACH_BYTE(1);
        f.faults |= ((digits + EACH_BYTE(0x7f - 9)) | digits) & EACH_BYTE(0x80);
        if (word == 2) f.faults |= digits << 24; /* Nineteen digits always fit. */
        f.digits += value_of_word(digits) * weights[word];
        text = earlier;
    }
    unmoved += unmoved >> 32;
    unmoved += unmoved >> 16;
    f.decimals = (unmoved + (unmoved >> 8)) & 31 & has_point;
    f.faults |= all_if(length <= (int64_t)(has_point & 1)) | all_if(length > 8 * (int64_t)words) |
                all_if((int64_t)f.decimals > MOST_DECIMALS);
    return f;
}

typedef union real_word {
    double value;
    uint64_t bits;
} real_word;

INLINE double as_double(uint64_t bits)
{
    return (real_word){.bits = bits}.value;
}

INLINE uint64_t as_bits(double value)
{
    return (real_word){.value = value}.bits;
}

/* Of a number below 2^52, with no conversion that only AVX-512 has. */
INLINE double exactly(uint64_t number)
{
    return as_double(number | as_bits(0x1p52)) - 0x1p52;
}

INLINE double ten_to_the(uint64_t exponent)
{
    static const double squares[] = {1e1, 1e2, 1e4, 1e8, 1e16};
    double power = 1;
#pragma GCC unroll 5
    for (int bit = 0; bit < 5; bit++) {
        const uint64_t is_set = 0 - (exponent >> bit & 1);
        power *= as_double((as_bits(squares[bit]) & is_set) | (as_bits(1) & ~is_set));
    }
    return power;
}

/* What a rounded quotient leaves over, by Dekker's split, since fma() may be a slow call. */
INLINE double remainder_of(double dividend, double quotient, double power)
{
    const uint64_t leading_26_bits = UINT64_MAX << 27;
    const double q = as_double(as_bits(quotient) & leading_26_bits), q_rest = quotient - q;
    const double p = as_double(as_bits(power) & leading_26_bits), p_rest = power - p;
    return dividend - q * p - q * p_rest - q_rest * p - q_rest * p_rest;
}

/*
 * The digits are the exact sum of two doubles, and the remainder of their quotient corrects that.
 * The correction is good to 50 bits, so it decides the rounding unless it lies very near a tie.
 */
INLINE double scale_figures(figures *f)
{
    const double upper = exactly(f->digits >> 32) * 0x1p32, lower = exactly(f->digits & UINT32_MAX);
    const double head = upper + lower, tail = upper - head + lower, power = ten_to_the(f->decimals);
    const double quotient = head / power;
    const double correction = (remainder_of(head, quotient, power) + tail) / power;
    const double value = quotient + correction * (1 + 0x1p-40);
    f->faults |= as_bits(value) ^ as_bits(quotient + correction * (1 - 0x1p-40));
    return value;
}

INLINE bool read_words(const number_batch *batch, int count, int words, double *restrict values)
{
    uint64_t signs[BATCH_NUMBERS], any_faults = 0;
    for (int k = 0; k < count; k++) signs[k] = batch->firsts[k] == '-';
    for (int k = 0; k < count; k++) {
        figures f = take_figures(batch, k, words, (int64_t)(batch->lengths[k] - signs[k]));
        /* Two words have 15 digits at most, and two exact operands give one rounding. */
        const double magnitude =
            words == 2 ? exactly(f.digits) / ten_to_the(f.decimals) : scale_figures(&f);
        const uint64_t bits = as_bits(magnitude) | signs[k] << 63;
        values[k] = as_double(bits | (all_if(f.faults != 0) & as_bits(NAN)));
        any_faults |= f.faults;
    }
    return any_faults == 0;
}

WIDEST_VECTORS static bool read_batch(const number_batch *batch, int count, double *restrict values)
{
    uint64_t is_long = 0;
    for (int k = 0; k < count; k++) is_long |= batch->lengths[k] & ~UINT64_C(15);
    return is_long ? read_words(batch, count, 3, values) : read_words(batch, count, 2, values);
}

bool number_batch_read(const number_batch *batch, int count, double *values)
{
    return read_batch(batch, count, values);
}
