/* What a search for nearest sites and its verification share. */
#ifndef PENTAD_QTM_VORONOI_SITES_H
#define PENTAD_QTM_VORONOI_SITES_H

#include "qtm/jobs.h"
#include "qtm/voronoi/tiles.h"

/* The batch's rows are the cells that are asked for. */
pentad_status pentad_qtm_check_voronoi(const pentad_array *latitudes,
                                       const pentad_array *longitudes, int level, int64_t first,
                                       const pentad_qtm_options *options,
                                       const pentad_array *nearest, const pentad_array *distances,
                                       qtm_batch *batch);

typedef struct qtm_sites {
    qtm_site *items;
    int64_t count;
} qtm_sites;

/* The sites that are not missing, in order, in the work space of a call on the host. */
qtm_sites pentad_qtm_read_sites(pentad_call *call, qtm_batch batch, const pentad_array *latitudes,
                                const pentad_array *longitudes);

/* Drops every site that repeats an earlier one, which no tile could tell apart. */
void pentad_qtm_drop_repeated_sites(pentad_call *call, qtm_sites *sites);

/* Puts neighbours together, if there are too many sites for the cache. */
void pentad_qtm_gather_sites(pentad_call *call, qtm_sites *sites);

/* The reference, which tries every site, in order. */
const qtm_site *pentad_qtm_nearest_of_all(qtm_sites sites, vec3 center);

/* Of a row-major id, in the globe's frame. */
vec3 pentad_qtm_center_on_globe(int64_t cell, int level, pentad_qtm_geometry geometry);

#endif
