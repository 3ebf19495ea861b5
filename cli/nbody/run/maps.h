/* A run's density maps, as numbers and as pictures. */
#ifndef CLI_NBODY_RUN_MAPS_H
#define CLI_NBODY_RUN_MAPS_H

#include "nbody/run/camera.h"

enum { MAP_FORMATS = FORMAT_ARRAY | FORMAT_TABLE | FORMAT_PICTURE };

/* Fills the camera's `map`. */
bool map_bodies(pentad_context *ctx, const map_camera *camera, const bodies *b);

/* What a colour scale must span. Zeros before the first map. */
typedef struct map_range {
    double faintest;  /* Cell that holds anything. */
    double brightest; /* Cell as it is drawn. */
} map_range;

/* Gives the camera's `map` as it is drawn, in the arena, and widens `range` to suit it. */
bool map_develop(const map_camera *camera, map_range *range, pentad_array *image);

/* `when` ends the title. */
figure map_figure(const map_camera *camera, map_range range, const pentad_array *image,
                  const char *when);

/* Whether the simulation sums a map of each step. */
bool maps_are_summed(const pentad_nbody_simulation *simulation);

/* Reports and writes "density", which is of `b`, and "density-sum" if there is one. */
bool maps_deliver(cli_job *job, const map_camera *camera, const bodies *b,
                  pentad_nbody_simulation *simulation);

#endif
