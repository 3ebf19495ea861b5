/*
 * Hermite's scheme as an integrator. The track stays one block behind the simulation's time, so the
 * present state is always a side step of all bodies, each from its own time.
 */
#include "nbody/hermite.h"

#include "nbody/simulation.h"
#include "nbody/verify.h"

enum { EPOCH, NEXT_BLOCK, BLOCKS_TAKEN, BODIES_MOVED, TYPICAL_TIME }; /* The marks. */

enum { LONGEST_BATCH = 4096 };

static int rows(const nbody_system *system)
{
    (void)system;
    return TRACK_ROWS;
}

/* The sources' rows, and then the order and the list of due slots, of 4 bytes a body each. */
static int64_t work_length(const pentad_nbody *plan)
{
    return MOVING_SOURCE_ROWS * nbody_source_stride(plan->system.count) + plan->system.count;
}

static int32_t *order_of(const pentad_nbody_simulation *simulation)
{
    const int64_t stride = nbody_source_stride(simulation->plan->system.count);
    return (int32_t *)(simulation->work + MOVING_SOURCE_ROWS * stride);
}

/* Float32 counts in the total mass, the typical time, and the length that those two give. */
static nbody_sources sources_of(const pentad_nbody_simulation *simulation, hermite_purpose purpose)
{
    const nbody_system *system = &simulation->plan->system;
    nbody_sources sources = {.rows = simulation->work,
                             .count = simulation->bodies.source_count,
                             .law = system->law,
                             .move = true};
    sources.single = simulation->single && sources.count > 0 && purpose != HERMITE_START &&
                     simulation->plan->backend != PENTAD_BACKEND_REFERENCE;
    if (!sources.single) return sources;

    const int mass = ilogb(simulation->total_mass), time = ilogb(simulation->marks[TYPICAL_TIME]);
    const int length = (ilogb(system->gravity) + mass + 2 * time) / 3;
    sources.mass_unit = ldexp(1, mass);
    sources.speed_unit = ldexp(1, length - time);
    sources.length_scale = ldexp(1, -length);
    sources.mass_scale = 1 / sources.mass_unit;
    sources.speed_scale = 1 / sources.speed_unit;
    return sources;
}

static nbody_hermite hermite_of(const pentad_nbody_simulation *simulation, hermite_purpose purpose)
{
    const nbody_field *bodies = &simulation->bodies;
    return (nbody_hermite){.system = bodies->system,
                           .track = simulation->track,
                           .order = order_of(simulation),
                           .softenings = bodies->softenings,
                           .sources = sources_of(simulation, purpose),
                           .due = order_of(simulation) + bodies->system.count,
                           .work = bodies->work,
                           .present = simulation->present,
                           .purpose = purpose,
                           .start_time = simulation->stepping.start_time,
                           .longest_step = simulation->stepping.time_step,
                           .eta = simulation->stepping.eta};
}

/* The simulation's time, as a fraction of the track's epoch. */
static double present_fraction(const pentad_nbody_simulation *simulation)
{
    const pentad_nbody_stepping *stepping = &simulation->stepping;
    return (simulation->time - stepping->start_time) / stepping->time_step -
           simulation->marks[EPOCH];
}

static pentad_status move_all(const pentad_nbody_simulation *simulation, hermite_purpose purpose,
                              double now)
{
    const nbody_hermite hermite = hermite_of(simulation, purpose);
    nbody_blocks one = {.next = now, .fault = PENTAD_NO_FAULT};
    PENTAD_TRY(simulation->plan->kernels->take_blocks(simulation->plan->ctx, &hermite, &one));
    return pentad_nbody_report_fault(one.fault);
}

/* ---- Beginning, on the host ---- */

/* Room on the host for values in the plan's memory, which get them when the call ends. */
static void *stage(pentad_call *call, const pentad_nbody *plan, void *data, int64_t words,
                   pentad_array *view)
{
    *view = pentad_vector(data, PENTAD_FLOAT64, words);
    view->memory = pentad_backend_memory(plan->backend);
    return pentad_call_output(call, view, PENTAD_FLOAT64);
}

/* The rows that no prediction writes. All arrays are on the host. */
static void set_masses(const nbody_sources *sources, const nbody_field *bodies,
                       const int32_t *order)
{
    for (int64_t slot = 0; slot < sources->count; slot++) {
        nbody_set_source(sources, SOURCE_MASS, slot, bodies->masses[order[slot]]);
        nbody_set_source(sources, SOURCE_SOFTENING, slot, nbody_softening(bodies, order[slot]));
    }
}

static pentad_status fill_work(const pentad_nbody_simulation *simulation, hermite_purpose purpose)
{
    const pentad_nbody *plan = simulation->plan;
    pentad_array view;
    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const nbody_field bodies = pentad_nbody_fetch_field(&call, plan, simulation->bodies.masses);
    pentad_nbody_simulation staged = *simulation;
    staged.work = stage(&call, plan, simulation->work, work_length(plan), &view);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    memset(staged.work, 0, sizeof(double) * (size_t)work_length(plan));
    int32_t *order = order_of(&staged);
    pentad_nbody_order_bodies(bodies.masses, plan->system.count, order);
    const nbody_sources sources = sources_of(&staged, purpose);
    set_masses(&sources, &bodies, order);
    return pentad_call_end(&call);
}

static const int32_t *fetch_order(pentad_call *call, const pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    pentad_array view = pentad_vector(order_of(simulation), PENTAD_INT32, plan->system.count);
    view.memory = pentad_backend_memory(plan->backend);
    return pentad_call_input(call, &view, PENTAD_INT32);
}

static pentad_status copy_present_to_track(const pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    const int64_t count = plan->system.count, dimensions = plan->system.dimensions;
    pentad_array view;
    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const int32_t *order = fetch_order(&call, simulation);
    const double *state =
        pentad_nbody_fetch(&call, plan, simulation->present.positions, 2 * count * dimensions);
    nbody_hermite h = {.system = plan->system};
    h.track = stage(&call, plan, simulation->track, TRACK_ROWS * count, &view);
    if (call.status != PENTAD_OK || count == 0) return pentad_call_end(&call);

    memset(h.track, 0, sizeof(double) * TRACK_ROWS * (size_t)count);
    for (int64_t slot = 0; slot < count; slot++)
        for (int axis = 0; axis < dimensions; axis++) {
            const int64_t k = order[slot] * dimensions + axis;
            *hermite_value(&h, TRACK_POSITION + axis, slot) = state[k];
            *hermite_value(&h, TRACK_VELOCITY + axis, slot) = state[count * dimensions + k];
        }
    return pentad_call_end(&call);
}

/*
 * A power of two near the geometric mean of the bodies' dynamical times, which neither a few
 * binaries nor a few escapers move far.
 */
static double typical_time(const double *tides, int64_t count)
{
    int64_t exponents = 0, counted = 0;
    for (int64_t slot = 0; slot < count; slot++)
        if (tides[slot] > 0) exponents += ilogb(tides[slot]), counted++;
    return counted > 0 ? ldexp(1, (int)floor(-0.5 * (double)exponents / (double)counted)) : 1;
}

/* Turns the tides and first steps that HERMITE_START left into times and powers of two. */
static pentad_status choose_first_steps(pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    const int64_t count = plan->system.count;
    double *last_rows = simulation->track + TRACK_TIME * count;
    pentad_array view;
    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const double *found = pentad_nbody_fetch(&call, plan, last_rows, 2 * count);
    double *chosen = stage(&call, plan, last_rows, 2 * count, &view);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    double *longest = &simulation->stepping.time_step,
           *first_block = &simulation->marks[NEXT_BLOCK];
    simulation->marks[TYPICAL_TIME] = typical_time(found, count);
    if (*longest == 0) *longest = simulation->direction * simulation->marks[TYPICAL_TIME];
    *first_block = 1;
    for (int64_t slot = 0; slot < count; slot++) {
        double step = 1;
        while (step > HERMITE_SHORTEST_STEP && step * fabs(*longest) > found[count + slot])
            step /= 2;
        chosen[slot] = 0;
        chosen[count + slot] = step;
        *first_block = fmin(*first_block, step);
    }
    return pentad_call_end(&call);
}

static pentad_status start(pentad_nbody_simulation *simulation)
{
    /* For no output: it checks the bodies, and names both of a pair at one point. */
    const pentad_nbody *plan = simulation->plan;
    nbody_field field = simulation->bodies;
    field.positions = simulation->present.positions;
    field.reports_progress = true;
    PENTAD_TRY(plan->kernels->sum_forces(plan->ctx, &field));
    PENTAD_TRY(pentad_catch_up(plan->ctx, plan->backend));

    PENTAD_TRY(fill_work(simulation, HERMITE_START));
    PENTAD_TRY(copy_present_to_track(simulation));
    PENTAD_TRY(move_all(simulation, HERMITE_START, 0));
    PENTAD_TRY(choose_first_steps(simulation));
    return fill_work(simulation, HERMITE_STEP);
}

/* Whether blocks would ever come to every body. */
static bool has_sound_times(const pentad_nbody_simulation *simulation, const double *last_rows)
{
    const int64_t count = simulation->plan->system.count;
    double first_due = 1;
    for (int64_t slot = 0; slot < count; slot++) {
        const double time = last_rows[slot], step = last_rows[count + slot];
        if (!(step >= HERMITE_SHORTEST_STEP && step == ldexp(1, ilogb(step)) && time >= 0 &&
              time + step <= 1 && fmod(time, step) == 0))
            return false;
        first_due = fmin(first_due, time + step);
    }
    const double *marks = simulation->marks;
    return first_due == marks[NEXT_BLOCK] && simulation->stepping.time_step != 0 &&
           isnormal(marks[TYPICAL_TIME]) &&
           fmin(fmin(marks[EPOCH], marks[BLOCKS_TAKEN]), marks[BODIES_MOVED]) >= 0 &&
           marks[EPOCH] + marks[BLOCKS_TAKEN] + marks[BODIES_MOVED] < 0x1p62;
}

static pentad_status restore(pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const double *last_rows = pentad_nbody_fetch(
        &call, plan, simulation->track + TRACK_TIME * plan->system.count, 2 * plan->system.count);
    if (call.status == PENTAD_OK && !has_sound_times(simulation, last_rows))
        call.status = pentad_fail(PENTAD_ERROR_DATA, "its bodies' times do not form blocks");
    PENTAD_TRY(pentad_call_end(&call));
    return fill_work(simulation, HERMITE_STEP);
}

/* ---- Steps ---- */

static pentad_status advance(pentad_nbody_simulation *simulation, nbody_goal goal)
{
    const pentad_nbody *plan = simulation->plan;
    const nbody_hermite hermite = hermite_of(simulation, HERMITE_STEP);
    double *marks = simulation->marks;
    nbody_blocks blocks = {.epoch = marks[EPOCH],
                           .next = marks[NEXT_BLOCK],
                           .taken = (int64_t)marks[BLOCKS_TAKEN],
                           .body_steps = (int64_t)marks[BODIES_MOVED],
                           .fault = PENTAD_NO_FAULT,
                           .end_time = goal.time};

    /* Beside its sums, a block costs some pairs' worth for every body. */
    const int64_t pairs = pentad_nbody_pairs_per_batch(plan) / 2, cost_of_a_body = 64;
    const int64_t most = pentad_min(pairs / (8 * plan->system.count + 1) + 1, LONGEST_BATCH);
    blocks.most_taken = pentad_min(blocks.taken + most, goal.steps - 1);
    blocks.most_body_steps =
        blocks.body_steps + pentad_ceil_div(pairs, hermite.sources.count + cost_of_a_body);
    if (hermite_goes_on(&hermite, &blocks))
        PENTAD_TRY(plan->kernels->take_blocks(plan->ctx, &hermite, &blocks));

    marks[EPOCH] = blocks.epoch;
    marks[NEXT_BLOCK] = blocks.next;
    marks[BLOCKS_TAKEN] = (double)blocks.taken;
    marks[BODIES_MOVED] = (double)blocks.body_steps;
    simulation->time =
        hermite_is_before_end(&hermite, &blocks) ? hermite_next_time(&hermite, &blocks) : goal.time;
    simulation->steps = blocks.taken + (blocks.fault == PENTAD_NO_FAULT);
    simulation->body_steps = blocks.body_steps + plan->system.count;
    return pentad_nbody_report_fault(blocks.fault);
}

static pentad_status settle(pentad_nbody_simulation *simulation)
{
    return move_all(simulation, HERMITE_SETTLE, present_fraction(simulation));
}

/* ---- Retaking the side step ---- */

/*
 * v1 = v0 + dt (a0 + a1) / 2 + dt^2 (j0 - j1) / 12, and x1 = x0 + dt (v0 + v1) / 2 + dt^2 (a0 - a1)
 * / 12. The track has a0 and j0, and the reference gives a1 and j1.
 */
static double step_error(const nbody_hermite *h, int64_t slot, double now, const nbody_exact *end,
                         const nbody_state *copy)
{
    const double dt = hermite_time_since(h, slot, now), gravity = h->system.gravity;
    double in_position = 0, in_velocity = 0, magnitude = 0;
    for (int axis = 0; axis < h->system.dimensions; axis++) {
        const int64_t k = (int64_t)h->order[slot] * h->system.dimensions + axis;
        const double x0 = *hermite_value(h, TRACK_POSITION + axis, slot), x1 = copy->positions[k];
        const double v0 = *hermite_value(h, TRACK_VELOCITY + axis, slot), v1 = copy->velocities[k];
        const double a0 = *hermite_value(h, TRACK_ACCELERATION + axis, slot);
        const double j0 = *hermite_value(h, TRACK_JERK + axis, slot);
        const double a1 = gravity * end->sums[axis], j1 = gravity * end->sums[NBODY_JERK + axis];
        in_velocity = hypot(
            in_velocity, nbody_unexplained(v1, v0, dt * (a0 + a1) / 2, dt * dt * (j0 - j1) / 12));
        in_position = hypot(
            in_position, nbody_unexplained(x1, x0, dt * (v0 + v1) / 2, dt * dt * (a0 - a1) / 12));
        magnitude = hypot(magnitude, fabs(a0) + fabs(dt * j0) / 6);
    }
    magnitude += gravity * (end->magnitude + fabs(dt) * end->jerk_magnitude / 6);
    return nbody_worse(nbody_relative(in_position, dt * dt * magnitude / 12),
                       nbody_relative(in_velocity, dt * magnitude / 2));
}

static pentad_status verify(pentad_nbody_simulation *simulation, pentad_call *call,
                            const nbody_state *copy, pentad_verification *tally)
{
    const pentad_nbody *plan = simulation->plan;
    const int64_t count = plan->system.count;
    const nbody_field bodies = pentad_nbody_fetch_field(call, plan, simulation->bodies.masses);
    nbody_hermite h = hermite_of(simulation, HERMITE_SETTLE);
    h.track = (double *)pentad_nbody_fetch(call, plan, h.track, TRACK_ROWS * count);
    h.order = fetch_order(call, simulation);
    h.softenings = bodies.softenings;
    h.sources.single = false;
    h.sources.rows =
        pentad_call_scratch(call, MOVING_SOURCE_ROWS * nbody_source_stride(count), sizeof(double));
    nbody_sample sample = pentad_nbody_choose_sample(call, count, count);
    PENTAD_TRY(call->status);

    const double now = present_fraction(simulation);
    set_masses(&h.sources, &bodies, h.order);
    for (int64_t slot = 0; slot < h.sources.count; slot++)
        for (int axis = 0; axis < 3; axis++) hermite_predict_source(&h, slot, axis, now);
    for (int64_t k = 0; k < sample.count; k++)
        sample.targets[k] = hermite_target(&h, sample.rows[k], now);
    pentad_nbody_sum_sample(call, &h.sources, &sample);
    for (int64_t k = 0; k < sample.count; k++)
        pentad_tally_add(tally, h.order[sample.rows[k]],
                         step_error(&h, sample.rows[k], now, &sample.exact[k], copy));
    return PENTAD_OK;
}

const nbody_integrator pentad_nbody_hermite = {.rows = rows,
                                               .work_length = work_length,
                                               .start = start,
                                               .restore = restore,
                                               .advance = advance,
                                               .settle = settle,
                                               .verify = verify};
