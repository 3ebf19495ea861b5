/*
 * Retakes an adaptive step by another method: leapfrog with the reference's sums, extrapolated to
 * a step of zero. It shares no node or weight with the integrator.
 *
 * Only what the pulls add to free flight is summed, so the retaken step keeps its digits however
 * large the positions and velocities are.
 */
#include <float.h>
#include <math.h>

#include "core/verify.h"
#include "nbody/adaptive.h"

enum {
    LEVELS = 6, /* Leapfrog with 1 to 6 substeps, which extrapolates to order 12. */
    MOST_PIECES = 256
};

/* What the pulls have added since the step began, with G = 1 and the step as the unit of time. */
typedef struct gain {
    double drift[3], kick[3];
    double strength; /* Integrated like the kick. */
} gain;

typedef struct retaking {
    const adaptive_system *system;
    double step;
    gain *total, *trial, *mixed; /* One for each body. */
} retaking;

static void add_gain(gain *to, double weight, const gain *from)
{
    for (int axis = 0; axis < 3; axis++) {
        to->drift[axis] += weight * from->drift[axis];
        to->kick[axis] += weight * from->kick[axis];
    }
    to->strength += weight * from->strength;
}

static void sum_at_first_node(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const adaptive_system *system = ((const retaking *)user)->system;
    for (int64_t i = begin; i < end; i++) {
        double sums[ADAPTIVE_SUMS];
        pentad_adaptive_reference_sums(system, i, 0, sums);
        for (int c = 0; c < ADAPTIVE_SUMS; c++) system->bodies[i].sums[c][0] = sums[c];
    }
}

/* Kicks the trial for `length`, at the time `elapsed` in the piece that starts at `begin`. */
static pentad_status kick_trial(retaking *r, double begin, double elapsed, double length)
{
    const adaptive_system *system = r->system;
    for (int64_t i = 0; i < system->count; i++) {
        const adaptive_phase *start = &system->bodies[i].path.start;
        for (int axis = 0; axis < 3; axis++) {
            const double drift = r->total[i].drift[axis] + elapsed * r->total[i].kick[axis] +
                                 r->trial[i].drift[axis];
            system->bodies[i].shift[axis][0] =
                start->position[axis].low +
                r->step * ((begin + elapsed) * start->velocity[axis].high +
                           system->gravity * r->step * drift);
        }
    }
    PENTAD_TRY(pentad_adaptive_for_targets(system, system->count, sum_at_first_node, r));
    for (int64_t i = 0; i < system->count; i++) {
        for (int axis = 0; axis < 3; axis++)
            r->trial[i].kick[axis] += length * system->bodies[i].sums[axis][0];
        r->trial[i].strength += length * system->bodies[i].sums[ADAPTIVE_STRENGTH][0];
    }
    return PENTAD_OK;
}

static void drift_trial(const retaking *r, double length)
{
    for (int64_t i = 0; i < r->system->count; i++)
        for (int axis = 0; axis < 3; axis++)
            r->trial[i].drift[axis] += length * r->trial[i].kick[axis];
}

/* Lagrange's weight at zero, for an error that is a series in 1 / substeps^2. */
static double extrapolation_weight(int substeps)
{
    double weight = 1;
    for (int other = 1; other <= LEVELS; other++)
        if (other != substeps)
            weight *= (double)(substeps * substeps) / (substeps * substeps - other * other);
    return weight;
}

static pentad_status take_piece(retaking *r, double begin, double length)
{
    const int64_t count = r->system->count;
    for (int64_t i = 0; i < count; i++) r->mixed[i] = (gain){0};
    for (int substeps = 1; substeps <= LEVELS; substeps++) {
        const double h = length / substeps;
        for (int64_t i = 0; i < count; i++) r->trial[i] = (gain){0};
        for (int k = 0; k < substeps; k++) {
            drift_trial(r, h / 2);
            PENTAD_TRY(kick_trial(r, begin, (k + 0.5) * h, h));
            drift_trial(r, h / 2);
        }
        const double weight = extrapolation_weight(substeps);
        for (int64_t i = 0; i < count; i++) add_gain(&r->mixed[i], weight, &r->trial[i]);
    }
    for (int64_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++)
            r->total[i].drift[axis] += length * r->total[i].kick[axis];
        add_gain(&r->total[i], 1, &r->mixed[i]);
    }
    return PENTAD_OK;
}

/* As a share of the strength, the steady error in a pull that would explain these differences. */
static double error_in_pull(const double drift[3], const double kick[3], double strength)
{
    const double error = hypot(2 * hypot(hypot(drift[0], drift[1]), drift[2]),
                               hypot(hypot(kick[0], kick[1]), kick[2]));
    return error == 0 ? 0 : error / fabs(strength);
}

/* Halves the pieces until that changes no body by more than `accuracy`. */
static pentad_status retake(retaking *r, gain *coarser, double accuracy)
{
    const int64_t count = r->system->count;
    bool agrees = false;
    for (int pieces = 1; pieces <= MOST_PIECES && !agrees; pieces *= 2) {
        for (int64_t i = 0; i < count; i++) r->total[i] = (gain){0};
        for (int k = 0; k < pieces; k++)
            PENTAD_TRY(take_piece(r, (double)k / pieces, 1.0 / pieces));

        agrees = pieces > 1;
        for (int64_t i = 0; i < count; i++) {
            if (pieces > 1) {
                add_gain(&coarser[i], -1, &r->total[i]);
                agrees &= error_in_pull(coarser[i].drift, coarser[i].kick, r->total[i].strength) <=
                          accuracy;
            }
            coarser[i] = r->total[i];
        }
    }
    return PENTAD_OK;
}

/* How far `got` is from start + change, less a few roundings of those and of `other`. */
static double unexplained(double got, double start, double change, double other)
{
    const double rounding = 2 * DBL_EPSILON * (fabs(start) + fabs(change) + fabs(other));
    const double excess = fabs((got - start) - change) - rounding;
    return excess < 0 ? 0 : excess;
}

/* A fast body's place at a node is rounded along its way, which turns its pull along any axis. */
static double error_of_body(const retaking *r, int64_t i, const nbody_state *copy, int dimensions)
{
    const adaptive_body *body = &r->system->bodies[i];
    const adaptive_phase *start = &body->path.start;
    const double kick = r->system->gravity * r->step;
    const double speed =
        hypot(hypot(start->velocity[0].high, start->velocity[1].high), start->velocity[2].high);
    double in_drift[3] = {0}, in_kick[3] = {0};
    for (int axis = 0; axis < dimensions; axis++) {
        const int64_t k = body->index * dimensions + axis;
        const double x = start->position[axis].high, v = start->velocity[axis].high;
        const double in_position = unexplained(
            copy->positions[k], x, r->step * (v + kick * r->total[i].drift[axis]), r->step * speed);
        in_drift[axis] = in_position == 0 ? 0 : in_position / r->step;
        in_kick[axis] = unexplained(copy->velocities[k], v, kick * r->total[i].kick[axis], speed);
    }
    return error_in_pull(in_drift, in_kick, kick * r->total[i].strength);
}

void pentad_adaptive_retake(pentad_call *call, const adaptive_system *system, double step,
                            const nbody_state *copy, int dimensions, pentad_verification *tally)
{
    retaking r = {.system = system, .step = step};
    r.total = pentad_call_scratch(call, system->count, sizeof(gain));
    r.trial = pentad_call_scratch(call, system->count, sizeof(gain));
    r.mixed = pentad_call_scratch(call, system->count, sizeof(gain));
    gain *coarser = pentad_call_scratch(call, system->count, sizeof(gain));
    if (call->status == PENTAD_OK) call->status = retake(&r, coarser, tally->bound / 8);
    for (int64_t i = 0; call->status == PENTAD_OK && i < system->count; i++)
        pentad_tally_add(tally, system->bodies[i].index, error_of_body(&r, i, copy, dimensions));
}
