/* The flux and the field of a potential. They need a domain's faces, but not its matrix. */
#include "core/array.h"
#include "laplace/plan.h"

static const double seconds_per_cell = 4e-8;

static pentad_status check_vectors(const pentad_laplace_domain *domain,
                                   const pentad_laplace_load *load, const pentad_array *u,
                                   const pentad_array *out, const char *name)
{
    int64_t shape[4] = {domain->shape[0], domain->shape[1], domain->shape[2]};
    shape[domain->rank] = domain->rank;
    PENTAD_TRY(pentad_check_output(out, name, PENTAD_FLOAT_TYPES));
    PENTAD_TRY(pentad_check_shape(out, name, domain->rank + 1, shape));
    PENTAD_TRY(pentad_laplace_check_apart(domain, load, out, name));
    PENTAD_TRY(pentad_laplace_check_apart(domain, load, u, "u"));
    return pentad_check_apart(out, name, u, "u");
}

static pentad_status difference(pentad_context *ctx, const pentad_laplace_domain *domain,
                                const pentad_laplace_load *load, const pentad_array *u,
                                const pentad_array *out, bool wants_field)
{
    PENTAD_REQUIRE(ctx);
    pentad_laplace_domain whole_domain;
    pentad_laplace_load whole_load;
    PENTAD_TRY(pentad_laplace_take_domain(domain, &whole_domain));
    PENTAD_TRY(pentad_laplace_take_load(&whole_domain, whole_domain.fixed, load, &whole_load));
    whole_load.source.array = NULL;
    PENTAD_REQUIRE(u);
    PENTAD_TRY(pentad_laplace_check_cells(&whole_domain, u, "u"));
    PENTAD_TRY(check_vectors(&whole_domain, &whole_load, u, out, wants_field ? "field" : "flux"));

    pentad_laplace plan = {
        .ctx = ctx,
        .backend = pentad_laplace_choose_backend(ctx, &whole_domain, u, seconds_per_cell)};
    pentad_call call;
    pentad_call_begin(&call, ctx, plan.backend);
    const runner run = pentad_runner(&call);
    pentad_laplace_survey(&run, &plan, &whole_domain);
    differencing given = {.body = plan.body, .wants_field = wants_field};
    given.load = pentad_laplace_loading(&run, &whole_load);
    given.u = pentad_laplace_numbers(&run, u, 0);
    given.out = pentad_laplace_results(&run, out);
    const tally found = run_difference_cell(&run, plan.body.box, &given);
    pentad_laplace_refuse_faults(&run, &plan, &found, (fault_sources){.load = &given.load});
    const pentad_status status = pentad_call_end(&call);
    pentad_laplace_release(&plan);
    return status;
}

pentad_status pentad_laplace_flux(pentad_context *ctx, const pentad_laplace_domain *domain,
                                  const pentad_laplace_load *load, const pentad_array *u,
                                  const pentad_array *flux)
{
    return difference(ctx, domain, load, u, flux, false);
}

pentad_status pentad_laplace_field(pentad_context *ctx, const pentad_laplace_domain *domain,
                                   const pentad_laplace_load *load, const pentad_array *u,
                                   const pentad_array *field)
{
    return difference(ctx, domain, load, u, field, true);
}
