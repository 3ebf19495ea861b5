/*
 * Doppler's two passes over the pixels, on the CPU. Each widens a run of pixels into work space
 * that stays in cache, and multiplies small tiles there. Arithmetic limits both, but for a filter
 * of few components, which waits for memory.
 */
#include "beamform/doppler.h"
#include "core/parallel.h"
#include "core/simd.h"

enum {
    RUN_PIXELS = 64,
    RUN_VECTORS = RUN_PIXELS / F64_LANES,

    /* The Gram matrices' sums are cut into slices of pixels, to make about this many tasks. */
    GRAM_TASKS = 64,
    LEAST_SLICE_PIXELS = 8 * RUN_PIXELS,
    PARTIAL_SUM_BYTES = 128 << 20,

    FILTER_ROWS = 4,
    FILTER_TASK_PIXELS = 8 * RUN_PIXELS
};

typedef struct complex_lanes {
    vf64 re, im;
} complex_lanes;

/* sum += (re + i im) b */
PENTAD_INLINE void add_product(complex_lanes *sum, double re, double im, complex_lanes b)
{
    const vf64 x = vf64_splat(re), y = vf64_splat(im);
    sum->re = vf64_madd(x, b.re, vf64_madd(y, -b.im, sum->re));
    sum->im = vf64_madd(x, b.im, vf64_madd(y, b.re, sum->im));
}

/* A frame's run of pixels. Where the image ends first, it is a copy in `spare` with zeros after. */
PENTAD_INLINE const float *run_of(const doppler_job *job, int64_t frame, int64_t first,
                                  float spare[2 * RUN_PIXELS])
{
    const float *run = job->frames + 2 * (frame * job->pixels + first);
    if (first + RUN_PIXELS <= job->pixels) return run;
    memset(spare, 0, 2 * RUN_PIXELS * sizeof *spare);
    return memcpy(spare, run, (size_t)(job->pixels - first) * 2 * sizeof *run);
}

/* The frames are more streams than the processor follows, so each asks for its own next run. */
PENTAD_INLINE vf64 widen(const float *values)
{
    __builtin_prefetch(values + 2 * RUN_PIXELS, 0, 2);
    return vf64_load_floats(values);
}

/* ---- The Gram matrices: a lane is a frame, and a tile is F64_LANES frames square ---- */

typedef complex_lanes panel[RUN_PIXELS];
typedef complex_lanes tile[F64_LANES];

typedef struct correlation {
    const doppler_job *job;
    int64_t side, slices, slice_pixels; /* `side` counts tiles. */
    panel *panels;                      /* (threads, side) */
    tile *sums;                         /* (maps, slices, tiles), conjugated. */
    doppler_complex *band;
} correlation;

static void pack_panel(const doppler_job *job, int64_t first_frame, int64_t frames, int64_t first,
                       panel to)
{
    static const float zeros[4 * RUN_PIXELS];
    float spare[F64_LANES][2 * RUN_PIXELS];
    const float *runs[F64_LANES];
    for (int k = 0; k < F64_LANES; k++)
        runs[k] = k < frames ? run_of(job, first_frame + k, first, spare[k]) : zeros;

    for (int pixel = 0; pixel < RUN_PIXELS; pixel += F64_LANES / 2) {
        vf64 square[F64_LANES];
        UNROLLED for (int k = 0; k < F64_LANES; k++) square[k] = widen(runs[k] + 2 * pixel);
        vf64_transpose(square);
        UNROLLED for (int k = 0; k < F64_LANES / 2; k++) to[pixel + k] =
            (complex_lanes){square[2 * k], square[2 * k + 1]};
    }
}

/* A run is summed apart before it joins the total, which keeps both sums short. */
static void add_tile(const panel rows, const panel columns, tile total)
{
    complex_lanes sums[F64_LANES] = {0};
    for (int pixel = 0; pixel < RUN_PIXELS; pixel++) {
        const double *row = (const double *)&rows[pixel];
        const complex_lanes column = columns[pixel];
        UNROLLED for (int k = 0; k < F64_LANES; k++)
        {
            const vf64 re = vf64_splat(row[k]), im = vf64_splat(row[F64_LANES + k]);
            sums[k].re = vf64_madd(re, column.re, vf64_madd(im, column.im, sums[k].re));
            sums[k].im = vf64_madd(re, column.im, vf64_madd(im, -column.re, sums[k].im));
        }
    }
    UNROLLED for (int k = 0; k < F64_LANES; k++)
    {
        total[k].re += sums[k].re;
        total[k].im += sums[k].im;
    }
}

static void correlate_slice(void *user, int64_t task, int64_t end, int thread)
{
    (void)end;
    const correlation *c = user;
    const doppler_job *job = c->job;
    const int64_t map = task / c->slices, begin = task % c->slices * c->slice_pixels;
    const int64_t first_row = doppler_first_new_frame(job, map) / F64_LANES;
    const int64_t tiles = doppler_tiles_above(c->side), known = doppler_tiles_above(first_row);
    panel *panels = c->panels + thread * c->side;
    tile *sums = c->sums + task * tiles;
    memset(sums + known, 0, (size_t)(tiles - known) * sizeof *sums);

    const int64_t last = pentad_min(begin + c->slice_pixels, job->pixels);
    for (int64_t first = begin; first < last; first += RUN_PIXELS)
        for (int64_t row = 0; row < c->side; row++) {
            pack_panel(job, map * job->stride + row * F64_LANES, job->ensemble - row * F64_LANES,
                       first, panels[row]);
            for (int64_t column = 0; column <= row && row >= first_row; column++)
                add_tile(panels[row], panels[column], sums[doppler_tiles_above(row) + column]);
        }
}

static void gather_rows(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const correlation *c = user;
    const int64_t tiles = doppler_tiles_above(c->side);
    for (int64_t task = begin; task < end; task++) {
        const int64_t map = task / c->job->ensemble, row = task % c->job->ensemble;
        if (row < doppler_first_new_frame(c->job, map)) continue;
        tile *sums = c->sums + map * c->slices * tiles + doppler_tiles_above(row / F64_LANES);
        for (int64_t first = 0; first <= row; first += F64_LANES, sums++) {
            complex_lanes total = {0};
            for (int64_t slice = 0; slice < c->slices; slice++) {
                total.re += sums[slice * tiles][row % F64_LANES].re;
                total.im -= sums[slice * tiles][row % F64_LANES].im;
            }
            for (int k = 0; k < F64_LANES && first + k <= row; k++)
                c->band[doppler_band_place(c->job, map, row, first + k)] =
                    (doppler_complex){total.re[k], total.im[k]};
        }
    }
}

static void correlate(pentad_call *call, const doppler_job *job, doppler_complex *band)
{
    correlation c = {job, .side = pentad_ceil_div(job->ensemble, F64_LANES), .band = band};
    const int64_t tiles = job->maps * doppler_tiles_above(c.side);

    /* Where ensembles overlap much, the first has most of the work. */
    const int64_t new_frames = (job->maps - 1) * pentad_min(job->stride, job->ensemble);
    const int64_t slices = pentad_min(pentad_ceil_div(GRAM_TASKS, 1 + new_frames / job->ensemble),
                                      PARTIAL_SUM_BYTES / (tiles * (int64_t)sizeof(tile)));
    c.slice_pixels = pentad_round_up(
        pentad_max(pentad_ceil_div(job->pixels, pentad_max(slices, 1)), LEAST_SLICE_PIXELS),
        RUN_PIXELS);
    c.slices = pentad_ceil_div(job->pixels, c.slice_pixels);
    c.panels = pentad_call_scratch(call, call->ctx->threads * c.side, sizeof *c.panels);
    c.sums = pentad_call_scratch(call, c.slices * tiles, sizeof *c.sums);
    if (call->status != PENTAD_OK) return;
    call->status =
        pentad_parallel_for_watched(call->ctx, job->maps * c.slices, 1, correlate_slice, &c);
    if (call->status == PENTAD_OK)
        pentad_parallel_for(call->ctx, job->maps * job->ensemble, F64_LANES, gather_rows, &c);
}

/* ---- The filter and the maps: a lane is a pixel ---- */

typedef struct moments {
    complex_lanes previous, lag;
    vf64 energy;
} moments;

PENTAD_INLINE void add_frame(moments *m, complex_lanes y)
{
    m->energy += vf64_madd(y.re, y.re, y.im * y.im);
    m->lag.re += vf64_madd(y.re, m->previous.re, y.im * m->previous.im);
    m->lag.im += vf64_madd(y.im, m->previous.re, -y.re * m->previous.im);
    m->previous = y;
}

PENTAD_INLINE complex_lanes load_pixels(const float *values)
{
    const vf64 low = widen(values), high = vf64_load_floats(values + F64_LANES);
    return (complex_lanes){vf64_shuffle(low, high, 2 * vi64_lane_numbers()),
                           vf64_shuffle(low, high, 2 * vi64_lane_numbers() + 1)};
}

/* `shares` becomes -U^H x, and then y = x + U shares. Both they and x are padded with zeros. */
static moments filter_vector(const doppler_job *job, const doppler_complex *basis,
                             const complex_lanes *x, complex_lanes *shares)
{
    const int64_t columns = doppler_basis_columns(job);
    for (int64_t first = 0; first < job->clutter; first += FILTER_ROWS) {
        complex_lanes sums[FILTER_ROWS] = {0};
        for (int64_t n = 0; n < job->ensemble; n++) {
            const doppler_complex *u = basis + n * columns + first;
            const complex_lanes conjugate = {x[n].re, -x[n].im};
            UNROLLED for (int k = 0; k < FILTER_ROWS; k++)
                add_product(&sums[k], u[k].re, u[k].im, conjugate);
        }
        UNROLLED for (int k = 0; k < FILTER_ROWS; k++) shares[first + k] =
            (complex_lanes){-sums[k].re, sums[k].im};
    }

    moments m = {0};
    for (int64_t first = 0; first < job->ensemble; first += FILTER_ROWS) {
        complex_lanes y[FILTER_ROWS];
        UNROLLED for (int n = 0; n < FILTER_ROWS; n++) y[n] = x[first + n];
        for (int64_t k = 0; k < job->clutter; k++) {
            const doppler_complex *u = basis + first * columns + k;
            UNROLLED for (int n = 0; n < FILTER_ROWS; n++)
                add_product(&y[n], u[n * columns].re, u[n * columns].im, shares[k]);
        }
        UNROLLED for (int n = 0; n < FILTER_ROWS; n++) add_frame(&m, y[n]);
    }
    return m;
}

typedef struct filtering {
    const doppler_job *job;
    const doppler_complex *bases;
    int64_t tasks;       /* For each map. */
    complex_lanes *work; /* (threads, work_size): the shares, then (RUN_VECTORS, rows) of x. */
    int64_t work_size;
} filtering;

static void filter_run(const filtering *f, int64_t map, int64_t first, complex_lanes *work,
                       moments sums[RUN_VECTORS])
{
    const doppler_job *job = f->job;
    const int64_t rows = doppler_basis_rows(job) + 1; /* Odd, to spread over the cache's sets. */
    complex_lanes *x = work + doppler_basis_columns(job);
    float spare[2 * RUN_PIXELS];
    for (int64_t n = 0; n < job->ensemble; n++) {
        const float *run = run_of(job, map * job->stride + n, first, spare);
        for (int v = 0; v < RUN_VECTORS; v++)
            x[v * rows + n] = load_pixels(run + 2 * F64_LANES * v);
    }
    for (int v = 0; v < RUN_VECTORS; v++) {
        memset(x + v * rows + job->ensemble, 0, (size_t)(rows - job->ensemble) * sizeof *x);
        sums[v] = filter_vector(job, f->bases + map * doppler_basis_size(job), x + v * rows, work);
    }
}

static void sum_run(const doppler_job *job, int64_t map, int64_t first, moments sums[RUN_VECTORS])
{
    float spare[2 * RUN_PIXELS];
    memset(sums, 0, RUN_VECTORS * sizeof *sums);
    for (int64_t n = 0; n < job->ensemble; n++) {
        const float *run = run_of(job, map * job->stride + n, first, spare);
        for (int v = 0; v < RUN_VECTORS; v++)
            add_frame(&sums[v], load_pixels(run + 2 * F64_LANES * v));
    }
}

static void map_pixels(void *user, int64_t task, int64_t end, int thread)
{
    (void)end;
    const filtering *f = user;
    const doppler_job *job = f->job;
    const int64_t map = task / f->tasks, begin = task % f->tasks * FILTER_TASK_PIXELS;
    const int64_t last = pentad_min(begin + FILTER_TASK_PIXELS, job->pixels);
    for (int64_t first = begin; first < last; first += RUN_PIXELS) {
        moments sums[RUN_VECTORS];
        if (job->clutter > 0)
            filter_run(f, map, first, f->work + thread * f->work_size, sums);
        else
            sum_run(job, map, first, sums);
        for (int p = 0; p < RUN_PIXELS && first + p < last; p++) {
            const moments *m = &sums[p / F64_LANES];
            const int lane = p % F64_LANES;
            doppler_write(job, map * job->pixels + first + p, m->energy[lane],
                          (doppler_complex){m->lag.re[lane], m->lag.im[lane]});
        }
    }
}

static void filter(pentad_call *call, const doppler_job *job, const doppler_complex *bases)
{
    filtering f = {job, bases, .tasks = pentad_ceil_div(job->pixels, FILTER_TASK_PIXELS)};
    if (job->clutter > 0)
        f.work_size = doppler_basis_columns(job) + RUN_VECTORS * (doppler_basis_rows(job) + 1);
    f.work = pentad_call_scratch(call, call->ctx->threads * f.work_size, sizeof *f.work);
    if (call->status != PENTAD_OK) return;
    call->status = pentad_parallel_for_watched(call->ctx, job->maps * f.tasks, 1, map_pixels, &f);
}

const pentad_doppler_kernels PENTAD_FOR_THIS_ISA(pentad_doppler_kernels) = {correlate, filter};
