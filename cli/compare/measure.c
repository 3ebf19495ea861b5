/* The sizes of the errors, and which values are wrong. */
#include "arena.h"
#include "compare/comparison.h"

enum { MOST_BLOCKS = 256, LEAST_BLOCK = 1 << 16 };

int comparison_blocks(const comparison *c)
{
    const int64_t wanted = c->count / LEAST_BLOCK + 1;
    return wanted < MOST_BLOCKS ? (int)wanted : MOST_BLOCKS;
}

int64_t comparison_block_start(const comparison *c, int block)
{
    const int blocks = comparison_blocks(c);
    return block == blocks ? c->count : c->count / blocks * block;
}

int64_t sample_position(int run, int wanted, int64_t total)
{
    const int64_t first = total * run / wanted, length = total * (run + 1) / wanted - first;
    return first + (int64_t)(fmod(run * run * M_SQRT2, 1) * (double)length);
}

/* ---- Errors ---- */

enum { ULP_CLASSES = 65 };

typedef struct block_errors {
    int64_t different, beyond_tolerance, beyond_rounding, not_finite, finite, right;
    int64_t wrong[MOST_COLUMNS];
    int64_t by_ulps[ULP_CLASSES]; /* Those that differ, by the power of two that they are within. */
    long double error_squares, right_squares;
    double largest_error, largest_relative_error, largest_ulps;

    struct ranked {
        double error;
        int64_t at;
    } worst[MOST_WORST];
} block_errors;

/* Of equal errors, the first stays ahead. */
static void rank_error(block_errors *e, struct ranked value)
{
    for (int k = MOST_WORST - 1; k >= 0 && value.error > e->worst[k].error; k--) {
        if (k + 1 < MOST_WORST) e->worst[k + 1] = e->worst[k];
        e->worst[k] = value;
    }
}

static void measure_value(const comparison *c, int64_t at, block_errors *e)
{
    const double complex right = side_value(&c->right, at);
    const error_limits limits = comparison_limits(c, at);
    const double error = comparison_error(c, at),
                 allowed = larger(limits.rounding, limits.tolerated);
    const bool is_number = is_finite(right) && is_finite(side_value(&c->mine, at));
    const bool is_wrong = error > allowed || error == INFINITY;
    const bool is_right = !is_wrong && is_number && magnitude(right) > 2 * allowed;
    e->wrong[comparison_column(c, at)] += is_wrong;
    c->states[at] = is_wrong ? VALUE_WRONG : is_right ? VALUE_RIGHT : VALUE_BLANK;
    e->right += is_right;
    if (is_number) {
        e->finite++;
        e->error_squares += (long double)error * error;
        e->right_squares += (long double)magnitude(right) * magnitude(right);
    }
    if (error == 0) return;

    const double relative = error / limits.size;
    e->different++;
    e->beyond_tolerance += is_wrong || error > limits.tolerated;
    e->beyond_rounding += is_wrong || error > limits.rounding;
    e->not_finite += !is_number;
    rank_error(e, (struct ranked){c->is_whole ? error : relative, at});
    if (!is_number) return;
    e->largest_error = larger(e->largest_error, error);
    e->largest_relative_error = larger(e->largest_relative_error, relative);
    const double ulps = comparison_ulps(c, at);
    e->largest_ulps = larger(e->largest_ulps, ulps);
    e->by_ulps[ulps <= 1 ? 0 : ulps >= 0x1p63 ? 64 : 64 - __builtin_clzll((uint64_t)ulps - 1)]++;
}

static void join_blocks(comparison *c, const block_errors *blocks)
{
    block_errors all = {0};
    for (const block_errors *e = blocks; e < blocks + comparison_blocks(c); e++) {
        c->different += e->different;
        c->beyond_tolerance += e->beyond_tolerance;
        c->beyond_rounding += e->beyond_rounding;
        c->not_finite += e->not_finite;
        c->right_count += e->right;
        for (int k = 0; k < c->column_count; k++) {
            c->columns[k].wrong += e->wrong[k];
            c->wrong += e->wrong[k];
        }
        c->largest_error = larger(c->largest_error, e->largest_error);
        c->largest_relative_error = larger(c->largest_relative_error, e->largest_relative_error);
        c->largest_ulps = larger(c->largest_ulps, e->largest_ulps);
        for (int k = 0; k < ULP_CLASSES; k++) all.by_ulps[k] += e->by_ulps[k];
        all.finite += e->finite;
        all.error_squares += e->error_squares;
        all.right_squares += e->right_squares;
        for (int k = 0; k < MOST_WORST; k++) rank_error(&all, e->worst[k]);
    }
    c->rms_error = all.finite ? (double)sqrtl(all.error_squares / all.finite) : 0;
    c->rms_right = all.finite ? (double)sqrtl(all.right_squares / all.finite) : 0;
    int64_t beyond = c->different - c->not_finite;
    for (int k = 0; 2 * beyond > all.finite; beyond -= all.by_ulps[k++])
        c->usual_ulps = ldexp(1, k);
    c->usual_ulps = fmin(c->usual_ulps, c->largest_ulps);
    for (int k = 0; k < MOST_WORST && all.worst[k].error > 0; k++)
        c->worst[c->worst_count++] = all.worst[k].at;
}

static void choose_probes(const comparison *c, uint8_t state, int64_t total, probes *out)
{
    const int wanted = total < MOST_PROBES ? (int)total : MOST_PROBES;
    int64_t at = -1, passed = 0;
    for (out->count = 0; out->count < wanted; out->count++) {
        const int64_t position = sample_position(out->count, wanted, total);
        while (passed <= position) passed += c->states[++at] == state;
        out->at[out->count] = at;
    }
}

static void describe(comparison *c)
{
    const pentad_array *a = c->outline = &c->right.array;
    const int64_t last = a->rank >= 2 ? a->shape[a->rank - 1] : 1;
    c->count = pentad_array_count(a);
    c->headings = c->right.headings ? c->right.headings : c->mine.headings;
    c->column_count =
        last >= 1 && last <= (c->headings ? MOST_COLUMNS : MOST_UNNAMED_COLUMNS) ? (int)last : 1;
    if (c->column_count != last) c->headings = NULL;
    c->is_table = c->column_count > 1 && (c->headings || last < 4 || a->shape[a->rank - 2] > last);
    c->is_complex = pentad_type_is_complex(a->type);
    c->is_wide = side_is_wide(&c->mine) || side_is_wide(&c->right);
    c->rounding = fmax(rounding_of(c->precision), c->accuracy);
    c->printed = (print_error){c->mine.printed.absolute + c->right.printed.absolute +
                                   least_step_of(c->precision),
                               c->mine.printed.relative + c->right.printed.relative};
}

bool comparison_measure(comparison *c)
{
    describe(c);
    const int count = comparison_blocks(c);
    block_errors *blocks = cli_alloc(count, sizeof *blocks);
    c->states = cli_alloc(c->count, 1);
    if (!blocks || !c->states || !comparison_survey_columns(c)) return false;
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (int block = 0; block < count; block++) {
        block_errors e = {0};
        const int64_t end = comparison_block_start(c, block + 1);
        for (int64_t at = comparison_block_start(c, block); at < end; at++)
            measure_value(c, at, &e);
        blocks[block] = e;
    }
    join_blocks(c, blocks);
    if (c->wrong == 0) return true;
    choose_probes(c, VALUE_WRONG, c->wrong, &c->wrong_probes);
    choose_probes(c, VALUE_RIGHT, c->right_count, &c->right_probes);
    c->first_wrong = c->wrong_probes.at[0];
    return true;
}
