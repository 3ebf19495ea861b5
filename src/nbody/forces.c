/* Evaluations of the forces, on the bodies or at other points. */
#include "nbody/body.h"
#include "nbody/plan.h"

/* A GPU sums fewer in about a millisecond, beside which a wait to count tracers would show. */
enum { FEWEST_WORTH_A_WAIT = 65536 };

nbody_field pentad_nbody_field_of(const pentad_nbody *plan, const double *masses)
{
    return (nbody_field){.system = plan->system,
                         .masses = masses,
                         .softenings = plan->softenings.data,
                         .source_count = plan->system.count,
                         .work = plan->work.data};
}

/* ---- Tracers ---- */

void pentad_nbody_order_bodies(const double *masses, int64_t count, int32_t *order)
{
    for (int32_t body = 0; body < count; body++)
        if (masses[body] != 0) *order++ = body;
    for (int32_t body = 0; body < count; body++)
        if (masses[body] == 0) *order++ = body;
}

static pentad_status count_sources(const pentad_nbody *plan, nbody_field *field)
{
    if (plan->kernels->count_sources)
        return plan->kernels->count_sources(plan->ctx, field, &field->source_count);
    int64_t count = 0;
    for (int64_t body = 0; body < field->system.count; body++) count += field->masses[body] != 0;
    field->source_count = count;
    return PENTAD_OK;
}

pentad_status pentad_nbody_find_tracers(pentad_nbody *plan, nbody_field *field)
{
    const nbody_system *system = &plan->system;
    PENTAD_TRY(count_sources(plan, field));

    /* Tiles visit half the pairs, and in float32 each at half the cost. */
    const int64_t most_sources = system->count / (system->single ? 4 : 2);
    if (system->count == 0 || field->source_count > most_sources ||
        (plan->kernels->fuses_steps && plan->kernels->fuses_steps(plan->ctx, system)))
        return PENTAD_OK;

    PENTAD_TRY(pentad_buffer_reserve(plan->ctx, pentad_backend_memory(plan->backend), system->count,
                                     sizeof(int32_t), &plan->order));
    field->order = plan->order.data;
    if (plan->kernels->order_bodies)
        return plan->kernels->order_bodies(plan->ctx, field, plan->order.data);
    pentad_nbody_order_bodies(field->masses, system->count, plan->order.data);
    return PENTAD_OK;
}

/* ---- The calls ---- */

static pentad_status check_apart(const nbody_arguments *given, const pentad_array *output,
                                 const char *name)
{
    PENTAD_TRY(pentad_check_apart(output, name, given->positions, "positions"));
    PENTAD_TRY(pentad_check_apart(output, name, given->masses, "masses"));
    return pentad_check_apart(output, name, given->points, "points");
}

static pentad_status sum_and_check(pentad_nbody *plan, nbody_field *field,
                                   const nbody_arguments *given)
{
    if (plan->backend != PENTAD_BACKEND_CUDA || plan->system.count >= FEWEST_WORTH_A_WAIT)
        PENTAD_TRY(pentad_nbody_find_tracers(plan, field));
    PENTAD_TRY(plan->kernels->sum_forces(plan->ctx, field));
    PENTAD_TRY(pentad_nbody_check_range(plan, field->accelerations, given->accelerations));
    return pentad_nbody_check_range(plan, field->potentials, given->potentials);
}

static pentad_status evaluate(pentad_nbody *plan, const nbody_arguments *given)
{
    PENTAD_TRY(pentad_nbody_check_forces(plan, given));
    PENTAD_TRY(check_apart(given, given->accelerations, "accelerations"));
    PENTAD_TRY(check_apart(given, given->potentials, "potentials"));
    PENTAD_TRY(
        pentad_check_apart(given->potentials, "potentials", given->accelerations, "accelerations"));

    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    const double *positions = pentad_call_input(&call, given->positions, PENTAD_FLOAT64);
    nbody_field field =
        pentad_nbody_field_of(plan, pentad_call_input(&call, given->masses, PENTAD_FLOAT64));
    field.positions = positions;
    field.at_points = given->points;
    field.points = pentad_call_input(&call, given->points, PENTAD_FLOAT64);
    field.point_count = given->points ? given->points->shape[0] : 0;
    field.accelerations = pentad_call_output(&call, given->accelerations, PENTAD_FLOAT64);
    field.potentials = pentad_call_output(&call, given->potentials, PENTAD_FLOAT64);
    field.reports_progress = true;
    if (call.status == PENTAD_OK) call.status = sum_and_check(plan, &field, given);
    return pentad_call_end(&call);
}

pentad_status pentad_nbody_forces(pentad_nbody *plan, const pentad_array *positions,
                                  const pentad_array *masses, const pentad_array *accelerations,
                                  const pentad_array *potentials)
{
    return evaluate(plan, &(nbody_arguments){positions, masses, NULL, accelerations, potentials});
}

pentad_status pentad_nbody_field(pentad_nbody *plan, const pentad_array *positions,
                                 const pentad_array *masses, const pentad_array *points,
                                 const pentad_array *accelerations, const pentad_array *potentials)
{
    PENTAD_REQUIRE(points);
    return evaluate(plan, &(nbody_arguments){positions, masses, points, accelerations, potentials});
}
