/* Stands in for gpu.cu in a build without CUDA. */
#include "core/gpu.h"

#ifndef PENTAD_HAVE_CUDA

static pentad_status lacks_cuda(void)
{
    return pentad_fail(PENTAD_ERROR_DEVICE, "this build has no CUDA, which needs nvcc 12 or later");
}

int pentad_gpu_toolkit(void)
{
    return 0;
}

pentad_status pentad_gpu_count(int *count)
{
    *count = 0;
    return lacks_cuda();
}

pentad_status pentad_gpu_describe(int device, pentad_gpu_info *info)
{
    (void)device, (void)info;
    return lacks_cuda();
}

pentad_status pentad_gpu_start(pentad_context *ctx)
{
    (void)ctx;
    return lacks_cuda();
}

#endif
