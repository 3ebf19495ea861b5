/* pentad beamform image */
#include <inttypes.h>
#include <math.h>

#include "beamform/commands.h"
#include "beamform/grids.h"
#include "beamform/map_writer.h"
#include "beamform/pipeline.h"
#include "beamform/summary.h"
#include "formats/input.h"

typedef struct brightest {
    double power;
    int64_t index; /* Counted through all the images. */
} brightest;

/* Also refuses sums that overflowed. `first` is the number of the first of `images`. */
static bool find_brightest(const source *s, const pentad_array *images, int64_t first,
                           brightest *peak)
{
    const float *values = images->data;
    const int64_t parts = pentad_type_is_complex(images->type) ? 2 : 1;
    for (int64_t k = 0, count = pentad_array_count(images); k < count; k++) {
        const double re = values[k * parts], im = parts == 2 ? values[2 * k + 1] : 0;
        const double power = re * re + im * im;
        if (power <= peak->power) continue;
        if (!isfinite(power))
            return cli_fail("%s: the sums overflow float32; scale the echoes down", s->name);
        *peak = (brightest){power, first * images->strides[0] + k};
    }
    return true;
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
    *out = (view){0};
    if (!job_wants(job, "envelope", FORMAT_ARRAY)) return true;
    if (!view_begin(job, s, out)) return false;
    report_value("envelope",
                 json_pack("{so so}", "columns", summary_axis(&out->axes[out->across], 1), "rows",
                           summary_axis(&out->axes[out->down], 1)));
    return true;
}

static bool append_envelope(cli_job *job, const view *v, const pentad_array *images, int64_t total)
{
    const pentad_array *picture = &v->picture;
    const pentad_array frame = pentad_array_view(
        picture->data, PENTAD_FLOAT32, 3, (int64_t[]){1, picture->shape[0], picture->shape[1]});
    for (int64_t k = 0; picture->data && k < images->shape[0]; k++) {
        const pentad_array image = pentad_array_select(images, 0, k);
        if (!view_draw(v, &image, true) || !job_write_frames(job, "envelope", &frame, total))
            return false;
    }
    return true;
}

bool beamform_run_image(cli_job *job)
{
    pipeline p;
    if (!pipeline_open(job, false, &p)) return false;
    const source *s = &p.input.source;
    if (job->verify && !p.plan)
        return cli_fail("%s: holds images, so there is no sum to verify; leave --verify out",
                        s->name);
    view envelope;
    map_writer *writer = begin_images(job, &p);
    if (!writer || !begin_envelope(job, s, &envelope)) return false;

    brightest peak = {0};
    pentad_array images;
    for (int64_t done = 0; done < s->frames; done += images.shape[0])
        if (!pipeline_next(&p, s->frames, &images) || !find_brightest(s, &images, done, &peak) ||
            !map_writer_append(writer, &images) ||
            !append_envelope(job, &envelope, &images, s->frames))
            return false;
    if (!map_writer_finish(writer)) return false;

    const pentad_array all = pipeline_layout(&p, s->frames);
    pipeline_report(&p);
    report_line("images: %s %s", cli_shape_text(&all), pentad_type_name(all.type));
    report_value("shape", report_shape(&all));
    report_brightest(&p.input, peak);
    if (job->verify) report_verification(&p.verification, "pixels");
    return true;
}
