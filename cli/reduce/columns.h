/* Which columns of a table `pentad reduce` reads. */
#ifndef CLI_REDUCE_COLUMNS_H
#define CLI_REDUCE_COLUMNS_H

#include "formats/table.h"

/* Columns from 0. `imaginary` is -1 unless a second column holds that part. */
typedef struct column_choice {
    int real, imaginary;
    bool is_all;
} column_choice;

/* `columns` is what --column says, or NULL. */
bool columns_choose(const char *name, const table *t, const char *columns, column_choice *choice);

/* Its heading in quotes, or its number. */
const char *column_label(const table *t, int column);

#endif
