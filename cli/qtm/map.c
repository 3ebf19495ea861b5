/* The options of maps, and the outlines that lie on them. */
#include "formats/element.h"
#include "formats/geojson.h"
#include "qtm/map_sheet.h"

#define RADIANS_PER_DEGREE 0.017453292519943295

/* Degrees: about the finest cell. */
#define LEAST_EXTENT 1e-7

const option qtm_map_options[] = {
    {"extent", OPTION_NUMBERS, "W,S,E,N",
     "what a map shows, such as 170,-50,-170,-30; else the world, or the data's region",
     .mistaken_as = "bbox", .unit = "deg", .limit = OPTION_BETWEEN, .least = -360, .most = 360},
    {"outline", OPTION_TEXT, "FILE",
     .help = "GeoJSON polygons to draw on a map, such as countries"},
    {0}};

static bool read_extent(option_list given, map_bounds *out)
{
    if (given.count != 4)
        return cli_fail_usage("--extent has %s; give west,south,east,north, such as -12,35,32,60",
                              cli_counted(given.count, "number"));
    map_bounds b = {given.values[0], given.values[1], given.values[2], given.values[3]};
    if (b.south < -90 || b.north > 90 || b.north - b.south < LEAST_EXTENT)
        return cli_fail_usage("--extent has south %g and north %g; give west,south,east,north, "
                              "with latitudes that rise within -90 to 90",
                              b.south, b.north);
    if (b.east < b.west) b.east += 360;
    if (b.east - b.west < LEAST_EXTENT || b.east - b.west > 360)
        return cli_fail_usage("--extent has west %g and east %g; give longitudes that differ, by "
                              "360 at most",
                              b.west, given.values[2]);
    *out = b;
    return true;
}

static bool read_outline(const char *path, map_places *out)
{
    input_file input;
    geojson_file file;
    geojson_polygons polygons;
    if (!input_open(path, &input) || !geojson_read(&input, &file) ||
        !geojson_read_polygons(&file, &polygons))
        return false;
    for (int64_t ring = 0; ring < polygons.ring_count; ring++) {
        for (int64_t k = polygons.ring_starts[ring]; k < polygons.ring_starts[ring + 1]; k++)
            if (!map_places_add(out,
                                (figure_place){polygons.positions[k][0], polygons.positions[k][1]}))
                return false;
        if (!map_places_add(out, (figure_place){NAN, NAN})) return false;
    }
    return true;
}

static bool draws_a_map(const cli_job *job)
{
    for (const cli_result *result = job->command->results; result->name; result++)
        if (job_wants(job, result->name, FORMAT_PICTURE)) return true;
    return false;
}

qtm_map *qtm_map_plain(pentad_context *ctx, pentad_qtm_geometry geometry)
{
    qtm_map *map = cli_alloc(1, sizeof *map);
    if (!map) return NULL;
    map->ctx = ctx;
    map->geometry = geometry;
    map_region_init(&map->region);
    return map;
}

qtm_map *qtm_map_create(const cli_job *job, pentad_qtm_geometry geometry)
{
    qtm_map *map = qtm_map_plain(job->ctx, geometry);
    if (!map) return NULL;
    for (const option *o = qtm_map_options; o->name; o++)
        if (option_given(job->options, o->name) && !draws_a_map(job))
            report_note("--%s has no effect without a map; add -o FILE.svg or -o FILE.png",
                        o->name);
    map->has_extent = option_given(job->options, "extent");
    if (map->has_extent && !read_extent(option_numbers(job->options, "extent"), &map->extent))
        return NULL;
    const char *outline = option_text(job->options, "outline");
    return !outline || read_outline(outline, &map->outline) ? map : NULL;
}

/* Goes on with the line of a shape, or with a NaN ends it. */
static bool add_place(qtm_map *map, figure_place to)
{
    const map_places *line = &map->shapes;
    const bool is_joined = line->count > 0 && !isnan(line->places[line->count - 1].longitude);
    const double from = is_joined ? line->places[line->count - 1].longitude : to.longitude;
    map_region_add(&map->region, (map_bounds){fmin(from, to.longitude), to.latitude,
                                              fmax(from, to.longitude), to.latitude});
    return map_places_add(&map->shapes, to);
}

bool qtm_map_add_polygon(qtm_map *map, const pentad_array *latitudes,
                         const pentad_array *longitudes, const pentad_array *ring_sizes)
{
    int64_t first = 0;
    for (int64_t ring = 0; ring < (ring_sizes ? ring_sizes->shape[0] : 1); ring++) {
        const int64_t size = ring_sizes ? element_integer(ring_sizes, ring * ring_sizes->strides[0])
                                        : latitudes->shape[0];
        for (int64_t k = 0; size > 0 && k <= size; k++) {
            const int64_t at = first + k % size;
            const figure_place place = {element_real(latitudes, at * latitudes->strides[0]),
                                        element_real(longitudes, at * longitudes->strides[0])};
            if (!add_place(map, place)) return false;
        }
        if (!add_place(map, (figure_place){NAN, NAN})) return false;
        first += size;
    }
    return true;
}

/* Its longitude is counted from the centre's. */
static figure_place place_on_circle(const pentad_qtm_circle *circle, double bearing)
{
    const double latitude = circle->latitude * RADIANS_PER_DEGREE;
    const double radius = circle->radius * RADIANS_PER_DEGREE;
    const double north = sin(radius) * cos(bearing), east = sin(radius) * sin(bearing);
    const double x = cos(latitude) * cos(radius) - sin(latitude) * north;
    const double z = sin(latitude) * cos(radius) + cos(latitude) * north;
    return (figure_place){atan2(z, hypot(x, east)) / RADIANS_PER_DEGREE,
                          atan2(east, x) / RADIANS_PER_DEGREE};
}

bool qtm_map_add_circle(qtm_map *map, const pentad_qtm_circle *circle)
{
    enum { STEPS = 1440 };

    if (circle->radius >= 180) return true;
    double turned = 0; /* Never jumps, so the line does not cross the map. */
    for (int k = 0; k <= STEPS; k++) {
        const figure_place place = place_on_circle(circle, k * 360.0 / STEPS * RADIANS_PER_DEGREE);
        turned += remainder(place.longitude - turned, 360);
        const double longitude = remainder(circle->longitude, 360) + turned;
        if (!add_place(map, (figure_place){place.latitude, longitude})) return false;
    }
    return add_place(map, (figure_place){NAN, NAN});
}
