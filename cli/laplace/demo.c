/* The demo: hot and cold spirals, whose fine turns fade first. */
#include <math.h>
#include <string.h>

#include "laplace.h"

enum { ROWS = 600, COLUMNS = 840, SWEEPS = 400 };

/* A logarithmic spiral of five hot arms and five cold, so its stripes widen outwards. */
static float spiral(int row, int column)
{
    const double x = column - (COLUMNS - 1) / 2.0, y = row - (ROWS - 1) / 2.0;
    const double radius = hypot(x, y);
    const double wave = sin(5 * atan2(y, x) + 14 * log(radius));
    return (float)tanh(wave * radius / 25); /* Edges stay about two cells wide. */
}

bool laplace_demo(demo_run *run)
{
    const int64_t shape[] = {ROWS, COLUMNS};
    pentad_array grid, result;
    if (!cli_array(PENTAD_FLOAT32, 2, shape, &grid) ||
        !cli_array(PENTAD_FLOAT32, 2, shape, &result))
        return false;
    float (*before)[COLUMNS] = grid.data, (*after)[COLUMNS] = result.data;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++) before[row][column] = spiral(row, column);

    pentad_context *ctx = run->job->ctx;
    if (!job_start_clock(run->job) ||
        !cli_check(pentad_laplace_relax(ctx, &grid, SWEEPS, &result), NULL) ||
        !job_stop_clock(run->job) ||
        !cli_check(pentad_laplace_relax_verify(ctx, &grid, SWEEPS, &result, &run->verification),
                   NULL))
        return false;

    for (int row = 0; row < ROWS; row++) memcpy(after[row], before[row], sizeof before[row] / 2);
    run->task = cli_format("%d Jacobi sweeps of %d x %d cells", SWEEPS, ROWS, COLUMNS);
    run->caption = "Hot and cold spirals in a plate, before the sweeps on the left and after them "
                   "on the right. Heat spreads, so the fine turns fade long before the broad ones.";
    run->figure = grid_figure(&result, cli_format("Before and after %d sweeps", SWEEPS));
    run->figure.value.label = "temperature";
    return true;
}
