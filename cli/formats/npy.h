/* NumPy's .npy format. */
#ifndef CLI_FORMATS_NPY_H
#define CLI_FORMATS_NPY_H

#include <stdio.h>

#include "formats/tree.h"

/* Whether the file starts like one, or is named like one. */
bool npy_matches(const input_file *file);

/*
 * Reads any numeric type, byte order and memory order, as a read-only host array in the native
 * byte order. Fortran order shows in the strides, and booleans read as uint8.
 */
bool npy_read(const input_file *file, pentad_array *out);

/* The same array as a node, whose parts are read on demand. */
bool npy_open(const input_file *file, tree_node *out);

/* Writes a host array of any strides, in C order. The caller checks the stream for errors. */
bool npy_write(FILE *stream, const pentad_array *array);

/* Its two halves, for an array whose values come in runs along its first axis. */
bool npy_write_header(FILE *stream, const pentad_array *array);
void npy_write_values(FILE *stream, const pentad_array *array);

#endif
