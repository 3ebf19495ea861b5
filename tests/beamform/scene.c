#include "scene.h"

scene small_scene(chain kind)
{
    static const double angles[] = {-0.2, 0.1}, time_offsets[] = {0, 0.13e-6};
    static const pentad_beamform_demodulation demodulations[CHAIN_COUNT] = {
        PENTAD_BEAMFORM_DEMODULATION_NONE, PENTAD_BEAMFORM_DEMODULATION_NONE,
        PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH, PENTAD_BEAMFORM_DEMODULATION_ANALYTIC};

    scene s;
    pentad_beamform_probe_init(&s.probe, sizeof s.probe);
    s.probe.elements = 21;
    s.probe.pitch = 0.3e-3;

    pentad_beamform_transmits_init(&s.transmits, sizeof s.transmits);
    s.transmits.count = LENGTH(angles);
    s.transmits.angles = angles;
    s.transmits.time_offsets = time_offsets;

    pentad_beamform_recording_init(&s.recording, sizeof s.recording);
    s.recording.signal = kind == CHAIN_IQ ? PENTAD_BEAMFORM_SIGNAL_IQ : PENTAD_BEAMFORM_SIGNAL_RF;
    s.recording.samples = 150;
    s.recording.sampling_frequency = 20e6;
    s.recording.center_frequency = 5.1e6;
    s.recording.start_time = 2.03e-6;

    pentad_beamform_grid_init(&s.grid, sizeof s.grid);
    s.grid.x = (pentad_beamform_axis){-3.7e-3, 3.4e-3, 11};
    s.grid.z = (pentad_beamform_axis){1.1e-3, 7.2e-3, 7};

    pentad_beamform_options_init(&s.options, sizeof s.options);
    s.options.f_number = 0.8;
    s.options.demodulation = demodulations[kind];
    return s;
}

pentad_status try_plan(pentad_context *ctx, const scene *s, pentad_beamform **plan)
{
    return pentad_beamform_create(ctx, &s->probe, &s->transmits, &s->recording, &s->grid,
                                  &s->options, plan);
}

pentad_beamform *plan_of(pentad_context *ctx, const scene *s)
{
    pentad_beamform *plan = NULL;
    assert_ok(try_plan(ctx, s, &plan));
    return plan;
}

static pentad_array host_array(bool is_complex, int rank, const int64_t *shape)
{
    pentad_array array =
        pentad_array_view(NULL, is_complex ? PENTAD_COMPLEX64 : PENTAD_FLOAT32, rank, shape);
    array.data = test_memory(floats_in(&array), sizeof(float));
    return array;
}

int64_t floats_in(const pentad_array *array)
{
    return pentad_array_count(array) * (pentad_type_is_complex(array->type) ? 2 : 1);
}

pentad_array silent_echoes(const scene *s, int64_t frames)
{
    const int64_t shape[] = {frames, s->transmits.count, s->probe.elements, s->recording.samples};
    return host_array(s->recording.signal == PENTAD_BEAMFORM_SIGNAL_IQ, 4, shape);
}

pentad_array noise_echoes(const scene *s, int64_t frames)
{
    const pentad_array echoes = silent_echoes(s, frames);
    float *values = echoes.data;
    for (int64_t k = 0, count = floats_in(&echoes); k < count; k++)
        values[k] = (float)random_uniform(-1, 1);
    return echoes;
}

pentad_array blank_images(const scene *s, int64_t frames)
{
    const bool is_real = (s->recording.signal == PENTAD_BEAMFORM_SIGNAL_RF &&
                          s->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_NONE) ||
                         s->options.compounding == PENTAD_BEAMFORM_COMPOUNDING_INCOHERENT;
    const pentad_beamform_grid *grid = &s->grid;
    int64_t shape[4] = {frames};
    int rank = 1;
    if (grid->kind == PENTAD_BEAMFORM_GRID_POINTS) {
        shape[rank++] = grid->point_count;
    } else if (grid->kind == PENTAD_BEAMFORM_GRID_SECTOR) {
        shape[rank++] = grid->range.count;
        shape[rank++] = grid->azimuth.count;
    } else {
        shape[rank++] = grid->z.count;
        if (grid->y.count > 0) shape[rank++] = grid->y.count;
        shape[rank++] = grid->x.count;
    }
    const pentad_array images = host_array(!is_real, rank, shape);
    float *values = images.data;
    for (int64_t k = 0, count = floats_in(&images); k < count; k++) values[k] = NAN;
    return images;
}

pentad_array image_of(pentad_context *ctx, const scene *s, const pentad_array *echoes)
{
    const pentad_array blank = blank_images(s, echoes->shape[0]);
    const pentad_array input = copy_to_backend(ctx, echoes), output = copy_to_backend(ctx, &blank);
    pentad_beamform *plan = plan_of(ctx, s);
    assert_ok(pentad_beamform_image(plan, &input, &output));
    const pentad_array images = copy_to_host(ctx, &output);
    pentad_beamform_destroy(plan);
    return images;
}

pentad_verification verification_of(pentad_context *ctx, const scene *s, const pentad_array *echoes,
                                    const pentad_array *images)
{
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    pentad_beamform *plan = plan_of(ctx, s);
    assert_ok(pentad_beamform_image_verify(plan, echoes, images, &report));
    pentad_beamform_destroy(plan);
    return report;
}

double relative_difference(const pentad_array *a, const pentad_array *b)
{
    assert_int_equal(floats_in(a), floats_in(b));
    const float *x = a->data, *y = b->data;
    double noise = 0, signal = 0;
    for (int64_t k = 0, count = floats_in(a); k < count; k++) {
        noise += pow((double)x[k] - y[k], 2);
        signal += pow(y[k], 2);
    }
    return sqrt(noise / signal);
}
