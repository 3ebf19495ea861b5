/* Plans that are used again, guesses, arrays of every kind, and solves that end early. */
#include "boxes.h"

/* Voids, electrodes, a floating pocket and enough cells for several levels and threads. */
static box *mixed_problem(pentad_context *ctx, int64_t pages)
{
    box *b = small_cases_only() ? new_box(ctx, pages, pages ? 14 : 30, pages ? 20 : 44)
             : pages            ? new_box(ctx, pages, 27, 38)
                                : new_box(ctx, 0, 101, 110);
    const double *pores = blobs(b, 1, 0.8);
    for (int64_t cell = 0; cell < b->cells; cell++) {
        conductivities(b)[cell] = pores[cell] * (double)(1 + random_bits() % 100);
        if (cell % 997 == 0) fixed_values(b)[cell] = (double)(random_bits() % 8);
    }
    set_side(b, X_LOW, PENTAD_LAPLACE_CONDITION_DIRICHLET, 1);
    set_side(b, X_HIGH, PENTAD_LAPLACE_CONDITION_DIRICHLET, 0);
    return b;
}

static pentad_laplace *plan_for(const box *b)
{
    pentad_laplace *plan;
    assert_ok(pentad_laplace_create(b->ctx, &b->domain, &plan));
    return plan;
}

static pentad_status solve_from(pentad_laplace *plan, box *b, const pentad_array *guess)
{
    return pentad_laplace_solve(plan, &b->load, guess, &b->options, &b->u, &b->report);
}

static void assert_same_cells(const box *b, const pentad_array *got, const double *wanted)
{
    assert_true(relative_difference(copy_to_host(b->ctx, got).data, wanted, b->cells) == 0);
}

static void a_plan_gives_each_load_the_bits_of_a_new_plan(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int64_t pages = 0; pages <= 9; pages += 9) {
        box *b = mixed_problem(ctx, pages), *once = moved_to_backend(b);
        pentad_laplace *plan = plan_for(once);
        pentad_laplace_info info;
        assert_ok(pentad_laplace_describe(plan, &info, sizeof info));
        assert_int_equal(info.backend, backend_under_test());
        assert_ok(pentad_array_copy(ctx, filled_cells(b, NAN), once->domain.conductivity.array));
        assert_ok(pentad_array_copy(ctx, filled_cells(b, NAN), once->domain.fixed));

        for (int round = 0; round < (small_cases_only() ? 2 : 3); round++) {
            b->load.sides[X_HIGH].constant = round == 1 ? 1e9 : round;
            fixed_values(b)[997] = -round;
            box *again = moved_to_backend(b);
            assert_ok(solve_from(plan, again, NULL));
            assert_same_cells(b, &again->u, solved(b));
            assert_int_equal(again->report.iterations, b->report.iterations);
            assert_true(b->report.levels > 2);
            assert_int_equal(info.levels, b->report.levels);
            assert_int_equal(info.unknowns, b->report.unknowns);
            assert_int_equal(info.floating_regions, b->report.floating_regions);

            again->load.fixed = filled_cells(b, NAN);
            assert_fails(solve_from(plan, again, NULL), PENTAD_ERROR_DATA, "fixed");
        }
        pentad_laplace_destroy(plan);
    }
}

static void a_warm_plan_needs_no_more_memory(void **state)
{
    box *b = mixed_problem(context_or_skip(state), 0);
    pentad_laplace *plan = plan_for(b);
    assert_ok(solve_from(plan, b, NULL));
    const size_t peak = pentad_context_peak_bytes(b->ctx);
    assert_ok(solve_from(plan, b, NULL));
    assert_int_equal(pentad_context_peak_bytes(b->ctx), peak);
    pentad_laplace_destroy(plan);
}

static void threads_change_no_bit(void **state)
{
    pentad_context *ctx = context_for_long_solve(state);
    for (int64_t pages = 0; pages <= 34; pages += 34) {
        box *b = mixed_problem(ctx, pages), *other = moved_to_backend(b);
        b->ctx = extra_context(backend_under_test(), 1);
        other->ctx = extra_context(backend_under_test(), 5);
        assert_ok(try_to_solve(other));
        assert_same_cells(other, &other->u, solved(b));
        assert_memory_equal(&other->report, &b->report, sizeof b->report);
    }
}

static void a_good_guess_saves_iterations_and_a_bad_one_does_no_harm(void **state)
{
    box *host = mixed_problem(context_or_skip(state), 0);
    host->options.residual = 1e-11;
    const double *wanted = solved(host);
    box *b = moved_to_backend(host);
    pentad_laplace *plan = plan_for(b);

    assert_ok(solve_from(plan, b, &b->u));
    assert_int_equal(b->report.iterations, 0);

    pentad_array rounded = test_array(b->ctx, PENTAD_HOST, PENTAD_FLOAT32, 2, b->domain.shape);
    assert_ok(pentad_array_copy(b->ctx, &host->u, &rounded));
    assert_ok(solve_from(plan, b, &rounded));
    assert_in_range(b->report.iterations, 1, 2 * host->report.iterations / 3);

    const double strange[] = {NAN, INFINITY, -INFINITY, 1e3};
    const pentad_array *wild = filled_cells(b, 0);
    for (int64_t cell = 0; cell < b->cells; cell++)
        ((double *)wild->data)[cell] = strange[random_bits() % LENGTH(strange)];
    assert_ok(solve_from(plan, b, wild));
    assert_true(verdict_on(b, &b->u).passed);
    assert_at_most(relative_difference(copy_to_host(b->ctx, &b->u).data, wanted, b->cells), 1e-6);
    pentad_laplace_destroy(plan);
}

static void a_guess_is_dropped_when_there_is_no_load(void **state)
{
    box *b = new_box(context_or_skip(state), 0, 30, 40);
    set_side(b, Y_HIGH, PENTAD_LAPLACE_CONDITION_DIRICHLET, 0);
    pentad_laplace *plan = plan_for(b);
    assert_ok(pentad_laplace_solve(plan, NULL, filled_cells(b, 3), NULL, &b->u, NULL));
    assert_same_cells(b, &b->u, filled_cells(b, 0)->data);
    assert_ok(pentad_laplace_solve(plan, NULL, NULL, NULL, NULL, NULL));
    pentad_laplace_destroy(plan);
    pentad_laplace_destroy(NULL);
}

/* The same values in the back end's memory, with the first axis fastest. */
static pentad_array transposed(const box *b, const pentad_array *array, pentad_type type)
{
    const int64_t shape[] = {b->columns, b->rows};
    const pentad_memory memory = copy_to_backend(b->ctx, array).memory;
    pentad_array copy = test_array(b->ctx, memory, type, 2, shape);
    copy.shape[0] = b->rows, copy.shape[1] = b->columns;
    copy.strides[0] = 1, copy.strides[1] = b->rows;
    assert_ok(pentad_array_copy(b->ctx, array, &copy));
    return copy;
}

static void arrays_may_have_any_type_and_strides(void **state)
{
    box *b = mixed_problem(context_or_skip(state), 0);
    b->options.residual = 1e-12;
    const double *wanted = solved(b);
    uint8_t *bytes = test_memory(b->cells, 1);
    for (int64_t cell = 0; cell < b->cells; cell++) bytes[cell] = (uint8_t)conductivities(b)[cell];
    const pentad_array labels = pentad_matrix(bytes, PENTAD_UINT8, b->rows, b->columns);
    const pentad_array media[] = {copy_to_backend(b->ctx, &labels),
                                  transposed(b, &labels, PENTAD_INT16),
                                  transposed(b, &labels, PENTAD_FLOAT32)};
    const pentad_array fixed = transposed(b, b->domain.fixed, PENTAD_FLOAT32);

    for (size_t k = 0; k < LENGTH(media); k++) {
        box other = *b;
        other.domain.conductivity.array = &media[k];
        other.domain.fixed = other.load.fixed = &fixed;
        other.u = transposed(b, filled_cells(b, 0), k ? PENTAD_FLOAT32 : PENTAD_FLOAT64);
        assert_ok(try_to_solve(&other));
        const pentad_array *got = filled_cells(b, 0);
        assert_ok(pentad_array_copy(b->ctx, &other.u, got));
        assert_at_most(relative_difference(got->data, wanted, b->cells), k ? 0x1p-23 : 1e-9);
        assert_near(other.report.dissipation, b->report.dissipation, 1e-12);
    }
}

typedef struct history {
    int count;
    double first, last;
} history;

static void remember(void *user, int iteration, double residual)
{
    history *heard = user;
    if (iteration != heard->count++) heard->first = NAN;
    if (iteration == 0) heard->first = residual;
    heard->last = residual;
}

static void the_monitor_hears_each_iteration(void **state)
{
    box *b = mixed_problem(context_or_skip(state), 0);
    history heard = {0};
    b->options.monitor = remember;
    b->options.monitor_user = &heard;
    assert_ok(try_to_solve(b));
    assert_int_equal(heard.count, b->report.iterations + 1);
    assert_near(heard.first, 1, 1e-12);
    assert_near(heard.last, b->report.residual, 1e-3);
    assert_near(verdict_on(b, &b->u).error, b->report.residual, 1e-3);
}

static void too_few_iterations_are_a_failure_from_which_a_solve_can_go_on(void **state)
{
    box *host = mixed_problem(context_or_skip(state), 0);
    box *both[] = {host, moved_to_backend(host)};
    pentad_laplace *plan = plan_for(host);
    for (size_t k = 0; k < LENGTH(both); k++) {
        box *b = both[k];
        for (int limit = 0; limit <= 3; limit += 3) {
            b->options.max_iterations = limit;
            assert_fails(solve_from(plan, b, NULL), PENTAD_ERROR_NOT_CONVERGED, "iterations");
            assert_int_equal(b->report.iterations, limit);
            const pentad_verification verdict = verdict_on(b, &b->u);
            assert_false(verdict.passed);
            assert_near(b->report.residual, verdict.error, 1e-6);
        }
        b->options.max_iterations = 50;
        assert_ok(solve_from(plan, b, &b->u));
        assert_true(verdict_on(b, &b->u).passed);
    }
    pentad_laplace_destroy(plan);
}

static void a_residual_below_rounding_is_never_claimed(void **state)
{
    box *b = new_box(context_or_skip(state), 0, 40, 50);
    set_balanced_source(b);
    b->options.residual = 1e-19;
    b->options.max_iterations = 60;
    assert_fails(try_to_solve(b), PENTAD_ERROR_NOT_CONVERGED, "has stopped falling");
    assert_true(b->report.residual > 1e-19);
    assert_at_most(verdict_on(b, &b->u).error, 1e-13);
}

static bool allow_a_few_reports(void *left, double fraction)
{
    return fraction >= 0 && fraction <= 1 && --*(int *)left > 0;
}

static void a_cancelled_solve_leaves_the_plan_whole(void **state)
{
    box *b = mixed_problem(context_or_skip(state), 0), *other = moved_to_backend(b);
    pentad_laplace *plan = plan_for(b);
    int left = 3;
    pentad_context_set_progress(b->ctx, allow_a_few_reports, &left);
    assert_fails(solve_from(plan, other, NULL), PENTAD_ERROR_CANCELLED, "cancel");
    assert_int_equal(left, 0);
    pentad_context_set_progress(b->ctx, NULL, NULL);
    assert_ok(solve_from(plan, other, NULL));
    assert_same_cells(b, &other->u, solved(b));
    pentad_laplace_destroy(plan);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_gives_each_load_the_bits_of_a_new_plan),
        cmocka_unit_test(a_warm_plan_needs_no_more_memory),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(a_good_guess_saves_iterations_and_a_bad_one_does_no_harm),
        cmocka_unit_test(a_guess_is_dropped_when_there_is_no_load),
        cmocka_unit_test(arrays_may_have_any_type_and_strides),
        cmocka_unit_test(the_monitor_hears_each_iteration),
        cmocka_unit_test(too_few_iterations_are_a_failure_from_which_a_solve_can_go_on),
        cmocka_unit_test(a_residual_below_rounding_is_never_claimed),
        cmocka_unit_test(a_cancelled_solve_leaves_the_plan_whole),
    };
    return run_on_every_backend(tests, argc, argv);
}
