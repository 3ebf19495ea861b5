#include "beamform/reading.h"

#include <string.h>

#include "beamform/grids.h"
#include "beamform/units.h"

/* ---- Files of one sequence ---- */

static bool same_values(const void *a, const void *b, int64_t count, size_t size)
{
    return a && b ? memcmp(a, b, (size_t)count * size) == 0 : a == b;
}

static bool same_probes(const pentad_beamform_probe *a, const pentad_beamform_probe *b)
{
    return a->kind == b->kind && a->pitch == b->pitch && a->radius == b->radius &&
           a->rows == b->rows && a->row_pitch == b->row_pitch && a->lens_delay == b->lens_delay &&
           same_values(a->positions, b->positions, 3 * a->elements, sizeof(double)) &&
           same_values(a->normals, b->normals, 3 * a->elements, sizeof(double)) &&
           same_values(a->sensitivity, b->sensitivity, PENTAD_BEAMFORM_SENSITIVITIES,
                       sizeof(double));
}

static bool same_waves(const pentad_beamform_transmits *a, const pentad_beamform_transmits *b,
                       int64_t elements)
{
    const int64_t count = a->count;
    return a->kind == b->kind && a->clock == b->clock && a->pulse_delay == b->pulse_delay &&
           same_values(a->kinds, b->kinds, count, sizeof *a->kinds) &&
           same_values(a->angles, b->angles, count, sizeof(double)) &&
           same_values(a->elevations, b->elevations, count, sizeof(double)) &&
           same_values(a->sources, b->sources, 3 * count, sizeof(double)) &&
           same_values(a->firing_elements, b->firing_elements, count, sizeof(int64_t)) &&
           same_values(a->delays, b->delays, count * elements, sizeof(double)) &&
           same_values(a->apodization, b->apodization, count * elements, sizeof(double)) &&
           same_values(a->time_offsets, b->time_offsets, count, sizeof(double));
}

/* Their first and last pixels fix two grids of one kind and shape, unless they are lists. */
static bool same_pixels(const pentad_beamform_grid *a, const pentad_beamform_grid *b)
{
    double ends[2][2][3];
    for (int k = 0; k < 2; k++) {
        grid_position(a, k * (grid_pixels(a) - 1), ends[0][k]);
        grid_position(b, k * (grid_pixels(b) - 1), ends[1][k]);
    }
    return a->kind == b->kind && same_values(ends[0], ends[1], 6, sizeof(double)) &&
           same_values(a->points, b->points, 3 * a->point_count, sizeof(double));
}

/* What the later file states otherwise than the first, and no option replaces; or NULL. */
static const char *difference(const source *first, const source *later, unsigned overridden)
{
    const pentad_beamform_recording *a = &first->recording, *b = &later->recording;

    const struct {
        const char *name;
        unsigned state;
        bool is_same;
    } facts[] = {
        {"signal", 0, a->signal == b->signal},
        {"sampling frequency", STATES_FS, a->sampling_frequency == b->sampling_frequency},
        {"centre frequency", STATES_FC,
         a->center_frequency == b->center_frequency ||
             (first->is_carrier_measured && later->is_carrier_measured)},
        {"pulse's frequency", STATES_FC, first->pulse_frequency == later->pulse_frequency},
        {"bandwidth", STATES_BANDWIDTH, a->fractional_bandwidth == b->fractional_bandwidth},
        {"sound speed", STATES_C, a->sound_speed == b->sound_speed},
        {"start time", STATES_T0, a->start_time == b->start_time},
        {"frame rate", STATES_FRAME_RATE, first->frame_rate == later->frame_rate},
        {"probe", STATES_PROBE, same_probes(&first->probe, &later->probe)},
        {"sequence of waves", STATES_WAVES,
         same_waves(&first->transmits, &later->transmits, first->probe.elements)},
        {"grid", STATES_GRID, !first->is_beamformed || same_pixels(&first->grid, &later->grid)}};

    for (size_t k = 0; k < sizeof facts / sizeof *facts; k++)
        if (!facts[k].is_same && !(overridden & facts[k].state)) return facts[k].name;
    return NULL;
}

static const char *frame_text(const source *s)
{
    const pentad_array frames = source_layout(s, 1), frame = pentad_array_select(&frames, 0, 0);
    return cli_format("%s %s %s", cli_shape_text(&frame), pentad_type_name(frame.type),
                      s->is_beamformed ? "images" : "echoes");
}

static bool check_alike(const reading *r)
{
    const source *first = &r->first, *later = &r->later;
    if (strcmp(frame_text(first), frame_text(later)) != 0)
        return cli_fail("%s: holds %s, but %s holds %s; take them one at a time", later->name,
                        frame_text(later), first->name, frame_text(first));
    const char *fact = difference(first, later, r->hints.overridden);
    return !fact || cli_fail("%s: its %s is not that of %s; take them one at a time", later->name,
                             fact, first->name);
}

/* Closes the one before, so that any number of files may be given. */
static bool open_later(reading *r, int file, bool finds_offset)
{
    cli_release_between(r->later_begin, r->later_end);
    r->later_file = file;
    r->later_begin = cli_mark();
    report_mute_notes(true);
    const bool ok =
        source_open_frames(option_operand(r->settings.options, file), &r->hints, &r->later) &&
        check_alike(r) && (!finds_offset || source_find_offset(&r->later));
    report_mute_notes(false);
    r->later_end = cli_mark();
    return ok;
}

static bool open_files(reading *r)
{
    while (option_operand(r->settings.options, r->file_count)) r->file_count++;
    r->file_frames = cli_alloc(r->file_count, sizeof *r->file_frames);
    if (!r->file_frames ||
        !source_open_frames(option_operand(r->settings.options, 0), &r->hints, &r->first) ||
        !source_find_offset(&r->first))
        return false;
    r->source = r->first;
    r->file_frames[0] = r->first.frames;
    bool offsets_differ = false;
    for (int file = 1; file < r->file_count; file++) {
        if (!open_later(r, file, true)) return false;
        r->file_frames[file] = r->later.frames;
        r->source.frames += r->later.frames;
        offsets_differ |= r->later.recording.offset != r->first.recording.offset;
    }
    if (offsets_differ && !settings_any(r->settings.options, "offset remove-mean")) {
        report_note("the files' offsets differ, so each trace loses its own mean");
        r->source.options.remove_mean = true;
    }
    return true;
}

/* ---- The description ---- */

static bool choose_frames(reading *r)
{
    source *s = &r->source;
    if (!selection_read(r->settings.options, "frames", s->frames, "frame", &r->frames))
        return false;
    s->frames = r->frames.count;
    s->frame_rate = r->frames.step > 0 ? s->frame_rate / (double)r->frames.step : 0;
    return true;
}

static bool choose_transmits(reading *r)
{
    settings *s = &r->settings;
    if (!selection_read(s->options, "transmits", r->source.transmits.count, "transmit",
                        &r->transmits))
        return false;
    if (!option_given(s->options, "transmits")) return true;
    const pentad_array frame = source_layout(&r->first, 1);
    return settings_keep_transmits(s, &r->transmits) &&
           cli_array(frame.type, frame.rank, frame.shape, &r->whole_frame);
}

static bool describe_echoes(reading *r)
{
    settings *s = &r->settings;
    return settings_apply_method(s) && settings_apply_recording(s) && settings_apply_probe(s) &&
           settings_apply_waves(s) && (s->lack_count > 0 || check_units(&r->source)) &&
           settings_apply_grid(s) && choose_transmits(r);
}

bool reading_open(const cli_job *job, bool wants_images, reading *out)
{
    *out = (reading){0};
    settings *s = &out->settings;
    if (!settings_begin(job->options, s)) return false;
    s->source = &out->source;
    out->hints = settings_hints(s);
    out->hints.wants_images = wants_images;
    out->hints.holds_images = wants_images && option_given(job->options, "beamformed");
    if (!open_files(out)) return false;
    if (out->hints.holds_images && !out->source.is_beamformed)
        return cli_fail("%s: holds echoes, and no complex images; leave --beamformed out",
                        out->source.name);
    const bool is_described = out->source.is_beamformed
                                  ? settings_apply_recording(s) && settings_label_images(s)
                                  : describe_echoes(out);
    return is_described && choose_frames(out);
}

/* ---- The frames ---- */

/* Gives the file that holds `*frame`, and makes that a number within the file. */
static source *find_frame(reading *r, int64_t *frame)
{
    int file = 0;
    while (*frame >= r->file_frames[file]) *frame -= r->file_frames[file++];
    if (file == 0) return &r->first;
    return file == r->later_file || open_later(r, file, false) ? &r->later : NULL;
}

static void copy_chosen_transmits(const reading *r, char *to)
{
    const pentad_array *frame = &r->whole_frame;
    const size_t bytes = (size_t)frame->strides[1] * pentad_type_size(frame->type);
    for (int64_t k = 0; k < r->transmits.count; k++)
        memcpy(to + (size_t)k * bytes,
               (const char *)frame->data + (size_t)selection_at(&r->transmits, k) * bytes, bytes);
}

bool reading_fill(reading *r, int64_t first, const pentad_array *to)
{
    const bool is_run = r->frames.step == 1 && !r->whole_frame.data;
    for (int64_t done = 0, count; done < to->shape[0]; done += count) {
        int64_t frame = selection_at(&r->frames, first + done);
        source *file = find_frame(r, &frame);
        if (!file) return false;
        count = is_run ? to->shape[0] - done : 1;
        if (count > file->frames - frame) count = file->frames - frame;

        pentad_array part = source_layout(file, count);
        part.data = pentad_array_slice(to, 0, done, count).data;
        if (!source_read_frames(file, frame, r->whole_frame.data ? &r->whole_frame : &part))
            return false;
        if (r->whole_frame.data) copy_chosen_transmits(r, part.data);
    }
    return true;
}
