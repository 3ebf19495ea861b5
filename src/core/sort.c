/* The radix sort on the host. Each task counts the digits of its stretch, and then deals it out. */
#include "core/sort.h"

#include <string.h>

#include "core/parallel.h"

enum { STRETCH = 16 * SORT_TILE };

typedef struct sort_pass {
    const pentad_sorting *sorting;
    int shift;
} sort_pass;

static int32_t *tallies_at(const pentad_sorting *sorting, int64_t item)
{
    return sorting->tallies + item / STRETCH * SORT_DIGITS;
}

static void count_digits(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const sort_pass pass = *(const sort_pass *)user;
    const uint64_t *keys = pass.sorting->items.keys;
    int32_t *tallies = tallies_at(pass.sorting, begin);
    memset(tallies, 0, SORT_DIGITS * sizeof *tallies);
    for (int64_t k = begin; k < end; k++) tallies[pentad_sort_digit(keys[k], pass.shift)]++;
}

static void turn_counts_to_places(const pentad_sorting *sorting)
{
    int32_t place = 0;
    for (int digit = 0; digit < SORT_DIGITS; digit++)
        for (int64_t begin = 0; begin < sorting->count; begin += STRETCH) {
            const int32_t count = tallies_at(sorting, begin)[digit];
            tallies_at(sorting, begin)[digit] = place;
            place += count;
        }
}

static void deal_out(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const sort_pass pass = *(const sort_pass *)user;
    const pentad_keyed from = pass.sorting->items, to = pass.sorting->spare;
    int32_t *places = tallies_at(pass.sorting, begin);
    for (int64_t k = begin; k < end; k++) {
        const int32_t place = places[pentad_sort_digit(from.keys[k], pass.shift)]++;
        to.keys[place] = from.keys[k];
        if (to.values) to.values[place] = from.values[k];
    }
}

static pentad_keyed borrow_items(pentad_call *call, int64_t count, bool has_values)
{
    pentad_keyed items = {.keys = pentad_call_scratch(call, count, sizeof *items.keys)};
    if (has_values || call->memory == PENTAD_DEVICE)
        items.values = pentad_call_scratch(call, count, sizeof *items.values);
    return items;
}

pentad_sorting pentad_call_sorting(pentad_call *call, int64_t count, bool has_values)
{
    if (call->status == PENTAD_OK && count > INT32_MAX)
        call->status = pentad_fail(PENTAD_ERROR_MEMORY, "over 2^31 items cannot be sorted");
    pentad_sorting sorting = {.count = count, .items = borrow_items(call, count, has_values)};
    sorting.spare = borrow_items(call, count, has_values);
    sorting.tallies =
        pentad_call_scratch(call, pentad_sort_tallies(count), sizeof *sorting.tallies);
    return sorting;
}

pentad_status pentad_sort(pentad_context *ctx, pentad_backend backend, pentad_sorting *sorting,
                          int bits)
{
#ifdef PENTAD_HAVE_CUDA
    if (backend == PENTAD_BACKEND_CUDA) return pentad_gpu_sort(ctx, sorting, bits);
#else
    (void)backend;
#endif
    for (sort_pass pass = {sorting, 0}; pass.shift < bits; pass.shift += SORT_DIGIT_BITS) {
        pentad_parallel_for(ctx, sorting->count, STRETCH, count_digits, &pass);
        turn_counts_to_places(sorting);
        pentad_parallel_for(ctx, sorting->count, STRETCH, deal_out, &pass);
        pentad_swap_with_spare(sorting);
    }
    return PENTAD_OK;
}
