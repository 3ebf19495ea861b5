#include "core/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/array.h"
#include "core/gpu.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, STAGGERS = 16, STAGGER_BYTES = 21 * 256 };

void *pentad_calloc(size_t count, size_t size)
{
    return calloc(count, size);
}

void pentad_free(void *pointer)
{
    free(pointer);
}

static bool is_large(size_t bytes)
{
    return bytes >= (size_t)2 * HUGE_PAGE;
}

/*
 * Large blocks lie in huge pages, each a different way in. Arrays at one offset would compete for
 * cache sets, and the processor would take a store to one for a store to the other.
 */
static pentad_status allocate_on_host(pentad_context *ctx, size_t bytes, void **data)
{
    const size_t offset = is_large(bytes) ? ctx->large_blocks++ % STAGGERS * STAGGER_BYTES : 0;
    void *block;
    if (posix_memalign(&block, is_large(bytes) ? HUGE_PAGE : CACHE_LINE, offset + bytes) != 0)
        return pentad_fail(PENTAD_ERROR_MEMORY, "the job needs another %.3g GB, and memory is full",
                           (double)bytes / 1e9);
    if (is_large(bytes)) madvise(block, offset + bytes, MADV_HUGEPAGE);
    *data = (char *)block + offset;
    return PENTAD_OK;
}

static void free_on_host(void *data, size_t bytes)
{
    free((char *)data - (is_large(bytes) ? (uintptr_t)data % HUGE_PAGE : 0));
}

/* Only whole huge pages, so that none is split. */
void pentad_discard_pages(void *data, size_t bytes)
{
    const size_t lead = -(uintptr_t)data % HUGE_PAGE;
    if (bytes > lead)
        madvise((char *)data + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_DONTNEED);
}

static pentad_status allocate_with_cuda(pentad_context *ctx, pentad_memory memory, size_t bytes,
                                        void **data)
{
    int previous;
    PENTAD_TRY(pentad_gpu_enter(ctx, &previous));
    const pentad_status status = ctx->gpu->allocate(memory, bytes, data);
    ctx->gpu->leave(previous);
    return status;
}

static pentad_status allocate(pentad_context *ctx, pentad_memory memory, size_t bytes, void **data)
{
    const size_t host_bytes = ctx->held_bytes[PENTAD_HOST] + ctx->held_bytes[PENTAD_PINNED] + bytes;
    if (memory != PENTAD_DEVICE && host_bytes > pentad_host_memory())
        return pentad_fail(PENTAD_ERROR_MEMORY,
                           "the job needs %.1f GB of memory, and this machine has %.1f GB",
                           (double)host_bytes / 1e9, (double)pentad_host_memory() / 1e9);
    return memory == PENTAD_HOST ? allocate_on_host(ctx, bytes, data)
                                 : allocate_with_cuda(ctx, memory, bytes, data);
}

void pentad_release_idle_scratch(pentad_context *ctx)
{
    for (size_t memory = 0; memory < PENTAD_LENGTH(ctx->scratch); memory++)
        for (int slot = ctx->scratch[memory].used; slot < PENTAD_SCRATCH_SLOTS; slot++)
            pentad_buffer_release(ctx, &ctx->scratch[memory].slots[slot]);
}

/* Even an empty buffer has an address. */
static size_t padded(size_t bytes)
{
    return bytes ? bytes : 1;
}

pentad_status pentad_buffer_reserve(pentad_context *ctx, pentad_memory memory, int64_t count,
                                    size_t size, pentad_buffer *buffer)
{
    int64_t product;
    if (count < 0 || __builtin_mul_overflow(count, size, &product))
        return pentad_fail(PENTAD_ERROR_MEMORY,
                           "%" PRId64 " items of %zu bytes are too many for any memory", count,
                           size);
    const size_t bytes = padded((size_t)product);
    if (buffer->data && buffer->memory == memory && buffer->bytes >= bytes) return PENTAD_OK;
    pentad_buffer_release(ctx, buffer);

    void *data = NULL;
    pentad_status status = allocate(ctx, memory, bytes, &data);
    if (status == PENTAD_ERROR_MEMORY) {
        pentad_release_idle_scratch(ctx);
        status = allocate(ctx, memory, bytes, &data);
    }
    PENTAD_TRY(status);
    *buffer = (pentad_buffer){data, bytes, memory};

    ctx->held_bytes[memory] += bytes;
    size_t held = 0;
    for (size_t k = 0; k < PENTAD_LENGTH(ctx->held_bytes); k++) held += ctx->held_bytes[k];
    if (held > ctx->peak_bytes) ctx->peak_bytes = held;
    return PENTAD_OK;
}

void pentad_buffer_release(pentad_context *ctx, pentad_buffer *buffer)
{
    if (!buffer->data) return;
    if (buffer->memory == PENTAD_HOST)
        free_on_host(buffer->data, buffer->bytes);
    else
        ctx->gpu->release(buffer->memory, buffer->data);
    ctx->held_bytes[buffer->memory] -= buffer->bytes;
    *buffer = (pentad_buffer){0};
}

pentad_status pentad_zero_bytes(pentad_context *ctx, void *data, pentad_memory memory, size_t bytes)
{
    if (bytes == 0) return PENTAD_OK;
    if (memory != PENTAD_DEVICE) {
        memset(data, 0, bytes);
        return PENTAD_OK;
    }
    int previous;
    PENTAD_TRY(pentad_gpu_enter(ctx, &previous));
    const pentad_status status = ctx->gpu->zero(ctx, data, bytes);
    ctx->gpu->leave(previous);
    return status;
}

pentad_status pentad_copy_bytes(pentad_context *ctx, const void *from, pentad_memory from_memory,
                                void *to, pentad_memory to_memory, size_t bytes)
{
    if (bytes == 0) return PENTAD_OK;
    if (from_memory != PENTAD_DEVICE && to_memory != PENTAD_DEVICE) {
        memcpy(to, from, bytes);
        return PENTAD_OK;
    }
    int previous;
    PENTAD_TRY(pentad_gpu_enter(ctx, &previous));
    pentad_status status = ctx->gpu->copy(ctx, from, to, bytes);
    if (status == PENTAD_OK && to_memory != PENTAD_DEVICE) status = ctx->gpu->wait(ctx);
    ctx->gpu->leave(previous);
    return status;
}

pentad_status pentad_array_alloc(pentad_context *ctx, pentad_memory memory, pentad_type type,
                                 int rank, const int64_t *shape, pentad_array *out)
{
    PENTAD_REQUIRE(out);
    *out = pentad_array_view(NULL, type, rank, shape);
    out->memory = memory;
    PENTAD_REQUIRE(ctx);
    if (rank > 0) PENTAD_REQUIRE(shape);
    PENTAD_TRY(pentad_check_extent(out, "the array", PENTAD_ALL_TYPES));

    pentad_buffer buffer = {0};
    PENTAD_TRY(pentad_buffer_reserve(ctx, memory, pentad_array_count(out), pentad_type_size(type),
                                     &buffer));
    out->data = buffer.data;
    return PENTAD_OK;
}

void pentad_array_free(pentad_context *ctx, pentad_array *array)
{
    if (!ctx || !array) return;
    const size_t bytes = (size_t)pentad_array_count(array) * pentad_type_size(array->type);
    pentad_buffer_release(ctx, &(pentad_buffer){array->data, padded(bytes), array->memory});
    array->data = NULL;
}
