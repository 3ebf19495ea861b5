/* Results against the reference, on the host. */
#include "core/verify.h"

#include <float.h>
#include <math.h>

#include "core/call.h"
#include "core/parallel.h"
#include "nbody/body.h"
#include "nbody/host.h"
#include "nbody/plan.h"
#include "nbody/reference.h"

#define SINGLE_BOUND 2e-6
#define DOUBLE_BOUND 1e-14

/* ---- The reference for a sample of the bodies ---- */

static int64_t sample_size(int64_t count)
{
    const int64_t fewest = 256, terms = INT64_C(1) << 24;
    return pentad_min(count, pentad_max(fewest, terms / pentad_max(count, 1)));
}

typedef struct sample {
    const nbody_system *system;
    nbody_source *sources;
    nbody_exact *exact;
} sample;

static void sum_sampled_bodies(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const sample *s = user;
    const int64_t count = s->system->count;
    for (int64_t k = begin; k < end; k++)
        s->exact[k] = pentad_nbody_reference_sum(
            s->system, s->sources, pentad_sample_position(count, sample_size(count), k));
}

/* Gives NULL, and fails the call, if it cannot. */
static const nbody_exact *sum_sample(pentad_call *call, const nbody_system *system,
                                     const double *positions, const double *masses)
{
    const nbody_field field = {.system = *system, .positions = positions, .masses = masses};
    sample s = {.system = system};
    s.sources = pentad_call_scratch(call, system->count, sizeof *s.sources);
    s.exact = pentad_call_scratch(call, sample_size(system->count), sizeof *s.exact);
    if (call->status == PENTAD_OK) call->status = pentad_nbody_host_check(&field);
    if (call->status != PENTAD_OK) return NULL;

    pentad_nbody_reference_sources(&field, s.sources);
    pentad_parallel_for(call->ctx, sample_size(system->count), 16, sum_sampled_bodies, &s);
    for (int64_t k = 0, samples = sample_size(system->count); k < samples; k++) {
        if (isfinite(system->gravity * s.exact[k].magnitude)) continue;
        const int64_t body = pentad_sample_position(system->count, samples, k);
        call->status = pentad_nbody_report_fault(nbody_force_fault(&field, body));
        return NULL;
    }
    return s.exact;
}

/* An exact result has no error even where there is nothing to measure it against. */
static double relative(double difference, double scale)
{
    return difference == 0 ? 0 : fabs(difference / scale);
}

static double worse(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

/* ---- Forces ---- */

static double force_error(const nbody_system *system, const nbody_exact *exact,
                          const double *acceleration, const double *potential)
{
    const double gravity = system->gravity;
    double distance = 0;
    for (int axis = 0; axis < system->dimensions; axis++)
        distance = hypot(distance, acceleration[axis] - gravity * exact->sums[axis]);
    const double error = relative(distance, gravity * exact->magnitude);
    if (!potential) return error;
    const double depth = gravity * exact->sums[NBODY_POTENTIAL];
    return worse(error, relative(*potential + depth, depth));
}

pentad_status pentad_nbody_forces_verify(pentad_nbody *plan, const pentad_array *positions,
                                         const pentad_array *masses,
                                         const pentad_array *accelerations,
                                         const pentad_array *potentials,
                                         pentad_verification *report)
{
    PENTAD_TRY(pentad_nbody_check_forces(plan, positions, masses, accelerations, potentials));
    PENTAD_TRY(pentad_check_report(report));
    const nbody_system *system = &plan->system;
    const bool single = system->single || accelerations->type == PENTAD_FLOAT32 ||
                        (potentials && potentials->type == PENTAD_FLOAT32);

    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const double *x = pentad_call_input(&call, positions, PENTAD_FLOAT64);
    const double *m = pentad_call_input(&call, masses, PENTAD_FLOAT64);
    const double *a = pentad_call_input(&call, accelerations, PENTAD_FLOAT64);
    const double *phi = pentad_call_input(&call, potentials, PENTAD_FLOAT64);
    const nbody_exact *exact = sum_sample(&call, system, x, m);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    pentad_verification tally = pentad_tally_begin(single ? SINGLE_BOUND : DOUBLE_BOUND);
    for (int64_t k = 0, samples = sample_size(system->count); k < samples; k++) {
        const int64_t body = pentad_sample_position(system->count, samples, k);
        pentad_tally_add(
            &tally, body,
            force_error(system, &exact[k], a + body * system->dimensions, phi ? phi + body : NULL));
    }
    pentad_tally_end(&tally, report);
    return pentad_call_end(&call);
}

/* ---- The last step of a simulation ---- */

/*
 * Each integrator in closed form, from accelerations a0 at the start and a1 at the end:
 * x1 = x0 + dt v0 + dt^2 x_by_a0 a0, and v1 = v0 + dt (v_by_a0 a0 + v_by_a1 a1).
 */
typedef struct closed_form {
    double x_by_a0, v_by_a0, v_by_a1;
} closed_form;

static const closed_form closed_forms[] = {[PENTAD_NBODY_LEAPFROG] = {0.5, 0.5, 0.5},
                                           [PENTAD_NBODY_EULER] = {0, 1, 0},
                                           [PENTAD_NBODY_SYMPLECTIC_EULER] = {1, 1, 0}};

typedef struct retaken_step {
    const nbody_system *system;
    closed_form form;
    double dt;
    const double *x0, *v0, *x1, *v1;
} retaken_step;

/* How far `got` is from start + first + second, less a few roundings on either side. */
static double unexplained(double got, double start, double first, double second)
{
    const double rounding = 2 * DBL_EPSILON * (fabs(start) + fabs(first) + fabs(second));
    const double excess = fabs(got - (start + (first + second))) - rounding;
    return excess < 0 ? 0 : excess;
}

static double step_error(const retaken_step *s, int64_t body, const nbody_exact *a0,
                         const nbody_exact *a1)
{
    const double kick = s->dt * s->system->gravity;
    const closed_form form = s->form;
    double in_position = 0, in_velocity = 0;
    for (int axis = 0; axis < s->system->dimensions; axis++) {
        const int64_t k = body * s->system->dimensions + axis;
        const double kick0 = kick * a0->sums[axis], kick1 = kick * a1->sums[axis];
        in_position = hypot(in_position, unexplained(s->x1[k], s->x0[k], s->dt * s->v0[k],
                                                     s->dt * form.x_by_a0 * kick0));
        in_velocity = hypot(in_velocity, unexplained(s->v1[k], s->v0[k], form.v_by_a0 * kick0,
                                                     form.v_by_a1 * kick1));
    }
    const double magnitude = form.v_by_a0 * a0->magnitude + form.v_by_a1 * a1->magnitude;
    return worse(relative(in_position, s->dt * kick * form.x_by_a0 * a0->magnitude),
                 relative(in_velocity, kick * magnitude));
}

static const double *held_vectors(pentad_call *call, const pentad_nbody *plan, const double *data)
{
    const pentad_array view = pentad_nbody_view_vectors(plan, data);
    return pentad_call_input(call, &view, PENTAD_FLOAT64);
}

pentad_status pentad_nbody_simulation_verify(pentad_nbody_simulation *simulation,
                                             const pentad_array *positions,
                                             const pentad_array *velocities,
                                             pentad_verification *report)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    const pentad_nbody *plan = simulation->plan;
    const nbody_system *system = &plan->system;
    const pentad_types float64 = PENTAD_TYPE_BIT(PENTAD_FLOAT64);
    PENTAD_TRY(pentad_nbody_check_vectors(system, positions, "positions", float64));
    PENTAD_TRY(pentad_nbody_check_vectors(system, velocities, "velocities", float64));
    PENTAD_TRY(pentad_check_report(report));

    if (simulation->step_was_undone)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the last step was cancelled and cannot be retaken; take another first");

    /* Before any step, the last one took no time. */
    const nbody_step *last = &simulation->last;
    const nbody_state start = simulation->steps > 0 ? last->before : last->after;
    retaken_step step = {.system = system,
                         .form = closed_forms[simulation->stepping.integrator],
                         .dt = simulation->steps > 0 ? simulation->stepping.time_step : 0};
    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    step.x0 = held_vectors(&call, plan, start.positions);
    step.v0 = held_vectors(&call, plan, start.velocities);
    step.x1 = pentad_call_input(&call, positions, PENTAD_FLOAT64);
    step.v1 = pentad_call_input(&call, velocities, PENTAD_FLOAT64);
    const pentad_array masses = pentad_nbody_view_scalars(plan, last->field.masses);
    const double *m = pentad_call_input(&call, &masses, PENTAD_FLOAT64);
    const nbody_exact *a0 = sum_sample(&call, system, step.x0, m);
    const nbody_exact *a1 =
        sum_sample(&call, system, held_vectors(&call, plan, last->after.positions), m);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    pentad_verification tally = pentad_tally_begin(system->single ? SINGLE_BOUND : DOUBLE_BOUND);
    for (int64_t k = 0, samples = sample_size(system->count); k < samples; k++) {
        const int64_t body = pentad_sample_position(system->count, samples, k);
        pentad_tally_add(&tally, body, step_error(&step, body, &a0[k], &a1[k]));
    }
    pentad_tally_end(&tally, report);
    return pentad_call_end(&call);
}
