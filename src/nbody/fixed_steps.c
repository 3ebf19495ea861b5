/*
 * Leapfrog and Euler's two methods. The track is the positions and then the velocities after a
 * whole number of steps, which is the one mark. The work space holds their accelerations.
 */
#include "nbody/simulation.h"
#include "nbody/verify.h"

enum { WHOLE_STEPS, LONGEST_BATCH = 4096 };

static int rows(const nbody_system *system)
{
    return 2 * system->dimensions;
}

/* A GPU runs on past a fault, so each step of a batch has a word of its own to keep it in. */
static int64_t work_length(const pentad_nbody *plan)
{
    return plan->system.count * plan->system.dimensions +
           (plan->backend == PENTAD_BACKEND_CUDA ? LONGEST_BATCH : 0);
}

static uint64_t *fault_words(const pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    if (plan->backend != PENTAD_BACKEND_CUDA) return NULL;
    return (uint64_t *)(simulation->work + plan->system.count * plan->system.dimensions);
}

static int64_t whole_steps(const pentad_nbody_simulation *simulation)
{
    return (int64_t)simulation->marks[WHOLE_STEPS];
}

static double time_after(const pentad_nbody_simulation *simulation, int64_t steps)
{
    return simulation->stepping.start_time + (double)steps * simulation->stepping.time_step;
}

static nbody_scheme scheme_of(pentad_nbody_integrator integrator, double dt)
{
    if (integrator == PENTAD_NBODY_INTEGRATOR_EULER)
        return (nbody_scheme){.drift = dt, .late_kick = dt};
    if (integrator == PENTAD_NBODY_INTEGRATOR_SYMPLECTIC_EULER)
        return (nbody_scheme){.early_kick = dt, .drift = dt};
    return (nbody_scheme){.early_kick = dt / 2, .drift = dt, .closing_kick = dt / 2};
}

/* From the track to the spare room. */
static nbody_step next_step(const pentad_nbody_simulation *simulation, double dt)
{
    const nbody_system *system = &simulation->plan->system;
    nbody_step step = {.field = simulation->bodies,
                       .scheme = scheme_of(simulation->stepping.integrator, dt),
                       .before = nbody_state_at(system, simulation->track),
                       .after = nbody_state_at(system, simulation->spare)};
    step.field.positions = step.after.positions;
    step.field.accelerations = simulation->work;
    return step;
}

static void swap_rooms(pentad_nbody_simulation *simulation)
{
    double *track = simulation->track;
    simulation->track = simulation->spare;
    simulation->spare = track;
}

/* A side step or a cancelled one overwrites them, and a checkpoint leaves them out. */
static pentad_status recover_accelerations(pentad_nbody_simulation *simulation, double share)
{
    if (simulation->fixed.has_accelerations) return PENTAD_OK;
    const pentad_nbody *plan = simulation->plan;
    nbody_field field = simulation->bodies;
    field.positions = simulation->track;
    field.accelerations = simulation->work;
    field.reports_progress = true;

    const pentad_span whole = pentad_narrow_progress(plan->ctx, 0, share);
    const pentad_status status = pentad_nbody_sum(plan, &field);
    plan->ctx->progress_span = whole;
    PENTAD_TRY(status);
    PENTAD_TRY(pentad_catch_up(plan->ctx, plan->backend));
    simulation->fixed.has_accelerations = true;
    return PENTAD_OK;
}

/* ---- Beginning ---- */

static pentad_status restore(pentad_nbody_simulation *simulation)
{
    const double whole = simulation->marks[WHOLE_STEPS],
                 shorter = (double)simulation->steps - whole;
    if (!(whole >= 0 && (shorter == 0 || shorter == 1)))
        return pentad_fail(PENTAD_ERROR_DATA, "its counts of steps disagree");
    const double beyond = simulation->direction *
                          (simulation->time - time_after(simulation, whole_steps(simulation)));
    const double slack = 4 * nbody_time_rounding(simulation, simulation->time);
    if (beyond < -slack || beyond > shorter * fabs(simulation->stepping.time_step) + slack)
        return pentad_fail(PENTAD_ERROR_DATA, "its time is not that of its steps");
    simulation->fixed.has_accelerations = false;
    simulation->fixed.last_step = 0;
    if (!fault_words(simulation)) return PENTAD_OK;

    uint64_t no_faults[LONGEST_BATCH];
    for (int k = 0; k < LONGEST_BATCH; k++) no_faults[k] = PENTAD_NO_FAULT;
    pentad_context *ctx = simulation->plan->ctx;
    PENTAD_TRY(pentad_copy_bytes(ctx, no_faults, PENTAD_HOST, fault_words(simulation),
                                 PENTAD_DEVICE, sizeof no_faults));
    return pentad_wait(ctx);
}

static pentad_status start(pentad_nbody_simulation *simulation)
{
    if (simulation->present.positions != simulation->track) swap_rooms(simulation);
    PENTAD_TRY(restore(simulation));
    return recover_accelerations(simulation, 1);
}

/* ---- Steps ---- */

static pentad_status take_step(const pentad_nbody *plan, const nbody_step *step)
{
    const pentad_nbody_kernels *kernels = plan->kernels;
    PENTAD_TRY(kernels->open_step(plan->ctx, step));
    PENTAD_TRY(pentad_nbody_sum(plan, &step->field));
    PENTAD_TRY(kernels->close_step(plan->ctx, step));
    return step->map.cells ? kernels->deposit(plan->ctx, &step->field, &step->map) : PENTAD_OK;
}

static bool fuses_steps(const pentad_nbody *plan)
{
    return plan->method == PENTAD_NBODY_METHOD_DIRECT && plan->kernels->fuses_steps &&
           plan->kernels->fuses_steps(plan->ctx, &plan->system);
}

/* Waits for the steps, and counts in `sound` those before any failure. */
static pentad_status take_steps(const pentad_nbody *plan, nbody_step step, int64_t steps,
                                int64_t *sound)
{
    const uint64_t *words = step.field.fault;
    *sound = 0;
    if (fuses_steps(plan))
        PENTAD_TRY(plan->kernels->take_steps(plan->ctx, &step, steps));
    else
        for (; *sound < steps; ++*sound, nbody_follow_step(&step))
            PENTAD_TRY(take_step(plan, &step));
    if (!words) return PENTAD_OK;

    uint64_t faults[LONGEST_BATCH];
    PENTAD_TRY(pentad_copy_bytes(plan->ctx, words, PENTAD_DEVICE, faults, PENTAD_HOST,
                                 (size_t)steps * sizeof *faults));
    for (*sound = 0; *sound < steps; ++*sound)
        PENTAD_TRY(pentad_nbody_report_fault(faults[*sound]));
    return PENTAD_OK;
}

static int64_t steps_per_batch(const pentad_nbody_simulation *simulation)
{
    /* Multipoles and a ring wait in each step anyway, and their faults may come as a status. */
    if (simulation->plan->method == PENTAD_NBODY_METHOD_FMM || simulation->bodies.ring) return 1;
    const nbody_field *bodies = &simulation->bodies;
    const int64_t count = bodies->system.count, cost_of_a_body = 64;
    const int64_t pairs = count * ((bodies->order ? bodies->source_count : count) + cost_of_a_body);
    return pentad_min(
        pentad_ceil_div(pentad_nbody_pairs_per_batch(simulation->plan), pentad_max(pairs, 1)),
        LONGEST_BATCH);
}

/* A step that fills a batch reports from within its forces, and is undone if it is cancelled. */
static pentad_status take_batch(pentad_nbody_simulation *simulation, int64_t most)
{
    PENTAD_TRY(recover_accelerations(simulation, 0));
    const double dt = simulation->stepping.time_step;
    nbody_step step = next_step(simulation, dt);
    step.map = simulation->map;
    step.field.fault = fault_words(simulation);
    step.field.reports_progress = steps_per_batch(simulation) == 1;

    int64_t sound;
    const pentad_status status =
        take_steps(simulation->plan, step, pentad_min(most, steps_per_batch(simulation)), &sound);
    simulation->fixed.has_accelerations = status == PENTAD_OK;
    simulation->fixed.last_step = status == PENTAD_OK ? dt : NAN;
    if (nbody_is_undone(status)) return status;

    if (sound % 2 == 1) swap_rooms(simulation);
    simulation->marks[WHOLE_STEPS] += (double)sound;
    simulation->steps = whole_steps(simulation) + (status != PENTAD_OK);
    simulation->time = time_after(simulation, simulation->steps);
    return status;
}

static pentad_status advance(pentad_nbody_simulation *simulation, nbody_goal goal)
{
    /* A time within rounding of a whole step is that step, so that 3 steps of 0.1 reach 0.3. */
    const pentad_nbody_stepping *stepping = &simulation->stepping;
    const double distance = (goal.time - stepping->start_time) / stepping->time_step;
    const bool is_whole = fabs((distance - rint(distance)) * stepping->time_step) <=
                          nbody_time_rounding(simulation, goal.time);
    const int64_t whole = (int64_t)fmin(is_whole ? rint(distance) : floor(distance), 0x1p62);
    const int64_t last = pentad_min(whole, goal.steps);

    if (whole_steps(simulation) < last)
        PENTAD_TRY(take_batch(simulation, last - whole_steps(simulation)));
    if (whole_steps(simulation) >= whole) {
        simulation->time = goal.time;
        simulation->steps = whole_steps(simulation) + !is_whole;
    }
    simulation->body_steps = simulation->steps * simulation->plan->system.count;
    return PENTAD_OK;
}

static pentad_status settle(pentad_nbody_simulation *simulation)
{
    const nbody_system *system = &simulation->plan->system;
    if (simulation->steps == whole_steps(simulation)) {
        simulation->present = nbody_state_at(system, simulation->track);
        return PENTAD_OK;
    }
    PENTAD_TRY(recover_accelerations(simulation, 0));
    const double dt = simulation->time - time_after(simulation, whole_steps(simulation));
    nbody_step step = next_step(simulation, dt);
    step.field.reports_progress = true;
    simulation->fixed.has_accelerations = false;
    simulation->fixed.last_step = dt;
    simulation->present = step.after;
    return take_step(simulation->plan, &step);
}

/* ---- Retaking the last step ---- */

/*
 * Each integrator in closed form, from accelerations a0 at the start and a1 at the end:
 * x1 = x0 + dt v0 + dt^2 x_by_a0 a0, and v1 = v0 + dt (v_by_a0 a0 + v_by_a1 a1).
 */
typedef struct closed_form {
    double x_by_a0, v_by_a0, v_by_a1;
} closed_form;

static const closed_form closed_forms[] = {[PENTAD_NBODY_INTEGRATOR_LEAPFROG] = {0.5, 0.5, 0.5},
                                           [PENTAD_NBODY_INTEGRATOR_EULER] = {0, 1, 0},
                                           [PENTAD_NBODY_INTEGRATOR_SYMPLECTIC_EULER] = {1, 1, 0}};

typedef struct retaken_step {
    const nbody_system *system;
    closed_form form;
    double dt;
    const double *x0, *v0, *x1, *v1;
} retaken_step;

static nbody_miss position_miss(const retaken_step *s, int64_t body, const nbody_exact *a0)
{
    const double kick = s->dt * s->system->gravity, share = s->dt * s->form.x_by_a0;
    double distance = 0;
    for (int axis = 0; axis < s->system->dimensions; axis++) {
        const int64_t k = body * s->system->dimensions + axis;
        distance = hypot(distance, nbody_unexplained(s->x1[k], s->x0[k], s->dt * s->v0[k],
                                                     share * (kick * a0->sums[axis])));
    }
    return (nbody_miss){distance, share * kick * nbody_exact_size(a0),
                        share * kick * a0->magnitude};
}

static nbody_miss velocity_miss(const retaken_step *s, int64_t body, const nbody_exact *a0,
                                const nbody_exact *a1)
{
    const double kick = s->dt * s->system->gravity;
    const double early = s->form.v_by_a0 * kick, late = s->form.v_by_a1 * kick;
    double distance = 0;
    for (int axis = 0; axis < s->system->dimensions; axis++) {
        const int64_t k = body * s->system->dimensions + axis;
        distance = hypot(distance, nbody_unexplained(s->v1[k], s->v0[k], early * a0->sums[axis],
                                                     late * a1->sums[axis]));
    }
    return (nbody_miss){distance, early * nbody_exact_size(a0) + late * nbody_exact_size(a1),
                        early * a0->magnitude + late * a1->magnitude};
}

static pentad_status verify(pentad_nbody_simulation *simulation, pentad_call *call,
                            const nbody_state *copy, pentad_verification *tally)
{
    const pentad_nbody *plan = simulation->plan;
    const int64_t length = plan->system.count * plan->system.dimensions;
    const double dt = simulation->fixed.last_step, *end = simulation->present.positions;
    if (isnan(dt))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the last step was cancelled or lacked memory, and cannot be retaken; "
                           "take another first");
    const double *other = end == simulation->track ? simulation->spare : simulation->track;
    const double *before = pentad_nbody_fetch(call, plan, dt == 0 ? end : other, 2 * length);

    nbody_field field = pentad_nbody_fetch_field(call, plan, simulation->bodies.masses);
    PENTAD_TRY(call->status);
    const nbody_pulls kicks = {copy->velocities, before + length};
    field.positions = before;
    const nbody_sample at_start = pentad_nbody_sample_field(call, &field, plan->method, kicks);
    field.positions = pentad_nbody_fetch(call, plan, end, length);
    const nbody_sample at_end = pentad_nbody_sample_field(call, &field, plan->method, kicks);
    PENTAD_TRY(call->status);

    const retaken_step step = {&plan->system,
                               closed_forms[simulation->stepping.integrator],
                               dt,
                               before,
                               before + length,
                               copy->positions,
                               copy->velocities};
    for (int64_t k = 0; k < at_end.count; k++)
        at_end.misses[k] = position_miss(&step, at_end.rows[k], &at_start.exact[k]);
    pentad_nbody_judge(&at_end, tally);
    for (int64_t k = 0; k < at_end.count; k++)
        at_end.misses[k] =
            velocity_miss(&step, at_end.rows[k], &at_start.exact[k], &at_end.exact[k]);
    pentad_nbody_judge(&at_end, tally);
    return PENTAD_OK;
}

const nbody_integrator pentad_nbody_fixed_steps = {.marks = 1,
                                                   .rows = rows,
                                                   .work_length = work_length,
                                                   .start = start,
                                                   .restore = restore,
                                                   .advance = advance,
                                                   .settle = settle,
                                                   .verify = verify};
