/*
 * How the CPU's kernels see any problem: as sheets of float32 or float64, whose columns are summed.
 *
 * A group is some neighbouring outputs. A row of its sheets has every part of one element of each,
 * which is its period, or of several elements in turn, so that a row fills a few vectors. Sheets
 * lie in the caller's arrays where they can, and are otherwise gathered into a small buffer.
 */
#ifndef PENTAD_REDUCE_CPU_SHEETS_H
#define PENTAD_REDUCE_CPU_SHEETS_H

#include "core/simd.h"
#include "reduce/problem.h"

enum {
    MOST_COLUMNS = 1024,
    CHAINS = 4,        /* Independent sums, to cover the latency of an addition. */
    BATCH_ROWS = 8,    /* That a kernel adds between visits to its sums. */
    SHEET_SIZE = 4096, /* Components, or else one batch of rows. */
};

enum { FRACTION_BITS = 52 }; /* Of a float64. */

typedef struct group {
    const reduce_problem *problem;
    reduce_place first;
    int outputs, period, width;
    bool is_single, is_in_place;
    int64_t sheet_elements; /* Along the first reduced axis. */
    int64_t sheets_in_run, sheets;
} group;

/* The elements of each output that one sheet has. */
typedef struct stretch {
    reduce_place first;
    int64_t elements;
} stretch;

typedef struct sheet {
    const void *x, *y;
    int64_t x_step, y_step; /* Components from row to row. */
    int64_t rows;
    int width; /* Whole vectors. */
    bool is_single;
} sheet;

/* Deals out a block of work space. Without a block, it only adds up the sizes. */
typedef struct work_space {
    char *block;
    size_t used;
} work_space;

static inline void *take_space(work_space *space, int64_t count, size_t size)
{
    char *first = space->block ? space->block + space->used : NULL;
    space->used += (size_t)pentad_round_up(count * (int64_t)size, CACHE_LINE);
    return first;
}

/* Loads and stores may run past the last column. */
static inline int column_room(int width)
{
    return (int)pentad_round_up(width, F64_LANES) + 2 * F64_LANES;
}

/* The widest sheet of any group of at most `outputs`. */
static inline int widest_sheet(const reduce_problem *p, int outputs)
{
    const int folded =
        (int)pentad_max((int64_t)outputs * reduce_parts(p), (int64_t)2 * CHAINS) * F64_LANES;
    return (int)pentad_min(folded, MOST_COLUMNS);
}

typedef struct sheet_buffers {
    double *x, *y;
    double *skipped; /* The NaNs of each column. */
} sheet_buffers;

static inline sheet_buffers take_buffers(work_space *space, const reduce_problem *p, int width)
{
    const int64_t size = pentad_max(SHEET_SIZE, (int64_t)BATCH_ROWS * width);
    sheet_buffers buffers;
    buffers.x = take_space(space, size, sizeof(double));
    buffers.skipped = take_space(space, column_room(width), sizeof(double));
    buffers.y = p->reads_y ? take_space(space, size, sizeof(double)) : buffers.x;
    return buffers;
}

#define group_size PENTAD_FOR_THIS_ISA(pentad_reduce_group_size)
#define make_group PENTAD_FOR_THIS_ISA(pentad_reduce_make_group)
#define stretch_of PENTAD_FOR_THIS_ISA(pentad_reduce_stretch_of)
#define fetch_sheet PENTAD_FOR_THIS_ISA(pentad_reduce_fetch_sheet)

/* The most outputs that a group should have. */
int group_size(const reduce_problem *problem);

/* A group of `outputs` or a few less, from the one at `first`. */
group make_group(const reduce_problem *problem, reduce_place first, int outputs);

stretch stretch_of(const group *g, int64_t number);

/*
 * Zeros stand for skipped elements, which it counts in the buffers, and pad the last row. Gives
 * false, and counts nothing, if a 64-bit integer does not fit.
 */
bool fetch_sheet(const group *g, stretch from, sheet_buffers *buffers, sheet *out);

/* One of the parts into which every run of a space is cut. */
typedef struct run_part {
    int64_t run, part;
} run_part;

/* Runs that interleave in memory take turns, while their lines are in the cache. */
static inline run_part run_part_at(const reduce_space *space, int64_t parts_in_run, int64_t number)
{
    if (space->rank == 1) return (run_part){0, number};
    if (space->axes[1].stride.x < space->axes[0].stride.x)
        return (run_part){number % reduce_runs(space), number / reduce_runs(space)};
    return (run_part){number / parts_in_run, number % parts_in_run};
}

/* A column has a second sum for the squares of moments, or the cross terms of complex products. */
PENTAD_INLINE int column_sums(reduce_form form)
{
    return form == FORM_MOMENTS || form == FORM_COMPLEX_PRODUCTS ? 2 : 1;
}

/* Which of a column's sums has this product. */
PENTAD_INLINE int column_sum_of(reduce_form form, reduce_product which)
{
    if (form == FORM_MOMENTS) return which.y_part != FACTOR_ONE;
    return form == FORM_COMPLEX_PRODUCTS ? which.x_part ^ which.y_part : 0;
}

/* Which of an output's columns. A real operand beside a complex one is in both. */
PENTAD_INLINE int column_of(const reduce_problem *p, reduce_product which)
{
    return p->x.parts == 2 || which.y_part == FACTOR_ONE ? which.x_part : which.y_part;
}

PENTAD_INLINE vf64 sheet_load(const void *data, int64_t at, bool is_single)
{
    return is_single ? vf64_load_floats((const float *)data + at)
                     : vf64_load((const double *)data + at);
}

/* For a slow walk down a narrow sheet, whose rows may lie far apart. */
PENTAD_INLINE void sheet_prefetch(const sheet *s, int64_t row, bool is_single)
{
    const int size = is_single ? sizeof(float) : sizeof(double);
    const int64_t ahead = row + (s->x_step == s->width ? 4 * BATCH_ROWS : BATCH_ROWS);
    for (int at = 0; at < s->width * size; at += CACHE_LINE) {
        __builtin_prefetch((const char *)s->x + ahead * s->x_step * size + at);
        if (s->y != s->x) __builtin_prefetch((const char *)s->y + ahead * s->y_step * size + at);
    }
}

PENTAD_INLINE vf64 swap_pairs(vf64 v)
{
    return vf64_shuffle(v, v, vi64_lane_numbers() ^ 1);
}

/* The two factors of a vector of terms. */
typedef struct factors {
    vf64 a, b;
} factors;

PENTAD_INLINE bool sums_values(reduce_form form, int sum)
{
    return form == FORM_VALUES || (form == FORM_MOMENTS && sum == 0);
}

PENTAD_INLINE factors sheet_factors(const sheet *s, bool is_single, reduce_form form, int sum,
                                    int64_t row, int column)
{
    const vf64 a = sheet_load(s->x, row * s->x_step + column, is_single);
    if (sums_values(form, sum)) return (factors){a, vf64_splat(1)};
    if (form < FORM_PRODUCTS) return (factors){a, a};
    const vf64 b = sheet_load(s->y, row * s->y_step + column, is_single);
    return (factors){a, sum == 1 ? swap_pairs(b) : b};
}

#endif
