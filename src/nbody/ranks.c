/* What the ranks settle among them before they share a sum, and the sum itself. */
#include "core/ranks.h"

#include "nbody/body.h"
#include "nbody/plan.h"

/* Fewer take less time than the ring, so each rank sums them all. */
#define FEWEST_SHARED_PAIRS 0x1p20

enum { COMPARED_BODIES = 64 };

/* ---- Agreements ---- */

pentad_status pentad_nbody_check_distributed(const pentad_context *ctx, pentad_nbody_method method,
                                             pentad_nbody_integrator integrator)
{
    const char *part = method == PENTAD_NBODY_METHOD_FMM                ? "the multipole method"
                       : integrator == PENTAD_NBODY_INTEGRATOR_HERMITE  ? "the Hermite integrator"
                       : integrator == PENTAD_NBODY_INTEGRATOR_ADAPTIVE ? "the adaptive integrator"
                                                                        : NULL;
    if (!part || !pentad_has_other_ranks(ctx)) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT,
                       "%s is not distributed; use one rank, or direct sums and fixed steps", part);
}

pentad_status pentad_nbody_agree_on_backend(pentad_context *ctx, pentad_backend *backend)
{
    int64_t slowest = *backend;
    PENTAD_TRY(pentad_ranks_agree(ctx, PENTAD_OK));
    PENTAD_TRY(pentad_ranks_combine(ctx, &slowest, 1, PENTAD_COMBINE_MAX));
    if (ctx->requested == PENTAD_BACKEND_AUTO) *backend = (pentad_backend)slowest;
    return pentad_ranks_match(ctx, PENTAD_OK, *backend, "their back ends");
}

pentad_status pentad_nbody_match_plans(const pentad_nbody *plan)
{
    pentad_context *ctx = plan->ctx;
    const nbody_system *s = &plan->system;
    const double law[] = {s->dimensions, s->single,    s->law,
                          s->gravity,    s->softening, plan->least_softening};
    PENTAD_TRY(pentad_ranks_match(ctx, PENTAD_OK, s->count, "the number of bodies"));
    PENTAD_TRY(pentad_ranks_match_bytes(ctx, PENTAD_OK, law, sizeof law, "their options"));

    /* The model decides which kernel runs, and how many steps make a batch. */
    const char *model = plan->backend == PENTAD_BACKEND_CUDA ? ctx->gpu_info.name : "";
    return pentad_ranks_match_bytes(ctx, PENTAD_OK, model, strlen(model), "their GPUs' models");
}

pentad_status pentad_nbody_match_rows(pentad_context *ctx, const pentad_array *rows,
                                      const char *what)
{
    if (!pentad_has_other_ranks(ctx)) return PENTAD_OK;

    struct {
        double values[COMPARED_BODIES * 3];
        int64_t count;
    } sample = {.count = rows ? rows->shape[0] : -1};

    pentad_status status = PENTAD_OK;
    if (sample.count > 0) {
        pentad_array spread =
            pentad_array_slice(rows, 0, 0, pentad_min(sample.count, COMPARED_BODIES));
        spread.strides[0] *= sample.count / spread.shape[0];
        const pentad_array copy =
            pentad_array_view(sample.values, PENTAD_FLOAT64, spread.rank, spread.shape);
        status = pentad_array_copy(ctx, &spread, &copy);
    }
    return pentad_ranks_match_bytes(ctx, status, &sample, sizeof sample, what);
}

/* ---- Sums ---- */

pentad_status pentad_nbody_prepare_ring(pentad_nbody *plan, nbody_field *field)
{
    if (!pentad_has_other_ranks(plan->ctx)) return PENTAD_OK;
    const int64_t targets = nbody_target_count(field);
    const int64_t sources = field->order ? field->source_count : plan->system.count;
    const bool is_one_launch = !field->at_points && plan->kernels->fuses_steps &&
                               plan->kernels->fuses_steps(plan->ctx, &plan->system);
    PENTAD_TRY(pentad_ranks_match(plan->ctx, PENTAD_OK, field->source_count, "their masses"));
    if ((double)targets * (double)sources < FEWEST_SHARED_PAIRS || is_one_launch) return PENTAD_OK;
    field->ring = &plan->ring;
    return pentad_nbody_ring_reserve(plan->ctx, pentad_backend_memory(plan->backend), targets,
                                     &plan->ring);
}

/* Each target's sums come from one rank, and the others add zeros. */
static pentad_status share_targets(const pentad_nbody *plan, nbody_field field)
{
    pentad_context *ctx = plan->ctx;
    const int64_t targets = nbody_target_count(&field);
    double *const outputs[] = {field.accelerations, field.potentials};
    const int64_t lengths[] = {outputs[0] ? targets * field.system.dimensions : 0,
                               outputs[1] ? targets : 0};
    for (size_t k = 0; k < PENTAD_LENGTH(outputs); k++)
        PENTAD_TRY(pentad_zero_bytes(ctx, outputs[k], pentad_backend_memory(plan->backend),
                                     (size_t)lengths[k] * sizeof(double)));

    field.fault = NULL; /* Only one rank finds it, so it must surface before the ring. */
    PENTAD_TRY(plan->kernels->sum_forces(ctx, &field));
    for (size_t k = 0; k < PENTAD_LENGTH(outputs); k++)
        if (outputs[k]) PENTAD_TRY(pentad_nbody_ring_add(ctx, field.ring, outputs[k], lengths[k]));
    return PENTAD_OK;
}

pentad_status pentad_nbody_sum_directly(const pentad_nbody *plan, const nbody_field *field)
{
    const bool goes_one_way =
        field->at_points || field->order || plan->backend == PENTAD_BACKEND_REFERENCE;
    const pentad_status status = field->ring && goes_one_way
                                     ? share_targets(plan, *field)
                                     : plan->kernels->sum_forces(plan->ctx, field);

    /* All ranks must undo the same step, so they hear of a cancellation before it is acted on. */
    return field->ring || field->reports_progress ? pentad_ranks_agree(plan->ctx, status) : status;
}
