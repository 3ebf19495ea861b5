// A thread's bounds on its share of an output's sums, and their merging over a team of threads.
#ifndef PENTAD_REDUCE_GPU_ENCLOSURE_CUH
#define PENTAD_REDUCE_GPU_ENCLOSURE_CUH

#include "core/cuda.cuh"
#include "reduce/ball.h"
#include "reduce/gpu/batch.cuh"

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

    template <typename Real> __device__ void add_product(double a, double b)
    {
        const double rounded = a * b;
        if constexpr (sizeof(Real) == sizeof(float))
            add(rounded); // Exact: 48 bits, and far from the ends of the range.
        else
            merge({rounded, __fma_rd(a, b, -rounded), __fma_ru(a, b, -rounded)});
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

template <reduce_form FORM, int PARTS>
constexpr unsigned USED_SUMS =
    1 << REAL_SUM | (PARTS == 2 && FORM != FORM_SQUARES ? 1 << IMAGINARY_SUM : 0) |
    (FORM == FORM_MOMENTS ? 1 << SQUARES_SUM : 0);

// Adds (a + bi)(c + di), or what the form makes of it.
template <typename Real, reduce_form FORM, int PARTS>
__device__ void add_terms(enclosure (&sums)[SUMS], double a, double b, double c, double d)
{
    if constexpr (FORM == FORM_VALUES || FORM == FORM_MOMENTS) {
        sums[REAL_SUM].add(a);
        if (PARTS == 2) sums[IMAGINARY_SUM].add(b);
    }
    if constexpr (FORM == FORM_SQUARES || FORM == FORM_MOMENTS) {
        enclosure &squares = sums[FORM == FORM_MOMENTS ? SQUARES_SUM : REAL_SUM];
        squares.add_product<Real>(a, a);
        if (PARTS == 2) squares.add_product<Real>(b, b);
    }
    if constexpr (FORM == FORM_PRODUCTS) {
        sums[REAL_SUM].add_product<Real>(a, c);
        if (PARTS == 2) sums[IMAGINARY_SUM].add_product<Real>(b, d);
    }
    if constexpr (FORM == FORM_COMPLEX_PRODUCTS) {
        sums[REAL_SUM].add_product<Real>(a, c);
        sums[IMAGINARY_SUM].add_product<Real>(a, d);
        sums[REAL_SUM].add_product<Real>(-b, d);
        sums[IMAGINARY_SUM].add_product<Real>(b, c);
    }
}

// Turns the elements that have a NaN into zeros, and counts them.
template <typename Real, int PARTS> __device__ int drop_nans(batch<Real> &x, batch<Real> &y)
{
    int dropped = 0;
#pragma unroll
    for (int k = 0; k < BATCH_LENGTH<Real>; k += PARTS) {
        const int last = k + PARTS - 1;
        if (isnan(x.at[k]) || isnan(x.at[last]) || isnan(y.at[k]) || isnan(y.at[last])) {
            x.at[k] = x.at[last] = y.at[k] = y.at[last] = 0;
            dropped++;
        }
    }
    return dropped;
}

// A float64 head may be a NaN or infinite through overflow alone. This moves such trouble to the
// bounds, so that a head is a NaN only where the sum is, and no later merge overflows.
template <unsigned USED> __device__ void excuse_overflow(partial_sums &own, unsigned nan_sums)
{
#pragma unroll
    for (int sum = 0; sum < SUMS; sum++)
        if ((USED >> sum & 1) && !(fabs(own.sums[sum].head) < 0x1p950))
            own.sums[sum] = {nan_sums >> sum & 1 ? NAN : 0, NAN, NAN};
}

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
    for (int mask = 1 << first_bit; mask < min(1 << end_bit, WARP_SIZE); mask *= 2) {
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

    // Then by halves. Each thread hands over at most once, so it keeps a place of its own.
    __shared__ partial_sums handed[THREADS];
    const int least_mask = max(1 << first_bit, WARP_SIZE);
    const unsigned team_bits = (1U << end_bit) - (1U << first_bit);
    const unsigned member = threadIdx.x & team_bits;
    for (int mask = 1 << end_bit >> 1; mask >= least_mask; mask /= 2) {
        const bool takes_part = member % WARP_SIZE == 0 && member < 2U * mask;
        if (takes_part && (member & mask)) copy_partial<USED>(handed[threadIdx.x], own);
        __syncthreads();
        if (takes_part && !(member & mask)) merge_partial<USED>(own, handed[threadIdx.x + mask]);
    }
    if (1 << end_bit > least_mask) __syncthreads();
}

#endif
