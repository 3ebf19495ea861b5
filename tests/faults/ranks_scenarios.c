/* Collective calls, of which a shortage on one rank must fail all ranks' and stop none. */
#include "faults/scanner.h"

static void sums_of_all_ranks(trial *t)
{
    const int64_t count = 5 + pentad_context_rank(t->ctx);
    const pentad_array *x = random_input(t, -1, 1, PENTAD_FLOAT64, SHAPE(count));
    const pentad_array *sum = output(t, PENTAD_FLOAT64, SHAPE(1));
    pentad_reduce_accumulator *sums = NULL;
    ATTEMPT(t, pentad_reduce_accumulator_create(t->ctx, 0, NULL, NULL, &sums));
    ATTEMPT(t, pentad_reduce_accumulator_add(sums, x, NULL, NULL));
    trial_agree_to_go_on(t);
    ATTEMPT(t, pentad_reduce_accumulator_all_reduce(sums));
    ATTEMPT(t, pentad_reduce_accumulator_round(sums, sum, NULL));
    pentad_reduce_accumulator_destroy(sums);
}

static void bins_that_are_gathered(trial *t)
{
    const int64_t count = 20 + 9 * pentad_context_rank(t->ctx);
    const pentad_array *degrees = random_input(t, -90, 90, PENTAD_FLOAT64, SHAPE(count));
    pentad_qtm_bins *bins = NULL;
    int64_t occupied = 0;
    ATTEMPT(t, pentad_qtm_bins_create(t->ctx, 20, NULL, &bins));
    ATTEMPT(t, pentad_qtm_bins_add(bins, degrees, degrees, degrees));
    trial_agree_to_go_on(t);
    ATTEMPT(t, pentad_qtm_bins_gather(bins, 0));
    ATTEMPT(t, pentad_qtm_bins_occupied(bins, &occupied));
    NOTE(t, occupied);
    pentad_qtm_bins_destroy(bins);
}

static void sweeps_of_slabs(trial *t)
{
    const pentad_array *slab = random_input(t, -1, 1, PENTAD_FLOAT32, SHAPE(9, 7));
    const pentad_array *swept = output(t, PENTAD_FLOAT64, SHAPE(9, 7));
    ATTEMPT(t, pentad_laplace_relax_slabs(t->ctx, slab, 3, swept));
    VERIFY(t, pentad_laplace_relax_slabs_verify(t->ctx, slab, 3, swept, &t->verdict));
}

static void parts_of_an_image(trial *t)
{
    const scanner s = small_scanner();
    pentad_beamform *plan = NULL;
    pentad_beamform_info info = {0};
    ATTEMPT(t, pentad_beamform_create_part(t->ctx, &s.probe, &s.transmits, &s.recording, &s.grid,
                                           NULL, &plan));
    ATTEMPT(t, pentad_beamform_describe(plan, &info, sizeof info));
    const pentad_array *echoes =
        random_input(t, -999, 999, PENTAD_INT16, SHAPE(1, 1, ELEMENTS, SAMPLES));
    const pentad_array *part =
        output(t, PENTAD_COMPLEX64, SHAPE(1, info.image_shape[0], info.image_shape[1]));
    ATTEMPT(t, pentad_beamform_image(plan, echoes, part));
    VERIFY(t, pentad_beamform_image_verify(plan, echoes, part, &t->verdict));
    pentad_beamform_destroy(plan);
}

static void shared_forces(trial *t)
{
    const pentad_array *x = random_input(t, -9, 9, PENTAD_FLOAT64, SHAPE(20, 3));
    const pentad_array *m = random_input(t, 1, 9, PENTAD_FLOAT32, SHAPE(20));
    const pentad_array *points = random_input(t, -9, 9, PENTAD_FLOAT64, SHAPE(20, 3));
    const pentad_array *a = output(t, PENTAD_FLOAT64, SHAPE(20, 3));
    const pentad_array *field = output(t, PENTAD_FLOAT64, SHAPE(20, 3));
    pentad_nbody *plan = NULL;
    ATTEMPT(t, pentad_nbody_create(t->ctx, 20, 3, NULL, &plan));
    ATTEMPT(t, pentad_nbody_forces(plan, x, m, a, NULL));
    ATTEMPT(t, pentad_nbody_field(plan, x, m, points, field, NULL));
    pentad_nbody_destroy(plan);
}

static void a_shared_simulation(trial *t)
{
    const pentad_array *start = random_input(t, -9, 9, PENTAD_FLOAT64, SHAPE(20, 3));
    const pentad_array *m = random_input(t, 1, 9, PENTAD_FLOAT32, SHAPE(20));
    const pentad_array *x = output(t, PENTAD_FLOAT64, SHAPE(20, 3));
    const pentad_array *v = output(t, PENTAD_FLOAT64, SHAPE(20, 3));
    pentad_nbody_stepping stepping;
    pentad_nbody_stepping_init(&stepping, sizeof stepping);
    stepping.time_step = 0.01;
    pentad_nbody_simulation *simulation = NULL;
    double energy[2] = {0};
    ATTEMPT(t,
            pentad_nbody_simulation_create(t->ctx, start, start, m, &stepping, NULL, &simulation));
    ATTEMPT(t, pentad_nbody_simulation_advance_to(simulation, 0.015));
    ATTEMPT(t, pentad_nbody_simulation_state(simulation, x, v));
    VERIFY(t, pentad_nbody_simulation_verify(simulation, x, v, &t->verdict));
    ATTEMPT(t, pentad_nbody_simulation_energy(simulation, &energy[0], &energy[1]));
    NOTE(t, energy);
    pentad_nbody_simulation_destroy(simulation);
}

const scenario ranks_scenarios[] = {SCENARIO(sums_of_all_ranks),
                                    SCENARIO(bins_that_are_gathered),
                                    SCENARIO(sweeps_of_slabs),
                                    SCENARIO(parts_of_an_image),
                                    SCENARIO(shared_forces),
                                    SCENARIO(a_shared_simulation),
                                    {0}};
