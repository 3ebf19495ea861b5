/* A checkpoint as a file of bodies: their present state, and the law that moves them. */
#ifndef CLI_NBODY_CHECKPOINT_READER_H
#define CLI_NBODY_CHECKPOINT_READER_H

#include "nbody/bodies.h"

bool checkpoint_matches(const input_file *file);

/* With the ids, types and units too, if `pentad nbody run` wrote it. */
bool checkpoint_read_bodies(pentad_context *ctx, const input_file *file, bodies *out);

/* Only what never changes: the masses and the law. */
bool bodies_of_simulation(pentad_nbody_simulation *simulation, const char *name, bodies *out);

#endif
