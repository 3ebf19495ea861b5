// Sorting the bodies that have mass from the tracers, on the GPU. Each block has one stretch of the
// bodies. The work space gets the count of all sources, and then that of each stretch.
#include "nbody/device.cuh"

constexpr int MOST_STRETCHES = 1024;
static_assert((1 + MOST_STRETCHES) * sizeof(int) <= NBODY_COUNTING_BYTES);

static __host__ __device__ int64_t stretch_length(int64_t count)
{
    return pentad_round_up(count / MOST_STRETCHES + 1, THREADS);
}

static __global__ void __launch_bounds__(THREADS)
    count_stretches(const double *masses, int64_t count, int *counts)
{
    const int64_t begin = blockIdx.x * stretch_length(count);
    int found = 0;
    for (int64_t first = begin; first < begin + stretch_length(count); first += THREADS)
        found +=
            __syncthreads_count(first + threadIdx.x < count && masses[first + threadIdx.x] != 0);
    if (threadIdx.x > 0) return;
    counts[1 + blockIdx.x] = found;
    atomicAdd(counts, found);
}

// One warp walks a stretch. A body's place follows from the number of sources before it.
static __global__ void __launch_bounds__(WARP_SIZE)
    order_stretches(const double *masses, int64_t count, const int *counts, int32_t *order)
{
    int before = 0;
    for (unsigned other = threadIdx.x; other < blockIdx.x; other += WARP_SIZE)
        before += counts[1 + other];
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        before += __shfl_xor_sync(ALL_LANES, before, distance);

    const int64_t begin = blockIdx.x * stretch_length(count);
    for (int64_t first = begin; first < begin + stretch_length(count); first += WARP_SIZE) {
        const int64_t body = first + threadIdx.x;
        const bool is_source = body < count && masses[body] != 0;
        const unsigned sources = __ballot_sync(ALL_LANES, is_source);
        const int rank = before + __popc(sources & ((1U << threadIdx.x) - 1));
        if (body < count)
            order[is_source ? rank : counts[0] + body - rank] = static_cast<int32_t>(body);
        before += __popc(sources);
    }
}

pentad_status pentad_nbody_cuda_count_sources(pentad_context *ctx, const nbody_field *field,
                                              int64_t *count)
{
    const int64_t bodies = field->system.count;
    int *counts = static_cast<int *>(field->work), total = 0;
    PENTAD_TRY(pentad_zero_bytes(ctx, counts, PENTAD_DEVICE, sizeof total));
    PENTAD_TRY(pentad_launch(ctx, count_stretches,
                             pentad_shape_covering(bodies, stretch_length(bodies), THREADS),
                             field->masses, bodies, counts));
    PENTAD_TRY(pentad_copy_bytes(ctx, counts, PENTAD_DEVICE, &total, PENTAD_HOST, sizeof total));
    *count = total;
    return PENTAD_OK;
}

pentad_status pentad_nbody_cuda_order_bodies(pentad_context *ctx, const nbody_field *field,
                                             int32_t *order)
{
    const int64_t bodies = field->system.count;
    return pentad_launch(ctx, order_stretches,
                         pentad_shape_covering(bodies, stretch_length(bodies), WARP_SIZE),
                         field->masses, bodies, static_cast<const int *>(field->work), order);
}
