/* Sets a domain up. */
#include "laplace/plan.h"

static const double solve_seconds_per_cell = 2e-7;

static bool is_on_device(const pentad_array *array)
{
    return array && array->memory == PENTAD_DEVICE;
}

pentad_backend pentad_laplace_choose_backend(pentad_context *ctx,
                                             const pentad_laplace_domain *domain,
                                             const pentad_array *result, double seconds_per_cell)
{
    const double cells = (double)pentad_laplace_cell_count(domain);
    const pentad_cost cost = {.on_device = is_on_device(domain->conductivity.array) ||
                                           is_on_device(domain->fixed) || is_on_device(result),
                              .cpu_seconds = seconds_per_cell * cells,
                              .bytes = 2 * sizeof(double) * cells};
    return pentad_choose_backend(ctx, cost);
}

/* ---- The caller's arrays ---- */

/* The smallest type that steps read and that holds every value of `type`. */
static pentad_type readable_type(pentad_type type)
{
    if (type == PENTAD_UINT8 || type == PENTAD_FLOAT32) return type;
    return pentad_type_size(type) <= 2 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
}

numbers pentad_laplace_numbers(const runner *run, const pentad_array *array, double constant)
{
    if (!array) return (numbers){.constant = constant};
    const pentad_type type = readable_type(array->type);
    return (numbers){.data = pentad_call_input(run->call, array, type), .type = type};
}

static numbers numbers_of(const runner *run, const pentad_laplace_values *values)
{
    return pentad_laplace_numbers(run, values->array, values->constant);
}

loading pentad_laplace_loading(const runner *run, const pentad_laplace_load *load)
{
    loading taken = {.source = numbers_of(run, &load->source)};
    taken.fixed = pentad_laplace_numbers(run, load->fixed, 0);
    for (int side = 0; side < PENTAD_LAPLACE_SIDES; side++)
        taken.sides[side] = numbers_of(run, &load->sides[side]);
    return taken;
}

results pentad_laplace_results(const runner *run, const pentad_array *array)
{
    return (results){pentad_call_output(run->call, array, array->type), array->type};
}

static numbers kept_numbers(const runner *run, arena *kept, const pentad_laplace_values *values)
{
    const pentad_array *array = values->array;
    if (!array) return numbers_of(run, values);
    double *data = ARENA_TAKE(run, kept, pentad_array_count(array), double);
    pentad_array copy = pentad_array_view(data, PENTAD_FLOAT64, array->rank, array->shape);
    copy.memory = run->call->memory;
    pentad_call_copy(run->call, array, &copy);
    return (numbers){.data = data, .type = PENTAD_FLOAT64};
}

/* ---- Set-up ---- */

/* Gives the largest area over length. */
static double measure_cell(medium *body, const double spacing[3])
{
    double shortest = spacing[0];
    for (int axis = 1; axis < body->box.axes; axis++) shortest = fmin(shortest, spacing[axis]);
    body->volume = shortest * shortest;
    for (int axis = 0; axis < body->box.axes; axis++) {
        body->area[axis] = body->volume / spacing[axis];
        body->shape[axis] = body->volume / (spacing[axis] * spacing[axis]);
    }
    return spacing[0] * spacing[1] * spacing[2] / body->volume;
}

void pentad_laplace_survey(const runner *run, pentad_laplace *plan,
                           const pentad_laplace_domain *domain)
{
    medium *body = &plan->body;
    arena *kept = &plan->solver.kept;
    *body = (medium){.box = lattice_of(domain->rank, (int32_t)pentad_laplace_extent(domain, 0),
                                       (int32_t)pentad_laplace_extent(domain, 1),
                                       (int32_t)pentad_laplace_extent(domain, 2)),
                     .fixed_rule = domain->fixed_rule};
    pentad_multigrid_begin(run, &plan->solver, plan->backend, body->box);
    body->kind = ARENA_TAKE(run, kept, body->box.cells, uint8_t);
    plan->domain = *domain;
    plan->has_fixed = domain->fixed;
    plan->domain.conductivity.array = plan->domain.fixed = NULL;
    for (int side = 0; side < PENTAD_LAPLACE_SIDES; side++) {
        body->sides[side] = domain->sides[side];
        body->transfer[side] = kept_numbers(run, kept, &domain->transfer[side]);
        plan->domain.transfer[side].array = NULL;
    }

    const lattice cells = lattice_line(body->box.cells);
    surveying given = {*body, numbers_of(run, &domain->conductivity),
                       pentad_laplace_numbers(run, domain->fixed, NAN)};
    const tally found = run_survey_cell(run, cells, &given);
    pentad_laplace_refuse_faults(run, plan, &found,
                                 (fault_sources){.conductivity = &given.conductivity});
    plan->unknowns = (int64_t)found.sum[FREE_CELLS];
    plan->fixed_cells = (int64_t)found.sum[FIXED_CELLS];
    plan->has_barriers = found.sum[BARRIER_CELLS] > 0;

    const bool any_conducts = found.most[MOST_CONDUCTIVITY] > 0;
    body->most_conductivity = any_conducts ? found.most[MOST_CONDUCTIVITY] : 1;
    plan->least_conductivity =
        any_conducts ? -found.most[NEGATED_LEAST_CONDUCTIVITY] / body->most_conductivity : 1;
    plan->unit = (long double)measure_cell(body, domain->spacing) * body->most_conductivity;
    plan->mean_conductivity = (double)plan->unknowns / cells.cells;
    if (plan->least_conductivity == 1) return;
    body->conductivity = ARENA_TAKE(run, kept, cells.cells, double);
    given.body = *body;
    plan->mean_conductivity = run_scale_conductivity(run, cells, &given).sum[0] / cells.cells;
}

double pentad_laplace_weakest_link(const pentad_laplace *plan)
{
    double shape = 1;
    for (int axis = 0; axis < plan->body.box.axes; axis++)
        shape = fmin(shape, plan->body.shape[axis]);
    return shape * plan->least_conductivity;
}

void pentad_laplace_assemble(const runner *run, pentad_laplace *plan, bool may_float)
{
    const medium *body = &plan->body;
    multigrid *solver = &plan->solver;
    bool weights_are_whole = pentad_laplace_weakest_link(plan) == 1;
    for (int side = 0; side < PENTAD_LAPLACE_SIDES; side++) {
        weights_are_whole &= body->sides[side] != PENTAD_LAPLACE_CONDITION_ROBIN;
        solver->system.grid.is_periodic[side / 2] =
            body->sides[side] == PENTAD_LAPLACE_CONDITION_PERIODIC;
    }
    pentad_multigrid_reserve(run, solver, !weights_are_whole);
    const tally found = run_assemble_cell(run, body->box, &(assembling){*body, solver->system});
    pentad_laplace_refuse_faults(run, plan, &found, (fault_sources){0});
    if (may_float) pentad_laplace_find_floating(run, plan, found.sum[0] > 0);
    pentad_multigrid_build(run, solver, plan->unknowns,
                           plan->unknowns == body->box.cells ? pentad_laplace_weakest_link(plan)
                                                             : 0);
}

void pentad_laplace_release(pentad_laplace *plan)
{
    pentad_multigrid_release(plan->ctx, &plan->solver);
}

pentad_status pentad_laplace_create(pentad_context *ctx, const pentad_laplace_domain *domain,
                                    pentad_laplace **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    pentad_laplace_domain whole;
    PENTAD_TRY(pentad_laplace_take_domain(domain, &whole));

    pentad_laplace *plan = pentad_calloc(1, sizeof *plan);
    if (!plan) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for a Laplace plan");
    plan->ctx = ctx;
    plan->backend = pentad_laplace_choose_backend(ctx, &whole, NULL, solve_seconds_per_cell);

    pentad_call call;
    pentad_call_begin(&call, ctx, plan->backend);
    const runner run = pentad_runner(&call);
    pentad_laplace_survey(&run, plan, &whole);
    pentad_laplace_assemble(&run, plan, true);
    if (call.status == PENTAD_OK) call.status = pentad_catch_up(ctx, plan->backend);
    const pentad_status status = pentad_call_end(&call);
    if (status == PENTAD_OK)
        *out = plan;
    else
        pentad_laplace_destroy(plan);
    return status;
}

void pentad_laplace_destroy(pentad_laplace *plan)
{
    if (!plan) return;
    pentad_laplace_release(plan);
    pentad_free(plan);
}

pentad_status pentad_laplace_describe(const pentad_laplace *plan, pentad_laplace_info *info,
                                      size_t size)
{
    PENTAD_REQUIRE(plan);
    PENTAD_REQUIRE(info);
    const pentad_laplace_info ours = {.backend = plan->backend,
                                      .levels = plan->solver.level_count,
                                      .unknowns = plan->unknowns,
                                      .floating_regions = plan->floating_regions};
    pentad_export_struct(info, size, &ours, sizeof ours);
    return PENTAD_OK;
}
