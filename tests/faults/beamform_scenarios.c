#include "faults/scanner.h"

static pentad_beamform *plan_for(trial *t, const scanner *s)
{
    pentad_beamform *plan = NULL;
    ATTEMPT(t, pentad_beamform_create(t->ctx, &s->probe, &s->transmits, &s->recording, &s->grid,
                                      &s->options, &plan));
    return plan;
}

static const pentad_array *random_echoes(trial *t, const scanner *s, int64_t frames)
{
    return random_input(t, -999, 999, PENTAD_INT16,
                        SHAPE(frames, s->transmits.count, ELEMENTS, SAMPLES));
}

static void form_images(trial *t, const scanner *s, const pentad_array *images)
{
    const pentad_array *echoes = random_echoes(t, s, images->shape[0]);
    pentad_beamform *plan = plan_for(t, s);
    ATTEMPT(t, pentad_beamform_image(plan, echoes, images));
    VERIFY(t, pentad_beamform_image_verify(plan, echoes, images, &t->verdict));
    pentad_beamform_destroy(plan);
}

static void an_image_of_a_plane_wave(trial *t)
{
    const scanner s = small_scanner();
    form_images(t, &s, output(t, PENTAD_COMPLEX128, SHAPE(1, ROWS, COLUMNS)));
}

/* Enough frames for a GPU to pack them. */
static void a_batch_of_images_in_float16(trial *t)
{
    scanner s = small_scanner();
    s.options.precision = PENTAD_FLOAT16;
    const pentad_array *echoes = random_echoes(t, &s, 16);
    const pentad_array *images = output(t, PENTAD_COMPLEX64, SHAPE(16, ROWS, COLUMNS));
    pentad_beamform *plan = plan_for(t, &s);
    ATTEMPT(t, pentad_beamform_image(plan, echoes, images));
    pentad_beamform_destroy(plan);
}

/* The plan copies every table that it can be given. The second wave fits no simple one. */
static void incoherent_images_of_delays_at_points(trial *t)
{
    static const double delays[2][ELEMENTS] = {{0}, {0, 9e-8, 0, 7e-8, 1e-8, 9e-8, 0, 5e-8}};
    static const double points[][3] = {{0.1e-3, 0, 2.1e-3}, {-0.2e-3, 0, 2.6e-3}, {0, 0, 1.9e-3}};
    static const double weights[2][3] = {{1, 2, 3}, {3, 2, 1}}, offsets[2] = {0, 1e-8};
    double ones[PENTAD_BEAMFORM_SENSITIVITIES];
    for (int k = 0; k < PENTAD_BEAMFORM_SENSITIVITIES; k++) ones[k] = 1;

    scanner s = small_scanner();
    s.probe.sensitivity = s.transmits.apodization = ones;
    s.transmits.kind = PENTAD_BEAMFORM_WAVE_DELAYS;
    s.transmits.count = 2;
    s.transmits.delays = *delays;
    s.transmits.weights = *weights;
    s.transmits.time_offsets = offsets;
    s.grid.kind = PENTAD_BEAMFORM_GRID_POINTS;
    s.grid.points = *points;
    s.grid.point_count = 3;
    s.options.compounding = PENTAD_BEAMFORM_COMPOUNDING_INCOHERENT;
    s.options.window = PENTAD_BEAMFORM_WINDOW_HANN;
    form_images(t, &s, output(t, PENTAD_FLOAT32, SHAPE(1, 3)));
}

static void a_sector_of_analytic_signals(trial *t)
{
    scanner s = small_scanner();
    s.transmits.kind = PENTAD_BEAMFORM_WAVE_FOCUSED;
    s.transmits.sources = (double[]){0, 0, 5e-3};
    s.grid.kind = PENTAD_BEAMFORM_GRID_SECTOR;
    s.grid.range = s.grid.z;
    s.grid.azimuth = (pentad_beamform_axis){-0.1, 0.11, COLUMNS};
    s.options.demodulation = PENTAD_BEAMFORM_DEMODULATION_ANALYTIC;
    s.options.decimation = 2;
    s.options.remove_mean = true;
    form_images(t, &s, output(t, PENTAD_COMPLEX64, SHAPE(1, ROWS, COLUMNS)));
}

static void demodulated_traces(trial *t)
{
    const scanner s = small_scanner();
    const pentad_array *echoes = random_echoes(t, &s, 1);
    const pentad_array *iq = output(t, PENTAD_COMPLEX128, echoes->rank, echoes->shape);
    pentad_beamform *plan = plan_for(t, &s);
    ATTEMPT(t, pentad_beamform_demodulate(plan, echoes, iq));
    pentad_beamform_destroy(plan);
}

static void a_completed_sector_and_its_scan_conversion(trial *t)
{
    scanner s = small_scanner();
    s.transmits.kind = PENTAD_BEAMFORM_WAVE_DIVERGING;
    s.transmits.sources = (double[]){0, 0, -1e-3};
    const pentad_beamform_grid cartesian = s.grid;
    s.grid.kind = PENTAD_BEAMFORM_GRID_SECTOR;
    s.grid.range = (pentad_beamform_axis){1e-3, 3e-3, ROWS};
    double f_number = 0;
    ATTEMPT(t, pentad_beamform_complete_grid(&s.probe, &s.transmits, &s.recording, NULL, &s.grid));
    ATTEMPT(t, pentad_beamform_suggest_f_number(&s.probe, &s.transmits, &s.recording, &s.grid, NULL,
                                                &f_number));
    NOTE(t, s.grid.azimuth);
    NOTE(t, f_number);

    s.grid.azimuth.count = COLUMNS;
    const pentad_array *maps = random_input(t, 0, 1, PENTAD_FLOAT32, SHAPE(2, ROWS, COLUMNS));
    const pentad_array *converted = output(t, PENTAD_FLOAT64, SHAPE(2, ROWS, COLUMNS));
    ATTEMPT(t, pentad_beamform_scan_convert(t->ctx, maps, &s.grid, &cartesian, 0, converted));
}

static void filtered_doppler_maps(trial *t)
{
    const pentad_array *images = random_input(t, -1, 1, PENTAD_COMPLEX64, SHAPE(8, PIXELS));
    const pentad_array *power = output(t, PENTAD_FLOAT32, SHAPE(2, PIXELS));
    const pentad_array *velocity = output(t, PENTAD_FLOAT32, SHAPE(2, PIXELS));
    pentad_beamform_doppler_options options;
    pentad_beamform_doppler_options_init(&options, sizeof options);
    options.ensemble = 4;
    options.clutter = 1;
    options.prf = 1e3;
    options.center_frequency = 5e6;
    ATTEMPT(t, pentad_beamform_doppler(t->ctx, images, &options, power, velocity));
    VERIFY(t,
           pentad_beamform_doppler_verify(t->ctx, images, &options, power, velocity, &t->verdict));
}

static void simulated_echoes(trial *t)
{
    const scanner s = small_scanner();
    const pentad_array *scatterers = random_input(t, 1e-3, 2e-3, PENTAD_FLOAT32, SHAPE(1, 3, 3));
    const pentad_array *amplitudes = random_input(t, 1, 2, PENTAD_FLOAT32, SHAPE(3));
    const pentad_array *echoes = output(t, PENTAD_FLOAT64, SHAPE(1, 1, ELEMENTS, SAMPLES));
    ATTEMPT(t, pentad_beamform_simulate(t->ctx, scatterers, amplitudes, &s.probe, &s.transmits,
                                        &s.recording, echoes));
}

const scenario beamform_scenarios[] = {SCENARIO(an_image_of_a_plane_wave),
                                       SCENARIO(a_batch_of_images_in_float16),
                                       SCENARIO(incoherent_images_of_delays_at_points),
                                       SCENARIO(a_sector_of_analytic_signals),
                                       SCENARIO(demodulated_traces),
                                       SCENARIO(a_completed_sector_and_its_scan_conversion),
                                       SCENARIO(filtered_doppler_maps),
                                       SCENARIO(simulated_echoes),
                                       {0}};
