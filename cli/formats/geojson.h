/* Reads GeoJSON (RFC 7946), and sequences of it (RFC 8142, or a text on each line). */
#ifndef CLI_FORMATS_GEOJSON_H
#define CLI_FORMATS_GEOJSON_H

#include <jansson.h>

#include "formats/input.h"

#define GEOJSON_REPROJECT "convert it with `ogr2ogr -t_srs EPSG:4326 out.geojson FILE`"

/* Its memory is the arena's. */
typedef struct geojson_file {
    const char *name;
    json_t *first;    /* The file's first object, for its foreign members. */
    json_t *features; /* A list. A bare geometry is made a feature. */
} geojson_file;

/* Whether the file starts like one, or is named like one. */
bool geojson_matches(const input_file *file);

/* Refuses a reference system other than WGS84 longitudes and latitudes. */
bool geojson_read(const input_file *file, geojson_file *out);

/* The same refusal, for the "crs" of one of its geometries. */
bool geojson_check_crs(const geojson_file *file, const json_t *object);

/* An object's "type", or "". */
const char *geojson_type(const json_t *object);

/* Whether it has that type, or that of any geometry, in any letter case. */
bool geojson_is(const json_t *object, const char *type);
bool geojson_is_geometry(const json_t *object);

/* `FILE: feature 3 (counting from 0, "Fiji")`, for messages. */
const char *geojson_place(const geojson_file *file, int64_t feature);

/* Finds the property that a user named with `option`, in any letter case, and each one's text. */
bool geojson_pick_property(const geojson_file *file, const char *option, const char *choice,
                           const char **name, const char *const **texts);

/*
 * Each list of starts has one more at its end. So feature f has the polygons from feature_starts[f]
 * to before feature_starts[f + 1], and likewise a polygon its rings and a ring its positions.
 */
typedef struct geojson_polygons {
    int64_t polygon_count, ring_count, position_count;
    int64_t *feature_starts, *polygon_starts, *ring_starts;
    double (*positions)[2]; /* Latitude, then longitude from -360 to 360. Rings are closed. */
} geojson_polygons;

/* Checks every polygon, and notes what else the features hold. None at all is an error. */
bool geojson_read_polygons(const geojson_file *file, geojson_polygons *out);

#endif
