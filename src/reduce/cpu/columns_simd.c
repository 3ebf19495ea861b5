/*
 * head - reach <= the sum of a column <= head + tail
 *
 * Work:     a vector of columns takes a batch of rows at a time. Its terms, its head and its tail
 *           are added to an anchor 1.5 2^e, far larger than any of them. The total then stays in
 *           [2^e, 2^(e+1)), so each step is an exact difference, and one fused operation gives what
 *           was left over. float32 terms have bits to spare for a float32 result, so a batch of
 *           those is first summed plainly, up and down.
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

/* Over the power of two below the largest of ten terms. */
#define ANCHOR_RATIO 96

enum { FRACTION_BITS = 52 };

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

/* Adds up to a batch of terms to one sum of a vector of columns. */
PENTAD_INLINE void add_terms(const factors *terms, int count, bool are_values, vf64 more_reach,
                             columns *c, int sum, int column)
{
    const ball before = load_balls(c, sum, column);
    vf64 scale = vf64_splat(LEAST_SCALE); /* These maxima pass over a NaN. */
    UNROLLED for (int k = 0; k < count; k++) scale =
        vf64_max(vf64_abs(are_values ? terms[k].a : terms[k].a * terms[k].b), scale);
    scale = vf64_max(vf64_abs(before.head), vf64_max(vf64_abs(before.tail), scale));
    const vf64 anchor = (vf64)((vu64)scale >> FRACTION_BITS << FRACTION_BITS) * ANCHOR_RATIO;

    /* The tail goes in as well, or it would grow with the number of terms. */
    anchored s = {anchor + before.tail, before.tail, before.radius + more_reach};
    const vf64 step = s.total - anchor;
    s.tail -= step;
    s.reach += step;
    add_term(&s, (factors){before.head, vf64_splat(1)}, true);
    UNROLLED for (int k = 0; k < count; k++) add_term(&s, terms[k], are_values);

    ball after = {s.total - anchor, s.tail, s.reach};
    const vi64 is_too_large = scale >= MOST_SCALE;
    if (__builtin_expect(vi32_any((vi32)is_too_large), false))
        after = (ball){vf64_select(is_too_large, before.head, after.head),
                       vf64_select(is_too_large, vf64_splat(0), after.tail),
                       vf64_select(is_too_large, vf64_splat(NAN), after.radius)};
    store_balls(c, sum, column, after);
}

PENTAD_INLINE void add_batch(const sheet *s, int64_t row, int rows, int column, reduce_form form,
                             method how, columns *c)
{
    UNROLLED for (int sum = 0; sum < column_sums(form); sum++)
    {
        factors terms[BATCH_ROWS];
        UNROLLED for (int k = 0; k < rows; k++) terms[k] =
            sheet_factors(s, how != ANCHORED_FLOAT64, form, sum, row + k, column);
        if (how != PLAIN_FLOAT32) {
            add_terms(terms, rows, sums_values(form, sum), vf64_splat(0), c, sum, column);
            continue;
        }
        vf64 up = terms[0].a * terms[0].b, negated_down = -up;
        UNROLLED for (int k = 1; k < rows; k++)
        {
            up = vf64_madd(terms[k].a, terms[k].b, up);
            negated_down = vf64_madd(-terms[k].a, terms[k].b, negated_down);
        }
        add_terms(&(factors){up, vf64_splat(1)}, 1, true, up + negated_down, c, sum, column);
    }
}

/* The processor's own prefetching falls behind a loop that has much to do. */
PENTAD_INLINE void prefetch_batch(const char *data, int64_t step, int64_t row, int rows, int column,
                                  int64_t ahead, int size)
{
    UNROLLED for (int k = 0; k < rows; k++)
        __builtin_prefetch(data + ((row + k) * step + column + ahead) * size);
}

/* Components from a column to the one that is read PREFETCH_BYTES later. */
PENTAD_INLINE int64_t lead_of(const sheet *s, int64_t step, int column, int size)
{
    const int lead = PREFETCH_BYTES / BATCH_ROWS / size;
    if (s->width <= lead) return (int64_t)(lead / s->width) * BATCH_ROWS * step;
    return column + lead < s->width ? lead : BATCH_ROWS * step + lead - s->width;
}

PENTAD_INLINE void add_rows(const sheet *s, int64_t row, int rows, reduce_form form, method how,
                            columns *c)
{
    const int size = how == ANCHORED_FLOAT64 ? sizeof(double) : sizeof(float);
    for (int column = 0; column < s->width; column += F64_LANES) {
        if (column * size % CACHE_LINE == 0) {
            prefetch_batch(s->x, s->x_step, row, rows, column, lead_of(s, s->x_step, column, size),
                           size);
            if (form >= FORM_PRODUCTS)
                prefetch_batch(s->y, s->y_step, row, rows, column,
                               lead_of(s, s->y_step, column, size), size);
        }
        add_batch(s, row, rows, column, form, how, c);
    }
}

PENTAD_INLINE void add_sheet_as(sheet s, reduce_form form, method how, columns *c)
{
    int64_t row = 0;
    for (; row + BATCH_ROWS <= s.rows; row += BATCH_ROWS)
        add_rows(&s, row, BATCH_ROWS, form, how, c);
    UNROLLED for (int rows = BATCH_ROWS / 2; rows > 0; rows /= 2)
    {
        if (row + rows > s.rows) continue;
        add_rows(&s, row, rows, form, how, c);
        row += rows;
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
    for (int sum = 0; sum < column_sums(g->problem->form); sum++)
        for (int column = 0; column < g->width; column += F64_LANES)
            store_balls(c, sum, column, ball_of(vf64_splat(0)));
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
        for (int column = 0; column < g->width; column++)
            c->sums[0].reach[column] = c->sums[1].reach[column] = NAN;
        break;
    }
    set_rounding_upward(false);
}

void close_columns(const group *g, sheet_buffers *buffers, columns *c)
{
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
