/* The colour maps. */
#ifndef CLI_FIGURES_PALETTE_H
#define CLI_FIGURES_PALETTE_H

#include "figures/figure.h"

/* An odd number of levels gives a diverging map a true middle, and leaves an index for blanks. */
enum { PALETTE_LEVELS = 255, PALETTE_BLANK = 255, PALETTE_SIZE = 256 };

typedef struct palette {
    uint8_t rgb[PALETTE_SIZE][3];
    bool has_solid_blank; /* Else it is transparent, where the format allows. */
} palette;

palette palette_of(figure_colors colors);

/* For a still image. In a field a blank is a void, and has a colour of its own. */
palette palette_for(const figure *f);

#endif
