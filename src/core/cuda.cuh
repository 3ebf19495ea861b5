// The one way to call CUDA and the one way to launch a kernel. Both give a status.
#ifndef PENTAD_CORE_CUDA_CUH
#define PENTAD_CORE_CUDA_CUH

#include <cuda_runtime.h>

#include "core/context.h"

constexpr int WARP_SIZE = 32;
constexpr unsigned ALL_LANES = 0xFFFFFFFFU;

pentad_status pentad_cuda_status(cudaError_t error, const char *what);

// Makes a runtime call, and returns its failure to the caller.
#define PENTAD_CUDA_TRY(call) PENTAD_TRY(pentad_cuda_status((call), #call))

static inline cudaStream_t pentad_stream(const pentad_context *ctx)
{
    return static_cast<cudaStream_t>(ctx->stream);
}

// What the running kernels were compiled for, such as 80: __CUDA_ARCH__ / 10. It can be older
// than the card, so it is this, not the card, that says which kernels exist.
int pentad_kernel_architecture(const pentad_context *ctx);

// ---- Launches ----

struct pentad_launch_shape {
    int64_t blocks; // Along x. No blocks, no launch.
    int threads;
    size_t shared_bytes = 0;  // Dynamic. More than 48 KB is asked for as needed.
    int64_t blocks_y = 1;     // At most 65,535.
    bool cooperative = false; // The kernel synchronises its whole grid.
    bool early = false;       // The kernel calls pentad_await_previous_kernel(); see there.
};

// Enough blocks for `items`, of which each block takes `items_per_block`.
static inline pentad_launch_shape pentad_shape_covering(int64_t items, int64_t items_per_block,
                                                        int threads)
{
    return {pentad_ceil_div(items, items_per_block), threads};
}

// How many blocks of this kernel the GPU holds at once. The answer is cached.
int64_t pentad_resident_blocks(const pentad_context *ctx, const void *kernel, int threads,
                               size_t shared_bytes);

// As pentad_shape_covering(), but filling the GPU at most once: for kernels that loop.
template <typename... Parameters>
pentad_launch_shape pentad_shape_resident(const pentad_context *ctx, void (*kernel)(Parameters...),
                                          int64_t items, int64_t items_per_block, int threads,
                                          size_t shared_bytes = 0)
{
    const int64_t resident =
        pentad_resident_blocks(ctx, reinterpret_cast<const void *>(kernel), threads, shared_bytes);
    return {pentad_min(pentad_ceil_div(items, items_per_block), resident), threads, shared_bytes};
}

pentad_status pentad_launch_untyped(const pentad_context *ctx, const void *kernel,
                                    const pentad_launch_shape &shape, void **arguments);

// Launches on the context's stream. The arguments convert to the kernel's parameter types.
template <typename... Parameters, typename... Arguments>
pentad_status pentad_launch(const pentad_context *ctx, void (*kernel)(Parameters...),
                            const pentad_launch_shape &shape, Arguments... arguments)
{
    const auto launch = [&](Parameters... converted) {
        void *addresses[] = {(void *)&converted...};
        return pentad_launch_untyped(ctx, reinterpret_cast<const void *>(kernel), shape, addresses);
    };
    return launch(arguments...);
}

// On sm_90 and later an `early` kernel may start while the one before it ends, which hides the
// gap between them. Every thread calls this before it touches global memory that others write.
static __device__ __forceinline__ void pentad_await_previous_kernel()
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

// Lets an `early` successor start now, up to its pentad_await_previous_kernel().
static __device__ __forceinline__ void pentad_admit_next_kernel()
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// ---- Warps, in blocks of one dimension ----

static __device__ __forceinline__ int pentad_lane()
{
    return static_cast<int>(threadIdx.x % WARP_SIZE);
}

// The sum of `value` over this lane and those before it. The whole warp calls it.
static __device__ __forceinline__ int pentad_warp_running_sum(int value)
{
    for (int distance = 1; distance < WARP_SIZE; distance *= 2) {
        const int earlier = __shfl_up_sync(ALL_LANES, value, distance);
        if (pentad_lane() >= distance) value += earlier;
    }
    return value;
}

// How many of `lanes` come before this one.
static __device__ __forceinline__ int pentad_lanes_before(unsigned lanes)
{
    return __popc(lanes & ((1U << pentad_lane()) - 1));
}

// ---- Faults in device data ----

// Turns a fault's key, such as the index of a bad element, into a status and a message.
typedef pentad_status (*pentad_fault_reporter)(uint64_t key);
typedef unsigned long long pentad_fault_slot;

// A device word for one kind of fault. The next wait hands its lowest key to `reporter`.
pentad_status pentad_watch_for_fault(pentad_context *ctx, pentad_fault_reporter reporter,
                                     pentad_fault_slot **slot);

static __device__ __forceinline__ void pentad_raise_fault(pentad_fault_slot *slot, uint64_t key)
{
    atomicMin(slot, static_cast<pentad_fault_slot>(key));
}

// ---- Counters ----

constexpr int PENTAD_ZEROED_WORDS = 1024;

// Device words that are zero between calls, for tickets and flags that would otherwise cost a
// memset each launch. Whoever changes one sets it back before their last kernel ends.
unsigned long long *pentad_zeroed_words(const pentad_context *ctx);

#endif
