/* A job's files as one recording: joined end to end, amended by the options, and read in order. */
#ifndef CLI_BEAMFORM_READING_H
#define CLI_BEAMFORM_READING_H

#include "beamform/settings.h"

/* Its memory and open files are the arena's. It may not be moved. */
typedef struct reading {
    /* The description, with only the chosen transmits. Its `frames` counts the chosen frames. */
    source source;
    settings settings;
    selection frames;    /* Numbered through all the files. */
    selection transmits; /* Among those of a file. */
    int file_count;
    int64_t *file_frames; /* How many each holds. */

    /* The rest is reading.c's. */
    source_hints hints;
    source first, later; /* As they are stored: the first file, and the open one of the others. */
    int later_file;
    cli_arena_mark later_begin, later_end;
    pentad_array whole_frame; /* With every transmit. */
} reading;

/*
 * Opens the job's operands, which must agree in all but their length. The grid is complete unless
 * `settings` lists a lack, which is not yet an error. For `wants_images` see source_hints.
 */
bool reading_open(const cli_job *job, bool wants_images, reading *out);

/*
 * Fills contiguous `to`, of source_layout(), with the chosen frames from the `first` of them. It
 * may open a file, so the caller does not release the arena to a mark made before the call.
 */
bool reading_fill(reading *r, int64_t first, const pentad_array *to);

#endif
