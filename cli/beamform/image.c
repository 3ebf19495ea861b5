/* pentad beamform image */
#include <inttypes.h>
#include <math.h>

#include "beamform/commands.h"
#include "beamform/delivery.h"
#include "beamform/grids.h"
#include "beamform/map_writer.h"
#include "beamform/pipeline.h"
#include "beamform/summary.h"
#include "formats/input.h"

typedef struct brightest {
    double power;
    int64_t index; /* Counted through all the images. */
} brightest;

/* The leader's files. */
typedef struct image_writers {
    cli_job *job;
    int64_t frames;
    map_writer *images;
    view envelope;
} image_writers;

/* ---- The peak ---- */

/* Among this rank's `images` of a round. Also refuses sums that overflowed. */
static bool find_brightest(const pipeline *p, int64_t round, const pentad_array *images,
                           brightest *peak)
{
    const source *s = &p->input.source;
    const float *values = images->data;
    const int64_t parts = pentad_type_is_complex(images->type) ? 2 : 1;
    brightest own = {peak->power, -1};
    for (int64_t k = 0, count = pentad_array_count(images); k < count; k++) {
        const double re = values[k * parts], im = parts == 2 ? values[2 * k + 1] : 0;
        const double power = re * re + im * im;
        if (power <= own.power) continue;
        if (!isfinite(power))
            return cli_fail("%s: the sums overflow float32; scale the echoes down", s->name);
        own = (brightest){power, k};
    }
    if (own.index < 0) return true;
    const int64_t frame =
        split_frames(&p->split, round, team_rank()).first + own.index / images->strides[0];
    const int64_t k = own.index % images->strides[0], run = images->strides[0] / p->split.bands;
    const int64_t pixel = p->info.first_pixel + k / run * p->split.band_pixels + k % run;
    *peak = (brightest){own.power, frame * grid_pixels(&s->grid) + pixel};
    return true;
}

/* Of equal peaks, the first. */
static bool join_brightest(brightest *peak)
{
    const brightest *peaks = team_gather(peak, sizeof *peak);
    for (const brightest *other = peaks; peaks && other < peaks + team_size(); other++)
        if (other->power > peak->power ||
            (other->power == peak->power && other->index < peak->index))
            *peak = *other;
    return peaks != NULL;
}

static void report_brightest(const reading *input, brightest peak)
{
    const source *s = &input->source;
    const int64_t pixels = grid_pixels(&s->grid);
    const int64_t frame = selection_at(&input->frames, peak.index / pixels);
    double at[3] = {NAN, NAN, NAN};
    if (!s->is_beamformed || s->states & STATES_GRID)
        grid_position(&s->grid, peak.index % pixels, at);

    const char *y = at[1] != 0 ? cli_format(", y = %.2f mm", 1e3 * at[1]) : "";
    const char *place =
        isnan(at[0]) ? ""
                     : cli_format(" at x = %.2f mm%s and z = %.2f mm", 1e3 * at[0], y, 1e3 * at[2]);
    if (peak.power > 0)
        report_line("the peak is %.5g,%s in frame %" PRId64, sqrt(peak.power), place, frame);
    else
        report_note("every pixel is 0");
    report_value("peak", json_pack("{so sI so so so}", "value", report_number(sqrt(peak.power)),
                                   "frame", (json_int_t)frame, "x", report_number(at[0]), "y",
                                   report_number(at[1]), "z", report_number(at[2])));
}

/* ---- The files ---- */

static map_writer *begin_images(cli_job *job, const pipeline *p)
{
    const source *s = &p->input.source;
    if (sums_real_rf(s) && job_wants(job, "images", FORMAT_PICTURE | FORMAT_FILM))
        report_note("without demodulation, the picture is of rectified RF");
    const bool has_range = option_given(job->options, "dynamic-range");
    const map_style b_mode = {.title = input_short_name(s->name),
                              .label = "echo (dB)",
                              .colors = FIGURE_GRAY,
                              .decibels = 20,
                              .range =
                                  has_range ? option_number(job->options, "dynamic-range") : 60};
    return map_writer_begin(job, &(map_series){.result = "images",
                                               .source = s,
                                               .count = s->frames,
                                               .rate = s->frame_rate,
                                               .type = p->info.image_type,
                                               .style = b_mode});
}

static bool begin_envelope(const cli_job *job, const source *s, view *out)
{
    if (!job_wants(job, "envelope", FORMAT_ARRAY)) return true;
    if (!view_begin(job, s, out)) return false;
    report_value("envelope",
                 json_pack("{so so}", "columns", summary_axis(&out->axes[out->across], 1), "rows",
                           summary_axis(&out->axes[out->down], 1)));
    return true;
}

static bool begin_writers(cli_job *job, const pipeline *p, image_writers *out)
{
    *out = (image_writers){job, p->input.source.frames, .images = NULL};
    if (!team_leads()) return true;
    out->images = begin_images(job, p);
    return out->images && begin_envelope(job, &p->input.source, &out->envelope);
}

static bool append_envelope(image_writers *w, pentad_array run)
{
    const pentad_array *picture = &w->envelope.picture;
    const pentad_array frame = pentad_array_view(
        picture->data, PENTAD_FLOAT32, 3, (int64_t[]){1, picture->shape[0], picture->shape[1]});
    while (picture->data && run.shape[0] > 0)
        if (!view_draw(&w->envelope, &run, true) ||
            (view_is_whole(&w->envelope) &&
             !job_write_frames(w->job, "envelope", &frame, w->frames)))
            return false;
    return true;
}

static bool write_pixels(void *user, const pentad_array *pixels)
{
    image_writers *w = user;
    return map_writer_append(w->images, pixels) && append_envelope(w, *pixels);
}

/* ---- The rounds ---- */

/* The leader gets only what its files need, and pictures need only magnitudes. */
static delivery plan_delivery(const pipeline *p, image_writers *writers)
{
    const cli_job *job = p->job;
    const bool wants_values = job_wants(job, "images", FORMAT_ARRAY | FORMAT_UFF);
    const bool wants_all = wants_values || job_wants(job, "images", FORMAT_FILM) ||
                           job_wants(job, "envelope", FORMAT_ARRAY);
    const int64_t still_frames = job_wants(job, "images", FORMAT_PICTURE) ? 1 : 0;
    return (delivery){.split = &p->split,
                      .wanted_frames = wants_all ? p->split.frames : still_frames,
                      .type = wants_values ? p->info.image_type : PENTAD_FLOAT32,
                      .take = write_pixels,
                      .user = writers};
}

/* Complex values give way to their magnitudes, which are half as long. */
static void pack_magnitudes(float *values, int64_t count)
{
    for (int64_t k = 0; k < count; k++) values[k] = hypotf(values[2 * k], values[2 * k + 1]);
}

static bool form_all(pipeline *p, image_writers *writers, brightest *peak)
{
    int64_t pixels = 1;
    for (int axis = 0; axis < p->info.image_rank; axis++) pixels *= p->info.image_shape[axis];
    delivery d = plan_delivery(p, writers);
    if (!delivery_begin(&d, pixels)) return false;

    for (int64_t round = 0; round < p->split.rounds; round++) {
        pentad_array images;
        if (!pipeline_form(p, (chore){delivery_collect, &d}, &images) ||
            !find_brightest(p, round, &images, peak))
            return false;
        if (images.type != d.type)
            pack_magnitudes(images.data, delivery_frames(&d, round, team_rank()) * pixels);
        if (!delivery_give(&d, round, images.data)) return false;
    }
    return delivery_collect(&d) && (!writers->images || map_writer_finish(writers->images));
}

bool beamform_run_image(cli_job *job)
{
    pipeline p;
    if (!pipeline_open(job, false, &p)) return false;
    const source *s = &p.input.source;
    if (job->verify && !p.plan)
        return cli_fail("%s: holds images, so there is no sum to verify; leave --verify out",
                        s->name);
    image_writers writers;
    brightest peak = {0};
    if (!begin_writers(job, &p, &writers) || !form_all(&p, &writers, &peak) ||
        !join_brightest(&peak) || !pipeline_report(&p))
        return false;

    const pentad_array all = pipeline_layout(&p, s->frames);
    report_line("images: %s %s", cli_shape_text(&all), pentad_type_name(all.type));
    report_value("shape", report_shape(&all));
    report_brightest(&p.input, peak);
    if (!job->verify) return true;

    /* The verdict on a part of the pixels is already that on the whole. */
    if (!p.split.by_pixels && !team_join_verifications(&p.verification, 0)) return false;
    report_verification(&p.verification, "pixels");
    return true;
}
