#ifndef PENTAD_QTM_SETS_SET_H
#define PENTAD_QTM_SETS_SET_H

#include "qtm/sets/ranges.h"

struct pentad_qtm_set {
    pentad_context *ctx;
    qtm_list ranges; /* Tidy. */
    int level;       /* The coarsest that their bounds allow. */
    uint64_t size;   /* Their lengths together. */
};

/* Ends the call, and makes a set of ranges in any order, which it takes over or frees. */
pentad_status pentad_qtm_end_with_set(pentad_call *call, qtm_list *ranges, pentad_qtm_set **out);

#endif
