// The GPU's exact pass.
#include "reduce/ball.h"
#include "reduce/gpu/passes.cuh"
#include "reduce/gpu/share.cuh"

namespace
{

constexpr int THREAD_BITS = 9;
constexpr int THREADS = 1 << THREAD_BITS;
constexpr int WARPS = THREADS / WARP_SIZE;
constexpr int LANE_BITS = 5;
constexpr int LEAST_SHARE = 16; // Elements for each thread, to repay the fixed cost of a block.

// A block's sums: one for each lane, so that no warp ever meets a bank conflict. A word is a signed
// digit, since 32-bit atomics are the fast ones in shared memory.
using lane_digits = int[LIMB_WORDS][WARP_SIZE];
extern __shared__ lane_digits block_sums[];

// Adds to a digit, and gives what it could not hold, in units of the next one.
__device__ int add_to_digit(int *digit, int64_t amount)
{
    const int64_t total = atomicAdd(digit, static_cast<int>(amount)) + amount;
    return static_cast<int>((total + (1LL << (DIGIT_BITS - 1))) >> DIGIT_BITS);
}

template <int DIGITS>
__device__ __forceinline__ void deposit(void * /*sums*/, int sum, product term)
{
    lane_digits &digits = block_sums[sum];
    const int lane = pentad_lane();
    if (term.word >= LIMBS) {
        atomicOr(&digits[term.word][lane], 1);
        return;
    }
    const int64_t sign = term.is_negative ? -1 : 1;
    int carry = 0;
#pragma unroll
    for (int k = 0; k < DIGITS; k++)
        carry = add_to_digit(&digits[term.word + k][lane], sign * term.digits[k] + carry);

    // Signed digits sit far from their limits when the sum is near zero, so this is rare.
    for (int word = term.word + DIGITS; carry != 0; word++)
        carry = add_to_digit(&digits[word][lane], carry);
}

// A block's part in an output.
struct share {
    reduce_place output;
    int split, splits, member;
};

// The two ways to add a thread's terms to its lane's digits. Each gives the number that it skipped.

// Multiplies significands as integers. TYPE is that of both operands, without offsets, or `auto`.
template <pentad_type TYPE> struct by_integers {
    static constexpr int BLOCKS_PER_SM = 2;

    static __device__ int64_t add(const reduce_problem &p, const chunking &c, const share &s)
    {
        const element_kind kind =
            TYPE == PENTAD_TYPE_AUTO ? element_kind_of(&p) : element_kind{TYPE, TYPE, false};
        const int64_t step = int64_t{s.splits} << c.team_bits;
        int64_t skipped = 0;
        for (int64_t k = (int64_t{s.split} << c.team_bits) + s.member; k < p.reduced.count;
             k += step)
            skipped += !add_element(&p, kind, reduce_locate(s.output, &p.reduced, 0, k),
                                    deposit<PRODUCT_DIGITS>, nullptr);
        return skipped;
    }
};

__device__ __noinline__ void spill(int sum, double term)
{
    deposit<FLOAT64_DIGITS>(nullptr, sum, place_double(term, false));
}

// Terms that are float64 numbers go to a head and a tail, and the digits get only what falls off.
template <typename Terms> struct by_cascade {
    static constexpr int BLOCKS_PER_SM = Terms::FORM >= FORM_PRODUCTS ? 1 : 2;

    double heads[SUMS], tails[SUMS], skipped;

    __device__ void note(double /*a*/, double /*c*/)
    {
    }

    __device__ void add(int sum, double term)
    {
        double head = heads[sum], tail = tails[sum];
        const double lost = two_sum(&tail, two_sum(&head, term));
        const unsigned together = __activemask();
        if (__any_sync(together, lost != 0)) {
            if (lost != 0) spill(sum, isfinite(lost) ? lost : term);
            __syncwarp(together); // A loop on atomics lets lanes drift apart for good.
            head = isfinite(lost) ? head : heads[sum];
            tail = isfinite(lost) ? tail : tails[sum];
        }
        heads[sum] = head;
        tails[sum] = tail;
    }

    __device__ void add_product(int sum, double a, double b)
    {
        static_assert(sizeof(typename Terms::Real) == sizeof(float), "the product must be exact");
        add(sum, a * b);
    }

    static __device__ int64_t add(const reduce_problem &p, const chunking &c, const share &s)
    {
        by_cascade own = {};
        add_share<Terms>(own, p, c, s.output, s.split, s.splits, s.member);
#pragma unroll
        for (int sum = 0; sum < SUMS; sum++) {
            if ((Terms::USED >> sum & 1) && own.heads[sum] != 0) spill(sum, own.heads[sum]);
            if ((Terms::USED >> sum & 1) && own.tails[sum] != 0) spill(sum, own.tails[sum]);
        }
        return static_cast<int64_t>(own.skipped);
    }
};

// Adds up the lanes that have the same output, and adds the total to that output's word.
__device__ void add_to_word(int64_t *word, int64_t amount, int tile_bits)
{
    for (int mask = 1 << tile_bits; mask < WARP_SIZE; mask *= 2)
        amount += __shfl_xor_sync(ALL_LANES, amount, mask);
    if (pentad_lane() >> tile_bits == 0 && amount != 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(word), amount);
}

__host__ __device__ int sums_in_reach(const reduce_problem &p)
{
    return p.formula.used_sums >> SQUARES_SUM ? SUMS
                                              : 1 + static_cast<int>(p.formula.used_sums >> 1);
}

// Moves the block's digits to the sums of each lane's output, and leaves them zero.
__device__ void hand_over(int sums, int tile_bits, exact_sums *to)
{
    for (int row = static_cast<int>(threadIdx.x / WARP_SIZE); row < sums * LIMB_WORDS;
         row += WARPS) {
        int &digit = block_sums[row / LIMB_WORDS][row % LIMB_WORDS][pentad_lane()];
        if (!__any_sync(ALL_LANES, digit != 0)) continue;
        add_to_word(&to->sums[row / LIMB_WORDS].words[row % LIMB_WORDS], digit, tile_bits);
        digit = 0;
    }
}

__device__ __noinline__ void write_output(const reduce_problem &p, exact_record *record,
                                          int64_t position)
{
    exact_sums_write(&record->sums, &p.formula, p.output, position, &record->rounding);
}

__device__ void clear_records(exact_record *records, int count)
{
    constexpr int WORDS = sizeof(exact_sums) / sizeof(int64_t);
    for (int k = static_cast<int>(threadIdx.x); k < count * WORDS; k += THREADS)
        reinterpret_cast<int64_t *>(&records[k / WORDS].sums)[k % WORDS] = 0;
}

struct exact_task {
    chunking chunks;
    int64_t most_splits;
    bool follows_doubts;
    doubt_list doubts;
    exact_sums *open_sums; // Or NULL, to write the outputs by way of the list's records.
};

// sums += every product of every element, exactly
//
// Work:     a block takes a tile of outputs, or a share of one if they are few. A thread adds five
//           digits at a time to its lane's sums, which all warps share.
// Limit:    integer instructions for each deposit, which ordinary data seldom needs in a cascade.
// Edges:    after a first pass that left no doubt, every block leaves at once. So this kernel is
//           always queued, and the host never waits to learn whether it is needed.
// Rounding: none until the last block of a tile. Integer atomics commute.
template <typename Method>
__global__ void __launch_bounds__(THREADS, Method::BLOCKS_PER_SM)
    reduce_exact(const __grid_constant__ reduce_problem p, const __grid_constant__ exact_task task)
{
    pentad_admit_next_kernel();
    pentad_await_previous_kernel();
    pass_counters *counters = task.doubts.counters;
    int64_t outputs = task.follows_doubts ? static_cast<int64_t>(counters->doubts) : p.kept.count;
    if (outputs == 0) return;
    const bool is_listed = task.follows_doubts && outputs <= task.doubts.capacity;
    if (!is_listed) outputs = p.kept.count;

    const int sums = sums_in_reach(p);
    for (int k = static_cast<int>(threadIdx.x); k < sums * LIMB_WORDS * WARP_SIZE; k += THREADS)
        reinterpret_cast<int *>(block_sums)[k] = 0;
    __syncthreads();

    const int tile_bits = THREAD_BITS - task.chunks.team_bits, tile_size = 1 << tile_bits;
    const int slot = pentad_lane() % tile_size, member = static_cast<int>(threadIdx.x) / tile_size;
    const int64_t tiles = pentad_ceil_div(outputs, tile_size);
    const auto splits =
        static_cast<int>(pentad_max(pentad_min(gridDim.x / tiles, task.most_splits), 1));

    for (int64_t item = blockIdx.x; item < tiles * splits; item += gridDim.x) {
        const int64_t tile = item % tiles, entry = tile * tile_size + slot;
        const bool has_output = entry < outputs;
        const reduce_place output =
            reduce_locate_output(&p, !has_output ? 0
                                     : is_listed ? task.doubts.outputs[entry]
                                                 : entry);
        const share own = {output, static_cast<int>(item / tiles), splits, member};
        int64_t count = has_output && own.split == 0 && member == 0 ? p.reduced.count : 0;
        if (has_output) count -= Method::add(p, task.chunks, own);
        __syncthreads();

        exact_record *records = task.doubts.records + (splits > 1 ? tile : blockIdx.x) * tile_size;
        exact_sums *to = task.open_sums ? task.open_sums + output.result : &records[slot].sums;
        hand_over(sums, tile_bits, to);
        add_to_word(&to->count, count, tile_bits);
        if (!is_last_block(&counters->tickets[splits > 1 ? tile : blockIdx.x], splits)) continue;

        if (task.open_sums) {
            if (has_output && member == 0) exact_sums_tend(to, p.formula.used_sums, splits);
            continue;
        }
        if (has_output && member == 0) write_output(p, &records[slot], output.result);
        __syncthreads();
        if (item + gridDim.x < tiles * splits) clear_records(records, tile_size);
    }
    if (task.follows_doubts && is_last_block(&counters->finished_blocks, gridDim.x))
        counters->doubts = 0;
}

auto choose_kernel(const reduce_problem *p)
{
    if (p->width == WIDTH_FLOAT32)
        return with_terms<float>(
            p, [](auto terms) { return reduce_exact<by_cascade<decltype(terms)>>; });
    const bool may_be_inexact =
        pentad_type_is_integer(p->x.type) && pentad_type_size(p->x.type) == sizeof(int64_t);
    if (p->width == WIDTH_FLOAT64 && p->form == FORM_VALUES && !may_be_inexact)
        return p->x.parts == 1 ? reduce_exact<by_cascade<terms_of<double, FORM_VALUES, 1>>>
                               : reduce_exact<by_cascade<terms_of<double, FORM_VALUES, 2>>>;
    return p->width == WIDTH_FLOAT64 && has_own_type(p)
               ? reduce_exact<by_integers<PENTAD_FLOAT64>>
               : reduce_exact<by_integers<PENTAD_TYPE_AUTO>>;
}

void launch(pentad_call *call, const reduce_problem *p, exact_task task)
{
    if (call->status != PENTAD_OK) return;
    const bool shares_lanes = reads_across_outputs(p) || p->reduced.count < LEAST_SHARE * THREADS;
    const int tile_bits =
        shares_lanes ? static_cast<int>(pentad_min(bits_to_reach(p->kept.count), LANE_BITS)) : 0;
    task.chunks = plan_chunks(p, THREAD_BITS - tile_bits);
    task.most_splits = pentad_max(p->reduced.count / ((THREADS >> tile_bits) * LEAST_SHARE), 1);
    const int64_t tiles = pentad_ceil_div(p->kept.count, 1 << tile_bits);
    const auto kernel = choose_kernel(p);
    pentad_launch_shape shape =
        pentad_shape_resident(call->ctx, kernel, tiles * task.most_splits, 1, THREADS,
                              sums_in_reach(*p) * sizeof(lane_digits));
    shape.blocks = pentad_min(shape.blocks, MOST_SHARED_TILES);
    if (!task.open_sums && p->kept.count > MOST_RECORDS)
        shape.blocks = pentad_min(shape.blocks, MOST_RECORDS >> tile_bits);
    shape.early = task.follows_doubts;
    call->status = pentad_launch(call->ctx, kernel, shape, *p, task);
}

void finish(pentad_call *call, const reduce_problem *problem, const reduce_job *job)
{
    void *work = job->was_enclosed ? job->work : borrow_doubt_list(call, problem);
    if (call->status != PENTAD_OK) return;
    if (!job->was_enclosed)
        call->status = pentad_zero_bytes(call->ctx, work, PENTAD_DEVICE,
                                         records_for(problem) * sizeof(exact_record));
    launch(call, problem,
           {{}, 0, job->was_enclosed, doubt_list_in(call->ctx, problem, work), nullptr});
    if (call->status != PENTAD_OK) // Its doubts must not reach the next call.
        cudaMemsetAsync(counters_of(call->ctx), 0, sizeof(pass_counters), pentad_stream(call->ctx));
}

void accumulate(pentad_call *call, const reduce_problem *problem, exact_sums *sums)
{
    launch(call, problem, {{}, 0, false, {counters_of(call->ctx), nullptr, nullptr, 0}, sums});
}

} // namespace

const pentad_reduce_kernels pentad_reduce_kernels_cuda = {pentad_reduce_enclose_cuda, finish,
                                                          accumulate, nullptr};
