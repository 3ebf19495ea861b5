/* pentad beamform doppler */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "beamform/commands.h"
#include "beamform/grids.h"
#include "beamform/map_writer.h"
#include "beamform/pipeline.h"
#include "beamform/summary.h"
#include "formats/input.h"

enum { LONGEST_DEFAULT_ENSEMBLE = 256, DEFAULT_DYNAMIC_RANGE = 40, BATCH_BYTES = 32 << 20 };

const option beamform_doppler_options[] = {
    {"ensemble", OPTION_INTEGER, "N", "frames in each map; else all of them, up to 256",
     .limit = OPTION_BETWEEN, .least = 2, .most = 4096},
    {"stride", OPTION_INTEGER, "N",
     "frames from one ensemble's start to the next's; else the ensemble", .limit = OPTION_POSITIVE},
    {"clutter", OPTION_INTEGER, "K",
     "how many of each ensemble's largest singular components to drop", .preset = "0",
     .limit = OPTION_NOT_NEGATIVE},
    {"threshold", OPTION_NUMBER, "DB",
     "leaves the velocity blank, as NaN, where the power is so far under its map's peak",
     .unit = "dB", .limit = OPTION_POSITIVE},
    {"beamformed", OPTION_FLAG, .help = "a complex array is images, though its file gives fs"},
    {0}};

typedef struct flow {
    cli_job *job;
    pipeline images;
    const source *source;
    int64_t stride, maps, batch_maps;

    /* For `window`, which leaves out any frames between ensembles, and so has its own stride. */
    pentad_beamform_doppler_options options;
    bool has_velocity;
    pentad_array window, power, velocity; /* Of one batch. */

    map_writer *power_writer, *velocity_writer;
    pentad_verification verification;
} flow;

/* ---- Settings ---- */

static bool check_images(const flow *f)
{
    const source *s = f->source;
    if (!pentad_type_is_complex(f->images.info.image_type)) {
        if (s->is_beamformed)
            return cli_fail("%s: its images are real, and Doppler needs the phase of IQ", s->name);
        return cli_fail_usage("Doppler needs the phase of IQ; use %s",
                              sums_real_rf(s) ? "--demodulation butterworth or analytic"
                                              : "--compounding coherent");
    }
    if (s->frames < 2) return cli_fail("%s: gives 1 frame, and Doppler needs 2 or more", s->name);
    if (f->images.input.frames.step == 0)
        return cli_fail_usage("--frames is '%s', and Doppler needs frames that rise evenly",
                              option_text(f->job->options, "frames"));
    return true;
}

static bool choose_ensembles(flow *f)
{
    const option_values *typed = f->job->options;
    const int64_t frames = f->source->frames, clutter = option_integer(typed, "clutter");
    int64_t ensemble = option_integer(typed, "ensemble");
    if (ensemble == 0) ensemble = smaller(frames, LONGEST_DEFAULT_ENSEMBLE);
    if (ensemble > frames)
        return cli_fail("%s: gives %s, too few for --ensemble %" PRId64, f->source->name,
                        cli_counted(frames, "frame"), ensemble);
    if (clutter >= ensemble)
        return cli_fail_usage("--clutter is %" PRId64 ", which leaves nothing of an ensemble of "
                              "%" PRId64 "; use %" PRId64 " at most",
                              clutter, ensemble, ensemble - 1);
    f->stride = option_given(typed, "stride") ? option_integer(typed, "stride") : ensemble;
    f->maps = 1 + (frames - ensemble) / f->stride;

    pentad_beamform_doppler_options_init(&f->options, sizeof f->options);
    f->options.ensemble = ensemble;
    f->options.stride = smaller(f->stride, ensemble);
    f->options.clutter = clutter;
    if (!option_given(typed, "clutter"))
        report_note("there is no clutter filter, so tissue counts as flow; --clutter K sets one");
    const int64_t unused = (frames - ensemble) % f->stride;
    if (unused > 0)
        report_note("no whole ensemble holds the last %s", cli_counted(unused, "frame"));
    return true;
}

/* The power needs none of them. */
static bool take_rates(flow *f)
{
    const source *s = f->source;
    pentad_beamform_doppler_options *o = &f->options;
    o->prf = s->frame_rate;
    o->center_frequency =
        s->pulse_frequency > 0 ? s->pulse_frequency : s->recording.center_frequency;
    o->sound_speed = s->recording.sound_speed;
    f->has_velocity = o->prf > 0 && o->center_frequency > 0;
    if (f->has_velocity) return true;

    const char *lacking = o->prf > 0                ? "the carrier (--fc, such as 5MHz)"
                          : o->center_frequency > 0 ? "the frame rate (--prf, such as 1kHz)"
                                                    : "the frame rate (--prf, such as 1kHz) and "
                                                      "the carrier (--fc, such as 5MHz)";
    if (job_wants(f->job, "velocity", MAP_FORMATS))
        return cli_fail("%s: the velocity needs %s", s->name, lacking);
    if (!(o->prf > 0) && job_wants(f->job, "times", FORMAT_ARRAY | FORMAT_TABLE))
        return cli_fail("%s: the times need the frame rate (--prf, such as 1kHz)", s->name);
    report_note("there is no velocity without %s", lacking);
    return true;
}

static double nyquist_velocity(const flow *f)
{
    const pentad_beamform_doppler_options *o = &f->options;
    return f->has_velocity ? o->sound_speed * o->prf / (4 * o->center_frequency) : NAN;
}

/* Of the ensemble's middle, from the recording's first frame, even if --frames leaves that out. */
static double time_of(const flow *f, int64_t map)
{
    const selection *chosen = &f->images.input.frames;
    const double middle = (double)(map * f->stride) + (double)(f->options.ensemble - 1) / 2;
    const double frames = (double)chosen->first / (double)chosen->step + middle;
    return f->options.prf > 0 ? frames / f->options.prf : NAN;
}

/* ---- Buffers and writers ---- */

static int64_t frames_for(const flow *f, int64_t maps)
{
    return (maps - 1) * f->options.stride + f->options.ensemble;
}

static bool make_buffers(flow *f)
{
    const int64_t frame_bytes = 8 * grid_pixels(&f->source->grid);
    f->batch_maps = smaller(1 + BATCH_BYTES / frame_bytes / (f->options.stride + 1), f->maps);
    const pentad_array frames = pipeline_layout(&f->images, frames_for(f, f->batch_maps));
    const pentad_array maps = pipeline_layout(&f->images, f->batch_maps);
    return cli_array(frames.type, frames.rank, frames.shape, &f->window) &&
           cli_array(PENTAD_FLOAT32, maps.rank, maps.shape, &f->power) &&
           cli_array(PENTAD_FLOAT32, maps.rank, maps.shape, &f->velocity);
}

static map_writer *begin_result(const flow *f, const char *result, map_style style)
{
    style.title = cli_format("%s: %s", input_short_name(f->source->name), style.title);
    return map_writer_begin(f->job, &(map_series){.result = result,
                                                  .source = f->source,
                                                  .count = f->maps,
                                                  .rate = f->options.prf / (double)f->stride,
                                                  .type = PENTAD_FLOAT32,
                                                  .style = style});
}

static bool begin_results(flow *f)
{
    const double typed = option_number(f->job->options, "dynamic-range");
    const map_style power = {"power Doppler", "power (dB)", FIGURE_INFERNO, .decibels = 10,
                             .range = typed > 0 ? typed : DEFAULT_DYNAMIC_RANGE};
    const map_style velocity = {"axial velocity", "towards the probe (m/s)", FIGURE_DIVERGING,
                                .range = nyquist_velocity(f)};
    f->power_writer = begin_result(f, "power", power);
    if (f->power_writer) f->velocity_writer = begin_result(f, "velocity", velocity);
    return f->velocity_writer != NULL;
}

static bool write_times(const flow *f)
{
    if (!job_wants(f->job, "times", FORMAT_ARRAY | FORMAT_TABLE)) return true;
    pentad_array times;
    if (!cli_array(PENTAD_FLOAT64, 1, &f->maps, &times)) return false;
    for (int64_t map = 0; map < f->maps; map++) ((double *)times.data)[map] = time_of(f, map);
    return job_write(f->job, "times", &(cli_content){.array = &times});
}

/* ---- One batch ---- */

static bool skip_frames(flow *f, int64_t count)
{
    pentad_array skipped;
    for (; count > 0; count -= skipped.shape[0])
        if (!pipeline_next(&f->images, count, &skipped)) return false;
    return true;
}

/* What the batch shares with the one before, which was a whole one, moves to the front. */
static bool fill_window(flow *f, int64_t first_map, int64_t maps)
{
    const int64_t ensemble = f->options.ensemble, step = f->options.stride;
    if (first_map > 0 && step < ensemble) {
        const pentad_array kept =
            pentad_array_slice(&f->window, 0, f->batch_maps * step, ensemble - step);
        memmove(f->window.data, kept.data,
                (size_t)pentad_array_count(&kept) * pentad_type_size(kept.type));
    }
    for (int64_t k = 0; k < maps; k++) {
        const bool is_first = first_map + k == 0;
        const int64_t fresh = is_first ? ensemble : step;
        const pentad_array to =
            pentad_array_slice(&f->window, 0, frames_for(f, k + 1) - fresh, fresh);
        if (!skip_frames(f, is_first ? 0 : f->stride - step) || !pipeline_read(&f->images, &to))
            return false;
    }
    return true;
}

/* Refuses a power that overflowed, and applies --threshold. */
static bool finish_map(const flow *f, int64_t k)
{
    const int64_t pixels = grid_pixels(&f->source->grid);
    const float *power = (float *)f->power.data + k * pixels;
    float *velocity = (float *)f->velocity.data + k * pixels;
    float peak = 0;
    for (int64_t p = 0; p < pixels; p++) {
        if (!isfinite(power[p]))
            return cli_fail("%s: the power overflows float32; scale the data down",
                            f->source->name);
        if (power[p] > peak) peak = power[p];
    }
    if (!option_given(f->job->options, "threshold")) return true;
    const double least = peak * pow(10, -option_number(f->job->options, "threshold") / 10);
    for (int64_t p = 0; p < pixels; p++)
        if (power[p] < least) velocity[p] = NAN;
    return true;
}

static bool map_batch(flow *f, int64_t first_map, int64_t maps)
{
    cli_job *job = f->job;
    const pentad_array frames = pentad_array_slice(&f->window, 0, 0, frames_for(f, maps));
    const pentad_array power = pentad_array_slice(&f->power, 0, 0, maps);
    const pentad_array velocities = pentad_array_slice(&f->velocity, 0, 0, maps);
    const pentad_array *velocity = f->has_velocity ? &velocities : NULL;
    if (!fill_window(f, first_map, maps) || !job_start_clock(job) ||
        !cli_check(pentad_beamform_doppler(job->ctx, &frames, &f->options, &power, velocity),
                   f->source->name) ||
        !job_stop_clock(job))
        return false;

    if (job->verify && (first_map == 0 || first_map + maps == f->maps)) {
        pentad_verification part;
        pentad_verification_init(&part, sizeof part);
        if (!cli_check(pentad_beamform_doppler_verify(job->ctx, &frames, &f->options, &power,
                                                      velocity, &part),
                       f->source->name))
            return false;
        report_join_verifications(&f->verification, &part, first_map * power.strides[0]);
    }
    for (int64_t k = 0; k < maps; k++)
        if (!finish_map(f, k)) return false;
    return map_writer_append(f->power_writer, &power) &&
           map_writer_append(f->velocity_writer, &velocities);
}

/* ---- The report ---- */

static void report_series(const flow *f)
{
    const pentad_beamform_doppler_options *o = &f->options;
    const pentad_array all = pipeline_layout(&f->images, f->maps);
    const pentad_beamform_axis time = {time_of(f, 0), time_of(f, f->maps - 1), f->maps};
    const char *when = f->maps > 1 ? cli_format(" from %.6g s to %.6g s", time.first, time.last)
                                   : cli_format(" at %.6g s", time.first);
    report_line("doppler: --ensemble %" PRId64 " --stride %" PRId64 " --clutter %" PRId64 "%s",
                o->ensemble, f->stride, o->clutter,
                f->has_velocity ? cli_format(", velocity wraps at %.4g m/s", nyquist_velocity(f))
                                : "");
    report_line("maps: %s float32%s", cli_shape_text(&all), o->prf > 0 ? when : "");
    report_value("ensemble", json_integer(o->ensemble));
    report_value("stride", json_integer(f->stride));
    report_value("clutter", json_integer(o->clutter));
    report_value("nyquist_velocity", report_number(nyquist_velocity(f)));
    report_value("maps", json_integer(f->maps));
    report_value("shape", report_shape(&all));
    report_value("times", summary_axis(&time, 1));
}

/* `verify` is the first stage that failed, or else the last. */
static void report_verifications(const flow *f)
{
    const pentad_verification *images = &f->images.verification;
    if (f->images.plan) {
        report_value("verify_images", report_verdict(images));
        report_verification(images, "pixels of images");
    }
    if (!f->images.plan || images->passed) report_verification(&f->verification, "pixels of maps");
}

bool beamform_run_doppler(cli_job *job)
{
    flow f = {.job = job, .source = &f.images.input.source};
    if (!pipeline_open(job, true, &f.images) || !check_images(&f) || !choose_ensembles(&f) ||
        !take_rates(&f) || !make_buffers(&f) || !begin_results(&f))
        return false;
    for (int64_t first = 0; first < f.maps; first += f.batch_maps)
        if (!map_batch(&f, first, smaller(f.batch_maps, f.maps - first))) return false;
    if (!map_writer_finish(f.power_writer) || !map_writer_finish(f.velocity_writer) ||
        !write_times(&f) || !pipeline_report(&f.images))
        return false;

    report_series(&f);
    if (job->verify) report_verifications(&f);
    return true;
}
