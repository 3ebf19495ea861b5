/* Questions about one id, which need no context. */
#include "qtm/format.h"

int64_t pentad_qtm_no_cell(pentad_qtm_ids ids)
{
    return ids == PENTAD_QTM_ROW_MAJOR ? QTM_NO_ROW_MAJOR_CELL : QTM_NO_NATIVE_CELL;
}

int pentad_qtm_level(int64_t cell)
{
    if (cell <= 0 || cell >> QTM_OCTANT_SHIFT >= 8) return -1;
    const int zeros = __builtin_ctzll((uint64_t)cell);
    return zeros % 2 == 0 && zeros < QTM_OCTANT_SHIFT ? PENTAD_QTM_MAX_LEVEL - zeros / 2 : -1;
}
