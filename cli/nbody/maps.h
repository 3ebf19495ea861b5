/* The density maps of pentad nbody run. */
#ifndef CLI_NBODY_MAPS_H
#define CLI_NBODY_MAPS_H

#include "nbody/bodies.h"

typedef struct density_maps {
    int64_t side; /* 0 if none are wanted. */
    bool is_activity;
    pentad_nbody_grid grid;
    pentad_array last, summed;
} density_maps;

/* Reads --density and --box and makes room, so that a mistake shows before the run. */
bool maps_prepare(const cli_job *job, density_maps *out);

bool maps_deliver(cli_job *job, pentad_nbody_simulation *simulation, const density_maps *maps);

#endif
