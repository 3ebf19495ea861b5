/* Snapshots in the HDF5 layout of GADGET, which AREPO, GIZMO and SWIFT share. */
#ifndef CLI_NBODY_GADGET_H
#define CLI_NBODY_GADGET_H

#include "nbody/bodies.h"

/* Reads all the files of the snapshot that `file` belongs to, type by type. */
bool gadget_read(const input_file *file, bodies *out);

/* In float64, with the force law. `name` is for messages. */
bool gadget_write(const char *path, const char *name, const bodies *b);

/* Notes what such a file changes. */
void gadget_note_losses(const bodies *b);

#endif
