/* Doppler's reference: the definition, with Jacobi's rotations for the eigenvectors. */
#include <complex.h>
#include <float.h>

#include "beamform/doppler.h"
#include "core/parallel.h"

enum { SUM_BLOCK = 64, MOST_SWEEPS = 60, TASK_SAMPLES = 1 << 14 };

typedef struct ensemble {
    const doppler_job *job;
    int64_t n;
    double complex *gram;    /* (n, n), until it is diagonal. */
    double complex *vectors; /* (n, n): an eigenvector in each row, the largest first. */
    double complex *series;  /* (threads, n) */
    doppler_exact *pixels;
} ensemble;

static double complex sample(const ensemble *e, int64_t frame, int64_t pixel)
{
    const float *value = e->job->frames + 2 * (frame * e->job->pixels + pixel);
    return value[0] + I * (double)value[1];
}

static double energy_of(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

static void sum_gram_rows(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const ensemble *e = user;
    for (int64_t i = begin; i < end; i++)
        for (int64_t j = 0; j <= i; j++) {
            long double complex sum = 0;
            for (int64_t first = 0; first < e->job->pixels; first += SUM_BLOCK) {
                double complex block = 0;
                for (int64_t p = first; p < pentad_min(first + SUM_BLOCK, e->job->pixels); p++)
                    block += sample(e, i, p) * conj(sample(e, j, p));
                sum += block;
            }
            e->gram[i * e->n + j] = (double complex)sum;
            e->gram[j * e->n + i] = conj((double complex)sum);
        }
}

static double eigenvalue(const ensemble *e, int64_t k)
{
    return creal(e->gram[k * e->n + k]);
}

static void rotate_rows(double complex *p, double complex *q, int64_t n, double c, double complex s)
{
    for (int64_t k = 0; k < n; k++) {
        const double complex upper = p[k];
        p[k] = c * upper - s * q[k];
        q[k] = conj(s) * upper + c * q[k];
    }
}

/* Clears entry (p, q). */
static void rotate(const ensemble *e, int64_t p, int64_t q)
{
    const int64_t n = e->n;
    double complex *g = e->gram;
    const double size = cabs(g[p * n + q]), upper = eigenvalue(e, p), lower = eigenvalue(e, q);
    const double cotangent = (lower - upper) / (2 * size);
    const double t = copysign(1, cotangent) / (fabs(cotangent) + hypot(cotangent, 1));
    const double c = 1 / hypot(t, 1);
    const double complex s = t * c * g[p * n + q] / size;

    rotate_rows(g + p * n, g + q * n, n, c, s);
    rotate_rows(e->vectors + p * n, e->vectors + q * n, n, c, conj(s));
    for (int64_t k = 0; k < n; k++) {
        g[k * n + p] = conj(g[p * n + k]);
        g[k * n + q] = conj(g[q * n + k]);
    }
    g[p * n + p] = upper - t * size;
    g[q * n + q] = lower + t * size;
    g[p * n + q] = g[q * n + p] = 0;
}

static void swap(double complex *a, double complex *b)
{
    const double complex held = *a;
    *a = *b;
    *b = held;
}

static pentad_status diagonalise(pentad_context *ctx, const ensemble *e, double trace)
{
    const int64_t n = e->n;
    for (int64_t k = 0; k < n * n; k++) e->vectors[k] = k / n == k % n;
    const double negligible = DBL_EPSILON * trace / (double)(4 * n);
    bool has_moved = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && has_moved; sweep++) {
        has_moved = false;
        for (int64_t p = 0; p < n; p++)
            for (int64_t q = p + 1; q < n; q++)
                if (cabs(e->gram[p * n + q]) > negligible) rotate(e, p, q), has_moved = true;
        PENTAD_TRY(pentad_report_progress(ctx, (double)sweep / MOST_SWEEPS));
    }
    for (int64_t p = 0; p <= e->job->clutter; p++)
        for (int64_t q = p + 1; q < n; q++) {
            if (eigenvalue(e, q) <= eigenvalue(e, p)) continue;
            swap(&e->gram[p * n + p], &e->gram[q * n + q]);
            for (int64_t k = 0; k < n; k++) swap(&e->vectors[p * n + k], &e->vectors[q * n + k]);
        }
    return PENTAD_OK;
}

static pentad_status find_clutter(pentad_context *ctx, ensemble *e, double *doubt)
{
    const pentad_span whole = pentad_narrow_progress(ctx, 0, 0.5);
    const int64_t rows = TASK_SAMPLES / (e->n * e->job->pixels);
    pentad_status status = pentad_parallel_for_watched(ctx, e->n, rows, sum_gram_rows, e);
    ctx->progress_span = whole;
    PENTAD_TRY(status);
    double trace = 0;
    for (int64_t k = 0; k < e->n; k++) {
        if (!isfinite(eigenvalue(e, k)))
            return pentad_doppler_refuse_frame(e->job->first_frame + k);
        trace += eigenvalue(e, k);
    }
    pentad_narrow_progress(ctx, 0.5, 1);
    status = diagonalise(ctx, e, trace);
    ctx->progress_span = whole;
    PENTAD_TRY(status);

    /* Rounding turns the last vector dropped towards the first one kept, by error / gap. */
    const double dropped = eigenvalue(e, e->job->clutter - 1), error = 4 * DBL_EPSILON * trace;
    const double gap = dropped - eigenvalue(e, e->job->clutter);
    *doubt = gap > error ? dropped * error / gap : dropped;
    return PENTAD_OK;
}

static void filter_pixels(void *user, int64_t begin, int64_t end, int thread)
{
    const ensemble *e = user;
    double complex *y = e->series + thread * e->n;
    for (int64_t pixel = begin; pixel < end; pixel++) {
        long double unfiltered = 0, energy = 0;
        long double complex lag = 0;
        for (int64_t i = 0; i < e->n; i++) {
            y[i] = sample(e, i, pixel);
            unfiltered += energy_of(y[i]);
        }
        for (int64_t k = 0; k < e->job->clutter; k++) {
            const double complex *u = e->vectors + k * e->n;
            double complex share = 0;
            for (int64_t i = 0; i < e->n; i++) share += conj(u[i]) * y[i];
            for (int64_t i = 0; i < e->n; i++) y[i] -= share * u[i];
        }
        for (int64_t i = 0; i < e->n; i++) energy += energy_of(y[i]);
        for (int64_t i = 1; i < e->n; i++) lag += y[i] * conj(y[i - 1]);
        e->pixels[pixel] = (doppler_exact){
            (double)energy, {(double)creall(lag), (double)cimagl(lag)}, (double)unfiltered};
    }
}

double pentad_doppler_reference(pentad_call *call, const doppler_job *job, doppler_exact *pixels)
{
    ensemble e = {.job = job, .n = job->ensemble, .pixels = pixels};
    double doubt = 0;
    e.series = pentad_call_scratch(call, call->ctx->threads * e.n, sizeof *e.series);
    if (job->clutter > 0) {
        e.gram = pentad_call_scratch(call, e.n * e.n, sizeof *e.gram);
        e.vectors = pentad_call_scratch(call, e.n * e.n, sizeof *e.vectors);
        if (call->status == PENTAD_OK) call->status = find_clutter(call->ctx, &e, &doubt);
    }
    if (call->status == PENTAD_OK)
        pentad_parallel_for(call->ctx, job->pixels, TASK_SAMPLES / e.n, filter_pixels, &e);
    return doubt;
}

static void filter(pentad_call *call, const doppler_job *job, const doppler_complex *bases)
{
    (void)bases;
    doppler_exact *exact = pentad_call_scratch(call, job->pixels, sizeof *exact);
    pentad_doppler_reference(call, job, exact);
    for (int64_t p = 0; p < job->pixels && call->status == PENTAD_OK; p++)
        doppler_write(job, p, exact[p].energy, exact[p].lag);
}

const pentad_doppler_kernels pentad_doppler_kernels_reference = {.filter = filter};
