/* From a load to the right-hand side, and from a solution to what the caller wants of it. */
#ifndef PENTAD_LAPLACE_LOAD_STEPS_H
#define PENTAD_LAPLACE_LOAD_STEPS_H

#include "laplace/faces.h"
#include "multigrid/descent_steps.h"

typedef struct results {
    void *data;
    pentad_type type; /* float32 or float64. */
} results;

PENTAD_INLINE void store_result(const results *to, int64_t index, double value)
{
    if (to->type == PENTAD_FLOAT32)
        ((float *)to->data)[index] = (float)value;
    else
        ((double *)to->data)[index] = value;
}

typedef struct solving {
    medium body;
    loading load;
    equations system;
    double
        *sizes; /* If not NULL, gets the sum of the magnitudes of each cell's source and inflows. */
    numbers guess;
    int ramp_axis; /* Unless it is -1, the guess falls from 1 to 0 along it. */
    double scale;  /* Keeps squares in range. */
    results out;
} solving;

/* ---- Before ---- */

PENTAD_INLINE void check_fixed(const medium *body, const loading *load, place at, tally *found)
{
    if (!load->fixed.data) return;
    const double value = number_at(&load->fixed, at.index);
    if (!(body->kind[at.index] & CELL_FIXED)) {
        if (!isnan(value)) note_fault(found, at.index, FAULT_NOT_FIXED);
        return;
    }
    if (!isfinite(value)) note_fault(found, at.index, FAULT_FIXED_VALUE);
    for (int axis = 0;
         body->fixed_rule == PENTAD_LAPLACE_FIXED_RULE_SURFACE && axis < body->box.axes; axis++) {
        const int32_t next = neighbor_of(body, at, 2 * axis + 1);
        if (next < 0 || !(body->kind[next] & CELL_FIXED)) continue;
        const double other = number_at(&load->fixed, next);
        if (other != value && isfinite(other))
            note_fault(found, at.index, FAULT_SHORT + 2 * axis + 1);
    }
}

/* What the border adds to a cell's load, and the magnitude of the inflows in that. */
typedef struct border_load {
    double total, inflows;
} border_load;

PENTAD_INLINE border_load load_border(const medium *body, const loading *load, place at,
                                      tally *found)
{
    border_load sum = {0, 0};
    for (int side = 0; side < 2 * body->box.axes; side++) {
        const face across = face_of(body, at, side);
        if (across.is_link) continue;
        const face_load given = load_on(body, load, at, side, across.beyond);
        if (across.beyond < 0) check_side_value(body, load, at, side, found);
        if (isfinite(given.held)) sum.total += across.conductance * given.held + given.inflow;
        sum.inflows += fabs(given.inflow);
    }
    return sum;
}

enum { LARGEST_LOAD = FIRST_FAULT + 1, LARGEST_SUPPLY, LOAD_MAXIMA };

PENTAD_INLINE void load_cell(const solving *given, place at, tally *found)
{
    const medium *body = &given->body;
    check_fixed(body, &given->load, at, found);
    double load = 0, size = 0;
    if (is_free(body, at.index)) {
        const double source = number_at(&given->load.source, at.index);
        load = (body->most_conductivity == 1 ? source : source / body->most_conductivity) *
               body->volume;
        size = fabs(load);
        if (body->kind[at.index] & CELL_BORDER) {
            const border_load border = load_border(body, &given->load, at, found);
            load += border.total;
            size += border.inflows;
        }
        if (!(fabs(load) < 1e300))
            note_fault(found, at.index, isfinite(source) ? FAULT_OVERFLOW : FAULT_SOURCE);
    }
    given->system.load[at.index] = load;
    if (given->sizes) given->sizes[at.index] = size;
    keep_most(&found->most[LARGEST_LOAD], fabs(load));
    keep_most(&found->most[LARGEST_SUPPLY], size);
}

enum { LOAD_LOAD, LOAD_GROUND, GROUND_GROUND, START_SUMS };

/* Sums the products of the scaled load and the ground, and finds the guess's largest magnitude. */
PENTAD_INLINE void start_cell(const solving *given, place at, tally *found)
{
    const int axis = given->ramp_axis;
    double start = axis < 0 ? number_at(&given->guess, at.index)
                            : 1 - (position_along(at, axis) + 0.5) / given->body.box.extent[axis];
    if (!(fabs(start) < 1e300) || !is_free(&given->body, at.index)) start = 0;
    given->system.u[at.index] = start;
    given->system.direction[at.index] = 0;

    const double load = given->system.load[at.index] * given->scale;
    const double ground = given->system.grid.ground[at.index];
    found->sum[LOAD_LOAD] += load * load;
    found->sum[LOAD_GROUND] += load * ground;
    found->sum[GROUND_GROUND] += ground * ground;
    keep_most(&found->most[0], fabs(start));
}

/* ---- After ---- */

/* Sums the squares of D u, scaled, where D is the diagonal. */
PENTAD_INLINE void sum_diagonal(const solving *given, place at, tally *found)
{
    const level *grid = &given->system.grid;
    double diagonal = grid->ground[at.index];
    FOR_SIDES (side, &grid->box) diagonal += grid_edge(grid, at, side).weight;
    const double product = diagonal * given->system.u[at.index] * given->scale;
    found->sum[0] += product * product;
}

/* The sums before it are the outflows. */
enum { DISSIPATION = PENTAD_LAPLACE_SIDES, FLOW_SUMS };

PENTAD_INLINE void sum_flows(const solving *given, place at, tally *found)
{
    const medium *body = &given->body;
    const equations *system = &given->system;
    if (!is_free(body, at.index)) return;
    const double here = system->u[at.index];
    double dissipation = 0;
    FOR_AXES (axis, &body->box) {
        const double drop =
            (here - system->u[cell_beyond(&body->box, at, 2 * axis + 1)]) * given->scale;
        dissipation +=
            whole_weight(system->grid.forward[axis], system->forward_rest[axis], at.index) * drop *
            drop;
    }
    if (body->kind[at.index] & CELL_BORDER) {
        FOR_SIDES (side, &body->box) {
            const face across = face_of(body, at, side);
            const face_load load = load_on(body, &given->load, at, side, across.beyond);
            const double drop =
                (here - (across.is_link ? system->u[across.beyond] : load.held)) * given->scale;
            if (!across.is_link) dissipation += across.conductance * drop * drop;
            if (is_on_side(&body->box, at, side))
                found->sum[side] += across.conductance * drop - load.inflow * given->scale;
        }
    }
    found->sum[DISSIPATION] += dissipation;
}

PENTAD_INLINE void deliver_cell(const solving *given, place at, NO_TALLY)
{
    const int kind = given->body.kind[at.index];
    const double value = kind & CELL_FIXED      ? number_at(&given->load.fixed, at.index)
                         : kind & CELL_CONDUCTS ? given->system.u[at.index]
                                                : NAN;
    store_result(&given->out, at.index, value);
}

typedef struct differencing {
    medium body;
    loading load;
    numbers u;
    bool wants_field;
    results out;
} differencing;

/* What leaves a free cell through a face. Nothing crosses to a cell that has no value. */
PENTAD_INLINE double outflow_of(const differencing *given, place at, int side, double here)
{
    const face across = face_of(&given->body, at, side);
    const face_load load = load_on(&given->body, &given->load, at, side, across.beyond);
    const double beyond = across.is_link ? number_at(&given->u, across.beyond) : load.held;
    return isnan(beyond) ? 0 : across.conductance * (here - beyond) - load.inflow;
}

PENTAD_INLINE void difference_cell(const differencing *given, place at, tally *found)
{
    const medium *body = &given->body;
    const double here = number_at(&given->u, at.index);
    const bool has_flux = is_free(body, at.index) && !isnan(here);
    check_fixed(body, &given->load, at, found);
    for (int side = 0; has_flux && side < 2 * body->box.axes; side++) {
        if (neighbor_of(body, at, side) >= 0) continue;
        check_transfer(body, at, side, found);
        check_side_value(body, &given->load, at, side, found);
    }
    for (int axis = 0; axis < body->box.axes; axis++) {
        double value = 0;
        if (has_flux) {
            const double across =
                outflow_of(given, at, 2 * axis + 1, here) - outflow_of(given, at, 2 * axis, here);
            value = across / (2 * body->area[axis]);
            value = given->wants_field ? value / conductivity_at(body, at.index)
                                       : value * body->most_conductivity;
        }
        store_result(&given->out, (int64_t)at.index * body->box.axes + axis, value);
    }
}

#endif
