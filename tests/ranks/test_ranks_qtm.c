/* Bins that are filled on several ranks and gathered on one. */
#include <math.h>
#include <pentad/qtm.h>

#include "ranks/threads.h"
#include "support.h"

/* The rows from starts[rank] to starts[rank + 1] are that rank's. */
typedef struct scene {
    int level, root;
    double *latitudes, *longitudes, *values;
    int64_t starts[MOST_RANKS + 1];
    bool lacks_values[MOST_RANKS];
    bool mixes_backends;
    int passes; /* In each, a rank adds a part of its rows, and all gather. */

    int64_t occupied[MOST_RANKS];
    pentad_verification verdict;
} scene;

/* Each rank's values have another size, and so need other limbs. Some rows crowd into a cell. */
static scene random_scene(int ranks, int level, int64_t most_rows)
{
    scene s = {.level = level, .root = (int)(random_bits() % (uint64_t)ranks), .passes = 1};
    for (int rank = 0; rank < ranks; rank++)
        s.starts[rank + 1] =
            s.starts[rank] +
            (random_bits() % 4 ? (int64_t)(random_bits() % (uint64_t)most_rows) : 0);
    s.latitudes = test_memory(s.starts[ranks] + 1, sizeof(double));
    s.longitudes = test_memory(s.starts[ranks] + 1, sizeof(double));
    s.values = test_memory(s.starts[ranks] + 1, sizeof(double));
    for (int rank = 0; rank < ranks; rank++) {
        const double scale = ldexp(1, (int)(random_bits() % 400) - 200);
        s.lacks_values[rank] = random_bits() % 4 == 0;
        for (int64_t k = s.starts[rank]; k < s.starts[rank + 1]; k++) {
            s.latitudes[k] = k % 3 ? random_uniform(-90, 90) : 12;
            s.longitudes[k] = k % 3 ? random_uniform(-180, 180) : 34;
            s.values[k] = s.lacks_values[rank] || k % 11 == 0 ? NAN : scale * random_normal();
        }
    }
    return s;
}

static pentad_array rows_of(double *column, int64_t first, int64_t end)
{
    return pentad_vector(column + first, PENTAD_FLOAT64, end - first);
}

static pentad_status add_part(pentad_qtm_bins *bins, const scene *s, int rank, int pass)
{
    const int64_t count = s->starts[rank + 1] - s->starts[rank];
    const int64_t first = s->starts[rank] + pentad_share_start(count, pass, s->passes);
    const int64_t end = s->starts[rank] + pentad_share_start(count, pass + 1, s->passes);
    const pentad_array lat = rows_of(s->latitudes, first, end);
    const pentad_array lon = rows_of(s->longitudes, first, end);
    const pentad_array values = rows_of(s->values, first, end);
    return pentad_qtm_bins_add(bins, &lat, &lon, s->lacks_values[rank] ? NULL : &values);
}

static pentad_status verify_all(pentad_qtm_bins *bins, scene *s, int ranks)
{
    const pentad_array lat = rows_of(s->latitudes, 0, s->starts[ranks]);
    const pentad_array lon = rows_of(s->longitudes, 0, s->starts[ranks]);
    const pentad_array values = rows_of(s->values, 0, s->starts[ranks]);
    pentad_verification_init(&s->verdict, sizeof s->verdict);
    return pentad_qtm_bins_verify(bins, &lat, &lon, &values, &s->verdict);
}

/* The gathering rank moves on with each pass, and ends at the scene's root. */
static pentad_status fill_and_gather(pentad_context *ctx, scene *s)
{
    const int rank = pentad_context_rank(ctx), ranks = pentad_context_ranks(ctx);
    pentad_qtm_bins *bins;
    pentad_status status = pentad_qtm_bins_create(ctx, s->level, NULL, &bins);
    for (int pass = 0; pass < s->passes && status == PENTAD_OK; pass++) {
        status = add_part(bins, s, rank, pass);
        if (status == PENTAD_OK)
            status = pentad_qtm_bins_gather(bins, (s->root + s->passes - 1 - pass) % ranks);
    }
    if (status == PENTAD_OK) status = pentad_qtm_bins_occupied(bins, &s->occupied[rank]);
    if (status == PENTAD_OK && rank == s->root) status = verify_all(bins, s, ranks);
    pentad_qtm_bins_destroy(bins);
    return status;
}

static pentad_status play(pentad_context *ctx, void *user)
{
    scene *s = user;
    if (!s->mixes_backends) return fill_and_gather(ctx, s);
    const pentad_backend backends[] = {backend_under_test(), PENTAD_BACKEND_CPU,
                                       PENTAD_BACKEND_REFERENCE};
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = backends[pentad_context_rank(ctx) % 3];
    pentad_context *own;
    pentad_status status =
        pentad_context_create_with(pentad_context_transport(ctx), &options, &own);
    if (status == PENTAD_OK) status = fill_and_gather(own, s);
    pentad_context_destroy(own);
    return status;
}

/* The verification totals every cell again from the points, since there are under 16,384. */
static crew check_scene(int ranks, scene *s)
{
    crew c = {.ranks = ranks, .backend = backend_under_test()};
    crew_run(&c, play, s);
    assert_crew_ended(&c, PENTAD_OK, "");
    assert_true(s->verdict.error == 0);
    assert_int_equal(s->verdict.checked, s->occupied[s->root]);
    for (int rank = 0; rank < ranks; rank++)
        assert_int_equal(s->occupied[rank] > 0, rank == s->root && s->starts[ranks] > 0);
    return c;
}

static void any_rank_gathers_dense_and_sparse_bins_exactly(void **state)
{
    context_or_skip(state);
    const int levels[] = {0, 4, 7, 12, 29};
    for (int k = 0; k < (small_cases_only() ? 9 : 27); k++) {
        scene s = random_scene(1 + k % MOST_RANKS, levels[k % 5], k % 4 ? 1500 : 3);
        check_scene(1 + k % MOST_RANKS, &s);
    }
}

static void ranks_may_differ_in_back_end_and_gather_again(void **state)
{
    context_or_skip(state);
    for (int k = 0; k < 8; k++) {
        scene s = random_scene(2 + k % 4, k % 2 ? 3 : 15, 2000);
        s.mixes_backends = true;
        s.passes = 1 + k % 3;
        check_scene(2 + k % 4, &s);
    }
}

/* Only the exact sum of the three is 1. */
static void large_values_cancel_between_ranks(void **state)
{
    context_or_skip(state);
    double place[3] = {5, 5, 5}, values[3] = {1e300, 1, -1e300};
    scene s = {6, 1, place, place, values, {0, 1, 2, 3}, .passes = 1};
    check_scene(3, &s);
    assert_int_equal(s.occupied[1], 1);
}

static void only_occupied_cells_travel(void **state)
{
    context_or_skip(state);
    double place[4] = {5, 5, 5, 5}, values[4] = {NAN, NAN, NAN, NAN};
    scene s = {8, 0, place, place, values, {0, 1, 2, 3, 4}, {true, true, true, true}, .passes = 1};
    const crew c = check_scene(4, &s);
    /* How many cells, and then the key and the count of the one. */
    for (int rank = 0; rank < 4; rank++) assert_int_equal(c.sent_bytes[rank], rank ? 24 : 0);
}

/* ---- Failures ---- */

typedef enum mistake { OTHER_LEVEL, OTHER_GEOMETRY, OTHER_ROOT, NO_SUCH_ROOT, SPOILED } mistake;

typedef struct mishap {
    mistake last_rank_makes;
    int64_t occupied[MOST_RANKS];
} mishap;

static pentad_status gather_wrongly(pentad_context *ctx, void *user)
{
    mishap *m = user;
    const int rank = pentad_context_rank(ctx);
    const int made = rank == pentad_context_ranks(ctx) - 1 ? (int)m->last_rank_makes : -1;
    pentad_qtm_options options;
    pentad_qtm_options_init(&options, sizeof options);
    if (made == OTHER_GEOMETRY) options.geometry = PENTAD_QTM_GEOMETRY_LINEAR;
    double degrees = made == SPOILED ? 100 : 10 * rank;
    const pentad_array point = pentad_vector(&degrees, PENTAD_FLOAT64, 1);

    pentad_qtm_bins *bins;
    pentad_status status =
        pentad_qtm_bins_create(ctx, made == OTHER_LEVEL ? 6 : 5, &options, &bins);
    if (status != PENTAD_OK) return status;
    (void)pentad_qtm_bins_add(bins, &point, &point, NULL);
    status = pentad_qtm_bins_gather(bins, made == OTHER_ROOT ? 1 : made == NO_SUCH_ROOT ? 3 : 0);
    if (made != SPOILED) (void)pentad_qtm_bins_occupied(bins, &m->occupied[rank]);
    pentad_qtm_bins_destroy(bins);
    return status;
}

static void one_ranks_mistake_fails_all_and_moves_nothing(void **state)
{
    context_or_skip(state);
    const char *const words[] = {"level", "geometry", "the rank that gathers", "rank is 3",
                                 "clear"};
    for (mistake k = OTHER_LEVEL; k <= SPOILED; k++) {
        crew c = {.ranks = 3, .backend = backend_under_test()};
        mishap m = {.last_rank_makes = k};
        crew_run(&c, gather_wrongly, &m);
        assert_crew_ended(&c, PENTAD_ERROR_ARGUMENT, words[k]);
        for (int rank = 0; rank < 3 - (k == SPOILED); rank++) assert_int_equal(m.occupied[rank], 1);
    }
}

static void an_ordinary_context_keeps_its_bins(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    double place[2] = {5, 50}, values[2] = {1, 2};
    scene s = {6, 0, place, place, values, {0, 2}, .passes = 2};
    assert_ok(fill_and_gather(ctx, &s));
    assert_true(s.verdict.passed);
    assert_int_equal(s.occupied[0], 2);
    assert_fails(pentad_qtm_bins_gather(NULL, 0), PENTAD_ERROR_ARGUMENT, "bins");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_rank_gathers_dense_and_sparse_bins_exactly),
        cmocka_unit_test(ranks_may_differ_in_back_end_and_gather_again),
        cmocka_unit_test(large_values_cancel_between_ranks),
        cmocka_unit_test(only_occupied_cells_travel),
        cmocka_unit_test(one_ranks_mistake_fails_all_and_moves_nothing),
        cmocka_unit_test(an_ordinary_context_keeps_its_bins),
    };
    return run_on_every_backend(tests, argc, argv);
}
