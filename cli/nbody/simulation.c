/* Simulations in the arena, for the runs, the demo and the benchmarks. */
#include "nbody/commands.h"

static void destroy_simulation(void *simulation)
{
    pentad_nbody_simulation_destroy(simulation);
}

static pentad_nbody_simulation *keep(pentad_status status, const char *name,
                                     pentad_nbody_simulation *simulation)
{
    return cli_check(status, name) && cli_defer(destroy_simulation, simulation) ? simulation : NULL;
}

pentad_nbody_simulation *nbody_simulation(pentad_context *ctx, const bodies *b,
                                          const pentad_nbody_options *law,
                                          const pentad_nbody_stepping *stepping)
{
    pentad_nbody_simulation *simulation;
    const pentad_status status = pentad_nbody_simulation_create(
        ctx, &b->positions, &b->velocities, &b->masses, stepping, law, &simulation);
    return keep(status, b->name, simulation);
}

pentad_nbody_simulation *nbody_load_simulation(pentad_context *ctx, const input_file *checkpoint)
{
    pentad_nbody_simulation *simulation;
    const pentad_status status =
        pentad_nbody_simulation_load(ctx, checkpoint->bytes, checkpoint->size, &simulation);
    input_release_pages(checkpoint);
    if (status == PENTAD_ERROR_ARGUMENT && pentad_context_ranks(ctx) > 1)
        cli_error(CLI_EXIT_USAGE, "%s: %s", checkpoint->name, pentad_last_error());
    return keep(status, checkpoint->name, simulation);
}

pentad_nbody_stepping nbody_stepping(pentad_nbody_integrator integrator, double time_step)
{
    pentad_nbody_stepping stepping;
    pentad_nbody_stepping_init(&stepping, sizeof stepping);
    stepping.integrator = integrator;
    stepping.time_step = time_step;
    return stepping;
}

bool nbody_fetch_state(pentad_nbody_simulation *simulation, const bodies *b,
                       pentad_verification *verification)
{
    pentad_status status = pentad_nbody_simulation_state(simulation, &b->positions, &b->velocities);
    if (status == PENTAD_OK && verification)
        status =
            pentad_nbody_simulation_verify(simulation, &b->positions, &b->velocities, verification);
    return cli_check(status, b->name);
}
