/*
 * limbs += the digits of each term of each column
 *
 * Work:     vectors take the factors apart, multiply the significands and cut the products into
 *           digits. A scalar loop then adds those to the limbs.
 * Limit:    that loop's loads and stores, whatever the data.
 * Edges:    a term that is not finite becomes a 1 in the word for its kind.
 * Rounding: none.
 */
#include "reduce/cpu/digits.h"
#include "reduce/products.h"

enum { FLOAT32_SPARE_BITS = 29 };

/* A kind of term has this many digits. float32 products are float64 numbers. */
typedef enum term_kind {
    FLOAT32_TERM = 2,
    FLOAT64_TERM = FLOAT64_DIGITS,
    PRODUCT_TERM = PRODUCT_DIGITS
} term_kind;

PENTAD_INLINE vu64 low_digit(vu64 v)
{
    return v & UINT32_MAX;
}

/* Multiplies three digits by a significand, which makes five. */
PENTAD_INLINE void multiply_digits(vu64 digits[PRODUCT_DIGITS], vu64 significand)
{
    const vu64 high = significand >> DIGIT_BITS;
    const vu64 first = vu64_multiply_halves(digits[0], significand);
    const vu64 middle = vu64_multiply_halves(digits[1], significand);
    const vu64 second =
        (first >> DIGIT_BITS) + low_digit(middle) + vu64_multiply_halves(digits[0], high);
    const vu64 third = (second >> DIGIT_BITS) + (middle >> DIGIT_BITS) +
                       vu64_multiply_halves(digits[1], high) +
                       vu64_multiply_halves(digits[2], significand);
    const vu64 fourth = (third >> DIGIT_BITS) + vu64_multiply_halves(digits[2], high);
    digits[0] = low_digit(first);
    digits[1] = low_digit(second);
    digits[2] = low_digit(third);
    digits[3] = low_digit(fourth);
    digits[4] = fourth >> DIGIT_BITS;
}

/* Where the terms of each column go, and whether they change sign on the way. */
typedef struct targets {
    _Alignas(CACHE_LINE) int64_t addresses[EXACT_WIDTH];
    double signs[EXACT_WIDTH];
} targets;

/* Terms on their way to the limbs. */
typedef struct block {
    _Alignas(CACHE_LINE) int64_t addresses[BLOCK];
    int64_t digits[PRODUCT_DIGITS][BLOCK + F64_LANES]; /* Not at one offset in a page. */
} block;

/* Unless the kind is a product, `f.a` is the term itself. */
PENTAD_INLINE void file_terms(factors f, term_kind kind, vi64 addresses, block *to, int at)
{
    const bool is_product = kind == PRODUCT_TERM;
    const int spare_bits = kind == FLOAT32_TERM ? FLOAT32_SPARE_BITS : 0;
    const decoded a = decode(f.a),
                  b = is_product ? decode(f.b) : (decoded){.field = vi64_splat(BIAS)};
    const vu64 position = (vu64)(a.field + b.field - (2 * BIAS + LEAST_EXPONENT - spare_bits));
    const vu64 shift = position % DIGIT_BITS, significand = a.significand >> spare_bits;
    const vu64 rest = significand >> (DIGIT_BITS - shift);
    vu64 digits[PRODUCT_DIGITS] = {low_digit(significand << shift), low_digit(rest),
                                   rest >> DIGIT_BITS};
    if (is_product) multiply_digits(digits, b.significand);

    vi64 word = (vi64)(position / DIGIT_BITS);
    vi64 is_negative = (is_product ? (vi64)f.a ^ (vi64)f.b : (vi64)f.a) < 0;
    const vi64 is_special = (a.field == SPECIAL_FIELD) | (b.field == SPECIAL_FIELD);
    if (__builtin_expect(vi32_any((vi32)is_special), false)) {
        const vf64 term = is_product ? f.a * f.b : f.a;
        const vi64 is_infinite = vf64_abs(term) == INFINITY;
        word = vi64_select(
            is_special,
            vi64_select(is_infinite, PLUS_INFINITY_WORD - is_negative, vi64_splat(NAN_WORD)), word);
        is_negative &= ~is_special;
        UNROLLED for (int k = 0; k < (int)kind; k++) digits[k] =
            vu64_select(is_special, vu64_splat(k == 0), digits[k]);
    }
    vi64_store(to->addresses + at, addresses + word * (int64_t)sizeof(int64_t));
    UNROLLED for (int k = 0; k < (int)kind; k++)
        vi64_store(to->digits[k] + at, ((vi64)digits[k] ^ is_negative) - is_negative);
}

PENTAD_INLINE void add_block(const block *terms, int count, term_kind kind)
{
    _Pragma("GCC unroll 2") for (int term = 0; term < count; term++)
    {
        /* Volatile keeps these apart: a vector would wait for the stores that it overlaps. */
        volatile uint64_t *words =
            (uint64_t *)terms->addresses[term]; // NOLINT(performance-no-int-to-ptr)
        UNROLLED for (int k = 0; k < (int)kind; k++) words[k] += (uint64_t)terms->digits[k][term];
    }
}

PENTAD_INLINE void add_sum_as(sheet s, bool is_single, reduce_form form, int sum, const targets *to)
{
    const term_kind kind = sums_values(form, sum) ? (is_single ? FLOAT32_TERM : FLOAT64_TERM)
                                                  : (is_single ? FLOAT64_TERM : PRODUCT_TERM);
    block terms;
    int count = 0;
    for (int64_t row = 0; row < s.rows; row++) {
        sheet_prefetch(&s, row, is_single);
        for (int column = 0; column < s.width; column += F64_LANES, count += F64_LANES) {
            factors f = sheet_factors(&s, is_single, form, sum, row, column);
            if (!sums_values(form, sum))
                f.a = (vf64)((vi64)f.a ^ (vi64)vf64_load(to->signs + column));
            if (!sums_values(form, sum) && is_single) f.a *= f.b;
            file_terms(f, kind, vi64_load(to->addresses + column), &terms, count);
        }
        if (count + s.width <= BLOCK && row + 1 < s.rows) continue;
        add_block(&terms, count, kind);
        count = 0;
    }
}

PENTAD_INLINE void add_sum(const sheet *s, reduce_form form, int sum, const targets *to)
{
    if (s->is_single)
        add_sum_as(*s, true, form, sum, to);
    else
        add_sum_as(*s, false, form, sum, to);
}

void add_digits(const reduce_problem *p, const sheet *s, exact_sums *const *sums, int outputs)
{
    targets to[2];
    for (int k = 0; k < p->product_count; k++) {
        const reduce_product which = p->products[k];
        targets *own = &to[column_sum_of(p->form, which)];
        for (int column = column_of(p, which), output = 0; column < s->width;
             column += reduce_parts(p)) {
            own->addresses[column] = (int64_t)sums[output]->sums[which.sum].words;
            own->signs[column] = which.is_negated ? -0.0 : 0.0;
            output = output + 1 < outputs ? output + 1 : 0;
        }
    }
    const reduce_form form = p->form;
    if (form == FORM_VALUES || form == FORM_MOMENTS) add_sum(s, FORM_VALUES, 0, to);
    if (form == FORM_SQUARES || form == FORM_MOMENTS)
        add_sum(s, FORM_SQUARES, 0, to + (form == FORM_MOMENTS));
    if (form >= FORM_PRODUCTS) add_sum(s, FORM_PRODUCTS, 0, to);
    if (form == FORM_COMPLEX_PRODUCTS) add_sum(s, FORM_COMPLEX_PRODUCTS, 1, to + 1);
}
