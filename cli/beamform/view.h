/*
 * How a map on any grid becomes a flat picture: a sector is scan-converted, a volume is projected
 * or sliced, and points are binned.
 */
#ifndef CLI_BEAMFORM_VIEW_H
#define CLI_BEAMFORM_VIEW_H

#include "beamform/source.h"

typedef struct map_style {
    const char *title; /* The view adds what it shows of a volume. */
    const char *label; /* Of the colour bar, with its unit. */
    figure_colors colors;

    /* 20 for amplitudes and 10 for powers, as dB below the peak; 0 for signed values as they are.
     */
    double decibels;

    /* In dB, from the peak down, above 0; or the limit of signed values, where 0 takes the peak. */
    double range;
} map_style;

/* Its memory is the arena's. */
typedef struct view {
    pentad_context *ctx;
    const pentad_beamform_grid *grid;
    bool counts_pixels;           /* The axes have no unit. */
    int across, down, along;      /* 0 to 2, for x, y and z. */
    pentad_beamform_axis axes[3]; /* Of the grid, or of the picture where that differs. */
    int64_t slice;                /* Of `along`; or -1, for the strongest value along it. */
    pentad_array values;          /* For a sector: one map, as float32. */
    pentad_array picture;         /* Float32 (down, across). A NaN is blank. */
    float *bins;                  /* For points: the picture before its gaps are closed. */
    int64_t drawn;                /* Pixels, of all maps so far. */
} view;

/* Follows the job's --view and --slice and, for a sector, --x and --z. */
bool view_begin(const cli_job *job, const source *from, view *out);

/*
 * Takes pixels off a pixel_run() of float32 or complex64, up to the end of a map, and draws them or
 * their magnitudes.
 */
bool view_draw(view *v, pentad_array *run, bool takes_magnitudes);

/* Whether that ended a map, and so the picture. */
bool view_is_whole(const view *v);

/* The picture's largest magnitude. */
double view_peak(const view *v);

/* Turns the picture into the style's decibels, if it has any. */
void view_to_levels(const view *v, const map_style *style, double peak);

/* The figure that shows those levels. */
figure view_figure(const view *v, const map_style *style, double peak);

#endif
