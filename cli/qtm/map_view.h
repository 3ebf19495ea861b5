/* Which part of the globe a map shows, and which cells its pixels lie in. */
#ifndef CLI_QTM_MAP_VIEW_H
#define CLI_QTM_MAP_VIEW_H

#include <pentad/qtm.h>

#include "figures/scale.h"

/* Degrees. West is less than east, so either may lie beyond the antimeridian. */
typedef struct map_bounds {
    double west, south, east, north;
} map_bounds;

#define MAP_WORLD ((map_bounds){-180, -90, 180, 90})

/* Where some data lies. Longitudes are kept by the degree, to find the widest gap among them. */
typedef struct map_region {
    extent latitudes, longitudes[360];
} map_region;

void map_region_init(map_region *region);
void map_region_add(map_region *region, map_bounds part);

/* The world if the region is empty or spread out; else the region, a margin, and `least` degrees
 * of latitude or more. */
map_bounds map_region_frame(const map_region *region, double least);

/* An equirectangular map, true in shape at its middle latitude. Row 0 is in the south. */
typedef struct map_view {
    map_bounds bounds;
    int width, height;
} map_view;

map_view map_view_of(map_bounds bounds);

/* The pixel of a place, counted by rows, or -1. */
int map_view_pixel(const map_view *view, figure_place place);

/* The mean height of a cell, in pixels. */
double map_view_cell_height(const map_view *view, int level);

/* Pixels side by side in one cell. */
typedef struct map_run {
    int64_t cell;
    int pixel, length;
} map_run;

/* All of a view, by ascending cell, in the arena. */
typedef struct map_runs {
    map_run *runs;
    int count;
} map_runs;

bool map_runs_of(const map_view *view, pentad_qtm_geometry geometry, int level, pentad_qtm_ids ids,
                 map_runs *out);

/* Those whose cells are from `first` to `last`. */
map_runs map_runs_between(const map_runs *all, int64_t first, int64_t last);

#endif
