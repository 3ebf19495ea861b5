/* Cells that a user gives: in a table, an array or GeoJSON, or on the command line. */
#ifndef CLI_QTM_CELL_ROWS_H
#define CLI_QTM_CELL_ROWS_H

#include "qtm/grid.h"
#include "qtm/rows.h"

/* Rows for a command's table of options. */
#define QTM_GIVEN_LEVEL_OPTION                                                                     \
    {"level",                                                                                      \
     OPTION_INTEGER,                                                                               \
     "L",                                                                                          \
     "the given cells' level, for row-major ids whose file lacks it",                              \
     .limit = OPTION_BETWEEN,                                                                      \
     .most = PENTAD_QTM_MAX_LEVEL}
#define QTM_COLUMN_OPTION                                                                          \
    {"column", OPTION_TEXT, "COLUMN", .help = "the ids' heading, or their column from 1"}

enum { QTM_MOST_TYPED_IDS = 1 << 20 };

typedef struct cell_rows {
    row_file file;
    const char *const *words; /* If not NULL, the ids as text, and there is no table or array. */
    bool are_typed;           /* They are the command's operands. */
    qtm_record record;

    /* Filled by cell_rows_read(). */
    qtm_grid grid;
    pentad_array cells;   /* Contiguous int64, all valid, or no cell. */
    pentad_array lasts;   /* If it has data, the rows are ranges: from `cells` to these. */
    int coarsest, finest; /* Of the levels; -1 if there is no cell. */
    int64_t missing;      /* Rows without a cell. */
} cell_rows;

/* The operands: one file, or ids. It leaves an array unread, as row_file_open() does. */
bool cell_rows_open(const option_values *options, cell_rows *out);

/* Reads them as their file records, and as --ids, --geometry, --level and --column say. */
bool cell_rows_read(const option_values *options, cell_rows *rows);

/* Both steps for a second file, which is of the grid of `first` where it records none. */
bool cell_rows_read_other(const char *path, const cell_rows *first, cell_rows *out);

/* Opens one file, whose ids may be the GeoJSON property `column` unless that is NULL. */
bool cell_rows_open_file(const char *path, const char *column, cell_rows *out);

/* A vector that has each cell `times` times over. */
bool cell_rows_repeat(const cell_rows *rows, int64_t times, pentad_array *out);

/* For a command that takes cells one by one. */
bool cell_rows_refuse_ranges(const cell_rows *rows);

/* "3 cells of level 5". */
const char *cell_rows_text(const cell_rows *rows);

/* How many of `count` rows of a result to show: all, if the ids were typed. */
int64_t cell_rows_previewed(const cell_rows *rows, int64_t count);

#endif
