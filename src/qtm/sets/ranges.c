#include "qtm/sets/ranges.h"

#include "qtm/answers.h"

void pentad_qtm_add_range(pentad_call *call, qtm_list *ranges, uint64_t begin, uint64_t end)
{
    if (begin >= end) return;
    qtm_range *items = LIST_ITEMS(qtm_range, ranges);
    if (ranges->count > 0 && items[ranges->count - 1].end == begin)
        items[ranges->count - 1].end = end;
    else
        LIST_PUSH(call, qtm_range, ranges, begin, end);
}

void pentad_qtm_add_cell(pentad_call *call, qtm_list *ranges, uint64_t cell)
{
    const qtm_range range = range_of(cell);
    pentad_qtm_add_range(call, ranges, range.begin, range.end);
}

/* Which end belongs to which beginning does not matter to a union, so each are sorted apart. */
void pentad_qtm_tidy_ranges(pentad_call *call, qtm_list *ranges)
{
    const int64_t count = ranges->count;
    qtm_range *items = LIST_ITEMS(qtm_range, ranges);
    qtm_list bounds = {0};
    uint64_t *begins = pentad_qtm_list_extend(call, &bounds, 2 * count, sizeof *begins);
    if (!begins) return;
    uint64_t *ends = begins + count;
    for (int64_t k = 0; k < count; k++) {
        begins[k] = items[k].begin;
        ends[k] = items[k].end;
    }
    pentad_qtm_sort_words(call, begins, count);
    pentad_qtm_sort_words(call, ends, count);

    ranges->count = 0;
    for (int64_t k = 0; k < count; k++) {
        if (k == 0 || begins[k] > ends[k - 1]) items[ranges->count++].begin = begins[k];
        items[ranges->count - 1].end = ends[k];
    }
    pentad_qtm_list_release(call->ctx, &bounds);
}

/* Bounds alternate between beginnings and ends, so after an odd number a list is open. */
static uint64_t bound_at(const qtm_list *ranges, int64_t passed)
{
    if (passed == 2 * ranges->count) return UINT64_MAX;
    const qtm_range range = LIST_ITEMS(qtm_range, ranges)[passed / 2];
    return passed % 2 ? range.end : range.begin;
}

void pentad_qtm_combine_ranges(pentad_call *call, const qtm_list *a, const qtm_list *b,
                               qtm_combination kept, qtm_list *out)
{
    int64_t passed_a = 0, passed_b = 0;
    for (uint64_t at = 0;;) {
        const uint64_t next_a = bound_at(a, passed_a), next_b = bound_at(b, passed_b);
        const uint64_t next = next_a < next_b ? next_a : next_b;
        if (next == UINT64_MAX) return;
        if (kept >> (passed_a % 2 + 2 * (passed_b % 2)) & 1)
            pentad_qtm_add_range(call, out, at, next);
        passed_a += next_a == next;
        passed_b += next_b == next;
        at = next;
    }
}

int pentad_qtm_take_block(qtm_range *range, int level, uint64_t *position)
{
    const int aligned = pentad_trailing_zeros(range->begin | (uint64_t)1 << 2 * level) / 2;
    const int fitting = (63 - pentad_leading_zeros(range->end - range->begin)) / 2;
    const int height = (int)pentad_min(aligned, fitting);
    *position = range->begin >> 2 * height;
    range->begin += (uint64_t)1 << 2 * height;
    return level - height;
}
