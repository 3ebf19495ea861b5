/*
 * What an engine needs for a collective call. On an ordinary context none of it communicates.
 *
 * No rank may be left waiting for one that has failed. So every stretch of messages follows an
 * agreement and holds nothing that can stop one rank alone, and the public call ends with
 * pentad_ranks_conclude(). A rank that fails anywhere goes straight there, and its agreement meets
 * whichever one the others reach next.
 */
#ifndef PENTAD_CORE_RANKS_H
#define PENTAD_CORE_RANKS_H

#include "core/context.h"

PENTAD_BEGIN_C

static inline bool pentad_has_other_ranks(const pentad_context *ctx)
{
    return ctx && ctx->transport.ranks > 1;
}

/*
 * An agreement gives every rank the status and message of the first that failed, if any did. This
 * one also fails unless all have the same `value`, which `what` names. Ranks that bring different
 * names have taken different paths, and fail too.
 */
pentad_status pentad_ranks_match(pentad_context *ctx, pentad_status status, int64_t value,
                                 const char *what);

/* The same for a few bytes, by their hash. */
pentad_status pentad_ranks_match_bytes(pentad_context *ctx, pentad_status status, const void *bytes,
                                       size_t size, const char *what);

static inline pentad_status pentad_ranks_agree(pentad_context *ctx, pentad_status status)
{
    const pentad_status agreed = pentad_ranks_match(ctx, status, 0, "a call's course");
    return agreed != PENTAD_OK ? agreed : status; /* Which is OK, as a checker can then see. */
}

/* Ends a public call with an agreement, unless one in it has failed. `ctx` may be NULL. */
static inline pentad_status pentad_ranks_conclude(pentad_context *ctx, pentad_status status)
{
    const pentad_status agreed = pentad_ranks_match(ctx, status, 0, "a call's end");
    if (ctx) ctx->all_ranks_failed = false;
    return agreed != PENTAD_OK ? agreed : status;
}

/* ---- Messages. As in pentad_transport, and in host memory unless that takes the device's. ---- */

pentad_status pentad_ranks_combine(pentad_context *ctx, int64_t *values, int64_t count,
                                   pentad_combination how);
pentad_status pentad_ranks_gather(pentad_context *ctx, const void *own, size_t size, void *all);
pentad_status pentad_ranks_broadcast(pentad_context *ctx, int from, void *bytes, size_t size);

/* Until the wait, pentad_parallel_for_watched() keeps these moving. */
pentad_status pentad_ranks_send(pentad_context *ctx, int to, const void *bytes, size_t size);
pentad_status pentad_ranks_receive(pentad_context *ctx, int from, void *bytes, size_t size);
pentad_status pentad_ranks_wait(pentad_context *ctx);

PENTAD_END_C

#endif
