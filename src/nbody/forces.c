/* Evaluations of the forces, on the bodies or at other points. */
#include "core/ranks.h"
#include "nbody/body.h"
#include "nbody/plan.h"

nbody_field pentad_nbody_field_of(const pentad_nbody *plan, const double *masses)
{
    return (nbody_field){.system = plan->system,
                         .masses = masses,
                         .softenings = plan->softenings.data,
                         .source_count = plan->system.count};
}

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
    PENTAD_TRY(pentad_nbody_prepare(plan, field, false));
    PENTAD_TRY(pentad_nbody_sum(plan, field));
    PENTAD_TRY(pentad_nbody_check_range(plan, field->accelerations, given->accelerations));
    return pentad_nbody_check_range(plan, field->potentials, given->potentials);
}

static pentad_status evaluate(pentad_nbody *plan, const nbody_arguments *given)
{
    PENTAD_REQUIRE(plan);
    PENTAD_TRY(pentad_nbody_check_forces(plan, given));
    PENTAD_TRY(check_apart(given, given->accelerations, "accelerations"));
    PENTAD_TRY(check_apart(given, given->potentials, "potentials"));
    PENTAD_TRY(
        pentad_check_apart(given->potentials, "potentials", given->accelerations, "accelerations"));
    PENTAD_TRY(pentad_nbody_match_rows(plan->ctx, given->positions, "their bodies"));
    PENTAD_TRY(pentad_nbody_match_rows(plan->ctx, given->masses, "their masses"));
    PENTAD_TRY(pentad_nbody_match_rows(plan->ctx, given->points, "their points"));
    PENTAD_TRY(
        pentad_ranks_match(plan->ctx, PENTAD_OK, given->potentials != NULL, "wanting potentials"));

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
    const nbody_arguments given = {positions, masses, NULL, accelerations, potentials};
    return pentad_ranks_conclude(plan ? plan->ctx : NULL, evaluate(plan, &given));
}

pentad_status pentad_nbody_field(pentad_nbody *plan, const pentad_array *positions,
                                 const pentad_array *masses, const pentad_array *points,
                                 const pentad_array *accelerations, const pentad_array *potentials)
{
    const nbody_arguments given = {positions, masses, points, accelerations, potentials};
    return pentad_ranks_conclude(plan ? plan->ctx : NULL,
                                 points ? evaluate(plan, &given)
                                        : pentad_fail(PENTAD_ERROR_ARGUMENT, "points is NULL"));
}
