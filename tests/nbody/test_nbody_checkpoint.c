/* Checkpoints: the same bits after loading, refusal of any damage, and those of each version. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cluster.h"
#include "core/checksum.h"

typedef struct checkpoint {
    uint8_t *bytes;
    size_t size;
} checkpoint;

static const char attachment[] = "the caller's";

static checkpoint save(pentad_nbody_simulation *simulation)
{
    size_t size;
    assert_ok(
        pentad_nbody_simulation_save(simulation, attachment, sizeof attachment, NULL, 0, &size));
    uint8_t *unaligned = (uint8_t *)test_memory((int64_t)size + 1, 1) + 1;
    assert_fails(pentad_nbody_simulation_save(simulation, attachment, sizeof attachment, unaligned,
                                              size - 1, &size),
                 PENTAD_ERROR_ARGUMENT, "capacity is");
    assert_ok(pentad_nbody_simulation_save(simulation, attachment, sizeof attachment, unaligned,
                                           size, &size));
    return (checkpoint){unaligned, size};
}

static pentad_nbody_simulation *load(pentad_context *ctx, checkpoint saved)
{
    pentad_nbody_simulation *simulation = NULL;
    assert_ok(pentad_nbody_simulation_load(ctx, saved.bytes, saved.size, &simulation));
    return simulation;
}

static pentad_nbody_simulation *reload(pentad_context *ctx, pentad_nbody_simulation *simulation)
{
    const checkpoint saved = save(simulation);
    pentad_nbody_simulation_destroy(simulation);
    return load(ctx, saved);
}

static void assert_same_simulation(pentad_nbody_simulation *a, pentad_nbody_simulation *b,
                                   const cluster *c)
{
    const cluster first = present_state(a, c), second = present_state(b, c);
    assert_same_state(&first, &second);
    const checkpoint of_a = save(a), of_b = save(b);
    assert_int_equal(of_a.size, of_b.size);
    assert_memory_equal(of_a.bytes, of_b.bytes, of_a.size);
}

static void loading_changes_no_bit(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int integrator = 0; integrator <= PENTAD_NBODY_INTEGRATOR_ADAPTIVE; integrator++)
        for (int kind = 0; kind < (tiles_are_slow() ? 1 : 3); kind++) {
            const bool is_tiled = kind == 2 && integrator == PENTAD_NBODY_INTEGRATOR_LEAPFROG &&
                                  backend_under_test() != PENTAD_BACKEND_REFERENCE;
            cluster c = random_cluster(is_tiled ? tiled_count() : 5 + 8 * kind, kind == 1 ? 2 : 3);
            soften(&c, (softening_law)kind, 0.2);
            if (kind == 1) make_tracers(&c, 4);
            c.options.precision = both_precisions[kind % 2];
            c.options.gravity = 2;
            const double step = integrator < PENTAD_NBODY_INTEGRATOR_HERMITE ? 0.03 : 0;
            pentad_nbody_simulation *unbroken = start_simulation(ctx, &c, integrator, step);
            pentad_nbody_simulation *broken = start_simulation(ctx, &c, integrator, step);

            broken = reload(ctx, broken);
            assert_same_simulation(unbroken, broken, &c);
            assert_ok(pentad_nbody_simulation_advance(broken, 1));
            broken = reload(ctx, broken);
            const double later = pentad_nbody_simulation_time(broken) + 0.1;
            for (int stop = 0; stop < 3; stop++) {
                const double time = stop == 2 ? 0.01 : later + 0.07 * stop;
                assert_ok(pentad_nbody_simulation_advance_to(unbroken, time));
                assert_ok(pentad_nbody_simulation_advance_to(broken, time));
                broken = reload(ctx, broken);
                assert_same_simulation(unbroken, broken, &c);
            }
            pentad_nbody_simulation_destroy(unbroken);
            pentad_nbody_simulation_destroy(broken);
        }
}

static void loading_changes_no_bit_of_a_multipole_run(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = random_cluster(600, 3);
    soften(&c, SPLINE_EACH, 0.1);
    make_tracers(&c, 3);
    c.options.method = PENTAD_NBODY_METHOD_FMM;
    c.options.tolerance = 0.02;
    pentad_nbody_simulation *unbroken =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.03);
    pentad_nbody_simulation *broken =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.03);
    assert_ok(pentad_nbody_simulation_advance(unbroken, 3));
    assert_ok(pentad_nbody_simulation_advance_to(broken, 0.04));
    broken = reload(ctx, broken);
    assert_ok(pentad_nbody_simulation_advance(broken, 1));
    assert_same_simulation(unbroken, broken, &c);
    pentad_nbody_simulation_destroy(unbroken);
    pentad_nbody_simulation_destroy(broken);
}

static void it_keeps_the_law_the_map_and_the_attachment(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = random_cluster(20, 3);
    soften(&c, SPLINE_EACH, 0.2);
    pentad_nbody_grid grid, kept;
    pentad_nbody_grid_init(&grid, sizeof grid);
    grid.low[0] = grid.low[1] = -100, grid.high[0] = grid.high[1] = 100;
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 0.01);
    assert_ok(pentad_nbody_simulation_set_grid(simulation, &grid));
    assert_ok(pentad_nbody_simulation_advance(simulation, 3));

    const checkpoint saved = save(simulation);
    pentad_nbody_checkpoint_info info;
    assert_ok(pentad_nbody_checkpoint_describe(saved.bytes, saved.size, &info, sizeof info));
    assert_int_equal(info.backend, backend_under_test());
    assert_int_equal(info.attachment_size, sizeof attachment);
    assert_string_equal(info.attachment, attachment);

    /* `auto` takes the back end that wrote it. */
    simulation = reload(extra_context(PENTAD_BACKEND_AUTO, 0), simulation);
    pentad_nbody_info law;
    assert_ok(pentad_nbody_simulation_describe(simulation, &law, sizeof law));
    assert_true(law.backend == backend_under_test() && law.kernel == PENTAD_NBODY_KERNEL_SPLINE);
    assert_ok(pentad_nbody_simulation_grid(simulation, &kept, sizeof kept));
    assert_memory_equal(&kept, &grid, sizeof grid);

    const cluster out = empty_cluster(c.count, 3);
    assert_ok(pentad_nbody_simulation_bodies(simulation, &out.masses, &out.potentials));
    assert_memory_equal(out.m, c.m, 20 * sizeof(double));
    assert_memory_equal(out.phi, c.options.softenings->data, 20 * sizeof(double));

    double sum = 0;
    const pentad_array summed = pentad_matrix(&sum, PENTAD_FLOAT64, 1, 1);
    assert_ok(pentad_nbody_simulation_advance(simulation, 2));
    assert_ok(pentad_nbody_simulation_density(simulation, NULL, &summed));
    assert_at_most(fabs(sum - 5), 1e-14);
    pentad_nbody_simulation_destroy(simulation);
}

static checkpoint small_checkpoint(pentad_context *ctx, pentad_nbody_integrator integrator)
{
    const cluster c = random_cluster(3, 3);
    pentad_nbody_simulation *simulation = start_simulation(ctx, &c, integrator, 0.01);
    assert_ok(pentad_nbody_simulation_advance(simulation, 3));
    const checkpoint saved = save(simulation);
    pentad_nbody_simulation_destroy(simulation);
    return saved;
}

static void any_changed_or_missing_byte_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const checkpoint saved = small_checkpoint(ctx, PENTAD_NBODY_INTEGRATOR_LEAPFROG);
    pentad_nbody_simulation *simulation = NULL;
    for (size_t k = 0; k < saved.size; k++) {
        assert_fails(pentad_nbody_simulation_load(ctx, saved.bytes, k, &simulation),
                     PENTAD_ERROR_DATA, k < 8 ? "not an N-body checkpoint" : "cut short");
        saved.bytes[k] ^= 1U << (k % 8);
        assert_fails(pentad_nbody_simulation_load(ctx, saved.bytes, saved.size, &simulation),
                     PENTAD_ERROR_DATA, k < 8 ? "not an N-body checkpoint" : "damaged");
        saved.bytes[k] ^= 1U << (k % 8);
    }
    assert_null(simulation);
}

static checkpoint with_word(checkpoint saved, size_t word, uint64_t value)
{
    const checkpoint copy = {test_memory((int64_t)saved.size, 1), saved.size};
    memcpy(copy.bytes, saved.bytes, saved.size);
    memcpy(copy.bytes + 8 * word, &value, sizeof value);
    const uint64_t checksum = pentad_crc32(copy.bytes, copy.size - 8);
    memcpy(copy.bytes + copy.size - 8, &checksum, sizeof checksum);
    return copy;
}

static void a_later_version_or_a_senseless_header_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_int_equal(pentad_crc32("123456789", 9), 0xCBF43926);
    const checkpoint saved = small_checkpoint(ctx, PENTAD_NBODY_INTEGRATOR_HERMITE);
    pentad_nbody_simulation *simulation = NULL;
    assert_fails(
        pentad_nbody_simulation_load(ctx, with_word(saved, 1, 3).bytes, saved.size, &simulation),
        PENTAD_ERROR_DATA, "version 3");

    /* All ones is -1, or a NaN. Words 23 to 30 are the marks, and word 18 is the time. */
    const uint64_t fifty = 0x4049000000000000;
    for (int integrator = 0; integrator <= PENTAD_NBODY_INTEGRATOR_ADAPTIVE; integrator++) {
        const checkpoint sound = small_checkpoint(ctx, integrator);
        for (size_t word = 2; word <= 31; word++) {
            const checkpoint changed =
                word < 31 ? with_word(sound, word, UINT64_MAX) : with_word(sound, 18, fifty);
            assert_fails(
                pentad_nbody_simulation_load(ctx, changed.bytes, changed.size, &simulation),
                PENTAD_ERROR_DATA, "damaged");
        }

        /* Words 49 and 50 are the method and its tolerance, which must agree. */
        const checkpoint unsound[] = {with_word(sound, 49, PENTAD_NBODY_METHOD_FMM),
                                      with_word(sound, 49, PENTAD_NBODY_METHOD_AUTO),
                                      with_word(sound, 50, fifty)};
        for (size_t k = 0; k < LENGTH(unsound); k++)
            assert_fails(
                pentad_nbody_simulation_load(ctx, unsound[k].bytes, sound.size, &simulation),
                PENTAD_ERROR_DATA, "damaged");
    }
}

/* ---- Stored checkpoints ---- */

/* What each fixture was saved from. */
static pentad_nbody_simulation *fixture_run(pentad_context *ctx, pentad_nbody_integrator integrator,
                                            pentad_nbody_method method, cluster *c)
{
    *c = empty_cluster(6, 3);
    assert_ok(pentad_nbody_make_plummer(ctx, 1, &c->positions, &c->velocities, &c->masses));
    static const double lengths[] = {0.1, 0.2, 0, 0.3, 0.1, 0.05};
    const pentad_array softenings = pentad_vector(lengths, PENTAD_FLOAT64, 6);
    c->m[1] = 0;
    c->options.gravity = 1.5;
    c->options.method = method;
    c->options.tolerance = 1e-6;
    c->options.kernel = PENTAD_NBODY_KERNEL_SPLINE;
    c->options.softenings = &softenings;
    pentad_nbody_stepping stepping = stepping_of(integrator, 0.0625);
    stepping.start_time = 2;
    pentad_nbody_simulation *simulation = start_stepping(ctx, c, &stepping);
    c->options.softenings = NULL;

    pentad_nbody_grid grid;
    pentad_nbody_grid_init(&grid, sizeof grid);
    grid.cells[0] = 2, grid.low[0] = grid.low[1] = -1;
    if (integrator == PENTAD_NBODY_INTEGRATOR_LEAPFROG)
        assert_ok(pentad_nbody_simulation_set_grid(simulation, &grid));
    assert_ok(pentad_nbody_simulation_advance_to(simulation, 2.3));
    return simulation;
}

static checkpoint read_fixture(const char *name)
{
    enum { LARGEST = 8192 };

    char path[4096];
    snprintf(path, sizeof path, "%s/fixtures/%s.checkpoint", TEST_FOLDER, name);
    FILE *file = fopen(path, "rb");
    checkpoint stored = {.bytes = test_memory(LARGEST, 1)};
    if (file) {
        stored.size = fread(stored.bytes, 1, LARGEST, file);
        fclose(file);
    }
    assert_in_range(stored.size, 1, LARGEST - 1);
    return stored;
}

static void every_version_opens_and_goes_on(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    const struct {
        const char *name;
        pentad_nbody_integrator integrator;
        pentad_nbody_method method;
    } fixtures[] = {{"leapfrog-1", PENTAD_NBODY_INTEGRATOR_LEAPFROG, PENTAD_NBODY_METHOD_DIRECT},
                    {"hermite-1", PENTAD_NBODY_INTEGRATOR_HERMITE, PENTAD_NBODY_METHOD_DIRECT},
                    {"adaptive-1", PENTAD_NBODY_INTEGRATOR_ADAPTIVE, PENTAD_NBODY_METHOD_DIRECT},
                    {"fmm-2", PENTAD_NBODY_INTEGRATOR_LEAPFROG, PENTAD_NBODY_METHOD_FMM}};

    for (size_t k = 0; k < LENGTH(fixtures); k++) {
        cluster c;
        pentad_nbody_simulation *fresh =
            fixture_run(ctx, fixtures[k].integrator, fixtures[k].method, &c);
        pentad_nbody_simulation *stored = load(ctx, read_fixture(fixtures[k].name));
        assert_true(pentad_nbody_simulation_time(stored) == 2.3);
        assert_ok(pentad_nbody_simulation_advance_to(fresh, 2.6));
        assert_ok(pentad_nbody_simulation_advance_to(stored, 2.6));

        pentad_nbody_info info[2];
        assert_ok(pentad_nbody_simulation_describe(fresh, &info[0], sizeof *info));
        assert_ok(pentad_nbody_simulation_describe(stored, &info[1], sizeof *info));
        assert_true(info[0].method == info[1].method && info[0].tolerance == info[1].tolerance);

        /* Back ends round differently, and multipoles promise only their tolerance. */
        const double bound = fixtures[k].method == PENTAD_NBODY_METHOD_FMM ? 1e-5 : 1e-12;
        const cluster a = present_state(fresh, &c), b = present_state(stored, &c);
        for (int64_t i = 0; i < 3 * c.count; i++)
            assert_at_most(fabs(a.x[i] - b.x[i]) + fabs(a.v[i] - b.v[i]), bound);

        double sums[2][2] = {{0}};
        for (int run = 0; run < 2 && fixtures[k].integrator == PENTAD_NBODY_INTEGRATOR_LEAPFROG;
             run++) {
            const pentad_array summed = pentad_matrix(sums[run], PENTAD_FLOAT64, 1, 2);
            assert_ok(pentad_nbody_simulation_density(run ? stored : fresh, NULL, &summed));
        }
        assert_memory_equal(sums[0], sums[1], sizeof sums[0]);
        pentad_nbody_simulation_destroy(fresh);
        pentad_nbody_simulation_destroy(stored);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_changes_no_bit),
        cmocka_unit_test(loading_changes_no_bit_of_a_multipole_run),
        cmocka_unit_test(it_keeps_the_law_the_map_and_the_attachment),
        cmocka_unit_test(any_changed_or_missing_byte_is_refused),
        cmocka_unit_test(a_later_version_or_a_senseless_header_is_refused),
        cmocka_unit_test(every_version_opens_and_goes_on),
    };
    return run_on_every_backend(tests, argc, argv);
}
