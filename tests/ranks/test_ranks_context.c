/* Contexts that span ranks, their agreements, and halos of any layers. */

#include "core/halo.h"
#include "core/ranks.h"
#include "ranks/threads.h"
#include "support.h"

static void test_shares_are_even_and_cover_everything(void **state)
{
    (void)state;
    static const int64_t counts[] = {0, 1, 3, 10, 1001, INT64_MAX};
    for (size_t k = 0; k < LENGTH(counts); k++)
        for (int ranks = 1; ranks < 12; ranks++) {
            assert_int_equal(pentad_share_start(counts[k], 0, ranks), 0);
            assert_int_equal(pentad_share_start(counts[k], ranks, ranks), counts[k]);
            for (int rank = 0; rank < ranks; rank++) {
                const int64_t share = pentad_share_start(counts[k], rank + 1, ranks) -
                                      pentad_share_start(counts[k], rank, ranks);
                assert_int_equal(share, counts[k] / ranks + (rank < counts[k] % ranks));
            }
        }
}

static void test_an_ordinary_context_is_rank_0_of_1(void **state)
{
    const pentad_context *ctx = context_or_skip(state);
    assert_int_equal(pentad_context_rank(ctx), 0);
    assert_int_equal(pentad_context_ranks(ctx), 1);
    assert_null(pentad_context_transport(ctx));
}

static void count_release(void *user)
{
    ++*(int *)user;
}

static void test_an_unsound_transport_is_refused_and_released(void **state)
{
    (void)state;
    int releases = 0;
    pentad_transport transport = {.size = sizeof transport,
                                  .rank = 2,
                                  .ranks = 2,
                                  .user = &releases,
                                  .release = count_release};
    pentad_context *ctx;
    assert_fails(pentad_context_create_with(&transport, NULL, &ctx), PENTAD_ERROR_ARGUMENT,
                 "rank is 2");
    transport.rank = 1;
    assert_fails(pentad_context_create_with(&transport, NULL, &ctx), PENTAD_ERROR_ARGUMENT,
                 "lacks a function");
    assert_null(ctx);
    assert_int_equal(releases, 2);
    transport.size = 0;
    assert_fails(pentad_context_create_with(&transport, NULL, &ctx), PENTAD_ERROR_ARGUMENT,
                 "use its sizeof");
}

static pentad_status create_without_a_place(pentad_context *ctx, void *user)
{
    (void)user;
    pentad_context *second;
    return pentad_context_create_with(pentad_context_transport(ctx), NULL,
                                      pentad_context_rank(ctx) == 1 ? NULL : &second);
}

static void test_a_context_is_made_on_all_ranks_or_none(void **state)
{
    context_or_skip(state);
    crew c = {.ranks = 3, .backend = backend_under_test()};
    crew_run(&c, create_without_a_place, NULL);
    assert_crew_ended(&c, PENTAD_ERROR_ARGUMENT, "out is NULL");
}

static pentad_status lack_memory(void *user, int to, const void *bytes, size_t size)
{
    (void)user, (void)to, (void)bytes, (void)size;
    return pentad_transport_fail(PENTAD_ERROR_MEMORY, "no room for a message");
}

/* Rank 1 stands for one that still waits for the message, and so joins no agreement. */
static pentad_status send_in_vain(pentad_context *ctx, void *user)
{
    (void)user;
    if (pentad_context_rank(ctx) == 1) return PENTAD_OK;
    ctx->transport.send = lack_memory;
    return pentad_ranks_conclude(ctx, pentad_ranks_send(ctx, 1, "", 1));
}

static void test_a_failed_message_waits_for_no_agreement(void **state)
{
    context_or_skip(state);
    crew c = {.ranks = 2, .backend = backend_under_test()};
    crew_run(&c, send_in_vain, NULL);
    assert_int_equal(c.statuses[0], PENTAD_ERROR_TRANSPORT);
    assert_string_equal(c.messages[0], "no room for a message");
}

static pentad_status note_device(pentad_context *ctx, void *devices)
{
    ((int *)devices)[pentad_context_rank(ctx)] = pentad_context_device(ctx);
    return PENTAD_OK;
}

static void test_ranks_take_the_gpus_in_turn(void **state)
{
    gpu_or_skip(state);
    pentad_system_info system;
    assert_ok(pentad_describe_system(&system, sizeof system));
    int devices[MOST_RANKS];
    crew c = {.ranks = 3, .backend = PENTAD_BACKEND_CUDA};
    crew_run(&c, note_device, devices);
    assert_crew_ended(&c, PENTAD_OK, "");
    for (int rank = 0; rank < c.ranks; rank++) assert_int_equal(devices[rank], rank % system.gpus);
}

/* Rank 0 cancels and rank 2 fails at once, where the others would make three agreements. */
static pentad_status fail_unevenly(pentad_context *ctx, void *user)
{
    (void)user;
    const int rank = pentad_context_rank(ctx);
    pentad_status status = rank == 0   ? pentad_fail(PENTAD_ERROR_CANCELLED, "cancelled")
                           : rank == 2 ? pentad_fail(PENTAD_ERROR_MEMORY, "rank 2 has no room")
                                       : PENTAD_OK;
    for (int k = 0; k < 3 && status == PENTAD_OK; k++) status = pentad_ranks_agree(ctx, status);
    status = pentad_ranks_conclude(ctx, status);
    const pentad_status next_call = pentad_ranks_conclude(ctx, PENTAD_OK);
    return next_call != PENTAD_OK ? PENTAD_ERROR_TRANSPORT : status;
}

static void test_a_failure_outranks_a_cancellation_and_the_context_goes_on(void **state)
{
    context_or_skip(state);
    crew c = {.ranks = 4, .backend = backend_under_test()};
    crew_run(&c, fail_unevenly, NULL);
    assert_crew_ended(&c, PENTAD_ERROR_MEMORY, "rank 2 has no room");
}

static pentad_status end_early_on_one(pentad_context *ctx, void *user)
{
    (void)user;
    const bool goes_on = pentad_context_rank(ctx) != 1;
    return pentad_ranks_conclude(ctx, goes_on ? pentad_ranks_agree(ctx, PENTAD_OK) : PENTAD_OK);
}

static void test_ranks_on_different_paths_fail_and_do_not_wait(void **state)
{
    context_or_skip(state);
    crew c = {.ranks = 3, .backend = backend_under_test()};
    crew_run(&c, end_early_on_one, NULL);
    assert_crew_ended(&c, PENTAD_ERROR_ARGUMENT, "the ranks differ in their calls");
}

/* ---- Halos that adjoin their slab, of planes of 3 x 5 ---- */

enum { PLANE = 15, ROOM = 40 };

static const int64_t slab_planes[] = {4, 1, 0, 2, 9, 0};

typedef struct halo_trial {
    int64_t depth;
    int16_t planes[MOST_RANKS][ROOM][PLANE]; /* Each holds its number in the grid, from 1. */
} halo_trial;

static pentad_status trade_planes(pentad_context *ctx, void *user)
{
    halo_trial *t = user;
    const int rank = pentad_context_rank(ctx);
    int16_t (*planes)[PLANE] = t->planes[rank];
    pentad_call call;
    pentad_call_begin(&call, ctx, pentad_context_backend(ctx));
    const pentad_slab slab = pentad_slab_among_ranks(&call, slab_planes[rank]);
    for (int64_t k = 0; k < slab.layers * PLANE; k++)
        planes[slab.first + k / PLANE][k % PLANE] = (int16_t)(slab.first + k / PLANE + 1);

    const pentad_array host = pentad_matrix(planes, PENTAD_INT16, ROOM, PLANE);
    const pentad_array grid = pentad_call_scratch_like(&call, call.memory, &host, PENTAD_INT16);
    pentad_call_copy(&call, &host, &grid);
    pentad_halo halo = pentad_halo_plan(&call, &slab, t->depth, sizeof *planes);
    call.status = pentad_ranks_agree(ctx, call.status);
    if (call.status == PENTAD_OK) {
        int16_t (*own)[PLANE] = (int16_t (*)[PLANE])grid.data + slab.first;
        pentad_halo_begin(&call, &halo, pentad_halo_edges(&halo, own),
                          (pentad_halo_ends){{own - halo.before, own + slab.layers}});
        pentad_halo_finish(&call, &halo);
    }
    pentad_call_copy(&call, &grid, &host);
    return pentad_ranks_conclude(ctx, pentad_call_end(&call));
}

static void test_a_halo_may_come_from_several_ranks(void **state)
{
    context_or_skip(state);
    const int64_t total = 16;
    for (int64_t depth = 0; depth < 20; depth += 1 + depth / 3) {
        halo_trial *t = test_memory(1, sizeof *t);
        t->depth = depth;
        crew c = {.ranks = LENGTH(slab_planes), .backend = backend_under_test()};
        c.takes_device_memory = c.backend == PENTAD_BACKEND_CUDA && depth % 2;
        crew_run(&c, trade_planes, t);
        assert_crew_ended(&c, PENTAD_OK, "");
        for (int64_t rank = 0, first = 0; rank < c.ranks; first += slab_planes[rank++])
            for (int64_t k = 0; k < (int64_t)ROOM * PLANE; k++) {
                const int64_t plane = k / PLANE;
                const bool is_held = slab_planes[rank] > 0 && plane >= first - depth &&
                                     plane < pentad_min(first + slab_planes[rank] + depth, total);
                assert_int_equal(t->planes[rank][plane][k % PLANE], is_held ? plane + 1 : 0);
            }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_shares_are_even_and_cover_everything),
        cmocka_unit_test(test_an_ordinary_context_is_rank_0_of_1),
        cmocka_unit_test(test_an_unsound_transport_is_refused_and_released),
        cmocka_unit_test(test_a_context_is_made_on_all_ranks_or_none),
        cmocka_unit_test(test_a_failed_message_waits_for_no_agreement),
        cmocka_unit_test(test_ranks_take_the_gpus_in_turn),
        cmocka_unit_test(test_a_failure_outranks_a_cancellation_and_the_context_goes_on),
        cmocka_unit_test(test_ranks_on_different_paths_fail_and_do_not_wait),
        cmocka_unit_test(test_a_halo_may_come_from_several_ranks)};
    return run_on_every_backend(tests, argc, argv);
}
