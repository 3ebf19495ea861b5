#include "nbody/ring.h"

#include "core/ranks.h"
#include "nbody/host.h"

/* What rounding has kept out of a sum travels with it, so a long ring loses no digits. */
typedef struct carried_sum {
    double total, lost;
} carried_sum;

static nbody_share block_of(const pentad_context *ctx, int rank, int64_t count)
{
    const int ranks = pentad_context_ranks(ctx), owner = (rank + ranks) % ranks;
    return (nbody_share){pentad_share_start(count, owner, ranks),
                         pentad_share_start(count, owner + 1, ranks)};
}

nbody_share pentad_nbody_share(const pentad_context *ctx, const nbody_field *field, int64_t count)
{
    return field->ring ? block_of(ctx, pentad_context_rank(ctx), count) : (nbody_share){0, count};
}

pentad_status pentad_nbody_ring_reserve(pentad_context *ctx, pentad_memory memory, int64_t targets,
                                        nbody_ring *ring)
{
    /* The CPU's sums come in an odd number of whole tiles. */
    const int64_t count = NBODY_COMPONENTS * (targets + 2L * NBODY_LARGEST_TILE);
    const int64_t block = pentad_ceil_div(count, pentad_context_ranks(ctx));
    PENTAD_TRY(
        pentad_buffer_reserve(ctx, PENTAD_HOST, 2 * block, sizeof(carried_sum), &ring->blocks));
    if (memory != PENTAD_DEVICE) return PENTAD_OK;
    PENTAD_TRY(pentad_buffer_reserve(ctx, PENTAD_DEVICE, count, sizeof(double), &ring->totals));
    return pentad_buffer_reserve(ctx, PENTAD_PINNED, count, sizeof(double), &ring->staged);
}

void pentad_nbody_ring_release(pentad_context *ctx, nbody_ring *ring)
{
    pentad_buffer_release(ctx, &ring->blocks);
    pentad_buffer_release(ctx, &ring->totals);
    pentad_buffer_release(ctx, &ring->staged);
}

/* To the next rank, and from the one before. */
static pentad_status pass_on(pentad_context *ctx, const void *leaving, nbody_share left,
                             void *arriving, nbody_share arrived, size_t size)
{
    const int rank = pentad_context_rank(ctx), ranks = pentad_context_ranks(ctx);
    PENTAD_TRY(pentad_ranks_receive(ctx, (rank + ranks - 1) % ranks, arriving,
                                    (size_t)(arrived.end - arrived.first) * size));
    PENTAD_TRY(pentad_ranks_send(ctx, (rank + 1) % ranks, leaving,
                                 (size_t)(left.end - left.first) * size));
    return pentad_ranks_wait(ctx);
}

/* Knuth's two-sum. */
static void add_block(const double *values, int64_t count, carried_sum *sums)
{
    for (int64_t k = 0; k < count; k++) {
        const double total = sums[k].total + values[k], taken = total - sums[k].total;
        sums[k].lost += (sums[k].total - (total - taken)) + (values[k] - taken);
        sums[k].total = total;
    }
}

/* A block starts at the rank after its owner, and is whole when it comes home. */
static pentad_status gather_own_block(pentad_context *ctx, carried_sum *room, double *values,
                                      int64_t count)
{
    const int rank = pentad_context_rank(ctx), ranks = pentad_context_ranks(ctx);
    carried_sum *held = room, *arriving = room + pentad_ceil_div(count, ranks);
    nbody_share block = block_of(ctx, rank - 1, count);
    for (int64_t k = block.first; k < block.end; k++)
        held[k - block.first] = (carried_sum){values[k], 0};

    for (int behind = 2; behind <= ranks; behind++) {
        const nbody_share next = block_of(ctx, rank - behind, count);
        PENTAD_TRY(pass_on(ctx, held, block, arriving, next, sizeof *held));
        add_block(values + next.first, next.end - next.first, arriving);
        carried_sum *spare = held;
        held = arriving;
        arriving = spare;
        block = next;
    }
    for (int64_t k = block.first; k < block.end; k++)
        values[k] = held[k - block.first].total + held[k - block.first].lost;
    return PENTAD_OK;
}

static pentad_status spread_totals(pentad_context *ctx, double *values, int64_t count)
{
    const int rank = pentad_context_rank(ctx);
    for (int behind = 1; behind < pentad_context_ranks(ctx); behind++) {
        const nbody_share block = block_of(ctx, rank - behind + 1, count);
        const nbody_share next = block_of(ctx, rank - behind, count);
        PENTAD_TRY(
            pass_on(ctx, values + block.first, block, values + next.first, next, sizeof *values));
    }
    return PENTAD_OK;
}

pentad_status pentad_nbody_ring_add(pentad_context *ctx, const nbody_ring *ring, double *values,
                                    int64_t count)
{
    double *staged = ring->staged.data, *on_host = staged ? staged : values;
    const size_t staged_bytes = staged ? (size_t)count * sizeof *values : 0;
    PENTAD_TRY(pentad_ranks_agree(
        ctx, pentad_copy_bytes(ctx, values, PENTAD_DEVICE, staged, PENTAD_PINNED, staged_bytes)));
    PENTAD_TRY(gather_own_block(ctx, ring->blocks.data, on_host, count));
    PENTAD_TRY(spread_totals(ctx, on_host, count));
    return pentad_copy_bytes(ctx, staged, PENTAD_PINNED, values, PENTAD_DEVICE, staged_bytes);
}
