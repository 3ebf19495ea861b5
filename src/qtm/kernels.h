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
    pentad_qtm_ids ids;
    bool skip_invalid;
} qtm_batch;

typedef struct qtm_points {
    const double *latitudes, *longitudes;
    bool paired; /* Each latitude is followed by its longitude, so both advance by two. */
} qtm_points;

typedef struct pentad_qtm_kernels {
    pentad_status (*index)(pentad_context *ctx, qtm_batch batch, qtm_points points, int64_t *cells);
    pentad_status (*neighbors)(pentad_context *ctx, qtm_batch batch, const int64_t *cells,
                               int64_t *neighbors);
} pentad_qtm_kernels;

PENTAD_DECLARE_KERNELS(pentad_qtm_kernels);

/* The low bits of a fault's key. */
typedef enum qtm_fault_kind {
    QTM_BAD_LATITUDE,
    QTM_BAD_LONGITUDE,
    QTM_BAD_NATIVE_ID,
    QTM_BAD_ROW_MAJOR_ID
} qtm_fault_kind;

PENTAD_INLINE uint64_t qtm_fault(const qtm_batch *batch, int64_t row, qtm_fault_kind kind)
{
    return (uint64_t)(batch->first + row) << 8 | (uint64_t)(batch->level + 1) << 2 | kind;
}

PENTAD_INLINE uint64_t qtm_point_fault(const qtm_batch *batch, int64_t row, double latitude)
{
    const bool is_latitude = latitude < -90 || latitude > 90;
    return qtm_fault(batch, row, is_latitude ? QTM_BAD_LATITUDE : QTM_BAD_LONGITUDE);
}

PENTAD_INLINE uint64_t qtm_id_fault(const qtm_batch *batch, int64_t row)
{
    const bool is_native = batch->ids == PENTAD_QTM_NATIVE;
    return qtm_fault(batch, row, is_native ? QTM_BAD_NATIVE_ID : QTM_BAD_ROW_MAJOR_ID);
}

/* Gives PENTAD_ERROR_DATA with the fault's message, or PENTAD_OK for PENTAD_NO_FAULT. */
pentad_status pentad_qtm_report_fault(uint64_t fault);

PENTAD_END_C

#endif
