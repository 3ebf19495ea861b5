/* Eclipse's keyword files (GRDECL), in which reservoir models keep a value for each cell. */
#ifndef CLI_LAPLACE_GRDECL_H
#define CLI_LAPLACE_GRDECL_H

#include "box.h"
#include "formats/input.h"

/*
 * Reads the values of `keyword`; if that is NULL, of the file's only property, or else of PERMX.
 * They are float64, 0 where ACTNUM is, and (z, y, x) if the file gives the grid, else a vector
 * that fills `size`. No other file is opened.
 */
bool grdecl_read(const input_file *file, const char *keyword, const grid_box *size,
                 pentad_array *out);

#endif
