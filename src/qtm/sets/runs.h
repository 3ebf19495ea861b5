/*
 * Runs of columns in the rows of one level, as a scan line finds them, and their exchange with the
 * ranges of a set. A run is a qtm_range of keys, which leave a gap after every row.
 */
#ifndef PENTAD_QTM_SETS_RUNS_H
#define PENTAD_QTM_SETS_RUNS_H

#include "qtm/sets/ranges.h"
#include "qtm/spellings.h"

/* The column may be up to two past the row's last. */
static inline uint64_t run_key(triangle t)
{
    return ((uint64_t)t.octant << t.level | t.row) << (t.level + 2) | t.column;
}

static inline triangle triangle_at_key(uint64_t key, int level)
{
    const uint64_t rows = (uint64_t)1 << level, row = key >> (level + 2);
    return (triangle){level, (unsigned)(row >> level), row & (rows - 1), key & (4 * rows - 1)};
}

/* Appends the cells of tidy runs to `ranges`, in no order, and uses the runs up. */
void pentad_qtm_ranges_from_runs(pentad_call *call, qtm_list *runs, int level, qtm_list *ranges);

/* Fills empty `runs` with native ids that are no finer than `level`. The runs are tidy. */
void pentad_qtm_runs_from_cells(pentad_call *call, const qtm_list *cells, int level,
                                qtm_list *runs);

#endif
