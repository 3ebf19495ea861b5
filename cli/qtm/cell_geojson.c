#include "qtm/cell_geojson.h"

#include <math.h>

#include "formats/json_text.h"
#include "formats/text.h"
#include "qtm/room.h"

/*
 * An edge that spans d degrees strays from n straight pieces by about d / (360 n^2) of its cell's
 * width. So with d / n^2 at most this, a polygon is true to 1 part in 4,000.
 */
#define STRAIGHT_DEGREES 0.09

enum { MOST_CHOSEN_SEGMENTS = 32, FLUSH_BYTES = 1 << 16 };

typedef double position[2]; /* Latitude, longitude. */

struct qtm_geojson {
    cli_job *job;
    const char *result;
    qtm_grid grid;
    const char *heading;
    bool is_wanted, has_features;
    int segments; /* 0: each edge has as many as it needs. */
    position *boundary, *ring;
    json_text text;
};

/* ---- A cell's ring ---- */

static int segments_over(double degrees)
{
    return (int)fmin(ceil(sqrt(degrees / STRAIGHT_DEGREES)), MOST_CHOSEN_SEGMENTS);
}

/* It follows from the edge's ends alone, so the cells on its two sides agree. */
static int edge_segments(const qtm_geojson *w, const position from, const position to)
{
    if (w->segments > 0) return w->segments;
    return segments_over(fmax(fabs(to[0] - from[0]), fabs(to[1] - from[1])));
}

/* Gives the number of positions, of which the last is the first again. */
static int trace_ring(const qtm_geojson *w, int64_t cell)
{
    const pentad_qtm_geometry geometry = w->grid.options.geometry;
    position corners[3], *ring = w->ring;
    pentad_qtm_cell_boundary(cell, geometry, 1, &corners[0][0]);
    int count = 0;
    for (int edge = 0, traced = 1; edge < 3; edge++) {
        memcpy(ring[count++], corners[edge], sizeof(position));
        const int segments = edge_segments(w, corners[edge], corners[(edge + 1) % 3]);
        if (segments <= 1) continue;
        if (segments != traced) pentad_qtm_cell_boundary(cell, geometry, segments, w->boundary[0]);
        traced = segments;
        memcpy(ring[count], w->boundary[edge * segments + 1],
               (size_t)(segments - 1) * sizeof(position));
        count += segments - 1;
    }
    /* In the plane a pole is a line, which each of the two meridians meets at its own place. */
    if (fabs(ring[0][0]) == 90) {
        ring[0][1] = ring[1][1];
        ring[count][0] = ring[0][0];
        ring[count][1] = ring[count - 1][1];
        count++;
    }
    memcpy(ring[count], ring[0], sizeof(position));
    return count + 1;
}

/* ---- Features ---- */

static void put_polygon(qtm_geojson *w, int64_t cell)
{
    json_text *text = &w->text;
    json_text_put(text, "{\"type\":\"Polygon\",\"coordinates\":[[[");
    const int count = trace_ring(w, cell);
    for (int k = 0; k < count; k++) {
        if (k > 0) json_text_put(text, "],[");
        json_text_put_real(text, w->ring[k][1] + 0.0, PENTAD_FLOAT64); /* No -0. */
        json_text_put(text, ",");
        json_text_put_real(text, w->ring[k][0] + 0.0, PENTAD_FLOAT64);
    }
    json_text_put(text, "]]]}");
}

static void put_feature(qtm_geojson *w, int64_t id, const json_members *members, bool adds_id,
                        int64_t row)
{
    const pentad_qtm_ids ids = w->grid.options.ids;
    const int64_t cell = pentad_qtm_cell_convert(id, w->grid.level, ids, PENTAD_QTM_IDS_NATIVE);
    char digits[PENTAD_QTM_TEXT_SIZE];
    const table_text spelled = {digits, cell ? pentad_qtm_cell_to_text(id, ids, digits) : 0};

    json_text *text = &w->text;
    json_text_put(text, w->has_features ? ",\n{\"type\":\"Feature\"" : "\n{\"type\":\"Feature\"");
    w->has_features = true;
    if (cell) {
        json_text_put(text, ",\"id\":");
        json_text_put_string(text, spelled);
    }
    json_text_put(text, ",\"properties\":{");
    if (cell && adds_id) {
        json_text_put_string(text, text_of(w->heading));
        json_text_put(text, ":");
        json_text_put_string(text, spelled);
        if (members->count > 0) json_text_put(text, ",");
    }
    json_text_put_members(text, members, row);
    json_text_put(text, cell ? "},\"geometry\":" : "},\"geometry\":null");
    if (cell) put_polygon(w, cell);
    json_text_put(text, "}");
}

static bool flush(qtm_geojson *w)
{
    w->text.length = 0;
    return !w->text.failed &&
           job_append(w->job, w->result, FORMAT_GEOJSON, &(cli_content){.page = w->text.bytes});
}

bool qtm_geojson_add(qtm_geojson *w, const pentad_array *cells, const table_content *properties)
{
    if (!w->is_wanted) return true;
    const table_content none = {0};
    json_members members;
    const cli_arena_mark mark = cli_mark();
    if (!json_members_plan(properties ? properties : &none, &members)) return false;
    bool adds_id = true;
    for (int k = 0; k < members.count; k++) {
        qtm_record record;
        if (k < members.kept_count && qtm_record_from_heading(members.keys[k], &record))
            members.is_numeric[k] = false;
        adds_id &= strcmp(members.keys[k], w->heading) != 0;
    }

    const int64_t *ids = cells->data;
    for (int64_t row = 0; row < cells->shape[0]; row++) {
        put_feature(w, ids[row * cells->strides[0]], &members, adds_id, row);
        if (w->text.length >= FLUSH_BYTES && !flush(w)) return false;
    }
    cli_release_to(mark);
    return !w->text.failed;
}

bool qtm_geojson_add_part(qtm_geojson *w, int64_t earlier, const pentad_array *cells,
                          const table_content *properties)
{
    w->has_features = earlier > 0;
    if (earlier > 0) w->text.length = 0; /* The collection's opening goes with the first part. */
    return qtm_geojson_add(w, cells, properties) && (w->text.length == 0 || flush(w));
}

/* ---- The collection ---- */

qtm_geojson *qtm_geojson_start(cli_job *job, const char *result, const qtm_grid *grid)
{
    qtm_geojson *w = cli_alloc(1, sizeof *w);
    if (!w || !job_wants(job, result, FORMAT_GEOJSON)) return w;
    *w = (qtm_geojson){.job = job,
                       .result = result,
                       .grid = *grid,
                       .heading = qtm_grid_heading(grid),
                       .is_wanted = true,
                       .segments = (int)option_integer(job->options, "segments")};
    const int most = 3 * (w->segments > 0 ? w->segments : MOST_CHOSEN_SEGMENTS) + 2;
    w->boundary = (position *)cli_alloc(most, sizeof(position));
    w->ring = (position *)cli_alloc(most, sizeof(position));

    char record[128] = "";
    json_t *object = qtm_grid_json(grid);
    json_dumpb(object, record, sizeof record - 1, JSON_COMPACT);
    json_decref(object);
    json_text_put(&w->text,
                  cli_format("{\"type\":\"FeatureCollection\",\"qtm\":%s,\"features\":[", record));
    return w->boundary && w->ring && !w->text.failed ? w : NULL;
}

bool qtm_geojson_end(qtm_geojson *w)
{
    if (!w->is_wanted) return true;
    json_text_put(&w->text, "\n]}\n");
    return !w->text.failed &&
           job_write_as(w->job, w->result, FORMAT_GEOJSON, &(cli_content){.page = w->text.bytes});
}

bool qtm_geojson_write(cli_job *job, const char *result, const qtm_grid *grid,
                       const pentad_array *cells, const table_content *properties)
{
    const char *advice = "use fewer cells or fewer --segments";
    const qtm_listing listing = {result, (double)cells->shape[0], "cells", .advice = advice};
    if (job_wants(job, result, FORMAT_GEOJSON) && !qtm_check_room(job, grid, &listing))
        return false;
    qtm_geojson *w = qtm_geojson_start(job, result, grid);
    return w && qtm_geojson_add(w, cells, properties) && qtm_geojson_end(w);
}

double qtm_geojson_cell_bytes(const cli_job *job, const qtm_grid *grid)
{
    enum { FRAME_BYTES = 110, POSITION_BYTES = 39 };

    const int level = grid->level == PENTAD_QTM_ANY_LEVEL ? PENTAD_QTM_MAX_LEVEL : grid->level;
    const double segments = option_given(job->options, "segments")
                                ? (double)option_integer(job->options, "segments")
                                : segments_over(ldexp(90, -level));
    return FRAME_BYTES + 2 * qtm_grid_id_length(grid) + POSITION_BYTES * (3 * segments + 1);
}
