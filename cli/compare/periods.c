/*
 * Errors that come back with each tile. Later steps spread them, until all values may be wrong, so
 * this looks for where they peak: in a narrow band of each tile, as noise seldom would.
 */
#include <inttypes.h>

#include "arena.h"
#include "compare/diagnosis.h"
#include "compare/lattice.h"

enum { LEAST_PERIOD = 8, PERIOD_BITS = 10, LONGEST_PERIOD = 1 << PERIOD_BITS };

enum { MOST_SLABS = 1 << 20, THICK_SLAB = 8 };

/* Odds, as logarithms. Noise cannot make a thick slab stand out, so those need prove less. */
#define TELLING_ODDS 16.0
#define TELLING_ODDS_OF_SLABS 5.0

/* The values that share an index along one axis. */
typedef struct slab {
    double error, size; /* Sums, in typical values. */
    double largest_error;
    int64_t wrong;
} slab;

typedef struct profile {
    slab *slabs;
    int64_t count, thickness;
} profile;

static profile profile_of(const lattice *l, int axis)
{
    const comparison *c = l->c;
    profile p = {.count = l->shape[axis] < MOST_SLABS ? l->shape[axis] : MOST_SLABS,
                 .thickness = c->count / l->shape[axis]};
    p.slabs = cli_alloc(p.count, sizeof *p.slabs);
    if (!p.slabs) return p;
    const value_box box = box_of_slab(l, axis, 0, p.count);
    for (box_walk w = walk_begin(l, &box); w.at >= 0; walk_next(&w)) {
        if (c->states[w.at] == VALUE_BLANK) continue;
        slab *s = &p.slabs[w.index[axis]];
        const double typical = c->columns[comparison_column(c, w.at)].typical;
        const double complex right = side_value(&c->right, w.at);
        if (is_finite(right)) s->size += magnitude(right) / typical;
        if (c->states[w.at] != VALUE_WRONG) continue;
        const double error =
            fmin(comparison_error(c, w.at), 4 * comparison_size(c, w.at)) / typical;
        s->error += error;
        s->largest_error = larger(s->largest_error, error);
        s->wrong++;
    }
    /* Of equal errors the first would always be the peak, and so seem to keep a place. */
    for (int64_t k = 0; k < p.count; k++)
        p.slabs[k].error *= 1 + 1e-6 * fmod((double)(k * k) * M_SQRT2, 1);
    return p;
}

/* Both outright and relative to the values, since those may have a period of their own. */
static bool stands_out(const profile *p, int64_t peak, int64_t period)
{
    const slab *top = &p->slabs[peak];
    for (int64_t at = peak - period / 2; at <= peak + period / 2; at += period) {
        if (at < 0 || at >= p->count) continue;
        const slab *trough = &p->slabs[at];
        if (!(top->error > 2 * trough->error &&
              top->error * trough->size > 2 * trough->error * top->size))
            return false;
    }
    return true;
}

/* Whether many values make up its error, and not one huge one. */
static bool is_thick(const profile *p, const slab *s)
{
    return s->wrong >= THICK_SLAB && 2 * s->wrong >= p->thickness &&
           s->error > 3 * s->largest_error;
}

/* Where the error peaks, in each stretch of one period round a seam that has any. */
typedef struct peaks {
    int64_t at[LONGEST_PERIOD]; /* How many, by position in the tile. */
    int64_t stretches, inner, thin;
} peaks;

static void count_peaks(const profile *p, int64_t period, peaks *out)
{
    *out = (peaks){0};
    for (int64_t start = -period / 2; start < p->count; start += period) {
        int64_t peak = start < 0 ? 0 : start;
        for (int64_t at = peak; at < start + period && at < p->count; at++)
            if (p->slabs[at].error > p->slabs[peak].error) peak = at;
        if (p->slabs[peak].wrong == 0) continue;

        /* An edge of the grid is no seam, so an error that fades towards it is no miss. */
        const bool is_peak = stands_out(p, peak, period);
        out->stretches += is_peak || (start >= 0 && start + period <= p->count);
        if (!is_peak) continue;
        out->at[peak % period]++;
        out->inner += peak >= period / 2 && peak < p->count - period / 4;
        out->thin += !is_thick(p, &p->slabs[peak]);
    }
}

typedef struct band {
    int64_t period, first, width; /* `first` is a position in the tile, and the band may wrap. */
    int64_t hits, stretches;
    double odds;
    bool is_thick;
} band;

static bool is_at_seam(const band *b)
{
    return b->first <= 1 || b->first + b->width >= b->period;
}

/* Chernoff's bound on so many peaks in the band. One away from the seam was a free choice. */
static double odds_of(const band *b)
{
    const double expected = (double)b->width / (double)b->period;
    const double hits = (double)b->hits, misses = (double)(b->stretches - b->hits);
    const double share = hits / (hits + misses);
    return hits * log(share / expected) +
           (misses > 0 ? misses * log((1 - share) / (1 - expected)) : 0) -
           (is_at_seam(b) ? 0 : log((double)b->period));
}

/* A period that keeps in step with rows of `row_length` is no more than those; 0 for none. */
static band best_band(const profile *p, int64_t row_length)
{
    band best = {0};
    peaks found;
    for (int64_t period = LEAST_PERIOD; period <= LONGEST_PERIOD && 2 * period <= p->count;
         period *= 2) {
        if (row_length && (row_length % period == 0 || period % row_length == 0)) continue;
        count_peaks(p, period, &found);

        /* Errors in few tiles have not spread, so all keep a place. Squares merely favour one. */
        const double least_share = 16 * found.stretches < p->count / period ? 0.95 : 0.75;
        for (int64_t width = 1; found.inner > 0 && width <= period / 4; width *= 2)
            for (int64_t first = 0; first < period; first++) {
                band b = {period, first, width, 0, found.stretches, .is_thick = found.thin == 0};
                for (int64_t k = 0; k < width; k++) b.hits += found.at[(first + k) % period];

                /* Away from a seam, a mere slope gives a wide band, and chance a pair of peaks. */
                if (!is_at_seam(&b) && (width > 2 || b.hits < 3)) continue;
                if ((double)b.hits < least_share * (double)b.stretches) continue;
                b.odds = odds_of(&b);
                if (b.odds > best.odds) best = b;
            }
    }
    return best;
}

static const char *band_text(const lattice *l, int axis, const band *b)
{
    const int64_t last = (b->first + b->width - 1) % b->period;
    return cli_format("every %s, at %s in each tile (%" PRId64 " of %" PRId64 " peaks)",
                      cli_counted(b->period, lattice_noun(l, axis)),
                      b->width == 1 ? cli_format("%" PRId64, b->first)
                                    : cli_format("%" PRId64 " %s %" PRId64, b->first,
                                                 b->width == 2 ? "or" : "to", last),
                      b->hits, b->stretches);
}

static bool find_along(diagnosis *d, const lattice *l, int64_t row_length)
{
    const char *text = "";
    double odds = 0;
    int64_t hits = 0;
    bool are_thick = true;
    for (int axis = 0; axis < l->places; axis++) {
        if (l->shape[axis] < 2 * (int64_t)LEAST_PERIOD) continue;
        const profile p = profile_of(l, axis);
        if (!p.slabs) return false;
        const band b = best_band(&p, row_length);
        cli_free(p.slabs);
        if (b.period == 0 || b.odds < (b.is_thick ? 2 : TELLING_ODDS)) continue;
        text = cli_joined(text, ", and ", band_text(l, axis, &b));
        odds += b.odds;
        hits += b.hits;
        are_thick &= b.is_thick;
    }
    return hits >= 2 && odds >= (are_thick ? TELLING_ODDS_OF_SLABS : TELLING_ODDS) &&
           diagnosis_add(d, PATTERN_PERIODIC, "the error peaks %s", text);
}

/* A race spoils whole warps, here and there, so the wrong values start and end where those do. */
static bool find_whole_runs(diagnosis *d, const lattice *l)
{
    const comparison *c = d->c;
    const int axis = l->places - 1;
    value_box box = box_of_all(l);
    box.first[axis] = 1;
    int64_t changes = 0, at_multiples[PERIOD_BITS + 1] = {0}; /* Of each power of two. */
    uint64_t places[PERIOD_BITS + 1] = {0};                   /* A bit for each, folded. */
    for (box_walk w = walk_begin(l, &box); w.at >= 0; walk_next(&w)) {
        if ((c->states[w.at] | c->states[w.at - l->strides[axis]]) != (VALUE_RIGHT | VALUE_WRONG))
            continue;
        changes++;
        for (int bits = 1; bits <= PERIOD_BITS && w.index[axis] % (1 << bits) == 0; bits++) {
            at_multiples[bits]++;
            places[bits] |= UINT64_C(1) << (w.index[axis] >> bits) % 61;
        }
    }
    for (int bits = PERIOD_BITS; 1 << bits >= LEAST_PERIOD; bits--)
        if (10 * at_multiples[bits] >= 9 * changes && changes >= 16 &&
            __builtin_popcountll(places[bits]) >= 3)
            return diagnosis_add(
                d, PATTERN_PERIODIC,
                "the wrong values come in whole runs of %s (%" PRId64 " of %" PRId64 " ends)",
                cli_counted(1 << bits, lattice_noun(l, axis)), at_multiples[bits], changes);
    return false;
}

bool find_period(diagnosis *d)
{
    const lattice l = lattice_of(d->c), flat = lattice_flat(d->c);
    if (l.places == 0) return false;
    if (find_whole_runs(d, &l) || find_along(d, &l, 0)) return true;
    return l.places > 1 &&
           (find_whole_runs(d, &flat) || find_along(d, &flat, l.strides[l.places - 2]));
}
