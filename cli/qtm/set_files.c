#include "qtm/set_files.h"

#include <inttypes.h>
#include <math.h>

#include "formats/text.h"
#include "qtm/room.h"
#include "qtm/spelling.h"

enum { PIECE_CELLS = 1 << 16, TEXT_FORMATS = FORMAT_TABLE | FORMAT_GEOJSON };

static void destroy_set(void *set)
{
    pentad_qtm_set_destroy(set);
}

bool qtm_keep_set(pentad_status status, pentad_qtm_set *const *set)
{
    return cli_check(status, NULL) && cli_defer(destroy_set, *set);
}

typedef struct made_array {
    pentad_context *ctx;
    pentad_array array;
} made_array;

static void free_array(void *object)
{
    made_array *made = object;
    pentad_array_free(made->ctx, &made->array);
}

/* The compact cells, or else the ranges. They go with the arena. */
static const pentad_array *summarize(const set_files *files, const pentad_qtm_set *set,
                                     bool as_compact)
{
    const qtm_grid *grid = &files->grid;
    made_array *made = cli_alloc(1, sizeof *made);
    if (!made) return NULL;
    made->ctx = files->job->ctx;
    const pentad_status status =
        as_compact ? pentad_qtm_set_compact(set, &grid->options, &made->array)
                   : pentad_qtm_set_ranges(set, grid->level, &grid->options, &made->array);
    return cli_check(status, NULL) && cli_defer(free_array, made) ? &made->array : NULL;
}

/* ---- Before any work ---- */

static qtm_grid listed_grid(const set_files *files)
{
    return (qtm_grid){files->is_compact ? PENTAD_QTM_ANY_LEVEL : files->grid.level,
                      files->grid.options};
}

bool set_files_plan(cli_job *job, const qtm_grid *grid, const qtm_shape_file *shapes,
                    set_files *out)
{
    *out = (set_files){job, *grid, option_given(job->options, "compact"), shapes, NULL};
    return !out->is_compact || grid->options.ids != PENTAD_QTM_IDS_ROW_MAJOR ||
           cli_fail_usage("--compact mixes levels, which row-major ids do not hold; use native "
                          "ones, or -o ranges=FILE");
}

bool set_files_check_room(const set_files *files, double cells, double compact)
{
    const double text_bytes = !files->shapes ? 0 : files->shapes->labels ? 14 : 3;
    const char *coarser = "use a coarser level, which has a quarter of the cells";
    const char *advice =
        "use --compact, -o ranges=FILE or a coarser level, or count them without -o";
    const qtm_listing list = {"cells", cells, "cells", 8, text_bytes, advice};
    const qtm_listing compacted = {"cells", compact, "compact cells", 8, text_bytes, coarser};
    const qtm_listing ranges = {"ranges", compact / 4, "ranges", 16, text_bytes + 19, coarser};
    return qtm_check_room(files->job, &files->grid, files->is_compact ? &compacted : &list) &&
           qtm_check_room(files->job, &files->grid, &ranges);
}

/* ---- Rows ---- */

int set_files_feature_columns(const qtm_shape_file *shapes, pentad_array numbers, table_column *out)
{
    out[0] = (table_column){.heading = "feature", numbers};
    if (!shapes->labels) return 1;
    static const char *const taken[] = {"feature", "cells", NULL};
    qtm_record record;
    const bool is_taken = text_is_one_of(text_of(shapes->property), taken) ||
                          qtm_record_from_heading(shapes->property, &record);
    out[1] =
        (table_column){is_taken ? "label" : shapes->property, numbers, .labels = shapes->labels};
    return 2;
}

/* `ids` is (n) of cells or (n, 2) of ranges. Without `feature`, it is empty and gives the header.
 */
static bool append_rows(const set_files *files, const pentad_array *ids, int64_t *feature)
{
    table_column columns[4];
    int count = 0;
    pentad_array same = pentad_vector(feature, PENTAD_INT64, ids->shape[0]);
    same.strides[0] = 0;
    if (files->shapes) count = set_files_feature_columns(files->shapes, same, columns);
    const bool are_ranges = ids->rank == 2;
    if (feature && !are_ranges &&
        !qtm_geojson_add(files->geojson, ids, &(table_content){NULL, columns, count}))
        return false;

    const char *heading = qtm_grid_heading(&files->grid);
    const pentad_qtm_ids spelling = files->grid.options.ids;
    if (!are_ranges) columns[count++] = spelling_column(heading, *ids, spelling);
    for (int end = 0; are_ranges && end < 2; end++)
        columns[count++] = spelling_column(cli_format("%s_%s", heading, end ? "last" : "first"),
                                           pentad_array_select(ids, 1, end), spelling);
    for (int k = 0; feature && k < count; k++) columns[k].heading = NULL;
    return job_append(files->job, are_ranges ? "ranges" : "cells", FORMAT_TABLE,
                      &(cli_content){.table = &(table_content){NULL, columns, count}});
}

/* To the arrays if there is no `feature`. */
static bool append_cells(const set_files *files, const pentad_array *cells, int64_t *feature)
{
    const cli_arena_mark mark = cli_mark();
    const bool is_written =
        feature ? append_rows(files, cells, feature)
                : job_append(files->job, "cells", FORMAT_ARRAY, &(cli_content){.array = cells});
    cli_release_to(mark);
    return is_written;
}

static bool list_cells(const set_files *files, const pentad_qtm_set *set, int64_t *feature)
{
    const pentad_array *summary = summarize(files, set, files->is_compact);
    if (!summary) return false;
    if (files->is_compact) return append_cells(files, summary, feature);

    int64_t *cells = cli_alloc(PIECE_CELLS, sizeof *cells);
    if (!cells) return false;
    pentad_array piece = pentad_vector(cells, PENTAD_INT64, 0);
    const int64_t step = qtm_grid_id_step(&files->grid), *ends = summary->data;
    for (int64_t range = 0; range < summary->shape[0]; range++)
        for (int64_t id = ends[2 * range]; id <= ends[2 * range + 1]; id += step) {
            cells[piece.shape[0]++] = id;
            if (piece.shape[0] < PIECE_CELLS) continue;
            if (!append_cells(files, &piece, feature)) return false;
            piece.shape[0] = 0;
        }
    return append_cells(files, &piece, feature);
}

/* ---- Files ---- */

bool set_files_start(set_files *files)
{
    const qtm_grid grid = listed_grid(files);
    files->geojson = qtm_geojson_start(files->job, "cells", &grid);
    pentad_array no_cells, no_ranges;
    return files->geojson && cli_array(PENTAD_INT64, 1, (int64_t[]){0}, &no_cells) &&
           cli_array(PENTAD_INT64, 2, (int64_t[]){0, 2}, &no_ranges) &&
           append_rows(files, &no_cells, NULL) && append_rows(files, &no_ranges, NULL);
}

bool set_files_add(const set_files *files, const pentad_qtm_set *set, int64_t feature)
{
    const cli_arena_mark mark = cli_mark();
    if (job_wants(files->job, "cells", TEXT_FORMATS) && !list_cells(files, set, &feature))
        return false;
    if (job_wants(files->job, "ranges", FORMAT_TABLE)) {
        const pentad_array *ranges = summarize(files, set, false);
        if (!ranges || !append_rows(files, ranges, &feature)) return false;
    }
    cli_release_to(mark);
    return true;
}

static bool count_listed(const set_files *files, const pentad_qtm_set *set, int64_t *count)
{
    *count = pentad_qtm_set_count(set, files->grid.level);
    if (!files->is_compact) return true;
    const cli_arena_mark mark = cli_mark();
    const pentad_array *compact = summarize(files, set, true);
    if (compact) *count = compact->shape[0];
    cli_release_to(mark);
    return compact != NULL;
}

bool set_files_end(const set_files *files, const pentad_qtm_set *all)
{
    cli_job *job = files->job;
    pentad_array cells = pentad_vector(NULL, PENTAD_INT64, 0);
    if (job_wants(job, "cells", FORMAT_ARRAY) &&
        !(count_listed(files, all, &cells.shape[0]) && job_start_array(job, "cells", &cells) &&
          list_cells(files, all, NULL)))
        return false;

    const pentad_array *ranges = &cells;
    if (job_wants(job, "ranges", FORMAT_ARRAY)) {
        ranges = summarize(files, all, false);
        if (!ranges || !job_start_array(job, "ranges", ranges) ||
            !job_append(job, "ranges", FORMAT_ARRAY, &(cli_content){.array = ranges}))
            return false;
    }
    return qtm_geojson_end(files->geojson) && job_end_appending(job, "cells", &cells) &&
           job_end_appending(job, "ranges", ranges);
}

bool set_files_draw(const set_files *files, const qtm_map *map, const char *title,
                    const pentad_qtm_set *all)
{
    figure picture;
    return !job_wants(files->job, "cells", FORMAT_PICTURE) ||
           (qtm_map_set(map, title, all, listed_grid(files).level, &picture) &&
            job_write(files->job, "cells", &(cli_content){.figure = &picture}));
}

bool set_files_report(const set_files *files, const pentad_qtm_set *all)
{
    const qtm_grid *grid = &files->grid;
    const int64_t cells = pentad_qtm_set_count(all, grid->level);
    const double globe = 4 * M_PI * PENTAD_QTM_EARTH_RADIUS_KM * PENTAD_QTM_EARTH_RADIUS_KM;
    const bool are_equal = grid->options.geometry == PENTAD_QTM_GEOMETRY_EQUAL_AREA ||
                           grid->options.geometry == PENTAD_QTM_GEOMETRY_WGS84;
    const double area = are_equal ? ldexp((double)cells, -3 - 2 * grid->level) * globe : NAN;
    report_line("%s of level %d (%s)%s", cli_counted(cells, "cell"), grid->level,
                qtm_grid_text(grid), are_equal ? cli_format(", %.9g km2", area) : "");
    report_values(qtm_grid_json(grid));
    report_value("cells", json_integer(cells));
    report_value("area_km2", report_number(area));
    if (!files->is_compact) return true;

    int64_t compact;
    if (!count_listed(files, all, &compact)) return false;
    report_line("%s in the compact form", cli_counted(compact, "cell"));
    report_value("compact_cells", json_integer(compact));
    return true;
}
