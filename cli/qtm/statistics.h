/* The statistics of bins, as `bin` and `join` name, read and write them. */
#ifndef CLI_QTM_STATISTICS_H
#define CLI_QTM_STATISTICS_H

#include "qtm/points.h"

enum { QTM_STATISTICS = PENTAD_QTM_STATISTIC_VALUE_COUNT + 1 };

/* Bins that go with the arena. */
pentad_qtm_bins *qtm_create_bins(const cli_job *job, int level, const pentad_qtm_options *options);

/* Collective, and on the clock: the leader's bins take the points of all ranks. */
bool qtm_gather_bins(cli_job *job, pentad_qtm_bins *bins);

/* As --statistic spells it. */
const char *qtm_statistic_name(pentad_qtm_statistic statistic);

/* The heading of its column, with any unit. */
const char *qtm_statistic_heading(pentad_qtm_statistic statistic);

bool qtm_statistic_needs_values(pentad_qtm_statistic statistic);

/* Fails if it needs values, and the points have none. */
bool qtm_check_statistic(pentad_qtm_statistic statistic, const point_tally *tally);

/* What --statistic says; without it, the mean if there are values, and else the count. */
pentad_qtm_statistic qtm_chosen_statistic(const cli_job *job, const point_tally *tally);

/* For a map's colour bar. */
const char *qtm_statistic_label(const cli_job *job, pentad_qtm_statistic statistic);

/* A new vector of the statistic for `cells`. A density is for each square kilometre. */
bool qtm_read_statistic(pentad_qtm_bins *bins, const pentad_array *cells,
                        pentad_qtm_statistic statistic, pentad_array *out);

/* Appends the columns that values give: how many there are, their sum, mean, least and greatest. */
bool qtm_add_value_columns(pentad_qtm_bins *bins, const pentad_array *cells, table_column *columns,
                           int *count);

/* A new int64 vector that counts from `first`. */
bool qtm_count_from(int64_t first, int64_t count, pentad_array *out);

#endif
