#include "figures/raster.h"

#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/element.h"
#include "sorting.h"

enum {
    MOST_ASPECT = 10,
    COMFORTABLE_PIXELS = 512 /* A smaller image grows towards this by a whole factor. */
};

static extent extent_of(const pentad_array *frames, int64_t count, bool logarithmic)
{
    extent e = EMPTY_EXTENT;
    const int64_t *strides = frames->strides;
    for (int64_t frame = 0; frame < count; frame++)
        for (int64_t y = 0; y < frames->shape[1]; y++)
            for (int64_t x = 0; x < frames->shape[2]; x++)
                extent_add(
                    &e, element_real(frames, frame * strides[0] + y * strides[1] + x * strides[2]),
                    logarithmic);
    return e;
}

static scale value_scale(const figure *f, const pentad_array *frames, int64_t count)
{
    if (f->colors == FIGURE_CLASSES) return (scale){.low = -0.5, .high = PALETTE_LEVELS - 0.5};
    extent e = EMPTY_EXTENT;
    if (!axis_has_limits(&f->value)) e = extent_of(frames, count, f->value.logarithmic);
    if (f->colors == FIGURE_DIVERGING && !f->value.logarithmic) {
        double reach = e.least <= e.greatest ? fmax(fabs(e.least), fabs(e.greatest)) : 1;
        e = (extent){-reach, reach};
    }
    scale s = scale_for(&f->value, e, 0);
    s.whole = f->has_whole_values;
    return s;
}

/*
 * A field is singular at a conductor's corner, and scaling to that leaves the rest black. So the
 * scale ends at a percentile of the first frame's positive values, if the peak is far above it.
 */
static bool clip_peaks(picture *p)
{
    enum { PERCENTILE = 99, MOST_SAMPLES = 1 << 18 };

    const int64_t columns = p->frames.shape[2], cells = p->frames.shape[1] * columns;
    const int64_t samples = cells < MOST_SAMPLES ? cells : MOST_SAMPLES;
    double *values = cli_alloc(samples, sizeof *values);
    if (!values) return false;
    int64_t count = 0;
    for (int64_t k = 0; k < samples; k++) {
        const int64_t cell = k * 2654435761 % cells; /* A prime step keeps to no row or column. */
        const double value = element_real(&p->frames, cell / columns * p->frames.strides[1] +
                                                          cell % columns * p->frames.strides[2]);
        if (value > 0 && isfinite(value)) values[count++] = value;
    }
    sort_doubles(values, count);
    const figure_axis clipped = {.high = count ? values[count * PERCENTILE / 100] : 0};
    p->is_clipped = axis_has_limits(&clipped) && p->value.high > 1.25 * clipped.high;
    if (p->is_clipped) p->value = (scale){.high = clipped.high};
    cli_free(values);
    return true;
}

static scale edge_scale(figure_axis axis, int64_t count)
{
    axis.logarithmic = false;
    if (axis_has_limits(&axis)) return (scale){.low = axis.low, .high = axis.high};
    return (scale){.low = -0.5, .high = (double)count - 0.5, .whole = true};
}

bool picture_of(const figure *f, bool all_frames, picture *out)
{
    pentad_array frames = f->image;
    if (f->series_count > 0) return cli_fail("this result is a plot; write it as .svg");
    if (frames.rank < 2 || frames.rank > 3 || pentad_type_is_complex(frames.type) ||
        pentad_array_count(&frames) == 0)
        return cli_fail("a %s %s array cannot be drawn as an image; write it as .npy",
                        cli_shape_text(&frames), pentad_type_name(frames.type));
    if (frames.rank == 2) {
        frames = pentad_array_view(frames.data, frames.type, 3,
                                   (int64_t[]){1, frames.shape[0], frames.shape[1]});
        frames.strides[1] = f->image.strides[0];
        frames.strides[2] = f->image.strides[1];
    }
    *out = (picture){.frames = frames,
                     .x = edge_scale(f->x, frames.shape[2]),
                     .y = edge_scale(f->y, frames.shape[1]),
                     .value = value_scale(f, &frames, all_frames ? frames.shape[0] : 1),
                     .y_down = f->y_down};
    double aspect = fabs((out->x.high - out->x.low) / (out->y.high - out->y.low));
    out->aspect = fmin(fmax(aspect, 1.0 / MOST_ASPECT), MOST_ASPECT);
    if (f->is_map) {
        out->aspect = (double)frames.shape[2] / (double)frames.shape[1];
        out->x.compass = f->is_sky ? "" : "WE";
        out->y.compass = f->is_sky ? "" : "SN";
    }
    return !f->is_magnitude || axis_has_limits(&f->value) || clip_peaks(out);
}

bool raster_for(const picture *p, int longest, raster *out)
{
    double height = fmax((double)p->frames.shape[1], (double)p->frames.shape[2] / p->aspect);
    double width = height * p->aspect, side = round(fmax(width, height));
    double zoom = side > longest ? longest / side : fmax(1, floor(COMFORTABLE_PIXELS / side));
    out->width = (int)lround(width * zoom);
    out->height = (int)lround(height * zoom);
    out->levels = cli_alloc((int64_t)out->width * out->height, 1);
    return out->levels != NULL;
}

bool raster_to_colors(const raster *r, const palette *colors, pentad_array *out)
{
    if (!cli_array(PENTAD_UINT8, 3, (int64_t[]){r->height, r->width, 3}, out)) return false;
    uint8_t (*pixels)[3] = out->data;
    for (int64_t at = 0; at < (int64_t)r->width * r->height; at++)
        memcpy(pixels[at], colors->rgb[r->levels[at]], sizeof *pixels);
    return true;
}

typedef struct span {
    int64_t first, end;
} span;

static span elements_under(int64_t pixel, int64_t pixels, int64_t elements)
{
    if (elements > pixels)
        return (span){pixel * elements / pixels, (pixel + 1) * elements / pixels};
    int64_t nearest = (2 * pixel + 1) * elements / (2 * pixels);
    return (span){nearest, nearest + 1};
}

static double fraction_of_block(const picture *p, int64_t frame, span rows, span columns)
{
    const int64_t *strides = p->frames.strides;
    /* Terms are scaled before they are added, since their sum may overflow. */
    double share = 1 / ((double)(rows.end - rows.first) * (double)(columns.end - columns.first));
    double sum = 0;
    int64_t count = 0;
    for (int64_t y = rows.first; y < rows.end; y++) {
        for (int64_t x = columns.first; x < columns.end; x++) {
            double value =
                element_real(&p->frames, frame * strides[0] + y * strides[1] + x * strides[2]);
            if (isnan(value)) continue;
            if (isinf(value))
                value =
                    (value > 0) == (p->value.high > p->value.low) ? p->value.high : p->value.low;
            sum += value * share;
            count++;
        }
    }
    if (count == 0) return NAN;
    /* Values far off the scale stay finite, so that contours can be placed between them. */
    return fmin(fmax(scale_fraction(&p->value, sum / ((double)count * share)), -1e3), 1e3);
}

void picture_sample(const picture *p, int rows, int columns, float *fractions)
{
    for (int row = 0; row < rows; row++) {
        span under = elements_under(p->y_down ? row : rows - 1 - row, rows, p->frames.shape[1]);
        for (int column = 0; column < columns; column++)
            *fractions++ = (float)fraction_of_block(
                p, 0, under, elements_under(column, columns, p->frames.shape[2]));
    }
}

static uint8_t level_of_block(const picture *p, int64_t frame, span rows, span columns)
{
    double level = fraction_of_block(p, frame, rows, columns) * PALETTE_LEVELS;
    if (isnan(level)) return PALETTE_BLANK;
    return level >= PALETTE_LEVELS ? PALETTE_LEVELS - 1 : level > 0 ? (uint8_t)level : 0;
}

void raster_draw(const picture *p, int64_t frame, const raster *r)
{
    for (int row = 0; row < r->height; row++) {
        span rows = elements_under(row, r->height, p->frames.shape[1]);
        uint8_t *levels = r->levels + (int64_t)(p->y_down ? row : r->height - 1 - row) * r->width;
        for (int column = 0; column < r->width; column++)
            levels[column] = level_of_block(p, frame, rows,
                                            elements_under(column, r->width, p->frames.shape[2]));
    }
}
