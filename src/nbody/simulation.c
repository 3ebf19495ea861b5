/* Bodies in time. The state never leaves the back end, and the host waits only between batches. */
#include <inttypes.h>

#include "core/call.h"
#include "nbody/body.h"
#include "nbody/plan.h"

pentad_status pentad_nbody_check_simulation(const pentad_nbody_simulation *simulation)
{
    PENTAD_REQUIRE(simulation);
    if (simulation->failed)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the simulation failed in an earlier step; create a new one");
    return PENTAD_OK;
}

/* ---- Creation ---- */

void pentad_nbody_stepping_init(pentad_nbody_stepping *stepping, size_t size)
{
    const pentad_nbody_stepping defaults = {.size = sizeof defaults};
    pentad_export_struct(stepping, size, &defaults, sizeof defaults);
}

static pentad_status choose_scheme(const pentad_nbody_stepping *stepping, nbody_scheme *scheme)
{
    const double dt = stepping->time_step;
    if (!isfinite(dt) || dt == 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "time_step is %g; use a finite time other than 0",
                           dt);
    switch (stepping->integrator) {
    case PENTAD_NBODY_LEAPFROG:
        *scheme = (nbody_scheme){.early_kick = dt / 2, .drift = dt, .closing_kick = dt / 2};
        return PENTAD_OK;
    case PENTAD_NBODY_EULER:
        *scheme = (nbody_scheme){.drift = dt, .late_kick = dt};
        return PENTAD_OK;
    case PENTAD_NBODY_SYMPLECTIC_EULER:
        *scheme = (nbody_scheme){.early_kick = dt, .drift = dt};
        return PENTAD_OK;
    default: break;
    }
    return pentad_fail(PENTAD_ERROR_ARGUMENT,
                       "integrator is %d; use a value of pentad_nbody_integrator",
                       (int)stepping->integrator);
}

static pentad_status survey_bodies(pentad_nbody_simulation *simulation,
                                   const pentad_array *velocities, const pentad_array *masses)
{
    const nbody_system *system = &simulation->plan->system;
    pentad_call call;
    pentad_call_begin_in(&call, simulation->plan->ctx, PENTAD_HOST);
    const double *v = pentad_call_input(&call, velocities, PENTAD_FLOAT64);
    const double *m = pentad_call_input(&call, masses, PENTAD_FLOAT64);
    if (call.status == PENTAD_OK) call.status = pentad_nbody_check_motion(system, v, m);
    PENTAD_TRY(pentad_call_end(&call));
    return pentad_nbody_total(simulation->plan->ctx, masses, NULL, &simulation->total_mass);
}

static pentad_status load_bodies(pentad_nbody_simulation *simulation, const pentad_array *positions,
                                 const pentad_array *velocities, const pentad_array *masses)
{
    pentad_nbody *plan = simulation->plan;
    const int64_t count = plan->system.count, vector = count * plan->system.dimensions;
    PENTAD_TRY(pentad_buffer_reserve(plan->ctx, pentad_backend_memory(plan->backend),
                                     5 * vector + count + 1, sizeof(double), &simulation->state));
    double *data = simulation->state.data;
    nbody_step *last = &simulation->last;
    last->after = (nbody_state){data, data + vector};
    last->before = (nbody_state){data + 2 * vector, data + 3 * vector};
    last->field = (nbody_field){.system = plan->system,
                                .positions = last->after.positions,
                                .accelerations = data + 4 * vector,
                                .masses = data + 5 * vector,
                                .work = plan->work.data};

    const pentad_array x = pentad_nbody_view_vectors(plan, last->after.positions);
    const pentad_array v = pentad_nbody_view_vectors(plan, last->after.velocities);
    const pentad_array a = pentad_nbody_view_vectors(plan, last->field.accelerations);
    const pentad_array m = pentad_nbody_view_scalars(plan, last->field.masses);
    PENTAD_TRY(pentad_array_copy(plan->ctx, positions, &x));
    PENTAD_TRY(pentad_array_copy(plan->ctx, velocities, &v));
    PENTAD_TRY(pentad_array_copy(plan->ctx, masses, &m));
    PENTAD_TRY(survey_bodies(simulation, velocities, &m));
    PENTAD_TRY(pentad_nbody_forces(plan, &x, &m, &a, NULL));
    return pentad_catch_up(plan->ctx, plan->backend);
}

pentad_status pentad_nbody_simulation_create(pentad_context *ctx, const pentad_array *positions,
                                             const pentad_array *velocities,
                                             const pentad_array *masses,
                                             const pentad_nbody_options *options,
                                             const pentad_nbody_stepping *stepping,
                                             pentad_nbody_simulation **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(stepping);
    nbody_system system;
    PENTAD_TRY(pentad_nbody_system_of(positions, "positions", PENTAD_REAL_TYPES, &system));
    PENTAD_TRY(pentad_nbody_check_vectors(&system, velocities, "velocities", PENTAD_REAL_TYPES));
    PENTAD_TRY(pentad_nbody_check_scalars(&system, masses, "masses", PENTAD_REAL_TYPES));

    pentad_nbody_options forces;
    PENTAD_TRY(pentad_nbody_read_options(options, &forces));
    if (positions->memory == PENTAD_DEVICE || velocities->memory == PENTAD_DEVICE ||
        masses->memory == PENTAD_DEVICE)
        forces.expected_memory = PENTAD_DEVICE;

    pentad_nbody_simulation blank = {0};
    pentad_nbody_stepping_init(&blank.stepping, sizeof blank.stepping);
    PENTAD_TRY(pentad_copy_options(&blank.stepping, sizeof blank.stepping, stepping));
    PENTAD_TRY(choose_scheme(&blank.stepping, &blank.last.scheme));

    pentad_nbody_simulation *simulation = pentad_calloc(1, sizeof *simulation);
    if (!simulation) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for an N-body simulation");
    *simulation = blank;
    pentad_status status =
        pentad_nbody_create(ctx, system.count, system.dimensions, &forces, &simulation->plan);
    if (status == PENTAD_OK) status = load_bodies(simulation, positions, velocities, masses);
    if (status == PENTAD_OK)
        *out = simulation;
    else
        pentad_nbody_simulation_destroy(simulation);
    return status;
}

void pentad_nbody_simulation_destroy(pentad_nbody_simulation *simulation)
{
    if (!simulation) return;
    if (simulation->plan) {
        pentad_buffer_release(simulation->plan->ctx, &simulation->state);
        pentad_buffer_release(simulation->plan->ctx, &simulation->cells);
    }
    pentad_nbody_destroy(simulation->plan);
    pentad_free(simulation);
}

/* ---- Steps ---- */

static pentad_status take_step(const pentad_nbody *plan, const nbody_step *step)
{
    const pentad_nbody_kernels *kernels = plan->kernels;
    PENTAD_TRY(kernels->open_step(plan->ctx, step));
    PENTAD_TRY(kernels->sum_forces(plan->ctx, &step->field));
    PENTAD_TRY(kernels->close_step(plan->ctx, step));
    return step->map.cells ? kernels->deposit(plan->ctx, step) : PENTAD_OK;
}

static pentad_status take_batch(pentad_nbody_simulation *simulation, int64_t steps)
{
    const pentad_nbody *plan = simulation->plan;
    nbody_step *step = &simulation->last;
    if (plan->kernels->fuses_steps && plan->kernels->fuses_steps(plan->ctx, &plan->system)) {
        nbody_swap_states(step);
        PENTAD_TRY(plan->kernels->take_steps(plan->ctx, step, steps));
        if (steps % 2 == 0) nbody_swap_states(step);
    } else {
        for (int64_t taken = 0; taken < steps; taken++) {
            nbody_swap_states(step);
            PENTAD_TRY(take_step(plan, step));
        }
    }
    return pentad_catch_up(plan->ctx, plan->backend);
}

/* Enough for some tens of milliseconds, so that waits cost nothing and progress is still heard. */
static int64_t steps_per_batch(const pentad_nbody *plan)
{
    const int64_t most_steps = 4096, terms = pentad_max(plan->system.count * plan->system.count, 1);
    const double budget = plan->kernels->relative_speed
                              ? 0x1p35 * plan->kernels->relative_speed(plan->ctx, &plan->system)
                              : 0x1p27;
    return pentad_min(pentad_ceil_div((int64_t)budget, terms), most_steps);
}

/* A step that fills a batch reports from within its forces, and is undone if it is cancelled. */
static pentad_status take_long_step(pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    nbody_step *step = &simulation->last;
    step->field.reports_progress = true;
    if (simulation->step_was_undone) {
        const pentad_span whole = pentad_narrow_progress(plan->ctx, 0, 0);
        const pentad_status restored = plan->kernels->sum_forces(plan->ctx, &step->field);
        plan->ctx->progress_span = whole;
        PENTAD_TRY(restored);
    }
    const pentad_status status = take_batch(simulation, 1);
    simulation->step_was_undone = status == PENTAD_ERROR_CANCELLED;
    if (simulation->step_was_undone) nbody_swap_states(step);
    return status;
}

static pentad_status take_batches(pentad_nbody_simulation *simulation, int64_t steps)
{
    pentad_context *ctx = simulation->plan->ctx;
    const int64_t most = steps_per_batch(simulation->plan);
    for (int64_t taken = 0; taken < steps;) {
        const int64_t batch = pentad_min(most, steps - taken);
        const double done = (double)taken / (double)steps;
        PENTAD_TRY(pentad_report_progress(ctx, done));

        const pentad_span whole =
            pentad_narrow_progress(ctx, done, (double)(taken + batch) / (double)steps);
        const pentad_status status =
            most == 1 ? take_long_step(simulation) : take_batch(simulation, batch);
        ctx->progress_span = whole;
        simulation->failed = status != PENTAD_OK && status != PENTAD_ERROR_CANCELLED;
        PENTAD_TRY(status);
        simulation->steps += batch;
        taken += batch;
    }
    return PENTAD_OK;
}

pentad_status pentad_nbody_simulation_advance(pentad_nbody_simulation *simulation, int64_t steps)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    if (steps < 0)
        return pentad_fail(
            PENTAD_ERROR_ARGUMENT,
            "steps is %" PRId64 "; use 0 or more, and a negative time_step to go back", steps);
    /* An earlier call's fault would otherwise be taken for a failed step. */
    PENTAD_TRY(pentad_catch_up(simulation->plan->ctx, simulation->plan->backend));
    pentad_call call;
    pentad_call_begin(&call, simulation->plan->ctx, simulation->plan->backend);
    if (call.status == PENTAD_OK) call.status = take_batches(simulation, steps);
    return pentad_call_end(&call);
}

/* ---- What it holds ---- */

pentad_status pentad_nbody_simulation_describe(const pentad_nbody_simulation *simulation,
                                               pentad_nbody_info *info, size_t size)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    return pentad_nbody_describe(simulation->plan, info, size);
}

int64_t pentad_nbody_simulation_steps(const pentad_nbody_simulation *simulation)
{
    return simulation ? simulation->steps : 0;
}

double pentad_nbody_simulation_time(const pentad_nbody_simulation *simulation)
{
    if (!simulation || simulation->steps == 0) return 0;
    return (double)simulation->steps * simulation->stepping.time_step;
}

static pentad_status copy_out(const pentad_nbody *plan, const double *vectors, const char *name,
                              const pentad_array *out)
{
    if (!out) return PENTAD_OK;
    PENTAD_TRY(pentad_check_output(out, name, PENTAD_FLOAT_TYPES));
    PENTAD_TRY(pentad_nbody_check_vectors(&plan->system, out, name, PENTAD_FLOAT_TYPES));
    const pentad_array held = pentad_nbody_view_vectors(plan, vectors);
    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, held.memory);
    if (call.status == PENTAD_OK) call.status = pentad_nbody_check_range(plan, vectors, out);
    PENTAD_TRY(pentad_call_end(&call));
    return pentad_array_copy(plan->ctx, &held, out);
}

pentad_status pentad_nbody_simulation_state(pentad_nbody_simulation *simulation,
                                            const pentad_array *positions,
                                            const pentad_array *velocities)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    const nbody_state *state = &simulation->last.after;
    PENTAD_TRY(copy_out(simulation->plan, state->positions, "positions", positions));
    return copy_out(simulation->plan, state->velocities, "velocities", velocities);
}

pentad_status pentad_nbody_simulation_energy(pentad_nbody_simulation *simulation, double *kinetic,
                                             double *potential)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    PENTAD_REQUIRE(kinetic);
    PENTAD_REQUIRE(potential);
    pentad_nbody *plan = simulation->plan;
    const nbody_step *last = &simulation->last;

    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    const int64_t count = plan->system.count;
    const pentad_array x = pentad_nbody_view_vectors(plan, last->after.positions);
    const pentad_array v = pentad_nbody_view_vectors(plan, last->after.velocities);
    const pentad_array m = pentad_nbody_view_scalars(plan, last->field.masses);
    const pentad_array a = pentad_nbody_view_vectors(
        plan, pentad_call_scratch(&call, count * plan->system.dimensions, sizeof(double)));
    const pentad_array phi =
        pentad_nbody_view_scalars(plan, pentad_call_scratch(&call, count, sizeof(double)));
    if (call.status == PENTAD_OK) call.status = pentad_nbody_forces(plan, &x, &m, &a, &phi);
    if (call.status == PENTAD_OK)
        call.status = pentad_nbody_energy(plan->ctx, &v, &m, &phi, kinetic, potential);
    return pentad_call_end(&call);
}
