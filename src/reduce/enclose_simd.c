/*
 * The CPU's first pass: head + low <= the sum <= head + high.
 *
 * Work:     a thread takes a tile. Each lane adds its products to an anchor 1.5 2^e, far larger
 *           than they are. While the lane stays within [2^e, 2^(e+1)), the step that it took is an
 *           exact difference, and one fused operation gives what was left over.
 * Limit:    memory. A product costs six operations and a check, or two without an anchor.
 * Edges:    the anchor is a guess from the tile's start. If a lane strays, the tile is measured
 *           and summed again. Zeros pad the end.
 * Rounding: upward throughout a tile, so the lower bound is kept as an upper bound of its negation.
 *           Only exact values are ever negated there.
 */
#include <fenv.h>
#include <float.h>

#include "core/parallel.h"
#include "reduce/cpu.h"

enum {
    TILE = 1 << 14, /* Components. */
    CHAINS = 4,     /* Independent sums, to cover the latency of an addition. */
    STEP = CHAINS * F64_LANES,
    SAMPLE = 128,  /* Components that the guess looks at. */
    HEADROOM = 14, /* Bits from the largest product up to the anchor: enough for a lane's share. */
    FRACTION_BITS = 52
};

/* The anchor is never chosen for less, which keeps its last place clear of slow subnormals. */
#define LEAST_SCALE 0x1p-960

/* What the lanes add. The cross products are those of x with y's pairs swapped. */
typedef enum lane_terms { VALUES, PRODUCTS, PRODUCTS_AND_CROSS } lane_terms;

/* float32 that is summed for a float32 result has bits to spare, and needs no anchor. */
typedef enum lane_method { FLOAT32_PLAIN, FLOAT32_ANCHORED, FLOAT64_ANCHORED } lane_method;

typedef struct tile {
    const void *x, *y;
    int64_t begin, end; /* Components. */
} tile;

typedef struct chain {
    vf64 anchored, high, negated_low;
} chain;

typedef struct lanes {
    chain chains[CHAINS]; /* With cross products, those are in the odd chains. */
    vi64 changed_bits;    /* Of any anchored sum, at any time. */
} lanes;

/* `count` components from `first`, and zeros in the other lanes. */
PENTAD_INLINE vf64 load(const void *data, int64_t first, int64_t count, lane_method method)
{
    const bool is_single = method != FLOAT64_ANCHORED;
    if (count >= F64_LANES)
        return is_single ? vf64_load_floats((const float *)data + first)
                         : vf64_load((const double *)data + first);
    vf64 padded = {0};
    for (int k = 0; k < count; k++)
        padded[k] =
            is_single ? ((const float *)data)[first + k] : ((const double *)data)[first + k];
    return padded;
}

PENTAD_INLINE void prefetch_step(const void *data, int64_t first, lane_method method)
{
    const size_t size = method == FLOAT64_ANCHORED ? sizeof(double) : sizeof(float);
    for (size_t line = 0; line < STEP * size; line += CACHE_LINE)
        prefetch_ahead((const char *)data + (size_t)first * size + line);
}

PENTAD_INLINE vf64 swap_pairs(vf64 v)
{
    vf64 swapped = v;
    for (int k = 0; k < F64_LANES; k++) swapped[k] = v[k ^ 1];
    return swapped;
}

/* Without a fused multiply-add this needs a b to be exact, as it is for float32 and for sums. */
PENTAD_INLINE void add_product(chain *c, vf64 a, vf64 b, lane_method method, vi64 *changed_bits)
{
    if (method == FLOAT32_PLAIN) {
        c->high = vf64_madd(a, b, c->high);
        c->negated_low = vf64_madd(-a, b, c->negated_low);
        return;
    }
    const vf64 moved = vf64_madd(a, b, c->anchored);
    const vf64 step = moved - c->anchored;
    *changed_bits |= (vi64)moved ^ (vi64)c->anchored;
    c->anchored = moved;
    c->high += vf64_madd(a, b, -step);
    c->negated_low += vf64_madd(-a, b, step);
}

/* Adds one vector of the tile, on the chains whose turn it is. */
PENTAD_INLINE void add_vector(lanes *all, int turn, tile t, int64_t first, int64_t count,
                              lane_terms kind, lane_method method)
{
    const vf64 a = load(t.x, first, count, method);
    const vf64 b = kind == VALUES ? vf64_splat(1) : load(t.y, first, count, method);
    chain *c = &all->chains[kind == PRODUCTS_AND_CROSS ? 2 * turn % CHAINS : turn];
    add_product(c, a, b, method, &all->changed_bits);
    if (kind == PRODUCTS_AND_CROSS)
        add_product(c + 1, a, swap_pairs(b), method, &all->changed_bits);
}

PENTAD_INLINE lanes add_tile_as(tile t, double anchor, lane_terms kind, lane_method method)
{
    const chain start = {.anchored = vf64_splat(anchor)};
    lanes all = {.chains = {start, start, start, start}};
    int64_t first = t.begin;
    for (; first + STEP <= t.end; first += STEP) {
        prefetch_step(t.x, first, method);
        if (t.y != t.x) prefetch_step(t.y, first, method);
#pragma GCC unroll 4
        for (int k = 0; k < CHAINS; k++)
            add_vector(&all, k, t, first + (int64_t)k * F64_LANES, F64_LANES, kind, method);
    }
    for (; first < t.end; first += F64_LANES)
        add_vector(&all, 0, t, first, t.end - first, kind, method);
    return all;
}

PENTAD_INLINE lanes add_tile_by(tile t, double anchor, lane_terms kind, lane_method method)
{
    if (kind == VALUES) return add_tile_as(t, anchor, VALUES, method);
    if (kind == PRODUCTS) return add_tile_as(t, anchor, PRODUCTS, method);
    return add_tile_as(t, anchor, PRODUCTS_AND_CROSS, method);
}

/* Picks the loop that was compiled for this kind and method. */
static lanes add_tile(tile t, double anchor, lane_terms kind, lane_method method)
{
    if (method == FLOAT32_PLAIN) return add_tile_by(t, anchor, kind, FLOAT32_PLAIN);
    if (method == FLOAT32_ANCHORED) return add_tile_by(t, anchor, kind, FLOAT32_ANCHORED);
    return add_tile_by(t, anchor, kind, FLOAT64_ANCHORED);
}

/* An anchor for the products up to component `end`. It is infinite if they are too large. */
static double choose_anchor(tile t, int64_t end, lane_terms kind, lane_method method)
{
    if (method == FLOAT32_PLAIN) return 1.5;
    vf64 largest = vf64_splat(LEAST_SCALE);
    for (int64_t first = t.begin; first < end; first += F64_LANES) {
        const vf64 a = load(t.x, first, end - first, method);
        const vf64 b = kind == VALUES ? vf64_splat(1) : load(t.y, first, end - first, method);
        const vf64 cross = kind == PRODUCTS_AND_CROSS ? a * swap_pairs(b) : a * b;
        largest = vf64_max(vf64_max(vf64_abs(a * b), vf64_abs(cross)), largest);
    }
    const vf64 powers = (vf64)((vu64)largest >> FRACTION_BITS << FRACTION_BITS);
    double power = 0;
    for (int k = 0; k < F64_LANES; k++) power = powers[k] > power ? powers[k] : power;
    return power * (3 << HEADROOM);
}

static bool kept_its_anchor(const lanes *all)
{
    return !vi32_any((vi32)((vu64)all->changed_bits >> FRACTION_BITS != 0));
}

/* One of a form's sums: lanes of every `chain_step`-th chain, with these signs if even and odd. */
typedef struct lane_choice {
    int first_chain, chain_step;
    int signs[2];
} lane_choice;

static const lane_choice CHOICES[][2] = {
    [FORM_VALUES] = {{0, 1, {1, 0}}, {0, 1, {0, 1}}},
    [FORM_SQUARES] = {{0, 1, {1, 0}}, {0, 1, {0, 1}}},
    [FORM_PRODUCTS] = {{0, 1, {1, 0}}, {0, 1, {0, 1}}},
    [FORM_COMPLEX_SQUARES] = {{0, 2, {1, -1}}, {1, 2, {1, 1}}},
    [FORM_COMPLEX_PRODUCTS] = {{0, 2, {1, -1}}, {1, 2, {1, 1}}},
    [FORM_CONJUGATE_PRODUCTS] = {{0, 2, {1, 1}}, {1, 2, {1, -1}}}};

/* Within one binade, encodings differ by whole units of the last place, which add exactly. */
static enclosure gather_lanes(const lanes *all, double anchor, const lane_choice *choice)
{
    int64_t units = 0;
    double high = 0;
    double negated_low = 0;
    for (int k = choice->first_chain; k < CHAINS; k += choice->chain_step) {
        const chain *c = &all->chains[k];
        for (int lane = 0; lane < F64_LANES; lane++) {
            const int sign = choice->signs[lane % 2];
            if (sign == 0) continue;
            units += sign * (int64_t)(double_bits(c->anchored[lane]) - double_bits(anchor));
            high += sign > 0 ? c->high[lane] : c->negated_low[lane];
            negated_low += sign > 0 ? c->negated_low[lane] : c->high[lane];
        }
    }
    const double unit = anchor / 1.5 * DBL_EPSILON;
    const int64_t spare = units % STEP; /* The rest fits a double. */
    return (enclosure){(double)(units - spare) * unit, -(negated_low + (double)-spare * unit),
                       high + (double)spare * unit};
}

/* Not inlined, so that none of its arithmetic can move across a change of rounding mode. */
__attribute__((noinline)) static void enclose_tile(tile t, enclosure_form form, lane_method method,
                                                   enclosure sums[2])
{
    const lane_terms kind = form == FORM_VALUES                             ? VALUES
                            : form == FORM_SQUARES || form == FORM_PRODUCTS ? PRODUCTS
                                                                            : PRODUCTS_AND_CROSS;
    const int64_t measured_ends[] = {pentad_min(t.begin + SAMPLE, t.end), t.end};
    for (size_t attempt = 0; attempt < PENTAD_LENGTH(measured_ends); attempt++) {
        const double anchor = choose_anchor(t, measured_ends[attempt], kind, method);
        const lanes all = add_tile(t, anchor, kind, method);
        if (!isfinite(anchor) || !kept_its_anchor(&all)) continue;
        sums[0] = gather_lanes(&all, anchor, &CHOICES[form][0]);
        sums[1] = gather_lanes(&all, anchor, &CHOICES[form][1]);
        return;
    }
    sums[0] = sums[1] = (enclosure){NAN, NAN, NAN};
}

/*
 * Compilers assume one rounding mode, so barriers keep the writing and reading of `sums` on their
 * own sides of the change. On x86 fesetround() would also set the x87 unit, which nothing restores.
 */
static void set_rounding_upward(bool is_upward, const enclosure *sums)
{
    __asm__ volatile("" : : "r"(sums) : "memory");
#ifdef __x86_64__
    _MM_SET_ROUNDING_MODE(is_upward ? _MM_ROUND_UP : _MM_ROUND_NEAREST);
#else
    fesetround(is_upward ? FE_UPWARD : FE_TONEAREST);
#endif
    __asm__ volatile("" : : "r"(sums) : "memory");
}

typedef struct task {
    const reduce_terms *terms;
    lane_method method;
    thread_sums *threads;
} task;

static void enclose_range(void *user, int64_t begin, int64_t end, int thread)
{
    const task *t = user;
    enclosure *bounds = t->threads[thread].bounds;
    if (!isfinite(bounds[0].high)) return; /* The exact pass is needed, whatever follows. */

    enclosure sums[2] = {{0}};
    set_rounding_upward(true, sums);
    enclose_tile((tile){t->terms->x, t->terms->y, begin, end}, enclosure_form_of(t->terms),
                 t->method, sums);
    set_rounding_upward(false, sums);
    enclosure_merge(&bounds[0], sums[0]);
    enclosure_merge(&bounds[1], sums[1]);
}

pentad_status PENTAD_FOR_THIS_ISA(pentad_reduce_enclose)(pentad_context *ctx,
                                                         const reduce_terms *terms, reduce_job *job)
{
    const bool is_double = pentad_component_type(terms->x_type) == PENTAD_FLOAT64;
    if (is_double && terms->operation != PENTAD_REDUCE_SUM && !VECTOR_HAS_FMA) return PENTAD_OK;

    const lane_method float32_method = job->output.is_single ? FLOAT32_PLAIN : FLOAT32_ANCHORED;
    task t = {terms, is_double ? FLOAT64_ANCHORED : float32_method, job->work};
    for (int thread = 0; terms->is_first && thread < ctx->threads; thread++)
        memset(t.threads[thread].bounds, 0, sizeof t.threads[thread].bounds);
    pentad_parallel_for(ctx, terms->count * reduce_parts(terms->x_type), TILE, enclose_range, &t);
    if (!terms->is_last) return PENTAD_OK;

    enclosure *sums = t.threads[0].bounds;
    for (int thread = 1; thread < ctx->threads; thread++) {
        enclosure_merge(&sums[0], t.threads[thread].bounds[0]);
        enclosure_merge(&sums[1], t.threads[thread].bounds[1]);
    }
    job->is_settled = enclosure_settle(sums[0], sums[1], enclosure_is_real(terms), job->output);
    return PENTAD_OK;
}
