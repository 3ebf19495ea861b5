/* Verification passes what is right and finds what is not, by each of its three methods. */
#include <math.h>

#include "grids.h"

/* Judges copies in the back end's memory. */
static pentad_verification verdict(pentad_context *ctx, const pentad_array *grid, int64_t sweeps,
                                   const pentad_array *result)
{
    const pentad_array from = copy_to_backend(ctx, grid), to = copy_to_backend(ctx, result);
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_laplace_relax_verify(ctx, &from, sweeps, &to, &report));
    assert_true(report.bound == 0);
    return report;
}

/* The least possible change to one cell is found, and then undone. */
static void check_finds(pentad_context *ctx, const pentad_array *grid, int64_t sweeps,
                        const pentad_array *result, int64_t row, int64_t column)
{
    const double right = cell(result, row, column);
    set_cell(result, row, column,
             result->type == PENTAD_FLOAT32 ? nextafterf((float)right, 9) : nextafter(right, 9));
    const pentad_verification report = verdict(ctx, grid, sweeps, result);
    assert_false(report.passed);
    assert_true(report.error == 1);
    assert_int_equal(report.worst, row * result->shape[1] + column);
    set_cell(result, row, column, right);
}

static void a_small_run_is_checked_in_every_cell(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t shapes[][2] = {{40, 50}, {1, 1}, {1060, 1051}, {1100000, 1}};
    FOR_EACH_PRECISION(type)
    {
        for (size_t k = 0; k < (small_cases_only() ? 2 : LENGTH(shapes)); k++) {
            const int64_t rows = shapes[k][0], columns = shapes[k][1];
            const pentad_array grid = random_grid(type, rows, columns);
            const pentad_array result = relaxed(ctx, &grid, 3);
            const pentad_verification report = verdict(ctx, &grid, 3, &result);
            assert_true(report.passed && report.error == 0);
            assert_int_equal(report.checked, rows * columns);
            assert_int_equal(report.worst, -1);
            check_finds(ctx, &grid, 3, &result, rows - 1, columns / 2);
        }
    }
}

static void a_nan_a_zeros_sign_and_a_missing_sweep_all_fail(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    FOR_EACH_PRECISION(type)
    {
        const pentad_array zeros = zero_grid(type, 5, 6), result = zero_grid(type, 5, 6);
        set_cell(&result, 2, 3, -0.0);
        assert_true(verdict(ctx, &zeros, 1, &result).error == 1);
        set_cell(&result, 2, 3, NAN);
        assert_false(verdict(ctx, &zeros, 1, &result).passed);
        assert_false(verdict(ctx, &result, 0, &result).passed);

        const pentad_array grid = random_grid(type, 5, 6), early = relaxed(ctx, &grid, 9);
        assert_false(verdict(ctx, &grid, 10, &early).passed);
    }
}

static void a_large_grid_is_sampled_with_its_corners(void **state)
{
    pentad_context *ctx = context_for_costly_test(state);
    const int64_t rows = 2100, columns = 2101, sweeps = PENTAD_LAPLACE_TRACED_SWEEPS;
    const pentad_array grid = random_grid(PENTAD_FLOAT32, rows, columns);
    const pentad_array result = relaxed(ctx, &grid, sweeps);
    const pentad_verification report = verdict(ctx, &grid, sweeps, &result);
    assert_true(report.passed);
    assert_in_range(report.checked, 50000, rows * columns / 2);
    check_finds(ctx, &grid, sweeps, &result, rows - 1, 0);
}

static void a_long_run_is_audited_and_compared_in_every_cell(void **state)
{
    pentad_context *ctx = context_for_costly_test(state);
    const int64_t rows = 1300, columns = 1501, sweeps = 601;
    const pentad_array grid = random_grid(PENTAD_FLOAT32, rows, columns);
    const pentad_array result = relaxed(ctx, &grid, sweeps);
    const pentad_verification report = verdict(ctx, &grid, sweeps, &result);
    assert_true(report.passed);
    assert_in_range(report.checked, 50000, rows * columns / 2);
    check_finds(ctx, &grid, sweeps, &result, 700, 700);
}

static void bad_arguments_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array grid = zero_grid(PENTAD_FLOAT32, 3, 4),
                       result = zero_grid(PENTAD_FLOAT32, 3, 4);
    pentad_verification report = {0};
    assert_fails(pentad_laplace_relax_verify(ctx, &grid, 1, &result, &report),
                 PENTAD_ERROR_ARGUMENT, "report");
    pentad_verification_init(&report, sizeof report);
    assert_fails(pentad_laplace_relax_verify(ctx, &grid, -2, &result, &report),
                 PENTAD_ERROR_ARGUMENT, "sweeps is -2");
    assert_fails(pentad_laplace_relax_verify(ctx, &grid, 1, &grid, &report), PENTAD_ERROR_ARGUMENT,
                 "keep a copy");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_run_is_checked_in_every_cell),
        cmocka_unit_test(a_nan_a_zeros_sign_and_a_missing_sweep_all_fail),
        cmocka_unit_test(a_large_grid_is_sampled_with_its_corners),
        cmocka_unit_test(a_long_run_is_audited_and_compared_in_every_cell),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return run_on_every_backend(tests, argc, argv);
}
