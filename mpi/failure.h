/* How a failed pentad-mpi ends: with one message, however many ranks fail, and without waiting. */
#ifndef PENTAD_MPI_FAILURE_H
#define PENTAD_MPI_FAILURE_H

/* For a rank whose error is held. Prints it unless another rank speaks, and ends all ranks. */
_Noreturn void end_all_ranks(void);

#endif
