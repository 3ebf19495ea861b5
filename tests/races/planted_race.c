/* planted_race context|loop: a race that the checker must report, or its silence means nothing. */
#include <pentad/reduce.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "core/parallel.h"

/* The two sides take turns, so that the program is sound, in a way that orders nothing. */
static atomic_int turn;

static void await_turn(int own)
{
    while (atomic_load_explicit(&turn, memory_order_relaxed) < own) sched_yield();
}

static void pass_turn(void)
{
    atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);
}

static void *sum_in_turn(void *ctx)
{
    const pentad_array x = pentad_vector((double[]){1, 2}, PENTAD_FLOAT64, 2);
    double sum;
    pentad_reduce_scalar(ctx, &x, NULL, PENTAD_REDUCE_SUM, &sum, NULL);
    pass_turn();
    return NULL;
}

static void share_a_context(pentad_context *ctx)
{
    pthread_t other;
    if (pthread_create(&other, NULL, sum_in_turn, ctx) != 0) return;
    await_turn(1);
    sum_in_turn(ctx);
    pthread_join(other, NULL);
}

/* Each waits for the other to begin, so no one thread takes both ranges. */
static void add_to_one_total(void *total, int64_t begin, int64_t end, int thread)
{
    (void)end, (void)thread;
    pass_turn();
    await_turn(2 + (int)begin);
    ++*(int *)total;
    pass_turn();
}

int main(int argc, char **argv)
{
    pentad_context *ctx;
    if (argc != 2 || pentad_context_create(NULL, &ctx) != PENTAD_OK) return 1;
    if (strcmp(argv[1], "context") == 0)
        share_a_context(ctx);
    else
        pentad_parallel_for(ctx, 2, 1, add_to_one_total, &(int){0});
    pentad_context_destroy(ctx);
    return 0;
}
