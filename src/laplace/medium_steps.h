/* From a domain's arrays to the kinds of its cells, and from those to the matrix. */
#ifndef PENTAD_LAPLACE_MEDIUM_STEPS_H
#define PENTAD_LAPLACE_MEDIUM_STEPS_H

#include "laplace/faces.h"
#include "multigrid/descent_steps.h"

/*
 * Of the largest link. Behind weaker links, the cycle moves an island more by float32's rounding
 * than by its residual. Behind a weaker ground, float32 has no room for the answer.
 */
#define WEAKEST_LINK 0.99e-12
#define WEAKEST_LONG_LINK 0.99e-14 /* Long cells weaken one axis only, which does less harm. */
#define WEAKEST_GROUND 0.99e-30

typedef struct surveying {
    medium body;
    numbers conductivity, fixed;
} surveying;

enum { FREE_CELLS, FIXED_CELLS, BARRIER_CELLS, SURVEY_SUMS };

enum { MOST_CONDUCTIVITY = FIRST_FAULT + 1, NEGATED_LEAST_CONDUCTIVITY, SURVEY_MAXIMA };

PENTAD_INLINE void survey_cell(const surveying *given, place at, tally *found)
{
    const double k = number_at(&given->conductivity, at.index);
    const bool is_fixed = !isnan(number_at(&given->fixed, at.index));
    const bool is_electrode =
        is_fixed && given->body.fixed_rule == PENTAD_LAPLACE_FIXED_RULE_SURFACE;
    const bool conducts = k > 0 && !is_electrode;
    given->body.kind[at.index] =
        (uint8_t)((conducts ? CELL_CONDUCTS : 0) | (is_fixed ? CELL_FIXED : 0));

    if (!(k >= 0 && k < INFINITY)) note_fault(found, at.index, FAULT_CONDUCTIVITY);
    found->sum[FREE_CELLS] += conducts && !is_fixed;
    found->sum[FIXED_CELLS] += is_fixed;
    found->sum[BARRIER_CELLS] += !conducts && !is_electrode;
    if (!conducts) return;
    keep_most(&found->most[MOST_CONDUCTIVITY], k);
    keep_most(&found->most[NEGATED_LEAST_CONDUCTIVITY], -k);
}

/* Sums them too. A ratio that underflows is kept above 0, to be refused as too weak. */
PENTAD_INLINE void scale_conductivity(const surveying *given, place at, tally *found)
{
    const medium *body = &given->body;
    double ratio = 0;
    if (body->kind[at.index] & CELL_CONDUCTS) {
        ratio = number_at(&given->conductivity, at.index) / body->most_conductivity;
        keep_most(&ratio, 1e-100);
    }
    body->conductivity[at.index] = ratio;
    found->sum[0] += ratio;
}

typedef struct assembling {
    medium body;
    equations system;
} assembling;

PENTAD_INLINE void store_weight(float *rounded, float *rest, int32_t cell, double weight)
{
    rounded[cell] = (float)weight;
    if (rest) rest[cell] = (float)(weight - (float)weight);
}

PENTAD_INLINE bool is_on_border(const medium *body, place at)
{
    FOR_SIDES (side, &body->box)
        if (is_on_side(&body->box, at, side)) return true;
    int kinds = 0;
    FOR_AXES (axis, &body->box)
        kinds |= body->kind[at.index - body->box.stride[axis]] |
                 body->kind[at.index + body->box.stride[axis]];
    return kinds & CELL_FIXED;
}

/* Also marks the border, with a bit that the neighbours do not look at. Counts the held cells. */
PENTAD_INLINE void assemble_cell(const assembling *given, place at, tally *found)
{
    const medium *body = &given->body;
    const equations *system = &given->system;
    const bool is_live = is_free(body, at.index);
    FOR_AXES (axis, &body->box) {
        const int32_t next = neighbor_of(body, at, 2 * axis + 1);
        const bool is_link = is_live && next >= 0 && next != at.index && is_free(body, next);
        const double weight = is_link ? conductance_between(body, at.index, next, axis) : 0;
        if (is_link && (weight < WEAKEST_LINK * body->shape[axis] || weight < WEAKEST_LONG_LINK))
            note_fault(found, at.index, FAULT_WEAK_LINK);
        store_weight(system->grid.forward[axis], system->forward_rest[axis], at.index, weight);
    }

    double ground = 0;
    if (is_live && is_on_border(body, at)) {
        body->kind[at.index] |= CELL_BORDER;
        for (int side = 0; side < 2 * body->box.axes; side++) {
            const face across = face_of(body, at, side);
            if (across.beyond < 0) check_transfer(body, at, side, found);
            if (!across.is_link) ground += across.conductance;
        }
        if (ground > 0 && ground < WEAKEST_GROUND) note_fault(found, at.index, FAULT_WEAK_GROUND);
        found->sum[0] += ground > 0;
    }
    store_weight(system->grid.ground, system->ground_rest, at.index, ground);
}

#endif
