/* The CPU's exact pass. It is scalar, but the later instruction sets multiply and shift faster. */
#include "core/parallel.h"
#include "reduce/cpu.h"
#include "reduce/products.h"

/* Elements between carries, and those that stay in the first cache while each series visits. */
enum { GRAIN = 1 << 14, BLOCK = 1 << 9 };

typedef struct task {
    product_list list;
    thread_sums *threads;
} task;

PENTAD_INLINE void add_products(const product_series *series, pentad_type x_type,
                                pentad_type y_type, int digits, int64_t begin, int64_t end,
                                int64_t *restrict words)
{
    for (int64_t i = begin; i < end; i++) {
        const product term =
            multiply_factors(load_factor(&series->x, x_type, i), load_factor(&series->y, y_type, i),
                             series->is_negated);
        if (term.word >= LIMBS) {
            words[term.word] = 1;
            continue;
        }
        const int64_t sign = 1 - 2 * (int64_t)term.is_negative;
#pragma GCC unroll 5
        for (int k = 0; k < digits; k++) words[term.word + k] += sign * term.digits[k];
    }
}

/* The common types get loops of their own, which leave out the digits that they cannot reach. */
static void add_series(const product_series *s, int64_t begin, int64_t end, int64_t *words)
{
    const pentad_type x = s->x.type;
    const pentad_type y = s->y.type;
    if (x == PENTAD_FLOAT32 && y == FACTORS_OF_ONE)
        add_products(s, PENTAD_FLOAT32, FACTORS_OF_ONE, 2, begin, end, words);
    else if (x == PENTAD_FLOAT32 && y == PENTAD_FLOAT32)
        add_products(s, PENTAD_FLOAT32, PENTAD_FLOAT32, 3, begin, end, words);
    else if (x == PENTAD_FLOAT64 && y == PENTAD_FLOAT64)
        add_products(s, PENTAD_FLOAT64, PENTAD_FLOAT64, PRODUCT_DIGITS, begin, end, words);
    else if (y == FACTORS_OF_ONE)
        add_products(s, x, FACTORS_OF_ONE, 3, begin, end, words);
    else
        add_products(s, x, y, PRODUCT_DIGITS, begin, end, words);
}

static void add_range(void *user, int64_t begin, int64_t end, int thread)
{
    const task *t = user;
    accumulator *sums = t->threads[thread].exact;
    for (int64_t first = begin; first < end; first += BLOCK) {
        for (int k = 0; k < t->list.count; k++) {
            const product_series *series = &t->list.series[k];
            int64_t *words = sums[series->part].words;
            if (words[NAN_WORD]) continue; /* No other term matters. */
            add_series(series, first, pentad_min(first + BLOCK, end), words);
        }
    }
    accumulator_carry(&sums[0]);
    accumulator_carry(&sums[1]);
}

static size_t work_bytes(const pentad_context *ctx)
{
    return (size_t)ctx->threads * sizeof(thread_sums);
}

static pentad_status accumulate(pentad_context *ctx, const reduce_terms *terms, reduce_job *job)
{
    task t = {list_products(terms), job->work};
    if (terms->is_first) memset(job->work, 0, work_bytes(ctx));
    pentad_parallel_for(ctx, terms->count, GRAIN, add_range, &t);
    if (!terms->is_last) return PENTAD_OK;

    for (int part = 0; part < job->output.parts; part++) {
        accumulator *sum = &t.threads[0].exact[part];
        for (int thread = 1; thread < ctx->threads; thread++)
            for (int k = 0; k < ACCUMULATOR_WORDS; k++)
                sum->words[k] += t.threads[thread].exact[part].words[k];
        accumulator_write(sum, job->output, part);
    }
    return PENTAD_OK;
}

const pentad_reduce_kernels PENTAD_FOR_THIS_ISA(pentad_reduce_kernels) = {
    .work_bytes = work_bytes,
    .enclose = PENTAD_FOR_THIS_ISA(pentad_reduce_enclose),
    .accumulate = accumulate};
