/* Bodies in time. The state never leaves the back end, and the host waits only between batches. */
#include "nbody/simulation.h"

#include <inttypes.h>

#include "nbody/body.h"

pentad_status pentad_nbody_check_simulation(const pentad_nbody_simulation *simulation)
{
    PENTAD_REQUIRE(simulation);
    if (simulation->failed)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the simulation holds part of a call that failed; create a new one");
    return PENTAD_OK;
}

/* ---- Stepping ---- */

void pentad_nbody_stepping_init(pentad_nbody_stepping *stepping, size_t size)
{
    const pentad_nbody_stepping defaults = {
        .size = sizeof defaults, .eta = 0.01, .step_tolerance = 1e-9};
    pentad_export_struct(stepping, size, &defaults, sizeof defaults);
}

static const nbody_integrator *integrator_of(const pentad_nbody_stepping *stepping)
{
    if (stepping->integrator == PENTAD_NBODY_INTEGRATOR_HERMITE) return &pentad_nbody_hermite;
    if (stepping->integrator == PENTAD_NBODY_INTEGRATOR_ADAPTIVE) return &pentad_nbody_adaptive;
    return &pentad_nbody_fixed_steps;
}

static pentad_status check_between(const char *name, double value, double least, double most)
{
    if (value >= least && value <= most) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s is %g; use %g to %g", name, value, least, most);
}

/* Checks the caller's stepping, and completes it with the defaults. */
static pentad_status read_stepping(const pentad_nbody_stepping *given,
                                   pentad_nbody_stepping *stepping)
{
    pentad_nbody_stepping_init(stepping, sizeof *stepping);
    PENTAD_TRY(pentad_copy_options(stepping, sizeof *stepping, given));
    if ((unsigned)stepping->integrator > PENTAD_NBODY_INTEGRATOR_ADAPTIVE)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "integrator is %d; use a value of pentad_nbody_integrator",
                           (int)stepping->integrator);
    const double dt = stepping->time_step;
    if (!isfinite(dt) || (dt == 0 && integrator_of(stepping) == &pentad_nbody_fixed_steps))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "time_step is %g; use a finite time other than 0",
                           dt);
    if (!isfinite(stepping->start_time))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "start_time is %g; use a finite time",
                           stepping->start_time);
    PENTAD_TRY(check_between("eta", stepping->eta, 1e-8, 1));
    PENTAD_TRY(check_between("step_tolerance", stepping->step_tolerance, 1e-20, 1e10));
    return pentad_nbody_check_reserved(stepping->reserved);
}

/* ---- Creation ---- */

pentad_status pentad_nbody_read_recipe(const pentad_nbody_options *options,
                                       const pentad_nbody_stepping *stepping, nbody_recipe *recipe)
{
    PENTAD_TRY(pentad_nbody_read_options(options, &recipe->options));
    PENTAD_TRY(read_stepping(stepping, &recipe->stepping));
    if (integrator_of(&recipe->stepping) == &pentad_nbody_fixed_steps) return PENTAD_OK;
    if (recipe->options.method == PENTAD_NBODY_METHOD_FMM)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "method is fmm, but hermite and adaptive steps need direct sums; use "
                           "leapfrog, or the direct method");
    recipe->options.method = PENTAD_NBODY_METHOD_DIRECT;
    return PENTAD_OK;
}

static pentad_status reserve_state(pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    const int64_t count = plan->system.count, line = 8;
    const int64_t lengths[] = {2 * count * plan->system.dimensions,
                               simulation->integrator->rows(&plan->system) * count, count,
                               simulation->integrator->work_length(plan)};
    int64_t starts[PENTAD_LENGTH(lengths) + 1] = {0};
    for (size_t k = 0; k < PENTAD_LENGTH(lengths); k++)
        starts[k + 1] = starts[k] + pentad_round_up(lengths[k] + 1, line);
    PENTAD_TRY(pentad_buffer_reserve(plan->ctx, pentad_backend_memory(plan->backend),
                                     starts[PENTAD_LENGTH(lengths)], sizeof(double),
                                     &simulation->state));

    double *data = simulation->state.data;
    simulation->spare = data + starts[0];
    simulation->track = data + starts[1];
    simulation->bodies = pentad_nbody_field_of(plan, data + starts[2]);
    simulation->work = data + starts[3];
    simulation->present = nbody_state_at(&plan->system, simulation->spare);
    return PENTAD_OK;
}

static pentad_status take_masses(pentad_nbody_simulation *simulation, const pentad_array *masses)
{
    pentad_nbody *plan = simulation->plan;
    const pentad_array kept = pentad_nbody_view_scalars(plan, simulation->bodies.masses);
    PENTAD_TRY(pentad_nbody_match_rows(plan->ctx, masses, "their masses"));
    PENTAD_TRY(pentad_array_copy(plan->ctx, masses, &kept));

    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const double *m = pentad_call_input(&call, &kept, PENTAD_FLOAT64);
    for (int64_t body = 0; call.status == PENTAD_OK && body < plan->system.count; body++)
        call.status = pentad_nbody_report_fault(nbody_mass_fault(m[body], body));
    PENTAD_TRY(pentad_call_end(&call));
    PENTAD_TRY(pentad_nbody_total(plan->ctx, &kept, NULL, &simulation->total_mass));

    pentad_call_begin(&call, plan->ctx, plan->backend);
    if (call.status == PENTAD_OK)
        call.status = pentad_nbody_prepare(plan, &simulation->bodies, true);
    return pentad_call_end(&call);
}

pentad_status pentad_nbody_equip(pentad_context *ctx, const nbody_recipe *recipe,
                                 pentad_nbody_simulation *simulation)
{
    simulation->stepping = recipe->stepping;
    simulation->integrator = integrator_of(&recipe->stepping);
    simulation->direction = recipe->stepping.time_step < 0 ? -1 : 1;
    simulation->time = recipe->stepping.start_time;

    pentad_nbody_options options = recipe->options;
    const bool is_adaptive = recipe->stepping.integrator == PENTAD_NBODY_INTEGRATOR_ADAPTIVE;
    const bool leaves_gpu = is_adaptive && recipe->backend == PENTAD_BACKEND_CUDA;
    simulation->single = options.precision == PENTAD_FLOAT32 && !is_adaptive;

    /* Positions of 24 bits would spoil the energy of a close pair that Hermite follows well. */
    if (simulation->integrator != &pentad_nbody_fixed_steps) options.precision = PENTAD_FLOAT64;
    PENTAD_TRY(pentad_nbody_create_on(ctx, leaves_gpu ? PENTAD_BACKEND_CPU : recipe->backend,
                                      recipe->masses->shape[0], recipe->dimensions, &options,
                                      &simulation->plan));
    const double steps[] = {recipe->stepping.integrator, recipe->stepping.time_step,
                            recipe->stepping.start_time};
    PENTAD_TRY(pentad_ranks_match_bytes(ctx, reserve_state(simulation), steps, sizeof steps,
                                        "their stepping"));
    return take_masses(simulation, recipe->masses);
}

static pentad_status take_state(pentad_nbody_simulation *simulation, const pentad_array *positions,
                                const pentad_array *velocities)
{
    const pentad_nbody *plan = simulation->plan;
    const pentad_array x = pentad_nbody_view_vectors(plan, simulation->present.positions);
    const pentad_array v = pentad_nbody_view_vectors(plan, simulation->present.velocities);
    PENTAD_TRY(pentad_nbody_match_rows(plan->ctx, positions, "their bodies"));
    PENTAD_TRY(pentad_nbody_match_rows(plan->ctx, velocities, "their velocities"));
    PENTAD_TRY(pentad_array_copy(plan->ctx, positions, &x));
    PENTAD_TRY(pentad_array_copy(plan->ctx, velocities, &v));
    const pentad_array m = pentad_nbody_view_scalars(plan, simulation->bodies.masses);
    return pentad_nbody_check_motion(plan->ctx, velocities, &m);
}

/* Runs a part of the integrator as a call on the back end, and waits for it. */
static pentad_status run_part(pentad_nbody_simulation *simulation,
                              pentad_status (*part)(pentad_nbody_simulation *simulation))
{
    const pentad_nbody *plan = simulation->plan;
    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    if (call.status == PENTAD_OK) call.status = part(simulation);
    if (call.status == PENTAD_OK) call.status = pentad_catch_up(plan->ctx, plan->backend);
    return pentad_call_end(&call);
}

/* `auto` chose from the masses alone, and may turn to direct sums when it sees the positions. */
static pentad_status settle_method(pentad_nbody_simulation *simulation)
{
    pentad_nbody *plan = simulation->plan;
    if (plan->wanted != PENTAD_NBODY_METHOD_AUTO || plan->method != PENTAD_NBODY_METHOD_FMM)
        return PENTAD_OK;
    simulation->bodies.positions = simulation->present.positions;
    const pentad_status status = pentad_nbody_prepare(plan, &simulation->bodies, true);
    simulation->bodies.positions = NULL;
    return status;
}

/* A failure may leave a simulation to destroy. */
static pentad_status create(pentad_context *ctx, const pentad_array *positions,
                            const pentad_array *velocities, const pentad_array *masses,
                            const pentad_nbody_options *options,
                            const pentad_nbody_stepping *stepping, pentad_nbody_simulation **out)
{
    PENTAD_REQUIRE(ctx);
    PENTAD_REQUIRE(stepping);
    nbody_system system;
    PENTAD_TRY(pentad_nbody_system_of(positions, "positions", PENTAD_REAL_TYPES, &system));
    PENTAD_TRY(pentad_nbody_check_vectors(&system, velocities, "velocities", PENTAD_REAL_TYPES));
    PENTAD_TRY(pentad_nbody_check_scalars(&system, masses, "masses", PENTAD_REAL_TYPES));

    nbody_recipe recipe = {.dimensions = system.dimensions, .masses = masses};
    PENTAD_TRY(pentad_nbody_read_recipe(options, stepping, &recipe));
    PENTAD_TRY(
        pentad_nbody_check_distributed(ctx, recipe.options.method, recipe.stepping.integrator));
    if (positions->memory == PENTAD_DEVICE || velocities->memory == PENTAD_DEVICE ||
        masses->memory == PENTAD_DEVICE)
        recipe.options.expected_memory = PENTAD_DEVICE;
    if (recipe.stepping.integrator == PENTAD_NBODY_INTEGRATOR_ADAPTIVE)
        recipe.options.expected_calls = 0;
    recipe.backend = pentad_nbody_choose_backend(ctx, &system, &recipe.options);

    pentad_nbody_simulation *simulation = *out = pentad_calloc(1, sizeof *simulation);
    if (!simulation) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for an N-body simulation");
    simulation->is_settled = true;
    PENTAD_TRY(pentad_nbody_equip(ctx, &recipe, simulation));
    PENTAD_TRY(take_state(simulation, positions, velocities));
    PENTAD_TRY(run_part(simulation, settle_method));
    return run_part(simulation, simulation->integrator->start);
}

pentad_status pentad_nbody_hand_over(pentad_context *ctx, pentad_status status,
                                     pentad_nbody_simulation *simulation,
                                     pentad_nbody_simulation **out)
{
    status = pentad_ranks_conclude(ctx, status);
    if (status != PENTAD_OK) pentad_nbody_simulation_destroy(simulation);
    *out = status == PENTAD_OK ? simulation : NULL;
    return status;
}

pentad_status pentad_nbody_simulation_create(pentad_context *ctx, const pentad_array *positions,
                                             const pentad_array *velocities,
                                             const pentad_array *masses,
                                             const pentad_nbody_stepping *stepping,
                                             const pentad_nbody_options *options,
                                             pentad_nbody_simulation **out)
{
    if (!out) return pentad_ranks_conclude(ctx, pentad_fail(PENTAD_ERROR_ARGUMENT, "out is NULL"));
    pentad_nbody_simulation *made = NULL;
    const pentad_status status =
        create(ctx, positions, velocities, masses, options, stepping, &made);
    return pentad_nbody_hand_over(ctx, status, made, out);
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

int64_t pentad_nbody_pairs_per_batch(const pentad_nbody *plan)
{
    if (!plan->kernels->relative_speed) return INT64_C(1) << 27;
    return (int64_t)(0x1p35 * plan->kernels->relative_speed(plan->ctx, &plan->system));
}

static pentad_status name_step(const pentad_nbody_simulation *simulation, pentad_status status)
{
    if (status == PENTAD_OK || status == PENTAD_ERROR_CANCELLED) return status;
    return pentad_fail(status, "step %" PRId64 ", near time %.9g: %s",
                       pentad_nbody_simulation_steps(simulation), simulation->time,
                       pentad_last_error());
}

/* A failure of the track that is not undone ends the simulation. That of a side step does not. */
static pentad_status judge_step(pentad_nbody_simulation *simulation, pentad_status status)
{
    simulation->failed = status != PENTAD_OK && !nbody_is_undone(status);
    return name_step(simulation, status);
}

/*
 * An earlier call's fault would otherwise be taken for a failed step. And no rank may begin one
 * that another has refused, or they would differ in the sums that they still have to take.
 */
static pentad_status check_ready(const pentad_nbody_simulation *simulation)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    pentad_context *ctx = simulation->plan->ctx;
    PENTAD_TRY(pentad_catch_up(ctx, simulation->plan->backend));
    const double stage[] = {simulation->time, (double)simulation->steps,
                            simulation->fixed.has_accelerations};
    return pentad_ranks_match_bytes(ctx, PENTAD_OK, stage, sizeof stage,
                                    "the stage of their simulations");
}

pentad_status pentad_nbody_settle(pentad_nbody_simulation *simulation)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    if (simulation->is_settled) return PENTAD_OK;
    PENTAD_TRY(check_ready(simulation));
    PENTAD_TRY(name_step(simulation, run_part(simulation, simulation->integrator->settle)));
    simulation->is_settled = true;
    return PENTAD_OK;
}

static pentad_status take_batches(pentad_nbody_simulation *simulation, nbody_goal goal)
{
    pentad_context *ctx = simulation->plan->ctx;
    const bool by_time = isfinite(goal.time);
    const double first = by_time ? simulation->time : (double)simulation->steps;
    const double length = (by_time ? goal.time : (double)goal.steps) - first;
    const double one_step = (by_time ? simulation->stepping.time_step : 1) / length;

    while (simulation->steps < goal.steps && simulation->time != goal.time) {
        const double done =
            ((by_time ? simulation->time : (double)simulation->steps) - first) / length;
        PENTAD_TRY(pentad_ranks_agree(ctx, pentad_report_progress(ctx, done)));

        /* Only a fixed step that fills a batch reports from within. */
        const pentad_span whole = pentad_narrow_progress(ctx, done, fmin(done + one_step, 1));
        simulation->is_settled = false;
        const pentad_status status = simulation->integrator->advance(simulation, goal);
        ctx->progress_span = whole;
        PENTAD_TRY(judge_step(simulation, status));
    }
    return PENTAD_OK;
}

static pentad_status reach(pentad_nbody_simulation *simulation, nbody_goal goal)
{
    pentad_call call;
    pentad_call_begin(&call, simulation->plan->ctx, simulation->plan->backend);
    if (call.status == PENTAD_OK) call.status = take_batches(simulation, goal);
    return pentad_call_end(&call);
}

static pentad_status advance(pentad_nbody_simulation *simulation, int64_t steps)
{
    PENTAD_TRY(check_ready(simulation));
    PENTAD_TRY(pentad_ranks_match(simulation->plan->ctx, PENTAD_OK, steps, "steps"));
    if (steps < 0)
        return pentad_fail(
            PENTAD_ERROR_ARGUMENT,
            "steps is %" PRId64 "; use 0 or more, and a negative time_step to go back", steps);
    const int64_t last = simulation->steps + pentad_min(steps, INT64_MAX - simulation->steps);
    return reach(simulation, (nbody_goal){last, simulation->direction * INFINITY});
}

pentad_status pentad_nbody_simulation_advance(pentad_nbody_simulation *simulation, int64_t steps)
{
    return nbody_conclude(simulation, advance(simulation, steps));
}

/* The new track takes the old one's memory, so its start cannot be cancelled. */
static pentad_status turn_round(pentad_nbody_simulation *simulation)
{
    PENTAD_TRY(pentad_nbody_settle(simulation));
    simulation->earlier_steps += simulation->steps;
    simulation->earlier_body_steps += simulation->body_steps;
    simulation->steps = simulation->body_steps = 0;
    memset(simulation->marks, 0, sizeof simulation->marks);
    simulation->direction = -simulation->direction;
    simulation->stepping.time_step = 0 - simulation->stepping.time_step;
    simulation->stepping.start_time = simulation->time;

    pentad_context *ctx = simulation->plan->ctx;
    const pentad_progress_callback progress = ctx->progress;
    ctx->progress = NULL;
    const pentad_status status = run_part(simulation, simulation->integrator->start);
    ctx->progress = progress;
    if (simulation->integrator == &pentad_nbody_fixed_steps) return judge_step(simulation, status);

    /* Only a fixed step can finish its start later. */
    simulation->failed = status != PENTAD_OK;
    return name_step(simulation, status);
}

static pentad_status advance_to(pentad_nbody_simulation *simulation, double time)
{
    PENTAD_TRY(check_ready(simulation));
    PENTAD_TRY(
        pentad_ranks_match_bytes(simulation->plan->ctx, PENTAD_OK, &time, sizeof time, "time"));
    if (!isfinite(time - simulation->time))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "time is %g; use a finite time", time);

    const double ahead = (time - simulation->time) * simulation->direction;
    if (ahead < 0 && simulation->steps > 0 && -ahead <= nbody_time_rounding(simulation, time)) {
        simulation->time = time;
        simulation->is_settled = false;
        return PENTAD_OK;
    }
    if (ahead < 0) PENTAD_TRY(turn_round(simulation));
    return reach(simulation, (nbody_goal){INT64_MAX, time});
}

pentad_status pentad_nbody_simulation_advance_to(pentad_nbody_simulation *simulation, double time)
{
    return nbody_conclude(simulation, advance_to(simulation, time));
}
