/* What each back end gives the grid. */
#ifndef PENTAD_QTM_KERNELS_H
#define PENTAD_QTM_KERNELS_H

#include "core/context.h"
#include "qtm/format.h"

PENTAD_BEGIN_C

/* Some consecutive rows of a call, and how to treat them. */
typedef struct qtm_batch {
    int64_t first; /* Their place in the caller's arrays, for messages. */
    int64_t count;
    int level;
    pentad_qtm_geometry geometry;
    pentad_qtm_ids ids;
    bool skip_invalid;
} qtm_batch;

typedef struct qtm_points {
    const double *latitudes, *longitudes;
    bool paired; /* Each latitude is followed by its longitude, so both advance by two. */
} qtm_points;

PENTAD_INLINE qtm_points qtm_points_from(qtm_points points, int64_t row)
{
    points.latitudes += points.paired ? 2 * row : row;
    points.longitudes += points.paired ? 2 * row : row;
    return points;
}

PENTAD_INLINE qtm_batch qtm_part_of(qtm_batch batch, int64_t first, int64_t count)
{
    batch.first += first;
    batch.count = count;
    return batch;
}

/* From `begin` up to `end`. In a set, these are positions in native order at the finest level. */
typedef struct qtm_range {
    uint64_t begin, end;
} qtm_range;

typedef enum qtm_question {
    QTM_LEVEL,
    QTM_CONVERSION,
    QTM_CENTER,
    QTM_BOUNDARY,
    QTM_AREA,
    QTM_PARENT,
    QTM_CHILDREN,
    QTM_DESCENDANTS,
    QTM_EDGE_NEIGHBORS,
    QTM_VERTEX_NEIGHBORS,
    QTM_DISC,
    QTM_MEMBERSHIP
} qtm_question;

/* What is asked of each cell. */
typedef struct qtm_query {
    qtm_question question;
    int64_t width; /* Elements in each answer. */
    pentad_qtm_ids to;
    int level; /* Of a parent or of descendants. */
    int segments;
    int steps;
    pentad_qtm_step step;
    const qtm_range *ranges;
    int64_t range_count;
} qtm_query;

/* `answers` may be `cells` if each is one id. */
typedef pentad_status qtm_answerer(pentad_context *ctx, qtm_batch batch, qtm_query query,
                                   const int64_t *cells, void *answers);

/* One plain source serves every back end, and the reference takes its baseline build. */
qtm_answerer pentad_qtm_answer_baseline, pentad_qtm_answer_avx2, pentad_qtm_answer_avx512,
    pentad_qtm_answer_cuda;

/* `index` and `neighbors` know only native and row-major ids. */
typedef struct pentad_qtm_kernels {
    pentad_status (*index)(pentad_context *ctx, qtm_batch batch, qtm_points points, int64_t *cells);
    pentad_status (*neighbors)(pentad_context *ctx, qtm_batch batch, const int64_t *cells,
                               int64_t *neighbors);
    qtm_answerer *answer;
} pentad_qtm_kernels;

PENTAD_DECLARE_KERNELS(pentad_qtm_kernels);

/* The kernels of those names, for any spelling. */
pentad_status pentad_qtm_run_index(const pentad_qtm_kernels *kernels, pentad_context *ctx,
                                   qtm_batch batch, qtm_points points, int64_t *cells);
pentad_status pentad_qtm_run_neighbors(const pentad_qtm_kernels *kernels, pentad_context *ctx,
                                       qtm_batch batch, const int64_t *cells, int64_t *neighbors);

/* Respells ids that are known to be good, in place. */
pentad_status pentad_qtm_respell(const pentad_qtm_kernels *kernels, pentad_context *ctx,
                                 qtm_batch batch, pentad_qtm_ids to, int64_t *cells);

/* ---- Faults ---- */

typedef enum qtm_fault_kind {
    QTM_NO_FAULT,
    QTM_BAD_LATITUDE,
    QTM_BAD_LONGITUDE,
    QTM_BAD_ID,
    QTM_TOO_COARSE,
    QTM_TOO_FINE
} qtm_fault_kind;

/* `level` is the one that the cell should have had, or have kept within. */
PENTAD_INLINE uint64_t qtm_fault(const qtm_batch *batch, int64_t row, qtm_fault_kind kind,
                                 int level)
{
    return (uint64_t)(batch->first + row) << 16 | (uint64_t)(level + 1) << 8 |
           (uint64_t)batch->ids << 4 | kind;
}

PENTAD_INLINE uint64_t qtm_point_fault(const qtm_batch *batch, int64_t row, double latitude)
{
    const bool is_latitude = latitude < -90 || latitude > 90;
    return qtm_fault(batch, row, is_latitude ? QTM_BAD_LATITUDE : QTM_BAD_LONGITUDE, 0);
}

PENTAD_INLINE uint64_t qtm_id_fault(const qtm_batch *batch, int64_t row)
{
    return qtm_fault(batch, row, QTM_BAD_ID, batch->level);
}

/* Gives PENTAD_ERROR_DATA with the fault's message, or PENTAD_OK for PENTAD_NO_FAULT. */
pentad_status pentad_qtm_report_fault(uint64_t fault);

PENTAD_END_C

#endif
