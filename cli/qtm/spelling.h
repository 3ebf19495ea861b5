/* Cell ids as text: hexadecimal if native, an address if Dutton's or vgrid's, otherwise decimal. */
#ifndef CLI_QTM_SPELLING_H
#define CLI_QTM_SPELLING_H

#include <pentad/qtm.h>

#include "command.h"

/* The id, or "none". */
const char *spelling_text(int64_t cell, pentad_qtm_ids ids);

/* The id as a string, since a JSON number would lose bits; or null. */
json_t *spelling_json(int64_t cell, pentad_qtm_ids ids);

/* A column for an int64 vector of ids, in which no cell is an empty field. */
table_column spelling_column(const char *heading, pentad_array cells, pentad_qtm_ids ids);

#endif
