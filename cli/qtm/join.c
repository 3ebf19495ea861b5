/* pentad qtm join */
#include <inttypes.h>
#include <math.h>

#include "formats/element.h"
#include "formats/text.h"
#include "qtm/commands.h"
#include "qtm/feature_map.h"
#include "qtm/join_geojson.h"
#include "qtm/join_sample.h"
#include "qtm/statistics.h"

typedef struct joining {
    cli_job *job;
    qtm_shape_file file;
    qtm_map *map;
    pentad_qtm_bins *totals; /* A feature's number serves as a row-major id. */
    point_stream points;
    join_sample sample; /* For --verify. */
    pentad_verification verdict;
} joining;

/* ---- Points ---- */

/* The property's name, unless that would repeat one of the command's own headings. */
static const char *label_heading(const char *property)
{
    static const char *const taken[] = {"feature", "count", "value_count", "sum",   "mean", "min",
                                        "max",     "lat",   "lon",         "value", NULL};
    return text_is_one_of(text_of(property), taken) ? "label" : property;
}

/* Appends the columns that name `features`: their numbers, and with --property their texts. */
static void add_feature_columns(const joining *j, const pentad_array *features, const bool *missing,
                                table_column *columns, int *count)
{
    columns[(*count)++] = (table_column){"feature", *features, .missing = missing};
    if (j->file.labels)
        columns[(*count)++] =
            (table_column){label_heading(j->file.property), *features, .labels = j->file.labels};
}

static bool append_rows(const joining *j, const point_rows *run, const pentad_array *found)
{
    bool *is_outside = cli_alloc(run->file.count, sizeof *is_outside);
    if (!is_outside) return false;
    for (int64_t row = 0; row < run->file.count; row++)
        is_outside[row] = ((const int64_t *)found->data)[row] < 0;

    table_column columns[5];
    int count = 0;
    if (!run->file.table) {
        columns[count++] = (table_column){"lat", .values = run->latitudes};
        columns[count++] = (table_column){"lon", .values = run->longitudes};
        if (run->values.data) columns[count++] = (table_column){"value", .values = run->values};
    }
    add_feature_columns(j, found, is_outside, columns, &count);
    const table_content rows = {run->file.table, columns, count};
    if (!qtm_geojson_add_points(j->job, "points", run, &rows)) return false;
    for (int k = 0; k < count && run->file.first > 0; k++) columns[k].heading = NULL;
    return job_append(j->job, "points", FORMAT_TABLE, &(cli_content){.table = &rows});
}

static bool join_run(void *user, const point_rows *run)
{
    joining *j = user;
    cli_job *job = j->job;
    const pentad_array *values = run->values.data ? &run->values : NULL;
    pentad_array found;
    return qtm_check_statistic(qtm_chosen_statistic(job, &j->points.tally), &j->points.tally) &&
           cli_array(PENTAD_INT64, 1, &run->file.count, &found) && job_start_clock(job) &&
           cli_check(
               pentad_qtm_join(j->file.shapes, &run->latitudes, &run->longitudes, NULL, &found),
               NULL) &&
           cli_check(pentad_qtm_bins_add_cells(j->totals, &found, values), NULL) &&
           job_stop_clock(job) && (!job->verify || join_sample_take(&j->sample, run, found.data)) &&
           job_append(job, "points", FORMAT_ARRAY, &(cli_content){.array = &found}) &&
           (!j->points.needs_text || append_rows(j, run, &found));
}

static bool collect_rows(void *user)
{
    return job_collect(((joining *)user)->job);
}

static bool join_points(joining *j)
{
    pentad_qtm_options numbers;
    pentad_qtm_options_init(&numbers, sizeof numbers);
    numbers.ids = PENTAD_QTM_IDS_ROW_MAJOR;
    int level = 0;
    while (INT64_C(8) << 2 * level < j->file.count) level++;
    j->totals = qtm_create_bins(j->job, level, &numbers);
    j->points =
        (point_stream){j->job->options, join_run, j,
                       .needs_text = job_wants(j->job, "points", FORMAT_TABLE | FORMAT_GEOJSON),
                       .end_round = collect_rows};

    pentad_array outline = pentad_vector(NULL, PENTAD_INT64, 0);
    if (!j->totals || !join_sample_start(&j->sample) ||
        !job_start_array(j->job, "points", &outline) ||
        !qtm_geojson_open_collection(j->job, "points") ||
        !job_share_result(j->job, "points", ~0U) ||
        !point_stream_read(&j->points, option_operand(j->job->options, 0)))
        return false;
    outline.shape[0] = j->points.tally.rows;
    return job_end_appending(j->job, "points", &outline) &&
           qtm_geojson_close_collection(j->job, "points") && qtm_gather_bins(j->job, j->totals) &&
           (!j->job->verify || join_sample_verify(&j->sample, j->file.shapes, &j->verdict));
}

/* ---- Totals ---- */

/* The property may have the name of a statistic, so its key is always "label". */
static json_t *totals_json(const joining *j, const table_content *totals)
{
    json_t *list = json_array();
    for (int64_t feature = 0; feature < j->file.count; feature++) {
        json_t *item = json_object();
        for (const table_column *c = totals->columns; c < totals->columns + totals->column_count;
             c++) {
            json_t *value = c->labels ? report_text(c->labels[feature])
                            : c->values.type == PENTAD_INT64
                                ? json_integer(element_integer(&c->values, feature))
                                : report_number(element_real(&c->values, feature));
            json_object_set_new(item, c->labels ? "label" : c->heading, value);
        }
        json_array_append_new(list, item);
    }
    return list;
}

/* The fullest feature that comes after `last` in a list from the fullest down, or -1. */
static int64_t next_fullest(const int64_t *counts, int64_t features, int64_t last)
{
    int64_t best = -1;
    for (int64_t k = 0; k < features; k++) {
        const bool is_after =
            last < 0 || counts[k] < counts[last] || (counts[k] == counts[last] && k > last);
        if (is_after && counts[k] > (best < 0 ? 0 : counts[best])) best = k;
    }
    return best;
}

static void report_join(const joining *j, const int64_t *counts)
{
    const point_tally *tally = &j->points.tally;
    int64_t inside = 0, occupied = 0;
    for (int64_t k = 0; k < j->file.count; k++) {
        inside += counts[k];
        occupied += counts[k] > 0;
    }
    const int64_t outside = tally->rows - tally->missing - inside;
    report_line("%s in %" PRId64 " of %s, and %" PRId64 " in none", cli_counted(inside, "point"),
                occupied, cli_counted(j->file.count, "feature"), outside);
    for (int64_t shown = 0, k = -1; shown < PREVIEW_ROWS && shown < occupied; shown++) {
        k = next_fullest(counts, j->file.count, k);
        report_line("  %10" PRId64 " in feature %" PRId64 "%s", counts[k], k,
                    j->file.labels ? cli_format(", %s", text_excerpt(text_of(j->file.labels[k])))
                                   : "");
    }
    if (occupied > PREVIEW_ROWS) report_line("  ...");
    point_tally_report(tally, "lie in no feature");
    report_value("inside", json_integer(inside));
    report_value("outside", json_integer(outside));
    report_value("feature_count", json_integer(j->file.count));
    report_value("property", j->file.property ? report_text(j->file.property) : json_null());
}

static bool write_statistic(const joining *j, const pentad_array *features)
{
    const pentad_qtm_statistic statistic = qtm_chosen_statistic(j->job, &j->points.tally);
    report_value("statistic", json_string(qtm_statistic_name(statistic)));
    if (!job_wants(j->job, "totals", FORMAT_ARRAY | FORMAT_PICTURE)) return true;
    const char **heading = (const char **)cli_alloc(1, sizeof *heading);
    if (!heading) return false;
    *heading = qtm_statistic_heading(statistic);
    job_name_columns(j->job, "totals", heading);
    if (!option_given(j->job->options, "statistic") && j->points.tally.has_values)
        report_note("arrays and maps hold the %s; --statistic chooses another",
                    qtm_statistic_name(statistic));

    qtm_map_layer layer = {
        .title =
            cli_format("%s in %s", input_short_name(input_name(option_operand(j->job->options, 0))),
                       input_short_name(j->file.name)),
        .label = qtm_statistic_label(j->job, statistic),
        .is_count = statistic == PENTAD_QTM_STATISTIC_COUNT};
    figure picture;
    return qtm_read_statistic(j->totals, features, statistic, &layer.values) &&
           (!job_wants(j->job, "totals", FORMAT_PICTURE) ||
            qtm_map_features(j->map, &j->file, &layer, &picture)) &&
           job_write_as(j->job, "totals", FORMAT_ARRAY | FORMAT_PICTURE,
                        &(cli_content){.array = &layer.values, .figure = &picture});
}

static bool deliver_totals(const joining *j)
{
    pentad_array features, counts;
    if (!qtm_count_from(0, j->file.count, &features) ||
        !qtm_read_statistic(j->totals, &features, PENTAD_QTM_STATISTIC_COUNT, &counts))
        return false;
    table_column columns[2 + QTM_STATISTICS];
    table_content totals = {.columns = columns};
    add_feature_columns(j, &features, NULL, columns, &totals.column_count);
    columns[totals.column_count++] = (table_column){"count", .values = counts};
    if (j->points.tally.has_values &&
        !qtm_add_value_columns(j->totals, &features, columns, &totals.column_count))
        return false;

    report_join(j, counts.data);
    if (option_given(j->job->options, "json")) report_value("totals", totals_json(j, &totals));
    if (j->job->verify) report_verification(&j->verdict, "points");
    return write_statistic(j, &features) && qtm_geojson_open_collection(j->job, "totals") &&
           qtm_geojson_add_shapes(j->job, "totals", &j->file, &totals) &&
           qtm_geojson_close_collection(j->job, "totals") &&
           job_write_as(j->job, "totals", FORMAT_TABLE, &(cli_content){.table = &totals});
}

bool qtm_run_join(cli_job *job)
{
    job->quality.adds_up = job->compared && strcmp(job->compared_result, "totals") == 0;
    joining j = {.job = job, .map = qtm_map_create(job, PENTAD_QTM_GEOMETRY_EQUAL_AREA)};
    return j.map && qtm_read_shapes(job, option_operand(job->options, 1), &j.file) &&
           join_points(&j) && (!team_leads() || deliver_totals(&j));
}

/* ---- Options and results ---- */

const option qtm_join_options[] = {
    QTM_PROPERTY_OPTION,
    QTM_VALUE_OPTION,
    {"statistic", OPTION_CHOICE, "count|sum|mean|min|max",
     .help =
         "what an array or a map of totals holds; without it the mean if there are values, else "
         "the count"},
    {0}};

const cli_result qtm_join_results[] = {
    {"points", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_GEOJSON,
     "(n) int64 of features from 0, or -1; or the input's columns, the feature and its --property"},
    {"totals", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_GEOJSON | FORMAT_PICTURE,
     "every statistic of each feature; as .npy or a map, the --statistic"},
    {0}};
