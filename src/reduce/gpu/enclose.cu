// The GPU's first pass for any problem: an enclosure of each sum.
#include "reduce/gpu/enclosure.cuh"

namespace
{

constexpr int THREAD_BITS = 8;
constexpr int THREADS = 1 << THREAD_BITS;

// Fewer blocks leave the registers that the loads of two operands need.
template <reduce_form FORM> constexpr int BLOCKS_PER_SM = FORM >= FORM_PRODUCTS ? 2 : 3;

// A block takes a tile of outputs, with a team of threads for each.
struct tiling : chunking {
    bool is_across; // Neighbouring threads have neighbouring outputs, and not terms.
    int splits;     // The blocks that share a tile.
    int64_t tiles;
};

// head + low <= each sum of each output <= head + high
//
// Work:     resident blocks stride over tiles, or over shares of them. Each thread bounds its own
//           terms, its team merges them, and the last block of a tile merges the blocks and rounds.
// Limit:    memory. A value costs 8 float64 operations, and a product 9 from float32 or 13 from
//           float64.
// Edges:    terms that are not dense and aligned load component by component. Zeros pad a batch.
// Rounding: heads add by TwoSum and bounds round outwards, so the order cannot change a result.
template <typename Terms>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM<Terms::FORM>)
    reduce_enclose(const __grid_constant__ reduce_problem p, const __grid_constant__ tiling t,
                   partial_sums *shares, const __grid_constant__ ending end)
{
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();
    constexpr unsigned USED = Terms::USED;
    const int output_bits = THREAD_BITS - t.team_bits;
    const int first_bit = t.is_across ? output_bits : 0;
    const int member = static_cast<int>(threadIdx.x >> first_bit) & ((1 << t.team_bits) - 1);
    const int slot = static_cast<int>(t.is_across ? threadIdx.x & ((1 << output_bits) - 1)
                                                  : threadIdx.x >> t.team_bits);

    for (int64_t item = blockIdx.x; item < t.tiles * t.splits; item += gridDim.x) {
        const int split = t.splits > 1 ? static_cast<int>(item) / static_cast<int>(t.tiles) : 0;
        const int64_t tile = item - split * t.tiles, output = (tile << output_bits) + slot;
        const bool has_output = output < p.kept.count;
        bounded_sums<Terms> own = {};
        if (has_output)
            add_share<Terms>(own, p, t, reduce_locate_output(&p, output), split, t.splits, member);
        own.excuse_overflow();
        merge_team<USED, THREADS>(own, first_bit, first_bit + t.team_bits);

        if (t.splits > 1) {
            partial_sums *of_output = shares + (tile * t.splits << output_bits) + slot;
            if (member == 0) copy_partial<USED>(of_output[split << output_bits], own);
            if (!is_last_block(&end.doubts.counters->tickets[tile], t.splits)) continue;
            own = {};
#pragma unroll 2
            for (int other = member; other < t.splits; other += 1 << t.team_bits)
                merge_partial<USED>(own, of_output[other << output_bits]);
            merge_team<USED, THREADS>(own, first_bit, first_bit + t.team_bits);
        }
        if (has_output && member == 0)
            write_output<USED>(end, own, output, reduce_locate_output(&p, output).result);
    }
}

// ---- Launches ----

// Teams are as small as memory allows, since merging them costs as much as some batches do.
int choose_team_bits(const reduce_problem *p, bool is_across, int64_t batches_in_run,
                     int64_t resident)
{
    constexpr int ACROSS_BITS = 7, WARP_BITS = 5;
    const int most = static_cast<int>(pentad_min(bits_to_reach(batches_in_run), THREAD_BITS));
    const int filling = THREAD_BITS - bits_to_reach(p->kept.count);
    int bits = is_across ? THREAD_BITS - ACROSS_BITS : WARP_BITS;
    bits = static_cast<int>(pentad_max(pentad_min(bits, most - 1), 0));
    while (!is_across && bits < most && p->kept.count << bits < 4 * resident * THREADS) bits++;
    return static_cast<int>(pentad_max(bits, filling));
}

// The number of blocks to a tile that leaves the GPU least idle.
int choose_splits(const tiling &t, int64_t resident)
{
    constexpr int MOST_WAVES = 4, CHUNKS_TO_MERGE = 4;
    int64_t best = 1, least = pentad_ceil_div(t.tiles, resident) * t.chunks;
    for (int waves = 1; waves <= MOST_WAVES && t.tiles <= MOST_SHARED_TILES; waves++) {
        const int64_t splits = pentad_min(waves * resident / t.tiles, t.chunks);
        if (splits < 2) continue;
        const int64_t time = pentad_ceil_div(t.tiles * splits, resident) *
                             (pentad_ceil_div(t.chunks, splits) + CHUNKS_TO_MERGE);
        if (time >= least - least / 32) continue;
        best = splits;
        least = time;
    }
    return static_cast<int>(best);
}

tiling plan_tiling(const reduce_problem *p, int64_t resident)
{
    const int batch_elements = BATCH_PACKETS * packet_length_of(p) / reduce_parts(p);
    const int64_t batches = pentad_ceil_div(p->reduced.axes[0].length, batch_elements);
    const bool is_across = reads_across_outputs(p);
    const int team_bits = choose_team_bits(p, is_across, batches, resident);
    tiling t = {plan_chunks(p, team_bits), is_across, 1,
                pentad_ceil_div(p->kept.count, THREADS >> team_bits)};
    t.splits = choose_splits(t, resident);
    return t;
}

template <typename Real> void launch(pentad_call *call, const reduce_problem *p, const ending &end)
{
    const auto kernel =
        with_terms<Real>(p, [](auto terms) { return reduce_enclose<decltype(terms)>; });
    const int64_t resident =
        pentad_resident_blocks(call->ctx, reinterpret_cast<const void *>(kernel), THREADS, 0);
    const tiling t = plan_tiling(p, resident);
    const int64_t items = t.tiles * t.splits;
    auto *shares = static_cast<partial_sums *>(pentad_call_scratch(
        call, t.splits > 1 ? items * (THREADS >> t.team_bits) : 0, sizeof(partial_sums)));
    if (call->status != PENTAD_OK) return;

    pentad_launch_shape shape = {pentad_min(items, resident), THREADS};
    shape.early = true;
    call->status = pentad_launch(call->ctx, kernel, shape, *p, t, shares, end);
}

} // namespace

void pentad_reduce_enclose_cuda(pentad_call *call, const reduce_problem *problem, reduce_job *job)
{
    job->work = borrow_doubt_list(call, problem);
    job->was_enclosed = true;
    if (call->status != PENTAD_OK) return;
    const ending end = {problem->formula, problem->output,
                        static_cast<double>(problem->reduced.count),
                        doubt_list_in(call->ctx, problem, job->work)};
    if (pentad_reduce_enclose_plain_cuda(call, problem, end)) return;
    if (problem->width == WIDTH_FLOAT32)
        launch<float>(call, problem, end);
    else
        launch<double>(call, problem, end);
}
