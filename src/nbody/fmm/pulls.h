/* Forces on bodies, one in each lane, for the CPU and the GPU: pairs, results and their errors. */
#ifndef PENTAD_NBODY_FMM_PULLS_H
#define PENTAD_NBODY_FMM_PULLS_H

#include "nbody/fmm/opening.h"

typedef struct pulled {
    lanes position[3], size2;
    lanes sums[NBODY_COMPONENTS];
} pulled;

/* A massless body may lie on any other, so as a source it is moved out of the way. */
PENTAD_INLINE fmm_body as_source(fmm_body body)
{
    if (body.mass == 0) body.position[0] = FAR_AWAY;
    return body;
}

/* If `may_be_self`, the lanes in `is_self` get nothing. */
PENTAD_INLINE void add_pull_unless(nbody_law law, const fmm_body *source, real source_size2,
                                   pulled *target, bool may_be_self, lane_mask is_self)
{
    const lanes size2 = law == NBODY_PLUMMER ? LANES(splat)(source_size2)
                                             : LANES(max)(target->size2, LANES(splat)(source_size2));
    lanes offset[3], r2 = law == NBODY_SPLINE ? LANES(splat)(SMALLEST_REAL) : size2;
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] = source->position[axis] - target->position[axis];
        r2 = LANES(madd)(offset[axis], offset[axis], r2);
    }
    const lanes inverse = LANES(inverse_root)(r2);
    lanes depth = source->mass * inverse, pull = depth * (inverse * inverse);
    if (law == NBODY_SPLINE && ANY_LANE(r2 < size2)) {
        const LANES(pair) pair = LANES(spline)(r2, size2);
        depth = source->mass * pair.depth;
        pull = source->mass * pair.pull;
    }
    if (may_be_self) {
        depth = LANES(select)(is_self, LANES(splat)(0), depth);
        pull = LANES(select)(is_self, LANES(splat)(0), pull);
    }
    for (int axis = 0; axis < 3; axis++)
        target->sums[axis] = LANES(madd)(pull, offset[axis], target->sums[axis]);
    target->sums[NBODY_POTENTIAL] += depth;
}

PENTAD_INLINE void add_pull(nbody_law law, const fmm_body *source, real source_size2, pulled *target)
{
    add_pull_unless(law, source, source_size2, target, false, LANES(splat)(0) != 0);
}

/* Of a cell that is CELL_IS_MIDDLE. */
PENTAD_INLINE void add_middle_pull(const fmm_cells *all, const fmm_walker *leaf, int32_t index,
                                   pulled *target)
{
    const fmm_cell cell = all->cells[index];
    const fmm_moments moments = all->moments[index];
    const cell_lanes cells = in_every_lane(&cell);
    far_cell far;
    place_far_cell(leaf, &cells, target->position, &far);
    UNROLLED_FULLY for (int k = 0; k < MOMENTS; k++) far.moments[k] = LANES(splat)(moments.terms[k]);
    add_cell_forces(&far, target->sums);
}

/* ---- Results ---- */

PENTAD_INLINE void store_result(const fmm_cells *all, int64_t slot, const fmm_sums *sums)
{
    const fmm_tree *tree = &all->tree;
    const int64_t body = tree->sorting.items.values[slot];
    const double wide[] = {sums->of[0], sums->of[1], sums->of[2], sums->of[3]};
    if (!(FMM_BITS == 32 ? nbody_store_scaled(&tree->field, tree->scales, body, wide)
                         : nbody_store(&tree->field, body, wide)))
        fmm_raise(&tree->counters->attempt.failed, ~(uint64_t)body);
}

/* The search is slow, and after float32 there is float64 to try first. */
PENTAD_INLINE void explain_failure(const fmm_tree *tree)
{
    fmm_attempt_counters *attempt = &tree->counters->attempt;
    if (FMM_BITS == 64 && attempt->failed != 0)
        attempt->fault = nbody_force_fault(&tree->field, (int64_t)~attempt->failed);
}

/* ---- The sample ---- */

/* One from each equal stretch of the curve, at no fixed place in it, which a lattice could match. */
PENTAD_INLINE int32_t sample_slot(const fmm_cells *all, int sample)
{
    const uint32_t golden_fraction = (uint32_t)(sample + 1) * 0x9E3779B9U;
    const int64_t place = (int64_t)sample << 16 | golden_fraction >> 16;
    return (int32_t)((place * all->tree.sorting.count >> 16) / FMM_SAMPLES);
}

PENTAD_INLINE int32_t sample_part_start(const fmm_cells *all, int64_t part)
{
    return (int32_t)(part * all->tree.sorting.count / SAMPLE_PARTS);
}

/* In units of the tolerance. A body whose pulls cancel could otherwise outweigh all the others. */
#define LARGEST_OWN_ERROR 8.0

PENTAD_INLINE fmm_errors errors_of_sample(const fmm_cells *all, int sample)
{
    const fmm_sums found = all->sums[sample_slot(all, sample)];
    double exact[3] = {0};
    for (int part = 0; part < SAMPLE_PARTS; part++)
        for (int axis = 0; axis < 3; axis++) exact[axis] += all->sample_sums[part][sample][axis];

    fmm_errors errors = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        errors.error = hypot(errors.error, found.of[axis] - exact[axis]);
        errors.exact = hypot(errors.exact, exact[axis]);
    }
    if (errors.error > 0)
        errors.own = fmin(errors.error / errors.exact, LARGEST_OWN_ERROR * all->tree.tolerance);
    return errors;
}

PENTAD_INLINE fmm_errors join_errors(fmm_errors a, fmm_errors b)
{
    const fmm_errors both = {hypot(a.error, b.error), hypot(a.exact, b.exact), hypot(a.own, b.own)};
    return both;
}

#endif
