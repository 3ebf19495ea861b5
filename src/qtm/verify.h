/* What the grid's verify calls share. Their error is a count of wrong rows. */
#ifndef PENTAD_QTM_VERIFY_H
#define PENTAD_QTM_VERIFY_H

#include "core/call.h"
#include "core/verify.h"
#include "qtm/kernels.h"

/* Run `k` of at most `most_runs`, spread over all rows. Gives false if there is no such run. */
bool pentad_qtm_sample_run(qtm_batch all, int64_t run_rows, int64_t most_runs, int64_t k,
                           qtm_batch *run);

/* The run's rows of an array, wherever it is. An array of NULL gives NULL. */
const void *pentad_qtm_rows_on_host(pentad_call *call, const pentad_array *array, qtm_batch run,
                                    pentad_type type);

qtm_points pentad_qtm_points_on_host(pentad_call *call, const pentad_array *latitudes,
                                     const pentad_array *longitudes, qtm_batch run);

static inline void qtm_tally_row(pentad_verification *tally, int64_t row, bool is_right)
{
    tally->checked++;
    if (is_right) return;
    if (tally->error == 0) tally->worst = row;
    tally->error++;
}

#endif
