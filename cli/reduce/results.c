#include "reduce/results.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "reduce/plot.h"
#include "reduce/summary.h"
#include "team.h"

enum {
    WIDEST_TABLE = 1 << 16,
    TABLE_ROWS = 4096,     /* That are labelled at a time. */
    MOST_IN_JSON = 1 << 17 /* If a file has them too. */
};

struct results {
    cli_job *job;
    const problem *problem;
    int64_t count;
    preview preview;
    plot *plot;   /* Or NULL. */
    bool is_held; /* For the JSON. */
    buffer held;  /* Those values, or on another rank the ones that it has yet to send. */
};

/* ---- The table of a series ---- */

enum { NUMBER, START, TIME, COUNT, LAG, LABELS };

static const char *const HEADINGS[LABELS] = {"annotation", "start", "time", "count", "lag"};

typedef struct labels {
    int64_t whole[LABELS][TABLE_ROWS];
    double times[TABLE_ROWS];
} labels;

static int label_rows(const problem *p, int64_t first, int64_t rows, labels *l, table_column *out)
{
    static const int of_kind[][LABELS] = {[BLOCKS] = {START, TIME, COUNT, LABELS},
                                          [ANNOTATIONS] = {NUMBER, START, TIME, COUNT, LABELS},
                                          [LAGS] = {LAG, TIME, LABELS}};
    for (int64_t row = 0; row < rows; row++) {
        const span s = span_of_row(p, first + row);
        l->whole[NUMBER][row] = s.annotation;
        l->whole[START][row] = s.start;
        l->whole[COUNT][row] = s.count;
        l->whole[LAG][row] = s.lag;
        l->times[row] = (double)(p->series == LAGS ? s.lag : s.start) / p->sample_rate;
    }
    int count = 0;
    for (const int *label = of_kind[p->series]; *label != LABELS; label++) {
        if (*label == TIME && isnan(p->sample_rate)) continue;
        out[count++] = (table_column){
            .heading = HEADINGS[*label],
            .values = *label == TIME ? pentad_vector(l->times, PENTAD_FLOAT64, rows)
                                     : pentad_vector(l->whole[*label], PENTAD_INT64, rows)};
    }
    return count;
}

static const char *value_heading(const problem *p, int64_t column)
{
    const bool is_complex = pentad_type_is_complex(p->result.type);
    const char *part = column % 2 ? "im" : "re";
    const char *name = is_complex ? part : pentad_reduce_operation_name(p->options.operation);
    if (p->result.rank == 1) return name;
    const int64_t position = column / (1 + is_complex);
    return result_column_names(p) ? cli_format("%s_%s", name, result_column_names(p)[position])
                                  : cli_format("%s_%" PRId64, name, position);
}

/* `numbers` has a real column for each part of each value. */
static bool write_labelled(results *r, int64_t first, const pentad_array *numbers)
{
    const cli_arena_mark mark = cli_mark();
    labels *l = cli_alloc(1, sizeof *l);
    table_column *columns = cli_alloc(LABELS + numbers->shape[1], sizeof *columns);
    if (!l || !columns) return false;
    int count = label_rows(r->problem, first, numbers->shape[0], l, columns);
    for (int64_t k = 0; k < numbers->shape[1]; k++)
        columns[count++] = (table_column){.heading = first ? NULL : value_heading(r->problem, k),
                                          .values = pentad_array_select(numbers, 1, k)};
    for (int k = 0; k < count && first > 0; k++) columns[k].heading = NULL;

    const table_content rows = {.columns = columns, .column_count = count};
    if (!job_append(r->job, "value", FORMAT_TABLE, &(cli_content){.table = &rows})) return false;
    cli_release_to(mark);
    return true;
}

static bool write_rows(results *r, const pentad_array *values)
{
    const problem *p = r->problem;
    const int64_t width = greater(result_width(p), 1), rows = values->shape[0] / width;
    const pentad_array numbers =
        pentad_matrix(values->data, result_precision(values->type), rows,
                      pentad_type_is_complex(values->type) ? 2 * width : width);
    if (p->series == NO_SERIES)
        return job_append(r->job, "value", FORMAT_TABLE, &(cli_content){.array = &numbers});

    /* No rows still have a header. */
    int64_t row = 0;
    do {
        const pentad_array part =
            pentad_array_slice(&numbers, 0, row, lesser(TABLE_ROWS, rows - row));
        if (!write_labelled(r, r->count / width + row, &part)) return false;
        row += TABLE_ROWS;
    } while (row < rows);
    return true;
}

/* ---- All takers ---- */

results *results_start(cli_job *job, const problem *p)
{
    if (job_wants(job, "value", FORMAT_TABLE) &&
        (p->result.rank > 2 || result_width(p) > WIDEST_TABLE)) {
        cli_error(CLI_EXIT_FAILED,
                  "a table has two axes and %d columns of values at most, and "
                  "this result has more; write it as .npy",
                  WIDEST_TABLE);
        return NULL;
    }
    results *r = cli_alloc(1, sizeof *r);
    if (!r) return NULL;
    r->job = job;
    r->problem = p;
    r->is_held = option_given(job->options, "json");
    if (job_wants(job, "value", FORMAT_PICTURE) && team_leads()) {
        r->plot = plot_start(p);
        if (!r->plot) return NULL;
    }
    return job_start_array(job, "value", &p->result) ? r : NULL;
}

static bool hold(results *r, const pentad_array *values)
{
    const int64_t size = (int64_t)pentad_type_size(values->type);
    const int64_t count = r->count + values->shape[0];
    if (count * size > r->held.capacity && !buffer_reserve(&r->held, 2 * count * size))
        return false;
    memcpy(r->held.bytes + r->count * size, values->data, (size_t)(values->shape[0] * size));
    return true;
}

static bool pass_on(results *r, const pentad_array *values)
{
    if (r->count + values->shape[0] > MOST_IN_JSON &&
        job_wants_file(r->job, "value", FORMAT_ARRAY | FORMAT_TABLE))
        r->is_held = false;
    if ((r->is_held && !hold(r, values)) ||
        !job_append(r->job, "value", FORMAT_ARRAY, &(cli_content){.array = values}) ||
        (job_wants(r->job, "value", FORMAT_TABLE) && !write_rows(r, values)) ||
        (r->plot && !plot_add(r->plot, r->count, values)))
        return false;
    preview_add(&r->preview, r->count, values);
    return true;
}

bool results_add(results *r, const pentad_array *values)
{
    if (values->shape[0] > 0 && !(team_leads() ? pass_on : hold)(r, values)) return false;
    r->count += values->shape[0];
    return true;
}

bool results_gather(results *r)
{
    const pentad_type type = r->problem->result.type;
    if (!team_leads()) {
        const size_t size = (size_t)r->count * pentad_type_size(type);
        r->count = 0;
        return team_send_sized(0, r->held.bytes, size);
    }
    for (int rank = 1; rank < team_size(); rank++) {
        size_t size = 0;
        void *bytes = team_receive_sized(rank, &size);
        const pentad_array values =
            pentad_vector(bytes, type, (int64_t)(size / pentad_type_size(type)));
        if (!bytes || !results_add(r, &values)) return false;
        cli_free(bytes);
    }
    return true;
}

/* A plain sum wanders as a random walk, and so do its roundings. */
static void state_quality(const results *r, const tally *t)
{
    const double root = sqrt((double)t->count / (double)r->count);
    const double term = t->sized_terms > 0 ? t->term_sizes / t->sized_terms : 0;
    const bool is_mean = r->problem->options.operation == PENTAD_REDUCE_MEAN;
    const double size = is_mean ? term / root : term * root;
    r->job->quality = (result_quality){
        .roundings = 2 * root,
        .least_size = isfinite(size) ? size : 0,
        .adds_up = true,
        .caveat = "a running float32 sum of over a million like terms may lose whole percents"};
}

bool results_finish(results *r, const tally *t)
{
    const problem *p = r->problem;
    const pentad_array held = pentad_vector(r->held.bytes, p->result.type, r->count);
    if (r->count == 0 && job_wants(r->job, "value", FORMAT_TABLE) && !write_rows(r, &held))
        return false;
    if (!job_end_appending(r->job, "value", &p->result)) return false;

    figure f;
    if (r->plot &&
        !(plot_finish(r->plot, &f) && job_write(r->job, "value", &(cli_content){.figure = &f})))
        return false;
    if (option_given(r->job->options, "json") && !r->is_held)
        report_note("the %" PRId64 " values are too many for the JSON, and only in the file of -o",
                    r->count);
    summary_report(p, &r->preview, r->is_held ? &held : NULL, t);

    if (r->count > 0) state_quality(r, t);

    pentad_verification verdict = t->verification;
    verdict.passed |= r->count == 0;
    if (r->job->verify) report_verification(&verdict, p->result.rank ? "values" : NULL);
    return true;
}
