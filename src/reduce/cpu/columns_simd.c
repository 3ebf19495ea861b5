/*
 * head - reach <= the sum of a column <= head + tail
 *
 * Work:     a panel of a few vectors takes a batch of rows at a time. Each column's terms are added
 *           to an anchor 1.5 2^e, far larger than any of them. The total then stays in
 *           [2^e, 2^(e+1)), so each step is an exact difference, and one fused operation gives what
 *           was left over. A batch joins the sum so far on a second anchor. float32 terms have bits
 *           to spare for a float32 result, so a batch of those is summed plainly, up and down.
 * Limit:    memory. A product costs six operations and a check, or two in a plain batch.
 * Edges:    a term too large for an anchor makes the reach a NaN. The head is a NaN only after a
 *           term that is one.
 * Rounding: upward throughout, which is why the lower bound is kept negated. Only exact values are
 *           ever negated here.
 */
#include <fenv.h>

#include "reduce/cpu/columns.h"

/* The least keeps an anchor's last place clear of slow subnormals. No sum of heads overflows. */
#define LEAST_SCALE 0x1p-960
#define MOST_SCALE 0x1p950

/* Over the power of two below the largest term: of a batch, and of the three in a merge. */
#define BATCH_ANCHOR 768
#define MERGE_ANCHOR 24

enum {
    LONGEST_BATCH = 32,
    LONG_ROW_BYTES = 512,
    ROW_LEAD_BYTES = 1024,
    LEAST_FLUSHED = 64, /* Shorter sums are often ties, which need bounds without slack. */
    SHEETS_FLUSHED = 32
};

typedef enum method { PLAIN_FLOAT32, ANCHORED_FLOAT32, ANCHORED_FLOAT64 } method;

/* total - reach <= a sum <= total + tail. While a batch runs, the total includes its anchor. */
typedef struct anchored {
    vf64 total, tail, reach;
} anchored;

PENTAD_INLINE anchored load_bounds(const columns *c, int sum, int column)
{
    const ball stored = load_balls(c, sum, column);
    return (anchored){stored.head, stored.tail, stored.radius};
}

PENTAD_INLINE void store_bounds(columns *c, int sum, int column, anchored s)
{
    store_balls(c, sum, column, (ball){s.total, s.tail, s.reach});
}

PENTAD_INLINE void add_term(anchored *s, factors f, bool is_value)
{
    const vf64 moved = is_value ? s->total + f.a : vf64_madd(f.a, f.b, s->total);
    const vf64 step = moved - s->total;
    s->total = moved;
    s->tail += is_value ? f.a - step : vf64_madd(f.a, f.b, -step);
    s->reach += is_value ? step - f.a : vf64_madd(-f.a, f.b, step);
}

PENTAD_INLINE vf64 anchor_for(vf64 scale, double ratio)
{
    return (vf64)((vu64)scale >> FRACTION_BITS << FRACTION_BITS) * ratio;
}

/* Adds a batch, whose largest term or total is `scale`, to one sum of a vector of columns. */
PENTAD_INLINE void merge_batch(anchored batch, vf64 scale, columns *c, int sum, int column)
{
    const vi64 is_too_large = scale >= MOST_SCALE;
    if (__builtin_expect(vi32_any((vi32)is_too_large), false))
        batch = (anchored){vf64_select(is_too_large, vf64_splat(0), batch.total),
                           vf64_select(is_too_large, vf64_splat(0), batch.tail),
                           vf64_select(is_too_large, vf64_splat(NAN), batch.reach)};
    if (c->is_empty) {
        store_bounds(c, sum, column, batch);
        return;
    }
    const anchored before = load_bounds(c, sum, column);
    scale = vf64_max_magnitude(batch.total, vf64_splat(LEAST_SCALE));
    scale = vf64_max_magnitude(before.total, vf64_max_magnitude(before.tail, scale));
    const vf64 anchor = anchor_for(scale, MERGE_ANCHOR);

    /* The tail goes in as well, or it would grow with the number of batches. */
    anchored s = {anchor + before.tail, before.tail, before.reach};
    const vf64 step = s.total - anchor;
    s.tail -= step;
    s.reach += step;
    add_term(&s, (factors){before.total, vf64_splat(1)}, true);
    add_term(&s, (factors){batch.total, vf64_splat(1)}, true);
    store_bounds(c, sum, column,
                 (anchored){s.total - anchor, s.tail + batch.tail, s.reach + batch.reach});
}

/* What to prefetch while the rows of a panel are read. */
typedef struct lookahead {
    const char *first;
    int64_t step; /* Bytes for each row. */
} lookahead;

/* Some rows of some vectors of columns. Its chain k is sum k % sums of vector k / sums. */
typedef struct panel {
    sheet rows;
    lookahead x_ahead, y_ahead;
    int column, vectors;
    reduce_form form;
} panel;

/* Numbers them `k`. */
#define FOR_EACH_CHAIN(p) UNROLLED for (int k = 0; k < (p)->vectors * column_sums((p)->form); k++)

PENTAD_INLINE int component_size(const sheet *s)
{
    return s->is_single ? sizeof(float) : sizeof(double);
}

PENTAD_INLINE int sum_of(const panel *p, int chain)
{
    return chain % column_sums(p->form);
}

PENTAD_INLINE int column_at(const panel *p, int chain)
{
    return p->column + chain / column_sums(p->form) * F64_LANES;
}

PENTAD_INLINE factors factors_at(const panel *p, int64_t row, int chain)
{
    return sheet_factors(&p->rows, p->rows.is_single, p->form, sum_of(p, chain), row,
                         column_at(p, chain));
}

/* The processor's own prefetching falls behind a loop that has much to do. */
PENTAD_INLINE void prefetch_row(const panel *p, int64_t row)
{
    const int bytes = p->vectors * F64_LANES * component_size(&p->rows);
    UNROLLED for (int at = 0; at < bytes; at += CACHE_LINE)
    {
        __builtin_prefetch(p->x_ahead.first + row * p->x_ahead.step + at);
        if (p->form >= FORM_PRODUCTS)
            __builtin_prefetch(p->y_ahead.first + row * p->y_ahead.step + at);
    }
}

PENTAD_INLINE double *scale_of(columns *c, const panel *p, int chain)
{
    return c->sums[sum_of(p, chain)].scale + column_at(p, chain);
}

/* Raises each column's scale to its largest term here. */
PENTAD_INLINE void measure_terms(const panel *p, columns *c)
{
    vf64 scales[CHAINS];
    FOR_EACH_CHAIN (p)
        scales[k] = c->is_empty ? vf64_splat(LEAST_SCALE) : vf64_load(scale_of(c, p, k));
    for (int64_t row = 0; row < p->rows.rows; row++) {
        FOR_EACH_CHAIN (p) {
            const factors f = factors_at(p, row, k);
            scales[k] =
                vf64_max_magnitude(sums_values(p->form, sum_of(p, k)) ? f.a : f.a * f.b, scales[k]);
        }
    }
    FOR_EACH_CHAIN (p) vf64_store(scale_of(c, p, k), scales[k]);
}

/* The scales so far nearly always serve. If a total strays, the batch is measured and done again.
 */
PENTAD_INLINE void add_anchored(const panel *p, columns *c)
{
    anchored sums[CHAINS];
    for (bool measures = c->is_empty;; measures = true) {
        if (measures) measure_terms(p, c);
        FOR_EACH_CHAIN (p)
            sums[k] = (anchored){.total = anchor_for(vf64_load(scale_of(c, p, k)), BATCH_ANCHOR)};
        vu64 changed_bits = {0};
        for (int64_t row = 0; row < p->rows.rows; row++) {
            prefetch_row(p, row);
            FOR_EACH_CHAIN (p) {
                const vu64 before = (vu64)sums[k].total;
                add_term(&sums[k], factors_at(p, row, k), sums_values(p->form, sum_of(p, k)));
                changed_bits |= before ^ (vu64)sums[k].total;
            }
        }
        if (measures || !vi32_any((vi32)(changed_bits >> FRACTION_BITS != 0))) break;
    }
    FOR_EACH_CHAIN (p) {
        const vf64 scale = vf64_load(scale_of(c, p, k));
        sums[k].total -= anchor_for(scale, BATCH_ANCHOR);
        merge_batch(sums[k], scale, c, sum_of(p, k), column_at(p, k));
    }
}

PENTAD_INLINE void add_plainly(const panel *p, columns *c)
{
    vf64 up[CHAINS], negated_down[CHAINS];
    FOR_EACH_CHAIN (p) up[k] = negated_down[k] = vf64_splat(0);
    for (int64_t row = 0; row < p->rows.rows; row++) {
        prefetch_row(p, row);
        FOR_EACH_CHAIN (p) {
            const factors f = factors_at(p, row, k);
            up[k] = sums_values(p->form, sum_of(p, k)) ? up[k] + f.a : vf64_madd(f.a, f.b, up[k]);
            negated_down[k] = vf64_madd(-f.a, f.b, negated_down[k]);
        }
    }
    FOR_EACH_CHAIN (p) {
        const anchored batch = {up[k], vf64_splat(0), up[k] + negated_down[k]};
        merge_batch(batch, vf64_abs(up[k]), c, sum_of(p, k), column_at(p, k));
    }
}

/* More rows than BATCH_ROWS, if they are long, could all fall in one set of the cache. */
PENTAD_INLINE int batch_rows(const sheet *s)
{
    return s->width * component_size(s) > LONG_ROW_BYTES ? BATCH_ROWS : LONGEST_BATCH;
}

/* `step` is that of one operand's rows. */
PENTAD_INLINE lookahead look_ahead(const panel *p, const void *data, int64_t step)
{
    const sheet *s = &p->rows;
    const int64_t size = component_size(s), batch = batch_rows(s), lead = ROW_LEAD_BYTES / size;
    if (step >= s->width &&
        step < s->width + CACHE_LINE) { /* Memory is fastest in its own order. */
        const int64_t next = pentad_max(batch * step, PREFETCH_BYTES / size) + p->column * batch;
        return (lookahead){(const char *)data + next * size,
                           (int64_t)p->vectors * F64_LANES * size};
    }
    int64_t ahead = batch * step; /* Down, at a row's end, unless the next outputs come first. */
    if (s->rows < BATCH_ROWS)
        ahead = s->width;
    else if (s->width > lead)
        ahead = p->column + lead < s->width ? lead : ahead + lead - s->width;
    return (lookahead){(const char *)data + (p->column + ahead) * size, step * size};
}

PENTAD_INLINE void add_panel(panel p, int column, int vectors, method how, columns *c)
{
    p.column = column;
    p.vectors = vectors;
    p.x_ahead = look_ahead(&p, p.rows.x, p.rows.x_step);
    p.y_ahead = look_ahead(&p, p.rows.y, p.rows.y_step);
    if (how == PLAIN_FLOAT32)
        add_plainly(&p, c);
    else
        add_anchored(&p, c);
}

PENTAD_INLINE void add_sheet_as(sheet s, reduce_form form, method how, columns *c)
{
    s.is_single = how != ANCHORED_FLOAT64;
    const int64_t size = component_size(&s);
    const int vectors = CHAINS / column_sums(form), batch = batch_rows(&s);
    panel p = {s, .form = form};
    for (int64_t row = 0; row < s.rows; row += batch) {
        p.rows.x = (const char *)s.x + row * s.x_step * size;
        p.rows.y = (const char *)s.y + row * s.y_step * size;
        p.rows.rows = pentad_min(batch, s.rows - row);
        int column = 0;
        for (; column + vectors * F64_LANES <= s.width; column += vectors * F64_LANES)
            add_panel(p, column, vectors, how, c);
        for (; column < s.width; column += F64_LANES) add_panel(p, column, 1, how, c);
        c->is_empty = false;
    }
}

PENTAD_INLINE void add_sheet_by(const sheet *s, reduce_form form, method how, columns *c)
{
    switch (form) {
    case FORM_VALUES: add_sheet_as(*s, FORM_VALUES, how, c); break;
    case FORM_SQUARES: add_sheet_as(*s, FORM_SQUARES, how, c); break;
    case FORM_MOMENTS: add_sheet_as(*s, FORM_MOMENTS, how, c); break;
    case FORM_PRODUCTS: add_sheet_as(*s, FORM_PRODUCTS, how, c); break;
    case FORM_COMPLEX_PRODUCTS: add_sheet_as(*s, FORM_COMPLEX_PRODUCTS, how, c); break;
    }
}

/* Not inlined, so that none of its arithmetic can move across a change of rounding mode. */
__attribute__((noinline)) static void add_sheet(const sheet *s, reduce_form form, bool is_plain,
                                                columns *c)
{
    columns own = *c; /* A copy, whose pointers no store can change. */
    if (!s->is_single)
        add_sheet_by(s, form, ANCHORED_FLOAT64, &own);
    else if (is_plain)
        add_sheet_by(s, form, PLAIN_FLOAT32, &own);
    else
        add_sheet_by(s, form, ANCHORED_FLOAT32, &own);
    c->is_empty = own.is_empty;
}

typedef enum float_mode { NEAREST, UPWARD, UPWARD_AND_FLUSHING } float_mode;

/*
 * Compilers assume one rounding mode, so barriers keep the writing and reading of memory on their
 * own sides of the change. On x86 fesetround() would also set the x87 unit, which nothing restores.
 */
static void set_mode(float_mode mode)
{
    __asm__ volatile("" : : : "memory");
#ifdef __x86_64__
    _mm_setcsr(_MM_MASK_MASK | (mode == NEAREST ? _MM_ROUND_NEAREST : _MM_ROUND_UP) |
               (mode == UPWARD_AND_FLUSHING ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0));
#else
    fesetround(mode == NEAREST ? FE_TONEAREST : FE_UPWARD);
#endif
    __asm__ volatile("" : : : "memory");
}

/* Whether a subnormal has turned up since the mode was set. Intel multiplies them slowly. */
static bool met_subnormals(void)
{
#ifdef __x86_64__
    return _mm_getcsr() & (_MM_EXCEPT_DENORM | _MM_EXCEPT_UNDERFLOW);
#else
    return false;
#endif
}

static void give_up(const group *g, columns *c)
{
    for (int sum = 0; sum < column_sums(g->problem->form); sum++) {
        for (int column = 0; column < g->width; column += F64_LANES) {
            store_bounds(c, sum, column, (anchored){.reach = vf64_splat(NAN)});
            vf64_store(c->sums[sum].scale + column, vf64_splat(MOST_SCALE));
        }
    }
    c->is_empty = false;
}

/*
 * Adds a sheet of float64 with subnormals taken as zero, and widens the bounds to suit. A factor,
 * or any of the few results of a term, then errs by at most 2^-1022.
 */
static void add_sheet_flushing(const group *g, const sheet *s, columns *c)
{
    vf64 largest_x = vf64_splat(1), largest_y = largest_x;
    for (int64_t row = 0; row < s->rows; row++) {
        for (int column = 0; column < s->width; column += F64_LANES) {
            const factors f = sheet_factors(s, false, FORM_PRODUCTS, 0, row, column);
            largest_x = vf64_max(vf64_abs(f.a), largest_x);
            largest_y = vf64_max(vf64_abs(f.b), largest_y);
        }
    }
    const double slack = vf64_sum(largest_x + largest_y) * 0x1p-1016 * (double)s->rows;
    if (!isfinite(slack)) { /* An infinity must not meet a subnormal as a zero. */
        give_up(g, c);
        return;
    }
    set_mode(UPWARD_AND_FLUSHING);
    add_sheet(s, g->problem->form, false, c);
    set_mode(UPWARD);
    for (int sum = 0; sum < column_sums(g->problem->form); sum++) {
        for (int column = 0; column < s->width; column++) {
            c->sums[sum].tail[column] += slack;
            c->sums[sum].reach[column] += slack;
        }
    }
}

void open_columns(const group *g, sheet_buffers *buffers, columns *c)
{
    c->is_empty = true;
    if (g->problem->skips_nan) memset(buffers->skipped, 0, (size_t)g->width * sizeof(double));
}

void add_to_columns(const group *g, int64_t begin, int64_t end, bool is_rough,
                    sheet_buffers *buffers, columns *c)
{
    /* A batch of products of narrow integers has no rounding at all. */
    const reduce_problem *p = g->problem;
    const bool is_plain =
        is_rough || (pentad_type_is_integer(p->x.type) && pentad_type_is_integer(p->y.type));
    const bool may_flush =
        !g->is_single && p->form != FORM_VALUES && p->reduced.count >= LEAST_FLUSHED;
    set_mode(UPWARD);
    for (int64_t number = begin; number < end; number++) {
        sheet s;
        if (!fetch_sheet(g, stretch_of(g, number), buffers, &s)) {
            give_up(g, c);
            break;
        }
        if (c->sheets_to_flush > 0) {
            c->sheets_to_flush--;
            add_sheet_flushing(g, &s, c);
            set_mode(UPWARD); /* Which forgets those subnormals. */
        } else {
            add_sheet(&s, p->form, is_plain, c);
            if (may_flush && met_subnormals()) c->sheets_to_flush = SHEETS_FLUSHED;
        }
    }
    set_mode(NEAREST);
}

void close_columns(const group *g, sheet_buffers *buffers, columns *c)
{
    for (int sum = 0; sum < column_sums(g->problem->form); sum++) {
        for (int column = 0; column < g->width; column += F64_LANES) {
            const anchored s = c->is_empty ? (anchored){0} : load_bounds(c, sum, column);
            store_balls(c, sum, column, (ball){s.total, s.tail, s.tail + s.reach});
        }
        for (int half = g->width / 2; half >= g->period; half /= 2)
            for (int column = 0; column < half; column += F64_LANES)
                store_balls(
                    c, sum, column,
                    ball_add(load_balls(c, sum, column), load_balls(c, sum, column + half)));
    }
    for (int half = g->width / 2; g->problem->skips_nan && half >= g->period; half /= 2)
        for (int column = 0; column < half; column++)
            buffers->skipped[column] += buffers->skipped[column + half];
}
