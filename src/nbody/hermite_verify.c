/* Retaking Hermite's side step with the reference's sums. */
#include "nbody/hermite_track.h"
#include "nbody/verify.h"

/*
 * The track has a0 and j0, and the reference gives a1 and j1:
 *
 *     v1 = v0 + dt (a0 + a1) / 2 + dt^2 (j0 - j1) / 12
 *     x1 = x0 + dt (v0 + v1) / 2 + dt^2 (a0 - a1) / 12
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
            in_velocity, nbody_unexplained(v1, v0, dt * (a0 + a1) / 2, dt * (dt * (j0 - j1)) / 12));
        in_position = hypot(
            in_position, nbody_unexplained(x1, x0, dt * (v0 + v1) / 2, dt * (dt * (a0 - a1)) / 12));
        magnitude = hypot(magnitude, fabs(a0) + fabs(dt * j0) / 6);
    }
    magnitude += gravity * (end->magnitude + fabs(dt) * end->jerk_magnitude / 6);
    return nbody_worse(nbody_relative(in_position, dt * (dt * magnitude) / 12),
                       nbody_relative(in_velocity, dt * magnitude / 2));
}

pentad_status pentad_hermite_verify(pentad_nbody_simulation *simulation, pentad_call *call,
                                    const nbody_state *copy, pentad_verification *tally)
{
    const pentad_nbody *plan = simulation->plan;
    const int64_t count = plan->system.count;
    const nbody_field bodies = pentad_nbody_fetch_field(call, plan, simulation->bodies.masses);
    nbody_hermite h = pentad_hermite_of(simulation, HERMITE_SETTLE);
    h.track = (double *)pentad_nbody_fetch(call, plan, h.track, TRACK_ROWS * count);
    h.order = pentad_hermite_fetch_order(call, simulation);
    h.softenings = bodies.softenings;
    h.sources.single = false;
    h.sources.rows =
        pentad_call_scratch(call, MOVING_SOURCE_ROWS * nbody_source_stride(count), sizeof(double));
    nbody_sample sample =
        pentad_nbody_choose_sample(call, count, count, PENTAD_NBODY_METHOD_DIRECT);
    PENTAD_TRY(call->status);

    const double now = hermite_present(simulation);
    pentad_hermite_set_masses(&h.sources, &bodies, h.order);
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
