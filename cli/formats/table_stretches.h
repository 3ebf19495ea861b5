/* Splits the plain rows of a table on all threads. Any other line is left to table.c. */
#ifndef CLI_FORMATS_TABLE_STRETCHES_H
#define CLI_FORMATS_TABLE_STRETCHES_H

#include "formats/table_cells.h"

enum { MOST_STRETCHES = 80 };

/* Whole lines, each of which is given the place of one row. */
typedef struct table_stretch {
    const char *start, *end;
    int64_t lines;
    int64_t first_row;
    int64_t plain_rows; /* That were split, from its start up to `rest`. */
    const char *rest;
} table_stretch;

typedef struct table_stretches {
    table_stretch items[MOST_STRETCHES];
    int count;
    int64_t lines;
} table_stretches;

/* Cuts some megabytes from `at` into stretches, none of which starts at or after `stop`. */
void table_stretches_cut(const table *t, const char *at, const char *stop, table_stretches *out);

/* Splits them into the rows after the table's last, for which there must be room. */
void table_stretches_split(const table *t, table_stretches *stretches);

/* Makes the plain rows of one the table's next. */
void table_stretch_take(table *t, const table_stretch *stretch);

#endif
