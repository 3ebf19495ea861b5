/* Checks Jacobi sweeps against the reference, a patch of the grid at a time. */
#include <math.h>
#include <pentad/laplace.h>
#include <string.h>

#include "core/array.h"
#include "core/random.h"
#include "core/ranks.h"
#include "core/verify.h"
#include "laplace/reference.h"
#include "laplace/relax.h"

#define AFFORDABLE_UPDATES                                                                         \
    ((double)PENTAD_LAPLACE_CHECKED_UPDATES) /* About a second of the reference. */

enum {
    WHOLE_PATCH_SIDE = 1024,
    SAMPLE_PATCH_SIDE = 128,
    MOST_SAMPLES = 256,
    AUDITS = 4,
    AUDITED_SWEEPS = 64, /* A whole pass, or several, of either tuned back end on a broad grid. */
    AUDIT_SEED = 1
};

typedef struct patch {
    int64_t top, left, rows, columns;
} patch;

/* That `after` is `before` after `sweeps` sweeps. Either may be in any memory. */
typedef struct claim {
    const pentad_array *before, *after;
    int64_t sweeps;
    pentad_slab slab; /* Which rows of the whole grid those are. Patches count from its first. */
    pentad_array above, below; /* Other ranks' rows of `before` that `after` depends on. */
} claim;

/* ---- One patch ---- */

static double ulps_between(const pentad_array *a, int64_t in_a, const pentad_array *b, int64_t in_b)
{
    const int64_t size = (int64_t)pentad_type_size(a->type);
    return pentad_steps_between((const char *)a->data + in_a * size,
                                (const char *)b->data + in_b * size, a->type);
}

/* Copies what `rows` has of the patch to its place in `host`. `top` is the first one's number. */
static void fetch_part(pentad_call *call, const pentad_array *rows, int64_t top, patch p,
                       const pentad_array *host)
{
    const int64_t first = pentad_max(p.top, top);
    const int64_t count = pentad_min(p.top + p.rows, top + rows->shape[0]) - first;
    if (count <= 0) return;
    const pentad_array band = pentad_array_slice(rows, 0, first - top, count);
    const pentad_array part = pentad_array_slice(&band, 1, p.left, p.columns);
    const pentad_array place = pentad_array_slice(host, 0, first - p.top, count);
    pentad_call_copy(call, &part, &place);
}

static pentad_array host_rows(pentad_call *call, int64_t rows, int64_t columns, pentad_type type)
{
    const pentad_array like = pentad_matrix(NULL, type, rows, columns);
    return pentad_call_scratch_like(call, PENTAD_HOST, &like, type);
}

/* The patch and every cell that it depends on. */
static patch cone_base(const claim *c, patch p)
{
    const int64_t above = pentad_min(c->sweeps, c->above.shape[0] + p.top),
                  before = pentad_min(c->sweeps, p.left);
    const int64_t below =
        pentad_min(c->sweeps, c->slab.layers + c->below.shape[0] - p.top - p.rows);
    const int64_t beyond = pentad_min(c->sweeps, c->after->shape[1] - p.left - p.columns);
    return (patch){p.top - above, p.left - before, above + p.rows + below,
                   before + p.columns + beyond};
}

static pentad_status check_patch(pentad_context *ctx, const claim *c, patch p,
                                 pentad_verification *tally)
{
    const pentad_type type = c->after->type;
    const patch base = cone_base(c, p);
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    const pentad_array got = host_rows(&call, p.rows, p.columns, type);
    pentad_array wanted = host_rows(&call, base.rows, base.columns, type);
    fetch_part(&call, c->after, 0, p, &got);
    fetch_part(&call, &c->above, -c->above.shape[0], base, &wanted);
    fetch_part(&call, c->before, 0, base, &wanted);
    fetch_part(&call, &c->below, c->slab.layers, base, &wanted);
    void *spare = pentad_call_scratch(&call, base.rows * base.columns, pentad_type_size(type));
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    for (int64_t sweep = 0; sweep < c->sweeps; sweep++) {
        void *swept = spare;
        pentad_reference_sweep(type, wanted.data, base.rows, base.columns, swept);
        spare = wanted.data;
        wanted.data = swept;
    }
    for (int64_t y = p.top; y < p.top + p.rows; y++)
        for (int64_t x = p.left; x < p.left + p.columns; x++)
            pentad_tally_add(tally, (c->slab.first + y) * c->after->shape[1] + x,
                             ulps_between(&got, (y - p.top) * p.columns + x - p.left, &wanted,
                                          (y - base.top) * base.columns + x - base.left));
    return pentad_call_end(&call);
}

/* ---- Many patches ---- */

/* The size of a patch of about side² cells, which is square if the grid allows. */
static patch patch_size(const pentad_array *grid, int64_t side)
{
    const int64_t rows = pentad_min(grid->shape[0], side * side / pentad_min(grid->shape[1], side));
    return (patch){0, 0, rows, pentad_min(grid->shape[1], side * side / rows)};
}

/* Cuts the grid into patches of one size, and checks a lattice of about `samples` of them. */
static pentad_status check_patches(pentad_context *ctx, const claim *c, patch size, int64_t samples,
                                   pentad_verification *tally)
{
    const int64_t rows = c->after->shape[0], columns = c->after->shape[1];
    const int64_t down = pentad_ceil_div(rows, size.rows);
    const int64_t across = pentad_ceil_div(columns, size.columns);
    const int64_t side = (int64_t)sqrt((double)samples);
    const int64_t samples_down = pentad_min(down, samples / pentad_min(across, side));
    const int64_t samples_across = pentad_min(across, samples / samples_down);

    for (int64_t i = 0; i < samples_down; i++) {
        for (int64_t j = 0; j < samples_across; j++) {
            patch p = {.top = pentad_sample_position(down, samples_down, i) * size.rows,
                       .left = pentad_sample_position(across, samples_across, j) * size.columns};
            p.rows = pentad_min(size.rows, rows - p.top);
            p.columns = pentad_min(size.columns, columns - p.left);
            PENTAD_TRY(check_patch(ctx, c, p, tally));
        }
    }
    return PENTAD_OK;
}

static pentad_status check_whole(pentad_context *ctx, const claim *c, pentad_verification *tally)
{
    /* Much wider than their margins, so that little is computed twice. */
    const int64_t side = WHOLE_PATCH_SIDE + 8 * pentad_min(c->sweeps, WHOLE_PATCH_SIDE);
    return check_patches(ctx, c, patch_size(c->after, side), INT64_MAX, tally);
}

static pentad_status check_sample(pentad_context *ctx, const claim *c, double updates,
                                  pentad_verification *tally)
{
    const patch size = patch_size(c->after, SAMPLE_PATCH_SIDE);
    const int64_t base_cells = pentad_min(size.rows + 2 * c->sweeps, c->slab.total) *
                               pentad_min(size.columns + 2 * c->sweeps, c->after->shape[1]);
    const double affordable = updates / (double)(base_cells * (c->sweeps + 1));
    return check_patches(ctx, c, size, (int64_t)fmin(affordable, MOST_SAMPLES), tally);
}

/* ---- Slabs ---- */

/* The halos come from copies of the slab's edges, in the sweeps' type and on the host. */
static void fetch_halos(pentad_call *call, claim *c)
{
    const pentad_type type = c->after->type;
    const int64_t columns = c->after->shape[1];
    pentad_halo halo =
        pentad_halo_plan(call, &c->slab, c->sweeps, (size_t)columns * pentad_type_size(type));
    c->above = host_rows(call, halo.before, columns, type);
    c->below = host_rows(call, halo.after, columns, type);

    const int64_t depth = pentad_min(halo.depth, c->slab.layers);
    const pentad_array first = host_rows(call, depth, columns, type),
                       last = host_rows(call, depth, columns, type);
    fetch_part(call, c->before, 0, (patch){0, 0, depth, columns}, &first);
    fetch_part(call, c->before, 0, (patch){c->slab.layers - depth, 0, depth, columns}, &last);
    call->status = pentad_ranks_agree(call->ctx, call->status);
    if (call->status != PENTAD_OK) return;
    pentad_halo_begin(call, &halo, (pentad_halo_ends){{first.data, last.data}},
                      (pentad_halo_ends){{c->above.data, c->below.data}});
    pentad_halo_finish(call, &halo);
}

/* All of it, or a sample that costs so many `updates`. Collective for a slab. */
static pentad_status check_claim(pentad_context *ctx, claim c, double updates,
                                 pentad_verification *tally)
{
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    if (c.slab.starts) fetch_halos(&call, &c);
    if (call.status == PENTAD_OK && c.slab.layers > 0)
        call.status =
            isinf(updates) ? check_whole(ctx, &c, tally) : check_sample(ctx, &c, updates, tally);
    return pentad_call_end(&call);
}

/* ---- Long runs ---- */

/* The first audit starts the run, the last ends it, and the others fall at seeded places. */
static int64_t audit_start(int64_t sweeps, int audit)
{
    const int64_t share = sweeps / AUDITS;
    if (audit == 0) return 0;
    if (audit == AUDITS - 1) return sweeps - AUDITED_SWEEPS;
    const uint64_t offset = pentad_random_bits(AUDIT_SEED, (uint64_t)audit);
    return audit * share + (int64_t)(offset % (uint64_t)(share - AUDITED_SWEEPS + 1));
}

_Static_assert(PENTAD_LAPLACE_TRACED_SWEEPS >= AUDITS * AUDITED_SWEEPS, "audits would overlap");

static void advance(pentad_call *call, pentad_relaxation *replay, const pentad_array *from,
                    int64_t sweeps, const pentad_array *to)
{
    replay->from = from->data;
    replay->to = to->data;
    replay->sweeps = sweeps;
    replay->sweeps_after -= sweeps;
    pentad_relax(call, replay);
    replay->sweeps_before += sweeps;
}

/* Replays the run between two grids, and checks it along the way and at the end. */
static pentad_status audit_replay(pentad_context *ctx, const claim *run, pentad_verification *tally)
{
    pentad_relaxation replay = pentad_relax_plan(ctx, run->before, run->sweeps, run->after);
    replay.sweeps_after = run->sweeps;
    replay.slab = run->slab;
    pentad_call call;
    pentad_call_begin_in(&call, ctx, pentad_backend_memory(replay.backend));
    const pentad_array early =
        pentad_call_scratch_like(&call, call.memory, run->after, replay.type);
    const pentad_array late = pentad_call_scratch_like(&call, call.memory, run->after, replay.type);
    replay.spare = pentad_call_scratch_like(&call, call.memory, run->after, replay.type).data;
    pentad_call_copy(&call, run->before, &late);

    pentad_verification on_the_way = pentad_tally_begin(0);
    for (int audit = 0; audit < AUDITS && call.status == PENTAD_OK; audit++) {
        const bool is_last = audit == AUDITS - 1;
        const claim stage = {&early, is_last ? run->after : &late, AUDITED_SWEEPS,
                             .slab = run->slab};
        advance(&call, &replay, &late, audit_start(run->sweeps, audit) - replay.sweeps_before,
                &early);
        advance(&call, &replay, &early, AUDITED_SWEEPS, &late);
        if (call.status == PENTAD_OK)
            call.status =
                check_claim(ctx, stage, AFFORDABLE_UPDATES / AUDITS, is_last ? tally : &on_the_way);
    }
    if (call.status == PENTAD_OK)
        call.status = check_claim(ctx, (claim){&late, run->after, 0, .slab = run->slab}, INFINITY,
                                  &on_the_way);
    pentad_tally_note(tally, on_the_way.worst, on_the_way.error);
    return pentad_call_end(&call);
}

static pentad_status check_run(pentad_context *ctx, const claim *run, pentad_verification *tally)
{
    const int64_t cells = run->slab.total * run->after->shape[1];
    if (cells == 0) return PENTAD_OK;
    if ((double)cells * (double)run->sweeps <= AFFORDABLE_UPDATES)
        return check_claim(ctx, *run, INFINITY, tally);
    if (run->sweeps <= PENTAD_LAPLACE_TRACED_SWEEPS)
        return check_claim(ctx, *run, AFFORDABLE_UPDATES, tally);
    return audit_replay(ctx, run, tally);
}

static pentad_status check_arguments(const pentad_context *ctx, const claim *run,
                                     const pentad_verification *report)
{
    PENTAD_TRY(pentad_relax_check(ctx, run->before, run->sweeps, run->after));
    PENTAD_TRY(pentad_check_report(report));
    if (pentad_array_count(run->before) > 0 && run->before->data == run->after->data)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "grid is result; to verify sweeps in place, keep a copy of the grid");
    return PENTAD_OK;
}

static pentad_status verify(pentad_context *ctx, claim run, bool is_slab,
                            pentad_verification *report)
{
    const int64_t rows = run.after->shape[0];
    pentad_verification tally = pentad_tally_begin(0);
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    run.slab = is_slab ? pentad_slab_among_ranks(&call, rows) : pentad_whole_slab(rows);
    if (call.status == PENTAD_OK) call.status = check_run(ctx, &run, &tally);
    if (is_slab) pentad_tally_join_ranks(&call, &tally);
    if (call.status == PENTAD_OK) pentad_tally_end(&tally, report);
    return pentad_call_end(&call);
}

pentad_status pentad_laplace_relax_verify(pentad_context *ctx, const pentad_array *grid,
                                          int64_t sweeps, const pentad_array *result,
                                          pentad_verification *report)
{
    const claim run = {grid, result, .sweeps = sweeps};
    PENTAD_TRY(check_arguments(ctx, &run, report));
    return verify(ctx, run, false, report);
}

pentad_status pentad_laplace_relax_slabs_verify(pentad_context *ctx, const pentad_array *slab,
                                                int64_t sweeps, const pentad_array *result,
                                                pentad_verification *report)
{
    const claim run = {slab, result, .sweeps = sweeps};
    pentad_status status = check_arguments(ctx, &run, report);
    status = pentad_relax_match_slabs(ctx, status, sweeps, result);
    if (status == PENTAD_OK) status = verify(ctx, run, true, report);
    return pentad_ranks_conclude(ctx, status);
}
