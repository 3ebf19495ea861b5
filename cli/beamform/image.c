/* pentad beamform image */
#include <inttypes.h>
#include <math.h>

#include "beamform/commands.h"
#include "beamform/scan.h"

static bool is_real_rf(const scan *s)
{
    return s->recording.signal == PENTAD_BEAMFORM_SIGNAL_RF &&
           s->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_NONE;
}

static bool float16_repays(const scan *s)
{
    return !is_real_rf(s) && s->echoes.shape[0] >= 8;
}

/* ---- The grid ---- */

/* Under the array: at each element, and half way between. */
static pentad_beamform_axis default_x(const scan *s)
{
    const double edge = (double)(s->probe.elements - 1) * s->probe.pitch / 2;
    return (pentad_beamform_axis){-edge, edge, 2 * s->probe.elements - 1};
}

/* The depths recorded: every half wavelength for an envelope, and every sample for real RF. */
static pentad_beamform_axis default_z(const scan *s)
{
    enum { MOST_ROWS = 4096 };

    const pentad_beamform_recording *r = &s->recording;
    const double start = fmax(r->start_time, 0);
    const double end =
        fmax(r->start_time + (double)(r->samples - 1) / r->sampling_frequency, start);
    const bool has_envelope = !is_real_rf(s) && r->center_frequency > 0;
    const double steps =
        (end - start) * (has_envelope ? r->center_frequency : r->sampling_frequency);
    return (pentad_beamform_axis){r->sound_speed * start / 2, r->sound_speed * end / 2,
                                  (int64_t)fmin(fmax(round(steps), 1) + 1, MOST_ROWS)};
}

static const char *axis_text(const pentad_beamform_axis *axis)
{
    return cli_format("%.6gmm:%.6gmm:%" PRId64, 1e3 * axis->first, 1e3 * axis->last, axis->count);
}

static pentad_beamform_axis chosen_axis(const cli_job *job, const char *name,
                                        pentad_beamform_axis fallback)
{
    if (!option_given(job->options, name)) return fallback;
    const option_range range = option_span(job->options, name);
    return (pentad_beamform_axis){range.first, range.last, range.count};
}

/* ---- The report ---- */

static const char *counted(int64_t count, const char *noun)
{
    return cli_format("%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static json_t *axis_value(const pentad_beamform_axis *axis)
{
    return json_pack("{so so sI}", "min", report_number(axis->first), "max",
                     report_number(axis->last), "count", (json_int_t)axis->count);
}

static const char *precision_name(pentad_type type)
{
    return cli_format("f%zu", 8 * pentad_type_size(type));
}

static const char *demodulation_name(const scan *s)
{
    static const char *const names[] = {"auto", "butterworth", "analytic", "none"};
    return names[s->info.demodulation];
}

static void report_echoes(const scan *s)
{
    const pentad_beamform_recording *r = &s->recording;
    const bool is_iq = r->signal == PENTAD_BEAMFORM_SIGNAL_IQ;
    report_line("%s of %s, %s and %s of %s at %.5g MHz", counted(s->echoes.shape[0], "frame"),
                counted(s->transmits.count, "transmit"), counted(s->probe.elements, "element"),
                counted(r->samples, "sample"), is_iq ? "IQ" : "RF", r->sampling_frequency / 1e6);
    report_value("frames", json_integer(s->echoes.shape[0]));
    report_value("transmits", json_integer(s->transmits.count));
    report_value("elements", json_integer(s->probe.elements));
    report_value("samples", json_integer(r->samples));
    report_value("signal", json_string(is_iq ? "iq" : "rf"));
    report_value("fs", report_number(r->sampling_frequency));
    report_value("fc", report_number(r->center_frequency > 0 ? r->center_frequency : NAN));
    report_value("c", report_number(r->sound_speed));
    report_value("t0", report_number(r->start_time));
    report_value("pitch", report_number(s->probe.pitch));
}

static void report_images(const scan *s)
{
    report_line("%s %s images at --x %s --z %s", cli_shape_text(&s->images),
                pentad_type_name(s->images.type), axis_text(&s->grid.x), axis_text(&s->grid.z));
    report_line("f-number %g, demodulation %s, precision %s", s->options.f_number,
                demodulation_name(s), precision_name(s->info.precision));
    report_value("shape", report_shape(&s->images));
    report_value("x", axis_value(&s->grid.x));
    report_value("z", axis_value(&s->grid.z));
    report_value("f_number", report_number(s->options.f_number));
    report_value("demodulation", json_string(demodulation_name(s)));
    report_value("precision", json_string(precision_name(s->info.precision)));

    if (is_real_rf(s) && s->recording.center_frequency > s->recording.sampling_frequency / 2)
        report_note("this RF is band-pass sampled, and its image is wrong without demodulation");
}

static void explain_lack_of_float16(const scan *s)
{
    const char *reason = "float16 cannot keep its accuracy over so wide an aperture";
    if (!float16_repays(s)) reason = "float16 is faster only for eight or more complex images";
    if (s->info.backend != PENTAD_BACKEND_CUDA) reason = "float16 runs only on the GPU";
    report_note("%s, so %s served", reason, pentad_type_name(s->info.precision));
}

/* Also refuses sums that overflowed. */
static bool report_peak(const scan *s)
{
    const float *values = s->images.data;
    const int64_t parts = pentad_type_is_complex(s->images.type) ? 2 : 1;
    int64_t brightest = 0;
    double peak = 0;
    for (int64_t k = 0, count = pentad_array_count(&s->images); k < count; k++) {
        const double re = values[k * parts], im = parts == 2 ? values[2 * k + 1] : 0;
        const double power = re * re + im * im;
        if (!isfinite(power))
            return cli_fail("%s: the sums overflow float32; scale the echoes down", s->name);
        if (power > peak) peak = power, brightest = k;
    }
    const int64_t row = brightest / s->grid.x.count, frame = row / s->grid.z.count;
    const double x = scan_position(&s->grid.x, brightest % s->grid.x.count);
    const double z = scan_position(&s->grid.z, row % s->grid.z.count);
    report_line("the peak is %.5g, at x = %.2f mm and z = %.2f mm in frame %" PRId64, sqrt(peak),
                1e3 * x, 1e3 * z, frame);
    report_value("peak",
                 json_pack("{so sI so so}", "value", report_number(sqrt(peak)), "frame",
                           (json_int_t)frame, "x", report_number(x), "z", report_number(z)));
    return true;
}

/* ---- The command ---- */

static bool write_images(cli_job *job, const scan *s)
{
    const bool wants_film = job_wants(job, "images", FORMAT_FILM);
    figure picture = {0};
    if (wants_film || job_wants(job, "images", FORMAT_PICTURE)) {
        if (!scan_b_mode(s, wants_film ? s->images.shape[0] : 1,
                         option_number(job->options, "dynamic-range"), &picture))
            return false;
        if (is_real_rf(s)) report_note("without demodulation, the picture is of rectified RF");
    }
    return job_write(job, "images", &(cli_content){.array = &s->images, .figure = &picture});
}

bool beamform_run_image(cli_job *job)
{
    scan s;
    if (!scan_read(job, &s)) return false;
    s.grid.x = chosen_axis(job, "x", default_x(&s));
    s.grid.z = chosen_axis(job, "z", default_z(&s));
    const bool wants_float16 = option_precision(job->options, "precision") == PENTAD_FLOAT16;
    if (wants_float16 && float16_repays(&s)) s.options.precision = PENTAD_FLOAT16;
    if (!scan_form_images(job, &s)) return false;

    report_echoes(&s);
    report_images(&s);
    if (wants_float16 && s.info.precision != PENTAD_FLOAT16) explain_lack_of_float16(&s);
    if (!report_peak(&s)) return false;
    if (job->verify) {
        pentad_verification verification;
        pentad_verification_init(&verification, sizeof verification);
        if (!scan_verify(&s, &verification)) return false;
        report_verification(&verification, "pixels");
    }
    return write_images(job, &s);
}
