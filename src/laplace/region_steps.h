/* Regions of free cells that faces join: which reach across a sample, and which float. */
#ifndef PENTAD_LAPLACE_REGION_STEPS_H
#define PENTAD_LAPLACE_REGION_STEPS_H

#include "laplace/faces.h"
#include "multigrid/atomics.h"

typedef struct labelling {
    medium body;
    int32_t *forest;
    int32_t *label; /* The first cell of each one's region, or -1. */

    int axis; /* Of a sample. These say, by label, whether a region touches its two sides. */
    int32_t *touches[2];

    const float *ground;
    int32_t *floats; /* By label: whether it does, and later how many before it do. */
    int32_t *region; /* Each cell's floating region, or -1. */
} labelling;

PENTAD_INLINE void link_along_row(const labelling *given, place at, NO_TALLY)
{
    const bool follows =
        at.x > 0 && is_free(&given->body, at.index) && is_free(&given->body, at.index - 1);
    given->forest[at.index] = at.index - follows;
}

/* Two runs of cells that lie side by side are united once, where they first meet. */
PENTAD_INLINE void link_across_rows(const labelling *given, place at, NO_TALLY)
{
    const medium *body = &given->body;
    if (!is_free(body, at.index)) return;
    const bool follows = at.x > 0 && is_free(body, at.index - 1);
    FOR_AXES (axis, &body->box) {
        const int32_t other = neighbor_of(body, at, 2 * axis);
        if (other >= 0 && is_free(body, other) &&
            !(follows && (axis == 0 || is_free(body, other - 1))))
            unite_sets(given->forest, at.index, other);
    }
}

PENTAD_INLINE void label_cell(const labelling *given, place at, NO_TALLY)
{
    given->label[at.index] =
        is_free(&given->body, at.index) ? lowest_of_set(given->forest, at.index) : -1;
}

/* ---- Samples ---- */

enum { INLET, OUTLET };

/* Counts the free cells on each of the two. */
PENTAD_INLINE void touch_sides(const labelling *given, place at, tally *found)
{
    for (int end = INLET; end <= OUTLET; end++) {
        if (!is_on_side(&given->body.box, at, 2 * given->axis + end) || given->label[at.index] < 0)
            continue;
        shared_store(&given->touches[end][given->label[at.index]], 1);
        found->sum[end] += 1;
    }
}

/* Counts the cells that stay, and finds how deep the inlet reaches. */
PENTAD_INLINE void drop_unless_spanning(const labelling *given, place at, tally *found)
{
    const int32_t label = given->label[at.index];
    if (label < 0) return;
    if (given->touches[INLET][label])
        keep_most(&found->most[0], position_along(at, given->axis) + 1);
    if (given->touches[INLET][label] && given->touches[OUTLET][label])
        found->sum[0] += 1;
    else
        given->body.kind[at.index] = 0;
}

/* ---- Finding those that float ---- */

PENTAD_INLINE void presume_floating(const labelling *given, place at, NO_TALLY)
{
    given->floats[at.index] = given->label[at.index] == at.index;
}

PENTAD_INLINE void hold_region(const labelling *given, place at, NO_TALLY)
{
    if (given->ground[at.index] > 0) shared_store(&given->floats[given->label[at.index]], 0);
}

PENTAD_INLINE void number_region(const labelling *given, place at, NO_TALLY)
{
    const int32_t label = given->label[at.index];
    const bool floats = label >= 0 && given->floats[label + 1] > given->floats[label];
    given->region[at.index] = floats ? given->floats[label] : -1;
}

/* ---- Their means ---- */

/* Sums are in fixed point, so that the order of the atomics does not matter. */
typedef struct region_total {
    int64_t high, low; /* Of the values, in units of 2^-31 and 2^-62 of the bound. */
    int64_t size;      /* Of the sizes, as `high`. */
    int64_t cells;
    int32_t
        exponent; /* Of a power of two that bounds the sizes, plus EXPONENT_BIAS. 0 if all are 0. */
} region_total;

enum { EXPONENT_BIAS = 1100, CELLS_IN_RUN = 16 };

typedef struct averaging {
    const int32_t *region; /* NULL if the whole box is the one region. */
    int32_t cells;
    region_total *totals;
    double *values;
    const double *sizes;   /* At least as large as the values, whose signs they may have. */
    double most_imbalance; /* The largest share of the sizes that the values may sum to. */
} averaging;

PENTAD_INLINE int32_t region_at(const averaging *given, int32_t cell)
{
    if (cell >= given->cells) return -1;
    return given->region ? given->region[cell] : 0;
}

PENTAD_INLINE void bound_region(const averaging *given, place at, NO_TALLY)
{
    const int32_t region = region_at(given, at.index);
    if (region < 0 || given->sizes[at.index] == 0 || !isfinite(given->sizes[at.index])) return;
    shared_raise(&given->totals[region].exponent,
                 ilogb(given->sizes[at.index]) + 1 + EXPONENT_BIAS);
}

/* A place takes a run of cells, and adds to a region's total only where that region stops. */
PENTAD_INLINE void total_region(const averaging *given, place run, NO_TALLY)
{
    const int32_t end = (run.index + 1) * CELLS_IN_RUN;
    for (int32_t cell = run.index * CELLS_IN_RUN; cell < end;) {
        const int32_t region = region_at(given, cell), first = cell;
        if (region < 0 || given->totals[region].exponent == 0) {
            cell++;
            continue;
        }
        region_total *total = &given->totals[region];
        const int shift = 31 + EXPONENT_BIAS - total->exponent;
        int64_t high = 0, low = 0, size = 0;
        for (; cell < end && region_at(given, cell) == region; cell++) {
            if (!isfinite(given->sizes[cell])) continue;
            const double value = ldexp(given->values[cell], shift);
            high += (int64_t)value;
            low += (int64_t)((value - (double)(int64_t)value) * 0x1p31);
            size += (int64_t)fabs(ldexp(given->sizes[cell], shift));
        }
        shared_add(&total->high, high);
        shared_add(&total->low, low);
        shared_add(&total->size, size);
        shared_add(&total->cells, cell - first);
    }
}

/* In units of 2^-31 of the bound. */
PENTAD_INLINE double net_of(const region_total *total)
{
    return (double)total->high + (double)total->low * 0x1p-31;
}

PENTAD_INLINE void subtract_mean(const averaging *given, place at, tally *found)
{
    const int32_t region = region_at(given, at.index);
    if (region < 0 || given->totals[region].exponent == 0) return;
    const region_total *total = &given->totals[region];
    const double net = net_of(total);
    if (fabs(net) > given->most_imbalance * (double)total->size)
        note_fault(found, at.index, FAULT_IMBALANCE);
    given->values[at.index] -=
        ldexp(net / (double)total->cells, total->exponent - EXPONENT_BIAS - 31);
}

#endif
