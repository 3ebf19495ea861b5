/* The reference's sums: positive and negative terms add up in two long integers. */
#include "reduce/reference.h"

#include <string.h>

#include "reduce/slices.h"

enum { GRAIN = 1 << 14 };

static number from_integer(int64_t value)
{
    return (number){(double)value, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 0};
}

static number from_half(uint16_t bits, int fraction_bits)
{
    const int field = (bits & 0x7FFF) >> fraction_bits, last_field = 0x7FFF >> fraction_bits;
    const int fraction = bits & ((1 << fraction_bits) - 1);
    const int significand = field ? fraction + (1 << fraction_bits) : 2 * fraction;
    double magnitude = ldexp(significand, field - last_field / 2 - fraction_bits);
    if (field == last_field) magnitude = fraction ? NAN : INFINITY;
    return number_of(bits >> 15 ? -magnitude : magnitude);
}

PENTAD_INLINE number stored_number(const void *data, pentad_type type, int64_t k)
{
    switch (type) {
    case PENTAD_INT8: return from_integer(((const int8_t *)data)[k]);
    case PENTAD_UINT8: return from_integer(((const uint8_t *)data)[k]);
    case PENTAD_INT16: return from_integer(((const int16_t *)data)[k]);
    case PENTAD_UINT16: return from_integer(((const uint16_t *)data)[k]);
    case PENTAD_INT32: return from_integer(((const int32_t *)data)[k]);
    case PENTAD_UINT32: return from_integer(((const uint32_t *)data)[k]);
    case PENTAD_INT64: return from_integer(((const int64_t *)data)[k]);
    case PENTAD_UINT64:
        return (number){(double)((const uint64_t *)data)[k], ((const uint64_t *)data)[k], 0};
    case PENTAD_FLOAT16: return from_half(((const uint16_t *)data)[k], 10);
    case PENTAD_BFLOAT16: return from_half(((const uint16_t *)data)[k], 7);
    case PENTAD_FLOAT32: return number_of(((const float *)data)[k]);
    default: return number_of(((const double *)data)[k]);
    }
}

/* A stored number less an offset. */
typedef struct component {
    number stored;
    double offset;
} component;

PENTAD_INLINE component component_of(const reduce_operand *operand, int64_t position, int part)
{
    return (component){
        stored_number(operand->data, operand->type, position + part * operand->part_stride),
        operand->offset};
}

/* Its sign as -1, 0 or 1, unless it is not finite. A long double holds any stored number. */
static double direction_of(component c)
{
    if (!isfinite(c.stored.value)) return c.stored.value;
    const long double value =
        copysignl(ldexpl((long double)c.stored.integer, c.stored.exponent), c.stored.value);
    return (value > c.offset) - (value < c.offset);
}

PENTAD_INLINE void add_finite_product(signed_sum *sum, double sign, number a, number b)
{
    const bool is_negative = (sign * a.value < 0) != (b.value < 0);
    add_magnitudes_product(is_negative ? &sum->minus : &sum->plus, a, b);
}

PENTAD_INLINE void add_product(signed_sum *sum, double sign, component a, component b)
{
    if (!isfinite(a.stored.value) || !isfinite(b.stored.value)) {
        sum->special += sign * direction_of(a) * direction_of(b);
        return;
    }
    add_finite_product(sum, sign, a.stored, b.stored);
    if (a.offset == 0 && b.offset == 0) return;
    add_finite_product(sum, -sign, a.stored, number_of(b.offset));
    add_finite_product(sum, -sign, number_of(a.offset), b.stored);
    add_finite_product(sum, sign, number_of(a.offset), number_of(b.offset));
}

/* Adds (a + bi)(c + di), or what the operation makes of it. */
static void add_terms(const reduce_problem *p, reduce_place at, reference_sums *all)
{
    const pentad_reduce_operation operation = p->formula.operation;
    const component one = {{1, 1, 0}, 0};
    const bool has_b = p->x.parts == 2, has_d = p->y.parts == 2;
    const component a = component_of(&p->x, at.x, 0), b = has_b ? component_of(&p->x, at.x, 1) : a;
    const bool is_dot = reduce_is_dot(operation);
    const component c = is_dot ? component_of(&p->y, at.y, 0) : a;
    const component d = is_dot && has_d ? component_of(&p->y, at.y, 1) : b;
    if (p->skips_nan && (isnan(a.stored.value) || isnan(b.stored.value) || isnan(c.stored.value) ||
                         isnan(d.stored.value)))
        return;
    all->count++;

    signed_sum *real = &all->sums[REAL_SUM], *imaginary = &all->sums[IMAGINARY_SUM];
    if (is_dot || operation == PENTAD_REDUCE_SUMSQ) {
        const double b_sign = operation == PENTAD_REDUCE_DOTC ? -1 : 1;
        add_product(real, 1, a, c);
        if (has_b && has_d) add_product(real, -b_sign, b, d);
        if (has_d) add_product(imaginary, 1, a, d);
        if (has_b) add_product(imaginary, b_sign, b, c);
        return;
    }
    if (!reduce_is_energy(operation)) {
        add_product(real, 1, a, one);
        if (has_b) add_product(imaginary, 1, b, one);
    }
    if (reduce_is_energy(operation) || reduce_is_variance(operation)) {
        signed_sum *squares = reduce_is_energy(operation) ? real : &all->sums[SQUARES_SUM];
        add_product(squares, 1, a, a);
        if (has_b) add_product(squares, 1, b, b);
    }
}

/* Adds the sums to open ones, digit by digit. */
static void export_sums(const reference_sums *from, exact_sums *to)
{
    to->count += from->count;
    for (int k = 0; k < SUMS; k++) {
        const signed_sum *sum = &from->sums[k];
        int64_t *words = to->sums[k].words;
        for (int limb = 0; limb < LIMBS; limb++) {
            const int bit = LEAST_EXPONENT + limb * DIGIT_BITS - UNIT;
            words[limb] += (int64_t)(uint32_t)(sum->plus.words[bit / 64] >> bit % 64) -
                           (uint32_t)(sum->minus.words[bit / 64] >> bit % 64);
        }
        limbs_carry(&to->sums[k]);
        if (isnan(sum->special)) words[NAN_WORD] = 1;
        if (isinf(sum->special))
            words[sum->special > 0 ? PLUS_INFINITY_WORD : MINUS_INFINITY_WORD] = 1;
    }
}

typedef struct task {
    const reduce_problem *problem;
    exact_sums *open_sums;   /* Or NULL, to write the output. */
    reference_sums *threads; /* A verification must add every term, so it takes them all. */
    reduce_place output;
} task;

static void add_elements(void *user, int64_t begin, int64_t end, int thread)
{
    const task *t = user;
    for (int64_t k = begin; k < end; k++)
        add_terms(t->problem, reduce_locate(t->output, &t->problem->reduced, 0, k),
                  &t->threads[thread]);
}

static void deliver(const task *t, reference_sums *sums)
{
    if (t->open_sums)
        export_sums(sums, &t->open_sums[t->output.result]);
    else
        pentad_reduce_reference_write(sums, &t->problem->formula, t->problem->output,
                                      t->output.result);
}

static void do_short_outputs(void *user, int64_t begin, int64_t end, int thread)
{
    task t = *(const task *)user;
    for (int64_t k = begin; k < end; k++) {
        t.output = reduce_locate_output(t.problem, k);
        memset(&t.threads[thread], 0, sizeof *t.threads);
        add_elements(&t, 0, t.problem->reduced.count, thread);
        deliver(&t, &t.threads[thread]);
    }
}

static void merge(reference_sums *into, const reference_sums *other)
{
    into->count += other->count;
    for (int k = 0; k < SUMS; k++) {
        for (int word = 0; word < WORDS; word++) {
            add_at_word(&into->sums[k].plus, word, other->sums[k].plus.words[word]);
            add_at_word(&into->sums[k].minus, word, other->sums[k].minus.words[word]);
        }
        into->sums[k].special += other->sums[k].special;
    }
}

static void accumulate(pentad_call *call, const reduce_problem *problem, exact_sums *sums)
{
    pentad_context *ctx = call->ctx;
    task t = {problem, sums, pentad_call_scratch(call, ctx->threads, sizeof *t.threads), {0}};
    const int64_t outputs = problem->kept.count;
    if (call->status == PENTAD_OK && problem->reduced.count <= GRAIN) {
        call->status = pentad_reduce_in_slices(ctx, outputs, 16, GRAIN, do_short_outputs, &t);
        return;
    }
    for (int64_t k = 0; k < outputs && call->status == PENTAD_OK; k++) {
        t.output = reduce_locate_output(problem, k);
        memset(t.threads, 0, (size_t)ctx->threads * sizeof *t.threads);
        const pentad_span whole = pentad_narrow_progress(ctx, (double)k / (double)outputs,
                                                         (double)(k + 1) / (double)outputs);
        call->status =
            pentad_reduce_in_slices(ctx, problem->reduced.count, GRAIN, 1, add_elements, &t);
        if (outputs > 1 && call->status == PENTAD_OK) call->status = pentad_report_progress(ctx, 1);
        ctx->progress_span = whole;
        for (int thread = 1; thread < ctx->threads; thread++) merge(t.threads, &t.threads[thread]);
        deliver(&t, t.threads);
    }
}

static void finish(pentad_call *call, const reduce_problem *problem, const reduce_job *job)
{
    (void)job;
    accumulate(call, problem, NULL);
}

const pentad_reduce_kernels pentad_reduce_kernels_reference = {
    .finish = finish, .accumulate = accumulate, .round = pentad_reduce_reference_round};
