/*
 * Stages a job piece by piece. For the GPU a host operand goes through three sets of pinned and
 * device buffers: while the stream works on one piece, the host's threads pack the next and the
 * link carries it up, and carries the results of the one before down.
 */
#include "core/array.h"
#include "core/call.h"
#include "core/gpu.h"

/* Of all staged operands together. The host's pieces should still be in cache when used. */
enum { HOST_PIECE_BYTES = 8 << 20, DEVICE_PIECE_BYTES = 32 << 20 };

/*
 * Host arrays that need no staging are cut only so that a callback can cancel. Each thread needs
 * many huge pages of a piece, or the threads queue to fault in the same ones.
 */
enum { WATCHED_BYTES_PER_THREAD = 32 << 20, MOST_WATCHED_THREADS = 16 };

typedef enum route {
    ROUTE_IN_PLACE,
    ROUTE_COPY,     /* By an ordinary copy into or out of `staged`. */
    ROUTE_LINK,     /* Over the link, straight from or to the caller's pinned memory. */
    ROUTE_PACK_LINK /* Over the link, by way of `pinned`. */
} route;

typedef struct stage {
    pentad_operand operand;
    route route;
    pentad_array staged[PENTAD_PIECE_SLOTS], pinned[PENTAD_PIECE_SLOTS];
} stage;

typedef struct pipeline {
    pentad_call *call;
    stage stages[PENTAD_MAX_OPERANDS];
    int stage_count;
    int64_t rows, piece_rows, pieces;
    bool uses_link;
} pipeline;

static route choose_route(const pentad_call *call, const pentad_operand *operand)
{
    const pentad_array *array = operand->array;
    if (!array || pentad_call_uses_in_place(call, array, operand->type)) return ROUTE_IN_PLACE;
    if (call->memory != PENTAD_DEVICE || array->memory == PENTAD_DEVICE) return ROUTE_COPY;
    const bool is_ready = array->memory == PENTAD_PINNED && array->type == operand->type &&
                          pentad_array_is_contiguous(array);
    return is_ready ? ROUTE_LINK : ROUTE_PACK_LINK;
}

static size_t bytes_of(const pentad_array *array)
{
    return (size_t)pentad_array_count(array) * pentad_type_size(array->type);
}

static int64_t watched_piece_bytes(const pentad_context *ctx)
{
    const bool is_shared = ctx->latest == PENTAD_BACKEND_CPU && !pentad_host_is_forked();
    return WATCHED_BYTES_PER_THREAD *
           pentad_min(is_shared ? ctx->threads : 1, MOST_WATCHED_THREADS);
}

static void plan_pieces(pipeline *p, int64_t row_multiple)
{
    int64_t staged_bytes = 0, all_bytes = 0; /* Of one row. */
    for (stage *s = p->stages; s < p->stages + p->stage_count; s++) {
        s->route = choose_route(p->call, &s->operand);
        p->uses_link |= s->route >= ROUTE_LINK;
        const int64_t bytes = pentad_array_count(s->operand.array) / p->rows *
                              (int64_t)pentad_type_size(s->operand.type);
        all_bytes += bytes;
        if (s->route != ROUTE_IN_PLACE) staged_bytes += bytes;
    }
    const bool on_device = p->call->memory == PENTAD_DEVICE;
    int64_t fitting = p->rows;
    if (staged_bytes > 0)
        fitting = (on_device ? DEVICE_PIECE_BYTES : HOST_PIECE_BYTES) / staged_bytes;
    else if (all_bytes > 0 && !on_device && p->call->ctx->progress)
        fitting = watched_piece_bytes(p->call->ctx) / all_bytes;
    if (fitting < p->rows) fitting -= fitting % row_multiple;
    p->piece_rows = pentad_min(p->rows, pentad_max(fitting, row_multiple));
    p->pieces = pentad_count_parts(p->rows, p->piece_rows, row_multiple);
}

static int64_t rows_in(const pipeline *p, int64_t piece)
{
    return piece + 1 < p->pieces ? p->piece_rows : p->rows - piece * p->piece_rows;
}

static void borrow_buffers(pipeline *p)
{
    pentad_call *call = p->call;
    const int64_t most_rows = pentad_max(p->piece_rows, rows_in(p, p->pieces - 1));
    for (stage *s = p->stages; s < p->stages + p->stage_count; s++) {
        if (s->route == ROUTE_IN_PLACE) continue;
        const pentad_array like = pentad_array_slice(s->operand.array, 0, 0, most_rows);
        for (int slot = 0; slot < PENTAD_PIECE_SLOTS; slot++) {
            if (slot > 0 && (s->route == ROUTE_COPY || slot >= p->pieces)) {
                s->staged[slot] = s->staged[0];
                continue;
            }
            s->staged[slot] = pentad_call_scratch_like(call, call->memory, &like, s->operand.type);
            if (s->route == ROUTE_PACK_LINK)
                s->pinned[slot] =
                    pentad_call_scratch_like(call, PENTAD_PINNED, &like, s->operand.type);
        }
    }
}

/* One piece of an operand, at each stop of its route. */
typedef struct stops {
    pentad_array callers, pinned, staged;
} stops;

static stops stops_of(const pipeline *p, const stage *s, int64_t piece)
{
    const int64_t first = piece * p->piece_rows, slot = piece % PENTAD_PIECE_SLOTS;
    const int64_t rows = rows_in(p, piece);
    const pentad_array callers = pentad_array_slice(s->operand.array, 0, first, rows);
    stops at = {callers, callers, callers};
    if (s->route == ROUTE_PACK_LINK) at.pinned = pentad_array_slice(&s->pinned[slot], 0, 0, rows);
    if (s->route != ROUTE_IN_PLACE) at.staged = pentad_array_slice(&s->staged[slot], 0, 0, rows);
    return at;
}

static void bring_input(pentad_call *call, route way, const stops *at)
{
    if (way == ROUTE_COPY) pentad_call_copy(call, &at->callers, &at->staged);
    if (way == ROUTE_PACK_LINK) pentad_call_copy(call, &at->callers, &at->pinned);
    if (way >= ROUTE_LINK && call->status == PENTAD_OK)
        call->status = call->ctx->gpu->upload(call->ctx, at->pinned.data, at->staged.data,
                                              bytes_of(&at->staged));
}

static void send_output(pentad_call *call, route way, const stops *at, int slot)
{
    if (way == ROUTE_COPY) pentad_call_copy(call, &at->staged, &at->callers);
    if (way >= ROUTE_LINK && call->status == PENTAD_OK)
        call->status = call->ctx->gpu->download(call->ctx, slot, at->staged.data, at->pinned.data,
                                                bytes_of(&at->staged));
}

static void start_piece(pipeline *p, int64_t index, pentad_piece_kernel kernel, void *user)
{
    pentad_call *call = p->call;
    pentad_piece piece = {.first = index * p->piece_rows, .rows = rows_in(p, index)};
    const int slot = (int)(index % PENTAD_PIECE_SLOTS);

    stops at[PENTAD_MAX_OPERANDS];
    for (int k = 0; k < p->stage_count; k++) {
        const stage *s = &p->stages[k];
        if (!s->operand.array) continue;
        at[k] = stops_of(p, s, index);
        piece.data[k] = at[k].staged.data;
        if (!s->operand.is_output) bring_input(call, s->route, &at[k]);
    }
    if (call->status == PENTAD_OK) call->status = kernel(call->ctx, &piece, user);
    if (p->uses_link && call->status == PENTAD_OK)
        call->status = call->ctx->gpu->mark_slot(call->ctx, slot);
    for (int k = 0; k < p->stage_count; k++)
        if (p->stages[k].operand.array && p->stages[k].operand.is_output)
            send_output(call, p->stages[k].route, &at[k], slot);
}

/* Waits for a piece and unpacks its outputs, which frees its slot. */
static void finish_piece(pipeline *p, int64_t index)
{
    pentad_call *call = p->call;
    if (index < 0 || !p->uses_link || call->status != PENTAD_OK) return;
    call->status = call->ctx->gpu->await_slot(call->ctx, (int)(index % PENTAD_PIECE_SLOTS));
    for (const stage *s = p->stages; s < p->stages + p->stage_count; s++) {
        if (s->route != ROUTE_PACK_LINK || !s->operand.is_output) continue;
        const stops at = stops_of(p, s, index);
        pentad_call_copy(call, &at.pinned, &at.callers);
    }
}

void pentad_call_in_pieces(pentad_call *call, const pentad_operand *operands, int operand_count,
                           int64_t row_multiple, pentad_piece_kernel kernel, void *user)
{
    pentad_context *ctx = call->ctx;
    pipeline p; /* Not zeroed: it is large, and small calls come this way too. */
    p.call = call;
    p.stage_count = operand_count;
    p.rows = 0;
    p.uses_link = false;
    for (int k = 0; k < operand_count; k++) {
        p.stages[k].operand = operands[k];
        if (operands[k].array) p.rows = operands[k].array->shape[0];
    }
    if (call->status != PENTAD_OK || p.rows == 0) return;
    plan_pieces(&p, pentad_max(row_multiple, 1));
    borrow_buffers(&p);

    /* Uploads run beside the stream, where earlier calls may still be using these buffers. */
    if (p.uses_link && call->status == PENTAD_OK) call->status = ctx->gpu->mark_slot(ctx, 0);
    if (p.uses_link && call->status == PENTAD_OK) call->status = ctx->gpu->await_slot(ctx, 0);
    call->must_wait |= p.uses_link;

    for (int64_t k = 0; k < p.pieces && call->status == PENTAD_OK; k++) {
        const double begin = (double)k / (double)p.pieces, end = (double)(k + 1) / (double)p.pieces;
        const pentad_span whole = pentad_narrow_progress(ctx, begin, end);
        start_piece(&p, k, kernel, user);
        ctx->progress_span = whole;
        finish_piece(&p, k + 1 - PENTAD_PIECE_SLOTS);
        if (p.pieces > 1 && call->status == PENTAD_OK)
            call->status = pentad_report_progress(ctx, end);
    }
    for (int64_t k = p.pieces + 1 - PENTAD_PIECE_SLOTS; k < p.pieces; k++) finish_piece(&p, k);
}
