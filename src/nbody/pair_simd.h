/* The force between two bodies, in the CPU's vectors. */
#ifndef PENTAD_NBODY_PAIR_SIMD_H
#define PENTAD_NBODY_PAIR_SIMD_H

#include "core/simd.h"
#include "nbody/pair.h"

/*
 * r2^(-3/2). Given a rough y for 1 / sqrt(r2) and e = 1 - r2 y^2, it is y^3 (1 - e)^(-3/2), and the
 * series stops where its next term is under an ulp.
 */
PENTAD_INLINE vf32 vf32_inverse_cube(vf32 r2)
{
#if defined(PENTAD_SIMD_AVX512)
    const vf32 y = _mm512_rsqrt14_ps(r2), y2 = y * y, y3 = y2 * y;
    return y3 * vf32_fma(vf32_fma(-r2, y2, vf32_splat(1)), vf32_splat(3.0F / 2), vf32_splat(1));
#elif defined(PENTAD_SIMD_AVX2)
    const vf32 y = _mm256_rsqrt_ps(r2), y2 = y * y, y3 = y2 * y;
    const vf32 e = vf32_fma(-r2, y2, vf32_splat(1));
    return vf32_fma(y3 * e, vf32_fma(e, vf32_splat(15.0F / 8), vf32_splat(3.0F / 2)), y3);
#else
    const vf32 inverse = 1 / r2;
    return inverse * vf32_sqrt(inverse);
#endif
}

PENTAD_INLINE vf64 vf64_inverse_cube(vf64 r2)
{
#if defined(PENTAD_SIMD_AVX512)
    const vf64 y = _mm512_rsqrt14_pd(r2), y2 = y * y, y3 = y2 * y;
    const vf64 e = vf64_fma(-r2, y2, vf64_splat(1));
    vf64 series = vf64_fma(e, vf64_splat(35.0 / 16), vf64_splat(15.0 / 8));
    series = vf64_fma(e, series, vf64_splat(3.0 / 2));
    return vf64_fma(y3 * e, series, y3);
#else
    const vf64 inverse = 1 / r2;
    return inverse * vf64_sqrt(inverse);
#endif
}

/* r2^(-1/2), by the series of y (1 - e)^(-1/2). */
PENTAD_INLINE vf32 vf32_inverse_root(vf32 r2)
{
#if VECTOR_BYTES > 16
#if defined(PENTAD_SIMD_AVX512)
    const vf32 y = _mm512_rsqrt14_ps(r2);
#else
    const vf32 y = _mm256_rsqrt_ps(r2);
#endif
    const vf32 e = vf32_fma(-r2 * y, y, vf32_splat(1));
    return vf32_fma(y * e, vf32_fma(e, vf32_splat(3.0F / 8), vf32_splat(0.5F)), y);
#else
    return 1 / vf32_sqrt(r2);
#endif
}

PENTAD_INLINE vf64 vf64_inverse_root(vf64 r2)
{
#if defined(PENTAD_SIMD_AVX512)
    const vf64 y = _mm512_rsqrt14_pd(r2), e = vf64_fma(-r2 * y, y, vf64_splat(1));
    const vf64 series = vf64_fma(e, vf64_splat(5.0 / 16), vf64_splat(3.0 / 8));
    return vf64_fma(y * e, vf64_fma(e, series, vf64_splat(0.5)), y);
#else
    return 1 / vf64_sqrt(r2);
#endif
}

#define Real float
#define Vector vf32
#define TYPED(name) vf32_##name
#include "nbody/pair_typed.h"
#undef Real
#undef Vector
#undef TYPED

#define Real double
#define Vector vf64
#define TYPED(name) vf64_##name
#include "nbody/pair_typed.h"
#undef Real
#undef Vector
#undef TYPED

#endif
