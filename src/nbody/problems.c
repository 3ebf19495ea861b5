/* The problems of a few bodies whose answers are known. */
#include <math.h>

#include "nbody/making.h"

typedef struct known_body {
    double mass, position[3], velocity[3];
} known_body;

/* Chenciner and Montgomery (2000). */
static const known_body figure_eight[] = {
    {1, {0.97000436, -0.24308753}, {0.93240737 / 2, 0.86473146 / 2}},
    {1, {-0.97000436, 0.24308753}, {0.93240737 / 2, 0.86473146 / 2}},
    {1, {0, 0}, {-0.93240737, -0.86473146}}};

/* Burrau (1913). */
static const known_body pythagorean[] = {{3, {1, 3}, {0}}, {4, {-2, -1}, {0}}, {5, {1, -1}, {0}}};

/*
 * The Sun, with the mass of the inner planets, and Jupiter to Pluto on 5 September 1994. Hairer,
 * Lubich and Wanner, Geometric Numerical Integration, table 2.2.
 */
static const known_body outer_solar_system[] = {
    {1.00000597682, {0}, {0}},
    {9.54786104043e-4, {-3.5023653, -3.8169847, -1.5507963}, {5.65429e-3, -4.1249e-3, -1.90589e-3}},
    {2.85583733151e-4, {9.0755314, -3.0458353, -1.6483708}, {1.68318e-3, 4.83525e-3, 1.92462e-3}},
    {4.37273164546e-5, {8.310142, -16.2901086, -7.2521278}, {3.54178e-3, 1.37102e-3, 5.5029e-4}},
    {5.17759138449e-5, {11.4707666, -25.7294829, -10.8169456}, {2.8893e-3, 1.14527e-3, 3.9677e-4}},
    {1 / 1.3e8, {-15.5387357, -25.2225594, -3.1902382}, {2.76725e-3, -1.70702e-3, -1.36504e-3}}};

static pentad_status copy_bodies(pentad_call *call, const void *table, const made_bodies *out)
{
    (void)call;
    const known_body *known = table;
    for (int64_t body = 0; body < out->count; body++) {
        out->masses[body] = known[body].mass;
        for (int axis = 0; axis < out->dimensions; axis++) {
            out->positions[body * out->dimensions + axis] = known[body].position[axis];
            out->velocities[body * out->dimensions + axis] = known[body].velocity[axis];
        }
    }
    return PENTAD_OK;
}

pentad_status pentad_nbody_make_problem(pentad_context *ctx, pentad_nbody_problem problem,
                                        const pentad_array *positions,
                                        const pentad_array *velocities, const pentad_array *masses)
{
    static const struct {
        nbody_model model;
        const known_body *bodies;
    } problems[] = {
        {{"the figure eight", PENTAD_LENGTH(figure_eight), true, copy_bodies}, figure_eight},
        {{"the Pythagorean problem", PENTAD_LENGTH(pythagorean), true, copy_bodies}, pythagorean},
        {{"the outer solar system", PENTAD_LENGTH(outer_solar_system), false, copy_bodies},
         outer_solar_system}};

    if ((size_t)problem >= PENTAD_LENGTH(problems))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "problem is %d; use a pentad_nbody_problem",
                           (int)problem);
    return pentad_nbody_make(ctx, &problems[problem].model, problems[problem].bodies, positions,
                             velocities, masses, NULL);
}

static pentad_status place_binary(pentad_call *call, const void *eccentricity,
                                  const made_bodies *out)
{
    const double e = *(const double *)eccentricity;
    const double x = (1 - e) / 2, speed = sqrt((1 + e) / (1 - e)) / 2;
    const known_body pair[] = {{0.5, {-x}, {0, -speed}}, {0.5, {x}, {0, speed}}};
    return copy_bodies(call, pair, out);
}

pentad_status pentad_nbody_make_kepler(pentad_context *ctx, double eccentricity,
                                       const pentad_array *positions,
                                       const pentad_array *velocities, const pentad_array *masses)
{
    static const nbody_model kepler = {"Kepler's problem", 2, true, place_binary};
    if (!(eccentricity >= 0 && eccentricity < 1))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "eccentricity is %g; use from 0 to below 1",
                           eccentricity);
    return pentad_nbody_make(ctx, &kepler, &eccentricity, positions, velocities, masses, NULL);
}
