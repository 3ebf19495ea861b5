/* The passes that build the cells, from the bodies up, for the CPU and the GPU. */
#ifndef PENTAD_NBODY_FMM_BUILDING_H
#define PENTAD_NBODY_FMM_BUILDING_H

#include "nbody/fmm/cells.h"

/* ---- Bodies ---- */

PENTAD_INLINE void pack_body(const fmm_cells *all, int64_t slot)
{
    const nbody_field *field = &all->tree.field;
    const nbody_scales scales = all->tree.scales;
    const int64_t body = all->tree.sorting.items.values[slot];
    fmm_body packed;
    for (int axis = 0; axis < 3; axis++)
        packed.position[axis] = (real)(nbody_coordinate(field, body, axis) * scales.length);
    packed.mass = (real)(nbody_mass(field, body) * scales.mass);
    all->bodies[slot] = packed;
    if (has_sizes(all)) all->sizes2[slot] = (real)nbody_scaled_size_squared(field, scales, body);
}

/* ---- Boxes and balls ---- */

PENTAD_INLINE fmm_box empty_box(void)
{
    const fmm_box box = {{FAR_AWAY, FAR_AWAY, FAR_AWAY}, {-FAR_AWAY, -FAR_AWAY, -FAR_AWAY}};
    return box;
}

PENTAD_INLINE void widen_box(fmm_box *box, const real low[3], const real high[3])
{
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = real_min(box->low[axis], low[axis]);
        box->high[axis] = SCALAR(max)(box->high[axis], high[axis]);
    }
}

PENTAD_INLINE real farthest_corner(const fmm_box *box, const real from[3])
{
    real sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        const real side = SCALAR(max)(box->high[axis] - from[axis], from[axis] - box->low[axis]);
        sum += side * side;
    }
    return REAL_SQRT(sum);
}

PENTAD_INLINE real farthest_body(const fmm_cells *all, const fmm_target *among, const real from[3])
{
    real distance2 = 0;
    for (int32_t k = 0; k < among->count; k++) {
        const fmm_body body = all->bodies[among->first + k];
        distance2 = SCALAR(max)(distance2, distance_squared(body.position, from));
    }
    return REAL_SQRT(distance2);
}

PENTAD_INLINE void centre_in(const fmm_box *box, fmm_target *target)
{
    for (int axis = 0; axis < 3; axis++)
        target->centre[axis] = (box->low[axis] + box->high[axis]) / 2;
}

PENTAD_INLINE fmm_target target_around_slots(const fmm_cells *all, int32_t first, int32_t end)
{
    fmm_target target = {{0}, 0, INFINITY, 0, first, end - first};
    fmm_box box = empty_box();
    for (int32_t slot = first; slot < end; slot++) {
        const fmm_body body = all->bodies[slot];
        widen_box(&box, body.position, body.position);
        target.least_size2 = real_min(target.least_size2, size2_of(all, slot));
        target.most_size2 = SCALAR(max)(target.most_size2, size2_of(all, slot));
    }
    centre_in(&box, &target);
    target.radius = farthest_body(all, &target, target.centre);
    return target;
}

PENTAD_INLINE fmm_target target_around_leaves(const fmm_cells *all, int32_t first, int32_t end)
{
    const int32_t *starts = all->tree.leaf_starts;
    fmm_target target = {{0}, 0, INFINITY, 0, starts[first], starts[end] - starts[first]};
    fmm_box box = empty_box();
    for (int32_t k = first; k < end; k++) {
        const fmm_target leaf = all->leaves[k];
        widen_box(&box, leaf.centre, leaf.centre);
        target.least_size2 = real_min(target.least_size2, leaf.least_size2);
        target.most_size2 = SCALAR(max)(target.most_size2, leaf.most_size2);
    }
    centre_in(&box, &target);
    for (int32_t k = first; k < end; k++) {
        const fmm_target leaf = all->leaves[k];
        if (REAL_SQRT(distance_squared(leaf.centre, target.centre)) + leaf.radius > target.radius)
            target.radius = SCALAR(max)(target.radius, farthest_body(all, &leaf, target.centre));
    }
    return target;
}

/* ---- Cells ---- */

PENTAD_INLINE fmm_cell massless_cell(const real centre[3], int32_t first_leaf, int32_t last_leaf)
{
    const fmm_cell cell = {
        {centre[0], centre[1], centre[2]}, 0, 0, 0, INFINITY, 0, first_leaf, last_leaf, 0, 0};
    return cell;
}

PENTAD_INLINE real fourth_root(real x)
{
    return REAL_SQRT(REAL_SQRT(x));
}

PENTAD_INLINE void build_leaf(const fmm_cells *all, int32_t leaf)
{
    const int32_t first = all->tree.leaf_starts[leaf], end = all->tree.leaf_starts[leaf + 1];
    const fmm_target target = all->leaves[leaf] = target_around_slots(all, first, end);
    fmm_cell cell = massless_cell(target.centre, leaf, leaf);
    fmm_box box = empty_box();
    real dipole[3] = {0};
    for (int32_t slot = first; slot < end; slot++) {
        const fmm_body body = all->bodies[slot];
        if (body.mass == 0) continue;
        widen_box(&box, body.position, body.position);
        cell.mass += body.mass;
        for (int axis = 0; axis < 3; axis++)
            dipole[axis] += body.mass * (body.position[axis] - target.centre[axis]);
        cell.least_size2 = real_min(cell.least_size2, size2_of(all, slot));
        cell.most_size2 = SCALAR(max)(cell.most_size2, size2_of(all, slot));
    }
    for (int axis = 0; axis < 3; axis++)
        cell.centre[axis] += dipole[axis] * inverse_or_zero(cell.mass);

    real radius2 = 0, mean_r4 = 0;
    for (int32_t slot = first; slot < end; slot++) {
        const fmm_body body = all->bodies[slot];
        if (body.mass > 0)
            radius2 = SCALAR(max)(radius2, distance_squared(body.position, cell.centre));
    }
    cell.radius = REAL_SQRT(radius2);

    const real unit = inverse_or_zero(cell.radius);
    fmm_moments moments = {{0}};
    for (int32_t slot = first; slot < end; slot++) {
        const fmm_body body = all->bodies[slot];
        if (body.mass == 0) continue;
        real u[3];
        for (int axis = 0; axis < 3; axis++)
            u[axis] = (cell.centre[axis] - body.position[axis]) * unit;
        add_body_moments(&moments, body.mass, u);
        const real u2 = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
        mean_r4 += body.mass * u2 * u2;
    }
    cell.spread = cell.radius * fourth_root(mean_r4 * inverse_or_zero(cell.mass));
    all->cells[2 * leaf] = cell;
    all->moments[2 * leaf] = moments;
    all->boxes[2 * leaf] = box;
}

PENTAD_INLINE fmm_cell merge_cells(const fmm_cells *all, int32_t parent, int32_t left,
                                   int32_t right)
{
    const fmm_cell children[] = {all->cells[left], all->cells[right]};
    fmm_cell cell =
        massless_cell(children[0].centre, children[0].first_leaf, children[1].last_leaf);
    cell.left = left;
    cell.right = right;
    cell.mass = children[0].mass + children[1].mass;
    cell.least_size2 = real_min(children[0].least_size2, children[1].least_size2);
    cell.most_size2 = SCALAR(max)(children[0].most_size2, children[1].most_size2);

    /* From the heavier, whose centre then suffers no rounding if the other is massless. */
    const bool is_left_heavier = children[0].mass >= children[1].mass;
    const real share = real_min(children[0].mass, children[1].mass) * inverse_or_zero(cell.mass);
    for (int axis = 0; axis < 3; axis++) {
        const real a = children[0].centre[axis], b = children[1].centre[axis];
        cell.centre[axis] = is_left_heavier ? a + share * (b - a) : b + share * (a - b);
    }

    fmm_box box = all->boxes[left];
    widen_box(&box, all->boxes[right].low, all->boxes[right].high);
    for (int k = 0; k < 2; k++)
        if (children[k].mass > 0)
            cell.radius = SCALAR(max)(
                cell.radius,
                children[k].radius + REAL_SQRT(distance_squared(children[k].centre, cell.centre)));
    cell.radius = real_min(cell.radius, farthest_corner(&box, cell.centre));

    const real unit = inverse_or_zero(cell.radius);
    fmm_moments moments = {{0}};
    real mean_r4 = 0;
    for (int k = 0; k < 2; k++) {
        const fmm_cell child = k == 0 ? children[0] : children[1];
        if (child.mass == 0) continue;
        real u[3];
        for (int axis = 0; axis < 3; axis++)
            u[axis] = (cell.centre[axis] - child.centre[axis]) * unit;
        add_child_moments(&moments, all->moments[k == 0 ? left : right], child.radius * unit, u);

        /* As if the child were a spherical shell. */
        const real u2 = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
        const real s2 = child.spread * unit * (child.spread * unit);
        mean_r4 += child.mass * (u2 * u2 + (real)10 / 3 * u2 * s2 + s2 * s2);
    }
    cell.spread = cell.radius * real_min(fourth_root(mean_r4 * inverse_or_zero(cell.mass)), 1);
    all->cells[parent] = cell;
    all->moments[parent] = moments;
    all->boxes[parent] = box;
    return cell;
}

PENTAD_INLINE bool fits_group(const fmm_tree *tree, int32_t first_leaf, int32_t last_leaf)
{
    return tree->leaf_starts[last_leaf + 1] - tree->leaf_starts[first_leaf] <= tree->group_size;
}

PENTAD_INLINE void mark_if_group(const fmm_cells *all, int32_t first_leaf, int32_t last_leaf)
{
    if (!fits_group(&all->tree, first_leaf, last_leaf)) return;
    all->group_ends[first_leaf] = last_leaf + 1;
    all->group_list[fmm_add(&all->tree.counters->cells.groups, 1)] = first_leaf;
}

/*
 * Builds a leaf and climbs from it. A cell's parent splits at the deeper of its two boundaries, and
 * is built by whichever child's thread comes second, to the same bits either way.
 */
PENTAD_INLINE void build_from_leaf(const fmm_cells *all, int64_t leaf)
{
    const fmm_tree *tree = &all->tree;
    int32_t first = (int32_t)leaf, last = first, index = 2 * first;
    build_leaf(all, first);
    while (first > 0 || last < tree->leaf_count - 1) {
        const bool is_left =
            tree->depths[tree->leaf_starts[last + 1]] > tree->depths[tree->leaf_starts[first]];
        const int32_t split = is_left ? last : first - 1;
        const int32_t sibling = fmm_exchange(&all->arrivals[split], index + 1) - 1;
        if (sibling < 0) return;

        const fmm_cell parent =
            merge_cells(all, 2 * split + 1, is_left ? index : sibling, is_left ? sibling : index);
        index = 2 * split + 1;
        first = parent.first_leaf;
        last = parent.last_leaf;
        if (fits_group(tree, first, last)) continue;
        mark_if_group(all, first, split);
        mark_if_group(all, split + 1, last);
    }
    mark_if_group(all, first, last);
    tree->counters->cells.root = index;
}

#endif
