/* Jacobi sweeps: the checks, and the cutting of a run into passes. */
#include "laplace/relax.h"

#include <inttypes.h>
#include <pentad/laplace.h>

#include "core/array.h"
#include "core/ranks.h"

#define CPU_SECONDS_PER_UPDATE_BYTE 1e-11
#define CPU_SECONDS_PER_GRID_BYTE 2e-10

pentad_status pentad_relax_report_fault(uint64_t fault)
{
    const unsigned width = (unsigned)(fault >> RELAX_FAULT_WIDTH_SHIFT);
    const uint64_t place =
        (fault & ((1ULL << RELAX_FAULT_WIDTH_SHIFT) - 1)) >> RELAX_FAULT_FLAG_BITS;
    const uint64_t row = place >> width, column = place & ((1ULL << width) - 1);
    const pentad_type type = fault & RELAX_FAULT_FLOAT64 ? PENTAD_FLOAT64 : PENTAD_FLOAT32;

    if (fault & RELAX_FAULT_NAN)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "grid[%" PRIu64 ", %" PRIu64 "] is NaN; give every cell a finite value",
                           row, column);
    return pentad_fail(PENTAD_ERROR_DATA,
                       "grid[%" PRIu64 ", %" PRIu64 "] is infinite or too large for %s sweeps; "
                       "keep magnitudes within %.4g",
                       row, column, pentad_type_name(type),
                       pentad_relax_limit(pentad_type_size(type)));
}

pentad_status pentad_relax_check(const pentad_context *ctx, const pentad_array *grid,
                                 int64_t sweeps, const pentad_array *result)
{
    static const int64_t any_matrix[] = {PENTAD_ANY_LENGTH, PENTAD_ANY_LENGTH};
    PENTAD_REQUIRE(ctx);
    PENTAD_TRY(pentad_check_array(grid, "grid", PENTAD_REAL_TYPES));
    PENTAD_TRY(pentad_check_shape(grid, "grid", 2, any_matrix));
    PENTAD_TRY(pentad_check_output(result, "result", PENTAD_FLOAT_TYPES));
    PENTAD_TRY(pentad_check_shape(result, "result", 2, grid->shape));
    if (sweeps < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "sweeps is %" PRId64 "; use 0 or more", sweeps);
    return PENTAD_OK;
}

pentad_status pentad_relax_match_slabs(pentad_context *ctx, pentad_status checked, int64_t sweeps,
                                       const pentad_array *result)
{
    PENTAD_TRY(pentad_ranks_agree(ctx, checked));
    PENTAD_TRY(pentad_ranks_match(ctx, PENTAD_OK, result->shape[1], "their slabs' columns"));
    PENTAD_TRY(pentad_ranks_match(ctx, PENTAD_OK, result->type, "the type of result"));
    return pentad_ranks_match(ctx, PENTAD_OK, sweeps, "sweeps");
}

pentad_relaxation pentad_relax_plan(pentad_context *ctx, const pentad_array *grid, int64_t sweeps,
                                    const pentad_array *result)
{
    const double bytes =
        (double)pentad_array_count(result) * (double)pentad_type_size(result->type);
    const pentad_cost cost = {
        .on_device = grid->memory == PENTAD_DEVICE || result->memory == PENTAD_DEVICE,
        .cpu_seconds =
            bytes * (CPU_SECONDS_PER_GRID_BYTE + CPU_SECONDS_PER_UPDATE_BYTE * (double)sweeps),
        .bytes = 2 * bytes,
    };
    pentad_backend backend = pentad_choose_backend(ctx, cost);

    /* The job cannot be cut, so `auto` leaves on the CPU what the card could not also verify. */
    const bool is_optional = ctx->requested == PENTAD_BACKEND_AUTO && !cost.on_device;
    if (is_optional && 3.5 * bytes > (double)ctx->gpu_info.memory_bytes)
        backend = PENTAD_BACKEND_CPU;

    return (pentad_relaxation){.backend = backend,
                               .kernels =
                                   PENTAD_SELECT_KERNELS(pentad_laplace_kernels, ctx, backend),
                               .type = result->type,
                               .rows = grid->shape[0],
                               .columns = grid->shape[1],
                               .slab = pentad_whole_slab(grid->shape[0])};
}

/* ---- Passes ---- */

/* How many sweeps take some tens of milliseconds. A small grid is no faster than a middling one. */
static int64_t sweeps_between_reports(const pentad_relaxation *job)
{
    const int64_t cells = job->rows * job->columns;
    if (job->backend == PENTAD_BACKEND_CUDA) return (1LL << 37) / pentad_max(cells, 1 << 21);
    return (1LL << 26) / pentad_max(cells, 1 << 8);
}

static double share_done(const pentad_relaxation *job, int64_t sweeps)
{
    const int64_t total = job->sweeps_before + job->sweeps + job->sweeps_after;
    return (double)(job->sweeps_before + sweeps) / (double)pentad_max(total, 1);
}

static pentad_status report_progress(pentad_context *ctx, const pentad_relaxation *job,
                                     int64_t done)
{
    if (!ctx->progress) return PENTAD_OK;
    PENTAD_TRY(pentad_catch_up(ctx, job->backend));
    return pentad_report_progress(ctx, share_done(job, done));
}

/*
 * Passes alternate between `spare` and `to`, and end in `to`. Where the first would overwrite the
 * input, one more is added, which only copies.
 */
static uint64_t count_passes(const pentad_relaxation *job, int depth)
{
    const uint64_t passes = job->sweeps == 0 ? 1 : (uint64_t)((job->sweeps - 1) / depth + 1);
    const bool starts_on_input = passes % 2 ? job->in_place : job->spare == job->from;
    return passes + starts_on_input;
}

/* A last pass that only copies is one that some ranks need and others do not. */
static bool is_shared(const pentad_relaxation *job, const pentad_relax_pass *pass)
{
    return job->slab.starts && (pass->sweeps > 0 || pass->screen);
}

static void run_pass(pentad_call *call, const pentad_relaxation *job, pentad_relax_kernel kernel,
                     pentad_relax_rim *rim, const pentad_relax_pass *pass)
{
    if (is_shared(job, pass))
        pentad_relax_slab_pass(call, job, rim, kernel, *pass);
    else if (job->rows > 0)
        call->status = kernel.run(call->ctx, pass);
    if (call->status == PENTAD_OK && pass->screen && (job->stops_at_fault || job->slab.starts))
        call->status = pentad_catch_up(call->ctx, job->backend);
}

static void run_passes(pentad_call *call, const pentad_relaxation *job)
{
    const pentad_relax_kernel kernel =
        job->kernels->relax_kernel(job->type, pentad_max(job->rows, 1), job->columns);
    pentad_relax_rim rim = {.depth = kernel.depth};
    if (job->slab.starts) rim = pentad_relax_plan_rim(call, job, kernel.depth);
    uint64_t passes = count_passes(job, rim.depth);
    void *targets[2] = {job->to, job->spare};
    if (passes > 1 && !job->spare)
        targets[1] =
            pentad_call_scratch(call, job->rows * job->columns, pentad_type_size(job->type));
    if (job->slab.starts) call->status = pentad_ranks_agree(call->ctx, call->status);

    pentad_relax_pass pass = {job->from,
                              NULL,
                              job->rows,
                              job->columns,
                              .screen = !job->is_screened,
                              .first_row = job->slab.first};
    for (int64_t done = 0, reported = 0; passes-- > 0 && call->status == PENTAD_OK;) {
        pass.to = targets[passes % 2];
        pass.sweeps = (int)pentad_min(rim.depth, job->sweeps - done);
        if (done + pass.sweeps == job->sweeps) pass.spared = job->spared;
        const pentad_span whole = pentad_narrow_progress(call->ctx, share_done(job, done),
                                                         share_done(job, done + pass.sweeps));
        run_pass(call, job, kernel, &rim, &pass);
        call->ctx->progress_span = whole;

        done += pass.sweeps;
        if (call->status == PENTAD_OK && done - reported > sweeps_between_reports(job)) {
            call->status = report_progress(call->ctx, job, done);
            reported = done;
        }
        /* So no rank overwrites its slab once another has found a bad cell. */
        if (is_shared(job, &pass)) call->status = pentad_ranks_agree(call->ctx, call->status);
        pass.from = pass.to;
        pass.screen = false;
    }
}

/* A call of its own gives the work space back, and keeps the failure. */
void pentad_relax(pentad_call *call, const pentad_relaxation *job)
{
    if (call->status != PENTAD_OK || !job->kernels) return; /* No table, no call begun. */
    pentad_call inner;
    pentad_call_begin_in(&inner, call->ctx, call->memory);
    if (inner.status == PENTAD_OK) run_passes(&inner, job);
    call->status = pentad_call_end(&inner);
}

static pentad_status relax(pentad_context *ctx, const pentad_array *grid, int64_t sweeps,
                           const pentad_array *result, bool is_slab)
{
    pentad_relaxation job = pentad_relax_plan(ctx, grid, sweeps, result);
    job.sweeps = sweeps;
    pentad_call call;
    pentad_call_begin(&call, ctx, job.backend);
    if (is_slab) job.slab = pentad_slab_among_ranks(&call, job.rows);
    if (job.slab.total > 0 && job.columns > 0) {
        job.from = pentad_call_input(&call, grid, job.type);
        job.to = pentad_call_output(&call, result, job.type);
        job.in_place = job.to == result->data && pentad_arrays_overlap(grid, result);
        job.stops_at_fault = result->memory != PENTAD_DEVICE || pentad_arrays_overlap(grid, result);
        /* A staged input is our own copy, which saves borrowing a third grid. */
        if (job.from != grid->data && !job.in_place) job.spare = (void *)job.from;
        pentad_relax(&call, &job);
    }
    call.must_wait |= job.slab.starts != NULL;
    return pentad_call_end(&call);
}

pentad_status pentad_laplace_relax(pentad_context *ctx, const pentad_array *grid, int64_t sweeps,
                                   const pentad_array *result)
{
    PENTAD_TRY(pentad_relax_check(ctx, grid, sweeps, result));
    return relax(ctx, grid, sweeps, result, false);
}

pentad_status pentad_laplace_relax_slabs(pentad_context *ctx, const pentad_array *slab,
                                         int64_t sweeps, const pentad_array *result)
{
    pentad_status status = pentad_relax_check(ctx, slab, sweeps, result);
    status = pentad_relax_match_slabs(ctx, status, sweeps, result);
    if (status == PENTAD_OK) status = relax(ctx, slab, sweeps, result, true);
    return pentad_ranks_conclude(ctx, status);
}
