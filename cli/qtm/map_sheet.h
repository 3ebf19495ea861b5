/* What the maps of cells and of sites are both drawn with. */
#ifndef CLI_QTM_MAP_SHEET_H
#define CLI_QTM_MAP_SHEET_H

#include "qtm/map.h"
#include "qtm/map_view.h"

/* A list that grows, for figure_marks. */
typedef struct map_places {
    figure_place *places;
    int64_t count, room;
} map_places;

bool map_places_add(map_places *list, figure_place place);

struct qtm_map {
    pentad_context *ctx;
    pentad_qtm_geometry geometry;
    bool has_extent;
    map_bounds extent;
    map_places outline;     /* The user's background. */
    map_places shapes;      /* Those that were covered, */
    map_region region;      /* and where they lie. */
    bool has_filled_shapes; /* So their outlines are mere borders. */
};

/* One map in the making. */
typedef struct map_sheet {
    const qtm_map *map;
    map_view view;
    map_places edges, sites;
} map_sheet;

/* Shows what --extent says, or else the region and at least `least` degrees of latitude. */
map_sheet map_sheet_for(const qtm_map *map, const map_region *region, double least);

/* The rectangle round the corners of a cell, which like the next is a native id. */
map_bounds map_cell_bounds(int64_t cell, pentad_qtm_geometry geometry);

/* Draws its edges, unless it is so small that they would hide it. */
bool map_sheet_add_edges(map_sheet *sheet, int64_t cell);

/* A value for each pixel, all NaN. */
double *map_sheet_blank(const map_sheet *sheet);

/* Completes a figure that has its title, colours and value axis. */
bool map_sheet_finish(const map_sheet *sheet, const double *image, figure *out);

#endif
