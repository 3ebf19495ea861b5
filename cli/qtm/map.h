/*
 * Maps of cells, as figures for job_write(). A map shows the world, or zooms to its data if that is
 * regional. All memory is the arena's.
 */
#ifndef CLI_QTM_MAP_H
#define CLI_QTM_MAP_H

#include <pentad/qtm.h>

#include "command.h"

/* --extent and --outline: one of the `shared_options` of every command that draws a map. */
extern const option qtm_map_options[];

/* What the maps of one job have in common: the options, and the lines that lie on top. */
typedef struct qtm_map qtm_map;

/* Checks the options and reads --outline, so it comes before any long work. */
qtm_map *qtm_map_create(const cli_job *job, pentad_qtm_geometry geometry);

/* The same for a job that lacks the options. */
qtm_map *qtm_map_plain(pentad_context *ctx, pentad_qtm_geometry geometry);

/* Outlines a polygon, given as for pentad_qtm_shapes_add(), in host arrays. */
bool qtm_map_add_polygon(qtm_map *map, const pentad_array *latitudes,
                         const pentad_array *longitudes, const pentad_array *ring_sizes);

bool qtm_map_add_circle(qtm_map *map, const pentad_qtm_circle *circle);

/* ---- Cells ---- */

typedef struct qtm_map_layer {
    const char *title;
    pentad_array cells; /* Contiguous int64, in any order. No cell is left out. */
    pentad_qtm_ids ids;
    int level; /* May be PENTAD_QTM_ANY_LEVEL. */

    /* Contiguous and real, one for each cell; a NaN is blank. Without `data`, levels are shown. */
    pentad_array values;
    const char *label; /* Of the colour bar, with its unit. */

    /* Counts or densities: a wide range is logarithmic, and a pixel shows its fullest cell rather
     * than the mean of its cells. */
    bool is_count;
} qtm_map_layer;

bool qtm_map_cells(const qtm_map *map, const qtm_map_layer *layer, figure *out);

/* A cover: its cells of `level`, or with PENTAD_QTM_ANY_LEVEL its compact ones. */
bool qtm_map_set(const qtm_map *map, const char *title, const pentad_qtm_set *set, int level,
                 figure *out);

/* ---- Nearest sites ---- */

/* Keeps what a map can show of a result of pentad_qtm_voronoi(), however large that is. */
typedef struct qtm_site_map qtm_site_map;

/* The sites are real host vectors. */
qtm_site_map *qtm_site_map_create(const qtm_map *map, const pentad_array *latitudes,
                                  const pentad_array *longitudes, int level);

/*
 * Takes the cells from the row-major id `first`, in contiguous host arrays. `distances` may be
 * NULL, and are drawn in the unit that they have.
 */
void qtm_site_map_take(qtm_site_map *sites, int64_t first, const pentad_array *nearest,
                       const pentad_array *distances);

/* Collective: joins what the ranks have taken, each of other cells. */
bool qtm_site_map_join(qtm_site_map *sites);

/* Each site's region, in a colour that its neighbours lack. */
bool qtm_site_map_regions(const qtm_site_map *sites, const char *title, figure *out);

bool qtm_site_map_distances(const qtm_site_map *sites, const char *title, const char *label,
                            figure *out);

#endif
