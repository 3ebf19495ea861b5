#include "qtm/list.h"

#include <stdlib.h>
#include <string.h>

#include "core/sort.h"

enum { FIRST_BYTES = 256, FEWEST_FOR_RADIX_SORT = 512 };

size_t pentad_qtm_list_limit(void)
{
    return (size_t)pentad_min((int64_t)(pentad_host_memory() / 4), 8 * (int64_t)INT32_MAX);
}

static pentad_status make_room(pentad_context *ctx, qtm_list *list, size_t used, size_t needed)
{
    const bool is_large = needed > (size_t)1 << 24; /* To ask for the limit is slow. */
    const size_t limit = is_large ? pentad_qtm_list_limit() : SIZE_MAX;
    if (needed > limit)
        return pentad_fail(PENTAD_ERROR_MEMORY,
                           "a list of ranges or edges would outgrow %.1f GB; use a coarser level",
                           (double)limit / 1e9);
    const size_t roomy = needed + used + FIRST_BYTES;
    pentad_buffer larger = {0};
    PENTAD_TRY(pentad_buffer_reserve(ctx, PENTAD_HOST, 1, roomy < limit ? roomy : limit, &larger));
    if (list->buffer.data) memcpy(larger.data, list->buffer.data, used);
    pentad_buffer_release(ctx, &list->buffer);
    list->buffer = larger;
    return PENTAD_OK;
}

void *pentad_qtm_list_extend(pentad_call *call, qtm_list *list, int64_t count, size_t size)
{
    const size_t used = (size_t)list->count * size, needed = used + (size_t)count * size;
    if (call->status == PENTAD_OK && (needed > list->buffer.bytes || !list->buffer.data))
        call->status = make_room(call->ctx, list, used, needed);
    if (call->status != PENTAD_OK) return NULL;
    list->count += count;
    return (char *)list->buffer.data + used;
}

void pentad_qtm_list_release(pentad_context *ctx, qtm_list *list)
{
    pentad_buffer_release(ctx, &list->buffer);
    list->count = 0;
}

static int compare_words(const void *a, const void *b)
{
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* `varying` has the bits that are set in any word. Zeros at either end need no pass. */
static pentad_status sort_by_radix(pentad_context *ctx, uint64_t *words, int64_t count,
                                   uint64_t varying)
{
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    pentad_sorting sorting = pentad_call_sorting(&call, count, false);
    if (call.status == PENTAD_OK) {
        const int shift = pentad_trailing_zeros(varying);
        for (int64_t k = 0; k < count; k++) sorting.items.keys[k] = words[k] >> shift;
        call.status = pentad_sort(ctx, PENTAD_BACKEND_CPU, &sorting,
                                  64 - pentad_leading_zeros(varying) - shift);
        for (int64_t k = 0; k < count; k++) words[k] = sorting.items.keys[k] << shift;
    }
    return pentad_call_end(&call);
}

static pentad_status sort_on_device(pentad_context *ctx, uint64_t *words, int64_t count)
{
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_DEVICE);
    pentad_sorting sorting = pentad_call_sorting(&call, count, false);
    const size_t bytes = (size_t)count * sizeof *words;
    if (call.status == PENTAD_OK)
        call.status =
            pentad_copy_bytes(ctx, words, PENTAD_DEVICE, sorting.items.keys, PENTAD_DEVICE, bytes);
    if (call.status == PENTAD_OK) call.status = pentad_sort(ctx, PENTAD_BACKEND_CUDA, &sorting, 64);
    if (call.status == PENTAD_OK)
        call.status =
            pentad_copy_bytes(ctx, sorting.items.keys, PENTAD_DEVICE, words, PENTAD_DEVICE, bytes);
    return pentad_call_end(&call);
}

void pentad_qtm_sort_words(pentad_call *call, uint64_t *words, int64_t count)
{
    if (call->status != PENTAD_OK) return;
    if (call->memory == PENTAD_DEVICE) {
        call->status = sort_on_device(call->ctx, words, count);
        return;
    }
    bool is_sorted = true;
    uint64_t varying = 0;
    for (int64_t k = 0; k < count; k++) {
        is_sorted &= k == 0 || words[k - 1] <= words[k];
        varying |= words[k];
    }
    if (is_sorted) return;
    if (count < FEWEST_FOR_RADIX_SORT)
        qsort(words, (size_t)count, sizeof *words, compare_words);
    else
        call->status = sort_by_radix(call->ctx, words, count, varying);
}
