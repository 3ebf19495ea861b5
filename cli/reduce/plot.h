/*
 * A result as curves against its first axis, in a fixed amount of memory however long that is; or
 * if it has too many for that, as a map.
 */
#ifndef CLI_REDUCE_PLOT_H
#define CLI_REDUCE_PLOT_H

#include "reduce/results.h"

typedef struct plot plot;

/* Fails if the result cannot be plotted. */
plot *plot_start(const problem *p);

/* `first` outputs came before these. */
bool plot_add(plot *pl, int64_t first, const pentad_array *values);

/* The figure is the arena's. */
bool plot_finish(plot *pl, figure *out);

#endif
