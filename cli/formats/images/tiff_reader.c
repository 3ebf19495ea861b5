/* A TIFF's pages as one array. */
#include "formats/images/tiff_reader.h"

#ifdef PENTAD_HAVE_TIFF
#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "report.h"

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

/* A false width or height shows here, before memory is spent on it. */
static bool page_fits_file(const tiff_reader *r, uint16_t compression)
{
    const page_format *f = &r->format;
    const double bytes = (double)f->width * f->height * f->samples * f->bits / 8;
    if (r->out->image.georeference) return true; /* It may be sparse. */
    switch (compression) {
    case COMPRESSION_NONE: return bytes <= (double)r->file->size;
    case COMPRESSION_LZW:
    case COMPRESSION_PACKBITS:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return bytes <= 4096 * (double)r->file->size;
    default: return true;
    }
}

/* A file does not say whether those that can be exact were, so they only get a note. */
static bool check_lossless(const tiff_reader *r, int64_t page)
{
    enum { DNG_JPEG = 34892, LERC = 34887, WEBP = 50001, JPEG_XL = 50002 };

    static const struct {
        const char *name;
        uint16_t compression;
        bool can_be_exact;
    } lossy[] = {{"JPEG", COMPRESSION_JPEG, false},
                 {"JPEG", COMPRESSION_OJPEG, false},
                 {"JPEG", DNG_JPEG, false},
                 {"PixarLog", COMPRESSION_PIXARLOG, false},
                 {"SGILog", COMPRESSION_SGILOG, false},
                 {"SGILog", COMPRESSION_SGILOG24, false},
                 {"LERC", LERC, true},
                 {"WebP", WEBP, true},
                 {"JPEG XL", JPEG_XL, true}};

    const uint16_t compression = short_tag(r->tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    for (size_t k = 0; k < sizeof lossy / sizeof *lossy; k++) {
        if (lossy[k].compression != compression) continue;
        if (!lossy[k].can_be_exact)
            return cli_fail("%s: is compressed with %s, which changes values; save the original "
                            "with deflate or LZW",
                            r->file->name, lossy[k].name);
        if (page == 0)
            report_note("%s is compressed with %s, which changes values unless it was set to be "
                        "lossless",
                        r->file->name, lossy[k].name);
    }
    return true;
}

static bool check_format(const tiff_reader *r)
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
    if ((f->samples != 1 || f->photometric == PHOTOMETRIC_RGB) && !has_channels)
        return cli_fail("%s: has %d bands; save the one that you want", name, f->samples);
    if (long_tag(r->tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return cli_fail("%s: has a volume in each page; save it with a page for each slice", name);
    const uint16_t compression = short_tag(r->tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (!page_fits_file(r, compression))
        return cli_fail("%s: the TIFF is too short for a page %" PRIu32 " wide and %" PRIu32
                        " high; it is truncated or damaged",
                        name, f->width, f->height);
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

static bool is_mask(TIFF *tiff)
{
    return (long_tag(tiff, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) ==
           FILETYPE_MASK;
}

/* libtiff takes a directory whose link to the next is cut off for the last. */
static bool directory_is_whole(const tiff_reader *r)
{
    const bool is_big = TIFFIsBigTIFF(r->tiff);
    const uint64_t at = TIFFCurrentDirOffset(r->tiff), count_bytes = is_big ? 8 : 2;
    uint64_t entries = 0;
    for (uint64_t k = 0; k < count_bytes; k++)
        entries = entries << 8 |
                  r->file->bytes[at + (TIFFIsBigEndian(r->tiff) ? k : count_bytes - 1 - k)];
    return at + count_bytes + (is_big ? 20 * entries + 8 : 12 * entries + 4) <= r->file->size;
}

/*
 * Lists where each page's directory lies, and a mask's (else 0). A broken chain is an error, not a
 * shorter stack.
 */
static bool find_pages(const tiff_reader *r, uint64_t **offsets, int64_t *count, uint64_t *mask)
{
    *offsets = NULL, *count = 0, *mask = 0;
    for (;;) {
        if (!directory_is_whole(r)) return tiff_damaged(r, *count);
        if (is_page(r->tiff)) {
            if (!check_lossless(r, *count)) return false;
            if ((*count & (*count - 1)) == 0) {
                *offsets = cli_resize(*offsets, 2 * *count + 1, sizeof **offsets);
                if (!*offsets) return false;
            }
            (*offsets)[(*count)++] = TIFFCurrentDirOffset(r->tiff);
        }
        if (is_mask(r->tiff)) *mask = TIFFCurrentDirOffset(r->tiff);
        if (TIFFLastDirectory(r->tiff)) break;
        if (!TIFFReadDirectory(r->tiff)) return tiff_damaged(r, *count);
    }
    return *offsets || cli_fail("%s: holds only thumbnails or masks", r->file->name);
}

static bool read_palette(const tiff_reader *r, int64_t page)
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

static bool read_page(const tiff_reader *r, int64_t page)
{
    const page_format *f = &r->format, own = format_of_page(r->tiff);
    if (memcmp(&own, f, sizeof own) != 0)
        return cli_fail("%s: page %" PRId64 " (%s) differs in size or type from page 0 (%s); a "
                        "volume's pages must be alike",
                        r->file->name, page, describe(&own), describe(f));
    if (f->photometric == PHOTOMETRIC_PALETTE && !read_palette(r, page)) return false;
    return tiff_read_pixels(r, page);
}

/* GDAL may mark missing cells by zeros in a mask, in place of a nodata value. */
static bool read_mask(const tiff_reader *r, uint64_t offset, int64_t pages)
{
    if (pages > 1) {
        report_note("%s has masks, which are not applied to a stack", r->file->name);
        return true;
    }
    if (!TIFFSetSubDirectory(r->tiff, offset)) return tiff_damaged(r, 0);
    stored_image mask = {
        .image = {.name = r->file->name, .georeference = r->out->image.georeference}};
    tiff_reader own = {
        .file = r->file, .tiff = r->tiff, .out = &mask, .format = format_of_page(r->tiff)};
    own.type = type_of(&own.format);
    const page_format *f = &own.format;
    if (own.type != PENTAD_UINT8 || f->samples != 1 || f->width != r->format.width ||
        f->height != r->format.height) {
        report_note("%s has a mask of another size or kind, which is not applied", r->file->name);
        return true;
    }
    tiff_forget_fault();
    if (!image_allocate(&mask.image, PENTAD_UINT8, 1, f->height, f->width, 1) ||
        !tiff_read_pixels(&own, 0))
        return false;
    uint8_t *flags = mask.image.pixels.data;
    for (int64_t k = 0; k < (int64_t)f->width * f->height; k++) flags[k] = !flags[k];
    r->out->image.is_absent = flags;
    return true;
}

/* ---- Stacks ---- */

/*
 * ImageJ gives a stack of more than 4 GB one directory, with all its pages after it. A page split
 * off a stack keeps the stack's description too, but no more pixels follow it.
 */
static bool is_one_block(const tiff_reader *r, raw_layout *layout)
{
    const page_format *f = &r->format;
    *layout = (raw_layout){.rank = 3,
                           .shape = {1, f->height, f->width},
                           .type = r->type,
                           .is_big_endian = TIFFIsBigEndian(r->tiff),
                           .offset = (int64_t)(TIFFGetStrileOffset(r->tiff, 0) & INT64_MAX)};
    const int64_t page_bytes = raw_size(layout, f->samples);
    return short_tag(r->tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE &&
           !TIFFIsTiled(r->tiff) && f->bits == 8 * pentad_type_size(r->type) &&
           (f->samples == 1 ||
            short_tag(r->tiff, TIFFTAG_PLANARCONFIG, 0) != PLANARCONFIG_SEPARATE) &&
           TIFFCurrentDirOffset(r->tiff) < (uint64_t)layout->offset && page_bytes > 0 &&
           page_bytes < (int64_t)r->file->size - layout->offset - 1;
}

static bool read_one_block(const tiff_reader *r, raw_layout layout, int64_t pages)
{
    layout.shape[0] = pages;
    const int64_t needed = raw_size(&layout, r->format.samples);
    input_file voxels = *r->file;
    if (needed > 0 && needed < (int64_t)voxels.size - layout.offset)
        voxels.size = (size_t)(layout.offset + needed);
    return (r->format.photometric != PHOTOMETRIC_PALETTE || read_palette(r, 0)) &&
           raw_read(&voxels, &layout, r->format.samples, r->out);
}

static bool read_stack(tiff_reader *r)
{
    const char *name = r->file->name;
    uint64_t *offsets, mask;
    int64_t pages;
    if (!find_pages(r, &offsets, &pages, &mask)) return false;
    if (!TIFFSetSubDirectory(r->tiff, offsets[0])) return tiff_damaged(r, 0);
    const page_format *f = &r->format;
    r->format = format_of_page(r->tiff);
    r->type = type_of(f);
    if (!tiff_read_tags(r->tiff, &r->out->image) || !check_format(r)) return false;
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
        if (page > 0 && !TIFFSetSubDirectory(r->tiff, offsets[page])) return tiff_damaged(r, page);
        tiff_forget_fault();
        if (!read_page(r, page)) return false;
        if (page % 16 == 15) input_release_pages(r->file);
    }
    return !mask || read_mask(r, mask, pages);
}

bool tiff_read(const input_file *file, stored_image *out)
{
    tiff_reader r = {.file = file, .tiff = tiff_open_file(file), .out = out};
    if (!r.tiff) return tiff_damaged(&r, 0);
    const bool ok = read_stack(&r);
    TIFFClose(r.tiff);
    return ok;
}

#endif
