/* The made bodies. tests/cli/test_nbody_make.py holds the galaxies' physics to NumPy's. */
#include <math.h>
#include <string.h>

#include "cluster.h"
#include "core/random.h"
#include "nbody/galaxy.h"
#include "nbody/portable_math.h"

static double energy_of(pentad_context *ctx, const cluster *c)
{
    double kinetic = 0, potential = 0;
    assert_ok(compute_forces(ctx, c, true));
    assert_ok(
        pentad_nbody_energy(ctx, &c->velocities, &c->masses, &c->potentials, &kinetic, &potential));
    return kinetic + potential;
}

static pentad_status try_problem(pentad_context *ctx, pentad_nbody_problem problem,
                                 const cluster *c)
{
    return pentad_nbody_make_problem(ctx, problem, &c->positions, &c->velocities, &c->masses);
}

static void the_named_problems_have_their_energies(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        const cluster three = random_cluster(3, dimensions), two = random_cluster(2, dimensions);
        assert_ok(try_problem(ctx, PENTAD_NBODY_PROBLEM_FIGURE_EIGHT, &three));
        assert_at_most(fabs(energy_of(ctx, &three) + 1.287141991766), 1e-12);
        assert_ok(try_problem(ctx, PENTAD_NBODY_PROBLEM_PYTHAGOREAN, &three));
        assert_at_most(fabs(energy_of(ctx, &three) + 769.0 / 60), 1e-13);
        assert_ok(pentad_nbody_make_kepler(ctx, 0.9, &two.positions, &two.velocities, &two.masses));
        assert_at_most(fabs(energy_of(ctx, &two) + 0.125), 1e-13);
        assert_at_most(fabs(two.x[dimensions] - two.x[0] - 0.1), 1e-16);
    }
    cluster six = empty_cluster(6, 3);
    six.options.gravity = PENTAD_NBODY_SOLAR_GRAVITY;
    assert_ok(try_problem(ctx, PENTAD_NBODY_PROBLEM_OUTER_SOLAR_SYSTEM, &six));
    assert_at_most(fabs(energy_of(ctx, &six) + 3.215453183208e-8), 1e-20);
}

static void a_problem_refuses_other_arrays(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(6, 2);
    assert_fails(try_problem(ctx, PENTAD_NBODY_PROBLEM_PYTHAGOREAN, &c), PENTAD_ERROR_ARGUMENT,
                 "has 3 bodies");
    assert_fails(try_problem(ctx, PENTAD_NBODY_PROBLEM_OUTER_SOLAR_SYSTEM, &c),
                 PENTAD_ERROR_ARGUMENT, "needs 3");
    assert_fails(try_problem(ctx, (pentad_nbody_problem)3, &c), PENTAD_ERROR_ARGUMENT,
                 "problem is 3");
    assert_fails(pentad_nbody_make_kepler(ctx, 1, &c.positions, &c.velocities, &c.masses),
                 PENTAD_ERROR_ARGUMENT, "eccentricity is 1");
}

static void the_portable_functions_agree_with_libm(void **state)
{
    (void)state;
    for (int k = 0; k < 2000; k++) {
        const double x = random_uniform(-40, 40), angle = random_uniform(-2 * PI, 2 * PI);
        double sine, cosine;
        portable_sin_cos(angle, &sine, &cosine);
        assert_at_most(fabs(portable_exp(x) / exp(x) - 1), 2e-14);
        assert_at_most(fabs(portable_log(exp(x)) - x), 2e-14);
        assert_at_most(fabs(sine - sin(angle)) + fabs(cosine - cos(angle)), 1e-13);
    }
    assert_true(portable_exp(-1e300) == 0);
}

/* The pulls are Hankel transforms, summed with SciPy's Bessel functions. */
static void the_discs_gravity_is_that_of_its_hankel_transform(void **state)
{
    (void)state;

    static const struct {
        double radius, z, to_axis, to_plane;
    } known[] = {{0.1, 0.05, 0.05741866, 0.1150554},
                 {1, 0.2, 0.2015874, 0.2024228},
                 {2.5, 1, 0.08531038, 0.07661623},
                 {10, 0.4, 0.01052429, 0.0005160713}};

    pentad_nbody_galaxy galaxy;
    assert_ok(pentad_nbody_read_galaxy(NULL, &galaxy));
    disc_field *field = test_memory(1, sizeof *field);
    for (size_t k = 0; k < DISC_RINGS; k++) field->radii[k] = known[k % LENGTH(known)].radius;
    for (size_t k = 0; k < LENGTH(known); k++) field->heights[k] = known[k].z;
    pentad_nbody_tabulate_disc_gravity(&galaxy, field);
    for (size_t k = 0; k < LENGTH(known); k++) {
        assert_at_most(fabs(field->to_axis[k][k] / known[k].to_axis - 1), 1e-4);
        assert_at_most(fabs(field->to_plane[k][k] / known[k].to_plane - 1), 1e-4);
    }
}

static uint64_t mix_in(uint64_t hash, pentad_context *ctx, const pentad_array *array)
{
    const pentad_array copy =
        test_array(ctx, PENTAD_HOST, PENTAD_FLOAT64, array->rank, array->shape);
    assert_ok(pentad_array_copy(ctx, array, &copy));
    for (int64_t k = 0; k < pentad_array_count(&copy); k++) {
        uint64_t bits;
        memcpy(&bits, (const double *)copy.data + k, sizeof bits);
        hash = pentad_mix_bits(hash ^ bits);
    }
    return hash;
}

static void a_seed_gives_these_very_bits(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(1000, 3);
    const pentad_array types = test_array(ctx, PENTAD_HOST, PENTAD_INT32, 1, &c.count);
    const pentad_array arrays[] = {copy_to_backend(ctx, &c.positions),
                                   copy_to_backend(ctx, &c.velocities),
                                   copy_to_backend(ctx, &c.masses), copy_to_backend(ctx, &types)};
    uint64_t hash = 0;
    assert_ok(pentad_nbody_make_merger(ctx, 1, NULL, NULL, &arrays[0], &arrays[1], &arrays[2],
                                       &arrays[3]));
    for (int k = 0; k < 4; k++) hash = mix_in(hash, ctx, &arrays[k]);
    assert_int_equal(hash, 0xdd36bfe0e21e98fd);

    assert_ok(pentad_nbody_make_plummer(ctx, 1, &arrays[0], &arrays[1], &arrays[2]));
    assert_int_equal(mix_in(mix_in(0, ctx, &arrays[0]), ctx, &arrays[1]), 0xcdf32b66bd8cbab8);
}

static void a_few_bodies_go_to_the_disc_then_the_halo_then_the_bulge(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int32_t wanted[4][3] = {{0}, {2}, {1, 2}, {1, 2, 3}};
    static const double masses[] = {0, 6, 1, 0.25};
    for (int64_t count = 0; count <= 3; count++) {
        const cluster c = empty_cluster(count, 3);
        int32_t types[3] = {0};
        const pentad_array components = pentad_vector(types, PENTAD_INT32, count);
        assert_ok(pentad_nbody_make_galaxy(ctx, 0, NULL, &c.positions, &c.velocities, &c.masses,
                                           &components));
        assert_memory_equal(types, wanted[count], sizeof types);
        double moment = 0;
        for (int64_t body = 0; body < count; body++) {
            assert_true(c.m[body] == masses[types[body]]);
            moment += c.m[body] * c.x[3 * body];
        }
        assert_at_most(fabs(moment), 1e-13);
    }
    const cluster one = empty_cluster(1, 3);
    assert_ok(pentad_nbody_make_merger(ctx, 0, NULL, NULL, &one.positions, &one.velocities,
                                       &one.masses, NULL));
    assert_at_most(fabs(hypot(one.x[0], one.x[1]) - 12), 1e-13);
}

static void impossible_galaxies_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(10, 3);
    pentad_nbody_galaxy g;
    pentad_nbody_encounter e;

    const struct {
        double *field, value;
        const char *says;
    } cases[] = {{&g.disc_mass, 0, "disc_mass is 0"},
                 {&g.disc_length, INFINITY, "disc_length is inf"},
                 {&g.disc_height, 2, "disc_height is 2; use from 0.01 to 1"},
                 {&g.toomre_q, 20, "so hot a disc"},
                 {&g.bulge_mass, -1, "bulge_mass is -1"},
                 {&g.bulge_length, 0, "bulge_length is 0"},
                 {&g.halo_mass, NAN, "halo_mass is nan"},
                 {&g.halo_length, 0, "halo_length is 0"},
                 {&g.halo_cutoff, 0, "halo_cutoff is 0"},
                 {&g.softening, -1, "softening is -1"},
                 {&e.mass_ratio, 2, "mass_ratio is 2"},
                 {&e.pericenter, 0, "pericenter is 0"},
                 {&e.separation, 2, "at least the pericenter, 3"},
                 {&e.eccentricity, 0.5, "apocentre, 9"},
                 {&e.inclinations[1], 60, "inclinations has 3437.75 degrees"},
                 {&e.nodes[0], NAN, "nodes has nan"}};

    for (size_t k = 0; k < LENGTH(cases); k++) {
        pentad_nbody_galaxy_init(&g, sizeof g);
        pentad_nbody_encounter_init(&e, sizeof e);
        *cases[k].field = cases[k].value;
        assert_fails(
            pentad_nbody_make_merger(ctx, 0, &g, &e, &c.positions, &c.velocities, &c.masses, NULL),
            PENTAD_ERROR_ARGUMENT, cases[k].says);
    }
    assert_fails(pentad_nbody_make_galaxy(ctx, 0, NULL, &c.positions, &c.velocities, &c.masses,
                                          &c.potentials),
                 PENTAD_ERROR_ARGUMENT, "components");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_named_problems_have_their_energies),
        cmocka_unit_test(a_problem_refuses_other_arrays),
        cmocka_unit_test(the_portable_functions_agree_with_libm),
        cmocka_unit_test(the_discs_gravity_is_that_of_its_hankel_transform),
        cmocka_unit_test(a_seed_gives_these_very_bits),
        cmocka_unit_test(a_few_bodies_go_to_the_disc_then_the_halo_then_the_bulge),
        cmocka_unit_test(impossible_galaxies_are_named),
    };
    return run_on_every_backend(tests, argc, argv);
}
