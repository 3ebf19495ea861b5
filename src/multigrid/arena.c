#include "multigrid/arena.h"

/* The gap also keeps arrays whose size is a power of two out of each other's cache sets. */
enum { ALIGNMENT = 256, GAP = 3 * ALIGNMENT, EXPECTED_ARRAYS = 32 };

typedef struct arena_chunk {
    struct arena_chunk *next;
    pentad_buffer buffer;
    size_t used;
} arena_chunk;

static arena_chunk *chunk_with_room(pentad_call *call, arena *from, size_t bytes)
{
    if (call->status != PENTAD_OK) return NULL;
    arena_chunk **chunk = &from->chunks;
    for (; *chunk; chunk = &(*chunk)->next)
        if ((*chunk)->used + bytes <= (*chunk)->buffer.bytes) return *chunk;

    *chunk = pentad_calloc(1, sizeof **chunk);
    if (!*chunk) {
        call->status = pentad_fail(PENTAD_ERROR_MEMORY, "no memory for a multigrid hierarchy");
        return NULL;
    }
    (*chunk)->used = GAP;
    call->status = pentad_buffer_reserve(
        call->ctx, call->memory, GAP + pentad_max((int64_t)bytes, (int64_t)from->least_chunk), 1,
        &(*chunk)->buffer);
    return call->status == PENTAD_OK ? *chunk : NULL;
}

void *pentad_arena_take(pentad_call *call, arena *from, int64_t count, size_t size)
{
    const size_t bytes = (size_t)pentad_round_up(count * (int64_t)size, ALIGNMENT) + GAP;
    arena_chunk *chunk = chunk_with_room(call, from, bytes);
    if (!chunk) return NULL;
    char *array = (char *)chunk->buffer.data + chunk->used;
    chunk->used += bytes;
    return array;
}

void pentad_arena_expect(pentad_call *call, arena *from, int64_t bytes)
{
    chunk_with_room(call, from, (size_t)bytes + (size_t)EXPECTED_ARRAYS * (GAP + ALIGNMENT));
}

void pentad_arena_rewind(arena *whole)
{
    for (arena_chunk *chunk = whole->chunks; chunk; chunk = chunk->next) chunk->used = GAP;
}

void pentad_arena_release(pentad_context *ctx, arena *whole)
{
    while (whole->chunks) {
        arena_chunk *chunk = whole->chunks;
        whole->chunks = chunk->next;
        pentad_buffer_release(ctx, &chunk->buffer);
        pentad_free(chunk);
    }
}
