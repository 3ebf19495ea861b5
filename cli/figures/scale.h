/* How values map onto an axis or a colour bar, and where its ticks go. */
#ifndef CLI_FIGURES_SCALE_H
#define CLI_FIGURES_SCALE_H

#include <math.h>

#include "figures/figure.h"

/* The limits are finite and unequal, but `low` may be the greater. */
typedef struct scale {
    double low, high;
    bool logarithmic;
    bool whole; /* It counts cells, so only whole numbers get ticks. */

    /* For degrees on a map, the letters below and above zero: "SN" or "WE"; or "" for a sign. */
    const char *compass;
} scale;

/* The range of the values that an axis can show. */
typedef struct extent {
    double least, greatest;
} extent;

#define EMPTY_EXTENT ((extent){INFINITY, -INFINITY})

static inline void extent_add(extent *e, double value, bool logarithmic)
{
    if (!isfinite(value) || (logarithmic && value <= 0)) return;
    if (value < e->least) e->least = value;
    if (value > e->greatest) e->greatest = value;
}

/* Whether the axis has limits of its own that can be used. */
bool axis_has_limits(const figure_axis *axis);

/* The axis's own limits, or else the data's, widened on each side by the share `margin`. */
scale scale_for(const figure_axis *axis, extent data, double margin);

/* 0 at `low` and 1 at `high`. On a logarithmic scale, zero and less lie infinitely far out. */
double scale_fraction(const scale *s, double value);

/* Its label reads `text`, and then `exponent` raised. A minor tick has neither. */
typedef struct tick {
    double fraction;
    char text[40], exponent[8];
} tick;

enum { MOST_TICKS = 96 };

typedef struct tick_set {
    tick ticks[MOST_TICKS];
    int count;
} tick_set;

/* Round values, with labels on about `wanted` of them at most. */
void scale_ticks(const scale *s, int wanted, tick_set *out);

#endif
