#include "nbody/making.h"

#include <inttypes.h>

#include "nbody/plan.h"

static pentad_status check_arrays(const pentad_array *positions, const pentad_array *velocities,
                                  const pentad_array *masses, const pentad_array *components,
                                  nbody_system *system)
{
    const pentad_array *const arrays[] = {positions, velocities, masses, components};
    static const char *const names[] = {"positions", "velocities", "masses", "components"};
    const pentad_types floats = PENTAD_FLOAT_TYPES, int32 = PENTAD_TYPE_BIT(PENTAD_INT32);
    for (int k = 0; k < (components ? 4 : 3); k++)
        PENTAD_TRY(pentad_check_output(arrays[k], names[k], k < 3 ? floats : int32));

    PENTAD_TRY(pentad_nbody_system_of(positions, "positions", floats, system));
    PENTAD_TRY(pentad_nbody_check_vectors(system, velocities, "velocities", floats));
    PENTAD_TRY(pentad_nbody_check_scalars(system, masses, "masses", floats));
    if (components) PENTAD_TRY(pentad_nbody_check_scalars(system, components, "components", int32));

    for (int k = 1; k < 4; k++)
        for (int other = 0; other < k; other++)
            PENTAD_TRY(pentad_check_apart(arrays[k], names[k], arrays[other], names[other]));
    return PENTAD_OK;
}

pentad_status pentad_nbody_make(pentad_context *ctx, const nbody_model *model,
                                const void *parameters, const pentad_array *positions,
                                const pentad_array *velocities, const pentad_array *masses,
                                const pentad_array *components)
{
    PENTAD_REQUIRE(ctx);
    nbody_system system;
    PENTAD_TRY(check_arrays(positions, velocities, masses, components, &system));
    if (!model->is_flat && system.dimensions != 3)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "positions has 2 columns; %s needs 3",
                           model->name);
    if (model->count != 0 && system.count != model->count)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "positions has %" PRId64 " rows; %s has %" PRId64 " bodies",
                           system.count, model->name, model->count);

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    made_bodies out = {.count = system.count, .dimensions = system.dimensions};
    out.positions = pentad_call_output(&call, positions, PENTAD_FLOAT64);
    out.velocities = pentad_call_output(&call, velocities, PENTAD_FLOAT64);
    out.masses = pentad_call_output(&call, masses, PENTAD_FLOAT64);
    out.components = pentad_call_output(&call, components, PENTAD_INT32);
    if (call.status == PENTAD_OK) call.status = model->fill(&call, parameters, &out);
    return pentad_call_end(&call);
}
