/* The error bound where float32's range, or a long sum's rounding, would break a plain kernel. */
#include <math.h>
#include <string.h>

#include "cluster.h"

/* Shapes a random cluster, of a few bodies and of many, and checks it in both precisions. */
static void check_shape(void **state, void (*shape)(cluster *c))
{
    pentad_context *ctx = context_or_skip(state);
    for (int variant = 0; variant < (tiles_are_slow() ? 2 : 4); variant++) {
        cluster c = random_cluster(variant < 2 ? 12 : tiled_count(), 3);
        c.options.precision = both_precisions[variant % 2];
        shape(&c);
        assert_forces_within_bound(ctx, &c, true);
    }
}

static void rescale(const cluster *c, double length, double mass)
{
    for (int64_t k = 0; k < 3 * c->count; k++) c->x[k] *= length;
    for (int64_t body = 0; body < c->count; body++) c->m[body] *= mass;
}

SHAPE_TEST(a_galaxy_in_si_units_meets_the_bound)
{
    rescale(c, 3e20, 2e42);
    c->options.gravity = 6.6743e-11;
}

SHAPE_TEST(atoms_in_si_units_meet_the_bound)
{
    rescale(c, 1e-15, 1e-45);
    c->options.gravity = 6.6743e-11;
}

SHAPE_TEST(a_sun_feels_grains_of_dust)
{
    rescale(c, 1.5e11, 1e-12);
    c->m[7] = 1.989e30;
    c->options.gravity = 6.6743e-11;
}

SHAPE_TEST(masses_beyond_the_range_of_float32_meet_the_bound)
{
    rescale(c, 1, 1e-40);
    c->m[c->count - 1] = 1e40;
}

/*
 * Most bodies lie in one speck, and its first outweighs each of the rest by just over the
 * reciprocal of half an ulp. Added to its pull one by one, theirs would all be lost.
 */
SHAPE_TEST(dust_beside_a_sun_is_not_rounded_away)
{
    const double half_ulp = c->options.precision == PENTAD_FLOAT32 ? 0x1p-24 : 0x1p-53;
    c->options.softening = 1e-3;
    for (int64_t body = 0; body < c->count; body++) {
        const bool is_probe = body % 37 == 5;
        c->m[body] = is_probe ? 0 : body % 256 == 0 ? 1 : 0.98 * half_ulp;
        c->x[3 * body] = is_probe ? random_uniform(0.97, 1) : 0;
        c->x[3 * body + 1] = c->x[3 * body + 2] = 0;
    }
}

SHAPE_TEST(tight_binaries_meet_the_bound)
{
    for (int64_t k = 0; k + 3 < 3 * c->count; k += k % 3 == 2 ? 4 : 1)
        c->x[k + 3] = c->x[k] * (1 + 1e-4 * random_uniform(1, 2));
}

SHAPE_TEST(a_pair_whose_pull_overflows_float32_meets_the_bound)
{
    memcpy(c->x, (double[]){0, 0, 1e-30}, 3 * sizeof(double));
    memcpy(c->x + 3 * (c->count - 1), (double[]){0, 1e-30, 0}, 3 * sizeof(double));
}

SHAPE_TEST(a_far_outlier_spoils_nothing)
{
    c->x[3 * 11] = 1e25;
}

SHAPE_TEST(a_softening_far_larger_than_the_system_meets_the_bound)
{
    c->options.softening = 1e20;
}

SHAPE_TEST(softened_bodies_at_one_point_feel_nothing)
{
    rescale(c, 0, 1);
    c->options.softening = 0.5;
}

SHAPE_TEST(massless_bodies_may_share_a_point)
{
    for (int64_t body = 1; body < c->count; body++) c->m[body] = 0;
    memcpy(c->x + 3, c->x + 3 * (c->count - 1), 3 * sizeof(double));
}

SHAPE_TEST(softened_bodies_whose_distance_squared_underflows_meet_the_bound)
{
    rescale(c, 1e-170, 1);
    c->options.softening = 0.3;
}

/* Massless bodies, all at one distance from a massive one. */
static void check_pull(pentad_context *ctx, int64_t count, double gravity, double mass,
                       double distance)
{
    cluster c = empty_cluster(count, 2);
    c.options.gravity = gravity;
    c.m[0] = mass;
    for (int64_t body = 1; body < count; body++) c.x[2 * body] = -distance;
    const pentad_status status = compute_forces(ctx, &c, true);
    if (status == PENTAD_ERROR_DATA && distance < 1e-80) return;
    assert_ok(status);
    assert_at_most(fabs(c.a[2] / (gravity * (mass / distance / distance)) - 1), 1e-14);
    assert_at_most(fabs(c.phi[1] / (gravity * (mass / distance)) + 1), 1e-14);
}

static void the_corners_of_the_range_are_right_or_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double masses[] = {1e-100, 1e-20, 1e60};
    static const double distances[] = {1e60, 1e-80, 1e-103, 1e-106, 1e-110, 1e-158};
    for (size_t m = 0; m < LENGTH(masses); m++)
        for (size_t d = 0; d < LENGTH(distances); d++) {
            check_pull(ctx, 2, 1e-60, masses[m], distances[d]);
            check_pull(ctx, 2, 1e60, masses[m], distances[d]);
            if (!tiles_are_slow()) check_pull(ctx, tiled_count(), 1, masses[m], distances[d]);
        }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_galaxy_in_si_units_meets_the_bound),
        cmocka_unit_test(atoms_in_si_units_meet_the_bound),
        cmocka_unit_test(a_sun_feels_grains_of_dust),
        cmocka_unit_test(masses_beyond_the_range_of_float32_meet_the_bound),
        cmocka_unit_test(dust_beside_a_sun_is_not_rounded_away),
        cmocka_unit_test(tight_binaries_meet_the_bound),
        cmocka_unit_test(a_pair_whose_pull_overflows_float32_meets_the_bound),
        cmocka_unit_test(a_far_outlier_spoils_nothing),
        cmocka_unit_test(a_softening_far_larger_than_the_system_meets_the_bound),
        cmocka_unit_test(softened_bodies_at_one_point_feel_nothing),
        cmocka_unit_test(massless_bodies_may_share_a_point),
        cmocka_unit_test(softened_bodies_whose_distance_squared_underflows_meet_the_bound),
        cmocka_unit_test(the_corners_of_the_range_are_right_or_refused),
    };
    return run_on_every_backend(tests, argc, argv);
}
