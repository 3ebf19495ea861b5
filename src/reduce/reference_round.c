/* The reference's rounding: a search among the floating-point numbers for the nearest. */
#include "reduce/reference.h"

static number word_of(const natural *n, int word)
{
    return (number){.integer = n->words[word], .exponent = UNIT + 64 * word};
}

static void add_multiple(natural *sum, const natural *n, number multiplier)
{
    for (int k = 0; k < WORDS; k++)
        if (n->words[k]) add_magnitudes_product(sum, word_of(n, k), multiplier);
}

static natural times(const natural *n, number multiplier)
{
    natural result = {0};
    add_multiple(&result, n, multiplier);
    return result;
}

static int compare(const natural *a, const natural *b)
{
    for (int k = WORDS - 1; k >= 0; k--)
        if (a->words[k] != b->words[k]) return a->words[k] < b->words[k] ? -1 : 1;
    return 0;
}

/* Gives the size of the sum, and whether it is negative. */
static natural magnitude_of(const signed_sum *sum, bool *is_negative)
{
    *is_negative = compare(&sum->plus, &sum->minus) < 0;
    const natural *larger = *is_negative ? &sum->minus : &sum->plus;
    const natural *smaller = *is_negative ? &sum->plus : &sum->minus;
    natural difference;
    uint64_t borrow = 0;
    for (int k = 0; k < WORDS; k++) {
        const uint128 word = (uint128)larger->words[k] - smaller->words[k] - borrow;
        difference.words[k] = (uint64_t)word;
        borrow = (uint64_t)(word >> 127);
    }
    return difference;
}

static void scale(signed_sum *sum, double by)
{
    if (by == 1) return;
    const natural plus = times(&sum->plus, number_of(by)),
                  minus = times(&sum->minus, number_of(by));
    *sum = (signed_sum){by > 0 ? plus : minus, by > 0 ? minus : plus, sum->special * by};
}

/* n (the sum of |x|^2) - |the sum of x|^2 */
static signed_sum spread_of(const reference_sums *all)
{
    signed_sum spread = {
        .plus = times(&all->sums[SQUARES_SUM].plus, (number){.integer = (uint64_t)all->count})};
    add_multiple(&spread.minus, &all->sums[SQUARES_SUM].minus,
                 (number){.integer = (uint64_t)all->count});
    for (int part = REAL_SUM; part <= IMAGINARY_SUM; part++) {
        bool is_negative;
        const natural sum = magnitude_of(&all->sums[part], &is_negative);
        for (int k = 0; k < WORDS; k++)
            if (sum.words[k]) add_multiple(&spread.minus, &sum, word_of(&sum, k));
        if (all->sums[part].special != 0) spread.special = NAN;
    }
    return spread;
}

/* The positive floating-point number with this encoding. Infinity reads as the next power of 2. */
static number from_encoding(uint64_t encoding, bool is_single)
{
    const int fraction_bits = is_single ? 23 : 52;
    const int64_t binade = pentad_max((int64_t)(encoding >> fraction_bits) - 1, 0);
    return (number){.integer = encoding - ((uint64_t)binade << fraction_bits),
                    .exponent = (int)binade + (is_single ? -149 : -1074)};
}

/* A positive numerator over a whole denominator, or the root of that. */
typedef struct ratio {
    natural numerator, denominator;
    bool is_root;
} ratio;

static bool rounds_above(const ratio *value, uint64_t encoding, bool is_single)
{
    const number below = from_encoding(encoding, is_single);
    const number midpoint = {.integer = 2 * below.integer + 1, .exponent = below.exponent - 1};
    natural threshold = times(&value->denominator, midpoint);
    if (value->is_root) threshold = times(&threshold, midpoint);
    const int order = compare(&value->numerator, &threshold);
    return order > 0 || (order == 0 && encoding % 2 == 1);
}

/* The encoding of sum / (n m), or of its root. */
static uint64_t rounded(const signed_sum *sum, int64_t n, int64_t m, bool is_root, bool is_single)
{
    const uint64_t infinity = is_single ? 0x7F800000 : 0x7FF0000000000000;
    const uint64_t quiet_nan = is_single ? 0x7FC00000 : 0x7FF8000000000000;
    const uint64_t sign = is_single ? 0x80000000 : 0x8000000000000000;
    if (isnan(sum->special) || n <= 0 || m <= 0) return quiet_nan;
    if (isinf(sum->special)) return sum->special < 0 ? sign | infinity : infinity;

    bool is_negative;
    ratio value = {.numerator = magnitude_of(sum, &is_negative), .is_root = is_root};
    add_magnitudes_product(&value.denominator, (number){.integer = (uint64_t)n},
                           (number){.integer = (uint64_t)m});
    uint64_t least = 0;
    uint64_t most = infinity;
    while (least < most) {
        const uint64_t middle = least + (most - least) / 2;
        if (rounds_above(&value, middle, is_single))
            least = middle + 1;
        else
            most = middle;
    }
    return is_negative ? sign | least : least;
}

void pentad_reduce_reference_write(reference_sums *sums, const reduce_formula *formula,
                                   reduce_output output, int64_t position)
{
    const pentad_reduce_operation operation = formula->operation;
    for (int k = 0; k < SUMS; k++) {
        scale(&sums->sums[k], formula->x_scale);
        if (reduce_sums_products(operation, k)) scale(&sums->sums[k], formula->y_scale);
    }
    const bool is_variance = reduce_is_variance(operation);
    if (is_variance) sums->sums[REAL_SUM] = spread_of(sums);
    const int64_t n = is_variance || reduce_is_average(operation) ? sums->count : 1;
    const int64_t m = is_variance ? n - formula->ddof : 1;
    for (int part = 0; part < output.parts; part++) {
        const bool is_absent = part == 1 && !formula->is_complex;
        reduce_store(output, position, part,
                     is_absent ? 0
                               : rounded(&sums->sums[part], n, m, reduce_is_root(operation),
                                         output.is_single));
    }
}

void pentad_reduce_reference_round(const totals *from, const reduce_formula *formula,
                                   reduce_output output, int64_t position)
{
    static const double specials[] = {[FINITE] = 0,
                                      [PLUS_INFINITY] = INFINITY,
                                      [MINUS_INFINITY] = -INFINITY,
                                      [NOT_A_NUMBER] = NAN};
    reference_sums sums = {.count = from->count};
    for (int k = 0; k < SUMS; k++) {
        const big *total = &from->sums[k];
        natural *side = total->is_negative ? &sums.sums[k].minus : &sums.sums[k].plus;
        for (int word = 0; word < total->length; word++)
            side->words[total->low + word - UNIT / 64] = total->words[word];
        sums.sums[k].special = specials[from->kinds[k]];
    }
    reduce_formula unscaled = *formula;
    unscaled.x_scale = unscaled.y_scale = 1;
    pentad_reduce_reference_write(&sums, &unscaled, output, position);
}
