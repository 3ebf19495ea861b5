/* Reads a table's columns as numbers. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/number_forms.h"
#include "formats/number_reader.h"
#include "formats/table_cells.h"
#include "report.h"

#define GROUPED "is not a plain number; write it without thousands separators"

enum { CELLS_TO_JUDGE_BY = 1000, CELLS_FOR_THREADS = 100000 };

/* The decimal mark that a column has used so far. */
typedef struct column_marks {
    char mark;
    bool sure;   /* In some cell it cannot be a separator of thousands. */
    int64_t row; /* The first that has it. */
} column_marks;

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
        problem = "is a missing value; fill it in, or delete the row";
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
    bool parsed = number_parse_within(cell, &t->text, &number);
    if (missing) *missing = !parsed;
    if (!parsed) {
        *value = NAN;
        return (missing && table_text_is_missing(cell)) || refuse_non_number(t, row, column);
    }
    *value = number.value;
    if (number.overflowed) return refuse_cell(t, row, column, "is too large for float64");
    if (note_mark(marks, &number, row)) return true;
    if (!marks->sure) return refuse_cell(t, marks->row, column, GROUPED);
    return refuse_cell(t, row, column,
                       "mixes points and commas with the numbers above it; use one decimal mark, "
                       "and no thousands separators");
}

/* Where the numbers of `count` columns go. `missing` is for a single column, and may be NULL. */
typedef struct destination {
    int first, count;
    double *values;
    int64_t row_stride;
    bool *missing;
} destination;

/* Whether the row has only numbers without commas, and missing cells where those are allowed. */
static bool read_plain_row(const table *t, const destination *to, int64_t row)
{
    for (int k = 0; k < to->count; k++) {
        table_text cell = table_stored_cell(t, row, to->first + k);
        parsed_number number;
        bool parsed = number_parse_within(cell, &t->text, &number);
        if (parsed ? number.mark == ',' || number.overflowed
                   : !to->missing || !table_text_is_missing(cell))
            return false;
        if (to->missing) to->missing[row] = !parsed;
        to->values[row * to->row_stride + k] = parsed ? number.value : NAN;
    }
    return true;
}

/* The usual table leaves nothing to weigh or report, so all threads can read it at once. */
static bool read_plain_rows(const table *t, const destination *to)
{
    bool plain = true;
#pragma omp parallel for reduction(&& : plain) if (t->rows * to->count > CELLS_FOR_THREADS)
    for (int64_t row = 0; row < t->rows; row++) plain = plain && read_plain_row(t, to, row);
    return plain;
}

static bool read_columns(const table *t, const destination *to)
{
    if (!t->sure_commas && read_plain_rows(t, to)) return true;
    column_marks *marks = cli_alloc(to->count, sizeof *marks);
    if (!marks) return false;
    for (int64_t row = 0; row < t->rows; row++)
        for (int k = 0; k < to->count; k++)
            if (!read_number(t, row, to->first + k, &marks[k],
                             &to->values[row * to->row_stride + k],
                             to->missing ? &to->missing[row] : NULL))
                return false;
    for (int k = 0; k < to->count; k++)
        if (!accept_marks(t, to->first + k, &marks[k])) return false;
    return true;
}

bool table_numbers(const table *t, int column, const pentad_array *values, bool *missing)
{
    return read_columns(t, &(destination){column, 1, values->data, values->strides[0], missing});
}

bool table_matrix(const table *t, pentad_array *out)
{
    return cli_array(PENTAD_FLOAT64, 2, (int64_t[]){t->rows, t->columns}, out) &&
           read_columns(t, &(destination){0, t->columns, out->data, t->columns, NULL});
}

bool table_complex_numbers(const table *t, int column, const pentad_array *values)
{
    column_marks marks = {0};
    for (int64_t row = 0; row < t->rows; row++) {
        double *parts = (double *)values->data + 2 * row * values->strides[0];
        if (number_parse_complex(table_stored_cell(t, row, column), parts)) continue;
        parts[1] = 0;
        if (!read_number(t, row, column, &marks, &parts[0], NULL)) return false;
    }
    return accept_marks(t, column, &marks);
}

static bool refuse_non_integer(const table *t, int64_t row, int column)
{
    table_text cell = table_stored_cell(t, row, column);
    parsed_number number;
    bool parsed = number_parse(cell, &number);
    if (!parsed && cell.length == 16 && cell_kind_of(cell) == CELL_FIGURES)
        return refuse_cell(t, row, column, "is not a whole number; put 0x before hexadecimal");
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

bool table_column_has_decimal_commas(const table *t, int column)
{
    column_marks marks = {0};
    for (int64_t row = 0; row < t->rows && marks.mark != '.'; row++) {
        table_text cell = table_stored_cell(t, row, column);
        parsed_number number;
        if (number_parse(cell, &number) ? !note_mark(&marks, &number, row)
                                        : !table_text_is_missing(cell))
            return false;
    }
    return marks.mark == ',' && mark_is_settled(t, &marks);
}
