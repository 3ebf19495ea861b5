/* The points at which `forces --points` gives the field. */
#ifndef CLI_NBODY_POINTS_H
#define CLI_NBODY_POINTS_H

#include "command.h"

/* From a table or an array of x y or x y z, as (points, 3) of float64. */
bool points_read(const cli_job *job, const char *path, pentad_array *out);

#endif
