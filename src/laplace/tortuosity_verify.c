/* A sample's conductance again, summed face by face from a much closer potential. */
#include "core/verify.h"
#include "laplace/plain_network.h"

enum { LEAST_ITERATIONS = 2000 };

static const double closer_by = 1e-3, least_tolerance = 1e-12;

typedef struct sample {
    plain_network net;
    int inlet;
    const double *u;
} sample;

static bool touches(const plain_network *net, const int32_t *region, int64_t count, int side)
{
    for (int64_t k = 0; k < count; k++)
        if (plain_is_on_side(net, region[k], side)) return true;
    return false;
}

/*
 * A link between two cells is met from both, so each takes half. What a damped Jacobi sweep is sure
 * to gain is taken off, so that a potential far from converged cannot confirm itself.
 */
static wide cell_dissipation(const sample *given, int64_t cell)
{
    wide sum = 0, outflow = 0, diagonal = 0;
    for (int side = 0; side < given->net.sides; side++) {
        const plain_face face = plain_face_of(&given->net, cell, side);
        const bool is_link = face.neighbor >= 0;
        const wide drop = (wide)given->u[cell] - (is_link ? given->u[face.neighbor] : face.held);
        sum += face.conductance * drop * drop / (is_link ? 2 : 1);
        outflow += face.conductance * drop;
        diagonal += face.conductance;
    }
    return sum - outflow * outflow / (2 * diagonal);
}

/* The regions are found anew, so one that the solver wrongly left out gives NaN. */
static wide conductance(pentad_call *call, const sample *given)
{
    const plain_network *net = &given->net;
    const plain_flood flood = pentad_plain_flood_begin(call, net);
    wide total = 0;
    for (int64_t first = 0; first < net->cells && call->status == PENTAD_OK; first++) {
        if (flood.seen[first] || !plain_is_free(net, first)) continue;
        const int64_t count = pentad_plain_flood(net, first, &flood);
        if (!touches(net, flood.region, count, given->inlet) ||
            !touches(net, flood.region, count, given->inlet + 1))
            continue;
        for (int64_t k = 0; k < count; k++) total += cell_dissipation(given, flood.region[k]);
    }
    return total;
}

static wide mean_conductivity(const plain_network *net)
{
    wide sum = 0;
    for (int64_t cell = 0; cell < net->cells; cell++) sum += plain_value(&net->conductivity, cell);
    return sum / (wide)net->cells;
}

/* A blocked sample's 0 and infinity must be met exactly. */
static double relative_error(double claimed, wide found)
{
    if (claimed == found) return 0;
    return found == 0 || isinf(found) ? INFINITY : (double)fabsl(claimed / found - 1);
}

static void judge(pentad_call *call, const sample *given,
                  const pentad_laplace_tortuosity_report *result, pentad_verification *tally)
{
    const plain_network *net = &given->net;
    const int axis = given->inlet / 2;
    const wide layers = (wide)net->extent[axis];
    const wide box = net->area_over_length[axis] * (wide)net->cells / (layers * layers);
    const wide effective = conductance(call, given) / box;
    const wide factor = effective == 0 ? INFINITY : mean_conductivity(net) / effective;
    tally->checked = net->cells;
    pentad_tally_note(tally, -1, relative_error(result->effective_conductivity, effective));
    pentad_tally_note(tally, -1, relative_error(result->tortuosity_factor, factor));
}

static pentad_status iterate_further(pentad_context *ctx, const pentad_array *conductivity,
                                     pentad_laplace_tortuosity_options options,
                                     const pentad_array *u)
{
    options.tolerance = fmax(closer_by * options.tolerance, least_tolerance);
    options.max_iterations = (int)pentad_max(options.max_iterations, LEAST_ITERATIONS);
    options.monitor = NULL;
    pentad_laplace_tortuosity_report unused;
    pentad_laplace_tortuosity_report_init(&unused, sizeof unused);

    const pentad_backend latest = ctx->latest;
    const pentad_status status = pentad_laplace_tortuosity(ctx, conductivity, &options, u, &unused);
    ctx->latest = latest;
    return status;
}

pentad_status pentad_laplace_tortuosity_verify(pentad_context *ctx,
                                               const pentad_array *conductivity,
                                               const pentad_laplace_tortuosity_options *options,
                                               const pentad_laplace_tortuosity_report *result,
                                               pentad_verification *report)
{
    PENTAD_REQUIRE(ctx);
    pentad_laplace_tortuosity_options whole_options;
    pentad_laplace_domain domain;
    pentad_laplace_load load;
    PENTAD_TRY(pentad_laplace_take_sample(conductivity, options, &whole_options, &domain, &load));
    PENTAD_REQUIRE(result);
    PENTAD_TRY(pentad_laplace_check_report(result->size, "pentad_laplace_tortuosity_report_init"));
    PENTAD_TRY(pentad_check_report(report));

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    const pentad_array u =
        pentad_call_scratch_like(&call, PENTAD_HOST, conductivity, PENTAD_FLOAT64);
    if (call.status == PENTAD_OK)
        call.status = iterate_further(ctx, conductivity, whole_options, &u);
    const sample given = {pentad_plain_network(&call, &domain, &load), 2 * (int)whole_options.axis,
                          u.data};
    pentad_verification tally = pentad_tally_begin(whole_options.tolerance);
    if (call.status == PENTAD_OK) judge(&call, &given, result, &tally);
    if (call.status == PENTAD_OK) pentad_tally_end(&tally, report);
    return pentad_call_end(&call);
}
