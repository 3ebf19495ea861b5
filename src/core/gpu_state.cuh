// What a context holds once its GPU has started. Shared by gpu.cu and launch.cu alone.
#ifndef PENTAD_CORE_GPU_STATE_CUH
#define PENTAD_CORE_GPU_STATE_CUH

#include "core/cuda.cuh"
#include "core/gpu.h"

constexpr int FAULT_KINDS = 32;
constexpr int KNOWN_KERNELS = 64;

struct pentad_device_words {
    pentad_fault_slot faults[FAULT_KINDS]; // All ones while there is no fault.
    unsigned long long zeroed[PENTAD_ZEROED_WORDS];
    unsigned char zero_byte;
};

struct pentad_kernel_occupancy {
    const void *kernel;
    int threads;
    size_t shared_bytes;
    int64_t resident_blocks;
};

struct pentad_gpu_state : pentad_gpu {
    int architecture;
    pentad_device_words *words;

    pentad_fault_reporter reporters[FAULT_KINDS];

    cudaStream_t upload_stream, download_stream;
    cudaEvent_t uploaded, released, timer_start, timer_stop, slot_done[PENTAD_PIECE_SLOTS];
    bool is_released; // No stream has yet been made to wait for `released`.

    pentad_kernel_occupancy occupancies[KNOWN_KERNELS];
    int next_occupancy;
};

static inline pentad_gpu_state *gpu_state(const pentad_context *ctx)
{
    return static_cast<pentad_gpu_state *>(ctx->gpu);
}

#endif
