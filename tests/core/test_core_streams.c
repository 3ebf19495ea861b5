/* A context on the GPU, among the caller's own streams and processes. */
#include <pentad/laplace.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

/* From the CUDA runtime that the static library brings; absent from any other build. */
__attribute__((weak)) int cudaStreamCreateWithFlags(void **stream, unsigned flags);
__attribute__((weak)) int cudaStreamDestroy(void *stream);

enum { NON_BLOCKING = 1 };

static void check_order_across_streams(void **state, bool destroys_each)
{
    pentad_context *ctx = gpu_or_skip(state);
    if (!cudaStreamCreateWithFlags) {
        skip();
        return;
    }
    void *streams[2];
    for (int k = 0; k < 2; k++)
        assert_int_equal(cudaStreamCreateWithFlags(&streams[k], NON_BLOCKING), 0);

    /* Each call takes far longer than its launch, and reads what the one before wrote. */
    enum { CALLS = 8, SWEEPS = 64 };

    const int64_t side = small_cases_only() ? 40 : 3000, shape[] = {side, side};
    const pentad_array start = test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 2, shape);
    for (int64_t k = 0; k < side * side; k++)
        ((float *)start.data)[k] = (float)random_uniform(1, 2);
    const pentad_array grids[] = {copy_to_backend(ctx, &start), copy_to_backend(ctx, &start)};

    for (int k = 0; k < CALLS; k++) {
        assert_ok(pentad_context_set_stream(ctx, streams[k % 2]));
        assert_ok(pentad_laplace_relax(ctx, &grids[k % 2], SWEEPS, &grids[1 - k % 2]));
        if (!destroys_each) continue;
        assert_ok(pentad_context_release_stream(ctx));
        assert_int_equal(cudaStreamDestroy(streams[k % 2]), 0);
        assert_int_equal(cudaStreamCreateWithFlags(&streams[k % 2], NON_BLOCKING), 0);
    }
    assert_ok(pentad_context_set_stream(ctx, NULL));
    const pentad_array got = copy_to_host(ctx, &grids[0]);
    for (int k = 0; k < 2; k++) assert_int_equal(cudaStreamDestroy(streams[k]), 0);

    assert_ok(
        pentad_laplace_relax(extra_context(PENTAD_BACKEND_CPU, 0), &start, CALLS * SWEEPS, &start));
    assert_true(memcmp(got.data, start.data, (size_t)(side * side) * sizeof(float)) == 0);
}

static void work_stays_in_order_when_the_stream_changes(void **state)
{
    check_order_across_streams(state, false);
}

static void a_released_stream_may_be_destroyed_while_it_works(void **state)
{
    check_order_across_streams(state, true);
}

static void a_forked_child_is_refused_the_gpu(void **state)
{
    pentad_context *ctx = gpu_or_skip(state);
    if (small_cases_only()) skip(); /* compute-sanitizer cannot follow a fork. */

    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(pentad_wait(ctx) != PENTAD_ERROR_DEVICE || !strstr(pentad_last_error(), "forked"));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(pentad_wait(ctx));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_stays_in_order_when_the_stream_changes),
        cmocka_unit_test(a_released_stream_may_be_destroyed_while_it_works),
        cmocka_unit_test(a_forked_child_is_refused_the_gpu),
    };
    return run_on_every_backend(tests, argc, argv);
}
