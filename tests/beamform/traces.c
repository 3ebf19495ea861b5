#include "traces.h"

scene scene_of_traces(front kind, double rate, int64_t samples)
{
    static const chain chains[] = {CHAIN_BUTTERWORTH, CHAIN_ANALYTIC, CHAIN_IQ, CHAIN_IQ};
    scene s = small_scene(chains[kind]);
    s.probe.elements = 3;
    pentad_beamform_transmits_init(&s.transmits, sizeof s.transmits);
    if (kind == QUADRATURE) s.recording.signal = PENTAD_BEAMFORM_SIGNAL_QUADRATURE;
    s.recording.center_frequency = CARRIER;
    s.recording.sampling_frequency = rate;
    s.recording.samples = samples;
    const double depth = (s.recording.start_time + 0.3 / rate) * s.recording.sound_speed / 2;
    s.grid.x = (pentad_beamform_axis){0, 0, 1};
    s.grid.z = (pentad_beamform_axis){depth, depth, 1};
    return s;
}

scene usual_traces(front kind, int64_t samples)
{
    return scene_of_traces(kind, kind == QUADRATURE ? CARRIER : 3.9 * CARRIER, samples);
}

int64_t parts_of(const scene *s)
{
    return s->recording.signal == PENTAD_BEAMFORM_SIGNAL_RF ? 1 : 2;
}

pentad_array real_echoes(pentad_context *ctx, const scene *s, int64_t frames)
{
    const int64_t shape[] = {frames, s->transmits.count, s->probe.elements,
                             parts_of(s) * s->recording.samples};
    return test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 4, shape);
}

pentad_array real_noise(pentad_context *ctx, const scene *s, int64_t frames)
{
    const pentad_array echoes = real_echoes(ctx, s, frames);
    for (int64_t k = 0, count = floats_in(&echoes); k < count; k++)
        ((float *)echoes.data)[k] = (float)(random_bits() % 128) - 64;
    return echoes;
}

pentad_array iq_of(pentad_context *ctx, const scene *s, const pentad_array *echoes)
{
    const int64_t step = s->options.decimation;
    const int64_t shape[] = {echoes->shape[0], s->transmits.count, s->probe.elements,
                             (s->recording.samples + step - 1) / step};
    const pentad_array iq = test_array(ctx, PENTAD_HOST, PENTAD_COMPLEX64, 4, shape);
    pentad_beamform *plan = plan_of(ctx, s);
    assert_ok(pentad_beamform_demodulate(plan, echoes, &iq));
    pentad_beamform_destroy(plan);
    return iq;
}
