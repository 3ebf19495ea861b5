/* What a simulation tells of its present state. */
#include "nbody/simulation.h"
#include "nbody/verify.h"

pentad_status pentad_nbody_simulation_describe(const pentad_nbody_simulation *simulation,
                                               pentad_nbody_info *info, size_t size)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    PENTAD_REQUIRE(info);
    pentad_nbody_info ours;
    PENTAD_TRY(pentad_nbody_describe(simulation->plan, &ours, sizeof ours));
    ours.precision = simulation->single ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
    pentad_export_struct(info, size, &ours, sizeof ours);
    return PENTAD_OK;
}

pentad_status pentad_nbody_simulation_stepping(const pentad_nbody_simulation *simulation,
                                               pentad_nbody_stepping *stepping, size_t size)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    PENTAD_REQUIRE(stepping);
    pentad_export_struct(stepping, size, &simulation->stepping, sizeof simulation->stepping);
    return PENTAD_OK;
}

double pentad_nbody_simulation_time(const pentad_nbody_simulation *simulation)
{
    return simulation ? simulation->time : 0;
}

int64_t pentad_nbody_simulation_steps(const pentad_nbody_simulation *simulation)
{
    return simulation ? simulation->earlier_steps + simulation->steps : 0;
}

int64_t pentad_nbody_simulation_body_steps(const pentad_nbody_simulation *simulation)
{
    return simulation ? simulation->earlier_body_steps + simulation->body_steps : 0;
}

/* ---- Copies ---- */

/* Of an output with a vector (`rank` 2) or a number for each body. It may be NULL. */
static pentad_status check_output(const pentad_nbody *plan, const pentad_array *out,
                                  const char *name, int rank)
{
    if (!out) return PENTAD_OK;
    PENTAD_TRY(pentad_check_output(out, name, PENTAD_FLOAT_TYPES));
    return pentad_check_shape(out, name, rank,
                              (int64_t[]){plan->system.count, plan->system.dimensions});
}

static pentad_status copy_out(const pentad_nbody *plan, const double *values,
                              const pentad_array *out)
{
    if (!out) return PENTAD_OK;
    const pentad_array held = out->rank == 2 ? pentad_nbody_view_vectors(plan, values)
                                             : pentad_nbody_view_scalars(plan, values);
    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, held.memory);
    if (call.status == PENTAD_OK) call.status = pentad_nbody_check_range(plan, values, out);
    PENTAD_TRY(pentad_call_end(&call));
    return pentad_array_copy(plan->ctx, &held, out);
}

static pentad_status copy_state(pentad_nbody_simulation *simulation, const pentad_array *positions,
                                const pentad_array *velocities)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    PENTAD_TRY(check_output(simulation->plan, positions, "positions", 2));
    PENTAD_TRY(check_output(simulation->plan, velocities, "velocities", 2));
    PENTAD_TRY(pentad_nbody_settle(simulation));
    PENTAD_TRY(copy_out(simulation->plan, simulation->present.positions, positions));
    return copy_out(simulation->plan, simulation->present.velocities, velocities);
}

pentad_status pentad_nbody_simulation_state(pentad_nbody_simulation *simulation,
                                            const pentad_array *positions,
                                            const pentad_array *velocities)
{
    return nbody_conclude(simulation, copy_state(simulation, positions, velocities));
}

static pentad_status copy_softenings(const pentad_nbody *plan, const pentad_array *out)
{
    if (!out || plan->softenings.data) return copy_out(plan, plan->softenings.data, out);
    if (out->type == PENTAD_FLOAT32 && nbody_is_beyond_single(plan->system.softening))
        return pentad_nbody_report_fault(nbody_fault(NBODY_BEYOND_SINGLE, 0, 0));
    pentad_array same = pentad_vector(&plan->system.softening, PENTAD_FLOAT64, plan->system.count);
    same.strides[0] = 0;
    return pentad_array_copy(plan->ctx, &same, out);
}

pentad_status pentad_nbody_simulation_bodies(pentad_nbody_simulation *simulation,
                                             const pentad_array *masses,
                                             const pentad_array *softenings)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    PENTAD_TRY(check_output(simulation->plan, masses, "masses", 1));
    PENTAD_TRY(check_output(simulation->plan, softenings, "softenings", 1));
    PENTAD_TRY(copy_out(simulation->plan, simulation->bodies.masses, masses));
    return copy_softenings(simulation->plan, softenings);
}

/* ---- Energy ---- */

static pentad_status sum_potentials(pentad_nbody_simulation *simulation,
                                    const pentad_array *potentials)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    PENTAD_REQUIRE(potentials);
    const pentad_nbody *plan = simulation->plan;
    PENTAD_TRY(check_output(plan, potentials, "potentials", 1));
    PENTAD_TRY(pentad_nbody_settle(simulation));

    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    nbody_field field = simulation->bodies;
    field.positions = simulation->present.positions;
    field.potentials = pentad_call_output(&call, potentials, PENTAD_FLOAT64);
    field.reports_progress = true;
    if (call.status == PENTAD_OK) call.status = pentad_nbody_sum(plan, &field);
    if (call.status == PENTAD_OK)
        call.status = pentad_nbody_check_range(plan, field.potentials, potentials);
    return pentad_call_end(&call);
}

pentad_status pentad_nbody_simulation_potentials(pentad_nbody_simulation *simulation,
                                                 const pentad_array *potentials)
{
    return nbody_conclude(simulation, sum_potentials(simulation, potentials));
}

static pentad_status sum_energy(pentad_nbody_simulation *simulation, double *kinetic,
                                double *potential)
{
    PENTAD_REQUIRE(kinetic);
    PENTAD_REQUIRE(potential);
    PENTAD_TRY(pentad_nbody_settle(simulation));
    const pentad_nbody *plan = simulation->plan;

    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    const pentad_array v = pentad_nbody_view_vectors(plan, simulation->present.velocities);
    const pentad_array m = pentad_nbody_view_scalars(plan, simulation->bodies.masses);
    const pentad_array phi = pentad_nbody_view_scalars(
        plan, pentad_call_scratch(&call, plan->system.count, sizeof(double)));
    if (call.status == PENTAD_OK) call.status = sum_potentials(simulation, &phi);
    if (call.status == PENTAD_OK)
        call.status = pentad_nbody_energy(plan->ctx, &v, &m, &phi, kinetic, potential);
    return pentad_call_end(&call);
}

pentad_status pentad_nbody_simulation_energy(pentad_nbody_simulation *simulation, double *kinetic,
                                             double *potential)
{
    return nbody_conclude(simulation, sum_energy(simulation, kinetic, potential));
}

/* ---- Verification ---- */

static pentad_status verify(pentad_nbody_simulation *simulation, const pentad_array *positions,
                            const pentad_array *velocities, pentad_verification *report)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    const nbody_system *system = &simulation->plan->system;
    const pentad_types float64 = PENTAD_TYPE_BIT(PENTAD_FLOAT64);
    PENTAD_TRY(pentad_nbody_check_vectors(system, positions, "positions", float64));
    PENTAD_TRY(pentad_nbody_check_vectors(system, velocities, "velocities", float64));
    PENTAD_TRY(pentad_check_report(report));
    PENTAD_TRY(pentad_nbody_settle(simulation));

    const pentad_nbody *plan = simulation->plan;
    pentad_verification tally = pentad_nbody_begin_tally(plan, plan->method, simulation->single);
    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    nbody_state copy;
    copy.positions = (double *)pentad_call_input(&call, positions, PENTAD_FLOAT64);
    copy.velocities = (double *)pentad_call_input(&call, velocities, PENTAD_FLOAT64);
    if (call.status == PENTAD_OK)
        call.status = simulation->integrator->verify(simulation, &call, &copy, &tally);
    if (call.status == PENTAD_OK) pentad_tally_end(&tally, report);
    return pentad_call_end(&call);
}

pentad_status pentad_nbody_simulation_verify(pentad_nbody_simulation *simulation,
                                             const pentad_array *positions,
                                             const pentad_array *velocities,
                                             pentad_verification *report)
{
    return nbody_conclude(simulation, verify(simulation, positions, velocities, report));
}
