#ifndef PENTAD_QTM_BINS_BINS_H
#define PENTAD_QTM_BINS_BINS_H

#include "qtm/bins/table.h"
#include "qtm/jobs.h"

struct pentad_qtm_bins {
    pentad_context *ctx;
    qtm_batch grid;
    bool is_spoiled;

    /* The first call that needs a table settles these. Until then `table.words` is NULL. */
    pentad_backend backend;
    const pentad_qtm_kernels *grid_kernels;
    const pentad_qtm_bin_kernels *kernels;

    pentad_buffer buffer; /* The table's words, and then its counter. */
    qtm_table table;
    int64_t occupied;  /* Kept only for a sparse table. */
    int64_t uncarried; /* Values since the limbs were carried. */
};

static inline pentad_type type_of_statistic(pentad_qtm_statistic statistic)
{
    const bool is_count =
        statistic == PENTAD_QTM_STATISTIC_COUNT || statistic == PENTAD_QTM_STATISTIC_VALUE_COUNT;
    return is_count ? PENTAD_INT64 : PENTAD_FLOAT64;
}

/* Refuses NULL and spoiled bins. */
pentad_status pentad_qtm_check_bins(const pentad_qtm_bins *bins);

/* Begins a call on the bins' back end. Bins that have none yet choose it for this job. */
void pentad_qtm_begin_on_bins(pentad_call *call, pentad_qtm_bins *bins,
                              const qtm_operands *operands, int64_t rows);

/* Gives the bins another back end, and takes their table to its memory. Within a call. */
pentad_status pentad_qtm_move_bins(pentad_qtm_bins *bins, pentad_backend backend);

/* Makes sure of a table with room for `rows` more cells. With a `window`, they bring values. */
pentad_status pentad_qtm_prepare_table(pentad_qtm_bins *bins, int64_t rows,
                                       const limb_window *window);

/* Checks ids in the bins' spelling, and writes them as row-major ids. */
pentad_status pentad_qtm_read_bin_ids(const pentad_qtm_bins *bins, qtm_batch batch,
                                      const int64_t *ids, int64_t *cells);

#endif
