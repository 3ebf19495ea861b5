/*
 * The CPU's pass of Jacobi sweeps, compiled for each precision and instruction set.
 *
 * Work:     a thread takes a tile with its halo and walks down it, ROWS_AT_ONCE rows a step. Those
 *           rows go through every sweep while they are in the first-level cache, each sweep one
 *           row higher than the last. Between steps a sweep keeps two rows, in the second level.
 * Limit:    the three additions. An update costs little more than one load and one store.
 * Edges:    a grid too narrow for the vectors is walked transposed, which gives the same bits.
 * Rounding: as the reference.
 *
 * The including file defines RELAX_KERNEL, and the types that folded_rows.h needs.
 */
#ifndef PENTAD_LAPLACE_RELAX_TILES_H
#define PENTAD_LAPLACE_RELAX_TILES_H

#include "core/call.h"
#include "core/parallel.h"
#include "laplace/folded_rows.h"
#include "laplace/kernels.h"

enum {
    DEPTH = 48,
    TILE_CELLS = 4096 / sizeof(real), /* Across, halos included. */
    ROW_PADDING = 320, /* Bytes: room for overruns, and rows that fall on different cache sets. */
    ROW_VECTORS = TILE_CELLS / LANES + ROW_PADDING / sizeof(vreal),
    RING_ROWS = 2 * DEPTH + ROWS_AT_ONCE,
    NARROW_COLUMNS = 4 * LANES,
    LEAST_TASK_CELLS = 1 << 13,
    CACHE_LINE_CELLS = CACHE_LINE / sizeof(real)
};

/* One thread's. */
typedef struct work_space {
    vreal ring[RING_ROWS][ROW_VECTORS];
    vreal zeros[ROW_VECTORS];
    vreal line[ROW_VECTORS]; /* A row in its natural order. */
    uint64_t fault;
} work_space;

/* [first, end) */
typedef struct span {
    int64_t first, end;
} span;

/* The grid as it is walked, and its tiles. */
typedef struct tiling {
    const pentad_relax_pass *pass;
    bool transposed;
    int64_t rows, columns;
    span wanted; /* The rows that the bands cover. */
    int64_t strips, strip_columns, band_rows;
    work_space *spaces;
} tiling;

static span widened(span s, int64_t margin, int64_t limit)
{
    return (span){pentad_max(s.first - margin, 0), pentad_min(s.end + margin, limit)};
}

static span overlap(span s, int64_t first, int64_t count)
{
    return (span){pentad_max(s.first, first), pentad_min(s.end, first + count)};
}

/* ---- Rows in and out ---- */

static void screen_line(const tiling *t, int64_t y, span columns, work_space *space)
{
    const real limit = (real)pentad_relax_limit(sizeof(real));
    const int64_t count = columns.end - columns.first;
    vindex usable = ~(vindex){0};
    for (int64_t j = 0; j * LANES < count; j++)
        usable &= (space->line[j] <= limit) & (space->line[j] >= -limit);
    if (!vi32_any((vi32)~usable)) return;

    const real *cell = (const real *)space->line;
    int64_t x = columns.first;
    for (; fabs((double)*cell) <= limit; cell++) x++;
    const uint64_t fault =
        pentad_relax_fault(t->pass->first_row + (t->transposed ? x : y), t->transposed ? y : x,
                           t->pass->columns, isnan(*cell), sizeof(real));
    if (fault < space->fault) space->fault = fault;
}

static void read_row(const tiling *t, int64_t y, span columns, work_space *space, vreal *row)
{
    const real *grid = t->pass->from;
    real *line = (real *)space->line;
    const int64_t count = columns.end - columns.first;
    if (t->transposed)
        for (int64_t x = 0; x < count; x++) line[x] = grid[(columns.first + x) * t->rows + y];
    else
        memcpy(line, grid + y * t->columns + columns.first, (size_t)count * sizeof(real));
    memset(line + count, 0, 2 * sizeof(vreal));

    if (t->pass->screen) screen_line(t, y, columns, space);
    fold(line, pentad_ceil_div(count, LANES), row);
}

static void write_row(const tiling *t, const vreal *row, span columns, work_space *space, int64_t y,
                      span owned)
{
    real *grid = t->pass->to;
    const real *line = (real *)space->line + (owned.first - columns.first);
    const int64_t count = owned.end - owned.first;
    unfold(row, pentad_ceil_div(columns.end - columns.first, LANES), (real *)space->line);
    if (t->transposed)
        for (int64_t x = 0; x < count; x++) grid[(owned.first + x) * t->rows + y] = line[x];
    else
        memcpy(grid + y * t->columns + owned.first, line, (size_t)count * sizeof(real));
}

/* Asks for one of `shares` equal parts of some rows, so that memory works while the sweeps do. */
static void prefetch(const tiling *t, const real *grid, span rows, span columns, int share,
                     int shares)
{
    const int64_t stride = (int64_t)shares * CACHE_LINE_CELLS;
    for (int64_t y = rows.first; y < rows.end; y++)
        for (int64_t x = columns.first + (int64_t)share * CACHE_LINE_CELLS; x < columns.end;
             x += stride)
            __builtin_prefetch(grid + y * t->columns + x, 0, 2);
}

/* ---- A tile ---- */

/* Sweeps `rows`, the first of which is at[1]. Each ends up one place earlier. */
static void sweep_span(const tiling *t, span rows, vreal *const *at, row_layout layout,
                       const vreal *zeros)
{
    for (int64_t y = rows.first; y < rows.end;) {
        const int count = rows.end - y == ROWS_AT_ONCE ? ROWS_AT_ONCE : 1;
        const vreal *above = y > 0 ? at[0] : zeros;
        const vreal *below = y + count < t->rows ? at[count + 1] : zeros;
        if (count == 1)
            sweep_rows(above, at, 1, below, layout);
        else
            sweep_rows(above, at, ROWS_AT_ONCE, below, layout);
        y += count;
        at += count;
    }
}

static void relax_tile(const tiling *t, span band, span strip, work_space *space)
{
    const int sweeps = t->pass->sweeps, ring_rows = 2 * sweeps + ROWS_AT_ONCE;
    const span rows = widened(band, sweeps, t->rows), columns = widened(strip, sweeps, t->columns);
    const row_layout layout = layout_of(columns.end - columns.first);
    memset(space->zeros, 0, sizeof space->zeros);

    vreal *ring[2 * RING_ROWS]; /* Twice over, so that no step wraps. */
    for (int k = 0; k < ring_rows; k++) ring[k] = ring[k + ring_rows] = space->ring[k];

    for (int64_t y = rows.first; y < band.end + sweeps; y += ROWS_AT_ONCE) {
        /* In this step, row z after s sweeps is at[z - y - s]. */
        vreal *const *at = ring + (y - rows.first) % ring_rows + 2 * sweeps;
        const span in = overlap(rows, y, ROWS_AT_ONCE);
        const span out = overlap(band, y - sweeps, ROWS_AT_ONCE);
        const span next = overlap(rows, y + ROWS_AT_ONCE, ROWS_AT_ONCE);

        for (int64_t z = in.first; z < in.end; z++) read_row(t, z, columns, space, at[z - y]);
        for (int s = 1; s <= sweeps; s++) {
            const span due = overlap(widened(band, sweeps - s, t->rows), y - s, ROWS_AT_ONCE);
            if (due.first < due.end)
                sweep_span(t, due, at + (due.first - y - s), layout, space->zeros);
            if (t->transposed || t->strips == 1) continue;
            prefetch(t, t->pass->from, next, columns, s - 1, sweeps);
            prefetch(t, t->pass->to, out, strip, s - 1, sweeps);
        }
        for (int64_t z = out.first; z < out.end; z++)
            write_row(t, at[z - y - sweeps], columns, space, z, strip);
    }
}

/* ---- All tiles ---- */

static void relax_tiles(void *user, int64_t begin, int64_t end, int thread)
{
    const tiling *t = user;
    for (int64_t tile = begin; tile < end; tile++) {
        const int64_t top = t->wanted.first + tile / t->strips * t->band_rows;
        const int64_t left = tile % t->strips * t->strip_columns;
        relax_tile(t, overlap(t->wanted, top, t->band_rows),
                   overlap((span){0, t->columns}, left, t->strip_columns), &t->spaces[thread]);
    }
}

/* More bands share the work out better, but each repeats some of its neighbours'. */
static int64_t best_band_rows(const tiling *t, int threads)
{
    const int64_t least = pentad_ceil_div(LEAST_TASK_CELLS, t->strip_columns);
    const int64_t all_rows = t->wanted.end - t->wanted.first;
    int64_t best = all_rows, best_time = INT64_MAX;
    for (int64_t bands = 1; bands <= pentad_min(threads, all_rows / least); bands++) {
        const int64_t rows = pentad_ceil_div(all_rows, bands);
        const int64_t time = pentad_ceil_div(t->strips * bands, threads) * (rows + t->pass->sweeps);
        if (time < best_time) best = rows, best_time = time;
    }
    return best;
}

static tiling tiling_of(const pentad_relax_pass *pass, int threads)
{
    tiling t = {pass, .transposed = pass->columns < pentad_min(pass->rows / 4, NARROW_COLUMNS)};
    t.rows = t.transposed ? pass->columns : pass->rows;
    t.columns = t.transposed ? pass->rows : pass->columns;
    t.wanted =
        t.transposed ? (span){0, t.rows} : (span){pass->spared.top, t.rows - pass->spared.bottom};
    const int64_t widest = t.columns <= TILE_CELLS ? TILE_CELLS : TILE_CELLS - 2 * pass->sweeps;
    t.strip_columns = pentad_ceil_div(t.columns, pentad_ceil_div(t.columns, widest));
    t.strips = pentad_ceil_div(t.columns, t.strip_columns);
    t.band_rows = best_band_rows(&t, threads);
    return t;
}

static pentad_status run_pass(pentad_context *ctx, const pentad_relax_pass *pass)
{
    tiling t = tiling_of(pass, ctx->threads);
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    t.spaces = pentad_call_scratch(&call, ctx->threads, sizeof(work_space));
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    for (int k = 0; k < ctx->threads; k++) t.spaces[k].fault = PENTAD_NO_FAULT;
    const int64_t tiles = t.strips * pentad_ceil_div(t.wanted.end - t.wanted.first, t.band_rows);
    call.status = pentad_parallel_for_watched(ctx, tiles, 1, relax_tiles, &t);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    uint64_t fault = PENTAD_NO_FAULT;
    for (int k = 0; k < ctx->threads; k++)
        if (t.spaces[k].fault < fault) fault = t.spaces[k].fault;
    if (fault != PENTAD_NO_FAULT) call.status = pentad_relax_report_fault(fault);
    return pentad_call_end(&call);
}

const pentad_relax_kernel RELAX_KERNEL = {DEPTH, run_pass};

#endif
