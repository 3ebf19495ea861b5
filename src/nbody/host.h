/* The host's kernels that need no vector instructions, and the CPU's direct sum above its tiles. */
#ifndef PENTAD_NBODY_HOST_H
#define PENTAD_NBODY_HOST_H

#include "nbody/kernels.h"

pentad_status pentad_nbody_host_check(const nbody_field *field);
pentad_status pentad_nbody_host_check_single(pentad_context *ctx, const double *values,
                                             int64_t count, int width);
pentad_status pentad_nbody_host_open_step(pentad_context *ctx, const nbody_step *step);
pentad_status pentad_nbody_host_close_step(pentad_context *ctx, const nbody_step *step);
pentad_status pentad_nbody_host_deposit(pentad_context *ctx, const nbody_step *step);

/*
 * One tile's part in a meeting. `bodies` is rows of x, y, z and mass in the forces' precision, and
 * `sums` is a row for each of the NBODY_COMPONENTS. A row is `size` long.
 */
typedef struct nbody_tile {
    const void *bodies;
    int count, size;
    double *sums;
} nbody_tile;

PENTAD_INLINE bool nbody_is_summed(int component, int dimensions, bool potential)
{
    return component == NBODY_POTENTIAL ? potential : component < dimensions;
}

/* Writes the rows of both tiles' sums that `field` wants. The two tiles may be one. */
typedef void (*nbody_meet_tiles)(const nbody_field *field, double softening2,
                                 const nbody_tile *targets, const nbody_tile *sources);

size_t pentad_nbody_cpu_work_bytes(const pentad_context *ctx, const nbody_system *system,
                                   int tile_size);
pentad_status pentad_nbody_cpu_sum_forces(pentad_context *ctx, const nbody_field *field,
                                          int tile_size, nbody_meet_tiles meet);

#endif
