/* Totals and Lagrangian radii against worked examples and plain counting. */
#include <math.h>
#include <string.h>

#include "cluster.h"

static const double origin[3] = {0};

static pentad_status try_measure(pentad_context *ctx, const cluster *c, pentad_nbody_totals *totals)
{
    return pentad_nbody_measure(ctx, &c->positions, &c->velocities, &c->masses, totals,
                                sizeof *totals);
}

static pentad_nbody_totals measure(pentad_context *ctx, const cluster *c)
{
    pentad_nbody_totals totals;
    assert_ok(try_measure(ctx, c, &totals));
    return totals;
}

static pentad_status try_radius(pentad_context *ctx, const cluster *c, double fraction,
                                double *radius)
{
    return pentad_nbody_lagrangian_radii(ctx, &c->positions, &c->masses, origin, &fraction, 1,
                                         radius);
}

static double radius_holding(pentad_context *ctx, const cluster *c, double fraction)
{
    double radius = NAN;
    assert_ok(try_radius(ctx, c, fraction, &radius));
    return radius;
}

static void assert_vector(const double got[3], double x, double y, double z)
{
    assert_true(got[0] == x && got[1] == y && got[2] == z);
}

static void totals_match_a_worked_example(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster space = empty_cluster(2, 3), plane = empty_cluster(2, 2);
    memcpy(space.x, (double[]){1, 2, 3, -3, 2, 7}, 6 * sizeof(double));
    memcpy(space.v, (double[]){4, 0, -1, 0, 8, 3}, 6 * sizeof(double));
    memcpy(plane.x, (double[]){1, 2, -3, 2}, 4 * sizeof(double));
    memcpy(plane.v, (double[]){4, 0, 0, 8}, 4 * sizeof(double));
    space.m[0] = plane.m[0] = 3;
    space.m[1] = plane.m[1] = 1;

    pentad_nbody_totals totals = measure(ctx, &space);
    assert_true(totals.mass == 4);
    assert_vector(totals.center_of_mass, 0, 2, 4);
    assert_vector(totals.momentum, 12, 8, 0);
    assert_vector(totals.angular_momentum, -56, 48, -48);
    assert_true(totals.kinetic_energy == 62 && totals.internal_kinetic_energy == 36);

    totals = measure(ctx, &plane);
    assert_vector(totals.center_of_mass, 0, 2, 0);
    assert_vector(totals.angular_momentum, 0, 0, -48);
    assert_true(totals.kinetic_energy == 56 && totals.internal_kinetic_energy == 30);
}

static void kinetic_energies_agree_and_survive_a_large_drift(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = random_cluster(1000, 3);
    for (int64_t k = 0; k < 3 * c.count; k++) c.v[k] = (c.v[k] + 0x1p26) - 0x1p26;
    const pentad_nbody_totals resting = measure(ctx, &c);
    double kinetic, potential;
    assert_ok(
        pentad_nbody_energy(ctx, &c.velocities, &c.masses, &c.potentials, &kinetic, &potential));
    assert_true(resting.kinetic_energy == kinetic);

    /* The drift adds exactly. Its estimate is off by 1e-8, whose square is what that costs. */
    for (int64_t k = 0; k < 3 * c.count; k++) c.v[k] += 0x1p26;
    c.velocities = copy_to_backend(ctx, &c.velocities);
    assert_at_most(
        fabs(measure(ctx, &c).internal_kinetic_energy / resting.internal_kinetic_energy - 1),
        3e-14);
}

static void without_mass_every_measure_is_zero(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int64_t count = 0; count <= 3; count += 3) {
        const cluster c = random_cluster(count, 3);
        for (int64_t body = 0; body < count; body++) c.m[body] = 0;
        const pentad_nbody_totals totals = measure(ctx, &c);
        assert_vector(totals.center_of_mass, 0, 0, 0);
        assert_vector(totals.angular_momentum, 0, 0, 0);
        assert_true(totals.mass == 0 && totals.internal_kinetic_energy == 0);
        assert_true(radius_holding(ctx, &c, 0.5) == 0);
    }
}

static void k_of_n_equal_bodies_hold_exactly_k_nths(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t counts[] = {1, 2, 3, 10, 100, 1000, 1024};
    for (size_t which = 0; which < LENGTH(counts); which++) {
        const cluster c = empty_cluster(counts[which], 2);
        double *fractions = test_memory(c.count, sizeof(double));
        double *radii = test_memory(c.count, sizeof(double));
        for (int64_t k = 0; k < c.count; k++) {
            c.x[2 * k + k % 2] = (double)(k * 7 % c.count + 1);
            c.m[k] = 1 / (double)c.count;
            fractions[k] = (double)(c.count - k) / (double)c.count;
        }
        assert_ok(pentad_nbody_lagrangian_radii(ctx, &c.positions, &c.masses, origin, fractions,
                                                c.count, radii));
        for (int64_t k = 0; k < c.count; k++) assert_true(radii[k] == (double)(c.count - k));
        assert_true(radius_holding(ctx, &c, 1e-300) == 1);
    }
}

static void each_radius_is_the_least_that_holds_its_fraction(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const double centre[3] = {1, -2, 0.5}, fractions[] = {0.9, 0.01, 0.5, 0.5, 0.25, 0.999};
    const cluster c = random_cluster(2000, 3);
    for (int64_t k = 0; k < 3 * c.count; k++) c.x[k] = rint(2 * c.x[k]); /* Many are level. */
    for (int64_t body = 0; body < c.count; body += 5) c.m[body] = 0;
    double radii[LENGTH(fractions)];
    assert_ok(pentad_nbody_lagrangian_radii(ctx, &c.positions, &c.masses, centre, fractions,
                                            LENGTH(fractions), radii));

    const double mass = measure(ctx, &c).mass;
    for (size_t k = 0; k < LENGTH(fractions); k++) {
        double below = 0, within = 0;
        for (int64_t body = 0; body < c.count; body++) {
            double radius2 = 0;
            for (int axis = 0; axis < 3; axis++)
                radius2 += pow(c.x[3 * body + axis] - centre[axis], 2);
            if (sqrt(radius2) < radii[k]) below += c.m[body];
            if (sqrt(radius2) <= radii[k]) within += c.m[body];
        }
        assert_true(below < fractions[k] * mass && fractions[k] * mass <= within);
    }
}

static void the_whole_takes_in_the_lightest_body_but_no_tracer(void **state)
{
    const cluster c = empty_cluster(3, 2);
    c.m[0] = 1, c.m[1] = 1e-30;
    c.x[2] = 5, c.x[4] = 9;
    pentad_context *ctx = context_or_skip(state);
    assert_true(radius_holding(ctx, &c, 1) == 5);
    assert_true(radius_holding(ctx, &c, 0.999) == 0);
}

static void bad_bodies_and_fractions_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = random_cluster(4, 3);
    pentad_nbody_totals totals;
    double radius;
    assert_fails(try_radius(ctx, &c, 0, &radius), PENTAD_ERROR_ARGUMENT, "fractions[0] is 0");
    assert_fails(try_radius(ctx, &c, 1.5, &radius), PENTAD_ERROR_ARGUMENT, "fractions[0] is 1.5");
    assert_fails(try_radius(ctx, &c, NAN, &radius), PENTAD_ERROR_ARGUMENT, "fractions[0]");
    assert_fails(try_radius(ctx, &c, 1, NULL), PENTAD_ERROR_ARGUMENT, "radii is NULL");
    assert_fails(pentad_nbody_lagrangian_radii(ctx, &c.positions, &c.masses, (double[]){0, NAN, 0},
                                               NULL, 0, NULL),
                 PENTAD_ERROR_ARGUMENT, "center[1]");

    c.x[10] = NAN;
    assert_fails(try_measure(ctx, &c, &totals), PENTAD_ERROR_DATA, "body 3");
    assert_fails(try_radius(ctx, &c, 1, &radius), PENTAD_ERROR_DATA, "body 3");
    c.v[6] = INFINITY;
    assert_fails(try_measure(ctx, &c, &totals), PENTAD_ERROR_DATA, "body 2");
    c.m[1] = -1;
    assert_fails(try_measure(ctx, &c, &totals), PENTAD_ERROR_DATA, "negative");
    assert_fails(try_radius(ctx, &c, 1, &radius), PENTAD_ERROR_DATA, "negative");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_match_a_worked_example),
        cmocka_unit_test(kinetic_energies_agree_and_survive_a_large_drift),
        cmocka_unit_test(without_mass_every_measure_is_zero),
        cmocka_unit_test(k_of_n_equal_bodies_hold_exactly_k_nths),
        cmocka_unit_test(each_radius_is_the_least_that_holds_its_fraction),
        cmocka_unit_test(the_whole_takes_in_the_lightest_body_but_no_tracer),
        cmocka_unit_test(bad_bodies_and_fractions_are_named),
    };
    return run_on_every_backend(tests, argc, argv);
}
