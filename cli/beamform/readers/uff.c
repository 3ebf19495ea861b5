/* UFF, the UltraSound ToolBox's format: its objects, channel data and beamformed data. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "beamform/readers/readers.h"
#include "formats/h5.h"

/* ---- Finding objects, whose names are free ---- */

typedef struct search {
    const char *ending; /* Of the class. */
    const char *usual_path;
    tree_node found;
    int64_t count, visits;
} search;

static bool has_class(const tree_node *node, const char *ending)
{
    const char *class = h5_attribute(node, "class");
    const size_t length = strlen(class);
    return node->kind == TREE_GROUP && strncmp(class, "uff", 3) == 0 && length >= strlen(ending) &&
           strcmp(class + length - strlen(ending), ending) == 0;
}

/* Looks in plain groups and in lists, but not inside other objects. */
static void search_below(tree_node group, int depth, search *s)
{
    enum { DEEPEST = 3 };

    for (int64_t k = 0; k < group.count && depth < DEEPEST && tree_is_sound(); k++) {
        if (!tree_count_visit(&group, &s->visits)) return;
        const tree_node child = tree_child(group, k);
        if (child.kind != TREE_GROUP) continue;
        const bool fits = has_class(&child, s->ending);
        const bool is_list = fits && tree_find(child, cli_format("%s_0001", child.name)).count > 0;
        if (is_list || !has_class(&child, ""))
            search_below(child, depth + 1, s);
        else if (fits && (s->count++ == 0 || strcmp(child.path, s->usual_path) == 0))
            s->found = child;
    }
}

static search find_object(tree_node root, const char *ending)
{
    search s = {.ending = ending, .usual_path = cli_format("/%s", ending)};
    search_below(root, 0, &s);
    return s;
}

bool uff_matches(tree_node root)
{
    return find_object(root, "").count > 0;
}

tree_node uff_find_scan(tree_node root)
{
    const search scans = find_object(root, "scan");
    if (scans.count > 0) return scans.found;
    const search images = find_object(root, "beamformed_data");
    return images.count > 0 ? tree_find(images.found, "scan") : images.found;
}

void uff_read_point(tree_node point, double *xyz)
{
    const double distance = tree_number(point, "distance", 0);
    direction_from_angles(tree_number(point, "azimuth", 0), tree_number(point, "elevation", 0),
                          xyz);
    for (int axis = 0; axis < 3; axis++) xyz[axis] *= distance;
}

/* ---- Channel data ---- */

static bool read_probe(tree_node probe, const source_hints *hints, source *out)
{
    const tree_node geometry = tree_find(probe, "geometry");
    const bool fits = pentad_array_count(&geometry.layout) == 7 * out->probe.elements;
    if (!fits && hints->overridden & STATES_PROBE) return true;
    if (geometry.kind != TREE_ABSENT) return take_element_table(geometry, 1, out);

    take_parameter(probe, "pitch", STATES_PROBE, hints, out);
    const double radius = tree_number(probe, "radius", 0);
    if (radius > 0) {
        out->probe.kind = PENTAD_BEAMFORM_PROBE_CONVEX;
        out->probe.radius = radius;
        out->probe.pitch = 2 * radius * asin(out->probe.pitch / (2 * radius)); /* From a chord. */
    }
    return true;
}

/* Complex data that was never mixed down is the analytic signal. */
static void read_carrier(tree_node data, const source_hints *hints, source *out)
{
    pentad_beamform_recording *r = &out->recording;
    take_parameter(data, "pulse/center_frequency", STATES_FC, hints, out);
    if (r->signal == PENTAD_BEAMFORM_SIGNAL_IQ && !out->is_beamformed) {
        out->pulse_frequency = r->center_frequency;
        r->center_frequency = 0;
        out->states &= ~(unsigned)STATES_FC;
    }
    if (!(out->states & STATES_FC))
        take_parameter(data, "modulation_frequency", STATES_FC, hints, out);
    if (r->signal == PENTAD_BEAMFORM_SIGNAL_IQ &&
        tree_find(data, "modulation_frequency").kind != TREE_ABSENT)
        out->states |= STATES_FC;

    const double bandwidth = tree_number(data, "pulse/fractional_bandwidth", 0);
    if (bandwidth > 0 && bandwidth <= 2) {
        r->fractional_bandwidth = bandwidth;
        out->states |= STATES_BANDWIDTH;
    }
}

static bool open_echoes(tree_node root, tree_node data, const source_hints *hints, source *out)
{
    if (!array_open_transmits(tree_join_parts(tree_find(data, "data")), out)) return false;
    take_parameter(data, "sampling_frequency", STATES_FS, hints, out);
    take_parameter(data, "initial_time", STATES_T0, hints, out);
    take_parameter(data, "sound_speed", STATES_C, hints, out);
    take_parameter(data, "PRF", STATES_FRAME_RATE, hints, out);
    if (!(out->states & STATES_FRAME_RATE))
        take_parameter(data, "prf", STATES_FRAME_RATE, hints, out);
    out->frame_rate /= (double)out->transmits.count;
    read_carrier(data, hints, out);

    out->transmits.clock = PENTAD_BEAMFORM_CLOCK_ORIGIN;
    out->states |= STATES_CLOCK;
    if (!tree_is_sound() || !read_probe(tree_find(data, "probe"), hints, out) ||
        !uff_read_waves(tree_find(data, "sequence"), hints, out) || !prefer_analytic(hints, out))
        return false;
    const tree_node scan = uff_find_scan(root);
    return scan.kind != TREE_GROUP || hints->scan || scan_read(scan, out);
}

/* ---- Beamformed data ---- */

typedef struct image_reader {
    tree_node data;
    int pixel_axis, frame_axis; /* The second is -1 if there is one frame. */
    int64_t pixels, parts;      /* A frame has a part for each channel and wave. */
} image_reader;

/* In the file z varies fastest, then x, then y. */
static bool read_images(source *self, int64_t first, const pentad_array *to)
{
    const image_reader *reader = self->reader;
    const bool is_complex = pentad_type_is_complex(to->type);
    int64_t start[4] = {0};
    pentad_array frame = reader->data.layout;
    if (reader->frame_axis >= 0) frame.shape[reader->frame_axis] = 1;
    if (!cli_array(to->type, frame.rank, frame.shape, &frame)) return false;

    const int64_t depths = to->shape[1], lines = reader->pixels / depths, width = 1 + is_complex;
    const int64_t pixel_step = reader->pixel_axis == 0 ? reader->parts : 1;
    const int64_t part_step = reader->pixel_axis == 0 ? 1 : reader->pixels;
    const float *stored = frame.data;
    float *value = to->data;
    for (int64_t f = 0; f < to->shape[0]; f++) {
        if (reader->frame_axis >= 0) start[reader->frame_axis] = first + f;
        if (!tree_read(&reader->data, start, &frame)) return false;
        for (int64_t k = 0; k < reader->pixels * width; k++, value++) {
            const int64_t pixel = k / width % lines * depths + k / width / lines;
            *value = 0;
            for (int64_t part = 0; part < reader->parts; part++)
                *value += stored[(pixel * pixel_step + part * part_step) * width + k % width];
        }
    }
    return true;
}

/* The axes are (frame, wave, channel, pixel), but pyuff_ustb stores them as it is given them. */
static bool open_images(tree_node data, const source_hints *hints, source *out)
{
    image_reader *reader = cli_alloc(1, sizeof *reader);
    const tree_node scan = tree_find(data, "scan");
    out->is_beamformed = true;
    if (scan.kind != TREE_GROUP)
        return tree_fail(&scan, "is missing, so the pixels have no places");
    if (!reader || !scan_read(scan, out)) return false;

    const pentad_array image = source_layout(out, 1), *layout = &reader->data.layout;
    reader->data = tree_join_parts(tree_find(data, "data"));
    reader->pixels = pentad_array_count(&image);
    const int last = layout->rank - 1;
    if (reader->data.kind != TREE_NUMBERS || last < 0 || last > 3 ||
        (layout->shape[last] != reader->pixels && layout->shape[0] != reader->pixels))
        return tree_fail(&reader->data,
                         "is %s, but should be (frame, wave, channel, %" PRId64 " pixels)",
                         cli_shape_text(layout), reader->pixels);
    reader->pixel_axis = layout->shape[last] == reader->pixels ? last : 0;
    reader->frame_axis = last == 3 ? last - reader->pixel_axis : -1;
    out->frames = last == 3 ? layout->shape[reader->frame_axis] : 1;
    reader->parts = pentad_array_count(layout) / reader->pixels / out->frames;
    if (reader->parts > 1)
        report_note("summed the %" PRId64 " waves or channels of each frame", reader->parts);

    out->type = pentad_type_is_complex(layout->type) ? PENTAD_COMPLEX64 : PENTAD_FLOAT32;
    out->reader = reader;
    out->read = read_images;
    const tree_node waves = tree_find(data, "sequence");
    take_parameter(uff_wave(waves, 0), "sound_speed", STATES_C, hints, out);
    take_parameter(data, "sound_speed", STATES_C, hints, out);
    take_parameter(data, "frame_rate", STATES_FRAME_RATE, hints, out);
    read_carrier(data, hints, out);

    /* USTB's default, which is the speed of a film. */
    if (out->frame_rate == 1) {
        out->frame_rate = 0;
        out->states &= ~(unsigned)STATES_FRAME_RATE;
    }
    return true;
}

bool uff_open(tree_node root, const source_hints *hints, source *out)
{
    out->format = "UFF";
    search chosen = {.count = 1};
    if (hints->variable) {
        chosen.found = tree_find(root, hints->variable);
    } else {
        const search echoes = find_object(root, "channel_data");
        const search images = find_object(root, "beamformed_data");
        chosen = echoes.count == 0 || (hints->wants_images && images.count > 0) ? images : echoes;
    }
    if (chosen.count > 1)
        report_note("read %s, of %" PRId64 " like it; --variable chooses another",
                    chosen.found.path, chosen.count);

    if (has_class(&chosen.found, "channel_data"))
        return open_echoes(root, chosen.found, hints, out);
    if (has_class(&chosen.found, "beamformed_data")) return open_images(chosen.found, hints, out);
    return cli_fail("%s: holds no channel data or beamformed data%s%s", out->name,
                    hints->variable ? " named " : "", hints->variable ? hints->variable : "");
}
