/* Lines of equal value over an image. */
#ifndef CLI_FIGURES_CONTOURS_H
#define CLI_FIGURES_CONTOURS_H

#include "figures/raster.h"

/* In pixels from the top left corner. */
typedef struct contour_point {
    float x, y;
} contour_point;

/* The straight pieces of all lines at one value, in no order. */
typedef struct contour {
    double fraction; /* The value's place on the colour bar. */
    bool is_white;   /* Else black: whichever stands out from the colour there. */
    contour_point (*pieces)[2];
    int64_t count;
} contour;

/* Its memory is the arena's. */
typedef struct contour_set {
    contour contours[MOST_TICKS];
    int count;
    double opacity; /* Crowded lines, as on rough terrain, are fainter. */
} contour_set;

/*
 * Traces round values of the first frame, for a drawing of that size. There are none if they would
 * hide the picture, as those of noise would.
 */
bool contours_trace(const picture *p, const palette *colors, int width, int height,
                    contour_set *out);

/* The raster with smooth lines over it, as (y, x, 3) uint8 in the arena. */
bool contours_paint(const contour_set *set, const raster *r, const palette *colors,
                    pentad_array *out);

#endif
