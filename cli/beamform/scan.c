#include "beamform/scan.h"

scan scan_blank(void)
{
    scan s = {0};
    pentad_beamform_probe_init(&s.probe, sizeof s.probe);
    pentad_beamform_transmits_init(&s.transmits, sizeof s.transmits);
    pentad_beamform_recording_init(&s.recording, sizeof s.recording);
    pentad_beamform_grid_init(&s.grid, sizeof s.grid);
    pentad_beamform_options_init(&s.options, sizeof s.options);
    return s;
}

bool scan_make_echoes(scan *s, int64_t frames)
{
    const bool is_iq = s->recording.signal == PENTAD_BEAMFORM_SIGNAL_IQ;
    const int64_t shape[] = {frames, s->transmits.count, s->probe.elements, s->recording.samples};
    return cli_array(is_iq ? PENTAD_COMPLEX64 : PENTAD_FLOAT32, 4, shape, &s->echoes);
}

static void destroy_plan(void *plan)
{
    pentad_beamform_destroy(plan);
}

bool scan_adopt_plan(pentad_beamform *plan, pentad_beamform_info *info)
{
    return cli_defer(destroy_plan, plan) &&
           cli_check(pentad_beamform_describe(plan, info, sizeof *info), NULL);
}

bool scan_plan(pentad_context *ctx, scan *s)
{
    int64_t shape[4] = {s->echoes.shape[0]};
    const int rank = 1 + grid_shape(&s->grid, shape + 1);
    s->options.expected_frames = shape[0];
    return cli_check(pentad_beamform_create(ctx, &s->probe, &s->transmits, &s->recording, &s->grid,
                                            &s->options, &s->plan),
                     NULL) &&
           scan_adopt_plan(s->plan, &s->info) &&
           cli_array(s->info.image_type, rank, shape, &s->images);
}

bool scan_verify(const scan *s, pentad_verification *verification)
{
    return cli_check(pentad_beamform_image_verify(s->plan, &s->echoes, &s->images, verification),
                     NULL);
}
