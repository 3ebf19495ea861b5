/* The calls on arrays of cells give the bits of those on one cell, and name what they refuse. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"

typedef enum question {
    LEVELS,
    CONVERT,
    CENTERS,
    BOUNDARIES,
    AREAS,
    PARENTS,
    CHILDREN,
    DESCENDANTS,
    NEIGHBORS,
    VERTEX_NEIGHBORS,
    EDGE_DISCS,
    VERTEX_DISCS,
    QUESTIONS
} question;

enum { SEGMENTS = 3, STEPS = 2, WIDEST = 37, COARSEST = 2, FINEST = 23 };

static const struct {
    pentad_type type;
    int rank;
    int64_t shape[2]; /* Of one cell's answer. */
} answers[QUESTIONS] = {[LEVELS] = {PENTAD_INT8, 1, {1, 1}},
                        [CONVERT] = {PENTAD_INT64, 1, {1, 1}},
                        [CENTERS] = {PENTAD_FLOAT64, 2, {2, 1}},
                        [BOUNDARIES] = {PENTAD_FLOAT64, 3, {(int64_t)3 * SEGMENTS, 2}},
                        [AREAS] = {PENTAD_FLOAT64, 1, {1, 1}},
                        [PARENTS] = {PENTAD_INT64, 1, {1, 1}},
                        [CHILDREN] = {PENTAD_INT64, 2, {4, 1}},
                        [DESCENDANTS] = {PENTAD_INT64, 2, {2, 1}},
                        [NEIGHBORS] = {PENTAD_INT64, 2, {3, 1}},
                        [VERTEX_NEIGHBORS] = {PENTAD_INT64, 2, {12, 1}},
                        [EDGE_DISCS] = {PENTAD_INT64, 2, {10, 1}},
                        [VERTEX_DISCS] = {PENTAD_INT64, 2, {WIDEST, 1}}};

typedef struct query {
    question question;
    int level;
    pentad_qtm_options options;
    pentad_qtm_ids to; /* The spelling of the answers. */
} query;

static query query_for(question asked, int level, pentad_qtm_geometry geometry, pentad_qtm_ids ids)
{
    if (asked == DESCENDANTS && ids == PENTAD_QTM_IDS_ROW_MAJOR) ids = PENTAD_QTM_IDS_NATIVE;
    const pentad_qtm_ids other = all_spellings[random_bits() % LENGTH(all_spellings)];
    return (query){asked, level, options_in(geometry, ids), asked == CONVERT ? other : ids};
}

static pentad_status ask(pentad_context *ctx, const query *q, const pentad_array *cells,
                         const pentad_array *out)
{
    const pentad_qtm_options *o = &q->options;
    switch (q->question) {
    case LEVELS: return pentad_qtm_levels(ctx, cells, q->level, o, out);
    case CONVERT: return pentad_qtm_convert(ctx, cells, q->level, q->to, o, out);
    case CENTERS: return pentad_qtm_centers(ctx, cells, q->level, o, out);
    case BOUNDARIES: return pentad_qtm_boundaries(ctx, cells, q->level, SEGMENTS, o, out);
    case AREAS: return pentad_qtm_areas(ctx, cells, q->level, o, out);
    case PARENTS: return pentad_qtm_parents(ctx, cells, q->level, COARSEST, o, out);
    case CHILDREN: return pentad_qtm_children(ctx, cells, q->level, o, out);
    case DESCENDANTS: return pentad_qtm_descendants(ctx, cells, q->level, FINEST, o, out);
    case NEIGHBORS: return pentad_qtm_neighbors(ctx, cells, q->level, o, out);
    case VERTEX_NEIGHBORS: return pentad_qtm_vertex_neighbors(ctx, cells, q->level, o, out);
    case EDGE_DISCS:
        return pentad_qtm_discs(ctx, cells, q->level, STEPS, PENTAD_QTM_STEP_EDGE, o, out);
    default: return pentad_qtm_discs(ctx, cells, q->level, STEPS, PENTAD_QTM_STEP_VERTEX, o, out);
    }
}

static laid_array room_for(pentad_context *ctx, const query *q, int64_t count, layout how)
{
    const int64_t *row = answers[q->question].shape;
    return lay_out_blank(ctx, answers[q->question].type, answers[q->question].rank,
                         (int64_t[]){count, row[0], row[1]}, how);
}

static int compare_ids(const void *a, const void *b)
{
    const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static int64_t respelled(int64_t cell, pentad_qtm_ids ids)
{
    return pentad_qtm_cell_convert(cell, PENTAD_QTM_ANY_LEVEL, PENTAD_QTM_IDS_NATIVE, ids);
}

static void assert_ids(const query *q, int64_t cell, const int64_t *found, int64_t width)
{
    int64_t ids[WIDEST] = {0};
    switch (q->question) {
    case CONVERT: ids[0] = cell; break;
    case PARENTS: ids[0] = pentad_qtm_cell_parent(cell, COARSEST); break;
    case CHILDREN: pentad_qtm_cell_children(cell, ids); break;
    case DESCENDANTS: pentad_qtm_cell_descendants(cell, FINEST, ids); break;
    case NEIGHBORS: pentad_qtm_cell_neighbors(cell, ids); break;
    case VERTEX_NEIGHBORS: pentad_qtm_cell_vertex_neighbors(cell, ids); break;
    case EDGE_DISCS: pentad_qtm_cell_disc(cell, STEPS, PENTAD_QTM_STEP_EDGE, ids); break;
    default: pentad_qtm_cell_disc(cell, STEPS, PENTAD_QTM_STEP_VERTEX, ids);
    }
    for (int k = 0; k < width; k++) ids[k] = respelled(ids[k], q->to);
    if (q->question == CHILDREN) qsort(ids, 4, sizeof *ids, compare_ids);
    if (q->question == DESCENDANTS && q->to != PENTAD_QTM_IDS_NATIVE && cell) {
        /* Each level adds a digit in base 4. */
        const int bits = 2 * (FINEST - pentad_qtm_cell_level(cell));
        ids[0] = respelled(cell, q->to) << bits;
        ids[1] = ((respelled(cell, q->to) + 1) << bits) - 1;
    }
    if (memcmp(found, ids, (size_t)width * sizeof *ids) != 0)
        fail_msg("question %d, spelling %d, cell %llx", q->question, q->to, (long long)cell);
}

static void assert_numbers(const query *q, int64_t cell, const double *found, int64_t width)
{
    double numbers[WIDEST] = {0};
    const pentad_qtm_geometry geometry = q->options.geometry;
    if (q->question == CENTERS) pentad_qtm_cell_center(cell, geometry, numbers);
    if (q->question == BOUNDARIES) pentad_qtm_cell_boundary(cell, geometry, SEGMENTS, numbers);
    if (q->question == AREAS) numbers[0] = pentad_qtm_cell_area(cell, geometry);
    for (int k = 0; k < width; k++)
        if (cell ? found[k] != numbers[k] : !isnan(found[k]))
            fail_msg("question %d, geometry %d, cell %llx: %a is not %a", q->question, geometry,
                     (long long)cell, found[k], numbers[k]);
}

/* `cells` are native. */
static void assert_answers(const query *q, const int64_t *cells, int64_t count, const void *found)
{
    const int64_t width = answers[q->question].shape[0] * answers[q->question].shape[1];
    for (int64_t i = 0; i < count; i++) {
        if (q->question == LEVELS)
            assert_true(((const int8_t *)found)[i] == pentad_qtm_cell_level(cells[i]));
        else if (answers[q->question].type == PENTAD_INT64)
            assert_ids(q, cells[i], (const int64_t *)found + i * width, width);
        else
            assert_numbers(q, cells[i], (const double *)found + i * width, width);
    }
}

/* Some are no cell. */
static int64_t *random_cells(int64_t count, int level)
{
    int64_t *cells = test_memory(count, sizeof *cells);
    for (int64_t i = 0; i < count; i++) {
        const int any = COARSEST + (int)(random_bits() % (FINEST - COARSEST + 1));
        if (random_bits() % 50)
            cells[i] =
                id_of_triangle(random_triangle(level < 0 ? any : level), PENTAD_QTM_IDS_NATIVE);
    }
    return cells;
}

static pentad_array ids_of(const int64_t *cells, int64_t count, pentad_qtm_ids ids)
{
    int64_t *spelt = test_memory(count, sizeof *spelt);
    for (int64_t i = 0; i < count; i++) spelt[i] = respelled(cells[i], ids);
    return pentad_vector(spelt, PENTAD_INT64, count);
}

static void check_query(pentad_context *ctx, const query *q, int64_t count, layout in, layout out)
{
    const int64_t *cells = random_cells(count, q->level);
    const pentad_array ids = ids_of(cells, count, q->options.ids);
    const laid_array input = lay_out(ctx, &ids, in), output = room_for(ctx, q, count, out);
    assert_ok(ask(ctx, q, &input.view, &output.view));
    assert_answers(q, cells, count, fetch(ctx, &output));
}

static void every_geometry_and_spelling_gives_the_bits_of_single_cells(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (question asked = 0; asked < QUESTIONS; asked++) {
        for (size_t k = 0; k < LENGTH(geometries) * LENGTH(all_spellings); k++) {
            const int level = COARSEST + (int)(random_bits() % (FINEST - COARSEST + 1));
            query q = query_for(asked, level, geometries[k % LENGTH(geometries)],
                                all_spellings[k / LENGTH(geometries)]);
            if (q.options.ids != PENTAD_QTM_IDS_ROW_MAJOR && q.to != PENTAD_QTM_IDS_ROW_MAJOR &&
                k % 3)
                q.level = PENTAD_QTM_ANY_LEVEL;
            check_query(ctx, &q, 131, ON_BACKEND, ON_BACKEND);
        }
    }
}

static void the_coarsest_and_finest_cells_are_answered(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int levels[] = {0, 1, PENTAD_QTM_MAX_LEVEL};
    for (question asked = 0; asked < QUESTIONS; asked++) {
        if (asked == CONVERT || asked == PARENTS || asked == DESCENDANTS) continue;
        for (size_t k = 0; k < 2 * LENGTH(levels); k++) {
            const int level = levels[k / 2] - (asked == CHILDREN && levels[k / 2] > 1);
            const query q = query_for(asked, level, PENTAD_QTM_GEOMETRY_WGS84, spellings[k % 2]);
            check_query(ctx, &q, 67, ON_BACKEND, ON_BACKEND);
        }
    }
}

static void any_count_in_any_layout_is_answered(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (question asked = 0; asked < QUESTIONS; asked++) {
        const query q = query_for(asked, 9, PENTAD_QTM_GEOMETRY_EQUAL_AREA, PENTAD_QTM_IDS_NATIVE);
        for (size_t k = 0; ragged_counts[k] < 2000; k++)
            check_query(ctx, &q, ragged_counts[k], (k + asked) % LAYOUTS, k / LAYOUTS % LAYOUTS);
    }
}

static void narrow_ids_are_converted(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_type types[] = {PENTAD_INT16, PENTAD_UINT16, PENTAD_INT32, PENTAD_UINT64};
    const int64_t count = 77;
    for (question asked = 0; asked < QUESTIONS; asked++) {
        const query q = query_for(asked, 5, PENTAD_QTM_GEOMETRY_HTM, PENTAD_QTM_IDS_HTM);
        const int64_t *cells = random_cells(count, q.level);
        const pentad_array wide = ids_of(cells, count, q.options.ids);
        const laid_array input =
            lay_out_blank(ctx, types[asked % LENGTH(types)], 1, &count, ON_BACKEND);
        const laid_array output = room_for(ctx, &q, count, ON_BACKEND);
        assert_ok(pentad_array_copy(ctx, &wide, &input.view));
        assert_ok(ask(ctx, &q, &input.view, &output.view));
        assert_answers(&q, cells, count, fetch(ctx, &output));
    }
}

/* Puts `id` in two rows. The first is named, or else both get the answer for no cell. */
static void assert_refused(pentad_context *ctx, query q, int64_t id, int64_t count, layout how)
{
    const int64_t first = count - 7;
    int64_t *cells = random_cells(count, 9);
    const pentad_array ids = ids_of(cells, count, q.options.ids);
    for (int64_t row = first; row < count; row += 6) {
        ((int64_t *)ids.data)[row] = id;
        cells[row] = 0;
    }
    const laid_array input = lay_out(ctx, &ids, how), output = room_for(ctx, &q, count, how);
    char says[64];
    snprintf(says, sizeof says, "cells[%lld]", (long long)first);
    if (q.question != LEVELS) {
        assert_fails(finished(ctx, ask(ctx, &q, &input.view, &output.view)), PENTAD_ERROR_DATA,
                     says);
        q.options.skip_invalid = true;
    }
    assert_ok(ask(ctx, &q, &input.view, &output.view));
    assert_answers(&q, cells, count, fetch(ctx, &output));
}

static void the_first_bad_id_is_named_or_skipped(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (question asked = 0; asked < QUESTIONS; asked++) {
        for (size_t s = 0; s < LENGTH(all_spellings); s++) {
            const query q = query_for(asked, 9, PENTAD_QTM_GEOMETRY_LINEAR, all_spellings[s]);
            const int64_t too_fine = spelled((triangle){10, 7, 5, 3}, q.options.ids);
            assert_refused(ctx, q, s % 2 ? -2 : too_fine, 300, (asked + s) % LAYOUTS);
        }
    }
}

static void a_cell_of_a_level_without_an_answer_is_a_bad_id(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    static const struct {
        question asked;
        pentad_qtm_geometry geometry;
        int level;
    } cases[] = {{PARENTS, PENTAD_QTM_GEOMETRY_EQUAL_AREA, COARSEST - 1},
                 {CHILDREN, PENTAD_QTM_GEOMETRY_EQUAL_AREA, PENTAD_QTM_MAX_LEVEL},
                 {DESCENDANTS, PENTAD_QTM_GEOMETRY_EQUAL_AREA, FINEST + 1},
                 {CENTERS, PENTAD_QTM_GEOMETRY_HTM, PENTAD_QTM_MAX_HTM_LEVEL + 1},
                 {CONVERT, PENTAD_QTM_GEOMETRY_EQUAL_AREA, PENTAD_QTM_MAX_HTM_LEVEL + 1}};

    for (size_t k = 0; k < LENGTH(cases); k++) {
        query q = query_for(cases[k].asked, PENTAD_QTM_ANY_LEVEL, cases[k].geometry,
                            PENTAD_QTM_IDS_NATIVE);
        if (q.question == CONVERT) q.to = PENTAD_QTM_IDS_HTM;
        assert_refused(ctx, q, spelled(random_triangle(cases[k].level), PENTAD_QTM_IDS_NATIVE), 70,
                       ON_BACKEND);
    }
}

static void a_long_job_keeps_its_rows_and_can_be_cancelled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    query q = query_for(PARENTS, 9, PENTAD_QTM_GEOMETRY_EQUAL_AREA, PENTAD_QTM_IDS_NATIVE);
    assert_refused(ctx, q, 2, small_cases_only() ? 5003 : (1 << 20) + 77, STRIDED_ON_HOST);

    const int64_t count = 1 << 22; /* Of one cell, repeated. */
    pentad_array cells = pentad_vector(random_cells(1, 9), PENTAD_INT64, count);
    cells.strides[0] = 0;
    const laid_array output = room_for(ctx, &q, count, ON_HOST);
    cancel_calls(ctx, true);
    assert_fails(ask(ctx, &q, &cells, &output.view), PENTAD_ERROR_CANCELLED, "");
    cancel_calls(ctx, false);
    check_query(ctx, &q, 100, ON_BACKEND, ON_BACKEND);
}

static void wrong_arguments_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_status refused = PENTAD_ERROR_ARGUMENT;
    const pentad_array cells = pentad_vector(random_cells(4, 9), PENTAD_INT64, 4);
    for (question asked = 0; asked < QUESTIONS; asked++) {
        query q = query_for(asked, 9, PENTAD_QTM_GEOMETRY_EQUAL_AREA, PENTAD_QTM_IDS_NATIVE);
        const pentad_array out = room_for(ctx, &q, 4, ON_HOST).view;
        const pentad_array longer = room_for(ctx, &q, 5, ON_HOST).view;
        assert_fails(ask(NULL, &q, &cells, &out), refused, "ctx");
        assert_fails(ask(ctx, &q, NULL, &out), refused, "cells");
        assert_fails(ask(ctx, &q, &cells, NULL), refused, "NULL");
        assert_fails(ask(ctx, &q, &cells, &longer), refused, "");
        q.level = 30;
        assert_fails(ask(ctx, &q, &cells, &out), refused, "level is 30");
    }
    const pentad_qtm_options row_major = options_for(PENTAD_QTM_IDS_ROW_MAJOR);
    const pentad_array pairs = test_array(ctx, PENTAD_HOST, PENTAD_INT64, 2, (int64_t[]){4, 2});
    assert_fails(pentad_qtm_descendants(ctx, &cells, 9, 10, &row_major, &pairs), refused,
                 "ow-major");
    assert_fails(pentad_qtm_descendants(ctx, &cells, 9, 30, NULL, &pairs), refused, "30");
    assert_fails(pentad_qtm_boundaries(ctx, &cells, 9, 0, NULL, &pairs), refused, "segments");
    assert_fails(pentad_qtm_discs(ctx, &cells, 9, -1, PENTAD_QTM_STEP_EDGE, NULL, &pairs), refused,
                 "steps");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_geometry_and_spelling_gives_the_bits_of_single_cells),
        cmocka_unit_test(the_coarsest_and_finest_cells_are_answered),
        cmocka_unit_test(any_count_in_any_layout_is_answered),
        cmocka_unit_test(narrow_ids_are_converted),
        cmocka_unit_test(the_first_bad_id_is_named_or_skipped),
        cmocka_unit_test(a_cell_of_a_level_without_an_answer_is_a_bad_id),
        cmocka_unit_test(a_long_job_keeps_its_rows_and_can_be_cancelled),
        cmocka_unit_test(wrong_arguments_are_refused),
    };
    return run_on_every_backend(tests, argc, argv);
}
