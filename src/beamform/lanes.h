/* What the CPU's kernels share: their stages, and putting whole traces or frames in lanes. */
#ifndef PENTAD_BEAMFORM_LANES_H
#define PENTAD_BEAMFORM_LANES_H

#include "beamform/kernels.h"
#include "core/parallel.h"
#include "core/simd.h"

beamform_stage PENTAD_FOR_THIS_ISA(pentad_beamform_butterworth),
    PENTAD_FOR_THIS_ISA(pentad_beamform_analytic);

/* Lane k is lane choices[k] of `a` followed by `b`. */
PENTAD_INLINE vf32 vf32_shuffle(vf32 a, vf32 b, vi32 choices)
{
#ifdef __clang__
    vf32 chosen = {0};
    for (int k = 0; k < F32_LANES; k++)
        chosen[k] = choices[k] < F32_LANES ? a[choices[k]] : b[choices[k] - F32_LANES];
    return chosen;
#else
    return __builtin_shuffle(a, b, choices);
#endif
}

/* Each round interleaves the first half of the vectors with the second. */
PENTAD_INLINE void transpose(vf32 square[F32_LANES])
{
    const vi32 numbers = vi32_lane_numbers();
    const vi32 low = (numbers >> 1) + (numbers & 1) * F32_LANES, high = low + F32_LANES / 2;
#pragma GCC unroll 4
    for (int round = 1; round < F32_LANES; round *= 2) {
        vf32 mixed[F32_LANES];
#pragma GCC unroll 8
        for (int64_t k = 0; k < F32_LANES / 2; k++) {
            mixed[2 * k] = vf32_shuffle(square[k], square[k + F32_LANES / 2], low);
            mixed[2 * k + 1] = vf32_shuffle(square[k], square[k + F32_LANES / 2], high);
        }
#pragma GCC unroll 16
        for (int k = 0; k < F32_LANES; k++) square[k] = mixed[k];
    }
}

/* to[k][lane] = from[lane stride + k] for k < count and lane < lanes. Other lanes are zero. */
static inline void to_lanes(const float *from, int64_t stride, int64_t lanes, int64_t count,
                            vf32 *to)
{
    int64_t k = 0;
    for (; k + F32_LANES <= count; k += F32_LANES) {
        vf32 square[F32_LANES];
#pragma GCC unroll 16
        for (int lane = 0; lane < F32_LANES; lane++)
            square[lane] = lane < lanes ? vf32_load(from + lane * stride + k) : (vf32){0};
        transpose(square);
#pragma GCC unroll 16
        for (int j = 0; j < F32_LANES; j++) to[k + j] = square[j];
    }
    for (; k < count; k++)
        for (int lane = 0; lane < F32_LANES; lane++)
            to[k][lane] = lane < lanes ? from[lane * stride + k] : 0;
}

/* The reverse. */
static inline void from_lanes(const vf32 *from, int64_t stride, int64_t lanes, int64_t count,
                              float *to)
{
    int64_t k = 0;
    for (; k + F32_LANES <= count; k += F32_LANES) {
        vf32 square[F32_LANES];
#pragma GCC unroll 16
        for (int j = 0; j < F32_LANES; j++) square[j] = from[k + j];
        transpose(square);
#pragma GCC unroll 16
        for (int lane = 0; lane < F32_LANES; lane++)
            if (lane < lanes) vf32_store(to + lane * stride + k, square[lane]);
    }
    for (; k < count; k++)
        for (int lane = 0; lane < F32_LANES && lane < lanes; lane++)
            to[lane * stride + k] = from[k][lane];
}

#endif
