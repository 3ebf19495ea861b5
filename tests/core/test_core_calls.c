/* What the core does for an engine's call: staging, threads, options and verdicts. */
#include <fenv.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/call.h"
#include "core/parallel.h"
#include "core/verify.h"
#include "support.h"

enum { COLUMNS = 3, ROW_MULTIPLE = 7 };

typedef struct piece_log {
    pentad_memory memory;
    int64_t pieces, next_row;
} piece_log;

/* A kernel that every back end has. */
static pentad_status copy_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    piece_log *log = user;
    assert_int_equal(piece->first, log->next_row);
    assert_int_equal(piece->first % ROW_MULTIPLE, 0);
    log->pieces++;
    log->next_row += piece->rows;
    return pentad_copy_bytes(ctx, piece->data[0], log->memory, piece->data[1], log->memory,
                             (size_t)piece->rows * COLUMNS * sizeof(double));
}

static pentad_status copy_in_pieces(pentad_context *ctx, const pentad_array *from,
                                    const pentad_array *to, piece_log *log)
{
    pentad_call call;
    pentad_call_begin(&call, ctx, backend_under_test());
    *log = (piece_log){.memory = call.memory};
    const pentad_operand operands[] = {{from, PENTAD_FLOAT64, false}, {to, PENTAD_FLOAT64, true}};
    pentad_call_in_pieces(&call, operands, 2, ROW_MULTIPLE, copy_piece, log);
    return pentad_call_end(&call);
}

/* Enough for several pieces, and a ragged last one. */
static const int64_t long_shape[] = {2200003, COLUMNS};

static void pieces_deliver_every_row_by_every_route(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t count = long_shape[0] * COLUMNS;
    const pentad_array source = test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 2, long_shape);
    for (int64_t k = 0; k < count; k++) ((float *)source.data)[k] = (float)k;

    const bool on_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    for (int memory = PENTAD_HOST; memory <= (on_gpu ? PENTAD_PINNED : PENTAD_HOST); memory++) {
        const pentad_type type = memory == PENTAD_PINNED ? PENTAD_FLOAT64 : PENTAD_FLOAT32;
        const pentad_array from = test_array(ctx, (pentad_memory)memory, type, 2, long_shape);
        const pentad_array to = test_array(ctx, (pentad_memory)memory, type, 2, long_shape);
        assert_ok(pentad_array_copy(ctx, &source, &from));

        piece_log log;
        assert_ok(copy_in_pieces(ctx, &from, &to, &log));
        assert_true(log.pieces > 3);
        const pentad_array got = test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 2, long_shape);
        assert_ok(pentad_array_copy(ctx, &to, &got));
        assert_true(memcmp(got.data, source.data, (size_t)count * sizeof(float)) == 0);

        const size_t warm_peak = pentad_context_peak_bytes(ctx);
        assert_ok(copy_in_pieces(ctx, &from, &to, &log));
        assert_int_equal(pentad_context_peak_bytes(ctx), warm_peak);
    }
}

static bool stop_halfway(void *user, double fraction)
{
    (void)user;
    return fraction < 0.5;
}

static void a_cancelled_call_leaves_a_working_context(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array from = test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 2, long_shape);
    const pentad_array to = test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 2, long_shape);
    piece_log log;

    pentad_context_set_progress(ctx, stop_halfway, NULL);
    assert_fails(copy_in_pieces(ctx, &from, &to, &log), PENTAD_ERROR_CANCELLED, "cancelled");
    assert_true(log.next_row < long_shape[0]);

    pentad_context_set_progress(ctx, NULL, NULL);
    assert_ok(copy_in_pieces(ctx, &from, &to, &log));
    assert_int_equal(log.next_row, long_shape[0]);
}

static void idle_work_space_gives_way_when_memory_runs_out(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    assert_non_null(pentad_call_scratch(&call, 1000, 1));
    assert_ok(pentad_call_end(&call));

    /* As if arrays held all the rest of the machine's memory. */
    const size_t others = pentad_host_memory() - 1000;
    ctx->held_bytes[PENTAD_HOST] += others;
    test_array(ctx, PENTAD_HOST, PENTAD_UINT8, 1, &(int64_t){1000});
    pentad_array refused;
    assert_fails(pentad_array_alloc(ctx, PENTAD_HOST, PENTAD_UINT8, 1, &(int64_t){1}, &refused),
                 PENTAD_ERROR_MEMORY, "this machine has");
    ctx->held_bytes[PENTAD_HOST] -= others;
}

static void discarding_pages_spares_what_lies_around_them(void **state)
{
    (void)state;

    enum { MEBIBYTE = 1 << 20, FIRST = 2 * MEBIBYTE + 1, SIZE = 10 * MEBIBYTE };

    uint8_t *bytes = test_memory(SIZE, 1);
    for (size_t length = 1; length < SIZE - FIRST; length += MEBIBYTE) {
        memset(bytes, 1, SIZE);
        pentad_discard_pages(bytes + FIRST, length);
        assert_null(memchr(bytes, 0, FIRST));
        assert_null(memchr(bytes + FIRST + length, 0, SIZE - FIRST - length));
        if (length > (size_t)4 * MEBIBYTE) assert_non_null(memchr(bytes + FIRST, 0, length));
    }
}

static void count_visits(void *user, int64_t begin, int64_t end, int thread)
{
    for (int64_t k = begin; k < end; k++) ((int *)user)[k] += begin % 10 == 0 && thread < 3;
}

static bool visits_each_once(const pentad_context *ctx)
{
    int visits[1001] = {0};
    pentad_parallel_for(ctx, LENGTH(visits), 10, count_visits, visits);
    for (size_t k = 0; k < LENGTH(visits); k++)
        if (visits[k] != 1) return false;
    return true;
}

static void count_any_visits(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    for (int64_t k = begin; k < end; k++) ((int *)user)[k]++;
}

static void every_range_runs_once_on_any_number_of_threads(void **state)
{
    context_or_skip(state);
    static const int teams[] = {1, 2, 7, 65}, counts[] = {0, 1, 3, 4, 20, 21, 22, 1000};
    for (size_t team = 0; team < LENGTH(teams); team++) {
        const pentad_context *ctx = extra_context(PENTAD_BACKEND_CPU, teams[team]);
        for (size_t c = 0; c < LENGTH(counts); c++) {
            int visits[1001] = {0};
            pentad_parallel_for(ctx, counts[c], 3, count_any_visits, visits);
            for (int k = 0; k < (int)LENGTH(visits); k++)
                assert_int_equal(visits[k], k < counts[c]);
        }
    }
}

static bool note_and_cancel(void *heard, double fraction)
{
    *(double *)heard = fraction;
    return false;
}

static void a_watched_loop_stops_when_it_is_cancelled(void **state)
{
    context_or_skip(state);
    pentad_context *ctx = extra_context(PENTAD_BACKEND_CPU, 1);
    double heard = 0;
    int visits[8] = {0};
    pentad_context_set_progress(ctx, note_and_cancel, &heard);
    assert_fails(pentad_parallel_for_watched(ctx, 8, 2, count_any_visits, visits),
                 PENTAD_ERROR_CANCELLED, "25 %");
    assert_true(heard == 0.25);
    for (int k = 0; k < 8; k++) assert_int_equal(visits[k], k < 2);
}

static bool note_report(void *was_reported, double fraction)
{
    (void)fraction;
    __atomic_store_n((bool *)was_reported, true, __ATOMIC_SEQ_CST);
    return false;
}

/* The other threads hold back until the calling one has been told to stop. */
static void await_report(void *was_reported, int64_t begin, int64_t end, int thread)
{
    (void)begin, (void)end;
    while (thread != 0 && !__atomic_load_n((bool *)was_reported, __ATOMIC_SEQ_CST)) sched_yield();
}

static void a_cancellation_stops_the_whole_team(void **state)
{
    context_or_skip(state);
    pentad_context *ctx = extra_context(PENTAD_BACKEND_CPU, 4);
    bool was_reported = false;
    pentad_context_set_progress(ctx, note_report, &was_reported);
    /* So many ranges that a thread which went on would never end. */
    assert_fails(pentad_parallel_for_watched(ctx, INT64_C(1) << 50, 1, await_report, &was_reported),
                 PENTAD_ERROR_CANCELLED, "");
}

static void the_parallel_loop_also_runs_in_a_forked_child(void **state)
{
    context_or_skip(state);
    const pentad_context *ctx = extra_context(PENTAD_BACKEND_CPU, 3);
    assert_true(visits_each_once(ctx));
    if (small_cases_only()) return; /* compute-sanitizer cannot follow a fork. */

    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!visits_each_once(ctx));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void the_callers_rounding_mode_neither_matters_nor_changes(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const double above_one = 1 + 0x1p-40;
    float rounded = 0;
    const pentad_array from = pentad_vector(&above_one, PENTAD_FLOAT64, 1);
    const pentad_array to = pentad_vector(&rounded, PENTAD_FLOAT32, 1);

    fesetround(FE_UPWARD);
    const pentad_status status = pentad_array_copy(ctx, &from, &to);
    const volatile double input = above_one;
    const volatile float callers = (float)input;
    fesetround(FE_TONEAREST);

    assert_ok(status);
    assert_true(rounded == 1 && callers > 1);
}

static void options_of_an_older_or_newer_caller_work(void **state)
{
    context_or_skip(state);

    struct {
        pentad_context_options known;
        int64_t later;
    } newer;

    pentad_context *ctx;

    pentad_context_options_init(&newer.known, sizeof newer);
    assert_ok(pentad_context_create(&newer.known, &ctx));
    pentad_context_destroy(ctx);
    newer.later = 1;
    assert_fails(pentad_context_create(&newer.known, &ctx), PENTAD_ERROR_ARGUMENT, "later release");

    pentad_context_options older = {.threads = -5};
    pentad_context_options_init(&older, offsetof(pentad_context_options, threads));
    assert_int_equal(older.threads, -5);
    assert_ok(pentad_context_create(&older, &ctx));
    pentad_context_destroy(ctx);

    assert_fails(pentad_context_create(&(pentad_context_options){0}, &ctx), PENTAD_ERROR_ARGUMENT,
                 "init");
    assert_null(ctx);
}

static void auto_keeps_small_host_jobs_on_the_cpu(void **state)
{
    context_or_skip(state);
    pentad_context *ctx = extra_context(PENTAD_BACKEND_AUTO, 1);
    const pentad_cost small = {.cpu_seconds = 1e-3}, streaming = {.cpu_seconds = 1, .bytes = 1e11};
    assert_int_equal(pentad_choose_backend(ctx, small), PENTAD_BACKEND_CPU);
    assert_int_equal(pentad_choose_backend(ctx, streaming), PENTAD_BACKEND_CPU);
    if (backend_under_test() == PENTAD_BACKEND_CUDA)
        assert_int_equal(pentad_choose_backend(ctx, (pentad_cost){.cpu_seconds = 10}),
                         PENTAD_BACKEND_CUDA);
}

static void a_sample_ascends_from_the_first_to_the_last(void **state)
{
    (void)state;
    static const int64_t counts[] = {100, 101, 199, 1000, 1LL << 62};
    for (size_t c = 0; c < LENGTH(counts); c++) {
        assert_int_equal(pentad_sample_position(counts[c], 100, 0), 0);
        assert_int_equal(pentad_sample_position(counts[c], 100, 99), counts[c] - 1);
        for (int64_t k = 1; k < 100; k++)
            assert_true(pentad_sample_position(counts[c], 100, k) >
                        pentad_sample_position(counts[c], 100, k - 1));
    }
}

static void a_nan_is_the_worst_error_and_never_passes(void **state)
{
    (void)state;
    pentad_verification report, tally = pentad_tally_begin(1);
    pentad_verification_init(&report, sizeof report);
    assert_false(report.passed);

    pentad_tally_add(&tally, 4, 0.5);
    pentad_tally_end(&tally, &report);
    assert_true(report.passed && report.worst == 4);

    pentad_tally_add(&tally, 5, NAN);
    pentad_tally_add(&tally, 6, 0.75);
    pentad_tally_end(&tally, &report);
    assert_true(!report.passed && report.worst == 5 && report.checked == 3);
}

static void a_check_that_skipped_everything_does_not_pass(void **state)
{
    (void)state;
    pentad_verification report, tally = pentad_tally_begin(1);
    pentad_verification_init(&report, sizeof report);
    tally.skipped = 3;
    pentad_tally_end(&tally, &report);
    assert_false(report.passed);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_deliver_every_row_by_every_route),
        cmocka_unit_test(a_cancelled_call_leaves_a_working_context),
        cmocka_unit_test(idle_work_space_gives_way_when_memory_runs_out),
        cmocka_unit_test(discarding_pages_spares_what_lies_around_them),
        cmocka_unit_test(every_range_runs_once_on_any_number_of_threads),
        cmocka_unit_test(a_watched_loop_stops_when_it_is_cancelled),
        cmocka_unit_test(a_cancellation_stops_the_whole_team),
        cmocka_unit_test(the_parallel_loop_also_runs_in_a_forked_child),
        cmocka_unit_test(the_callers_rounding_mode_neither_matters_nor_changes),
        cmocka_unit_test(options_of_an_older_or_newer_caller_work),
        cmocka_unit_test(auto_keeps_small_host_jobs_on_the_cpu),
        cmocka_unit_test(a_sample_ascends_from_the_first_to_the_last),
        cmocka_unit_test(a_check_that_skipped_everything_does_not_pass),
        cmocka_unit_test(a_nan_is_the_worst_error_and_never_passes),
    };
    return run_on_every_backend(tests, argc, argv);
}
