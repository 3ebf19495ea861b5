/* The contract: arrays of every kind, and verification. */
#include <string.h>

#include "scene.h"

/* ---- Arrays ---- */

static pentad_memory backend_memory(void)
{
    return backend_under_test() == PENTAD_BACKEND_CUDA ? PENTAD_DEVICE : PENTAD_HOST;
}

/* An array of the same shape whose first axis runs fastest, and backwards. */
static pentad_array scattered_like(pentad_context *ctx, pentad_memory memory, pentad_type type,
                                   const pentad_array *model)
{
    pentad_array array = test_array(ctx, memory, type, model->rank, model->shape);
    for (int64_t axis = 0, stride = 1; axis < array.rank; stride *= array.shape[axis++])
        array.strides[axis] = stride;
    array.data = (char *)array.data + (size_t)(array.shape[0] - 1) * pentad_type_size(type);
    array.strides[0] = -1;
    return array;
}

/* A contiguous complex64 array of the same shape, four bytes off its natural alignment. */
static pentad_array misaligned_like(pentad_context *ctx, const pentad_array *model)
{
    const int64_t floats = floats_in(model) + 1;
    pentad_array array = *model;
    array.memory = backend_memory();
    array.data = (float *)test_array(ctx, array.memory, PENTAD_FLOAT32, 1, &floats).data + 1;
    return array;
}

static void arrays_of_any_layout_give_the_same_images(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const scene s = small_scene(CHAIN_IQ);
    const pentad_array echoes = noise_echoes(&s, 3), expected = image_of(ctx, &s, &echoes);
    const pentad_array layouts[][2] = {
        {silent_echoes(&s, 3), blank_images(&s, 3)},
        {scattered_like(ctx, PENTAD_HOST, PENTAD_COMPLEX128, &echoes),
         scattered_like(ctx, backend_memory(), PENTAD_COMPLEX64, &expected)},
        {scattered_like(ctx, backend_memory(), PENTAD_COMPLEX64, &echoes),
         scattered_like(ctx, PENTAD_HOST, PENTAD_COMPLEX128, &expected)},
        {misaligned_like(ctx, &echoes), misaligned_like(ctx, &expected)}};

    pentad_beamform *plan = plan_of(ctx, &s);
    for (size_t k = 0; k < LENGTH(layouts); k++) {
        const pentad_array images = blank_images(&s, 3);
        assert_ok(pentad_array_copy(ctx, &echoes, &layouts[k][0]));
        assert_ok(pentad_beamform_image(plan, &layouts[k][0], &layouts[k][1]));
        assert_ok(pentad_array_copy(ctx, &layouts[k][1], &images));
        assert_true(relative_difference(&images, &expected) == 0);
        assert_true(verification_of(ctx, &s, &layouts[k][0], &layouts[k][1]).passed);
    }
    pentad_beamform_destroy(plan);
}

static bool cancel(void *calls, double fraction)
{
    ++*(int *)calls;
    return !(fraction > 0 && fraction <= 1);
}

static void the_host_can_cancel_within_one_frame(void **state)
{
    context_or_skip(state);
    if (backend_under_test() == PENTAD_BACKEND_CUDA) return;
    for (chain kind = 0; kind < CHAIN_COUNT; kind++) {
        pentad_context *ctx = extra_context(backend_under_test(), 1);
        scene s = small_scene(kind);
        s.grid.z.count = 100;
        const pentad_array echoes = noise_echoes(&s, 1), images = blank_images(&s, 1);
        int calls = 0;
        pentad_context_set_progress(ctx, cancel, &calls);
        pentad_beamform *plan = plan_of(ctx, &s);
        assert_fails(pentad_beamform_image(plan, &echoes, &images), PENTAD_ERROR_CANCELLED, "");
        assert_int_equal(calls, 1);
        assert_true(isnan(((float *)images.data)[floats_in(&images) - 1]));
        pentad_beamform_destroy(plan);
    }
}

static void a_plan_says_what_it_settled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_RF);
    s.options.demodulation = PENTAD_BEAMFORM_DEMODULATION_AUTO;
    s.options.precision = PENTAD_FLOAT16;
    pentad_beamform *plan = plan_of(ctx, &s);
    pentad_beamform_info info;
    assert_ok(pentad_beamform_describe(plan, &info, sizeof info));
    pentad_beamform_destroy(plan);

    static const pentad_type precisions[] = {[PENTAD_BACKEND_CUDA] = PENTAD_FLOAT16,
                                             [PENTAD_BACKEND_CPU] = PENTAD_FLOAT32,
                                             [PENTAD_BACKEND_REFERENCE] = PENTAD_FLOAT64};
    assert_int_equal(info.backend, backend_under_test());
    const bool is_never_float16 = info.backend == PENTAD_BACKEND_CUDA && !info.least_float16_frames;
    assert_int_equal(info.precision, is_never_float16 ? PENTAD_FLOAT32 : precisions[info.backend]);
    assert_true(info.image_rank == 2 && info.image_shape[0] == 7 && info.image_shape[1] == 11);
    assert_int_equal(info.iq_samples, s.recording.samples);
    assert_int_equal(info.demodulation, PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH);
    assert_int_equal(info.image_type, PENTAD_COMPLEX64);
}

static void a_plan_keeps_its_own_copy_of_every_table(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { POINTS = 4 };

    struct {
        double points[3 * POINTS], positions[3 * 21], sensitivity[PENTAD_BEAMFORM_SENSITIVITIES];
        double times[2 * POINTS], weights[2 * POINTS], offsets[2];
    } tables;

    for (int k = 0; k < 3 * POINTS; k++) tables.points[k] = k % 3 == 2 ? 5e-3 : 1e-4 * k;
    for (int k = 0; k < 3 * 21; k++) tables.positions[k] = random_uniform(-1e-3, 1e-3);
    for (int k = 0; k <= 100; k++) tables.sensitivity[k] = random_uniform(0.5, 1);
    for (int k = 0; k < 2 * POINTS; k++) {
        tables.times[k] = random_uniform(2e-6, 3e-6);
        tables.weights[k] = random_uniform(1, 2);
        tables.offsets[k % 2] = random_uniform(0, 1e-6);
    }
    scene s = small_scene(CHAIN_IQ);
    s.probe.kind = PENTAD_BEAMFORM_PROBE_CUSTOM;
    s.probe.positions = tables.positions;
    s.probe.sensitivity = tables.sensitivity;
    s.transmits.kind = PENTAD_BEAMFORM_WAVE_TABLE;
    s.transmits.times = tables.times;
    s.transmits.weights = tables.weights;
    s.transmits.time_offsets = tables.offsets;
    s.grid.kind = PENTAD_BEAMFORM_GRID_POINTS;
    s.grid.points = tables.points;
    s.grid.point_count = POINTS;
    const pentad_array echoes = noise_echoes(&s, 1), images = blank_images(&s, 1);
    const pentad_array expected = image_of(ctx, &s, &echoes);

    pentad_beamform *plan = plan_of(ctx, &s);
    memset(&tables, 0xff, sizeof tables);
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_beamform_image(plan, &echoes, &images));
    assert_ok(pentad_beamform_image_verify(plan, &echoes, &images, &report));
    pentad_beamform_destroy(plan);
    assert_true(relative_difference(&images, &expected) == 0 && report.passed);
}

/* ---- Verification ---- */

static void a_corrupted_image_fails_verification(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const scene s = small_scene(CHAIN_BUTTERWORTH);
    const pentad_array echoes = noise_echoes(&s, 3), images = image_of(ctx, &s, &echoes);
    assert_true(verification_of(ctx, &s, &echoes, &images).passed);

    static const float faults[] = {0.05F, NAN};
    for (size_t k = 0; k < LENGTH(faults); k++) {
        ((float complex *)images.data)[120] += faults[k];
        const pentad_verification report = verification_of(ctx, &s, &echoes, &images);
        assert_false(report.passed);
        assert_int_equal(report.worst, 120);
    }
}

static void a_large_job_is_sampled_and_a_wrong_gain_is_found(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only()) skip();
    scene s = small_scene(CHAIN_RF);
    s.grid.x.count = s.grid.z.count = 500;
    const pentad_array echoes = noise_echoes(&s, 2), images = image_of(ctx, &s, &echoes);
    for (int64_t k = 0; k < floats_in(&images); k++) ((float *)images.data)[k] *= 1.001F;

    const pentad_verification report = verification_of(ctx, &s, &echoes, &images);
    assert_in_range(report.checked, 1000, pentad_array_count(&images) - 1000);
    assert_at_most(fabs(report.error - 1e-3), 1e-5);
    assert_false(report.passed);
}

static void a_pixel_on_the_edge_of_the_recording_is_skipped(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_RF);
    pentad_beamform_transmits_init(&s.transmits, sizeof s.transmits);
    s.grid.x = (pentad_beamform_axis){0, 0, 1};
    s.grid.z.first = s.recording.start_time * s.recording.sound_speed / 2;
    const pentad_array echoes = noise_echoes(&s, 1);
    ((float *)echoes.data)[10 * s.recording.samples] = 2; /* The term in doubt. */
    const pentad_array images = image_of(ctx, &s, &echoes);
    *(float *)images.data += 2;

    const pentad_verification report = verification_of(ctx, &s, &echoes, &images);
    assert_true(report.passed);
    assert_int_equal(report.skipped, 1);
    assert_int_equal(report.checked, s.grid.z.count - 1);

    *(float *)images.data += 3;
    assert_false(verification_of(ctx, &s, &echoes, &images).passed);
}

/* The middle element hears each pixel halfway between two samples. */
static void a_job_whose_every_pixel_is_on_an_edge_can_pass_and_can_fail(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_RF);
    pentad_beamform_transmits_init(&s.transmits, sizeof s.transmits);
    s.options.interpolation = PENTAD_BEAMFORM_INTERPOLATION_NEAREST;
    s.recording.start_time = 0;
    const double sample = s.recording.sound_speed / s.recording.sampling_frequency / 2;
    s.grid.x = (pentad_beamform_axis){0, 0, 1};
    s.grid.z = (pentad_beamform_axis){100.5 * sample, 120.5 * sample, 21};
    const pentad_array echoes = noise_echoes(&s, 1), images = image_of(ctx, &s, &echoes);
    assert_true(verification_of(ctx, &s, &echoes, &images).passed);
    for (int k = 0; k < 21; k++) ((float *)images.data)[k] *= -1;
    assert_false(verification_of(ctx, &s, &echoes, &images).passed);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_of_any_layout_give_the_same_images),
        cmocka_unit_test(the_host_can_cancel_within_one_frame),
        cmocka_unit_test(a_plan_says_what_it_settled),
        cmocka_unit_test(a_plan_keeps_its_own_copy_of_every_table),
        cmocka_unit_test(a_corrupted_image_fails_verification),
        cmocka_unit_test(a_large_job_is_sampled_and_a_wrong_gain_is_found),
        cmocka_unit_test(a_pixel_on_the_edge_of_the_recording_is_skipped),
        cmocka_unit_test(a_job_whose_every_pixel_is_on_an_edge_can_pass_and_can_fail),
    };
    return run_on_every_backend(tests, argc, argv);
}
