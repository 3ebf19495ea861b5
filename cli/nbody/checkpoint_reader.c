#include "nbody/checkpoint_reader.h"

#include "nbody/commands.h"
#include "nbody/run/attachment.h"

bool checkpoint_matches(const input_file *file)
{
    return input_starts_with(file, "PENTADNB");
}

bool bodies_of_simulation(pentad_nbody_simulation *simulation, const char *name, bodies *out)
{
    pentad_nbody_info info;
    if (!cli_check(pentad_nbody_simulation_describe(simulation, &info, sizeof info), name) ||
        !bodies_alloc(info.count, info.dimensions, out))
        return false;
    out->name = name;
    out->time = pentad_nbody_simulation_time(simulation);
    out->gravity = info.gravity;
    out->kernel = info.kernel;
    out->has_kernel = true;
    if (info.largest_softening > 0 && !bodies_add(out, WITH_SOFTENINGS)) return false;
    const pentad_array softenings = pentad_vector(out->softenings, PENTAD_FLOAT64, out->count);
    return cli_check(pentad_nbody_simulation_bodies(simulation, &out->masses,
                                                    out->softenings ? &softenings : NULL),
                     name);
}

bool checkpoint_read_bodies(pentad_context *ctx, const input_file *file, bodies *out)
{
    pentad_nbody_checkpoint_info saved;
    if (!cli_check(pentad_nbody_checkpoint_describe(file->bytes, file->size, &saved, sizeof saved),
                   file->name))
        return false;
    const cli_arena_mark before_simulation = cli_mark();
    pentad_nbody_simulation *simulation = nbody_load_simulation(ctx, file);
    const cli_arena_mark after_simulation = cli_mark();
    if (!simulation || !bodies_of_simulation(simulation, file->name, out) ||
        !nbody_fetch_state(simulation, out, NULL))
        return false;
    cli_release_between(before_simulation, after_simulation);

    if (out->count == 0) return cli_fail("%s: has no bodies", file->name);
    out->format = "Pentad checkpoint";
    return !attachment_is_ours(saved.attachment, saved.attachment_size) ||
           attachment_read_bodies(saved.attachment, saved.attachment_size, out);
}
