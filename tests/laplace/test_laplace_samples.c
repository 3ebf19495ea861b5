/* Tortuosity: open and blocked samples, the tolerance, and the check of a result. */
#include "boxes.h"

static box *porous_sample(pentad_context *ctx)
{
    box *b = new_box(ctx, 19, 22, 25);
    const double *pores = blobs(b, 1, 0.3);
    for (int64_t cell = 0; cell < b->cells; cell++) conductivities(b)[cell] = pores[cell];
    return b;
}

static void an_empty_box_has_a_tortuosity_of_1(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t shapes[][3] = {
        {0, 1, 1}, {0, 1, 700}, {0, 37, 50}, {1, 1, 1}, {11, 14, 9}};
    for (size_t k = 0; k < LENGTH(shapes); k++) {
        box *b = new_box(ctx, shapes[k][0], shapes[k][1], shapes[k][2]);
        for (int axis = 0; axis < b->domain.rank; axis++) {
            const pentad_laplace_tortuosity_report report =
                tortuosity_of(b, flow_along(axis, 1e-5));
            assert_near(report.tortuosity_factor, 1, 1e-13);
            assert_true(report.porosity == 1 && report.connected_porosity == 1);
            assert_int_equal(report.blockage, PENTAD_LAPLACE_BLOCKAGE_OPEN);
            assert_int_equal(report.depth, b->domain.shape[b->domain.rank - 1 - axis]);
        }
    }
}

/* One straight channel, a branch from each end that stops short, and a closed pore. */
static void dead_ends_count_in_the_porosity_but_carry_nothing(void **state)
{
    box *b = new_box(context_or_skip(state), 0, 7, 20);
    for (int64_t cell = 0; cell < b->cells; cell++) {
        const position at = position_of(b, cell);
        conductivities(b)[cell] = at.y == 0 || (at.y == 2 && at.x < 12) ||
                                  (at.y == 4 && at.x >= 15) || (at.y == 6 && at.x / 3 == 2);
    }
    const pentad_laplace_tortuosity_report report =
        tortuosity_of(b, flow_along(PENTAD_LAPLACE_AXIS_X, 1e-9));
    assert_near(report.porosity, 40 / 140.0, 1e-15);
    assert_near(report.connected_porosity, 20 / 140.0, 1e-15);
    assert_near(report.tortuosity_factor, 2, 1e-9);

    double *wanted = filled_cells(b, NAN)->data;
    for (int64_t x = 0; x < 20; x++) wanted[x] = 1 - ((double)x + 0.5) / 20;
    assert_at_most(relative_difference(b->u.data, wanted, b->cells), 1e-4);
}

static void assert_blocked(box *b, int axis, pentad_laplace_blockage blockage, int64_t depth)
{
    const pentad_laplace_tortuosity_report report = tortuosity_of(b, flow_along(axis, 1e-5));
    assert_int_equal(report.blockage, blockage);
    assert_int_equal(report.depth, depth);
    assert_true(report.tortuosity_factor == INFINITY && report.effective_conductivity == 0);
    assert_true(report.connected_porosity == 0 && report.iterations == 0);
    assert_true(relative_difference(b->u.data, filled_cells(b, NAN)->data, b->cells) == 0);
}

static void a_blocked_sample_says_why(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t walls[] = {0, 5, 11};
    static const pentad_laplace_blockage reasons[] = {PENTAD_LAPLACE_BLOCKAGE_NO_INLET,
                                                      PENTAD_LAPLACE_BLOCKAGE_NO_PATH,
                                                      PENTAD_LAPLACE_BLOCKAGE_NO_OUTLET};
    for (int axis = 0; axis < 3; axis++) {
        for (size_t k = 0; k < LENGTH(walls); k++) {
            box *b = new_box(ctx, 12, 12, 12);
            for (int64_t cell = 0; cell < b->cells; cell++)
                conductivities(b)[cell] = cell / b->u.strides[2 - axis] % 12 != walls[k];
            assert_blocked(b, axis, reasons[k], walls[k]);
        }
    }
    box *b = new_box(ctx, 0, 6, 6);
    b->domain.conductivity.constant = 0;
    assert_blocked(b, PENTAD_LAPLACE_AXIS_Y, PENTAD_LAPLACE_BLOCKAGE_NO_PHASE, 0);
    for (int64_t k = 0; k < 6; k++) conductivities(b)[7 * k] = 1; /* Corners do not conduct. */
    assert_blocked(b, PENTAD_LAPLACE_AXIS_Y, PENTAD_LAPLACE_BLOCKAGE_NO_PATH, 1);
}

static void each_tolerance_is_met_from_above(void **state)
{
    box *b = porous_sample(context_or_skip(state));
    const pentad_laplace_tortuosity_report best =
        tortuosity_of(b, flow_along(PENTAD_LAPLACE_AXIS_Z, 1e-12));
    assert_true(best.connected_porosity > 0 && best.connected_porosity < best.porosity);
    for (int digits = 1; digits < 10; digits += small_cases_only() ? 9 : 2) {
        const double tolerance = pow(10, -digits);
        const pentad_laplace_tortuosity_report report =
            tortuosity_of(b, flow_along(PENTAD_LAPLACE_AXIS_Z, tolerance));
        const double excess = report.effective_conductivity / best.effective_conductivity - 1;
        assert_at_most(excess, tolerance);
        assert_at_most(-excess, 1e-12);
        assert_true(report.iterations < best.iterations);
    }
}

static void a_mask_of_bytes_agrees_with_a_solve_of_the_same_problem(void **state)
{
    box *b = porous_sample(context_or_skip(state));
    set_side(b, Y_LOW, PENTAD_LAPLACE_CONDITION_DIRICHLET, 1);
    set_side(b, Y_HIGH, PENTAD_LAPLACE_CONDITION_DIRICHLET, 0);
    solved(b);
    const double wanted = b->report.dissipation * (double)b->rows / (double)(b->pages * b->columns);

    const pentad_array mask = test_array(b->ctx, PENTAD_HOST, PENTAD_UINT8, 3, b->domain.shape);
    for (int64_t cell = 0; cell < b->cells; cell++)
        ((uint8_t *)mask.data)[cell] = conductivities(b)[cell] > 0;
    const pentad_array both[] = {mask, copy_to_backend(b->ctx, &mask)};
    const pentad_laplace_tortuosity_options options = flow_along(PENTAD_LAPLACE_AXIS_Y, 1e-9);
    for (size_t k = 0; k < LENGTH(both); k++) {
        pentad_laplace_tortuosity_report report = {.size = sizeof report};
        assert_ok(pentad_laplace_tortuosity(b->ctx, &both[k], &options, NULL, &report));
        assert_near(report.effective_conductivity, wanted, 1e-9);
    }
}

static pentad_verification verdict_on_sample(const box *b,
                                             const pentad_laplace_tortuosity_report *result)
{
    pentad_verification verdict = {.size = sizeof verdict};
    assert_ok(pentad_laplace_tortuosity_verify(b->ctx, b->domain.conductivity.array, NULL, result,
                                               &verdict));
    assert_true(verdict.bound == 1e-5 && verdict.checked == b->cells);
    return verdict;
}

static void a_wrong_or_unfinished_result_fails_verification(void **state)
{
    box *b = porous_sample(context_or_skip(state));
    pentad_laplace_tortuosity_options options = flow_along(PENTAD_LAPLACE_AXIS_X, 1e-9);
    const pentad_laplace_tortuosity_report right = tortuosity_of(b, options);
    assert_true(verdict_on_sample(b, &right).passed);

    pentad_laplace_tortuosity_report wrong[] = {right, right, right, right, right};
    wrong[0].effective_conductivity *= 1 + 2e-5;
    wrong[1].tortuosity_factor *= 1 - 2e-5;
    wrong[2].tortuosity_factor = NAN;
    wrong[3].tortuosity_factor = INFINITY, wrong[3].effective_conductivity = 0;
    options.max_iterations = 1;
    assert_fails(
        pentad_laplace_tortuosity(b->ctx, b->domain.conductivity.array, &options, NULL, &wrong[4]),
        PENTAD_ERROR_NOT_CONVERGED, "iteration");
    assert_true(wrong[4].iterations == 1 && wrong[4].error > options.tolerance);
    for (size_t k = 0; k < LENGTH(wrong); k++) assert_false(verdict_on_sample(b, &wrong[k]).passed);
    assert_near(verdict_on_sample(b, &wrong[0]).error, 2e-5, 1e-2);

    for (int64_t cell = 3; cell < b->cells; cell += b->columns) conductivities(b)[cell] = 0;
    assert_false(verdict_on_sample(b, &right).passed);
    assert_true(verdict_on_sample(b, &wrong[3]).passed);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_box_has_a_tortuosity_of_1),
        cmocka_unit_test(dead_ends_count_in_the_porosity_but_carry_nothing),
        cmocka_unit_test(a_blocked_sample_says_why),
        cmocka_unit_test(each_tolerance_is_met_from_above),
        cmocka_unit_test(a_mask_of_bytes_agrees_with_a_solve_of_the_same_problem),
        cmocka_unit_test(a_wrong_or_unfinished_result_fails_verification),
    };
    return run_on_every_backend(tests, argc, argv);
}
