#include "qtm/statistics.h"

#include <math.h>
#include <string.h>

/* In the order of pentad_qtm_statistic. */
static const char *const names[QTM_STATISTICS] = {"count", "density", "sum",        "mean",
                                                  "min",   "max",     "value_count"};

static void destroy_bins(void *bins)
{
    pentad_qtm_bins_destroy(bins);
}

pentad_qtm_bins *qtm_create_bins(const cli_job *job, int level, const pentad_qtm_options *options)
{
    pentad_qtm_bins *bins;
    const bool ok = cli_check(pentad_qtm_bins_create(job->ctx, level, options, &bins), NULL) &&
                    cli_defer(destroy_bins, bins);
    return ok ? bins : NULL;
}

bool qtm_gather_bins(cli_job *job, pentad_qtm_bins *bins)
{
    return job_start_clock(job) && cli_check(pentad_qtm_bins_gather(bins, 0), NULL) &&
           job_stop_clock(job);
}

const char *qtm_statistic_name(pentad_qtm_statistic statistic)
{
    return names[statistic];
}

const char *qtm_statistic_heading(pentad_qtm_statistic statistic)
{
    return statistic == PENTAD_QTM_STATISTIC_DENSITY_PER_SR ? "density_per_km2" : names[statistic];
}

bool qtm_statistic_needs_values(pentad_qtm_statistic statistic)
{
    return statistic != PENTAD_QTM_STATISTIC_COUNT &&
           statistic != PENTAD_QTM_STATISTIC_DENSITY_PER_SR;
}

bool qtm_check_statistic(pentad_qtm_statistic statistic, const point_tally *tally)
{
    return tally->has_values || !qtm_statistic_needs_values(statistic) ||
           cli_fail_usage("the %s needs values; name their column with --value", names[statistic]);
}

pentad_qtm_statistic qtm_chosen_statistic(const cli_job *job, const point_tally *tally)
{
    for (int k = 0; option_given(job->options, "statistic") && k < QTM_STATISTICS; k++)
        if (strcmp(option_text(job->options, "statistic"), names[k]) == 0)
            return (pentad_qtm_statistic)k;
    return tally->has_values ? PENTAD_QTM_STATISTIC_MEAN : PENTAD_QTM_STATISTIC_COUNT;
}

const char *qtm_statistic_label(const cli_job *job, pentad_qtm_statistic statistic)
{
    if (statistic == PENTAD_QTM_STATISTIC_COUNT) return "points";
    if (statistic == PENTAD_QTM_STATISTIC_DENSITY_PER_SR) return "points per km²";
    const char *column = option_text(job->options, "value");
    const bool is_number = !column || column[strspn(column, "0123456789")] == '\0';
    return cli_format("%s of %s", names[statistic], is_number ? "the values" : column);
}

bool qtm_read_statistic(pentad_qtm_bins *bins, const pentad_array *cells,
                        pentad_qtm_statistic statistic, pentad_array *out)
{
    const bool is_count =
        statistic == PENTAD_QTM_STATISTIC_COUNT || statistic == PENTAD_QTM_STATISTIC_VALUE_COUNT;
    if (!cli_array(is_count ? PENTAD_INT64 : PENTAD_FLOAT64, 1, cells->shape, out) ||
        !cli_check(pentad_qtm_bins_read(bins, cells, statistic, out), NULL))
        return false;
    for (int64_t k = 0; statistic == PENTAD_QTM_STATISTIC_DENSITY_PER_SR && k < cells->shape[0];
         k++)
        ((double *)out->data)[k] /= PENTAD_QTM_EARTH_RADIUS_KM * PENTAD_QTM_EARTH_RADIUS_KM;
    return true;
}

bool qtm_add_value_columns(pentad_qtm_bins *bins, const pentad_array *cells, table_column *columns,
                           int *count)
{
    const int64_t rows = cells->shape[0];
    bool *has_none = cli_alloc(rows, sizeof *has_none);
    table_column *counts = &columns[(*count)++];
    *counts = (table_column){.heading = names[PENTAD_QTM_STATISTIC_VALUE_COUNT]};
    if (!has_none ||
        !qtm_read_statistic(bins, cells, PENTAD_QTM_STATISTIC_VALUE_COUNT, &counts->values))
        return false;
    for (int64_t k = 0; k < rows; k++) has_none[k] = ((const int64_t *)counts->values.data)[k] == 0;

    for (pentad_qtm_statistic s = PENTAD_QTM_STATISTIC_SUM; s <= PENTAD_QTM_STATISTIC_MAX; s++) {
        table_column *column = &columns[(*count)++];
        *column =
            (table_column){names[s], .missing = s == PENTAD_QTM_STATISTIC_SUM ? NULL : has_none};
        if (!qtm_read_statistic(bins, cells, s, &column->values)) return false;
    }
    return true;
}

bool qtm_count_from(int64_t first, int64_t count, pentad_array *out)
{
    if (!cli_array(PENTAD_INT64, 1, &count, out)) return false;
    for (int64_t k = 0; k < count; k++) ((int64_t *)out->data)[k] = first + k;
    return true;
}
