/* pentad qtm cells: its options, and what it says of cells row for row. */
#include "qtm/cells_command.h"

#include <inttypes.h>
#include <string.h>

#include "qtm/cell_checks.h"
#include "qtm/commands.h"
#include "qtm/set_files.h"
#include "qtm/spelling.h"

#define ANY_LEVEL_LIMITS .limit = OPTION_BETWEEN, .most = PENTAD_QTM_MAX_LEVEL

const option qtm_cells_options[] = {
    {"to", OPTION_CHOICE, QTM_SPELLINGS, .help = "the result's spelling; without it, the input's"},
    {"parent", OPTION_INTEGER, "L", "give the cell of level L that holds each", ANY_LEVEL_LIMITS},
    {"children", .help = "give the four cells of the next level in each"},
    {"descendants", OPTION_INTEGER, "L", "give the first and the last id of level L in each",
     ANY_LEVEL_LIMITS},
    QTM_COMPACT_OPTION,
    {"expand", OPTION_INTEGER, "L", "list the region as cells of level L", ANY_LEVEL_LIMITS},
    {"union", OPTION_TEXT, "FILE", .help = "list the region together with the file's"},
    {"intersection", OPTION_TEXT, "FILE", .help = "list what the region shares with the file's"},
    {"difference", OPTION_TEXT, "FILE", .help = "list the region without the file's"},
    QTM_GIVEN_LEVEL_OPTION,
    QTM_GEOMETRY_OPTION,
    QTM_IDS_OPTION,
    QTM_COLUMN_OPTION,
    QTM_SEGMENTS_OPTION,
    {0}};

const cli_result qtm_cells_results[] = {
    {"cells", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_GEOJSON | FORMAT_PICTURE,
     "int64 ids, a table with levels, centres and areas, polygons, or a map"},
    {"centers", FORMAT_ARRAY, "(n, 2) of latitude, longitude"},
    {"areas", FORMAT_ARRAY, "(n) of square kilometres on the Earth"},
    {"boundaries", FORMAT_ARRAY, "(n, 3, 2) of corners, or with --segments N, (n, 3 N, 2)"},
    {"ranges", FORMAT_ARRAY | FORMAT_TABLE, "a region or descendants as (n, 2): first and last id"},
    {0}};

/* What the command made of the given cells. */
typedef struct answer {
    const cell_rows *given;
    qtm_kinship kinship;
    qtm_grid grid;
    pentad_array ids;   /* (n), or (n, 4) of children, or (n, 2) of descendants. */
    pentad_array cells; /* The same as a vector, which the others follow. */
    pentad_array levels, centers, steradians, square_kilometres;
} answer;

/* ---- What is asked ---- */

/* The one of `names` that is given, or NULL. */
static bool find_one_of(const option_values *options, const char *const *names, const char **given)
{
    for (*given = NULL; *names; names++) {
        if (!option_given(options, *names)) continue;
        if (*given)
            return cli_fail_usage("--%s and --%s do not go together; keep one", *given, *names);
        *given = *names;
    }
    return true;
}

static bool read_task(const option_values *options, qtm_kinship *kinship, bool *is_region)
{
    static const char *const listings[] = {"parent",  "children", "descendants",
                                           "compact", "expand",   NULL};
    static const char *const operations[] = {"parent",       "children",   "descendants", "union",
                                             "intersection", "difference", NULL};
    const char *listing, *operation;
    if (!find_one_of(options, listings, &listing) || !find_one_of(options, operations, &operation))
        return false;
    *kinship = option_given(options, "parent")        ? QTM_PARENT
               : option_given(options, "children")    ? QTM_CHILDREN
               : option_given(options, "descendants") ? QTM_DESCENDANTS
                                                      : QTM_SAME_CELL;
    *is_region = *kinship == QTM_SAME_CELL && (listing || operation);
    return true;
}

bool qtm_cells_check_spelling(const qtm_grid *grid, int level)
{
    return grid->options.ids != PENTAD_QTM_IDS_HTM || level <= PENTAD_QTM_MAX_HTM_LEVEL ||
           cli_fail("htm ids end at level %d, and the result has cells of level %d; use another "
                    "spelling, or --parent",
                    PENTAD_QTM_MAX_HTM_LEVEL, level);
}

static bool choose_level(const option_values *options, answer *a)
{
    const cell_rows *given = a->given;
    const char *name = given->file.name;
    int finest = given->finest + (a->kinship == QTM_CHILDREN);
    if (a->kinship == QTM_CHILDREN) {
        const bool is_htm = a->grid.options.geometry == PENTAD_QTM_GEOMETRY_HTM;
        if (finest > (is_htm ? PENTAD_QTM_MAX_HTM_LEVEL : PENTAD_QTM_MAX_LEVEL))
            return cli_fail("%s: cells of level %d are the finest, and have no children", name,
                            given->finest);
        if (a->grid.level != PENTAD_QTM_ANY_LEVEL) a->grid.level++;
    } else if (a->kinship == QTM_PARENT) {
        finest = a->grid.level = (int)option_integer(options, "parent");
        if (given->coarsest >= 0 && finest > given->coarsest)
            return cli_fail("%s: --parent is %d, but there is a cell of level %d; use that or "
                            "less, or --expand for finer cells",
                            name, finest, given->coarsest);
    } else if (a->kinship == QTM_DESCENDANTS) {
        finest = a->grid.level = (int)option_integer(options, "descendants");
        if (finest < given->finest)
            return cli_fail("%s: --descendants is %d, but there is a cell of level %d; use that or "
                            "more",
                            name, finest, given->finest);
        if (a->grid.options.ids == PENTAD_QTM_IDS_ROW_MAJOR)
            return cli_fail_usage("the row-major ids of descendants form no range; use --to "
                                  "native, or --expand");
        if (!qtm_grid_check_level(&a->grid, finest, "descendants")) return false;
    }
    if (a->grid.options.ids == PENTAD_QTM_IDS_ROW_MAJOR && a->grid.level == PENTAD_QTM_ANY_LEVEL &&
        given->finest >= 0)
        return cli_fail("%s has %s, and row-major ids do not hold their level; add --parent or "
                        "--expand",
                        name, cell_rows_text(given));
    return qtm_cells_check_spelling(&a->grid, finest);
}

/* ---- The answer ---- */

static bool make_ids(const answer *a, int64_t width, pentad_array *out)
{
    return cli_array(PENTAD_INT64, width > 1 ? 2 : 1, (int64_t[]){a->given->file.count, width},
                     out);
}

/* A parent is respelled after it is found, and a cell before its descendants are, to sort them. */
static bool find_kin(pentad_context *ctx, answer *a)
{
    const qtm_grid *from = &a->given->grid;
    const pentad_qtm_options *to = &a->grid.options;
    pentad_array cells = a->given->cells, next;
    int level = from->level;
    if (a->kinship == QTM_PARENT) {
        if (!make_ids(a, 1, &next) ||
            !cli_check(pentad_qtm_parents(ctx, &cells, level, a->grid.level, &from->options, &next),
                       NULL))
            return false;
        cells = next;
        level = a->grid.level;
    }
    if (to->ids != from->options.ids) {
        if (!make_ids(a, 1, &next) ||
            !cli_check(pentad_qtm_convert(ctx, &cells, level, to->ids, &from->options, &next),
                       NULL))
            return false;
        cells = next;
    }
    a->ids = cells;
    if (a->kinship == QTM_CHILDREN)
        return make_ids(a, 4, &a->ids) &&
               cli_check(pentad_qtm_children(ctx, &cells, level, to, &a->ids), NULL);
    return a->kinship != QTM_DESCENDANTS ||
           (make_ids(a, 2, &a->ids) &&
            cli_check(pentad_qtm_descendants(ctx, &cells, level, a->grid.level, to, &a->ids),
                      NULL));
}

static bool describe(pentad_context *ctx, answer *a)
{
    const int64_t count = pentad_array_count(&a->ids);
    const pentad_qtm_options *options = &a->grid.options;
    const int level = a->grid.level;
    a->cells = pentad_vector(a->ids.data, PENTAD_INT64, count);
    if (!cli_array(PENTAD_INT8, 1, &count, &a->levels) ||
        !cli_array(PENTAD_FLOAT64, 2, (int64_t[]){count, 2}, &a->centers) ||
        !cli_array(PENTAD_FLOAT64, 1, &count, &a->steradians) ||
        !cli_array(PENTAD_FLOAT64, 1, &count, &a->square_kilometres) ||
        !cli_check(pentad_qtm_levels(ctx, &a->cells, level, options, &a->levels), NULL) ||
        !cli_check(pentad_qtm_centers(ctx, &a->cells, level, options, &a->centers), NULL) ||
        !cli_check(pentad_qtm_areas(ctx, &a->cells, level, options, &a->steradians), NULL))
        return false;
    const double *steradians = a->steradians.data;
    double *areas = a->square_kilometres.data;
    for (int64_t k = 0; k < count; k++)
        areas[k] = steradians[k] * (PENTAD_QTM_EARTH_RADIUS_KM * PENTAD_QTM_EARTH_RADIUS_KM);
    return true;
}

/* ---- The report ---- */

static json_t *preview_cell(const answer *a, int64_t k)
{
    const int64_t id = ((const int64_t *)a->cells.data)[k];
    const int level = (int)((const int8_t *)a->levels.data)[k];
    const double *center = (const double *)a->centers.data + 2 * k;
    const double area = ((const double *)a->square_kilometres.data)[k];
    const pentad_qtm_ids ids = a->grid.options.ids;
    if (level < 0) {
        report_line("  none");
        return json_null();
    }
    report_line("  %-19s %5d %14.9f %14.9f %13.7g", spelling_text(id, ids), level, center[0],
                center[1], area);
    return json_pack("{so si sf sf sf sf}", "cell", spelling_json(id, ids), "level", level,
                     "center_lat", center[0], "center_lon", center[1], "area_km2", area, "area_sr",
                     ((const double *)a->steradians.data)[k]);
}

static void report_answer(const answer *a)
{
    static const char *const relations[] = {"", "parents of ", "children of ",
                                            "first and last descendants of "};
    const cell_rows *given = a->given;
    report_line("%s%s (%s)", relations[a->kinship], cell_rows_text(given), qtm_grid_text(&a->grid));
    if (given->missing > 0)
        report_note("%" PRId64 " of %" PRId64 " rows had no cell", given->missing,
                    given->file.count);
    report_value("rows", json_integer(given->file.count));
    report_value("missing", json_integer(given->missing));
    report_values(qtm_grid_json(&a->grid));

    const int64_t count = a->cells.shape[0], shown = cell_rows_previewed(given, count);
    json_t *preview = json_array();
    if (count > 0)
        report_line("  %-19s %5s %14s %14s %13s", "cell", "level", "latitude", "longitude", "km2");
    for (int64_t k = 0; k < shown; k++) json_array_append_new(preview, preview_cell(a, k));
    if (count > shown) report_line("  ...");
    report_value("preview", preview);
}

/* ---- Files ---- */

static bool add_description(const answer *a, table_column *columns, int *count)
{
    const int8_t *levels = a->levels.data;
    bool *missing = cli_alloc(a->cells.shape[0], sizeof *missing);
    if (!missing) return false;
    for (int64_t k = 0; k < a->cells.shape[0]; k++) missing[k] = levels[k] < 0;
    const table_column description[] = {
        {"level", a->levels, .missing = missing},
        {"center_lat", pentad_array_select(&a->centers, 1, 0), .missing = missing},
        {"center_lon", pentad_array_select(&a->centers, 1, 1), .missing = missing},
        {"area_km2", a->square_kilometres, .missing = missing},
        {"area_sr", a->steradians, .missing = missing}};
    for (size_t k = 0; k < sizeof description / sizeof *description; k++)
        columns[(*count)++] = description[k];
    return true;
}

/* Children have a row each, so they cannot keep the input's columns. */
static bool make_table(const answer *a, table_column columns[7], table_content *out)
{
    const cell_rows *given = a->given;
    const pentad_qtm_ids from = given->grid.options.ids, to = a->grid.options.ids;
    const char *heading = qtm_grid_heading(&a->grid);
    *out = (table_content){a->kinship == QTM_CHILDREN ? NULL : given->file.table, columns, 0};
    int *count = &out->column_count;
    if (a->kinship == QTM_CHILDREN) {
        pentad_array parents;
        if (!cell_rows_repeat(given, 4, &parents)) return false;
        columns[(*count)++] = spelling_column("parent", parents, from);
    } else if (!out->kept) {
        columns[(*count)++] = spelling_column(qtm_grid_heading(&given->grid), given->cells, from);
    }

    if (a->kinship == QTM_DESCENDANTS) {
        for (int end = 0; end < 2; end++)
            columns[(*count)++] =
                spelling_column(cli_format("%s_%s", heading, end ? "last" : "first"),
                                pentad_array_select(&a->ids, 1, end), to);
        return true;
    }
    if (a->kinship == QTM_PARENT) heading = cli_format("%s_parent", heading);
    if (a->kinship != QTM_SAME_CELL || to != from)
        columns[(*count)++] = spelling_column(heading, a->cells, to);
    return add_description(a, columns, count);
}

static bool write_boundaries(cli_job *job, const answer *a)
{
    if (!job_wants(job, "boundaries", FORMAT_ARRAY)) return true;
    const int64_t segments =
        option_given(job->options, "segments") ? option_integer(job->options, "segments") : 1;
    pentad_array boundaries;
    return cli_array(PENTAD_FLOAT64, 3, (int64_t[]){a->cells.shape[0], 3 * segments, 2},
                     &boundaries) &&
           cli_check(pentad_qtm_boundaries(job->ctx, &a->cells, a->grid.level, (int)segments,
                                           &a->grid.options, &boundaries),
                     NULL) &&
           job_write(job, "boundaries", &(cli_content){.array = &boundaries});
}

const char *qtm_cells_title(const cell_rows *rows)
{
    return rows->are_typed ? "Cells" : input_short_name(rows->file.name);
}

static bool write_answer(cli_job *job, const answer *a, const qtm_map *map)
{
    /* A range is drawn as the cell that it fills. */
    const bool are_ranges = a->kinship == QTM_DESCENDANTS;
    const qtm_grid *grid = are_ranges ? &a->given->grid : &a->grid;
    const qtm_map_layer layer = {.title = qtm_cells_title(a->given),
                                 .cells = are_ranges ? a->given->cells : a->cells,
                                 .ids = grid->options.ids,
                                 .level = grid->level};
    table_column columns[7];
    table_content rows;
    figure picture;
    const cli_content content = {.array = &a->ids, .table = &rows, .figure = &picture};
    return make_table(a, columns, &rows) &&
           qtm_geojson_write(job, "cells", grid, &layer.cells, &rows) &&
           (!job_wants(job, "cells", FORMAT_PICTURE) || qtm_map_cells(map, &layer, &picture)) &&
           job_write(job, "cells", &content) &&
           (!are_ranges || job_write(job, "ranges", &content)) &&
           job_write(job, "centers", &(cli_content){.array = &a->centers}) &&
           job_write(job, "areas", &(cli_content){.array = &a->square_kilometres}) &&
           write_boundaries(job, a);
}

/* ---- The command ---- */

static qtm_grid result_grid(const option_values *options, const cell_rows *rows)
{
    qtm_grid grid = rows->grid;
    if (option_given(options, "to"))
        grid.options.ids = (pentad_qtm_ids)option_choice(options, "to");
    const pentad_qtm_ids from = rows->grid.options.ids;
    if (rows->record.geometry < 0 && !option_given(options, "geometry") &&
        from != PENTAD_QTM_IDS_HTM && from != PENTAD_QTM_IDS_DUTTON)
        report_note("ids do not record their geometry, so equal-area is assumed; see --geometry");
    if (grid.options.ids == PENTAD_QTM_IDS_HTM && from != PENTAD_QTM_IDS_HTM &&
        grid.options.geometry != PENTAD_QTM_GEOMETRY_HTM)
        report_note("--to htm only respells the cells, which stay %s; other HTM programs would "
                    "place those ids elsewhere",
                    qtm_geometry_name(grid.options.geometry));
    return grid;
}

bool qtm_run_cells(cli_job *job)
{
    const option_values *options = job->options;
    cell_rows rows;
    answer a = {.given = &rows};
    bool is_region;
    if (!read_task(options, &a.kinship, &is_region) || !cell_rows_open(options, &rows) ||
        !cell_rows_read(options, &rows))
        return false;
    a.grid = result_grid(options, &rows);
    const qtm_map *map = qtm_map_create(job, a.grid.options.geometry);
    if (!map) return false;
    const bool wants_ranges = job_wants(job, "ranges", ~0U);
    if (is_region || (a.kinship == QTM_SAME_CELL && wants_ranges))
        return qtm_run_cell_sets(job, &rows, a.grid, map);

    if (!cell_rows_refuse_ranges(&rows) || !choose_level(options, &a) || !job_start_clock(job) ||
        !find_kin(job->ctx, &a) || !describe(job->ctx, &a) || !job_stop_clock(job))
        return false;
    report_answer(&a);
    const qtm_kin kin = {a.kinship, a.grid, a.cells.data, (const double (*)[2])a.centers.data};
    return (!job->verify || qtm_verify_kin(job, &rows, &kin)) && write_answer(job, &a, map);
}
