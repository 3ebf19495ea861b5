/* The front end's filters against mathematics: tones, and the echo of a point. */
#include <stdlib.h>

#include "traces.h"

/* Records, as the scene's signal, the wave whose analytic signal is `wave`. */
static void record(const scene *s, double complex (*wave)(double time, double parameter),
                   double parameter, float *trace)
{
    const pentad_beamform_recording *r = &s->recording;
    for (int64_t n = 0; n < r->samples; n++) {
        const double time = r->start_time + (double)n / r->sampling_frequency;
        double complex value = wave(time, parameter);
        if (r->signal == PENTAD_BEAMFORM_SIGNAL_IQ) value *= cexp(-2 * PI * I * CARRIER * time);
        *trace++ = (float)creal(value);
        if (r->signal == PENTAD_BEAMFORM_SIGNAL_IQ) *trace++ = (float)cimag(value);
        if (r->signal == PENTAD_BEAMFORM_SIGNAL_QUADRATURE)
            *trace++ = (float)creal(wave(time + 0.25 / CARRIER, parameter));
    }
}

static double complex tone(double time, double frequency)
{
    return cexp(I * (2 * PI * frequency * time + 1));
}

/* How far the middle fifth of the IQ of a tone, `shift` above the carrier, is from that gain. */
static double tone_error(pentad_context *ctx, const scene *s, double shift, double gain)
{
    const pentad_array echoes = real_echoes(ctx, s, 1);
    record(s, tone, CARRIER + shift, echoes.data);
    const pentad_array iq = iq_of(ctx, s, &echoes);
    const double period = (double)s->options.decimation / s->recording.sampling_frequency;
    double worst = 0;
    for (int64_t n = iq.shape[3] * 2 / 5; n <= iq.shape[3] * 3 / 5; n++) {
        const double time = s->recording.start_time + (double)n * period;
        const double error = cabs(((float complex *)iq.data)[n] - gain * tone(time, shift));
        if (isnan(error) || error > worst) worst = error;
    }
    return worst;
}

/* Two of the rates fold the carrier onto a negative frequency. */
static void the_analytic_signal_of_a_cosine_is_an_exponential(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t lengths[] = {16, 45, 97, 210};
    static const double carriers[] = {0.25, 0.75, 1.25, 1.75}; /* Cycles a sample. */
    for (size_t k = 0; k < LENGTH(lengths) * LENGTH(carriers); k++) {
        const double rate = CARRIER / carriers[k / LENGTH(lengths)];
        const scene s = scene_of_traces(ANALYTIC, rate, lengths[k % LENGTH(lengths)]);
        const double bin = rate / (double)s.recording.samples;
        assert_at_most(tone_error(ctx, &s, (rint(CARRIER / bin) + 2) * bin - CARRIER, 1), 2e-6);
    }
}

static void the_low_pass_has_butterworths_gain_and_no_delay(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = scene_of_traces(BUTTERWORTH, 4 * CARRIER, 600);
    s.recording.fractional_bandwidth = 0.4;
    static const double shifts[] = {0, 0.03, -0.05, 0.05, 0.08}; /* The cut-off is 0.05. */
    for (size_t k = 0; k < 2 * LENGTH(shifts); k++) {
        const double shift = shifts[k / 2];
        const double gain = 1 / (1 + pow(tan(PI * shift) / tan(PI * 0.05), 10));
        s.options.decimation = k % 2 ? 3 : 1;
        assert_at_most(tone_error(ctx, &s, shift * 4 * CARRIER, gain), 3e-6);
    }
}

/* Taking Q as if it were at I's instant would be wrong by 0.25 to 0.5 here. */
static void quadrature_pairs_are_brought_to_one_instant(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int periods = 1; periods <= 2; periods++)
        for (int sign = -1; sign <= 1; sign++) {
            const scene s = scene_of_traces(QUADRATURE, CARRIER / periods, 100);
            assert_at_most(tone_error(ctx, &s, sign * 0.33 * CARRIER / periods, 1), 0.01);
        }
}

/* Shifts are in units of the new rate, so 0.6 would alias to -0.4. */
static void decimation_keeps_the_band_and_stops_what_would_alias(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (front kind = 0; kind < FRONT_COUNT; kind++)
        for (int step = 5; step <= 10; step += 5) {
            scene s = scene_of_traces(kind, kind == QUADRATURE ? CARRIER : 4 * CARRIER, 600);
            s.options.decimation = step;
            const double rate = s.recording.sampling_frequency / step;
            assert_at_most(tone_error(ctx, &s, 0.2 * rate, 1), 0.01);
            assert_at_most(tone_error(ctx, &s, -0.6 * rate, 0), 0.02);
            assert_at_most(tone_error(ctx, &s, rate, 0), 0.002);
        }
}

/* Mixing leaves a mirror image of the band at twice the carrier, wherever sampling folds that. */
static void the_mirror_image_is_stopped_at_any_rate_or_the_rate_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double rates[] = {8, 3, 2.5, 2.2, 1.8, 4 / 3.0, 1.1, 0.8}; /* Over the carrier. */
    for (size_t k = 0; k < 2 * LENGTH(rates); k++) {
        scene s = scene_of_traces(BUTTERWORTH, rates[k / 2] * CARRIER, 400);
        s.recording.fractional_bandwidth = k % 2 ? 0.8 : 0;
        assert_at_most(tone_error(ctx, &s, 0, 1), 0.02);
    }
    static const double hopeless[] = {2, 2.05, 1, 2 / 3.0};
    for (size_t k = 0; k < 2 * LENGTH(hopeless); k++) {
        const scene s = scene_of_traces(k % 2, hopeless[k / 2] * CARRIER, 400);
        pentad_beamform *plan;
        assert_fails(try_plan(ctx, &s, &plan), PENTAD_ERROR_ARGUMENT, "mirror image");
    }
}

static double complex burst(double time, double peak)
{
    return cexp(-pow((time - peak) / 0.6e-6, 2) + 2 * PI * I * CARRIER * (time - peak));
}

/* The brightest of pixels a twentieth of a wavelength deep is the point's own, and in phase. */
static void assert_point_lands(pentad_context *ctx, scene s)
{
    enum { COLUMNS = 5, ROWS = 41, ELEMENTS = 24 };

    const double x = 1.3e-3, z = 15.1e-3, c = s.recording.sound_speed, wavelength = c / CARRIER;
    s.probe.elements = ELEMENTS;
    s.grid.x = (pentad_beamform_axis){x - wavelength / 2, x + wavelength / 2, COLUMNS};
    s.grid.z = (pentad_beamform_axis){z - wavelength, z + wavelength, ROWS};
    s.options.f_number = 0;
    s.options.interpolation = PENTAD_BEAMFORM_INTERPOLATION_LANCZOS;

    const pentad_array echoes = real_echoes(ctx, &s, 1);
    for (int e = 0; e < ELEMENTS; e++)
        record(&s, burst, (z + hypot(x - (e - (ELEMENTS - 1) / 2.0) * s.probe.pitch, z)) / c,
               (float *)echoes.data + e * echoes.shape[3]);
    const float complex *image = image_of(ctx, &s, &echoes).data;

    int peak = 0;
    for (int k = 0; k < ROWS * COLUMNS; k++)
        if (cabsf(image[k]) > cabsf(image[peak])) peak = k;
    const float complex on_point = image[ROWS * COLUMNS / 2] / ELEMENTS;
    if (peak % COLUMNS != COLUMNS / 2 || abs(peak / COLUMNS - ROWS / 2) > 2 ||
        !(fabsf(cargf(on_point)) < 0.02 && cabsf(on_point) > 0.35 && cabsf(on_point) < 1.02))
        fail_msg("signal %d at %g Hz, decimation %d: peak at (%d, %d), and %g%+gi on the point",
                 s.recording.signal, s.recording.sampling_frequency, (int)s.options.decimation,
                 peak % COLUMNS, peak / COLUMNS, creal(on_point), cimag(on_point));
}

static void a_point_lands_in_its_place_from_any_signal_at_any_decimation(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    static const struct {
        front kind;
        double rate; /* Over the carrier. */
    } cases[] = {{BUTTERWORTH, 4}, {ANALYTIC, 4},   {BUTTERWORTH, 4 / 3.0}, {ANALYTIC, 4 / 3.0},
                 {IQ, 1.7},        {QUADRATURE, 1}, {QUADRATURE, 0.5}};

    for (size_t k = 0; k < LENGTH(cases); k++)
        for (int step = 1; step <= 4 && cases[k].rate / step > 0.2; step *= 2) {
            scene s = scene_of_traces(cases[k].kind, cases[k].rate * CARRIER,
                                      (int64_t)(180 * cases[k].rate));
            s.options.decimation = step;
            assert_point_lands(ctx, s);
        }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_analytic_signal_of_a_cosine_is_an_exponential),
        cmocka_unit_test(the_low_pass_has_butterworths_gain_and_no_delay),
        cmocka_unit_test(quadrature_pairs_are_brought_to_one_instant),
        cmocka_unit_test(decimation_keeps_the_band_and_stops_what_would_alias),
        cmocka_unit_test(the_mirror_image_is_stopped_at_any_rate_or_the_rate_is_refused),
        cmocka_unit_test(a_point_lands_in_its_place_from_any_signal_at_any_decimation),
    };
    return run_on_every_backend(tests, argc, argv);
}
