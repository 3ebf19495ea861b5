/* One lane, for a GPU thread and for plain C: one point or cell at a time. */
#ifndef PENTAD_QTM_LANES_SCALAR_H
#define PENTAD_QTM_LANES_SCALAR_H

#include <math.h>
#include <string.h>

#include "core/base.h"

#define LANES 1
#define LANES_HAVE_FMA 1

typedef double real;
typedef uint64_t word;
typedef bool mask;

PENTAD_INLINE real real_of(double x)
{
    return x;
}

PENTAD_INLINE word word_of(uint64_t x)
{
    return x;
}

PENTAD_INLINE real real_select(mask condition, real if_true, real if_false)
{
    return condition ? if_true : if_false;
}

PENTAD_INLINE word word_select(mask condition, word if_true, word if_false)
{
    return condition ? if_true : if_false;
}

PENTAD_INLINE word word_min(word a, word b)
{
    return a < b ? a : b;
}

PENTAD_INLINE real real_abs(real x)
{
    return fabs(x);
}

PENTAD_INLINE real real_min(real a, real b)
{
    return a < b ? a : b;
}

PENTAD_INLINE real real_sqrt(real x)
{
    return sqrt(x);
}

PENTAD_INLINE real real_fma(real a, real b, real c)
{
    return fma(a, b, c);
}

PENTAD_INLINE word real_bits(real x)
{
    word bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* For 0 <= x < 2^63. */
PENTAD_INLINE word real_truncate(real x)
{
    return (word)x;
}

/* Of a word below 2^32. */
PENTAD_INLINE real real_of_word(word x)
{
    return (uint32_t)x;
}

/* Of a word below 2^32. */
PENTAD_INLINE word word_square(word x)
{
    return (word)(uint32_t)x * (uint32_t)x;
}

/* The integer square root of a word below 2^63, or one more. */
PENTAD_INLINE word word_rough_root(word x)
{
    return real_truncate(sqrt((real)x));
}

PENTAD_INLINE mask word_has_odd_parity(word x)
{
    const uint32_t folded = (uint32_t)(x >> 32) ^ (uint32_t)x;
#ifdef __CUDA_ARCH__
    return __popc(folded) & 1;
#else
    return __builtin_parity(folded);
#endif
}

/* Bit k of a 16-bit value goes to bit 2k. */
PENTAD_INLINE uint32_t spread_16_bits(uint32_t x)
{
    x = (x | x << 8) & 0x00FF00FFU;
    x = (x | x << 4) & 0x0F0F0F0FU;
    x = (x | x << 2) & 0x33333333U;
    return (x | x << 1) & 0x55555555U;
}

/* Bit 32 + k goes to bit 2k. In halves, since a GPU's registers have 32 bits. */
PENTAD_INLINE word word_spread_high_half(word x)
{
    const uint32_t half = (uint32_t)(x >> 32);
    return (word)spread_16_bits(half >> 16) << 32 | spread_16_bits(half & 0xFFFFU);
}

#endif
