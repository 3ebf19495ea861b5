/* Problems with known answers. Those in quotes are exact solutions of the discrete problem. */
#include <stdio.h>
#include <string.h>

#include "boxes.h"

enum { SIZES = 3 };

/* Each size has four times the cells of the one before. */
static int sizes_to_try(void)
{
    return small_cases_only() ? 1 : backend_under_test() == PENTAD_BACKEND_REFERENCE ? 2 : SIZES;
}

static void assert_printed(double got, const char *printed)
{
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%.*f", (int)strlen(strchr(printed, '.') + 1), got);
    assert_string_equal(rounded, printed);
}

static box *unit_square(pentad_context *ctx, int64_t n)
{
    box *b = new_box(ctx, 0, n, n);
    b->domain.spacing[0] = b->domain.spacing[1] = 1 / (double)n;
    b->options.residual = 1e-10;
    set_all_sides(b, PENTAD_LAPLACE_CONDITION_DIRICHLET);
    return b;
}

static bool is_in_middle_half(const box *b, int64_t cell)
{
    const position at = position_of(b, cell);
    const int64_t quarter = b->columns / 4;
    return at.x >= quarter && at.x < 3 * quarter && at.y >= quarter && at.y < 3 * quarter;
}

static double at_corner(const box *b, int64_t row, int64_t column)
{
    return (cell(&b->u, row - 1, column - 1) + cell(&b->u, row - 1, column) +
            cell(&b->u, row, column - 1) + cell(&b->u, row, column)) /
           4;
}

static void a_square_with_one_hot_side(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const char *const wanted[] = {"0.5404521", "0.5405099", "0.5405244"};
    for (int k = 0; k < sizes_to_try(); k++) {
        const int64_t n = 64 << k;
        box *b = unit_square(ctx, n);
        b->load.sides[Y_LOW].constant = 1;
        solved(b);
        assert_printed(at_corner(b, n / 4, n / 2), wanted[k]);
        assert_printed(at_corner(b, n / 2, n / 2), "0.25000000");
    }
}

static void a_uniformly_heated_square(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const char *const wanted[] = {"0.07365719", "0.07366781", "0.07367047"};
    for (int k = 0; k < sizes_to_try(); k++) {
        const int64_t n = 64 << k;
        box *b = unit_square(ctx, n);
        b->load.source.constant = 1;
        assert_printed(solved(b)[n / 2 * n + n / 2], wanted[k]);
        for (int side = X_LOW; side <= Y_HIGH; side++)
            assert_near(b->report.outflow[side], 0.25, 1e-9);
    }
}

static void a_square_coaxial_line(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const char *const wanted[] = {"10.201542", "10.221044", "10.228883"};
    double found[SIZES] = {0};
    for (int k = 0; k < sizes_to_try(); k++) {
        box *b = unit_square(ctx, 64 << k);
        for (int64_t cell = 0; cell < b->cells; cell++)
            if (is_in_middle_half(b, cell)) fixed_values(b)[cell] = 1;
        solved(b);
        assert_printed(found[k] = b->report.dissipation, wanted[k]);
        assert_int_equal(b->report.unknowns, b->cells / 4 * 3);
    }
    /* Corners make the error fall as h^(4/3). The exact value is 10.23409. */
    if (found[2] > 0)
        assert_printed(found[2] + (found[2] - found[1]) / (pow(2, 4.0 / 3) - 1), "10.23404");
}

static double effective_conductivity(box *b)
{
    return tortuosity_of(b, flow_along(PENTAD_LAPLACE_AXIS_X, 1e-9)).effective_conductivity;
}

static void checkerboards_of_four_squares(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const char *const wanted[][SIZES] = {{"3.081674", "3.115082", "3.134705"},
                                                {"6.040541", "6.569694", "7.041192"}};
    for (int contrast = 0; contrast < 2; contrast++) {
        for (int k = 0; k < sizes_to_try(); k++) {
            box *b = unit_square(ctx, 64 << k);
            for (int64_t cell = 0; cell < b->cells; cell++) {
                const position at = position_of(b, cell);
                if ((at.x < b->columns / 2) != (at.y < b->rows / 2))
                    conductivities(b)[cell] = contrast ? 100 : 10;
            }
            assert_printed(effective_conductivity(b), wanted[contrast][k]);
        }
    }
}

static void obnosovs_square_inclusion(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const char *const wanted[] = {"1.542579", "1.543622", "1.544003"};
    for (int k = 0; k < sizes_to_try(); k++) {
        box *b = unit_square(ctx, 64 << k);
        for (int64_t cell = 0; cell < b->cells; cell++)
            if (is_in_middle_half(b, cell)) conductivities(b)[cell] = 10;
        assert_printed(effective_conductivity(b), wanted[k]);
    }
}

static void the_convecting_plate_of_nafems_t4(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const char *const wanted[] = {"18.284858", "18.261587", "18.255717"};
    const double conductivity = 52, transfer = 750;
    for (int k = 0; k < sizes_to_try(); k++) {
        box *b = new_box(ctx, 0, 50 << k, 30 << k);
        const double h = b->domain.spacing[0] = b->domain.spacing[1] = 1 / (double)b->rows;
        b->domain.conductivity.constant = conductivity;
        b->options.residual = 1e-11;
        set_side(b, Y_LOW, PENTAD_LAPLACE_CONDITION_DIRICHLET, 100);
        b->domain.sides[X_HIGH] = b->domain.sides[Y_HIGH] = PENTAD_LAPLACE_CONDITION_ROBIN;
        b->domain.transfer[X_HIGH].constant = b->domain.transfer[Y_HIGH].constant = transfer;
        solved(b);

        const int64_t row = b->rows / 5, last = b->columns - 1;
        const double inside = (cell(&b->u, row - 1, last) + cell(&b->u, row, last)) / 2;
        assert_printed(inside / (1 + transfer * h / (2 * conductivity)), wanted[k]);
        const double *outflow = b->report.outflow;
        assert_near(outflow[X_HIGH] + outflow[Y_HIGH], -outflow[Y_LOW], 1e-8);
    }
}

/* One octant, out to 2, where Robin sides stand for the 1/r of the far field. */
static double capacitance_of_the_unit_cube(pentad_context *ctx, int64_t cells_on_an_edge)
{
    const int64_t n = 2 * cells_on_an_edge;
    const double h = 2 / (double)n;
    box *b = new_box(ctx, n, n, n);
    for (int64_t cell = 0; cell < b->cells; cell++) {
        const position at = position_of(b, cell);
        if (at.x < n / 4 && at.y < n / 4 && at.z < n / 4) fixed_values(b)[cell] = 1;
    }
    for (int side = X_HIGH; side <= Z_HIGH; side += 2) {
        b->domain.spacing[side / 2] = h;
        b->domain.sides[side] = PENTAD_LAPLACE_CONDITION_ROBIN;
        for (int64_t face = 0; face < n * n; face++) {
            const position at = position_of(b, face);
            const double across = hypot((double)at.x + 0.5, (double)at.y + 0.5) * h;
            transfers(b, side)[face] = 2 / (4 + across * across);
        }
    }
    solved(b);
    return 8 * b->report.dissipation / (4 * M_PI);
}

static void the_unit_cube(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_printed(capacitance_of_the_unit_cube(ctx, 8), "0.646563");
    if (!small_cases_only()) assert_printed(capacitance_of_the_unit_cube(ctx, 16), "0.654963");
}

/* Hwang and Mascagni's value is 0.660678. */
static void the_unit_cube_on_fine_grids(void **state)
{
    pentad_context *ctx = context_for_long_solve(state);
    const double coarse = capacitance_of_the_unit_cube(ctx, 32);
    const double fine = capacitance_of_the_unit_cube(ctx, 64);
    assert_printed(coarse, "0.658377");
    assert_printed(fine, "0.659755");
    assert_printed(fine + (fine - coarse) / (pow(2, 4.0 / 3) - 1), "0.66066");
}

static void layers_give_the_harmonic_mean_in_series_and_the_mean_in_parallel(void **state)
{
    box *b = new_box(context_or_skip(state), 9, 23, 14);
    double layers[23], mean = 0, resistance = 0;
    for (size_t y = 0; y < LENGTH(layers); y++) {
        layers[y] = pow(10, random_uniform(-2, 2));
        mean += layers[y] / 23;
        resistance += 1 / layers[y] / 23;
    }
    for (int64_t cell = 0; cell < b->cells; cell++)
        conductivities(b)[cell] = layers[position_of(b, cell).y];

    for (pentad_laplace_axis axis = PENTAD_LAPLACE_AXIS_X; axis <= PENTAD_LAPLACE_AXIS_Z; axis++) {
        pentad_laplace_tortuosity_options options = flow_along(axis, 1e-11);
        options.spacing[0] = 2.5, options.spacing[2] = 0.7;
        const pentad_laplace_tortuosity_report report = tortuosity_of(b, options);
        const double wanted = axis == PENTAD_LAPLACE_AXIS_Y ? 1 / resistance : mean;
        assert_near(report.effective_conductivity, wanted, 1e-11);
        assert_near(report.mean_conductivity, mean, 1e-14);
        assert_near(report.tortuosity_factor, mean / wanted, 1e-11);
    }
}

/* Every kind of side reproduces a potential that is linear, and so do the flux and the field. */
static void a_linear_potential_is_exact_with_a_value_for_each_face(void **state)
{
    box *b = new_box(context_or_skip(state), 7, 11, 13);
    const double slope[] = {0.5, -2, 3}, h[] = {0.3, 0.2, 0.5}, k = 4, transfer = 7;
    const pentad_laplace_condition kinds[] = {
        PENTAD_LAPLACE_CONDITION_DIRICHLET, PENTAD_LAPLACE_CONDITION_NEUMANN,
        PENTAD_LAPLACE_CONDITION_ROBIN,     PENTAD_LAPLACE_CONDITION_GHOST,
        PENTAD_LAPLACE_CONDITION_NEUMANN,   PENTAD_LAPLACE_CONDITION_ROBIN};
    b->domain.conductivity.constant = k;
    b->options.residual = 1e-13;
    const pentad_array *exact = filled_cells(b, 0);
    double *wanted = exact->data;
    for (int64_t cell = 0; cell < b->cells; cell++) {
        const position at = position_of(b, cell);
        wanted[cell] = slope[0] * h[0] * (double)at.x + slope[1] * h[1] * (double)at.y +
                       slope[2] * h[2] * (double)at.z;
    }
    for (int side = X_LOW; side <= Z_HIGH; side++) {
        const int axis = side / 2;
        const double outward = side % 2 ? slope[axis] : -slope[axis], step = outward * h[axis];
        b->domain.spacing[axis] = h[axis];
        set_side(b, side, kinds[side], k * outward);
        if (kinds[side] == PENTAD_LAPLACE_CONDITION_NEUMANN) continue;

        double beyond = kinds[side] == PENTAD_LAPLACE_CONDITION_GHOST ? step : step / 2;
        if (kinds[side] == PENTAD_LAPLACE_CONDITION_ROBIN) {
            b->domain.transfer[side].constant = transfer;
            beyond += k * outward / transfer;
        }
        const pentad_array layer =
            pentad_array_select(exact, 2 - axis, side % 2 ? exact->shape[2 - axis] - 1 : 0);
        double *values = side_values(b, side);
        assert_ok(pentad_array_copy(b->ctx, &layer, b->load.sides[side].array));
        for (int64_t face = 0; face < pentad_array_count(&layer); face++) values[face] += beyond;
    }
    assert_at_most(relative_difference(solved(b), wanted, b->cells), 1e-11);

    const box *moved = moved_to_backend(b);
    const int64_t shape[] = {b->pages, b->rows, b->columns, 3};
    const pentad_array flux = test_array(b->ctx, moved->u.memory, PENTAD_FLOAT64, 4, shape);
    const pentad_array field = test_array(b->ctx, PENTAD_HOST, PENTAD_FLOAT32, 4, shape);
    assert_ok(pentad_laplace_flux(b->ctx, &moved->domain, &moved->load, &moved->u, &flux));
    assert_ok(pentad_laplace_field(b->ctx, &b->domain, &b->load, &b->u, &field));
    const double *fluxes = copy_to_host(b->ctx, &flux).data;
    for (int64_t j = 0; j < 3 * b->cells; j++) {
        assert_near(fluxes[j], -k * slope[j % 3], 1e-9);
        assert_near(((const float *)field.data)[j], -slope[j % 3], 1e-7);
    }
    const double area = (double)(b->pages * b->rows) * h[1] * h[2];
    assert_near(b->report.outflow[X_LOW], k * slope[0] * area, 1e-9);
    assert_near(b->report.outflow[X_HIGH], -k * slope[0] * area, 1e-9);
}

static void electrodes_end_at_their_faces_and_samples_at_their_centres(void **state)
{
    box *b = new_box(context_or_skip(state), 0, 30, 42);
    for (int64_t y = 0; y < b->rows; y++) {
        fixed_values(b)[y * b->columns] = 1;
        fixed_values(b)[y * b->columns + 41] = 0;
    }
    b->domain.spacing[PENTAD_LAPLACE_AXIS_Z] = 2;
    b->options.residual = 1e-12;
    assert_near(solved(b)[1], 1 - 0.5 / 40, 1e-11);
    assert_near(b->report.dissipation, 2 * 30 / 40.0, 1e-13);
    b->domain.fixed_rule = PENTAD_LAPLACE_FIXED_RULE_CENTER;
    assert_near(solved(b)[1], 1 - 1.0 / 41, 1e-11);
    assert_near(b->report.dissipation, 2 * 30 / 41.0, 1e-13);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_square_with_one_hot_side),
        cmocka_unit_test(a_uniformly_heated_square),
        cmocka_unit_test(a_square_coaxial_line),
        cmocka_unit_test(checkerboards_of_four_squares),
        cmocka_unit_test(obnosovs_square_inclusion),
        cmocka_unit_test(the_convecting_plate_of_nafems_t4),
        cmocka_unit_test(the_unit_cube),
        cmocka_unit_test(the_unit_cube_on_fine_grids),
        cmocka_unit_test(layers_give_the_harmonic_mean_in_series_and_the_mean_in_parallel),
        cmocka_unit_test(a_linear_potential_is_exact_with_a_value_for_each_face),
        cmocka_unit_test(electrodes_end_at_their_faces_and_samples_at_their_centres),
    };
    return run_on_every_backend(tests, argc, argv);
}
