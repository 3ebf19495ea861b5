/* Which columns of a table `pentad reduce` reads. */
#ifndef CLI_REDUCE_COLUMNS_H
#define CLI_REDUCE_COLUMNS_H

#include "formats/table.h"
#include "reduce/source.h"

/* Columns from 0. `imaginary` is -1 unless a second column holds that part. */
typedef struct column_choice {
    int *columns; /* In the arena. */
    int count;
    int imaginary; /* The column of the imaginary parts of the only other one, or -1. */
    bool is_axis;  /* The columns are axis 1, even if there is just one. */
} column_choice;

/* Takes the request's columns, or else guesses. `name` is the file's. */
bool columns_choose(const char *name, const table *t, const source_request *request,
                    column_choice *choice);

/* "column 3", "columns "a", "b"" and the like, for a note. */
const char *columns_text(const table *t, const column_choice *choice);

/* The heading of each, or else its number from 1, in the arena. */
const char *const *columns_names(const table *t, const column_choice *choice);

#endif
