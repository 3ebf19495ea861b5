/* A stable radix sort of 64-bit keys that carry a number each, and the running sums behind it. */
#ifndef PENTAD_CORE_SORT_H
#define PENTAD_CORE_SORT_H

#include "core/call.h"

PENTAD_BEGIN_C

enum { SORT_DIGIT_BITS = 8, SORT_DIGITS = 1 << SORT_DIGIT_BITS, SORT_TILE = 2048 };

typedef struct pentad_keyed {
    uint64_t *keys;
    int32_t *values; /* On the host, NULL to sort keys alone. */
} pentad_keyed;

/* Fewer than 2^31 items, in the back end's memory. A pass moves them to `spare`, and swaps. */
typedef struct pentad_sorting {
    int64_t count;
    pentad_keyed items, spare;
    int32_t *tallies; /* pentad_sort_tallies() long. */
} pentad_sorting;

PENTAD_INLINE int64_t pentad_sort_tallies(int64_t count)
{
    return SORT_DIGITS * (pentad_ceil_div(count, SORT_TILE) + 1);
}

PENTAD_INLINE int pentad_sort_digit(uint64_t key, int shift)
{
    return (int)(key >> shift) & (SORT_DIGITS - 1);
}

static inline void pentad_swap_with_spare(pentad_sorting *sorting)
{
    const pentad_keyed items = sorting->items;
    sorting->items = sorting->spare;
    sorting->spare = items;
}

/* In the call's work space, with undefined items. The GPU has room for values in any case. */
pentad_sorting pentad_call_sorting(pentad_call *call, int64_t count, bool has_values);

/* By keys that are below 2^bits. */
pentad_status pentad_sort(pentad_context *ctx, pentad_backend backend, pentad_sorting *sorting,
                          int bits);

/* ---- Only in a build with CUDA ---- */

pentad_status pentad_gpu_sort(pentad_context *ctx, pentad_sorting *sorting, int bits);

/* Makes each count the sum of those before it in its row, and gives each row's total. */
pentad_status pentad_gpu_scan_rows(pentad_context *ctx, int32_t *counts, int rows, int64_t length,
                                   int32_t *totals);

PENTAD_END_C

#endif
