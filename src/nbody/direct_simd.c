/* The CPU's vector kernels for direct summation, and its kernel table. */
#include "core/simd.h"
#include "nbody/host.h"
#include "nbody/tiles.h"

enum {
    LARGEST_TILE = 16 * F32_LANES, /* So a lane adds no more float32 terms than the bound allows. */
    TARGETS_AT_ONCE = VECTOR_BYTES == 64 ? 4 : 2, /* Their sums fill half of the registers. */
    MASS_ROW = 3,
    FEWEST_LARGE_TILES = 8
};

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

#define Real float
#define Vector vf32
#define TYPED(name) vf32_##name
#define LANES F32_LANES
#define LANE_NUMBERS vi32_lane_numbers()
#define TARGETS_PER_FOLD 16
#include "nbody/meet_simd.h"

#define Real double
#define Vector vf64
#define TYPED(name) vf64_##name
#define LANES F64_LANES
#define LANE_NUMBERS vi64_lane_numbers()
#define TARGETS_PER_FOLD 32
#include "nbody/meet_simd.h"

/* Smaller tiles are a little slower, but give a few bodies enough meetings to share out. */
static int tile_size(const nbody_system *system)
{
    return system->count < (int64_t)FEWEST_LARGE_TILES * LARGEST_TILE ? LARGEST_TILE / 2
                                                                      : LARGEST_TILE;
}

static size_t work_bytes(const pentad_context *ctx, const nbody_system *system)
{
    return pentad_nbody_cpu_work_bytes(ctx, system, tile_size(system));
}

static pentad_status sum_forces(pentad_context *ctx, const nbody_field *field)
{
    return pentad_nbody_cpu_sum_forces(ctx, field, tile_size(&field->system),
                                       field->system.single ? vf32_meet_tiles : vf64_meet_tiles);
}

const pentad_nbody_kernels PENTAD_FOR_THIS_ISA(pentad_nbody_kernels) = {
    .work_bytes = work_bytes,
    .sum_forces = sum_forces,
    .check_single = pentad_nbody_host_check_single,
    .open_step = pentad_nbody_host_open_step,
    .close_step = pentad_nbody_host_close_step,
    .deposit = pentad_nbody_host_deposit,
};
