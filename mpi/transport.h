/* The engines' messages, as MPI calls. */
#ifndef PENTAD_MPI_TRANSPORT_H
#define PENTAD_MPI_TRANSPORT_H

#include <pentad/mpi.h>

/* Passes on MPI's own words for `error`, unless that is MPI_SUCCESS. */
pentad_status pentad_mpi_check(int error);

/* Collective. Fills all but `rank_on_node`, on a duplicate of the communicator. */
pentad_status pentad_mpi_open_transport(MPI_Comm communicator, pentad_transport *out);

#endif
