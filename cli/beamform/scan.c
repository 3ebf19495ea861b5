#include "beamform/scan.h"

#include <math.h>

#include "formats/input.h"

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

double scan_position(const pentad_beamform_axis *axis, int64_t index)
{
    if (axis->count == 1) return axis->first;
    return axis->first + (axis->last - axis->first) * (double)index / (double)(axis->count - 1);
}

static void destroy_plan(void *plan)
{
    pentad_beamform_destroy(plan);
}

bool scan_plan(pentad_context *ctx, scan *s)
{
    const int64_t shape[] = {s->echoes.shape[0], s->grid.z.count, s->grid.x.count};
    s->options.expected_frames = shape[0];
    return cli_check(pentad_beamform_create(ctx, &s->probe, &s->transmits, &s->recording, &s->grid,
                                            &s->options, &s->plan),
                     s->name) &&
           cli_defer(destroy_plan, s->plan) &&
           cli_check(pentad_beamform_describe(s->plan, &s->info, sizeof s->info), s->name) &&
           cli_array(s->info.image_type, 3, shape, &s->images);
}

bool scan_form_images(cli_job *job, scan *s)
{
    return scan_plan(job->ctx, s) && job_start_clock(job) &&
           cli_check(pentad_beamform_image(s->plan, &s->echoes, &s->images), s->name) &&
           job_stop_clock(job);
}

bool scan_verify(const scan *s, pentad_verification *verification)
{
    return cli_check(pentad_beamform_image_verify(s->plan, &s->echoes, &s->images, verification),
                     s->name);
}

/* A picture's axis runs to the outer edges of its pixels. A lone pixel is a tenth of a mm wide. */
static figure_axis axis_in_mm(const char *label, const pentad_beamform_axis *axis)
{
    const bool has_extent = axis->count > 1 && axis->last > axis->first;
    const double step = has_extent ? (axis->last - axis->first) / (double)(axis->count - 1) : 1e-4;
    const double last = has_extent ? axis->last : axis->first;
    return (figure_axis){label, 1e3 * (axis->first - step / 2), 1e3 * (last + step / 2), false};
}

bool scan_b_mode(const scan *s, int64_t frames, double range, figure *out)
{
    *out = (figure){.title = s->name ? input_short_name(s->name) : "B-mode",
                    .x = axis_in_mm("x (mm)", &s->grid.x),
                    .y = axis_in_mm("depth (mm)", &s->grid.z),
                    .value = {"echo (dB)", -range, 0, false},
                    .colors = FIGURE_GRAY,
                    .y_down = true};
    const int64_t shape[] = {frames, s->grid.z.count, s->grid.x.count};
    if (!cli_array(PENTAD_FLOAT32, 3, shape, &out->image)) return false;

    const int64_t count = pentad_array_count(&out->image);
    const bool is_complex = pentad_type_is_complex(s->images.type);
    const float *values = s->images.data;
    float *levels = out->image.data, peak = 0;
    for (int64_t k = 0; k < count; k++) {
        levels[k] = is_complex ? hypotf(values[2 * k], values[2 * k + 1]) : fabsf(values[k]);
        peak = fmaxf(peak, levels[k]);
    }

    /* fmaxf() also turns the NaN of a silent image into black. */
    for (int64_t k = 0; k < count; k++)
        levels[k] = fmaxf(20 * log10f(levels[k] / peak), (float)-range);
    return true;
}
