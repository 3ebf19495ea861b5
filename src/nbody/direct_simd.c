/* The CPU's vector kernels for direct summation and for sums that go one way, and its kernel table.
 */
#include "nbody/host.h"
#include "nbody/pair_simd.h"
#include "nbody/tiles.h"

enum {
    LARGEST_TILE = 16 * F32_LANES, /* So a lane adds no more float32 terms than the bound allows. */
    TARGETS_AT_ONCE = VECTOR_BYTES == 64 ? 4 : 2, /* Their sums fill half of the registers. */
    SWEEPERS = TARGETS_AT_ONCE / 2,               /* So do theirs, with the rates. */
    FEWEST_LARGE_TILES = 8
};

_Static_assert((int)LARGEST_TILE <= (int)NBODY_LARGEST_TILE, "a page must hold a tile");

#define Real float
#define Vector vf32
#define Mask vi32
#define Index int32_t
#define TYPED(name) vf32_##name
#define LANES F32_LANES
#define LANE_NUMBERS vi32_lane_numbers()
#define TERMS_PER_FOLD 16
#define SMALLEST FLT_MIN
#include "nbody/meet_simd.h"
#include "nbody/one_way_simd.h"
#undef Real
#undef Vector
#undef Mask
#undef Index
#undef TYPED
#undef LANES
#undef LANE_NUMBERS
#undef TERMS_PER_FOLD
#undef SMALLEST

#define Real double
#define Vector vf64
#define Mask vi64
#define Index int64_t
#define TYPED(name) vf64_##name
#define LANES F64_LANES
#define LANE_NUMBERS vi64_lane_numbers()
#define TERMS_PER_FOLD 32
#define SMALLEST DBL_MIN
#include "nbody/meet_simd.h"
#include "nbody/one_way_simd.h"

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

static void sum_targets(const nbody_sources *sources, const nbody_target *targets, int count,
                        double (*sums)[NBODY_SUMS])
{
    if (sources->single)
        vf32_sum_targets(true, sources, targets, count, sums);
    else if (sources->move)
        vf64_sum_targets(true, sources, targets, count, sums);
    else
        vf64_sum_targets(false, sources, targets, count, sums);
}

static pentad_status sum_forces(pentad_context *ctx, const nbody_field *field)
{
    PENTAD_TRY(pentad_nbody_host_check(field));
    if (field->at_points || field->order)
        return pentad_nbody_host_sum_one_way(ctx, field, sum_targets);
    return pentad_nbody_cpu_sum_forces(ctx, field, tile_size(&field->system),
                                       field->system.single ? vf32_meet_tiles : vf64_meet_tiles);
}

PENTAD_INLINE void predict_as(bool single, nbody_hermite h, int64_t begin, int64_t end, double now)
{
    h.sources.single = single;
#pragma GCC unroll 4
    for (int axis = 0; axis < 3; axis++)
#pragma omp simd
        for (int64_t slot = begin; slot < end; slot++) hermite_predict_source(&h, slot, axis, now);
}

static void predict_sources(const nbody_hermite *hermite, int64_t begin, int64_t end, double now)
{
    if (hermite->sources.single)
        predict_as(true, *hermite, begin, end, now);
    else
        predict_as(false, *hermite, begin, end, now);
}

static pentad_status take_blocks(pentad_context *ctx, const nbody_hermite *hermite,
                                 nbody_blocks *blocks)
{
    return pentad_nbody_host_take_blocks(ctx, hermite, blocks, predict_sources, sum_targets);
}

const pentad_nbody_kernels PENTAD_FOR_THIS_ISA(pentad_nbody_kernels) = {
    .work_bytes = work_bytes,
    .sum_forces = sum_forces,
    .check_single = pentad_nbody_host_check_single,
    .open_step = pentad_nbody_host_open_step,
    .close_step = pentad_nbody_host_close_step,
    .deposit = pentad_nbody_host_deposit,
    .take_blocks = take_blocks,
};
