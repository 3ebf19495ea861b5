/* Numbered files. The pattern "out/snap.hdf5" stands for out/snap_0000.hdf5 and so on. */
#ifndef CLI_NBODY_RUN_SERIES_H
#define CLI_NBODY_RUN_SERIES_H

#include "command.h"
#include "staged_file.h"

/* The pattern has an extension. */
const char *series_path(const char *pattern, int64_t number);

/* Whether `path` is or could become one of them. */
bool series_holds(const char *pattern, const char *path);

/*
 * Counts those from number `first` on that exist already. Fails if any is `input` under any name,
 * unless that is NULL.
 */
bool series_count_existing(const char *pattern, int64_t first, const char *input, int64_t *count);

/* The CRC-32 of a file. */
bool series_checksum(const char *path, int64_t *checksum);

/* Opens one, in the arena; or gives NULL. */
staged_file *series_open(const char *pattern, int64_t number);

/* A killed run leaves one temporary file at most, whichever number it had reached. */
void series_remove_leftover(const char *pattern);

#endif
