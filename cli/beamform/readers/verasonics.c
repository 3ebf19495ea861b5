/* Verasonics Vantage workspaces: the receive buffer, and how it was sampled. */
#include "beamform/readers/verasonics.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bool verasonics_matches(tree_node root)
{
    return tree_find(root, "Trans").kind == TREE_GROUP &&
           (tree_find(root, "Receive").kind != TREE_ABSENT ||
            tree_find(root, "RcvData").kind != TREE_ABSENT);
}

int64_t verasonics_integer(tree_node node, const char *path, int64_t least, int64_t fallback)
{
    const double number = tree_number(node, path, (double)fallback);
    if (number >= (double)least && number <= INT32_MAX && number == floor(number))
        return (int64_t)number;
    node = tree_find(node, path);
    if (node.kind == TREE_ABSENT)
        tree_error(&node, "is missing; save the workspace after VSX has run");
    else
        tree_error(&node, "is %g, but must be a whole number from %" PRId64, number, least);
    return least;
}

/* ---- Frames ---- */

typedef struct buffer_reader {
    workspace workspace;
    tree_node data; /* (frame, column, row), or (column, row). */
    int64_t stored_frames, oldest;

    /* The rows in use of one stored frame, kept since it may hold many frames of ours. */
    pentad_array rows;
    int64_t loaded;
} buffer_reader;

static bool load(buffer_reader *reader, int64_t frame)
{
    if (reader->loaded == frame) return true;
    const int64_t start[3] = {reader->rows.rank == 3 ? frame : 0};
    reader->loaded = tree_read(&reader->data, start, &reader->rows) ? frame : -1;
    return reader->loaded == frame;
}

/* Into every `step`th sample of each element's trace. */
static void copy_traces(const pentad_array *rows, const acquisition *a, int64_t step,
                        const pentad_array *to, char *traces)
{
    const size_t size = pentad_type_size(to->type);
    const int64_t length = rows->shape[rows->rank - 1];
    for (int64_t e = 0; e < to->shape[2]; e++) {
        if (a->columns[e] < 0) continue;
        const char *from =
            (char *)rows->data + (size_t)(a->columns[e] * length + a->first_row) * size;
        char *trace = traces + (size_t)(e * to->shape[3]) * size;
        const int64_t count = a->rows < to->shape[3] / step ? a->rows : to->shape[3] / step;
        if (step == 1) memcpy(trace, from, (size_t)count * size);
        for (int64_t n = 0; step > 1 && n < count; n++)
            memcpy(trace + (size_t)(n * step) * size, from + (size_t)n * size, size);
    }
}

static bool read_frames(source *self, int64_t first, const pentad_array *to)
{
    buffer_reader *reader = self->reader;
    const workspace *w = &reader->workspace;
    const size_t size = pentad_type_size(to->type);
    const int64_t per_frame = w->count / w->repeats;
    memset(to->data, 0, (size_t)pentad_array_count(to) * size);
    for (int64_t f = 0; f < to->shape[0]; f++) {
        if (!load(reader, (reader->oldest + (first + f) / w->repeats) % reader->stored_frames))
            return false;
        const acquisition *sequence = w->acquisitions + (first + f) % w->repeats * per_frame;
        for (int64_t k = 0; k < per_frame; k++) {
            const int64_t at =
                f * to->strides[0] + k / w->interleave * to->strides[1] + k % w->interleave;
            copy_traces(&reader->rows, &sequence[k], w->interleave, to,
                        (char *)to->data + (size_t)at * size);
        }
    }
    return true;
}

static bool is_blank(const pentad_array *rows)
{
    const size_t bytes = (size_t)pentad_array_count(rows) * pentad_type_size(rows->type);
    for (size_t k = 0; k < bytes; k++)
        if (((const char *)rows->data)[k] != 0) return false;
    return true;
}

/* The frames are a ring. If the one after the newest is still blank, it has not yet wrapped. */
static bool order_frames(buffer_reader *reader, source *out)
{
    const workspace *w = &reader->workspace;
    const tree_node ring = tree_item(tree_find(w->root, "Resource/RcvBuffer"), w->buffer);
    int64_t frames = reader->stored_frames;
    const int64_t newest = verasonics_integer(ring, "lastFrame", -1, 0);
    const bool is_whole = verasonics_integer(ring, "numFrames", 0, frames) == frames;
    if (is_whole && newest > 0 && newest < frames) {
        if (!load(reader, newest)) return false;
        if (is_blank(&reader->rows)) {
            report_note("only %" PRId64 " of the buffer's %" PRId64 " frames were filled", newest,
                        frames);
            frames = newest;
        } else {
            report_note(
                "the ring of frames had wrapped, so the first is the buffer's frame %" PRId64,
                newest + 1);
            reader->oldest = newest;
        }
    }
    out->frames = frames * w->repeats;
    return true;
}

/* ---- Choosing the buffer ---- */

/* --variable is a cell such as RcvData{2}, or a copy of the first buffer under another name. */
static tree_node choose_buffer(workspace *w)
{
    const char *variable = w->hints->variable ? w->hints->variable : "RcvData";
    const tree_node buffers =
        tree_find(w->root, cli_format("%.*s", (int)strcspn(variable, "{"), variable));
    for (int64_t k = 0; k < tree_length(buffers); k++) {
        const tree_node data = tree_item(buffers, k);
        const bool is_named = strchr(variable, '{') != NULL;
        if (is_named ? strcmp(data.path, variable) != 0 : data.kind == TREE_ABSENT) continue;
        if (!is_named && tree_length(buffers) > 1)
            report_note("read %s, of %" PRId64 " buffers; --variable chooses another", data.path,
                        tree_length(buffers));
        w->buffer = k;
        return data;
    }
    return (tree_node){0};
}

/* ---- Sampling ---- */

typedef struct sample_mode {
    const char *name;
    pentad_beamform_signal signal;
    double rows_per_period; /* Of the demodulation frequency; or 0 if it does not set the rate. */
    int interleave;
} sample_mode;

static const sample_mode sample_modes[] = {{"NS200BW", PENTAD_BEAMFORM_SIGNAL_RF, 4, 1},
                                           {"BS100BW", PENTAD_BEAMFORM_SIGNAL_QUADRATURE, 2, 1},
                                           {"BS50BW", PENTAD_BEAMFORM_SIGNAL_QUADRATURE, 1, 1},
                                           {"BS67BW", PENTAD_BEAMFORM_SIGNAL_RF, 4.0 / 3, 1},
                                           {"NS200BWI", PENTAD_BEAMFORM_SIGNAL_RF, 4, 2},
                                           {"custom", PENTAD_BEAMFORM_SIGNAL_RF, 0, 1}};

/* Older files name no mode, and their samplesPerWave tells it. */
static const sample_mode *find_sample_mode(tree_node receive)
{
    const char *name = tree_text(receive, "sampleMode", NULL);
    const double per_wave = tree_number(receive, "samplesPerWave", 0);
    for (size_t k = 0; k < sizeof sample_modes / sizeof *sample_modes; k++) {
        const sample_mode *mode = &sample_modes[k];
        if (name ? strcmp(name, mode->name) == 0
                 : mode->rows_per_period == 0 || fabs(per_wave / mode->rows_per_period - 1) < 0.1)
            return mode;
    }
    tree_error(&receive, "has the sampleMode '%s', which is not known", name ? name : "");
    return NULL;
}

/* The rates are divisions of the scanner's clock, so they only come near those of the probe. */
static void take_rates(const workspace *w, tree_node receive, const sample_mode *mode)
{
    const bool is_paired = mode->signal == PENTAD_BEAMFORM_SIGNAL_QUADRATURE;
    const double converter = 1e6 * tree_number(receive, "decimSampleRate", 0);
    const double mixer = 1e6 * tree_number(receive, "demodFrequency", 0);
    const double by_mixer = mixer * mode->rows_per_period;
    const double by_converter =
        converter * (is_paired ? mode->rows_per_period / 4 : mode->interleave);
    const double by_waves = w->frequency * tree_number(receive, "samplesPerWave", 0);
    double rows = is_paired || mode->interleave > 1 || by_converter <= 0 ? by_mixer : by_converter;
    if (rows <= 0) rows = by_waves > 0 && mode->interleave == 1 ? by_waves : by_converter;

    pentad_beamform_recording *r = &w->source->recording;
    r->signal = mode->signal;
    r->sampling_frequency = is_paired ? rows / 2 : rows;
    r->center_frequency =
        rows > 0 && mode->rows_per_period > 0 ? rows / mode->rows_per_period : w->frequency;
    w->source->states |= STATES_FC | (rows > 0 ? STATES_FS : 0);
}

static bool read_sampling(workspace *w)
{
    const tree_node receives = tree_find(w->root, "Receive");
    const tree_node first = tree_item(receives, w->acquisitions[0].receive);
    const sample_mode *mode = find_sample_mode(first);
    if (!mode) return false;
    take_rates(w, first, mode);
    w->interleave = mode->interleave;
    const int64_t per_frame = w->count / w->repeats;
    if (per_frame % w->interleave != 0)
        return tree_fail(&first, "is interleaved, but its frame's acquisitions are not in pairs");

    int64_t longest = 0;
    for (int64_t k = 0; k < per_frame; k++) {
        const cli_arena_mark mark = cli_mark();
        const tree_node other = tree_item(receives, w->acquisitions[k].receive);
        if (find_sample_mode(other) != mode ||
            tree_number(other, "decimSampleRate", 0) != tree_number(first, "decimSampleRate", 0))
            return tree_fail(&other, "is not sampled as %s is; give them buffers of their own",
                             first.path);
        cli_release_to(mark);
        if (w->acquisitions[k].rows > longest) longest = w->acquisitions[k].rows;
    }
    w->source->transmits.count = per_frame / w->interleave;
    w->source->recording.samples =
        mode->signal == PENTAD_BEAMFORM_SIGNAL_QUADRATURE ? longest / 2 : longest * w->interleave;
    return true;
}

/* ---- The workspace ---- */

static bool read_units(workspace *w)
{
    source *out = w->source;
    take_parameter(w->root, "Resource/Parameters/speedOfSound", STATES_C, w->hints, out);
    w->frequency = 1e6 * tree_number(w->trans, "frequency", 0);
    w->wavelength = out->recording.sound_speed / w->frequency;
    return (w->frequency > 0 && w->frequency < 1e9) ||
           tree_fail(&w->trans, "needs its frequency in MHz, which is the file's unit of time");
}

/* Padding may be most of the buffer, and is not read. */
static bool attach_reader(buffer_reader *reader, source *out)
{
    const workspace *w = &reader->workspace;
    pentad_array rows = reader->data.layout;
    int64_t *used = &rows.shape[rows.rank - 1];
    *used = 0;
    for (const acquisition *a = w->acquisitions; a < w->acquisitions + w->count; a++)
        if (a->first_row + a->rows > *used) *used = a->first_row + a->rows;
    if (rows.rank == 3) rows.shape[0] = 1;
    reader->loaded = -1;
    out->type = rows.type;
    out->reader = reader;
    out->read = read_frames;
    return cli_array(rows.type, rows.rank, rows.shape, &reader->rows);
}

bool verasonics_open(tree_node root, const source_hints *hints, source *out)
{
    buffer_reader *reader = cli_alloc(1, sizeof *reader);
    if (!reader) return false;
    workspace *w = &reader->workspace;
    *w =
        (workspace){.root = root, .trans = tree_find(root, "Trans"), .hints = hints, .source = out};
    out->format = "Verasonics";

    reader->data = choose_buffer(w);
    const pentad_array *layout = &reader->data.layout;
    if (reader->data.kind == TREE_ABSENT)
        return cli_fail("%s: has no %s; save it with the workspace, or name the echoes with "
                        "--variable",
                        out->name, hints->variable ? hints->variable : "RcvData");
    if (reader->data.kind != TREE_NUMBERS || layout->rank < 2 || layout->rank > 3 ||
        pentad_type_is_complex(layout->type))
        return tree_fail(&reader->data, "should be real (row, column, frame), and is not");
    reader->stored_frames = layout->rank == 3 ? layout->shape[0] : 1;
    w->stored_columns = layout->shape[layout->rank - 2];
    w->stored_rows = layout->shape[layout->rank - 1];

    return read_units(w) && verasonics_read_probe(w) && verasonics_read_sequence(w) &&
           read_sampling(w) && verasonics_read_waves(w) && verasonics_read_grid(w) &&
           attach_reader(reader, out) && order_frames(reader, out);
}
