/* What the two CPU passes share, within one instruction set. */
#ifndef PENTAD_REDUCE_CPU_H
#define PENTAD_REDUCE_CPU_H

#include "core/simd.h"
#include "reduce/accumulator.h"
#include "reduce/enclosure.h"

/* The work space has one for each thread, on cache lines of its own. */
typedef struct thread_sums {
    _Alignas(64) enclosure bounds[2];
    accumulator exact[2];
} thread_sums;

pentad_status PENTAD_FOR_THIS_ISA(pentad_reduce_enclose)(pentad_context *ctx,
                                                         const reduce_terms *terms,
                                                         reduce_job *job);

#endif
