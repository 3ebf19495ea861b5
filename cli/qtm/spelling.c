#include "qtm/spelling.h"

_Static_assert(PENTAD_QTM_TEXT_SIZE <= NUMBER_TEXT_SIZE, "an id fits where a number does");

const char *spelling_text(int64_t cell, pentad_qtm_ids ids)
{
    char text[PENTAD_QTM_TEXT_SIZE];
    return pentad_qtm_cell_to_text(cell, ids, text) > 0 ? cli_format("%s", text) : "none";
}

json_t *spelling_json(int64_t cell, pentad_qtm_ids ids)
{
    char text[PENTAD_QTM_TEXT_SIZE];
    return pentad_qtm_cell_to_text(cell, ids, text) > 0 ? json_string(text) : json_null();
}

static size_t spell(int64_t cell, int ids, char text[NUMBER_TEXT_SIZE])
{
    return pentad_qtm_cell_to_text(cell, (pentad_qtm_ids)ids, text);
}

table_column spelling_column(const char *heading, pentad_array cells, pentad_qtm_ids ids)
{
    return (table_column){heading, cells, .spell = spell, .form = (int)ids};
}
