/* The lanes of a CPU's vector: several points or cells at a time. */
#ifndef PENTAD_QTM_LANES_VECTOR_H
#define PENTAD_QTM_LANES_VECTOR_H

#include "core/simd.h"

#define LANES F64_LANES
#define LANES_HAVE_FMA VECTOR_HAS_FMA

typedef vf64 real;
typedef vu64 word;
typedef vi64 mask;

#define real_of vf64_splat
#define word_of vu64_splat
#define real_select vf64_select
#define word_select vu64_select
#define real_abs vf64_abs
#define real_min vf64_min
#define real_sqrt vf64_sqrt
#define real_fma vf64_fma

#if defined(PENTAD_SIMD_AVX512)
typedef __m512i x86_integers;
#elif defined(PENTAD_SIMD_AVX2)
typedef __m256i x86_integers;
#endif

PENTAD_INLINE word real_bits(real x)
{
    return (word)x;
}

/* For 0 <= x < 2^63. */
PENTAD_INLINE word real_truncate(real x)
{
#ifdef PENTAD_SIMD_AVX2
    /* There is no such conversion, but a shift of 64 or more gives the zero that small x needs. */
    const word significand = real_bits(x) << 11 | (uint64_t)1 << 63;
    const word shift = 1023 + 63 - (real_bits(x) >> 52);
    return (word)_mm256_srlv_epi64((x86_integers)significand, (x86_integers)shift);
#else
    return (word) __builtin_convertvector(x, vi64);
#endif
}

PENTAD_INLINE word word_min(word a, word b)
{
#ifdef PENTAD_SIMD_AVX512
    return (word)_mm512_min_epu64((x86_integers)a, (x86_integers)b);
#else
    return word_select(a < b, a, b);
#endif
}

/* Of a word below 2^32. */
PENTAD_INLINE real real_of_word(word x)
{
    return (real)(x | real_bits(real_of(0x1p52))) - 0x1p52;
}

/* Of a word below 2^32. */
PENTAD_INLINE word word_square(word x)
{
#if VECTOR_BYTES > 16
    return (word)X86_INTRINSIC(mul_epu32)((x86_integers)x, (x86_integers)x);
#else
    return x * x;
#endif
}

/* The integer square root of a word below 2^63, or one more. */
PENTAD_INLINE word word_rough_root(word x)
{
    return real_truncate(vf64_sqrt(__builtin_convertvector((vi64)x, real)));
}

PENTAD_INLINE mask word_has_odd_parity(word x)
{
#pragma GCC unroll 6
    for (int half = 32; half > 0; half /= 2) x ^= x >> half;
    return (x & 1) != 0;
}

#if VECTOR_BYTES > 16
/* Within each 16 bytes, the bytes of `table` that `positions` names; 0x80 names a zero. */
PENTAD_INLINE word look_up_bytes(word table, word positions)
{
    return (word)X86_INTRINSIC(shuffle_epi8)((x86_integers)table, (x86_integers)positions);
}

PENTAD_INLINE word repeat_16_bytes(uint64_t low, uint64_t high)
{
#ifdef PENTAD_SIMD_AVX512
    return (word){low, high, low, high, low, high, low, high};
#else
    return (word){low, high, low, high};
#endif
}
#endif

/* Bit 32 + k goes to bit 2k. */
PENTAD_INLINE word word_spread_high_half(word x)
{
#if VECTOR_BYTES > 16
    const word bytes = look_up_bytes(x, repeat_16_bytes(0x8007800680058004U, 0x800F800E800D800CU));
    const word nibbles = (bytes | bytes << 4) & 0x0F0F0F0F0F0F0F0FU;
    return look_up_bytes(repeat_16_bytes(0x1514111005040100U, 0x5554515045444140U), nibbles);
#else
    x >>= 32;
    x = (x | x << 16) & 0x0000FFFF0000FFFFU;
    x = (x | x << 8) & 0x00FF00FF00FF00FFU;
    x = (x | x << 4) & 0x0F0F0F0F0F0F0F0FU;
    x = (x | x << 2) & 0x3333333333333333U;
    return (x | x << 1) & 0x5555555555555555U;
#endif
}

/* Loads a0 b0 a1 b1 ... */
PENTAD_INLINE void real_load_pairs(const double *from, real *a, real *b)
{
    const real low = vf64_load(from);
    const real high = vf64_load(from + F64_LANES);
#if defined(PENTAD_SIMD_AVX512)
    const vi64 even = {0, 2, 4, 6, 8, 10, 12, 14};
    *a = _mm512_permutex2var_pd(low, (x86_integers)even, high);
    *b = _mm512_permutex2var_pd(low, (x86_integers)(even + 1), high);
#elif defined(PENTAD_SIMD_AVX2)
    *a = _mm256_permute4x64_pd(_mm256_unpacklo_pd(low, high), _MM_SHUFFLE(3, 1, 2, 0));
    *b = _mm256_permute4x64_pd(_mm256_unpackhi_pd(low, high), _MM_SHUFFLE(3, 1, 2, 0));
#else
    *a = (real){low[0], high[0]};
    *b = (real){low[1], high[1]};
#endif
}

/* Stores a0 b0 c0 a1 b1 c1 ... */
PENTAD_INLINE void word_store_triples(uint64_t *to, word a, word b, word c)
{
#if defined(PENTAD_SIMD_AVX512)
    /* Lanes 0 to 7 of `a` and 8 to 15 of `b`; then `c` fills the lanes that `from_c` marks. */
    const vi64 lanes[] = {
        {0, 8, 0, 1, 9, 1, 2, 10}, {2, 3, 11, 3, 4, 12, 4, 5}, {13, 5, 6, 14, 6, 7, 15, 7}};
    const __mmask8 from_c[] = {0x24, 0x49, 0x92};
#pragma GCC unroll 3
    for (int64_t k = 0; k < 3; k++) {
        const x86_integers order = (x86_integers)lanes[k];
        const x86_integers two = _mm512_permutex2var_epi64((x86_integers)a, order, (x86_integers)b);
        const x86_integers all =
            _mm512_mask_permutexvar_epi64(two, from_c[k], order, (x86_integers)c);
        vu64_store(to + k * F64_LANES, (word)all);
    }
#else
#pragma GCC unroll 4
    for (int64_t k = 0; k < F64_LANES; k++) {
        to[3 * k] = a[k];
        to[3 * k + 1] = b[k];
        to[3 * k + 2] = c[k];
    }
#endif
}

#endif
