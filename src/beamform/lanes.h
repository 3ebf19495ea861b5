/* Putting whole traces or frames in the lanes of the CPU's vectors. */
#ifndef PENTAD_BEAMFORM_LANES_H
#define PENTAD_BEAMFORM_LANES_H

#include "core/parallel.h"
#include "core/simd.h"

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
        vf32_transpose(square);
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
        vf32_transpose(square);
#pragma GCC unroll 16
        for (int lane = 0; lane < F32_LANES; lane++)
            if (lane < lanes) vf32_store(to + lane * stride + k, square[lane]);
    }
    for (; k < count; k++)
        for (int lane = 0; lane < F32_LANES && lane < lanes; lane++)
            to[lane * stride + k] = from[k][lane];
}

#endif
