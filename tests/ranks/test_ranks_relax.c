/* Jacobi sweeps in slabs, against the reference on the whole grid. */
#include <math.h>
#include <pentad/laplace.h>
#include <string.h>

#include "ranks/threads.h"
#include "support.h"

typedef struct trial {
    crew crew;
    int64_t starts[MOST_RANKS + 1];
    pentad_array grid, result; /* Whole, and on the host. */
    int64_t sweeps;
    bool in_place, only_verifies;
    int odd_rank; /* Which gets one sweep more, or cancels. */
    bool differs, cancels;
    pentad_verification verdicts[MOST_RANKS];
} trial;

/* `rows` has each rank's, and then -1. */
static trial make_trial(const int64_t *rows, int64_t columns, pentad_type type, int64_t sweeps)
{
    trial t = {.crew.backend = backend_under_test(), .sweeps = sweeps};
    for (; rows[t.crew.ranks] >= 0; t.crew.ranks++)
        t.starts[t.crew.ranks + 1] = t.starts[t.crew.ranks] + rows[t.crew.ranks];
    const int64_t all = t.starts[t.crew.ranks];
    t.grid = pentad_matrix(test_memory(all * columns + 1, sizeof(double)), type, all, columns);
    t.result = pentad_matrix(test_memory(all * columns + 1, sizeof(double)), type, all, columns);
    for (int64_t k = 0; k < all * columns; k++)
        if (type == PENTAD_FLOAT32)
            ((float *)t.grid.data)[k] = (float)random_uniform(-1, 3);
        else
            ((double *)t.grid.data)[k] = random_uniform(-1, 3);
    return t;
}

static pentad_array own_rows(const trial *t, const pentad_array *whole, int rank)
{
    return pentad_array_slice(whole, 0, t->starts[rank], t->starts[rank + 1] - t->starts[rank]);
}

static bool refuse_to_go_on(void *user, double fraction)
{
    (void)user, (void)fraction;
    return false;
}

/* In the back end's own memory. The result comes back even after a failure. */
static pentad_status sweep_in_place(pentad_context *ctx, const trial *t, const pentad_array *slab,
                                    const pentad_array *result)
{
    pentad_array both;
    const pentad_memory memory =
        t->crew.backend == PENTAD_BACKEND_CUDA ? PENTAD_DEVICE : PENTAD_HOST;
    pentad_status status = pentad_array_alloc(ctx, memory, slab->type, 2, slab->shape, &both);
    if (status == PENTAD_OK) status = pentad_array_copy(ctx, slab, &both);
    if (status == PENTAD_OK) status = pentad_laplace_relax_slabs(ctx, &both, t->sweeps, &both);
    const pentad_status fetched = pentad_array_copy(ctx, &both, result);
    pentad_array_free(ctx, &both);
    return status != PENTAD_OK ? status : fetched;
}

static pentad_status run_rank(pentad_context *ctx, void *user)
{
    trial *t = user;
    const int rank = pentad_context_rank(ctx);
    const pentad_array slab = own_rows(t, &t->grid, rank), result = own_rows(t, &t->result, rank);
    const int64_t sweeps = t->sweeps + (t->differs && rank == t->odd_rank);
    if (t->cancels && rank == t->odd_rank) pentad_context_set_progress(ctx, refuse_to_go_on, NULL);
    if (t->only_verifies) {
        pentad_verification_init(&t->verdicts[rank], sizeof t->verdicts[rank]);
        return pentad_laplace_relax_slabs_verify(ctx, &slab, sweeps, &result, &t->verdicts[rank]);
    }
    return t->in_place ? sweep_in_place(ctx, t, &slab, &result)
                       : pentad_laplace_relax_slabs(ctx, &slab, sweeps, &result);
}

static size_t grid_bytes(const trial *t)
{
    return (size_t)pentad_array_count(&t->grid) * pentad_type_size(t->grid.type);
}

static void assert_has_the_bits_of(pentad_context *whole, trial *t)
{
    crew_run(&t->crew, run_rank, t);
    assert_crew_ended(&t->crew, PENTAD_OK, "");
    pentad_array wanted = t->result;
    wanted.data = test_memory((int64_t)grid_bytes(t) + 1, 1);
    assert_ok(pentad_laplace_relax(whole, &t->grid, t->sweeps, &wanted));
    if (memcmp(wanted.data, t->result.data, grid_bytes(t)) != 0)
        fail_msg("%d ranks, %d x %d cells, %d sweeps", t->crew.ranks, (int)wanted.shape[0],
                 (int)wanted.shape[1], (int)t->sweeps);
}

static pentad_verification verdict_on(trial *t)
{
    t->only_verifies = true;
    crew_run(&t->crew, run_rank, t);
    assert_crew_ended(&t->crew, PENTAD_OK, "");
    for (int rank = 1; rank < t->crew.ranks; rank++) {
        assert_int_equal(t->verdicts[rank].passed, t->verdicts[0].passed);
        assert_int_equal(t->verdicts[rank].worst, t->verdicts[0].worst);
    }
    return t->verdicts[0];
}

static void test_any_slabs_give_the_bits_of_the_whole(void **state)
{
    context_or_skip(state);
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 1);
    static const int64_t splits[][MOST_RANKS + 1] = {
        {40, -1},         {1, 1, -1},
        {0, 0, -1},       {1, 0, 0, 1, 1, 0, -1},
        {33, 32, 31, -1}, {2, 90, 3, 0, 70, -1},
        {0, 45, 0, -1},   {3, 3, 3, 3, 3, 3, 3, 3, 3, -1},
        {170, 163, 5, -1}};
    static const int64_t widths[] = {1, 5, 67, 0, 300}, sweeps[] = {0, 1, 8, 9, 17, 50};
    int number = 0;
    for (size_t split = 0; split < LENGTH(splits); split++)
        for (size_t width = 0; width < LENGTH(widths); width++)
            for (size_t k = 0; k < LENGTH(sweeps); k++) {
                if (++number % (small_cases_only() || backend_under_test() == PENTAD_BACKEND_CUDA
                                    ? 7
                                    : 1) !=
                    0)
                    continue;
                const uint64_t choice = random_bits();
                trial t = make_trial(splits[split], widths[width],
                                     choice & 1 ? PENTAD_FLOAT32 : PENTAD_FLOAT64, sweeps[k]);
                t.in_place = choice & 2;
                t.crew.takes_device_memory = choice & 4 && t.crew.backend == PENTAD_BACKEND_CUDA;
                assert_has_the_bits_of(reference, &t);
                const pentad_verification verdict = verdict_on(&t);
                assert_true(verdict.passed);
                assert_int_equal(verdict.checked, pentad_array_count(&t.grid));
            }
}

static void test_deep_halos_travel_while_the_inside_computes(void **state)
{
    context_or_skip(state);
    if (backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    const bool on_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    for (int is_direct = 0; is_direct <= on_gpu; is_direct++) {
        const int64_t columns = 1701, sweeps = on_gpu && small_cases_only() ? 48 : 96;
        trial t = make_trial((int64_t[]){801, 790, 800, -1}, columns, PENTAD_FLOAT32, sweeps);
        t.crew.takes_device_memory = is_direct;
        assert_has_the_bits_of(extra_context(PENTAD_BACKEND_CPU, 0), &t);

        /* A row for each sweep and neighbour, since the sweeps make whole passes on any back end.
         */
        const size_t one_side = (size_t)(sweeps * columns) * sizeof(float);
        assert_int_equal(t.crew.sent_bytes[0], one_side);
        assert_int_equal(t.crew.sent_bytes[1], 2 * one_side);
        assert_in_range(t.crew.sends[0], 1, sweeps / (on_gpu ? 4 : 48));
        assert_true(on_gpu || t.crew.polls[1] > 0);
    }
}

static void test_a_bad_cell_on_one_rank_fails_all_and_spares_their_slabs(void **state)
{
    context_or_skip(state);
    for (int64_t sweeps = 0; sweeps <= 30; sweeps += 5) {
        trial t = make_trial((int64_t[]){50, 2, 60, -1}, 70, PENTAD_FLOAT64, sweeps);
        ((double *)t.grid.data)[(sweeps % 2 ? 51 : 53) * 70 + 9] = NAN;
        ((double *)t.grid.data)[100 * 70 + 1] = INFINITY;
        t.in_place = true;
        crew_run(&t.crew, run_rank, &t);
        assert_crew_ended(&t.crew, PENTAD_ERROR_DATA,
                          sweeps % 2 ? "grid[51, 9] is NaN" : "grid[53, 9] is NaN");
        assert_memory_equal(t.grid.data, t.result.data, grid_bytes(&t));
    }
}

static void test_ranks_that_disagree_are_refused(void **state)
{
    context_or_skip(state);
    trial t = make_trial((int64_t[]){5, 5, 5, -1}, 7, PENTAD_FLOAT32, 3);
    t.differs = true;
    t.odd_rank = 2;
    crew_run(&t.crew, run_rank, &t);
    assert_crew_ended(&t.crew, PENTAD_ERROR_ARGUMENT, "the ranks differ in sweeps");
}

static void test_one_rank_cancels_for_all(void **state)
{
    context_or_skip(state);
    if (small_cases_only()) skip();
    trial t = make_trial((int64_t[]){300, 300, -1}, 600, PENTAD_FLOAT32, INT64_MAX / 2);
    t.cancels = true;
    t.odd_rank = 1;
    crew_run(&t.crew, run_rank, &t);
    assert_crew_ended(&t.crew, PENTAD_ERROR_CANCELLED, "cancelled");
}

/* Whole, by a sample, and by a replay. The wrong cell is the first of the last rank's. */
static void test_verification_finds_a_wrong_cell_on_any_rank(void **state)
{
    context_or_skip(state);
    const bool is_brief = small_cases_only() || backend_under_test() == PENTAD_BACKEND_REFERENCE;

    static const struct {
        int64_t rows, columns, sweeps;
    } cases[] = {{20, 30, 25}, {1100, 2100, 256}, {1000, 2000, 300}};

    for (size_t k = 0; k < (is_brief ? 1 : LENGTH(cases)); k++) {
        const int64_t rows = cases[k].rows, wrong = (rows + 3) * cases[k].columns;
        trial t = make_trial((int64_t[]){rows, 0, 3, rows, -1}, cases[k].columns, PENTAD_FLOAT32,
                             cases[k].sweeps);
        assert_has_the_bits_of(extra_context(PENTAD_BACKEND_CPU, 0), &t);
        float *cell = (float *)t.result.data + wrong;
        *cell = nextafterf(*cell, 9);
        const pentad_verification verdict = verdict_on(&t);
        assert_false(verdict.passed);
        assert_int_equal(verdict.worst, wrong);
        assert_at_most(fabs(verdict.error - 1), 0);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_slabs_give_the_bits_of_the_whole),
        cmocka_unit_test(test_deep_halos_travel_while_the_inside_computes),
        cmocka_unit_test(test_a_bad_cell_on_one_rank_fails_all_and_spares_their_slabs),
        cmocka_unit_test(test_ranks_that_disagree_are_refused),
        cmocka_unit_test(test_one_rank_cancels_for_all),
        cmocka_unit_test(test_verification_finds_a_wrong_cell_on_any_rank)};
    return run_on_every_backend(tests, argc, argv);
}
