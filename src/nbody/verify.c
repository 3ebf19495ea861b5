/* Forces against the reference, on the host. */
#include "nbody/verify.h"

#include "core/parallel.h"
#include "nbody/host.h"

/* ---- The reference for a sample ---- */

enum { STRONGEST = 64 };

nbody_sample pentad_nbody_choose_sample(pentad_call *call, int64_t targets, int64_t sources,
                                        pentad_nbody_method method)
{
    /* The multipole method's error varies far more from body to body than rounding does. */
    const int64_t fewest = method == PENTAD_NBODY_METHOD_FMM && sources <= 1 << 20 ? 1024 : 256;
    const int64_t terms = INT64_C(1) << 24, most = 65536;
    const int64_t affordable = pentad_min(terms / pentad_max(sources, 1), most);
    nbody_sample sample = {.method = method,
                           .count = pentad_min(targets, pentad_max(fewest, affordable))};
    const int64_t room = sample.count + STRONGEST;
    sample.rows = pentad_call_scratch(call, room, sizeof *sample.rows);
    sample.targets = pentad_call_scratch(call, room, sizeof *sample.targets);
    sample.exact = pentad_call_scratch(call, room, sizeof *sample.exact);
    sample.misses = pentad_call_scratch(call, room, sizeof *sample.misses);
    if (call->status != PENTAD_OK) return (nbody_sample){0};
    for (int64_t k = 0; k < sample.count; k++)
        sample.rows[k] = pentad_sample_position(targets, sample.count, k);
    return sample;
}

/* A NaN is the hardest pull of all. */
static double pull_on(nbody_pulls pulls, int dimensions, int64_t body)
{
    double pull = 0;
    for (int64_t k = body * dimensions; k < (body + 1) * dimensions; k++)
        pull += fabs(pulls.vectors[k] - (pulls.base ? pulls.base[k] : 0));
    return isnan(pull) ? INFINITY : pull;
}

static void find_strongest(const nbody_system *system, nbody_pulls pulls, int64_t rows[STRONGEST])
{
    double strengths[STRONGEST];
    for (int k = 0; k < STRONGEST; k++) {
        strengths[k] = -1;
        rows[k] = 0;
    }
    for (int64_t body = 0; body < system->count; body++) {
        const double pull = pull_on(pulls, system->dimensions, body);
        int place = STRONGEST - 1;
        if (pull <= strengths[place]) continue;
        for (; place > 0 && pull > strengths[place - 1]; place--) {
            strengths[place] = strengths[place - 1];
            rows[place] = rows[place - 1];
        }
        strengths[place] = pull;
        rows[place] = body;
    }
}

/* Each of them stands for itself alone, and the others for all the rest. */
static void add_strongest(pentad_call *call, const nbody_system *system, nbody_pulls pulls,
                          nbody_sample *sample)
{
    sample->weights = pentad_call_scratch(call, sample->count + STRONGEST, sizeof *sample->weights);
    if (call->status != PENTAD_OK) return;
    int64_t strongest[STRONGEST], others = 0;
    find_strongest(system, pulls, strongest);
    for (int64_t k = 0; k < sample->count; k++) {
        bool is_strong = false;
        for (int s = 0; s < STRONGEST; s++) is_strong |= strongest[s] == sample->rows[k];
        if (!is_strong) sample->rows[others++] = sample->rows[k];
    }
    memcpy(sample->rows + others, strongest, sizeof strongest);
    sample->count = others + STRONGEST;
    for (int64_t k = 0; k < sample->count; k++)
        sample->weights[k] =
            k < others ? sqrt((double)(system->count - STRONGEST) / (double)others) : 1;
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

nbody_sample pentad_nbody_sample_field(pentad_call *call, const nbody_field *field,
                                       pentad_nbody_method method, nbody_pulls pulls)
{
    const int64_t count = field->system.count;
    if (call->status == PENTAD_OK) call->status = pentad_nbody_host_check(field);
    double *rows =
        pentad_call_scratch(call, STILL_SOURCE_ROWS * nbody_source_stride(count), sizeof *rows);
    nbody_sample sample =
        pentad_nbody_choose_sample(call, nbody_target_count(field), count, method);
    if (call->status == PENTAD_OK && method == PENTAD_NBODY_METHOD_FMM && sample.count < count)
        add_strongest(call, &field->system, pulls, &sample);
    if (call->status != PENTAD_OK) return (nbody_sample){0};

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

/* ---- Verdicts ---- */

pentad_verification pentad_nbody_begin_tally(const pentad_nbody *plan, pentad_nbody_method method,
                                             bool single)
{
    if (method == PENTAD_NBODY_METHOD_FMM) return pentad_tally_begin(plan->tolerance);
    return pentad_tally_begin(single ? NBODY_SINGLE_BOUND : NBODY_DOUBLE_BOUND);
}

/* By hypot(), since the squares may leave float64's range. */
static void judge_together(const nbody_sample *sample, pentad_verification *tally)
{
    pentad_verification farthest = pentad_tally_begin(0);
    double distance = 0, size = 0;
    for (int64_t k = 0; k < sample->count; k++) {
        const nbody_miss miss = sample->misses[k];
        pentad_tally_note(&farthest, sample->rows[k], miss.distance);
        const double weight = sample->weights ? sample->weights[k] : 1;
        distance = hypot(distance, weight * miss.distance);
        size = hypot(size, weight * miss.size);
    }
    pentad_tally_note(tally, farthest.worst, nbody_relative(distance, size));
}

static void judge_each(const nbody_sample *sample, pentad_verification *tally)
{
    for (int64_t k = 0; k < sample->count; k++)
        pentad_tally_note(tally, sample->rows[k],
                          nbody_relative(sample->misses[k].distance, sample->misses[k].magnitude));
}

void pentad_nbody_judge(const nbody_sample *sample, pentad_verification *tally)
{
    tally->checked = sample->count;
    if (sample->method == PENTAD_NBODY_METHOD_FMM)
        judge_together(sample, tally);
    else
        judge_each(sample, tally);
}

/* ---- Forces ---- */

static void judge_accelerations(const nbody_system *system, const nbody_sample *sample,
                                const double *accelerations, pentad_verification *tally)
{
    const double gravity = system->gravity;
    for (int64_t k = 0; k < sample->count; k++) {
        const nbody_exact *exact = &sample->exact[k];
        const double *a = accelerations + sample->rows[k] * system->dimensions;
        double distance = 0;
        for (int axis = 0; axis < system->dimensions; axis++)
            distance = hypot(distance, a[axis] - gravity * exact->sums[axis]);
        sample->misses[k] =
            (nbody_miss){distance, gravity * nbody_exact_size(exact), gravity * exact->magnitude};
    }
    pentad_nbody_judge(sample, tally);
}

static void judge_potentials(const nbody_system *system, const nbody_sample *sample,
                             const double *potentials, pentad_verification *tally)
{
    for (int64_t k = 0; k < sample->count; k++) {
        const double depth = system->gravity * sample->exact[k].sums[NBODY_POTENTIAL];
        sample->misses[k] = (nbody_miss){fabs(potentials[sample->rows[k]] + depth), depth, depth};
    }
    pentad_nbody_judge(sample, tally);
}

/* From the masses, so that no verdict depends on what the plan summed last. */
static pentad_nbody_method method_of(const pentad_nbody *plan, const nbody_field *field)
{
    if (field->at_points) return PENTAD_NBODY_METHOD_DIRECT;
    return pentad_nbody_method_for(plan,
                                   pentad_nbody_count_sources(field->masses, field->system.count));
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
    if (call.status != PENTAD_OK) return pentad_call_end(&call);
    const nbody_sample sample =
        pentad_nbody_sample_field(&call, &field, method_of(plan, &field), (nbody_pulls){a, NULL});
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    pentad_verification tally = pentad_nbody_begin_tally(plan, sample.method, single);
    judge_accelerations(system, &sample, a, &tally);
    if (phi) judge_potentials(system, &sample, phi, &tally);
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
