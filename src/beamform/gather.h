/*
 * Short runs of floats from a different place for each lane. Plain loads and shuffles outrun the
 * gather instructions, and one shuffle does where the places lie close together.
 */
#ifndef PENTAD_BEAMFORM_GATHER_H
#define PENTAD_BEAMFORM_GATHER_H

#include "core/simd.h"

PENTAD_INLINE void find_starts(const float *from, vi32 at, const float *starts[F32_LANES])
{
    uint32_t offsets[F32_LANES];
    memcpy(offsets, &at, sizeof at);
    __asm__(""
            : "+m"(offsets)); /* Loads are cheaper than the extractions that would replace them. */
    UNROLLED for (int k = 0; k < F32_LANES; k++) starts[k] = from + offsets[k];
}

/* Shuffles are cheapest within each four lanes. Of a's and b's, this takes the even or the odd. */
PENTAD_INLINE vf32 every_other(vf32 a, vf32 b, int odd)
{
    const vi32 lane = vi32_lane_numbers();
    return vf32_shuffle(a, b, (lane & ~3) + (lane & 1) * 2 + odd + (lane >> 1 & 1) * F32_LANES);
}

/* runs[j][lane] = starts[lane][first + j]. */
PENTAD_INLINE void gather_twos(const float *const starts[F32_LANES], int first, vf32 runs[2])
{
    vf64 low = {0}, high = {0};
    UNROLLED for (int k = 0; k < F64_LANES; k++)
    {
        double pairs[2];
        memcpy(&pairs[0], starts[2 * k - k % 2] + first, sizeof(double));
        memcpy(&pairs[1], starts[2 * k - k % 2 + 2] + first, sizeof(double));
        low[k] = pairs[0];
        high[k] = pairs[1];
    }
    runs[0] = every_other((vf32)low, (vf32)high, 0);
    runs[1] = every_other((vf32)low, (vf32)high, 1);
}

/* Four floats from every fourth start. */
PENTAD_INLINE vf32 load_fours(const float *const *starts, int first)
{
#if VECTOR_BYTES == 16
    return vf32_load(starts[0] + first);
#else
    const __m256 low = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(starts[0] + first)),
                                            _mm_loadu_ps(starts[4] + first), 1);
#if VECTOR_BYTES == 32
    return low;
#else
    const __m512 three =
        _mm512_insertf32x4(_mm512_castps256_ps512(low), _mm_loadu_ps(starts[8] + first), 2);
    return _mm512_insertf32x4(three, _mm_loadu_ps(starts[12] + first), 3);
#endif
#endif
}

PENTAD_INLINE void gather_fours(const float *const starts[F32_LANES], int first, vf32 runs[4])
{
    vf32 rows[4];
    UNROLLED for (int k = 0; k < 4; k++) rows[k] = load_fours(starts + k, first);
    UNROLLED for (int odd = 0; odd < 2; odd++)
    {
        const vf32 low = every_other(rows[0], rows[1], odd);
        const vf32 high = every_other(rows[2], rows[3], odd);
        runs[odd] = every_other(low, high, 0);
        runs[odd + 2] = every_other(low, high, 1);
    }
}

/* Any even `count`. */
PENTAD_INLINE void gather_runs(const float *const starts[F32_LANES], int count, vf32 runs[])
{
    UNROLLED for (int first = 0; first + 4 <= count; first += 4)
        gather_fours(starts, first, runs + first);
    if (count % 4 != 0) gather_twos(starts, count - 2, runs + count - 2);
}

/* ---- From a window of two vectors ---- */

/* SSE2 shuffles only by constants. */
enum { WINDOW = 2 * F32_LANES, HAS_WINDOWS = VECTOR_BYTES > 16 };

typedef struct window {
    vf32 low, high;
} window;

/* One part of WINDOW samples. */
PENTAD_INLINE window load_window(const float *from, int parts, int part)
{
    vf32 halves[2];
    UNROLLED for (int64_t k = 0; k < 2; k++)
    {
        const float *start = from + k * parts * F32_LANES;
        halves[k] = vf32_load(start);
        if (parts == 2)
            halves[k] = vf32_shuffle(halves[k], vf32_load(start + F32_LANES),
                                     2 * vi32_lane_numbers() + part);
    }
    return (window){halves[0], halves[1]};
}

/* `at` wraps round. */
PENTAD_INLINE vf32 pick(window from, vi32 at)
{
#if VECTOR_BYTES == 64
    return _mm512_permutex2var_ps(from.low, (__m512i)at, from.high);
#elif VECTOR_BYTES == 32
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(from.low, (__m256i)at),
                            _mm256_permutevar8x32_ps(from.high, (__m256i)at),
                            (vf32)((vu32)at << 28));
#else
    return vf32_shuffle(from.low, from.high, at & (WINDOW - 1));
#endif
}

#endif
