/* From a job's files to images, a batch at a time, in memory that does not grow with them. */
#ifndef CLI_BEAMFORM_PIPELINE_H
#define CLI_BEAMFORM_PIPELINE_H

#include "beamform/reading.h"
#include "beamform/split.h"

/* Its memory and its plan are the arena's. It may not be moved. */
typedef struct pipeline {
    cli_job *job;
    reading input;
    pentad_beamform *plan;     /* NULL where the files hold images, which are passed on. */
    pentad_beamform_info info; /* Without a plan, only the images' type and shape. */
    split split;
    pentad_verification verification; /* Of this rank's images so far, with a plan and --verify. */

    /* The rest is pipeline.c's. */
    pentad_array echoes[2]; /* With threads to spare, one is read while the other is imaged. */
    pentad_array images, unread;
    int64_t rounds_formed;
} pipeline;

/* The job's verb takes beamform_imaging_options. For `wants_images` see source_hints. */
bool pipeline_open(cli_job *job, bool wants_images, pipeline *out);

/* The type and shape of `frames` whole images, in an array without data. */
pentad_array pipeline_layout(const pipeline *p, int64_t frames);

/* Work that does not touch the pipeline, or the job's context. */
typedef struct chore {
    bool (*run)(void *user); /* Or NULL. */
    void *user;
} chore;

/*
 * Collective: forms this rank's images of the split's next round, on the job's clock. They are
 * contiguous on the host, and the caller's until the next call. The chore is done meanwhile.
 */
bool pipeline_form(pipeline *p, chore meanwhile, pentad_array *images);

/*
 * In place of that, on one rank: views the next images, from one to `most` of them, which are
 * contiguous on the host until the next call. There are input.source.frames in all.
 */
bool pipeline_next(pipeline *p, int64_t most, pentad_array *images);

/* Copies the next images to `to`, which has any number of frames, and may be on the device. */
bool pipeline_read(pipeline *p, const pentad_array *to);

/* Collective. Reports the recording, the grid and the method, but not the verification. */
bool pipeline_report(const pipeline *p);

#endif
