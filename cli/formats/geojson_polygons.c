/* Gathers the rings of GeoJSON features, and checks them while their place is known. */
#include <inttypes.h>
#include <math.h>

#include "arena.h"
#include "error.h"
#include "formats/geojson.h"
#include "formats/text.h"
#include "report.h"

/* Degrees by which rounding in another program may have moved a pole or the antimeridian. */
#define ROUNDING 1e-9

/* Of the features with some oddity, how many there are and which is the first. */
typedef struct tally {
    int64_t count, first, last;
} tally;

/* It goes through the file twice: to check and count, and then to fill the lists. */
typedef struct gatherer {
    const geojson_file *file;
    geojson_polygons *out;
    bool is_filling;
    int64_t feature;
    tally unclosed, long_edges, others, empty;
    const char *other_type;
    double long_edge[2], west, east;
} gatherer;

static void tally_feature(tally *t, int64_t feature)
{
    if (t->count == 0) t->first = feature;
    t->count += t->count == 0 || t->last != feature;
    t->last = feature;
}

static bool refuse(const gatherer *g, const char *cause)
{
    return cli_fail("%s: %s", geojson_place(g->file, g->feature), cause);
}

static bool refuse_position(const gatherer *g, double longitude, double latitude)
{
    const char *position = cli_format("the position [%.12g, %.12g]", longitude, latitude);
    if (fabs(longitude) <= 90 && fabs(latitude) <= 360)
        return refuse(g, cli_format("%s has a latitude outside -90 to 90; the two may be swapped, "
                                    "since GeoJSON has the longitude first",
                                    position));
    return refuse(g, cli_format("%s is not a longitude and a latitude in degrees; if the file is "
                                "in a projected reference system, " GEOJSON_REPROJECT,
                                position));
}

static bool read_position(const gatherer *g, const json_t *position, double out[2])
{
    const json_t *x = json_array_get(position, 0), *y = json_array_get(position, 1);
    if (!json_is_number(x) || !json_is_number(y))
        return refuse(g, "a position is not two numbers; a Polygon's coordinates are "
                         "[[[longitude, latitude], ...]], and a MultiPolygon's a list of those");
    const double longitude = json_number_value(x), latitude = json_number_value(y);
    if (fabs(longitude) > 360 + ROUNDING || fabs(latitude) > 90 + ROUNDING)
        return refuse_position(g, longitude, latitude);
    out[0] = fmax(-90, fmin(latitude, 90));
    out[1] = fmax(-360, fmin(longitude, 360));
    return true;
}

/* An edge along a pole, or once round the globe, is how a cap or a band is written. */
static bool seems_meant_to_wrap(const double from[2], const double to[2])
{
    const double span = fabs(to[1] - from[1]);
    return span > 180 + ROUNDING && fabs(span - 360) > 1e-3 && fabs(from[0] + to[0]) != 180;
}

static void add_position(gatherer *g, const double previous[2], const double position[2])
{
    if (g->is_filling)
        memcpy(g->out->positions[g->out->position_count], position, sizeof(double[2]));
    g->out->position_count++;
    g->west = fmin(g->west, position[1]);
    g->east = fmax(g->east, position[1]);
    if (!seems_meant_to_wrap(previous, position)) return;
    if (g->long_edges.count == 0) {
        g->long_edge[0] = previous[1];
        g->long_edge[1] = position[1];
    }
    tally_feature(&g->long_edges, g->feature);
}

static bool add_ring(gatherer *g, const json_t *ring)
{
    double first[2], previous[2], position[2];
    if (!read_position(g, json_array_get(ring, 0), first)) return false;
    const int64_t start = g->out->position_count;
    memcpy(previous, first, sizeof first);
    for (size_t k = 0; k < json_array_size(ring); k++) {
        if (!read_position(g, json_array_get(ring, k), position)) return false;
        add_position(g, previous, position);
        memcpy(previous, position, sizeof position);
    }
    if (previous[0] != first[0] || previous[1] != first[1]) {
        tally_feature(&g->unclosed, g->feature);
        add_position(g, previous, first);
    }
    if (g->out->position_count - start < 4)
        return refuse(g, "a ring has fewer than three corners; remove it");
    g->out->ring_count++;
    if (g->is_filling) g->out->ring_starts[g->out->ring_count] = g->out->position_count;
    return true;
}

static bool add_polygon(gatherer *g, const json_t *rings)
{
    if (!json_is_array(rings)) return refuse(g, "a polygon's \"coordinates\" are not a list");
    const int64_t start = g->out->ring_count;
    for (size_t k = 0; k < json_array_size(rings); k++) {
        const json_t *ring = json_array_get(rings, k);
        const bool is_empty = json_is_array(ring) && json_array_size(ring) == 0;
        if (!is_empty && !add_ring(g, ring)) return false;
    }
    if (g->out->ring_count == start) return true;
    g->out->polygon_count++;
    if (g->is_filling) g->out->polygon_starts[g->out->polygon_count] = g->out->ring_count;
    return true;
}

static bool pass_over(gatherer *g, const json_t *geometry)
{
    const char *type = geojson_type(geometry);
    if (!geojson_is_geometry(geometry))
        return refuse(g,
                      cli_format("the geometry's \"type\" is \"%s\"; use Polygon or MultiPolygon",
                                 text_excerpt(text_of(type))));
    if (g->others.count == 0) g->other_type = type;
    tally_feature(&g->others, g->feature);
    return true;
}

/* JSON_MOST_DEPTH limits how deep collections nest. */
static bool add_geometry(gatherer *g, const json_t *geometry)
{
    if (!geometry || json_is_null(geometry)) return true;
    if (!geojson_check_crs(g->file, geometry)) return false;
    if (geojson_is(geometry, "Polygon"))
        return add_polygon(g, json_object_get(geometry, "coordinates"));
    const bool is_collection = geojson_is(geometry, "GeometryCollection");
    if (!is_collection && !geojson_is(geometry, "MultiPolygon")) return pass_over(g, geometry);

    const char *key = is_collection ? "geometries" : "coordinates";
    const json_t *parts = json_object_get(geometry, key);
    if (!json_is_array(parts))
        return refuse(g, cli_format("the %s has no list of \"%s\"", geojson_type(geometry), key));
    for (size_t k = 0; k < json_array_size(parts); k++)
        if (!(is_collection ? add_geometry : add_polygon)(g, json_array_get(parts, k)))
            return false;
    return true;
}

static bool add_features(gatherer *g)
{
    geojson_polygons *out = g->out;
    out->polygon_count = out->ring_count = out->position_count = 0;
    for (g->feature = 0; g->feature < (int64_t)json_array_size(g->file->features); g->feature++) {
        const json_t *feature = json_array_get(g->file->features, (size_t)g->feature);
        const int64_t start = out->polygon_count;
        if (!add_geometry(g, json_object_get(feature, "geometry"))) return false;
        if (out->polygon_count == start) tally_feature(&g->empty, g->feature);
        if (g->is_filling) out->feature_starts[g->feature + 1] = out->polygon_count;
    }
    return true;
}

static void note_tally(const gatherer *g, tally t, const char *what)
{
    if (t.count == 0) return;
    report_note("%s%s: %s", geojson_place(g->file, t.first),
                t.count > 1 ? cli_format(" and %" PRId64 " more", t.count - 1) : "", what);
}

static void note_oddities(const gatherer *g)
{
    if (g->east > 180 + ROUNDING && g->west >= 0)
        report_note("%s: longitudes are read as 0 to 360 degrees east", g->file->name);
    else if (g->east > 180 + ROUNDING || g->west < -180 - ROUNDING)
        report_note("%s: longitudes run from %.12g to %.12g; those beyond 180 go on round the "
                    "globe, as from 0 to 360",
                    g->file->name, g->west, g->east);
    const double low = fmin(g->long_edge[0], g->long_edge[1]);
    const double high = fmax(g->long_edge[0], g->long_edge[1]);
    note_tally(g, g->long_edges,
               cli_format("an edge from longitude %.12g to %.12g spans %.12g degrees, since edges "
                          "never wrap; for the short way, write %.12g as %.12g",
                          low, high, high - low, high > 180 ? high : low,
                          high > 180 ? high - 360 : low + 360));
    note_tally(g, g->unclosed, "a ring does not end where it starts, and was closed");
    note_tally(g, g->others, "points and lines have no area, and are left out");
    note_tally(g, g->empty, "there is no polygon, so the shape is empty");
}

bool geojson_read_polygons(const geojson_file *file, geojson_polygons *out)
{
    *out = (geojson_polygons){0};
    gatherer g = {.file = file, .out = out, .west = INFINITY, .east = -INFINITY};
    if (!add_features(&g)) return false;
    if (out->polygon_count == 0)
        return cli_fail("%s: there is no Polygon or MultiPolygon%s", file->name,
                        g.other_type
                            ? cli_format(", and a %s has no area; buffer it first", g.other_type)
                            : " in the file");
    note_oddities(&g);

    out->feature_starts = cli_alloc(g.feature + 1, sizeof(int64_t));
    out->polygon_starts = cli_alloc(out->polygon_count + 1, sizeof(int64_t));
    out->ring_starts = cli_alloc(out->ring_count + 1, sizeof(int64_t));
    out->positions = (double (*)[2])cli_alloc(out->position_count, sizeof *out->positions);
    g.is_filling = true;
    return out->feature_starts && out->polygon_starts && out->ring_starts && out->positions &&
           add_features(&g);
}
