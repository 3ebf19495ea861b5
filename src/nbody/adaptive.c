/*
 * The adaptive integrator's track.
 *
 * The track is the latest step that was accepted, and the simulation's time lies within it or at
 * its end. So a step is judged, and perhaps refused, before any goal can cut it short; a side step
 * is never longer than an accepted one; and goals within one step cost no further whole step.
 *
 * A run starts from a step of length 0.
 *
 * A checkpoint holds the marks below, and an adaptive_path for each body in the caller's order:
 *
 *      0 to 23   the pull's polynomial over the step: 8 numbers for x, then for y, then for z
 *     24 to 29   the position where the step begins: x's high and low parts, then y's, then z's
 *     30 to 35   the velocity, likewise
 */
#include "nbody/adaptive.h"

#include <inttypes.h>

#include "core/verify.h"
#include "nbody/body.h"
#include "nbody/simulation.h"

/* Checkpoints hold these, so they never change. */
enum {
    MARK_BEGIN, /* The time at which the track's step begins, in two parts. */
    MARK_BEGIN_LOW,
    MARK_STEP,      /* Its length, with the sign of the run. */
    MARK_NEXT_STEP, /* The one to try next. */
    MARKS
};

enum { PATH_LENGTH = 36 };

_Static_assert(sizeof(adaptive_path) == PATH_LENGTH * sizeof(double), "a stored format");

/* The time's two parts could count shorter steps, but only a collision needs them. */
#define LEAST_SHARE_OF_TIME 0x1p-70

/* Where nothing pulls, steps grow to this: enough for any unit of time, yet far from overflow. */
#define LONGEST_FREE_STEP 0x1p128

/* ---- The work space ---- */

typedef struct work_space {
    int64_t sources;
    adaptive_body bodies[];
} work_space;

static int rows(const nbody_system *system)
{
    (void)system;
    return PATH_LENGTH;
}

static int64_t work_length(const pentad_nbody *plan)
{
    const size_t bytes = _Alignof(work_space) + sizeof(work_space) +
                         (size_t)plan->system.count * sizeof(adaptive_body);
    return (int64_t)(bytes / sizeof(double));
}

static work_space *work_of(const pentad_nbody_simulation *simulation)
{
    const size_t padding = -(uintptr_t)simulation->work % _Alignof(work_space);
    return (work_space *)((char *)simulation->work + padding);
}

static adaptive_system system_of(const pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    work_space *work = work_of(simulation);
    return (adaptive_system){.ctx = plan->ctx,
                             .kernels = plan->backend == PENTAD_BACKEND_CPU
                                            ? PENTAD_CPU_KERNELS(pentad_adaptive_kernels, plan->ctx)
                                            : &pentad_adaptive_kernels_reference,
                             .bodies = work->bodies,
                             .count = plan->system.count,
                             .sources = work->sources,
                             .gravity = plan->system.gravity,
                             .largest_softening = plan->system.softening,
                             .law = plan->system.law};
}

static adaptive_path *track_of(const pentad_nbody_simulation *simulation, const adaptive_body *body)
{
    return (adaptive_path *)simulation->track + body->index;
}

static pentad_status list_bodies(pentad_nbody_simulation *simulation)
{
    const nbody_field *field = &simulation->bodies;
    work_space *work = work_of(simulation);
    work->sources = 0;
    for (int64_t i = 0; i < field->system.count; i++) work->sources += field->masses[i] > 0;

    adaptive_body *source = work->bodies, *tracer = source + work->sources;
    for (int64_t i = 0; i < field->system.count; i++) {
        const double mass = field->masses[i];
        const double softening = field->softenings ? field->softenings[i] : field->system.softening;
        *(mass > 0 ? source++ : tracer++) =
            (adaptive_body){.mass = mass, .softening = softening, .index = i};
    }
    return PENTAD_OK;
}

/* ---- Faults ---- */

static pentad_status check_phase(const adaptive_phase *phase, int64_t body)
{
    for (int axis = 0; axis < 3; axis++) {
        if (nbody_is_wild(phase->velocity[axis].high))
            return pentad_nbody_report_fault(nbody_fault(NBODY_WILD_VELOCITY, body, 0));
        if (nbody_is_wild(phase->position[axis].high))
            return pentad_nbody_report_fault(nbody_fault(NBODY_WILD_POSITION, body, 0));
    }
    return PENTAD_OK;
}

typedef struct encounter {
    int64_t body, other;
    double distance;
    double duration; /* The time to cross that distance, or to fall through it. */
} encounter;

static encounter encounter_of(const adaptive_body *a, const adaptive_body *b, double gravity)
{
    const adaptive_phase *p = &a->path.start, *q = &b->path.start;
    double distance = 0, speed = 0;
    for (int axis = 0; axis < 3; axis++) {
        distance = hypot(distance, (p->position[axis].high - q->position[axis].high) +
                                       (p->position[axis].low - q->position[axis].low));
        speed = hypot(speed, p->velocity[axis].high - q->velocity[axis].high);
    }
    const double size = hypot(distance, fmax(a->softening, b->softening));
    return (encounter){pentad_min(a->index, b->index), pentad_max(a->index, b->index), distance,
                       size / hypot(speed, sqrt(gravity * (a->mass + b->mass) / size))};
}

/* Blames the briefest encounter. The bodies' paths start where the step would. */
static pentad_status refuse_step(const pentad_nbody_simulation *simulation,
                                 const adaptive_system *system, double step, double time)
{
    if (fabs(step) == fabs(simulation->stepping.time_step) && step != 0)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "a time_step of %g cannot advance the time %g; use a longer one, or 0",
                           step, time);
    encounter briefest = {.duration = INFINITY};
    for (int64_t i = 0; i < system->sources; i++)
        for (int64_t j = i + 1; j < system->count; j++) {
            const encounter e =
                encounter_of(&system->bodies[i], &system->bodies[j], system->gravity);
            if (e.duration < briefest.duration) briefest = e;
        }
    return pentad_fail(PENTAD_ERROR_DATA,
                       "body %" PRId64 " is %.2g from body %" PRId64 " at time %.9g, and needs a "
                       "step too short to advance that time; if they collide, give a softening",
                       briefest.body, briefest.distance, briefest.other, time);
}

/* ---- Whole steps ---- */

static adaptive_sum end_of_track(const pentad_nbody_simulation *simulation)
{
    const adaptive_sum begin = {simulation->marks[MARK_BEGIN], simulation->marks[MARK_BEGIN_LOW]};
    return adaptive_add(begin, simulation->marks[MARK_STEP], 0);
}

/* The furthest float64 that the track has reached. */
static double reach_of_track(const pentad_nbody_simulation *simulation)
{
    const adaptive_sum end = end_of_track(simulation);
    const double direction = simulation->direction;
    return direction * end.low < 0 ? nextafter(end.high, -direction * INFINITY) : end.high;
}

static double longest_step(const pentad_nbody_simulation *simulation)
{
    if (simulation->stepping.time_step != 0) return fabs(simulation->stepping.time_step);
    const bool is_free = work_of(simulation)->sources == 0 || simulation->plan->system.count == 1;
    return is_free ? LONGEST_FREE_STEP : INFINITY;
}

/* Guesses the bodies' pulls from the track's, for a step from `begin` in the track's own s. */
static void guess_pulls(const pentad_nbody_simulation *simulation, const adaptive_system *system,
                        double begin, double step)
{
    const double tracks_step = simulation->marks[MARK_STEP];
    const radau_matrix resampling = tracks_step == 0
                                        ? pentad_radau_resampling(0, 0)
                                        : pentad_radau_resampling(begin, step / tracks_step);
    for (int64_t i = 0; i < system->count; i++) {
        const adaptive_path *known = track_of(simulation, &system->bodies[i]);
        system->kernels->transform(&resampling, known->pull, system->bodies[i].path.pull);
    }
}

static void keep_paths(pentad_nbody_simulation *simulation, const adaptive_system *system)
{
    for (int64_t i = 0; i < system->count; i++)
        *track_of(simulation, &system->bodies[i]) = system->bodies[i].path;
}

/* Moves the track on by one accepted step, or fails and leaves it as it was. */
static pentad_status take_step(pentad_nbody_simulation *simulation, const adaptive_system *system)
{
    double *marks = simulation->marks;
    const adaptive_sum begin = end_of_track(simulation);
    for (int64_t i = 0; i < system->count; i++) {
        adaptive_body *body = &system->bodies[i];
        pentad_adaptive_finish(system, track_of(simulation, body), marks[MARK_STEP],
                               &body->path.start);
        PENTAD_TRY(check_phase(&body->path.start, body->index));
    }

    const double longest = longest_step(simulation);
    adaptive_verdict verdict = {.next_step = marks[MARK_NEXT_STEP]};
    double step;
    do {
        step = copysign(fmin(fabs(verdict.next_step), longest), simulation->direction);
        if (!(fabs(step) > LEAST_SHARE_OF_TIME * fabs(begin.high) + DBL_MIN && isfinite(step)))
            return refuse_step(simulation, system, step, begin.high);
        guess_pulls(simulation, system, 1, step);
        bool is_solved;
        PENTAD_TRY(pentad_adaptive_solve(system, step, &is_solved));
        verdict = is_solved
                      ? pentad_adaptive_judge(system, step, simulation->stepping.step_tolerance)
                      : (adaptive_verdict){.next_step = step / 4};
    } while (!verdict.is_accepted);

    keep_paths(simulation, system);
    marks[MARK_BEGIN] = begin.high;
    marks[MARK_BEGIN_LOW] = begin.low;
    marks[MARK_STEP] = step;
    marks[MARK_NEXT_STEP] = verdict.next_step;
    return PENTAD_OK;
}

/* Some tens of milliseconds' worth. A body's own arithmetic costs as much as a few pairs. */
static int64_t steps_in_a_batch(const pentad_nbody *plan, const adaptive_system *system)
{
    const int64_t pairs = plan->backend == PENTAD_BACKEND_CPU ? 1 << 20 : 1 << 16;
    return pentad_ceil_div(pairs, (system->count + 1) * (system->sources + 8));
}

static pentad_status restore(pentad_nbody_simulation *simulation)
{
    const double *marks = simulation->marks, direction = simulation->direction;
    const double slack = nbody_time_rounding(simulation, simulation->time);
    if (!(direction * (simulation->time - marks[MARK_BEGIN]) >= -4 * slack &&
          direction * (reach_of_track(simulation) - simulation->time) >= 0 &&
          direction * marks[MARK_STEP] >= 0 && direction * marks[MARK_NEXT_STEP] >= 0))
        return pentad_fail(PENTAD_ERROR_DATA, "its time is not that of its steps");
    return list_bodies(simulation);
}

static pentad_status advance(pentad_nbody_simulation *simulation, nbody_goal goal)
{
    const adaptive_system system = system_of(simulation);
    const int64_t last =
        pentad_min(goal.steps, simulation->steps + steps_in_a_batch(simulation->plan, &system));
    pentad_status status = PENTAD_OK;
    while (status == PENTAD_OK) {
        const double reach = reach_of_track(simulation);
        const bool has_arrived = simulation->direction * (goal.time - reach) <= 0;
        simulation->time = has_arrived ? goal.time : reach;
        if (has_arrived || simulation->steps >= last) break;

        status = take_step(simulation, &system);
        if (status == PENTAD_ERROR_CANCELLED) break;
        simulation->steps++;
        simulation->body_steps += system.count;
    }
    return status;
}

/* ---- The start ---- */

static pentad_status start(pentad_nbody_simulation *simulation)
{
    /* The plan's own sum names any body that is at fault. The track lends room for its result. */
    const pentad_nbody *plan = simulation->plan;
    nbody_field field = simulation->bodies;
    field.positions = simulation->present.positions;
    field.accelerations = simulation->track;
    PENTAD_TRY(pentad_nbody_sum(plan, &field));

    PENTAD_TRY(list_bodies(simulation));
    const adaptive_system system = system_of(simulation);
    const int dimensions = plan->system.dimensions;
    for (int64_t i = 0; i < system.count; i++) {
        adaptive_body *body = &system.bodies[i];
        for (int axis = 0; axis < dimensions; axis++) {
            const int64_t k = body->index * dimensions + axis;
            body->path.start.position[axis].high = simulation->present.positions[k];
            body->path.start.velocity[axis].high = simulation->present.velocities[k];
        }
    }
    const double time = simulation->stepping.start_time;
    bool is_solved;
    PENTAD_TRY(pentad_adaptive_solve(&system, 0, &is_solved));
    if (!is_solved) return refuse_step(simulation, &system, 0, time);
    keep_paths(simulation, &system);

    double length = pentad_adaptive_first_length(&system, simulation->stepping.step_tolerance);
    if (isinf(length) && simulation->stepping.time_step == 0) length = fmax(fabs(time), 1);
    simulation->marks[MARK_BEGIN] = time;
    simulation->marks[MARK_NEXT_STEP] =
        simulation->direction * fmin(length, longest_step(simulation));
    return PENTAD_OK;
}

/* ---- The side step ---- */

/* Starts the bodies where the track does, and gives the step from there to the present time. */
static double begin_side_step(const pentad_nbody_simulation *simulation,
                              const adaptive_system *system)
{
    for (int64_t i = 0; i < system->count; i++)
        system->bodies[i].path = *track_of(simulation, &system->bodies[i]);

    /* The time's rounding can put it just before the step. */
    const double *marks = simulation->marks;
    const double step = (simulation->time - marks[MARK_BEGIN]) - marks[MARK_BEGIN_LOW];
    return simulation->direction * step > 0 ? step : 0;
}

static pentad_status settle(pentad_nbody_simulation *simulation)
{
    const adaptive_system system = system_of(simulation);
    const double step = begin_side_step(simulation, &system);
    guess_pulls(simulation, &system, 0, step);
    bool is_solved;
    PENTAD_TRY(pentad_adaptive_solve(&system, step, &is_solved));

    /* Under a loose tolerance new nodes may meet what the track's missed. Its polynomial stands. */
    if (!is_solved) guess_pulls(simulation, &system, 0, step);

    const int dimensions = simulation->plan->system.dimensions;
    for (int64_t i = 0; i < system.count; i++) {
        const adaptive_body *body = &system.bodies[i];
        adaptive_phase end;
        pentad_adaptive_finish(&system, &body->path, step, &end);
        PENTAD_TRY(check_phase(&end, body->index));
        for (int axis = 0; axis < dimensions; axis++) {
            simulation->present.positions[body->index * dimensions + axis] =
                end.position[axis].high;
            simulation->present.velocities[body->index * dimensions + axis] =
                end.velocity[axis].high;
        }
    }
    return PENTAD_OK;
}

static pentad_status verify(pentad_nbody_simulation *simulation, pentad_call *call,
                            const nbody_state *copy, pentad_verification *tally)
{
    const adaptive_system system = system_of(simulation);
    const double step = begin_side_step(simulation, &system);
    *tally = pentad_tally_begin(pentad_adaptive_bound(simulation->stepping.step_tolerance));
    pentad_adaptive_retake(call, &system, step, copy, simulation->plan->system.dimensions, tally);
    return call->status;
}

const nbody_integrator pentad_nbody_adaptive = {
    .marks = MARKS,
    .rows = rows,
    .work_length = work_length,
    .start = start,
    .restore = restore,
    .advance = advance,
    .settle = settle,
    .verify = verify,
};
