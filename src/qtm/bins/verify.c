/* Checks bins: the reference indexes every point, and sampled cells are totalled in full limbs. */
#include "qtm/verify.h"

#include "core/parallel.h"
#include "qtm/adjacency.h"
#include "qtm/bins/bins.h"
#include "qtm/outline.h"
#include "reduce/totals.h"

enum {
    MOST_SAMPLES = 1 << 14,
    RUN_ROWS = 1 << 18,
    GRAIN = 1 << 12,
    STATISTICS = PENTAD_QTM_STATISTIC_VALUE_COUNT + 1
};

typedef struct plain_total {
    int64_t count, values;
    double least, most;
    limbs sum;
} plain_total;

typedef struct audit {
    qtm_batch grid;
    int64_t samples;
    int64_t *sampled; /* Ascending. */
    plain_total *totals;
    int64_t unexplained; /* The bins' points, less those found so far. */

    /* Of the run in hand. */
    qtm_points points;
    int64_t *matches; /* Positions in `sampled`; `samples` for another cell, and -1 for none. */
} audit;

static bool is_below(double a, double b)
{
    return a < b || (a == b && signbit(a) && !signbit(b));
}

static void add_to_total(plain_total *total, double value)
{
    total->count++;
    if (isnan(value)) return;
    if (total->values == 0 || is_below(value, total->least)) total->least = value;
    if (total->values == 0 || is_below(total->most, value)) total->most = value;
    if (++total->values % (1 << 24) == 0) limbs_carry(&total->sum);
    if (isinf(value)) return;
    const product p = place_double(value, false);
    for (int k = 0; k < FLOAT64_DIGITS; k++)
        total->sum.words[p.word + k] += p.is_negative ? -(int64_t)p.digits[k] : p.digits[k];
}

static void match_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const audit *a = user;
    qtm_batch batch = qtm_part_of(a->grid, 0, end - begin);
    batch.skip_invalid = true;
    if (batch.ids != PENTAD_QTM_IDS_ROW_MAJOR) batch.ids = PENTAD_QTM_IDS_NATIVE;
    (void)pentad_qtm_kernels_reference.index(NULL, batch, qtm_points_from(a->points, begin),
                                             a->matches + begin);
    for (int64_t k = begin; k < end; k++) {
        const int64_t id = batch.ids == a->grid.ids
                               ? a->matches[k]
                               : spell_id((uint64_t)a->matches[k], a->grid.ids);
        const int64_t at = seek_cell(a->sampled, 0, a->samples, id);
        a->matches[k] = id == qtm_no_cell(a->grid.ids)            ? -1
                        : at < a->samples && a->sampled[at] == id ? at
                                                                  : a->samples;
    }
}

static pentad_status audit_run(pentad_context *ctx, audit *a, qtm_batch run,
                               const pentad_array *latitudes, const pentad_array *longitudes,
                               const pentad_array *values)
{
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    a->points = pentad_qtm_points_on_host(&call, latitudes, longitudes, run);
    a->matches = pentad_call_scratch(&call, run.count, sizeof *a->matches);
    const double *own = pentad_qtm_rows_on_host(&call, values, run, PENTAD_FLOAT64);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    pentad_parallel_for(ctx, run.count, GRAIN, match_range, a);
    for (int64_t k = 0; k < run.count; k++) {
        const int64_t at = a->matches[k];
        a->unexplained -= at >= 0;
        if (at >= 0 && at < a->samples) add_to_total(&a->totals[at], own ? own[k] : (double)NAN);
    }
    return pentad_call_end(&call);
}

static void choose_samples(pentad_call *call, pentad_qtm_bins *bins, audit *a)
{
    int64_t occupied = 0;
    call->status = pentad_qtm_bins_occupied(bins, &occupied);
    a->samples = pentad_min(occupied, MOST_SAMPLES);
    a->sampled = pentad_call_scratch(call, occupied, sizeof *a->sampled);
    a->totals = pentad_call_scratch(call, a->samples, sizeof *a->totals);
    int64_t *counts = pentad_call_scratch(call, occupied, sizeof *counts);
    const pentad_array cells = pentad_vector(a->sampled, PENTAD_INT64, occupied);
    const pentad_array result = pentad_vector(counts, PENTAD_INT64, occupied);
    if (call->status == PENTAD_OK) call->status = pentad_qtm_bins_cells(bins, &cells);
    if (call->status == PENTAD_OK)
        call->status = pentad_qtm_bins_read(bins, &cells, PENTAD_QTM_STATISTIC_COUNT, &result);
    if (call->status != PENTAD_OK) return;

    for (int64_t k = 0; k < occupied; k++) a->unexplained += counts[k];
    for (int64_t k = 0; k < a->samples; k++) {
        a->sampled[k] = a->sampled[pentad_sample_position(occupied, a->samples, k)];
        a->totals[k] = (plain_total){.least = NAN, .most = NAN};
    }
}

static double divide_total(const plain_total *total, int64_t divisor)
{
    if (isinf(total->least) || isinf(total->most))
        return (isinf(total->least) ? total->least : 0) + (isinf(total->most) ? total->most : 0);
    big sum;
    big_from_limbs(&sum, &total->sum);
    if (divisor == 0) return NAN;
    if (sum.length == 0) return 0;
    const leading_bits lead = leading_quotient(&sum, divisor, 1);
    const double size = real_from_bits(leading_round(lead, float_format_of(false)));
    return sum.is_negative ? -size : size;
}

static bool is_same(uint64_t bits, double expected)
{
    return isnan(expected) ? isnan(real_from_bits(bits)) : bits == real_bits(expected);
}

/* `claimed` has each statistic of the cell, `samples` apart. */
static bool agrees(const audit *a, int64_t sample, const uint64_t *claimed)
{
    const plain_total *total = &a->totals[sample];
    const double area =
        area_of(read_id(a->sampled[sample], a->grid.level, a->grid.ids), a->grid.geometry);
    const int64_t n = a->samples;
    return claimed[PENTAD_QTM_STATISTIC_COUNT * n] == (uint64_t)total->count &&
           claimed[PENTAD_QTM_STATISTIC_VALUE_COUNT * n] == (uint64_t)total->values &&
           is_same(claimed[PENTAD_QTM_STATISTIC_DENSITY_PER_SR * n], (double)total->count / area) &&
           is_same(claimed[PENTAD_QTM_STATISTIC_SUM * n], divide_total(total, 1)) &&
           is_same(claimed[PENTAD_QTM_STATISTIC_MEAN * n], divide_total(total, total->values)) &&
           is_same(claimed[PENTAD_QTM_STATISTIC_MIN * n], total->least) &&
           is_same(claimed[PENTAD_QTM_STATISTIC_MAX * n], total->most);
}

static void compare_samples(pentad_call *call, pentad_qtm_bins *bins, const audit *a,
                            pentad_verification *report)
{
    uint64_t *claimed = pentad_call_scratch(call, STATISTICS * a->samples, sizeof *claimed);
    const pentad_array cells = pentad_vector(a->sampled, PENTAD_INT64, a->samples);
    for (int k = 0; k < STATISTICS && call->status == PENTAD_OK; k++) {
        const pentad_array result = pentad_vector(
            claimed + k * a->samples, type_of_statistic((pentad_qtm_statistic)k), a->samples);
        call->status = pentad_qtm_bins_read(bins, &cells, (pentad_qtm_statistic)k, &result);
    }
    if (call->status != PENTAD_OK) return;
    pentad_verification tally = pentad_tally_begin(0);
    for (int64_t k = 0; k < a->samples; k++)
        qtm_tally_row(&tally, a->sampled[k], agrees(a, k, claimed + k));
    tally.error += fabs((double)a->unexplained);
    pentad_tally_end(&tally, report);
}

pentad_status pentad_qtm_bins_verify(pentad_qtm_bins *bins, const pentad_array *latitudes,
                                     const pentad_array *longitudes, const pentad_array *values,
                                     pentad_verification *report)
{
    int64_t rows;
    PENTAD_TRY(pentad_qtm_check_bins(bins));
    PENTAD_TRY(pentad_qtm_check_points(latitudes, longitudes, &rows));
    if (values) PENTAD_TRY(pentad_qtm_check_vector(values, "values", PENTAD_REAL_TYPES, rows));
    PENTAD_TRY(pentad_check_report(report));

    pentad_call call;
    pentad_call_begin_in(&call, bins->ctx, PENTAD_HOST);
    audit a = {.grid = bins->grid};
    choose_samples(&call, bins, &a);
    for (int64_t first = 0; first < rows && call.status == PENTAD_OK; first += RUN_ROWS) {
        const qtm_batch run = qtm_part_of(a.grid, first, pentad_min(RUN_ROWS, rows - first));
        call.status = audit_run(call.ctx, &a, run, latitudes, longitudes, values);
        if (call.status == PENTAD_OK)
            call.status =
                pentad_report_progress(call.ctx, (double)(first + run.count) / (double)rows);
    }
    compare_samples(&call, bins, &a, report);
    return pentad_call_end(&call);
}
