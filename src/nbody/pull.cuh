// The pull between two bodies, and the float64 sum of all pulls on one.
#ifndef PENTAD_NBODY_PULL_CUH
#define PENTAD_NBODY_PULL_CUH

#include "nbody/device.cuh"
#include "nbody/tiles.h"

template <typename Real> constexpr bool IS_SINGLE = sizeof(Real) == sizeof(float);
template <typename Real> constexpr Real SMALLEST = IS_SINGLE<Real> ? FLT_MIN : DBL_MIN;

// r2^(-3/2).
static __device__ __forceinline__ float inverse_cube(float r2)
{
    const float y = f32_inverse_root(r2);
    return y * y * y;
}

// The hardware's y has 20 bits or more. With e = 1 - r2 y^2, the cube is y^3 (1 - e)^(-3/2), and
// three terms of that series reach float64.
static __device__ __forceinline__ double inverse_cube(double r2)
{
    double y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(r2));
    const double y2 = y * y, y3 = y2 * y, e = fma(-r2, y2, 1.0);
    return fma(y3 * e, fma(15.0 / 8, e, 3.0 / 2), y3);
}

template <typename Real> static __device__ __forceinline__ auto spline(Real r2, Real h2)
{
    if constexpr (IS_SINGLE<Real>)
        return f32_spline(r2, h2);
    else
        return f64_spline(r2, h2);
}

template <typename Real> static __device__ __forceinline__ auto plummer(Real s2)
{
    if constexpr (IS_SINGLE<Real>)
        return f32_plummer(s2);
    else
        return f64_plummer(s2);
}

constexpr int NO_BODY = -1;

constexpr int STAGED_SOURCES = 1024;

// Rows of x, y, z, mass and, unless one serves all, the law's squared length.
template <nbody_law LAW>
using staged_sources = double[LAW == NBODY_PLUMMER ? 4 : 5][STAGED_SOURCES];

// Past the last body, the sources are massless.
template <nbody_law LAW>
static __device__ __forceinline__ void stage_sources(const nbody_field &field, int first,
                                                     staged_sources<LAW> &staged)
{
    __syncthreads();
#pragma unroll
    for (int k = 0; k < STAGED_SOURCES / THREADS; k++) {
        const int slot = k * THREADS + static_cast<int>(threadIdx.x);
        const int64_t source = pentad_min(first + slot, field.system.count - 1);
        const double mass = nbody_mass(&field, source);
        for (int axis = 0; axis < 3; axis++)
            staged[axis][slot] = nbody_coordinate(&field, source, axis);
        staged[3][slot] = source == first + slot ? mass : 0;
        if constexpr (LAW != NBODY_PLUMMER)
            staged[4][slot] = nbody_size_squared(LAW, nbody_softening(&field, source));
    }
    __syncthreads();
}

// Sums the pulls on a body and stores them, or raises the fault that prevents it.
//
// Work:     the whole block calls this, each warp for its own body or for NO_BODY. Lanes take every
//           32nd source, from shared memory.
// Limit:    latency. It serves small systems, and the rare body that the tiles fail.
// Rounding: float64 in the caller's units, folded every few terms, then a tree over the lanes.
template <nbody_law LAW>
static __device__ __forceinline__ void sum_one_body(const nbody_field &field, int body,
                                                    pentad_fault_slot *fault)
{
    constexpr int TERMS_PER_FOLD = 8;
    __shared__ staged_sources<LAW> staged;
    const int lane = static_cast<int>(threadIdx.x) % WARP_SIZE;
    const int count = static_cast<int>(field.system.count);
    const double size2 = nbody_size_squared(LAW, nbody_softening(&field, max(body, 0)));
    double own[3], total[NBODY_COMPONENTS] = {}, running[NBODY_COMPONENTS] = {};
    for (int axis = 0; axis < 3; axis++) own[axis] = nbody_coordinate(&field, max(body, 0), axis);

    for (int first = 0; first < count; first += TERMS_PER_FOLD * WARP_SIZE) {
        if (first % STAGED_SOURCES == 0) stage_sources<LAW>(field, first, staged);
        if (body == NO_BODY) continue;
#pragma unroll
        for (int k = 0; k < TERMS_PER_FOLD; k++) {
            const int ahead = k * WARP_SIZE + lane, slot = first % STAGED_SOURCES + ahead;
            const double mass = first + ahead == body ? 0 : staged[3][slot];
            double d[3], pull;
            for (int axis = 0; axis < 3; axis++) d[axis] = staged[axis][slot] - own[axis];
            if constexpr (LAW == NBODY_PLUMMER) {
                const double r2 = fma(d[2], d[2], fma(d[1], d[1], fma(d[0], d[0], size2)));
                pull = mass * inverse_cube(mass == 0 ? 1 : r2);
                running[NBODY_POTENTIAL] = fma(pull, r2, running[NBODY_POTENTIAL]);
            } else {
                const f64_pair pair =
                    nbody_pair_law(LAW, d, mass == 0 ? 1 : fmax(size2, staged[4][slot]));
                pull = mass * pair.pull;
                running[NBODY_POTENTIAL] = fma(mass, pair.depth, running[NBODY_POTENTIAL]);
            }
            for (int axis = 0; axis < 3; axis++) running[axis] = fma(pull, d[axis], running[axis]);
        }
        for (int c = 0; c < NBODY_COMPONENTS; c++) NBODY_FOLD(double, total[c], running[c]);
    }
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        for (double &sum : total) sum += __shfl_xor_sync(ALL_LANES, sum, distance);

    if (lane == 0 && body != NO_BODY) store_or_raise(field, body, total, fault);
}

#endif
