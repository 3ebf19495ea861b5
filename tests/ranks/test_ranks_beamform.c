/* A grid's pixels, divided among ranks. */
#include <complex.h>
#include <math.h>
#include <pentad/beamform.h>

#include "support/support.h"
#include "threads.h"

enum { ELEMENTS = 64, SAMPLES = 400, COLUMNS = 24, MOST_ROWS = 200, LARGE_SIDE = 1100 };

static const double pitch = 0.3e-3, width = 2e-3, first_depth = 1e-3, last_depth = 25e-3;

typedef struct trial {
    int64_t rows;
    int spoiler; /* The rank that spoils a pixel before the verification, or -1. */
    int misfit;  /* The rank that has another grid, or -1. */
    float complex echoes[ELEMENTS * SAMPLES], image[MOST_ROWS * COLUMNS];
    pentad_beamform_info parts[MOST_RANKS];
    pentad_verification verdicts[MOST_RANKS];
} trial;

static trial *new_trial(int64_t rows)
{
    static trial t;
    t = (trial){.rows = rows, .spoiler = -1, .misfit = -1};
    for (int k = 0; k < ELEMENTS * SAMPLES; k++) t.echoes[k] = cexpf(I * (float)(k * k % 1009));
    return &t;
}

static pentad_status make_plan(pentad_context *ctx, int64_t rows, int64_t columns,
                               pentad_beamform **plan)
{
    pentad_beamform_probe probe;
    pentad_beamform_transmits transmits;
    pentad_beamform_recording recording;
    pentad_beamform_grid grid;
    pentad_beamform_probe_init(&probe, sizeof probe);
    pentad_beamform_transmits_init(&transmits, sizeof transmits);
    pentad_beamform_recording_init(&recording, sizeof recording);
    pentad_beamform_grid_init(&grid, sizeof grid);
    probe.elements = ELEMENTS;
    probe.pitch = pitch;
    recording.signal = PENTAD_BEAMFORM_SIGNAL_IQ;
    recording.samples = SAMPLES;
    recording.sampling_frequency = 10e6;
    recording.center_frequency = 5e6;
    grid.x = (pentad_beamform_axis){-width / 2, width / 2, columns};
    grid.z = (pentad_beamform_axis){first_depth, last_depth, rows};
    return pentad_beamform_create_part(ctx, &probe, &transmits, &recording, &grid, NULL, plan);
}

static pentad_status image_part(pentad_context *ctx, void *user)
{
    trial *t = user;
    const int rank = pentad_context_rank(ctx);
    pentad_beamform *plan;
    pentad_status status = make_plan(ctx, t->rows - (rank == t->misfit), COLUMNS, &plan);
    if (status != PENTAD_OK) return status;

    pentad_beamform_info *part = &t->parts[rank];
    pentad_beamform_describe(plan, part, sizeof *part);
    const pentad_array echoes =
        pentad_array_view(t->echoes, PENTAD_COMPLEX64, 4, (int64_t[]){1, 1, ELEMENTS, SAMPLES});
    const pentad_array image =
        pentad_array_view(t->image + part->first_pixel, PENTAD_COMPLEX64, 3,
                          (int64_t[]){1, part->image_shape[0], part->image_shape[1]});
    status = pentad_beamform_image(plan, &echoes, &image);
    if (rank == t->spoiler) t->image[part->first_pixel + 5] += 10;
    pentad_verification_init(&t->verdicts[rank], sizeof *t->verdicts);
    if (status == PENTAD_OK)
        status = pentad_beamform_image_verify(plan, &echoes, &image, &t->verdicts[rank]);
    pentad_beamform_destroy(plan);
    return status;
}

static crew run_trial(void **state, trial *t, int ranks)
{
    crew c = {.ranks = ranks, .backend = pentad_context_backend(context_or_skip(state))};
    crew_run(&c, image_part, t);
    return c;
}

static void the_parts_make_the_whole_image(void **state)
{
    static const int64_t row_counts[] = {1, 3, 37};
    for (size_t k = 0; k < LENGTH(row_counts); k++)
        for (int ranks = 1; ranks <= 7; ranks += 3) {
            trial *t = new_trial(row_counts[k]);
            const crew c = run_trial(state, t, ranks);
            assert_crew_ended(&c, PENTAD_OK, "");
            int64_t pixels = 0;
            for (int rank = 0; rank < ranks; rank++) {
                const pentad_verification *verdict = &t->verdicts[rank];
                assert_int_equal(t->parts[rank].first_pixel, pixels);
                pixels += t->parts[rank].image_shape[0] * t->parts[rank].image_shape[1];
                assert_true(verdict->passed && verdict->error == t->verdicts[0].error);
                assert_int_equal(verdict->checked + verdict->skipped, t->rows * COLUMNS);
            }
            assert_int_equal(pixels, t->rows * COLUMNS);
        }
}

/* The terms of a row's middle pixel, at the default f-number, grow 25-fold with depth. */
static void the_parts_have_about_the_same_terms(void **state)
{
    trial *t = new_trial(MOST_ROWS);
    const crew c = run_trial(state, t, 4);
    assert_crew_ended(&c, PENTAD_OK, "");
    double terms[4] = {0}, all = 0;
    for (int rank = 0, row = 0; rank < 4; all += terms[rank++])
        for (int64_t k = 0; k < t->parts[rank].image_shape[0]; k++, row++)
            terms[rank] +=
                (first_depth + row * (last_depth - first_depth) / (MOST_ROWS - 1)) / 1.5 / pitch;

    /* Equal numbers of rows would give the last rank 1.7 times the mean. */
    for (int rank = 0; rank < 4; rank++) assert_true(terms[rank] < 1.2 * all / 4);
}

static pentad_status describe_large_part(pentad_context *ctx, void *user)
{
    pentad_beamform_info *part = (pentad_beamform_info *)user + pentad_context_rank(ctx);
    pentad_beamform *plan;
    pentad_status status = make_plan(ctx, LARGE_SIDE, LARGE_SIDE, &plan);
    if (status == PENTAD_OK) status = pentad_beamform_describe(plan, part, sizeof *part);
    pentad_beamform_destroy(plan);
    return status;
}

/* Cut by depth, the first would have 40 % of the pixels. */
static void the_parts_of_a_large_image_have_about_the_same_size(void **state)
{
    pentad_beamform_info parts[4];
    crew c = {.ranks = 4, .backend = pentad_context_backend(context_or_skip(state))};
    crew_run(&c, describe_large_part, parts);
    assert_crew_ended(&c, PENTAD_OK, "");
    int64_t columns = 0;
    for (int rank = 0; rank < 4; columns += parts[rank++].image_shape[1]) {
        assert_int_equal(parts[rank].first_pixel, columns);
        assert_int_equal(parts[rank].image_shape[0], LARGE_SIDE);
        assert_true(parts[rank].image_shape[1] < 0.27 * LARGE_SIDE);
    }
    assert_int_equal(columns, LARGE_SIDE);
}

static void one_wrong_pixel_fails_on_every_rank(void **state)
{
    trial *t = new_trial(37);
    t->spoiler = 2;
    const crew c = run_trial(state, t, 3);
    assert_crew_ended(&c, PENTAD_OK, "");
    for (int rank = 0; rank < 3; rank++) {
        assert_false(t->verdicts[rank].passed);
        assert_int_equal(t->verdicts[rank].worst, t->parts[2].first_pixel + 5);
    }
}

static void a_bad_grid_on_one_rank_fails_on_all(void **state)
{
    trial *t = new_trial(37);
    t->misfit = 1;
    crew c = run_trial(state, t, 3);
    assert_crew_ended(&c, PENTAD_ERROR_ARGUMENT, "the ranks differ in their grids");
    t->rows = 1;
    c = run_trial(state, t, 3);
    assert_crew_ended(&c, PENTAD_ERROR_ARGUMENT, "0 positions along z");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_make_the_whole_image),
        cmocka_unit_test(the_parts_have_about_the_same_terms),
        cmocka_unit_test(the_parts_of_a_large_image_have_about_the_same_size),
        cmocka_unit_test(one_wrong_pixel_fails_on_every_rank),
        cmocka_unit_test(a_bad_grid_on_one_rank_fails_on_all),
    };
    return run_on_every_backend(tests, argc, argv);
}
