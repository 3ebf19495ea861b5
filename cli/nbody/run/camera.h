/* What a run's density maps show: which bodies, in which box, and from where. */
#ifndef CLI_NBODY_RUN_CAMERA_H
#define CLI_NBODY_RUN_CAMERA_H

#include "nbody/bodies.h"

/* What a cell holds. Checkpoints hold these numbers. */
enum { MAP_OF_MASS = 0, MAP_OF_NUMBER = 1, MAP_OF_ACTIVITY = 2 /* As COM4521 defines it. */ };

enum { MOST_CELLS = 65536, WIDEST_GLOW = 64 };

typedef struct map_camera {
    pentad_nbody_grid grid; /* Of 0 cells if no maps are wanted. */
    int64_t quantity;
    uint64_t types; /* A bit for each type that is drawn, or 0 for all. */
    double glow;    /* In cells; 0 for none. */

    /* Made by camera_begin(). */
    pentad_array weights, map;
    const char *length_unit; /* Or NULL. */
} map_camera;

extern const option camera_options[];

static inline bool camera_is_on(const map_camera *camera)
{
    return camera->grid.cells[0] > 0;
}

/* Before the bodies are read, to fail early. `is_wanted` turns it on without --density. */
bool camera_choose(const cli_job *job, bool is_wanted, map_camera *out);

/* Weighs the bodies, and makes room for a map. */
bool camera_begin(map_camera *camera, const bodies *b);

/* Then, unless the user or the preset gave a box, takes one that holds nearly all that is drawn. */
bool camera_fit_box(const cli_job *job, map_camera *camera, const bodies *b);

#endif
