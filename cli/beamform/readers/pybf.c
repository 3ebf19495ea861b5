/* The HDF5 files of pybf: a dataset for each shot of each frame. */
#include <inttypes.h>
#include <math.h>

#include "beamform/readers/readers.h"

bool pybf_matches(tree_node root)
{
    return tree_find(root, "data/rf_data").kind == TREE_GROUP;
}

static tree_node find_shot(tree_node frames, int64_t frame, int64_t shot)
{
    return tree_find(frames, cli_format("frame_%" PRId64 "/shot_%" PRId64, frame + 1, shot + 1));
}

static bool read_shots(source *self, int64_t first, const pentad_array *to)
{
    const int64_t start[2] = {0}, shots = to->shape[1];
    pentad_array traces = pentad_array_view(NULL, to->type, 2, to->shape + 2);
    const size_t bytes = (size_t)pentad_array_count(&traces) * pentad_type_size(to->type);
    for (int64_t k = 0; k < to->shape[0] * shots; k++) {
        const cli_arena_mark mark = cli_mark();
        const tree_node shot = find_shot(*(tree_node *)self->reader, first + k / shots, k % shots);
        const pentad_array *layout = &shot.layout;
        if (layout->type != to->type || layout->rank != 2 || layout->shape[0] != traces.shape[0] ||
            layout->shape[1] != traces.shape[1])
            return tree_fail(&shot, "is missing, or not %s of %s as the first shot is",
                             cli_shape_text(&traces), pentad_type_name(to->type));
        traces.data = (char *)to->data + (size_t)k * bytes;
        if (!tree_read(&shot, start, &traces)) return false;
        cli_release_to(mark);
    }
    return true;
}

static bool read_probe(tree_node probe, const source_hints *hints, source *out)
{
    if (hints->overridden & STATES_PROBE) return true;
    const double elements = (double)out->probe.elements;
    const double rows = tree_number(probe, "y_num_of_elements", 1);
    const double columns = tree_number(probe, "x_num_of_elements", elements / rows);
    if (rows < 1 || columns < 1 || rows * columns != elements)
        return tree_fail(&probe, "has %g by %g elements, but the echoes have %g; give --pitch",
                         columns, rows, elements);
    take_parameter(probe, "x_pitch", STATES_PROBE, hints, out);
    if (rows > 1) {
        out->probe.kind = PENTAD_BEAMFORM_PROBE_MATRIX;
        out->probe.rows = (int64_t)rows;
        out->probe.row_pitch = tree_number(probe, "y_pitch", 0);
    }
    return true;
}

/* The correction is how much later than its ideal time an echo peaks. */
static void read_start_time(tree_node root, const source_hints *hints, source *out)
{
    if (hints->overridden & STATES_T0) return;
    take_parameter(root, "hardware_params/start_time", STATES_T0, hints, out);
    double correction = tree_number(root, "hardware_params/correction_time", NAN);
    if (isnan(correction)) correction = tree_number(root, "data/correction_time_shift", NAN);
    if (isnan(correction)) return;
    out->recording.start_time -= correction;
    out->states |= STATES_T0;
}

bool pybf_open(tree_node root, const source_hints *hints, source *out)
{
    tree_node *frames = cli_alloc(1, sizeof *frames);
    if (!frames) return false;
    *frames = tree_find(root, "data/rf_data");
    const tree_node shot = find_shot(*frames, 0, 0);
    if (shot.kind != TREE_NUMBERS || shot.layout.rank != 2 ||
        pentad_type_is_complex(shot.layout.type))
        return tree_fail(&shot, "is missing, or is not real (element, sample)");

    out->format = "pybf";
    out->reader = frames;
    out->read = read_shots;
    out->type = shot.layout.type;
    out->frames = frames->count;
    out->transmits.count = tree_find(*frames, "frame_1").count;
    out->probe.elements = shot.layout.shape[0];
    out->recording.samples = shot.layout.shape[1];
    out->transmits.clock = PENTAD_BEAMFORM_CLOCK_ORIGIN;
    out->states |= STATES_CLOCK;
    take_parameter(root, "data/f_sampling", STATES_FS, hints, out);
    take_parameter(root, "data/fps", STATES_FRAME_RATE, hints, out);
    take_parameter(root, "trans_params/f_central", STATES_FC, hints, out);
    read_start_time(root, hints, out);
    return read_probe(tree_find(root, "trans_params"), hints, out) &&
           take_angles(tree_child(tree_find(root, "data/tx_mode"), 0), hints, out) &&
           prefer_analytic(hints, out);
}
