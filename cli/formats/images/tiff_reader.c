/* A TIFF's pages as one array. */
#include "formats/images/tiff.h"

#ifdef PENTAD_HAVE_TIFF
#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "report.h"

/* What all pages must agree on. */
typedef struct page_format {
    uint32_t width, height;
    uint16_t bits, samples, sample_format, photometric;
} page_format;

typedef struct reader {
    const input_file *file;
    TIFF *tiff;
    page_format format;
    pentad_type type;
    stored_image *out;
} reader;

static bool damaged(const reader *r, int64_t page)
{
    return cli_fail("%s: the TIFF is truncated or damaged at page %" PRId64
                    " (%s); copy the file again",
                    r->file->name, page, tiff_fault() ? tiff_fault() : "it ends too soon");
}

static uint16_t short_tag(TIFF *tiff, uint32_t tag, uint16_t otherwise)
{
    uint16_t value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t otherwise)
{
    uint32_t value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

/* ---- Directories ---- */

static page_format format_of_page(TIFF *tiff)
{
    page_format f = {.width = long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0),
                     .height = long_tag(tiff, TIFFTAG_IMAGELENGTH, 0),
                     .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1),
                     .samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
                     .sample_format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
                     .photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)};
    if (f.sample_format == SAMPLEFORMAT_VOID) f.sample_format = SAMPLEFORMAT_UINT;
    if (f.photometric == PHOTOMETRIC_YCBCR &&
        short_tag(tiff, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
        short_tag(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_CONTIG) {
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        f.photometric = PHOTOMETRIC_RGB;
    }
    return f;
}

static pentad_type type_of(const page_format *f)
{
    static const pentad_type types[][3] = {{PENTAD_UINT8, PENTAD_INT8, PENTAD_TYPE_AUTO},
                                           {PENTAD_UINT16, PENTAD_INT16, PENTAD_FLOAT16},
                                           {PENTAD_UINT32, PENTAD_INT32, PENTAD_FLOAT32},
                                           {PENTAD_UINT64, PENTAD_INT64, PENTAD_FLOAT64}};
    if (f->sample_format < SAMPLEFORMAT_UINT || f->sample_format > SAMPLEFORMAT_IEEEFP)
        return PENTAD_TYPE_AUTO;
    for (int k = 0; k < 4; k++)
        if (f->bits == 8 << k) return types[k][f->sample_format - SAMPLEFORMAT_UINT];
    if (f->sample_format != SAMPLEFORMAT_UINT || f->bits == 0 || f->bits > 16)
        return PENTAD_TYPE_AUTO;
    return f->bits < 8 ? PENTAD_UINT8 : PENTAD_UINT16;
}

static bool has_alpha(TIFF *tiff)
{
    uint16_t count, *kinds;
    return TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) && count > 0 &&
           kinds[count - 1] != EXTRASAMPLE_UNSPECIFIED;
}

static bool check_format(const reader *r)
{
    const page_format *f = &r->format;
    const char *name = r->file->name;
    if (r->type == PENTAD_TYPE_AUTO)
        return cli_fail("%s: its samples, of %d bits in TIFF's format %d, are not read; save it as "
                        "integers or float32",
                        name, f->bits, f->sample_format);
    if (f->photometric > PHOTOMETRIC_PALETTE)
        return cli_fail(
            "%s: its colour space, TIFF's number %d, is not read; save it as grey or RGB", name,
            f->photometric);
    const bool has_channels =
        f->photometric == PHOTOMETRIC_RGB
            ? f->samples == 3 || f->samples == 4
            : f->samples == 2 && has_alpha(r->tiff) && f->photometric != PHOTOMETRIC_PALETTE;
    if (f->samples != 1 && !has_channels)
        return cli_fail("%s: has %d bands; save the one that you want", name, f->samples);
    if (long_tag(r->tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return cli_fail("%s: has a volume in each page; save it with a page for each slice", name);
    const uint16_t compression = short_tag(r->tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    return TIFFIsCODECConfigured(compression) ||
           cli_fail("%s: libtiff lacks its compression, number %d; save it with deflate or LZW",
                    name, compression);
}

static const char *describe(const page_format *f)
{
    static const char *const spaces[] = {"inverted grey", "grey", "RGB", "palette",
                                         "other colours"};
    return cli_format("%" PRIu32 " wide and %" PRIu32 " high, %s of %d bits, %s", f->width,
                      f->height, cli_counted(f->samples, "sample"), f->bits,
                      spaces[f->photometric < 4 ? f->photometric : 4]);
}

/* Thumbnails, a map's overviews and masks have directories too. */
static bool is_page(TIFF *tiff)
{
    return !(long_tag(tiff, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

/* Lists where each page's directory lies. A broken chain is an error, not a shorter stack. */
static bool find_pages(const reader *r, uint64_t **offsets, int64_t *count)
{
    *offsets = NULL, *count = 0;
    for (;;) {
        if (is_page(r->tiff)) {
            if ((*count & (*count - 1)) == 0) {
                *offsets = cli_resize(*offsets, 2 * *count + 1, sizeof **offsets);
                if (!*offsets) return false;
            }
            (*offsets)[(*count)++] = TIFFCurrentDirOffset(r->tiff);
        }
        if (TIFFLastDirectory(r->tiff)) break;
        if (!TIFFReadDirectory(r->tiff)) return damaged(r, *count);
    }
    return *count > 0 || cli_fail("%s: holds only thumbnails or masks", r->file->name);
}

static bool read_palette(const reader *r, int64_t page)
{
    uint16_t *levels[3];
    if (r->format.sample_format != SAMPLEFORMAT_UINT || r->format.bits > 16 ||
        !TIFFGetField(r->tiff, TIFFTAG_COLORMAP, &levels[0], &levels[1], &levels[2]))
        return cli_fail("%s: the TIFF's palette is damaged; copy the file again", r->file->name);
    const int size = 1 << r->format.bits;
    uint8_t (*palette)[4] = cli_alloc(size, sizeof *palette);
    if (!palette) return false;

    /* Levels should have 16 bits, but some programs write 8. */
    int shift = 0;
    for (int k = 0; k < 3 * size; k++)
        if (levels[k % 3][k / 3] > 255) shift = 8;
    for (int k = 0; k < 4 * size; k++)
        palette[k / 4][k % 4] = (uint8_t)(k % 4 == 3 ? 255 : levels[k % 4][k / 4] >> shift);
    if (page == 0) {
        r->out->palette = palette;
        r->out->palette_size = size;
        return true;
    }
    const bool is_same = memcmp(palette, r->out->palette, (size_t)size * sizeof *palette) == 0;
    cli_free(palette);
    return is_same || cli_fail("%s: page %" PRId64 " has another palette than page 0, so their "
                               "indices differ in meaning; save it in grey levels",
                               r->file->name, page);
}

/* ---- Pixels ---- */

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

static bool decode(const reader *r, const block *b, void *to, int64_t bytes)
{
    const tmsize_t got = TIFFIsTiled(r->tiff) ? TIFFReadEncodedTile(r->tiff, b->index, to, bytes)
                                              : TIFFReadEncodedStrip(r->tiff, b->index, to, bytes);
    return got == bytes && !tiff_fault();
}

/* GDAL may leave out blocks that hold nothing but the nodata value, or zero. */
static bool is_left_out(const reader *r, const block *b)
{
    return r->out->image.georeference && TIFFGetStrileOffset(r->tiff, b->index) == 0 &&
           TIFFGetStrileByteCount(r->tiff, b->index) == 0;
}

static bool fill_with_nodata(const reader *r, void *samples, int64_t count)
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

static bool read_block(const reader *r, const block *b, int64_t page)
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
        return decode(r, b, corner, bytes) || damaged(r, page);

    uint8_t *decoded = cli_alloc(bytes, 1), *opened = cli_alloc(row_samples, (size_t)size);
    if (!decoded || !opened) return false;
    if (is_absent && !fill_with_nodata(r, opened, row_samples)) return false;
    if (!is_absent && !decode(r, b, decoded, bytes)) return damaged(r, page);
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

static bool read_page(const reader *r, int64_t page)
{
    const page_format *f = &r->format, own = format_of_page(r->tiff);
    if (memcmp(&own, f, sizeof own) != 0)
        return cli_fail("%s: page %" PRId64 " (%s) differs in size or type from page 0 (%s); a "
                        "volume's pages must be alike",
                        r->file->name, page, describe(&own), describe(f));
    if (f->photometric == PHOTOMETRIC_PALETTE && !read_palette(r, page)) return false;

    const bool is_planar = short_tag(r->tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    block b = {.width = f->width,
               .height = least(long_tag(r->tiff, TIFFTAG_ROWSPERSTRIP, f->height), f->height),
               .samples = is_planar ? 1 : f->samples};
    if (TIFFIsTiled(r->tiff)) {
        b.width = long_tag(r->tiff, TIFFTAG_TILEWIDTH, 0);
        b.height = long_tag(r->tiff, TIFFTAG_TILELENGTH, 0);
    }
    const double block_bits = (double)b.width * (double)b.height * (double)b.samples * f->bits;
    if (block_bits == 0 || block_bits > 4 * (double)pentad_host_memory())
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

/* ---- Stacks ---- */

/* ImageJ gives a stack of more than 4 GB one directory, with all its pages after the first. */
static bool is_one_block(const reader *r, raw_layout *layout)
{
    const page_format *f = &r->format;
    *layout = (raw_layout){.rank = 3,
                           .shape = {2, f->height, f->width},
                           .type = r->type,
                           .is_big_endian = TIFFIsBigEndian(r->tiff),
                           .offset = (int64_t)(TIFFGetStrileOffset(r->tiff, 0) & INT64_MAX)};
    const int64_t two_pages = raw_size(layout, f->samples);
    return short_tag(r->tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE &&
           !TIFFIsTiled(r->tiff) && f->bits == 8 * pentad_type_size(r->type) &&
           (f->samples == 1 ||
            short_tag(r->tiff, TIFFTAG_PLANARCONFIG, 0) != PLANARCONFIG_SEPARATE) &&
           two_pages > 0 && two_pages <= (int64_t)r->file->size - layout->offset;
}

static bool read_one_block(const reader *r, raw_layout layout, int64_t pages)
{
    layout.shape[0] = pages;
    const int64_t needed = raw_size(&layout, r->format.samples);
    input_file voxels = *r->file;
    if (needed > 0 && needed < (int64_t)voxels.size - layout.offset)
        voxels.size = (size_t)(layout.offset + needed);
    return (r->format.photometric != PHOTOMETRIC_PALETTE || read_palette(r, 0)) &&
           raw_read(&voxels, &layout, r->format.samples, r->out);
}

static bool read_stack(reader *r)
{
    const char *name = r->file->name;
    uint64_t *offsets;
    int64_t pages;
    if (!find_pages(r, &offsets, &pages)) return false;
    if (!TIFFSetSubDirectory(r->tiff, offsets[0])) return damaged(r, 0);
    const page_format *f = &r->format;
    r->format = format_of_page(r->tiff);
    r->type = type_of(f);
    if (!check_format(r) || !tiff_read_tags(r->tiff, &r->out->image)) return false;
    r->out->bits = f->bits % 8 ? f->bits : 0;
    r->out->zero_is_white = f->photometric == PHOTOMETRIC_MINISWHITE;
    if (short_tag(r->tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) != ORIENTATION_TOPLEFT)
        report_note("%s asks to be shown turned or mirrored; it is taken as it is stored", name);

    const tiff_stack stack =
        tiff_described_stack(r->tiff, (double)f->width * f->height * f->samples);
    raw_layout layout;
    const bool in_one_block =
        pages == 1 && stack.pages > 1 && stack.is_one_block && is_one_block(r, &layout);
    if (stack.axes > 1 && (pages > 1 || in_one_block))
        return cli_fail("%s: is a hyperstack, whose pages run through channels or times as well as "
                        "depth; save one channel at one time",
                        name);
    if (in_one_block) return read_one_block(r, layout, stack.pages);
    if (stack.pages > pages)
        report_note("%s has %s, though its description speaks of %" PRId64, name,
                    cli_counted(pages, "page"), stack.pages);

    if (!image_allocate(&r->out->image, r->type, pages, f->height, f->width, f->samples))
        return false;
    for (int64_t page = 0; page < pages; page++) {
        if (page > 0 && !TIFFSetSubDirectory(r->tiff, offsets[page])) return damaged(r, page);
        tiff_forget_fault();
        if (!read_page(r, page)) return false;
        if (page % 16 == 15) input_release_pages(r->file);
    }
    return true;
}

bool tiff_read(const input_file *file, stored_image *out)
{
    reader r = {.file = file, .tiff = tiff_open_file(file), .out = out};
    if (!r.tiff) return damaged(&r, 0);
    const bool ok = read_stack(&r);
    TIFFClose(r.tiff);
    return ok;
}

#endif
