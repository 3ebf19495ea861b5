/* A context from a communicator: which GPU and how many cores each rank of a node takes. */
#include <sched.h>
#include <stdlib.h>

#include "transport.h"

typedef struct place_on_node {
    int rank;
    int cores; /* Its share of those that it may run on, or 0 if that is unknown. */
} place_on_node;

static pentad_status refuse(const char *message)
{
    return pentad_transport_fail(PENTAD_ERROR_ARGUMENT, message);
}

static pentad_status check_communicator(MPI_Comm communicator)
{
    int has_begun = 0, has_ended = 0, joins_two_groups = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    if (!has_begun || has_ended)
        return refuse("MPI is not running; make the context between MPI_Init() and MPI_Finalize()");
    if (communicator == MPI_COMM_NULL) return refuse("communicator is MPI_COMM_NULL");
    const int error = MPI_Comm_test_inter(communicator, &joins_two_groups);
    return joins_two_groups ? refuse("communicator joins two groups; merge them first")
                            : pentad_mpi_check(error);
}

/* A core that several ranks may run on counts for each as that fraction of one. */
static int count_own_cores(MPI_Comm node, int *cores)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
    int users[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++) users[core] = CPU_ISSET(core, &allowed) != 0;
    const int error = MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);

    double share = 1e-6; /* So that three thirds are not rounded down. */
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &allowed)) share += 1.0 / users[core];
    *cores = CPU_COUNT(&allowed) > 0 && share < 1 ? 1 : (int)share;
    return error;
}

static pentad_status find_place(MPI_Comm communicator, place_on_node *place)
{
    MPI_Comm node;
    int error = MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    if (error != MPI_SUCCESS) return pentad_mpi_check(error);
    MPI_Comm_rank(node, &place->rank);
    error = count_own_cores(node, &place->cores);
    MPI_Comm_free(&node);
    return pentad_mpi_check(error);
}

pentad_status pentad_mpi_context_create(MPI_Comm communicator,
                                        const pentad_context_options *options, pentad_context **out)
{
    if (out) *out = NULL;
    place_on_node place = {0};
    pentad_transport transport;
    pentad_status status = check_communicator(communicator);
    if (status == PENTAD_OK) status = find_place(communicator, &place);
    if (status == PENTAD_OK) status = pentad_mpi_open_transport(communicator, &transport);
    if (status != PENTAD_OK) return status;

    transport.rank_on_node = place.rank;
    transport.threads = getenv("OMP_NUM_THREADS") ? 0 : place.cores;
    return pentad_context_create_with(&transport, options, out);
}
