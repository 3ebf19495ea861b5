/* What the reader of each kind of picture gives, before it takes the form that was asked for. */
#ifndef CLI_FORMATS_IMAGES_STORED_H
#define CLI_FORMATS_IMAGES_STORED_H

#include "formats/image.h"
#include "formats/table.h"

typedef struct stored_image {
    image_data image; /* Channels are grey or indices, grey and alpha, RGB or RGBA. */
    int bits;         /* Of a sample, if fewer than its type holds; else 0. */
    bool zero_is_white;
    bool is_array; /* From .npy, so of any rank and strides. */

    uint8_t (*palette)[4]; /* RGBA, or NULL. Every index lies within it. */
    int palette_size;
} stored_image;

/* Any file but a folder. */
bool stored_read(const char *path, const image_request *request, stored_image *out);

bool folder_read(const char *path, const image_request *request, image_data *out);

/* Leaves the stored pixels as they are, and shares them where it can. */
bool stored_to_form(const stored_image *stored, image_form form, image_data *out);

/* ---- Formats. Each reader fills a zeroed `out`. ---- */

bool bmp_matches(const input_file *file);
bool bmp_read(const input_file *file, stored_image *out);

bool png_matches(const input_file *file);
bool png_read(const input_file *file, stored_image *out);

bool tiff_matches(const input_file *file);
bool tiff_read(const input_file *file, stored_image *out);

bool metaimage_matches(const input_file *file);
bool metaimage_read(const input_file *file, stored_image *out);

bool nrrd_matches(const input_file *file);
bool nrrd_read(const input_file *file, stored_image *out);

bool esri_read(const input_file *file, stored_image *out); /* See esri_matches(). */

/* The voxels, of `channels` samples each, must end where the file does. */
bool raw_read(const input_file *file, const raw_layout *layout, int channels, stored_image *out);

/* The bytes that raw_read() needs after the offset, or -1 if no file could hold them. */
int64_t raw_size(const raw_layout *layout, int channels);

/* The most that its whole file holds, or -1 if the offset is not known. */
double raw_file_size(const raw_layout *layout, int channels);

/* ---- What they share ---- */

/* Makes zeroed pixels. A depth of 1 and a single channel get no axis. */
bool image_allocate(image_data *image, pentad_type type, int64_t depth, int64_t height,
                    int64_t width, int channels);

/* Opens out samples of up to 16 bits, most significant first: into uint8, or above 8 uint16. */
void unpack_samples(const uint8_t *packed, int bits, int64_t count, void *samples);

/* Refuses uint8 pixels that point beyond the palette. */
bool check_palette_indices(const stored_image *stored);

/* Gives an image that has a spacing the georeference of that outer top left corner. */
bool tiff_set_corner(image_data *image, double left, double top);

/* Metres in a unit of length as files spell it, or 0. */
double metres_in(table_text unit);

/* Keeps the sides that are positive and finite, in metres if the unit is a known one. */
void image_set_spacing(image_data *image, const double sides[3], table_text unit);

#endif
