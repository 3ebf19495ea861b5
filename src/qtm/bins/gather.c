/* Brings the ranks' bins together, in pairs up a binomial tree. The merging is done on the host. */
#include "core/ranks.h"
#include "qtm/bins/bins.h"

/* Occupied records behind their keys, one after another, with their limbs carried. */
typedef struct parcel {
    qtm_table list;
    pentad_buffer *buffer;
} parcel;

/* Gives the records the one shape that suits all ranks. */
static pentad_status agree_on_records(const pentad_qtm_bins *bins, qtm_table *list)
{
    int64_t most[] = {bins->table.has_values, -bins->table.limbs.first, bins->table.limbs.end};
    PENTAD_TRY(pentad_ranks_combine(bins->ctx, most, PENTAD_LENGTH(most), PENTAD_COMBINE_MAX));
    *list = (qtm_table){
        .is_sparse = true, .has_values = most[0] != 0, .limbs = {(int)-most[1], (int)most[2]}};
    list->width = record_width(list);
    return PENTAD_OK;
}

static size_t bytes_of(const qtm_table *list)
{
    return (size_t)list->slots * (size_t)(list->width + 1) * sizeof *list->words;
}

static pentad_status reserve(pentad_context *ctx, parcel *p)
{
    PENTAD_TRY(pentad_buffer_reserve(ctx, PENTAD_HOST, p->list.slots,
                                     (size_t)(p->list.width + 1) * sizeof(uint64_t), p->buffer));
    p->list.words = p->buffer->data;
    return PENTAD_OK;
}

static pentad_status pack(pentad_qtm_bins *bins, parcel *p)
{
    PENTAD_TRY(pentad_qtm_bins_occupied(bins, &p->list.slots));
    if (p->list.slots == 0) return PENTAD_OK;
    PENTAD_TRY(reserve(bins->ctx, p));
    memset(p->list.words, 0, bytes_of(&p->list));
    for (int64_t slot = 0, count = 0; slot < bins->table.slots; slot++) {
        const uint64_t *from = record_in_slot(&bins->table, slot);
        if (from[COUNT_WORD] == 0) continue;
        uint64_t *to = record_in_slot(&p->list, count++);
        to[-1] = (uint64_t)cell_in_slot(&bins->table, slot) + 1;
        copy_record(&bins->table, from, &p->list, to);
    }
    return PENTAD_OK;
}

static pentad_status merge(pentad_qtm_bins *bins, const qtm_table *list)
{
    if (list->slots == 0) return PENTAD_OK;
    PENTAD_TRY(pentad_qtm_prepare_table(bins, list->slots, list->has_values ? &list->limbs : NULL));
    for (int64_t slot = 0; slot < list->slots; slot++) {
        const uint64_t *from = record_in_slot(list, slot);
        uint64_t *to = claim_record(&bins->table, cell_in_slot(list, slot), &bins->occupied);
        for (int k = 0; k < list->width; k++) {
            const bool is_extreme = k == MINIMUM_WORD || k == MAXIMUM_WORD;
            to[k] = is_extreme ? ~word_min(~to[k], ~from[k]) : to[k] + from[k];
        }
    }
    *bins->table.counter = (uint64_t)bins->occupied;
    bins->uncarried++; /* A carried limb weighs no more than a value's digit. */
    return PENTAD_OK;
}

/* What a rank does at one level of the tree: it sends to one, receives from one, or rests. */
typedef struct pairing {
    int to, from; /* Or -1. */
} pairing;

static pairing pairing_at(const pentad_context *ctx, int root, int64_t step)
{
    const int64_t rank = pentad_context_rank(ctx), ranks = pentad_context_ranks(ctx);
    const int64_t place = (rank - root + ranks) % ranks, turn = place % (2 * step);
    return (pairing){turn == step ? (int)((rank - step + ranks) % ranks) : -1,
                     turn == 0 && place + step < ranks ? (int)((rank + step) % ranks) : -1};
}

static pentad_status pass(pentad_context *ctx, pairing pair, void *bytes, size_t size)
{
    PENTAD_TRY(pentad_ranks_agree(ctx, PENTAD_OK));
    if (pair.to >= 0 && size > 0) PENTAD_TRY(pentad_ranks_send(ctx, pair.to, bytes, size));
    if (pair.from >= 0 && size > 0) PENTAD_TRY(pentad_ranks_receive(ctx, pair.from, bytes, size));
    return pentad_ranks_wait(ctx);
}

static pentad_status merge_pairs(pentad_qtm_bins *bins, pairing pair, parcel *p)
{
    if (pair.to >= 0) PENTAD_TRY(pack(bins, p));
    PENTAD_TRY(pass(bins->ctx, pair, &p->list.slots, sizeof p->list.slots));
    if (pair.from >= 0) PENTAD_TRY(reserve(bins->ctx, p));
    PENTAD_TRY(pass(bins->ctx, pair, p->list.words, bytes_of(&p->list)));
    return pair.from >= 0 ? merge(bins, &p->list) : PENTAD_OK;
}

static pentad_status gather(pentad_qtm_bins *bins, int root, pentad_buffer *buffer)
{
    pentad_context *ctx = bins->ctx;
    const pentad_backend own = bins->backend;
    parcel p = {.buffer = buffer};
    PENTAD_TRY(pentad_qtm_move_bins(bins, PENTAD_BACKEND_CPU));
    PENTAD_TRY(pentad_ranks_agree(ctx, PENTAD_OK));
    PENTAD_TRY(agree_on_records(bins, &p.list));
    for (int64_t step = 1; step < pentad_context_ranks(ctx); step *= 2)
        PENTAD_TRY(merge_pairs(bins, pairing_at(ctx, root, step), &p));
    if (pentad_context_rank(ctx) == root) return pentad_qtm_move_bins(bins, own);

    pentad_buffer_release(ctx, &bins->buffer);
    *bins = (pentad_qtm_bins){ctx, bins->grid, .table.limbs = no_limbs()};
    return PENTAD_OK;
}

static pentad_status check_gather(const pentad_qtm_bins *bins, int rank)
{
    pentad_context *ctx = bins->ctx;
    PENTAD_TRY(pentad_qtm_check_bins(bins));
    if (rank < 0 || rank >= pentad_context_ranks(ctx))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "rank is %d; use 0 to %d", rank,
                           pentad_context_ranks(ctx) - 1);
    PENTAD_TRY(pentad_ranks_match(ctx, PENTAD_OK, rank, "the rank that gathers"));
    PENTAD_TRY(pentad_ranks_match(ctx, PENTAD_OK, bins->grid.level, "the bins' level"));
    return pentad_ranks_match(ctx, PENTAD_OK, bins->grid.geometry, "the bins' geometry");
}

pentad_status pentad_qtm_bins_gather(pentad_qtm_bins *bins, int rank)
{
    PENTAD_REQUIRE(bins);
    pentad_context *ctx = bins->ctx;
    const pentad_status checked = check_gather(bins, rank);
    if (checked != PENTAD_OK || !pentad_has_other_ranks(ctx))
        return pentad_ranks_conclude(ctx, checked);

    pentad_call call;
    pentad_qtm_begin_on_bins(&call, bins, &(qtm_operands){0}, 0);
    pentad_buffer *buffer = pentad_call_borrow(&call, PENTAD_HOST);
    if (call.status == PENTAD_OK) call.status = gather(bins, rank, buffer);
    const pentad_status status = pentad_ranks_conclude(ctx, pentad_call_end(&call));
    bins->is_spoiled = status != PENTAD_OK;
    return status;
}
