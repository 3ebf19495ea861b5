#include "qtm/spelling.h"

#include <inttypes.h>

const char *spelling_name(pentad_qtm_ids ids)
{
    return ids == PENTAD_QTM_NATIVE ? "native" : "row-major";
}

const char *spelling_heading(pentad_qtm_ids ids)
{
    return ids == PENTAD_QTM_NATIVE ? "qtm_cell" : "qtm_row_major";
}

const char *spelling_text(int64_t cell, pentad_qtm_ids ids)
{
    if (cell == pentad_qtm_no_cell(ids)) return "none";
    if (ids == PENTAD_QTM_NATIVE) return cli_format("0x%016" PRIx64, (uint64_t)cell);
    return cli_format("%" PRId64, cell);
}

json_t *spelling_json(int64_t cell, pentad_qtm_ids ids)
{
    return cell == pentad_qtm_no_cell(ids) ? json_null() : json_string(spelling_text(cell, ids));
}

bool spelling_column(const char *heading, const pentad_array *cells, pentad_qtm_ids ids,
                     table_column *out)
{
    bool *missing = cli_alloc(cells->shape[0], sizeof *missing);
    if (!missing) return false;
    const int64_t none = pentad_qtm_no_cell(ids);
    const int64_t *values = cells->data;
    for (int64_t row = 0; row < cells->shape[0]; row++)
        missing[row] = values[row * cells->strides[0]] == none;
    *out = (table_column){heading, *cells, .hexadecimal = ids == PENTAD_QTM_NATIVE, missing};
    return true;
}
