/* A TIFF while it is being read. */
#ifndef CLI_FORMATS_IMAGES_TIFF_READER_H
#define CLI_FORMATS_IMAGES_TIFF_READER_H

#include "formats/images/tiff.h"

#ifdef PENTAD_HAVE_TIFF
#include <inttypes.h>

#include "error.h"

/* What all pages must agree on. */
typedef struct page_format {
    uint32_t width, height;
    uint16_t bits, samples, sample_format, photometric;
} page_format;

typedef struct tiff_reader {
    const input_file *file;
    TIFF *tiff;
    page_format format;
    pentad_type type;
    stored_image *out;
} tiff_reader;

/* Decodes the current directory into that page of the result. */
bool tiff_read_pixels(const tiff_reader *r, int64_t page);

/* Reports what libtiff found wrong, and gives false. */
static inline bool tiff_damaged(const tiff_reader *r, int64_t page)
{
    return cli_fail("%s: the TIFF is truncated or damaged at page %" PRId64
                    " (%s); copy the file again",
                    r->file->name, page, tiff_fault() ? tiff_fault() : "it ends too soon");
}

static inline uint16_t short_tag(TIFF *tiff, uint32_t tag, uint16_t otherwise)
{
    uint16_t value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

static inline uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t otherwise)
{
    uint32_t value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

#endif
#endif
