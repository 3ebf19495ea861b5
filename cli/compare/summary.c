#include "compare/summary.h"

#include <inttypes.h>

#include "arena.h"
#include "compare/lattice.h"
#include "compare/map.h"
#include "error.h"
#include "formats/table_writer.h"
#include "report.h"

/* A map of fewer values says no more than the list of the worst. */
enum { FEWEST_MAPPED = 32 };

static double tolerance_of(const comparison *c)
{
    return !isnan(c->tolerance) ? c->tolerance : c->is_whole ? 0 : c->rounding;
}

/* ---- Lines ---- */

static const char *part_text(double value, pentad_type precision)
{
    char text[NUMBER_TEXT_SIZE];
    const bool is_narrow = epsilon_of(precision) >= epsilon_of(PENTAD_FLOAT32) &&
                           fabs(value) < 0x1p127 && (float)value == value;
    number_to_text(value, is_narrow ? PENTAD_FLOAT32 : PENTAD_FLOAT64, text);
    return cli_format("%s", text);
}

static const char *value_text(const comparison *c, const side *s, int64_t at)
{
    const double complex value = side_value(s, at);
    if (c->is_complex) return cli_format("%.7g%+.7gi", creal(value), cimag(value));
    return side_is_integer_at(s, at) ? cli_format("%.0Lf", side_exact_value(s, at))
                                     : part_text(creal(value), s->precision);
}

static const char *side_text(const side *s)
{
    const bool is_complex = pentad_type_is_complex(s->array.type);
    const char *type = cli_format("%s%s", is_complex ? "complex " : "",
                                  s->table && pentad_type_is_integer(s->precision)
                                      ? "integers"
                                      : pentad_type_name(s->precision));
    if (!s->print_text) return cli_format("%s (%s)", s->name, type);
    return cli_format("%s (%s, taken as %s)", s->name, s->print_text, type);
}

static const char *extent_text(const comparison *c)
{
    const int left_out = c->right.columns_left_out;
    const char *shape = c->count == 1 ? "" : cli_format(", shape %s", cli_shape_text(c->outline));
    return left_out ? cli_format("%s, without %s", shape, cli_counted(left_out, "column")) : shape;
}

static const char *verdict_text(const comparison *c)
{
    const char *values = cli_counted(c->count, "value");
    const char *all = c->count == 1 ? "" : cli_format("all %s ", values);
    if (c->different == 0) return c->count ? cli_format("%sequal", all) : "both are empty";
    const bool has_digits = isnan(c->tolerance) && comparison_print_error(c, c->rms_right) >
                                                       c->rounding * c->rms_right / 10;
    const char *limit = tolerance_of(c) == 0
                            ? ""
                            : cli_format(" the tolerance of %.2g%s", tolerance_of(c),
                                         has_digits ? " plus the printed digits" : "");
    if (c->beyond_tolerance == 0) return cli_format("%swithin%s", all, limit);
    return cli_format("%" PRId64 " of %s %s%s", c->beyond_tolerance, values,
                      *limit ? "beyond" : "different", limit);
}

static void report_errors(const comparison *c)
{
    if (c->not_finite < c->different) {
        report_line("largest error %.3g, or %.3g relative; RMS error %.3g, beside an RMS of %.3g",
                    c->largest_error, c->largest_relative_error, c->rms_error, c->rms_right);
        if (!c->is_whole && c->count > 1)
            report_line("at most %.3g units in the last place (ulps) of %s; half of the values %s",
                        c->largest_ulps, pentad_type_name(c->precision),
                        c->usual_ulps ? cli_format("within %.3g", c->usual_ulps) : "are equal");
    }
    if (c->not_finite > 0)
        report_line("a NaN or an infinity on one side: %s", cli_counted(c->not_finite, "value"));
    if (c->wrong == 0 || c->count == 1) return;

    const char *by_column = "";
    for (int k = 0; c->is_table && k < c->column_count; k++)
        by_column =
            cli_format("%s%s %s %" PRId64, by_column, k ? "," : "; by column:",
                       c->headings ? c->headings[k] : cli_format("[%d]", k), c->columns[k].wrong);
    report_line("the first wrong value is at %s%s", index_text(c, c->first_wrong), by_column);
}

static void report_worst(const comparison *c)
{
    const int width = c->is_complex ? 30 : 24;
    report_line("  %-18s %*s %*s %10s%s", "worst", width, "mine", width, "right", "error",
                c->is_whole ? "" : "       ulps");
    for (int k = 0; k < c->worst_count; k++) {
        const int64_t at = c->worst[k];
        report_line("  %-18s %*s %*s %10.3g%s", index_text(c, at), width,
                    value_text(c, &c->mine, at), width, value_text(c, &c->right, at),
                    comparison_error(c, at),
                    c->is_whole ? "" : cli_format(" %10.3g", comparison_ulps(c, at)));
    }
}

/* What is worth knowing without being a diagnosis. */
static const char *hint_for(const comparison *c)
{
    const double single = rounding_of(PENTAD_FLOAT32);
    if (c->is_whole || c->not_finite > 0)
        return c->count == 1 ? "one value shows no pattern" : NULL;
    if (c->largest_error <= 1.01 * c->printed.absolute)
        return "the errors are within the table's last digit, but it has too few to show more";
    if (c->rounding < single && c->largest_relative_error < single)
        return cli_format("errors this small may come from a step or a constant in float32; if "
                          "that is meant, give --%s %.2g",
                          c->tolerance_option, single);
    if (c->largest_relative_error < fmin(30 * c->rounding, 0.01))
        return "errors this small may be the rounding of a long sum, or of one that cancels; "
               "they would shrink in a wider type";
    if (c->largest_error < c->rounding * c->rms_right)
        return "these errors are slight beside the largest values, and may be their rounding if "
               "one sum holds both, as in a Fourier transform";
    if (c->count > 1) return NULL;
    return cli_format("one value shows no pattern; mine is %.4g times the right one",
                      magnitude(side_value(&c->mine, 0)) / magnitude(side_value(&c->right, 0)));
}

static void report_findings(const diagnosis *d)
{
    for (int k = 0; k < d->count; k++) {
        const pattern_words *words = &pattern_table[d->findings[k].pattern];
        report_line("%s: %s", k ? "also fits" : "fits", words->title);
        report_line("  evidence: %s", d->findings[k].evidence);
        report_line("  usual cause: %s", words->cause);
    }
    if (d->count > 0 || d->c->wrong == 0) return;
    const char *hint = hint_for(d->c);
    report_line("no known pattern fits%s%s", hint ? ": " : "", hint ? hint : "");
    if (d->c->caveat) report_line("  mind that %s", d->c->caveat);
}

/* ---- JSON ---- */

static json_t *index_json(const comparison *c, int64_t at)
{
    json_t *index = json_array();
    for (int axis = 0; axis < c->outline->rank; axis++)
        json_array_append_new(
            index, json_integer(at / c->outline->strides[axis] % c->outline->shape[axis]));
    return index;
}

static json_t *value_json(const comparison *c, const side *s, int64_t at)
{
    const double complex value = side_value(s, at);
    if (c->is_complex)
        return json_pack("[oo]", report_number(creal(value)), report_number(cimag(value)));
    const long double exact = side_exact_value(s, at);
    return side_is_integer_at(s, at) && exact <= INT64_MAX ? json_integer((json_int_t)exact)
                                                           : report_number(creal(value));
}

static json_t *comparison_json(const diagnosis *d)
{
    const comparison *c = d->c;
    json_t *worst = json_array(), *patterns = json_array();
    for (const int64_t *at = c->worst; at < c->worst + c->worst_count; at++)
        json_array_append_new(worst, json_pack("{so so so so so}", "index", index_json(c, *at),
                                               "mine", value_json(c, &c->mine, *at), "right",
                                               value_json(c, &c->right, *at), "error",
                                               report_number(comparison_error(c, *at)), "ulps",
                                               report_number(comparison_ulps(c, *at))));
    for (const finding *f = d->findings; f < d->findings + d->count; f++)
        json_array_append_new(patterns,
                              json_pack("{ss so ss}", "name", pattern_table[f->pattern].name,
                                        "evidence", report_text(f->evidence), "cause",
                                        pattern_table[f->pattern].cause));
    return json_pack(
        "{sb ss? sf ss so si sI sI sI so so so so so so}", "passed", c->beyond_tolerance == 0,
        "result", c->result, "tolerance", tolerance_of(c), "type", pentad_type_name(c->precision),
        "shape", report_shape(c->outline), "columns_left_out", c->right.columns_left_out,
        "different", (json_int_t)c->different, "beyond_tolerance", (json_int_t)c->beyond_tolerance,
        "not_finite", (json_int_t)c->not_finite, "largest_error", report_number(c->largest_error),
        "largest_relative_error", report_number(c->largest_relative_error), "rms_error",
        report_number(c->rms_error), "largest_ulps", report_number(c->largest_ulps), "worst", worst,
        "patterns", patterns);
}

bool comparison_report(const diagnosis *d)
{
    const comparison *c = d->c;
    report_value("compare", comparison_json(d));
    report_line("%s against %s%s: %s", side_text(&c->mine), side_text(&c->right), extent_text(c),
                verdict_text(c));
    if (c->different > 0) report_errors(c);
    if (c->different > 0) report_worst(c);
    if (c->wrong > 0 && c->count >= FEWEST_MAPPED && !error_map_report(c)) return false;
    report_findings(d);
    if (c->beyond_tolerance > 0)
        cli_error(CLI_EXIT_UNVERIFIED, "%s differs from %s: %s", c->mine.name, c->right.name,
                  d->count ? pattern_table[d->findings[0].pattern].title : "no known pattern fits");
    return true;
}
