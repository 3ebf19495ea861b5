/*
 * The numbers of one evaluator. Its source file defines FMM_BITS as 32 or 64.
 *
 * `lanes` is what one instruction works on: a vector of `real` on the CPU, and one on the GPU. With
 * it, the arithmetic is written once for both. LANES(name) is a function of pair_typed.h's.
 */
#ifndef PENTAD_NBODY_FMM_NUMBERS_H
#define PENTAD_NBODY_FMM_NUMBERS_H

#include "nbody/fmm/tree.h"

#define JOIN_NOW(kind, bits, name) kind##bits##name
#define JOIN(kind, bits, name) JOIN_NOW(kind, bits, name)
#define SCALAR(name) JOIN(f, FMM_BITS, _##name)

#if FMM_BITS == 32
typedef float real;

enum { FMM_ORDER = 5 };

#define REAL_SQRT sqrtf
#define REAL_ABS fabsf
#define SMALLEST_REAL FLT_MIN
#define FAR_AWAY (float)(2 << NBODY_LENGTH_EXPONENT) /* Clear of every body. */
#else
typedef double real;

enum { FMM_ORDER = 6 }; /* It serves the finest tolerances. Order 7 overflows a GPU's registers. */

#define REAL_SQRT sqrt
#define REAL_ABS fabs
#define SMALLEST_REAL DBL_MIN
#define FAR_AWAY (2 * NBODY_LARGEST_VALUE)
#endif

#ifdef __CUDACC__
typedef real lanes;
typedef bool lane_mask;
#define LANES(name) SCALAR(name)
#define ANY_LANE(mask) (mask)
#else
#include "nbody/pair_simd.h"
typedef JOIN(vf, FMM_BITS, ) lanes;
typedef JOIN(vi, FMM_BITS, ) lane_mask;
#define LANES(name) JOIN(vf, FMM_BITS, _##name)
#define ANY_LANE(mask) vi32_any((vi32)(mask))
#endif

#if defined(__CUDA_ARCH__)
#define UNROLLED_FULLY _Pragma("unroll")
#elif defined(__CUDACC__) || !defined(__OPTIMIZE__) || defined(PENTAD_INSTRUMENTED)
#define UNROLLED_FULLY
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed" /* A loop that it leaves rolled is only slower.   \
                                                  */
#define UNROLLED_FULLY _Pragma("unroll")
#else
#define UNROLLED_FULLY _Pragma("GCC unroll 128")
#endif

/* Of a length, by which offsets are then measured. A length of 0 has only offsets of 0. */
PENTAD_INLINE real inverse_or_zero(real length)
{
    return length >= SMALLEST_REAL ? 1 / length : 0;
}

PENTAD_INLINE real real_min(real a, real b)
{
    return a < b ? a : b;
}

PENTAD_INLINE real distance_squared(const real a[3], const real b[3])
{
    real sum = 0;
    for (int axis = 0; axis < 3; axis++)
        sum = SCALAR(madd)(a[axis] - b[axis], a[axis] - b[axis], sum);
    return sum;
}

#endif
