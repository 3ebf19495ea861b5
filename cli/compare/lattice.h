/* The axes of a comparison, and boxes of values along them. */
#ifndef CLI_COMPARE_LATTICE_H
#define CLI_COMPARE_LATTICE_H

#include "compare/comparison.h"

/* The axes that are longer than 1, or all values as one. */
typedef struct lattice {
    const comparison *c;
    int rank;
    int places; /* The axes that are positions: all but a table's last. */
    int64_t shape[PENTAD_MAX_RANK], strides[PENTAD_MAX_RANK];
    int numbers[PENTAD_MAX_RANK]; /* What users call each axis. */
} lattice;

lattice lattice_of(const comparison *c);
lattice lattice_flat(const comparison *c);

static inline int64_t lattice_index(const lattice *l, int axis, int64_t at)
{
    return at / l->strides[axis] % l->shape[axis];
}

/* What a step along the axis is called, in the singular: "row" or "column". */
const char *lattice_noun(const lattice *l, int axis);

/* Such as "[3, 17]" or "[3, vx]". */
const char *index_text(const comparison *c, int64_t at);

/* Every `step`-th index from `first` to before `end`, along each axis. */
typedef struct value_box {
    int64_t first[PENTAD_MAX_RANK], end[PENTAD_MAX_RANK], step[PENTAD_MAX_RANK];
} value_box;

value_box box_of_all(const lattice *l);
value_box box_of_slab(const lattice *l, int axis, int64_t first, int64_t end);

/* Visits a box in order: for (box_walk w = walk_begin(l, &box); w.at >= 0; walk_next(&w)). */
typedef struct box_walk {
    const lattice *l;
    const value_box *box;
    int64_t index[PENTAD_MAX_RANK], at;
} box_walk;

box_walk walk_begin(const lattice *l, const value_box *box);

static inline void walk_next(box_walk *w)
{
    for (int axis = w->l->rank - 1; axis >= 0; axis--) {
        w->index[axis] += w->box->step[axis];
        w->at += w->box->step[axis] * w->l->strides[axis];
        if (w->index[axis] < w->box->end[axis]) return;
        w->at -= (w->index[axis] - w->box->first[axis]) * w->l->strides[axis];
        w->index[axis] = w->box->first[axis];
    }
    w->at = -1;
}

#endif
