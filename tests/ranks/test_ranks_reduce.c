/* The all-reduce of accumulators, against one accumulator that took all the data. */
#include <float.h>
#include <math.h>
#include <pentad/reduce.h>
#include <string.h>

#include "core/context.h"
#include "support.h"
#include "threads.h"

enum { STATE_BYTES = 1 << 16 };

typedef struct saved {
    size_t size;
    unsigned char bytes[STATE_BYTES];
} saved;

/* Some rows to reduce along axis 0. With no type, nothing is added. */
typedef struct part {
    pentad_reduce_options options;
    pentad_array x, y;
    int64_t columns;
    int doublings; /* Of its accumulator, by merging it with itself. */
    bool is_cancelled;
} part;

typedef struct job {
    part parts[MOST_RANKS];
    saved before[MOST_RANKS], after[MOST_RANKS];
} job;

static pentad_reduce_options along_rows(pentad_reduce_operation operation)
{
    pentad_reduce_options options;
    pentad_reduce_options_init(&options, sizeof options);
    options.operation = operation;
    options.axes = 1;
    return options;
}

static pentad_status add_part(pentad_reduce_accumulator *sums, const part *p)
{
    const pentad_reduce_operation operation = p->options.operation;
    const bool is_dot = operation == PENTAD_REDUCE_DOTU || operation == PENTAD_REDUCE_DOTC;
    if (p->x.type == PENTAD_TYPE_AUTO) return PENTAD_OK;
    return pentad_reduce_accumulator_add(sums, &p->x, is_dot ? &p->y : NULL, &p->options);
}

static pentad_status save(pentad_reduce_accumulator *sums, saved *out)
{
    return pentad_reduce_accumulator_save(sums, out->bytes, STATE_BYTES, &out->size);
}

static bool cancel(void *user, double fraction)
{
    (void)user;
    (void)fraction;
    return false;
}

static pentad_status open_sums(pentad_context *ctx, const part *p, pentad_reduce_accumulator **out)
{
    PENTAD_TRY(pentad_reduce_accumulator_create(ctx, 1, &p->columns, &p->options, out));
    if (p->is_cancelled) pentad_context_set_progress(ctx, cancel, NULL);
    const pentad_status status = add_part(*out, p);
    for (int k = 0; k < p->doublings; k++) PENTAD_TRY(pentad_reduce_accumulator_merge(*out, *out));
    return status;
}

/* The sums of `before` come from a twin, so that those of the all-reduce are still pending. */
static pentad_status add_and_all_reduce(pentad_context *ctx, void *user)
{
    job *j = user;
    const int rank = pentad_context_rank(ctx);
    pentad_reduce_accumulator *twin = NULL, *sums = NULL;
    if (open_sums(ctx, &j->parts[rank], &twin) == PENTAD_OK) save(twin, &j->before[rank]);
    open_sums(ctx, &j->parts[rank], &sums);
    const pentad_status status = pentad_reduce_accumulator_all_reduce(sums);
    if (!j->parts[rank].is_cancelled) save(sums, &j->after[rank]);
    pentad_reduce_accumulator_destroy(twin);
    pentad_reduce_accumulator_destroy(sums);
    return status;
}

static void assert_same(const saved *a, const saved *b)
{
    assert_true(a->size > 0);
    assert_int_equal(a->size, b->size);
    assert_memory_equal(a->bytes, b->bytes, a->size);
}

static void assert_ranks_match_one(job *j, int ranks)
{
    crew c = {.ranks = ranks, .backend = backend_under_test()};
    crew_run(&c, add_and_all_reduce, j);
    assert_crew_ended(&c, PENTAD_OK, "");

    static saved whole;
    pentad_reduce_accumulator *sums;
    assert_ok(open_sums(extra_context(PENTAD_BACKEND_REFERENCE, 1), &j->parts[0], &sums));
    for (int rank = 1; rank < ranks; rank++) assert_ok(add_part(sums, &j->parts[rank]));
    assert_ok(save(sums, &whole));
    pentad_reduce_accumulator_destroy(sums);
    for (int rank = 0; rank < ranks; rank++) assert_same(&j->after[rank], &whole);
}

/* Deals out the rows of `x`. Those of y are its own, upside down. */
static job *dealt(pentad_array x, pentad_reduce_options options, int ranks)
{
    job *j = test_memory(1, sizeof *j);
    pentad_array y = pentad_array_slice(&x, 0, x.shape[0] - 1, 1);
    y.shape[0] = x.shape[0];
    y.strides[0] = -x.strides[0];
    for (int rank = 0; rank < ranks; rank++) {
        const int64_t first = pentad_share_start(x.shape[0], rank, ranks);
        const int64_t rows = pentad_share_start(x.shape[0], rank + 1, ranks) - first;
        j->parts[rank] =
            (part){options, pentad_array_slice(&x, 0, rows ? first : 0, rows),
                   pentad_array_slice(&y, 0, rows ? first : 0, rows), .columns = x.shape[1]};
    }
    return j;
}

static void every_operation_gives_the_bytes_of_one_accumulator(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { ROWS = 7, COLUMNS = 4 };

    /* From column to column, the exponents spread further. */
    double numbers[2 * ROWS * COLUMNS];
    for (size_t k = 0; k < LENGTH(numbers); k++)
        numbers[k] =
            ldexp(random_normal(), (int)(k / 2 % COLUMNS) * (int)random_uniform(-340, 340));
    const pentad_array host = pentad_matrix(numbers, PENTAD_COMPLEX128, ROWS, COLUMNS);
    const pentad_array x = copy_to_backend(ctx, &host);
    assert_ok(pentad_wait(ctx));
    for (int operation = 0; operation <= PENTAD_REDUCE_STD; operation++) {
        const int ranks = (const int[]){2, 3, MOST_RANKS}[operation % 3];
        assert_ranks_match_one(dealt(x, along_rows((pentad_reduce_operation)operation), ranks),
                               ranks);
    }
}

static void carries_cancellations_and_special_values_cross_the_ranks(void **state)
{
    context_or_skip(state);
    static const double rows[][10] = {
        {0x1p64, -0x1p64, DBL_MAX, 1, 5, INFINITY, INFINITY, 1, -INFINITY, NAN},
        {-0x1p-64, 0x1p-1074, DBL_MAX, 0x1p-53, -2, 1, -INFINITY, 2, -INFINITY, NAN},
        {0, 0, -DBL_MAX, 0x1p-200, -3, 2, 3, NAN, -INFINITY, NAN}};
    const pentad_array x = pentad_matrix(rows, PENTAD_FLOAT64, 3, 10);
    static const pentad_reduce_operation operations[] = {PENTAD_REDUCE_SUM, PENTAD_REDUCE_DOTU,
                                                         PENTAD_REDUCE_VAR};
    for (size_t k = 0; k < 2 * LENGTH(operations); k++) {
        pentad_reduce_options options = along_rows(operations[k / 2]);
        options.skip_nan = k % 2;
        assert_ranks_match_one(dealt(x, options, 3), 3);
    }
}

static void ranks_may_differ_in_type_and_scale_or_add_nothing(void **state)
{
    context_or_skip(state);
    static const float singles[] = {1.5F, -3, 0.1F, 7};
    static const double extremes[] = {DBL_MAX, DBL_TRUE_MIN};
    job *j =
        dealt(pentad_matrix(singles, PENTAD_FLOAT32, 4, 1), along_rows(PENTAD_REDUCE_SUMSQ), 4);
    j->parts[0].x.type = PENTAD_TYPE_AUTO;
    assert_ranks_match_one(j, 1);
    assert_ranks_match_one(j, 2);
    j->parts[2].x = pentad_matrix(singles, PENTAD_COMPLEX64, 2, 1);
    j->parts[2].options.x.scale = -1.0 / 3;
    assert_ranks_match_one(j, 3);

    /* The widest window that there can be. */
    for (int rank = 0; rank < 2; rank++) {
        j->parts[rank].x = pentad_matrix(&extremes[rank], PENTAD_FLOAT64, 1, 1);
        j->parts[rank].options.x.scale = extremes[rank];
    }
    assert_ranks_match_one(j, 4);
}

static void a_result_may_have_no_values(void **state)
{
    context_or_skip(state);
    static const double none[1];
    pentad_array x = pentad_matrix(none, PENTAD_FLOAT64, 3, 0);
    x.strides[0] = 0;
    assert_ranks_match_one(dealt(x, along_rows(PENTAD_REDUCE_MEAN), 2), 2);
}

static void an_ordinary_context_keeps_its_sums(void **state)
{
    static const double rows[] = {1, 2, 3};
    job *j = dealt(pentad_matrix(rows, PENTAD_FLOAT64, 3, 1), along_rows(PENTAD_REDUCE_STD), 1);
    assert_ok(add_and_all_reduce(context_or_skip(state), j));
    assert_same(&j->after[0], &j->before[0]);
    assert_fails(pentad_reduce_accumulator_all_reduce(NULL), PENTAD_ERROR_ARGUMENT, "accumulator");
}

/* ---- Refusals ---- */

static job *three_variances(void)
{
    static const double rows[] = {1, 2, 4, 8, 16, 32};
    return dealt(pentad_matrix(rows, PENTAD_FLOAT64, 3, 2), along_rows(PENTAD_REDUCE_VAR), 3);
}

static void assert_refused_everywhere(job *j, const char *words)
{
    crew c = {.ranks = 3, .backend = backend_under_test()};
    crew_run(&c, add_and_all_reduce, j);
    assert_crew_ended(&c, PENTAD_ERROR_ARGUMENT, words);
    for (int rank = 0; rank < c.ranks; rank++)
        if (!j->parts[rank].is_cancelled) assert_same(&j->after[rank], &j->before[rank]);
}

static void unlike_accumulators_are_refused_and_keep_their_sums(void **state)
{
    context_or_skip(state);
    job *j = three_variances();
    j->parts[2].options.operation = PENTAD_REDUCE_STD;
    assert_refused_everywhere(j, "ranks 0 and 2 differ in operation");

    j = three_variances();
    j->parts[1].options.ddof = 1;
    assert_refused_everywhere(j, "ranks 0 and 1 differ in ddof");

    j = three_variances();
    j->parts[2].columns = j->parts[2].x.shape[1] = 1;
    assert_refused_everywhere(j, "ranks 0 and 2 differ in shape");
}

static void too_many_elements_in_all_are_refused(void **state)
{
    context_or_skip(state);
    job *j = three_variances();
    j->parts[0].doublings = j->parts[2].doublings = 62;
    assert_refused_everywhere(j, "at most 2^63 - 1");
}

static void an_accumulator_spoiled_on_one_rank_fails_all(void **state)
{
    context_or_skip(state);
    if (small_cases_only()) skip();
    job *j = three_variances();
    j->parts[1].x.shape[0] = 1LL << 40;
    j->parts[1].x.strides[0] = 0;
    j->parts[1].is_cancelled = true;
    assert_refused_everywhere(j, "part of a call that failed");
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_gives_the_bytes_of_one_accumulator),
        cmocka_unit_test(carries_cancellations_and_special_values_cross_the_ranks),
        cmocka_unit_test(ranks_may_differ_in_type_and_scale_or_add_nothing),
        cmocka_unit_test(a_result_may_have_no_values),
        cmocka_unit_test(an_ordinary_context_keeps_its_sums),
        cmocka_unit_test(unlike_accumulators_are_refused_and_keep_their_sums),
        cmocka_unit_test(too_many_elements_in_all_are_refused),
        cmocka_unit_test(an_accumulator_spoiled_on_one_rank_fails_all)};
    return run_on_every_backend(tests, argc, argv);
}
