/* libpentad_mpi, on four ranks. All run every test and fail together, and only the first prints. */
#include <pentad/mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/support.h"

enum { RANKS = 4, LONG_MESSAGE = 1 << 20 }; /* MPI sends that only once the receiver is ready. */

static int rank;

/* What came of a context before MPI_Init(). */
static bool was_refused_at_first;

static bool on_all_ranks(bool holds)
{
    int all = holds;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return all;
}

#define assert_everywhere(claim) assert_true(on_all_ranks(claim))

static pentad_status create(MPI_Comm communicator, int threads, pentad_context **out)
{
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = PENTAD_BACKEND_CPU;
    options.threads = threads;
    return pentad_mpi_context_create(communicator, &options, out);
}

static pentad_context *context_of(MPI_Comm communicator, int threads)
{
    pentad_context *ctx;
    assert_everywhere(create(communicator, threads, &ctx) == PENTAD_OK);
    return ctx;
}

static bool is_refused(MPI_Comm communicator, int threads, const char *words)
{
    pentad_context *ctx = (pentad_context *)&rank;
    return create(communicator, threads, &ctx) == PENTAD_ERROR_ARGUMENT && !ctx &&
           strstr(pentad_last_error(), words);
}

static void a_context_spans_its_own_communicator_and_outlives_it(void **state)
{
    (void)state;
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &pair);
    pentad_context *ctx = context_of(pair, 1);
    MPI_Comm_free(&pair);
    assert_everywhere(pentad_context_ranks(ctx) == 2 && pentad_context_rank(ctx) == (rank < 2));

    const pentad_transport *t = pentad_context_transport(ctx);
    int64_t sum = rank;
    assert_everywhere(t->all_reduce(t->user, &sum, 1, PENTAD_COMBINE_SUM) == PENTAD_OK);
    assert_everywhere(sum == (rank % 2 ? 1 + 3 : 0 + 2) && t->rank_on_node == t->rank);
    pentad_context_destroy(ctx);
}

static void the_collectives_reach_every_rank(void **state)
{
    (void)state;
    pentad_context *ctx = context_of(MPI_COMM_WORLD, 1);
    const pentad_transport *t = pentad_context_transport(ctx);
    const int64_t large = INT64_C(1) << 60;
    const int64_t wanted[][2] = {[PENTAD_COMBINE_SUM] = {4 * large + 6, -6},
                                 [PENTAD_COMBINE_MIN] = {large, -3},
                                 [PENTAD_COMBINE_MAX] = {large + 3, 0}};
    for (pentad_combination how = 0; how < LENGTH(wanted); how++) {
        int64_t values[] = {large + rank, -rank};
        assert_everywhere(t->all_reduce(t->user, values, 2, how) == PENTAD_OK);
        assert_everywhere(memcmp(values, wanted[how], sizeof values) == 0);
    }

    char own[] = {(char)('a' + rank), '.'}, all[2 * RANKS + 1] = "";
    assert_everywhere(t->all_gather(t->user, own, sizeof own, all) == PENTAD_OK);
    assert_everywhere(strcmp(all, "a.b.c.d.") == 0);
    assert_everywhere(t->broadcast(t->user, 2, own, sizeof own) == PENTAD_OK && own[0] == 'c');
    assert_everywhere(t->all_gather(t->user, NULL, 0, NULL) == PENTAD_OK);
    assert_everywhere(t->broadcast(t->user, 1, NULL, 0) == PENTAD_OK);
    pentad_context_destroy(ctx);
}

static void transfers_pair_off_in_order_and_move_when_polled(void **state)
{
    (void)state;
    static unsigned char sent[LONG_MESSAGE], received[LONG_MESSAGE];
    pentad_context *ctx = context_of(MPI_COMM_WORLD, 1);
    const pentad_transport *t = pentad_context_transport(ctx);
    const int next = (rank + 1) % RANKS, previous = (rank + RANKS - 1) % RANKS;
    for (int k = 0; k < LONG_MESSAGE; k++) sent[k] = (unsigned char)(1 + (k + rank) % 251);

    /* Twenty of a few bytes, the first empty, and then the rest. */
    bool ok = true;
    for (size_t k = 0, done = 0, size; k <= 20; k++, done += size) {
        size = k < 20 ? k : LONG_MESSAGE - done;
        ok &= t->send(t->user, next, sent + done, size) == PENTAD_OK;
        ok &= t->receive(t->user, previous, received + done, size) == PENTAD_OK;
    }
    const volatile unsigned char *last = &received[LONG_MESSAGE - 1];
    while (ok && *last == 0) t->poll(t->user);
    ok &= t->wait(t->user) == PENTAD_OK;
    for (int k = 0; k < LONG_MESSAGE; k++) ok &= received[k] == 1 + (k + previous) % 251;
    assert_everywhere(ok);
    pentad_context_destroy(ctx);
}

static void a_failure_of_mpi_is_a_status(void **state)
{
    (void)state;
    pentad_context *ctx = context_of(MPI_COMM_WORLD, 1);
    const pentad_transport *t = pentad_context_transport(ctx);
    assert_everywhere(t->send(t->user, RANKS, "x", 1) == PENTAD_ERROR_TRANSPORT);
    assert_everywhere(strstr(pentad_last_error(), "MPI failed") != NULL);
    pentad_context_destroy(ctx);
}

static void the_callers_own_messages_are_undisturbed(void **state)
{
    (void)state;
    int callers = 0, librarys = 0, is_taken = 0;
    MPI_Request request;
    MPI_Irecv(&callers, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    pentad_context *ctx;
    bool ok = create(MPI_COMM_WORLD, 1, &ctx) == PENTAD_OK;
    const pentad_transport *t = pentad_context_transport(ctx);
    ok = ok && t->send(t->user, rank ^ 1, &(int){7}, sizeof(int)) == PENTAD_OK &&
         t->receive(t->user, rank ^ 1, &librarys, sizeof librarys) == PENTAD_OK &&
         t->wait(t->user) == PENTAD_OK;
    pentad_context_destroy(ctx);

    MPI_Test(&request, &is_taken, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&(int){9}, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert_everywhere(ok && !is_taken && callers == 9 && librarys == 7);

    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    assert_everywhere(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}

static int threads_on(MPI_Comm communicator, int asked)
{
    pentad_context *ctx = context_of(communicator, asked);
    const int threads = pentad_context_threads(ctx);
    pentad_context_destroy(ctx);
    return threads;
}

static void ranks_divide_the_cores_that_they_share(void **state)
{
    (void)state;
    cpu_set_t allowed;
    assert_everywhere(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    const int cores = CPU_COUNT(&allowed);
    if (!on_all_ranks(cores > 1 && !getenv("OMP_NUM_THREADS"))) skip();

    assert_everywhere(threads_on(MPI_COMM_SELF, 0) == cores);
    assert_everywhere(threads_on(MPI_COMM_WORLD, 0) == (cores < RANKS ? 1 : cores / RANKS));
    assert_everywhere(threads_on(MPI_COMM_WORLD, 3) == 3);

    setenv("OMP_NUM_THREADS", "2", 1); /* OpenMP has read its own already. */
    const int undivided = threads_on(MPI_COMM_WORLD, 0);
    unsetenv("OMP_NUM_THREADS");
    pentad_system_info system;
    assert_everywhere(pentad_describe_system(&system, sizeof system) == PENTAD_OK);
    assert_everywhere(undivided == system.threads);
}

static void what_is_no_group_of_ranks_is_refused(void **state)
{
    (void)state;
    assert_everywhere(is_refused(MPI_COMM_NULL, 1, "MPI_COMM_NULL"));
    MPI_Comm half, bridge;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &bridge);
    assert_everywhere(is_refused(bridge, 1, "two groups"));
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&half);
}

static void bad_options_on_one_rank_fail_on_all(void **state)
{
    (void)state;
    assert_everywhere(is_refused(MPI_COMM_WORLD, rank == 2 ? -5 : 1, "threads is -5"));
}

/* It is the last, since it ends MPI. */
static void mpi_must_be_running(void **state)
{
    (void)state;
    pentad_context *late = context_of(MPI_COMM_WORLD, 1);
    MPI_Finalize();
    pentad_context_destroy(late);
    assert_true(was_refused_at_first);
    assert_true(is_refused(MPI_COMM_WORLD, 1, "MPI is not running"));
}

int main(int argc, char **argv)
{
    was_refused_at_first = is_refused(MPI_COMM_WORLD, 1, "MPI is not running");
    int threading, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != RANKS) return fprintf(stderr, "run it on %d ranks\n", RANKS), EXIT_FAILURE;
    if (rank > 0 && !freopen("/dev/null", "w", stdout)) return EXIT_FAILURE;

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_context_spans_its_own_communicator_and_outlives_it),
        cmocka_unit_test(the_collectives_reach_every_rank),
        cmocka_unit_test(transfers_pair_off_in_order_and_move_when_polled),
        cmocka_unit_test(a_failure_of_mpi_is_a_status),
        cmocka_unit_test(the_callers_own_messages_are_undisturbed),
        cmocka_unit_test(ranks_divide_the_cores_that_they_share),
        cmocka_unit_test(what_is_no_group_of_ranks_is_refused),
        cmocka_unit_test(bad_options_on_one_rank_fail_on_all),
        cmocka_unit_test(mpi_must_be_running),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
