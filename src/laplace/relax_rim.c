/*
 * A pass over one rank's slab. The slab is swept as if it were the whole grid while its halos
 * travel. That leaves the rows next to other ranks wrong, and they are swept again in the rim: a
 * small grid of a halo and the rows beside it.
 */
#include "core/ranks.h"
#include "laplace/relax.h"

/* Deeper halos save messages, but a rim repeats work as the square of their depth. */
enum { DEEPEST_HALO = 48, SHALLOWEST_HALO = 8, ROWS_PER_HALO_ROW = 16 };

static size_t row_bytes(const pentad_relaxation *job)
{
    return (size_t)job->columns * pentad_type_size(job->type);
}

pentad_relax_rim pentad_relax_plan_rim(pentad_call *call, const pentad_relaxation *job,
                                       int kernel_depth)
{
    const int64_t even_share = job->slab.total / pentad_context_ranks(call->ctx);
    int64_t depth = pentad_min(pentad_min(kernel_depth, DEEPEST_HALO),
                               pentad_max(even_share / ROWS_PER_HALO_ROW, SHALLOWEST_HALO));
    call->status = pentad_ranks_agree(call->ctx, call->status);
    if (call->status == PENTAD_OK)
        call->status = pentad_ranks_combine(call->ctx, &depth, 1, PENTAD_COMBINE_MIN);

    pentad_relax_rim rim = {.depth = (int)depth,
                            .halo = pentad_halo_plan(call, &job->slab, depth, row_bytes(job))};
    const int64_t rows = rim.halo.before + pentad_min(job->rows, 4 * depth) + rim.halo.after;
    rim.rows = pentad_call_scratch(call, rows, row_bytes(job));
    rim.swept = pentad_call_scratch(call, rows, row_bytes(job));
    return rim;
}

static void copy_rows(pentad_call *call, const pentad_relaxation *job, const char *from,
                      int64_t from_row, char *to, int64_t to_row, int64_t rows)
{
    const size_t bytes = row_bytes(job);
    if (call->status == PENTAD_OK)
        call->status = pentad_copy_bytes(call->ctx, from + from_row * bytes, call->memory,
                                         to + to_row * bytes, call->memory, rows * bytes);
}

/* Some of the slab's rows, and how many more on each side their sweeps depend on. */
typedef struct mending {
    int64_t first, rows;
    int64_t before, after;
    int64_t rim_row; /* Where all those start in the rim. */
} mending;

static void mend(pentad_call *call, const pentad_relaxation *job, const pentad_relax_rim *rim,
                 const pentad_relax_pass *pass, mending m)
{
    const int64_t first = pentad_max(m.first - m.before, 0);
    const int64_t end = pentad_min(m.first + m.rows + m.after, job->rows);
    copy_rows(call, job, pass->from, first, rim->rows, m.rim_row + m.before - (m.first - first),
              end - first);

    pentad_relaxation part = {job->backend, job->kernels, job->type,
                              .rows = m.before + m.rows + m.after, .columns = job->columns};
    part.from = part.spare = rim->rows + m.rim_row * row_bytes(job);
    part.to = rim->swept;
    part.sweeps = pass->sweeps;
    part.spared = (pentad_relax_margins){m.before, m.after};
    part.is_screened = true;
    const pentad_progress_callback progress = call->ctx->progress;
    call->ctx->progress = NULL; /* A rim is no share of the run. */
    pentad_relax(call, &part);
    call->ctx->progress = progress;
    copy_rows(call, job, rim->swept, m.before, pass->to, m.first, m.rows);
}

void pentad_relax_slab_pass(pentad_call *call, const pentad_relaxation *job, pentad_relax_rim *rim,
                            pentad_relax_kernel kernel, pentad_relax_pass pass)
{
    const int64_t depth = rim->depth, before = rim->halo.before, after = rim->halo.after;
    const int64_t own_rows = pentad_min(job->rows, 4 * depth);
    const bool is_all_rim = own_rows == job->rows;
    pentad_halo_begin(
        call, &rim->halo, pentad_halo_edges(&rim->halo, pass.from),
        (pentad_halo_ends){{rim->rows, rim->rows + (before + own_rows) * row_bytes(job)}});

    if (!pass.screen && !is_all_rim)
        pass.spared = (pentad_relax_margins){before > 0 ? depth : 0, after > 0 ? depth : 0};
    if (call->status == PENTAD_OK && job->rows > 0 && (pass.screen || !is_all_rim))
        call->status = kernel.run(call->ctx, &pass);
    pentad_halo_finish(call, &rim->halo);

    if (is_all_rim && job->rows > 0)
        mend(call, job, rim, &pass, (mending){0, job->rows, before, after, 0});
    if (!is_all_rim && before > 0)
        mend(call, job, rim, &pass, (mending){0, depth, before, depth, 0});
    if (!is_all_rim && after > 0)
        mend(call, job, rim, &pass,
             (mending){job->rows - depth, depth, depth, after, before + 2 * depth});
}
