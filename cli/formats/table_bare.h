/* The quick way to split the usual lines, which have no quotes and are each one row of data. */
#ifndef CLI_FORMATS_TABLE_BARE_H
#define CLI_FORMATS_TABLE_BARE_H

#include "formats/table_cells.h"

/*
 * Appends `count` whole lines of the table's text as rows, for which there must be room. Gives
 * false in silence, and appends none, unless all are such lines.
 */
bool table_append_bare(table *t, table_text lines, int64_t count);

#endif
