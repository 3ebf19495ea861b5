/* A grid as text: a row of cells a line, or one list of them. */
#ifndef CLI_LAPLACE_CELL_TABLE_H
#define CLI_LAPLACE_CELL_TABLE_H

#include "cells.h"

/* Gives float64 rows; or a vector, if they are a list of the cells of `size`, whose rank may be 0.
 */
bool cell_table_read(const input_file *file, cells_kind kind, const grid_box *size,
                     image_data *out);

#endif
