/* Density maps against plain binning, and made bodies against their models. */
#include <math.h>
#include <string.h>

#include "cluster.h"

enum { ROWS = 3, COLUMNS = 5, CELLS = ROWS * COLUMNS };

static pentad_nbody_grid grid_of_unit_cells(pentad_nbody_weight weight)
{
    pentad_nbody_grid grid;
    pentad_nbody_grid_init(&grid, sizeof grid);
    grid.cells[0] = COLUMNS, grid.low[0] = -2, grid.high[0] = 3;
    grid.cells[1] = ROWS, grid.low[1] = -1, grid.high[1] = 2;
    grid.weight = weight;
    return grid;
}

static void add_shares(const cluster *c, pentad_nbody_weight weight, double map[CELLS])
{
    double total = 0;
    for (int64_t body = 0; body < c->count; body++) total += c->m[body];
    for (int64_t body = 0; body < c->count; body++) {
        const int column = (int)floor(c->x[body * c->dimensions]) + 2;
        const int row = (int)floor(c->x[body * c->dimensions + 1]) + 1;
        if (column >= 0 && column < COLUMNS && row >= 0 && row < ROWS)
            map[row * COLUMNS + column] +=
                weight == PENTAD_NBODY_WEIGHT_MASS ? c->m[body] / total : 1 / (double)c->count;
    }
}

static void assert_maps(pentad_nbody_simulation *simulation, const double present[CELLS],
                        const double summed[CELLS])
{
    double maps[2][CELLS] = {0};
    const pentad_array first = pentad_matrix(maps[0], PENTAD_FLOAT64, ROWS, COLUMNS);
    const pentad_array second = pentad_matrix(maps[1], PENTAD_FLOAT64, ROWS, COLUMNS);
    assert_ok(pentad_nbody_simulation_density(simulation, &first, &second));
    for (int k = 0; k < CELLS; k++) {
        assert_at_most(fabs(maps[0][k] - present[k]), 1e-13);
        assert_at_most(fabs(maps[1][k] - summed[k]), 1e-13);
    }
}

static void maps_hold_the_shares_of_each_step(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int variant = 0; variant < (tiles_are_slow() ? 3 : 4); variant++) {
        const pentad_nbody_weight weight =
            variant % 2 ? PENTAD_NBODY_WEIGHT_NUMBER : PENTAD_NBODY_WEIGHT_MASS;
        cluster c = random_cluster(variant < 2 ? 100 : tiled_count(), variant % 3 ? 3 : 2);
        c.options.softening = 0.3;
        pentad_nbody_simulation *simulation =
            start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.3);
        const pentad_nbody_grid grid = grid_of_unit_cells(weight);
        assert_ok(pentad_nbody_simulation_set_grid(simulation, &grid));

        double summed[CELLS] = {0};
        for (int step = 0; step < 3; step++) {
            if (step > 0) assert_ok(pentad_nbody_simulation_advance(simulation, 1));
            const cluster now = present_state(simulation, &c);
            double present[CELLS] = {0};
            add_shares(&now, weight, present);
            if (step > 0) add_shares(&now, weight, summed);
            assert_maps(simulation, present, summed);
        }
        pentad_nbody_simulation_destroy(simulation);
    }
}

static void cells_hold_their_lower_edges_and_sums_outgrow_one_word(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = empty_cluster(4, 2);
    memcpy(c.x, (double[]){-2, -1, 3, 0.5, 1, 1, 0.5, 2}, 8 * sizeof(double));
    memcpy(c.m, (double[]){4e30, 1e30, 2e30, 1e30}, 4 * sizeof(double));
    c.options.gravity = 1e-60;
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 1);
    const pentad_nbody_grid grid = grid_of_unit_cells(PENTAD_NBODY_WEIGHT_MASS);
    for (int64_t steps = 40; steps >= 20; steps -= 20) { /* Setting a grid drops the sum. */
        assert_ok(pentad_nbody_simulation_set_grid(simulation, &grid));
        assert_ok(pentad_nbody_simulation_advance(simulation, steps));
        assert_maps(simulation, (double[CELLS]){[0] = 0.5, [13] = 0.25},
                    (double[CELLS]){[0] = 0.5 * (double)steps, [13] = 0.25 * (double)steps});
    }
    pentad_nbody_simulation_destroy(simulation);
}

static void bad_grids_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = random_cluster(3, 3);
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 1);
    pentad_nbody_grid grid = grid_of_unit_cells(PENTAD_NBODY_WEIGHT_MASS);
    assert_fails(pentad_nbody_simulation_density(simulation, NULL, NULL), PENTAD_ERROR_ARGUMENT,
                 "no grid");
    assert_ok(pentad_nbody_simulation_set_grid(simulation, &grid));
    assert_fails(pentad_nbody_simulation_density(simulation, NULL, &c.positions),
                 PENTAD_ERROR_ARGUMENT, "summed");
    grid.high[1] = grid.low[1];
    assert_fails(pentad_nbody_simulation_set_grid(simulation, &grid), PENTAD_ERROR_ARGUMENT,
                 "-1 up");
    grid.cells[0] = 0;
    assert_fails(pentad_nbody_simulation_set_grid(simulation, &grid), PENTAD_ERROR_ARGUMENT,
                 "cells");
    pentad_nbody_simulation_destroy(simulation);
}

static void a_plummer_sphere_has_the_models_radii_and_energies(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(small_cases_only() ? 500 : 4000, 3);
    const double noise = 1 / sqrt((double)c.count);
    assert_ok(pentad_nbody_make_plummer(ctx, 1, &c.positions, &c.velocities, &c.masses));

    static const double radii[] = {0.30868, 0.76857, 2.18367}, shares[] = {0.1, 0.5, 0.9};
    for (size_t k = 0; k < LENGTH(radii); k++) {
        double within = 0, centre = 0, momentum = 0;
        for (int64_t body = 0; body < c.count; body++) {
            const double *x = c.x + 3 * body;
            if (hypot(hypot(x[0], x[1]), x[2]) < radii[k]) within += c.m[body];
            centre += c.m[body] * x[k];
            momentum += c.m[body] * c.v[3 * body + k];
        }
        assert_at_most(fabs(within - shares[k]), 1.5 * noise);
        assert_at_most(fabs(centre) + fabs(momentum), 1e-14);
    }
    double kinetic = 0, potential = 0;
    assert_ok(compute_forces(ctx, &c, true));
    assert_ok(
        pentad_nbody_energy(ctx, &c.velocities, &c.masses, &c.potentials, &kinetic, &potential));
    assert_at_most(fabs(kinetic - 0.25), 0.6 * noise);
    assert_at_most(fabs(potential + 0.5), 1.2 * noise);
}

static void a_square_is_flat_at_rest_and_set_by_its_seed(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster flat = random_cluster(1000, 2), deep = random_cluster(1000, 3);
    assert_ok(pentad_nbody_make_square(ctx, 7, &flat.positions, &flat.velocities, &flat.masses));
    assert_ok(pentad_nbody_make_square(ctx, 7, &deep.positions, &deep.velocities, &deep.masses));
    double mean = 0;
    for (int64_t k = 0; k < 3000; k++) {
        assert_true(deep.x[k] == (k % 3 == 2 ? 0 : flat.x[k / 3 * 2 + k % 3]));
        assert_true(deep.x[k] >= 0 && deep.x[k] < 1 && deep.v[k] == 0 && deep.m[k / 3] == 1e-3);
        mean += deep.x[k] / 2000;
    }
    assert_at_most(fabs(mean - 0.5), 0.02);

    assert_ok(pentad_nbody_make_square(ctx, 8, &flat.positions, &flat.velocities, &flat.masses));
    assert_true(flat.x[0] != deep.x[0]);
    assert_fails(pentad_nbody_make_plummer(ctx, 1, &flat.positions, &flat.velocities, &flat.masses),
                 PENTAD_ERROR_ARGUMENT, "sphere");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_hold_the_shares_of_each_step),
        cmocka_unit_test(cells_hold_their_lower_edges_and_sums_outgrow_one_word),
        cmocka_unit_test(bad_grids_are_named),
        cmocka_unit_test(a_plummer_sphere_has_the_models_radii_and_energies),
        cmocka_unit_test(a_square_is_flat_at_rest_and_set_by_its_seed),
    };
    return run_on_every_backend(tests, argc, argv);
}
