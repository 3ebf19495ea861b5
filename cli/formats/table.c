/* Finds every cell of a table whose layout is known. */
#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/number_forms.h"
#include "formats/table_bare.h"
#include "formats/table_formula.h"
#include "report.h"

enum { ROWS_SEARCHED_FOR_MARKS = 1000, STRETCH_BYTES = 1 << 15 };

static int64_t line_at(const table *t, const char *at)
{
    return t->run.lines_above + 1 + lines_between(t->text.start, at);
}

static int64_t rows_so_far(const table *t)
{
    return t->run.rows_above + t->rows;
}

static bool make_room(table *t, int64_t more)
{
    if (t->rows + more <= t->run.capacity) return true;
    t->run.capacity += t->run.capacity / 2 + more;
    t->starts = cli_resize(t->starts, t->run.capacity, sizeof *t->starts);
    if (!t->starts) return false;
    t->ends = cli_resize(t->ends, t->run.capacity, (size_t)t->layout.width * sizeof *t->ends);
    return t->ends != NULL;
}

/* Rewrites each "a""b" as "a"b" and a space, so that a cell is always a plain run of bytes. */
static bool undouble_row(table *t, size_t start, const uint32_t *ends)
{
    if (!t->run.own_text) {
        t->run.own_text = cli_alloc((int64_t)t->text.length, 1);
        if (!t->run.own_text) return false;
        memcpy(t->run.own_text, t->text.start, t->text.length);
    }
    for (int column = 0; column < t->layout.width; column++) {
        table_text cell = record_raw_cell(t->text.start + start, ends, column);
        if (!text_is_quoted(cell)) continue;
        char *inside = t->run.own_text + (cell.start - t->text.start) + 1;
        size_t length = undouble_quotes(inside, cell.length - 2);
        inside[length] = '"';
        memset(inside + length + 1, ' ', cell.length - 2 - length);
    }
    return true;
}

static bool is_separators_alone(const table *t, const record *r)
{
    if (t->layout.separator == ' ') return false;
    for (const char *at = r->start; at < r->next; at++) {
        if (*at == '"' && r->next - at >= 2 && at[1] == '"')
            at++;
        else if (*at != t->layout.separator && !ascii_is_blank(*at) && !ascii_is_line_end(*at))
            return false;
    }
    return true;
}

static bool nothing_follows(const char *at, const char *end)
{
    const char *content;
    while (at < end && line_kind_at(at, end, &content) != LINE_CELLS) at = line_after(at, end);
    return at == end;
}

static bool refuse_ragged(const table *t, const record *r)
{
    const table_layout *layout = &t->layout;
    const char *advice = "give every row the same number";
    if (r->count > layout->width && layout->separator == ',')
        advice = "put quotes round a cell that has a comma";
    else if (r->count > layout->width && layout->separator == ' ')
        advice = "put quotes round a cell that has a space";
    else if (nothing_follows(r->next, text_end(t->text)))
        advice = "the file may be truncated; complete or delete that line";
    return cli_fail("%s: line %" PRId64 ": \"%s\" has %" PRId64 " %s where the table has %d; %s",
                    t->name, line_at(t, r->start),
                    text_excerpt(text_trim(line_text(r->start, r->next))), r->count,
                    r->count == 1 ? "cell" : "cells", layout->width, advice);
}

/* A row whose first cell is text such as "#1 Dock" must not vanish as a comment. */
static bool check_comment(const table *t, const char *at, const char *content, uint32_t *ends)
{
    const table_layout *layout = &t->layout;
    table_text line = line_text(at, text_end(t->text));
    bool first_is_number = layout->numeric[0] && !(layout->separator == '\t' && *at == '\t');
    if (first_is_number || content == text_end(line) || *content == ' ') return true;
    record r = record_split(at, text_end(line), layout->separator, ends, layout->width);
    if (r.count != layout->width) return true;
    for (int column = 1; column < layout->width; column++)
        if (layout->numeric[column] && cell_kind_of(record_cell(at, ends, column)) == CELL_NUMBER)
            return cli_fail("%s: line %" PRId64 ": \"%s\" may be a comment or a row; put quotes "
                            "round its first cell, or a space after the comment's mark",
                            t->name, line_at(t, at), text_excerpt(line));
    return true;
}

static void skip_empty_row(table *t, const char *at)
{
    if (t->run.gap_line) return;
    t->run.gap_line = line_at(t, at);
    t->run.rows_above_gap = rows_so_far(t);
}

/* Whether the record is a row of separators to skip, or a rule above or below the data. */
static bool is_filler(table *t, const table_hints *hints, const record *r)
{
    if (is_separators_alone(t, r)) {
        bool wanted = hints->keep_empty_rows ||
                      (hints->keep_inner_empty_rows && rows_so_far(t) + table_has_header(t) > 0);
        if (wanted && r->count == t->layout.width) return false;
        if (rows_so_far(t) > 0) skip_empty_row(t, r->start);
        return true;
    }
    return (rows_so_far(t) == 0 || nothing_follows(r->next, text_end(t->text))) &&
           line_is_rule(line_text(r->start, r->next));
}

/* Stores the record, whose cell ends are in place already. */
static bool add_record(table *t, const table_hints *hints, const record *r, const uint32_t *ends)
{
    if (r->open_quote)
        return cli_fail("%s: line %" PRId64 ": a quote opens and does not close; the file may be "
                        "truncated, or the quote needs doubling",
                        t->name, line_at(t, r->start));
    if (!record_is_within_limits(r))
        return record_refuse_size(t->name, line_at(t, r->start), r->count);

    bool fits = r->count == t->layout.width;
    bool is_plain = fits && ends[0] > 0 && ascii_is_digit(r->start[ends[0] - 1]);
    if (!is_plain && is_filler(t, hints, r)) return true;
    if (!fits) return refuse_ragged(t, r);

    size_t start = (size_t)(r->start - t->text.start);
    t->starts[t->rows++] = start;
    return !r->doubled_quotes || undouble_row(t, start, ends);
}

static bool row_is_empty(const table *t, int64_t row)
{
    for (int column = 0; column < t->layout.width; column++)
        if (table_stored_cell(t, row, column).length) return false;
    return true;
}

/* A spreadsheet saves the rows below its data that were ever formatted. */
static void drop_last_empty_rows(table *t)
{
    int64_t all = t->rows;
    while (t->rows > 0 && row_is_empty(t, t->rows - 1)) t->rows--;
    if (t->rows < all)
        report_note("%s: the empty rows at the end, from line %" PRId64 ", were skipped", t->name,
                    table_line(t, t->rows));
}

/* Takes the lines that start from `*at` to before `stop` one by one, whatever they are. */
static bool index_lines(table *t, const table_hints *hints, const char **at, const char *stop)
{
    const table_layout *layout = &t->layout;
    const char *end = text_end(t->text), *content;
    while (*at < stop) {
        if (!make_room(t, 1)) return false;
        uint32_t *ends = t->ends + t->rows * layout->width;
        line_kind kind = line_kind_at(*at, end, &content);
        if (kind == LINE_COMMENT && !check_comment(t, *at, content, ends)) return false;
        bool tabs_alone = kind == LINE_BLANK && layout->separator == '\t' && **at == '\t';
        /* That is how a spreadsheet saves an empty cell of a lone column. */
        if (kind == LINE_BLANK && layout->width == 1 && rows_so_far(t) + table_has_header(t) > 0)
            skip_empty_row(t, *at);
        if (kind != LINE_CELLS && !tabs_alone) {
            *at = line_after(*at, end);
            continue;
        }
        record r = record_split(*at, end, layout->separator, ends, layout->width);
        if (!add_record(t, hints, &r, ends)) return false;
        *at = r.next;
    }
    return true;
}

/* Takes the lines that start in the next kilobytes, all at once if they are bare. */
static bool index_stretch(table *t, const table_hints *hints, const char **at, const char *stop)
{
    const char *last = stop - *at > STRETCH_BYTES ? *at + STRETCH_BYTES : stop - 1;
    const table_text lines = text_between(*at, line_after(last, text_end(t->text)));
    const int64_t count = lines_between(lines.start, text_end(lines));
    /* Blank lines in a wide table must not each be given the room of a row. */
    const bool may_be_bare = count > 0 && count * t->layout.width <= (int64_t)lines.length;
    if (may_be_bare && !make_room(t, count)) return false;
    if (may_be_bare && table_append_bare(t, lines, count))
        *at = text_end(lines);
    else if (!index_lines(t, hints, at, text_end(lines)))
        return false;
    t->run.lines += count + lines_between(text_end(lines), *at);
    return true;
}

static bool index_rows(table *t, const table_hints *hints, const char *at)
{
    t->run.lines = lines_between(t->text.start, at);
    for (const char *stop = text_end(t->text) - t->run.following; at < stop;)
        if (!index_stretch(t, hints, &at, stop)) return false;
    t->run.used = (size_t)(at - t->text.start);
    if (t->run.gap_line && rows_so_far(t) > t->run.rows_above_gap && !t->run.said_gap) {
        report_note("%s: rows with no values were skipped, the first on line %" PRId64, t->name,
                    t->run.gap_line);
        t->run.said_gap = true;
    }
    if (t->run.own_text) t->text.start = t->run.own_text;
    if (hints->keep_inner_empty_rows && t->run.following == 0) drop_last_empty_rows(t);
    return true;
}

/* The first row with something in the column, or -1. */
static int64_t first_filled(const table *t, int column)
{
    for (int64_t row = 0; row < t->rows; row++)
        if (table_stored_cell(t, row, column).length) return row;
    return -1;
}

static bool column_is_unused(const table *t, const table_hints *hints, int column)
{
    bool all_count = hints->keep_empty_rows || hints->fixed_width == t->layout.width;
    bool unnamed = table_has_header(t) ? !*table_heading(t, column) : !all_count;
    return t->columns > 1 && unnamed && first_filled(t, column) < 0;
}

static void hide_first_column(table *t)
{
    t->hidden++;
    t->columns--;
}

/* Leaves out the empty columns at either side, and the row labels that pandas and R put first. */
static bool trim_columns(table *t, const table_hints *hints)
{
    while (column_is_unused(t, hints, t->columns - 1)) t->columns--;
    if (table_has_header(t) && t->columns > t->layout.named)
        return cli_fail("%s: the header has %d names, but the rows have %d cells; name each column",
                        t->name, t->layout.named, t->columns);
    while (column_is_unused(t, hints, 0)) hide_first_column(t);
    t->run.empty_first = t->hidden;
    if (!table_has_header(t) && t->columns < t->layout.width)
        report_note("%s: left out the empty columns at the edge, so %d of %d remain", t->name,
                    t->columns, t->layout.width);

    const char *first = table_heading(t, 0);
    if (first && t->columns > 1 && (!*first || strcmp(first, "Unnamed: 0") == 0)) {
        report_note("%s: the first column has no name, and was taken as row labels", t->name);
        hide_first_column(t);
    }
    return true;
}

/* The first run has decided which columns are empty. Gives a row that fills one, or -1. */
static int64_t first_stray_row(const table *t, int *stored)
{
    for (*stored = 0; *stored < t->layout.width; ++*stored) {
        const bool is_trimmed = *stored < t->run.empty_first || *stored >= t->hidden + t->columns;
        const int64_t row = is_trimmed ? first_filled(t, *stored - t->hidden) : -1;
        if (row >= 0) return row;
    }
    return -1;
}

static bool check_trimmed_columns(const table *t)
{
    int stored;
    const int64_t row = first_stray_row(t, &stored);
    return row < 0 || cli_fail("%s: line %" PRId64 ": cell %d has a value, in a column that has no "
                               "name and is empty above; name each column",
                               t->name, table_line(t, row), stored + 1);
}

static bool is_total_label(table_text cell)
{
    static const char *const labels[] = {"total", "totals", "total:",  "grand total", "sum", "sum:",
                                         "summe", "gesamt", "average", "mean",        NULL};
    return cell.length > 0 && ascii_is_letter(cell.start[0]) && text_is_one_of(cell, labels);
}

static int first_filled_column(const table *t, int64_t row)
{
    int column = -t->hidden;
    while (column < t->columns - 1 && table_stored_cell(t, row, column).length == 0) column++;
    return column;
}

/* In one comparison, since a branch on the sign would be mispredicted. */
static bool starts_like_number(char first)
{
    return first >= '-' && first <= '9';
}

/* The stored column in which the row has such a label, or -1. */
static inline int find_total_label(const table *t, int64_t row)
{
    if (starts_like_number(t->text.start[t->starts[row]])) return -1;
    const int column = first_filled_column(t, row);
    return is_total_label(table_stored_cell(t, row, column)) ? t->hidden + column : -1;
}

static void remember_total_labels(const table *t)
{
    for (int64_t row = 0; row < t->rows; row++) {
        const int stored = find_total_label(t, row);
        if (stored >= 0) t->run.has_total_label[stored] = true;
    }
}

bool table_rows_are_ordinary(const table *t)
{
    for (int64_t row = 0; row < t->rows; row++) {
        const int stored = find_total_label(t, row);
        if (stored >= 0 && !t->run.has_total_label[stored]) return false;
    }
    int stored;
    return first_stray_row(t, &stored) < 0;
}

/* A spreadsheet's totals would be counted as data, and nothing in them would look wrong. */
static bool check_for_totals(const table *t)
{
    const int64_t last = t->rows - 1;
    const int column = first_filled_column(t, last);
    const table_text label = table_stored_cell(t, last, column);
    if (rows_so_far(t) == 1 || !is_total_label(label)) return true;
    if (t->run.has_total_label[t->hidden + column]) return true;
    for (int64_t row = 0; row < last; row++)
        if (is_total_label(table_stored_cell(t, row, column))) return true;
    return cli_fail("%s: line %" PRId64 ": \"%s\" may be a row of totals and not of data; delete "
                    "the line, or give it another label",
                    t->name, table_line(t, last), text_excerpt(label));
}

/* A file that was cut just after a separator has a full last row, with an empty cell. */
static void note_open_end(const table *t)
{
    if (t->layout.separator != ' ' && text_end(t->text)[-1] == t->layout.separator &&
        t->hidden + t->columns == t->layout.width)
        report_note("%s: ends on a separator; if it was truncated, its last row is incomplete",
                    t->name);
}

static void find_decimal_marks(table *t)
{
    table_text doubtful = {0};
    for (int64_t row = 0; row < t->rows && row < ROWS_SEARCHED_FOR_MARKS; row++) {
        for (int column = 0; column < t->columns && column < ROWS_SEARCHED_FOR_MARKS; column++) {
            const table_text cell = table_stored_cell(t, row, column);
            parsed_number number;
            if (!number_parse(cell, &number) && !number_parse_grouped(cell, &number)) continue;
            if (number.may_group && number.mark == '.' && !doubtful.start) doubtful = cell;
            t->sure_points |= !number.may_group && number.mark == '.';
            t->sure_commas |= !number.may_group && number.mark == ',';
        }
    }
    /* Semicolons are usual where points set thousands apart. */
    if (doubtful.start && t->layout.separator == ';' && !t->sure_points && !t->sure_commas)
        report_note("%s: points in numbers, as in \"%s\", were read as decimal points; if they set "
                    "thousands apart, save the table without them",
                    t->name, text_excerpt(doubtful));
}

/* Makes the checks of the table's end if the run reaches that, and else prepares them. */
static bool close_run(const table *t)
{
    if (t->rows == 0) return true;
    if (!nothing_follows(t->text.start + t->run.used, text_end(t->text))) {
        remember_total_labels(t);
        return true;
    }
    note_open_end(t);
    return check_for_totals(t);
}

bool table_index_first(table *t, const table_hints *hints)
{
    t->missing_advice = hints->missing_advice;
    t->memo = cli_alloc(1, sizeof *t->memo);
    if (!t->memo || !table_layout_find(t->name, t->text, hints, &t->layout) ||
        !index_rows(t, hints, t->layout.body))
        return false;
    if (t->rows == 0)
        return cli_fail("%s: has no rows of data%s", t->name,
                        table_has_header(t) ? ", only a header or text" : "");
    t->run.is_partial = t->run.following > 0;
    t->run.has_total_label = cli_alloc(t->layout.width, sizeof *t->run.has_total_label);
    t->memo->marks = cli_alloc(t->layout.width, sizeof *t->memo->marks);
    if (!t->run.has_total_label || !t->memo->marks) return false;
    t->columns = t->layout.width;
    if (!trim_columns(t, hints) || !close_run(t)) return false;
    find_decimal_marks(t);
    return true;
}

bool table_index_next(table *t, const table_hints *hints)
{
    t->rows = 0;
    t->memo->offset = t->memo->lines = 0;
    for (int stored = 0; stored < t->layout.width; stored++) t->memo->marks[stored].row = -1;
    return index_rows(t, hints, t->text.start) && check_trimmed_columns(t) && close_run(t);
}

const table *table_read(const input_file *file, const table_hints *hints)
{
    static const table_hints no_hints;
    if (!hints) hints = &no_hints;
    table *t = cli_alloc(1, sizeof *t);
    if (!t) return NULL;
    t->name = file->name;
    const bool ok =
        text_decode(file, hints->binary_advice, &t->text) && table_index_first(t, hints);
    return ok ? t : NULL;
}

int64_t table_rows(const table *t)
{
    return t->rows;
}

int table_columns(const table *t)
{
    return t->columns;
}

bool table_has_header(const table *t)
{
    return t->layout.headings != NULL;
}

char table_separator(const table *t)
{
    return t->layout.separator;
}

const char *table_heading(const table *t, int column)
{
    return table_has_header(t) ? t->layout.headings[t->hidden + column] : NULL;
}

const char *table_unit(const table *t, int column)
{
    return t->layout.units ? t->layout.units[t->hidden + column] : "";
}

int64_t table_line(const table *t, int64_t row)
{
    if (t->run.is_skimmed) return t->run.lines_above + row + 1;
    table_memo *memo = t->memo;
    if (t->starts[row] < memo->offset) memo->offset = memo->lines = 0;
    memo->lines += lines_between(t->text.start + memo->offset, t->text.start + t->starts[row]);
    memo->offset = t->starts[row];
    return t->run.lines_above + memo->lines + 1;
}

table_text table_cell(const table *t, int64_t row, int column)
{
    return formula_unguarded(table_stored_cell(t, row, column));
}
