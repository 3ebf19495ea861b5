/* Transmission lines of parallel plates, for which the discrete answer is the exact one. */
#include "boxes.h"

enum { WIDTH = 40, HEIGHT = 32 };

static const double free_space = 376.730313668, light = 299792458, digits_of_free_space = 1e-10;

static void set_row(double *values, int64_t row, double value)
{
    for (int64_t x = 0; x < WIDTH; x++) values[row * WIDTH + x] = value;
}

/* A live plate in the first row and a ground in the last, with 30 cells between. */
static box *plates(pentad_context *ctx)
{
    box *b = new_box(ctx, 0, HEIGHT, WIDTH);
    set_row(fixed_values(b), 0, 1);
    set_row(fixed_values(b), HEIGHT - 1, 0);
    return b;
}

static pentad_status try_line(const box *b, pentad_laplace_impedance_report *report,
                              pentad_verification *verdict)
{
    pentad_laplace_impedance_report_init(report, sizeof *report);
    if (verdict) pentad_verification_init(verdict, sizeof *verdict);
    return pentad_laplace_impedance(b->ctx, &b->domain, &b->options, &b->u, report, verdict);
}

/* Once from the back end's memory with a check, and once from the host's without. */
static pentad_laplace_impedance_report line_of(const box *b, int solves)
{
    pentad_laplace_impedance_report checked, report;
    pentad_verification verdict;
    const box *moved = moved_to_backend(b);
    assert_ok(try_line(moved, &checked, &verdict));
    assert_true(verdict.passed && verdict.checked == solves * b->cells);
    assert_ok(try_line(b, &report, NULL));
    assert_true(report.driven.impedance == checked.driven.impedance);
    assert_true(relative_difference(copy_to_host(b->ctx, &moved->u).data, b->u.data, b->cells) ==
                0);
    assert_true(report.iterations >= solves && report.residual <= b->options.residual);
    return report;
}

/* The capacitances are over the vacuum's permittivity. */
static void assert_mode(pentad_laplace_mode mode, double filled, double empty)
{
    assert_near(mode.impedance, free_space / sqrt(filled * empty), digits_of_free_space);
    assert_near(mode.capacitance, filled / (free_space * light), digits_of_free_space);
    assert_near(mode.inductance, free_space / light / empty, digits_of_free_space);
    assert_near(mode.velocity, light * sqrt(empty / filled), 1e-12);
    assert_near(mode.effective_permittivity, filled / empty, 1e-12);
}

static void one_dielectric_takes_one_solve(void **state)
{
    box *b = plates(context_or_skip(state));
    b->domain.conductivity.constant = 2.25;
    set_row(conductivities(b), 0, 0); /* It does not matter what a conductor is made of. */
    b->domain.spacing[PENTAD_LAPLACE_AXIS_X] = 3;
    b->domain.spacing[PENTAD_LAPLACE_AXIS_Z] = 7;
    const pentad_laplace_impedance_report report = line_of(b, 1);
    assert_mode(report.driven, 2.25 * 4, 4);
    assert_true(report.conductors == 1 && isnan(report.even.impedance) &&
                isnan(report.even.velocity));
}

static void two_dielectrics_add_in_series(void **state)
{
    box *b = plates(context_or_skip(state));
    for (int64_t row = 1; row <= 10; row++) set_row(conductivities(b), row, 5);
    assert_mode(line_of(b, 2).driven, WIDTH / 22.0, WIDTH / 30.0);
    assert_near(cell(&b->u, 11, 7), 19.5 / 22, 1e-7);
}

/* Grounded sides lie 5 cells outside two plates, which are 20 apart. */
static void a_coupler_has_an_odd_and_an_even_mode(void **state)
{
    box *b = new_box(context_or_skip(state), 0, HEIGHT, WIDTH);
    b->domain.sides[Y_LOW] = b->domain.sides[Y_HIGH] = PENTAD_LAPLACE_CONDITION_DIRICHLET;
    b->domain.sides[X_LOW] = b->domain.sides[X_HIGH] = PENTAD_LAPLACE_CONDITION_PERIODIC;
    set_row(fixed_values(b), 5, 1);
    set_row(fixed_values(b), 26, -1);
    for (int64_t row = 6; row < 26; row++) set_row(conductivities(b), row, 3);
    const pentad_laplace_impedance_report report = line_of(b, 4);
    assert_int_equal(report.conductors, 2);
    assert_mode(report.driven, WIDTH / 5.0 + 3 * WIDTH / 10.0, WIDTH / 5.0 + WIDTH / 10.0);
    assert_mode(report.even, WIDTH / 5.0, WIDTH / 5.0);
    assert_true(cell(&b->u, 26, 0) == -1);
}

static void without_a_ground_the_second_conductor_is_the_return(void **state)
{
    box *b = plates(context_or_skip(state));
    set_row(fixed_values(b), HEIGHT - 1, -1);
    const pentad_laplace_impedance_report report = line_of(b, 1);
    assert_int_equal(report.conductors, 1);
    assert_mode(report.driven, WIDTH / 30.0, WIDTH / 30.0);
}

static void an_unfinished_line_is_a_failure_and_fails_verification(void **state)
{
    box *b = plates(context_or_skip(state));
    conductivities(b)[100] = 2;
    b->options.max_iterations = 1;
    pentad_laplace_impedance_report report;
    pentad_verification verdict;
    assert_fails(try_line(b, &report, &verdict), PENTAD_ERROR_NOT_CONVERGED, "iteration");
    assert_true(report.iterations == 2 && !verdict.passed);
    assert_near(verdict.error, report.residual, 1e-6);
}

static void assert_refused(const box *b, pentad_status status, const char *words)
{
    pentad_laplace_impedance_report report;
    assert_fails(try_line(b, &report, NULL), status, words);
}

static void what_is_no_line_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    box *b = plates(ctx);
    b->domain.sides[X_HIGH] = PENTAD_LAPLACE_CONDITION_DIRICHLET;
    assert_refused(b, PENTAD_ERROR_DATA, "at 1 V in cell [0, 39] touches the grounded side x+");
    b->domain.sides[X_HIGH] = PENTAD_LAPLACE_CONDITION_ROBIN;
    assert_refused(b, PENTAD_ERROR_ARGUMENT, "side x+ is Robin");

    b = plates(ctx);
    fixed_values(b)[WIDTH + 3] = -1;
    assert_refused(
        moved_to_backend(b), PENTAD_ERROR_DATA,
        "a short: the conductor at -1 V in cell [1, 3] touches the one at 1 V in [0, 3]");
    fixed_values(b)[WIDTH + 3] = 0.5;
    assert_refused(b, PENTAD_ERROR_DATA, "fixed[1, 3] is 0.5; a conductor is 1, 0 or -1");

    b = plates(ctx);
    conductivities(b)[2 * WIDTH + 1] = 0;
    assert_refused(b, PENTAD_ERROR_DATA, "permittivity[2, 1] is 0");

    b = plates(ctx);
    set_row(fixed_values(b), HEIGHT - 1, NAN);
    assert_refused(b, PENTAD_ERROR_DATA, "no return");
    set_row(fixed_values(b), 0, 0);
    assert_refused(b, PENTAD_ERROR_DATA, "no live conductor");
    b->u = *b->domain.fixed;
    assert_refused(b, PENTAD_ERROR_ARGUMENT, "overlap");

    assert_refused(new_box(ctx, 0, 4, 4), PENTAD_ERROR_ARGUMENT, "fixed is NULL");
    assert_refused(new_box(ctx, 4, 4, 4), PENTAD_ERROR_ARGUMENT, "the section has rank 3");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_dielectric_takes_one_solve),
        cmocka_unit_test(two_dielectrics_add_in_series),
        cmocka_unit_test(a_coupler_has_an_odd_and_an_even_mode),
        cmocka_unit_test(without_a_ground_the_second_conductor_is_the_return),
        cmocka_unit_test(an_unfinished_line_is_a_failure_and_fails_verification),
        cmocka_unit_test(what_is_no_line_is_refused),
    };
    return run_on_every_backend(tests, argc, argv);
}
