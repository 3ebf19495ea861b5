/* The plan of a force evaluation. */
#include <inttypes.h>

#include "core/call.h"
#include "nbody/body.h"
#include "nbody/plan.h"

/* ---- Arguments ---- */

pentad_status pentad_nbody_system_of(const pentad_array *array, const char *name,
                                     pentad_types types, nbody_system *system)
{
    PENTAD_TRY(pentad_check_array(array, name, types));
    PENTAD_TRY(
        pentad_check_shape(array, name, 2, (int64_t[]){PENTAD_ANY_LENGTH, PENTAD_ANY_LENGTH}));
    if (array->shape[1] != 2 && array->shape[1] != 3)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "%s has %" PRId64 " columns; use 2 or 3, and a row for each body", name,
                           array->shape[1]);
    *system = (nbody_system){.count = array->shape[0], .dimensions = (int)array->shape[1]};
    return PENTAD_OK;
}

pentad_status pentad_nbody_check_vectors(const nbody_system *system, const pentad_array *array,
                                         const char *name, pentad_types types)
{
    PENTAD_TRY(pentad_check_array(array, name, types));
    return pentad_check_shape(array, name, 2, (int64_t[]){system->count, system->dimensions});
}

pentad_status pentad_nbody_check_scalars(const nbody_system *system, const pentad_array *array,
                                         const char *name, pentad_types types)
{
    PENTAD_TRY(pentad_check_array(array, name, types));
    return pentad_check_shape(array, name, 1, &system->count);
}

pentad_status pentad_nbody_check_forces(const pentad_nbody *plan, const pentad_array *positions,
                                        const pentad_array *masses,
                                        const pentad_array *accelerations,
                                        const pentad_array *potentials)
{
    PENTAD_REQUIRE(plan);
    const nbody_system *system = &plan->system;
    PENTAD_TRY(pentad_nbody_check_vectors(system, positions, "positions", PENTAD_REAL_TYPES));
    PENTAD_TRY(pentad_nbody_check_scalars(system, masses, "masses", PENTAD_REAL_TYPES));
    PENTAD_TRY(pentad_check_output(accelerations, "accelerations", PENTAD_FLOAT_TYPES));
    PENTAD_TRY(
        pentad_nbody_check_vectors(system, accelerations, "accelerations", PENTAD_FLOAT_TYPES));
    if (!potentials) return PENTAD_OK;
    PENTAD_TRY(pentad_check_output(potentials, "potentials", PENTAD_FLOAT_TYPES));
    return pentad_nbody_check_scalars(system, potentials, "potentials", PENTAD_FLOAT_TYPES);
}

static pentad_status check_size(int64_t count, int dimensions)
{
    if (count < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "count is %" PRId64 "; use 0 or more", count);
    if (count > INT64_C(1) << NBODY_INDEX_BITS)
        return pentad_fail(PENTAD_ERROR_MEMORY, "%" PRId64 " bodies are too many; the most is 2^%d",
                           count, NBODY_INDEX_BITS);
    if (dimensions != 2 && dimensions != 3)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "dimensions is %d; use 2 or 3", dimensions);
    return PENTAD_OK;
}

pentad_status pentad_nbody_read_options(const pentad_nbody_options *given,
                                        pentad_nbody_options *options)
{
    pentad_nbody_options_init(options, sizeof *options);
    PENTAD_TRY(pentad_copy_options(options, sizeof *options, given));
    if (nbody_is_wild(options->gravity) || options->gravity < NBODY_SMALLEST_GRAVITY)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "gravity is %g; use a G from %g to %g",
                           options->gravity, NBODY_SMALLEST_GRAVITY, NBODY_LARGEST_VALUE);
    if (nbody_is_wild(options->softening) || options->softening < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "softening is %g; use a length from 0 to %g",
                           options->softening, NBODY_LARGEST_VALUE);
    if (options->precision != PENTAD_TYPE_AUTO && options->precision != PENTAD_FLOAT32 &&
        options->precision != PENTAD_FLOAT64)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "precision is %s; use float32 or float64",
                           pentad_type_name(options->precision));
    if ((unsigned)options->expected_memory > PENTAD_PINNED)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "expected_memory is %d; use a value of pentad_memory",
                           (int)options->expected_memory);
    if (options->expected_calls < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "expected_calls is %" PRId64 "; use 0 or more",
                           options->expected_calls);
    return PENTAD_OK;
}

pentad_status pentad_nbody_check_motion(const nbody_system *system, const double *velocities,
                                        const double *masses)
{
    for (int64_t body = 0; body < system->count; body++) {
        PENTAD_TRY(pentad_nbody_report_fault(nbody_mass_fault(masses[body], body)));
        for (int axis = 0; axis < system->dimensions; axis++)
            if (nbody_is_wild(velocities[body * system->dimensions + axis]))
                return pentad_nbody_report_fault(nbody_fault(NBODY_WILD_VELOCITY, body, 0));
    }
    return PENTAD_OK;
}

pentad_status pentad_nbody_check_range(const pentad_nbody *plan, const double *results,
                                       const pentad_array *output)
{
    if (!output || output->type != PENTAD_FLOAT32) return PENTAD_OK;
    const int width = output->rank == 2 ? plan->system.dimensions : 1;
    return plan->kernels->check_single(plan->ctx, results, plan->system.count * width, width);
}

/* ---- The plan ---- */

void pentad_nbody_options_init(pentad_nbody_options *options, size_t size)
{
    const pentad_nbody_options defaults = {
        .size = sizeof defaults, .gravity = 1, .precision = PENTAD_FLOAT64, .expected_calls = 1};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

static pentad_backend choose_backend(pentad_context *ctx, const nbody_system *system,
                                     const pentad_nbody_options *options)
{
    /* A handful of bodies step faster on the CPU however long they run. */
    const double fewest_for_gpu = 128, pairs_per_second = system->single ? 3e9 : 1.5e9;
    const double count = (double)system->count, pairs = count * count / 2;
    const double calls = count < fewest_for_gpu ? 0 : fmax((double)options->expected_calls, 1);
    return pentad_choose_backend(
        ctx, (pentad_cost){.on_device = options->expected_memory == PENTAD_DEVICE,
                           .cpu_seconds = calls * pairs / pairs_per_second,
                           .bytes = count * 8 * sizeof(double)});
}

static pentad_status reserve_work(pentad_nbody *plan)
{
    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    if (call.status == PENTAD_OK) {
        const size_t bytes = plan->kernels->work_bytes(plan->ctx, &plan->system);
        call.status = pentad_buffer_reserve(plan->ctx, call.memory, (int64_t)bytes, 1, &plan->work);
    }
    return pentad_call_end(&call);
}

pentad_status pentad_nbody_create(pentad_context *ctx, int64_t count, int dimensions,
                                  const pentad_nbody_options *options, pentad_nbody **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    pentad_nbody_options chosen;
    PENTAD_TRY(pentad_nbody_read_options(options, &chosen));
    PENTAD_TRY(check_size(count, dimensions));

    pentad_nbody *plan = pentad_calloc(1, sizeof *plan);
    if (!plan) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for an N-body plan");
    plan->ctx = ctx;
    plan->system = (nbody_system){count, dimensions, chosen.precision == PENTAD_FLOAT32,
                                  chosen.gravity, chosen.softening};
    plan->backend = choose_backend(ctx, &plan->system, &chosen);
    plan->kernels = PENTAD_SELECT_KERNELS(pentad_nbody_kernels, ctx, plan->backend);

    const pentad_status status = reserve_work(plan);
    if (status == PENTAD_OK)
        *out = plan;
    else
        pentad_nbody_destroy(plan);
    return status;
}

void pentad_nbody_destroy(pentad_nbody *plan)
{
    if (!plan) return;
    pentad_buffer_release(plan->ctx, &plan->work);
    pentad_free(plan);
}

pentad_status pentad_nbody_describe(const pentad_nbody *plan, pentad_nbody_info *info, size_t size)
{
    PENTAD_REQUIRE(plan);
    PENTAD_REQUIRE(info);
    const pentad_nbody_info ours = {.backend = plan->backend,
                                    .precision =
                                        plan->system.single ? PENTAD_FLOAT32 : PENTAD_FLOAT64};
    pentad_export_struct(info, size, &ours, sizeof ours);
    return PENTAD_OK;
}

pentad_array pentad_nbody_view_vectors(const pentad_nbody *plan, const double *data)
{
    pentad_array view =
        pentad_matrix(data, PENTAD_FLOAT64, plan->system.count, plan->system.dimensions);
    view.memory = pentad_backend_memory(plan->backend);
    return view;
}

pentad_array pentad_nbody_view_scalars(const pentad_nbody *plan, const double *data)
{
    pentad_array view = pentad_vector(data, PENTAD_FLOAT64, plan->system.count);
    view.memory = pentad_backend_memory(plan->backend);
    return view;
}

/* ---- Forces ---- */

pentad_status pentad_nbody_forces(pentad_nbody *plan, const pentad_array *positions,
                                  const pentad_array *masses, const pentad_array *accelerations,
                                  const pentad_array *potentials)
{
    PENTAD_TRY(pentad_nbody_check_forces(plan, positions, masses, accelerations, potentials));
    PENTAD_TRY(pentad_check_apart(accelerations, "accelerations", positions, "positions"));
    PENTAD_TRY(pentad_check_apart(accelerations, "accelerations", masses, "masses"));
    PENTAD_TRY(pentad_check_apart(potentials, "potentials", positions, "positions"));
    PENTAD_TRY(pentad_check_apart(potentials, "potentials", masses, "masses"));
    PENTAD_TRY(pentad_check_apart(potentials, "potentials", accelerations, "accelerations"));

    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    nbody_field field = {.system = plan->system, .work = plan->work.data, .reports_progress = true};
    field.positions = pentad_call_input(&call, positions, PENTAD_FLOAT64);
    field.masses = pentad_call_input(&call, masses, PENTAD_FLOAT64);
    field.accelerations = pentad_call_output(&call, accelerations, PENTAD_FLOAT64);
    field.potentials = pentad_call_output(&call, potentials, PENTAD_FLOAT64);
    if (call.status == PENTAD_OK) call.status = plan->kernels->sum_forces(plan->ctx, &field);
    if (call.status == PENTAD_OK)
        call.status = pentad_nbody_check_range(plan, field.accelerations, accelerations);
    if (call.status == PENTAD_OK)
        call.status = pentad_nbody_check_range(plan, field.potentials, potentials);
    return pentad_call_end(&call);
}
