#include "reduce/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/text.h"
#include "reduce/reduce.h"

/* In lines, and in values to a line. */
enum { MOST_LINES = 20, EDGE_LINES = 5, WIDEST_LINE = 4 };

void preview_add(preview *v, int64_t first, const pentad_array *values)
{
    const int64_t count = values->shape[0];
    for (int64_t k = 0; k < count && first + k < PREVIEW_OUTPUTS; k++)
        v->head[first + k] = output_at(values, k);
    for (int64_t k = greater(count - PREVIEW_OUTPUTS, 0); k < count; k++)
        v->tail[(first + k) % PREVIEW_OUTPUTS] = output_at(values, k);

    for (int64_t k = 0; k < count; k++) {
        const output value = output_at(values, k);
        v->nan_count += isnan(value.real) || isnan(value.imaginary);
        if (!(fabs(value.real) + fabs(value.imaginary) > v->peak_magnitude)) continue;
        const double magnitude = hypot(value.real, value.imaginary);
        if (magnitude <= v->peak_magnitude) continue;
        v->peak = value;
        v->peak_magnitude = magnitude;
        v->peak_index = first + k;
    }
}

static output preview_at(const preview *v, int64_t k)
{
    return k < PREVIEW_OUTPUTS ? v->head[k] : v->tail[k % PREVIEW_OUTPUTS];
}

static const char *label_of(const problem *p, const span *s)
{
    return problem_source(p, 0)->annotations[s->annotation].label;
}

/* ---- Readable lines ---- */

static const char *decimal_text(double value, pentad_type type)
{
    char text[NUMBER_TEXT_SIZE];
    number_to_text(value, result_precision(type), text);
    return cli_format("%s", text);
}

static const char *joined(pentad_type type, const char *real, const char *imaginary)
{
    const bool is_negative = imaginary[0] == '-';
    return pentad_type_is_complex(type)
               ? cli_format("%s %c %si", real, is_negative ? '-' : '+', imaginary + is_negative)
               : real;
}

static const char *output_text(pentad_type type, output value)
{
    return joined(type, decimal_text(value.real, type), decimal_text(value.imaginary, type));
}

static const char *time_text(const problem *p, int64_t samples)
{
    return isnan(p->sample_rate) ? "" : cli_format(" (%.9g s)", (double)samples / p->sample_rate);
}

static const char *annotation_text(const problem *p, const span *s)
{
    const char *label = cli_format(" \"%s\"", text_excerpt(text_of(label_of(p, s))));
    return cli_format("annotation %" PRId64 "%s", s->annotation, *label_of(p, s) ? label : "");
}

static const char *row_text(const problem *p, int64_t row)
{
    const span s = span_of_row(p, row);
    if (p->series == ANNOTATIONS) return annotation_text(p, &s);
    const int64_t samples = p->series == LAGS ? s.lag : s.start;
    return cli_format("%s %" PRId64 "%s", p->series == LAGS ? "lag" : "from", samples,
                      time_text(p, samples));
}

/* Where line `line` stands, if each holds one value, or else a whole last axis. */
static const char *place_text(const problem *p, bool has_rows, int64_t line)
{
    const int rank = p->result.rank - has_rows;
    const int first = p->series != NO_SERIES;
    const char *indices = "";
    if (result_column_names(p) && p->result.rank == 1) return result_column_names(p)[line];
    for (int axis = PENTAD_MAX_RANK - 1; axis >= first; axis--) {
        if (axis >= rank) continue;
        const int64_t length = p->result.shape[axis];
        indices = cli_format("%" PRId64 "%s%s", line % length, *indices ? ", " : "", indices);
        line /= length;
    }
    if (!first) return cli_format("[%s]", indices);
    return *indices ? cli_format("%s [%s]", row_text(p, line), indices) : row_text(p, line);
}

/* In characters of UTF-8, as in the heading "Temp °C". */
static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++) width += (*text & 0xC0) != 0x80;
    return width;
}

static void print_values(const problem *p, const preview *v)
{
    const pentad_array *result = &p->result;
    const int64_t count = pentad_array_count(result);
    const int64_t last = result->rank > 1 ? result->shape[result->rank - 1] : 1;
    const bool has_rows = result->rank > 1 && last <= WIDEST_LINE;
    const int64_t width = has_rows ? greater(last, 1) : 1, lines = count / width;
    const int shown = lines <= MOST_LINES ? (int)lines : 2 * EDGE_LINES;

    const char *cells[MOST_LINES][1 + WIDEST_LINE];
    int lengths[1 + WIDEST_LINE] = {0};
    for (int k = 0; k < shown; k++) {
        const int64_t line = k < EDGE_LINES ? k : lines - shown + k;
        cells[k][0] = place_text(p, has_rows, line);
        for (int c = 0; c < width; c++)
            cells[k][1 + c] = output_text(result->type, preview_at(v, line * width + c));
        for (int c = 0; c <= width; c++)
            lengths[c] = (int)greater(lengths[c], width_of(cells[k][c]));
    }
    for (int k = 0; k < shown; k++) {
        if (k == EDGE_LINES && shown < lines) report_line("  ...");
        const char *text = "";
        for (int c = 0; c <= width; c++)
            text = cli_format("%s  %s%*s", text, cells[k][c],
                              c < width ? lengths[c] - width_of(cells[k][c]) : 0, "");
        report_line("%s", text);
    }
    if (shown < lines && v->peak_magnitude > 0)
        report_line("greatest in magnitude: %s  %s", place_text(p, false, v->peak_index),
                    output_text(result->type, v->peak));
}

static const char *series_text(const problem *p)
{
    const int64_t rows = p->result.shape[0];
    if (p->series == ANNOTATIONS) return cli_format(" of %s", cli_counted(rows, "annotation"));
    if (p->series == LAGS) return cli_format(" at %s", cli_counted(rows, "lag"));
    if (p->series == BLOCKS)
        return cli_format(" of %s of %s%s", cli_counted(rows, "block"),
                          cli_counted(p->block, "sample"), time_text(p, p->block));
    if (problem_inputs(p) == 0) return "";

    const char *list = "";
    for (int axis = 0; axis < p->rank; axis++)
        if (has_axis(p->options.axes, axis))
            list = cli_format("%s%s%d", list, *list ? ", " : "", axis);
    return cli_format(" along %s %s", strchr(list, ',') ? "axes" : "axis", list);
}

static void print_result(const problem *p, const preview *v, const tally *t)
{
    const char *verb = pentad_reduce_operation_name(p->options.operation);
    const pentad_type type = p->result.type;
    const char *lead = "";
    if (p->result.rank == 0) {
        const output value = v->head[0];
        report_line("%s = %s", verb, output_text(type, value));
        if (isfinite(value.real) || value.imaginary != 0)
            lead = cli_format("%s in hexadecimal; ", joined(type, cli_format("%a", value.real),
                                                            cli_format("%a", value.imaginary)));
    } else {
        report_line("%s%s, shape %s:", verb, series_text(p), cli_shape_text(&p->result));
        print_values(p, v);
    }
    const char *ddof =
        reduce_has_ddof(p->options.operation) ? cli_format(", ddof %" PRId64, p->options.ddof) : "";
    report_line("%s%s%s%s, %srounded once to %s", lead, cli_counted(t->count, "value"),
                p->result.rank ? " in all" : "", ddof, p->result.rank ? "each result " : "",
                pentad_type_name(result_precision(type)));
    if (p->options.skip_nan) report_line("skipped %s with a NaN", cli_counted(t->skipped, "value"));
}

static void note_nans(const problem *p, const preview *v, const tally *t)
{
    if (v->nan_count == 0 || t->count == 0) return;
    const bool may_skip = problem_inputs(p) > 0 && !p->options.skip_nan;
    const char *which = p->result.rank == 0 ? "the result" : cli_counted(v->nan_count, "result");
    report_note("%s %s NaN%s", which, v->nan_count == 1 ? "is" : "are",
                may_skip ? "; if the input has NaNs, --skip-nan leaves them out" : "");
}

static void print_selection(const problem *p, const tally *t)
{
    const span *s = &p->spans[0];
    if (p->series != ANNOTATIONS && (s->start > 0 || s->count != ENDLESS)) {
        const char *count = s->count == ENDLESS ? "the samples" : cli_counted(s->count, "sample");
        const char *name = s->annotation < 0 ? "" : cli_format("%s: ", annotation_text(p, s));
        report_line("%s%s from %" PRId64 "%s", name, count, s->start, time_text(p, s->start));
    }
    if (p->series != LAGS && s->lag != 0)
        report_line("at lag %" PRId64 "%s: x[k] meets y[k %c %" PRId64 "]", s->lag,
                    time_text(p, s->lag), s->lag < 0 ? '-' : '+', greater(s->lag, -s->lag));
    if (p->series != LAGS && s->lag != 0 && t->count + t->skipped == 0)
        report_note("at lag %" PRId64 " no sample of x meets one of y", s->lag);

    const int64_t rows = p->result.shape[0];
    const int64_t last =
        p->series == BLOCKS && rows > 0 ? span_of_row(p, rows - 1).count : p->block;
    if (last < p->block)
        report_note("the last block has only %s of %" PRId64, cli_counted(last, "sample"),
                    p->block);
}

/* ---- JSON ---- */

static void print_number(FILE *stream, double value, bool as_hex)
{
    if (as_hex) {
        fprintf(stream, "\"%a\"", value);
        return;
    }
    json_t *number = report_number(value);
    json_dumpf(number, stream, JSON_ENCODE_ANY);
    json_decref(number);
}

static void print_output(FILE *stream, const pentad_array *result, int64_t k, bool as_hex)
{
    const output value = output_at(result, k);
    const bool is_complex = pentad_type_is_complex(result->type);
    if (is_complex) fputc('[', stream);
    print_number(stream, value.real, as_hex);
    if (!is_complex) return;
    fputs(", ", stream);
    print_number(stream, value.imaginary, as_hex);
    fputc(']', stream);
}

/* Nested lists from `axis` inwards, with a line for each position of axis 0. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the rank.
static void print_lists(FILE *stream, const pentad_array *result, int axis, int64_t first,
                        bool as_hex)
{
    if (axis == result->rank) {
        print_output(stream, result, first, as_hex);
        return;
    }
    fputc('[', stream);
    for (int64_t k = 0; k < result->shape[axis]; k++) {
        if (k > 0) fputs(axis == 0 ? "," : ", ", stream);
        if (axis == 0) fputs("\n    ", stream);
        print_lists(stream, result, axis + 1, first + k * result->strides[axis], as_hex);
    }
    fputs(axis == 0 ? "\n  ]" : "]", stream);
}

static void print_decimal(FILE *stream, const void *result)
{
    print_lists(stream, result, 0, 0, false);
}

static void print_hexadecimal(FILE *stream, const void *result)
{
    print_lists(stream, result, 0, 0, true);
}

static void report_outputs(const problem *p, const pentad_array *all)
{
    pentad_array *result = cli_alloc(1, sizeof *result);
    if (!result) return;
    *result = pentad_array_view(all->data, all->type, p->result.rank, p->result.shape);
    report_long_value("value", print_decimal, result);
    report_long_value("hex", print_hexadecimal, result);
}

static json_t *columns_json(const problem *p)
{
    json_t *list = json_array();
    for (int64_t k = 0; k < p->shape[1]; k++)
        json_array_append_new(list, report_text(result_column_names(p)[k]));
    return list;
}

static json_t *annotations_json(const problem *p)
{
    json_t *list = json_array();
    for (const span *s = p->spans; s < p->spans + p->span_count; s++)
        json_array_append_new(list, json_pack("{sI so sI sI}", "number", (json_int_t)s->annotation,
                                              "label", report_text(label_of(p, s)), "start",
                                              (json_int_t)s->start, "count", (json_int_t)s->count));
    return list;
}

static void report_selection(const problem *p, bool has_values)
{
    json_t *axes = json_array();
    for (int axis = 0; axis < p->rank; axis++)
        if (has_axis(p->options.axes, axis)) json_array_append_new(axes, json_integer(axis));
    report_value("axes", axes);
    if (result_column_names(p)) report_value("columns", columns_json(p));

    const span *s = &p->spans[0];
    if (p->series != ANNOTATIONS)
        report_value("start", json_integer(p->series == BLOCKS ? span_first(s) : s->start));
    if (s->annotation >= 0 && has_values) report_value("annotations", annotations_json(p));
    if (p->series == BLOCKS) report_value("block", json_integer(p->block));
    if (p->series == LAGS)
        report_value("lag_range",
                     json_pack("[II]", (json_int_t)s->lag, (json_int_t)s[p->span_count - 1].lag));
    else if (problem_inputs(p) == 2)
        report_value("lag", json_integer(s->lag));
}

void summary_report(const problem *p, const preview *v, const pentad_array *all, const tally *t)
{
    report_value("operation", json_string(pentad_reduce_operation_name(p->options.operation)));
    report_value("count", json_integer(t->count));
    if (problem_inputs(p) > 0) report_value("skipped", json_integer(t->skipped));
    if (reduce_has_ddof(p->options.operation)) report_value("ddof", json_integer(p->options.ddof));
    report_value("type", json_string(pentad_type_name(p->result.type)));
    report_value("shape", report_shape(&p->result));
    if (all) report_outputs(p, all);
    print_result(p, v, t);
    note_nans(p, v, t);
    if (problem_inputs(p) == 0) return;
    report_selection(p, all != NULL);
    print_selection(p, t);
    inputs_report(p);
}
