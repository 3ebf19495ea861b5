/* pentad qtm voronoi */
#include <inttypes.h>
#include <math.h>

#include "formats/text.h"
#include "progress.h"
#include "qtm/cell_geojson.h"
#include "qtm/commands.h"
#include "qtm/map.h"
#include "qtm/room.h"
#include "qtm/spelling.h"
#include "qtm/statistics.h"

enum {
    FINEST_LEVEL = 16,
    CELLS_IN_PIECE = 1 << 19,
    CELLS_FOR_EACH_SITE = 32, /* In a piece, since each call sorts the sites anew. */
    CELLS_VERIFIED = 4096,
    LEAST_VERIFIED_IN_PIECE = 8
};

/* In the order of --unit. */
static const double units_in_degree[] = {PENTAD_QTM_EARTH_RADIUS_KM * (M_PI / 180),
                                         PENTAD_QTM_EARTH_RADIUS_KM *(M_PI / 180) * 1e3, 1,
                                         M_PI / 180};

typedef struct remote_cell {
    int64_t cell, site;
    double distance;
} remote_cell;

typedef struct regions {
    cli_job *job;
    qtm_grid grid;
    int64_t cell_count;
    point_rows sites;
    const char *label_heading;
    const char **labels; /* Of the sites; NULL without --label. */
    const char *unit;

    qtm_geojson *geojson;
    qtm_site_map *map; /* NULL if nobody wants one. */
    pentad_verification verdict;

    pentad_array cells_of_sites;
    remote_cell farthest;
} regions;

/* Some cells in row-major order. */
typedef struct piece {
    int64_t first, count;
    pentad_array nearest, distances;
} piece;

/* ---- Before the work ---- */

static bool check_size(const regions *r)
{
    qtm_listing listing = {"nearest", (double)r->cell_count, "cells", 4, 64, "use a lower --level"};
    if (!qtm_check_room(r->job, &r->grid, &listing)) return false;
    listing.result = "distance";
    listing.array_bytes = 8;
    if (!qtm_check_room(r->job, &r->grid, &listing)) return false;
    return r->grid.level <= FINEST_LEVEL ||
           cli_fail("level %d has %.3g cells, too many to visit; use --level %d or lower",
                    r->grid.level, (double)r->cell_count, FINEST_LEVEL);
}

static bool read_labels(regions *r)
{
    const row_file *file = &r->sites.file;
    int column;
    if (!option_given(r->job->options, "label")) return true;
    if (!file->table)
        return cli_fail_usage("%s is an array, which has no text for --label", file->name);
    if (!row_file_pick(file, r->job->options, "label", &column)) return false;
    r->label_heading = table_has_header(file->table)
                           ? cli_format("site_%s", table_heading(file->table, column))
                           : "site_label";
    r->labels = cli_alloc(file->count, sizeof *r->labels);
    for (int64_t row = 0; r->labels && row < file->count; row++) {
        r->labels[row] = text_copy(table_cell(file->table, row, column));
        if (!r->labels[row]) return false;
    }
    return r->labels != NULL;
}

static bool read_sites(regions *r)
{
    row_file file;
    if (!row_file_open(option_operand(r->job->options, 0), &file) ||
        !cli_array(PENTAD_INT64, 1, &file.count, &r->cells_of_sites) ||
        !read_points(&file, r->job->options, &r->sites))
        return false;
    if (r->sites.missing == file.count)
        return cli_fail("%s: has no site with coordinates; give at least one", file.name);
    return read_labels(r);
}

/* ---- A piece ---- */

/* The reference measures a cell against every site, so the pieces share one sample. */
static bool verify_piece(regions *r, const piece *p)
{
    const int64_t pieces = r->cell_count / p->count;
    int64_t count = pieces == 1 ? p->count : CELLS_VERIFIED / pieces;
    if (count < LEAST_VERIFIED_IN_PIECE) count = LEAST_VERIFIED_IN_PIECE;
    const int64_t start = (p->first / p->count + 1) * 1000003 % (p->count - count + 1);
    const pentad_array nearest = pentad_array_slice(&p->nearest, 0, start, count);
    const pentad_array distances = pentad_array_slice(&p->distances, 0, start, count);
    pentad_verification part;
    pentad_verification_init(&part, sizeof part);
    if (!cli_check(pentad_qtm_voronoi_verify(r->job->ctx, &r->sites.latitudes, &r->sites.longitudes,
                                             r->grid.level, p->first + start, &r->grid.options,
                                             &nearest, &distances, &part),
                   NULL))
        return false;
    report_join_verifications(&r->verdict, &part, p->first + start);
    return true;
}

/* Gives the distances their unit, and adds the piece to the totals. */
static void tally_piece(regions *r, const piece *p)
{
    const double scale = units_in_degree[option_choice(r->job->options, "unit")];
    const int32_t *nearest = p->nearest.data;
    double *distances = p->distances.data, farthest = r->farthest.distance;
    int64_t *cells_of_sites = r->cells_of_sites.data;
    for (int64_t k = 0, end; k < p->count; k = end) {
        for (end = k; end < p->count && nearest[end] == nearest[k]; end++) {
            distances[end] *= scale;
            if (distances[end] <= farthest) continue;
            farthest = distances[end];
            r->farthest.cell = p->first + end;
            r->farthest.site = nearest[k];
        }
        cells_of_sites[nearest[k]] += end - k;
    }
    r->farthest.distance = farthest;
}

static bool append_rows(const regions *r, const piece *p)
{
    pentad_qtm_options row_major = r->grid.options;
    row_major.ids = PENTAD_QTM_IDS_ROW_MAJOR;
    pentad_context *ctx = r->job->ctx;
    const pentad_qtm_ids ids = r->grid.options.ids;
    pentad_array places, cells, centers;
    if (!qtm_count_from(p->first, p->count, &places) ||
        !cli_array(PENTAD_INT64, 1, &p->count, &cells) ||
        !cli_array(PENTAD_FLOAT64, 2, (int64_t[]){p->count, 2}, &centers) ||
        !cli_check(pentad_qtm_convert(ctx, &places, r->grid.level, ids, &row_major, &cells),
                   NULL) ||
        !cli_check(pentad_qtm_centers(ctx, &places, r->grid.level, &row_major, &centers), NULL))
        return false;

    table_column columns[6] = {spelling_column(qtm_grid_heading(&r->grid), cells, ids),
                               {"center_lat", .values = pentad_array_select(&centers, 1, 0)},
                               {"center_lon", .values = pentad_array_select(&centers, 1, 1)},
                               {"site", .values = p->nearest}};
    int count = 4;
    if (r->labels)
        columns[count++] = (table_column){r->label_heading, p->nearest, .labels = r->labels};
    columns[count++] = (table_column){cli_format("distance_%s", r->unit), .values = p->distances};
    if (!qtm_geojson_add_part(r->geojson, p->first, &cells,
                              &(table_content){NULL, columns + 1, count - 1}))
        return false;

    for (int k = 0; k < count && p->first > 0; k++) columns[k].heading = NULL;
    const cli_content rows = {.table = &(table_content){NULL, columns, count}};
    return job_append(r->job, "nearest", FORMAT_TABLE, &rows) &&
           job_append(r->job, "distance", FORMAT_TABLE, &rows);
}

static bool do_piece(regions *r, const piece *p)
{
    cli_job *job = r->job;
    progress_part((double)p->first / (double)r->cell_count,
                  fmin((double)(p->first + team_size() * p->count) / (double)r->cell_count, 1));
    if (!job_start_clock(job) ||
        !cli_check(pentad_qtm_voronoi(job->ctx, &r->sites.latitudes, &r->sites.longitudes,
                                      r->grid.level, p->first, &r->grid.options, &p->nearest,
                                      &p->distances),
                   r->sites.file.name) ||
        !job_stop_clock(job) || (job->verify && !verify_piece(r, p)))
        return false;
    tally_piece(r, p);
    if (r->map) qtm_site_map_take(r->map, p->first, &p->nearest, &p->distances);

    const bool wants_rows = job_wants(job, "nearest", FORMAT_TABLE | FORMAT_GEOJSON) ||
                            job_wants(job, "distance", FORMAT_TABLE);
    return job_append(job, "nearest", FORMAT_ARRAY, &(cli_content){.array = &p->nearest}) &&
           job_append(job, "distance", FORMAT_ARRAY, &(cli_content){.array = &p->distances}) &&
           (!wants_rows || append_rows(r, p));
}

static bool visit_cells(regions *r)
{
    int64_t count = CELLS_IN_PIECE;
    while (count < CELLS_FOR_EACH_SITE * r->sites.file.count) count *= 2;
    if (count > r->cell_count) count = r->cell_count;
    piece p = {.count = count};
    const unsigned rows = FORMAT_ARRAY | FORMAT_TABLE | FORMAT_GEOJSON;
    const pentad_array all_nearest = pentad_vector(NULL, PENTAD_INT32, r->cell_count);
    const pentad_array all_distances = pentad_vector(NULL, PENTAD_FLOAT64, r->cell_count);
    r->geojson = qtm_geojson_start(r->job, "nearest", &r->grid);
    if (!r->geojson || !cli_array(PENTAD_INT32, 1, &count, &p.nearest) ||
        !cli_array(PENTAD_FLOAT64, 1, &count, &p.distances) ||
        !job_start_array(r->job, "nearest", &all_nearest) ||
        !job_start_array(r->job, "distance", &all_distances) ||
        !job_share_result(r->job, "nearest", rows) || !job_share_result(r->job, "distance", rows))
        return false;

    /* The ranks take a piece each, round after round. */
    const cli_arena_mark mark = cli_mark();
    for (int64_t done = 0; done < r->cell_count;
         done += team_size() * count, cli_release_to(mark)) {
        p.first = done + team_rank() * count;
        if ((p.first < r->cell_count && !do_piece(r, &p)) || !job_collect(r->job)) return false;
    }
    return qtm_geojson_end(r->geojson) && job_end_appending(r->job, "nearest", &all_nearest) &&
           job_end_appending(r->job, "distance", &all_distances);
}

/* ---- The whole ---- */

static bool join_ranks(regions *r)
{
    const remote_cell *all = team_gather(&r->farthest, sizeof r->farthest);
    if (!all) return false;
    for (const remote_cell *c = all; c < all + team_size(); c++)
        if (c->distance > r->farthest.distance ||
            (c->distance == r->farthest.distance && c->cell < r->farthest.cell))
            r->farthest = *c;
    return team_combine(r->cells_of_sites.data, r->sites.file.count, PENTAD_COMBINE_SUM) &&
           (!r->job->verify || team_join_verifications(&r->verdict, 0)) &&
           (!r->map || qtm_site_map_join(r->map));
}

static void report_farthest(const regions *r)
{
    const pentad_qtm_ids ids = r->grid.options.ids;
    const int64_t native = pentad_qtm_cell_convert(r->farthest.cell, r->grid.level,
                                                   PENTAD_QTM_IDS_ROW_MAJOR, PENTAD_QTM_IDS_NATIVE);
    const int64_t cell = pentad_qtm_cell_convert(native, r->grid.level, PENTAD_QTM_IDS_NATIVE, ids);
    double center[2];
    pentad_qtm_cell_center(native, r->grid.options.geometry, center);
    report_line("the farthest is %s, at %.6g, %.6g: %.6g %s from site %" PRId64 "%s",
                spelling_text(cell, ids), center[0], center[1], r->farthest.distance, r->unit,
                r->farthest.site,
                r->labels ? cli_format(", %s", text_excerpt(text_of(r->labels[r->farthest.site])))
                          : "");
    report_value("farthest",
                 json_pack("{so sf sf sI sf}", "cell", spelling_json(cell, ids), "lat", center[0],
                           "lon", center[1], "site", (json_int_t)r->farthest.site, "distance",
                           r->farthest.distance));
}

static void report_regions(const regions *r)
{
    const int64_t rows = r->sites.file.count, missing = r->sites.missing;
    int64_t used = 0;
    for (int64_t k = 0; k < rows; k++) used += ((const int64_t *)r->cells_of_sites.data)[k] > 0;
    report_line("%" PRId64 " cells of level %d (%s) are nearest to %" PRId64 " of %s",
                r->cell_count, r->grid.level, qtm_grid_text(&r->grid), used,
                cli_counted(rows - missing, "site"));
    if (missing > 0)
        report_note("%" PRId64 " of %" PRId64 " rows had no coordinates and are nearest to no cell",
                    missing, rows);
    report_values(qtm_grid_json(&r->grid));
    report_values(json_pack("{sI sI sI sI sI ss}", "rows", (json_int_t)rows, "missing",
                            (json_int_t)missing, "sites", (json_int_t)(rows - missing), "cells",
                            (json_int_t)r->cell_count, "regions", (json_int_t)used, "unit",
                            r->unit));
    report_farthest(r);
    if (r->job->verify) report_verification(&r->verdict, "cells");
}

static bool write_sites(const regions *r)
{
    const table_column columns[] = {{"lat", .values = r->sites.latitudes},
                                    {"lon", .values = r->sites.longitudes},
                                    {"cells", .values = r->cells_of_sites}};
    const table *kept = r->sites.file.table;
    const table_content rows = {kept, kept ? columns + 2 : columns, kept ? 1 : 3};
    return job_write(r->job, "sites", &(cli_content){.array = &r->cells_of_sites, .table = &rows});
}

static bool write_maps(const regions *r)
{
    const char *name = input_short_name(r->sites.file.name);
    figure picture;
    const cli_content content = {.figure = &picture};
    if (job_wants(r->job, "nearest", FORMAT_PICTURE) &&
        !(qtm_site_map_regions(r->map, cli_format("The nearest site of %s", name), &picture) &&
          job_write_as(r->job, "nearest", FORMAT_PICTURE, &content)))
        return false;
    return !job_wants(r->job, "distance", FORMAT_PICTURE) ||
           (qtm_site_map_distances(r->map, cli_format("Distance to the nearest site of %s", name),
                                   cli_format("distance (%s)", r->unit), &picture) &&
            job_write_as(r->job, "distance", FORMAT_PICTURE, &content));
}

bool qtm_run_voronoi(cli_job *job)
{
    regions r = {.job = job, .unit = option_text(job->options, "unit"), .farthest.distance = -1};
    pentad_verification_init(&r.verdict, sizeof r.verdict);
    if (!qtm_grid_from_options(job->options, &r.grid)) return false;
    r.cell_count = INT64_C(8) << 2 * r.grid.level;
    const qtm_map *map = check_size(&r) ? qtm_map_create(job, r.grid.options.geometry) : NULL;
    if (!map || !read_sites(&r)) return false;
    if (job_wants(job, "nearest", FORMAT_PICTURE) || job_wants(job, "distance", FORMAT_PICTURE)) {
        r.map = qtm_site_map_create(map, &r.sites.latitudes, &r.sites.longitudes, r.grid.level);
        if (!r.map) return false;
    }
    if (!visit_cells(&r) || !join_ranks(&r)) return false;
    if (!team_leads()) return true;
    report_regions(&r);
    return write_sites(&r) && write_maps(&r);
}

/* ---- Options and results ---- */

const option qtm_voronoi_options[] = {
    QTM_LEVEL_OPTION,
    {"unit", OPTION_CHOICE, "km|m|deg|rad", "of distances: along the Earth's surface, or angles",
     .preset = "km"},
    {"label", OPTION_TEXT, "COLUMN",
     .help = "the heading of the sites' names, or their column from 1"},
    QTM_GEOMETRY_OPTION,
    QTM_IDS_OPTION,
    QTM_SEGMENTS_OPTION,
    {0}};

const cli_result qtm_voronoi_results[] = {
    {"nearest", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_GEOJSON | FORMAT_PICTURE,
     "(8 x 4^L) int32 of sites from 0; each cell with its site and distance; or a map of the "
     "regions"},
    {"distance", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_PICTURE,
     "(8 x 4^L) float64, the same table, or a map"},
    {"sites", FORMAT_ARRAY | FORMAT_TABLE,
     "(n) int64 of how many cells each site is nearest to, or the input's columns and that"},
    {0}};
