/* The strips or tiles of one page. */
#include "formats/images/tiff_reader.h"

#ifdef PENTAD_HAVE_TIFF
#include <string.h>

#include "arena.h"
#include "error.h"

/* A strip or a tile, of all samples or of one. */
typedef struct block {
    uint32_t index;
    int64_t top, left, sample;
    int64_t width, height, samples;
} block;

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static bool decode(const tiff_reader *r, const block *b, void *to, int64_t bytes)
{
    const tmsize_t got = TIFFIsTiled(r->tiff) ? TIFFReadEncodedTile(r->tiff, b->index, to, bytes)
                                              : TIFFReadEncodedStrip(r->tiff, b->index, to, bytes);
    return got == bytes && !tiff_fault();
}

/* GDAL may leave out blocks that hold nothing but the nodata value, or zero. */
static bool is_left_out(const tiff_reader *r, const block *b)
{
    return r->out->image.georeference && TIFFGetStrileOffset(r->tiff, b->index) == 0 &&
           TIFFGetStrileByteCount(r->tiff, b->index) == 0;
}

static bool fill_with_nodata(const tiff_reader *r, void *samples, int64_t count)
{
    const image_data *image = &r->out->image;
    const double nodata = image->has_nodata ? image->nodata : 0;
    const int64_t whole = nodata > -0x1p63 && nodata < 0x1p63 ? (int64_t)nodata : 0;
    pentad_array same = pentad_type_is_integer(r->type)
                            ? pentad_vector(&whole, PENTAD_INT64, count)
                            : pentad_vector(&nodata, PENTAD_FLOAT64, count);
    same.strides[0] = 0;
    if (!cli_array_as(&same, r->type, &same)) return false;
    memcpy(samples, same.data, (size_t)count * pentad_type_size(r->type));
    return true;
}

static bool read_block(const tiff_reader *r, const block *b, int64_t page)
{
    const page_format *f = &r->format;
    const int64_t size = (int64_t)pentad_type_size(r->type), pixel_bytes = f->samples * size;
    const int64_t rows = least(b->height, f->height - b->top);
    const int64_t columns = least(b->width, f->width - b->left);
    const int64_t row_samples = b->width * b->samples, pitch = (row_samples * f->bits + 7) / 8;
    const int64_t bytes = pitch * (TIFFIsTiled(r->tiff) ? b->height : rows);
    uint8_t *corner = (uint8_t *)r->out->image.pixels.data + b->sample * size +
                      ((page * f->height + b->top) * f->width + b->left) * pixel_bytes;

    const bool is_absent = is_left_out(r, b), is_packed = f->bits != 8 * size;
    if (!is_absent && !is_packed && b->samples == f->samples && !TIFFIsTiled(r->tiff))
        return decode(r, b, corner, bytes) || tiff_damaged(r, page);

    uint8_t *decoded = cli_alloc(bytes, 1), *opened = cli_alloc(row_samples, (size_t)size);
    if (!decoded || !opened) return false;
    if (is_absent && !fill_with_nodata(r, opened, row_samples)) return false;
    if (!is_absent && !decode(r, b, decoded, bytes)) return tiff_damaged(r, page);
    for (int64_t row = 0; row < rows; row++) {
        const uint8_t *from = is_absent || is_packed ? opened : decoded + row * pitch;
        uint8_t *to = corner + row * f->width * pixel_bytes;
        if (is_packed && !is_absent)
            unpack_samples(decoded + row * pitch, f->bits, row_samples, opened);
        if (b->samples == f->samples)
            memcpy(to, from, (size_t)(columns * pixel_bytes));
        else
            for (int64_t x = 0; x < columns; x++)
                memcpy(to + x * pixel_bytes, from + x * size, (size_t)size);
    }
    return true;
}

bool tiff_read_pixels(const tiff_reader *r, int64_t page)
{
    const page_format *f = &r->format;
    const bool is_planar = short_tag(r->tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    block b = {.width = f->width,
               .height = least(long_tag(r->tiff, TIFFTAG_ROWSPERSTRIP, f->height), f->height),
               .samples = is_planar ? 1 : f->samples};
    if (TIFFIsTiled(r->tiff)) {
        b.width = long_tag(r->tiff, TIFFTAG_TILEWIDTH, 0);
        b.height = long_tag(r->tiff, TIFFTAG_TILELENGTH, 0);
    }
    /* A tile may overhang a small page, but not without limit. */
    const double area = (double)b.width * (double)b.height;
    if (area == 0 || area > 4.0 * f->width * f->height + 0x1p24)
        return cli_fail(
            "%s: the TIFF's strips or tiles have an impossible size; copy the file again",
            r->file->name);

    for (b.sample = 0; b.sample < f->samples; b.sample += b.samples) {
        for (b.top = 0; b.top < f->height; b.top += b.height) {
            for (b.left = 0; b.left < f->width; b.left += b.width, b.index++) {
                const cli_arena_mark mark = cli_mark();
                if (!read_block(r, &b, page)) return false;
                cli_release_to(mark);
            }
        }
    }
    return true;
}

#endif
