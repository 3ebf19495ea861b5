/* Direct sums and simulations that ranks share round a ring. */
#include <math.h>
#include <pentad/nbody.h>
#include <string.h>

#include "core/base.h"
#include "ranks/threads.h"
#include "support.h"

enum { POINTS = 1200, CHECKPOINT_ROOM = 1 << 20 };

typedef struct trial {
    crew crew;
    pentad_array positions, velocities, masses;
    const pentad_array *points;
    pentad_nbody_options options;
    pentad_nbody_stepping stepping;

    /* Each rank's. After steps they are the positions, and potentials are not used. */
    pentad_array vectors[MOST_RANKS], potentials[MOST_RANKS];
    bool wants_potentials;

    int64_t steps;
    int reports_before_cancelling; /* On the last rank; 0 for never. */
    int cancellations[MOST_RANKS];
    bool makes_a_mistake;
    pentad_verification verdicts[MOST_RANKS];
    char *checkpoint;
    size_t checkpoint_size; /* If not 0, the run starts there. */
} trial;

/* Enough to be shared on the back end under test. */
static int64_t enough_bodies(void)
{
    return backend_under_test() == PENTAD_BACKEND_CUDA ? 3203 : 1051;
}

static pentad_array random_rows(int64_t rows, int64_t columns, double low)
{
    double *values = test_memory(rows * columns, sizeof *values);
    for (int64_t k = 0; k < rows * columns; k++) values[k] = random_uniform(low, 1);
    return columns == 1 ? pentad_vector(values, PENTAD_FLOAT64, rows)
                        : pentad_matrix(values, PENTAD_FLOAT64, rows, columns);
}

static void make_outputs(trial *t, int64_t rows)
{
    for (int rank = 0; rank < MOST_RANKS; rank++) {
        t->vectors[rank] = random_rows(rows, t->positions.shape[1], 0);
        t->potentials[rank] = random_rows(rows, 1, 0);
    }
}

static trial make_trial(int ranks, int64_t count, int dimensions)
{
    trial t = {.crew = {.ranks = ranks, .backend = backend_under_test()}, .wants_potentials = true};
    t.positions = random_rows(count, dimensions, -1);
    t.velocities = random_rows(count, dimensions, -1);
    t.masses = random_rows(count, 1, 0.1);
    t.checkpoint = test_memory(CHECKPOINT_ROOM, 1);
    pentad_nbody_options_init(&t.options, sizeof t.options);
    t.options.gravity = 1 / (double)count;
    t.options.softening = 0.05;
    pentad_nbody_stepping_init(&t.stepping, sizeof t.stepping);
    t.stepping.time_step = 0.01;
    make_outputs(&t, count);
    return t;
}

static size_t bytes_of(const pentad_array *array)
{
    return (size_t)pentad_array_count(array) * sizeof(double);
}

static void run_and_compare_ranks(trial *t, rank_task task)
{
    crew_run(&t->crew, task, t);
    assert_crew_ended(&t->crew, PENTAD_OK, "");
    for (int rank = 1; rank < t->crew.ranks; rank++)
        assert_memory_equal(t->vectors[rank].data, t->vectors[0].data, bytes_of(&t->vectors[0]));
    assert_true(t->verdicts[t->crew.ranks - 1].checked > 0);
    assert_at_most(t->verdicts[t->crew.ranks - 1].error, t->verdicts[t->crew.ranks - 1].bound);
}

/* ---- Forces ---- */

static pentad_status sum_and_verify(pentad_nbody *plan, trial *t, int rank)
{
    const pentad_array *x = &t->positions, *m = &t->masses, *a = &t->vectors[rank];
    const pentad_array *phi = t->wants_potentials ? &t->potentials[rank] : NULL;
    const pentad_status status = t->points ? pentad_nbody_field(plan, x, m, t->points, a, phi)
                                           : pentad_nbody_forces(plan, x, m, a, phi);
    if (status != PENTAD_OK || rank + 1 < t->crew.ranks) return status;
    pentad_verification *verdict = &t->verdicts[rank];
    pentad_verification_init(verdict, sizeof *verdict);
    return t->points ? pentad_nbody_field_verify(plan, x, m, t->points, a, phi, verdict)
                     : pentad_nbody_forces_verify(plan, x, m, a, phi, verdict);
}

static pentad_status sum_forces(pentad_context *ctx, void *user)
{
    trial *t = user;
    pentad_nbody *plan;
    pentad_status status = pentad_nbody_create(ctx, t->positions.shape[0],
                                               (int)t->positions.shape[1], &t->options, &plan);
    if (status == PENTAD_OK) status = sum_and_verify(plan, t, pentad_context_rank(ctx));
    pentad_nbody_destroy(plan);
    return status;
}

static void test_shared_forces_are_within_the_bound(void **state)
{
    context_or_skip(state);
    static const int ranks[] = {2, 3, 4, MOST_RANKS};
    for (int k = 0; k < (small_cases_only() ? 4 : 12); k++) {
        trial t = make_trial(ranks[k % 4], enough_bodies() + 37L * k, k % 3 ? 3 : 2);
        const pentad_array softenings = random_rows(t.masses.shape[0], 1, 0);
        t.options.precision = random_bits() & 1 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
        t.options.kernel = k % 5 == 1 ? PENTAD_NBODY_KERNEL_SPLINE : PENTAD_NBODY_KERNEL_PLUMMER;
        t.options.method = k % 2 ? PENTAD_NBODY_METHOD_AUTO : PENTAD_NBODY_METHOD_DIRECT;
        if (k % 5 == 2) t.options.softening = 0, t.options.softenings = &softenings;
        t.wants_potentials = random_bits() & 1;
        run_and_compare_ranks(&t, sum_forces);
        assert_true(t.crew.sent_bytes[0] > 0);
    }
}

static void test_a_rank_sends_96_bytes_for_each_body_at_most(void **state)
{
    context_or_skip(state);
    const int64_t count = 4500, padding = 512;
    trial t = make_trial(4, count, 3);
    run_and_compare_ranks(&t, sum_forces);
    assert_at_most((double)t.crew.sent_bytes[1], 96.0 * (double)(count + padding) * 3 / 4);

    t = make_trial(4, 300, 3);
    run_and_compare_ranks(&t, sum_forces);
    assert_int_equal(t.crew.sent_bytes[1], 0);
}

static void test_points_are_shared_and_keep_their_order(void **state)
{
    context_or_skip(state);
    trial t = make_trial(3, 1000, 3);
    const pentad_array points = random_rows(POINTS, 3, -2);
    t.points = &points;
    make_outputs(&t, POINTS);
    run_and_compare_ranks(&t, sum_forces);
    assert_true(t.crew.sent_bytes[0] > 0);

    t.options.softening = 0;
    memcpy((double *)points.data + 3L * (POINTS - 2), t.positions.data, 3 * sizeof(double));
    crew_run(&t.crew, sum_forces, &t);
    assert_crew_ended(&t.crew, PENTAD_ERROR_DATA, "point 1198");
}

/* The tiles fail such a pair on one rank, and every rank must then sum its bodies again. */
static void test_a_close_pair_is_summed_again_and_a_collision_is_named(void **state)
{
    context_or_skip(state);
    trial t = make_trial(3, enough_bodies(), 3);
    double (*x)[3] = t.positions.data;
    t.options.softening = 0;
    t.options.precision = PENTAD_FLOAT32;
    memset(x[5], 0, sizeof x[5]);
    memcpy(x[1000], (double[]){0x1p-70, 0, 0}, sizeof x[0]);
    run_and_compare_ranks(&t, sum_forces);

    x[1000][0] = 0;
    crew_run(&t.crew, sum_forces, &t);
    assert_crew_ended(&t.crew, PENTAD_ERROR_DATA, "5 and 1000");
}

static pentad_status sum_own_share(pentad_context *ctx, void *user)
{
    trial own = *(trial *)user;
    const int rank = pentad_context_rank(ctx);
    own.positions = pentad_array_slice(&own.positions, 0, 100L * rank, 100);
    own.masses = pentad_array_slice(&own.masses, 0, 100L * rank, 100);
    own.vectors[rank].shape[0] = own.potentials[rank].shape[0] = 100;
    return sum_forces(ctx, &own);
}

static pentad_status sum_into_a_short_array(pentad_context *ctx, void *user)
{
    trial own = *(trial *)user;
    own.vectors[1].shape[0]--;
    return sum_forces(ctx, &own);
}

static pentad_status sum_other_masses(pentad_context *ctx, void *user)
{
    trial own = *(trial *)user;
    if (pentad_context_rank(ctx) == 2) own.masses.strides[0] = 0;
    return sum_forces(ctx, &own);
}

static void test_a_mistake_on_one_rank_fails_all(void **state)
{
    context_or_skip(state);
    trial t = make_trial(3, enough_bodies(), 3);
    crew_run(&t.crew, sum_own_share, &t);
    assert_crew_ended(&t.crew, PENTAD_ERROR_ARGUMENT, "the ranks differ in their bodies");
    crew_run(&t.crew, sum_other_masses, &t);
    assert_crew_ended(&t.crew, PENTAD_ERROR_ARGUMENT, "the ranks differ in their masses");
    crew_run(&t.crew, sum_into_a_short_array, &t);
    assert_crew_ended(&t.crew, PENTAD_ERROR_ARGUMENT, "accelerations");
}

/* ---- Simulations ---- */

typedef struct countdown {
    int left, period;
} countdown;

/* Less and less often, so that the run ends. */
static bool cancel_now_and_then(void *user, double fraction)
{
    (void)fraction;
    countdown *c = user;
    if (--c->left > 0) return true;
    c->left = ++c->period;
    return false;
}

static pentad_status take_steps(pentad_context *ctx, pentad_nbody_simulation *simulation, trial *t)
{
    const int rank = pentad_context_rank(ctx);
    countdown c = {t->reports_before_cancelling, t->reports_before_cancelling};
    if (c.left > 0 && rank + 1 == t->crew.ranks)
        pentad_context_set_progress(ctx, cancel_now_and_then, &c);
    pentad_status status;
    while ((status = pentad_nbody_simulation_advance(
                simulation, t->steps - pentad_nbody_simulation_steps(simulation))) ==
           PENTAD_ERROR_CANCELLED)
        t->cancellations[rank]++;
    pentad_context_set_progress(ctx, NULL, NULL);
    return status;
}

static pentad_status look_and_save(pentad_context *ctx, pentad_nbody_simulation *simulation,
                                   trial *t)
{
    const int rank = pentad_context_rank(ctx);
    pentad_array v;
    double kinetic, potential;
    pentad_verification_init(&t->verdicts[rank], sizeof t->verdicts[rank]);
    pentad_status status =
        pentad_array_alloc(ctx, PENTAD_HOST, PENTAD_FLOAT64, 2, t->positions.shape, &v);
    if (status == PENTAD_OK)
        status = pentad_nbody_simulation_state(simulation, &t->vectors[rank], &v);
    if (status == PENTAD_OK)
        status =
            pentad_nbody_simulation_verify(simulation, &t->vectors[rank], &v, &t->verdicts[rank]);
    if (status == PENTAD_OK)
        status = pentad_nbody_simulation_energy(simulation, &kinetic, &potential);
    pentad_array_free(ctx, &v);
    if (status != PENTAD_OK || rank > 0) return status;
    size_t *size = &t->checkpoint_size;
    PENTAD_TRY(pentad_nbody_simulation_save(simulation, NULL, 0, NULL, 0, size));
    return pentad_nbody_simulation_save(simulation, NULL, 0, t->checkpoint, *size, size);
}

static pentad_status simulate(pentad_context *ctx, void *user)
{
    trial *t = user;
    pentad_nbody_simulation *simulation;
    pentad_status status =
        t->checkpoint_size
            ? pentad_nbody_simulation_load(ctx, t->checkpoint, t->checkpoint_size, &simulation)
            : pentad_nbody_simulation_create(ctx, &t->positions, &t->velocities, &t->masses,
                                             &t->stepping, &t->options, &simulation);
    if (status == PENTAD_OK) status = take_steps(ctx, simulation, t);
    if (status == PENTAD_OK) status = look_and_save(ctx, simulation, t);
    pentad_nbody_simulation_destroy(simulation);
    return status;
}

/* Gives a copy of the positions after so many steps in all. */
static const double *go_on(trial *t, int ranks, int64_t steps)
{
    t->crew.ranks = ranks;
    t->steps = steps;
    run_and_compare_ranks(t, simulate);
    return memcpy(test_memory((int64_t)bytes_of(&t->positions), 1), t->vectors[0].data,
                  bytes_of(&t->positions));
}

static void test_a_checkpoint_resumes_on_any_number_of_ranks(void **state)
{
    context_or_skip(state);
    trial t = make_trial(1, enough_bodies(), 3);
    const double *unbroken = go_on(&t, 3, 4);

    t.checkpoint_size = 0;
    go_on(&t, 3, 2);
    assert_memory_equal(go_on(&t, 3, 4), unbroken, bytes_of(&t.positions));

    t.checkpoint_size = 0;
    go_on(&t, 2, 1);
    go_on(&t, 1, 2);
    const double *moved = go_on(&t, 4, 4);
    for (int64_t k = 0; k < pentad_array_count(&t.positions); k++)
        assert_at_most(fabs(moved[k] - unbroken[k]), 1e-15);
}

static void test_tracers_are_shared(void **state)
{
    context_or_skip(state);
    trial t = make_trial(3, 4000, 3);
    for (int body = 0; body < 4000; body++) ((double *)t.masses.data)[body] *= body % 10 == 3;
    go_on(&t, 3, 2);
    assert_true(t.crew.sent_bytes[0] > 0);
}

static void test_one_rank_cancels_for_all_and_no_bit_changes(void **state)
{
    context_or_skip(state);
    if (backend_under_test() == PENTAD_BACKEND_REFERENCE) skip(); /* It reports for each body. */
    const int64_t counts[] = {enough_bodies(), 200};
    for (size_t k = 0; k < LENGTH(counts); k++) {
        trial t = make_trial(1, counts[k], 3);
        const double *unbroken = go_on(&t, 3, 8);
        t.checkpoint_size = 0;
        t.reports_before_cancelling = 1;
        assert_memory_equal(go_on(&t, 3, 8), unbroken, bytes_of(&t.positions));
        assert_true(t.cancellations[0] > 0);
        assert_int_equal(t.cancellations[0], t.cancellations[2]);
    }
}

/* Between whole steps a look takes a step of its own, which the ranks share. */
static pentad_status look_between_steps(pentad_context *ctx, pentad_nbody_simulation *simulation,
                                        const trial *t)
{
    const int rank = pentad_context_rank(ctx);
    pentad_array too_short = t->vectors[rank];
    too_short.shape[0] -= rank == 1;
    PENTAD_TRY(pentad_nbody_simulation_advance_to(simulation, 1.5 * t->stepping.time_step));
    if (t->makes_a_mistake &&
        pentad_nbody_simulation_state(simulation, &too_short, NULL) != PENTAD_ERROR_ARGUMENT)
        return PENTAD_ERROR_DATA;

    double cells[4];
    const pentad_array map = pentad_matrix(cells, PENTAD_FLOAT64, 2, 2);
    PENTAD_TRY(pentad_nbody_simulation_density(simulation, rank == 0 ? &map : NULL, NULL));
    PENTAD_TRY(pentad_nbody_simulation_advance(simulation, 2));
    return pentad_nbody_simulation_state(simulation, &t->vectors[rank], NULL);
}

static pentad_status simulate_with_a_map(pentad_context *ctx, void *user)
{
    const trial *t = user;
    pentad_nbody_grid grid;
    pentad_nbody_grid_init(&grid, sizeof grid);
    grid.cells[0] = grid.cells[1] = 2;
    pentad_nbody_simulation *simulation;
    PENTAD_TRY(pentad_nbody_simulation_create(ctx, &t->positions, &t->velocities, &t->masses,
                                              &t->stepping, &t->options, &simulation));
    pentad_status status = pentad_nbody_simulation_set_grid(simulation, &grid);
    if (status == PENTAD_OK) status = look_between_steps(ctx, simulation, t);
    pentad_nbody_simulation_destroy(simulation);
    return status;
}

static void test_a_look_that_differs_on_one_rank_leaves_the_ranks_in_step(void **state)
{
    context_or_skip(state);
    trial t = make_trial(1, enough_bodies(), 3);
    const double *unbroken = go_on(&t, 3, 4);
    for (int mistakes = 0; mistakes < 2; mistakes++) {
        t.makes_a_mistake = mistakes;
        make_outputs(&t, enough_bodies());
        crew_run(&t.crew, simulate_with_a_map, &t);
        assert_crew_ended(&t.crew, PENTAD_OK, "");
        for (int rank = 0; rank < t.crew.ranks; rank++)
            assert_memory_equal(t.vectors[rank].data, unbroken, bytes_of(&t.positions));
    }
}

static void test_what_is_not_distributed_says_so(void **state)
{
    context_or_skip(state);
    trial t = make_trial(2, 20, 3);
    t.options.method = PENTAD_NBODY_METHOD_FMM;
    crew_run(&t.crew, sum_forces, &t);
    assert_crew_ended(&t.crew, PENTAD_ERROR_ARGUMENT, "the multipole method is not distributed");

    t.options.method = PENTAD_NBODY_METHOD_DIRECT;
    t.stepping.integrator = PENTAD_NBODY_INTEGRATOR_HERMITE;
    for (int resumes = 0; resumes < 2; resumes++) {
        if (resumes) go_on(&t, 1, 2);
        t.crew.ranks = 2;
        crew_run(&t.crew, simulate, &t);
        assert_crew_ended(&t.crew, PENTAD_ERROR_ARGUMENT, "Hermite integrator is not distributed");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_shared_forces_are_within_the_bound),
        cmocka_unit_test(test_a_rank_sends_96_bytes_for_each_body_at_most),
        cmocka_unit_test(test_points_are_shared_and_keep_their_order),
        cmocka_unit_test(test_a_close_pair_is_summed_again_and_a_collision_is_named),
        cmocka_unit_test(test_a_mistake_on_one_rank_fails_all),
        cmocka_unit_test(test_a_checkpoint_resumes_on_any_number_of_ranks),
        cmocka_unit_test(test_tracers_are_shared),
        cmocka_unit_test(test_one_rank_cancels_for_all_and_no_bit_changes),
        cmocka_unit_test(test_a_look_that_differs_on_one_rank_leaves_the_ranks_in_step),
        cmocka_unit_test(test_what_is_not_distributed_says_so)};
    return run_on_every_backend(tests, argc, argv);
}
