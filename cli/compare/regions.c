/*
 * Patterns in where the wrong values are. Each guess is a box that should hold none of them, and it
 * stands if most values outside are wrong, and chance would seldom have sorted them so.
 */
#include <inttypes.h>

#include "arena.h"
#include "compare/diagnosis.h"
#include "compare/lattice.h"
#include "sorting.h"

enum { LEAST_TILE = 8, LARGEST_TILE = 1024, THIN_BORDER = 2 };

#define UNLIKELY 1e-5

/* Noise does not leave equal values, so for a fill the places need prove less. */
#define UNLIKELY_FOR_A_FILL 0.15

/* Blank values are neither wrong nor right. */
typedef struct tally {
    int64_t wrong, right, all;
} tally;

static tally tally_of(const lattice *l, const value_box *box)
{
    tally t = {0};
    for (box_walk w = walk_begin(l, box); w.at >= 0; walk_next(&w)) {
        t.wrong += l->c->states[w.at] == VALUE_WRONG;
        t.right += l->c->states[w.at] == VALUE_RIGHT;
        t.all++;
    }
    return t;
}

static bool has_wrong(const lattice *l, const value_box *box)
{
    for (box_walk w = walk_begin(l, box); w.at >= 0; walk_next(&w))
        if (l->c->states[w.at] == VALUE_WRONG) return true;
    return false;
}

static bool is_mostly_wrong(const lattice *l, int axis, int64_t first, int64_t end)
{
    const value_box slab = box_of_slab(l, axis, first, end);
    const tally t = tally_of(l, &slab);
    return t.wrong >= t.right && 10 * t.wrong >= t.all;
}

static double log_choices(int64_t total, int64_t chosen)
{
    return lgamma((double)total + 1) - lgamma((double)chosen + 1) -
           lgamma((double)(total - chosen) + 1);
}

/* Fisher's exact test: that wrong values strewn at random would miss `spared` right ones. */
static bool is_convincing(const diagnosis *d, int64_t spared, double least_share)
{
    const comparison *c = d->c;
    const int64_t all = c->wrong + c->right_count;
    const double chance = exp(log_choices(all - spared, c->wrong) - log_choices(all, c->wrong));
    const bool is_sure_fill = d->is_fill && (!c->is_whole || c->wrong >= 4);
    return (double)c->wrong >= least_share * (double)(all - spared) &&
           chance < (is_sure_fill ? UNLIKELY_FOR_A_FILL : UNLIKELY);
}

static bool spares(const diagnosis *d, const lattice *l, const value_box *box, double least_share)
{
    return !has_wrong(l, box) && is_convincing(d, tally_of(l, box).right, least_share);
}

/* ---- Edges ---- */

static bool find_last_tile(diagnosis *d, const lattice *l)
{
    value_box full = box_of_all(l);
    const char *where = "";
    for (int axis = 0; axis < l->places; axis++) {
        const int64_t length = l->shape[axis];
        int64_t least = 0, most = 0; /* The tiles that end there. */
        for (int64_t size = LEAST_TILE; size <= LARGEST_TILE && 2 * size < length; size *= 2) {
            const int64_t cut = length - length % size;
            if (cut == length) continue;
            if (cut < full.end[axis]) {
                if (!is_mostly_wrong(l, axis, cut, full.end[axis])) break;
                full.end[axis] = cut;
                least = size;
            }
            most = size;
        }
        if (most)
            where = cli_joined(where, ", or ",
                               cli_format("the last %s, after whole tiles of %" PRId64 "%s",
                                          cli_counted(length % most, lattice_noun(l, axis)), least,
                                          most > least ? cli_format(" to %" PRId64, most) : ""));
    }
    return *where && spares(d, l, &full, 0.5) &&
           diagnosis_add(d, PATTERN_LAST_TILE, "every wrong value is in %s", where);
}

/* The outermost layer may be fixed, and so right. */
static bool is_wrong_side(const lattice *l, int axis, bool is_far)
{
    for (int64_t depth = 0; depth < 2; depth++) {
        const int64_t at = is_far ? l->shape[axis] - 1 - depth : depth;
        if (is_mostly_wrong(l, axis, at, at + 1)) return true;
    }
    return false;
}

static bool find_border(diagnosis *d, const lattice *l, int64_t widest)
{
    bool is_wrong[PENTAD_MAX_RANK][2] = {0};
    int sides = 0;
    for (int axis = 0; axis < l->places; axis++)
        for (int far = 0; far < 2 && l->shape[axis] >= 4; far++) {
            if (!is_wrong_side(l, axis, far)) continue;
            is_wrong[axis][far] = true;
            sides++;
            if (l->shape[axis] / 4 < widest) widest = l->shape[axis] / 4;
        }
    if (sides == 0) return false;

    int64_t width = 0;
    for (int64_t at = 0; at < d->c->count && width <= widest; at++) {
        if (d->c->states[at] != VALUE_WRONG) continue;
        int64_t depth = INT64_MAX;
        for (int axis = 0; axis < l->places; axis++) {
            const int64_t near = lattice_index(l, axis, at) + 1, far = l->shape[axis] + 1 - near;
            if (is_wrong[axis][0] && near < depth) depth = near;
            if (is_wrong[axis][1] && far < depth) depth = far;
        }
        if (depth > width) width = depth;
    }
    if (width > widest) return false;

    value_box inside = box_of_all(l);
    const char *where = "";
    for (int axis = 0; axis < l->places; axis++) {
        const bool near = is_wrong[axis][0], far = is_wrong[axis][1];
        inside.first[axis] += near ? width : 0;
        inside.end[axis] -= far ? width : 0;
        if (near || far)
            where = cli_joined(where, ", or ",
                               cli_format("the %s %s",
                                          near && far ? "first or last"
                                          : near      ? "first"
                                                      : "last",
                                          width == 1 ? lattice_noun(l, axis)
                                                     : cli_counted(width, lattice_noun(l, axis))));
    }
    return spares(d, l, &inside, 0.3) &&
           diagnosis_add(d, PATTERN_BORDER, "every wrong value is in %s", where);
}

/* ---- One slab ---- */

static bool find_component(diagnosis *d, const lattice *l)
{
    const comparison *c = d->c;
    for (int axis = l->rank - 1; axis >= 0 && l->rank > 1; axis--) {
        const int64_t index = lattice_index(l, axis, c->first_wrong);
        const value_box slab = box_of_slab(l, axis, index, index + 1);
        const tally t = tally_of(l, &slab);
        const bool is_column = axis == l->places;
        if (t.wrong < c->wrong || t.wrong < 3 || (c->is_table && l->rank == 2 && !is_column))
            continue;

        /* A few bodies are too few for a test, but noise would not keep to a whole column. */
        const bool is_whole_column = is_column && t.wrong == t.all && c->right_count > 0;
        if (!is_whole_column && !is_convincing(d, c->right_count - t.right, is_column ? 0.1 : 0.5))
            continue;
        return diagnosis_add(d, PATTERN_COMPONENT, "all %" PRId64 " wrong values are in %s %s",
                             c->wrong, lattice_noun(l, axis),
                             is_column && c->headings ? c->headings[index]
                                                      : cli_format("%" PRId64, index));
    }
    return false;
}

/* ---- The few that are right ---- */

/* The longest step that nearly all right values keep along an axis, and where it starts. */
static void fit_step(const lattice *l, int axis, value_box *box)
{
    const probes *right = &l->c->right_probes;
    const int64_t sample = lattice_index(l, axis, right->at[right->count / 2]);
    for (int64_t step = 2; step <= LARGEST_TILE && 2 * step <= l->shape[axis]; step++) {
        int keeping = 0, apart = 0;
        for (int k = 0; k < right->count; k++) {
            const int64_t distance = lattice_index(l, axis, right->at[k]) - sample;
            keeping += distance % step == 0;
            apart += distance % step == 0 && distance != 0;
        }
        if (10 * keeping < 9 * right->count || 4 * apart < keeping) continue;
        box->first[axis] = sample % step;
        box->step[axis] = step;
    }
}

static bool find_one_per_block(diagnosis *d, const lattice *l)
{
    if (d->c->right_count < (d->is_fill ? 2 : 4)) return false;
    value_box box = box_of_all(l);
    const char *where = "";
    for (int axis = 0; axis < l->places; axis++) {
        fit_step(l, axis, &box);
        if (box.step[axis] > 1)
            where = cli_joined(where, " and ",
                               cli_format("one %s in %" PRId64 ", from %" PRId64,
                                          lattice_noun(l, axis), box.step[axis], box.first[axis]));
    }
    /* The first and last rows of a grid may be right only because they are fixed. */
    for (int axis = 0; axis < l->places && !d->is_fill; axis++)
        if (box.step[axis] > 1 && l->shape[axis] < 3 * box.step[axis]) return false;
    return *where && spares(d, l, &box, 0.75) &&
           diagnosis_add(d, PATTERN_ONE_PER_BLOCK, "the right values are %s", where);
}

static double median_error(const comparison *c, const probes *sample)
{
    double errors[MOST_PROBES];
    for (int k = 0; k < sample->count; k++)
        errors[k] = comparison_error(c, sample->at[k]) / comparison_size(c, sample->at[k]);
    sort_doubles(errors, sample->count);
    return errors[sample->count / 2];
}

/* An error that grows from a fixed edge, or with the index, also spares the first values. */
static bool starts_abruptly(const comparison *c)
{
    probes first = {0};
    const int wanted = c->wrong < MOST_PROBES ? (int)(c->wrong + 3) / 4 : MOST_PROBES / 4;
    for (int64_t at = c->first_wrong; first.count < wanted; at++)
        if (c->states[at] == VALUE_WRONG) first.at[first.count++] = at;
    const double error = median_error(c, &first);
    return error > median_error(c, &c->wrong_probes) / 4 &&
           error * comparison_size(c, c->first_wrong) >
               20 * comparison_allowed_error(c, c->first_wrong);
}

static bool is_mostly_zero(const comparison *c)
{
    int zeros = 0;
    for (int k = 0; k < c->wrong_probes.count; k++)
        zeros += side_value(&c->mine, c->wrong_probes.at[k]) == 0;
    return 2 * zeros > c->wrong_probes.count;
}

static bool varies(const lattice *l, const value_box *box)
{
    double complex first = NAN;
    for (box_walk w = walk_begin(l, box); w.at >= 0; walk_next(&w)) {
        if (l->c->states[w.at] != VALUE_RIGHT) continue;
        if (is_finite(first) && side_value(&l->c->right, w.at) != first) return true;
        first = side_value(&l->c->right, w.at);
    }
    return false;
}

static bool is_all_that_ran(const diagnosis *d, const lattice *l, const value_box *box)
{
    const comparison *c = d->c;
    const tally inside = tally_of(l, box);
    if (2 * inside.right <= c->right_count || !is_convincing(d, inside.right, 0.75)) return false;
    return d->is_fill || (4 * c->wrong > c->count - inside.all && varies(l, box) &&
                          (starts_abruptly(c) || is_mostly_zero(c)));
}

static bool grow(const lattice *l, int axis, value_box *corner)
{
    value_box layer = *corner;
    layer.first[axis] = layer.end[axis]++;
    if (layer.end[axis] > l->shape[axis] || has_wrong(l, &layer)) return false;
    corner->end[axis]++;
    return true;
}

/* Grows from the first value: along `lead` as far as it can, if that is an axis, then evenly. */
static value_box grow_corner(const lattice *l, int lead)
{
    value_box corner = box_of_all(l);
    for (int axis = 0; axis < l->rank; axis++) corner.end[axis] = 1;
    while (lead < l->rank && grow(l, lead, &corner)) continue;
    for (unsigned growing = (1U << l->rank) - 1; growing;)
        for (int axis = 0; axis < l->rank; axis++)
            if (growing >> axis & 1 && !grow(l, axis, &corner)) growing ^= 1U << axis;
    return corner;
}

static bool is_block_side(int64_t length)
{
    return length == 1 || length == 16 || length == 32;
}

/* `may_be_prefix` says whether an offset could leave the same box. */
static bool find_first_rows(diagnosis *d, const lattice *l, bool *may_be_prefix)
{
    value_box best = {0};
    int64_t most = -1;
    for (int lead = 0; lead <= l->rank; lead++) {
        const value_box corner = grow_corner(l, lead);
        const int64_t right = tally_of(l, &corner).right;
        if (right > most) best = corner, most = right;
    }
    const char *where = "";
    bool is_offset = true, is_wide = false, is_small = false;
    for (int axis = 0; axis < l->rank; axis++) {
        const bool is_cut = best.end[axis] < l->shape[axis];
        is_offset &= !(is_cut && is_wide);
        is_wide |= best.end[axis] > 1 || !is_cut;
        if (!is_cut) continue;
        is_small |= 2 * best.end[axis] <= l->shape[axis] || is_block_side(best.end[axis]);
        where = cli_joined(where, " and ",
                           cli_format("the first %" PRId64 " of %s", best.end[axis],
                                      cli_counted(l->shape[axis], lattice_noun(l, axis))));
    }
    /* A sizeof leaves a quarter of the rows or more, and a lost dimension fewer, or one block. */
    const bool is_tall = 5 * best.end[0] >= l->shape[0] && !is_block_side(best.end[0]);
    if (!is_small) return false;
    if (is_offset && (l->places == 1 || is_tall)) return false;

    /* A table's first column may be an input that was only copied. */
    if (!is_offset && d->c->is_table && !d->is_fill) return false;

    /* A row that is right in part, beyond a fixed edge, belongs to an offset. */
    const lattice flat = lattice_flat(d->c);
    const value_box start = box_of_slab(&flat, 0, 0, d->c->first_wrong);
    if (is_offset && tally_of(&flat, &start).right > most + 2) return false;
    *may_be_prefix = is_offset;
    return is_all_that_ran(d, l, &best) &&
           diagnosis_add(d, PATTERN_FIRST_ROWS, "the right values are in %s", where);
}

/* Blank values hide the very place, so the roundest one that fits is named. */
static bool find_prefix(diagnosis *d)
{
    static const char *const shares[] = {"half", "quarter", "eighth"};

    const comparison *c = d->c;
    const lattice flat = lattice_flat(c);
    const value_box start = box_of_slab(&flat, 0, 0, c->first_wrong);
    if (!is_all_that_ran(d, &flat, &start)) return false;
    int64_t least = c->first_wrong;
    while (c->states[least - 1] == VALUE_BLANK) least--;

    for (int k = 0; k < 3; k++) {
        const int64_t cut = c->count >> (k + 1);
        if (cut < least || 6 * cut > 7 * c->first_wrong) continue;

        /* Steps after a short copy to the device eat into what is right. */
        return diagnosis_add(d, PATTERN_PREFIX,
                             "%sthe first %s is right, %" PRId64 " of %" PRId64 " values",
                             cut > c->first_wrong ? "nearly " : "", shares[k],
                             cut > c->first_wrong ? c->first_wrong : cut, c->count);
    }
    if (d->count > 0) return true;

    const int64_t width = c->is_table && c->outline->rank == 2 ? c->column_count : 1;
    int64_t cut = c->first_wrong / width;
    while (cut & (cut - 1) && (cut & (cut - 1)) * width >= least) cut &= cut - 1;
    const char *noun = width > 1 ? "row" : "value";
    return diagnosis_add(d, PATTERN_PREFIX, "the first %" PRId64 " of %s are right", cut,
                         cli_counted(c->count / width, noun));
}

bool find_region(diagnosis *d)
{
    const lattice l = lattice_of(d->c), flat = lattice_flat(d->c);
    const bool is_grid = l.places > 1;
    if (d->c->right_count == 0 || l.rank == 0) return false;

    /* A last tile that is one wide is a border too. */
    const bool is_tile = find_last_tile(d, &l) || (is_grid && find_last_tile(d, &flat));
    if (find_border(d, &l, is_tile ? 1 : THIN_BORDER) || is_tile) return true;
    if (find_component(d, &l) || find_one_per_block(d, &l)) return true;
    bool may_be_prefix;
    if (l.rank > 1 && d->c->first_wrong > 0 && find_first_rows(d, &l, &may_be_prefix)) {
        if (may_be_prefix) find_prefix(d);
        return true;
    }
    return find_prefix(d) || (is_grid && find_one_per_block(d, &flat)) ||
           find_border(d, &l, INT64_MAX);
}
