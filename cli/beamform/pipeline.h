/* From a job's files to images, a batch at a time, in memory that does not grow with them. */
#ifndef CLI_BEAMFORM_PIPELINE_H
#define CLI_BEAMFORM_PIPELINE_H

#include "beamform/reading.h"

/* Its memory and its plan are the arena's. It may not be moved. */
typedef struct pipeline {
    cli_job *job;
    reading input;
    pentad_beamform *plan;     /* NULL where the files hold images, which are passed on. */
    pentad_beamform_info info; /* Without a plan, only the images' type and shape. */
    int64_t batch_frames;
    pentad_verification verification; /* Of the images so far, with a plan and --verify. */

    /* The rest is pipeline.c's. */
    pentad_array echoes[2]; /* One is read while the other is imaged. */
    pentad_array images, unread;
    int64_t frames_formed;
} pipeline;

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The job's verb takes beamform_imaging_options. For `wants_images` see source_hints. */
bool pipeline_open(cli_job *job, bool wants_images, pipeline *out);

/* The type and shape of `frames` images, in an array without data. */
pentad_array pipeline_layout(const pipeline *p, int64_t frames);

/*
 * Views the next images, from one to `most` of them, which are contiguous on the host until the
 * next call. There are input.source.frames in all. Forming them counts on the job's clock.
 */
bool pipeline_next(pipeline *p, int64_t most, pentad_array *images);

/* Copies the next images to `to`, which has any number of frames, and may be on the device. */
bool pipeline_read(pipeline *p, const pentad_array *to);

/* Reports the recording, the grid and the method, but not the verification. */
void pipeline_report(const pipeline *p);

#endif
