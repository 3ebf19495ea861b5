#include "beamform/source.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "beamform/grids.h"
#include "beamform/readers/readers.h"
#include "formats/element.h"
#include "formats/h5.h"
#include "formats/mat5.h"
#include "formats/npy.h"

/* ---- Opening ---- */

static bool open_bare(tree_node array, const source_hints *hints, source *out)
{
    const bool holds_images = hints->wants_images && pentad_type_is_complex(array.layout.type) &&
                              (hints->holds_images || !(hints->overridden & STATES_FS));
    return holds_images ? array_open_images(array, out) : array_open_echoes(array, hints, out);
}

static bool open_npy(const input_file *file, const source_hints *hints, source *out)
{
    tree_node array;
    out->format = ".npy";
    if (hints->variable)
        return cli_fail_usage("--variable is for .mat and HDF5 files, not %s", file->name);
    return npy_open(file, &array) && open_bare(array, hints, out);
}

static bool open_matlab(tree_node root, const source_hints *hints, source *out)
{
    if (verasonics_matches(root)) return verasonics_open(root, hints, out);
    const tree_node capture = capture_find(root, hints->variable);
    return capture.kind == TREE_GROUP ? capture_open(capture, hints, out)
                                      : must_open(root, hints, out);
}

static bool open_hdf5(tree_node root, const source_hints *hints, source *out)
{
    if (root.is_matlab) return open_matlab(root, hints, out);
    if (picmus_matches(root)) return picmus_open(root, hints, out);
    if (pybf_matches(root)) return pybf_open(root, hints, out);
    if (uff_matches(root)) return uff_open(root, hints, out);
    out->format = "HDF5";
    if (!hints->variable)
        return cli_fail("%s: is HDF5, but not UFF, PICMUS or pybf's; name the dataset of echoes "
                        "with --variable",
                        out->name);
    return open_bare(tree_join_parts(tree_find(root, hints->variable)), hints, out);
}

static bool is_named_like_hdf5(const input_file *file)
{
    return strcmp(file->extension, ".uff") == 0 || strcmp(file->extension, ".hdf5") == 0 ||
           strcmp(file->extension, ".h5") == 0;
}

static bool open_by_content(const input_file *file, const source_hints *hints, source *out)
{
    tree_node root;
    if (npy_matches(file)) return open_npy(file, hints, out);
    if (h5_matches(file)) return h5_open(file, &root) && open_hdf5(root, hints, out);
    if (mat_is_claimed(file)) return mat5_open(file, &root) && open_matlab(root, hints, out);
    if (is_named_like_hdf5(file))
        return cli_fail("%s: is not HDF5, as UFF and PICMUS files are; copy the file again",
                        file->name);
    return cli_fail("%s: is not UFF, HDF5, .mat or .npy; save the echoes as one of them",
                    file->name);
}

bool scan_file_read(const char *path, source *out)
{
    input_file file;
    tree_node root;
    if (!input_open(path, &file)) return false;
    if (!h5_matches(&file)) return cli_fail("%s: is not a PICMUS or UFF file with a scan", path);
    if (!h5_open(&file, &root)) return false;
    const tree_node scan = picmus_matches(root) ? picmus_dataset(root) : uff_find_scan(root);
    if (scan.kind != TREE_GROUP) return cli_fail("%s: holds no scan", file.name);
    return scan_read(scan, out);
}

source source_blank(const char *name)
{
    source s = {.name = name};
    pentad_beamform_probe_init(&s.probe, sizeof s.probe);
    pentad_beamform_transmits_init(&s.transmits, sizeof s.transmits);
    pentad_beamform_recording_init(&s.recording, sizeof s.recording);
    pentad_beamform_grid_init(&s.grid, sizeof s.grid);
    pentad_beamform_options_init(&s.options, sizeof s.options);
    return s;
}

bool source_open_frames(const char *path, const source_hints *hints, source *out)
{
    input_file file;
    if (!input_open(path, &file)) return false;
    *out = source_blank(file.name);
    if (!open_by_content(&file, hints, out) || !tree_is_sound()) return false;
    if (!hints->scan) return true;
    if (out->is_beamformed)
        return cli_fail("%s: holds images, and --scan is for echoes; leave it out", file.name);
    return scan_file_read(hints->scan, out) && tree_is_sound();
}

/* ---- Reading ---- */

pentad_array source_layout(const source *self, int64_t frames)
{
    const bool is_paired =
        self->recording.signal != PENTAD_BEAMFORM_SIGNAL_RF && !pentad_type_is_complex(self->type);
    int64_t shape[] = {frames, self->transmits.count, self->probe.elements,
                       self->recording.samples * (is_paired ? 2 : 1)};
    const int rank = self->is_beamformed ? 1 + grid_shape(&self->grid, shape + 1) : 4;
    return pentad_array_view(NULL, self->type, rank, shape);
}

/* The first value that float32 cannot hold, or -1. */
static int64_t find_misfit(const pentad_array *values, int64_t count)
{
    for (int64_t k = 0; k < count; k++)
        if (!(fabs(element_real(values, k)) <= FLT_MAX)) return k;
    return -1;
}

static bool check_finite(const source *self, int64_t first, const pentad_array *frames)
{
    if (pentad_type_is_integer(frames->type)) return true;
    const int64_t parts = pentad_type_is_complex(frames->type) ? 2 : 1;
    const pentad_array values = parts == 2 ? tree_part(frames, 0) : *frames;
    const int64_t count = pentad_array_count(frames), misfit = find_misfit(&values, count * parts);
    if (misfit < 0) return true;

    const int64_t *shape = frames->shape, per_frame = count / shape[0];
    const int64_t frame = first + misfit / parts / per_frame, at = misfit / parts % per_frame;
    const char *place =
        self->is_beamformed
            ? cli_format("pixel %" PRId64, at)
            : cli_format("transmit %" PRId64 ", element %" PRId64 ", sample %" PRId64,
                         at / shape[3] / shape[2], at / shape[3] % shape[2], at % shape[3]);
    return cli_fail("%s: frame %" PRId64 ", %s (from 0) is %g; %s must be finite float32",
                    self->name, frame, place, element_real(&values, misfit),
                    self->is_beamformed ? "images" : "echoes");
}

bool source_read_frames(source *self, int64_t first, const pentad_array *to)
{
    const cli_arena_mark mark = cli_mark();
    const bool ok = self->read(self, first, to) && tree_is_sound() && check_finite(self, first, to);
    cli_release_to(mark);
    return ok;
}

/* ---- The offset ---- */

/* Of their samples; NaN as soon as one is negative. */
static bool sum_frames(source *self, team_share frames, const pentad_array *frame, double *sum)
{
    const int64_t count = pentad_array_count(frame);
    for (int64_t f = frames.first; f < frames.first + frames.count && !isnan(*sum); f++) {
        if (!source_read_frames(self, f, frame)) return false;
        double total = *sum;
        int64_t k = 0;
        for (double value; k < count && (value = element_real(frame, k)) >= 0; k++) total += value;
        *sum = k < count ? NAN : total;
    }
    return true;
}

bool source_find_offset(source *self)
{
    if (!self->may_be_unsigned) return true;
    pentad_array frame = source_layout(self, 1);
    if (!cli_array(frame.type, frame.rank, frame.shape, &frame)) return false;

    /* The first frame mostly settles it, so every rank reads that one. */
    double sum = 0;
    if (!sum_frames(self, (team_share){0, 1}, &frame, &sum)) return false;
    team_share rest = team_share_of(self->frames - 1, team_rank());
    rest.first++;
    if (!team_leads() && !isnan(sum)) sum = 0;
    const double *sums =
        sum_frames(self, rest, &frame, &sum) ? team_gather(&sum, sizeof sum) : NULL;
    if (!sums) return false;
    cli_free(frame.data);

    sum = 0;
    for (int rank = 0; rank < team_size(); rank++) sum += sums[rank];
    if (!(sum > 0)) return true;
    self->recording.offset = sum / ((double)pentad_array_count(&frame) * (double)self->frames);
    report_note("no sample is negative, so their mean of %.5g was taken for an offset and removed",
                self->recording.offset);
    return true;
}
