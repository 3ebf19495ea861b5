#include "laplace.h"

static const option relax_options[] = {
    {.name = "sweeps",
     .kind = OPTION_INTEGER,
     .value = "N",
     .help = "how many sweeps, 0 or more",
     .required = true,
     .limit = OPTION_NOT_NEGATIVE},
    {.name = "precision",
     .kind = OPTION_CHOICE,
     .value = "f32|f64",
     .help = "of the sweeps and the result (default: f32 for float32 and float16, else f64)"},
    {0}};

static const cli_command commands[] = {
    {.verb = "relax",
     .operands = "GRID",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "apply Jacobi sweeps of the 5-point stencil to a grid",
     .details = "Each sweep replaces every cell by the mean of its four neighbours, with zero "
                "outside the grid. No cell is held fixed, so the grid smooths and fades as heat "
                "does in a plate with cold edges. GRID is a 2D .npy of any real type, or a table "
                "of numbers. Every back end gives the same bits.",
     .example = "pentad laplace relax plate.npy --sweeps 1000 -o cooled.npy -o cooled.png",
     .options = relax_options,
     .results = (const cli_result[]){{"grid", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_PICTURE,
                                      "the grid after the sweeps"},
                                     {0}},
     .run = laplace_relax},
    {0}};

static const bench_case benchmarks[] = {
    {"laplace-relax", "updates/s", PENTAD_FLOAT32, laplace_bench_relax},
    {"laplace-relax-f64", "updates/s", PENTAD_FLOAT64, laplace_bench_relax},
    {"laplace-solve", "unknowns/s", BENCH_POISSON, laplace_bench_solve},
    {"laplace-solve-porous", "unknowns/s", BENCH_POROUS, laplace_bench_solve},
    {"laplace-solve-inclusions", "unknowns/s", BENCH_INCLUSIONS, laplace_bench_solve},
    {"laplace-porous", "voxels/s", 0, laplace_bench_tortuosity},
    {0}};

static bool check(pentad_context *ctx, pentad_verification *verification)
{
    return laplace_check_sweeps(ctx, verification) &&
           (!verification->passed || laplace_check_solver(ctx, verification));
}

const cli_engine laplace_engine = {.name = "laplace",
                                   .summary = "Laplace's equation on grids",
                                   .commands = commands,
                                   .benchmarks = benchmarks,
                                   .demo = laplace_demo,
                                   .check = check};
