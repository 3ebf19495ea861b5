/* The file that a run can be resumed from: the library's checkpoint, and nothing else. */
#ifndef CLI_NBODY_RUN_CHECKPOINT_H
#define CLI_NBODY_RUN_CHECKPOINT_H

#include <pentad/nbody.h>

#include "command.h"

typedef struct checkpoint_file {
    const char *path; /* NULL if the run writes none. */
    double interval;  /* In seconds of wall time. */
    bool exists;
    bool is_written; /* By this command. */
} checkpoint_file;

/* --checkpoint-every. */
extern const option checkpoint_options[];

/* For a new run that has claimed it. Refuses a file that exists: it may hold days of work. */
bool checkpoint_check_new(const checkpoint_file *file);

/* For a resumed one, before it is read. Refuses a file that a living run is writing. */
bool checkpoint_claim_existing(checkpoint_file *file);

/* Replaces the file in one step, and waits until it is on the disk. A failure spares the old. */
bool checkpoint_write(checkpoint_file *file, pentad_nbody_simulation *simulation,
                      const void *attachment, size_t attachment_size);

#endif
