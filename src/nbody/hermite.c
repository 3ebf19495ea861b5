/*
 * Hermite's scheme as an integrator. The track stays one block behind the simulation's time, so the
 * present state is always a side step of all bodies, each from its own time.
 */
#include "nbody/hermite_track.h"

enum { LONGEST_BATCH = 4096, COST_OF_A_TARGET = 64 /* In pairs. */ };

static int rows(const nbody_system *system)
{
    (void)system;
    return TRACK_ROWS;
}

static int32_t *order_of(const pentad_nbody_simulation *simulation)
{
    return (int32_t *)(simulation->work + hermite_rows_length(simulation->plan));
}

const int32_t *pentad_hermite_fetch_order(pentad_call *call,
                                          const pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    pentad_array view = pentad_vector(order_of(simulation), PENTAD_INT32, plan->system.count);
    view.memory = pentad_backend_memory(plan->backend);
    return pentad_call_input(call, &view, PENTAD_INT32);
}

double pentad_hermite_length_unit(const pentad_nbody_simulation *simulation)
{
    const int mass = ilogb(simulation->total_mass), time = ilogb(simulation->marks[TYPICAL_TIME]);
    return ldexp(1, (ilogb(simulation->plan->system.gravity) + mass + 2 * time) / 3);
}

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

    const double length_unit = pentad_hermite_length_unit(simulation);
    sources.mass_unit = ldexp(1, ilogb(simulation->total_mass));
    sources.speed_unit = length_unit / simulation->marks[TYPICAL_TIME];
    sources.length_scale = 1 / length_unit;
    sources.mass_scale = 1 / sources.mass_unit;
    sources.speed_scale = 1 / sources.speed_unit;
    return sources;
}

nbody_hermite pentad_hermite_of(const pentad_nbody_simulation *simulation, hermite_purpose purpose)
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

/* How many targets the back end sums in some tens of milliseconds. */
static int64_t targets_per_batch(const pentad_nbody_simulation *simulation)
{
    return pentad_ceil_div(pentad_nbody_pairs_per_batch(simulation->plan) / 2,
                           simulation->bodies.source_count + COST_OF_A_TARGET);
}

pentad_status pentad_hermite_move_all(const pentad_nbody_simulation *simulation,
                                      hermite_purpose purpose, double now)
{
    const pentad_nbody *plan = simulation->plan;
    const int64_t count = plan->system.count;
    nbody_hermite hermite = pentad_hermite_of(simulation, purpose);
    for (; hermite.first_slot < count; hermite.first_slot += hermite.slots) {
        if (hermite.first_slot > 0)
            PENTAD_TRY(
                pentad_report_progress(plan->ctx, (double)hermite.first_slot / (double)count));
        hermite.slots = pentad_min(targets_per_batch(simulation), count - hermite.first_slot);
        nbody_blocks one = {.next = now, .fault = PENTAD_NO_FAULT};
        PENTAD_TRY(plan->kernels->take_blocks(plan->ctx, &hermite, &one));
        PENTAD_TRY(pentad_nbody_report_fault(one.fault));
    }
    return PENTAD_OK;
}

static pentad_status advance(pentad_nbody_simulation *simulation, nbody_goal goal)
{
    const pentad_nbody *plan = simulation->plan;
    const nbody_hermite hermite = pentad_hermite_of(simulation, HERMITE_STEP);
    double *marks = simulation->marks;
    nbody_blocks blocks = {.epoch = marks[EPOCH],
                           .next = marks[NEXT_BLOCK],
                           .taken = (int64_t)marks[BLOCKS_TAKEN],
                           .body_steps = (int64_t)marks[BODIES_MOVED],
                           .fault = PENTAD_NO_FAULT,
                           .end_time = goal.time};

    /* Beside its sums, a block costs some pairs' worth for every body. */
    const int64_t pairs = pentad_nbody_pairs_per_batch(plan) / 2;
    const int64_t most = pentad_min(pairs / (8 * plan->system.count + 1) + 1, LONGEST_BATCH);
    blocks.most_taken = pentad_min(blocks.taken + most, goal.steps - 1);
    blocks.most_body_steps = blocks.body_steps + targets_per_batch(simulation);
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
    return pentad_hermite_move_all(simulation, HERMITE_SETTLE, hermite_present(simulation));
}

const nbody_integrator pentad_nbody_hermite = {.marks = HERMITE_MARKS,
                                               .rows = rows,
                                               .work_length = hermite_work_length,
                                               .start = pentad_hermite_start,
                                               .restore = pentad_hermite_restore,
                                               .advance = advance,
                                               .settle = settle,
                                               .verify = pentad_hermite_verify};
