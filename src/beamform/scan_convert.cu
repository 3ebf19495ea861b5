// Scan conversion on the GPU. The arithmetic is in scan_convert.h.
#include "beamform/scan_convert.h"
#include "core/cuda.cuh"

namespace
{

constexpr int THREADS = 256;

// converted[map, pixel] = the blend of the four values round the pixel
//
// Work:     a thread owns a pixel, and finds its place once for all the maps.
// Limit:    memory, once there are a few maps.
// Edges:    threads past the last pixel leave at once.
// Rounding: float64, rounded once at the end.
__global__ void __launch_bounds__(THREADS) convert_pixels(sector_job job)
{
    const int64_t pixels = job.z.count * job.x.count;
    const int64_t pixel = int64_t{blockIdx.x} * THREADS + threadIdx.x;
    if (pixel >= pixels) return;
    const sector_place place = sector_place_of(&job, pixel);
    for (int64_t map = 0; map < job.count; map++)
        sector_write(&job, map * pixels + pixel, sector_value(&job, map, place));
}

pentad_status convert(pentad_context *ctx, const sector_job *job)
{
    const auto shape = pentad_shape_covering(job->z.count * job->x.count, THREADS, THREADS);
    return pentad_launch(ctx, convert_pixels, shape, *job);
}

} // namespace

const pentad_sector_kernels pentad_sector_kernels_cuda = {convert};
