/*
 * GNU vector types of the widest width that this compilation has, and the few operations on them
 * that C has no operator for. A *_simd.c file is compiled once for each instruction set.
 *
 * A comparison gives a signed integer vector of the same width: -1 where true, else 0.
 */
#ifndef PENTAD_CORE_SIMD_H
#define PENTAD_CORE_SIMD_H

#include <math.h>
#include <string.h>

#include "core/base.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(PENTAD_SIMD_AVX512)
#define VECTOR_BYTES 64
#define PENTAD_FOR_THIS_ISA(name) name##_avx512
#define X86_INTRINSIC(name) _mm512_##name
#elif defined(PENTAD_SIMD_AVX2)
#define VECTOR_BYTES 32
#define PENTAD_FOR_THIS_ISA(name) name##_avx2
#define X86_INTRINSIC(name) _mm256_##name
#else
#define VECTOR_BYTES 16
#define PENTAD_FOR_THIS_ISA(name) name##_baseline
#ifdef __x86_64__
#define X86_INTRINSIC(name) _mm_##name
#endif
#endif

/* SSE2 has no fused multiply-add. */
#if VECTOR_BYTES > 16 || defined(__aarch64__)
#define VECTOR_HAS_FMA 1
#else
#define VECTOR_HAS_FMA 0
#endif

enum { F32_LANES = VECTOR_BYTES / 4, F64_LANES = VECTOR_BYTES / 8 };

typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
typedef double vf64 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vi64 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));

/* As many floats as a vf64 has doubles. */
typedef float vf32_narrow __attribute__((vector_size(VECTOR_BYTES / 2)));

/* V_load, V_store (any alignment), their _first forms for a ragged end, V_splat and V_select. */
#define DEFINE_VECTOR_BASICS(V, Scalar, Mask)                                                      \
    PENTAD_INLINE V V##_load(const Scalar from[])                                                  \
    {                                                                                              \
        V v;                                                                                       \
        memcpy(&v, from, sizeof v);                                                                \
        return v;                                                                                  \
    }                                                                                              \
    PENTAD_INLINE void V##_store(Scalar to[], V v)                                                 \
    {                                                                                              \
        memcpy(to, &v, sizeof v);                                                                  \
    }                                                                                              \
    PENTAD_INLINE V V##_load_first(const Scalar from[], int64_t count)                             \
    {                                                                                              \
        V v = {0};                                                                                 \
        memcpy(&v, from, (size_t)count * sizeof(Scalar));                                          \
        return v;                                                                                  \
    }                                                                                              \
    PENTAD_INLINE void V##_store_first(Scalar to[], V v, int64_t count)                            \
    {                                                                                              \
        memcpy(to, &v, (size_t)count * sizeof(Scalar));                                            \
    }                                                                                              \
    PENTAD_INLINE V V##_splat(Scalar x)                                                            \
    {                                                                                              \
        return x - (V){0}; /* Unlike adding zero, this keeps -0. */                                \
    }                                                                                              \
    PENTAD_INLINE V V##_select(Mask mask, V if_true, V if_false)                                   \
    {                                                                                              \
        return (V)((mask & (Mask)if_true) | (~mask & (Mask)if_false));                             \
    }

DEFINE_VECTOR_BASICS(vf32, float, vi32)
DEFINE_VECTOR_BASICS(vf64, double, vi64)
DEFINE_VECTOR_BASICS(vi32, int32_t, vi32)
DEFINE_VECTOR_BASICS(vi64, int64_t, vi64)
DEFINE_VECTOR_BASICS(vu32, uint32_t, vi32)
DEFINE_VECTOR_BASICS(vu64, uint64_t, vi64)

/*
 * V_fma rounds a b + c once on every processor, slowly on SSE2. V_madd does so only where that
 * is fast. V_min and V_max give `b` if either is a NaN. V_sum adds the lanes in order.
 */
#if defined(__aarch64__)
#define VECTOR_FMA(V, x86, neon, libm)                                                             \
    return (V)vfmaq_##neon((__typeof__(vdupq_n_##neon(0)))c, (__typeof__(vdupq_n_##neon(0)))a,     \
                           (__typeof__(vdupq_n_##neon(0)))b)
#elif VECTOR_HAS_FMA
#define VECTOR_FMA(V, x86, neon, libm) return X86_INTRINSIC(fmadd_##x86)(a, b, c)
#else
#define VECTOR_FMA(V, x86, neon, libm)                                                             \
    for (size_t k = 0; k < sizeof a / sizeof a[0]; k++) c[k] = libm(a[k], b[k], c[k]);             \
    return c
#endif

#ifdef __x86_64__
#define VECTOR_SQRT(x86, libm) return X86_INTRINSIC(sqrt_##x86)(a)
#define VECTOR_EXTREME(V, x86, comparison) return X86_INTRINSIC(x86)(a, b)
#else
#define VECTOR_SQRT(x86, libm)                                                                     \
    for (size_t k = 0; k < sizeof a / sizeof a[0]; k++) a[k] = libm(a[k]);                         \
    return a
#define VECTOR_EXTREME(V, x86, comparison) return V##_select(comparison, a, b)
#endif

#define DEFINE_VECTOR_ARITHMETIC(V, Scalar, Mask, x86, neon, libm_fma, libm_sqrt)                  \
    PENTAD_INLINE V V##_fma(V a, V b, V c)                                                         \
    {                                                                                              \
        VECTOR_FMA(V, x86, neon, libm_fma);                                                        \
    }                                                                                              \
    PENTAD_INLINE V V##_madd(V a, V b, V c)                                                        \
    {                                                                                              \
        return VECTOR_HAS_FMA ? V##_fma(a, b, c) : a * b + c;                                      \
    }                                                                                              \
    PENTAD_INLINE V V##_sqrt(V a)                                                                  \
    {                                                                                              \
        VECTOR_SQRT(x86, libm_sqrt);                                                               \
    }                                                                                              \
    PENTAD_INLINE V V##_abs(V a)                                                                   \
    {                                                                                              \
        return (V)((Mask)a & ~(Mask)V##_splat(-0.0F));                                             \
    }                                                                                              \
    PENTAD_INLINE V V##_min(V a, V b)                                                              \
    {                                                                                              \
        VECTOR_EXTREME(V, min_##x86, a < b);                                                       \
    }                                                                                              \
    PENTAD_INLINE V V##_max(V a, V b)                                                              \
    {                                                                                              \
        VECTOR_EXTREME(V, max_##x86, a > b);                                                       \
    }                                                                                              \
    PENTAD_INLINE Scalar V##_sum(V a)                                                              \
    {                                                                                              \
        Scalar sum = a[0];                                                                         \
        for (size_t k = 1; k < sizeof a / sizeof a[0]; k++) sum += a[k];                           \
        return sum;                                                                                \
    }

DEFINE_VECTOR_ARITHMETIC(vf32, float, vi32, ps, f32, fmaf, sqrtf)
DEFINE_VECTOR_ARITHMETIC(vf64, double, vi64, pd, f64, fma, sqrt)

/* F64_LANES floats, widened. */
PENTAD_INLINE vf64 vf64_load_floats(const float from[])
{
    vf32_narrow v;
    memcpy(&v, from, sizeof v);
#if VECTOR_BYTES > 16
    return X86_INTRINSIC(cvtps_pd)(v); /* GCC 12 splits the generic conversion in two. */
#else
    return __builtin_convertvector(v, vf64);
#endif
}

/* The larger of |a| and `b`, which is not negative. A quiet NaN in `a` is passed over. */
PENTAD_INLINE vf64 vf64_max_magnitude(vf64 a, vf64 b)
{
#ifdef PENTAD_SIMD_AVX512
    return _mm512_range_pd(b, a, 0xB);
#else
    return vf64_max(vf64_abs(a), b);
#endif
}

/* The nearest floats, widened again. GCC 12 would drop a pair of generic conversions. */
PENTAD_INLINE vf64 vf64_round_to_float(vf64 v)
{
#ifdef __x86_64__
    return X86_INTRINSIC(cvtps_pd)(X86_INTRINSIC(cvtpd_ps)(v));
#else
    volatile vf32_narrow narrow = __builtin_convertvector(v, vf32_narrow);
    return __builtin_convertvector(narrow, vf64);
#endif
}

/* The whole products of the lower 32 bits of each lane. */
PENTAD_INLINE vu64 vu64_multiply_halves(vu64 a, vu64 b)
{
#ifdef __x86_64__
    typedef __typeof__(X86_INTRINSIC(set1_epi32)(0)) integers;
    return (vu64)X86_INTRINSIC(mul_epu32)((integers)a, (integers)b);
#else
    return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

/* Whether any lane of a comparison is true. Cast a vi64 to ask the same of it. */
PENTAD_INLINE bool vi32_any(vi32 mask)
{
#if defined(PENTAD_SIMD_AVX512)
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
#elif defined(__x86_64__)
    return X86_INTRINSIC(movemask_ps)((vf32)mask) != 0;
#else
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

enum { CACHE_LINE = 64, PREFETCH_BYTES = 4096 };

/*
 * Asks for the line that a stream will soon reach, which may lie past its end. The processor's own
 * prefetching falls behind a loop that has much to do.
 */
PENTAD_INLINE void prefetch_ahead(const void *data)
{
    __builtin_prefetch((const char *)data + PREFETCH_BYTES);
}

#define UNROLLED _Pragma("GCC unroll 16")

#ifdef __clang__
#define VECTOR_SHUFFLE(V, LANES)                                                                   \
    V chosen = a;                                                                                  \
    UNROLLED for (int k = 0; k < (LANES); k++) chosen[k] =                                         \
        lanes[k] < (LANES) ? a[lanes[k]] : b[lanes[k] - (LANES)];                                  \
    return chosen
#else
#define VECTOR_SHUFFLE(V, LANES) return __builtin_shuffle(a, b, lanes)
#endif

/*
 * Index_lane_numbers gives 0, 1, 2, ... V_shuffle picks lanes of `a` and then `b`, by numbers that
 * should be constant once it is inlined. V_transpose turns a square of vectors, by as many perfect
 * shuffles as its side has factors of two.
 */
#define DEFINE_VECTOR_SHUFFLES(V, Index, LANES)                                                    \
    PENTAD_INLINE Index Index##_lane_numbers(void)                                                 \
    {                                                                                              \
        Index numbers = {0};                                                                       \
        UNROLLED for (int k = 0; k < (LANES); k++) numbers[k] = k;                                 \
        return numbers;                                                                            \
    }                                                                                              \
    PENTAD_INLINE V V##_shuffle(V a, V b, Index lanes)                                             \
    {                                                                                              \
        VECTOR_SHUFFLE(V, LANES);                                                                  \
    }                                                                                              \
    PENTAD_INLINE void V##_transpose(V square[LANES])                                              \
    {                                                                                              \
        const Index low = (Index##_lane_numbers() >> 1) + (Index##_lane_numbers() & 1) * (LANES);  \
        UNROLLED for (int round = 1; round < (LANES); round *= 2)                                  \
        {                                                                                          \
            V dealt[LANES];                                                                        \
            UNROLLED for (int k = 0; k < (LANES); k++) dealt[k] = V##_shuffle(                     \
                square[k / 2], square[(k + (LANES)) / 2], low + k % 2 * ((LANES) / 2));            \
            UNROLLED for (int k = 0; k < (LANES); k++) square[k] = dealt[k];                       \
        }                                                                                          \
    }

DEFINE_VECTOR_SHUFFLES(vf32, vi32, F32_LANES)
DEFINE_VECTOR_SHUFFLES(vf64, vi64, F64_LANES)

#endif
