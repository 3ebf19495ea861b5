/* Which method sums the forces, on which back end, and what each method needs first. */
#include <math.h>

#include "core/ranks.h"
#include "nbody/plan.h"

/* A GPU sums fewer in about a millisecond, beside which a wait to count tracers would show. */
enum { FEWEST_WORTH_A_WAIT = 65536 };

/* ---- Costs, in the pairs of the tiles ---- */

static double tiled_pairs(const nbody_system *system)
{
    return (double)system->count * (double)system->count / 2;
}

/* Leaving the tracers out visits each pair from both ends, and has no gain from float32. */
static double one_way_pairs(const nbody_system *system, int64_t sources)
{
    return (double)system->count * (double)sources * (system->single ? 2 : 1);
}

pentad_backend pentad_nbody_choose_backend(pentad_context *ctx, const nbody_system *shape,
                                           const pentad_nbody_options *options)
{
    const nbody_system system = pentad_nbody_system_under(shape, options);
    double pairs = tiled_pairs(&system) / pentad_context_ranks(ctx);
    if (options->method != PENTAD_NBODY_METHOD_DIRECT && !pentad_has_other_ranks(ctx)) {
        const double fmm = pentad_nbody_fmm_cost(&system, &(nbody_classes){0}, PENTAD_BACKEND_CPU,
                                                 options->tolerance);
        pairs = options->method == PENTAD_NBODY_METHOD_FMM ? fmm : fmin(fmm, pairs);
    }

    /* A handful of bodies step faster on the CPU however long they run. */
    const double fewest_for_gpu = 128, count = (double)system.count;
    const double pairs_per_second = system.single ? 3e9 : 1.5e9;
    const double calls = count < fewest_for_gpu ? 0 : fmax((double)options->expected_calls, 1);
    return pentad_choose_backend(
        ctx, (pentad_cost){.on_device = options->expected_memory == PENTAD_DEVICE,
                           .cpu_seconds = calls * pairs / pairs_per_second,
                           .bytes = count * 8 * sizeof(double)});
}

/* The pairs that the multipole method should save, unless softenings spoil that. */
static double saving_of_fmm(const pentad_nbody *plan, int64_t sources)
{
    const nbody_system *system = &plan->system;
    return fmin(tiled_pairs(system), one_way_pairs(system, sources)) -
           pentad_nbody_fmm_cost(system, &plan->classes, plan->backend, plan->tolerance);
}

pentad_nbody_method pentad_nbody_method_for(const pentad_nbody *plan, int64_t sources)
{
    if (plan->wanted != PENTAD_NBODY_METHOD_AUTO) return plan->wanted;
    return saving_of_fmm(plan, sources) > 0 ? PENTAD_NBODY_METHOD_FMM : PENTAD_NBODY_METHOD_DIRECT;
}

/* ---- Work space ---- */

static pentad_status reserve_work(pentad_nbody *plan, size_t bytes)
{
    return pentad_buffer_reserve(plan->ctx, pentad_backend_memory(plan->backend), (int64_t)bytes, 1,
                                 &plan->work);
}

static pentad_status reserve_direct_work(pentad_nbody *plan)
{
    return reserve_work(plan, plan->kernels->work_bytes(plan->ctx, &plan->system));
}

pentad_status pentad_nbody_begin_method(pentad_nbody *plan, pentad_nbody_method wanted)
{
    const bool has_choice =
        plan->backend != PENTAD_BACKEND_REFERENCE && !pentad_has_other_ranks(plan->ctx);
    plan->wanted = has_choice ? wanted : PENTAD_NBODY_METHOD_DIRECT;
    plan->method = pentad_nbody_method_for(plan, plan->system.count);
    if (plan->method == PENTAD_NBODY_METHOD_FMM)
        return pentad_nbody_fmm_create(plan->ctx, plan->backend, &plan->classes, plan->tolerance,
                                       &plan->fmm);

    /* Tracers could only favour direct sums further. */
    plan->wanted = PENTAD_NBODY_METHOD_DIRECT;
    return reserve_direct_work(plan);
}

/* ---- Tracers ---- */

int64_t pentad_nbody_count_sources(const double *masses, int64_t count)
{
    int64_t sources = 0;
    for (int64_t body = 0; body < count; body++) sources += masses[body] != 0;
    return sources;
}

void pentad_nbody_order_bodies(const double *masses, int64_t count, int32_t *order)
{
    for (int32_t body = 0; body < count; body++)
        if (masses[body] != 0) *order++ = body;
    for (int32_t body = 0; body < count; body++)
        if (masses[body] == 0) *order++ = body;
}

static pentad_status count_sources(pentad_nbody *plan, nbody_field *field, int64_t *sources)
{
    if (!plan->kernels->count_sources) {
        *sources = pentad_nbody_count_sources(field->masses, field->system.count);
        return PENTAD_OK;
    }
    PENTAD_TRY(reserve_work(plan, NBODY_COUNTING_BYTES));
    field->work = plan->work.data;
    return plan->kernels->count_sources(plan->ctx, field, sources);
}

/* Gives the field an order if leaving the tracers out saves time. */
static pentad_status find_tracers(pentad_nbody *plan, nbody_field *field)
{
    const nbody_system *system = &plan->system;
    PENTAD_TRY(count_sources(plan, field, &field->source_count));
    if (system->count == 0 || one_way_pairs(system, field->source_count) > tiled_pairs(system) ||
        (plan->kernels->fuses_steps && plan->kernels->fuses_steps(plan->ctx, system)))
        return PENTAD_OK;

    PENTAD_TRY(pentad_buffer_reserve(plan->ctx, pentad_backend_memory(plan->backend), system->count,
                                     sizeof(int32_t), &plan->order));
    field->order = plan->order.data;
    if (plan->kernels->order_bodies)
        return plan->kernels->order_bodies(plan->ctx, field, plan->order.data);
    pentad_nbody_order_bodies(field->masses, system->count, plan->order.data);
    return PENTAD_OK;
}

/* ---- Sums ---- */

static bool takes_fmm(const pentad_nbody *plan, const nbody_field *field)
{
    return plan->method == PENTAD_NBODY_METHOD_FMM && !field->at_points;
}

/* Only one Plummer softening for all is known to cost nothing. */
static pentad_status choose_method(pentad_nbody *plan, nbody_field *field)
{
    int64_t sources = 0;
    double spoiled = 0;
    PENTAD_TRY(count_sources(plan, field, &sources));
    const double saving = saving_of_fmm(plan, sources);
    if (saving > 0 && field->positions && plan->system.law != NBODY_PLUMMER)
        PENTAD_TRY(pentad_nbody_fmm_cost_of_softening(plan->fmm, field, &spoiled));
    plan->method = saving > spoiled ? PENTAD_NBODY_METHOD_FMM : PENTAD_NBODY_METHOD_DIRECT;
    return PENTAD_OK;
}

pentad_status pentad_nbody_prepare(pentad_nbody *plan, nbody_field *field, bool is_reused)
{
    const bool chooses = plan->wanted == PENTAD_NBODY_METHOD_AUTO && !field->at_points;
    if (chooses) PENTAD_TRY(choose_method(plan, field));
    if (takes_fmm(plan, field)) return PENTAD_OK;

    PENTAD_TRY(reserve_direct_work(plan));
    field->work = plan->work.data;
    const bool may_wait = is_reused || chooses || plan->system.count >= FEWEST_WORTH_A_WAIT;
    if (plan->backend != PENTAD_BACKEND_CUDA || may_wait) PENTAD_TRY(find_tracers(plan, field));
    return pentad_nbody_prepare_ring(plan, field);
}

pentad_status pentad_nbody_sum(const pentad_nbody *plan, const nbody_field *field)
{
    return takes_fmm(plan, field) ? pentad_nbody_fmm_sum(plan->fmm, field)
                                  : pentad_nbody_sum_directly(plan, field);
}
