/* Checks Jacobi sweeps against the reference, a patch of the grid at a time. */
#include <math.h>
#include <pentad/laplace.h>
#include <string.h>

#include "core/array.h"
#include "core/random.h"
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
} claim;

/* ---- One patch ---- */

static double ulps_between(const pentad_array *a, int64_t in_a, const pentad_array *b, int64_t in_b)
{
    const int64_t size = (int64_t)pentad_type_size(a->type);
    return pentad_steps_between((const char *)a->data + in_a * size,
                                (const char *)b->data + in_b * size, a->type);
}

/* A contiguous host copy, in the call's work space. */
static pentad_array fetch(pentad_call *call, const pentad_array *grid, patch p, pentad_type type)
{
    const pentad_array band = pentad_array_slice(grid, 0, p.top, p.rows);
    const pentad_array part = pentad_array_slice(&band, 1, p.left, p.columns);
    const pentad_array host = pentad_call_scratch_like(call, PENTAD_HOST, &part, type);
    pentad_call_copy(call, &part, &host);
    return host;
}

/* The patch and every cell that it depends on. */
static patch cone_base(const claim *c, patch p)
{
    const int64_t above = pentad_min(c->sweeps, p.top), before = pentad_min(c->sweeps, p.left);
    const int64_t below = pentad_min(c->sweeps, c->after->shape[0] - p.top - p.rows);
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
    const pentad_array got = fetch(&call, c->after, p, type);
    pentad_array wanted = fetch(&call, c->before, base, type);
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
            pentad_tally_add(tally, y * c->after->shape[1] + x,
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
    const int64_t base_cells = pentad_min(size.rows + 2 * c->sweeps, c->after->shape[0]) *
                               pentad_min(size.columns + 2 * c->sweeps, c->after->shape[1]);
    const double affordable = updates / (double)(base_cells * (c->sweeps + 1));
    return check_patches(ctx, c, size, (int64_t)fmin(affordable, MOST_SAMPLES), tally);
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
        const claim stage = {&early, is_last ? run->after : &late, AUDITED_SWEEPS};
        advance(&call, &replay, &late, audit_start(run->sweeps, audit) - replay.sweeps_before,
                &early);
        advance(&call, &replay, &early, AUDITED_SWEEPS, &late);
        if (call.status == PENTAD_OK)
            call.status = check_sample(ctx, &stage, AFFORDABLE_UPDATES / AUDITS,
                                       is_last ? tally : &on_the_way);
    }
    if (call.status == PENTAD_OK)
        call.status = check_whole(ctx, &(claim){&late, run->after, 0}, &on_the_way);
    pentad_tally_note(tally, on_the_way.worst, on_the_way.error);
    return pentad_call_end(&call);
}

static pentad_status check_run(pentad_context *ctx, const claim *run, pentad_verification *tally)
{
    const int64_t cells = pentad_array_count(run->after);
    if (cells == 0) return PENTAD_OK;
    if ((double)cells * (double)run->sweeps <= AFFORDABLE_UPDATES)
        return check_whole(ctx, run, tally);
    if (run->sweeps <= PENTAD_LAPLACE_TRACED_SWEEPS)
        return check_sample(ctx, run, AFFORDABLE_UPDATES, tally);
    return audit_replay(ctx, run, tally);
}

pentad_status pentad_laplace_relax_verify(pentad_context *ctx, const pentad_array *grid,
                                          int64_t sweeps, const pentad_array *result,
                                          pentad_verification *report)
{
    PENTAD_TRY(pentad_relax_check(ctx, grid, sweeps, result));
    PENTAD_TRY(pentad_check_report(report));
    if (pentad_array_count(grid) > 0 && grid->data == result->data)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "grid is result; to verify sweeps in place, keep a copy of the grid");

    pentad_verification tally = pentad_tally_begin(0);
    PENTAD_TRY(check_run(ctx, &(claim){grid, result, sweeps}, &tally));
    pentad_tally_end(&tally, report);
    return PENTAD_OK;
}
