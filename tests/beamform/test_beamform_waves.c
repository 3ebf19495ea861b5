/*
 * Time zero, units and geometry: every probe and wave against arrival times in closed form. Each
 * wave is given in four ways, which must all mean the same.
 */
#include "trial.h"

/* ---- Times, read from ramps ---- */

/* A trace that holds its own sample numbers tells where it was read, and one of ones how heavily.
 */
static void assert_times(pentad_context *ctx, const trial *job, form way, double periods)
{
    const scene s = trial_scene(job, way, CHAIN_RF);
    const int64_t samples = s.recording.samples,
                  frame = (int64_t)job->count * MOST_ELEMENTS * samples;
    const pentad_array echoes = silent_echoes(&s, 2L * job->count);
    for (int64_t t = 0; t < job->count; t++) {
        float *trace =
            (float *)echoes.data + 2 * t * frame + (t * MOST_ELEMENTS + 11 * t + 1) * samples;
        for (int64_t n = 0; n < samples; n++) trace[n] = (float)n, trace[frame + n] = 1;
    }
    const float (*images)[2][PIXELS] = image_of(ctx, &s, &echoes).data;
    for (int t = 0; t < job->count; t++)
        for (int k = 0; k < PIXELS; k++) {
            const double time = s.recording.start_time +
                                images[t][0][k] / images[t][1][k] / s.recording.sampling_frequency;
            assert_at_most(
                fabs(time - trial_echo_time(job, t, way, trial_pixel(&s, k), 11 * t + 1)) * carrier,
                periods);
        }
}

/* ---- Points ---- */

/* The target outshines all that lies a quarter wavelength from it. Gives its mean term. */
static double complex assert_lands(pentad_context *ctx, const trial *job, form way, scene s)
{
    double *weights = test_memory((int64_t)job->count * PIXELS, sizeof *weights);
    for (int k = 0; k < job->count * PIXELS; k++) weights[k] = 1;
    s.transmits.weights = weights; /* So that each term is 1 in a focused beam too. */

    const pentad_array echoes = trial_echoes(job, way, &s);
    const float complex *image = image_of(ctx, &s, &echoes).data;
    for (int k = 1; k < PIXELS; k++) assert_true(cabsf(image[k]) < cabsf(image[0]));
    return image[0] / (double)(job->count * MOST_ELEMENTS);
}

/* In every form, times are right to so many periods, and all terms are 1 as RF and as IQ. */
static void assert_right(void **state, trial job, double periods)
{
    pentad_context *ctx = context_or_skip(state);
    for (form way = 0; way < FORM_COUNT; way++) {
        assert_times(ctx, &job, way, periods);
        const chain kinds[] = {CHAIN_IQ, way % 2 ? CHAIN_ANALYTIC : CHAIN_BUTTERWORTH};
        for (size_t k = 0; k < (small_cases_only() ? 1 : LENGTH(kinds)); k++) {
            const double complex term =
                assert_lands(ctx, &job, way, trial_scene(&job, way, kinds[k]));
            assert_at_most(cabs(term - 1), 0.005 + 2 * PI * periods);
        }
    }
}

#define EXACT 1e-4 /* What float32 leaves of a ramp some hundreds of samples long. */

static const trial steered = {.probe = LINEAR,
                              .target = {1.3, 0, 9.1},
                              .count = 5,
                              .waves = {PLANE(-15), PLANE(-10), PLANE(0), PLANE(10), PLANE(15)}};

static void steered_plane_waves_meet_at_a_point(void **state)
{
    assert_right(state, steered, EXACT);
}

static void the_first_element_that_fires_starts_the_clock(void **state)
{
    trial job = steered;
    for (int t = 0; t < job.count; t++) job.waves[t].first = 9, job.waves[t].idle = 5;
    assert_right(state, job, EXACT);
}

static void a_lens_and_a_long_pulse_do_not_move_a_point(void **state)
{
    trial job = steered;
    job.lens_delay = 1.15e-6;
    job.pulse_delay = 0.37e-6;
    assert_right(state, job, EXACT);
}

static void dropping_samples_and_raising_the_start_time_does_not_move_a_point(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (chain kind = CHAIN_BUTTERWORTH; kind <= CHAIN_ANALYTIC; kind++) {
        scene s = trial_scene(&steered, FIRST_FIRE, kind);
        pentad_array echoes = trial_echoes(&steered, FIRST_FIRE, &s);
        const pentad_array whole = image_of(ctx, &s, &echoes);
        s.recording.samples -= 7;
        s.recording.start_time += 7 / s.recording.sampling_frequency;
        echoes = pentad_array_slice(&echoes, 3, 7, s.recording.samples);
        const pentad_array cut = image_of(ctx, &s, &echoes);
        assert_at_most(relative_difference(&cut, &whole), 1e-4);
    }
}

static void a_point_stays_put_when_decimated_or_band_pass_sampled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (chain kind = CHAIN_BUTTERWORTH; kind <= CHAIN_ANALYTIC; kind++)
        for (int decimation = 1; decimation <= 4; decimation *= 2) {
            scene s = trial_scene(&steered, FIRST_FIRE, kind);
            s.options.decimation = decimation;
            if (decimation == 1) s.recording.sampling_frequency = carrier * 4 / 3;
            assert_at_most(fabs(carg(assert_lands(ctx, &steered, FIRST_FIRE, s))), 0.02);
        }
}

static void a_phased_array_finds_a_point_at_40_degrees(void **state)
{
    const trial job = {
        .probe = PHASED,
        .target = {12.856, 0, 15.321},
        .count = 4,
        .waves = {PLANE(40), {FROM(-2, 0, -3.5)}, {FROM(1, 0, -6)}, {FROM(0, 0, -1)}}};
    assert_right(state, job, EXACT);
}

static void a_convex_array_finds_a_point_at_its_edge(void **state)
{
    const trial job = {.probe = CONVEX,
                       .target = {17.5, 0, 10.3}, /* 30 degrees round, and 15 mm out. */
                       .count = 5,
                       .waves = {{FROM(0, 0, -20)},
                                 {FROM(-3, 0, -30)},
                                 PLANE(20),
                                 {FROM(4, 0, -10), .first = 30},
                                 ELEMENT(47)}};
    assert_right(state, job, EXACT);
}

static void lone_elements_make_a_synthetic_aperture(void **state)
{
    const trial job = {.probe = LINEAR,
                       .target = {-2.2, 0, 6.4},
                       .count = 3,
                       .waves = {ELEMENT(0), ELEMENT(20), ELEMENT(47)}};
    assert_right(state, job, EXACT);
}

static void matrix_and_scattered_probes_find_a_point_in_a_volume(void **state)
{
    trial job = {.target = {0.9, -1.4, 8.2},
                 .count = 4,
                 .waves = {{.angle = 0.2, .elevation = -0.15},
                           {.angle = -0.1, .elevation = 0.25},
                           {FROM(1, -2, -5)},
                           ELEMENT(13)}};
    for (job.probe = MATRIX; job.probe <= SCATTERED; job.probe++) assert_right(state, job, EXACT);
}

/*
 * The echoes come from a sphere, and a beam is flatter within its Rayleigh range r. At x from its
 * axis and z from its focus they differ by x^2 r^2 / (2 z (z^2 + r^2)): here under 0.1 wavelength.
 */
static void a_point_lands_on_either_side_of_a_focus_and_off_its_axis(void **state)
{
    static const trial jobs[] = {
        {LINEAR, {1.2, 0, 11}, 1, {{ONTO(1, 0, 12), .first = 7}}, 0, 0},
        {LINEAR, {0.8, 0, 13}, 1, {{ONTO(1, 0, 12), .first = 7}}, 0, 0},
        {LINEAR, {-1.5, 0, 4}, 2, {{ONTO(0, 0, 12)}, {ONTO(-3, 0, 12), .idle = 20}}, 0, 0},
        {LINEAR, {-1.5, 0, 22}, 2, {{ONTO(0, 0, 12)}, {ONTO(-3, 0, 12), .idle = 20}}, 0, 0},
        {PHASED, {8.6, 0, 10.5}, 1, {{ONTO(9.642, 0, 11.491)}}, 0, 0},
        {PHASED, {10.7, 0, 12.5}, 1, {{ONTO(9.642, 0, 11.491)}}, 0, 0},
        {CONVEX, {15, 0, 16.5}, 1, {{ONTO(11.6, 0, 7.7), .first = 34}}, 0, 0},
        {MATRIX, {1.3, -0.9, 12}, 1, {{ONTO(0.5, -0.5, 5)}}, 0, 0}};
    for (size_t k = 0; k < LENGTH(jobs); k++) assert_right(state, jobs[k], 0.1);
}

/* Real beams, summed from the elements' wavelets, of one scan across the target. */
static pentad_array scan_of(pentad_context *ctx, scene *s, bool is_phased, point target)
{
    enum { BEAMS = 21 };

    point *foci = test_memory(BEAMS, sizeof *foci);
    double *apodization = test_memory((int64_t)BEAMS * MOST_ELEMENTS, sizeof *apodization);
    for (int t = 0; t < BEAMS; t++) {
        const double step = t - (BEAMS - 1) / 2.0;
        foci[t] = is_phased ? (point){12 * MM * sin(0.04 * step), 0, 12 * MM * cos(0.04 * step)}
                            : (point){0.3 * MM * step, 0, 12 * MM};
        for (int e = 0; e < MOST_ELEMENTS; e++)
            apodization[t * MOST_ELEMENTS + e] =
                is_phased || fabs(layout_element(LINEAR, e).x - foci[t].x) < 3 * MM;
    }
    pentad_beamform_transmits_init(&s->transmits, sizeof s->transmits);
    s->transmits.kind = PENTAD_BEAMFORM_WAVE_FOCUSED;
    s->transmits.count = BEAMS;
    s->transmits.sources = &foci->x;
    s->transmits.apodization = apodization;

    const pentad_array scatterer =
        pentad_array_view(&target, PENTAD_FLOAT64, 3, (int64_t[]){1, 1, 3});
    const pentad_array echoes = silent_echoes(s, 1);
    assert_ok(pentad_beamform_simulate(ctx, &scatterer, NULL, &s->probe, &s->transmits,
                                       &s->recording, &echoes));
    return echoes;
}

static void a_focused_scan_has_no_seam_and_no_band_at_its_focus(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double depths[] = {7, 11.95, 12.05, 10, 11, 13, 14, 17};
    for (layout probe = LINEAR; probe <= PHASED; probe++) {
        double least = INFINITY, most = 0;
        for (size_t k = 0; k < (small_cases_only() ? 3 : LENGTH(depths)); k++) {
            const trial job = {probe, {0.13, 0, depths[k]}, 1, {{ONTO(0, 0, 12)}}, 0, 0};
            scene s = trial_scene(&job, FIRST_FIRE, CHAIN_IQ);
            const pentad_array echoes = scan_of(ctx, &s, probe == PHASED, trial_pixel(&s, 0));
            const float complex *image = image_of(ctx, &s, &echoes).data;
            for (int j = 1; j < PIXELS; j++) assert_true(cabsf(image[j]) < cabsf(image[0]));

            /* The simulator's wavelets lose 1 / z on the way back, and a flat wave 1 / sqrt(z). */
            const double decibels = 20 * log10(cabsf(image[0]) * pow(depths[k], 1.5));
            least = fmin(least, decibels);
            most = fmax(most, decibels);
        }
        assert_at_most(most - least, 1.5);
    }
}

/* ---- Other waves ---- */

static void light_reaches_every_pixel_at_time_zero(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = trial_scene(&steered, TABLE, CHAIN_RF);
    s.transmits.count = 1;
    s.transmits.times = NULL;
    s.recording.start_time = 0;
    s.recording.samples = 200;
    const pentad_array echoes = silent_echoes(&s, 1);
    for (int n = 0; n < 200; n++) ((float *)echoes.data)[n] = (float)n;

    const float *image = image_of(ctx, &s, &echoes).data;
    const double heard =
        time_offsets[0] + distance(trial_pixel(&s, 0), layout_element(LINEAR, 0)) / speed;
    assert_at_most(fabs(*image / s.recording.sampling_frequency - heard) * carrier, EXACT);
}

static void other_delays_give_the_first_arrival(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    trial job = steered;
    job.count = 1;
    scene s = trial_scene(&job, DELAYS, CHAIN_RF);
    double delays[MOST_ELEMENTS];
    for (int e = 0; e < MOST_ELEMENTS; e++) delays[e] = e % 7 ? random_uniform(0, 2e-6) : NAN;
    s.transmits.delays = delays;
    s.recording.start_time = 0;
    s.recording.samples = 400;
    const pentad_array echoes = silent_echoes(&s, 1);
    for (int n = 0; n < 400; n++) ((float *)echoes.data)[n] = (float)n;

    const float *image = image_of(ctx, &s, &echoes).data;
    for (int k = 0; k < PIXELS; k++) {
        const point p = trial_pixel(&s, k);
        double first = INFINITY;
        for (int e = 0; e < MOST_ELEMENTS; e++)
            first = fmin(first, delays[e] + distance(layout_element(LINEAR, e), p) / speed);
        const double heard =
            first + time_offsets[0] + distance(p, layout_element(LINEAR, 0)) / speed;
        assert_at_most(fabs(image[k] / s.recording.sampling_frequency - heard) * carrier, EXACT);
    }
}

static void delays_that_a_scanners_clock_rounds_are_still_a_focus(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const trial job = {LINEAR, {2.5, 0, 20}, 1, {{ONTO(1, 0, 12), .first = 7}}, 0, 0};
    scene s = trial_scene(&job, DELAYS, CHAIN_IQ);
    double delays[MOST_ELEMENTS];
    for (int e = 0; e < MOST_ELEMENTS; e++) delays[e] = 16e-9 * rint(s.transmits.delays[e] / 16e-9);
    s.transmits.delays = delays;
    assert_at_most(cabs(assert_lands(ctx, &job, DELAYS, s) - 1), 0.1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steered_plane_waves_meet_at_a_point),
        cmocka_unit_test(the_first_element_that_fires_starts_the_clock),
        cmocka_unit_test(a_lens_and_a_long_pulse_do_not_move_a_point),
        cmocka_unit_test(dropping_samples_and_raising_the_start_time_does_not_move_a_point),
        cmocka_unit_test(a_point_stays_put_when_decimated_or_band_pass_sampled),
        cmocka_unit_test(a_phased_array_finds_a_point_at_40_degrees),
        cmocka_unit_test(a_convex_array_finds_a_point_at_its_edge),
        cmocka_unit_test(lone_elements_make_a_synthetic_aperture),
        cmocka_unit_test(matrix_and_scattered_probes_find_a_point_in_a_volume),
        cmocka_unit_test(a_point_lands_on_either_side_of_a_focus_and_off_its_axis),
        cmocka_unit_test(a_focused_scan_has_no_seam_and_no_band_at_its_focus),
        cmocka_unit_test(light_reaches_every_pixel_at_time_zero),
        cmocka_unit_test(other_delays_give_the_first_arrival),
        cmocka_unit_test(delays_that_a_scanners_clock_rounds_are_still_a_focus),
    };
    return run_on_every_backend(tests, argc, argv);
}
