/* The size of each column's values, which errors are relative to, and whether they are counts. */
#include <float.h>

#include "arena.h"
#include "compare/comparison.h"
#include "sorting.h"

enum { SAMPLE_SIZE = 1024, LEAST_SAMPLE = 8, OUTLIER_GAP = 1000 };

/* It is none if the small values are just the rounding of the large, as where forces cancel. */
static bool is_gap(const comparison *c, double below, double above)
{
    const double roundings = below / (above * epsilon_of(c->right.precision));
    return above > OUTLIER_GAP * below && (roundings < 1.0 / 256 || roundings > 16);
}

/*
 * Values beyond a wide gap above the bulk would hide every error in it: a marker such as 1e30, or
 * the pull of a close pair. Equal values count once, since most cells may hold the marker.
 */
static double outlier_limit(const comparison *c, int column)
{
    const int64_t rows = c->count / c->column_count;
    const int wanted = rows < SAMPLE_SIZE ? (int)rows : SAMPLE_SIZE;
    double sizes[SAMPLE_SIZE];
    int count = 0, distinct = 0;
    for (int k = 0; k < wanted; k++) {
        const int64_t at = sample_position(k, wanted, rows) * c->column_count + column;
        sizes[count] = magnitude(side_value(&c->right, at));
        count += sizes[count] > 0 && sizes[count] < INFINITY;
    }
    sort_doubles(sizes, count);
    for (int k = 0; k < count; k++)
        if (k == 0 || sizes[k] > sizes[distinct - 1]) sizes[distinct++] = sizes[k];
    if (c->errors_spread || count < (wanted < rows ? LEAST_SAMPLE : 1)) return DBL_MAX;
    int top = (distinct - 1) / 2;
    while (top + 1 < distinct && !is_gap(c, sizes[top], sizes[top + 1])) top++;
    return fmin(OUTLIER_GAP * sizes[top], DBL_MAX);
}

/* Past its type's run of integers, or a table's usual digits, a number is whole by rounding. */
static bool may_be_count(const side *s, int64_t at)
{
    const double complex value = side_value(s, at);
    if (side_is_integer_at(s, at) || !is_finite(value)) return true;
    return cimag(value) == 0 && creal(value) == rint(creal(value)) &&
           fabs(creal(value)) < (s->print_text ? 1e6 : 2 / epsilon_of(s->precision));
}

/* A float32 sum of some millions is often whole by chance, and a smaller one seldom. */
static bool shows_count(const comparison *c, const side *s, int64_t at)
{
    const double size = magnitude(side_value(s, at));
    return size > 0 && 256 * size * epsilon_of(s->table ? c->precision : s->precision) < 1;
}

typedef struct column_sums {
    long double magnitudes;
    int64_t terms;
    bool has_fraction, has_count;
} column_sums;

static void add_value(const comparison *c, int64_t at, double limit, column_sums *sums)
{
    const side *mine = &c->mine, *right = &c->right;
    sums->has_fraction = sums->has_fraction || !may_be_count(right, at) || !may_be_count(mine, at);
    if (!sums->has_fraction && !sums->has_count)
        sums->has_count = (side_is_integer_at(mine, at) && side_is_integer_at(right, at)) ||
                          shows_count(c, mine, at) || shows_count(c, right, at);
    const double size = magnitude(side_value(right, at));
    if (!(size <= limit)) return;
    sums->magnitudes += size;
    sums->terms++;
}

/* A grid or a field of vectors has one size throughout, and a column of zeros none of its own. */
static void share_sizes(comparison *c)
{
    double least = INFINITY, most = 0;
    for (const column_facts *k = c->columns; k < c->columns + c->column_count; k++) {
        if (k->typical > 0) least = fmin(least, k->typical);
        most = fmax(most, k->typical);
    }
    const bool is_field = c->is_table ? c->outline->rank > 2 && c->column_count <= 3
                                      : c->column_count >= MOST_UNNAMED_COLUMNS;
    for (column_facts *k = c->columns; k < c->columns + c->column_count; k++) {
        if (is_field || k->typical == 0) k->typical = is_field ? most : fmin(least, most);
        k->typical = fmax(k->typical, c->least_size);
        if (!c->is_table) k->is_whole = c->is_whole;
    }
}

bool comparison_survey_columns(comparison *c)
{
    const int blocks = comparison_blocks(c);
    column_sums(*sums)[MOST_COLUMNS] = cli_alloc(blocks, sizeof *sums);
    if (!sums) return false;
    double limits[MOST_COLUMNS];
    for (int k = 0; k < c->column_count; k++) limits[k] = outlier_limit(c, k);
#pragma omp parallel for schedule(dynamic) if (blocks > 1)
    for (int block = 0; block < blocks; block++) {
        const int64_t end = comparison_block_start(c, block + 1);
        for (int64_t at = comparison_block_start(c, block); at < end; at++) {
            const int k = comparison_column(c, at);
            add_value(c, at, limits[k], &sums[block][k]);
        }
    }

    c->is_whole = true;
    for (int k = 0; k < c->column_count; k++) {
        column_sums all = {0};
        for (int block = 0; block < blocks; block++) {
            all.magnitudes += sums[block][k].magnitudes;
            all.terms += sums[block][k].terms;
            all.has_fraction |= sums[block][k].has_fraction;
            all.has_count |= sums[block][k].has_count;
        }
        c->columns[k].typical = all.terms ? (double)(all.magnitudes / all.terms) : 0;
        c->columns[k].is_whole = !all.has_fraction && (all.has_count || all.magnitudes == 0);
        c->is_whole &= c->columns[k].is_whole;
    }
    share_sizes(c);
    return true;
}
