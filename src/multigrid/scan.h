/* Counting things, and giving each a place in a list. */
#ifndef PENTAD_MULTIGRID_SCAN_H
#define PENTAD_MULTIGRID_SCAN_H

#include "multigrid/arena.h"
#include "multigrid/step.h"

/* All zero. */
int32_t *pentad_take_counters(const runner *run, arena *from, int64_t count);

/* Replaces each value by the total of those before it. */
void pentad_scan(const runner *run, arena *work, int32_t *values, int32_t count);

/* The same, where there is room for one more, which gets the total. Gives that too. */
int32_t pentad_lay_end_to_end(const runner *run, arena *work, int32_t *lengths, int32_t count);

#endif
