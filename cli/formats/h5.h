/* HDF5 files, which include MATLAB's of version 7.3, through libhdf5. */
#ifndef CLI_FORMATS_H5_H
#define CLI_FORMATS_H5_H

#include "formats/tree.h"

/* Whether the file has HDF5's signature, at its start or behind a block of its writer's. */
bool h5_matches(const input_file *file);

/* Fails in a build without HDF5. MATLAB's cells and arrays of structs become lists. */
bool h5_open(const input_file *file, tree_node *root);

/* An attribute that is text, an enumerator or one integer, as text; or "". */
const char *h5_attribute(const tree_node *node, const char *name);

/* An attribute as a vector of float64, which is empty if it is absent or is not numbers. */
pentad_array h5_attribute_numbers(const tree_node *node, const char *name);

/* ---- The library, which writers need too ---- */

/* Readies libhdf5, and keeps it from printing. `name` is of the file that needs it. */
bool h5_start(const char *name);

/* A new list of file access properties, which the caller closes. */
int64_t h5_file_access(void);

/* The library's type for a real one of ours, other than float16. */
int64_t h5_native_type(pentad_type type);

/* The cause of the first call that failed, or NULL. */
const char *h5_fault(void);
void h5_forget_fault(void);

#endif
