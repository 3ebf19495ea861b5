/* Two arrays of one shape, held against each other value by value. */
#ifndef CLI_COMPARE_COMPARISON_H
#define CLI_COMPARE_COMPARISON_H

#include "compare/side.h"

enum { MOST_WORST = 5, MOST_PROBES = 256 };

/* The most that a table's few digits excuse. Beyond it, zeros would pass for anything small. */
#define MOST_PRINT_ERROR 0.01

/* What each value shows. A blank one agrees, but as a zero or a NaN could without any work. */
enum { VALUE_BLANK, VALUE_RIGHT, VALUE_WRONG };

typedef struct column_facts {
    double typical; /* The mean magnitude of the right values, outliers apart. */
    bool is_whole;  /* Both sides have integers, which no rounding explains. */
    int64_t wrong;
} column_facts;

/* A sample of the wrong or the right values, in order, to try a guess on before it costs a pass. */
typedef struct probes {
    int64_t at[MOST_PROBES];
    int count;
} probes;

typedef struct comparison {
    side mine, right;
    double tolerance;             /* NAN: `rounding` serves. */
    const char *tolerance_option; /* Its name, for advice. */
    double accuracy;              /* The right side's own error, or 0. */
    double least_size;            /* Of what errors are relative to. */
    bool errors_spread;           /* From the largest values to all others, as a solver's do. */
    bool may_be_counts;
    const char *result, *caveat; /* Or NULL. */

    /* Filled by comparison_measure(). Errors are relative to comparison_size(). */
    const pentad_array *outline;
    const char *const *headings;
    int64_t count;
    bool is_wide, is_complex, is_whole;
    bool is_table;         /* Its rows are the items, and its columns their components. */
    pentad_type precision; /* The coarser side's. */
    double rounding;       /* The error that this and `accuracy` explain. */
    print_error printed;
    int column_count; /* 1 if the last axis is too long to be a table's. */
    column_facts columns[MOST_COLUMNS];

    int64_t different, beyond_tolerance, beyond_rounding;
    int64_t not_finite; /* Where only one side is, or they differ. The next four leave these out. */
    double largest_error, largest_relative_error, rms_error, largest_ulps;
    double rms_right;
    double usual_ulps; /* A power of two, or 0, that half of the values are within. */
    int64_t worst[MOST_WORST];
    int worst_count;

    /* A wrong value is beyond both the tolerance and rounding. */
    uint8_t *states;
    int64_t wrong, right_count, first_wrong;
    probes wrong_probes, right_probes;
} comparison;

/* The relative error that rounding to `type` explains in a computation of ordinary length. */
double rounding_of(pentad_type type);
double epsilon_of(pentad_type type);
double least_step_of(pentad_type type); /* Between subnormal numbers. */

/* The coarser of the two sides' types, once any that is finer than its values has been noticed. */
pentad_type comparison_precision(side *mine, side *right);

bool comparison_measure(comparison *c);
bool comparison_survey_columns(comparison *c); /* Its first step. */

/* Threads take whole blocks, and their sums join in order, so any number gives the same figures. */
int comparison_blocks(const comparison *c);
int64_t comparison_block_start(const comparison *c, int block);

/* One from each of `wanted` equal runs of `total`, at a place in step with no row or tile. */
int64_t sample_position(int run, int wanted, int64_t total);

/* How many representable numbers apart the two values are. */
double comparison_ulps(const comparison *c, int64_t at);

/* Unlike fmax(), it is one instruction. */
static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

static inline int comparison_column(const comparison *c, int64_t at)
{
    return c->column_count == 1 ? 0 : (int)(at % c->column_count);
}

/* What errors are relative to. A sum that cancels is no more exact than its neighbours. */
static inline double comparison_size(const comparison *c, int64_t at)
{
    const double own = magnitude(side_value(&c->right, at));
    const double typical = c->columns[comparison_column(c, at)].typical;
    return larger(own < INFINITY ? own : 0, typical);
}

/* Mine at one place less the right value at another. Equal NaNs and infinities give 0. */
static inline double complex comparison_difference(const comparison *c, int64_t in_mine, int64_t at)
{
    const double complex mine = side_value(&c->mine, in_mine), right = side_value(&c->right, at);
    if (!is_finite(mine) || !is_finite(right)) {
        const bool are_nan = is_nan(mine) && is_nan(right);
        return are_nan || mine == right ? 0 : INFINITY;
    }
    if (!c->is_wide || c->is_complex) return mine - right;
    return (double)(side_exact_value(&c->mine, in_mine) - side_exact_value(&c->right, at));
}

static inline double comparison_error(const comparison *c, int64_t at)
{
    return magnitude(comparison_difference(c, at, at));
}

static inline double comparison_print_error(const comparison *c, double size)
{
    const double error = c->printed.absolute + c->printed.relative * size;
    const double most = MOST_PRINT_ERROR * size;
    return (error < most ? error : most) * (c->is_complex ? M_SQRT2 : 1);
}

/* The errors that a value may have. It is wrong only if it is beyond both. */
typedef struct error_limits {
    double size, rounding, tolerated;
} error_limits;

static inline error_limits comparison_limits(const comparison *c, int64_t at)
{
    const double size = comparison_size(c, at);
    const double rounding = c->columns[comparison_column(c, at)].is_whole
                                ? 0
                                : c->rounding * size + comparison_print_error(c, size);
    return (error_limits){size, rounding, isnan(c->tolerance) ? rounding : c->tolerance * size};
}

static inline double comparison_allowed_error(const comparison *c, int64_t at)
{
    const error_limits limits = comparison_limits(c, at);
    return larger(limits.rounding, limits.tolerated);
}

#endif
