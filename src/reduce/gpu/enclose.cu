// The GPU's first pass: an enclosure of each sum.
#include "reduce/gpu/enclosure.cuh"
#include "reduce/gpu/passes.cuh"
#include "reduce/settle.h"

namespace
{

constexpr int THREAD_BITS = 8;
constexpr int THREADS = 1 << THREAD_BITS;

// Fewer blocks leave the registers that the loads of two operands need.
#ifndef B1
#define B1 4
#define B2 2
#endif
template <reduce_form FORM> constexpr int BLOCKS_PER_SM = FORM >= FORM_PRODUCTS ? B2 : B1;

// A block takes a tile of outputs, with a team of threads for each. The terms come in chunks, a
// batch for each thread of a team, and the blocks that share a tile take those in turn.
struct tiling {
    int team_bits;
    bool is_across; // Neighbouring threads have neighbouring outputs, and not terms.
    int splits;
    int64_t tiles;
    int64_t packets, packed_chunks; // Of each run. Elements after them are loaded one by one.
    int64_t chunks_in_run, chunks;
};

// The part of a chunk that is this member's: where it starts, and how many loads it has.
__device__ int loads_of(int64_t first, int64_t end, int most, int team_bits)
{
    const int64_t left = (end - first + (1 << team_bits) - 1) >> team_bits;
    return static_cast<int>(left < most ? left : most);
}

template <typename Real, reduce_form FORM, int PARTS>
__device__ void add_batch(const reduce_problem &p, reduce_place at, int64_t elements_apart,
                          int length, bool is_packed, partial_sums &own, bool &saw_nan)
{
    const reduce_place stride = p.reduced.axes[0].stride;
    batch<Real> x =
        load_batch<Real, PARTS>(p.x, {at.x, elements_apart * stride.x, length, is_packed});
    batch<Real> y = x;
    if (FORM == FORM_PRODUCTS || (FORM == FORM_COMPLEX_PRODUCTS && p.reads_y))
        y = load_batch<Real, PARTS>(p.y, {at.y, elements_apart * stride.y, length, is_packed});
    if (p.skips_nan) own.skipped += drop_nans<Real, PARTS>(x, y);

#pragma unroll
    for (int k = 0; k < BATCH_LENGTH<Real>; k += PARTS) {
        if (k % PACKET_LENGTH<Real> == 0 && k >= length) break;
        if (sizeof(Real) == sizeof(double)) saw_nan |= isnan(x.at[k]) || isnan(y.at[k]);
        const Real b = x.at[k + PARTS - 1];
        add_terms<Real, FORM, PARTS>(own.sums, x.at[k],
                                     FORM >= FORM_PRODUCTS && p.conjugates ? -b : b, y.at[k],
                                     y.at[k + PARTS - 1]);
    }
}

template <typename Real, reduce_form FORM, int PARTS>
__device__ partial_sums add_share(const reduce_problem &p, const tiling &t, reduce_place output,
                                  int split, int member)
{
    constexpr int PACKET_ELEMENTS = PACKET_LENGTH<Real> / PARTS;
    constexpr int BATCH_ELEMENTS = BATCH_LENGTH<Real> / PARTS;
    const reduce_axis &along = p.reduced.axes[0];
    partial_sums own = {};
    bool saw_nan = false;
    for (int64_t number = split; number < t.chunks;) {
        const int64_t run = p.reduced.rank > 1 ? number / t.chunks_in_run : 0;
        const reduce_place start = reduce_locate(output, &p.reduced, 1, run);
        int64_t chunk = number - run * t.chunks_in_run;
        for (; chunk < t.chunks_in_run; chunk += t.splits) {
            const bool is_packed = chunk < t.packed_chunks;
            const int64_t first =
                member + (is_packed
                              ? chunk * BATCH_PACKETS << t.team_bits
                              : t.packets * PACKET_ELEMENTS +
                                    ((chunk - t.packed_chunks) * BATCH_ELEMENTS << t.team_bits));
            const int elements = is_packed ? PACKET_ELEMENTS : 1;
            const int loads = loads_of(first, is_packed ? t.packets : along.length,
                                       is_packed ? BATCH_PACKETS : BATCH_ELEMENTS, t.team_bits);
            add_batch<Real, FORM, PARTS>(p, reduce_advance(start, along.stride, first * elements),
                                         elements << t.team_bits, loads * elements * PARTS,
                                         is_packed, own, saw_nan);
        }
        number = run * t.chunks_in_run + chunk;
    }
    constexpr unsigned REACHED_BY_NAN = FORM == FORM_COMPLEX_PRODUCTS ? 3 : 1 << REAL_SUM;
    if (sizeof(Real) == sizeof(double))
        excuse_overflow<USED_SUMS<FORM, PARTS>>(own, saw_nan ? REACHED_BY_NAN : 0);
    return own;
}

__device__ void note_doubt(const doubt_list &doubts, int64_t output)
{
    const auto place = static_cast<int64_t>(atomicAdd(&doubts.counters->doubts, 1));
    if (place < doubts.capacity) doubts.outputs[place] = output;
    if (place >= MOST_RECORDS) return;
    auto *words = reinterpret_cast<int64_t *>(&doubts.records[place].sums);
#pragma unroll 1
    for (size_t k = 0; k < sizeof(exact_sums) / sizeof *words; k++) words[k] = 0;
}

__device__ uint64_t encoding_of(double value, bool is_single)
{
    if (!is_single) return static_cast<uint64_t>(__double_as_longlong(value));
    return isnan(value) ? 0x7FC00000 : __float_as_uint(static_cast<float>(value));
}

template <unsigned USED>
__device__ void write_output(const reduce_problem &p, const partial_sums &own, int64_t output,
                             const doubt_list &doubts)
{
    const ball sums[SUMS] = {own.sums[0].as_ball(), own.sums[1].as_ball(), own.sums[2].as_ball()};
    const bool is_single = p.output.is_single;
    const verdict v = settle(sums, static_cast<double>(p.reduced.count) - own.skipped, &p.formula,
                             USED, is_single);
    if (!v.is_sure) {
        note_doubt(doubts, output);
        return;
    }
    const int64_t position = reduce_locate_output(&p, output).result;
    reduce_store(p.output, position, 0, encoding_of(v.parts[0], is_single));
    if (p.output.parts == 2)
        reduce_store(p.output, position, 1, encoding_of(v.parts[1], is_single));
}

// head + low <= each sum of each output <= head + high
//
// Work:     resident blocks stride over tiles, or over shares of them. Each thread bounds its own
//           terms, its team merges them, and the last block of a tile merges the blocks and rounds.
// Limit:    memory. A value costs 8 float64 operations, and a product 9 from float32 or 13 from
//           float64.
// Edges:    terms that are not dense and aligned load component by component. Zeros pad a batch.
// Rounding: heads add by TwoSum and bounds round outwards, so the order cannot change a result.
template <typename Real, reduce_form FORM, int PARTS>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM<FORM>)
    reduce_enclose(const __grid_constant__ reduce_problem p, const __grid_constant__ tiling t,
                   partial_sums *shares, const __grid_constant__ doubt_list doubts)
{
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();
    constexpr unsigned USED = USED_SUMS<FORM, PARTS>;
    const int output_bits = THREAD_BITS - t.team_bits;
    const int first_bit = t.is_across ? output_bits : 0;
    const int member = static_cast<int>(threadIdx.x >> first_bit) & ((1 << t.team_bits) - 1);
    const int slot = static_cast<int>(t.is_across ? threadIdx.x & ((1 << output_bits) - 1)
                                                  : threadIdx.x >> t.team_bits);

    for (int64_t item = blockIdx.x; item < t.tiles * t.splits; item += gridDim.x) {
        const int split = t.splits > 1 ? static_cast<int>(item) / static_cast<int>(t.tiles) : 0;
        const int64_t tile = item - split * t.tiles, output = (tile << output_bits) + slot;
        const bool is_real = output < p.kept.count;
        partial_sums own = {};
        if (is_real)
            own =
                add_share<Real, FORM, PARTS>(p, t, reduce_locate_output(&p, output), split, member);
        merge_team<USED, THREADS>(own, first_bit, first_bit + t.team_bits);

        if (t.splits > 1) {
            partial_sums *of_output = shares + (tile * t.splits << output_bits) + slot;
            if (member == 0) copy_partial<USED>(of_output[split << output_bits], own);
            if (!is_last_block(&doubts.counters->tickets[tile], t.splits)) continue;
            own = {};
#pragma unroll 2
            for (int other = member; other < t.splits; other += 1 << t.team_bits)
                merge_partial<USED>(own, of_output[other << output_bits]);
            merge_team<USED, THREADS>(own, first_bit, first_bit + t.team_bits);
        }
        if (is_real && member == 0) write_output<USED>(p, own, output, doubts);
    }
}

// ---- Tiling ----

// Whether every run of the operand is dense and starts on a packet's edge.
bool is_packable(const reduce_problem *p, const reduce_operand &operand,
                 int64_t reduce_place::*which, int packet_length)
{
    const int parts = reduce_parts(p);
    int64_t strides = 0;
    for (int k = 0; k < p->kept.rank; k++) strides |= p->kept.axes[k].stride.*which;
    for (int k = 1; k < p->reduced.rank; k++) strides |= p->reduced.axes[k].stride.*which;
    const size_t packet_bytes = packet_length * pentad_type_size(operand.type);
    const int64_t step = p->reduced.axes[0].stride.*which;
    return operand.part_stride == parts - 1 &&
           (step == parts || (parts == packet_length && step % parts == 0)) &&
           strides % packet_length == 0 &&
           reinterpret_cast<uintptr_t>(operand.data) % packet_bytes == 0;
}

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

tiling plan_tiling(const reduce_problem *p, int packet_length, int64_t resident)
{
    const int64_t length = p->reduced.axes[0].length;
    const int packet_elements = packet_length / reduce_parts(p);
    const int batch_elements = BATCH_PACKETS * packet_elements;
    tiling t = {};
    t.is_across = reads_across_outputs(p);
    t.team_bits =
        choose_team_bits(p, t.is_across, pentad_ceil_div(length, batch_elements), resident);
    t.tiles = pentad_ceil_div(p->kept.count, THREADS >> t.team_bits);
    if (is_packable(p, p->x, &reduce_place::x, packet_length) &&
        is_packable(p, p->y, &reduce_place::y, packet_length))
        t.packets = length / packet_elements;
    t.packed_chunks = pentad_ceil_div(t.packets, BATCH_PACKETS << t.team_bits);
    t.chunks_in_run = t.packed_chunks + pentad_ceil_div(length - t.packets * packet_elements,
                                                        batch_elements << t.team_bits);
    t.chunks = t.chunks_in_run * reduce_runs(&p->reduced);
    t.splits = choose_splits(t, resident);
    return t;
}

template <typename Real, int PARTS> auto kernel_for(reduce_form form)
{
    if (form == FORM_VALUES) return reduce_enclose<Real, FORM_VALUES, PARTS>;
    if (form == FORM_SQUARES) return reduce_enclose<Real, FORM_SQUARES, PARTS>;
    if (form == FORM_MOMENTS) return reduce_enclose<Real, FORM_MOMENTS, PARTS>;
    if (form == FORM_PRODUCTS) return reduce_enclose<Real, FORM_PRODUCTS, PARTS>;
    return reduce_enclose<Real, FORM_COMPLEX_PRODUCTS, 2>;
}

template <typename Real> void launch(pentad_call *call, const reduce_problem *p, reduce_job *job)
{
    const auto kernel =
        reduce_parts(p) == 2 ? kernel_for<Real, 2>(p->form) : kernel_for<Real, 1>(p->form);
    const int64_t resident =
        pentad_resident_blocks(call->ctx, reinterpret_cast<const void *>(kernel), THREADS, 0);
    const tiling t = plan_tiling(p, PACKET_LENGTH<Real>, resident);
    const int64_t items = t.tiles * t.splits;
    job->work = borrow_doubt_list(call, p);
    auto *shares = static_cast<partial_sums *>(pentad_call_scratch(
        call, t.splits > 1 ? items * (THREADS >> t.team_bits) : 0, sizeof(partial_sums)));
    if (call->status != PENTAD_OK) return;

    pentad_launch_shape shape = {pentad_min(items, resident), THREADS};
    shape.early = true;
    call->status = pentad_launch(call->ctx, kernel, shape, *p, t, shares,
                                 doubt_list_in(call->ctx, p, job->work));
    job->was_enclosed = true;
}

} // namespace

void pentad_reduce_enclose_cuda(pentad_call *call, const reduce_problem *problem, reduce_job *job)
{
    if (problem->width == WIDTH_FLOAT32)
        launch<float>(call, problem, job);
    else
        launch<double>(call, problem, job);
}
