/* Made echoes and their images, all in memory: for the demo, the doctor and the benchmarks. */
#ifndef CLI_BEAMFORM_SCAN_H
#define CLI_BEAMFORM_SCAN_H

#include "beamform/grids.h"
#include "command.h"

/* Its memory, and its plan, are the arena's. */
typedef struct scan {
    pentad_beamform_probe probe;
    pentad_beamform_transmits transmits;
    pentad_beamform_recording recording;
    pentad_beamform_grid grid;
    pentad_beamform_options options;
    pentad_array echoes; /* (frame, transmit, element, sample) */

    /* Filled by scan_plan(). */
    pentad_beamform *plan;
    pentad_beamform_info info;
    pentad_array images; /* (frame, image shape), on the host. */
} scan;

/* The library's defaults. */
scan scan_blank(void);

/* Makes room for `frames` frames of echoes, of float32 or complex64. */
bool scan_make_echoes(scan *s, int64_t frames);

/* Makes the plan, and room for the images. */
bool scan_plan(pentad_context *ctx, scan *s);

bool scan_verify(const scan *s, pentad_verification *verification);

/* Gives any new plan to the arena, and describes it. */
bool scan_adopt_plan(pentad_beamform *plan, pentad_beamform_info *info);

#endif
