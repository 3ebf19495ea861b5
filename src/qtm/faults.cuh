// How the grid's GPU kernels report rows that they cannot use.
#ifndef PENTAD_QTM_FAULTS_CUH
#define PENTAD_QTM_FAULTS_CUH

#include "core/cuda.cuh"
#include "qtm/kernels.h"

// Where the kernels report invalid rows, or null if they are to skip them.
static inline pentad_status watch_batch(pentad_context *ctx, const qtm_batch &batch,
                                        pentad_fault_slot **fault)
{
    *fault = nullptr;
    if (batch.skip_invalid) return PENTAD_OK;
    return pentad_watch_for_fault(ctx, pentad_qtm_report_fault, fault);
}

#endif
