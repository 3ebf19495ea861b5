#include "fields.h"
#include "laplace.h"
#include "option_tables.h"

static const option *const for_any_grid[] = {iteration_limit_options, grid_file_options, NULL};

#define VECTORS_HELP ", x first on a last axis; TIFF and pictures have its magnitude"

static const cli_command commands[] = {
    {.verb = "solve",
     .summary = "solve -div(k grad u) = f on a 2D or 3D grid",
     .details =
         "Finds the steady temperature, voltage or pressure u at the centre of each cell. "
         "A FILE is .npy, TIFF, PNG, BMP, a table, an Eclipse GRDECL file or raw bytes, with "
         "axes (y, x) or (z, y, x); y- is a picture's top row. Cells with k = 0 are left "
         "out, and get NaN.\n\nIf two opposite sides alone drive the flow, the effective "
         "conductivity between them is reported too.",
     .example = "pentad laplace solve --conductivity k.npy --side x-=dirichlet:1 \\\n"
                "      --side x+=dirichlet:0 -o u.npy -o u.svg -o flux=flux.vti",
     .options = solve_options,
     .shared_options = for_any_grid,
     .results = (const cli_result[]){{"potential", GRID_FORMATS | FORMAT_TABLE,
                                      "u, with contours in pictures; .vti adds the flux and k"},
                                     {"flux", GRID_FORMATS, "-k grad u" VECTORS_HELP},
                                     {"field", GRID_FORMATS, "-grad u, in the same way"},
                                     {"convergence", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_PICTURE,
                                      "the residual at each iteration; its plot is .svg"},
                                     {0}},
     .run = laplace_solve},
    {.verb = "tortuosity",
     .operands = "VOLUME",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "find a porous sample's tortuosity factor and effective conductivity",
     .details =
         "Holds two opposite sides at 1 and 0 and insulates the others. The tortuosity factor "
         "is the mean conductivity, which for one phase is the porosity, over the effective "
         "one; it is infinite if the sample is blocked. VOLUME is a TIFF stack, .npy, a "
         "folder of slices, one picture or raw bytes. Without --phase or --conductivity, "
         "its labels are listed.",
     .example = "pentad laplace tortuosity electrode.tiff --phase 0 --axis z --verify",
     .options = tortuosity_options,
     .shared_options = for_any_grid,
     .results = (const cli_result[]){{"potential", GRID_FORMATS,
                                      "for one axis, with NaN where nothing flows"},
                                     {"flux", GRID_FORMATS, "-k grad u" VECTORS_HELP},
                                     {0}},
     .is_distributed = true,
     .run = laplace_tortuosity},
    {.verb = "impedance",
     .operands = "IMAGE",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "find a transmission line's impedance from a picture of its cross-section",
     .details =
         "IMAGE is a BMP, PNG or TIFF in atlc's colours: ff0000 is the live conductor, 00ff00 "
         "the ground, 0000ff a coupler's second conductor and ffffff vacuum. atlc's other "
         "dielectrics are known too, and --dielectric adds more. A coupler has an odd and an "
         "even mode.",
     .example = "pentad laplace impedance microstrip.bmp --dielectric c0c0c0=4.4 -o potential.svg",
     .options = impedance_options,
     .shared_options = (const option *const[]){iteration_limit_options, NULL},
     .results = (const cli_result[]){{"potential", GRID_FORMATS | FORMAT_TABLE,
                                      "in volts; of a coupler, the odd mode's"},
                                     {"field", GRID_FORMATS, "-grad u" VECTORS_HELP},
                                     {0}},
     .run = laplace_impedance},
    {.verb = "fill",
     .operands = "GRID",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "fill the voids in terrain, a picture or a volume",
     .details = "Each void becomes the mean of its neighbours, which is the smoothest surface "
                "through the cells round it. Other cells stay as they are. A picture in colour is "
                "filled channel by channel.",
     .example = "pentad laplace fill terrain.tif --nodata -32768 -o filled.tif -o figure=map.svg",
     .options = fill_options,
     .shared_options = for_any_grid,
     .results = (const cli_result[]){{"grid", GRID_FORMATS | FORMAT_TABLE,
                                      "the filled grid; uint8 and uint16 stay so in PNG and TIFF"},
                                     {"figure", FORMAT_PICTURE, "the same, always with contours"},
                                     {0}},
     .run = laplace_fill},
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
     .is_distributed = true,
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
                                   .summary = "Laplace and Poisson problems on grids",
                                   .commands = commands,
                                   .benchmarks = benchmarks,
                                   .demo = laplace_demo,
                                   .check = check};
