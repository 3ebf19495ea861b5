/*
 * The first row with figures where the others have them is data for certain. From there the search
 * goes up to a header. Any doubtful row on the way counts as data, so that reading it fails aloud.
 */
#include "formats/table_layout.h"

#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/number_reader.h"
#include "report.h"

typedef struct survey {
    const char *name;
    sample sample;
    bool *numeric;
    int numeric_count;
} survey;

/* What a row has in the numeric columns. */
typedef struct tally {
    int words, figures;
    int decimals; /* Those of the figures that are not plain digits. */
} tally;

static int64_t line_of(const survey *v, const sample_row *row)
{
    return 1 + lines_between(v->sample.text.start, row->record.start);
}

static bool find_numeric_columns(survey *v)
{
    const sample *s = &v->sample;
    v->numeric = cli_alloc(s->width, sizeof *v->numeric);
    if (!v->numeric) return false;
    for (int column = 0; column < s->width; column++) {
        int figures = 0, words = 0;
        for (const sample_row *row = s->rows; row < s->rows + s->count; row++) {
            if (row->count != s->width || !sample_row_has_figures(row)) continue;
            cell_kind kind = cell_kind_of(sample_cell(row, column));
            words += kind == CELL_WORD;
            figures += kind == CELL_NUMBER || kind == CELL_FIGURES;
        }
        v->numeric[column] = figures > 0 && figures >= words;
        v->numeric_count += v->numeric[column];
    }
    return true;
}

static bool is_plain_digits(table_text cell)
{
    for (size_t i = 0; i < cell.length; i++)
        if (!ascii_is_digit(cell.start[i])) return false;
    return cell.length > 0;
}

static tally tally_row(const survey *v, const sample_row *row)
{
    tally t = {0};
    for (int column = 0; column < row->count && column < v->sample.width; column++) {
        if (!v->numeric[column]) continue;
        table_text cell = sample_cell(row, column);
        cell_kind kind = cell_kind_of(cell);
        t.words += kind == CELL_WORD;
        t.figures += kind == CELL_NUMBER || kind == CELL_FIGURES;
        t.decimals += kind == CELL_NUMBER && !is_plain_digits(cell);
    }
    return t;
}

/* Whether the cells from `first` on are 0, 1, 2 and so on, as pandas names an array's columns. */
static bool counts_columns(const sample_row *row, int first)
{
    for (int column = first; column < row->count; column++) {
        table_text cell = sample_cell(row, column);
        int64_t value;
        if (!is_plain_digits(cell) || !number_parse_integer(cell, &value) ||
            value != column - first)
            return false;
    }
    return row->count > first;
}

/* Whether the first column numbers the rows from `first` on, starting at 0 or 1. */
static bool counts_rows(const sample *s, int first)
{
    int64_t start = 0, value;
    for (int i = first; i < s->count; i++) {
        if (!number_parse_integer(sample_cell(&s->rows[i], 0), &value)) return false;
        if (i == first && value == 1) start = 1;
        if (value != start + i - first) return false;
    }
    return first < s->count;
}

static bool is_pandas_header(const sample *s, int i)
{
    const sample_row *row = &s->rows[i];
    return sample_cell(row, 0).length == 0 && counts_columns(row, 1) && counts_rows(s, i + 1);
}

/* The first row that has figures in most numeric columns and no words there, or the next best. */
static int first_sure_row(const survey *v)
{
    const sample *s = &v->sample;
    int next_best = s->count;
    for (int i = 0; i < s->count; i++) {
        if (s->rows[i].count != s->width || is_pandas_header(s, i)) continue;
        tally t = tally_row(v, &s->rows[i]);
        if (t.words == 0 && 2 * t.figures > v->numeric_count) return i;
        if (t.figures > 0 && t.figures >= t.words && next_best == s->count) next_best = i;
    }
    return next_best;
}

static bool is_bracketed(table_text cell)
{
    return cell.length >= 2 && strchr("([", cell.start[0]) && strchr(")]", text_end(cell)[-1]);
}

/* Spaces split "x (m) y (m)" too finely, and a lone column's name may have any. */
static void join_names(const sample *s, sample_row *row)
{
    if (s->separator != ' ' || row->count <= s->width) return;
    uint32_t *ends = cli_alloc(row->count, sizeof *ends);
    if (!ends) return;
    int count = 0;
    for (int column = 0; column < row->count; column++) {
        if (count > 0 && (s->width == 1 || is_bracketed(sample_cell(row, column)))) count--;
        ends[count++] = row->ends[column];
    }
    row->ends = ends;
    row->count = row->filled = count;
}

/* R, and pandas in print, leave the column of row numbers out of the header. */
static bool omits_index(const survey *v, const sample_row *row, int below)
{
    return row->count == v->sample.width - 1 && row->kinds[CELL_WORD] == row->count &&
           (row->count > 1 || *row->record.start == '"' || *row->record.start == ' ') &&
           counts_rows(&v->sample, below);
}

static bool fits_width(const survey *v, const sample_row *row, int below)
{
    const sample *s = &v->sample;
    if (row->filled > s->width) return false;
    /* The rows may end with a separator that the header lacks. */
    return row->count >= s->width ||
           (row->count > 1 && below < s->count && s->rows[below].filled <= row->count) ||
           (s->width == 2 && below < s->count && s->rows[below].filled == 1);
}

static bool has_names(const survey *v, const sample_row *row)
{
    if (v->numeric_count == 0) return row->kinds[CELL_WORD] > 0;
    tally t = tally_row(v, row);
    if (t.figures > 0) { /* Years, say, among names. */
        bool names_lead = cell_kind_of(sample_cell(row, 0)) == CELL_WORD && t.words >= 2;
        return t.decimals == 0 && (t.words > t.figures || names_lead) && v->sample.separator != ' ';
    }
    bool unnamed_index = v->numeric[0] && sample_cell(row, 0).length == 0;
    return t.words >= 2 || (t.words == 1 && v->numeric_count - unnamed_index == 1);
}

/* Whether row `i` can be the header. If so, `out` has it split into names. */
static bool is_header(const survey *v, int i, sample_row *out)
{
    *out = v->sample.rows[i];
    if (out->count == v->sample.width && is_pandas_header(&v->sample, i)) return true;
    if (omits_index(v, out, i + 1)) return true;
    join_names(&v->sample, out);
    return fits_width(v, out, i + 1) && has_names(v, out);
}

static bool is_units(const survey *v, const sample_row *row)
{
    static const char *const units[] = {"",
                                        "-",
                                        "%",
                                        "°",
                                        "°n",
                                        "°e",
                                        "°c",
                                        "deg",
                                        "degree",
                                        "degrees",
                                        "rad",
                                        "m",
                                        "km",
                                        "cm",
                                        "mm",
                                        "µm",
                                        "um",
                                        "nm",
                                        "ft",
                                        "au",
                                        "pc",
                                        "kpc",
                                        "mpc",
                                        "s",
                                        "ms",
                                        "us",
                                        "ns",
                                        "h",
                                        "yr",
                                        "myr",
                                        "kg",
                                        "g",
                                        "msun",
                                        "v",
                                        "mv",
                                        "a",
                                        "ma",
                                        "w",
                                        "k",
                                        "pa",
                                        "hz",
                                        "khz",
                                        "mhz",
                                        "db",
                                        "unit",
                                        "units",
                                        "degrees_north",
                                        "degrees_east",
                                        NULL};
    for (int column = 0; column < row->count && column < v->sample.width; column++) {
        table_text cell = sample_cell(row, column);
        const char *slash = memchr(cell.start, '/', cell.length);
        if (v->numeric[column] && !is_bracketed(cell) &&
            !text_is_one_of(slash ? text_between(cell.start, slash) : cell, units))
            return false;
    }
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

/* Of two rows of words, whether the upper is the header, and not a title or names of groups. */
static bool upper_is_header(const survey *v, int i, const sample_row *upper,
                            const sample_row *lower)
{
    const sample *s = &v->sample;
    if (s->rows[i + 1].after_gap || !names_every_column(upper) || upper->filled < lower->filled)
        return false;
    if (s->width == 1) return s->rows[i].count == 1 || is_bracketed(sample_line(lower));
    return s->separator != ' ' || is_units(v, lower) || !names_every_column(lower) ||
           v->numeric_count == 1;
}

/* Whether a row that is no header may be data, if damaged, rather than a title. */
static bool may_be_data(const survey *v, const sample_row *row)
{
    const sample *s = &v->sample;
    int numbers = row->kinds[CELL_NUMBER];
    if (row->count == s->width) {
        tally t = tally_row(v, row);
        return t.words == 0 || (t.figures > 0 && (s->separator != ' ' || t.figures >= t.words));
    }
    if (s->width == 1) return true;
    if (s->separator != ' ' && row->count > 1) return numbers > 0;
    /* A row with the wrong separator is all one cell. */
    if (row->count == 1) return numbers > 0 || (row->torn && row->kinds[CELL_FIGURES] > 0);
    return 2 * numbers > row->count || (numbers >= 2 && 2 * numbers == row->count);
}

static bool is_prose(const sample_row *row)
{
    static const char *const joiners[] = {"the",  "of", "in",  "and",  "for", "with", "by",
                                          "from", "is", "are", "this", "on",  NULL};
    for (int column = 0; column < row->filled; column++) {
        table_text cell = sample_cell(row, column);
        if (cell.length == 0) continue;
        const char *space = memchr(cell.start, ' ', cell.length);
        if (space && !is_bracketed(text_trim(text_between(space, text_end(cell))))) return true;
        if (text_is_one_of(cell, joiners) || strchr(":.,", text_end(cell)[-1])) return true;
    }
    return false;
}

/* numpy.savetxt puts the header in a comment, and does not mind how its names are separated. */
static bool header_in_comment(const survey *v, const char *comment, sample_row *out)
{
    const sample *s = &v->sample;
    if (!comment) return false;
    table_text line = line_text(comment, text_end(s->text));
    const char separators[] = {s->separator, ' ', ','};
    for (size_t k = 0; k < sizeof separators; k++) {
        if (!sample_row_at(line.start, text_end(line), separators[k], out)) return false;
        join_names(s, out);
        if (out->count == s->width && tally_row(v, out).figures == 0 && has_names(v, out) &&
            !is_prose(out))
            return true;
    }
    return false;
}

static bool store_headings(const sample_row *header, int shift, table_layout *out)
{
    out->headings = cli_alloc(out->width, sizeof *out->headings);
    if (!out->headings) return false;
    out->named = header->count + shift;
    for (int column = 0; column < out->width; column++) {
        out->headings[column] = "";
        if (column < shift || column >= out->named) continue;
        table_text cell = sample_cell(header, column - shift);
        char *heading = text_copy(cell);
        if (!heading) return false;
        if (header->record.doubled_quotes) heading[undouble_quotes(heading, cell.length)] = '\0';
        out->headings[column] = heading;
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
                            v->name, line_of(v, row), line_of(v, &s->rows[count]));
        if (row->filled > 0 && titles++ == 0) first = row;
    }
    if (first)
        report_note("%s: skipped %d title %s above the table, %s\"%s\"", v->name, titles,
                    titles == 1 ? "line" : "lines", titles == 1 ? "" : "from ",
                    text_excerpt(sample_line(first)));
    return true;
}

static bool use_header(const survey *v, int i, sample_row header, table_layout *out)
{
    const sample *s = &v->sample;
    const sample_row *last = &s->rows[i];
    sample_row upper;
    if (i > 0 && is_header(v, i - 1, &upper) && upper_is_header(v, i - 1, &upper, &header)) {
        if (is_units(v, &header))
            report_note("%s: skipped line %" PRId64 " as a row of units; nothing was converted",
                        v->name, line_of(v, last));
        else
            last--;
        header = upper;
        i--;
    } else if (s->width == 1 && text_has_any(sample_line(last), "0123456789")) {
        report_note("%s: \"%s\" on line %" PRId64 " was taken as the column's name", v->name,
                    text_excerpt(sample_line(last)), line_of(v, last));
    }
    out->body = last->record.next;
    return skip_titles(v, i) && store_headings(&header, omits_index(v, &header, i + 1), out);
}

/* Whether the first row is 0, 1, 2 and so on, above rows that all have decimals. */
static bool may_number_columns(const sample *s, int first)
{
    if (s->separator == ' ' || s->count - first < 4 || !counts_columns(&s->rows[first], 0))
        return false;
    for (int i = first + 1; i < s->count; i++)
        for (int column = 0; column < s->rows[i].count; column++)
            if (is_plain_digits(sample_cell(&s->rows[i], column))) return false;
    return true;
}

static bool use_no_header(const survey *v, int first, table_layout *out)
{
    const sample *s = &v->sample;
    const sample_row *row = &s->rows[first];
    if (row->count == s->width && tally_row(v, row).words > 0)
        return cli_fail("%s: line %" PRId64 ": \"%s\" has both words and numbers, so it may be a "
                        "header or a damaged row; correct it, or put # before it",
                        v->name, line_of(v, row), text_excerpt(sample_line(row)));
    if (may_number_columns(s, first))
        return cli_fail("%s: line %" PRId64 ": \"%s\" may be data, or the column numbers that "
                        "pandas writes; delete the line, or write its 0 as 0.0",
                        v->name, line_of(v, row), text_excerpt(sample_line(row)));
    if (first > 0 && s->separator != ' ' && !row->after_gap && row[-1].kinds[CELL_WORD] >= 2)
        return cli_fail("%s: line %" PRId64 " has %d names, but the rows below have %d cells; name "
                        "each column, or put # before a title",
                        v->name, line_of(v, row - 1), row[-1].filled, s->width);
    out->body = first > 0 ? row[-1].record.next : s->text.start;
    sample_row header;
    if (header_in_comment(v, row->comment, &header) && !store_headings(&header, 0, out))
        return false;
    return skip_titles(v, first);
}

static bool find_header(const survey *v, table_layout *out)
{
    const sample *s = &v->sample;
    sample_row header;
    if (v->numeric_count == 0) { /* With nothing to tell them apart, the first full row is it. */
        int first = 0;
        while (s->rows[first].count != s->width) first++;
        return is_header(v, first, &header) ? use_header(v, first, header, out)
                                            : use_no_header(v, first, out);
    }
    int first = first_sure_row(v);
    if (first == s->count) first--;
    for (int i = first - 1; i >= 0; i--) {
        if (is_header(v, i, &header)) return use_header(v, i, header, out);
        if (may_be_data(v, &s->rows[i]))
            first = i;
        else if (s->separator == ' ' && s->rows[i].count != s->width)
            break;
    }
    return use_no_header(v, first, out);
}

bool table_layout_find(const char *name, table_text text, const table_hints *hints,
                       table_layout *out)
{
    survey v = {.name = name};
    if (!table_separator_find(name, text, hints, &v.sample)) return false;
    if (v.sample.count == 0)
        return cli_fail("%s: has no rows of data, only blank lines or comments", name);
    if (!find_numeric_columns(&v)) return false;
    *out = (table_layout){
        .separator = v.sample.separator, .width = v.sample.width, .numeric = v.numeric};
    return find_header(&v, out);
}
