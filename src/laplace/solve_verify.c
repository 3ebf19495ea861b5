/* The true residual of a solution, from the problem as the caller gave it. */
#include <float.h>

#include "core/parallel.h"
#include "core/verify.h"
#include "laplace/plain_network.h"

enum { CELLS_IN_RANGE = 1 << 14 };

static const double rounding_imbalance = 1e-6;

typedef struct claim {
    plain_network net;
    const double *u;
    bool is_single;
} claim;

/* One row of A u = b. */
typedef struct equation {
    wide load, residual, diagonal;
    wide magnitude; /* Of the source and the inflows. */
    bool is_held;   /* A conductance joins the cell to a given value. */
} equation;

typedef struct norms {
    wide load_squared, residual_squared, largest_squared;
    int64_t worst;
} norms;

static const norms no_norms = {.worst = -1};

static void add_norms(norms *total, norms part)
{
    total->load_squared += part.load_squared;
    total->residual_squared += part.residual_squared;
    if (part.largest_squared <= total->largest_squared) return;
    total->largest_squared = part.largest_squared;
    total->worst = part.worst;
}

static norms norms_of(int64_t cell, wide load, wide residual)
{
    return (norms){load * load, residual * residual, residual * residual, cell};
}

static double relative_residual(const norms *total)
{
    if (total->residual_squared == 0) return 0;
    return (double)sqrtl(total->residual_squared / total->load_squared);
}

PENTAD_INLINE equation equation_of(const claim *given, int64_t cell)
{
    const plain_network *net = &given->net;
    const wide here = given->u[cell], source = net->volume * plain_value(&net->source, cell);
    equation row = {.load = source, .residual = source, .magnitude = fabsl(source)};
    for (int side = 0; side < net->sides; side++) {
        const plain_face face = plain_face_of(net, cell, side);
        row.diagonal += face.conductance;
        if (face.neighbor >= 0) {
            row.residual += face.conductance * (given->u[face.neighbor] - here);
            continue;
        }
        row.residual += face.conductance * (face.held - here) + face.inflow;
        row.load += face.conductance * face.held + face.inflow;
        row.magnitude += fabsl(face.inflow);
        row.is_held |= face.conductance > 0;
    }
    return row;
}

/* The first cell whose value is wrong whatever the others hold, or -1. */
static int64_t find_impossible_cell(const claim *given)
{
    const plain_network *net = &given->net;
    for (int64_t cell = 0; cell < net->cells; cell++) {
        if (plain_is_fixed(net, cell)) {
            const double held = plain_value(&net->fixed_values, cell);
            if (given->u[cell] != (given->is_single ? (double)(float)held : held)) return cell;
        } else if (plain_is_free(net, cell) && !isfinite(given->u[cell])) {
            return cell;
        }
    }
    return -1;
}

typedef struct measuring {
    const claim *given;
    norms *ranges;
} measuring;

static void measure_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const measuring *job = user;
    norms total = no_norms;
    for (int64_t cell = begin; cell < end; cell++) {
        if (!plain_is_free(&job->given->net, cell)) continue;
        const equation row = equation_of(job->given, cell);
        add_norms(&total, norms_of(cell, row.load, row.residual));
    }
    job->ranges[begin / CELLS_IN_RANGE] = total;
}

static norms measure(pentad_call *call, const claim *given)
{
    const int64_t cells = given->net.cells, ranges = pentad_ceil_div(cells, CELLS_IN_RANGE);
    measuring job = {given, pentad_call_scratch(call, ranges, sizeof(norms))};
    if (call->status == PENTAD_OK)
        call->status =
            pentad_parallel_for_watched(call->ctx, cells, CELLS_IN_RANGE, measure_range, &job);
    norms total = no_norms;
    for (int64_t k = 0; k < ranges && call->status == PENTAD_OK; k++)
        add_norms(&total, job.ranges[k]);
    return total;
}

/* What the solver may take from each cell's load: the mean, if the region floats and balances. */
static wide allowance(const claim *given, const int32_t *region, int64_t count)
{
    wide sum = 0, lost = 0, magnitude = 0;
    for (int64_t k = 0; k < count; k++) {
        const equation row = equation_of(given, region[k]);
        if (row.is_held) return 0;
        const wide term = row.load - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
        magnitude += row.magnitude;
    }
    return fabsl(sum) <= rounding_imbalance * magnitude ? sum / (wide)count : 0;
}

static norms measure_by_region(pentad_call *call, const claim *given)
{
    const plain_network *net = &given->net;
    const plain_flood flood = pentad_plain_flood_begin(call, net);
    norms total = no_norms;
    for (int64_t first = 0; first < net->cells && call->status == PENTAD_OK; first++) {
        if (flood.seen[first] || !plain_is_free(net, first)) continue;
        const int64_t count = pentad_plain_flood(net, first, &flood);
        const wide spread = allowance(given, flood.region, count);
        for (int64_t k = 0; k < count; k++) {
            const equation row = equation_of(given, flood.region[k]);
            add_norms(&total, norms_of(flood.region[k], row.load, row.residual - spread));
        }
    }
    return total;
}

static double rounding_floor(const claim *given, const norms *total)
{
    wide squares = 0;
    for (int64_t cell = 0; cell < given->net.cells; cell++) {
        if (!plain_is_free(&given->net, cell)) continue;
        const wide product = equation_of(given, cell).diagonal * given->u[cell];
        squares += product * product;
    }
    return fmin(DBL_EPSILON * (double)sqrtl(squares / total->load_squared),
                PENTAD_LAPLACE_MOST_ROUNDING);
}

static void judge(pentad_call *call, const claim *given, bool allow_rounding,
                  pentad_verification *tally)
{
    tally->checked = given->net.cells;
    const int64_t impossible = find_impossible_cell(given);
    if (impossible >= 0) {
        pentad_tally_note(tally, impossible, INFINITY);
        return;
    }
    /* Spreading an imbalance can only lower the residual, so a pass needs no regions. */
    norms total = measure(call, given);
    if (relative_residual(&total) > tally->bound) total = measure_by_region(call, given);
    if (relative_residual(&total) > tally->bound && allow_rounding)
        tally->bound = fmax(tally->bound, rounding_floor(given, &total));
    pentad_tally_note(tally, total.worst, relative_residual(&total));
}

pentad_status pentad_laplace_solve_verify(pentad_context *ctx, const pentad_laplace_domain *domain,
                                          const pentad_laplace_load *load,
                                          const pentad_laplace_options *options,
                                          const pentad_array *u, pentad_verification *report)
{
    PENTAD_REQUIRE(ctx);
    pentad_laplace_domain whole_domain;
    pentad_laplace_load whole_load;
    pentad_laplace_options whole_options;
    PENTAD_TRY(pentad_laplace_take_domain(domain, &whole_domain));
    PENTAD_TRY(pentad_laplace_take_load(&whole_domain, whole_domain.fixed, load, &whole_load));
    PENTAD_TRY(pentad_laplace_take_options(options, &whole_options));
    PENTAD_REQUIRE(u);
    PENTAD_TRY(pentad_laplace_check_cells(&whole_domain, u, "u"));
    PENTAD_TRY(pentad_laplace_check_apart(&whole_domain, &whole_load, u, "u"));
    PENTAD_TRY(pentad_check_report(report));

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    claim given = {.net = pentad_plain_network(&call, &whole_domain, &whole_load),
                   .is_single = u->type == PENTAD_FLOAT32};
    given.u = pentad_call_input(&call, u, PENTAD_FLOAT64);
    pentad_verification tally = pentad_tally_begin(whole_options.residual);
    if (call.status == PENTAD_OK) judge(&call, &given, whole_options.allow_rounding, &tally);
    if (call.status == PENTAD_OK) pentad_tally_end(&tally, report);
    return pentad_call_end(&call);
}
