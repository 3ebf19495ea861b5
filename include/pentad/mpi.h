/**
 * Pentad on MPI. Link with libpentad_mpi as well as libpentad.
 *
 *     MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
 *     pentad_context *ctx;
 *     pentad_status status = pentad_mpi_context_create(MPI_COMM_WORLD, NULL, &ctx);
 *
 * <pentad/ranks.h> says how calls behave on such a context.
 */
#ifndef PENTAD_MPI_H
#define PENTAD_MPI_H

#include <mpi.h>
#include <pentad/ranks.h>

/**
 * Makes a context that spans the communicator's ranks. It is collective, and so is destroying it,
 * which comes before MPI_Finalize(). Its messages travel on a duplicate, apart from the caller's.
 *
 * `options` may be NULL. A rank takes GPU `device` plus its rank on the node, counted round the
 * GPUs that it can see. If `threads` is 0 and OMP_NUM_THREADS is not set, ranks that may run on the
 * same cores divide them.
 *
 * @return As pentad_context_create(), or PENTAD_ERROR_TRANSPORT.
 */
PENTAD_API pentad_status pentad_mpi_context_create(MPI_Comm communicator,
                                                   const pentad_context_options *options,
                                                   pentad_context **out);

#endif
