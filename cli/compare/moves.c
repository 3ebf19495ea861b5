/* Right values in the wrong places: transposed, flipped or shifted. */
#include <inttypes.h>
#include <stdlib.h>

#include "arena.h"
#include "compare/diagnosis.h"
#include "compare/lattice.h"

enum { MOST_MOVED_AXES = 4, LONGEST_SHIFT = 64, LONGEST_DIAGONAL = 2 };

/* The right value at an index within `box` is in mine at `origin` + index . `strides`. */
typedef struct move {
    int64_t origin, strides[PENTAD_MAX_RANK];
    int64_t shift[PENTAD_MAX_RANK];
    value_box box;
} move;

static int64_t place_in_mine(const lattice *l, const move *m, const int64_t *index)
{
    int64_t at = m->origin;
    for (int axis = 0; axis < l->rank; axis++) at += index[axis] * m->strides[axis];
    return at;
}

static bool agrees(const comparison *c, int64_t in_mine, int64_t at)
{
    return magnitude(comparison_difference(c, in_mine, at)) <= comparison_allowed_error(c, at);
}

static bool is_inside(const lattice *l, const move *m, const int64_t *index)
{
    for (int axis = 0; axis < l->rank; axis++)
        if (index[axis] < m->box.first[axis] || index[axis] >= m->box.end[axis]) return false;
    return true;
}

/* Whether mine's value at that place is the right one that the move would have brought there. */
static bool has_source(const lattice *l, const move *m, int64_t in_mine)
{
    int64_t index[PENTAD_MAX_RANK], at = 0;
    for (int axis = 0; axis < l->rank; axis++) {
        const int64_t stored = in_mine / llabs(m->strides[axis]) % l->shape[axis];
        index[axis] = m->strides[axis] < 0 ? l->shape[axis] - 1 - stored : stored - m->shift[axis];
        at += index[axis] * l->strides[axis];
    }
    return !is_inside(l, m, index) || agrees(l->c, in_mine, at);
}

/* Both ways, since in a flat field the missing value is found anywhere. */
static bool passes_probes(const lattice *l, const move *m)
{
    const probes *wrong = &l->c->wrong_probes;
    int inside = 0;
    for (const int64_t *at = wrong->at; at < wrong->at + wrong->count; at++) {
        int64_t index[PENTAD_MAX_RANK];
        for (int axis = 0; axis < l->rank; axis++) index[axis] = lattice_index(l, axis, *at);
        if (!has_source(l, m, *at)) return false;
        if (!is_inside(l, m, index)) continue;
        if (!agrees(l->c, place_in_mine(l, m, index), *at)) return false;
        inside++;
    }
    return 5 * inside >= 2 * wrong->count;
}

/*
 * Gives how many values then agree, or 0 unless all in the box do. Errors just past the tolerance
 * vanish under any small move of a smooth field, so some that it mends must be large.
 */
static int64_t try_move(const lattice *l, const move *m)
{
    const comparison *c = l->c;
    if (!passes_probes(l, m)) return 0;
    int64_t agreeing = 0, mended = 0;
    for (box_walk w = walk_begin(l, &m->box); w.at >= 0; walk_next(&w), agreeing++) {
        const int64_t in_mine = place_in_mine(l, m, w.index);
        if (!agrees(c, in_mine, w.at)) return 0;
        mended += c->states[in_mine] == VALUE_WRONG &&
                  comparison_error(c, in_mine) > 4 * comparison_allowed_error(c, in_mine);
    }
    return mended >= (c->is_whole ? 8 : 2) ? agreeing : 0;
}

/* ---- Axes in another order, or backwards ---- */

/* Steps to the next order of the axes, as a dictionary has them. */
static bool next_order(int *order, int rank)
{
    int pivot = rank - 2;
    while (pivot >= 0 && order[pivot] > order[pivot + 1]) pivot--;
    if (pivot < 0) return false;
    for (int low = pivot + 1, high = rank - 1; low < high; low++, high--) {
        const int kept = order[low];
        order[low] = order[high];
        order[high] = kept;
    }
    int next = pivot + 1;
    while (order[next] < order[pivot]) next++;
    const int kept = order[pivot];
    order[pivot] = order[next];
    order[next] = kept;
    return true;
}

/* Mine is stored with the axes in `order`, and those with a bit in `flips` reversed. */
static move turn(const lattice *l, const int *order, unsigned flips)
{
    move m = {.box = box_of_all(l)};
    int64_t stride = 1;
    for (int k = l->rank - 1; k >= 0; stride *= l->shape[order[k--]]) {
        const bool is_flipped = flips >> order[k] & 1;
        m.strides[order[k]] = is_flipped ? -stride : stride;
        if (is_flipped) m.origin += (l->shape[order[k]] - 1) * stride;
    }
    return m;
}

static bool report_turn(diagnosis *d, const lattice *l, const int *order, unsigned flips)
{
    const char *axes = "", *reversed = "";
    bool is_transposed = false;
    for (int k = 0; k < l->rank; k++) {
        is_transposed |= order[k] != k;
        axes = cli_format("%s%s%d", axes, k ? ", " : "", l->numbers[order[k]]);
        if (flips >> k & 1)
            reversed =
                cli_format("%s%s%ss", reversed, *reversed ? " and " : "", lattice_noun(l, k));
    }
    const char *how = !is_transposed ? ""
                      : l->rank == 2 ? "rows and columns exchanged"
                                     : cli_format("the axes stored in the order %s", axes);
    if (flips) how = cli_format("%s%sthe %s in reverse order", how, *how ? ", and " : "", reversed);
    return diagnosis_add(d, is_transposed ? PATTERN_TRANSPOSED : PATTERN_FLIPPED,
                         "all %" PRId64 " values are the right ones with %s", d->c->count, how);
}

static bool find_turn(diagnosis *d, const lattice *l)
{
    for (int reversals = 0; reversals <= l->rank; reversals++) {
        int order[MOST_MOVED_AXES] = {0, 1, 2, 3};
        do {
            for (unsigned flips = 0; flips < 1U << l->rank; flips++) {
                if (__builtin_popcount(flips) != reversals) continue;
                const move m = turn(l, order, flips);
                if (try_move(l, &m)) return report_turn(d, l, order, flips);
            }
        } while (next_order(order, l->rank));
    }
    return false;
}

/* ---- Shifts, whose edges may hold anything ---- */

static bool try_shift(diagnosis *d, const lattice *l, const int64_t *by)
{
    move m = {.box = box_of_all(l)};
    for (int axis = 0; axis < l->rank; axis++) {
        if (2 * llabs(by[axis]) > l->shape[axis]) return false;
        m.strides[axis] = l->strides[axis];
        m.shift[axis] = by[axis];
        m.origin += by[axis] * l->strides[axis];
        *(by[axis] < 0 ? &m.box.first[axis] : &m.box.end[axis]) -= by[axis];
    }
    const int64_t agreeing = try_move(l, &m);
    if (!agreeing) return false;

    const char *steps = "";
    for (int axis = 0; axis < l->rank; axis++)
        if (by[axis])
            steps = cli_format("%s%s%s %s", steps, *steps ? " and " : "",
                               cli_counted(llabs(by[axis]), lattice_noun(l, axis)),
                               by[axis] > 0 ? "late" : "early");
    return diagnosis_add(d, PATTERN_SHIFTED, "%" PRId64 " values are the right ones, but %s",
                         agreeing, steps);
}

static bool find_shift(diagnosis *d, const lattice *l)
{
    for (int64_t length = 1; length <= LONGEST_SHIFT; length++) {
        /* Each axis goes back, stays or goes on. */
        for (int axes = 1; axes <= (length <= LONGEST_DIAGONAL ? l->rank : 1); axes++)
            for (int code = 0; code < (int)lround(pow(3, l->rank)); code++) {
                int64_t by[PENTAD_MAX_RANK] = {0};
                int moving = 0;
                for (int axis = 0, rest = code; axis < l->rank; axis++, rest /= 3) {
                    by[axis] = (rest % 3 - 1) * length;
                    moving += by[axis] != 0;
                }
                if (moving == axes && try_shift(d, l, by)) return true;
            }
    }
    return false;
}

bool find_move(diagnosis *d)
{
    const lattice l = lattice_of(d->c);
    return l.rank >= 1 && l.rank <= MOST_MOVED_AXES && (find_turn(d, &l) || find_shift(d, &l));
}
