/*
 * table[exponent / 8] += significand, for each term of each column
 *
 * Work:     vectors take the factors apart. A scalar loop then multiplies significands and adds
 *           each product to the 128-bit bin of its exponent, where it needs no shift or carry.
 * Limit:    that loop's loads and stores, whatever the data.
 * Edges:    a term that is not finite adds 0 here, and is summed apart in floating point.
 * Rounding: none. A product has at most 113 bits, so a bin takes 2^14 of them.
 */
#include "reduce/cpu/bins.h"

enum {
    MOST_TERMS = 1 << 14,
    BLOCK = 2 * BINNED_WIDTH,
    FRACTION_BITS = 52,
    SPECIAL_FIELD = 0x7FF,
    BIAS = 1075 /* From an exponent field to the weight of the significand's last bit. */
};

typedef struct decoded {
    vi64 significand, field;
} decoded;

PENTAD_INLINE decoded decode(vf64 value)
{
    const vi64 field = (vi64)((vu64)value << 1 >> (FRACTION_BITS + 1));
    const vi64 is_subnormal = field == 0;
    const int64_t leading_bit = (int64_t)1 << FRACTION_BITS;
    return (decoded){((vi64)value & (leading_bit - 1)) | (~is_subnormal & leading_bit),
                     field - is_subnormal};
}

/* Terms on their way to the tables. */
typedef struct block {
    _Alignas(CACHE_LINE) int64_t offsets[BLOCK]; /* Bytes. */
    int64_t first[BLOCK], second[BLOCK];
} block;

/* With `is_whole`, `f.a` is the term itself. */
PENTAD_INLINE void file_terms(factors f, bool is_whole, vi64 table_offsets, double *specials,
                              block *to, int at)
{
    decoded a = decode(f.a);
    const decoded b = is_whole ? (decoded){vi64_splat(1), vi64_splat(BIAS)} : decode(f.b);
    const vi64 is_special = (a.field == SPECIAL_FIELD) | (b.field == SPECIAL_FIELD);
    if (vi32_any((vi32)is_special)) {
        const vf64 terms = is_whole ? f.a : f.a * f.b;
        vf64_store(specials, vf64_load(specials) + (vf64)((vi64)terms & is_special));
        a.significand &= ~is_special;
    }
    const vi64 is_negative = (is_whole ? (vi64)f.a : (vi64)f.a ^ (vi64)f.b) < 0;
    const vu64 position = (vu64)(a.field + b.field - (2 * BIAS + LEAST_EXPONENT));
    const vi64 shifted = (vi64)((vu64)a.significand << position % BIN_BITS);
    vi64_store(to->offsets + at, table_offsets + (vi64)(position / BIN_BITS * sizeof(int128)));
    vi64_store(to->first + at, (shifted ^ is_negative) - is_negative);
    if (!is_whole) vi64_store(to->second + at, b.significand);
}

PENTAD_INLINE void add_block(const block *terms, int count, bool is_whole, char *tables)
{
    _Pragma("GCC unroll 4") for (int k = 0; k < count; k++) *
        (int128 *)(tables + terms->offsets[k]) +=
        is_whole ? terms->first[k] : (int128)terms->first[k] * terms->second[k];
}

PENTAD_INLINE void add_sum_as(const group *g, sheet s, reduce_form form, int sum, bool is_single,
                              bins *b)
{
    const bool is_whole = is_single || sums_values(form, sum); /* float32 products are exact. */
    int64_t table_offsets[BINNED_WIDTH];
    for (int column = 0, table = 0, tables = bin_tables(g); column < s.width; column++) {
        table_offsets[column] = (char *)b->tables[table][sum] - (char *)b->tables;
        table = table + 1 < tables ? table + 1 : 0;
    }
    const int size = is_single ? sizeof(float) : sizeof(double);
    const int64_t rows_ahead = pentad_max(PREFETCH_BYTES / size / s.width / 4, BATCH_ROWS);

    block terms;
    int count = 0;
    for (int64_t row = 0; row < s.rows; row++) {
        for (int column = 0; column < s.width; column += F64_LANES, count += F64_LANES) {
            __builtin_prefetch((const char *)s.x + ((row + rows_ahead) * s.x_step + column) * size);
            __builtin_prefetch((const char *)s.y + ((row + rows_ahead) * s.y_step + column) * size);
            factors f = sheet_factors(&s, is_single, form, sum, row, column);
            if (is_single && !sums_values(form, sum)) f.a *= f.b;
            file_terms(f, is_whole, vi64_load(table_offsets + column), b->specials[sum] + column,
                       &terms, count);
        }
        if (count + s.width <= BLOCK && row + 1 < s.rows) continue;
        add_block(&terms, count, is_whole, (char *)b->tables);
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

static void empty_table(const group *g, int128 *table, reduce_product which, exact_sums *sums)
{
    /* float32 numbers, and their products, reach only these. */
    const int first = g->is_single ? (-298 - FRACTION_BITS - LEAST_EXPONENT) / BIN_BITS : 0;
    const int end = g->is_single ? (256 - LEAST_EXPONENT) / BIN_BITS : BINS;
    for (int bin = first; bin < end; bin++) {
        const int128 total = table[bin];
        if (total == 0) continue;
        table[bin] = 0;
        if (sums)
            exact_sums_add(sums, which.sum,
                           place_product((uint128)(total < 0 ? -total : total),
                                         LEAST_EXPONENT + bin * BIN_BITS,
                                         (total < 0) != which.is_negated));
    }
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
            if (column < bin_tables(g)) empty_table(g, b->tables[column][sum], which, own);
            if (own && *special != 0)
                exact_sums_add(
                    own, which.sum,
                    multiply_factors(decode_double(*special), decode_integer(1), which.is_negated));
            *special = 0;
        }
    }
}
