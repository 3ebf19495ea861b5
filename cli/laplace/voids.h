/* The cells of a file that have no value. */
#ifndef CLI_LAPLACE_VOIDS_H
#define CLI_LAPLACE_VOIDS_H

#include "box.h"

typedef struct grid_voids {
    pentad_array mask; /* Contiguous uint8: 1 in a void, else 0. */
    int64_t count;
    bool is_marked; /* Something could mark a void, even if nothing does. */
} grid_voids;

/* Whether the last of a picture's channels is its opacity. */
static inline bool has_alpha(const image_data *file)
{
    return file->channels == 2 || file->channels == 4;
}

/*
 * Finds what is NaN, or equals --nodata, or is set in --mask, or is marked by the file itself with
 * its nodata value, its mask or transparency. Makes the file's pixels contiguous.
 */
bool voids_find(const option_values *options, image_data *file, grid_voids *out);

/* One channel, with NaN in the voids: in float32 if that holds it exactly, else in float64. */
bool voids_blank(const grid_voids *voids, const image_data *file, int channel, pentad_array *out);

#endif
