/* Poisson's equation on a square with its sides at 0, by hypre's CG over PFMG, on one process. */
#include <HYPRE_struct_ls.h>

enum { CENTRE, WEST, SOUTH, ENTRIES, MOST_ITERATIONS = 200 };

static HYPRE_Int low[2], high[2];
static HYPRE_StructMatrix matrix;
static HYPRE_StructVector right_side, solution;

static void make_vector(HYPRE_StructGrid grid, HYPRE_StructVector *vector)
{
    HYPRE_StructVectorCreate(MPI_COMM_SELF, grid, vector);
    HYPRE_StructVectorInitialize(*vector);
    HYPRE_StructVectorAssemble(*vector);
}

/* The matrix is symmetric, so `weights` is (n, n, ENTRIES). Gives hypre's error flags. */
int poisson_assemble(int n, double *weights, double *source)
{
    MPI_Init(NULL, NULL);
    HYPRE_Init();
    high[0] = high[1] = n - 1;
    HYPRE_StructGrid grid;
    HYPRE_StructGridCreate(MPI_COMM_SELF, 2, &grid);
    HYPRE_StructGridSetExtents(grid, low, high);
    HYPRE_StructGridAssemble(grid);

    HYPRE_Int entries[] = {CENTRE, WEST, SOUTH}, offsets[][2] = {{0, 0}, {-1, 0}, {0, -1}};
    HYPRE_StructStencil stencil;
    HYPRE_StructStencilCreate(2, ENTRIES, &stencil);
    for (int k = 0; k < ENTRIES; k++) HYPRE_StructStencilSetElement(stencil, k, offsets[k]);
    HYPRE_StructMatrixCreate(MPI_COMM_SELF, grid, stencil, &matrix);
    HYPRE_StructMatrixSetSymmetric(matrix, 1);
    HYPRE_StructMatrixInitialize(matrix);
    HYPRE_StructMatrixSetBoxValues(matrix, low, high, ENTRIES, entries, weights);
    HYPRE_StructMatrixAssemble(matrix);

    make_vector(grid, &right_side);
    make_vector(grid, &solution);
    return HYPRE_StructVectorSetBoxValues(right_side, low, high, source);
}

/* Sets up and solves from 0, with PFMG's own number for the smoother. Gives the same flags. */
int poisson_solve(double residual, int relaxation, int sweeps, double *u)
{
    HYPRE_StructSolver cg, pfmg;
    HYPRE_StructPFMGCreate(MPI_COMM_SELF, &pfmg);
    HYPRE_StructPFMGSetMaxIter(pfmg, 1);
    HYPRE_StructPFMGSetTol(pfmg, 0);
    HYPRE_StructPFMGSetZeroGuess(pfmg);
    HYPRE_StructPFMGSetRelaxType(pfmg, relaxation);
    HYPRE_StructPFMGSetRAPType(pfmg, 1); /* Five points on every level beat Galerkin's nine. */
    HYPRE_StructPFMGSetNumPreRelax(pfmg, sweeps);
    HYPRE_StructPFMGSetNumPostRelax(pfmg, sweeps);
    HYPRE_StructPFMGSetSkipRelax(pfmg, 1);

    HYPRE_StructPCGCreate(MPI_COMM_SELF, &cg);
    HYPRE_StructPCGSetTol(cg, residual);
    HYPRE_StructPCGSetTwoNorm(cg, 1);
    HYPRE_StructPCGSetMaxIter(cg, MOST_ITERATIONS);
    HYPRE_StructPCGSetPrecond(cg, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, pfmg);

    HYPRE_StructVectorSetConstantValues(solution, 0);
    HYPRE_StructPCGSetup(cg, matrix, right_side, solution);
    HYPRE_StructPCGSolve(cg, matrix, right_side, solution);
    HYPRE_StructPCGDestroy(cg);
    HYPRE_StructPFMGDestroy(pfmg);
    return HYPRE_StructVectorGetBoxValues(solution, low, high, u);
}
