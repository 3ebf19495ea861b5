// The pull between two bodies, and the float64 sum of all pulls on one.
#ifndef PENTAD_NBODY_PULL_CUH
#define PENTAD_NBODY_PULL_CUH

#include "core/cuda.cuh"
#include "nbody/tiles.h"

template <typename Real> struct inverse_powers {
    Real first, cube; // 1 / r and 1 / r^3.
};

static __device__ __forceinline__ inverse_powers<float> invert(float r2)
{
    float y;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(r2));
    return {y, y * y * y};
}

// The hardware's y has 20 bits or more. With e = 1 - r2 y^2, the cube is y^3 (1 - e)^(-3/2), and
// three terms of that series reach float64.
static __device__ __forceinline__ inverse_powers<double> invert(double r2)
{
    double y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(r2));
    const double y2 = y * y, y3 = y2 * y, e = fma(-r2, y2, 1.0);
    const double cube = fma(y3 * e, fma(15.0 / 8, e, 3.0 / 2), y3);
    return {cube * r2, cube};
}

// Sums the pulls on one body and stores them, or raises the fault that prevents it.
//
// Work:     a whole warp, whose lanes take every 32nd source.
// Limit:    latency. It serves small systems, and the rare body that the tiles cannot.
// Rounding: float64 in the caller's units, folded every few terms, then a tree over the lanes.
static __device__ __forceinline__ void sum_one_body(const nbody_field &field, int body,
                                                    pentad_fault_slot *fault)
{
    constexpr int TERMS_PER_FOLD = 8;
    const int lane = static_cast<int>(threadIdx.x) % WARP_SIZE;
    const int count = static_cast<int>(field.system.count);
    const double softening2 = field.system.softening * field.system.softening;
    double own[3], total[NBODY_COMPONENTS] = {}, running[NBODY_COMPONENTS] = {};
    for (int axis = 0; axis < 3; axis++) own[axis] = nbody_coordinate(&field, body, axis);

    for (int first = 0; first < count; first += TERMS_PER_FOLD * WARP_SIZE) {
#pragma unroll
        for (int k = 0; k < TERMS_PER_FOLD; k++) {
            const int wanted = first + k * WARP_SIZE + lane;
            const int source = wanted < count ? wanted : body;
            const double mass = nbody_mass(&field, source);
            double d[3], r2 = softening2;
            for (int axis = 0; axis < 3; axis++) {
                d[axis] = nbody_coordinate(&field, source, axis) - own[axis];
                r2 = fma(d[axis], d[axis], r2);
            }
            const double pull = source == body || mass == 0 ? 0 : mass * invert(r2).cube;
            for (int axis = 0; axis < 3; axis++) running[axis] = fma(pull, d[axis], running[axis]);
            running[NBODY_POTENTIAL] = fma(pull, r2, running[NBODY_POTENTIAL]);
        }
        for (int c = 0; c < NBODY_COMPONENTS; c++) NBODY_FOLD(double, total[c], running[c]);
    }
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        for (double &sum : total) sum += __shfl_xor_sync(ALL_LANES, sum, distance);

    // The search for a cause is slow, so it is left out once a lower fault is known.
    if (lane == 0 && !nbody_store(&field, body, total) &&
        __ldcg(fault) > nbody_fault(NBODY_COINCIDENT, body + 1, 0))
        pentad_raise_fault(fault, nbody_force_fault(&field, body));
}

static __device__ __forceinline__ void check_body(const nbody_field &field, int64_t body,
                                                  pentad_fault_slot *fault)
{
    const uint64_t found = nbody_input_fault(&field, body);
    if (found != NBODY_NO_FAULT) pentad_raise_fault(fault, found);
}

#endif
