/* Density maps. Cells count in integers, so that bodies may arrive in any order. */
#include <inttypes.h>

#include "core/call.h"
#include "nbody/body.h"
#include "nbody/plan.h"

enum { MOST_CELLS_ALONG_AN_AXIS = 65536, TOTAL_WEIGHT_BITS = 63 };

void pentad_nbody_grid_init(pentad_nbody_grid *grid, size_t size)
{
    const pentad_nbody_grid defaults = {.size = sizeof defaults, .cells = {1, 1}, .high = {1, 1}};
    pentad_export_struct(grid, size, &defaults, sizeof defaults);
}

static pentad_status check_grid(const pentad_nbody_grid *grid)
{
    for (int axis = 0; axis < 2; axis++) {
        if (grid->cells[axis] < 1 || grid->cells[axis] > MOST_CELLS_ALONG_AN_AXIS)
            return pentad_fail(PENTAD_ERROR_ARGUMENT, "cells[%d] is %" PRId64 "; use 1 to %d", axis,
                               grid->cells[axis], MOST_CELLS_ALONG_AN_AXIS);
        if (nbody_is_wild(grid->low[axis]) || nbody_is_wild(grid->high[axis]) ||
            grid->low[axis] >= grid->high[axis])
            return pentad_fail(
                PENTAD_ERROR_ARGUMENT,
                "the box runs from %g to %g in %c; use finite edges, the lower first",
                grid->low[axis], grid->high[axis], "xy"[axis]);
    }
    if (grid->weight != PENTAD_NBODY_BY_MASS && grid->weight != PENTAD_NBODY_BY_NUMBER)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "weight is %d; use a value of pentad_nbody_weight", (int)grid->weight);
    if (grid->reserved != 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "reserved is %" PRId32 "; leave it 0",
                           grid->reserved);
    return PENTAD_OK;
}

/* A power of two, so that a mass keeps all its bits unless it is a tiny part of the total. */
static double weight_per_mass(double total_mass)
{
    int exponent;
    (void)frexp(fmax(total_mass, 0x1p-900), &exponent);
    return ldexp(1, TOTAL_WEIGHT_BITS - exponent);
}

static int64_t cell_count(const nbody_map *map)
{
    return map->shape[0] * map->shape[1];
}

static pentad_status clear_cells(const pentad_call *call, const nbody_map *map)
{
    return pentad_zero_bytes(call->ctx, map->cells, call->memory,
                             sizeof(nbody_cell) * (size_t)cell_count(map));
}

pentad_status pentad_nbody_simulation_set_grid(pentad_nbody_simulation *simulation,
                                               const pentad_nbody_grid *grid)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    PENTAD_REQUIRE(grid);
    pentad_nbody_grid chosen;
    pentad_nbody_grid_init(&chosen, sizeof chosen);
    PENTAD_TRY(pentad_copy_options(&chosen, sizeof chosen, grid));
    PENTAD_TRY(check_grid(&chosen));

    nbody_map *map = &simulation->last.map;
    *map = (nbody_map){.shape = {chosen.cells[0], chosen.cells[1]},
                       .low = {chosen.low[0], chosen.low[1]},
                       .high = {chosen.high[0], chosen.high[1]},
                       .by_mass = chosen.weight == PENTAD_NBODY_BY_MASS,
                       .weight_per_mass = weight_per_mass(simulation->total_mass)};
    pentad_call call;
    pentad_call_begin(&call, simulation->plan->ctx, simulation->plan->backend);
    if (call.status == PENTAD_OK)
        call.status = pentad_buffer_reserve(call.ctx, call.memory, cell_count(map),
                                            sizeof(nbody_cell), &simulation->cells);
    if (call.status == PENTAD_OK) {
        map->cells = simulation->cells.data;
        call.status = clear_cells(&call, map);
    }
    return pentad_call_end(&call);
}

/* Turns the weights of a map in the back end's memory into shares. */
static pentad_status write_shares(const pentad_nbody_simulation *simulation, const nbody_map *map,
                                  const pentad_array *out)
{
    const pentad_nbody *plan = simulation->plan;
    const double whole =
        map->by_mass ? simulation->total_mass * map->weight_per_mass : (double)plan->system.count;
    pentad_array words = pentad_matrix(map->cells, PENTAD_UINT64, cell_count(map), 2);
    words.memory = pentad_backend_memory(plan->backend);

    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const nbody_cell *cells = pentad_call_input(&call, &words, PENTAD_UINT64);
    double *shares = pentad_call_output(&call, out, PENTAD_FLOAT64);
    for (int64_t k = 0; call.status == PENTAD_OK && k < cell_count(map); k++) {
        const double weight = (double)cells[k].high * 0x1p64 + (double)cells[k].low;
        shares[k] = weight == 0 ? 0 : weight / whole;
    }
    return pentad_call_end(&call);
}

static pentad_status write_present_shares(const pentad_nbody_simulation *simulation,
                                          const pentad_array *out)
{
    const pentad_nbody *plan = simulation->plan;
    nbody_step step = simulation->last;
    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    step.map.cells = pentad_call_scratch(&call, cell_count(&step.map), sizeof(nbody_cell));
    if (call.status == PENTAD_OK) call.status = clear_cells(&call, &step.map);
    if (call.status == PENTAD_OK) call.status = plan->kernels->deposit(plan->ctx, &step);
    if (call.status == PENTAD_OK) call.status = write_shares(simulation, &step.map, out);
    return pentad_call_end(&call);
}

static pentad_status check_map(const nbody_map *map, const pentad_array *array, const char *name)
{
    if (!array) return PENTAD_OK;
    PENTAD_TRY(pentad_check_output(array, name, PENTAD_FLOAT_TYPES));
    return pentad_check_shape(array, name, 2, (int64_t[]){map->shape[1], map->shape[0]});
}

pentad_status pentad_nbody_simulation_density(pentad_nbody_simulation *simulation,
                                              const pentad_array *present,
                                              const pentad_array *summed)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    const nbody_map *map = &simulation->last.map;
    if (!map->cells)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "the simulation has no grid; call "
                                                  "pentad_nbody_simulation_set_grid() first");
    PENTAD_TRY(check_map(map, present, "present"));
    PENTAD_TRY(check_map(map, summed, "summed"));
    if (present) PENTAD_TRY(write_present_shares(simulation, present));
    return summed ? write_shares(simulation, map, summed) : PENTAD_OK;
}
