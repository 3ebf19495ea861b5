/* The force between two bodies, in single numbers, for the CPU and the GPU. */
#ifndef PENTAD_NBODY_PAIR_H
#define PENTAD_NBODY_PAIR_H

#include <float.h>
#include <math.h>

#include "nbody/kernels.h"

/* In softenings. So its potential at the centre is Plummer's. */
#define NBODY_SPLINE_REACH 2.8

/* The squared length that a law uses: Plummer's softening, or the spline's reach. */
PENTAD_INLINE double nbody_size_squared(nbody_law law, double softening)
{
    const double size = law == NBODY_SPLINE ? NBODY_SPLINE_REACH * softening : softening;
    return size * size;
}

/* ---- What pair_typed.h needs of a number ---- */

#define DEFINE_SCALAR_BASICS(prefix, Real, libm_fma, libm_fmax)                                    \
    PENTAD_INLINE Real prefix##_splat(Real x)                                                      \
    {                                                                                              \
        return x;                                                                                  \
    }                                                                                              \
    PENTAD_INLINE Real prefix##_madd(Real a, Real b, Real c)                                       \
    {                                                                                              \
        return NBODY_ON_GPU ? libm_fma(a, b, c) : a * b + c;                                       \
    }                                                                                              \
    PENTAD_INLINE Real prefix##_max(Real a, Real b)                                                \
    {                                                                                              \
        return NBODY_ON_GPU ? libm_fmax(a, b) : a > b ? a : b;                                     \
    }                                                                                              \
    PENTAD_INLINE Real prefix##_select(bool condition, Real if_true, Real if_false)                \
    {                                                                                              \
        return condition ? if_true : if_false;                                                     \
    }

#ifdef __CUDA_ARCH__
#define NBODY_ON_GPU true
#else
#define NBODY_ON_GPU false
#endif

DEFINE_SCALAR_BASICS(f32, float, fmaf, fmaxf)
DEFINE_SCALAR_BASICS(f64, double, fma, fmax)

PENTAD_INLINE float f32_inverse_root(float x)
{
#ifdef __CUDA_ARCH__
    float y;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
#else
    return 1 / sqrtf(x);
#endif
}

/* The GPU's y has 20 bits. With e = 1 - x y^2, two terms of (1 - e)^(-1/2) give the rest. */
PENTAD_INLINE double f64_inverse_root(double x)
{
#ifdef __CUDA_ARCH__
    double y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    const double e = fma(-x * y, y, 1.0);
    return fma(y * e, fma(3.0 / 8, e, 0.5), y);
#else
    return 1 / sqrt(x);
#endif
}

#define Real float
#define Vector float
#define TYPED(name) f32_##name
#include "nbody/pair_typed.h"
#undef Real
#undef Vector
#undef TYPED

#define Real double
#define Vector double
#define TYPED(name) f64_##name
#include "nbody/pair_typed.h"
#undef Real
#undef Vector
#undef TYPED

/* ---- One pair ---- */

/* For bodies `d` apart, where `size2` is the larger of their nbody_size_squared(). */
PENTAD_INLINE f64_pair nbody_pair_law(nbody_law law, const double d[3], double size2)
{
    double r2 = law == NBODY_SPLINE ? DBL_MIN : size2;
    for (int axis = 0; axis < 3; axis++) r2 = f64_madd(d[axis], d[axis], r2);
    return law == NBODY_SPLINE && r2 < size2 ? f64_spline(r2, size2) : f64_plummer(r2);
}

#endif
