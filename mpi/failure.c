/*
 * The other ranks may be busy for hours, so a rank that fails cannot wait to hear from them all. It
 * tells the higher ranks, and speaks unless a lower one tells it the same within a moment.
 */
#include "failure.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

#include "arena.h"
#include "error.h"
#include "progress.h"
#include "staged_file.h"

/* The command's own messages travel on other communicators. */
enum { TAG_KEEP_SILENT = 1 };

static const double moment_seconds = 0.5, first_rank_seconds = 0.01, patience_seconds = 20;

static void silence_ranks(int first, int end)
{
    for (int rank = first; rank < end; rank++) {
        MPI_Request request;
        if (MPI_Isend(NULL, 0, MPI_BYTE, rank, TAG_KEEP_SILENT, MPI_COMM_WORLD, &request) ==
            MPI_SUCCESS)
            MPI_Request_free(&request);
    }
}

/* Whether another rank has silenced this one within `seconds`. Waiting also sends our own notes. */
static bool listen_for(double seconds, bool stops_early)
{
    int is_silenced = 0;
    for (const double end = progress_clock() + seconds; progress_clock() < end;) {
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_KEEP_SILENT, MPI_COMM_WORLD, &is_silenced,
                   MPI_STATUS_IGNORE);
        if (is_silenced && stops_early) break;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return is_silenced;
}

/* Open MPI 4 would add seven lines about MPI_Abort(). Set earlier, this hides its real warnings. */
static void drop_abort_banner(void)
{
    bool *is_quiet = dlsym(RTLD_DEFAULT, "orte_execute_quiet");
    if (is_quiet) *is_quiet = true;
}

void end_all_ranks(void)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    silence_ranks(rank + 1, ranks);
    if (listen_for(rank == 0 ? first_rank_seconds : moment_seconds, true)) {
        staged_remove_unfinished();
        listen_for(patience_seconds, false); /* Ending first could cut the speaker off. */
    } else {
        silence_ranks(0, rank);
    }
    cli_print_held_error(rank == 0 ? "" : cli_format(" (on rank %d)", rank));
    staged_remove_unfinished();
    fflush(NULL);
    drop_abort_banner();
    MPI_Abort(MPI_COMM_WORLD, (int)cli_exit_status());
    _Exit((int)cli_exit_status());
}
