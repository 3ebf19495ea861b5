/* The plan of a force evaluation: its law, and what it owns. */
#include "nbody/plan.h"

#include <inttypes.h>

#include "core/ranks.h"
#include "nbody/body.h"

void pentad_nbody_options_init(pentad_nbody_options *options, size_t size)
{
    const pentad_nbody_options defaults = {.size = sizeof defaults,
                                           .gravity = 1,
                                           .precision = PENTAD_FLOAT64,
                                           .tolerance = 1e-3,
                                           .expected_calls = 1};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

static nbody_law choose_law(pentad_nbody_kernel kernel, bool is_softened, bool has_each)
{
    if (kernel == PENTAD_NBODY_KERNEL_SPLINE && is_softened) return NBODY_SPLINE;
    return has_each ? NBODY_PLUMMER_EACH : NBODY_PLUMMER;
}

nbody_system pentad_nbody_system_under(const nbody_system *shape,
                                       const pentad_nbody_options *options)
{
    const bool has_each = options->softenings != NULL;
    return (nbody_system){
        .count = shape->count,
        .dimensions = shape->dimensions,
        .single = options->precision == PENTAD_FLOAT32,
        .law = choose_law(options->kernel, has_each || options->softening > 0, has_each),
        .gravity = options->gravity,
        .softening = options->softening};
}

/* Keeps them on the back end, unless they are all the same. */
static pentad_status take_softenings(pentad_nbody *plan, const pentad_array *softenings)
{
    nbody_system *system = &plan->system;
    PENTAD_TRY(pentad_nbody_check_scalars(system, softenings, "softenings", PENTAD_REAL_TYPES));
    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const double *each = pentad_call_input(&call, softenings, PENTAD_FLOAT64);
    for (int64_t body = 0; call.status == PENTAD_OK && body < system->count; body++) {
        if (nbody_is_wild(each[body]) || each[body] < 0)
            call.status = pentad_fail(PENTAD_ERROR_DATA,
                                      "body %" PRId64 " has a softening of %g; use 0 to %g", body,
                                      each[body], NBODY_LARGEST_VALUE);
        system->softening = fmax(system->softening, each[body]);
        plan->least_softening = body == 0 ? each[0] : fmin(plan->least_softening, each[body]);
    }
    if (call.status == PENTAD_OK) plan->classes = pentad_nbody_fmm_classify(each, system->count);
    PENTAD_TRY(pentad_call_end(&call));
    if (plan->least_softening == system->softening) return PENTAD_OK;

    PENTAD_TRY(pentad_buffer_reserve(plan->ctx, pentad_backend_memory(plan->backend), system->count,
                                     sizeof(double), &plan->softenings));
    const pentad_array kept = pentad_nbody_view_scalars(plan, plan->softenings.data);
    return pentad_array_copy(plan->ctx, softenings, &kept);
}

static pentad_status fill_plan(pentad_nbody *plan, const pentad_nbody_options *options)
{
    if (options->softenings) PENTAD_TRY(take_softenings(plan, options->softenings));
    plan->system.law =
        choose_law(plan->kernel, plan->system.softening > 0, plan->softenings.data != NULL);

    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    if (call.status == PENTAD_OK && plan->kernels)
        call.status = pentad_nbody_begin_method(plan, options->method);
    PENTAD_TRY(pentad_call_end(&call));
    return pentad_nbody_match_plans(plan);
}

pentad_status pentad_nbody_create_on(pentad_context *ctx, pentad_backend backend, int64_t count,
                                     int dimensions, const pentad_nbody_options *options,
                                     pentad_nbody **out)
{
    PENTAD_TRY(pentad_nbody_check_count(count, "bodies"));
    if (dimensions != 2 && dimensions != 3)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "dimensions is %d; use 2 or 3", dimensions);
    PENTAD_TRY(pentad_nbody_agree_on_backend(ctx, &backend));

    const nbody_system shape = {.count = count, .dimensions = dimensions};
    pentad_nbody *plan = pentad_calloc(1, sizeof *plan);
    if (!plan) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for an N-body plan");
    *plan = (pentad_nbody){.ctx = ctx,
                           .backend = backend,
                           .kernels = PENTAD_SELECT_KERNELS(pentad_nbody_kernels, ctx, backend),
                           .system = pentad_nbody_system_under(&shape, options),
                           .kernel = options->kernel,
                           .least_softening = options->softening,
                           .tolerance = options->tolerance};
    const pentad_status status = fill_plan(plan, options);
    if (status == PENTAD_OK)
        *out = plan;
    else
        pentad_nbody_destroy(plan);
    return status;
}

static pentad_status create(pentad_context *ctx, int64_t count, int dimensions,
                            const pentad_nbody_options *options, pentad_nbody **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    pentad_nbody_options chosen;
    PENTAD_TRY(pentad_nbody_read_options(options, &chosen));
    PENTAD_TRY(
        pentad_nbody_check_distributed(ctx, chosen.method, PENTAD_NBODY_INTEGRATOR_LEAPFROG));
    PENTAD_TRY(pentad_nbody_check_count(count, "bodies"));
    const nbody_system shape = {.count = count, .dimensions = dimensions};
    return pentad_nbody_create_on(ctx, pentad_nbody_choose_backend(ctx, &shape, &chosen), count,
                                  dimensions, &chosen, out);
}

/* A plan's making ends with an agreement, so only a rank that fails earlier needs another. */
pentad_status pentad_nbody_create(pentad_context *ctx, int64_t count, int dimensions,
                                  const pentad_nbody_options *options, pentad_nbody **out)
{
    const pentad_status status = create(ctx, count, dimensions, options, out);
    return status == PENTAD_OK ? status : pentad_ranks_conclude(ctx, status);
}

void pentad_nbody_destroy(pentad_nbody *plan)
{
    if (!plan) return;
    pentad_nbody_fmm_destroy(plan->fmm);
    pentad_buffer_release(plan->ctx, &plan->work);
    pentad_buffer_release(plan->ctx, &plan->softenings);
    pentad_buffer_release(plan->ctx, &plan->order);
    pentad_nbody_ring_release(plan->ctx, &plan->ring);
    pentad_free(plan);
}

pentad_status pentad_nbody_describe(const pentad_nbody *plan, pentad_nbody_info *info, size_t size)
{
    PENTAD_REQUIRE(plan);
    PENTAD_REQUIRE(info);
    const nbody_system *system = &plan->system;
    const pentad_nbody_info ours = {.backend = plan->backend,
                                    .precision = system->single ? PENTAD_FLOAT32 : PENTAD_FLOAT64,
                                    .count = system->count,
                                    .dimensions = system->dimensions,
                                    .kernel = plan->kernel,
                                    .gravity = system->gravity,
                                    .least_softening = plan->least_softening,
                                    .largest_softening = system->softening,
                                    .tolerance = pentad_nbody_tolerance_in_use(plan),
                                    .method = plan->method};
    pentad_export_struct(info, size, &ours, sizeof ours);
    return PENTAD_OK;
}

pentad_array pentad_nbody_view_vectors(const pentad_nbody *plan, const double *data)
{
    pentad_array view =
        pentad_matrix(data, PENTAD_FLOAT64, plan->system.count, plan->system.dimensions);
    view.memory = pentad_backend_memory(plan->backend);
    return view;
}

pentad_array pentad_nbody_view_scalars(const pentad_nbody *plan, const double *data)
{
    pentad_array view = pentad_vector(data, PENTAD_FLOAT64, plan->system.count);
    view.memory = pentad_backend_memory(plan->backend);
    return view;
}

const double *pentad_nbody_fetch(pentad_call *call, const pentad_nbody *plan, const double *data,
                                 int64_t count)
{
    pentad_array view = pentad_vector(data, PENTAD_FLOAT64, count);
    view.memory = pentad_backend_memory(plan->backend);
    return data ? pentad_call_input(call, &view, PENTAD_FLOAT64) : NULL;
}
