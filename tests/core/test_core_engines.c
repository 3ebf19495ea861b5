/* What holds between engines that share a context: faults, progress and outputs. */
#include <math.h>
#include <pentad/pentad.h>

#include "support.h"

static pentad_status index_a_bad_point(pentad_context *ctx)
{
    pentad_array degrees = pentad_vector((double[]){0, 91}, PENTAD_FLOAT64, 2);
    degrees = copy_to_backend(ctx, &degrees);
    const pentad_array cells = test_array(ctx, degrees.memory, PENTAD_INT64, 1, degrees.shape);
    return pentad_qtm_index(ctx, &degrees, &degrees, 3, NULL, &cells);
}

static void each_engines_deferred_fault_surfaces_once(void **state)
{
    pentad_context *ctx = gpu_or_skip(state);
    pentad_array grid = pentad_matrix((double[]){1, NAN}, PENTAD_FLOAT64, 1, 2);
    grid = copy_to_backend(ctx, &grid);
    const pentad_array swept = copy_to_backend(ctx, &grid);

    assert_ok(index_a_bad_point(ctx));
    assert_ok(pentad_laplace_relax(ctx, &grid, 1, &swept));
    assert_fails(pentad_wait(ctx), PENTAD_ERROR_DATA, "latitudes[1]");
    assert_fails(pentad_wait(ctx), PENTAD_ERROR_DATA, "grid[0, 1]");
    assert_ok(pentad_wait(ctx));
}

static void another_calls_fault_does_not_end_a_simulation(void **state)
{
    pentad_context *ctx = gpu_or_skip(state);
    const pentad_array places = pentad_matrix((double[]){0, 0, 1, 0}, PENTAD_FLOAT64, 2, 2);
    const pentad_array masses = pentad_vector((double[]){1, 1}, PENTAD_FLOAT64, 2);
    pentad_nbody_stepping stepping;
    pentad_nbody_stepping_init(&stepping, sizeof stepping);
    stepping.time_step = 0.01;
    pentad_nbody_simulation *simulation;
    assert_ok(pentad_nbody_simulation_create(ctx, &places, &places, &masses, &stepping, NULL,
                                             &simulation));

    assert_ok(index_a_bad_point(ctx));
    assert_fails(pentad_nbody_simulation_advance(simulation, 3), PENTAD_ERROR_DATA, "latitudes");
    assert_ok(pentad_nbody_simulation_advance(simulation, 3));
    assert_int_equal(pentad_nbody_simulation_steps(simulation), 3);
    pentad_nbody_simulation_destroy(simulation);
}

static bool cancel(void *user, double fraction)
{
    (void)user, (void)fraction;
    return false;
}

static void a_call_on_plain_host_arrays_can_be_cancelled_and_leaves_no_fault(void **state)
{
    context_or_skip(state);
    pentad_context *ctx = extra_context(backend_under_test(), 1); /* More threads, larger pieces. */
    const pentad_array degrees =
        test_array(ctx, PENTAD_HOST, PENTAD_FLOAT64, 1, &(int64_t){3 << 20});
    const pentad_array cells = test_array(ctx, PENTAD_HOST, PENTAD_INT64, 1, degrees.shape);
    /* The GPU learns of it only after it is cancelled; the CPU would stop there. */
    if (backend_under_test() == PENTAD_BACKEND_CUDA) *(double *)degrees.data = 91;

    pentad_context_set_progress(ctx, cancel, NULL);
    assert_fails(pentad_qtm_index(ctx, &degrees, &degrees, 3, NULL, &cells), PENTAD_ERROR_CANCELLED,
                 "");
    assert_ok(pentad_wait(ctx));
}

typedef struct progress_log {
    double latest;
    int reports, falls;
} progress_log;

static bool log_progress(void *user, double fraction)
{
    progress_log *log = user;
    *log = (progress_log){fraction, log->reports + 1, log->falls + (fraction < log->latest)};
    return true;
}

static void progress_rises_through_the_parts_of_a_job(void **state)
{
    context_or_skip(state);
    if (small_cases_only()) skip();
    pentad_context *ctx = extra_context(backend_under_test(), 1);
    const pentad_array all =
        test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 2, (int64_t[]){2, 9 << 20});
    const pentad_array rows = pentad_array_slice(&all, 1, 1, all.shape[1] - 1);

    progress_log log = {0};
    pentad_context_set_progress(ctx, log_progress, &log);
    double sum;
    assert_ok(pentad_reduce_scalar(ctx, &rows, NULL, PENTAD_REDUCE_SUM, &sum, NULL));
    assert_true(log.reports > 3 && log.falls == 0 && log.latest == 1);
}

static void an_interval_spaces_the_reports_of_progress(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only()) skip();
    const pentad_array x = test_array(ctx, PENTAD_HOST, PENTAD_INT16, 1, &(int64_t){36 << 20});

    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = backend_under_test();
    options.threads = 1;
    options.progress_interval = -1;
    assert_fails(pentad_context_create(&options, &ctx), PENTAD_ERROR_ARGUMENT, "progress_interval");
    options.progress_interval = 1e6;
    assert_ok(pentad_context_create(&options, &ctx));

    progress_log log = {0};
    pentad_context_set_progress(ctx, log_progress, &log);
    double sum;
    const pentad_status status = pentad_reduce_scalar(ctx, &x, NULL, PENTAD_REDUCE_SUM, &sum, NULL);
    pentad_context_destroy(ctx);
    assert_ok(status);
    assert_true(log.reports == 1 && log.latest < 1);
}

static void points_and_their_cells_may_be_fields_of_one_struct(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    struct {
        double latitude, longitude;
        int64_t cell;
    } points[] = {{51.4779, -0.0015, 0}, {-33.8568, 151.2153, 0}};

    pentad_array fields[] = {pentad_vector(&points->latitude, PENTAD_FLOAT64, 2),
                             pentad_vector(&points->longitude, PENTAD_FLOAT64, 2),
                             pentad_vector(&points->cell, PENTAD_INT64, 2)};
    for (size_t k = 0; k < LENGTH(fields); k++) fields[k].strides[0] = 3;

    assert_ok(pentad_qtm_index(ctx, &fields[0], &fields[1], 5, NULL, &fields[2]));
    assert_int_equal(points[0].cell, 0x1bfb000000000000);
    assert_int_equal(points[1].cell, 0x29a1000000000000);

    fields[2].strides[0] = 0;
    assert_fails(pentad_qtm_index(ctx, &fields[0], &fields[1], 5, NULL, &fields[2]),
                 PENTAD_ERROR_ARGUMENT, "stride 0");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_engines_deferred_fault_surfaces_once),
        cmocka_unit_test(another_calls_fault_does_not_end_a_simulation),
        cmocka_unit_test(a_call_on_plain_host_arrays_can_be_cancelled_and_leaves_no_fault),
        cmocka_unit_test(progress_rises_through_the_parts_of_a_job),
        cmocka_unit_test(an_interval_spaces_the_reports_of_progress),
        cmocka_unit_test(points_and_their_cells_may_be_fields_of_one_struct),
    };
    return run_on_every_backend(tests, argc, argv);
}
