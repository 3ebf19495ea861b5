/*
 * A plate whose top edge is hot, in slabs of rows on the ranks of an MPI job. After 1,000 Jacobi
 * sweeps each rank has the very bits that one process would.
 *
 *     mpicc mpi.c $(pkg-config --cflags --libs pentad-mpi) && mpirun -n 3 ./a.out
 */
#include <pentad/laplace.h>
#include <pentad/mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 100, COLUMNS = 120, SWEEPS = 1000 };

static void give_up(const char *reason)
{
    fprintf(stderr, "mpi: %s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void check(pentad_status status)
{
    if (status != PENTAD_OK) give_up(pentad_last_error());
}

int main(int argc, char **argv)
{
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    pentad_context *ctx;
    check(pentad_mpi_context_create(MPI_COMM_WORLD, NULL, &ctx));

    const int rank = pentad_context_rank(ctx), ranks = pentad_context_ranks(ctx);
    const int64_t first = pentad_share_start(ROWS, rank, ranks);
    const int64_t rows = pentad_share_start(ROWS, rank + 1, ranks) - first, cells = rows * COLUMNS;
    double *before = calloc((size_t)(2 * cells + 1), sizeof *before);
    if (!before) give_up("no memory");
    double *after = before + cells;
    for (int column = 0; rank == 0 && column < COLUMNS; column++) before[column] = 100;

    const pentad_array slab = pentad_matrix(before, PENTAD_FLOAT64, rows, COLUMNS);
    const pentad_array result = pentad_matrix(after, PENTAD_FLOAT64, rows, COLUMNS);
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    check(pentad_laplace_relax_slabs(ctx, &slab, SWEEPS, &result));
    check(pentad_laplace_relax_slabs_verify(ctx, &slab, SWEEPS, &result, &verdict));

    /* The program's own messages do not meet the library's. */
    double own = 0, all = 0;
    for (int64_t k = 0; k < cells; k++) own += after[k];
    MPI_Reduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d x %d cells on %d ranks: the mean is %.4f degrees, %s\n", ROWS, COLUMNS, ranks,
               all / (ROWS * COLUMNS), verdict.passed ? "verified" : "FAILED");

    free(before);
    pentad_context_destroy(ctx);
    MPI_Finalize();
    return verdict.passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
