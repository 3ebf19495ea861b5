/* Sets of cells, against bitmaps of all the cells of one level. */
#include <string.h>

#include "calls.h"

enum { LEVEL = 4, CELLS = 8 << 2 * LEVEL, ANY = PENTAD_QTM_ANY_LEVEL };

/* By position among the native ids of LEVEL. */
typedef struct bitmap {
    bool has[CELLS];
} bitmap;

static int64_t cell_at(int64_t position, int level)
{
    return (2 * position + 1) << (58 - 2 * level);
}

static int64_t respelled(int64_t cell, pentad_qtm_ids ids)
{
    return spelled(triangle_of_id(cell, pentad_qtm_cell_level(cell), PENTAD_QTM_IDS_NATIVE), ids);
}

static bool holds(const bitmap *b, int64_t position, int level)
{
    const int shift = 2 * (LEVEL - level);
    if (shift < 0) return b->has[position >> -shift];
    return !memchr(b->has + (position << shift), false, (size_t)1 << shift);
}

static pentad_qtm_set *set_of(pentad_context *ctx, const int64_t *cells, int64_t count)
{
    const pentad_array array = pentad_vector(cells, PENTAD_INT64, count);
    pentad_qtm_set *set;
    assert_ok(pentad_qtm_set_from_cells(ctx, &array, ANY, NULL, &set));
    return set;
}

/* From cells of mixed levels that repeat and nest, and some that are no cell. */
static pentad_qtm_set *random_set(pentad_context *ctx, int64_t count, pentad_qtm_ids ids, bitmap *b)
{
    const int level = ids == PENTAD_QTM_IDS_ROW_MAJOR ? LEVEL : ANY;
    int64_t *cells = test_memory(count, sizeof *cells);
    *b = (bitmap){0};
    for (int64_t i = 0; i < count; i++) {
        const int own =
            level == ANY && i % 16 == 0 ? (int)(random_bits() % LEVEL) + (count > 99) : LEVEL;
        const int64_t position = (int64_t)(random_bits() % (8U << 2 * own));
        const int shift = 2 * (LEVEL - own);
        cells[i] = i % 9 == 8 ? pentad_qtm_no_cell(ids) : respelled(cell_at(position, own), ids);
        if (i % 9 != 8) memset(b->has + (position << shift), true, (size_t)1 << shift);
    }
    const pentad_qtm_options options = options_for(ids);
    const pentad_array host = pentad_vector(cells, PENTAD_INT64, count);
    const laid_array laid = lay_out(ctx, &host, random_bits() % LAYOUTS);
    pentad_qtm_set *set;
    assert_ok(pentad_qtm_set_from_cells(ctx, &laid.view, level, &options, &set));
    return set;
}

/* Its compact form is just the cells that the bitmap holds whole, but not their parents. */
static void assert_set_is(pentad_context *ctx, const pentad_qtm_set *set, const bitmap *b)
{
    pentad_array compact;
    assert_ok(pentad_qtm_set_compact(set, NULL, &compact));
    const int64_t *cells = copy_to_host(ctx, &compact).data;
    pentad_array_free(ctx, &compact);
    int64_t count = 0, covered = 0;
    int finest = 0;
    for (int64_t at = 0; at < CELLS; at++) {
        if (!b->has[at]) continue;
        int level = LEVEL;
        while (level > 0 && holds(b, at >> 2 * (LEVEL - level + 1), level - 1)) level--;
        assert_true(count < compact.shape[0]);
        assert_int_equal(cells[count++], cell_at(at >> 2 * (LEVEL - level), level));
        at += (1 << 2 * (LEVEL - level)) - 1;
        covered += 1 << 2 * (LEVEL - level);
        if (level > finest) finest = level;
    }
    assert_int_equal(compact.shape[0], count);
    assert_int_equal(pentad_qtm_set_level(set), finest);
    assert_int_equal(pentad_qtm_set_count(set, LEVEL), covered);
    assert_int_equal(pentad_qtm_set_count(set, 29), covered << 2 * (29 - LEVEL));
    assert_int_equal(pentad_qtm_set_count(set, finest - 1), -1);
}

static const int64_t sizes[] = {0, 1, 2, 17, 300, 2001, 9000};

static void unions_intersections_and_differences_are_those_of_bitmaps(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < LENGTH(sizes) * LENGTH(sizes); k++) {
        bitmap a, b, expected[3];
        pentad_qtm_set *sets[5] = {
            [3] = random_set(ctx, sizes[k / LENGTH(sizes)], all_spellings[k % 5], &a),
            [4] = random_set(ctx, sizes[k % LENGTH(sizes)], PENTAD_QTM_IDS_NATIVE, &b)};
        assert_set_is(ctx, sets[3], &a);
        assert_ok(pentad_qtm_set_union(sets[3], sets[4], &sets[0]));
        assert_ok(pentad_qtm_set_intersection(sets[3], sets[4], &sets[1]));
        assert_ok(pentad_qtm_set_difference(sets[3], sets[4], &sets[2]));
        for (int at = 0; at < CELLS; at++) {
            expected[0].has[at] = a.has[at] || b.has[at];
            expected[1].has[at] = a.has[at] && b.has[at];
            expected[2].has[at] = a.has[at] && !b.has[at];
        }
        for (int s = 0; s < 3; s++) assert_set_is(ctx, sets[s], &expected[s]);
        for (int s = 0; s < 5; s++) pentad_qtm_set_destroy(sets[s]);
    }
}

static void assert_ranges_are_the_runs(pentad_context *ctx, const pentad_array *ranges,
                                       const int64_t *cells, int64_t count, int64_t step)
{
    const int64_t *ends = copy_to_host(ctx, ranges).data;
    int64_t used = 0;
    for (int64_t i = 0; i < count; i++) {
        assert_true(used < 2 * ranges->shape[0]);
        if (i == 0 || cells[i] != cells[i - 1] + step) assert_int_equal(ends[used++], cells[i]);
        if (i == count - 1 || cells[i + 1] != cells[i] + step)
            assert_int_equal(ends[used++], cells[i]);
    }
    assert_int_equal(used, 2 * ranges->shape[0]);
}

static void lists_and_ranges_ascend_in_every_spelling(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < LENGTH(sizes) * LENGTH(all_spellings); k++) {
        const pentad_qtm_options options = options_for(all_spellings[k % LENGTH(all_spellings)]);
        const int level = LEVEL + (int)(k % 2);
        bitmap b;
        pentad_qtm_set *set =
            random_set(ctx, sizes[k / LENGTH(all_spellings)], PENTAD_QTM_IDS_NATIVE, &b);
        const int64_t count = pentad_qtm_set_count(set, level);
        const laid_array list = lay_out_blank(ctx, PENTAD_INT64, 1, &count, k % LAYOUTS);
        assert_ok(pentad_qtm_set_expand(set, level, &options, &list.view));
        const int64_t *cells = fetch(ctx, &list);
        for (int64_t i = 0; i < count; i++) {
            const int64_t cell =
                pentad_qtm_cell_convert(cells[i], level, options.ids, PENTAD_QTM_IDS_NATIVE);
            assert_true(cell && holds(&b, cell >> (59 - 2 * level), level));
            assert_true(i == 0 || cells[i - 1] < cells[i]);
        }

        pentad_array ranges;
        pentad_qtm_set *again;
        assert_ok(pentad_qtm_set_ranges(set, level, &options, &ranges));
        assert_ranges_are_the_runs(
            ctx, &ranges, cells, count,
            options.ids == PENTAD_QTM_IDS_NATIVE ? (int64_t)1 << (59 - 2 * level) : 1);
        assert_ok(pentad_qtm_set_from_ranges(ctx, &ranges, level, &options, &again));
        assert_set_is(ctx, again, &b);
        pentad_array_free(ctx, &ranges);
        pentad_qtm_set_destroy(again);
        pentad_qtm_set_destroy(set);
    }
}

static void ranges_may_overlap_and_come_in_any_order(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t s = 0; s < LENGTH(all_spellings); s++) {
        const pentad_qtm_options options = options_for(all_spellings[s]);
        int64_t ends[12][2];
        bitmap b = {0};
        for (size_t k = 0; k < LENGTH(ends); k++) {
            const int64_t first = (int64_t)(random_bits() % (CELLS - 300));
            for (int end = 0; end < 2; end++) {
                const int64_t position = first + end * (int64_t)(random_bits() % 300);
                ends[k][end] = s == 0 ? cell_at(position, LEVEL) : position + (s == 1 ? 0 : CELLS);
            }
            for (int at = 0; at < CELLS; at++) {
                const int64_t id = respelled(cell_at(at, LEVEL), options.ids);
                b.has[at] |= id >= ends[k][0] && id <= ends[k][1];
            }
        }
        const pentad_array host = pentad_matrix(ends, PENTAD_INT64, LENGTH(ends), 2);
        const laid_array ranges = lay_out(ctx, &host, s % LAYOUTS);
        pentad_qtm_set *set;
        assert_ok(pentad_qtm_set_from_ranges(ctx, &ranges.view, LEVEL, &options, &set));
        assert_set_is(ctx, set, &b);
        pentad_qtm_set_destroy(set);
    }
}

static void a_set_contains_the_cells_that_lie_wholly_in_it(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; ragged_counts[k] < 2000; k++) {
        const int64_t count = ragged_counts[k];
        const pentad_qtm_options options = options_for(all_spellings[k % 5]);
        const int level = options.ids == PENTAD_QTM_IDS_ROW_MAJOR ? 6 : ANY;
        bitmap b;
        pentad_qtm_set *set = random_set(ctx, sizes[k % LENGTH(sizes)], PENTAD_QTM_IDS_NATIVE, &b);
        int64_t *cells = test_memory(count, sizeof *cells);
        uint8_t *expected = test_memory(count, 1);
        for (int64_t i = 0; i < count; i++) {
            const int own = level != ANY ? level : (int)(random_bits() % (i % 2 ? 6 : 25));
            const int64_t position = (int64_t)(random_bits() % ((uint64_t)8 << 2 * own));
            cells[i] = i == 5 ? pentad_qtm_no_cell(options.ids)
                              : respelled(cell_at(position, own), options.ids);
            expected[i] = i != 5 && holds(&b, position, own);
        }
        const pentad_array host = pentad_vector(cells, PENTAD_INT64, count);
        const laid_array in = lay_out(ctx, &host, k % LAYOUTS);
        const laid_array out = lay_out_blank(ctx, PENTAD_UINT8, 1, &count, k % LAYOUTS);
        assert_ok(pentad_qtm_set_contains(set, &in.view, level, &options, &out.view));
        pentad_qtm_set_destroy(set); /* Before the wait. */
        assert_memory_equal(fetch(ctx, &out), expected, (size_t)count);
    }
}

static void the_globe_less_its_last_cell_keeps_three_cells_of_each_level(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    int64_t octants[8];
    for (int k = 0; k < 8; k++) octants[k] = cell_at(k, 0);
    const int64_t total = (int64_t)8 << 58, last = cell_at(total - 1, 29);
    pentad_qtm_set *globe = set_of(ctx, octants, 8), *speck = set_of(ctx, &last, 1), *rest;
    assert_ok(pentad_qtm_set_difference(globe, speck, &rest));
    assert_int_equal(pentad_qtm_set_count(globe, 29), total);
    assert_int_equal(pentad_qtm_set_count(rest, 29), total - 1);
    assert_int_equal(pentad_qtm_set_count(globe, 30), -1);

    pentad_array found;
    assert_ok(pentad_qtm_set_compact(rest, NULL, &found));
    assert_int_equal(found.shape[0], 7 + 3 * 29);
    pentad_array_free(ctx, &found);
    assert_ok(pentad_qtm_set_ranges(rest, 29, NULL, &found));
    assert_int_equal(found.shape[0], 1);
    assert_memory_equal(found.data, ((int64_t[]){1, last - 2}), 2 * sizeof last);
    pentad_array_free(ctx, &found);
    pentad_qtm_set_destroy(globe);
    pentad_qtm_set_destroy(speck);
    pentad_qtm_set_destroy(rest);
}

static void bad_ids_and_arguments_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t ids[] = {cell_at(9, 3), cell_at(5, 3), 2, 2};
    const pentad_array host = pentad_vector(ids, PENTAD_INT64, 4);
    const pentad_array cells = lay_out(ctx, &host, ON_BACKEND).view;
    pentad_qtm_options options = options_for(PENTAD_QTM_IDS_NATIVE);
    pentad_qtm_set *set = (pentad_qtm_set *)&options;
    assert_fails(pentad_qtm_set_from_cells(ctx, &cells, ANY, NULL, &set), PENTAD_ERROR_DATA,
                 "cells[2]");
    assert_null(set);
    const pentad_array backwards = pentad_matrix(ids, PENTAD_INT64, 1, 2);
    assert_fails(pentad_qtm_set_from_ranges(ctx, &backwards, 3, NULL, &set), PENTAD_ERROR_DATA,
                 "ranges[0");

    options.skip_invalid = true;
    assert_ok(pentad_qtm_set_from_cells(ctx, &cells, ANY, &options, &set));
    assert_int_equal(pentad_qtm_set_count(set, 3), 2);
    const laid_array out = lay_out_blank(ctx, PENTAD_UINT8, 1, cells.shape, ON_BACKEND);
    assert_fails(finished(ctx, pentad_qtm_set_contains(set, &cells, ANY, NULL, &out.view)),
                 PENTAD_ERROR_DATA, "cells[2]");
    assert_ok(pentad_qtm_set_contains(set, &cells, ANY, &options, &out.view));
    assert_memory_equal(fetch(ctx, &out), "\1\1\0\0", 4);

    const pentad_status refused = PENTAD_ERROR_ARGUMENT;
    const pentad_array three = test_array(ctx, PENTAD_HOST, PENTAD_INT64, 1, (int64_t[]){3});
    pentad_array made;
    pentad_qtm_set *other;
    options.ids = PENTAD_QTM_IDS_ROW_MAJOR;
    assert_fails(pentad_qtm_set_compact(set, &options, &made), refused, "ow-major");
    assert_fails(pentad_qtm_set_ranges(set, 2, NULL, &made), refused, "level");
    assert_fails(pentad_qtm_set_expand(set, 3, NULL, &three), refused, "cells");
    assert_fails(pentad_qtm_set_union(set, NULL, &other), refused, "NULL");
    pentad_qtm_set_destroy(set);
    pentad_qtm_set_destroy(NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unions_intersections_and_differences_are_those_of_bitmaps),
        cmocka_unit_test(lists_and_ranges_ascend_in_every_spelling),
        cmocka_unit_test(ranges_may_overlap_and_come_in_any_order),
        cmocka_unit_test(a_set_contains_the_cells_that_lie_wholly_in_it),
        cmocka_unit_test(the_globe_less_its_last_cell_keeps_three_cells_of_each_level),
        cmocka_unit_test(bad_ids_and_arguments_are_refused),
    };
    return run_on_every_backend(tests, argc, argv);
}
