#include "faults/pretend_gpu.h"

#include <stdlib.h>

#include "core/gpu.h"

static pentad_status enter(const pentad_context *ctx, int *previous)
{
    (void)ctx;
    *previous = -1;
    return PENTAD_OK;
}

static void leave(int previous)
{
    (void)previous;
}

static void stop(pentad_context *ctx)
{
    ctx->gpu = NULL;
}

static pentad_status allocate(pentad_memory memory, size_t bytes, void **data)
{
    (void)memory;
    if (posix_memalign(data, 256, bytes) == 0) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_MEMORY, "the pretended GPU is out of memory");
}

static void release(pentad_memory memory, void *data)
{
    (void)memory;
    free(data);
}

static pentad_status zero(const pentad_context *ctx, void *data, size_t bytes)
{
    (void)ctx;
    memset(data, 0, bytes);
    return PENTAD_OK;
}

static pentad_status copy(const pentad_context *ctx, const void *from, void *to, size_t bytes)
{
    (void)ctx;
    memcpy(to, from, bytes);
    return PENTAD_OK;
}

static pentad_status convert(const pentad_context *ctx, const pentad_conversion *conversion)
{
    (void)ctx;
    for (int64_t k = 0; k < conversion->count; k++)
        pentad_convert_run(conversion, pentad_locate_element(conversion, k));
    return PENTAD_OK;
}

static pentad_status is_done_already(const pentad_context *ctx)
{
    (void)ctx;
    return PENTAD_OK;
}

static void drain(const pentad_context *ctx, unsigned kept)
{
    (void)ctx, (void)kept;
}

void attach_pretend_gpu(pentad_context *ctx)
{
    static pentad_gpu gpu = {.enter = enter,
                             .leave = leave,
                             .stop = stop,
                             .allocate = allocate,
                             .release = release,
                             .zero = zero,
                             .copy = copy,
                             .convert = convert,
                             .wait = is_done_already,
                             .drain = drain,
                             .release_stream = is_done_already,
                             .zero_byte = ""};
    ctx->gpu = &gpu;
}
