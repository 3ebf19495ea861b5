/* The host's kernels that need no vector instructions, and what stands above those that do. */
#ifndef PENTAD_NBODY_HOST_H
#define PENTAD_NBODY_HOST_H

#include "nbody/hermite.h"

pentad_status pentad_nbody_host_check(const nbody_field *field);
pentad_status pentad_nbody_host_check_single(pentad_context *ctx, const double *values,
                                             int64_t count, int width);
pentad_status pentad_nbody_host_open_step(pentad_context *ctx, const nbody_step *step);
pentad_status pentad_nbody_host_close_step(pentad_context *ctx, const nbody_step *step);
pentad_status pentad_nbody_host_deposit(pentad_context *ctx, const nbody_field *field,
                                        const nbody_map *map);

/* ---- Sums that go one way ---- */

enum { NBODY_TARGETS_PER_TASK = 8 };

/* For at most that many targets. A target's sums do not depend on the others. */
typedef void (*nbody_sum_targets)(const nbody_sources *sources, const nbody_target *targets,
                                  int count, double (*sums)[NBODY_SUMS]);

/* Predicts the sources in a range of slots. */
typedef void (*nbody_predict_sources)(const nbody_hermite *hermite, int64_t begin, int64_t end,
                                      double now);

pentad_status pentad_nbody_host_sum_one_way(pentad_context *ctx, const nbody_field *field,
                                            nbody_sum_targets sum);
pentad_status pentad_nbody_host_take_blocks(pentad_context *ctx, const nbody_hermite *hermite,
                                            nbody_blocks *blocks, nbody_predict_sources predict,
                                            nbody_sum_targets sum);

/* ---- Sums that go both ways ---- */

/* A tile's rows are x, y, z, mass and, unless the law is NBODY_PLUMMER, its squared length. */
enum { NBODY_MASS_ROW = 3, NBODY_SIZE_ROW };

enum { NBODY_LARGEST_TILE = 256 };

/*
 * One tile's part in a meeting. `bodies` is its rows in the forces' precision, and `sums` is a row
 * for each of the NBODY_COMPONENTS. A row is `size` long.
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
