/* An array as the uncompressed pages of a TIFF. */
#include "formats/images/tiff.h"

#ifdef PENTAD_HAVE_TIFF
#include "arena.h"
#include "error.h"

enum { STRIP_BYTES = 1 << 18, DIRECTORY_BYTES = 1024 };

static int sample_format_of(pentad_type type)
{
    if (!pentad_type_is_integer(type)) return SAMPLEFORMAT_IEEEFP;
    return *pentad_type_name(type) == 'u' ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_INT;
}

/* The page is contiguous. */
static bool write_page(TIFF *tiff, const pentad_array *page)
{
    const int size = (int)pentad_type_size(page->type), channels = (int)page->strides[1];
    const int64_t height = page->shape[0], pitch = page->strides[0] * size;
    const int64_t strip_rows = pitch < STRIP_BYTES ? STRIP_BYTES / pitch : 1;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)page->shape[1]);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)height);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)(strip_rows < height ? strip_rows : height));
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * size);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sample_format_of(page->type));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    if (channels % 2 == 0)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, (uint16_t[]){EXTRASAMPLE_UNASSALPHA});

    for (int64_t top = 0; top < height; top += strip_rows) {
        const int64_t rows = height - top < strip_rows ? height - top : strip_rows;
        if (TIFFWriteRawStrip(tiff, (uint32_t)(top / strip_rows), (char *)page->data + top * pitch,
                              rows * pitch) < 0)
            return false;
    }
    return TIFFWriteDirectory(tiff);
}

bool image_write_tiff(FILE *stream, const image_data *source)
{
    const pentad_array *pixels = &source->pixels;
    const int rank = pixels->rank - (source->channels > 1);
    if (rank < 2 || rank > 3 || source->channels > 4 || pentad_type_is_complex(pixels->type) ||
        pentad_array_count(pixels) == 0 || pixels->shape[rank - 1] > UINT32_MAX ||
        pixels->shape[rank - 2] > UINT32_MAX)
        return cli_fail("a %s %s array cannot be a TIFF; write it as .npy", cli_shape_text(pixels),
                        pentad_type_name(pixels->type));

    /* Fewer programs read BigTIFF, so it is kept for files that need it. */
    const int64_t pages = rank == 3 ? pixels->shape[0] : 1;
    const int64_t bytes = pentad_array_count(pixels) * (int64_t)pentad_type_size(pixels->type);
    TIFF *tiff = tiff_open_stream(stream, bytes + pages * DIRECTORY_BYTES > 4200000000);
    bool ok = tiff != NULL;
    if (ok) tiff_write_tags(tiff, source, pages);
    for (int64_t k = 0; ok && k < pages; k++) {
        const cli_arena_mark mark = cli_mark();
        pentad_array page = rank == 3 ? pentad_array_select(pixels, 0, k) : *pixels;
        ok = cli_array_as(&page, page.type, &page) && write_page(tiff, &page);
        cli_release_to(mark);
    }
    if (tiff) TIFFClose(tiff);
    return ok || ferror(stream) ||
           cli_fail("cannot encode a TIFF: %s", tiff_fault() ? tiff_fault() : "libtiff failed");
}

#endif
