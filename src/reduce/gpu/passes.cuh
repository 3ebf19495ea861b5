// What the two GPU passes share. Each is one launch, and the host never waits between them.
#ifndef PENTAD_REDUCE_GPU_PASSES_CUH
#define PENTAD_REDUCE_GPU_PASSES_CUH

#include "core/cuda.cuh"
#include "reduce/kernels.h"
#include "reduce/totals.h"

// The most outputs that the exact pass has under way at once.
constexpr int64_t MOST_RECORDS = 4096;

struct exact_record {
    exact_sums sums;
    rounding_work rounding;
};

// Zero between calls.
struct pass_counters {
    unsigned long long doubts;
    unsigned finished_blocks;
    unsigned tickets[2 * PENTAD_ZEROED_WORDS - 4]; // For each tile of outputs that blocks share.
};

constexpr int64_t MOST_SHARED_TILES = sizeof pass_counters::tickets / sizeof(unsigned);

// The first pass lists the outputs that it leaves in doubt, and clears a record for each of the
// earliest. If they overflow the list, the exact pass does every output.
struct doubt_list {
    pass_counters *counters;
    exact_record *records;
    int64_t *outputs;
    int64_t capacity;
};

static inline int64_t records_for(const reduce_problem *p)
{
    return pentad_min(p->kept.count, MOST_RECORDS);
}

static inline int64_t doubt_capacity(const reduce_problem *p)
{
    return pentad_max(records_for(p), p->kept.count / 16);
}

static inline void *borrow_doubt_list(pentad_call *call, const reduce_problem *p)
{
    return pentad_call_scratch(call, 1,
                               static_cast<size_t>(records_for(p)) * sizeof(exact_record) +
                                   static_cast<size_t>(doubt_capacity(p)) * sizeof(int64_t));
}

static inline pass_counters *counters_of(const pentad_context *ctx)
{
    return reinterpret_cast<pass_counters *>(pentad_zeroed_words(ctx));
}

static inline doubt_list doubt_list_in(const pentad_context *ctx, const reduce_problem *p,
                                       void *work)
{
    auto *records = static_cast<exact_record *>(work);
    return {counters_of(ctx), records, reinterpret_cast<int64_t *>(records + records_for(p)),
            doubt_capacity(p)};
}

// Whether neighbouring outputs lie closer together in memory than neighbouring terms.
static inline bool reads_across_outputs(const reduce_problem *p)
{
    const reduce_place kept = p->kept.axes[0].stride, reduced = p->reduced.axes[0].stride;
    return p->kept.count > 1 && (kept.x == 0 ? kept.y < reduced.y : kept.x < reduced.x);
}

// The least power of two that reaches `count`, as its exponent.
static inline int bits_to_reach(int64_t count)
{
    return count > 1 ? 64 - __builtin_clzll(static_cast<uint64_t>(count - 1)) : 0;
}

void pentad_reduce_enclose_cuda(pentad_call *call, const reduce_problem *problem, reduce_job *job);

// True in the last of `blocks` to arrive, which then sees what the others wrote. All threads call.
static __device__ __forceinline__ bool is_last_block(unsigned *ticket, unsigned blocks)
{
    __syncthreads();
    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicInc(ticket, blocks - 1) == blocks - 1; // And wraps to zero.
        __threadfence();
    }
    return __syncthreads_or(is_last);
}

#endif
