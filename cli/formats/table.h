/* The one reader of text tables. It takes them as people save them, or says why it cannot. */
#ifndef CLI_FORMATS_TABLE_H
#define CLI_FORMATS_TABLE_H

#include "formats/input.h"

/*
 * Rows of equally many cells, with or without a header. Its memory is the arena's. Row labels are
 * left out, and so are empty, unnamed columns at either side (without a header, `keep_empty_rows`
 * keeps those too).
 */
typedef struct table table;

typedef struct table_hints {
    bool keep_empty_rows; /* A row of separators alone, such as ",,,,", is data and not a gap. */
    bool keep_inner_empty_rows; /* The same, but only above the last row that has a value. */
    bool one_column_is_usual;   /* So lines such as "1,5" need a header to say what they are. */
    int fixed_width; /* If there is no header and the rows are this wide, empty columns count. */
    const char *binary_advice;  /* What to do with a binary file, if the command reads others. */
    const char *missing_advice; /* What to do with a missing cell, if there is a better way. */
} table_hints;

/* `hints` may be NULL. A table without one row of data is an error. */
const table *table_read(const input_file *file, const table_hints *hints);

int64_t table_rows(const table *t);
int table_columns(const table *t);
bool table_has_header(const table *t);

/* ',', ';', '\t', '|', or ' ' for runs of white space and for a single column. */
char table_separator(const table *t);

/* The column's heading as written, or NULL if there is no header. */
const char *table_heading(const table *t, int column);

/* What a row or comment of units has for the column, or "". */
const char *table_unit(const table *t, int column);

/* The line of the file on which a row starts, from 1, for messages. */
int64_t table_line(const table *t, int64_t row);

/* A cell as UTF-8, without its quotes, the space round it and a formula's guard. Not terminated. */
typedef struct table_text {
    const char *start;
    size_t length;
} table_text;

table_text table_cell(const table *t, int64_t row, int column);

/* Whether a cell is empty, or a word for no value such as NA, N/A or null. */
bool table_text_is_missing(table_text text);

/*
 * Finds the column that has one of `names`, a list that ends with NULL, or gives -1. Letter case,
 * accents, punctuation and a unit in brackets do not count. Two such columns are an error.
 */
bool table_find(const table *t, const char *const *names, int *column);

/* Whether table_find() takes the two for the same name. */
bool table_names_match(const char *a, const char *b);

/* The column that a user named, by heading or by number from 1, with `option` (such as "--lat"). */
bool table_pick(const table *t, const char *option, const char *choice, int *column);

/*
 * Whether the column seems meant for numbers, though some cells may be damaged. A command that
 * chooses its own columns asks this, so that a bad cell is reported and does not hide its column.
 */
bool table_column_seems_numeric(const table *t, int column);

/* If the column is largely numbers with something attached, as in $5, the row of one; else -1. */
int64_t table_find_near_number(const table *t, int column);

/* Whether some cell of the column has an imaginary part, as 1+2j has. */
bool table_column_is_complex(const table *t, int column);

/*
 * Reads a column into `values`, a host vector of float64 with any stride and a place for each row.
 * Each decimal is correctly rounded. A missing cell (empty, NA, N/A, null) is an error if `missing`
 * is NULL; otherwise it reads as NaN and is flagged there, which tells it from a written "nan".
 */
bool table_numbers(const table *t, int column, const pentad_array *values, bool *missing);

/* Some columns, and where their numbers go: each column's together, and `stride` from the next. */
typedef struct table_choice {
    const int *columns;
    int count;
    double *values;
    int64_t stride;
} table_choice;

/* Reads them as table_numbers() does. A missing cell is NaN. */
bool table_chosen_numbers(const table *t, const table_choice *to);

/* As table_numbers(), but exactly into int64, from decimal or 0x hexadecimal. Missing is 0. */
bool table_integers(const table *t, int column, const pentad_array *values, bool *missing);

/*
 * Reads adjacent columns from `first` into `values`, of shape (rows, columns) and with any stride
 * between rows: float32, float64, or either's complex type. Each decimal is rounded once.
 */
bool table_block(const table *t, int first, bool missing_is_nan, const pentad_array *values);

/* The whole table as a (rows, columns) array of float64, with nothing missing. */
bool table_matrix(const table *t, pentad_array *out);

#endif
