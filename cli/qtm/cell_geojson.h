/* Writes cells as a GeoJSON FeatureCollection (RFC 7946), to each -o file that asks for it. */
#ifndef CLI_QTM_CELL_GEOJSON_H
#define CLI_QTM_CELL_GEOJSON_H

#include "qtm/grid.h"

/* A row for a command's table of options. */
#define QTM_SEGMENTS_OPTION                                                                        \
    {"segments",                                                                                   \
     OPTION_INTEGER,                                                                               \
     "N",                                                                                          \
     "GeoJSON: the straight pieces in each curved edge; without it, as many as look smooth",       \
     .limit = OPTION_BETWEEN,                                                                      \
     .least = 1,                                                                                   \
     .most = PENTAD_QTM_MAX_SEGMENTS}

typedef struct qtm_geojson qtm_geojson;

/* `grid` is that of the cells to come. If no file asks for it, these calls do nothing. */
qtm_geojson *qtm_geojson_start(cli_job *job, const char *result, const qtm_grid *grid);

/*
 * Adds a feature for each of `cells`, a host vector of int64; no cell gets a null geometry. Its
 * properties are the columns of `properties`, which may be NULL, and its id under
 * qtm_grid_heading() unless a column has that heading.
 */
bool qtm_geojson_add(qtm_geojson *writer, const pentad_array *cells,
                     const table_content *properties);

/* The same for a part of a result that the ranks share, which has `earlier` features before it. */
bool qtm_geojson_add_part(qtm_geojson *writer, int64_t earlier, const pentad_array *cells,
                          const table_content *properties);

bool qtm_geojson_end(qtm_geojson *writer);

/* Start, add and end at once, unless the file would be too large. */
bool qtm_geojson_write(cli_job *job, const char *result, const qtm_grid *grid,
                       const pentad_array *cells, const table_content *properties);

/* About how many bytes a cell of the grid takes, without other properties. */
double qtm_geojson_cell_bytes(const cli_job *job, const qtm_grid *grid);

#endif
