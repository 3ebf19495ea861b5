/* The plan: the job in SI units, and as the tuned kernels see it. */
#ifndef PENTAD_BEAMFORM_PLAN_H
#define PENTAD_BEAMFORM_PLAN_H

#include "beamform/filters.h"
#include "beamform/geometry.h"
#include "beamform/tiling.h"
#include "core/call.h"

PENTAD_BEGIN_C

enum {
    TABLE_POINTS,
    TABLE_WAVES,
    TABLE_TIMES,
    TABLE_WEIGHTS,
    TABLE_ELEMENTS,
    TABLE_RECEIVERS,
    TABLE_RAMPS,
    TABLE_MIXER,
    TABLE_TWIDDLES,
    TABLE_GAINS,
    TABLE_TAPS,
    TABLE_ORDER,
    TABLE_COUNT
};

struct pentad_beamform {
    pentad_context *ctx;
    pentad_context *sharers; /* The same if its ranks divide the pixels, and otherwise NULL. */
    pentad_backend backend;
    beamform_setup setup;
    beamform_geometry geometry;
    beamform_filters filters;
    beamform_tiling gathered, banded;  /* For the GPU's two kernels. */
    int least_banded_frames;           /* Fewer are gathered. 0 if all are. */
    int least_float16_frames;          /* 0 if every batch runs in float32. */
    pentad_buffer tables[TABLE_COUNT]; /* What `geometry` and `filters` point to. */
};

/* Copies a table from the host into the back end's memory, for as long as the plan lives. */
const void *pentad_beamform_keep_table(pentad_beamform *plan, pentad_call *call, int table,
                                       const void *values, int64_t count, size_t size);

/* The geometry but for its pixels and tables, which pentad_beamform_place_geometry() adds. */
beamform_geometry pentad_beamform_geometry_of(const beamform_setup *setup);

void pentad_beamform_place_geometry(pentad_beamform *plan, pentad_call *call);

/* For the GPU. It also settles whether float16 is worth using, and from how many frames. */
void pentad_beamform_choose_tiling(pentad_beamform *plan, pentad_call *call);

PENTAD_END_C

#endif
