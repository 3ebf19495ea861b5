// The GPU's exact pass, in integers alone.
#include "reduce/cuda.cuh"
#include "reduce/products.h"

namespace
{

constexpr int THREADS = 512;

// A block's accumulators: one for each part and lane, so that no warp ever meets a bank conflict.
// A word is a signed digit, since 32-bit atomics are the fast ones in shared memory.
using lane_digits = int[ACCUMULATOR_WORDS][WARP_SIZE];

// Adds to a digit, and gives what it could not hold, in units of the next one.
__device__ int add_to_digit(int *digit, int64_t amount)
{
    const int64_t total = atomicAdd(digit, static_cast<int>(amount)) + amount;
    return static_cast<int>((total + (1LL << (DIGIT_BITS - 1))) >> DIGIT_BITS);
}

__device__ void deposit(lane_digits &digits, const product &term)
{
    const unsigned lane = threadIdx.x % WARP_SIZE;
    if (term.word >= LIMBS) {
        atomicOr(&digits[term.word][lane], 1);
        return;
    }
    const int64_t sign = term.is_negative ? -1 : 1;
    int carry = 0;
#pragma unroll
    for (int k = 0; k < PRODUCT_DIGITS; k++)
        carry = add_to_digit(&digits[term.word + k][lane], sign * term.digits[k] + carry);

    // Signed digits sit far from their limits when the sum is near zero, so this is rare.
    for (int word = term.word + PRODUCT_DIGITS; carry != 0; word++)
        carry = add_to_digit(&digits[word][lane], carry);
}

__device__ void add_to_global(const lane_digits (&digits)[2], accumulator *sums)
{
    for (unsigned k = threadIdx.x; k < 2 * ACCUMULATOR_WORDS; k += THREADS) {
        const unsigned part = k / ACCUMULATOR_WORDS;
        const unsigned word = k % ACCUMULATOR_WORDS;
        int64_t total = 0;
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            total += digits[part][word][(lane + k) % WARP_SIZE];
        if (total != 0)
            atomicAdd(reinterpret_cast<unsigned long long *>(&sums[part].words[word]), total);
    }
}

// Rounds after the last piece. After any other it carries, so that no limb can overflow.
__device__ void finish(accumulator *sums, bool is_last_piece, reduce_output output)
{
    __shared__ accumulator copies[2];
    const unsigned part = threadIdx.x % 2;
    for (unsigned word = threadIdx.x / 2; word < ACCUMULATOR_WORDS; word += THREADS / 2)
        copies[part].words[word] = __ldcg(&sums[part].words[word]);
    __syncthreads();
    if (threadIdx.x >= static_cast<unsigned>(output.parts)) return;
    if (is_last_piece) {
        accumulator_write(&copies[part], output, static_cast<int>(part));
    } else {
        accumulator_carry(&copies[part]);
        sums[part] = copies[part];
    }
}

// sums += every product of the list, exactly
//
// Work:     resident blocks stride over the elements. A thread multiplies significands as integers
//           and adds five digits to its lane's accumulator, which the block's warps share.
// Limit:    integer instructions, whatever the data.
// Edges:    after an enclosure that settled the result, every block leaves at once. So this kernel
//           is always queued, and the host never waits to learn whether it is needed.
// Rounding: none until the last block of the last piece. Integer atomics commute.
__global__ void __launch_bounds__(THREADS)
    reduce_accumulate(product_list list, int64_t count, bool is_last_piece, reduce_output output,
                      reduce_work *work, unsigned *tickets)
{
    pentad_await_previous_kernel();
    if (work->is_settled) return;

    __shared__ lane_digits digits[2];
    for (unsigned word = threadIdx.x / WARP_SIZE; word < ACCUMULATOR_WORDS;
         word += THREADS / WARP_SIZE)
        digits[0][word][threadIdx.x % WARP_SIZE] = digits[1][word][threadIdx.x % WARP_SIZE] = 0;
    __syncthreads();

    const int64_t stride = int64_t{gridDim.x} * THREADS;
    for (int64_t i = int64_t{blockIdx.x} * THREADS + threadIdx.x; i < count; i += stride) {
#pragma unroll
        for (int k = 0; k < MOST_SERIES; k++) {
            if (k >= list.count) break;
            const product_series &series = list.series[k];
            deposit(digits[series.part],
                    multiply_factors(load_factor(&series.x, series.x.type, i),
                                     load_factor(&series.y, series.y.type, i), series.is_negated));
        }
    }
    __syncthreads();
    add_to_global(digits, work->sums);
    if (is_last_block(tickets)) finish(work->sums, is_last_piece, output);
}

pentad_status accumulate(pentad_context *ctx, const reduce_terms *terms, reduce_job *job)
{
    auto *work = static_cast<reduce_work *>(job->work);
    if (terms->is_first && !job->was_enclosed)
        PENTAD_TRY(pentad_zero_bytes(ctx, work, PENTAD_DEVICE, offsetof(reduce_work, blocks)));

    // A block's fixed cost is that of some elements for each thread.
    pentad_launch_shape shape =
        pentad_shape_resident(ctx, reduce_accumulate, terms->count, 8 * THREADS, THREADS);
    shape.blocks = pentad_max(1, shape.blocks);
    shape.early = job->was_enclosed;
    return pentad_launch(ctx, reduce_accumulate, shape, list_products(terms), terms->count,
                         terms->is_last, job->output, work, ticket_counter(ctx));
}

size_t work_bytes(const pentad_context * /*ctx*/)
{
    return sizeof(reduce_work);
}

} // namespace

const pentad_reduce_kernels pentad_reduce_kernels_cuda = {work_bytes, pentad_reduce_enclose_cuda,
                                                          accumulate};
