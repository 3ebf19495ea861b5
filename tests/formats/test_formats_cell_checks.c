/* The grid commands' own --verify passes a right result and fails a corrupted one. */
#include <string.h>

#include "fixtures.h"
#include "qtm/cell_checks.h"

/* Greenwich, at level 5. */
#define CELL 0x1bfb000000000000

typedef struct scene {
    cli_job job;
    int64_t cell;
    cell_rows given;
} scene;

static void destroy_context(void *ctx)
{
    pentad_context_destroy(ctx);
}

static void set_scene(scene *s, int64_t cell)
{
    *s = (scene){.job.options = options_parse((const option *const[]){NULL}, "", 0, NULL),
                 .cell = cell};
    assert_int_equal(pentad_context_create(NULL, &s->job.ctx), PENTAD_OK);
    assert_true(cli_defer(destroy_context, s->job.ctx));
    const int level = pentad_qtm_cell_level(cell);
    s->given = (cell_rows){.file.count = 1,
                           .grid.level = level,
                           .cells = pentad_vector(&s->cell, PENTAD_INT64, 1),
                           .coarsest = level,
                           .finest = level};
    pentad_qtm_options_init(&s->given.grid.options, sizeof s->given.grid.options);
}

static bool passes(bool has_run)
{
    assert_true(has_run);
    const bool passed = cli_exit_status() == CLI_EXIT_OK;
    cli_error_reset();
    return passed;
}

static bool kin_passes(const scene *s, qtm_kinship kinship, int level, const int64_t *cells,
                       int count)
{
    double centers[4][2];
    for (int k = 0; k < count; k++)
        assert_true(pentad_qtm_cell_center(cells[k], PENTAD_QTM_GEOMETRY_EQUAL_AREA, centers[k]));
    const qtm_kin kin = {
        kinship, {level, s->given.grid.options}, cells, (const double (*)[2])centers};
    return passes(qtm_verify_kin(&s->job, &s->given, &kin));
}

static void wrong_kin_fail(void **state)
{
    (void)state;
    scene s;
    set_scene(&s, CELL);
    int64_t cells[4] = {CELL};
    assert_true(kin_passes(&s, QTM_SAME_CELL, 5, cells, 1));
    pentad_qtm_cell_neighbors(CELL, cells);
    assert_false(kin_passes(&s, QTM_SAME_CELL, 5, cells, 1));

    cells[0] = pentad_qtm_cell_parent(CELL, 2);
    assert_true(kin_passes(&s, QTM_PARENT, 2, cells, 1));
    pentad_qtm_cell_neighbors(cells[0], cells);
    assert_false(kin_passes(&s, QTM_PARENT, 2, cells, 1));

    pentad_qtm_cell_children(CELL, cells);
    assert_true(kin_passes(&s, QTM_CHILDREN, 6, cells, 4));
    assert_false(kin_passes(&s, QTM_DESCENDANTS, 6, cells, 2));
    cells[1] = cells[3];
    assert_true(kin_passes(&s, QTM_DESCENDANTS, 6, cells, 2));
    assert_false(kin_passes(&s, QTM_CHILDREN, 6, cells, 4));
}

static void a_lost_or_stray_neighbour_fails(void **state)
{
    (void)state;
    scene s;
    set_scene(&s, CELL);
    for (int steps = QTM_CORNER_RING; steps <= 2; steps++) {
        pentad_array found;
        const int64_t width = steps < 0 ? 12 : pentad_qtm_disc_size(steps, PENTAD_QTM_STEP_EDGE);
        assert_true(cli_array(PENTAD_INT64, 2, (int64_t[]){1, width + 1}, &found));
        int64_t *cells = found.data;
        if (steps < 0)
            pentad_qtm_cell_vertex_neighbors(CELL, cells);
        else
            pentad_qtm_cell_disc(CELL, steps, PENTAD_QTM_STEP_EDGE, cells);
        assert_true(passes(qtm_verify_walks(&s.given, steps, PENTAD_QTM_STEP_EDGE, &found)));
        cells[width] = 0x29a1000000000000;
        assert_false(passes(qtm_verify_walks(&s.given, steps, PENTAD_QTM_STEP_EDGE, &found)));
        cells[width] = cells[width - 1] = 0;
        assert_false(passes(qtm_verify_walks(&s.given, steps, PENTAD_QTM_STEP_EDGE, &found)));
    }
}

static void a_wrong_set_fails(void **state)
{
    (void)state;
    scene small, large;
    set_scene(&small, CELL);
    set_scene(&large, pentad_qtm_cell_parent(CELL, 3));
    pentad_qtm_set *set;
    assert_int_equal(pentad_qtm_set_from_cells(small.job.ctx, &small.given.cells, 5, NULL, &set),
                     PENTAD_OK);
    for (qtm_set_operation operation = QTM_UNION; operation <= QTM_DIFFERENCE; operation++)
        assert_int_equal(
            passes(qtm_verify_set(&small.job, &small.given, &large.given, operation, set)),
            operation == QTM_INTERSECTION);

    assert_true(qtm_verify_set(&small.job, &small.given, &large.given, QTM_DIFFERENCE, set));
    assert_non_null(strstr(cli_error_message(), "such as cell 0x1bfa000000000001"));
    cli_error_reset();
    pentad_qtm_set_destroy(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        format_test(wrong_kin_fail),
        format_test(a_lost_or_stray_neighbour_fails),
        format_test(a_wrong_set_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
