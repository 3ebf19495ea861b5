// The GPU's exact pass, in integers alone.
#include "reduce/gpu/passes.cuh"

namespace
{

constexpr int THREADS = 512;
constexpr int WARPS = THREADS / WARP_SIZE;
constexpr int LANE_BITS = 5;
constexpr int LEAST_SHARE = 8; // Elements for each thread, to repay the fixed cost of a block.

// A block's sums: one for each lane, so that no warp ever meets a bank conflict. A word is a signed
// digit, since 32-bit atomics are the fast ones in shared memory.
using lane_digits = int[LIMB_WORDS][WARP_SIZE];

// Adds to a digit, and gives what it could not hold, in units of the next one.
__device__ int add_to_digit(int *digit, int64_t amount)
{
    const int64_t total = atomicAdd(digit, static_cast<int>(amount)) + amount;
    return static_cast<int>((total + (1LL << (DIGIT_BITS - 1))) >> DIGIT_BITS);
}

__device__ __forceinline__ void deposit(void *sums, int sum, product term)
{
    lane_digits &digits = static_cast<lane_digits *>(sums)[sum];
    const int lane = pentad_lane();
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
__device__ void hand_over(lane_digits *digits, int sums, int tile_bits, exact_sums *to)
{
    for (int row = static_cast<int>(threadIdx.x / WARP_SIZE); row < sums * LIMB_WORDS;
         row += WARPS) {
        int &digit = digits[row / LIMB_WORDS][row % LIMB_WORDS][pentad_lane()];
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
    int tile_bits; // The outputs that a block has at once.
    bool follows_doubts;
    doubt_list doubts;
    exact_sums *open_sums; // Or NULL, to write the outputs by way of the list's records.
};

// sums += every product of every element, exactly
//
// Work:     a block takes a tile of outputs, or a share of one if they are few. A thread multiplies
//           significands as integers and adds five digits to its lane's sums, which all warps
//           share.
// Limit:    integer instructions, whatever the data.
// Edges:    after a first pass that left no doubt, every block leaves at once. So this kernel is
//           always queued, and the host never waits to learn whether it is needed.
// Rounding: none until the last block of a tile. Integer atomics commute.
template <pentad_type TYPE> // Of both operands, without offsets; or `auto` for any.
__global__ void __launch_bounds__(THREADS, 2)
    reduce_exact(const __grid_constant__ reduce_problem p, const __grid_constant__ exact_task task)
{
    pentad_await_previous_kernel();
    pass_counters *counters = task.doubts.counters;
    int64_t outputs = task.follows_doubts ? static_cast<int64_t>(counters->doubts) : p.kept.count;
    if (outputs == 0) return;
    const bool is_listed = task.follows_doubts && outputs <= task.doubts.capacity;
    if (!is_listed) outputs = p.kept.count;

    extern __shared__ lane_digits digits[];
    const int sums = sums_in_reach(p);
    for (int k = static_cast<int>(threadIdx.x); k < sums * LIMB_WORDS * WARP_SIZE; k += THREADS)
        reinterpret_cast<int *>(digits)[k] = 0;
    __syncthreads();

    const element_kind kind =
        TYPE == PENTAD_TYPE_AUTO ? element_kind_of(&p) : element_kind{TYPE, TYPE, false};
    const int tile_size = 1 << task.tile_bits, team = THREADS >> task.tile_bits;
    const int slot = pentad_lane() % tile_size, member = static_cast<int>(threadIdx.x) / tile_size;
    const int64_t tiles = pentad_ceil_div(outputs, tile_size);
    const int64_t splits = pentad_max(
        pentad_min(gridDim.x / tiles, p.reduced.count / (int64_t{team} * LEAST_SHARE)), 1);

    for (int64_t item = blockIdx.x; item < tiles * splits; item += gridDim.x) {
        const int64_t tile = item % tiles, entry = tile * tile_size + slot;
        const bool is_real = entry < outputs;
        const reduce_place output =
            reduce_locate_output(&p, !is_real    ? 0
                                     : is_listed ? task.doubts.outputs[entry]
                                                 : entry);
        int64_t count = 0;
        for (int64_t k = item / tiles * team + member; is_real && k < p.reduced.count;
             k += splits * team)
            count +=
                add_element(&p, kind, reduce_locate(output, &p.reduced, 0, k), deposit, digits);
        __syncthreads();

        exact_record *records = task.doubts.records + (splits > 1 ? tile : blockIdx.x) * tile_size;
        exact_sums *to = task.open_sums ? task.open_sums + output.result : &records[slot].sums;
        hand_over(digits, sums, task.tile_bits, to);
        add_to_word(&to->count, count, task.tile_bits);
        if (!is_last_block(&counters->tickets[splits > 1 ? tile : blockIdx.x], splits)) continue;

        if (task.open_sums) { // No limb grows by more than 2^36 from one block.
            if (is_real && member == 0) exact_sums_count(to, (1 << SUMS) - 1, splits, splits);
            continue;
        }
        if (is_real && member == 0) write_output(p, &records[slot], output.result);
        __syncthreads();
        if (item + gridDim.x < tiles * splits) clear_records(records, tile_size);
    }
    if (task.follows_doubts && is_last_block(&counters->finished_blocks, gridDim.x))
        counters->doubts = 0;
}

void launch(pentad_call *call, const reduce_problem *p, exact_task task)
{
    if (call->status != PENTAD_OK) return;
    const element_kind kind = element_kind_of(p);
    const bool is_plain = !kind.has_offsets && kind.x_type == kind.y_type;
    auto kernel = reduce_exact<PENTAD_TYPE_AUTO>;
    if (is_plain && kind.x_type == PENTAD_FLOAT32) kernel = reduce_exact<PENTAD_FLOAT32>;
    if (is_plain && kind.x_type == PENTAD_FLOAT64) kernel = reduce_exact<PENTAD_FLOAT64>;

    const bool shares_lanes = reads_across_outputs(p) || p->reduced.count < LEAST_SHARE * THREADS;
    task.tile_bits =
        shares_lanes ? static_cast<int>(pentad_min(bits_to_reach(p->kept.count), LANE_BITS)) : 0;
    const int64_t shares =
        pentad_max(p->reduced.count / ((THREADS >> task.tile_bits) * LEAST_SHARE), 1);
    const int64_t tiles = pentad_ceil_div(p->kept.count, 1 << task.tile_bits);
    pentad_launch_shape shape = pentad_shape_resident(call->ctx, kernel, tiles * shares, 1, THREADS,
                                                      sums_in_reach(*p) * sizeof(lane_digits));
    shape.blocks = pentad_min(shape.blocks, MOST_SHARED_TILES);
    if (!task.open_sums && p->kept.count > MOST_RECORDS)
        shape.blocks = pentad_min(shape.blocks, MOST_RECORDS >> task.tile_bits);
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
    launch(call, problem, {0, job->was_enclosed, doubt_list_in(call->ctx, problem, work), nullptr});
}

void accumulate(pentad_call *call, const reduce_problem *problem, exact_sums *sums)
{
    launch(call, problem, {0, false, {counters_of(call->ctx), nullptr, nullptr, 0}, sums});
}

} // namespace

const pentad_reduce_kernels pentad_reduce_kernels_cuda = {pentad_reduce_enclose_cuda, finish,
                                                          accumulate, nullptr};
