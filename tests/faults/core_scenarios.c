#include "core/context.h"
#include "faults/trial.h"

static void a_new_context_and_its_first_sum(trial *t)
{
    const pentad_array x = pentad_vector((double[]){1, 2, 4}, PENTAD_FLOAT64, 3);
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = t->ctx->requested;
    pentad_context *ctx = NULL;
    double sum = 0;
    ATTEMPT(t, pentad_context_create(&options, &ctx));
    ATTEMPT(t, pentad_reduce_scalar(ctx, &x, NULL, PENTAD_REDUCE_SUM, &sum, NULL));
    NOTE(t, sum);
    pentad_context_destroy(ctx);
}

static void arrays_and_copies_in_every_memory(trial *t)
{
    const pentad_array *from = random_input(t, -99, 99, PENTAD_INT16, SHAPE(5, 7));
    const pentad_array *to = output(t, PENTAD_COMPLEX128, SHAPE(5, 7));
    pentad_array arrays[3] = {{0}};
    for (pentad_memory memory = PENTAD_HOST; memory <= PENTAD_PINNED; memory++) {
        pentad_array *array = &arrays[memory];
        const pentad_type type = memory == PENTAD_DEVICE ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
        ATTEMPT(t, pentad_array_alloc(t->ctx, memory, type, SHAPE(5, 7), array));
        ATTEMPT(t, pentad_array_copy(t->ctx, from, array));
        ATTEMPT(t, pentad_array_copy(t->ctx, array, to));
    }
    ATTEMPT(t, pentad_wait(t->ctx));
    for (int k = 0; k < 3; k++) pentad_array_free(t->ctx, &arrays[k]);
}

/* With the `cuda` back end the GPU starts with the context, and with `auto` inside a call. */
static void a_gpu_that_starts_late(trial *t)
{
    const bool has_gpu = t->ctx->requested == PENTAD_BACKEND_CUDA;
    const pentad_array x = pentad_vector((double[]){1, 2, 4}, PENTAD_FLOAT64, 3);
    pentad_context *ctx = NULL;
    pentad_array placed = {0};
    double sum = 0;
    ATTEMPT(t, pentad_context_create(NULL, &ctx));
    ATTEMPT(t, pentad_array_alloc(ctx, has_gpu ? PENTAD_DEVICE : PENTAD_HOST, x.type, SHAPE(3),
                                  &placed));
    ATTEMPT(t, pentad_array_copy(ctx, &x, &placed));
    ATTEMPT(t, pentad_reduce_scalar(ctx, &placed, NULL, PENTAD_REDUCE_SUM, &sum, NULL));
    NOTE(t, sum);
    pentad_array_free(ctx, &placed);
    pentad_context_destroy(ctx);
}

const scenario core_scenarios[] = {SCENARIO(a_new_context_and_its_first_sum),
                                   SCENARIO(arrays_and_copies_in_every_memory),
                                   SCENARIO(a_gpu_that_starts_late),
                                   {0}};
