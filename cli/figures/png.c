#include <png.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "figures/contours.h"
#include "figures/marks.h"
#include "figures/plot_frame.h"
#include "formats/image.h"

enum { LONGEST_SIDE = 8192 };

bool raster_to_png(const raster *r, const palette *colors, uint8_t **bytes, size_t *size)
{
    uint8_t rgba[PALETTE_SIZE][4];
    for (int level = 0; level < PALETTE_SIZE; level++) {
        memcpy(rgba[level], colors->rgb[level], sizeof colors->rgb[level]);
        rgba[level][3] = level == PALETTE_BLANK && !colors->has_solid_blank ? 0 : 255;
    }
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)r->width,
                       .height = (png_uint_32)r->height,
                       .format = PNG_FORMAT_RGBA_COLORMAP,
                       .colormap_entries = PALETTE_SIZE};
    *size = PNG_IMAGE_PNG_SIZE_MAX(image);
    *bytes = cli_alloc((int64_t)*size, 1);
    if (!*bytes) return false;
    return png_image_write_to_memory(&image, *bytes, size, 0, r->levels, 0, rgba) ||
           cli_fail("cannot encode a PNG: %s", image.message);
}

static bool write_plain(FILE *stream, const raster *r, const palette *colors)
{
    uint8_t *bytes;
    size_t size;
    if (!raster_to_png(r, colors, &bytes, &size)) return false;
    fwrite(bytes, 1, size, stream);
    return true;
}

/* Smooth lines need more colours than a palette holds. */
static bool write_with_contours(FILE *stream, const picture *p, const raster *r,
                                const palette *colors)
{
    contour_set lines;
    image_data painted = {.channels = 3};
    return contours_trace(p, colors, r->width, r->height, &lines) &&
           contours_paint(&lines, r, colors, &painted.pixels) && image_write_png(stream, &painted);
}

static bool write_map(FILE *stream, const figure *f, const picture *p, const raster *r,
                      const palette *colors)
{
    image_data painted = {.channels = 3};
    return raster_to_colors(r, colors, &painted.pixels) && marks_paint(f, p, &painted.pixels) &&
           image_write_png(stream, &painted);
}

bool figure_write_png(FILE *stream, const figure *f)
{
    if (f->series_count > 0) return plot_write_png(stream, f);
    const cli_arena_mark mark = cli_mark();
    const palette colors = palette_for(f);
    picture p;
    raster r;
    if (!picture_of(f, false, &p) || !raster_for(&p, LONGEST_SIDE, &r)) return false;
    raster_draw(&p, 0, &r);
    const bool ok = f->is_map     ? write_map(stream, f, &p, &r, &colors)
                    : f->contours ? write_with_contours(stream, &p, &r, &colors)
                                  : write_plain(stream, &r, &colors);
    cli_release_to(mark);
    return ok;
}
