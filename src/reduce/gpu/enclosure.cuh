// A thread's bounds on an output's sums: how they grow, merge and become the result.
#ifndef PENTAD_REDUCE_GPU_ENCLOSURE_CUH
#define PENTAD_REDUCE_GPU_ENCLOSURE_CUH

#include "core/cuda.cuh"
#include "reduce/gpu/passes.cuh"
#include "reduce/gpu/share.cuh"
#include "reduce/settle.h"

// head + low <= exact <= head + high. The head takes what it can hold exactly, and the bounds take
// the rest, rounded outwards. So an enclosure needs no error analysis, survives underflow, and has
// no width if nothing was rounded.
struct enclosure {
    double head, low, high;

    __device__ void add(double term)
    {
        const double dropped = two_sum(&head, term);
        low = __dadd_rd(low, dropped);
        high = __dadd_ru(high, dropped);
    }

    __device__ void merge(const enclosure &other)
    {
        const double dropped = two_sum(&head, other.head);
        low = __dadd_rd(low, __dadd_rd(dropped, other.low));
        high = __dadd_ru(high, __dadd_ru(dropped, other.high));
    }

    __device__ ball as_ball() const
    {
        return {head, low, high - low};
    }
};

struct partial_sums {
    enclosure sums[SUMS];
    double skipped;
};

template <typename Terms> struct bounded_sums : partial_sums {
    bool saw_nan;

    __device__ void note(double a, double c)
    {
        if (sizeof(typename Terms::Real) == sizeof(double)) saw_nan |= isnan(a) || isnan(c);
    }

    __device__ void add(int sum, double term)
    {
        sums[sum].add(term);
    }

    __device__ void add_product(int sum, double a, double b)
    {
        const double rounded = a * b;
        if constexpr (sizeof(typename Terms::Real) == sizeof(float))
            sums[sum].add(rounded); // Exact: 48 bits, and far from the ends of the range.
        else
            sums[sum].merge({rounded, __fma_rd(a, b, -rounded), __fma_ru(a, b, -rounded)});
    }

    // A float64 head may be a NaN or infinite through overflow alone. This moves such trouble to
    // the bounds, so that a head is a NaN only where the sum is, and no later merge overflows.
    __device__ void excuse_overflow()
    {
        constexpr unsigned AT_RISK =
            sizeof(typename Terms::Real) == sizeof(double) ? Terms::USED : 0;
#pragma unroll
        for (int sum = 0; sum < SUMS; sum++) {
            const bool is_nan =
                saw_nan && (sum == REAL_SUM || Terms::FORM == FORM_COMPLEX_PRODUCTS);
            if ((AT_RISK >> sum & 1) && !(fabs(sums[sum].head) < 0x1p950))
                sums[sum] = {is_nan ? NAN : 0, NAN, NAN};
        }
    }
};

template <unsigned USED> __device__ void merge_partial(partial_sums &own, const partial_sums &other)
{
#pragma unroll
    for (int sum = 0; sum < SUMS; sum++)
        if (USED >> sum & 1) own.sums[sum].merge(other.sums[sum]);
    own.skipped += other.skipped;
}

template <unsigned USED> __device__ void copy_partial(partial_sums &to, const partial_sums &from)
{
#pragma unroll
    for (int sum = 0; sum < SUMS; sum++)
        if (USED >> sum & 1) to.sums[sum] = from.sums[sum];
    to.skipped = from.skipped;
}

// Merges the threads whose numbers differ only in the bits from `first_bit` up to `end_bit`, into
// the one that has none of them. The whole block calls it.
template <unsigned USED, int THREADS>
__device__ void merge_team(partial_sums &own, int first_bit, int end_bit)
{
    // By halves, while those span warps. A thread hands over once, so it has a place of its own.
    __shared__ partial_sums handed[THREADS];
    const int least_mask = max(1 << first_bit, WARP_SIZE);
    const int member = static_cast<int>(threadIdx.x) & ((1 << end_bit) - (1 << first_bit));
    for (int mask = 1 << end_bit >> 1; mask >= least_mask; mask /= 2) {
        if (member >= mask && member < 2 * mask) copy_partial<USED>(handed[threadIdx.x], own);
        __syncthreads();
        if (member < mask) merge_partial<USED>(own, handed[threadIdx.x + mask]);
    }
    if (1 << end_bit > least_mask) __syncthreads();

    for (int mask = 1 << first_bit; member < WARP_SIZE && mask < min(1 << end_bit, WARP_SIZE);
         mask *= 2) {
        const auto exchange = [=](double value) { return __shfl_xor_sync(ALL_LANES, value, mask); };
        partial_sums other;
#pragma unroll
        for (int sum = 0; sum < SUMS; sum++)
            if (USED >> sum & 1)
                other.sums[sum] = {exchange(own.sums[sum].head), exchange(own.sums[sum].low),
                                   exchange(own.sums[sum].high)};
        other.skipped = exchange(own.skipped);
        merge_partial<USED>(own, other);
    }
}

static __device__ __noinline__ void note_doubt(const doubt_list &doubts, int64_t output)
{
    const auto place = static_cast<int64_t>(atomicAdd(&doubts.counters->doubts, 1));
    if (place < doubts.capacity) doubts.outputs[place] = output;
    if (place >= MOST_RECORDS) return;
    auto *words = reinterpret_cast<int64_t *>(&doubts.records[place].sums);
#pragma unroll 1
    for (size_t k = 0; k < sizeof(exact_sums) / sizeof *words; k++) words[k] = 0;
}

static __device__ __forceinline__ uint64_t encoding_of(double value, bool is_single)
{
    if (!is_single) return static_cast<uint64_t>(__double_as_longlong(value));
    return isnan(value) ? 0x7FC00000 : __float_as_uint(static_cast<float>(value));
}

// What a kernel needs once it has an output's sums.
struct ending {
    reduce_formula formula;
    reduce_output output;
    double count;
    doubt_list doubts;
};

// Writes output number `output` at `position`, or else lists it as a doubt.
template <unsigned USED>
__device__ void write_output(const ending &end, const partial_sums &own, int64_t output,
                             int64_t position)
{
    const ball sums[SUMS] = {own.sums[0].as_ball(), own.sums[1].as_ball(), own.sums[2].as_ball()};
    const bool is_single = end.output.is_single;
    const verdict v = settle(sums, end.count - own.skipped, &end.formula, USED, is_single);
    if (!v.is_sure) {
        note_doubt(end.doubts, output);
        return;
    }
    reduce_store(end.output, position, 0, encoding_of(v.parts[0], is_single));
    if (end.output.parts == 2)
        reduce_store(end.output, position, 1, encoding_of(v.parts[1], is_single));
}

// Queues a leaner kernel and gives true, if the problem has a shape that needs one.
bool pentad_reduce_enclose_plain_cuda(pentad_call *call, const reduce_problem *p,
                                      const ending &end);

#endif
