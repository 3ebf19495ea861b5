/* pentad-mpi: the command, on the ranks that mpirun started. */
#include <pentad/mpi.h>

#include "command.h"
#include "dispatch.h"
#include "failure.h"

static pentad_status create_context(const pentad_context_options *options, pentad_context **out)
{
    return pentad_mpi_context_create(MPI_COMM_WORLD, options, out);
}

/* For the command's own messages, which so never pair off with the library's. */
static bool join_team(pentad_context **ctx)
{
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = PENTAD_BACKEND_CPU;
    if (!cli_check(create_context(&options, ctx), NULL)) return false;
    team_join(*ctx, create_context);
    return true;
}

int main(int argc, char **argv)
{
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    cli_hold_errors();
    pentad_context *ctx = NULL;
    if (!join_team(&ctx) || !cli_dispatch(argc - 1, argv + 1)) end_all_ranks();

    /* A result that failed verification. One rank's status is the launcher's. */
    const cli_exit status = team_leads() ? cli_exit_status() : CLI_EXIT_OK;
    if (status != CLI_EXIT_OK) cli_print_held_error("");
    cli_release_to(0);
    pentad_context_destroy(ctx);
    MPI_Finalize();
    return (int)status;
}
