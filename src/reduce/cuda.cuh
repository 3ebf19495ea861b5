// What the two GPU passes share. Each is one launch, whose last block to finish does the rounding.
#ifndef PENTAD_REDUCE_CUDA_CUH
#define PENTAD_REDUCE_CUDA_CUH

#include "core/cuda.cuh"
#include "reduce/accumulator.h"
#include "reduce/enclosure.h"

constexpr int MOST_ENCLOSING_BLOCKS = 2048;

struct reduce_work {
    accumulator sums[2];
    bool is_settled; // The first pass wrote the result. If not, it cleared `sums`.
    enclosure blocks[MOST_ENCLOSING_BLOCKS][2];
};

pentad_status pentad_reduce_enclose_cuda(pentad_context *ctx, const reduce_terms *terms,
                                         reduce_job *job);

static inline unsigned *ticket_counter(const pentad_context *ctx)
{
    return reinterpret_cast<unsigned *>(pentad_zeroed_words(ctx));
}

// True in the block that arrives last, which then sees what the others wrote. All threads call it.
static __device__ __forceinline__ bool is_last_block(unsigned *tickets)
{
    __syncthreads();
    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicInc(tickets, gridDim.x - 1) == gridDim.x - 1; // And wraps to zero.
        __threadfence();
    }
    return __syncthreads_or(is_last);
}

#endif
