/* Bodies to start from. Only exactly rounded operations are used, so the bits never vary. */
#include <math.h>

#include "core/call.h"
#include "core/random.h"
#include "nbody/plan.h"

enum { BODIES_BETWEEN_REPORTS = 1 << 16 };

typedef struct bodies {
    nbody_system system;
    double *positions, *velocities;
} bodies;

typedef struct draws {
    uint64_t seed, count;
} draws;

static double draw(draws *random)
{
    return pentad_random_uniform(random->seed, random->count++);
}

/* Draws a point uniformly from the unit ball, and gives its squared distance from the centre. */
static double draw_from_ball(draws *random, double point[3])
{
    for (;;) {
        double radius2 = 0;
        for (int axis = 0; axis < 3; axis++) {
            point[axis] = 2 * draw(random) - 1;
            radius2 += point[axis] * point[axis];
        }
        if (radius2 < 1) return radius2;
    }
}

/*
 * The method of Aarseth, Henon and Wielen (1974), without trigonometry. A point p of the unit ball
 * has a share |p|^3 of the ball within it, and so has b p / sqrt(1 - |p|^2) of the model's mass.
 * A velocity is q times the speed of escape, where q has the density (1 - |q|^2)^(7/2) in the ball.
 */
static void draw_plummer_body(draws *random, double position[3], double velocity[3])
{
    const double scale = 3 * 3.14159265358979323846 / 16, share_kept = 0.999;
    double p2, slack;
    do p2 = draw_from_ball(random, position);
    while (p2 * sqrt(p2) >= share_kept);
    do slack = 1 - draw_from_ball(random, velocity);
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

/* Before each body, of which every so many are reported. */
static pentad_status report_body(pentad_context *ctx, const bodies *out, int64_t body)
{
    if (body % BODIES_BETWEEN_REPORTS != 0) return PENTAD_OK;
    return pentad_report_progress(ctx, (double)body / (double)out->system.count);
}

static pentad_status draw_plummer(pentad_context *ctx, draws *random, const bodies *out)
{
    for (int64_t body = 0; body < out->system.count; body++) {
        PENTAD_TRY(report_body(ctx, out, body));
        draw_plummer_body(random, out->positions + 3 * body, out->velocities + 3 * body);
    }
    remove_mean(out->positions, out->system.count);
    remove_mean(out->velocities, out->system.count);
    return PENTAD_OK;
}

static pentad_status draw_square(pentad_context *ctx, draws *random, const bodies *out)
{
    const int dimensions = out->system.dimensions;
    for (int64_t body = 0; body < out->system.count; body++) {
        PENTAD_TRY(report_body(ctx, out, body));
        for (int axis = 0; axis < dimensions; axis++) {
            out->positions[body * dimensions + axis] = axis < 2 ? draw(random) : 0;
            out->velocities[body * dimensions + axis] = 0;
        }
    }
    return PENTAD_OK;
}

typedef pentad_status model_drawer(pentad_context *ctx, draws *random, const bodies *out);

static pentad_status make(pentad_context *ctx, model_drawer *model, uint64_t seed,
                          const pentad_array *positions, const pentad_array *velocities,
                          const pentad_array *masses)
{
    PENTAD_REQUIRE(ctx);
    PENTAD_TRY(pentad_check_output(positions, "positions", PENTAD_FLOAT_TYPES));
    PENTAD_TRY(pentad_check_output(velocities, "velocities", PENTAD_FLOAT_TYPES));
    PENTAD_TRY(pentad_check_output(masses, "masses", PENTAD_FLOAT_TYPES));
    bodies out;
    PENTAD_TRY(pentad_nbody_system_of(positions, "positions", PENTAD_FLOAT_TYPES, &out.system));
    PENTAD_TRY(
        pentad_nbody_check_vectors(&out.system, velocities, "velocities", PENTAD_FLOAT_TYPES));
    PENTAD_TRY(pentad_nbody_check_scalars(&out.system, masses, "masses", PENTAD_FLOAT_TYPES));
    PENTAD_TRY(pentad_check_apart(positions, "positions", velocities, "velocities"));
    PENTAD_TRY(pentad_check_apart(masses, "masses", positions, "positions"));
    PENTAD_TRY(pentad_check_apart(masses, "masses", velocities, "velocities"));
    if (model == draw_plummer && out.system.dimensions != 3)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "positions has 2 columns; a sphere needs 3");

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    out.positions = pentad_call_output(&call, positions, PENTAD_FLOAT64);
    out.velocities = pentad_call_output(&call, velocities, PENTAD_FLOAT64);
    double *m = pentad_call_output(&call, masses, PENTAD_FLOAT64);
    if (call.status == PENTAD_OK) call.status = model(ctx, &(draws){seed, 0}, &out);
    for (int64_t body = 0; call.status == PENTAD_OK && body < out.system.count; body++)
        m[body] = 1 / (double)out.system.count;
    return pentad_call_end(&call);
}

pentad_status pentad_nbody_make_plummer(pentad_context *ctx, uint64_t seed,
                                        const pentad_array *positions,
                                        const pentad_array *velocities, const pentad_array *masses)
{
    return make(ctx, draw_plummer, seed, positions, velocities, masses);
}

pentad_status pentad_nbody_make_square(pentad_context *ctx, uint64_t seed,
                                       const pentad_array *positions,
                                       const pentad_array *velocities, const pentad_array *masses)
{
    return make(ctx, draw_square, seed, positions, velocities, masses);
}
