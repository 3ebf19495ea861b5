/*
 * The reference: positive and negative terms add up in two long integers, and a search among the
 * floating-point numbers finds the nearest to their difference. It shares no arithmetic with the
 * tuned kernels.
 */
#include <math.h>
#include <string.h>

#include "core/parallel.h"
#include "reduce/kernels.h"

__extension__ typedef unsigned __int128 uint128;

/* Bit 0 weighs 2^UNIT. The last word lies above 2^63 times the largest product. */
enum { UNIT = -2304, WORDS = 70, GRAIN = 1 << 14 };

typedef struct natural {
    uint64_t words[WORDS];
} natural;

typedef struct total {
    natural plus, minus;
    double special; /* The IEEE sum of the terms that are not finite. */
} total;

/* |value| is exactly integer 2^exponent, though `value` itself may be rounded. */
typedef struct number {
    double value;
    uint64_t integer;
    int exponent;
} number;

static number from_double(double value)
{
    if (!isfinite(value)) return (number){value, 0, 0};
    int exponent;
    const double fraction = frexp(fabs(value), &exponent);
    return (number){value, (uint64_t)(int64_t)(fraction * 0x1p53), exponent - 53};
}

static number component(const void *data, pentad_type type, int64_t element, int part)
{
    const int64_t k = element * reduce_parts(type) + part;
    if (type == PENTAD_INT64) {
        const int64_t value = ((const int64_t *)data)[k];
        return (number){(double)value, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 0};
    }
    if (type == PENTAD_UINT64) {
        const uint64_t value = ((const uint64_t *)data)[k];
        return (number){(double)value, value, 0};
    }
    if (pentad_component_type(type) == PENTAD_FLOAT32) return from_double(((const float *)data)[k]);
    return from_double(((const double *)data)[k]);
}

static void add_at_word(natural *n, int word, uint128 amount)
{
    for (; amount; word++) {
        amount += n->words[word];
        n->words[word] = (uint64_t)amount;
        amount >>= 64;
    }
}

static void add_magnitudes_product(natural *n, number a, number b)
{
    const uint128 product = (uint128)a.integer * b.integer;
    const int bit = a.exponent + b.exponent - UNIT;
    add_at_word(n, bit / 64, (uint128)(uint64_t)product << bit % 64);
    add_at_word(n, bit / 64 + 1, product >> 64 << bit % 64);
}

static void add_product(total *sum, double sign, number a, number b)
{
    if (!isfinite(a.value) || !isfinite(b.value)) {
        sum->special += sign * a.value * b.value;
    } else {
        const bool is_negative = (sign * a.value < 0) != (b.value < 0);
        add_magnitudes_product(is_negative ? &sum->minus : &sum->plus, a, b);
    }
}

/* Adds (a + bi)(c + di), or what the operation makes of it. */
static void add_element(const reduce_terms *terms, int64_t k, total *real, total *imaginary)
{
    const pentad_reduce_operation operation = terms->operation;
    const bool is_sum = operation == PENTAD_REDUCE_SUM;
    const bool is_energy = operation == PENTAD_REDUCE_ENERGY || operation == PENTAD_REDUCE_NORM;
    const double b_sign = is_energy || operation == PENTAD_REDUCE_DOTC ? -1 : 1;
    const bool has_b = reduce_parts(terms->x_type) == 2;
    const bool has_d = reduce_parts(terms->y_type) == 2 && !is_sum;

    const number a = component(terms->x, terms->x_type, k, 0);
    const number b = has_b ? component(terms->x, terms->x_type, k, 1) : a;
    const number c = is_sum ? (number){1, 1, 0} : component(terms->y, terms->y_type, k, 0);
    const number d = has_d ? component(terms->y, terms->y_type, k, 1) : c;
    add_product(real, 1, a, c);
    if (has_b && has_d) add_product(real, -b_sign, b, d);
    if (has_d && !is_energy) add_product(imaginary, 1, a, d);
    if (has_b && !is_energy) add_product(imaginary, b_sign, b, c);
}

static int compare(const natural *a, const natural *b)
{
    for (int k = WORDS - 1; k >= 0; k--)
        if (a->words[k] != b->words[k]) return a->words[k] < b->words[k] ? -1 : 1;
    return 0;
}

/* The positive floating-point number with this encoding. Infinity reads as the next power of 2. */
static number from_encoding(uint64_t encoding, bool is_single)
{
    const int fraction_bits = is_single ? 23 : 52;
    const int64_t binade = pentad_max((int64_t)(encoding >> fraction_bits) - 1, 0);
    return (number){.integer = encoding - ((uint64_t)binade << fraction_bits),
                    .exponent = (int)binade + (is_single ? -149 : -1074)};
}

/* Whether the positive sum, or its root, rounds to something above this encoding. */
static bool rounds_above(const total *sum, uint64_t encoding, const reduce_output *output)
{
    const number below = from_encoding(encoding, output->is_single);
    const number midpoint = {.integer = 2 * below.integer + 1, .exponent = below.exponent - 1};
    natural threshold = sum->minus;
    add_magnitudes_product(&threshold, midpoint, output->is_root ? midpoint : from_double(1));
    const int order = compare(&sum->plus, &threshold);
    return order > 0 || (order == 0 && encoding % 2 == 1);
}

static uint64_t rounded_encoding(total sum, const reduce_output *output)
{
    const uint64_t infinity = output->is_single ? 0x7F800000 : 0x7FF0000000000000;
    const uint64_t quiet_nan = output->is_single ? 0x7FC00000 : 0x7FF8000000000000;
    const uint64_t sign = output->is_single ? 0x80000000 : 0x8000000000000000;
    if (isnan(sum.special)) return quiet_nan;
    if (isinf(sum.special)) return sum.special < 0 ? sign | infinity : infinity;

    const bool is_negative = compare(&sum.plus, &sum.minus) < 0;
    if (is_negative) sum = (total){.plus = sum.minus, .minus = sum.plus};
    uint64_t least = 0;
    uint64_t most = infinity;
    while (least < most) {
        const uint64_t middle = least + (most - least) / 2;
        if (rounds_above(&sum, middle, output))
            least = middle + 1;
        else
            most = middle;
    }
    return is_negative ? sign | least : least;
}

/* A real and an imaginary total for each thread, since a verification must add every term. */
typedef struct task {
    const reduce_terms *terms;
    total (*totals)[2];
} task;

static void add_range(void *user, int64_t begin, int64_t end, int thread)
{
    const task *t = user;
    for (int64_t k = begin; k < end; k++)
        add_element(t->terms, k, &t->totals[thread][0], &t->totals[thread][1]);
}

static void write_part(const task *t, int threads, int part, const reduce_output *output)
{
    total sum = {0};
    for (int thread = 0; thread < threads; thread++) {
        const total *share = &t->totals[thread][part];
        for (int k = 0; k < WORDS; k++) {
            add_at_word(&sum.plus, k, share->plus.words[k]);
            add_at_word(&sum.minus, k, share->minus.words[k]);
        }
        sum.special += share->special;
    }
    reduce_store(*output, part, rounded_encoding(sum, output));
}

static size_t work_bytes(const pentad_context *ctx)
{
    return (size_t)ctx->threads * sizeof(total[2]);
}

static pentad_status accumulate(pentad_context *ctx, const reduce_terms *terms, reduce_job *job)
{
    task t = {terms, job->work};
    if (terms->is_first) memset(job->work, 0, work_bytes(ctx));
    pentad_parallel_for(ctx, terms->count, GRAIN, add_range, &t);
    for (int part = 0; terms->is_last && part < job->output.parts; part++)
        write_part(&t, ctx->threads, part, &job->output);
    return PENTAD_OK;
}

const pentad_reduce_kernels pentad_reduce_kernels_reference = {.work_bytes = work_bytes,
                                                               .accumulate = accumulate};
