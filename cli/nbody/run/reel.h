/*
 * Maps that wait for the end of a run, when their colour scale is known. They lie in a temporary
 * file, each as a 64-bit length and so many bytes of zlib data.
 */
#ifndef CLI_NBODY_RUN_REEL_H
#define CLI_NBODY_RUN_REEL_H

#include <pentad/core.h>
#include <stdio.h>

typedef struct reel {
    FILE *spool; /* NULL until it is opened. */
    const char *folder;
    int64_t size, frames;
    int64_t playhead;
} reel;

/*
 * Starts with the `size` bytes of an earlier reel, if any. It lies beside the file `neighbor`, or
 * in TMPDIR if that disk is full already. It is closed with the arena.
 */
bool reel_open(reel *r, const char *neighbor, const void *bytes, size_t size);

/* The number of frames in such bytes, or -1 if they are no reel. */
int64_t reel_count_frames(const void *bytes, size_t size);

/* Maps are contiguous float64. */
bool reel_append(reel *r, const pentad_array *map);

/* Gives the next frame, and after the last the first again. */
bool reel_play(reel *r, const pentad_array *map);

/* Copies all `size` bytes. */
bool reel_copy(const reel *r, void *bytes);

#endif
