/* How a table is stored. For the reader's own files, and for the writer, which copies tables. */
#ifndef CLI_FORMATS_TABLE_CELLS_H
#define CLI_FORMATS_TABLE_CELLS_H

#include "formats/table_layout.h"

/* What reading has learnt so far. It changes though the table is const. */
typedef struct table_memo {
    size_t offset; /* Of the last row whose line was asked for, */
    int64_t lines; /* and how many lines are above it. */
    bool said_decimal_commas;
} table_memo;

/* Cells stay in the text; a row costs 8 bytes, and 4 more for each cell. */
struct table {
    const char *name;
    table_text text;
    table_layout layout;
    int64_t rows;
    size_t *starts;
    uint32_t *ends;
    int hidden;                    /* Stored columns before column 0, such as pandas' index. */
    int columns;                   /* Empty ones at the right are not counted. */
    bool sure_points, sure_commas; /* Decimal marks that the first rows show beyond doubt. */
    table_memo *memo;
};

/* Hidden columns have negative numbers. */
static inline table_text table_stored_cell(const table *t, int64_t row, int column)
{
    return record_cell(t->text.start + t->starts[row], t->ends + row * t->layout.width,
                       t->hidden + column);
}

/* Whether table_find() takes the two for the same name. */
bool table_names_match(const char *a, const char *b);

/* Whether the column reads as numbers, and has decimal commas. */
bool table_column_has_decimal_commas(const table *t, int column);

#endif
