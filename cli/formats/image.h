/* Pictures and volumes: .npy, TIFF, PNG, BMP, MetaImage, NRRD, ESRI, raw bytes and folders. */
#ifndef CLI_FORMATS_IMAGE_H
#define CLI_FORMATS_IMAGE_H

#include <stdio.h>

#include "formats/input.h"

/* What a file without a header holds. */
typedef struct raw_layout {
    int rank; /* 2 or 3. */
    int64_t shape[3];
    pentad_type type;
    bool is_bits; /* Eight voxels a byte, most significant first. They read as uint8. */
    bool is_big_endian;
    int64_t offset; /* Bytes to skip. */
} raw_layout;

/* Sets the type from "bits", or from a real type's name as binary_type_parse() takes it. */
bool raw_layout_set_type(raw_layout *layout, const char *name);

/* How the caller wants the pixels. */
typedef enum image_form {
    IMAGE_VALUES,  /* Grey levels or palette indices, as stored. A file in colour is an error. */
    IMAGE_COLORS,  /* A last axis of red, green and blue, in uint8. Alpha is dropped. */
    IMAGE_CHANNELS /* Values if the file has one channel and no coloured palette; else a last axis
                      of grey and alpha, RGB or RGBA, in the file's type. */
} image_form;

/* What the file had. RGB in which every pixel is grey counts as grey. */
typedef enum image_kind { IMAGE_GRAY, IMAGE_INDEXED, IMAGE_RGB } image_kind;

typedef struct image_request {
    image_form form;
    const raw_layout *raw;    /* If given, the file is raw whatever it looks like. */
    const char *raw_advice;   /* For a file of no known format: "give --shape and --type". */
    const input_file *opened; /* The file, if the caller has read it already, as from a pipe. */
} image_request;

/* Its memory is the arena's. */
typedef struct image_data {
    const char *name; /* For messages. */
    image_kind kind;

    /*
     * (y, x) or (z, y, x), and then the channels if there are several. Row 0 is the top. Read-only,
     * and contiguous unless it is a .npy in Fortran order. A .npy may have any rank.
     */
    pentad_array pixels;
    int channels;

    double spacing[3]; /* A voxel's sides along x, y and z, or 0 where the file does not say, */
    const char *unit;  /* in this unit: "m" if it was a known one, else the file's word or "". */
    bool has_nodata;
    double nodata;
    const uint8_t *is_absent; /* Or NULL. By pixel: a TIFF's mask hides it, or the form has dropped
                                 the alpha or nodata value that did. */
    const struct tiff_tag *georeference; /* A GeoTIFF's tags, which the TIFF writer copies. */
} image_data;

/* Reads a file, a folder of slices or "-". The content decides the format, not the name. */
bool image_read(const char *path, const image_request *request, image_data *out);

/* Whether the file is an ESRI ASCII grid, which image_read() takes though it is text. */
bool esri_matches(const input_file *file);

/*
 * Writes `pixels`, of any strides, and `channels` (0 means 1). TIFF takes any real type, and also
 * writes the spacing, nodata value and georeference. PNG takes one plane of uint8 or uint16. The
 * caller checks the stream for errors; for TIFF it must also be able to read and seek.
 */
bool image_write_tiff(FILE *stream, const image_data *source);
bool image_write_png(FILE *stream, const image_data *source);

/* An error about the file `name`, in a build without libtiff. */
bool image_check_tiff_is_built(const char *name);

#endif
