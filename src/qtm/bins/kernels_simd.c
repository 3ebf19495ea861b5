/* The bins' kernels on the CPU. */
#include "core/parallel.h"
#include "core/simd.h"
#include "qtm/bins/statistics.h"

enum { CHUNK = 1 << 18, GRAIN = 1 << 13, BLOCK = 2048, MOST_OWNERS = 16, PREFETCH_DISTANCE = 32 };

enum { STRETCH = 64 }; /* Rows that have a bit each in one word. */

/* Only the least and the greatest finite magnitude matter, whose bits order them. */
static pentad_status survey(pentad_context *ctx, const double *values, int64_t count,
                            limb_window *window)
{
    (void)ctx;
    const uint64_t infinity = float_format_of(false).infinity;
    uint64_t below_least = infinity - 1, most = 0;
#pragma omp simd reduction(min : below_least) reduction(max : most)
    for (int64_t k = 0; k < count; k++) {
        const uint64_t size = real_bits(fabs(values[k])), finite = size < infinity ? size : 0;
        below_least = size - 1 < below_least ? size - 1 : below_least;
        most = finite > most ? finite : most;
    }
    *window = widen_for(widen_for(*window, real_from_bits(below_least + 1)), real_from_bits(most));
    return PENTAD_OK;
}

/* ---- Adding ---- */

typedef struct addition {
    int64_t count;
    qtm_entries entries;
    qtm_table table;
    uint64_t owners;
} addition;

static inline void add_value(uint64_t *record, int first_limb, double value)
{
    if (isnan(value)) return;
    const uint64_t rank = rank_of(value);
    record[VALUES_WORD]++;
    record[MINIMUM_WORD] = ~word_min(~record[MINIMUM_WORD], rank);
    record[MAXIMUM_WORD] = ~word_min(~record[MAXIMUM_WORD], ~rank);
    const addend a = addend_of(value);
    for (int k = 0; k < FLOAT64_DIGITS && a.limb >= 0; k++)
        record[FIRST_LIMB_WORD + a.limb - first_limb + k] += (uint64_t)a.digits[k];
}

/* Cells that may share a cache line have one owner. */
PENTAD_INLINE vu64 owners_of(vu64 cells, uint64_t owners)
{
    const vu64 mixed = vu64_multiply_halves(cells / 8, vu64_splat(0x9E3779B1U));
    return vu64_multiply_halves(mixed, vu64_splat(owners)) >> 32;
}

/* Of a stretch, where -1 is nobody's. Each thread asks this of all rows, so it must be cheap. */
PENTAD_INLINE uint64_t owned_bits(const int64_t *cells, uint64_t owner, uint64_t owners)
{
    vu64 bits = {0};
    UNROLLED for (int k = 0; k < STRETCH; k += F64_LANES)
    {
        const vu64 some = (vu64)vi64_load(cells + k);
        const vu64 mismatch = (owners_of(some, owners) ^ owner) | some >> 63;
        bits |= (mismatch - 1) >> 63 << k; /* SSE2 cannot compare 64 bits. */
    }
    uint64_t all = 0;
    for (int lane = 0; lane < F64_LANES; lane++) all |= bits[lane] << lane;
    return all;
}

/* Lists the owner's rows from `*row` on, until the list is nearly a block or the rows end. */
PENTAD_INLINE int32_t list_owned(const addition *work, uint64_t owner, int32_t *row, int32_t *rows)
{
    const int64_t *cells = work->entries.cells;
    int32_t count = 0, at = *row;
    for (; at < work->count && count + STRETCH <= BLOCK; at += STRETCH) {
        int64_t last[STRETCH];
        const int64_t *stretch = cells + at;
        if (work->count - at < STRETCH) {
            memset(last, 0xFF, sizeof last);
            stretch = memcpy(last, stretch, (size_t)(work->count - at) * sizeof *last);
        }
        uint64_t bits = owned_bits(stretch, owner, work->owners);
        if (bits == UINT64_MAX)
            for (int k = 0; k < STRETCH; k++) rows[count++] = at + k;
        else
            for (; bits; bits &= bits - 1) rows[count++] = at + pentad_trailing_zeros(bits);
    }
    *row = at;
    return count;
}

/* `rows` ends with PREFETCH_DISTANCE spare ones. Gives how many records it made. */
PENTAD_INLINE int64_t add_rows(qtm_table table, qtm_entries entries, const int32_t *rows,
                               int64_t count, bool is_sparse, bool has_values)
{
    table.is_sparse = is_sparse;
    int64_t claimed = 0;
    for (int64_t k = 0; k < count; k++) {
        const uint64_t *later =
            record_in_slot(&table, first_slot(&table, entries.cells[rows[k + PREFETCH_DISTANCE]]));
        __builtin_prefetch(later - is_sparse, 0, 2);
        if (has_values) __builtin_prefetch(later + table.width - 2, 0, 2);

        uint64_t *record = claim_record(&table, entries.cells[rows[k]], &claimed);
        record[COUNT_WORD]++;
        if (has_values) add_value(record, table.limbs.first, entries.values[rows[k]]);
    }
    return claimed;
}

/* Each thread reads all the ids and takes its own cells, so no record needs a lock or a copy. */
static void add_owned(void *user, int64_t owner, int64_t end, int thread)
{
    (void)end, (void)thread;
    const addition work = *(const addition *)user;
    int64_t claimed = 0;
    for (int32_t row = 0; row < work.count;) {
        int32_t rows[BLOCK + PREFETCH_DISTANCE];
        const int32_t count = list_owned(&work, (uint64_t)owner, &row, rows);
        if (count == 0) break;
        for (int32_t k = count; k < count + PREFETCH_DISTANCE; k++) rows[k] = rows[0];

        if (work.entries.values)
            claimed += work.table.is_sparse
                           ? add_rows(work.table, work.entries, rows, count, true, true)
                           : add_rows(work.table, work.entries, rows, count, false, true);
        else
            claimed += work.table.is_sparse
                           ? add_rows(work.table, work.entries, rows, count, true, false)
                           : add_rows(work.table, work.entries, rows, count, false, false);
    }
    __atomic_fetch_add(work.table.counter, (uint64_t)claimed, __ATOMIC_RELAXED);
}

static pentad_status add(pentad_context *ctx, qtm_batch batch, qtm_entries entries, qtm_table table)
{
    const int64_t owners =
        pentad_min(pentad_ceil_div(batch.count, GRAIN), pentad_min(ctx->threads, MOST_OWNERS));
    addition work = {batch.count, entries, table, (uint64_t)owners};
    pentad_parallel_for(ctx, owners, 1, add_owned, &work);
    return PENTAD_OK;
}

/* ---- Whole tables ---- */

static void move_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const qtm_table *tables = user;
    int64_t claimed = 0;
    for (int64_t slot = begin; slot < end; slot++)
        move_record(&tables[0], slot, &tables[1], &claimed);
    __atomic_fetch_add(tables[1].counter, (uint64_t)claimed, __ATOMIC_RELAXED);
}

static pentad_status move(pentad_context *ctx, qtm_table old, qtm_table table)
{
    pentad_parallel_for(ctx, old.slots, GRAIN, move_range, (qtm_table[]){old, table});
    return PENTAD_OK;
}

static pentad_status collect(pentad_context *ctx, qtm_table table, int64_t *cells,
                             uint64_t *counter)
{
    (void)ctx;
    uint64_t count = 0;
    for (int64_t slot = 0; slot < table.slots; slot++) {
        const bool is_occupied = record_in_slot(&table, slot)[COUNT_WORD] > 0;
        if (cells && is_occupied) cells[count] = cell_in_slot(&table, slot);
        count += is_occupied;
    }
    *counter = count;
    return PENTAD_OK;
}

/* ---- Reading ---- */

typedef struct reading {
    qtm_batch batch;
    qtm_table table;
    const int64_t *cells;
    pentad_qtm_statistic statistic;
    uint64_t *result;
} reading;

static void read_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const reading r = *(const reading *)user;
    for (int64_t row = begin; row < end; row++) {
        if (r.cells && row + PREFETCH_DISTANCE < end && r.cells[row + PREFETCH_DISTANCE] >= 0)
            __builtin_prefetch(
                record_in_slot(&r.table, first_slot(&r.table, r.cells[row + PREFETCH_DISTANCE])));
        const uint64_t bits = statistic_of(
            &r.table, &r.batch, r.cells ? r.cells[row] : r.batch.first + row, r.statistic);
        memcpy(r.result + row, &bits, sizeof bits);
    }
}

static pentad_status read_statistic(pentad_context *ctx, qtm_batch batch, qtm_table table,
                                    const int64_t *cells, pentad_qtm_statistic statistic,
                                    uint64_t *result)
{
    pentad_parallel_for(ctx, batch.count, GRAIN, read_range,
                        &(reading){batch, table, cells, statistic, result});
    return PENTAD_OK;
}

const pentad_qtm_bin_kernels PENTAD_FOR_THIS_ISA(pentad_qtm_bin_kernels) = {
    false, CHUNK, survey, add, move, collect, read_statistic};
