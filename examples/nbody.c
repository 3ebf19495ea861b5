/* 1,000 bodies fall together from rest in the unit square, on the CPU and then on the GPU. */
#include <stdio.h>

#include <pentad/nbody.h>

enum { BODIES = 1000, STEPS = 1000, CELLS = 3 };

static double x[BODIES][2], v[BODIES][2], m[BODIES], density[CELLS][CELLS];

static pentad_status simulate(pentad_context *ctx, double *seconds, pentad_verification *verdict)
{
    const pentad_array positions = pentad_matrix(x, PENTAD_FLOAT64, BODIES, 2);
    const pentad_array velocities = pentad_matrix(v, PENTAD_FLOAT64, BODIES, 2);
    const pentad_array masses = pentad_vector(m, PENTAD_FLOAT64, BODIES);
    const pentad_array summed = pentad_matrix(density, PENTAD_FLOAT64, CELLS, CELLS);

    pentad_nbody_options law;
    pentad_nbody_options_init(&law, sizeof law);
    law.gravity = 9.8;
    law.softening = 2;
    pentad_nbody_stepping stepping;
    pentad_nbody_stepping_init(&stepping, sizeof stepping);
    stepping.integrator = PENTAD_NBODY_INTEGRATOR_SYMPLECTIC_EULER;
    stepping.time_step = 0.01;
    pentad_nbody_grid grid;
    pentad_nbody_grid_init(&grid, sizeof grid);
    grid.cells[0] = grid.cells[1] = CELLS;

    pentad_nbody_simulation *run = NULL;
    pentad_status status = pentad_nbody_make_square(ctx, 1, &positions, &velocities, &masses);
    if (status == PENTAD_OK)
        status = pentad_nbody_simulation_create(ctx, &positions, &velocities, &masses, &stepping,
                                                &law, &run);
    if (status == PENTAD_OK) status = pentad_nbody_simulation_set_grid(run, &grid);
    if (status == PENTAD_OK) status = pentad_timer_start(ctx);
    if (status == PENTAD_OK) status = pentad_nbody_simulation_advance(run, STEPS);
    if (status == PENTAD_OK) status = pentad_timer_stop(ctx, seconds);
    if (status == PENTAD_OK) status = pentad_nbody_simulation_density(run, NULL, &summed);
    if (status == PENTAD_OK) status = pentad_nbody_simulation_state(run, &positions, &velocities);
    if (status == PENTAD_OK)
        status = pentad_nbody_simulation_verify(run, &positions, &velocities, verdict);
    pentad_nbody_simulation_destroy(run);
    return status;
}

static pentad_context *context_on(pentad_backend backend)
{
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = backend;
    pentad_context *ctx = NULL;
    return pentad_context_create(&options, &ctx) == PENTAD_OK ? ctx : NULL;
}

/* Prints the result of a run, and destroys its context. */
static bool show_run(pentad_context *ctx, double *seconds)
{
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    const pentad_status status = simulate(ctx, seconds, &verdict);
    if (status == PENTAD_OK && verdict.passed) {
        printf("%s: %d steps in %.1f ms, verified. Share of the mass, summed over the steps:\n",
               pentad_context_device_name(ctx), STEPS, 1e3 * *seconds);
        for (int y = 0; y < CELLS; y++)
            printf("%10.3f %10.3f %10.3f\n", density[y][0], density[y][1], density[y][2]);
    } else {
        fprintf(stderr, "%s\n", status != PENTAD_OK ? pentad_last_error() : "verification failed");
    }
    pentad_context_destroy(ctx);
    return status == PENTAD_OK && verdict.passed;
}

int main(void)
{
    double cpu_seconds = 0, gpu_seconds = 0;
    if (!show_run(context_on(PENTAD_BACKEND_CPU), &cpu_seconds)) return 1;

    pentad_context *gpu = context_on(PENTAD_BACKEND_CUDA);
    if (!gpu) {
        printf("No speed-up to show: %s\n", pentad_last_error());
        return 0;
    }
    if (!show_run(gpu, &gpu_seconds)) return 1;
    printf("The GPU's speed-up over the CPU: %.1fx\n", cpu_seconds / gpu_seconds);
    return 0;
}
