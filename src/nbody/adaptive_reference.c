/* The adaptive integrator's sweep in plain C, a node at a time. */
#include <float.h>
#include <math.h>

#include "nbody/adaptive.h"
#include "nbody/pair.h"

static void transform(const radau_matrix *matrix, const double from[3][RADAU_NODES],
                      double to[3][RADAU_NODES])
{
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < RADAU_NODES; k++) {
            double sum = 0;
            for (int j = RADAU_NODES - 1; j >= 0; j--) sum += matrix->rows[j][k] * from[axis][j];
            to[axis][k] = sum;
        }
}

static void place(const adaptive_system *system, double step)
{
    for (int64_t i = 0; i < system->count; i++) {
        const adaptive_path *path = &system->bodies[i].path;
        double kicks[3][RADAU_NODES];
        transform(&pentad_radau_mean_kicks, path->pull, kicks);
        for (int axis = 0; axis < 3; axis++)
            for (int k = 0; k < RADAU_NODES; k++) {
                const double mean_velocity =
                    path->start.velocity[axis].high + system->gravity * step * kicks[axis][k];
                system->bodies[i].shift[axis][k] =
                    path->start.position[axis].low + pentad_radau_nodes[k] * (step * mean_velocity);
            }
    }
}

void pentad_adaptive_reference_sums(const adaptive_system *system, int64_t target, int node,
                                    double sums[ADAPTIVE_SUMS])
{
    const adaptive_body *body = &system->bodies[target];
    adaptive_sum pull[3] = {0};
    sums[ADAPTIVE_STRENGTH] = sums[ADAPTIVE_STIFFNESS] = 0;
    for (int64_t j = 0; j < system->sources; j++) {
        if (j == target) continue;
        const adaptive_body *source = &system->bodies[j];
        double d[3];
        for (int axis = 0; axis < 3; axis++)
            d[axis] =
                (source->path.start.position[axis].high - body->path.start.position[axis].high) +
                (source->shift[axis][node] - body->shift[axis][node]);
        const double distance2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
        const double softening = fmax(body->softening, source->softening);
        const double size2 = nbody_size_squared(system->law, softening);
        const double f = source->mass * nbody_pair_law(system->law, d, size2).pull;

        for (int axis = 0; axis < 3; axis++) pull[axis] = adaptive_add(pull[axis], f * d[axis], 0);
        sums[ADAPTIVE_STRENGTH] += f * sqrt(distance2 + softening * softening);
        sums[ADAPTIVE_STIFFNESS] += f;
    }
    for (int axis = 0; axis < 3; axis++) sums[axis] = pull[axis].high;
}

static void pull_on(const adaptive_system *system, int64_t begin, int64_t end)
{
    for (int64_t i = begin; i < end; i++)
        for (int k = 0; k < RADAU_NODES; k++) {
            double sums[ADAPTIVE_SUMS];
            pentad_adaptive_reference_sums(system, i, k, sums);
            for (int c = 0; c < ADAPTIVE_SUMS; c++) system->bodies[i].sums[c][k] = sums[c];
        }
}

static double adopt(const adaptive_system *system)
{
    double largest = 0;
    for (int64_t i = 0; i < system->count; i++) {
        adaptive_body *body = &system->bodies[i];
        for (int k = 0; k < RADAU_NODES; k++) {
            double change = 0;
            for (int axis = 0; axis < 3; axis++) {
                const double pull = body->sums[axis][k] - (k > 0 ? body->sums[axis][0] : 0);
                change += fabs(pull - body->path.pull[axis][k]);
                body->path.pull[axis][k] = pull;
            }
            change /= body->sums[ADAPTIVE_STRENGTH][k] + DBL_MIN;
            if (isnan(change) || change > largest) largest = change;
        }
    }
    return largest;
}

const pentad_adaptive_kernels pentad_adaptive_kernels_reference = {
    .transform = transform,
    .place = place,
    .pull_on = pull_on,
    .adopt = adopt,
};
