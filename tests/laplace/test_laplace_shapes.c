/* Grids of awkward sizes, floating regions, periodic sides and extreme scales. */
#include "boxes.h"

static const int64_t awkward_shapes[][3] = {
    {0, 1, 1},    {0, 1, 2},   {0, 2, 1},   {0, 2, 2},   {0, 3, 3},   {0, 1, 1501},
    {0, 1024, 1}, {0, 2, 515}, {0, 33, 31}, {0, 34, 64}, {0, 17, 65}, {0, 9, 257},
    {0, 130, 15}, {1, 1, 1},   {2, 2, 2},   {777, 1, 1}, {1, 27, 33}, {21, 1, 32},
    {24, 25, 1},  {2, 19, 34}, {23, 17, 2}, {9, 11, 13}, {5, 6, 129}, {12, 10, 16},
};

static box *awkward_box(pentad_context *ctx, size_t k)
{
    box *b = new_box(ctx, awkward_shapes[k][0], awkward_shapes[k][1], awkward_shapes[k][2]);
    b->options.max_iterations = 40;
    return b;
}

static size_t shape_step(void)
{
    return small_cases_only() ? 7 : 1;
}

static void assert_mean_is_zero(const double *u, const double *is_inside, int64_t cells)
{
    double sum = 0, magnitude = 0;
    for (int64_t cell = 0; cell < cells; cell++) {
        if (is_inside && is_inside[cell] == 0) continue;
        sum += u[cell];
        magnitude += fabs(u[cell]);
    }
    assert_at_most(fabs(sum), 1e-12 * magnitude);
}

static void any_shape_is_solved_with_any_medium(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { UNIFORM, WITH_SAMPLES, MASK, VARIED, MEDIA };

    for (size_t k = 0; k < LENGTH(awkward_shapes); k += shape_step()) {
        for (int medium = UNIFORM; medium < MEDIA; medium++) {
            box *b = awkward_box(ctx, k);
            set_side(b, X_LOW, PENTAD_LAPLACE_CONDITION_DIRICHLET, 1);
            set_side(b, X_HIGH, PENTAD_LAPLACE_CONDITION_GHOST, -2);
            set_side(b, Y_HIGH, PENTAD_LAPLACE_CONDITION_ROBIN, 3);
            b->domain.transfer[Y_HIGH].constant = 0.5;
            b->domain.fixed_rule = PENTAD_LAPLACE_FIXED_RULE_CENTER;
            if (medium < MASK) set_balanced_source(b);
            int64_t unknowns = 0;
            for (int64_t cell = 0; cell < b->cells; cell++) {
                const bool is_free = medium == UNIFORM || random_bits() % 8;
                unknowns += is_free;
                if (medium == WITH_SAMPLES && !is_free) fixed_values(b)[cell] = random_normal();
                if (medium == MASK) conductivities(b)[cell] = is_free;
                if (medium == VARIED) conductivities(b)[cell] = is_free * random_uniform(0.1, 10);
            }
            const double *u = solved(b);
            assert_int_equal(b->report.unknowns, unknowns);
            for (int64_t cell = 0; cell < b->cells && medium >= MASK; cell++)
                assert_int_equal(!isnan(u[cell]), conductivities(b)[cell] > 0);
        }
    }
}

static void a_pure_neumann_problem_has_a_mean_of_zero(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < LENGTH(awkward_shapes); k += shape_step()) {
        box *b = awkward_box(ctx, k);
        set_balanced_source(b);
        set_side(b, X_LOW, PENTAD_LAPLACE_CONDITION_NEUMANN, 0.25);
        set_side(b, X_HIGH, PENTAD_LAPLACE_CONDITION_NEUMANN, -0.25);
        assert_mean_is_zero(solved(b), NULL, b->cells);
        assert_int_equal(b->report.floating_regions, 1);
        assert_near(b->report.outflow[X_HIGH], 0.25 * (double)(b->rows * b->pages), 1e-14);
    }
}

/* A wave with one period along each axis is an eigenvector. */
static void periodic_sides_of_any_length_give_a_wave_its_eigenvalue(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < LENGTH(awkward_shapes); k += shape_step()) {
        box *b = awkward_box(ctx, k);
        if (b->cells == 1) continue;
        set_all_sides(b, PENTAD_LAPLACE_CONDITION_PERIODIC);
        b->options.residual = 1e-9;
        const double turn[] = {1 / (double)b->columns, 1 / (double)b->rows, 1 / (double)b->pages};
        double eigenvalue = 0, *wave = filled_cells(b, 0)->data;
        for (int axis = 0; axis < 3; axis++) eigenvalue += pow(2 * sin(M_PI * turn[axis]), 2);
        for (int64_t cell = 0; cell < b->cells; cell++) {
            const position at = position_of(b, cell);
            const double phase =
                turn[0] * (double)at.x + turn[1] * (double)at.y + turn[2] * (double)at.z;
            wave[cell] = cos(2 * M_PI * phase + 1);
            sources(b)[cell] = eigenvalue * wave[cell];
        }
        /* The residual, times the condition of the longest of the thin grids. */
        assert_at_most(relative_difference(solved(b), wave, b->cells), 1e-4);
    }
}

static void a_periodic_axis_joins_varied_cells_voids_and_electrodes(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < LENGTH(awkward_shapes); k += shape_step()) {
        for (int axis = 0; axis < (awkward_shapes[k][0] ? 3 : 2); axis++) {
            box *b = awkward_box(ctx, k);
            set_side(b, 2 * axis, PENTAD_LAPLACE_CONDITION_PERIODIC, 0);
            set_side(b, 2 * axis + 1, PENTAD_LAPLACE_CONDITION_PERIODIC, 0);
            set_side(b, axis == 0 ? Y_LOW : X_LOW, PENTAD_LAPLACE_CONDITION_DIRICHLET, 0);
            for (int64_t cell = 0; cell < b->cells; cell++) {
                conductivities(b)[cell] = random_bits() % 6 ? random_uniform(0.2, 5) : 0;
                if (random_bits() % 50 == 0) fixed_values(b)[cell] = 1;
            }
            solved(b);
        }
    }
}

/* Walls make rooms of many sizes, down to one cell. Only the first is held. */
static void each_floating_region_has_its_own_mean(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t walls[] = {-1, 20, 22, 25, 57, 90};

    enum { BANDS = LENGTH(walls) - 1, ROOMS = BANDS * BANDS };

    for (int64_t pages = 0; pages <= 3; pages += 3) {
        box *b = new_box(ctx, pages, 90, 90);
        b->domain.conductivity.constant = 0;
        double *is_inside[ROOMS];
        for (int room = 0; room < ROOMS; room++) {
            const int64_t *x = walls + room % BANDS, *y = walls + room / BANDS;
            is_inside[room] = filled_cells(b, 0)->data;
            int64_t first = -1;
            for (int64_t cell = 0; cell < b->cells; cell++) {
                const position at = position_of(b, cell);
                if (at.x <= x[0] || at.x >= x[1] || at.y <= y[0] || at.y >= y[1]) continue;
                is_inside[room][cell] = conductivities(b)[cell] = random_uniform(1, 9);
                if (first < 0) first = cell;
                const double moved = (double)(random_bits() % 16);
                sources(b)[cell] += moved;
                sources(b)[first] -= moved;
            }
        }
        fixed_values(b)[0] = 5;
        const double *u = solved(b);
        assert_int_equal(b->report.floating_regions, ROOMS - 1);
        assert_at_most(b->report.iterations, 16);
        for (int room = 1; room < ROOMS; room++) assert_mean_is_zero(u, is_inside[room], b->cells);
    }
}

/* No coarse level can merge them, so there stay more than the last level could invert. */
static void thousands_of_separate_regions_are_solved(void **state)
{
    box *b = new_box(context_or_skip(state), 0, 120, 150);
    for (int64_t cell = 0; cell < b->cells; cell++) {
        const position at = position_of(b, cell);
        conductivities(b)[cell] = at.y % 2 == 0 && at.x % 3 < 2;
        sources(b)[cell] = at.x % 3 ? 1 : -1;
    }
    assert_near(solved(b)[1], 0.5, 1e-7);
    assert_int_equal(b->report.floating_regions, 60 * 50);
}

static void a_grid_without_free_cells_or_without_a_load_needs_no_iteration(void **state)
{
    box *b = new_box(context_or_skip(state), 0, 40, 30);
    set_all_sides(b, PENTAD_LAPLACE_CONDITION_DIRICHLET);
    assert_true(relative_difference(solved(b), filled_cells(b, 0)->data, b->cells) == 0);
    assert_true(b->report.iterations == 0 && b->report.residual == 0);

    b->load.source.constant = 1;
    b->domain.conductivity.constant = 0;
    assert_true(relative_difference(solved(b), filled_cells(b, NAN)->data, b->cells) == 0);
    assert_true(b->report.iterations == 0 && b->report.unknowns == 0);

    b->domain.conductivity.constant = 1;
    b->load.fixed = b->domain.fixed = filled_cells(b, 3);
    assert_true(relative_difference(solved(b), fixed_values(b), b->cells) == 0);
    assert_true(b->report.iterations == 0 && b->report.unknowns == 0);
}

static box *scaled_problem(pentad_context *ctx, bool is_varied, double k, double h, double u)
{
    box *b = new_box(ctx, 9, 14, 21);
    for (int axis = 0; axis < 3; axis++) b->domain.spacing[axis] = h;
    b->domain.conductivity.constant = k;
    b->options.residual = 1e-11;
    set_side(b, X_LOW, PENTAD_LAPLACE_CONDITION_DIRICHLET, u);
    set_side(b, Y_LOW, PENTAD_LAPLACE_CONDITION_NEUMANN, k / h * u);
    set_side(b, Z_HIGH, PENTAD_LAPLACE_CONDITION_ROBIN, -u);
    b->domain.transfer[Z_HIGH].constant = k / h;
    for (int64_t cell = 0; cell < b->cells; cell++) {
        if (is_varied) conductivities(b)[cell] = k * (double)(1 + cell % 11);
        sources(b)[cell] = k / h * u / h * sin((double)cell);
    }
    return b;
}

static void units_change_neither_the_answer_nor_the_iterations(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double units[][3] = {{1e-21, 1e-9, 1e5}, {1e60, 1, 1},  {1e-60, 1, 1},
                                      {1, 1e-30, 1},      {1, 1e30, 1},  {1, 1, 1e100},
                                      {1, 1, 1e-100},     {1e200, 1, 1}, {1e-200, 1e-10, 1e40}};
    for (int is_varied = 0; is_varied < 2; is_varied++) {
        box *plain = scaled_problem(ctx, is_varied, 1, 1, 1);
        const double *wanted = solved(plain);
        for (size_t j = 0; j < LENGTH(units); j += shape_step()) {
            const double k = units[j][0], h = units[j][1], u = units[j][2];
            box *b = scaled_problem(ctx, is_varied, k, h, u);
            solved(b);
            double *got = b->u.data;
            for (int64_t cell = 0; cell < b->cells; cell++) got[cell] /= u;
            assert_at_most(relative_difference(got, wanted, b->cells), 1e-9);
            assert_near(b->report.dissipation, plain->report.dissipation * k * h * u * u, 1e-9);
            assert_at_most(b->report.iterations, plain->report.iterations + 1);
        }
    }
}

static void a_contrast_of_1e12_in_series_is_solved(void **state)
{
    box *b = new_box(context_or_skip(state), 0, 30, 60);
    for (int64_t cell = 0; cell < b->cells; cell++)
        if (position_of(b, cell).x / 20 == 1) conductivities(b)[cell] = 1e-12;
    const double found =
        tortuosity_of(b, flow_along(PENTAD_LAPLACE_AXIS_X, 1e-5)).effective_conductivity;
    assert_near(found, 3 / (2 + 1e12), 1e-5);
}

/* Once islands are as good as perfect, the sample conducts in proportion to what is round them. */
static void islands_are_solved_up_to_the_largest_contrast(void **state)
{
    if (small_cases_only()) skip();
    box *b = new_box(context_or_skip(state), 0, 100, 100);
    const double *islands = blobs(b, 2, 0.25), matrices[] = {1e-9, 1e-12};
    double wanted = 0;
    set_side(b, X_LOW, PENTAD_LAPLACE_CONDITION_DIRICHLET, 1);
    set_side(b, X_HIGH, PENTAD_LAPLACE_CONDITION_DIRICHLET, 0);
    for (size_t k = 0; k < LENGTH(matrices); k++) {
        for (int64_t cell = 0; cell < b->cells; cell++)
            conductivities(b)[cell] = islands[cell] > 0 ? 1 : matrices[k];
        solved(b);
        if (k == 0) wanted = b->report.dissipation / matrices[k];
        assert_near(b->report.dissipation / matrices[k], wanted, 1e-6);
        const double found =
            tortuosity_of(b, flow_along(PENTAD_LAPLACE_AXIS_X, 1e-5)).effective_conductivity;
        assert_near(found / matrices[k], wanted, 1e-5);
    }
}

static void a_huge_guess_for_a_floating_region_does_not_hide_its_residual(void **state)
{
    box *b = new_box(context_or_skip(state), 0, 32, 32);
    set_balanced_source(b);
    solved(b);
    pentad_laplace *plan;
    pentad_laplace_report report = b->report;
    assert_ok(pentad_laplace_create(b->ctx, &b->domain, &plan));
    const pentad_status status =
        pentad_laplace_solve(plan, &b->load, filled_cells(b, 0x1p664), NULL, NULL, &report);
    pentad_laplace_destroy(plan);
    assert_ok(status);
    assert_near(report.dissipation, b->report.dissipation, 1e-9);
}

/* So few links are strong that hundreds of nodes are left when the grid is down to one cell. */
static void coarsening_ends_on_a_medium_of_nine_decades(void **state)
{
    box *b = new_box(context_for_long_solve(state), 55, 50, 60);
    for (int64_t cell = 0; cell < b->cells; cell++)
        conductivities(b)[cell] = pow(10, random_uniform(0, 9));
    set_side(b, X_LOW, PENTAD_LAPLACE_CONDITION_DIRICHLET, 1);
    set_side(b, X_HIGH, PENTAD_LAPLACE_CONDITION_DIRICHLET, 0);
    b->options.residual = 1e-3;
    solved(b);
    assert_at_most(b->report.levels, 12);
}

static void a_grid_of_75_by_140_by_75_is_solved(void **state)
{
    box *b = new_box(context_for_long_solve(state), 75, 140, 75);
    set_all_sides(b, PENTAD_LAPLACE_CONDITION_DIRICHLET);
    b->load.source.constant = 1;
    const double *u = solved(b);
    assert_at_most(b->report.iterations, 12);
    assert_near(u[0], u[b->cells - 1], 1e-6);
    assert_near(b->report.outflow[X_LOW], b->report.outflow[Z_HIGH], 1e-7);
}

/* Two materials in series, with the change in the last page, where offsets pass 2^31 bytes. */
static void a_huge_grid_is_right_at_its_far_end(void **state)
{
    pentad_context *ctx = gpu_or_skip(state);
    pentad_gpu_info gpu;
    assert_ok(pentad_describe_gpu(0, &gpu, sizeof gpu));
    if (small_cases_only() || gpu.memory_bytes >> 30 < 60) skip();

    const int64_t shape[] = {650, 651, 652};
    const pentad_array k = test_array(ctx, PENTAD_DEVICE, PENTAD_FLOAT64, 3, shape);
    const pentad_array u = test_array(ctx, PENTAD_DEVICE, PENTAD_FLOAT64, 3, shape);
    const box *page = new_box(ctx, 0, shape[1], shape[2]);
    const pentad_array *good = filled_cells(page, 1), *poor = filled_cells(page, 0.01);
    for (int64_t z = 0; z < shape[0]; z++) {
        const pentad_array layer = pentad_array_select(&k, 0, z);
        assert_ok(pentad_array_copy(ctx, z < shape[0] - 1 ? good : poor, &layer));
    }
    const double resistance = 649 + 100;
    const pentad_laplace_tortuosity_options options = flow_along(PENTAD_LAPLACE_AXIS_Z, 1e-10);
    pentad_laplace_tortuosity_report report;
    pentad_laplace_tortuosity_report_init(&report, sizeof report);
    assert_ok(pentad_laplace_tortuosity(ctx, &k, &options, &u, &report));
    assert_near(report.effective_conductivity, 650 / resistance, 1e-10);

    const pentad_array last = pentad_array_select(&u, 0, shape[0] - 1);
    const double *wanted = filled_cells(page, 50 / resistance)->data;
    assert_at_most(relative_difference(copy_to_host(ctx, &last).data, wanted, page->cells), 1e-3);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_shape_is_solved_with_any_medium),
        cmocka_unit_test(a_pure_neumann_problem_has_a_mean_of_zero),
        cmocka_unit_test(periodic_sides_of_any_length_give_a_wave_its_eigenvalue),
        cmocka_unit_test(a_periodic_axis_joins_varied_cells_voids_and_electrodes),
        cmocka_unit_test(each_floating_region_has_its_own_mean),
        cmocka_unit_test(thousands_of_separate_regions_are_solved),
        cmocka_unit_test(a_grid_without_free_cells_or_without_a_load_needs_no_iteration),
        cmocka_unit_test(units_change_neither_the_answer_nor_the_iterations),
        cmocka_unit_test(a_contrast_of_1e12_in_series_is_solved),
        cmocka_unit_test(islands_are_solved_up_to_the_largest_contrast),
        cmocka_unit_test(a_huge_guess_for_a_floating_region_does_not_hide_its_residual),
        cmocka_unit_test(coarsening_ends_on_a_medium_of_nine_decades),
        cmocka_unit_test(a_grid_of_75_by_140_by_75_is_solved),
        cmocka_unit_test(a_huge_grid_is_right_at_its_far_end),
    };
    return run_on_every_backend(tests, argc, argv);
}
