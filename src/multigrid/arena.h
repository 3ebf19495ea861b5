/* Many arrays from few allocations, which are slow on a GPU. */
#ifndef PENTAD_MULTIGRID_ARENA_H
#define PENTAD_MULTIGRID_ARENA_H

#include "core/call.h"

PENTAD_BEGIN_C

/* All zeros is an empty one. */
typedef struct arena {
    struct arena_chunk *chunks;
    size_t least_chunk; /* In bytes. */
} arena;

/*
 * An array in the call's memory, aligned to 256 bytes, or NULL once the call has failed. A vector's
 * width beyond either end may be read.
 */
void *pentad_arena_take(pentad_call *call, arena *from, int64_t count, size_t size);

/* Makes room in one allocation for a few arrays that will have `bytes` in all. */
void pentad_arena_expect(pentad_call *call, arena *from, int64_t bytes);

/* Takes every array back, and keeps the memory. */
void pentad_arena_rewind(arena *whole);

void pentad_arena_release(pentad_context *ctx, arena *whole);

PENTAD_END_C

#define ARENA_TAKE(run, from, count, Type)                                                         \
    ((Type *)pentad_arena_take((run)->call, from, count, sizeof(Type)))

#endif
