/* Reads a table's columns as numbers. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/number_batch.h"
#include "formats/number_forms.h"
#include "formats/number_reader.h"
#include "formats/table_cells.h"
#include "report.h"
#include "team.h"

#define FILL_IN "fill it in, or delete the row"
#define GROUPED "is not a plain number; write it without thousands separators"

enum { CELLS_TO_JUDGE_BY = 1000, CELLS_FOR_THREADS = 100000 };

static bool refuse_cell(const table *t, int64_t row, int column, const char *problem)
{
    const char *heading = table_heading(t, column);
    const char *label =
        heading && *heading ? text_excerpt(text_of(heading)) : cli_format("%d", column + 1);
    table_text cell = table_stored_cell(t, row, column);
    const char *subject = cell.length ? cli_format("\"%s\"", text_excerpt(cell)) : "the empty cell";
    return cli_fail("%s: line %" PRId64 ", column %s: %s %s", t->name, table_line(t, row), label,
                    subject, problem);
}

static bool refuse_non_number(const table *t, int64_t row, int column)
{
    table_text cell = table_stored_cell(t, row, column);
    const char *problem = "is not a number; correct it, or delete the row";
    if (table_text_is_missing(cell))
        problem =
            cli_format("is a missing value; %s", t->missing_advice ? t->missing_advice : FILL_IN);
    else if (number_has_groups(cell))
        problem = GROUPED;
    return refuse_cell(t, row, column, problem);
}

/* Whether the number's mark agrees with those above it. */
static inline bool note_mark(column_marks *marks, const parsed_number *number, int64_t row)
{
    if (!number->mark) return true;
    if (!marks->mark) *marks = (column_marks){.mark = number->mark, .row = row};
    if (number->mark != marks->mark) return false;
    marks->sure |= !number->may_group;
    return true;
}

/* Where a column has only the like of 1,234, the rest of the table must tell what that means. */
static bool mark_is_settled(const table *t, const column_marks *marks)
{
    if (!marks->mark || marks->sure) return true;
    if (marks->mark == '.') return !t->sure_commas || t->sure_points;
    return !t->sure_points && (t->sure_commas || t->layout.separator == ';');
}

static bool accept_marks(const table *t, int column, const column_marks *marks)
{
    if (marks->row < 0) return true;
    if (!mark_is_settled(t, marks))
        return refuse_cell(t, marks->row, column,
                           "may have decimals or a thousands separator; save the table with "
                           "decimal points, and without thousands separators");
    if (marks->mark == ',' && !t->memo->said_decimal_commas) {
        report_note("%s: commas in numbers, as in \"%s\", were read as decimal commas", t->name,
                    text_excerpt(table_stored_cell(t, marks->row, column)));
        t->memo->said_decimal_commas = true;
    }
    return true;
}

static bool read_number(const table *t, int64_t row, int column, column_marks *marks, double *value,
                        bool *missing)
{
    table_text cell = table_stored_cell(t, row, column);
    parsed_number number;
    bool parsed =
        number_parse_within(cell, &t->text, &number) || number_parse_grouped(cell, &number);
    if (missing) *missing = !parsed;
    if (!parsed) {
        *value = NAN;
        return (missing && table_text_is_missing(cell)) || refuse_non_number(t, row, column);
    }
    *value = number.value;
    if (number.overflowed) return refuse_cell(t, row, column, "is too large for float64");
    if (note_mark(marks, &number, row)) return true;
    if (!marks->sure && marks->row >= 0) return refuse_cell(t, marks->row, column, GROUPED);
    return refuse_cell(t, row, column,
                       "mixes points and commas with the numbers above it; use one decimal mark, "
                       "and no thousands separators");
}

/* Where the numbers of `count` columns go. `missing` is for a single column, and may be NULL. */
typedef struct destination {
    int first, count;
    const int *chosen; /* If not NULL, the columns, which else are adjacent from `first`. */
    double *values;
    int64_t row_stride, column_stride;
    bool allows_missing;
    bool *missing;
} destination;

static inline int column_at(const destination *to, int k)
{
    return to->chosen ? to->chosen[k] : to->first + k;
}

static inline double *place_of(const destination *to, int64_t row, int k)
{
    return to->values + row * to->row_stride + k * to->column_stride;
}

/* What the table's columns have used above: nothing, unless it comes in runs. */
static column_marks *marks_above(const table *t, const destination *to)
{
    column_marks *marks = t->memo->marks + t->hidden;
    for (int k = 0; !t->run.is_partial && k < to->count; k++)
        marks[column_at(to, k)] = (column_marks){0};
    return marks;
}

/* Whether the cell is a number without a comma, or missing where that is allowed. */
static bool read_other_cell(const table *t, const destination *to, int64_t row, int k,
                            double *value)
{
    const table_text cell = table_stored_cell(t, row, column_at(to, k));
    parsed_number number;
    if (number_parse_within(cell, &t->text, &number)) {
        *value = number.value;
        return number.mark != ',' && !number.overflowed;
    }
    *value = NAN;
    if (to->missing) to->missing[row] = true;
    return to->allows_missing && table_text_is_missing(cell);
}

/* The same for a batch of the rows of column `k`. */
static bool read_plain_cells(const table *t, const destination *to, int64_t first, int k)
{
    const int count = t->rows - first < BATCH_NUMBERS ? (int)(t->rows - first) : BATCH_NUMBERS;
    const int width = t->layout.width, stored = t->hidden + column_at(to, k);
    const table_text text = t->text;
    const size_t *starts = t->starts + first;
    const uint32_t *ends = t->ends + first * width;
    number_batch batch;
    int put = 0;
    do {
        const table_text cell = record_whole_cell(text.start + starts[put], ends, stored);
        number_batch_put(&batch, put, cell, text);
        ends += width;
    } while (++put < count);

    double values[BATCH_NUMBERS];
    const bool is_read = number_batch_read(&batch, count, values);
    for (int i = 0; to->missing && i < count; i++) to->missing[first + i] = false;
    for (int i = 0; !is_read && i < count; i++)
        if (isnan(values[i]) && !read_other_cell(t, to, first + i, k, &values[i])) return false;
    for (int i = 0; i < count; i++) *place_of(to, first + i, k) = values[i];
    return true;
}

/* The usual table leaves nothing to weigh or report, so all threads can read it at once. */
static bool read_plain_rows(const table *t, const destination *to)
{
    /* On a busy machine, to gather the threads for each run would take longer than the work. */
    const bool is_large =
        (!t->run.is_partial || t->run.is_share) && t->rows * to->count > CELLS_FOR_THREADS;
    bool plain = true;
#pragma omp parallel for collapse(2) reduction(&& : plain) if (is_large)
    for (int64_t row = 0; row < t->rows; row += BATCH_NUMBERS)
        for (int k = 0; k < to->count; k++) plain = plain && read_plain_cells(t, to, row, k);
    return plain;
}

/* Plain rows leave their points unnoted, and a later run may have commas. */
static void note_points(const table *t, int column, column_marks *marks)
{
    if (marks->sure || !memchr(t->text.start, '.', t->text.length)) return;
    parsed_number number;
    for (int64_t row = 0; row < t->rows && !marks->sure; row++) {
        const table_text cell = table_stored_cell(t, row, column);
        if (memchr(cell.start, '.', cell.length) && number_parse_within(cell, &t->text, &number))
            note_mark(marks, &number, row);
    }
}

static bool has_commas(const table *t, const destination *to, const column_marks *marks)
{
    for (int k = 0; k < to->count; k++)
        if (marks[column_at(to, k)].mark == ',') return true;
    return t->sure_commas;
}

static bool read_columns(const table *t, const destination *to)
{
    column_marks *marks = marks_above(t, to);
    if (!has_commas(t, to, marks) && read_plain_rows(t, to)) {
        for (int k = 0; t->run.is_partial && k < to->count; k++)
            note_points(t, column_at(to, k), &marks[column_at(to, k)]);
        return true;
    }

    bool unused;
    for (int64_t row = 0; row < t->rows; row++) {
        bool *missing = to->missing ? &to->missing[row] : to->allows_missing ? &unused : NULL;
        for (int k = 0; k < to->count; k++) {
            const int column = column_at(to, k);
            if (!read_number(t, row, column, &marks[column], place_of(to, row, k), missing))
                return false;
        }
    }
    for (int k = 0; k < to->count; k++)
        if (!accept_marks(t, column_at(to, k), &marks[column_at(to, k)])) return false;
    return true;
}

bool table_numbers(const table *t, int column, const pentad_array *values, bool *missing)
{
    return read_columns(t, &(destination){column, 1, .values = values->data, values->strides[0],
                                          .allows_missing = missing != NULL, missing});
}

static destination destination_of(const table_choice *to)
{
    return (destination){0, to->count, to->columns, to->values, 1, to->stride, true, NULL};
}

bool table_chosen_numbers(const table *t, const table_choice *to)
{
    const destination all = destination_of(to);
    return read_columns(t, &all);
}

bool table_try_numbers(const table *t, const table_choice *to)
{
    const destination all = destination_of(to);
    const column_marks *marks = t->memo->marks + t->hidden;
    if (has_commas(t, &all, marks) || !read_plain_rows(t, &all)) return false;
    for (int k = 0; k < to->count; k++) {
        const column_marks above = marks[to->columns[k]];
        column_marks here = above;
        note_points(t, to->columns[k], &here);
        if (here.mark != above.mark || here.sure != above.sure) return false;
    }
    return true;
}

bool table_matrix(const table *t, pentad_array *out)
{
    return cli_array(PENTAD_FLOAT64, 2, (int64_t[]){t->rows, t->columns}, out) &&
           table_block(t, 0, false, out);
}

/* Here each of `to`'s places is two doubles. */
static bool read_complex_columns(const table *t, const destination *to)
{
    column_marks *marks = marks_above(t, to);
    bool unused;
    for (int k = 0; k < to->count; k++) {
        const int column = to->first + k;
        for (int64_t row = 0; row < t->rows; row++) {
            double *parts = to->values + 2 * (row * to->row_stride + k);
            if (number_parse_complex(table_stored_cell(t, row, column), parts)) continue;
            parts[1] = 0;
            if (!read_number(t, row, column, &marks[column], parts,
                             to->allows_missing ? &unused : NULL))
                return false;
        }
        if (!accept_marks(t, column, &marks[column])) return false;
    }
    return true;
}

/* Rounds a cell's `count` parts from its text, which has given `wide` in float64. */
static bool narrow_cell(const table *t, int64_t row, int column, int count, const double *wide,
                        float *parts)
{
    for (int k = 0; k < count; k++) {
        parts[k] = (float)wide[k];
        if (number_narrows_safely(wide[k])) continue;
        parts[k] =
            copysignf(number_part_as_float32(table_stored_cell(t, row, column), k), parts[k]);
        if (isinf(parts[k])) return refuse_cell(t, row, column, "is too large for float32");
    }
    return true;
}

bool table_block(const table *t, int first, bool missing_is_nan, const pentad_array *values)
{
    const int parts = pentad_type_is_complex(values->type) ? 2 : 1, count = (int)values->shape[1];
    const bool is_narrow = values->type == PENTAD_FLOAT32 || values->type == PENTAD_COMPLEX64;
    destination to = {first, count,          NULL, values->data, values->strides[0],
                      1,     missing_is_nan, NULL};
    if (is_narrow) {
        to.values = cli_alloc(t->rows * count * parts, sizeof *to.values);
        to.row_stride = count;
    }
    bool ok = to.values && (parts == 2 ? read_complex_columns : read_columns)(t, &to);
    if (!is_narrow) return ok;

    for (int64_t row = 0; row < t->rows; row++)
        for (int k = 0; ok && k < count; k++)
            ok = narrow_cell(t, row, first + k, parts, to.values + (row * count + k) * parts,
                             (float *)values->data + (row * values->strides[0] + k) * parts);
    cli_free(to.values);
    return ok;
}

static bool refuse_non_integer(const table *t, int64_t row, int column)
{
    table_text cell = table_stored_cell(t, row, column);
    parsed_number number;
    bool parsed = number_parse(cell, &number);
    if (!parsed && cell.length == 16 && cell_kind_of(cell) == CELL_FIGURES)
        return refuse_cell(t, row, column, "is not a whole number; put 0x before hexadecimal");
    if (!parsed && table_text_is_missing(cell))
        return refuse_cell(t, row, column, "is a missing value; " FILL_IN);
    if (!parsed) return refuse_non_number(t, row, column);
    const char *problem = "may have lost digits to rounding; write the whole number in full";
    if (number.value != floor(number.value) || fabs(number.value) < 1e11)
        problem = "is not a whole number";
    else if (fabs(number.value) >= 0x1p63)
        problem = "is too large for a 64-bit integer";
    return refuse_cell(t, row, column, problem);
}

bool table_integers(const table *t, int column, const pentad_array *values, bool *missing)
{
    column_marks marks = {0};
    for (int64_t row = 0; row < t->rows; row++) {
        table_text cell = table_stored_cell(t, row, column);
        int64_t *value = (int64_t *)values->data + row * values->strides[0];
        bool absent = missing && table_text_is_missing(cell);
        if (missing) missing[row] = absent;
        *value = 0;
        if (absent) continue;
        if (!number_parse_integer(cell, value)) return refuse_non_integer(t, row, column);
        parsed_number number;
        if (text_has_any(cell, ".,") && number_parse(cell, &number))
            note_mark(&marks, &number, row);
    }
    return accept_marks(t, column, &marks);
}

/* The first row whose cell passes the test, if a fair share of the column does; or -1. */
static int64_t first_of_many(const table *t, int column, bool (*test)(table_text cell))
{
    int64_t first = -1, passed = 0, others = 0;
    for (int64_t row = 0; row < t->rows && passed + others < CELLS_TO_JUDGE_BY; row++) {
        table_text cell = table_stored_cell(t, row, column);
        if (!test(cell))
            others += !table_text_is_missing(cell);
        else if (passed++ == 0)
            first = row;
    }
    return 3 * passed >= others ? first : -1;
}

static bool is_meant_as_number(table_text cell)
{
    parsed_number number;
    double parts[2];
    return number_parse(cell, &number) || number_has_groups(cell) ||
           number_parse_complex(cell, parts);
}

bool table_column_seems_numeric(const table *t, int column)
{
    return first_of_many(t, column, is_meant_as_number) >= 0;
}

int64_t table_find_near_number(const table *t, int column)
{
    return first_of_many(t, column, number_is_near);
}

bool table_column_is_complex(const table *t, int column)
{
    double parts[2];
    for (int64_t row = 0; row < t->rows; row++)
        if (number_parse_complex(table_stored_cell(t, row, column), parts)) return true;
    return false;
}

/* The mark is a point for anything that rules decimal commas out. */
static column_marks marks_of_column(const table *t, int column)
{
    column_marks marks = {0};
    for (int64_t row = 0; row < t->rows && marks.mark != '.'; row++) {
        table_text cell = table_stored_cell(t, row, column);
        parsed_number number;
        const bool is_number = number_parse(cell, &number) || number_parse_grouped(cell, &number);
        if (is_number ? !note_mark(&marks, &number, row) : !table_text_is_missing(cell))
            marks.mark = '.';
    }
    return marks;
}

/* Among decimal commas 1.234 may be a thousand, and a copy with points would hide that. */
static void note_doubtful_points(const table *t, int column)
{
    if (!t->sure_commas || t->sure_points) return;
    column_marks marks = {0};
    for (int64_t row = 0; row < t->rows && !marks.sure; row++) {
        const table_text cell = table_stored_cell(t, row, column);
        parsed_number number;
        if (number_parse(cell, &number) ? !note_mark(&marks, &number, row)
                                        : !table_text_is_missing(cell))
            return;
    }
    if (marks.mark == '.' && !marks.sure)
        report_note("%s: column %d was copied as it is, though its points may part thousands; if "
                    "they do, save the table without them",
                    t->name, column + 1);
}

bool table_column_has_decimal_commas(const table *t, int column)
{
    note_doubtful_points(t, column);
    /* One run may have only the like of "1,5" in a column of text. */
    if (t->run.is_partial && !t->run.is_share && !t->sure_commas &&
        !t->layout.numeric[t->hidden + column])
        return false;
    const column_marks own = marks_of_column(t, column);
    int64_t most[] = {own.mark == '.', own.mark == ',', own.sure};
    if (t->run.is_share && !team_combine(most, 3, PENTAD_COMBINE_MAX)) return false;
    return !most[0] && most[1] && mark_is_settled(t, &(column_marks){',', most[2] != 0, 0});
}
