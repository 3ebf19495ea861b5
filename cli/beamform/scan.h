/* A scan: echoes with all that is needed to image them, and then its images. */
#ifndef CLI_BEAMFORM_SCAN_H
#define CLI_BEAMFORM_SCAN_H

#include <pentad/beamform.h>

#include "command.h"

/* Its memory, and its plan, are the arena's. */
typedef struct scan {
    const char *name; /* Of its file, for messages; or NULL. */
    pentad_beamform_probe probe;
    pentad_beamform_transmits transmits;
    pentad_beamform_recording recording;
    pentad_beamform_grid grid;
    pentad_beamform_options options;
    pentad_array echoes; /* (frame, transmit, element, sample) */

    /* Filled by scan_plan(). */
    pentad_beamform *plan;
    pentad_beamform_info info;
    pentad_array images; /* (frame, z, x), on the host. */
} scan;

/* The library's defaults. */
scan scan_blank(void);

/* Reads the job's file, as its options complete and correct it. Leaves the grid unset. */
bool scan_read(const cli_job *job, scan *s);

/* Makes room for `frames` frames of echoes, of float32 or complex64. */
bool scan_make_echoes(scan *s, int64_t frames);

double scan_position(const pentad_beamform_axis *axis, int64_t index);

/* Makes the plan, and room for the images. */
bool scan_plan(pentad_context *ctx, scan *s);

/* Plans, and forms the images on the job's clock. */
bool scan_form_images(cli_job *job, scan *s);

bool scan_verify(const scan *s, pentad_verification *verification);

/* The envelope of the first `frames` images, in dB below its peak and down to -`range`. */
bool scan_b_mode(const scan *s, int64_t frames, double range, figure *out);

#endif
