/* The files that the grid's commands read: rows of points or of cells, in a table or an array. */
#ifndef CLI_QTM_ROWS_H
#define CLI_QTM_ROWS_H

#include <pentad/qtm.h>

#include "command.h"

/* How many rows of a result a command shows. */
enum { PREVIEW_ROWS = 5 };

typedef struct row_file {
    const char *name;
    const table *table; /* NULL for a .npy, */
    pentad_array array; /* which is here. */
    int64_t count, columns;
    int64_t first; /* The rows above these, if the file is read in runs. */
} row_file;

/* How tables of rows are read. */
extern const table_hints row_file_hints;

/* Leaves the values of an array unread, so that a job too large can be refused at once. */
bool row_file_open(const char *path, row_file *out);
bool row_file_from_input(const input_file *input, row_file *out);
row_file row_file_of_table(const char *name, const table *t);

/* "FILE: line 7 (row 6)" in a table, or "FILE: row 5 (counting from 0)" in an array. */
const char *row_file_place(const row_file *file, int64_t row);

/* The column that an option names, by heading or by number from 1. */
bool row_file_pick(const row_file *file, const option_values *options, const char *option_name,
                   int *column);

/* A column in a message: its heading in quotes, or its number. */
const char *row_file_column_name(const row_file *file, int column);

typedef struct point_rows {
    row_file file;
    pentad_array latitudes, longitudes; /* Float64, all in range, or NaN. */
    pentad_array values;                /* Float64; without `data` if there are none. */
    int64_t missing;                    /* Rows with a NaN. */
} point_rows;

/* Reads the file as --lat and --lon say. */
bool read_points(const row_file *file, const option_values *options, point_rows *out);

/* Collective: joins the ranks' contiguous rows in order. All but the leader keep their own. */
bool gather_rows(const pentad_array *own, pentad_array *all);

#endif
