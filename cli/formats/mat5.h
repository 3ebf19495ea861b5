/* MATLAB's .mat files of versions 5 to 7. Version 7.3 is HDF5. */
#ifndef CLI_FORMATS_MAT5_H
#define CLI_FORMATS_MAT5_H

#include "formats/tree.h"

/* Whether the file starts like a .mat file of any version, or is named like one. */
bool mat_is_claimed(const input_file *file);

/*
 * Goes through the whole file once: every variable must be whole, pass its checksum if compressed,
 * and hold what its shape says. A real array has the type that it is stored in, which may be
 * narrower than its class.
 */
bool mat5_open(const input_file *file, tree_node *root);

#endif
