/* Problems that the solver refuses, and solutions that verification does. */
#include "boxes.h"

static box *held_box(pentad_context *ctx, int64_t pages)
{
    box *b = new_box(ctx, pages, 30, 40);
    set_side(b, X_LOW, PENTAD_LAPLACE_CONDITION_DIRICHLET, 1);
    return b;
}

static int64_t cell_at(const box *b, int64_t z, int64_t y, int64_t x)
{
    return (z * b->rows + y) * b->columns + x;
}

static void assert_bad_argument(box *b, const char *words)
{
    assert_fails(try_to_solve(b), PENTAD_ERROR_ARGUMENT, words);
}

static void assert_bad_data(box *b, const char *words)
{
    assert_fails(try_to_solve(b), PENTAD_ERROR_DATA, words);
    assert_fails(try_to_solve(moved_to_backend(b)), PENTAD_ERROR_DATA, words);
}

/* Makes one change to a copy of a good problem. */
#define assert_refused_after(good, change, words)                                                  \
    do {                                                                                           \
        box changed = *(good);                                                                     \
        changed.change;                                                                            \
        assert_bad_argument(&changed, words);                                                      \
    } while (0)

static void a_bad_grid_is_named(void **state)
{
    const box *b = held_box(context_or_skip(state), 0);
    assert_refused_after(b, ctx = NULL, "ctx is NULL");
    assert_refused_after(b, domain.size = 0, "size");
    assert_refused_after(b, domain.rank = 1, "the grid has rank 1; use 2 or 3");
    assert_refused_after(b, domain.shape[0] = 0, "the grid has 0 cells along y");
    assert_refused_after(b, domain.shape[1] = INT64_MAX, "cells; the most is");
    assert_refused_after(b, domain.spacing[1] = 0, "the spacing along y is 0");
    assert_refused_after(b, domain.spacing[2] = INFINITY, "the spacing along z is inf");
    assert_refused_after(b, domain.conductivity.constant = -1, "conductivity is -1");
    assert_refused_after(b, domain.conductivity.constant = NAN, "conductivity is nan");
}

static void a_bad_side_is_named(void **state)
{
    box *b = held_box(context_or_skip(state), 0);
    assert_refused_after(b, domain.sides[Z_LOW] = PENTAD_LAPLACE_CONDITION_GHOST,
                         "a 2D grid has no side z-");
    assert_refused_after(b, domain.sides[Y_HIGH] = PENTAD_LAPLACE_CONDITION_PERIODIC,
                         "side y+ is periodic, so y- must be too");
    assert_refused_after(b, domain.transfer[X_LOW].constant = 1, "only Robin sides take");
    assert_refused_after(b, load.sides[Y_LOW].constant = 1,
                         "side y- is insulated, and takes no value");
    assert_refused_after(b, load.sides[X_LOW].constant = INFINITY, "the value of side x- is inf");
    assert_refused_after(b, load.sides[X_LOW].array = filled_faces(b, Y_LOW, 1),
                         "the value of side x- has shape (40)");
    b->domain.sides[X_HIGH] = PENTAD_LAPLACE_CONDITION_ROBIN;
    assert_refused_after(b, domain.transfer[X_HIGH].constant = -2, "the transfer of side x+ is -2");
}

static void a_bad_array_or_option_is_named(void **state)
{
    const box *b = held_box(context_or_skip(state), 0);
    const pentad_array *turned = filled_cells(new_box(b->ctx, 0, 40, 30), 1);
    assert_refused_after(b, domain.conductivity.array = turned, "conductivity has shape (40, 30)");
    assert_refused_after(b, domain.fixed = turned, "fixed has shape (40, 30)");
    assert_refused_after(b, load.source.array = turned, "source has shape (40, 30)");
    assert_refused_after(b, u = *turned, "u has shape (40, 30)");
    assert_refused_after(b, u.type = PENTAD_INT64, "u is of type int64");
    assert_refused_after(b, load.source.constant = INFINITY, "source is inf");
    assert_refused_after(b, options.residual = 0, "residual is 0");
    assert_refused_after(b, options.residual = 1, "residual is 1");
    assert_refused_after(b, options.max_iterations = -1, "max_iterations is -1");
    assert_refused_after(b, domain.fixed_rule = 2, "fixed_rule is 2");
    assert_refused_after(b, domain.sides[Y_LOW] = 6, "side y- has condition 6");
    assert_refused_after(b, report.size = 0, "pentad_laplace_report_init");

    pentad_laplace *plan;
    assert_fails(pentad_laplace_create(b->ctx, NULL, &plan), PENTAD_ERROR_ARGUMENT,
                 "domain is NULL");
    assert_fails(pentad_laplace_create(b->ctx, &b->domain, NULL), PENTAD_ERROR_ARGUMENT,
                 "out is NULL");
    assert_fails(pentad_laplace_solve(NULL, NULL, NULL, NULL, NULL, NULL), PENTAD_ERROR_ARGUMENT,
                 "plan is NULL");
    assert_fails(pentad_laplace_flux(b->ctx, &b->domain, &b->load, &b->u, filled_cells(b, 0)),
                 PENTAD_ERROR_ARGUMENT, "flux has shape (30, 40)");
}

static void a_bad_sample_is_named(void **state)
{
    box *b = held_box(context_or_skip(state), 0);
    conductivities(b)[cell_at(b, 0, 4, 5)] = -1;
    const pentad_array *k = b->domain.conductivity.array, row = pentad_array_select(k, 0, 0);
    const pentad_laplace_tortuosity_options along_z = flow_along(PENTAD_LAPLACE_AXIS_Z, 1e-5);
    const pentad_laplace_tortuosity_options loose = flow_along(PENTAD_LAPLACE_AXIS_X, 0.5);
    pentad_laplace_tortuosity_report report = {.size = sizeof report};
    assert_fails(pentad_laplace_tortuosity(b->ctx, &row, NULL, NULL, &report),
                 PENTAD_ERROR_ARGUMENT, "rank 1");
    assert_fails(pentad_laplace_tortuosity(b->ctx, k, &along_z, NULL, &report),
                 PENTAD_ERROR_ARGUMENT, "a 2D sample has x (0) and y (1)");
    assert_fails(pentad_laplace_tortuosity(b->ctx, k, &loose, NULL, &report), PENTAD_ERROR_ARGUMENT,
                 "tolerance is 0.5");
    assert_fails(pentad_laplace_tortuosity(b->ctx, k, NULL, NULL, &report), PENTAD_ERROR_DATA,
                 "conductivity[4, 5] is -1");
}

static void the_first_bad_conductivity_is_named(void **state)
{
    box *b = held_box(context_or_skip(state), 20);
    conductivities(b)[cell_at(b, 19, 29, 39)] = INFINITY;
    assert_bad_data(b, "conductivity[19, 29, 39] is inf");
    conductivities(b)[cell_at(b, 7, 2, 31)] = NAN;
    assert_bad_data(b, "conductivity[7, 2, 31] is NaN");
    conductivities(b)[cell_at(b, 0, 0, 1)] = -0.5;
    assert_bad_data(b, "conductivity[0, 0, 1] is -0.5");

    b = held_box(b->ctx, 0);
    conductivities(b)[cell_at(b, 0, 3, 4)] = 1e-13;
    assert_bad_data(b, "a face of cell [2, 4] conducts over 1e12 times less than the best");
    conductivities(b)[cell_at(b, 0, 3, 4)] = 1e-12;
    b->domain.spacing[PENTAD_LAPLACE_AXIS_X] = 10;
    solved(b);
    b->domain.spacing[PENTAD_LAPLACE_AXIS_X] = 100;
    assert_bad_data(b, "a face of cell [3, 3] conducts over 1e12 times less than the best");

    b = new_box(b->ctx, 0, 5, 6);
    set_side(b, X_LOW, PENTAD_LAPLACE_CONDITION_ROBIN, 1);
    b->domain.transfer[X_LOW].constant = 1e-31;
    assert_bad_data(b, "a face of cell [0, 0] conducts over 1e30 times less than the best");
}

static void a_bad_value_is_named_with_its_place(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    box *b = held_box(ctx, 0);
    sources(b)[cell_at(b, 0, 12, 34)] = NAN;
    assert_bad_data(b, "source[12, 34] is NaN");
    conductivities(b)[cell_at(b, 0, 12, 34)] = 0;
    solved(b);

    fixed_values(b)[cell_at(b, 0, 5, 6)] = -INFINITY;
    assert_bad_data(b, "fixed[5, 6] is -inf");

    b = held_box(ctx, 0);
    side_values(b, X_LOW)[17] = NAN;
    assert_bad_data(b, "the value of side x- at cell [17, 0] is NaN");

    b = held_box(ctx, 0);
    b->domain.sides[Y_HIGH] = PENTAD_LAPLACE_CONDITION_ROBIN;
    transfers(b, Y_HIGH)[33] = -3;
    assert_bad_data(b, "the transfer of side y+ at cell [29, 33] is -3");

    b = held_box(ctx, 0);
    b->domain.conductivity.constant = 1e-200;
    sources(b)[cell_at(b, 0, 6, 7)] = 1e200;
    assert_bad_data(b, "the load on cell [6, 7] would take u beyond 1e300");
}

static void a_load_must_fix_the_cells_that_the_domain_does(void **state)
{
    box *b = held_box(context_or_skip(state), 0);
    fixed_values(b)[cell_at(b, 0, 8, 9)] = 2;
    b->load.fixed = filled_cells(b, NAN);
    assert_bad_data(b, "fixed[8, 9] is NaN; a fixed cell's value is finite");
    fixed_values(b)[cell_at(b, 0, 8, 9)] = fixed_values(b)[cell_at(b, 0, 20, 1)] = 3;
    assert_bad_data(b, "fixed[20, 1] is 3; the domain leaves that cell free");
    b->load.fixed = NULL;
    assert_fails(try_to_solve(b), PENTAD_ERROR_ARGUMENT, "the load's fixed is NULL");
}

static void a_potential_is_not_checked_against_what_it_overwrote(void **state)
{
    box *b = held_box(context_or_skip(state), 0);
    const pentad_array *u = b->domain.conductivity.array = filled_cells(b, 1);
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    assert_fails(pentad_laplace_solve_verify(b->ctx, &b->domain, &b->load, NULL, u, &verdict),
                 PENTAD_ERROR_ARGUMENT, "u overlaps conductivity");
    const int64_t shape[] = {b->rows, b->columns, 2};
    const pentad_array flux = test_array(b->ctx, PENTAD_HOST, PENTAD_FLOAT64, 3, shape);
    assert_fails(pentad_laplace_flux(b->ctx, &b->domain, &b->load, u, &flux), PENTAD_ERROR_ARGUMENT,
                 "u overlaps conductivity");
}

static void touching_electrodes_are_a_short_but_touching_samples_are_not(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    static const struct {
        position other;
        const char *words;
    } neighbours[] = {{{1, 8, 2}, "[2, 8, 1]"},
                      {{0, 9, 2}, "[2, 9, 0]"},
                      {{0, 8, 3}, "[3, 8, 0]"},
                      {{39, 8, 2}, "[2, 8, 39]"}};

    for (size_t k = 0; k < LENGTH(neighbours); k++) {
        box *b = new_box(ctx, 4, 30, 40);
        b->domain.sides[X_LOW] = b->domain.sides[X_HIGH] = PENTAD_LAPLACE_CONDITION_PERIODIC;
        const position other = neighbours[k].other;
        fixed_values(b)[cell_at(b, 2, 8, 0)] = 1;
        fixed_values(b)[cell_at(b, other.z, other.y, other.x)] = 0;
        assert_bad_data(b, "electrodes are shorted");
        assert_bad_data(b, "fixed[2, 8, 0]");
        assert_bad_data(b, neighbours[k].words);
        b->domain.fixed_rule = PENTAD_LAPLACE_FIXED_RULE_CENTER;
        solved(b);
    }
}

static void an_unbalanced_floating_region_is_named(void **state)
{
    box *b = held_box(context_or_skip(state), 0);
    for (int64_t y = 0; y < b->rows; y++) conductivities(b)[cell_at(b, 0, y, 24)] = 0;
    sources(b)[cell_at(b, 0, 3, 3)] = 1;
    sources(b)[cell_at(b, 0, 3, 30)] = -30;
    assert_bad_data(b, "the region of 450 cells from [0, 25] is unbalanced");
    assert_bad_data(b, "sum to -30, not 0");
    set_side(b, X_HIGH, PENTAD_LAPLACE_CONDITION_NEUMANN, 1 + 2.1e-6);
    assert_bad_data(b, "balance");
    b->load.sides[X_HIGH].constant = 1 + 1.9e-6;
    b->options.residual = 1e-11;
    solved(b);
}

static void assert_fails_at(const box *b, int64_t cell, double value)
{
    const pentad_array u = copy_to_host(b->ctx, &b->u);
    ((double *)u.data)[cell] = value;
    const pentad_array moved = copy_to_backend(b->ctx, &u);
    const pentad_verification verdict = verdict_on(b, &moved);
    assert_false(verdict.passed);
    assert_int_equal(verdict.worst, cell);
    assert_true(verdict.checked == b->cells && verdict.bound == b->options.residual);
}

static void a_wrong_cell_fails_verification(void **state)
{
    box *b = held_box(context_or_skip(state), 15);
    const int64_t electrode = cell_at(b, 7, 8, 9), empty = cell_at(b, 1, 2, 3);
    fixed_values(b)[electrode] = -1;
    conductivities(b)[empty] = 0;
    const double *u = solved(b);
    const int64_t cells[] = {0, 16383, 16384, b->cells - 1};
    for (size_t k = 0; k < LENGTH(cells); k++) assert_fails_at(b, cells[k], u[cells[k]] + 1e-6);
    assert_fails_at(b, 77, NAN);
    assert_fails_at(b, electrode, nextafter(-1, 0));
    ((double *)b->u.data)[empty] = 5;
    assert_true(verdict_on(b, &b->u).passed);
}

static void the_solution_of_another_problem_fails_verification(void **state)
{
    box *b = held_box(context_or_skip(state), 0);
    fixed_values(b)[500] = 0;
    solved(b);
    box others[] = {*b, *b, *b, *b, *b};
    others[0].domain.fixed_rule = PENTAD_LAPLACE_FIXED_RULE_CENTER;
    others[1].domain.sides[X_LOW] = PENTAD_LAPLACE_CONDITION_GHOST;
    others[2].domain.sides[Y_LOW] = others[2].domain.sides[Y_HIGH] =
        PENTAD_LAPLACE_CONDITION_PERIODIC;
    others[3].domain.spacing[PENTAD_LAPLACE_AXIS_Y] = 1.0001;
    others[4].load.source.constant = 1e-7;
    for (size_t k = 0; k < LENGTH(others); k++) assert_false(verdict_on(&others[k], &b->u).passed);
}

static void verification_forgives_only_an_imbalance_within_rounding(void **state)
{
    box *b = new_box(context_or_skip(state), 0, 1, 2);
    ((double *)b->u.data)[0] = 1;
    sources(b)[0] = 1 + 0.9e-6, sources(b)[1] = -1 + 0.9e-6;
    assert_at_most(verdict_on(b, &b->u).error, 1e-15);
    sources(b)[0] = 1 + 1.1e-6, sources(b)[1] = -1 + 1.1e-6;
    assert_near(verdict_on(b, &b->u).error, 1.1e-6, 1e-6);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_grid_is_named),
        cmocka_unit_test(a_bad_side_is_named),
        cmocka_unit_test(a_bad_array_or_option_is_named),
        cmocka_unit_test(a_bad_sample_is_named),
        cmocka_unit_test(the_first_bad_conductivity_is_named),
        cmocka_unit_test(a_bad_value_is_named_with_its_place),
        cmocka_unit_test(a_load_must_fix_the_cells_that_the_domain_does),
        cmocka_unit_test(a_potential_is_not_checked_against_what_it_overwrote),
        cmocka_unit_test(touching_electrodes_are_a_short_but_touching_samples_are_not),
        cmocka_unit_test(an_unbalanced_floating_region_is_named),
        cmocka_unit_test(a_wrong_cell_fails_verification),
        cmocka_unit_test(the_solution_of_another_problem_fails_verification),
        cmocka_unit_test(verification_forgives_only_an_imbalance_within_rounding),
    };
    return run_on_every_backend(tests, argc, argv);
}
