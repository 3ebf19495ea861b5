/* Forces against the reference, on the host. */
#include "nbody/verify.h"

#include "core/parallel.h"
#include "nbody/host.h"

/* ---- The reference for a sample ---- */

nbody_sample pentad_nbody_choose_sample(pentad_call *call, int64_t targets, int64_t sources)
{
    const int64_t fewest = 256, terms = INT64_C(1) << 24, most = 65536;
    const int64_t affordable = pentad_min(terms / pentad_max(sources, 1), most);
    nbody_sample sample = {.count = pentad_min(targets, pentad_max(fewest, affordable))};
    sample.rows = pentad_call_scratch(call, sample.count, sizeof *sample.rows);
    sample.targets = pentad_call_scratch(call, sample.count, sizeof *sample.targets);
    sample.exact = pentad_call_scratch(call, sample.count, sizeof *sample.exact);
    if (call->status != PENTAD_OK) return (nbody_sample){0};
    for (int64_t k = 0; k < sample.count; k++)
        sample.rows[k] = pentad_sample_position(targets, sample.count, k);
    return sample;
}

typedef struct sample_job {
    const nbody_sources *sources;
    const nbody_sample *sample;
} sample_job;

static void sum_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const sample_job *job = user;
    for (int64_t k = begin; k < end; k++)
        job->sample->exact[k] = pentad_nbody_reference_sum(job->sources, &job->sample->targets[k]);
}

void pentad_nbody_sum_sample(pentad_call *call, const nbody_sources *sources, nbody_sample *sample)
{
    pentad_parallel_for(call->ctx, sample->count, 16, sum_range, &(sample_job){sources, sample});
}

nbody_sample pentad_nbody_sample_field(pentad_call *call, const nbody_field *field)
{
    const int64_t count = field->system.count;
    if (call->status == PENTAD_OK) call->status = pentad_nbody_host_check(field);
    double *rows =
        pentad_call_scratch(call, STILL_SOURCE_ROWS * nbody_source_stride(count), sizeof *rows);
    nbody_sample sample = pentad_nbody_choose_sample(call, nbody_target_count(field), count);
    if (call->status != PENTAD_OK) return sample;

    const nbody_sources sources = pentad_nbody_reference_sources(field, rows);
    for (int64_t k = 0; k < sample.count; k++)
        sample.targets[k] = pentad_nbody_reference_target(field, sample.rows[k]);
    pentad_nbody_sum_sample(call, &sources, &sample);
    for (int64_t k = 0; k < sample.count; k++) {
        if (isfinite(field->system.gravity * sample.exact[k].magnitude)) continue;
        call->status = pentad_nbody_report_fault(nbody_force_fault(field, sample.rows[k]));
        return (nbody_sample){0};
    }
    return sample;
}

nbody_field pentad_nbody_fetch_field(pentad_call *call, const pentad_nbody *plan,
                                     const double *masses)
{
    nbody_field field = {.system = plan->system};
    field.masses = pentad_nbody_fetch(call, plan, masses, plan->system.count);
    field.softenings = pentad_nbody_fetch(call, plan, plan->softenings.data, plan->system.count);
    return field;
}

/* ---- Forces ---- */

static double force_error(const nbody_system *system, const nbody_exact *exact,
                          const double *acceleration, const double *potential)
{
    const double gravity = system->gravity;
    double distance = 0;
    for (int axis = 0; axis < system->dimensions; axis++)
        distance = hypot(distance, acceleration[axis] - gravity * exact->sums[axis]);
    const double error = nbody_relative(distance, gravity * exact->magnitude);
    if (!potential) return error;
    const double depth = gravity * exact->sums[NBODY_POTENTIAL];
    return nbody_worse(error, nbody_relative(*potential + depth, depth));
}

static pentad_status verify(const pentad_nbody *plan, const nbody_arguments *given,
                            pentad_verification *report)
{
    PENTAD_TRY(pentad_nbody_check_forces(plan, given));
    PENTAD_TRY(pentad_check_report(report));
    const nbody_system *system = &plan->system;
    const bool single = system->single || given->accelerations->type == PENTAD_FLOAT32 ||
                        (given->potentials && given->potentials->type == PENTAD_FLOAT32);

    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    nbody_field field = pentad_nbody_fetch_field(&call, plan, NULL);
    field.positions = pentad_call_input(&call, given->positions, PENTAD_FLOAT64);
    field.masses = pentad_call_input(&call, given->masses, PENTAD_FLOAT64);
    field.at_points = given->points;
    field.points = pentad_call_input(&call, given->points, PENTAD_FLOAT64);
    field.point_count = given->points ? given->points->shape[0] : 0;
    const double *a = pentad_call_input(&call, given->accelerations, PENTAD_FLOAT64);
    const double *phi = pentad_call_input(&call, given->potentials, PENTAD_FLOAT64);
    const nbody_sample sample = pentad_nbody_sample_field(&call, &field);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    pentad_verification tally =
        pentad_tally_begin(single ? NBODY_SINGLE_BOUND : NBODY_DOUBLE_BOUND);
    for (int64_t k = 0; k < sample.count; k++) {
        const int64_t row = sample.rows[k];
        pentad_tally_add(&tally, row,
                         force_error(system, &sample.exact[k], a + row * system->dimensions,
                                     phi ? phi + row : NULL));
    }
    pentad_tally_end(&tally, report);
    return pentad_call_end(&call);
}

pentad_status pentad_nbody_forces_verify(pentad_nbody *plan, const pentad_array *positions,
                                         const pentad_array *masses,
                                         const pentad_array *accelerations,
                                         const pentad_array *potentials,
                                         pentad_verification *report)
{
    return verify(plan, &(nbody_arguments){positions, masses, NULL, accelerations, potentials},
                  report);
}

pentad_status pentad_nbody_field_verify(pentad_nbody *plan, const pentad_array *positions,
                                        const pentad_array *masses, const pentad_array *points,
                                        const pentad_array *accelerations,
                                        const pentad_array *potentials, pentad_verification *report)
{
    PENTAD_REQUIRE(points);
    return verify(plan, &(nbody_arguments){positions, masses, points, accelerations, potentials},
                  report);
}
