#include "core/halo.h"

#include "core/ranks.h"

enum { BEFORE, AFTER, SIDES };

/* [first, end), in the whole grid's layers. */
typedef struct span {
    int64_t first, end;
} span;

pentad_slab pentad_slab_among_ranks(pentad_call *call, int64_t layers)
{
    pentad_context *ctx = call->ctx;
    if (!pentad_has_other_ranks(ctx)) return pentad_whole_slab(layers);
    const int ranks = pentad_context_ranks(ctx);
    int64_t *starts = pentad_call_scratch_in(call, PENTAD_HOST, ranks + 1, sizeof *starts);
    call->status = pentad_ranks_agree(ctx, call->status);
    if (call->status == PENTAD_OK)
        call->status = pentad_ranks_gather(ctx, &layers, sizeof layers, starts + 1);
    if (call->status != PENTAD_OK) return pentad_whole_slab(layers);

    starts[0] = 0;
    for (int rank = 0; rank < ranks; rank++) starts[rank + 1] += starts[rank];
    return (pentad_slab){starts[pentad_context_rank(ctx)], layers, starts[ranks], starts};
}

/* ---- Which layers go where ---- */

static span held_by(const pentad_halo *halo, int rank)
{
    return (span){halo->slab.starts[rank], halo->slab.starts[rank + 1]};
}

/* An empty slab needs none. */
static span halo_of(const pentad_halo *halo, span held, int side)
{
    const int64_t depth = held.first < held.end ? halo->depth : 0;
    return side == BEFORE
               ? (span){held.first - pentad_min(depth, held.first), held.first}
               : (span){held.end, held.end + pentad_min(depth, halo->slab.total - held.end)};
}

static span own_layers(const pentad_halo *halo)
{
    return (span){halo->slab.first, halo->slab.first + halo->slab.layers};
}

/* The own layers that the ranks on one side may need. */
static span edge_of(const pentad_halo *halo, int side)
{
    const span own = own_layers(halo);
    const int64_t layers = (side == BEFORE ? halo->before : halo->after) > 0
                               ? pentad_min(halo->depth, halo->slab.layers)
                               : 0;
    return side == BEFORE ? (span){own.first, own.first + layers}
                          : (span){own.end - layers, own.end};
}

static span overlap(span a, span b)
{
    const int64_t first = pentad_max(a.first, b.first);
    return (span){first, pentad_max(pentad_min(a.end, b.end), first)};
}

static size_t bytes_between(const pentad_halo *halo, int64_t first, int64_t end)
{
    return (size_t)(end - first) * halo->layer_bytes;
}

/* ---- The exchange ---- */

/* An edge and a halo for each side, of at most `depth` layers each. */
static char *staged(const pentad_halo *halo, int side, bool is_halo)
{
    return halo->staging + bytes_between(halo, 0, (2 * side + is_halo) * halo->depth);
}

pentad_halo pentad_halo_plan(pentad_call *call, const pentad_slab *slab, int64_t depth,
                             size_t layer_bytes)
{
    pentad_halo halo = {
        .slab = *slab, .depth = pentad_min(depth, slab->total), .layer_bytes = layer_bytes};
    const span before = halo_of(&halo, own_layers(&halo), BEFORE);
    const span after = halo_of(&halo, own_layers(&halo), AFTER);
    halo.before = before.end - before.first;
    halo.after = after.end - after.first;
    if (halo.before + halo.after > 0 && call->memory == PENTAD_DEVICE &&
        !call->ctx->transport.takes_device_memory)
        halo.staging =
            pentad_call_scratch_in(call, PENTAD_PINNED, halo.depth * 2 * SIDES, layer_bytes);
    return halo;
}

static void keep_first_failure(pentad_call *call, pentad_status status)
{
    if (call->status == PENTAD_OK || status == PENTAD_ERROR_TRANSPORT) call->status = status;
}

/* `edge` and `target` hold that side's edge_of() and halo_of(). */
static void trade_on_side(pentad_call *call, const pentad_halo *halo, int side, const char *edge,
                          char *target)
{
    pentad_context *ctx = call->ctx;
    const span offered = edge_of(halo, side), wanted = halo_of(halo, own_layers(halo), side);
    const int step = side == BEFORE ? -1 : 1;
    int64_t missing = wanted.end - wanted.first;

    /* The ranks whose layers we need are just those that need ours. */
    for (int peer = pentad_context_rank(ctx) + step; missing > 0; peer += step) {
        const span in = overlap(wanted, held_by(halo, peer));
        const span out = overlap(offered, halo_of(halo, held_by(halo, peer), SIDES - 1 - side));
        if (in.first == in.end) continue;
        keep_first_failure(
            call,
            pentad_ranks_receive(ctx, peer, target + bytes_between(halo, wanted.first, in.first),
                                 bytes_between(halo, in.first, in.end)));
        keep_first_failure(
            call, pentad_ranks_send(ctx, peer, edge + bytes_between(halo, offered.first, out.first),
                                    bytes_between(halo, out.first, out.end)));
        missing -= in.end - in.first;
    }
}

pentad_halo_ends pentad_halo_edges(const pentad_halo *halo, const void *own)
{
    const size_t inside = bytes_between(halo, 0, pentad_max(halo->slab.layers - halo->depth, 0));
    return (pentad_halo_ends){{(void *)own, inside ? (char *)own + inside : (void *)own}};
}

void pentad_halo_begin(pentad_call *call, pentad_halo *halo, pentad_halo_ends edges,
                       pentad_halo_ends targets)
{
    halo->targets = targets;
    if (halo->before + halo->after == 0) return;

    /* The transport knows nothing of the stream. */
    if (call->status == PENTAD_OK && call->memory == PENTAD_DEVICE)
        call->status = pentad_wait(call->ctx);
    for (int side = BEFORE; side < SIDES; side++) {
        const span layers = edge_of(halo, side);
        const char *edge = edges.at[side];
        if (halo->staging && call->status == PENTAD_OK)
            call->status =
                pentad_copy_bytes(call->ctx, edge, PENTAD_DEVICE, staged(halo, side, false),
                                  PENTAD_PINNED, bytes_between(halo, layers.first, layers.end));
        trade_on_side(call, halo, side, halo->staging ? staged(halo, side, false) : edge,
                      halo->staging ? staged(halo, side, true) : targets.at[side]);
    }
}

void pentad_halo_finish(pentad_call *call, const pentad_halo *halo)
{
    keep_first_failure(call, pentad_ranks_wait(call->ctx));
    for (int side = BEFORE; side < SIDES && halo->staging && call->status == PENTAD_OK; side++)
        call->status = pentad_copy_bytes(
            call->ctx, staged(halo, side, true), PENTAD_PINNED, halo->targets.at[side],
            PENTAD_DEVICE, bytes_between(halo, 0, side == BEFORE ? halo->before : halo->after));
    call->must_wait |= halo->staging != NULL;
}
