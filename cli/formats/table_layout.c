/*
 * The first row with figures where the others have them is data for certain. From there the search
 * goes up to a header. Any doubtful row on the way counts as data, so that reading it fails aloud.
 */
#include "formats/table_layout.h"

#include <inttypes.h>

#include "arena.h"
#include "error.h"
#include "formats/number_reader.h"
#include "formats/table_comments.h"
#include "formats/table_formula.h"
#include "report.h"

static int64_t line_of(const survey *v, const sample_row *row)
{
    return 1 + lines_between(v->sample.text.start, row->record.start);
}

static bool refuse_row(const survey *v, const sample_row *row, const char *problem)
{
    return cli_fail("%s: line %" PRId64 ": \"%s\" %s", v->sample.name, line_of(v, row),
                    text_excerpt(sample_line(row)), problem);
}

static bool store_headings(const sample_row *header, int shift, table_layout *out)
{
    out->headings = cli_alloc(out->width, sizeof *out->headings);
    if (!out->headings) return false;
    out->named = header->count + shift;
    for (int column = 0; column < out->width; column++) {
        out->headings[column] = "";
        if (column < shift || column >= out->named) continue;
        table_text cell = formula_unguarded(sample_cell(header, column - shift));
        char *heading = text_copy(cell);
        if (!heading) return false;
        if (header->record.doubled_quotes) heading[undouble_quotes(heading, cell.length)] = '\0';
        out->headings[column] = heading;
    }
    return true;
}

static bool store_units(const sample_row *row, table_layout *out)
{
    out->units = cli_alloc(out->width, sizeof *out->units);
    if (!out->units) return false;
    for (int column = 0; column < out->width; column++) {
        out->units[column] = column < row->count ? text_copy(sample_cell(row, column)) : "";
        if (!out->units[column]) return false;
    }
    return true;
}

/* The rows above `count` are titles, unless one is so like data that it must not be dropped. */
static bool skip_titles(const survey *v, int count)
{
    const sample *s = &v->sample;
    const sample_row *first = NULL;
    int titles = 0;
    for (const sample_row *row = s->rows; row < s->rows + count; row++) {
        if (row->kinds[CELL_NUMBER] > 0 && row->kinds[CELL_WORD] == 0)
            return cli_fail("%s: line %" PRId64 ": these numbers stand apart from the table that "
                            "starts on line %" PRId64 "; delete them, or put # before them",
                            v->sample.name, line_of(v, row), line_of(v, &s->rows[count]));
        if (row->filled > 0 && titles++ == 0) first = row;
    }
    if (first)
        report_note("%s: skipped %d title %s above the table, %s\"%s\"", v->sample.name, titles,
                    titles == 1 ? "line" : "lines", titles == 1 ? "" : "from ",
                    text_excerpt(sample_line(first)));
    return true;
}

/* Whether each column after the first has a name, and one unlike its neighbour's. */
static bool names_every_column(const sample_row *row)
{
    for (int column = 1; column < row->filled; column++) {
        table_text a = sample_cell(row, column - 1), b = sample_cell(row, column);
        if (b.length == 0 || (a.length == b.length && memcmp(a.start, b.start, a.length) == 0))
            return false;
    }
    return true;
}

/* Of two rows of words, whether the upper may be the header, and not a title or names of groups. */
static bool may_outrank(const survey *v, int i, const sample_row *upper, const sample_row *lower)
{
    const sample *s = &v->sample;
    if (!names_every_column(upper) || upper->filled < lower->filled) return false;
    if (s->separator != ' ' || survey_is_units(v, lower)) return true;
    /* Any title splits at its spaces, and may have the table's width by chance. */
    if (s->width == 1) return s->rows[i].count == 1;
    return v->numeric_count == 1 || !names_every_column(lower);
}

/* Another header in the unbroken run of rows above row `i`, or -1. */
static int rival_above(const survey *v, int i, const sample_row *header, sample_row *rival)
{
    const sample_row *rows = v->sample.rows;
    while (i > 0 && !rows[i].after_gap && rows[i - 1].filled > 0) {
        bool is_header = survey_is_header(v, --i, rival);
        if (is_header && may_outrank(v, i, rival, header)) return i;
        if (rows[i].count != v->sample.width) break;
    }
    return -1;
}

static bool use_header(const survey *v, int i, sample_row header, table_layout *out)
{
    const sample_row *row = &v->sample.rows[i];
    out->body = row->record.next;
    sample_row upper;
    int rival = rival_above(v, i, &header, &upper);
    if (rival >= 0) {
        if (rival != i - 1 || !survey_is_units(v, &header))
            return refuse_row(
                v, row,
                cli_format("has words where the rows below have numbers; correct them, or "
                           "if this is the header, put # before line %" PRId64,
                           line_of(v, &v->sample.rows[rival])));
        report_note("%s: skipped line %" PRId64 " as a row of units; nothing was converted",
                    v->sample.name, line_of(v, row));
        if (!store_units(&header, out)) return false;
        header = upper;
    } else if (v->sample.width == 1 && text_has_any(sample_line(row), "0123456789")) {
        report_note("%s: \"%s\" on line %" PRId64 " was taken as the column's name", v->sample.name,
                    text_excerpt(sample_line(row)), line_of(v, row));
    }
    return skip_titles(v, rival >= 0 ? rival : i) &&
           store_headings(&header, survey_omits_index(v, &header, i + 1), out);
}

/* Whether every row from `first` on may be one number that was split between its thousands. */
static bool split_thousands(const sample *s, int first)
{
    if (s->width == 1 || (s->separator != ',' && s->separator != ' ')) return false;
    for (int i = first; i < s->count; i++)
        if (!number_has_groups(sample_line(&s->rows[i]))) return false;
    return true;
}

/* The last comment is the header if it can be, unless another line has a better claim. */
static bool use_comments(const survey *v, const sample_row *row, table_layout *out)
{
    comment_names found;
    if (!comments_find_names(v, row->record.start, &found)) return false;
    out->units = found.units;
    sample_row last;
    if (survey_header_in_comment(v, row->comment, &last) &&
        (found.strength == NAMING_NONE || found.line == row->comment ||
         (found.strength == NAMING_IN_PROSE && !survey_is_units(v, &last))))
        return store_headings(&last, 0, out);
    if (found.strength == NAMING_NONE) return true;

    out->headings = found.names;
    out->named = out->width;
    const char *list = "";
    for (int column = 0; column < out->width; column++)
        list = cli_format("%s%s%s", list, column ? ", " : "",
                          text_excerpt(text_of(found.names[column])));
    report_note("%s: took the columns' names from line %" PRId64 ": %s", v->sample.name,
                1 + lines_between(v->sample.text.start, found.line), list);
    return true;
}

static bool check_for_column_numbers(const survey *v, int first)
{
    const sample_row *row = &v->sample.rows[first];
    const column_numbers verdict = survey_column_numbers(v, first);
    if (verdict == NUMBERS_LIKELY)
        return refuse_row(v, row,
                          "may be data, or the column numbers that pandas writes; delete the line, "
                          "or write its 0 as 0.0");
    if (verdict == NUMBERS_POSSIBLE)
        report_note("%s: \"%s\" on line %" PRId64 " was read as data; delete it if it is the "
                    "column numbers that pandas writes",
                    v->sample.name, text_excerpt(sample_line(row)), line_of(v, row));
    return true;
}

/* Whether a row would be the header if the text below it had not been split at its spaces. */
static bool names_unquoted_text(const survey *v, const sample_row *row)
{
    return v->sample.separator == ' ' && row->kinds[CELL_WORD] == row->count &&
           v->numeric_count > 0 && row->count > v->numeric_count && row->count < v->sample.width;
}

static bool use_no_header(const survey *v, int first, table_layout *out)
{
    const sample *s = &v->sample;
    const sample_row *row = &s->rows[first];
    const sample_row *above = first > 0 && !row->after_gap ? row - 1 : NULL;
    if (survey_has_stray_word(v, row))
        return refuse_row(v, row,
                          "has both words and numbers, so it may be a header or a damaged row; "
                          "correct it, or put # before it");
    if (above && above->count == 1 && split_thousands(s, first))
        return refuse_row(v, row,
                          "may be one number or several; write it without thousands separators, or "
                          "name each column");
    if (above && s->separator != ' ' && above->kinds[CELL_WORD] >= 2)
        return refuse_row(v, above,
                          cli_format("has %d names, but the rows below have %d cells; name each "
                                     "column, or put # before a title",
                                     above->filled, s->width));
    if (above && names_unquoted_text(v, above))
        return refuse_row(v, above,
                          cli_format("has %d names, but the rows below have %d cells; put quotes "
                                     "round a cell that has a space, or # before a title",
                                     above->count, s->width));
    out->body = first > 0 ? row[-1].record.next : s->text.start;
    return use_comments(v, row, out) && (out->headings || check_for_column_numbers(v, first)) &&
           skip_titles(v, first);
}

static bool find_header(const survey *v, table_layout *out)
{
    const sample *s = &v->sample;
    sample_row header;
    if (v->numeric_count == 0) { /* With nothing to tell them apart, the first full row is it. */
        int first = 0;
        while (s->rows[first].count != s->width) first++;
        return survey_is_header(v, first, &header) ? use_header(v, first, header, out)
                                                   : use_no_header(v, first, out);
    }
    int first = survey_first_sure_row(v);
    if (first == s->count) first--;
    for (int i = first - 1; i >= 0; i--) {
        if (survey_is_header(v, i, &header)) return use_header(v, i, header, out);
        if (survey_may_be_data(v, &s->rows[i]))
            first = i;
        else if (s->separator == ' ' && s->rows[i].count != s->width)
            break;
    }
    return use_no_header(v, first, out);
}

bool table_layout_find(const char *name, table_text text, const table_hints *hints,
                       table_layout *out)
{
    survey v = {0};
    if (!table_separator_find(name, text, hints, &v.sample)) return false;
    if (v.sample.count == 0)
        return cli_fail("%s: has no rows of data, only blank lines or comments", name);
    if (!survey_columns(&v)) return false;
    *out = (table_layout){
        .separator = v.sample.separator, .width = v.sample.width, .numeric = v.numeric};
    return find_header(&v, out);
}
