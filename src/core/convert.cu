#include "core/cuda.cuh"
#include "core/gpu.h"

namespace
{

constexpr int THREADS = 256;

// Work:  a thread converts one element at a time, and neighbours take neighbours on the last axis.
// Limit: memory, and a division for each axis that could not be folded into another.
__global__ void __launch_bounds__(THREADS) convert_elements(const pentad_conversion conversion)
{
    const int64_t step = int64_t{gridDim.x} * THREADS;
    for (int64_t k = int64_t{blockIdx.x} * THREADS + threadIdx.x; k < conversion.count; k += step)
        pentad_convert_run(&conversion, pentad_locate_element(&conversion, k));
}

} // namespace

pentad_status pentad_gpu_convert(const pentad_context *ctx, const pentad_conversion *conversion)
{
    const pentad_launch_shape shape =
        pentad_shape_resident(ctx, convert_elements, conversion->count, THREADS, THREADS);
    return pentad_launch(ctx, convert_elements, shape, *conversion);
}
