/*
 * A problem read as a resistor network, one face at a time, for the verify calls and for
 * surveying a line. It stores no matrix and shares no code with the solver.
 */
#ifndef PENTAD_LAPLACE_PLAIN_NETWORK_H
#define PENTAD_LAPLACE_PLAIN_NETWORK_H

#include <math.h>

#include "core/call.h"
#include "laplace/problem.h"

/* Its range holds the square of any current, so nothing is scaled, and its sums round less. */
typedef long double wide;

typedef struct plain_values {
    double constant;
    const double *array;
} plain_values;

typedef struct plain_network {
    const pentad_laplace_domain *domain;
    int sides;
    int64_t cells, extent[3], stride[3];
    wide volume, area[3], area_over_length[3];
    plain_values conductivity, source;
    plain_values fixed_marks, fixed_values;
    plain_values transfer[PENTAD_LAPLACE_SIDES], side_values[PENTAD_LAPLACE_SIDES];
} plain_network;

/* What lies beyond one face of a free cell. */
typedef struct plain_face {
    int64_t neighbor; /* A free cell, or -1. */
    double held;      /* Without one, the value at the far end of the conductance. */
    wide conductance, inflow;
} plain_face;

/* Brings the arrays to the host for the length of the call, and refuses bad values in them. */
plain_network pentad_plain_network(pentad_call *call, const pentad_laplace_domain *domain,
                                   const pentad_laplace_load *load);

/* Work space for pentad_plain_flood(), with no cell seen yet. */
typedef struct plain_flood {
    bool *seen;
    int32_t *region;
} plain_flood;

plain_flood pentad_plain_flood_begin(pentad_call *call, const plain_network *net);

/* Lists in `region` the free cells that are joined to `first`, marks them seen and counts them. */
int64_t pentad_plain_flood(const plain_network *net, int64_t first, const plain_flood *flood);

static inline double plain_value(const plain_values *values, int64_t index)
{
    return values->array ? values->array[index] : values->constant;
}

static inline bool plain_is_fixed(const plain_network *net, int64_t cell)
{
    return !isnan(plain_value(&net->fixed_marks, cell));
}

static inline bool plain_is_free(const plain_network *net, int64_t cell)
{
    return !plain_is_fixed(net, cell) && plain_value(&net->conductivity, cell) > 0;
}

static inline int64_t plain_position(const plain_network *net, int64_t cell, int axis)
{
    return (uint32_t)cell / (uint32_t)net->stride[axis] % (uint32_t)net->extent[axis];
}

static inline bool plain_is_on_side(const plain_network *net, int64_t cell, int side)
{
    return plain_position(net, cell, side / 2) == (side % 2 ? net->extent[side / 2] - 1 : 0);
}

/* Where a cell's face is among those of a side across `axis`. */
static inline int64_t plain_face_index(const plain_network *net, int64_t cell, int axis)
{
    const int64_t stride = net->stride[axis];
    return cell / (stride * net->extent[axis]) * stride + cell % stride;
}

static inline plain_face plain_outer_face(const plain_network *net, int64_t cell, int side)
{
    const int axis = side / 2;
    const int64_t index = plain_face_index(net, cell, axis);
    const wide whole_cell = net->area_over_length[axis] * plain_value(&net->conductivity, cell);
    const double value = plain_value(&net->side_values[side], index);
    const wide film = net->area[axis] * plain_value(&net->transfer[side], index);
    switch (net->domain->sides[side]) {
    case PENTAD_LAPLACE_CONDITION_DIRICHLET: return (plain_face){-1, value, 2 * whole_cell, 0};
    case PENTAD_LAPLACE_CONDITION_GHOST: return (plain_face){-1, value, whole_cell, 0};
    case PENTAD_LAPLACE_CONDITION_ROBIN:
        return (plain_face){-1, value, 2 * whole_cell * film / (2 * whole_cell + film), 0};
    case PENTAD_LAPLACE_CONDITION_NEUMANN: return (plain_face){-1, 0, 0, net->area[axis] * value};
    default: return (plain_face){-1, 0, 0, 0};
    }
}

/* The cell across a face, or -1 if that is outside the box. */
PENTAD_INLINE int64_t plain_cell_beyond(const plain_network *net, int64_t cell, int side)
{
    const int axis = side / 2;
    const int64_t step = side % 2 ? net->stride[axis] : -net->stride[axis];
    if (!plain_is_on_side(net, cell, side)) return cell + step;
    if (net->domain->sides[side] != PENTAD_LAPLACE_CONDITION_PERIODIC) return -1;
    return cell + step * (1 - net->extent[axis]);
}

PENTAD_INLINE plain_face plain_face_of(const plain_network *net, int64_t cell, int side)
{
    const int axis = side / 2;
    const int64_t other = plain_cell_beyond(net, cell, side);
    if (other < 0) return plain_outer_face(net, cell, side);
    const bool is_fixed = plain_is_fixed(net, other);
    const double near = plain_value(&net->conductivity, cell);
    const double far = plain_value(&net->conductivity, other);

    wide k = near;
    if (is_fixed && net->domain->fixed_rule == PENTAD_LAPLACE_FIXED_RULE_SURFACE)
        k *= 2;
    else if (far != near)
        k *= 2 * (wide)far / (k + far);
    return (plain_face){.neighbor = is_fixed || far == 0 ? -1 : other,
                        .held = is_fixed ? plain_value(&net->fixed_values, other) : 0,
                        .conductance = net->area_over_length[axis] * k};
}

#endif
