#include "beamform/view.h"

#include <math.h>
#include <string.h>

#include "beamform/grids.h"
#include "job.h"

enum { X, Y, Z, NO_SLICE = -1, MOST_BINS = 2048 };

static const char letters[] = "xyz";

/* ---- The plane and its axes ---- */

static void face(view *v, int along)
{
    v->along = along;
    v->across = along == X ? Y : X;
    v->down = along == Z ? Y : Z;
}

static bool has_extent(const view *v, int axis)
{
    return v->axes[axis].last > v->axes[axis].first;
}

/* A plane is seen from the front, whichever way it lies. */
static void choose_plane(const option_values *options, view *v)
{
    static const int along_choice[] = {Y, X, Z};
    if (option_given(options, "view"))
        face(v, along_choice[option_choice(options, "view")]);
    else
        face(v, !has_extent(v, Y) ? Y : !has_extent(v, X) ? X : !has_extent(v, Z) ? Z : Y);
}

static bool choose_slice(const option_values *options, view *v)
{
    if (!option_given(options, "slice")) return true;
    const pentad_beamform_axis *axis = &v->axes[v->along];
    const double steps = (option_number(options, "slice") - axis->first) / axis_step(axis);
    if (!(steps >= -0.5 && steps < (double)axis->count - 0.5))
        return cli_fail("--slice is '%s', but %c runs from %.6gmm to %.6gmm",
                        option_text(options, "slice"), letters[v->along], 1e3 * axis->first,
                        1e3 * axis->last);
    v->slice = (int64_t)floor(steps + 0.5);
    return true;
}

static pentad_beamform_axis typed_axis(const option_values *options, const char *name)
{
    const option_range range = option_span(options, name);
    return (pentad_beamform_axis){range.first, range.last, range.count};
}

static pentad_beamform_grid raster_of(const view *v)
{
    pentad_beamform_grid raster;
    pentad_beamform_grid_init(&raster, sizeof raster);
    raster.x = v->axes[X];
    raster.z = v->axes[Z];
    return raster;
}

static bool enclose_sector(const option_values *options, view *v)
{
    v->axes[X] = typed_axis(options, "x");
    v->axes[Z] = typed_axis(options, "z");
    pentad_beamform_grid raster = raster_of(v);
    if (!cli_check(pentad_beamform_enclose_sector(v->grid, &raster), NULL)) return false;
    v->axes[X] = raster.x;
    v->axes[Z] = raster.z;
    return true;
}

/* The leader of several ranks draws while the job's own context is forming images. */
static bool begin_sector(const cli_job *job, view *v)
{
    const pentad_backend backend = (pentad_backend)option_choice(job->options, "backend");
    v->ctx = team_size() > 1 ? job_context(job, backend) : job->ctx;
    const int64_t shape[] = {1, v->grid->range.count, v->grid->azimuth.count};
    return v->ctx && enclose_sector(job->options, v) &&
           cli_array(PENTAD_FLOAT32, 3, shape, &v->values);
}

/* Square bins, a little larger than the share of the points' box that each has. */
static void enclose_points(view *v)
{
    const pentad_beamform_grid *grid = v->grid;
    double volume = 1, longest = 0;
    int dimensions = 0;
    for (int axis = X; axis <= Z; axis++) {
        pentad_beamform_axis *a = &v->axes[axis];
        *a = (pentad_beamform_axis){INFINITY, -INFINITY, 1};
        for (int64_t k = 0; k < grid->point_count; k++) {
            a->first = fmin(a->first, grid->points[3 * k + axis]);
            a->last = fmax(a->last, grid->points[3 * k + axis]);
        }
        longest = fmax(longest, a->last - a->first);
    }
    for (int axis = X; axis <= Z; axis++) {
        pentad_beamform_axis *a = &v->axes[axis];
        if (a->last - a->first > longest / MOST_BINS)
            volume *= a->last - a->first, dimensions++;
        else
            a->last = a->first;
    }
    const double share = pow(volume / (double)grid->point_count, 1 / fmax(dimensions, 1));
    const double bin = fmax(1.1 * share, longest / MOST_BINS);
    for (int axis = X; axis <= Z; axis++)
        if (has_extent(v, axis))
            v->axes[axis].count =
                (int64_t)fmax((v->axes[axis].last - v->axes[axis].first) / bin, 1) + 1;
}

bool view_begin(const cli_job *job, const source *from, view *out)
{
    const pentad_beamform_grid *grid = &from->grid;
    *out = (view){.grid = grid,
                  .counts_pixels = from->is_beamformed && !(from->states & STATES_GRID),
                  .axes = {grid->x, grid->y, grid->z},
                  .slice = NO_SLICE};
    if (grid->y.count == 0) out->axes[Y] = (pentad_beamform_axis){.count = 1};
    if (grid->kind == PENTAD_BEAMFORM_GRID_POINTS) enclose_points(out);
    if (grid->kind == PENTAD_BEAMFORM_GRID_SECTOR && !begin_sector(job, out)) return false;

    choose_plane(job->options, out);
    const bool is_volume = has_extent(out, X) && has_extent(out, Y) && has_extent(out, Z);
    if (!is_volume && (option_given(job->options, "view") || option_given(job->options, "slice")))
        return cli_fail_usage("--view and --slice are for volumes, and this grid is flat");

    const int64_t sides[] = {out->axes[out->down].count, out->axes[out->across].count};
    if (grid->kind == PENTAD_BEAMFORM_GRID_POINTS) {
        out->bins = cli_alloc(sides[0] * sides[1], sizeof *out->bins);
        if (!out->bins) return false;
    }
    return choose_slice(job->options, out) && cli_array(PENTAD_FLOAT32, 2, sides, &out->picture);
}

/* ---- Drawing ---- */

/* Pixels of one map, from its `first`. */
typedef struct stretch {
    const float *values;
    int64_t first, count;
    bool is_complex, takes_magnitudes;
} stretch;

static float value_at(const stretch *s, int64_t k)
{
    return s->is_complex         ? hypotf(s->values[2 * k], s->values[2 * k + 1])
           : s->takes_magnitudes ? fabsf(s->values[k])
                                 : s->values[k];
}

static void keep_values(const view *v, const stretch *s)
{
    float *to = (float *)v->values.data + s->first;
    for (int64_t k = 0; k < s->count; k++) to[k] = value_at(s, k);
}

static bool convert_sector(const view *v)
{
    const pentad_beamform_grid raster = raster_of(v);
    const pentad_array converted = pentad_array_view(
        v->picture.data, PENTAD_FLOAT32, 3, (int64_t[]){1, raster.z.count, raster.x.count});
    return cli_check(
        pentad_beamform_scan_convert(v->ctx, &v->values, v->grid, &raster, NAN, &converted), NULL);
}

/* A pixel of the picture keeps the strongest of the values that land on it. */
static void land(const view *v, const int64_t at[3], float value)
{
    if (v->slice != NO_SLICE && at[v->along] != v->slice) return;
    float *pixel = (float *)v->picture.data + at[v->down] * v->picture.shape[1] + at[v->across];
    if (isnan(*pixel) || fabsf(value) > fabsf(*pixel)) *pixel = value;
}

static void project_box(const view *v, const stretch *s)
{
    const int64_t columns = v->axes[X].count, lines = v->axes[Y].count;
    int64_t at[3] = {s->first % columns, s->first / columns % lines, s->first / columns / lines};
    for (int64_t k = 0; k < s->count; k++) {
        land(v, at, value_at(s, k));
        if (++at[X] == columns) at[X] = 0, at[Y]++;
        if (at[Y] == lines) at[Y] = 0, at[Z]++;
    }
}

static void project_points(const view *v, const stretch *s)
{
    const double *point = v->grid->points + 3 * s->first;
    for (int64_t k = 0; k < s->count; k++, point += 3) {
        int64_t at[3] = {0};
        for (int axis = X; axis <= Z; axis++)
            if (has_extent(v, axis))
                at[axis] = llround((point[axis] - v->axes[axis].first) / axis_step(&v->axes[axis]));
        land(v, at, value_at(s, k));
    }
}

/* The nearest of the bins within reach that is not empty, or NaN. */
static float nearest_bin(const view *v, int64_t row, int64_t column)
{
    enum { REACH = 2 };

    const int64_t rows = v->picture.shape[0], columns = v->picture.shape[1];
    float value = NAN;
    int64_t least = INT64_MAX;
    for (int64_t r = row - REACH; r <= row + REACH; r++)
        for (int64_t c = column - REACH; c <= column + REACH; c++) {
            const int64_t square = (r - row) * (r - row) + (c - column) * (c - column);
            if (r < 0 || r >= rows || c < 0 || c >= columns || square >= least ||
                isnan(v->bins[r * columns + c]))
                continue;
            least = square;
            value = v->bins[r * columns + c];
        }
    return value;
}

/* Points are never spread as evenly as bins, and a blank among them would pass for an echo. */
static void close_gaps(const view *v)
{
    float *pixel = v->picture.data;
    memcpy(v->bins, pixel, (size_t)pentad_array_count(&v->picture) * sizeof *pixel);
    for (int64_t row = 0; row < v->picture.shape[0]; row++)
        for (int64_t column = 0; column < v->picture.shape[1]; column++, pixel++)
            if (isnan(*pixel)) *pixel = nearest_bin(v, row, column);
}

static void blank(const view *v)
{
    float *pixels = v->picture.data;
    for (int64_t k = 0, count = pentad_array_count(&v->picture); k < count; k++) pixels[k] = NAN;
}

bool view_draw(view *v, pentad_array *run, bool takes_magnitudes)
{
    const int64_t map_pixels = grid_pixels(v->grid);
    const pentad_array taken = pixel_run_take(run, v->drawn, map_pixels);
    const stretch s = {taken.data, v->drawn % map_pixels, taken.shape[0],
                       pentad_type_is_complex(taken.type), takes_magnitudes};
    v->drawn += s.count;
    if (v->grid->kind == PENTAD_BEAMFORM_GRID_SECTOR) {
        keep_values(v, &s);
        return !view_is_whole(v) || convert_sector(v);
    }
    if (s.first == 0) blank(v);
    if (v->grid->kind == PENTAD_BEAMFORM_GRID_CARTESIAN) {
        project_box(v, &s);
    } else {
        project_points(v, &s);
        if (view_is_whole(v)) close_gaps(v);
    }
    return true;
}

bool view_is_whole(const view *v)
{
    return v->drawn % grid_pixels(v->grid) == 0;
}

double view_peak(const view *v)
{
    const float *pixels = v->picture.data;
    float peak = 0;
    for (int64_t k = 0, count = pentad_array_count(&v->picture); k < count; k++)
        if (fabsf(pixels[k]) > peak) peak = fabsf(pixels[k]);
    return peak;
}

/* ---- The figure ---- */

/* It runs to the outer edges of its pixels. A lone pixel is a tenth of a mm wide. */
static figure_axis figure_axis_of(const view *v, int axis)
{
    static const char *const names[] = {"x", "y", "depth"};
    const pentad_beamform_axis *a = &v->axes[axis];
    if (v->counts_pixels) return (figure_axis){.label = cli_format("%s (pixels)", names[axis])};
    const double margin = (has_extent(v, axis) ? axis_step(a) : 1e-4) / 2;
    return (figure_axis){cli_format("%s (mm)", names[axis]), 1e3 * (a->first - margin),
                         1e3 * (a->last + margin), false};
}

static const char *title_of(const view *v, const char *title)
{
    const char along = letters[v->along];
    if (v->slice == NO_SLICE)
        return has_extent(v, v->along) ? cli_format("%s, strongest along %c", title, along) : title;
    const double position = axis_position(&v->axes[v->along], v->slice);
    return v->counts_pixels ? cli_format("%s, at %c = %g", title, along, position)
                            : cli_format("%s, at %c = %.2f mm", title, along, 1e3 * position);
}

void view_to_levels(const view *v, const map_style *style, double peak)
{
    if (style->decibels == 0) return;
    float *pixels = v->picture.data;

    /* fmaxf() also turns the NaN of a silent image into black. */
    for (int64_t k = 0, count = pentad_array_count(&v->picture); k < count; k++)
        if (!isnan(pixels[k]))
            pixels[k] = fmaxf((float)style->decibels * log10f(pixels[k] / (float)peak),
                              (float)-style->range);
}

figure view_figure(const view *v, const map_style *style, double peak)
{
    const double limit = style->range > 0 ? style->range : peak > 0 ? peak : 1;
    return (figure){.title = title_of(v, style->title),
                    .x = figure_axis_of(v, v->across),
                    .y = figure_axis_of(v, v->down),
                    .image = v->picture,
                    .value = {style->label, -limit, style->decibels != 0 ? 0 : limit, false},
                    .colors = style->colors,
                    .y_down = v->down == Z};
}
