// The bins' kernels on the GPU. Every update is an integer atomic, so order cannot matter.
#include "core/call.h"
#include "qtm/bins/statistics.h"
#include "qtm/faults.cuh"

namespace
{

using atomic_word = unsigned long long;

constexpr int THREADS = 256;
constexpr int ADDING_THREADS = 512;
constexpr int ROWS_PER_THREAD = 2;
constexpr int CACHE_WORDS = 2048;
constexpr int64_t CHUNK = 1 << 20;

__device__ __forceinline__ int64_t thread_in_grid()
{
    return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ __forceinline__ atomic_word *atomic(uint64_t *word)
{
    return reinterpret_cast<atomic_word *>(word);
}

// The whole warp calls it.
__device__ __forceinline__ void count_claims(const qtm_table &table, int64_t claimed)
{
    const int all = pentad_warp_running_sum(static_cast<int>(claimed));
    if (pentad_lane() == WARP_SIZE - 1 && all > 0) atomicAdd(atomic(table.counter), all);
}

// window = the limbs that it and all the values need
//
// Work:     each thread strides over the values. Few have anything to add at the end.
// Limit:    memory, 8 bytes a value.
// Edges:    none.
// Rounding: none.
__global__ void __launch_bounds__(THREADS)
    survey_values(const double *__restrict__ values, int64_t count, limb_window *window)
{
    limb_window own = no_limbs();
#pragma unroll 4
    for (int64_t k = thread_in_grid(); k < count; k += int64_t{gridDim.x} * THREADS)
        own = widen_for(own, values[k]);
    if (own.first < __ldcg(&window->first)) atomicMin(&window->first, own.first);
    if (own.end > __ldcg(&window->end)) atomicMax(&window->end, own.end);
}

// ---- Adding ----

// Shared memory has only 32-bit additions; wider ones would loop while other lanes contend.
template <bool IS_SHARED> __device__ __forceinline__ void add_to(uint64_t *word, int64_t term)
{
    if (term == 0) return;
    if constexpr (IS_SHARED) {
        auto *halves = reinterpret_cast<unsigned *>(word);
        const auto low = static_cast<unsigned>(term);
        const unsigned high = static_cast<unsigned>(term >> 32) + (atomicAdd(halves, low) > ~low);
        if (high != 0) atomicAdd(halves + 1, high);
    } else {
        atomicAdd(atomic(word), static_cast<atomic_word>(term));
    }
}

// A block counts fewer than 2^32 rows.
template <bool IS_SHARED> __device__ __forceinline__ void add_one(uint64_t *word)
{
    if constexpr (IS_SHARED)
        atomicAdd(reinterpret_cast<unsigned *>(word), 1U);
    else
        atomicAdd(atomic(word), 1ULL);
}

// Extremes soon stop changing, and a load costs less than an atomic.
__device__ __forceinline__ void raise_to(uint64_t *word, uint64_t rank)
{
    if (rank > *static_cast<volatile uint64_t *>(word)) atomicMax(atomic(word), rank);
}

template <bool IS_SHARED, bool HAS_VALUES>
__device__ __forceinline__ void add_entry(uint64_t *record, int first_limb, double value)
{
    add_one<IS_SHARED>(record + COUNT_WORD);
    if (!HAS_VALUES || isnan(value)) return;
    add_one<IS_SHARED>(record + VALUES_WORD);
    const addend a = addend_of(value);
#pragma unroll
    for (int k = 0; k < FLOAT64_DIGITS; k++)
        if (a.limb >= 0)
            add_to<IS_SHARED>(record + FIRST_LIMB_WORD + a.limb - first_limb + k, a.digits[k]);
    raise_to(record + MINIMUM_WORD, ~rank_of(value));
    raise_to(record + MAXIMUM_WORD, rank_of(value));
}

// A block's own records, for the cells that come first. Each block hashes differently, so two busy
// cells that collide in one do not in the others.
struct block_cache {
    uint64_t *keys, *records;
    int slots, width;

    __device__ __forceinline__ uint64_t *record_of(int64_t cell) const
    {
        const unsigned folded =
            static_cast<unsigned>(cell) + static_cast<unsigned>(cell >> 32) * 0x85EBCA6BU;
        const unsigned slot = __umulhi(folded * (0x9E3779B1U * (2 * blockIdx.x + 1)), slots);
        const uint64_t key = static_cast<uint64_t>(cell) + 1;
        int64_t claimed = 0;
        return claim_key(keys + slot, key, &claimed) == key
                   ? records + static_cast<int>(slot * width)
                   : nullptr;
    }

    __device__ __forceinline__ void flush(const qtm_table &table, int64_t *claimed) const
    {
        for (int slot = static_cast<int>(threadIdx.x); slot < slots; slot += ADDING_THREADS) {
            if (keys[slot] == 0) continue;
            uint64_t *record = claim_record(&table, static_cast<int64_t>(keys[slot] - 1), claimed);
            for (int k = 0; k < width; k++) {
                const uint64_t word = records[slot * width + k];
                if (k == MINIMUM_WORD || k == MAXIMUM_WORD)
                    raise_to(record + k, word);
                else
                    add_to<false>(record + k, static_cast<int64_t>(word));
            }
        }
    }
};

struct entry {
    int64_t cell;
    double latitude, longitude, value;
};

template <bool FROM_POINTS, bool HAS_VALUES>
__device__ __forceinline__ entry load_entry(const qtm_entries &entries, int64_t row)
{
    entry e = {};
    if constexpr (FROM_POINTS) {
        const qtm_points own = qtm_points_from(entries.points, row);
        e.latitude = __ldcs(own.latitudes);
        e.longitude = __ldcs(own.longitudes);
    } else {
        e.cell = __ldcs(entries.cells + row);
    }
    if constexpr (HAS_VALUES) e.value = __ldcs(entries.values + row);
    return e;
}

// table[cell of entry i] gains entry i
//
// Work:     resident blocks stride over the entries. A cell that has a place in the block's cache
//           is added there, and any other straight in the table. Busy cells come early and so find
//           a place, which spares them from queueing at one address.
// Limit:    the L2 cache's rate of atomics for scattered cells; memory for clustered ones.
// Edges:    threads past the end repeat the last entry and add nothing.
// Rounding: none.
template <bool FROM_POINTS, bool HAS_VALUES>
__global__ void __launch_bounds__(ADDING_THREADS)
    add_entries(qtm_batch batch, qtm_entries entries, qtm_table table, pentad_fault_slot *fault)
{
    __shared__ uint64_t space[CACHE_WORDS];
    const int width = HAS_VALUES ? table.width : 1, slots = CACHE_WORDS / (width + 1);
    const block_cache cache = {space, space + slots, slots, width};
    for (unsigned k = threadIdx.x; k < CACHE_WORDS; k += ADDING_THREADS) space[k] = 0;
    __syncthreads();

    constexpr int64_t BLOCK_ROWS = int64_t{ADDING_THREADS} * ROWS_PER_THREAD;
    int64_t claimed = 0;
    for (int64_t first = blockIdx.x * BLOCK_ROWS; first < batch.count;
         first += gridDim.x * BLOCK_ROWS) {
        entry own[ROWS_PER_THREAD];
#pragma unroll
        for (int64_t k = 0; k < ROWS_PER_THREAD; k++)
            own[k] = load_entry<FROM_POINTS, HAS_VALUES>(
                entries, pentad_min(first + k * ADDING_THREADS + threadIdx.x, batch.count - 1));
#pragma unroll
        for (int64_t k = 0; k < ROWS_PER_THREAD; k++) {
            const int64_t row = first + k * ADDING_THREADS + threadIdx.x;
            entry e = own[k];
            if constexpr (FROM_POINTS) {
                const bearing b = bearing_of_point(e.latitude, e.longitude);
                e.cell = static_cast<int64_t>(cell_at(b, flat_place(b, batch.geometry), batch.level,
                                                      PENTAD_QTM_IDS_ROW_MAJOR));
                if (!b.valid && fault && is_out_of_range(e.latitude, e.longitude))
                    pentad_raise_fault(fault, qtm_point_fault(&batch, row, e.latitude));
            }
            if (row < batch.count && e.cell >= 0) {
                if (uint64_t *record = cache.record_of(e.cell))
                    add_entry<true, HAS_VALUES>(record, table.limbs.first, e.value);
                else
                    add_entry<false, HAS_VALUES>(claim_record(&table, e.cell, &claimed),
                                                 table.limbs.first, e.value);
            }
            __syncwarp();
        }
    }
    __syncthreads();
    cache.flush(table, &claimed);
    count_claims(table, claimed);
}

// ---- Whole tables: a thread takes one slot or one cell, and memory is the limit ----

__global__ void __launch_bounds__(THREADS) move_records(qtm_table old, qtm_table table)
{
    int64_t claimed = 0;
    if (thread_in_grid() < old.slots) move_record(&old, thread_in_grid(), &table, &claimed);
    count_claims(table, claimed);
}

__global__ void __launch_bounds__(THREADS)
    collect_cells(qtm_table table, int64_t *cells, uint64_t *counter)
{
    const int64_t slot = thread_in_grid();
    if (slot >= table.slots || record_in_slot(&table, slot)[COUNT_WORD] == 0) return;
    const atomic_word at = atomicAdd(atomic(counter), 1ULL);
    if (cells) cells[at] = cell_in_slot(&table, slot);
}

// Counts have a kernel of their own, without the local memory that rounding a sum takes.
template <bool IS_COUNT>
__global__ void __launch_bounds__(THREADS)
    read_cells(qtm_batch batch, qtm_table table, const int64_t *cells,
               pentad_qtm_statistic statistic, uint64_t *result)
{
    const int64_t row = thread_in_grid();
    if (row >= batch.count) return;
    result[row] = statistic_of(&table, &batch, cells ? cells[row] : batch.first + row,
                               IS_COUNT ? PENTAD_QTM_STATISTIC_COUNT : statistic);
}

// ---- Launches ----

pentad_launch_shape one_each(int64_t items)
{
    return pentad_shape_covering(items, THREADS, THREADS);
}

pentad_status survey_in(pentad_context *ctx, const double *values, int64_t count,
                        limb_window *on_device, limb_window *window)
{
    PENTAD_TRY(
        pentad_copy_bytes(ctx, window, PENTAD_HOST, on_device, PENTAD_DEVICE, sizeof *window));
    const auto shape = pentad_shape_resident(ctx, survey_values, count, THREADS, THREADS);
    PENTAD_TRY(pentad_launch(ctx, survey_values, shape, values, count, on_device));
    return pentad_copy_bytes(ctx, on_device, PENTAD_DEVICE, window, PENTAD_HOST, sizeof *window);
}

pentad_status survey(pentad_context *ctx, const double *values, int64_t count, limb_window *window)
{
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_DEVICE);
    auto *on_device = static_cast<limb_window *>(pentad_call_scratch(&call, 1, sizeof *window));
    if (call.status == PENTAD_OK) call.status = survey_in(ctx, values, count, on_device, window);
    return pentad_call_end(&call);
}

pentad_status add(pentad_context *ctx, qtm_batch batch, qtm_entries entries, qtm_table table)
{
    pentad_fault_slot *fault;
    PENTAD_TRY(watch_batch(ctx, batch, &fault));
    const auto counting = entries.cells ? add_entries<false, false> : add_entries<true, false>;
    const auto summing = entries.cells ? add_entries<false, true> : add_entries<true, true>;
    const auto kernel = entries.values ? summing : counting;
    const auto shape = pentad_shape_resident(
        ctx, kernel, batch.count, int64_t{ADDING_THREADS} * ROWS_PER_THREAD, ADDING_THREADS);
    return pentad_launch(ctx, kernel, shape, batch, entries, table, fault);
}

pentad_status move(pentad_context *ctx, qtm_table old, qtm_table table)
{
    return pentad_launch(ctx, move_records, one_each(old.slots), old, table);
}

pentad_status collect(pentad_context *ctx, qtm_table table, int64_t *cells, uint64_t *counter)
{
    return pentad_launch(ctx, collect_cells, one_each(table.slots), table, cells, counter);
}

pentad_status read_statistic(pentad_context *ctx, qtm_batch batch, qtm_table table,
                             const int64_t *cells, pentad_qtm_statistic statistic, uint64_t *result)
{
    const auto kernel =
        statistic == PENTAD_QTM_STATISTIC_COUNT ? read_cells<true> : read_cells<false>;
    return pentad_launch(ctx, kernel, one_each(batch.count), batch, table, cells, statistic,
                         result);
}

} // namespace

const pentad_qtm_bin_kernels pentad_qtm_bin_kernels_cuda = {true, CHUNK,   survey,        add,
                                                            move, collect, read_statistic};
