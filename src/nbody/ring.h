/*
 * Direct sums on several ranks. Each rank holds all bodies and sums a share of the pairs. The
 * bodies' partial sums then pass round a ring in blocks, gathering every rank's part, and the
 * totals pass round after them. So a pair is still visited once, and all ranks end with the same
 * bits.
 */
#ifndef PENTAD_NBODY_RING_H
#define PENTAD_NBODY_RING_H

#include "nbody/kernels.h"

PENTAD_BEGIN_C

typedef struct nbody_ring {
    pentad_buffer blocks; /* On the host: one that leaves and one that arrives. */

    /* For a GPU. */
    pentad_buffer totals; /* NBODY_COMPONENTS for each body. */
    pentad_buffer staged;
} nbody_ring;

/* Makes room for the sums of so many `targets`, in the back end's `memory`. */
pentad_status pentad_nbody_ring_reserve(pentad_context *ctx, pentad_memory memory, int64_t targets,
                                        nbody_ring *ring);

void pentad_nbody_ring_release(pentad_context *ctx, nbody_ring *ring);

/* Collective, with an agreement first. Makes each of the values, in that memory, its sum over
 * ranks. */
pentad_status pentad_nbody_ring_add(pentad_context *ctx, const nbody_ring *ring, double *values,
                                    int64_t count);

typedef struct nbody_share {
    int64_t first, end;
} nbody_share;

/* Which of `count` rounds or targets are this rank's to sum. All, if the field has no ring. */
nbody_share pentad_nbody_share(const pentad_context *ctx, const nbody_field *field, int64_t count);

PENTAD_END_C

#endif
