/* The three passes that an iteration of conjugate gradients makes over the finest grid. */
#ifndef PENTAD_MULTIGRID_DESCENT_STEPS_H
#define PENTAD_MULTIGRID_DESCENT_STEPS_H

#include "multigrid/level.h"
#include "multigrid/step.h"

/* The equations in full precision. The grid's `b` holds their residual r, and its `x` the cycle's
 * z. */
typedef struct equations {
    level grid;

    /* What rounding to float32 took from each weight. NULL if it took nothing from any. */
    float *ground_rest, *forward_rest[3];

    double *load, *u;
    float *direction; /* p */
} equations;

PENTAD_INLINE double whole_weight(const float *rounded, const float *rest, int32_t cell)
{
    return rest ? (double)rounded[cell] + rest[cell] : rounded[cell];
}

typedef struct descending {
    equations system;
    double scale;        /* Of r, which keeps it in float32's range. */
    double turn, stride; /* p = z + turn p, and u += stride p. */
} descending;

/* Sums r r. */
PENTAD_INLINE void find_residual(const descending *given, place at, tally *found)
{
    const equations *system = &given->system;
    const level *grid = &system->grid;
    const double here = system->u[at.index];
    double residual =
        system->load[at.index] - whole_weight(grid->ground, system->ground_rest, at.index) * here;
    FOR_SIDES (side, &grid->box) {
        const int32_t to = cell_beyond(&grid->box, at, side);
        residual += (system->u[to] - here) * whole_weight(grid->forward[side / 2],
                                                          system->forward_rest[side / 2],
                                                          side % 2 ? at.index : to);
    }
    residual *= given->scale;
    grid->b[at.index] = (float)residual;
    found->sum[0] += residual * residual;
}

enum { Z_R, P_R, Z_A_Z, Z_A_P, PRODUCTS };

/* Those with A are summed link by link, so that nothing cancels. */
PENTAD_INLINE void find_products(const descending *given, place at, tally *found)
{
    const level *grid = &given->system.grid;
    const float *z = grid->x, *p = given->system.direction;
    const float z_here = z[at.index], p_here = p[at.index];
    const double r = grid->b[at.index], leak = (double)grid->ground[at.index] * z_here;
    double z_a_z = leak * z_here, z_a_p = leak * p_here;
    FOR_AXES (axis, &grid->box) {
        const edge link = grid_edge(grid, at, 2 * axis + 1);
        const double drop = z_here - z[link.to], current = link.weight * drop;
        z_a_z += current * drop;
        z_a_p += current * (p_here - p[link.to]);
    }
    found->sum[Z_R] += r * z_here;
    found->sum[P_R] += r * p_here;
    found->sum[Z_A_Z] += z_a_z;
    found->sum[Z_A_P] += z_a_p;
}

PENTAD_INLINE void advance(const descending *given, place at, NO_TALLY)
{
    const equations *system = &given->system;
    const double direction = system->grid.x[at.index] + given->turn * system->direction[at.index];
    system->direction[at.index] = (float)direction;
    system->u[at.index] += given->stride * direction;
}

#endif
