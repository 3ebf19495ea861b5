#include "faults/trial.h"

static pentad_reduce_options reducing(pentad_reduce_operation operation, uint32_t axes)
{
    pentad_reduce_options options;
    pentad_reduce_options_init(&options, sizeof options);
    options.operation = operation;
    options.axes = axes;
    return options;
}

static void a_sum_and_a_dot_product(trial *t)
{
    const pentad_array *x = random_input(t, -1, 1, PENTAD_FLOAT32, SHAPE(700));
    const pentad_array *y = random_input(t, -1, 1, PENTAD_COMPLEX128, SHAPE(700));
    double sum = 0, dot[2] = {0};
    ATTEMPT(t, pentad_reduce_scalar(t->ctx, x, NULL, PENTAD_REDUCE_SUM, &sum, NULL));
    ATTEMPT(t, pentad_reduce_scalar(t->ctx, x, y, PENTAD_REDUCE_DOTC, &dot[0], &dot[1]));
    NOTE(t, sum);
    NOTE(t, dot);
}

static void variances_along_each_axis(trial *t)
{
    const pentad_array *x = random_input(t, -1, 1, PENTAD_FLOAT64, SHAPE(20, 18));
    for (int axis = 0; axis < 2; axis++) {
        const pentad_reduce_options options = reducing(PENTAD_REDUCE_VAR, 1U << axis);
        const pentad_array *result = output(t, PENTAD_FLOAT64, SHAPE(x->shape[1 - axis]));
        ATTEMPT(t, pentad_reduce(t->ctx, x, NULL, &options, result));
        VERIFY(t, pentad_reduce_verify(t->ctx, x, NULL, &options, result, &t->verdict));
    }
}

static void a_sum_long_enough_to_be_staged_in_pieces(trial *t)
{
    const pentad_array *x = random_input(t, -99, 99, PENTAD_INT8, SHAPE((1 << 18) + 1));
    const pentad_array *sum = output(t, PENTAD_FLOAT64, SHAPE(1));
    ATTEMPT(t, pentad_reduce(t->ctx, x, NULL, NULL, sum));
}

static void accumulators_that_are_saved_and_merged(trial *t)
{
    const pentad_array *x = random_input(t, -99, 99, PENTAD_INT16, SHAPE(40, 2));
    const pentad_array *means = output(t, PENTAD_FLOAT64, SHAPE(2));
    const pentad_array *counts = output(t, PENTAD_INT64, SHAPE(2));
    pentad_reduce_options options = reducing(PENTAD_REDUCE_MEAN, 1);
    pentad_reduce_accumulator *first = NULL, *second = NULL;
    char state[4096] = {0};
    size_t size = 0;
    ATTEMPT(t, pentad_reduce_accumulator_create(t->ctx, SHAPE(2), &options, &first));
    ATTEMPT(t, pentad_reduce_accumulator_add(first, x, NULL, &options));
    options.x.scale = 0.1;
    ATTEMPT(t, pentad_reduce_accumulator_add(first, x, NULL, &options));
    ATTEMPT(t, pentad_reduce_accumulator_save(first, state, sizeof state, &size));
    ATTEMPT(t, pentad_reduce_accumulator_load(t->ctx, state, size, &second));
    ATTEMPT(t, pentad_reduce_accumulator_add(second, x, NULL, &options));
    ATTEMPT(t, pentad_reduce_accumulator_merge(first, second));
    ATTEMPT(t, pentad_reduce_accumulator_round(first, means, counts));
    VERIFY(t, pentad_reduce_accumulator_verify(first, means, &t->verdict));
    NOTE(t, state);
    pentad_reduce_accumulator_destroy(first);
    pentad_reduce_accumulator_destroy(second);
}

const scenario reduce_scenarios[] = {SCENARIO(a_sum_and_a_dot_product),
                                     SCENARIO(variances_along_each_axis),
                                     SCENARIO(a_sum_long_enough_to_be_staged_in_pieces),
                                     SCENARIO(accumulators_that_are_saved_and_merged),
                                     {0}};
