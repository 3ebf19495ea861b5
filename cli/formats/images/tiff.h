/* What the TIFF reader and writer share. All of it needs libtiff. */
#ifndef CLI_FORMATS_IMAGES_TIFF_H
#define CLI_FORMATS_IMAGES_TIFF_H

#ifdef PENTAD_HAVE_TIFF
#include <tiffio.h>

#include "formats/images/stored.h"

/* ---- The library ---- */

/* Both are closed with TIFFClose(). A stream must be able to read and seek. */
TIFF *tiff_open_file(const input_file *file);
TIFF *tiff_open_stream(FILE *stream, bool is_big);

/* The library's first complaint, or NULL. It also complains of odd tags, and then goes on. */
const char *tiff_fault(void);
void tiff_forget_fault(void);

/* ---- Tags ---- */

enum {
    GEO_PIXEL_SCALE = 33550,
    GEO_TIE_POINTS = 33922,
    GEO_TRANSFORMATION = 34264,
    GEO_KEYS = 34735,
    GEO_NUMBERS = 34736,
    GEO_TEXTS = 34737,
    GDAL_METADATA = 42112,
    GDAL_NODATA = 42113
};

/* Teaches libtiff those, for one directory. */
void tiff_define_tags(TIFF *tiff);

/* Reads the spacing, nodata value and georeference from the current directory. */
bool tiff_read_tags(TIFF *tiff, image_data *image);

void tiff_write_tags(TIFF *tiff, const image_data *image, int64_t pages);

/* What ImageJ, OME or tifffile says of the pages, in the first one's description. */
typedef struct tiff_stack {
    int64_t pages;     /* 0 if it says nothing. */
    bool is_one_block; /* The pages may follow the first without directories of their own. */
    int axes;          /* How many the pages run along: depth, channel, time. */
} tiff_stack;

tiff_stack tiff_described_stack(TIFF *tiff, double samples_per_page);

#endif
#endif
