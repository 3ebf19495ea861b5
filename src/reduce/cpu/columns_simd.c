/*
 * head - reach <= the sum of a column <= head + tail
 *
 * Work:     a panel of a few vectors takes a batch of rows at a time. Each column's terms, head and
 *           tail are added to an anchor 1.5 2^e, far larger than any of them. The total then stays
 *           in [2^e, 2^(e+1)), so each step is an exact difference, and one fused operation gives
 *           what was left over. float32 terms have bits to spare for a float32 result, so a batch
 *           of those is first summed plainly, up and down.
 * Limit:    memory. A product costs eight operations, or two in a plain batch.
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

/* Over the power of two below the largest of a batch's terms, the head and the tail. */
#define ANCHOR_RATIO 384

enum {
    FRACTION_BITS = 52,
    LONGEST_BATCH = 32,
    ROW_LEAD_BYTES = PREFETCH_BYTES / BATCH_ROWS
};

typedef enum method { PLAIN_FLOAT32, ANCHORED_FLOAT32, ANCHORED_FLOAT64 } method;

typedef struct anchored {
    vf64 total, tail, reach;
} anchored;

PENTAD_INLINE void add_term(anchored *s, factors f, bool is_value)
{
    const vf64 moved = is_value ? s->total + f.a : vf64_madd(f.a, f.b, s->total);
    const vf64 step = moved - s->total;
    s->total = moved;
    s->tail += vf64_madd(f.a, f.b, -step);
    s->reach += vf64_madd(-f.a, f.b, step);
}

/* Starts a batch whose terms are at most `*scale`, which grows to cover the sum so far. */
PENTAD_INLINE anchored drop_anchor(ball before, vf64 *scale, vf64 *anchor)
{
    *scale = vf64_max_magnitude(before.head, vf64_max_magnitude(before.tail, *scale));
    *anchor = (vf64)((vu64)*scale >> FRACTION_BITS << FRACTION_BITS) * ANCHOR_RATIO;

    /* The tail goes in as well, or it would grow with the number of terms. */
    anchored s = {*anchor + before.tail, before.tail, before.radius};
    const vf64 step = s.total - *anchor;
    s.tail -= step;
    s.reach += step;
    add_term(&s, (factors){before.head, vf64_splat(1)}, true);
    return s;
}

PENTAD_INLINE void weigh_anchor(anchored s, vf64 scale, vf64 anchor, columns *c, int sum, int column)
{
    ball after = {s.total - anchor, s.tail, s.reach};
    const vi64 is_too_large = scale >= MOST_SCALE;
    if (__builtin_expect(vi32_any((vi32)is_too_large), false))
        after = (ball){vf64_select(is_too_large, load_balls(c, sum, column).head, after.head),
                       vf64_select(is_too_large, vf64_splat(0), after.tail),
                       vf64_select(is_too_large, vf64_splat(NAN), after.radius)};
    store_balls(c, sum, column, after);
}

/* Some rows of some vectors of columns. Its chain k is sum k % sums of vector k / sums. */
typedef struct panel {
    sheet rows;
    int64_t x_lead, y_lead; /* Components from each load to the one to prefetch. */
    int rows_ahead, column, vectors;
    reduce_form form;
} panel;

#define FOR_EACH_CHAIN(k, p) UNROLLED for (int k = 0; k < (p)->vectors * column_sums((p)->form); k++)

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

/* The processor's own prefetching falls behind a loop that has much to do. Loops that
 * follow each other take turns with the lines, so that memory is never idle. */
PENTAD_INLINE void prefetch_row(const panel *p, int64_t row, int turn, int turns)
{
    const sheet *s = &p->rows;
    const int size = s->is_single ? sizeof(float) : sizeof(double);
    UNROLLED for (int at = turn * CACHE_LINE / size; at < p->vectors * F64_LANES; at += turns * CACHE_LINE / size)
    {
        __builtin_prefetch((const char *)s->x + (row * s->x_step + p->column + at + p->x_lead) * size);
        if (p->form >= FORM_PRODUCTS)
            __builtin_prefetch((const char *)s->y + (row * s->y_step + p->column + at + p->y_lead) * size);
    }
}

PENTAD_INLINE void add_anchored(const panel *p, columns *c)
{
    vf64 scales[CHAINS], anchors[CHAINS];
    FOR_EACH_CHAIN(k, p) scales[k] = vf64_splat(LEAST_SCALE);
    for (int64_t row = 0; row < p->rows.rows; row++) {
        prefetch_row(p, row, 1, 2);
        FOR_EACH_CHAIN(k, p)
        {
            const factors f = factors_at(p, row, k);
            scales[k] = vf64_max_magnitude(sums_values(p->form, sum_of(p, k)) ? f.a : f.a * f.b, scales[k]);
        }
    }
    anchored sums[CHAINS];
    FOR_EACH_CHAIN(k, p) sums[k] =
        drop_anchor(load_balls(c, sum_of(p, k), column_at(p, k)), &scales[k], &anchors[k]);
    for (int64_t row = 0; row < p->rows.rows; row++) {
        prefetch_row(p, row, 0, 2);
        FOR_EACH_CHAIN(k, p) add_term(&sums[k], factors_at(p, row, k), sums_values(p->form, sum_of(p, k)));
    }
    FOR_EACH_CHAIN(k, p) weigh_anchor(sums[k], scales[k], anchors[k], c, sum_of(p, k), column_at(p, k));
}

PENTAD_INLINE void add_plainly(const panel *p, columns *c)
{
    vf64 up[CHAINS], negated_down[CHAINS];
    FOR_EACH_CHAIN(k, p) up[k] = negated_down[k] = vf64_splat(0);
    for (int64_t row = 0; row < p->rows.rows; row++) {
        prefetch_row(p, row, 0, 1);
        FOR_EACH_CHAIN(k, p)
        {
            const factors f = factors_at(p, row, k);
            up[k] = sums_values(p->form, sum_of(p, k)) ? up[k] + f.a : vf64_madd(f.a, f.b, up[k]);
            negated_down[k] = vf64_madd(-f.a, f.b, negated_down[k]);
        }
    }
    FOR_EACH_CHAIN(k, p)
    {
        const vf64 width = up[k] + negated_down[k];
        if (c->is_empty) {
            store_balls(c, sum_of(p, k), column_at(p, k), (ball){up[k], vf64_splat(0), width});
            continue;
        }
        vf64 scale = vf64_max_magnitude(up[k], vf64_splat(LEAST_SCALE)), anchor;
        anchored s = drop_anchor(load_balls(c, sum_of(p, k), column_at(p, k)), &scale, &anchor);
        add_term(&s, (factors){up[k], vf64_splat(1)}, true);
        s.reach += width;
        weigh_anchor(s, scale, anchor, c, sum_of(p, k), column_at(p, k));
    }
}

/* More rows than BATCH_ROWS, if they are long, could all fall in one set of the cache. */
PENTAD_INLINE bool is_wide(const sheet *s)
{
    return s->width * (s->is_single ? sizeof(float) : sizeof(double)) > ROW_LEAD_BYTES;
}

PENTAD_INLINE void add_panel(panel p, int column, int vectors, method how, columns *c)
{
    /* Prefetching keeps ahead in the order of the visits: along a batch's rows, then down. */
    const sheet *s = &p.rows;
    const int lead = ROW_LEAD_BYTES / (s->is_single ? sizeof(float) : sizeof(double));
    const bool wraps = column + lead >= s->width;
    const int along = !is_wide(s) ? 0 : wraps ? lead - s->width : lead;
    const int down = !is_wide(s) ? p.rows_ahead : wraps ? BATCH_ROWS : 0;
    p.x_lead = along + down * s->x_step;
    p.y_lead = along + down * s->y_step;
    p.column = column;
    p.vectors = vectors;
    if (how == PLAIN_FLOAT32)
        add_plainly(&p, c);
    else
        add_anchored(&p, c);
}

PENTAD_INLINE void add_sheet_as(sheet s, reduce_form form, method how, columns *c)
{
    s.is_single = how != ANCHORED_FLOAT64;
    const int64_t size = s.is_single ? sizeof(float) : sizeof(double);
    const int vectors = CHAINS / column_sums(form), batch = is_wide(&s) ? BATCH_ROWS : LONGEST_BATCH;
    panel p = {s, .rows_ahead = (int)pentad_max(PREFETCH_BYTES / size / s.width, batch), .form = form};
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
    if (!s->is_single)
        add_sheet_by(s, form, ANCHORED_FLOAT64, c);
    else if (is_plain)
        add_sheet_by(s, form, PLAIN_FLOAT32, c);
    else
        add_sheet_by(s, form, ANCHORED_FLOAT32, c);
}

/*
 * Compilers assume one rounding mode, so barriers keep the writing and reading of memory on their
 * own sides of the change. On x86 fesetround() would also set the x87 unit, which nothing restores.
 */
static void set_rounding_upward(bool is_upward)
{
    __asm__ volatile("" : : : "memory");
#ifdef __x86_64__
    _MM_SET_ROUNDING_MODE(is_upward ? _MM_ROUND_UP : _MM_ROUND_NEAREST);
#else
    fesetround(is_upward ? FE_UPWARD : FE_TONEAREST);
#endif
    __asm__ volatile("" : : : "memory");
}

/* A plain batch can start the columns, but an anchor needs zeros there. */
static void fill_if_empty(const group *g, columns *c)
{
    for (int sum = 0; c->is_empty && sum < column_sums(g->problem->form); sum++)
        for (int column = 0; column < g->width; column += F64_LANES)
            store_balls(c, sum, column, ball_of(vf64_splat(0)));
    c->is_empty = false;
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
    if (!is_plain || !g->is_single) fill_if_empty(g, c);
    set_rounding_upward(true);
    for (int64_t number = begin; number < end; number++) {
        sheet s;
        if (fetch_sheet(g, stretch_of(g, number), buffers, &s)) {
            add_sheet(&s, p->form, is_plain, c);
            continue;
        }
        for (int column = 0; column < g->width; column++)
            c->sums[0].reach[column] = c->sums[1].reach[column] = NAN;
        break;
    }
    set_rounding_upward(false);
}

void close_columns(const group *g, sheet_buffers *buffers, columns *c)
{
    fill_if_empty(g, c);
    for (int sum = 0; sum < column_sums(g->problem->form); sum++) {
        for (int column = 0; column < g->width; column += F64_LANES) {
            const ball b = load_balls(c, sum, column);
            vf64_store(c->sums[sum].reach + column, b.tail + b.radius);
        }
        for (int half = g->width / 2; half >= g->period; half /= 2)
            for (int column = 0; column < half; column += F64_LANES)
                store_balls(
                    c, sum, column,
                    ball_add(load_balls(c, sum, column), load_balls(c, sum, column + half)));
    }
    for (int column = g->width - 1; g->problem->skips_nan && column >= g->period; column--)
        buffers->skipped[column - g->period] += buffers->skipped[column];
}
