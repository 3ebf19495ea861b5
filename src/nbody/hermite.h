/*
 * Hermite's scheme with block steps (Makino and Aarseth 1992): what the CPU and the GPU share.
 *
 * Time is counted in longest steps: a whole `epoch`, and a fraction of the next. Steps are powers
 * of two and start at multiples of themselves, so fractions are exact, and each epoch ends with a
 * block of all bodies.
 */
#ifndef PENTAD_NBODY_HERMITE_H
#define PENTAD_NBODY_HERMITE_H

#include "nbody/one_way.h"

/*
 * The track's rows, each with a slot for each body, the massive ones first. A body's values are
 * those at its own time. Checkpoints hold this layout.
 */
enum {
    TRACK_POSITION = 0,
    TRACK_VELOCITY = 3,
    TRACK_ACCELERATION = 6,
    TRACK_JERK = 9,
    TRACK_TIME = 12,
    TRACK_STEP,
    TRACK_ROWS
};

#define HERMITE_SHORTEST_STEP 0x1p-52

/* What becomes of a body once its forces are summed. */
typedef enum hermite_purpose {
    HERMITE_STEP,   /* Its track moves on. */
    HERMITE_SETTLE, /* It joins the present state. */
    HERMITE_START   /* Its track gets them, and in the last two rows its tide and first step. */
} hermite_purpose;

struct nbody_hermite {
    nbody_system system;
    double *track;
    const int32_t *order;     /* The body in each slot. */
    const double *softenings; /* Of each body, or NULL. */
    nbody_sources sources;    /* Predicted to the time of the block. */
    int32_t *due;             /* The slots of the block, in any order. */
    void *work;               /* The plan's. */
    nbody_state present;

    hermite_purpose purpose;
    int64_t first_slot, slots; /* The bodies to take, once, unless the purpose is HERMITE_STEP. */
    double start_time, longest_step; /* The step has the run's sign. */
    double eta;
};

/* Where a run of blocks stands, and where it stops. */
struct nbody_blocks {
    double epoch, next; /* The time of the next block. */
    int64_t taken, body_steps;
    uint64_t fault;

    int64_t most_taken, most_body_steps;
    double end_time; /* Blocks end before it. */
};

PENTAD_INLINE double *hermite_value(const nbody_hermite *h, int row, int64_t slot)
{
    return h->track + row * h->system.count + slot;
}

PENTAD_INLINE double hermite_next_time(const nbody_hermite *h, const nbody_blocks *blocks)
{
    return h->start_time + (blocks->epoch + blocks->next) * h->longest_step;
}

PENTAD_INLINE bool hermite_is_before_end(const nbody_hermite *h, const nbody_blocks *blocks)
{
    const double time = hermite_next_time(h, blocks);
    return h->longest_step > 0 ? time < blocks->end_time : time > blocks->end_time;
}

PENTAD_INLINE bool hermite_goes_on(const nbody_hermite *h, const nbody_blocks *blocks)
{
    if (h->purpose != HERMITE_STEP) return blocks->taken == 0;
    return blocks->fault == PENTAD_NO_FAULT && blocks->taken < blocks->most_taken &&
           blocks->body_steps < blocks->most_body_steps && hermite_is_before_end(h, blocks);
}

PENTAD_INLINE void hermite_count_block(nbody_blocks *blocks, int64_t bodies, double next)
{
    blocks->taken++;
    blocks->body_steps += bodies;
    if (blocks->next == 1) blocks->epoch++;
    blocks->next = next;
}

/* When the body's step ends. */
PENTAD_INLINE double hermite_due_time(const nbody_hermite *h, int64_t slot)
{
    return *hermite_value(h, TRACK_TIME, slot) + *hermite_value(h, TRACK_STEP, slot);
}

PENTAD_INLINE double hermite_time_since(const nbody_hermite *h, int64_t slot, double now)
{
    return (now - *hermite_value(h, TRACK_TIME, slot)) * h->longest_step;
}

/* ---- The predictor ---- */

PENTAD_INLINE void hermite_predict(const nbody_hermite *h, int64_t slot, int axis, double now,
                                   double *position, double *velocity)
{
    const double dt = hermite_time_since(h, slot, now);
    const double x = *hermite_value(h, TRACK_POSITION + axis, slot);
    const double v = *hermite_value(h, TRACK_VELOCITY + axis, slot);
    const double a = *hermite_value(h, TRACK_ACCELERATION + axis, slot);
    const double change = dt * *hermite_value(h, TRACK_JERK + axis, slot);
    *position = x + dt * (v + dt * (a * 0.5 + change * (1.0 / 6)));
    *velocity = v + dt * (a + change * 0.5);
}

PENTAD_INLINE void hermite_predict_source(const nbody_hermite *h, int64_t slot, int axis,
                                          double now)
{
    double position, velocity;
    hermite_predict(h, slot, axis, now, &position, &velocity);
    nbody_set_source(&h->sources, SOURCE_POSITION + axis, slot, position);
    nbody_set_source(&h->sources, SOURCE_VELOCITY + axis, slot, velocity);
}

PENTAD_INLINE nbody_target hermite_target(const nbody_hermite *h, int64_t slot, double now)
{
    nbody_target target = {
        {0}, {0}, h->softenings ? h->softenings[h->order[slot]] : h->system.softening, slot};
    for (int axis = 0; axis < 3; axis++)
        hermite_predict(h, slot, axis, now, &target.position[axis], &target.velocity[axis]);
    return target;
}

/* ---- The length of a step ---- */

PENTAD_INLINE double hermite_largest(const double v[3])
{
    return f64_max(f64_max(fabs(v[0]), fabs(v[1])), fabs(v[2]));
}

PENTAD_INLINE double hermite_norm(const double v[3], double scale)
{
    const double x = v[0] * scale, y = v[1] * scale, z = v[2] * scale;
    return sqrt(x * x + y * y + z * z);
}

/*
 * A small part of the time in which the force changes, or for a body at rest of the dynamical
 * time. Where the force passes through 0 the first is 0, so it has a floor.
 */
PENTAD_INLINE double hermite_first_step(const nbody_hermite *h, const double forces[NBODY_SUMS])
{
    const double dynamical = 1 / sqrt(forces[NBODY_TIDE]);
    const double changing = hermite_largest(forces) / hermite_largest(forces + NBODY_JERK);
    const double shorter = changing < dynamical ? changing : dynamical;
    return sqrt(h->eta) / 16 * f64_max(shorter, 0x1p-20 * dynamical);
}

/*
 * How much the rounding of the sum's terms, and of the positions, can put into a step's highest
 * term. Steps would shrink for ever on that noise, as at a centre of symmetry, so under it they may
 * grow to the root of eta times the dynamical time.
 */
PENTAD_INLINE double hermite_noise(const nbody_hermite *h, const double forces[NBODY_SUMS],
                                   const double position[3])
{
    const double in_terms = h->sources.single ? FLT_EPSILON : DBL_EPSILON;
    const double in_position = h->sources.single ? 0x1p-48 : DBL_EPSILON;
    return 64 * (in_terms * forces[NBODY_MAGNITUDE] +
                 in_position * hermite_largest(position) * forces[NBODY_TIDE]);
}

/*
 * Aarseth's criterion, as the square of the wanted step over the last. terms[k] is the kth
 * derivative of the acceleration times the kth power of that step.
 */
PENTAD_INLINE double hermite_growth_squared(double eta, double terms[4][3])
{
    double largest = DBL_MIN, size[4];
    for (int k = 0; k < 4; k++) largest = f64_max(largest, hermite_largest(terms[k]));
    for (int k = 0; k < 4; k++) size[k] = hermite_norm(terms[k], 1 / largest);
    return eta * (size[0] * size[2] + size[1] * size[1]) / (size[1] * size[3] + size[2] * size[2]);
}

/* A step halves as often as it must, but doubles only once, and at a multiple of the double. */
PENTAD_INLINE double hermite_next_step(double step, double growth2, double now)
{
    const double doubles = now / (2 * step);
    if (growth2 >= 4) return step < 1 && doubles == floor(doubles) ? 2 * step : step;
    for (; growth2 < 1 && step >= HERMITE_SHORTEST_STEP; growth2 *= 4) step /= 2;
    return step;
}

/* ---- The corrector ---- */

/* Takes a body to `now`, given its sums there with G = 1. Gives its fault, if it has one. */
PENTAD_INLINE uint64_t hermite_correct(const nbody_hermite *h, int64_t slot, double now,
                                       const double sums[NBODY_SUMS])
{
    const double dt = hermite_time_since(h, slot, now);
    double forces[NBODY_SUMS], x[3], v[3], terms[4][3];
    bool is_finite = true, is_fast = false, is_far = false;
    for (int c = 0; c < NBODY_SUMS; c++) {
        forces[c] = h->system.gravity * sums[c];
        is_finite &= isfinite(forces[c]) != 0;
    }
    for (int axis = 0; axis < 3; axis++) {
        const double v0 = *hermite_value(h, TRACK_VELOCITY + axis, slot);
        const double a0 = *hermite_value(h, TRACK_ACCELERATION + axis, slot), a1 = forces[axis];
        const double j0 = dt * *hermite_value(h, TRACK_JERK + axis, slot);
        const double j1 = dt * forces[NBODY_JERK + axis];
        v[axis] = v0 + dt * ((a0 + a1) * 0.5 + (j0 - j1) * (1.0 / 12));
        x[axis] = *hermite_value(h, TRACK_POSITION + axis, slot) +
                  dt * ((v0 + v[axis]) * 0.5 + dt * (a0 - a1) * (1.0 / 12));
        terms[0][axis] = a1;
        terms[1][axis] = j1;
        terms[2][axis] = 6 * (a0 - a1) + 2 * j0 + 4 * j1;
        terms[3][axis] = 12 * (a0 - a1) + 6 * (j0 + j1);
        is_fast |= nbody_is_wild(v[axis]);
        is_far |= nbody_is_wild(x[axis]);
    }
    if (!is_finite || is_fast || is_far)
        return nbody_fault(!is_finite ? NBODY_COLLISION
                           : is_fast  ? NBODY_RUNAWAY
                                      : NBODY_WILD_POSITION,
                           h->order[slot], 0);

    for (int axis = 0; axis < 3; axis++) {
        if (h->purpose != HERMITE_SETTLE) {
            *hermite_value(h, TRACK_POSITION + axis, slot) = x[axis];
            *hermite_value(h, TRACK_VELOCITY + axis, slot) = v[axis];
            *hermite_value(h, TRACK_ACCELERATION + axis, slot) = forces[axis];
            *hermite_value(h, TRACK_JERK + axis, slot) = forces[NBODY_JERK + axis];
        } else if (axis < h->system.dimensions) {
            const int64_t k = (int64_t)h->order[slot] * h->system.dimensions + axis;
            h->present.positions[k] = x[axis];
            h->present.velocities[k] = v[axis];
        }
    }
    double *time = hermite_value(h, TRACK_TIME, slot), *step = hermite_value(h, TRACK_STEP, slot);
    if (h->purpose == HERMITE_START) {
        *time = forces[NBODY_TIDE];
        *step = hermite_first_step(h, forces);
    }
    if (h->purpose != HERMITE_STEP) return PENTAD_NO_FAULT;

    *time = now < 1 ? now : 0;
    double growth2 = hermite_growth_squared(h->eta, terms);
    if (hermite_largest(terms[3]) <= hermite_noise(h, forces, x))
        growth2 = f64_max(growth2, h->eta / (forces[NBODY_TIDE] * dt * dt));
    *step = hermite_next_step(*step, growth2, now);
    return *step < HERMITE_SHORTEST_STEP ? nbody_fault(NBODY_COLLISION, h->order[slot], 0)
                                         : PENTAD_NO_FAULT;
}

#endif
