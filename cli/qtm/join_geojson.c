#include "qtm/join_geojson.h"

#include <math.h>

#include "formats/json_text.h"

enum { FLUSH_BYTES = 1 << 16 };

typedef void (*geometry_writer)(json_text *text, const void *source, int64_t row);

/* Rows of a table, and where their geometries come from. */
typedef struct feature_rows {
    int64_t earlier, count; /* Features that are written already, and these. */
    const table_content *properties;
    geometry_writer put_geometry;
    const void *source;
} feature_rows;

static void put_position(json_text *text, double latitude, double longitude)
{
    json_text_put(text, "[");
    json_text_put_real(text, longitude, PENTAD_FLOAT64);
    json_text_put(text, ",");
    json_text_put_real(text, latitude, PENTAD_FLOAT64);
    json_text_put(text, "]");
}

static void put_point(json_text *text, const void *source, int64_t row)
{
    const point_rows *run = source;
    const double latitude = point_number(&run->latitudes, row),
                 longitude = point_number(&run->longitudes, row);
    if (isnan(latitude) || isnan(longitude)) {
        json_text_put(text, "null");
        return;
    }
    json_text_put(text, "{\"type\":\"Point\",\"coordinates\":");
    put_position(text, latitude, longitude > 180 ? longitude - 360 : longitude);
    json_text_put(text, "}");
}

/* An outer ring runs anticlockwise, and a hole clockwise. */
static void put_ring(json_text *text, const geojson_polygons *all, int64_t ring, bool is_outer)
{
    double (*at)[2] = all->positions + all->ring_starts[ring];
    const int64_t count = all->ring_starts[ring + 1] - all->ring_starts[ring];
    double turn = 0;
    for (int64_t k = 1; k < count; k++)
        turn += (at[k - 1][1] - at[k][1]) * (at[k - 1][0] + at[k][0] - 2 * at[0][0]);

    json_text_put(text, is_outer ? "[" : ",[");
    for (int64_t k = 0; k < count; k++) {
        const double *position = at[(turn > 0) == is_outer ? k : count - 1 - k];
        if (k > 0) json_text_put(text, ",");
        put_position(text, position[0], position[1]);
    }
    json_text_put(text, "]");
}

static void put_polygons(json_text *text, const void *source, int64_t feature)
{
    const geojson_polygons *all = source;
    const int64_t first = all->feature_starts[feature], end = all->feature_starts[feature + 1];
    json_text_put(text, first == end ? "null" : "{\"type\":\"MultiPolygon\",\"coordinates\":[");
    for (int64_t polygon = first; polygon < end; polygon++) {
        const int64_t outer = all->polygon_starts[polygon];
        json_text_put(text, "[");
        for (int64_t ring = outer; ring < all->polygon_starts[polygon + 1]; ring++)
            put_ring(text, all, ring, ring == outer);
        json_text_put(text, polygon + 1 < end ? "]," : "]]}");
    }
}

static bool append(cli_job *job, const char *result, const char *text)
{
    return job_append(job, result, FORMAT_GEOJSON, &(cli_content){.page = text});
}

static bool add_features(cli_job *job, const char *result, const feature_rows *rows)
{
    if (!job_wants(job, result, FORMAT_GEOJSON)) return true;
    json_members members;
    json_text text = {0};
    if (!json_members_plan(rows->properties, &members)) return false;
    for (int64_t row = 0; row < rows->count; row++) {
        json_text_put(&text, rows->earlier + row > 0 ? ",\n" : "\n");
        json_text_put(&text, "{\"type\":\"Feature\",\"properties\":{");
        json_text_put_members(&text, &members, row);
        json_text_put(&text, "},\"geometry\":");
        rows->put_geometry(&text, rows->source, row);
        json_text_put(&text, "}");
        if (text.length < FLUSH_BYTES && row + 1 < rows->count) continue;
        if (text.failed || !append(job, result, text.bytes)) return false;
        text.length = 0;
    }
    return true;
}

bool qtm_geojson_open_collection(cli_job *job, const char *result)
{
    return append(job, result, "{\"type\":\"FeatureCollection\",\"features\":[");
}

bool qtm_geojson_add_points(cli_job *job, const char *result, const point_rows *run,
                            const table_content *properties)
{
    return add_features(
        job, result, &(feature_rows){run->file.first, run->file.count, properties, put_point, run});
}

bool qtm_geojson_add_shapes(cli_job *job, const char *result, const qtm_shape_file *file,
                            const table_content *properties)
{
    return add_features(job, result,
                        &(feature_rows){0, file->count, properties, put_polygons, &file->outlines});
}

bool qtm_geojson_close_collection(cli_job *job, const char *result)
{
    return job_write_as(job, result, FORMAT_GEOJSON, &(cli_content){.page = "\n]}\n"});
}
