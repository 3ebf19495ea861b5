/* Doppler on every back end, against closed forms and the reference. */
#include <complex.h>
#include <math.h>
#include <pentad/beamform.h>
#include <string.h>

#include "support.h"

static const double nyquist_velocity = 1540 * 2e3 / (4 * 5e6);

static pentad_beamform_doppler_options options_of(int64_t ensemble, int64_t stride, int64_t clutter)
{
    pentad_beamform_doppler_options o;
    pentad_beamform_doppler_options_init(&o, sizeof o);
    o.ensemble = ensemble, o.stride = stride, o.clutter = clutter;
    o.prf = 2e3, o.center_frequency = 5e6;
    return o;
}

static double complex turn(double cycles)
{
    return cexp(2 * M_PI * I * cycles);
}

static pentad_array blank_images(int64_t frames, int64_t pixels)
{
    return pentad_matrix(test_memory(frames * pixels, sizeof(float complex)), PENTAD_COMPLEX64,
                         frames, pixels);
}

/* Four slow components of speckle, 15 dB apart, over noise 60 dB under the first. */
static pentad_array tissue_and_blood(int64_t frames, int64_t pixels)
{
    const pentad_array images = blank_images(frames, pixels);
    for (int64_t p = 0; p < pixels; p++) {
        double complex parts[4];
        for (int k = 0; k < 4; k++)
            parts[k] = pow(0.18, k) * (random_normal() + I * random_normal());
        for (int64_t n = 0; n < frames; n++) {
            double complex x = 1e-3 * (random_uniform(-1.7, 1.7) + I * random_uniform(-1.7, 1.7));
            for (int k = 0; k < 4; k++) x += parts[k], parts[k] *= 1 + 0.003 * I * (k + 1);
            ((float complex *)images.data)[n * pixels + p] = (float complex)x;
        }
    }
    return images;
}

typedef struct maps {
    pentad_array power, velocity;
} maps;

/* The maps lie where the images do, and hold NaN until they are written. */
static maps maps_for(pentad_context *ctx, const pentad_array *images,
                     const pentad_beamform_doppler_options *o, pentad_type type)
{
    pentad_array poison = *images;
    const int64_t ensemble = o->ensemble ? o->ensemble : images->shape[0];
    poison.shape[0] = 1 + (images->shape[0] - ensemble) / (o->stride ? o->stride : ensemble);
    poison.data = &(double){NAN}, poison.type = PENTAD_FLOAT64, poison.memory = PENTAD_HOST;
    memset(poison.strides, 0, sizeof poison.strides);
    const maps m = {test_array(ctx, images->memory, type, poison.rank, poison.shape),
                    test_array(ctx, images->memory, type, poison.rank, poison.shape)};
    assert_ok(pentad_array_copy(ctx, &poison, &m.power));
    assert_ok(pentad_array_copy(ctx, &poison, &m.velocity));
    return m;
}

static maps estimate(pentad_context *ctx, const pentad_array *images,
                     pentad_beamform_doppler_options o, pentad_type type)
{
    const maps m = maps_for(ctx, images, &o, type);
    assert_ok(pentad_beamform_doppler(ctx, images, &o, &m.power, &m.velocity));
    return (maps){copy_to_host(ctx, &m.power), copy_to_host(ctx, &m.velocity)};
}

static pentad_verification verdict(pentad_context *ctx, const pentad_array *images,
                                   pentad_beamform_doppler_options o, const maps *m)
{
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_beamform_doppler_verify(ctx, images, &o, &m->power, &m->velocity, &report));
    return report;
}

static void assert_verified(pentad_context *ctx, const pentad_array *images,
                            pentad_beamform_doppler_options o, pentad_type type)
{
    const maps m = estimate(ctx, images, o, type);
    const pentad_verification report = verdict(ctx, images, o, &m);
    if (!report.passed || report.skipped > 0)
        fail_msg("%d pixels, ensemble %d, stride %d, clutter %d: error %.3g at %d, %d skipped",
                 (int)images->shape[1], (int)o.ensemble, (int)o.stride, (int)o.clutter,
                 report.error, (int)report.worst, (int)report.skipped);
}

static double value_at(const pentad_array *map, int64_t k)
{
    return ((const double *)map->data)[k];
}

static void a_tone_gives_its_power_and_its_velocity_and_wraps(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { FRAMES = 37, PIXELS = 70 };

    const pentad_array images = blank_images(FRAMES, PIXELS);
    for (int n = 0; n < FRAMES; n++)
        for (int p = 0; p < PIXELS; p++)
            ((float complex *)images.data)[n * PIXELS + p] =
                (float complex)((p + 1) * turn(n * (p - 34.3) / 50));

    const maps m = estimate(ctx, &images, options_of(0, 0, 0), PENTAD_FLOAT64);
    for (int p = 0; p < PIXELS; p++) {
        /* A phase that rises from frame to frame is an echo that comes sooner. */
        const double velocity = 2 * nyquist_velocity * remainder((p - 34.3) / 50, 1);
        assert_at_most(fabs(value_at(&m.power, p) / ((p + 1) * (p + 1)) - 1), 1e-7);
        assert_at_most(fabs(value_at(&m.velocity, p) - velocity), 1e-7 * nyquist_velocity);
    }
}

/* Component k is frequency k + 1 in time and k in space, so they are the singular components. */
static pentad_array components(int frames, int pixels, const double *sizes, int count)
{
    const pentad_array images = blank_images(frames, pixels);
    for (int n = 0; n < frames; n++)
        for (int p = 0; p < pixels; p++) {
            double complex x = 0;
            for (int k = 0; k < count; k++)
                x += sizes[k] * turn((double)(k + 1) * n / frames + (double)k * p / pixels);
            ((float complex *)images.data)[n * pixels + p] = (float complex)x;
        }
    return images;
}

static void blood_60_db_under_tissue_is_all_that_the_filter_leaves(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double unequal[] = {0.1, 1, 0.01, 0.3, 1e-3}, equal[] = {1, 1, 1, 1, 1e-3};
    static const double scales[] = {1, 1e-30, 1e30};
    for (size_t k = 0; k < 2 * LENGTH(scales); k++) {
        double sizes[5];
        for (int n = 0; n < 5; n++) sizes[n] = scales[k / 2] * (k % 2 ? equal : unequal)[n];
        const pentad_array images = components(45, 83, sizes, 5);
        const maps m = estimate(ctx, &images, options_of(0, 0, 4), PENTAD_FLOAT64);

        /* Rounding the tissue to float32 adds noise at 1e-4 of the blood, which frames average. */
        for (int p = 0; p < 83; p++) {
            assert_at_most(fabs(value_at(&m.power, p) / (sizes[4] * sizes[4]) - 1), 1e-4);
            assert_at_most(fabs(value_at(&m.velocity, p) / nyquist_velocity - 2 * 5.0 / 45), 1e-5);
        }
    }
}

static void every_shape_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    /* Frames, pixels, ensemble, stride, clutter: round the widths of vectors, tiles and slices. */
    static const int64_t cases[][5] = {
        {2, 1, 2, 0, 0},       {2, 5, 2, 0, 1},     {9, 15, 3, 2, 1},     {7, 16, 7, 0, 6},
        {20, 17, 8, 1, 3},     {31, 63, 9, 11, 4},  {64, 64, 31, 0, 5},   {40, 65, 32, 3, 8},
        {70, 257, 33, 9, 9},   {70, 130, 33, 5, 0}, {12, 4700, 6, 0, 2},  {41, 513, 40, 1, 33},
        {110, 99, 65, 40, 17}, {1030, 3, 2, 1, 1},  {300, 33, 300, 0, 0}, {100, 1100, 97, 3, 12}};
    for (size_t k = 0; k < LENGTH(cases) - small_cases_only(); k++) {
        const int64_t *c = cases[k];
        const pentad_array on_host = tissue_and_blood(c[0], c[1]);
        const pentad_array images = k % 3 ? copy_to_backend(ctx, &on_host) : on_host;
        assert_verified(ctx, &images, options_of(c[2], c[3], c[4]),
                        k % 2 ? PENTAD_FLOAT32 : PENTAD_FLOAT64);
    }
}

static void each_map_is_that_of_its_own_frames(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array images = tissue_and_blood(61, 50);
    for (int64_t stride = 7; stride < 30; stride += 13) {
        const maps all = estimate(ctx, &images, options_of(18, stride, 2), PENTAD_FLOAT64);
        for (int64_t map = 0; map < all.power.shape[0]; map++) {
            const pentad_array frames = pentad_array_slice(&images, 0, map * stride, 18);
            const maps one = estimate(ctx, &frames, options_of(0, 0, 2), PENTAD_FLOAT64);
            for (int p = 0; p < 50; p++)
                assert_at_most(
                    fabs(value_at(&all.power, map * 50 + p) / value_at(&one.power, p) - 1), 1e-7);
        }
    }
}

static void a_filter_with_nothing_left_to_drop_leaves_nothing(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array silence = blank_images(12, 20), few_pixels = tissue_and_blood(24, 3);
    pentad_array still = tissue_and_blood(1, 40), blink = blank_images(12, 20);
    still.shape[0] = 19, still.strides[0] = 0;
    ((float *)blink.data)[2 * 47] = 1;

    const pentad_array *cases[] = {&silence, &few_pixels, &still, &blink};
    for (size_t k = 0; k < LENGTH(cases); k++) {
        const maps m = estimate(ctx, cases[k], options_of(0, 0, 9), PENTAD_FLOAT64);
        for (int64_t p = 0; p < cases[k]->shape[1]; p++)
            assert_at_most(value_at(&m.power, p), 1e-16);
        assert_true(verdict(ctx, cases[k], options_of(0, 0, 9), &m).passed);
    }
}

static void any_layout_of_the_arrays_will_do(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_beamform_doppler_options o = options_of(10, 4, 2);
    const pentad_array flat = tissue_and_blood(23, 60);
    const pentad_array volumes =
        pentad_array_view(flat.data, flat.type, 4, (int64_t[]){23, 3, 4, 5});
    const pentad_array wide = test_array(ctx, PENTAD_HOST, PENTAD_COMPLEX128, 4, volumes.shape);
    assert_ok(pentad_array_copy(ctx, &volumes, &wide));
    const pentad_array resident = copy_to_backend(ctx, &volumes);
    const pentad_array cropped = pentad_array_slice(&resident, 3, 1, 3);
    pentad_array askew = pentad_array_slice(&resident, 0, 0, 22);
    askew.data = (float *)askew.data + 1;
    assert_verified(ctx, &wide, o, PENTAD_FLOAT32);
    assert_verified(ctx, &cropped, o, PENTAD_FLOAT32);
    assert_verified(ctx, &cropped, options_of(5, 8, 1), PENTAD_FLOAT32);
    assert_verified(ctx, &askew, o, PENTAD_FLOAT32);

    maps apart = maps_for(ctx, &volumes, &o, PENTAD_FLOAT32);
    apart.velocity = maps_for(ctx, &resident, &o, PENTAD_FLOAT64).velocity;
    pentad_beamform_doppler_options without_rates = o;
    without_rates.prf = without_rates.center_frequency = 0;
    assert_ok(pentad_beamform_doppler(ctx, &resident, &without_rates, &apart.power, NULL));
    assert_ok(pentad_beamform_doppler(ctx, &volumes, &o, NULL, &apart.velocity));
    assert_true(verdict(ctx, &volumes, o, &apart).passed);
}

static void threads_do_not_change_a_bit(void **state)
{
    context_or_skip(state);
    const pentad_array images = tissue_and_blood(30, 1500);
    maps m[2];
    for (int k = 0; k < 2; k++)
        m[k] = estimate(extra_context(backend_under_test(), 1 + 2 * k), &images,
                        options_of(12, 6, 3), PENTAD_FLOAT64);
    assert_memory_equal(m[0].power.data, m[1].power.data, 4 * 1500 * sizeof(double));
    assert_memory_equal(m[0].velocity.data, m[1].velocity.data, 4 * 1500 * sizeof(double));
}

static void a_longer_recording_takes_no_more_memory(void **state)
{
    context_or_skip(state);
    pentad_array images = tissue_and_blood(1, 40);
    images.strides[0] = 0;
    size_t peaks[2];
    for (int k = 0; k < 2; k++) {
        images.shape[0] = 2048 << k;
        pentad_context *ctx = extra_context(backend_under_test(), 1);
        float *values = test_memory(images.shape[0] / 2 * 40, sizeof *values);
        const pentad_array power = pentad_matrix(values, PENTAD_FLOAT32, images.shape[0] / 2, 40);
        const pentad_beamform_doppler_options o = options_of(2, 0, 0);
        assert_ok(pentad_beamform_doppler(ctx, &images, &o, &power, NULL));
        assert_true(values[0] > 0 && values[pentad_array_count(&power) - 40] == values[0]);
        peaks[k] = pentad_context_peak_bytes(ctx);
    }
    assert_int_equal(peaks[0], peaks[1]);
}

static void verification_finds_one_wrong_pixel(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array images = components(24, 50, (double[]){1, 0.1, 2e-3}, 3);
    const pentad_beamform_doppler_options o = options_of(0, 0, 2);
    const maps m = estimate(ctx, &images, o, PENTAD_FLOAT32);
    assert_true(verdict(ctx, &images, o, &m).passed);
    assert_int_equal(verdict(ctx, &images, o, &m).checked, 50);
    assert_false(verdict(ctx, &images, options_of(0, 0, 1), &m).passed);

    static const float factors[] = {1.0001F, -1, NAN};
    for (size_t k = 0; k < 2 * LENGTH(factors); k++) {
        float *value = (float *)(k % 2 ? m.power : m.velocity).data + 31, right = *value;
        *value *= factors[k / 2];
        const pentad_verification report = verdict(ctx, &images, o, &m);
        assert_true(!report.passed && report.worst == 31);
        *value = right;
    }
}

static void a_cut_between_equal_components_is_not_vouched_for(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array images = blank_images(4, 4);
    for (int k = 0; k < 4; k++) ((float complex *)images.data)[5 * k] = 1;
    const maps m = estimate(ctx, &images, options_of(0, 0, 2), PENTAD_FLOAT64);
    double left = 0;
    for (int p = 0; p < 4; p++) left += value_at(&m.power, p);
    assert_at_most(fabs(left - 0.5), 1e-14);
    const pentad_verification report = verdict(ctx, &images, options_of(0, 0, 2), &m);
    assert_true(!report.passed && report.skipped == 4);
}

static bool refuse(void *user, double fraction)
{
    (void)user, (void)fraction;
    return false;
}

static void bad_arguments_and_values_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array images = tissue_and_blood(20, 9), one = pentad_array_slice(&images, 0, 0, 1);
    pentad_beamform_doppler_options o = options_of(8, 6, 1);
    const maps m = maps_for(ctx, &images, &o, PENTAD_FLOAT32);

    const struct {
        pentad_beamform_doppler_options options;
        const char *words;
    } cases[] = {
        {options_of(1, 0, 0), "ensemble is 1"},         {options_of(21, 0, 0), "the 20 frames"},
        {options_of(8, -1, 0), "stride is -1"},         {options_of(8, 6, 8), "use 0 to 7"},
        {options_of(8, 6, -1), "clutter is -1"},        {options_of(8, 0, 1), "must be (2, 9)"},
        {options_of(8, INT64_MAX, 1), "must be (1, 9)"}};

    for (size_t k = 0; k < LENGTH(cases); k++)
        assert_fails(pentad_beamform_doppler(ctx, &images, &cases[k].options, &m.power, NULL),
                     PENTAD_ERROR_ARGUMENT, cases[k].words);
    assert_fails(pentad_beamform_doppler(ctx, &one, NULL, &m.power, NULL), PENTAD_ERROR_ARGUMENT,
                 "2 frames or more");
    assert_fails(pentad_beamform_doppler(ctx, &m.velocity, &o, &m.power, NULL),
                 PENTAD_ERROR_ARGUMENT, "complex");
    assert_fails(pentad_beamform_doppler(ctx, &images, &o, NULL, NULL), PENTAD_ERROR_ARGUMENT,
                 "both NULL");
    assert_fails(pentad_beamform_doppler(ctx, &images, &o, &m.power, &m.power),
                 PENTAD_ERROR_ARGUMENT, "overlap");
    const pentad_array long_images = blank_images(4097, 1);
    assert_fails(
        pentad_beamform_doppler(ctx, &long_images,
                                &(pentad_beamform_doppler_options){.size = sizeof o, .clutter = 1},
                                &m.power, NULL),
        PENTAD_ERROR_ARGUMENT, "use up to 4096");
    o.prf = 0;
    assert_fails(pentad_beamform_doppler(ctx, &images, &o, NULL, &m.velocity),
                 PENTAD_ERROR_ARGUMENT, "prf is 0");

    ((float *)images.data)[2 * (15 * 9 + 4)] = INFINITY;
    assert_fails(pentad_beamform_doppler(ctx, &images, &o, &m.power, NULL), PENTAD_ERROR_DATA,
                 "frame 15 ");
    o.clutter = 0;
    assert_ok(pentad_beamform_doppler(ctx, &images, &o, &m.power, NULL));
    for (int k = 0; k < 27; k++) assert_true(!isfinite(((float *)m.power.data)[k]) == (k == 22));
}

static void a_long_call_can_be_cancelled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array images = tissue_and_blood(2100, 2);
    const pentad_beamform_doppler_options o = options_of(2, 0, 1);
    const maps m = maps_for(ctx, &images, &o, PENTAD_FLOAT32);
    pentad_context_set_progress(ctx, refuse, NULL);
    assert_fails(pentad_beamform_doppler(ctx, &images, &o, &m.power, NULL), PENTAD_ERROR_CANCELLED,
                 "");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tone_gives_its_power_and_its_velocity_and_wraps),
        cmocka_unit_test(blood_60_db_under_tissue_is_all_that_the_filter_leaves),
        cmocka_unit_test(every_shape_matches_the_reference),
        cmocka_unit_test(each_map_is_that_of_its_own_frames),
        cmocka_unit_test(a_filter_with_nothing_left_to_drop_leaves_nothing),
        cmocka_unit_test(any_layout_of_the_arrays_will_do),
        cmocka_unit_test(threads_do_not_change_a_bit),
        cmocka_unit_test(a_longer_recording_takes_no_more_memory),
        cmocka_unit_test(verification_finds_one_wrong_pixel),
        cmocka_unit_test(a_cut_between_equal_components_is_not_vouched_for),
        cmocka_unit_test(bad_arguments_and_values_are_refused),
        cmocka_unit_test(a_long_call_can_be_cancelled),
    };
    return run_on_every_backend(tests, argc, argv);
}
