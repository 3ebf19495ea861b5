#include "transport.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

enum { LONGEST_MESSAGE = 1 << 30 }; /* MPI counts in an int. */

typedef struct channel {
    MPI_Comm communicator;
    int rank, ranks;
    MPI_Request *requests;
    int pending, capacity;
    int poll_error;
} channel;

pentad_status pentad_mpi_check(int error)
{
    if (error == MPI_SUCCESS) return PENTAD_OK;
    char cause[MPI_MAX_ERROR_STRING] = "", message[MPI_MAX_ERROR_STRING + 16];
    int length;
    MPI_Error_string(error, cause, &length);
    snprintf(message, sizeof message, "MPI failed: %s", cause);
    return pentad_transport_fail(PENTAD_ERROR_TRANSPORT, message);
}

static pentad_status lack_memory(void)
{
    return pentad_transport_fail(PENTAD_ERROR_TRANSPORT, "no memory for messages between ranks");
}

static int next_length(size_t done, size_t size)
{
    return size - done < LONGEST_MESSAGE ? (int)(size - done) : LONGEST_MESSAGE;
}

/* ---- Between two ranks ---- */

static MPI_Request *new_request(channel *c)
{
    if (c->pending == c->capacity) {
        const int capacity = 2 * c->capacity + 8;
        MPI_Request *more =
            (MPI_Request *)realloc((void *)c->requests, capacity * sizeof(MPI_Request));
        if (!more) return NULL;
        c->requests = more;
        c->capacity = capacity;
    }
    c->requests[c->pending] = MPI_REQUEST_NULL;
    return &c->requests[c->pending++];
}

static pentad_status begin_transfer(channel *c, bool sends, int peer, char *bytes, size_t size)
{
    int error = MPI_SUCCESS;
    for (size_t done = 0; done < size && error == MPI_SUCCESS; done += LONGEST_MESSAGE) {
        MPI_Request *request = new_request(c);
        if (!request) return lack_memory();
        const int length = next_length(done, size);
        error = sends
                    ? MPI_Isend(bytes + done, length, MPI_BYTE, peer, 0, c->communicator, request)
                    : MPI_Irecv(bytes + done, length, MPI_BYTE, peer, 0, c->communicator, request);
    }
    return pentad_mpi_check(error);
}

static pentad_status begin_send(void *user, int to, const void *bytes, size_t size)
{
    return begin_transfer(user, true, to, (char *)bytes, size);
}

static pentad_status begin_receive(void *user, int from, void *bytes, size_t size)
{
    return begin_transfer(user, false, from, bytes, size);
}

static void poll_transfers(void *user)
{
    channel *c = user;
    int are_done;
    if (c->poll_error == MPI_SUCCESS)
        c->poll_error = MPI_Testall(c->pending, c->requests, &are_done, MPI_STATUSES_IGNORE);
}

static pentad_status wait_for_transfers(void *user)
{
    channel *c = user;
    const int error = c->poll_error != MPI_SUCCESS
                          ? c->poll_error
                          : MPI_Waitall(c->pending, c->requests, MPI_STATUSES_IGNORE);
    c->pending = 0;
    return pentad_mpi_check(error);
}

/* ---- Collectives ---- */

static pentad_status all_reduce(void *user, int64_t *values, int64_t count, pentad_combination how)
{
    const channel *c = user;
    MPI_Op operation = how == PENTAD_COMBINE_SUM   ? MPI_SUM
                       : how == PENTAD_COMBINE_MIN ? MPI_MIN
                                                   : MPI_MAX;
    int error = MPI_SUCCESS;
    for (size_t done = 0; done < (size_t)count && error == MPI_SUCCESS; done += LONGEST_MESSAGE)
        error = MPI_Allreduce(MPI_IN_PLACE, values + done, next_length(done, (size_t)count),
                              MPI_INT64_T, operation, c->communicator);
    return pentad_mpi_check(error);
}

static pentad_status broadcast(void *user, int from, void *bytes, size_t size)
{
    const channel *c = user;
    int error = MPI_SUCCESS;
    for (size_t done = 0; done < size && error == MPI_SUCCESS; done += LONGEST_MESSAGE)
        error = MPI_Bcast((char *)bytes + done, next_length(done, size), MPI_BYTE, from,
                          c->communicator);
    return pentad_mpi_check(error);
}

/* A rank that has run out of work may wait here for hours, and MPI's own wait would keep a core. */
static int wait_asleep(MPI_Request *request)
{
    const double awake_until = MPI_Wtime() + 0.02;
    int is_done = 0, error;
    while ((error = MPI_Test(request, &is_done, MPI_STATUS_IGNORE)) == MPI_SUCCESS && !is_done)
        if (MPI_Wtime() > awake_until) nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    return error;
}

static pentad_status all_gather(void *user, const void *own, size_t size, void *all)
{
    const channel *c = user;
    if (size <= LONGEST_MESSAGE) {
        MPI_Request request;
        const int error = MPI_Iallgather(own, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE,
                                         c->communicator, &request);
        return pentad_mpi_check(error == MPI_SUCCESS ? wait_asleep(&request) : error);
    }

    memcpy((char *)all + c->rank * size, own, size);
    pentad_status status = PENTAD_OK;
    for (int rank = 0; rank < c->ranks && status == PENTAD_OK; rank++)
        status = broadcast(user, rank, (char *)all + rank * size, size);
    return status;
}

/* ---- The table ---- */

static void release(void *user)
{
    channel *c = user;
    int is_too_late;
    if (MPI_Finalized(&is_too_late) == MPI_SUCCESS && !is_too_late) MPI_Comm_free(&c->communicator);
    free((void *)c->requests);
    free(c);
}

static bool takes_device_memory(void)
{
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    const char *staged = getenv("PENTAD_MPI_STAGE");
    return !(staged && strcmp(staged, "1") == 0) && MPIX_Query_cuda_support();
#else
    return false;
#endif
}

pentad_status pentad_mpi_open_transport(MPI_Comm communicator, pentad_transport *out)
{
    channel *c = calloc(1, sizeof *c);
    if (!c) return lack_memory();
    const int error = MPI_Comm_dup(communicator, &c->communicator);
    if (error != MPI_SUCCESS) {
        free(c);
        return pentad_mpi_check(error);
    }
    MPI_Comm_set_errhandler(c->communicator, MPI_ERRORS_RETURN);
    MPI_Comm_rank(c->communicator, &c->rank);
    MPI_Comm_size(c->communicator, &c->ranks);
    *out = (pentad_transport){.size = sizeof *out,
                              .rank = c->rank,
                              .ranks = c->ranks,
                              .takes_device_memory = takes_device_memory(),
                              .user = c,
                              .send = begin_send,
                              .receive = begin_receive,
                              .poll = poll_transfers,
                              .wait = wait_for_transfers,
                              .all_reduce = all_reduce,
                              .all_gather = all_gather,
                              .broadcast = broadcast,
                              .release = release};
    return PENTAD_OK;
}
