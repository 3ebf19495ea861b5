/*
 * How ranks divide a recording. They go through it together in rounds, in each of which a rank
 * images one batch: its own frames, or its own pixels of the frames that all have.
 */
#ifndef CLI_BEAMFORM_SPLIT_H
#define CLI_BEAMFORM_SPLIT_H

#include "beamform/source.h"

typedef struct split {
    bool by_pixels;
    int64_t frames, batch_frames, rounds;

    /* An image is so many bands, and each band a run of pixels from every rank that has a part. */
    int64_t bands, band_pixels;
} split;

/* Whether that is better than dividing the frames. It depends on nothing but the description. */
bool split_prefers_pixels(const source *s);

/* Collective. `plan` describes this rank's, and one rank would hold `frame_bytes` a frame. */
bool split_begin(const cli_job *job, const source *s, bool by_pixels,
                 const pentad_beamform_info *plan, double frame_bytes, split *out);

/* Those that `rank` images in a round. Only the leader is sure to have any, and none has more. */
team_share split_frames(const split *self, int64_t round, int rank);

#endif
