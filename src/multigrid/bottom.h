/*
 * The last level is solved by its dense inverse, which Gauss-Jordan sweeps form without a single
 * subtraction: each pivot is summed from its node's remaining links and ground, as in the method of
 * Grassmann, Taksar and Heyman. So any contrast is safe, and the last pivot of a region that floats
 * is exactly 0. That node is then held at 0.
 */
#ifndef PENTAD_MULTIGRID_BOTTOM_H
#define PENTAD_MULTIGRID_BOTTOM_H

#include "multigrid/level.h"
#include "multigrid/step.h"

/* At first the weights between nodes, with their grounds in column `order`. */
typedef struct dense_matrix {
    double *entries;
    int32_t order, pitch; /* Multiples of SLICE. */
} dense_matrix;

PENTAD_INLINE double *row_of(const dense_matrix *matrix, int32_t row)
{
    return matrix->entries + (int64_t)row * matrix->pitch;
}

typedef struct spreading {
    level net;
    dense_matrix zeroed;
} spreading;

PENTAD_INLINE void spread_node(const spreading *given, place at, NO_TALLY)
{
    double *row = row_of(&given->zeroed, at.index);
    row[given->zeroed.order] = given->net.ground[at.index];
    WITH_EACH_EDGE(link, &given->net, at, row[link.to] += link.weight);
}

#endif
