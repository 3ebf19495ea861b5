/* Cell ids as text. Native ids are hexadecimal, and row-major ids decimal. */
#ifndef CLI_QTM_SPELLING_H
#define CLI_QTM_SPELLING_H

#include <pentad/qtm.h>

#include "command.h"

/* "native" or "row-major". */
const char *spelling_name(pentad_qtm_ids ids);

/* The heading of a column of such ids, which tells a later command how to read it. */
const char *spelling_heading(pentad_qtm_ids ids);

/* The id, or "none". */
const char *spelling_text(int64_t cell, pentad_qtm_ids ids);

/* The id as a string, since a JSON number would lose bits; or null. */
json_t *spelling_json(int64_t cell, pentad_qtm_ids ids);

/* A column for an int64 vector of ids, in which no cell is an empty field. */
bool spelling_column(const char *heading, const pentad_array *cells, pentad_qtm_ids ids,
                     table_column *out);

#endif
