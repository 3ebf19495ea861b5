/* What the core's C code asks of CUDA. Nothing here is reachable until a GPU has started. */
#ifndef PENTAD_CORE_GPU_H
#define PENTAD_CORE_GPU_H

#include "core/context.h"
#include "core/convert.h"

PENTAD_BEGIN_C

/* Staged pieces take turns in sets of buffers: one goes up, one is worked on, one comes down. */
#define PENTAD_PIECE_SLOTS 3

/* Work is ordered on the context's stream, and lies between enter() and leave(). */
struct pentad_gpu {
    /* Makes the context's device current, and gives the one to go back to, or -1. */
    pentad_status (*enter)(const pentad_context *ctx, int *previous);
    void (*leave)(int previous);
    void (*stop)(pentad_context *ctx);

    pentad_status (*allocate)(pentad_memory memory, size_t bytes, void **data);
    void (*release)(pentad_memory memory, void *data);

    pentad_status (*zero)(const pentad_context *ctx, void *data, size_t bytes);
    pentad_status (*copy)(const pentad_context *ctx, const void *from, void *to, size_t bytes);
    pentad_status (*convert)(const pentad_context *ctx, const pentad_conversion *conversion);

    /* Also reports one fault in the data, and leaves any others for later waits. */
    pentad_status (*wait)(const pentad_context *ctx);

    /* Waits after a failure, whose message stays, and forgets all faults but those `kept`. */
    void (*drain)(const pentad_context *ctx, unsigned kept);

    /* Marks the end of the work on the stream. The next enter() has its own stream wait for it. */
    pentad_status (*release_stream)(const pentad_context *ctx);

    pentad_status (*start_timer)(const pentad_context *ctx);
    pentad_status (*stop_timer)(const pentad_context *ctx, double *seconds);

    /* An upload runs beside the stream, whose later work waits for it. */
    pentad_status (*upload)(const pentad_context *ctx, const void *from, void *to, size_t bytes);

    /* A slot is done when the stream reaches its mark, and its downloads have run from there. */
    pentad_status (*mark_slot)(const pentad_context *ctx, int slot);
    pentad_status (*download)(const pentad_context *ctx, int slot, const void *from, void *to,
                              size_t bytes);
    pentad_status (*await_slot)(const pentad_context *ctx, int slot);

    const void *zero_byte;   /* On the device. */
    unsigned watched_faults; /* A bit for each kind that a kernel may have raised. */
};

/* Fills the context's `gpu` and `gpu_info`. */
pentad_status pentad_gpu_start(pentad_context *ctx);

/* Starts the GPU if need be, and enters it. */
pentad_status pentad_gpu_enter(pentad_context *ctx, int *previous);

/* The toolkit's version, or 0. */
int pentad_gpu_toolkit(void);

/* Fails if there are none. */
pentad_status pentad_gpu_count(int *count);
pentad_status pentad_gpu_describe(int device, pentad_gpu_info *info);

pentad_status pentad_gpu_convert(const pentad_context *ctx, const pentad_conversion *conversion);

PENTAD_END_C

#endif
