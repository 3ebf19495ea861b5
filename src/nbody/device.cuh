// The GPU's kernels as its table needs them, and what their launchers share.
#ifndef PENTAD_NBODY_DEVICE_CUH
#define PENTAD_NBODY_DEVICE_CUH

#include <type_traits>

#include "core/cuda.cuh"
#include "nbody/body.h"
#include "nbody/ring.h"

constexpr int THREADS = 256; // In every kernel but the meeting of tiles.
constexpr int WARPS = THREADS / WARP_SIZE;

// On an H100 each launch of a long sum takes about this many pairs, and on a slower card fewer,
// which keeps the sum cancellable and within a display's watchdog.
constexpr double PAIRS_PER_LAUNCH = 0x1p36;

// Whether the system is summed by a warp for each body, without tiles.
bool pentad_nbody_cuda_is_small(const pentad_context *ctx, const nbody_system *system);

double pentad_nbody_cuda_relative_speed(const pentad_context *ctx, const nbody_system *system);

size_t pentad_nbody_cuda_mutual_bytes(const pentad_context *ctx, const nbody_system *system);
pentad_status pentad_nbody_cuda_sum_mutual(pentad_context *ctx, const nbody_field &field,
                                           pentad_fault_slot *fault);

size_t pentad_nbody_cuda_one_way_bytes(const pentad_context *ctx, const nbody_system *system);
pentad_status pentad_nbody_cuda_sum_one_way(pentad_context *ctx, const nbody_field &field,
                                            pentad_fault_slot *fault);
pentad_status pentad_nbody_cuda_count_sources(pentad_context *ctx, const nbody_field *field,
                                              int64_t *count);
pentad_status pentad_nbody_cuda_order_bodies(pentad_context *ctx, const nbody_field *field,
                                             int32_t *order);
pentad_status pentad_nbody_cuda_take_blocks(pentad_context *ctx, const nbody_hermite *hermite,
                                            nbody_blocks *blocks);

// Calls `launch` with the law as a constant, for a template's argument.
template <typename Launch> static pentad_status under_law(nbody_law law, Launch launch)
{
    if (law == NBODY_SPLINE) return launch(std::integral_constant<nbody_law, NBODY_SPLINE>{});
    if (law == NBODY_PLUMMER) return launch(std::integral_constant<nbody_law, NBODY_PLUMMER>{});
    return launch(std::integral_constant<nbody_law, NBODY_PLUMMER_EACH>{});
}

// The word for the field's faults. A wait ends the watch on the context's, so a sum that waits
// midway asks again.
static inline pentad_status find_fault_slot(pentad_context *ctx, const nbody_field &field,
                                            pentad_fault_slot **slot)
{
    *slot = reinterpret_cast<pentad_fault_slot *>(field.fault);
    return *slot ? PENTAD_OK : pentad_watch_for_fault(ctx, pentad_nbody_report_fault, slot);
}

// Between two launches of a long sum, of which `done` is done.
static inline pentad_status report_launches(pentad_context *ctx, const nbody_field &field,
                                            double done)
{
    if (done == 0 || !field.reports_progress || !ctx->progress) return PENTAD_OK;
    pentad_fault_slot *same = nullptr;
    PENTAD_TRY(pentad_wait(ctx));
    PENTAD_TRY(find_fault_slot(ctx, field, &same));
    return pentad_report_progress(ctx, done);
}

static __device__ __forceinline__ int64_t thread_number()
{
    return int64_t{blockIdx.x} * THREADS + threadIdx.x;
}

static __device__ __forceinline__ void raise_if_any(pentad_fault_slot *fault, uint64_t found)
{
    if (found != PENTAD_NO_FAULT) pentad_raise_fault(fault, found);
}

// Stores a target's sums, or raises the fault that prevents it.
static __device__ __forceinline__ void store_or_raise(const nbody_field &field, int64_t row,
                                                      const double *sums, pentad_fault_slot *fault)
{
    if (!nbody_store(&field, row, sums) && __ldcg(fault) > nbody_least_force_fault(&field, row))
        pentad_raise_fault(fault, nbody_force_fault(&field, row));
}

#endif
