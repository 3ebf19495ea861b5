/* A GeoJSON file of polygons, as the library's shapes. */
#ifndef CLI_QTM_SHAPE_FILE_H
#define CLI_QTM_SHAPE_FILE_H

#include <pentad/qtm.h>

#include "command.h"
#include "formats/geojson.h"

/* A row for a command's table of options. */
#define QTM_PROPERTY_OPTION                                                                        \
    {"property", OPTION_TEXT, "NAME", .help = "the GeoJSON property that names each feature"}

/* Features are numbered from 0, in the order of the file. Its memory is the arena's. */
typedef struct qtm_shape_file {
    const char *name;
    int64_t count;
    pentad_qtm_shapes *shapes; /* One for each feature; empty if that has no polygon. */
    geojson_polygons outlines; /* For drawing. */
    const char *property;      /* As the file spells it; NULL without --property. */
    const char *const *labels; /* Each feature's text for it, or ""; NULL without --property. */
} qtm_shape_file;

/* Reads the file as --property says, and notes what it assumes or leaves out. */
bool qtm_read_shapes(const cli_job *job, const char *path, qtm_shape_file *out);

/* A polygon as pentad_qtm_shapes_add() takes it. */
typedef struct qtm_polygon {
    pentad_array latitudes, longitudes, ring_sizes;
} qtm_polygon;

bool qtm_polygon_arrays(const geojson_polygons *all, int64_t polygon, qtm_polygon *out);

#endif
