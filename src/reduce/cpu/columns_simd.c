/*
 * head - reach <= the sum of a column <= head + tail
 *
 * Work:     a panel of a few vectors takes a batch of rows at a time. Each column's terms are added
 *           to an anchor 1.5 2^e, far larger than any of them. The total then stays in
 *           [2^e, 2^(e+1)), so each step is an exact difference, and one fused operation gives what
 *           was left over. A batch joins the sum so far on a second anchor. float32 terms have bits
 *           to spare for a float32 result, so a batch of those is summed plainly, up and down.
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

/* Over the power of two below the largest term: of a batch, and of the three in a merge. */
#define BATCH_ANCHOR 192
#define MERGE_ANCHOR 24

enum { FRACTION_BITS = 52, LONGEST_BATCH = 32, LONG_ROW_BYTES = 512, ROW_LEAD_BYTES = 1024 };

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

PENTAD_INLINE vf64 anchor_for(vf64 scale, double ratio)
{
    return (vf64)((vu64)scale >> FRACTION_BITS << FRACTION_BITS) * ratio;
}

/* Adds a batch, whose largest term or total is `scale`, to one sum of a vector of columns. */
PENTAD_INLINE void merge_batch(ball batch, vf64 scale, columns *c, int sum, int column)
{
    const vi64 is_too_large = scale >= MOST_SCALE;
    if (__builtin_expect(vi32_any((vi32)is_too_large), false))
        batch = (ball){vf64_select(is_too_large, vf64_splat(0), batch.head),
                       vf64_select(is_too_large, vf64_splat(0), batch.tail),
                       vf64_select(is_too_large, vf64_splat(NAN), batch.radius)};
    if (c->is_empty) {
        store_balls(c, sum, column, batch);
        return;
    }
    const ball before = load_balls(c, sum, column);
    scale = vf64_max_magnitude(batch.head, vf64_splat(LEAST_SCALE));
    scale = vf64_max_magnitude(before.head, vf64_max_magnitude(before.tail, scale));
    const vf64 anchor = anchor_for(scale, MERGE_ANCHOR);

    /* The tail goes in as well, or it would grow with the number of batches. */
    anchored s = {anchor + before.tail, before.tail, before.radius};
    const vf64 step = s.total - anchor;
    s.tail -= step;
    s.reach += step;
    add_term(&s, (factors){before.head, vf64_splat(1)}, true);
    add_term(&s, (factors){batch.head, vf64_splat(1)}, true);
    store_balls(c, sum, column,
                (ball){s.total - anchor, s.tail + batch.tail, s.reach + batch.radius});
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

#define FOR_EACH_CHAIN(k, p)                                                                       \
    UNROLLED for (int k = 0; k < (p)->vectors * column_sums((p)->form); k++)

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

/* The processor's own prefetching falls behind a loop that has much to do. Loops that
 * follow each other take turns with the lines, so that memory is never idle. */
PENTAD_INLINE void prefetch_row(const panel *p, int64_t row, int turn, int turns)
{
    const int bytes = p->vectors * F64_LANES * component_size(&p->rows);
    UNROLLED for (int at = turn * CACHE_LINE; at < bytes; at += turns * CACHE_LINE)
    {
        __builtin_prefetch(p->x_ahead.first + row * p->x_ahead.step + at);
        if (p->form >= FORM_PRODUCTS)
            __builtin_prefetch(p->y_ahead.first + row * p->y_ahead.step + at);
    }
}

PENTAD_INLINE void add_anchored(const panel *p, columns *c)
{
    vf64 scales[CHAINS];
    FOR_EACH_CHAIN (k, p) scales[k] = vf64_splat(LEAST_SCALE);
    for (int64_t row = 0; row < p->rows.rows; row++) {
        prefetch_row(p, row, 1, 2);
        FOR_EACH_CHAIN (k, p) {
            const factors f = factors_at(p, row, k);
            scales[k] =
                vf64_max_magnitude(sums_values(p->form, sum_of(p, k)) ? f.a : f.a * f.b, scales[k]);
        }
    }
    anchored sums[CHAINS];
    FOR_EACH_CHAIN (k, p) sums[k] = (anchored){.total = anchor_for(scales[k], BATCH_ANCHOR)};
    for (int64_t row = 0; row < p->rows.rows; row++) {
        prefetch_row(p, row, 0, 2);
        FOR_EACH_CHAIN (k, p)
            add_term(&sums[k], factors_at(p, row, k), sums_values(p->form, sum_of(p, k)));
    }
    FOR_EACH_CHAIN (k, p) {
        const vf64 head = sums[k].total - anchor_for(scales[k], BATCH_ANCHOR);
        merge_batch((ball){head, sums[k].tail, sums[k].reach}, scales[k], c, sum_of(p, k),
                    column_at(p, k));
    }
}

PENTAD_INLINE void add_plainly(const panel *p, columns *c)
{
    vf64 up[CHAINS], negated_down[CHAINS];
    FOR_EACH_CHAIN (k, p) up[k] = negated_down[k] = vf64_splat(0);
    for (int64_t row = 0; row < p->rows.rows; row++) {
        prefetch_row(p, row, 0, 1);
        FOR_EACH_CHAIN (k, p) {
            const factors f = factors_at(p, row, k);
            up[k] = sums_values(p->form, sum_of(p, k)) ? up[k] + f.a : vf64_madd(f.a, f.b, up[k]);
            negated_down[k] = vf64_madd(-f.a, f.b, negated_down[k]);
        }
    }
    FOR_EACH_CHAIN (k, p) {
        const ball batch = {up[k], vf64_splat(0), up[k] + negated_down[k]};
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
    set_rounding_upward(true);
    for (int64_t number = begin; number < end; number++) {
        sheet s;
        if (fetch_sheet(g, stretch_of(g, number), buffers, &s)) {
            add_sheet(&s, p->form, is_plain, c);
            continue;
        }
        for (int sum = 0; sum < column_sums(p->form); sum++)
            for (int column = 0; column < g->width; column += F64_LANES)
                store_balls(c, sum, column, (ball){.radius = vf64_splat(NAN)});
        c->is_empty = false;
        break;
    }
    set_rounding_upward(false);
}

void close_columns(const group *g, sheet_buffers *buffers, columns *c)
{
    for (int sum = 0; sum < column_sums(g->problem->form); sum++) {
        for (int column = 0; column < g->width; column += F64_LANES) {
            ball b = c->is_empty ? ball_of(vf64_splat(0)) : load_balls(c, sum, column);
            b.radius += b.tail;
            store_balls(c, sum, column, b);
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
