/* Density maps. Cells count in integers, so that bodies may arrive in any order. */
#include <inttypes.h>

#include "core/call.h"
#include "nbody/host.h"
#include "nbody/simulation.h"

enum { MOST_CELLS_ALONG_AN_AXIS = 65536, TOTAL_WEIGHT_BITS = 63 };

void pentad_nbody_grid_init(pentad_nbody_grid *grid, size_t size)
{
    const pentad_nbody_grid defaults = {.size = sizeof defaults,
                                        .cells = {1, 1},
                                        .axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                        .low = {0, 0, -INFINITY},
                                        .high = {1, 1, INFINITY}};
    pentad_export_struct(grid, size, &defaults, sizeof defaults);
}

static pentad_status read_grid(const pentad_nbody_grid *given, pentad_nbody_grid *grid)
{
    static const char *const sides[] = {"across", "up", "in depth"};
    if (!given) return pentad_fail(PENTAD_ERROR_ARGUMENT, "grid is NULL");
    pentad_nbody_grid_init(grid, sizeof *grid);
    PENTAD_TRY(pentad_copy_options(grid, sizeof *grid, given));

    for (int side = 0; side < 3; side++) {
        const bool is_cut = side < 2;
        const double low = grid->low[side], high = grid->high[side], *along = grid->axes[side];
        if (is_cut && (grid->cells[side] < 1 || grid->cells[side] > MOST_CELLS_ALONG_AN_AXIS))
            return pentad_fail(PENTAD_ERROR_ARGUMENT, "cells[%d] is %" PRId64 "; use 1 to %d", side,
                               grid->cells[side], MOST_CELLS_ALONG_AN_AXIS);
        if (!(low < high) || (is_cut && (nbody_is_wild(low) || nbody_is_wild(high))))
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "the box runs from %g to %g %s; use finite edges, the lower first",
                               low, high, sides[side]);
        const double length = fabs(along[0]) + fabs(along[1]) + fabs(along[2]);
        if (nbody_is_wild(length) || length == 0)
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "axes[%d] is (%g, %g, %g); use a finite vector other than 0", side,
                               along[0], along[1], along[2]);
    }
    if (grid->weight != PENTAD_NBODY_WEIGHT_MASS && grid->weight != PENTAD_NBODY_WEIGHT_NUMBER)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "weight is %d; use a value of pentad_nbody_weight", (int)grid->weight);
    return pentad_nbody_check_reserved(grid->reserved);
}

static pentad_status check_map(const nbody_map *map, const pentad_array *array, const char *name)
{
    PENTAD_TRY(pentad_check_output(array, name, PENTAD_FLOAT_TYPES));
    return pentad_check_shape(array, name, 2, (int64_t[]){map->grid.cells[1], map->grid.cells[0]});
}

/* A power of two, so that a mass keeps all its bits unless it is a tiny part of the total. */
static double weight_per_mass(double total_mass)
{
    int exponent;
    (void)frexp(fmax(total_mass, 0x1p-900), &exponent);
    return ldexp(1, TOTAL_WEIGHT_BITS - exponent);
}

static pentad_status clear_cells(const pentad_call *call, const nbody_map *map)
{
    return pentad_zero_bytes(call->ctx, map->cells, call->memory,
                             sizeof(nbody_cell) * (size_t)nbody_cell_count(map));
}

/* What is mapped: bodies in some memory, and the kernel that can reach them. */
typedef struct subject {
    pentad_context *ctx;
    pentad_memory memory;
    nbody_field bodies;
    double total_mass;
    pentad_status (*deposit)(pentad_context *ctx, const nbody_field *field, const nbody_map *map);
} subject;

/* Turns the weights of a map in the subject's memory into shares. */
static pentad_status write_shares(const subject *s, const nbody_map *map, const pentad_array *out)
{
    const double whole = map->grid.weight == PENTAD_NBODY_WEIGHT_MASS
                             ? s->total_mass * map->weight_per_mass
                             : (double)s->bodies.system.count;
    pentad_array words = pentad_matrix(map->cells, PENTAD_UINT64, nbody_cell_count(map), 2);
    words.memory = s->memory;

    pentad_call call;
    pentad_call_begin_in(&call, s->ctx, PENTAD_HOST);
    const nbody_cell *cells = pentad_call_input(&call, &words, PENTAD_UINT64);
    double *shares = pentad_call_output(&call, out, PENTAD_FLOAT64);
    for (int64_t k = 0; call.status == PENTAD_OK && k < nbody_cell_count(map); k++) {
        const double weight = (double)cells[k].high * 0x1p64 + (double)cells[k].low;
        shares[k] = weight == 0 ? 0 : weight / whole;
    }
    return pentad_call_end(&call);
}

static pentad_status map_once(const subject *s, nbody_map map, const pentad_array *out)
{
    pentad_call call;
    pentad_call_begin_in(&call, s->ctx, s->memory);
    map.cells = pentad_call_scratch(&call, nbody_cell_count(&map), sizeof(nbody_cell));
    if (call.status == PENTAD_OK) call.status = clear_cells(&call, &map);
    if (call.status == PENTAD_OK) call.status = s->deposit(s->ctx, &s->bodies, &map);
    if (call.status == PENTAD_OK) call.status = write_shares(s, &map, out);
    return pentad_call_end(&call);
}

/* ---- Of any bodies ---- */

pentad_status pentad_nbody_density(pentad_context *ctx, const pentad_array *positions,
                                   const pentad_array *masses, const pentad_nbody_grid *grid,
                                   const pentad_array *map)
{
    PENTAD_REQUIRE(ctx);
    subject s = {.ctx = ctx, .memory = PENTAD_HOST, .deposit = pentad_nbody_host_deposit};
    nbody_system *system = &s.bodies.system;
    nbody_map cells = {0};
    PENTAD_TRY(pentad_nbody_system_of(positions, "positions", PENTAD_REAL_TYPES, system));
    PENTAD_TRY(pentad_nbody_check_count(system->count, "bodies"));
    PENTAD_TRY(pentad_nbody_check_scalars(system, masses, "masses", PENTAD_REAL_TYPES));
    PENTAD_TRY(read_grid(grid, &cells.grid));
    PENTAD_TRY(check_map(&cells, map, "map"));

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    s.bodies.positions = pentad_call_input(&call, positions, PENTAD_FLOAT64);
    s.bodies.masses = pentad_call_input(&call, masses, PENTAD_FLOAT64);
    if (call.status == PENTAD_OK) call.status = pentad_nbody_host_check(&s.bodies);
    if (call.status == PENTAD_OK)
        call.status = pentad_nbody_total(ctx, masses, NULL, &s.total_mass);
    cells.weight_per_mass = weight_per_mass(s.total_mass);
    if (call.status == PENTAD_OK) call.status = map_once(&s, cells, map);
    return pentad_call_end(&call);
}

/* ---- Of a simulation ---- */

pentad_status pentad_nbody_simulation_set_grid(pentad_nbody_simulation *simulation,
                                               const pentad_nbody_grid *grid)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    nbody_map chosen = {.weight_per_mass = weight_per_mass(simulation->total_mass)};
    PENTAD_TRY(read_grid(grid, &chosen.grid));
    if (simulation->integrator != &pentad_nbody_fixed_steps)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "maps are summed only over steps of one length; call "
                           "pentad_nbody_density() on the states of this integrator");

    simulation->map = (nbody_map){0};
    pentad_call call;
    pentad_call_begin(&call, simulation->plan->ctx, simulation->plan->backend);
    if (call.status == PENTAD_OK)
        call.status = pentad_buffer_reserve(call.ctx, call.memory, nbody_cell_count(&chosen),
                                            sizeof(nbody_cell), &simulation->cells);
    chosen.cells = simulation->cells.data;
    if (call.status == PENTAD_OK) call.status = clear_cells(&call, &chosen);
    if (call.status == PENTAD_OK) simulation->map = chosen;
    return pentad_call_end(&call);
}

pentad_status pentad_nbody_simulation_grid(const pentad_nbody_simulation *simulation,
                                           pentad_nbody_grid *grid, size_t size)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    PENTAD_REQUIRE(grid);
    pentad_export_struct(grid, size, &simulation->map.grid, sizeof simulation->map.grid);
    return PENTAD_OK;
}

static pentad_status map_simulation(pentad_nbody_simulation *simulation,
                                    const pentad_array *present, const pentad_array *summed)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    const nbody_map *map = &simulation->map;
    if (!map->cells)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "the simulation has no grid; call "
                                                  "pentad_nbody_simulation_set_grid() first");
    if (present) PENTAD_TRY(check_map(map, present, "present"));
    if (summed) PENTAD_TRY(check_map(map, summed, "summed"));

    /* Another rank may want the present map, and so need this one's share of a step. */
    const pentad_nbody *plan = simulation->plan;
    if (present || pentad_has_other_ranks(plan->ctx)) PENTAD_TRY(pentad_nbody_settle(simulation));

    subject s = {plan->ctx, pentad_backend_memory(plan->backend), simulation->bodies,
                 simulation->total_mass, plan->kernels->deposit};
    s.bodies.positions = simulation->present.positions;
    if (present) PENTAD_TRY(map_once(&s, *map, present));
    return summed ? write_shares(&s, map, summed) : PENTAD_OK;
}

pentad_status pentad_nbody_simulation_density(pentad_nbody_simulation *simulation,
                                              const pentad_array *present,
                                              const pentad_array *summed)
{
    return nbody_conclude(simulation, map_simulation(simulation, present, summed));
}
