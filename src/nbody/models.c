/* Random bodies of equal masses: the Plummer sphere and the square. */
#include <math.h>

#include "nbody/making.h"

/*
 * The method of Aarseth, Henon and Wielen (1974), without trigonometry. A point p of the unit ball
 * has a share |p|^3 of the ball within it, and so has b p / sqrt(1 - |p|^2) of the model's mass.
 * A velocity is q times the speed of escape, where q has the density (1 - |q|^2)^(7/2) in the ball.
 */
static void draw_plummer_body(draws *random, double position[3], double velocity[3])
{
    const double scale = 3 * M_PI / 16, share_kept = 0.999;
    double p2, slack;
    do p2 = draw_from_ball(random, 3, position);
    while (p2 * sqrt(p2) >= share_kept);
    do slack = 1 - draw_from_ball(random, 3, velocity);
    while (draw(random) >= slack * slack * slack * sqrt(slack));

    const double softened_radius = scale / sqrt(1 - p2);
    for (int axis = 0; axis < 3; axis++) {
        position[axis] *= softened_radius;
        velocity[axis] *= sqrt(2 / softened_radius);
    }
}

static void remove_mean(double *vectors, int64_t count)
{
    for (int axis = 0; axis < 3; axis++) {
        double sum = 0;
        for (int64_t body = 0; body < count; body++) sum += vectors[3 * body + axis];
        for (int64_t body = 0; body < count; body++)
            vectors[3 * body + axis] -= sum / (double)count;
    }
}

static pentad_status draw_plummer(pentad_call *call, const void *seed, const made_bodies *out)
{
    draws random = {.seed = *(const uint64_t *)seed};
    for (int64_t body = 0; body < out->count; body++) {
        PENTAD_TRY(report_body(call->ctx, body, out->count));
        draw_plummer_body(&random, out->positions + 3 * body, out->velocities + 3 * body);
        out->masses[body] = 1 / (double)out->count;
    }
    remove_mean(out->positions, out->count);
    remove_mean(out->velocities, out->count);
    return PENTAD_OK;
}

static pentad_status draw_square(pentad_call *call, const void *seed, const made_bodies *out)
{
    draws random = {.seed = *(const uint64_t *)seed};
    for (int64_t body = 0; body < out->count; body++) {
        PENTAD_TRY(report_body(call->ctx, body, out->count));
        for (int axis = 0; axis < out->dimensions; axis++) {
            out->positions[body * out->dimensions + axis] = axis < 2 ? draw(&random) : 0;
            out->velocities[body * out->dimensions + axis] = 0;
        }
        out->masses[body] = 1 / (double)out->count;
    }
    return PENTAD_OK;
}

pentad_status pentad_nbody_make_plummer(pentad_context *ctx, uint64_t seed,
                                        const pentad_array *positions,
                                        const pentad_array *velocities, const pentad_array *masses)
{
    static const nbody_model sphere = {.name = "a sphere", .fill = draw_plummer};
    return pentad_nbody_make(ctx, &sphere, &seed, positions, velocities, masses, NULL);
}

pentad_status pentad_nbody_make_square(pentad_context *ctx, uint64_t seed,
                                       const pentad_array *positions,
                                       const pentad_array *velocities, const pentad_array *masses)
{
    static const nbody_model square = {.name = "a square", .is_flat = true, .fill = draw_square};
    return pentad_nbody_make(ctx, &square, &seed, positions, velocities, masses, NULL);
}
