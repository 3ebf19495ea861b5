/* Forces on bodies, one in each lane, for the CPU and the GPU. */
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
    const lanes size2 = law == NBODY_PLUMMER
                            ? LANES(splat)(source_size2)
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

PENTAD_INLINE void add_pull(nbody_law law, const fmm_body *source, real source_size2,
                            pulled *target)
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
    FOR_EACH_TERM (k, 0, MOMENTS) far.moments[k] = LANES(splat)(moments.terms[k]);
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
        fail_slot(all, slot);
}

#endif
