/* How a table is stored. For the reader's own files, and for the writer, which copies tables. */
#ifndef CLI_FORMATS_TABLE_CELLS_H
#define CLI_FORMATS_TABLE_CELLS_H

#include "formats/table_layout.h"

/* The decimal mark that a column has used so far. */
typedef struct column_marks {
    char mark;
    bool sure;   /* In some cell it cannot be a separator of thousands. */
    int64_t row; /* The first that has it, or -1 if that is in an earlier run. */
} column_marks;

/* What reading has learnt so far. It changes though the table is const. */
typedef struct table_memo {
    size_t offset; /* Of the last row whose line was asked for, */
    int64_t lines; /* and how many lines are above it. */
    bool said_decimal_commas;
    column_marks *marks; /* For each stored column. */
} table_memo;

/* Where a table stands in its file, of which it may be one run of rows. */
typedef struct table_run {
    char *own_text;   /* The text if it may be changed, else NULL. */
    size_t following; /* Bytes at the end of the text where no row of this run starts. */
    size_t used;      /* The bytes that its rows took, */
    int64_t lines;    /* and the lines. */
    int64_t lines_above, rows_above;
    int64_t capacity; /* In rows. */
    int empty_first;  /* How many of the hidden columns were left out for being empty. */

    int64_t gap_line;       /* The first row without values that was skipped, or 0, */
    int64_t rows_above_gap; /* and how many rows of data came before it. */
    bool said_gap;

    bool is_skimmed;       /* Each line is a row, and the text is gone. */
    bool is_partial;       /* The file has other runs, */
    bool *has_total_label; /* and for each stored column, whether those above have had one. */
    bool is_share;         /* The other runs are all at hand, each on a rank. */
} table_run;

/* Cells stay in the text; a row costs 8 bytes, and 4 more for each cell. */
struct table {
    const char *name;
    const char *missing_advice; /* Or NULL. */
    table_text text;
    table_layout layout;
    int64_t rows;
    size_t *starts;
    uint32_t *ends;
    int hidden;                    /* Stored columns before column 0, such as pandas' index. */
    int columns;                   /* Empty ones at the right are not counted. */
    bool sure_points, sure_commas; /* Decimal marks that the first rows show beyond doubt. */
    table_memo *memo;
    table_run run;
};

/* Finds the layout and the rows of a table that has its name and text. */
bool table_index_first(table *t, const table_hints *hints);

/* Finds the rows of the text that has taken the place of the last run's, below `rows_above`. */
bool table_index_next(table *t, const table_hints *hints);

/*
 * For rows amid a table, on any thread. These say whether the rows need none of the checks between
 * runs, and whether the numbers could be read with nothing to note.
 */
bool table_rows_are_ordinary(const table *t);
bool table_try_numbers(const table *t, const table_choice *to);

/* Hidden columns have negative numbers. */
static inline table_text table_stored_cell(const table *t, int64_t row, int column)
{
    return record_cell(t->text.start + t->starts[row], t->ends + row * t->layout.width,
                       t->hidden + column);
}

/* Whether the column reads as numbers, and has decimal commas. For a share it is collective. */
bool table_column_has_decimal_commas(const table *t, int column);

#endif
