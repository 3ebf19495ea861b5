/* The contract: arrays of every kind, verification, and refusals. */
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

static void a_long_recording_streams_from_the_host(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_BUTTERWORTH);
    s.options.precision = PENTAD_FLOAT16;
    const int64_t frames = small_cases_only() ? 5 : 3001;

    /* One frame of int16, repeated by a stride of zero. */
    pentad_array echoes = silent_echoes(&s, 1);
    echoes.type = PENTAD_INT16;
    for (int64_t k = 0; k < pentad_array_count(&echoes); k++)
        ((int16_t *)echoes.data)[k] = (int16_t)random_uniform(-32768, 32767);
    const pentad_array expected = image_of(ctx, &s, &echoes), images = blank_images(&s, frames);
    echoes.shape[0] = frames;
    echoes.strides[0] = 0;

    pentad_beamform *plan = plan_of(ctx, &s);
    assert_ok(pentad_beamform_image(plan, &echoes, &images));
    pentad_beamform_destroy(plan);
    for (int64_t frame = 0; frame < frames; frame++) {
        const pentad_array image = pentad_array_select(&images, 0, frame);
        assert_at_most(relative_difference(&image, &expected), 1e-6);
    }
}

static bool cancel(void *calls, double fraction)
{
    ++*(int *)calls;
    return !(fraction > 0 && fraction <= 1);
}

static void the_progress_callback_can_cancel(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const scene s = small_scene(CHAIN_IQ);
    const pentad_array echoes = noise_echoes(&s, 1), images = blank_images(&s, 1);
    int calls = 0;
    pentad_context_set_progress(ctx, cancel, &calls);
    pentad_beamform *plan = plan_of(ctx, &s);
    assert_fails(pentad_beamform_image(plan, &echoes, &images), PENTAD_ERROR_CANCELLED, "");
    assert_int_equal(calls, 1);
    pentad_beamform_destroy(plan);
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
    assert_int_equal(info.precision, precisions[info.backend]);
    assert_int_equal(info.demodulation, PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH);
    assert_int_equal(info.image_type, PENTAD_COMPLEX64);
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

/* ---- Refusals ---- */

#define assert_refused(kind, change, words)                                                        \
    do {                                                                                           \
        scene s = small_scene(kind);                                                               \
        s.change;                                                                                  \
        pentad_beamform *plan = NULL;                                                              \
        assert_fails(try_plan(ctx, &s, &plan), PENTAD_ERROR_ARGUMENT, words);                      \
        assert_null(plan);                                                                         \
    } while (0)

static void wrong_values_are_refused_by_name(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const double degrees[] = {-10, 10}, not_finite[] = {0, NAN};
    assert_refused(CHAIN_RF, probe.elements = 0, "number of elements is 0");
    assert_refused(CHAIN_RF, probe.pitch = -1, "pitch is -1");
    assert_refused(CHAIN_RF, transmits.count = 0, "number of transmits");
    assert_refused(CHAIN_RF, transmits.angles = degrees, "radians");
    assert_refused(CHAIN_RF, transmits.angles = not_finite, "angle 1");
    assert_refused(CHAIN_RF, transmits.time_offsets = not_finite, "time_offsets");
    assert_refused(CHAIN_RF, recording.samples = 1, "number of samples");
    assert_refused(CHAIN_RF, recording.sampling_frequency = 0, "sampling_frequency");
    assert_refused(CHAIN_RF, recording.sampling_frequency = 20, "units");
    assert_refused(CHAIN_RF, recording.sound_speed = NAN, "sound_speed");
    assert_refused(CHAIN_RF, grid.x.count = 0, "along x");
    assert_refused(CHAIN_RF, grid.x.first = 1, "the lesser first");
    assert_refused(CHAIN_RF, grid.z.first = -1e-3, "behind the probe");
    assert_refused(CHAIN_RF, grid.z.last = 1e4, "units");
    assert_refused(CHAIN_RF, options.f_number = -1, "f_number");
    assert_refused(CHAIN_RF, options.precision = PENTAD_FLOAT64, "precision");
    assert_refused(CHAIN_IQ, options.demodulation = PENTAD_BEAMFORM_DEMODULATION_ANALYTIC, "IQ");
    assert_refused(CHAIN_ANALYTIC, recording.center_frequency = 0, "center_frequency");
    assert_refused(CHAIN_BUTTERWORTH, recording.samples = 18, "19 or more");
    assert_refused(CHAIN_BUTTERWORTH, recording.bandwidth = 60, "bandwidth");
}

static void a_grid_outside_the_recording_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_beamform_axis deep = {9e-3, 20e-3, 50}, shallow = {0, 0.2e-3, 5};
    const pentad_beamform_axis aside = {8e-3, 20e-3, 50}, astride = {0.1e-3, 20e-3, 2};
    assert_refused(CHAIN_RF, grid.z = deep, "outside the recording");
    assert_refused(CHAIN_RF, grid.z = shallow, "outside the recording");
    assert_refused(CHAIN_RF, grid.x = aside, "outside the recording");
    assert_refused(CHAIN_RF, grid.z = astride, "outside the recording");
}

static void wrong_arrays_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const scene s = small_scene(CHAIN_BUTTERWORTH), iq = small_scene(CHAIN_IQ);
    const scene rf = small_scene(CHAIN_RF);
    const pentad_array echoes = silent_echoes(&s, 2), images = blank_images(&s, 2);
    pentad_array inside_echoes = images;
    inside_echoes.data = echoes.data;

    const struct {
        pentad_array echoes, images;
        const char *words;
    } cases[] = {{silent_echoes(&iq, 2), images, "echoes"},
                 {pentad_array_slice(&echoes, 2, 0, 20), images, "echoes"},
                 {pentad_array_select(&echoes, 0, 0), images, "echoes"},
                 {echoes, blank_images(&s, 1), "images"},
                 {echoes, blank_images(&rf, 2), "images"},
                 {echoes, inside_echoes, "overlaps"}};

    pentad_beamform *plan = plan_of(ctx, &s);
    for (size_t k = 0; k < LENGTH(cases); k++)
        assert_fails(pentad_beamform_image(plan, &cases[k].echoes, &cases[k].images),
                     PENTAD_ERROR_ARGUMENT, cases[k].words);
    assert_fails(pentad_beamform_image(NULL, &echoes, &images), PENTAD_ERROR_ARGUMENT, "plan");
    assert_fails(pentad_beamform_image_verify(plan, &echoes, &images, NULL), PENTAD_ERROR_ARGUMENT,
                 "report");
    pentad_beamform_destroy(plan);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_of_any_layout_give_the_same_images),
        cmocka_unit_test(a_long_recording_streams_from_the_host),
        cmocka_unit_test(the_progress_callback_can_cancel),
        cmocka_unit_test(the_host_can_cancel_within_one_frame),
        cmocka_unit_test(a_plan_says_what_it_settled),
        cmocka_unit_test(a_corrupted_image_fails_verification),
        cmocka_unit_test(a_large_job_is_sampled_and_a_wrong_gain_is_found),
        cmocka_unit_test(a_pixel_on_the_edge_of_the_recording_is_skipped),
        cmocka_unit_test(wrong_values_are_refused_by_name),
        cmocka_unit_test(a_grid_outside_the_recording_is_refused),
        cmocka_unit_test(wrong_arrays_are_refused),
    };
    return run_on_every_backend(tests, argc, argv);
}
