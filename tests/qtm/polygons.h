/* Polygons for the tests of joins and covers, and a plain test of whether one holds a point. */
#ifndef TESTS_QTM_POLYGONS_H
#define TESTS_QTM_POLYGONS_H

#include "calls.h"

typedef struct polygon {
    int64_t shape;
    place *places;
    int64_t ring_sizes[2]; /* The second is 0 if there is no hole. */
} polygon;

polygon box_of(double south, double west, double north, double east);

/* Ragged, with a hole, and wound either way. Its corners are multiples of `grain` degrees. */
polygon random_star(place centre, double radius, int corners, double grain);

/* Their shapes' numbers ascend. */
pentad_qtm_shapes *shapes_of(pentad_context *ctx, const polygon *polygons, int count);

/* Exact if its products of differences fit in a double. */
bool polygon_holds(const polygon *p, place point);

#endif
