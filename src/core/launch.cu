// What the engines' launchers call: see cuda.cuh.
#include <cinttypes>

#include "core/gpu_state.cuh"

namespace
{

constexpr size_t DEFAULT_SHARED_LIMIT = size_t{48} * 1024;
constexpr int64_t MOST_BLOCKS_X = 0x7FFFFFFF, MOST_BLOCKS_Y = 0xFFFF;

// The limit belongs to the kernel, not to a context, so it is always set to the card's most:
// contexts on other threads then cannot lower it under us.
pentad_status allow_shared_memory(const pentad_context *ctx, const void *kernel, size_t bytes)
{
    if (bytes <= DEFAULT_SHARED_LIMIT / 2) return PENTAD_OK;
    cudaFuncAttributes attributes;
    PENTAD_CUDA_TRY(cudaFuncGetAttributes(&attributes, kernel));
    if (bytes <= static_cast<size_t>(attributes.maxDynamicSharedSizeBytes)) return PENTAD_OK;

    int most = 0;
    PENTAD_CUDA_TRY(
        cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, ctx->device));
    PENTAD_CUDA_TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         most - static_cast<int>(attributes.sharedSizeBytes)));
    return PENTAD_OK;
}

const pentad_kernel_occupancy *find_occupancy(const pentad_context *ctx, const void *kernel,
                                              int threads, size_t shared_bytes)
{
    for (const pentad_kernel_occupancy &known : gpu_state(ctx)->occupancies)
        if (known.kernel == kernel && known.threads == threads &&
            known.shared_bytes == shared_bytes)
            return &known;
    return nullptr;
}

} // namespace

pentad_status pentad_cuda_status(cudaError_t error, const char *what)
{
    if (error == cudaSuccess) return PENTAD_OK;
    cudaGetLastError(); // So that the caller's own CUDA code does not find it.
    if (error == cudaErrorMemoryAllocation)
        return pentad_fail(PENTAD_ERROR_MEMORY, "the GPU is out of memory (in %s)", what);
    return pentad_fail(PENTAD_ERROR_DEVICE, "CUDA failed: %s (in %s)", cudaGetErrorString(error),
                       what);
}

int64_t pentad_resident_blocks(const pentad_context *ctx, const void *kernel, int threads,
                               size_t shared_bytes)
{
    if (const auto *known = find_occupancy(ctx, kernel, threads, shared_bytes))
        return known->resident_blocks;

    // If the kernel cannot run at all, its launch says why.
    int each = 0;
    if (allow_shared_memory(ctx, kernel, shared_bytes) != PENTAD_OK ||
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, shared_bytes) !=
            cudaSuccess ||
        each == 0)
        return 1;

    const int64_t blocks = int64_t{each} * ctx->gpu_info.multiprocessors;
    pentad_gpu_state *state = gpu_state(ctx);
    state->occupancies[state->next_occupancy] = {kernel, threads, shared_bytes, blocks};
    state->next_occupancy = (state->next_occupancy + 1) % KNOWN_KERNELS;
    return blocks;
}

pentad_status pentad_launch_untyped(const pentad_context *ctx, const void *kernel,
                                    const pentad_launch_shape &shape, void **arguments)
{
    if (shape.blocks == 0 || shape.blocks_y == 0) return PENTAD_OK;
    if (shape.blocks > MOST_BLOCKS_X || shape.blocks_y > MOST_BLOCKS_Y)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the job needs %" PRId64 " x %" PRId64
                           " blocks, more than one launch holds; cut it into parts",
                           shape.blocks, shape.blocks_y);
    // A kernel whose occupancy is known has been allowed its memory.
    if (!find_occupancy(ctx, kernel, shape.threads, shape.shared_bytes))
        PENTAD_TRY(allow_shared_memory(ctx, kernel, shape.shared_bytes));

    cudaLaunchAttribute attributes[2] = {};
    cudaLaunchConfig_t config = {};
    config.gridDim =
        dim3(static_cast<unsigned>(shape.blocks), static_cast<unsigned>(shape.blocks_y));
    config.blockDim = dim3(static_cast<unsigned>(shape.threads));
    config.dynamicSmemBytes = shape.shared_bytes;
    config.stream = pentad_stream(ctx);
    config.attrs = attributes;
    if (shape.cooperative) {
        attributes[config.numAttrs].id = cudaLaunchAttributeCooperative;
        attributes[config.numAttrs++].val.cooperative = 1;
    }
    if (shape.early && pentad_kernel_architecture(ctx) >= 90) {
        attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
    }
    return pentad_cuda_status(cudaLaunchKernelExC(&config, kernel, arguments), "a kernel launch");
}

pentad_status pentad_watch_for_fault(pentad_context *ctx, pentad_fault_reporter reporter,
                                     pentad_fault_slot **slot)
{
    pentad_gpu_state *state = gpu_state(ctx);
    for (int kind = 0; kind < FAULT_KINDS; kind++) {
        if (state->reporters[kind] && state->reporters[kind] != reporter) continue;
        state->reporters[kind] = reporter;
        state->watched_faults |= 1U << kind;
        *slot = &state->words->faults[kind];
        return PENTAD_OK;
    }
    return pentad_fail(PENTAD_ERROR_DEVICE, "more than %d kinds of fault are watched", FAULT_KINDS);
}

unsigned long long *pentad_zeroed_words(const pentad_context *ctx)
{
    return gpu_state(ctx)->words->zeroed;
}

int pentad_kernel_architecture(const pentad_context *ctx)
{
    return gpu_state(ctx)->architecture;
}
