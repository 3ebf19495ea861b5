/* Every back end, the reference first of all, against closed forms. */
#include "scene.h"

static const double target_x = 1.3e-3, target_z = 9.1e-3;

static double element_x(const scene *s, int64_t element)
{
    return ((double)element - (double)(s->probe.elements - 1) / 2) * s->probe.pitch;
}

/* By Huygens: the earliest of the wavelets from points along the array, each fired in its turn. */
static double first_arrival_at_target(const scene *s, double angle)
{
    const double c = s->recording.sound_speed, half = element_x(s, s->probe.elements - 1);
    const double zero = s->transmits.clock == PENTAD_BEAMFORM_CLOCK_ORIGIN ? 0
                        : angle > 0                                        ? -half
                                                                           : half;
    double earliest = INFINITY;
    for (int k = -2000; k <= 2000; k++) {
        const double x = half * k / 2000;
        earliest = fmin(earliest, ((x - zero) * sin(angle) + hypot(target_x - x, target_z)) / c);
    }
    return earliest;
}

/* The target returns a Gaussian burst of unit height, whose carrier peaks with it. */
static pentad_array echoes_of_the_target(const scene *s)
{
    const pentad_beamform_recording *r = &s->recording;
    const pentad_array echoes = silent_echoes(s, 1);
    float *next = echoes.data;
    for (int64_t t = 0; t < s->transmits.count; t++) {
        const double lit =
            first_arrival_at_target(s, s->transmits.angles[t]) + s->transmits.time_offsets[t];
        for (int64_t e = 0; e < s->probe.elements; e++) {
            const double heard = lit + hypot(target_x - element_x(s, e), target_z) / r->sound_speed;
            for (int64_t n = 0; n < r->samples; n++) {
                const double late = r->start_time + (double)n / r->sampling_frequency - heard;
                const double envelope = exp(-pow(late / 1e-6, 2));
                const double turns = 2 * PI * r->center_frequency;
                if (r->signal == PENTAD_BEAMFORM_SIGNAL_RF) {
                    *next++ = (float)(envelope * cos(turns * late));
                } else {
                    *next++ = (float)(envelope * cos(turns * heard));
                    *next++ = (float)(-envelope * sin(turns * heard));
                }
            }
        }
    }
    return echoes;
}

/* Every element listens to 5 x 5 pixels, half a wavelength apart, round the target. */
static scene scene_of_the_target(chain kind)
{
    static const double angles[] = {-15 * PI / 180, 0, 10 * PI / 180};
    static const double time_offsets[] = {0, 0.21e-6, -0.4e-6};
    scene s = small_scene(kind);
    s.probe.elements = 32;
    s.transmits.count = LENGTH(angles);
    s.transmits.angles = angles;
    s.transmits.time_offsets = time_offsets;
    s.recording.samples = 240;
    s.recording.start_time = 7.03e-6;
    s.grid.x = (pentad_beamform_axis){target_x - 0.3e-3, target_x + 0.3e-3, 5};
    s.grid.z = (pentad_beamform_axis){target_z - 0.3e-3, target_z + 0.3e-3, 5};
    s.options.f_number = 0;
    return s;
}

/* In focus, each of the 96 terms is 1, less what linear interpolation shaves off the burst. */
static void assert_in_focus(pentad_context *ctx, const scene *s)
{
    const pentad_array echoes = echoes_of_the_target(s);
    const float complex *image = image_of(ctx, s, &echoes).data;
    assert_at_most(cabs(image[12] / 96.0 - 1), 0.01);
    for (int k = 0; k < 25; k++) assert_true(k == 12 || cabsf(image[k]) < cabsf(image[12]));
}

static void steered_waves_add_in_phase_at_a_point(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const chain kinds[] = {CHAIN_IQ, CHAIN_BUTTERWORTH, CHAIN_ANALYTIC};
    for (size_t k = 0; k < LENGTH(kinds); k++) {
        scene s = scene_of_the_target(kinds[k]);
        assert_in_focus(ctx, &s);
        s.transmits.clock = PENTAD_BEAMFORM_CLOCK_ORIGIN;
        s.options.precision = PENTAD_FLOAT16;
        assert_in_focus(ctx, &s);
    }
}

static void band_pass_sampled_echoes_come_into_focus(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (chain kind = CHAIN_BUTTERWORTH; kind <= CHAIN_ANALYTIC; kind++) {
        scene s = scene_of_the_target(kind);
        s.recording.sampling_frequency = s.recording.center_frequency * 4 / 3;
        s.recording.samples = 80;
        assert_in_focus(ctx, &s);
    }
}

/* One element at the origin, with a pixel on each of the samples from `first`. */
static scene scene_of_one_trace(chain kind, int64_t samples, int64_t first, int64_t pixels)
{
    scene s = small_scene(kind);
    s.probe.elements = 1;
    pentad_beamform_transmits_init(&s.transmits, sizeof s.transmits);
    s.recording.samples = samples;
    s.recording.start_time = 0;
    const double step = s.recording.sound_speed / s.recording.sampling_frequency / 2;
    s.grid.x = (pentad_beamform_axis){0, 0, 1};
    s.grid.z =
        (pentad_beamform_axis){(double)first * step, (double)(first + pixels - 1) * step, pixels};
    return s;
}

/* cos becomes gain exp(i ...), since the sum undoes the mixer. */
static void assert_tone_has_gain(pentad_context *ctx, const scene *s, int64_t first, double cycles,
                                 double gain)
{
    const pentad_array echoes = silent_echoes(s, 1);
    for (int64_t n = 0; n < s->recording.samples; n++)
        ((float *)echoes.data)[n] = (float)cos(2 * PI * cycles * (double)n + 1);
    const float complex *image = image_of(ctx, s, &echoes).data;
    for (int64_t k = 0; k < s->grid.z.count; k++)
        assert_at_most(
            cabs(image[k] - gain * cexp(I * (2 * PI * cycles * (double)(first + k) + 1))), 3e-5);
}

static void the_analytic_signal_of_a_cosine_is_an_exponential(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t lengths[] = {16, 45, 97, 210};
    for (size_t k = 0; k < LENGTH(lengths); k++) {
        const scene s = scene_of_one_trace(CHAIN_ANALYTIC, lengths[k], 1, lengths[k] - 2);
        assert_tone_has_gain(ctx, &s, 1, 7.0 / (double)lengths[k], 1);
    }
}

static void the_low_pass_has_butterworths_gain_and_no_delay(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = scene_of_one_trace(CHAIN_BUTTERWORTH, 600, 290, 20);
    s.recording.center_frequency = 5e6;
    s.recording.bandwidth = 0.4;
    static const double offsets[] = {0, 0.03, -0.05, 0.05, 0.08}; /* The cut-off is 0.05. */
    for (size_t k = 0; k < LENGTH(offsets); k++)
        assert_tone_has_gain(ctx, &s, 290, 0.25 + offsets[k],
                             1 / (1 + pow(tan(PI * offsets[k]) / tan(PI * 0.05), 10)));
}

static void a_ramp_is_interpolated_and_ends_with_the_recording(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = scene_of_one_trace(CHAIN_RF, 10, 0, 14);
    s.recording.start_time = 1.75 / s.recording.sampling_frequency;
    const pentad_array echoes = silent_echoes(&s, 1);
    for (int n = 0; n < 10; n++) ((float *)echoes.data)[n] = (float)(5 + n);

    const float *image = image_of(ctx, &s, &echoes).data;
    for (int k = 0; k < 14; k++)
        assert_at_most(fabs(image[k] - (k >= 2 && k <= 10 ? 5 + k - 1.75 : 0)), 1e-5);
}

/* At F = 1 and a depth of 2 k pitches, the aperture's edges fall exactly on elements. */
static void an_aperture_includes_its_edges(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_RF);
    s.transmits.count = 1;
    s.recording.start_time = -1e-6;
    s.options.f_number = 1;
    s.grid.x = (pentad_beamform_axis){-3e-3, 3e-3, 21};
    s.grid.z = (pentad_beamform_axis){0, 3e-3, 6};
    const pentad_array echoes = silent_echoes(&s, 1);
    for (int64_t k = 0; k < floats_in(&echoes); k++) ((float *)echoes.data)[k] = 1;

    const float *image = image_of(ctx, &s, &echoes).data;
    for (int row = 0; row < 6; row++)
        for (int column = 0; column < 21; column++) {
            const double elements = 1 + fmin(row, column) + fmin(row, 20 - column);
            assert_at_most(fabs(image[row * 21 + column] - elements), 1e-5);
        }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steered_waves_add_in_phase_at_a_point),
        cmocka_unit_test(band_pass_sampled_echoes_come_into_focus),
        cmocka_unit_test(the_analytic_signal_of_a_cosine_is_an_exponential),
        cmocka_unit_test(the_low_pass_has_butterworths_gain_and_no_delay),
        cmocka_unit_test(a_ramp_is_interpolated_and_ends_with_the_recording),
        cmocka_unit_test(an_aperture_includes_its_edges),
    };
    return run_on_every_backend(tests, argc, argv);
}
