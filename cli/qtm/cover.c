/* pentad qtm cover */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/text.h"
#include "progress.h"
#include "qtm/commands.h"
#include "qtm/map.h"
#include "qtm/rows.h"
#include "qtm/set_files.h"
#include "qtm/spelling.h"
#include "quantity.h"

/* Beside the union, --verify checks up to this many features' own covers. */
enum { FEATURES_VERIFIED = 16 };

const option qtm_cover_options[] = {
    QTM_LEVEL_OPTION,
    {"mode", OPTION_CHOICE, "center|inside|touching", /* In the order of pentad_qtm_mode. */
     "the cells whose centres a shape holds, those wholly in it, or all that share a point with it",
     .preset = "center"},
    {"circle", OPTION_TEXT, "LAT,LON,RADIUS",
     .help = "cover a circle instead of SHAPES; the radius is in km, m, mi, nmi, ft, deg, arcmin, "
             "arcsec or rad"},
    QTM_PROPERTY_OPTION,
    QTM_COMPACT_OPTION,
    QTM_GEOMETRY_OPTION,
    QTM_IDS_OPTION,
    QTM_SEGMENTS_OPTION,
    {0}};

const cli_result qtm_cover_results[] = {
    {"cells", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_GEOJSON | FORMAT_PICTURE,
     "(n) int64 or a map of the union; in a table or GeoJSON, each feature's cells"},
    {"ranges", FORMAT_ARRAY | FORMAT_TABLE, "the same as runs of ids: (n, 2), first and last"},
    {"features", FORMAT_ARRAY | FORMAT_TABLE, "how many cells each feature has"},
    {0}};

typedef struct cover {
    cli_job *job;
    qtm_grid grid;
    pentad_qtm_mode mode;
    const qtm_shape_file *shapes; /* NULL for a circle. */
    pentad_qtm_circle circle;
    set_files files;
    pentad_verification verdict;
    int64_t *counts; /* Of each feature. */
} cover;

/* ---- The circle ---- */

#define DEGREES_IN_A_METRE (180 / M_PI / (1000 * PENTAD_QTM_EARTH_RADIUS_KM))

/* A bare number could as well be degrees as metres, and "nm" is nautical miles to a pilot. */
static bool read_radius(const char *text, double *degrees)
{
    static const struct {
        const char *symbol;
        double degrees;
    } units[] = {{"mi", 1609.344 * DEGREES_IN_A_METRE},
                 {"nmi", 1852 * DEGREES_IN_A_METRE},
                 {"arcmin", 1.0 / 60},
                 {"arcsec", 1.0 / 3600}};

    char *end;
    const double number = strtod(text, &end);
    const char *symbol = end + strspn(end, " ");
    if (strcmp(symbol, "nm") == 0) return false;
    quantity radius;
    *degrees = number == 0 && !*end ? 0 : NAN;
    if (parse_quantity(text, "deg", &radius) && radius.has_unit) *degrees = radius.value;
    if (parse_quantity(text, "m", &radius) && radius.has_unit)
        *degrees = radius.value * DEGREES_IN_A_METRE;
    for (size_t k = 0; k < sizeof units / sizeof *units; k++)
        if (strcmp(symbol, units[k].symbol) == 0) *degrees = number * units[k].degrees;
    return end != text && isfinite(*degrees) && *degrees >= 0;
}

static bool read_circle(const char *text, pentad_qtm_circle *out)
{
    const char *rest = text;
    const char *north = option_next_field(&rest, ','), *east = option_next_field(&rest, ',');
    quantity latitude, longitude;
    if (!rest || !parse_quantity(north, "deg", &latitude) ||
        !parse_quantity(east, "deg", &longitude))
        return cli_fail_usage("--circle is '%s'; use LAT,LON,RADIUS, such as 51.5,-0.1,50km", text);
    *out = (pentad_qtm_circle){latitude.value, longitude.value, 0};
    if (fabs(out->latitude) > 90)
        return cli_fail_usage("--circle: latitude %s is outside -90 to 90; if the two are swapped, "
                              "give the latitude first",
                              north);
    if (out->longitude < -180 || out->longitude > 360)
        return cli_fail_usage("--circle: longitude %s is outside -180 to 360", east);
    if (out->longitude > 180) report_note("the longitude is read as 0 to 360 degrees east");
    return read_radius(rest, &out->radius) ||
           cli_fail_usage(
               "--circle: the radius is '%s'; use 0 or more with a unit: km, m, mi, nmi, "
               "ft, deg, arcmin, arcsec or rad",
               rest);
}

static bool read_region(cover *c, qtm_shape_file *shapes)
{
    const option_values *options = c->job->options;
    const char *path = option_operand(options, 0), *circle = option_text(options, "circle");
    if (!path == !circle)
        return cli_fail_usage("qtm cover needs %sSHAPES or --circle; see pentad qtm cover --help",
                              path ? "just one of " : "");
    if (path) {
        c->shapes = shapes;
        return qtm_read_shapes(c->job, path, shapes);
    }
    if (option_given(options, "property") || job_wants(c->job, "features", ~0U))
        return cli_fail_usage("a circle has no features; leave out --property and -o features=");
    return read_circle(circle, &c->circle);
}

/* ---- The library's calls, for either ---- */

static bool check_room(const cover *c)
{
    double cells, compact;
    const int level = c->grid.level;
    const pentad_status status =
        c->shapes ? pentad_qtm_cover_estimate(c->shapes->shapes, PENTAD_QTM_ALL_SHAPES, level,
                                              &cells, &compact)
                  : pentad_qtm_cover_circle_estimate(&c->circle, level, &cells, &compact);
    return cli_check(status, NULL) && set_files_check_room(&c->files, cells, compact);
}

static bool compute(const cover *c, int64_t shape, pentad_qtm_set **out)
{
    const qtm_grid *grid = &c->grid;
    if (!job_start_clock(c->job)) return false;
    const pentad_status status =
        c->shapes
            ? pentad_qtm_cover(c->shapes->shapes, shape, grid->level, c->mode, &grid->options, out)
            : pentad_qtm_cover_circle(c->job->ctx, &c->circle, grid->level, c->mode, &grid->options,
                                      out);
    return qtm_keep_set(status, out) && job_stop_clock(c->job);
}

static bool verify(cover *c, int64_t shape, const pentad_qtm_set *set)
{
    if (!c->job->verify) return true;
    const qtm_grid *grid = &c->grid;
    pentad_verification part;
    pentad_verification_init(&part, sizeof part);
    const pentad_status status =
        c->shapes ? pentad_qtm_cover_verify(c->shapes->shapes, shape, grid->level, c->mode,
                                            &grid->options, set, &part)
                  : pentad_qtm_cover_circle_verify(c->job->ctx, &c->circle, grid->level, c->mode,
                                                   &grid->options, set, &part);
    if (!cli_check(status, NULL)) return false;
    if (shape == PENTAD_QTM_ALL_SHAPES || part.checked > 0)
        report_join_verifications(&c->verdict, &part, 0);
    return true;
}

/* ---- Features ---- */

static bool cover_features(cover *c, const pentad_qtm_set *all)
{
    const int64_t count = c->shapes ? c->shapes->count : 1;
    c->counts = cli_alloc(count, sizeof *c->counts);
    if (!c->counts) return false;
    c->counts[0] = pentad_qtm_set_count(all, c->grid.level);
    if (count == 1) return set_files_add(&c->files, all, 0);

    const int64_t verified_stride = (count + FEATURES_VERIFIED - 1) / FEATURES_VERIFIED;
    for (int64_t k = 0; k < count; k++) {
        const cli_arena_mark mark = cli_mark();
        progress_part((double)(count + k) / (double)(2 * count),
                      (double)(count + k + 1) / (double)(2 * count));
        pentad_qtm_set *set;
        if (!compute(c, k, &set) || !set_files_add(&c->files, set, k) ||
            (k % verified_stride == 0 && !verify(c, k, set)))
            return false;
        c->counts[k] = pentad_qtm_set_count(set, c->grid.level);
        cli_release_to(mark);
    }
    return true;
}

static void report_features(const cover *c, int64_t distinct)
{
    const qtm_shape_file *shapes = c->shapes;
    const int64_t *starts = shapes->outlines.feature_starts;
    json_t *list = json_array();
    int64_t missed = 0;
    double total = 0;
    report_line("  %-8s %12s%s", "feature", "cells",
                shapes->labels ? cli_format("  %s", text_excerpt(text_of(shapes->property))) : "");
    for (int64_t k = 0; k < shapes->count; k++) {
        const char *label = shapes->labels ? shapes->labels[k] : NULL;
        json_array_append_new(list, json_pack("{sI so sI}", "feature", (json_int_t)k, "label",
                                              label ? report_text(label) : json_null(), "cells",
                                              (json_int_t)c->counts[k]));
        missed += c->counts[k] == 0 && starts[k + 1] > starts[k];
        total += (double)c->counts[k];
        if (k < PREVIEW_ROWS)
            report_line("  %-8" PRId64 " %12" PRId64 "%s", k, c->counts[k],
                        label ? cli_format("  %s", text_excerpt(text_of(label))) : "");
    }
    if (shapes->count > PREVIEW_ROWS)
        report_line("  ... %s in all", cli_counted(shapes->count, "feature"));
    report_value("features", list);
    report_value("property", shapes->property ? report_text(shapes->property) : json_null());
    if (missed > 0 && distinct > 0)
        report_note("%" PRId64 " of %s got no cell; use a finer --level, or --mode touching",
                    missed, cli_counted(shapes->count, "feature"));
    if (total > (double)distinct)
        report_note("features share cells: theirs add up to %.0f, of which %" PRId64
                    " are distinct",
                    total, distinct);
}

static bool write_features(const cover *c)
{
    const int64_t count = c->shapes->count;
    int64_t *numbers = cli_alloc(count, sizeof *numbers);
    if (!numbers) return false;
    for (int64_t k = 0; k < count; k++) numbers[k] = k;
    table_column columns[3];
    const int named =
        set_files_feature_columns(c->shapes, pentad_vector(numbers, PENTAD_INT64, count), columns);
    const pentad_array counts = pentad_vector(c->counts, PENTAD_INT64, count);
    columns[named] = (table_column){.heading = "cells", counts};
    const table_content rows = {NULL, columns, named + 1};
    return job_write(c->job, "features", &(cli_content){.array = &counts, .table = &rows});
}

/* ---- The whole ---- */

/* In words too, since a position on the sky is usually given the other way round. */
static void report_circle(const pentad_qtm_circle *circle)
{
    report_line("the circle has a radius of %.6g degrees, round latitude %.12g and longitude %.12g",
                circle->radius, circle->latitude, circle->longitude);
    report_value("circle", json_pack("{sf sf sf}", "lat", circle->latitude, "lon",
                                     circle->longitude, "radius_deg", circle->radius));
}

static bool report_cover(const cover *c, const pentad_qtm_set *all)
{
    if (!set_files_report(&c->files, all)) return false;
    report_value("mode", json_string(option_text(c->job->options, "mode")));
    const int64_t cells = pentad_qtm_set_count(all, c->grid.level);
    if (cells == 0) report_note("the cover is empty; use a finer --level, or --mode touching");
    if (c->shapes)
        report_features(c, cells);
    else
        report_circle(&c->circle);
    if (c->job->verify)
        report_verification_of_cells(&c->verdict,
                                     spelling_text(c->verdict.worst, PENTAD_QTM_IDS_NATIVE));
    return true;
}

static bool draw(const cover *c, qtm_map *map, const pentad_qtm_set *all)
{
    if (!job_wants(c->job, "cells", FORMAT_PICTURE)) return true;
    if (!c->shapes && !qtm_map_add_circle(map, &c->circle)) return false;
    for (int64_t k = 0; c->shapes && k < c->shapes->outlines.polygon_count; k++) {
        qtm_polygon p;
        if (!qtm_polygon_arrays(&c->shapes->outlines, k, &p) ||
            !qtm_map_add_polygon(map, &p.latitudes, &p.longitudes, &p.ring_sizes))
            return false;
    }
    const option_values *options = c->job->options;
    const char *region = c->shapes ? input_short_name(c->shapes->name)
                                   : cli_format("Circle %s", option_text(options, "circle"));
    const char *title =
        cli_format("%s: level %d, %s", region, c->grid.level, option_text(options, "mode"));
    return set_files_draw(&c->files, map, title, all);
}

bool qtm_run_cover(cli_job *job)
{
    cover c = {.job = job, .mode = (pentad_qtm_mode)option_choice(job->options, "mode")};
    pentad_verification_init(&c.verdict, sizeof c.verdict);
    qtm_shape_file shapes = {0};
    if (!qtm_grid_from_options(job->options, &c.grid) || !read_region(&c, &shapes) ||
        !set_files_plan(job, &c.grid, c.shapes, &c.files) || !check_room(&c))
        return false;
    qtm_map *map = qtm_map_create(job, c.grid.options.geometry);
    if (!map) return false;

    pentad_qtm_set *all;
    if (c.shapes && c.shapes->count > 1) progress_part(0, 0.5);
    return compute(&c, PENTAD_QTM_ALL_SHAPES, &all) && verify(&c, PENTAD_QTM_ALL_SHAPES, all) &&
           set_files_start(&c.files) && cover_features(&c, all) && set_files_end(&c.files, all) &&
           (!c.shapes || write_features(&c)) && draw(&c, map, all) && report_cover(&c, all);
}
