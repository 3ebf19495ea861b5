/*
 * The leading eigenvectors of each ensemble's Gram matrix, an ensemble to a thread.
 *
 * Householder's reflections make the matrix tridiagonal. Bisection finds just the eigenvalues that
 * are wanted, inverse iteration finds their vectors, and the reflections carry those back. The
 * matrix is scaled to a trace of 1 first, so every tolerance here is absolute.
 */
#include <float.h>

#include "beamform/doppler.h"
#include "core/parallel.h"
#include "core/random.h"
#include "core/simd.h"

enum { BISECTIONS = 57, ITERATIONS = 3, SEED = 1 };

static const double negligible_square = 1e-100;

/* Complex values, with zeros from their end up to a whole vector. */
typedef struct planes {
    double *re, *im;
} planes;

typedef struct problem {
    int64_t n, pitch;
    double *rows;    /* (n, 2, pitch): what lies left of the diagonal, and later the reflections. */
    double *vectors; /* (clutter, pitch): of the tridiagonal matrix. */
    double *diagonal, *beside; /* beside[i] joins i - 1 and i. It is 0 at 0 and at n. */
    double *values, *factors;  /* (pitch) and (3, pitch). */
    planes phases;             /* Those that make `beside` real. */
    planes work;
} problem;

static int64_t pitch_of(const doppler_job *job)
{
    return pentad_round_up(job->ensemble + 2, CACHE_LINE / sizeof(double));
}

static int64_t doubles_in_problem(const doppler_job *job)
{
    return (2 * job->ensemble + job->clutter + 10) * pitch_of(job);
}

static problem problem_in(double *memory, const doppler_job *job)
{
    const int64_t pitch = pitch_of(job);
    memset(memory, 0, (size_t)doubles_in_problem(job) * sizeof *memory);
    return (problem){.n = job->ensemble,
                     .pitch = pitch,
                     .diagonal = memory,
                     .beside = memory + pitch,
                     .values = memory + 2 * pitch,
                     .factors = memory + 3 * pitch,
                     .phases = {memory + 6 * pitch, memory + 7 * pitch},
                     .work = {memory + 8 * pitch, memory + 9 * pitch},
                     .vectors = memory + 10 * pitch,
                     .rows = memory + (10 + job->clutter) * pitch};
}

static planes row_of(const problem *p, int64_t i)
{
    return (planes){p->rows + 2 * i * p->pitch, p->rows + (2 * i + 1) * p->pitch};
}

static void load_matrix(const problem *p, const doppler_job *job, const doppler_complex *band,
                        int64_t map)
{
    double trace = 0;
    for (int64_t i = 0; i < p->n; i++) trace += band[doppler_band_place(job, map, i, i)].re;
    const double scale = trace > 0 ? 1 / trace : 0;
    for (int64_t i = 0; i < p->n; i++) {
        const doppler_complex *lags = band + doppler_band_place(job, map, i, i);
        const planes row = row_of(p, i);
        p->diagonal[i] = scale * lags[0].re;
        for (int64_t j = 0; j < i; j++) {
            row.re[j] = scale * lags[i - j].re;
            row.im[j] = scale * lags[i - j].im;
        }
    }
}

/* ---- Vectors ---- */

static double dot(const double *a, const double *b, int64_t count)
{
    vf64 sum = {0};
    for (int64_t k = 0; k < count; k += F64_LANES)
        sum = vf64_madd(vf64_load(a + k), vf64_load(b + k), sum);
    return vf64_sum(sum);
}

/* to += x a + y b, in one vector. */
PENTAD_INLINE void add_two(double *to, double x, vf64 a, double y, vf64 b)
{
    vf64_store(to, vf64_madd(vf64_splat(x), a, vf64_madd(vf64_splat(y), b, vf64_load(to))));
}

/* to += factor from */
static void add_multiple(planes to, doppler_complex factor, planes from, int64_t count)
{
    for (int64_t k = 0; k < count; k += F64_LANES) {
        const vf64 re = vf64_load(from.re + k), im = vf64_load(from.im + k);
        add_two(to.re + k, factor.re, re, -factor.im, im);
        add_two(to.im + k, factor.re, im, factor.im, re);
    }
}

/* ---- To tridiagonal form, from the last row up ---- */

/* Turns row m into the v for which I - v v^H clears column m above its last entry. */
static void make_reflection(const problem *p, int64_t m)
{
    const planes v = row_of(p, m);
    const double square = dot(v.re, v.re, m) + dot(v.im, v.im, m);
    const double norm = square > negligible_square ? sqrt(square) : 0;
    const double last = hypot(v.re[m - 1], v.im[m - 1]);
    const bool has_phase = last > negligible_square;
    const double cosine = has_phase ? v.re[m - 1] / last : 1;
    const double sine = has_phase ? v.im[m - 1] / last : 0;
    p->beside[m] = norm;
    p->phases.re[m] = -cosine;
    p->phases.im[m] = -sine;

    v.re[m - 1] += norm * cosine;
    v.im[m - 1] += norm * sine;
    const double scale = norm > 0 ? 1 / sqrt(norm * (norm + last)) : 0;
    for (int64_t k = 0; k < m; k++) {
        v.re[k] *= scale;
        v.im[k] *= -scale;
    }
}

/* w = A v over the first m rows, each of which also serves as its column. */
static void multiply(const problem *p, int64_t m, planes v, planes w)
{
    memset(w.re, 0, (size_t)p->pitch * sizeof *w.re);
    memset(w.im, 0, (size_t)p->pitch * sizeof *w.im);
    for (int64_t i = m - 1; i >= 0; i--) {
        const planes row = row_of(p, i);
        const double x = v.re[i], y = v.im[i];
        vf64 re_re = {0}, re_im = {0}, im_re = {0}, im_im = {0};
        for (int64_t k = 0; k < i; k += F64_LANES) {
            const vf64 re = vf64_load(row.re + k), im = vf64_load(row.im + k);
            re_re = vf64_madd(re, vf64_load(v.re + k), re_re);
            re_im = vf64_madd(re, vf64_load(v.im + k), re_im);
            im_re = vf64_madd(im, vf64_load(v.re + k), im_re);
            im_im = vf64_madd(im, vf64_load(v.im + k), im_im);
            add_two(w.re + k, x, re, y, im);
            add_two(w.im + k, y, re, -x, im);
        }
        p->factors[i] = vf64_sum(re_re - im_im) + p->diagonal[i] * x;
        p->factors[p->pitch + i] = vf64_sum(re_im + im_re) + p->diagonal[i] * y;
    }
    for (int64_t i = 0; i < m; i++) {
        w.re[i] += p->factors[i];
        w.im[i] += p->factors[p->pitch + i];
    }
}

/* A -= v w^H + w v^H over the first m rows. */
static void update(const problem *p, int64_t m, planes v, planes w)
{
    for (int64_t i = 0; i < m; i++) {
        const planes row = row_of(p, i);
        const vf64 vx = vf64_splat(v.re[i]), vy = vf64_splat(v.im[i]);
        const vf64 wx = vf64_splat(w.re[i]), wy = vf64_splat(w.im[i]);
        for (int64_t k = 0; k < i; k += F64_LANES) {
            const vf64 vr = vf64_load(v.re + k), vi = vf64_load(v.im + k);
            const vf64 wr = vf64_load(w.re + k), wi = vf64_load(w.im + k);
            const vf64 re = vf64_madd(vx, wr, vf64_madd(vy, wi, vf64_madd(wx, vr, wy * vi)));
            const vf64 im = vf64_madd(vy, wr, vf64_madd(-vx, wi, vf64_madd(wy, vr, -wx * vi)));
            const vi64 is_left = vi64_lane_numbers() < i - k;
            vf64_store(row.re + k, vf64_select(is_left, vf64_load(row.re + k) - re, (vf64){0}));
            vf64_store(row.im + k, vf64_select(is_left, vf64_load(row.im + k) - im, (vf64){0}));
        }
        p->diagonal[i] -= 2 * (v.re[i] * w.re[i] + v.im[i] * w.im[i]);
    }
}

static void tridiagonalise(const problem *p)
{
    for (int64_t m = p->n - 1; m > 0; m--) {
        const planes v = row_of(p, m), w = p->work;
        make_reflection(p, m);
        multiply(p, m, v, w);
        const double along = dot(v.re, w.re, m) + dot(v.im, w.im, m);
        add_multiple(w, (doppler_complex){-along / 2, 0}, v, m);
        update(p, m, v, w);
    }

    /* Each phase so far is that of one entry beside the diagonal. */
    double *re = p->phases.re, *im = p->phases.im;
    re[0] = 1;
    for (int64_t m = 1; m < p->n; m++) {
        const double x = re[m - 1] * re[m] - im[m - 1] * im[m];
        const double y = re[m - 1] * im[m] + im[m - 1] * re[m];
        re[m] = x / hypot(x, y);
        im[m] = y / hypot(x, y);
    }
}

/* ---- The tridiagonal matrix ---- */

/* A lane finds one eigenvalue. As many lie under a shift as there are negative pivots. */
static void find_values(const problem *p, int64_t wanted)
{
    for (int64_t first = 0; first < wanted; first += F64_LANES) {
        const vi64 rank = p->n - 1 - first - vi64_lane_numbers();
        vf64 shift = vf64_splat(0.5);
        for (int halving = 1; halving <= BISECTIONS; halving++) {
            vf64 pivot = vf64_splat(1);
            vi64 under = {0};
            for (int64_t i = 0; i < p->n; i++) {
                const double square = p->beside[i] * p->beside[i] + negligible_square;
                pivot = p->diagonal[i] - shift - square / pivot;
                under -= pivot < 0;
            }
            const vf64 step = vf64_splat(ldexp(1, -halving));
            shift += vf64_select(under > rank, -step, step);
        }
        vf64_store(p->values + first, shift);
    }
}

/* z = (T - shift)^-1 z, by elimination with row exchanges. A pivot is never quite 0. */
static void solve(const problem *p, double shift, double *z)
{
    double *inverse = p->factors, *second = inverse + p->pitch, *third = second + p->pitch;
    double lead = p->diagonal[0] - shift, next = p->beside[1];
    for (int64_t i = 0; i < p->n; i++) {
        const double below = p->beside[i + 1], middle = p->diagonal[i + 1] - shift;
        const double far = p->beside[i + 2], upper = z[i], lower = z[i + 1];
        lead = copysign(fmax(fabs(lead), DBL_EPSILON / 16), lead);
        const bool exchanges = below > fabs(lead);
        inverse[i] = 1 / (exchanges ? below : lead);
        second[i] = exchanges ? middle : next;
        third[i] = exchanges ? far : 0;
        z[i] = exchanges ? lower : upper;

        const double factor = (exchanges ? lead : below) * inverse[i];
        lead = (exchanges ? next : middle) - factor * second[i];
        next = (exchanges ? 0 : far) - factor * third[i];
        z[i + 1] = (exchanges ? upper : lower) - factor * z[i];
    }
    for (int64_t i = p->n - 1; i >= 0; i--)
        z[i] = (z[i] - second[i] * z[i + 1] - third[i] * z[i + 2]) * inverse[i];
}

/* Keeping each vector square to the earlier ones is what separates equal eigenvalues. */
static void find_vector(const problem *p, int64_t k)
{
    double *z = p->vectors + k * p->pitch;
    for (int64_t i = 0; i < p->n; i++)
        z[i] = pentad_random_uniform(SEED, (uint64_t)(k * p->n + i)) - 0.5;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        solve(p, p->values[k], z);
        for (int pass = 0; pass < 2; pass++)
            for (const double *u = p->vectors; u < z; u += p->pitch) {
                const double along = dot(u, z, p->n);
                for (int64_t i = 0; i < p->n; i += F64_LANES)
                    vf64_store(z + i, vf64_load(z + i) - along * vf64_load(u + i));
            }
        const double scale = 1 / sqrt(dot(z, z, p->n));
        for (int64_t i = 0; i < p->n; i++) z[i] *= scale;
    }
}

/* Leaves eigenvector k of the Gram matrix in `work`. */
static void reflect_back(const problem *p, int64_t k)
{
    const planes u = p->work;
    for (int64_t i = 0; i < p->pitch; i++) {
        u.re[i] = p->phases.re[i] * p->vectors[k * p->pitch + i];
        u.im[i] = p->phases.im[i] * p->vectors[k * p->pitch + i];
    }
    for (int64_t m = 1; m < p->n; m++) {
        const planes v = row_of(p, m);
        const doppler_complex away = {-dot(v.re, u.re, m) - dot(v.im, u.im, m),
                                      dot(v.im, u.re, m) - dot(v.re, u.im, m)};
        add_multiple(u, away, v, m);
    }
}

/* ---- The ensembles ---- */

typedef struct search {
    const doppler_job *job;
    const doppler_complex *band;
    doppler_complex *bases;
    double *memory;
    bool is_by_thread; /* It has room for each thread's problem, or else for each map's. */
} search;

static void find_basis(void *user, int64_t map, int64_t end, int thread)
{
    (void)end;
    const search *s = user;
    const doppler_job *job = s->job;
    const int64_t place = s->is_by_thread ? thread : map;
    const problem p = problem_in(s->memory + place * doubles_in_problem(job), job);
    load_matrix(&p, job, s->band, map);
    tridiagonalise(&p);
    find_values(&p, job->clutter);

    doppler_complex *basis = s->bases + map * doppler_basis_size(job);
    memset(basis, 0, (size_t)doppler_basis_size(job) * sizeof *basis);
    for (int64_t k = 0; k < job->clutter; k++) {
        find_vector(&p, k);
        reflect_back(&p, k);
        for (int64_t i = 0; i < p.n; i++)
            basis[i * doppler_basis_columns(job) + k] =
                (doppler_complex){p.work.re[i], p.work.im[i]};
    }
}

static void find(pentad_call *call, const doppler_job *job, const doppler_complex *band,
                 doppler_complex *bases)
{
    const int64_t places = pentad_min(job->maps, call->ctx->threads);
    search s = {job, band, bases, .is_by_thread = places < job->maps};
    s.memory =
        pentad_call_scratch_in(call, PENTAD_HOST, places * doubles_in_problem(job), sizeof(double));
    if (call->status == PENTAD_OK)
        call->status = pentad_parallel_for_watched(call->ctx, job->maps, 1, find_basis, &s);
}

const pentad_clutter_kernels PENTAD_FOR_THIS_ISA(pentad_clutter_kernels) = {find};
