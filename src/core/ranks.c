#include "core/ranks.h"

#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 512 };

int pentad_context_rank(const pentad_context *ctx)
{
    return ctx ? ctx->transport.rank : 0;
}

int pentad_context_ranks(const pentad_context *ctx)
{
    return pentad_has_other_ranks(ctx) ? ctx->transport.ranks : 1;
}

const pentad_transport *pentad_context_transport(const pentad_context *ctx)
{
    return ctx && ctx->transport.ranks > 0 ? &ctx->transport : NULL;
}

int64_t pentad_share_start(int64_t count, int rank, int ranks)
{
    if (rank >= ranks) return count;
    return rank <= 0 ? 0 : count / ranks * rank + pentad_min(rank, count % ranks);
}

pentad_status pentad_transport_fail(pentad_status status, const char *message)
{
    char copy[MESSAGE_BYTES]; /* It may be the last error itself. */
    snprintf(copy, sizeof copy, "%s", message ? message : "the transport failed");
    return pentad_fail(status, "%s", copy);
}

/* ---- Messages ---- */

/* Any other status would be taken to an agreement, which the other ranks may never reach. */
static pentad_status carried(pentad_status status)
{
    return status == PENTAD_OK ? PENTAD_OK : PENTAD_ERROR_TRANSPORT;
}

pentad_status pentad_ranks_combine(pentad_context *ctx, int64_t *values, int64_t count,
                                   pentad_combination how)
{
    if (!pentad_has_other_ranks(ctx)) return PENTAD_OK;
    return carried(ctx->transport.all_reduce(ctx->transport.user, values, count, how));
}

pentad_status pentad_ranks_gather(pentad_context *ctx, const void *own, size_t size, void *all)
{
    if (!pentad_has_other_ranks(ctx))
        return pentad_copy_bytes(ctx, own, PENTAD_HOST, all, PENTAD_HOST, size);
    return carried(ctx->transport.all_gather(ctx->transport.user, own, size, all));
}

pentad_status pentad_ranks_broadcast(pentad_context *ctx, int from, void *bytes, size_t size)
{
    if (!pentad_has_other_ranks(ctx)) return PENTAD_OK;
    return carried(ctx->transport.broadcast(ctx->transport.user, from, bytes, size));
}

pentad_status pentad_ranks_send(pentad_context *ctx, int to, const void *bytes, size_t size)
{
    ctx->has_transfers = true;
    return carried(ctx->transport.send(ctx->transport.user, to, bytes, size));
}

pentad_status pentad_ranks_receive(pentad_context *ctx, int from, void *bytes, size_t size)
{
    ctx->has_transfers = true;
    return carried(ctx->transport.receive(ctx->transport.user, from, bytes, size));
}

pentad_status pentad_ranks_wait(pentad_context *ctx)
{
    if (!ctx->has_transfers) return PENTAD_OK;
    ctx->has_transfers = false;
    return carried(ctx->transport.wait(ctx->transport.user));
}

/* ---- Agreements ---- */

/* FNV-1a. */
static int64_t hash_of(const void *bytes, size_t size)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t k = 0; k < size; k++)
        hash = (hash ^ ((const uint8_t *)bytes)[k]) * UINT64_C(0x100000001B3);
    return (int64_t)hash;
}

static pentad_status share_failure(pentad_context *ctx, int from, pentad_status status)
{
    struct {
        int32_t status;
        char message[MESSAGE_BYTES];
    } failure = {(int32_t)status, ""};

    snprintf(failure.message, sizeof failure.message, "%s", pentad_last_error());
    PENTAD_TRY(pentad_ranks_broadcast(ctx, from, &failure, sizeof failure));
    ctx->all_ranks_failed = true;
    return pentad_fail((pentad_status)failure.status, "%s", failure.message);
}

pentad_status pentad_ranks_match(pentad_context *ctx, pentad_status status, int64_t value,
                                 const char *what)
{
    if (!pentad_has_other_ranks(ctx) || ctx->all_ranks_failed || status == PENTAD_ERROR_TRANSPORT)
        return status;

    /* A true failure outranks a cancellation, which the caller may think harmless. */
    const int64_t ranks = ctx->transport.ranks;
    const int64_t turn = ctx->transport.rank + (status == PENTAD_ERROR_CANCELLED ? ranks : 0);
    const int64_t topic = hash_of(what, strlen(what));
    int64_t least[] = {status == PENTAD_OK ? INT64_MAX : turn, topic, ~topic, value, ~value};
    PENTAD_TRY(pentad_ranks_combine(ctx, least, PENTAD_LENGTH(least), PENTAD_COMBINE_MIN));
    if (least[0] != INT64_MAX) return share_failure(ctx, (int)(least[0] % ranks), status);
    const bool has_one_topic = least[1] == ~least[2];
    if (has_one_topic && least[3] == ~least[4]) return PENTAD_OK;
    ctx->all_ranks_failed = true;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "the ranks differ in %s; give them all the same",
                       has_one_topic ? what : "their calls");
}

pentad_status pentad_ranks_match_bytes(pentad_context *ctx, pentad_status status, const void *bytes,
                                       size_t size, const char *what)
{
    if (!pentad_has_other_ranks(ctx)) return status;
    return pentad_ranks_match(ctx, status, hash_of(bytes, size), what);
}
