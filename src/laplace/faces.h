/*
 * The finite volumes: what conducts across each face of a cell. Conductances are in units that make
 * the largest link about 1, so that float32 holds them at any scale of length or conductivity.
 */
#ifndef PENTAD_LAPLACE_FACES_H
#define PENTAD_LAPLACE_FACES_H

#include <pentad/laplace.h>

#include "multigrid/step.h"

/* A caller's numbers, where the kernels can read them. */
typedef struct numbers {
    const void *data; /* Of uint8, float32 or float64. NULL for the constant. */
    pentad_type type;
    double constant;
} numbers;

PENTAD_INLINE double number_at(const numbers *from, int32_t index)
{
    if (!from->data) return from->constant;
    if (from->type == PENTAD_FLOAT64) return ((const double *)from->data)[index];
    if (from->type == PENTAD_FLOAT32) return ((const float *)from->data)[index];
    return ((const uint8_t *)from->data)[index];
}

/* A cell's kind. One on the border is free, and has a face on a side or on a fixed cell. */
enum { CELL_CONDUCTS = 1, CELL_FIXED = 2, CELL_BORDER = 4 };

typedef struct medium {
    lattice box;
    pentad_laplace_fixed_rule fixed_rule;
    pentad_laplace_condition sides[PENTAD_LAPLACE_SIDES];
    uint8_t *kind;
    double *conductivity; /* Over the largest. NULL if that is 1 in all that conduct. */
    numbers transfer[PENTAD_LAPLACE_SIDES];

    double most_conductivity;
    double shape[3];        /* Area over length, for each axis, over the largest of them. */
    double volume, area[3]; /* Over that largest too. */
} medium;

typedef struct loading {
    numbers source, fixed, sides[PENTAD_LAPLACE_SIDES];
} loading;

PENTAD_INLINE bool is_free_kind(int kind)
{
    return (kind & (CELL_CONDUCTS | CELL_FIXED)) == CELL_CONDUCTS;
}

PENTAD_INLINE bool is_free(const medium *body, int32_t cell)
{
    return is_free_kind(body->kind[cell]);
}

PENTAD_INLINE double conductivity_at(const medium *body, int32_t cell)
{
    if (!(body->kind[cell] & CELL_CONDUCTS)) return 0;
    return body->conductivity ? body->conductivity[cell] : 1;
}

/* The cell across a face, or -1 where the box ends. */
PENTAD_INLINE int32_t neighbor_of(const medium *body, place at, int side)
{
    const bool ends =
        is_on_side(&body->box, at, side) && body->sides[side] != PENTAD_LAPLACE_CONDITION_PERIODIC;
    return ends ? -1 : cell_beyond(&body->box, at, side);
}

/* Where a cell's face is among those of a side. */
PENTAD_INLINE int32_t index_on_side(const lattice *box, place at, int side)
{
    if (side / 2 == 0) return at.z * box->extent[1] + at.y;
    return (side / 2 == 1 ? at.z : at.y) * box->extent[0] + at.x;
}

/* From the centre of a free cell to that of another cell, by the harmonic mean. */
PENTAD_INLINE double conductance_between(const medium *body, int32_t cell, int32_t other, int axis)
{
    const double near = conductivity_at(body, cell), far = conductivity_at(body, other);
    return body->shape[axis] * (near == far ? near : 2 * near * far / (near + far));
}

PENTAD_INLINE double side_conductance(const medium *body, place at, int side)
{
    const double whole_cell = body->shape[side / 2] * conductivity_at(body, at.index);
    if (body->sides[side] == PENTAD_LAPLACE_CONDITION_DIRICHLET) return 2 * whole_cell;
    if (body->sides[side] == PENTAD_LAPLACE_CONDITION_GHOST) return whole_cell;
    if (body->sides[side] != PENTAD_LAPLACE_CONDITION_ROBIN) return 0;
    const double transfer = number_at(&body->transfer[side], index_on_side(&body->box, at, side));
    const double film = transfer / body->most_conductivity * body->area[side / 2];
    return film > 0 ? 1 / (0.5 / whole_cell + 1 / film) : 0;
}

/* A face of a free cell either links it to another, or holds it towards a given value. */
typedef struct face {
    int32_t beyond; /* As neighbor_of(). */
    bool is_link;
    double conductance;
} face;

PENTAD_INLINE face face_of(const medium *body, place at, int side)
{
    face found = {neighbor_of(body, at, side), false, 0};
    if (found.beyond < 0) {
        found.conductance = side_conductance(body, at, side);
        return found;
    }
    const int kind = body->kind[found.beyond];
    found.is_link = is_free_kind(kind);
    if (kind & CELL_FIXED && body->fixed_rule == PENTAD_LAPLACE_FIXED_RULE_SURFACE)
        found.conductance = 2 * body->shape[side / 2] * conductivity_at(body, at.index);
    else if (kind & CELL_CONDUCTS && found.beyond != at.index)
        found.conductance = conductance_between(body, at.index, found.beyond, side / 2);
    return found;
}

/* What a load puts on a face that is no link. */
typedef struct face_load {
    double held, inflow;
} face_load;

PENTAD_INLINE face_load load_on(const medium *body, const loading *load, place at, int side,
                                int32_t beyond)
{
    face_load found = {0, 0};
    if (beyond >= 0) {
        if (body->kind[beyond] & CELL_FIXED) found.held = number_at(&load->fixed, beyond);
        return found;
    }
    const double value = number_at(&load->sides[side], index_on_side(&body->box, at, side));
    if (body->sides[side] == PENTAD_LAPLACE_CONDITION_NEUMANN)
        found.inflow = value / body->most_conductivity * body->area[side / 2];
    else
        found.held = value;
    return found;
}

/* ---- Values that cannot be used ---- */

enum {
    FAULT_CONDUCTIVITY,
    FAULT_FIXED_VALUE,
    FAULT_NOT_FIXED,
    FAULT_SOURCE,
    FAULT_TRANSFER, /* These three have one for each side. */
    FAULT_SIDE_VALUE = FAULT_TRANSFER + PENTAD_LAPLACE_SIDES,
    FAULT_SHORT = FAULT_SIDE_VALUE + PENTAD_LAPLACE_SIDES,
    FAULT_WEAK_LINK = FAULT_SHORT + PENTAD_LAPLACE_SIDES,
    FAULT_WEAK_GROUND,
    FAULT_OVERFLOW,
    FAULT_IMBALANCE,
    CELL_FAULTS
};

/* Which maximum of a tally holds the earliest fault, negated. */
enum { FIRST_FAULT = 0 };

PENTAD_INLINE void note_fault(tally *found, int32_t cell, int kind)
{
    keep_most(&found->most[FIRST_FAULT], -((double)cell * CELL_FAULTS + kind));
}

PENTAD_INLINE void check_transfer(const medium *body, place at, int side, tally *found)
{
    const double transfer = number_at(&body->transfer[side], index_on_side(&body->box, at, side));
    if (!(transfer >= 0 && transfer < INFINITY)) note_fault(found, at.index, FAULT_TRANSFER + side);
}

PENTAD_INLINE void check_side_value(const medium *body, const loading *load, place at, int side,
                                    tally *found)
{
    if (!isfinite(number_at(&load->sides[side], index_on_side(&body->box, at, side))))
        note_fault(found, at.index, FAULT_SIDE_VALUE + side);
}

#endif
