/*
 * table[exponent] += significand, for each term of each column
 *
 * Work:     vectors take the factors apart. A scalar loop then multiplies significands and adds
 *           each product to the bin of its exponent, where it needs no shift or carry.
 * Limit:    that loop's loads and stores, whatever the data.
 * Edges:    a term that is not finite adds 0 here, and is summed apart in floating point.
 * Rounding: none. A term has at most 113 bits of 128, or 48 of 64, so a bin takes 2^14 of them.
 */
#include "reduce/cpu/bins.h"

enum { MOST_TERMS = 1 << 14, NARROW_SPARE_BITS = 53 - 48 };

/* Terms on their way to the tables. */
typedef struct block {
    _Alignas(CACHE_LINE) int64_t offsets[BLOCK]; /* Bytes. */
    int64_t first[BLOCK], second[BLOCK];
} block;

typedef enum term_kind { NARROW_TERM, WIDE_TERM, WIDE_PRODUCT } term_kind;

/* Unless the kind is a product, `f.a` is the term itself. */
PENTAD_INLINE void file_terms(factors f, term_kind kind, vi64 table_offsets, double *specials,
                              block *to, int at)
{
    const bool is_product = kind == WIDE_PRODUCT;
    decoded a = decode(f.a);
    const decoded b = is_product ? decode(f.b) : (decoded){.field = vi64_splat(BIAS)};
    const vi64 is_special = (a.field == SPECIAL_FIELD) | (b.field == SPECIAL_FIELD);
    if (__builtin_expect(vi32_any((vi32)is_special), false)) {
        const vf64 terms = is_product ? f.a * f.b : f.a;
        vf64_store(specials, vf64_load(specials) + (vf64)((vi64)terms & is_special));
        a = (decoded){a.significand & (vu64)~is_special, a.field & ~is_special};
    }
    const vu64 position = (vu64)(a.field + b.field - (2 * BIAS + LEAST_EXPONENT));
    vi64 offsets = (vi64)(position / BIN_BITS * sizeof(int128));
    vi64 magnitude = (vi64)(a.significand << position % BIN_BITS);
    if (kind == NARROW_TERM) { /* A zero may go in any bin. */
        offsets =
            ((a.field - LEAST_NARROW_FIELD) & (a.field >= LEAST_NARROW_FIELD)) * sizeof(int64_t);
        magnitude = (vi64)(a.significand >> NARROW_SPARE_BITS);
    }
    const vi64 is_negative = (is_product ? (vi64)f.a ^ (vi64)f.b : (vi64)f.a) < 0;
    vi64_store(to->offsets + at, table_offsets + offsets);
    vi64_store(to->first + at, (magnitude ^ is_negative) - is_negative);
    if (is_product) vi64_store(to->second + at, (vi64)b.significand);
}

PENTAD_INLINE void add_block(const block *terms, int count, term_kind kind, char *tables)
{
    _Pragma("GCC unroll 4") for (int k = 0; k < count; k++)
    {
        void *bin = tables + terms->offsets[k];
        if (kind == NARROW_TERM)
            *(int64_t *)bin += terms->first[k];
        else
            *(int128 *)bin +=
                (int128)terms->first[k] * (kind == WIDE_PRODUCT ? terms->second[k] : 1);
    }
}

PENTAD_INLINE void add_sum_as(const group *g, sheet s, reduce_form form, int sum, bool is_single,
                              bins *b)
{
    const term_kind kind = is_single                ? NARROW_TERM
                           : sums_values(form, sum) ? WIDE_TERM
                                                    : WIDE_PRODUCT;
    int64_t table_offsets[EXACT_WIDTH];
    for (int column = 0, table = 0, tables = bin_tables(g); column < s.width; column++) {
        table_offsets[column] =
            (int64_t)sizeof(bin_table) * (table * column_sums(g->problem->form) + sum);
        table = table + 1 < tables ? table + 1 : 0;
    }

    block terms;
    int count = 0;
    for (int64_t row = 0; row < s.rows; row++) {
        sheet_prefetch(&s, row, is_single);
        for (int column = 0; column < s.width; column += F64_LANES, count += F64_LANES) {
            factors f = sheet_factors(&s, is_single, form, sum, row, column);
            if (is_single && !sums_values(form, sum)) f.a *= f.b; /* Exact. */
            file_terms(f, kind, vi64_load(table_offsets + column), b->specials[sum] + column,
                       &terms, count);
        }
        if (count + s.width <= BLOCK && row + 1 < s.rows) continue;
        add_block(&terms, count, kind, (char *)b->tables);
        count = 0;
    }
}

PENTAD_INLINE void add_sum(const group *g, const sheet *s, reduce_form form, int sum, bins *b)
{
    if (s->is_single)
        add_sum_as(g, *s, form, sum, true, b);
    else
        add_sum_as(g, *s, form, sum, false, b);
}

void add_to_bins(const group *g, const sheet *s, bins *b, exact_sums *const *sums)
{
    const int64_t terms = s->rows * s->width / bin_tables(g);
    if (b->terms + terms >= MOST_TERMS) empty_bins(g, b, sums);
    b->terms += terms;

    const reduce_form form = g->problem->form;
    if (form == FORM_VALUES || form == FORM_MOMENTS) add_sum(g, s, FORM_VALUES, 0, b);
    if (form == FORM_MOMENTS) add_sum(g, s, FORM_MOMENTS, 1, b);
    if (form == FORM_SQUARES || form >= FORM_PRODUCTS) add_sum(g, s, FORM_PRODUCTS, 0, b);
    if (form == FORM_COMPLEX_PRODUCTS) add_sum(g, s, FORM_COMPLEX_PRODUCTS, 1, b);
}

static void add_bin(exact_sums *sums, reduce_product which, int128 total, int exponent)
{
    if (!sums) return;
    exact_sums_add(sums, which.sum,
                   place_product((uint128)(total < 0 ? -total : total), exponent,
                                 (total < 0) != which.is_negated));
}

static void empty_table(bool is_narrow, bin_table *table, reduce_product which, exact_sums *sums)
{
    for (int bin = 0; is_narrow && bin < NARROW_BINS; bin++)
        if (table->narrow[bin] != 0)
            add_bin(sums, which, table->narrow[bin],
                    LEAST_NARROW_FIELD + bin - BIAS + NARROW_SPARE_BITS);
    for (int bin = 0; !is_narrow && bin < WIDE_BINS; bin++)
        if (table->wide[bin] != 0)
            add_bin(sums, which, table->wide[bin], LEAST_EXPONENT + bin * BIN_BITS);
    memset(table, 0, is_narrow ? sizeof table->narrow : sizeof table->wide);
}

void empty_bins(const group *g, bins *b, exact_sums *const *sums)
{
    if (b->terms == 0) return;
    b->terms = 0;
    const reduce_problem *p = g->problem;
    const int parts = reduce_parts(p);
    for (int k = 0; k < p->product_count; k++) {
        const reduce_product which = p->products[k];
        const int sum = column_sum_of(p->form, which);
        for (int column = column_of(p, which); column < g->width; column += parts) {
            double *special = &b->specials[sum][column];
            if (column >= bin_tables(g) && *special == 0) continue;
            exact_sums *own = sums[column % g->period / parts];
            if (column < bin_tables(g))
                empty_table(g->is_single, &b->tables[column * column_sums(p->form) + sum], which,
                            own);
            if (own && *special != 0)
                exact_sums_add(own, which.sum, place_double(*special, which.is_negated));
            *special = 0;
        }
    }
}
