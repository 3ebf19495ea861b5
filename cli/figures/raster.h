/* A figure's image as pixels, for all three formats. */
#ifndef CLI_FIGURES_RASTER_H
#define CLI_FIGURES_RASTER_H

#include "figures/palette.h"
#include "figures/scale.h"

/* An image with its automatic limits worked out. */
typedef struct picture {
    pentad_array frames; /* Always (frame, y, x). */
    scale x, y, value;
    bool y_down;
    bool is_clipped; /* The automatic limits leave out the highest values. */
    double aspect;   /* Width over height: that of the axes, unless it would leave a sliver. */
} picture;

/* Automatic limits of the values suit the first frame, or all. */
bool picture_of(const figure *f, bool all_frames, picture *out);

/* The first frame's places on the colour bar, or NaN, on a grid whose top row comes first. */
void picture_sample(const picture *p, int rows, int columns, float *fractions);

/* Indices into a palette, top row first. Its memory is the arena's. */
typedef struct raster {
    int width, height;
    uint8_t *levels;
} raster;

/* A pixel or more for each element, unless the longer side would exceed `longest`. */
bool raster_for(const picture *p, int longest, raster *out);

/* Each pixel shows the nearest element, or the mean of those that it covers. */
void raster_draw(const picture *p, int64_t frame, const raster *r);

/* As (y, x, 3) uint8 in the arena, to be painted over. */
bool raster_to_colors(const raster *r, const palette *colors, pentad_array *out);

/* A PNG file in the arena. */
bool raster_to_png(const raster *r, const palette *colors, uint8_t **bytes, size_t *size);

#endif
