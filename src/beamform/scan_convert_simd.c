/* Scan conversion on the CPU. A run of pixels finds its places once, for all the maps. */
#include "beamform/scan_convert.h"
#include "core/parallel.h"
#include "core/simd.h"

enum { RUN_PIXELS = 1024 };

static void convert_run(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const sector_job job = *(const sector_job *)user;
    sector_place places[RUN_PIXELS];
    for (int64_t pixel = begin; pixel < end; pixel++)
        places[pixel - begin] = sector_place_of(&job, pixel);
    for (int64_t map = 0; map < job.count; map++)
        for (int64_t pixel = begin; pixel < end; pixel++)
            sector_write(&job, map * job.z.count * job.x.count + pixel,
                         sector_value(&job, map, places[pixel - begin]));
}

static pentad_status convert(pentad_context *ctx, const sector_job *job)
{
    pentad_parallel_for(ctx, job->z.count * job->x.count, RUN_PIXELS, convert_run, (void *)job);
    return PENTAD_OK;
}

const pentad_sector_kernels PENTAD_FOR_THIS_ISA(pentad_sector_kernels) = {convert};
