/* Beginning a Hermite track, or taking one up from a checkpoint. The host prepares both. */
#include "nbody/hermite_track.h"
#include "nbody/verify.h"

/* Where nothing pulls: long enough for any unit of time, yet far from overflow. */
#define LONGEST_FREE_STEP 0x1p128

/* Room on the host for values in the plan's memory, which get them when the call ends. */
static void *stage(pentad_call *call, const pentad_nbody *plan, void *data, int64_t words,
                   pentad_array *view)
{
    *view = pentad_vector(data, PENTAD_FLOAT64, words);
    view->memory = pentad_backend_memory(plan->backend);
    return pentad_call_output(call, view, PENTAD_FLOAT64);
}

void pentad_hermite_set_masses(const nbody_sources *sources, const nbody_field *bodies,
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
    double *work = stage(&call, plan, simulation->work, hermite_work_length(plan), &view);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    memset(work, 0, sizeof(double) * (size_t)hermite_work_length(plan));
    int32_t *order = (int32_t *)(work + hermite_rows_length(plan));
    pentad_nbody_order_bodies(bodies.masses, plan->system.count, order);
    nbody_sources sources = pentad_hermite_of(simulation, purpose).sources;
    sources.rows = work;
    pentad_hermite_set_masses(&sources, &bodies, order);
    return pentad_call_end(&call);
}

/* ---- A new track ---- */

static pentad_status copy_present_to_track(const pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    const int64_t count = plan->system.count, dimensions = plan->system.dimensions;
    pentad_array view;
    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const int32_t *order = pentad_hermite_fetch_order(&call, simulation);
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
 * Sets the typical time to a power of two near the geometric mean of the dynamical times, which
 * neither a few binaries nor a few escapers move far. Tracers count only if no source is pulled.
 *
 * Steps can be only so much shorter than the longest. So the typical time is kept within reach of
 * the shortest dynamical time, and the caller's limit is halved until it is within reach of that.
 */
static void choose_longest_step(pentad_nbody_simulation *simulation, const double *tides)
{
    int64_t exponents = 0, counted = 0;
    double strongest = 0;
    for (int64_t slot = 0, voters = 0; slot < simulation->plan->system.count; slot++) {
        if (slot == simulation->bodies.source_count) voters = counted;
        strongest = fmax(strongest, tides[slot]);
        if (tides[slot] > 0 && voters == 0) exponents += ilogb(tides[slot]), counted++;
    }
    double typical = LONGEST_FREE_STEP;
    if (counted > 0)
        typical = ldexp(1, (int)floor(fmin(-0.5 * (double)exponents / (double)counted,
                                           20 - 0.5 * ilogb(strongest))));
    simulation->marks[TYPICAL_TIME] = typical;

    double *longest = &simulation->stepping.time_step;
    if (*longest == 0) *longest = simulation->direction * typical;
    while (fabs(*longest) > 0x1p8 * typical) *longest /= 2;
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

    choose_longest_step(simulation, found);
    const double longest = fabs(simulation->stepping.time_step);
    double shortest = 1;
    for (int64_t slot = 0; slot < count; slot++) {
        double step = 1;
        while (step > HERMITE_SHORTEST_STEP && step * longest > found[count + slot]) step /= 2;
        chosen[slot] = 0;
        chosen[count + slot] = step;
        shortest = fmin(shortest, step);
    }
    simulation->marks[NEXT_BLOCK] = shortest;
    return pentad_call_end(&call);
}

/* Turns to float64 unless the lightest body's pull across the whole system suits float32. */
static pentad_status check_single_range(pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    const int64_t count = plan->system.count;
    if (simulation->total_mass == 0) simulation->single = false;
    if (!simulation->single) return PENTAD_OK;

    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const double *masses = pentad_nbody_fetch(&call, plan, simulation->bodies.masses, count);
    const double *positions = pentad_nbody_fetch(&call, plan, simulation->track, 3 * count);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    const double unit = pentad_hermite_length_unit(simulation);
    double lightest = simulation->total_mass, farthest = fmax(unit, plan->system.softening);
    for (int64_t body = 0; body < count; body++)
        if (masses[body] > 0) lightest = fmin(lightest, masses[body]);
    for (int64_t k = 0; k < 3 * count; k++) farthest = fmax(farthest, fabs(positions[k]));

    const double nearness = unit / farthest;
    simulation->single = simulation->marks[TYPICAL_TIME] != LONGEST_FREE_STEP &&
                         lightest / simulation->total_mass * pow(nearness, 3) >= 0x1p-80;
    return pentad_call_end(&call);
}

pentad_status pentad_hermite_start(pentad_nbody_simulation *simulation)
{
    /* For no output: it checks the bodies, and names both of a pair at one point. */
    const pentad_nbody *plan = simulation->plan;
    nbody_field field = simulation->bodies;
    field.positions = simulation->present.positions;
    field.reports_progress = true;
    PENTAD_TRY(pentad_nbody_sum(plan, &field));
    PENTAD_TRY(pentad_catch_up(plan->ctx, plan->backend));

    PENTAD_TRY(fill_work(simulation, HERMITE_START));
    PENTAD_TRY(copy_present_to_track(simulation));
    PENTAD_TRY(pentad_hermite_move_all(simulation, HERMITE_START, 0));
    PENTAD_TRY(choose_first_steps(simulation));
    PENTAD_TRY(check_single_range(simulation));
    return fill_work(simulation, HERMITE_STEP);
}

/* ---- A stored track ---- */

/* Whether blocks would come to every body, and the simulation's time lies before the next. */
static bool has_sound_times(const pentad_nbody_simulation *simulation, const double *last_rows)
{
    const int64_t count = simulation->plan->system.count;
    double first_due = 1, latest = 0;
    for (int64_t slot = 0; slot < count; slot++) {
        const double time = last_rows[slot], step = last_rows[count + slot];
        if (!(step >= HERMITE_SHORTEST_STEP && step == ldexp(1, ilogb(step)) && time >= 0 &&
              time + step <= 1 && fmod(time, step) == 0))
            return false;
        first_due = fmin(first_due, time + step);
        latest = fmax(latest, time);
    }
    const double *marks = simulation->marks;
    const double present = hermite_present(simulation);
    const double slack = 4 * nbody_time_rounding(simulation, simulation->time) /
                         fabs(simulation->stepping.time_step);
    return first_due == marks[NEXT_BLOCK] && present >= latest - slack &&
           present <= first_due + slack && isnormal(marks[TYPICAL_TIME]) &&
           fmin(fmin(marks[EPOCH], marks[BLOCKS_TAKEN]), marks[BODIES_MOVED]) >= 0 &&
           marks[EPOCH] + marks[BLOCKS_TAKEN] + marks[BODIES_MOVED] < 0x1p62;
}

pentad_status pentad_hermite_restore(pentad_nbody_simulation *simulation)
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
