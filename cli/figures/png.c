#include <png.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "figures/raster.h"

enum { LONGEST_SIDE = 8192 };

bool raster_to_png(const raster *r, figure_colors colors, uint8_t **bytes, size_t *size)
{
    palette p = palette_of(colors);
    uint8_t rgba[PALETTE_SIZE][4];
    for (int level = 0; level < PALETTE_SIZE; level++) {
        memcpy(rgba[level], p.rgb[level], sizeof p.rgb[level]);
        rgba[level][3] = level == PALETTE_BLANK ? 0 : 255;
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

bool figure_write_png(FILE *stream, const figure *f)
{
    picture p;
    raster r;
    uint8_t *bytes;
    size_t size;
    if (!picture_of(f, false, &p) || !raster_for(&p, LONGEST_SIDE, &r)) return false;
    raster_draw(&p, 0, &r);
    if (!raster_to_png(&r, f->colors, &bytes, &size)) return false;
    fwrite(bytes, 1, size, stream);
    cli_free(bytes);
    cli_free(r.levels);
    return true;
}
