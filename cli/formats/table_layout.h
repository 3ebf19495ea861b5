/* Works out from the head of a text table how it is laid out. docs/files.md gives the rules. */
#ifndef CLI_FORMATS_TABLE_LAYOUT_H
#define CLI_FORMATS_TABLE_LAYOUT_H

#include "formats/table_sample.h"

typedef struct table_layout {
    char separator;
    int width;             /* Cells in each row of data. */
    const char *body;      /* Where the data starts. */
    const char **headings; /* One for each cell, or NULL without a header. */
    const char **units;    /* The same, from a row or comment of their own. */
    int named;             /* How many cells the header reaches over. */
    bool *numeric;         /* For each cell, whether the sample has mostly figures there. */
} table_layout;

bool table_layout_find(const char *name, table_text text, const table_hints *hints,
                       table_layout *out);

/* Chooses the separator, and gives the sample that is split by it. */
bool table_separator_find(const char *name, table_text text, const table_hints *hints, sample *out);

#endif
