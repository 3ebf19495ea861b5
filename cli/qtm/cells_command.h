/* What the two halves of `pentad qtm cells` share. */
#ifndef CLI_QTM_CELLS_COMMAND_H
#define CLI_QTM_CELLS_COMMAND_H

#include "qtm/cell_rows.h"
#include "qtm/map.h"

/* Refuses a level that the spelling of --to lacks. */
bool qtm_cells_check_spelling(const qtm_grid *grid, int level);

/* Of a map. */
const char *qtm_cells_title(const cell_rows *rows);

/* --compact, --expand and the operations on two sets. `grid` has the result's spelling. */
bool qtm_run_cell_sets(cli_job *job, const cell_rows *rows, qtm_grid grid, const qtm_map *map);

#endif
