/* Echoes or images as one bare array, in a .npy file or in MATLAB's. */
#include <inttypes.h>

#include "beamform/readers/readers.h"

typedef struct array_reader {
    tree_node array;
    int axes[4]; /* For each axis of the array, the axis of the frames that it is. */
} array_reader;

static bool read_frames(source *self, int64_t first, const pentad_array *to)
{
    const array_reader *reader = self->reader;
    int64_t start[4];
    pentad_array box = *to;
    box.rank = reader->array.layout.rank;
    for (int axis = 0; axis < box.rank; axis++) {
        start[axis] = reader->axes[axis] == 0 ? first : 0;
        box.shape[axis] = to->shape[reader->axes[axis]];
        box.strides[axis] = to->strides[reader->axes[axis]];
    }
    return tree_read(&reader->array, start, &box);
}

static array_reader *attach_reader(tree_node array, source *out)
{
    array_reader *reader = cli_alloc(1, sizeof *reader);
    if (reader) reader->array = array;
    out->reader = reader;
    out->read = read_frames;
    out->type = array.layout.type;
    return reader;
}

/* ---- Echoes ---- */

static bool is_unsigned(pentad_type type)
{
    return type == PENTAD_UINT8 || type == PENTAD_UINT16 || type == PENTAD_UINT32 ||
           type == PENTAD_UINT64;
}

static bool attach_echoes(tree_node array, bool has_transmits, source *out)
{
    const int rank = array.layout.rank;
    if (array.kind != TREE_NUMBERS) return tree_fail(&array, "is missing, or is not numbers");
    if (rank < 2 || rank > 4 || pentad_array_count(&array.layout) == 0)
        return cli_fail(
            "%s: the echoes are %s; they should be (frame, transmit, element, sample)%s", out->name,
            cli_shape_text(&array.layout), array.is_matlab ? ", reversed in MATLAB" : "");
    array_reader *reader = attach_reader(array, out);
    if (!reader) return false;

    int64_t shape[] = {1, 1, 1, 1};
    for (int axis = 0; axis < rank; axis++) {
        reader->axes[axis] = rank == 3 && axis == 0 && !has_transmits ? 0 : 4 - rank + axis;
        shape[reader->axes[axis]] = array.layout.shape[axis];
    }
    out->frames = shape[0];
    out->transmits.count = shape[1];
    out->probe.elements = shape[2];
    out->recording.samples = shape[3];
    if (pentad_type_is_complex(out->type)) out->recording.signal = PENTAD_BEAMFORM_SIGNAL_IQ;

    /* MATLAB's unsigned samples are often doubles, so there only the sign tells. */
    out->may_be_unsigned =
        !pentad_type_is_complex(out->type) && (array.is_matlab || is_unsigned(out->type));
    return true;
}

bool array_open_transmits(tree_node array, source *out)
{
    return attach_echoes(array, true, out);
}

bool array_open_echoes(tree_node array, const source_hints *hints, source *out)
{
    const int64_t stated = out->states & STATES_WAVES ? out->transmits.count : 0;
    const int64_t described = hints->transmits ? hints->transmits : stated;
    if (!attach_echoes(array, described > 1, out)) return false;
    if (array.layout.rank == 3 && described == 0 && out->frames > 1)
        report_note("took the third axis for %" PRId64 " frames; --angles makes it transmits",
                    out->frames);
    const int64_t count = out->transmits.count;
    return !stated || stated == count ||
           cli_fail("%s: the echoes have %" PRId64 " transmit%s but the file describes %" PRId64
                    "; give --angles, one for each",
                    out->name, count, count == 1 ? "" : "s", stated);
}

/* ---- Images ---- */

static pentad_beamform_axis pixel_axis(int64_t count)
{
    return (pentad_beamform_axis){0, (double)(count - 1), count};
}

bool array_open_images(tree_node array, source *out)
{
    const int rank = array.layout.rank;
    const char *order = array.is_matlab ? "(z, x, frame)" : "(frame, z, x)";
    if (rank < 3 || rank > 4 || pentad_array_count(&array.layout) == 0)
        return cli_fail("%s: the images should be %s, but have %d axes or are empty", out->name,
                        order, rank);
    array_reader *reader = attach_reader(array, out);
    if (!reader) return false;

    int64_t shape[4];
    for (int axis = 0; axis < rank; axis++) {
        /* MATLAB's depth varies fastest, and ours slowest. */
        reader->axes[axis] = !array.is_matlab || axis == 0 ? axis : axis % (rank - 1) + 1;
        shape[reader->axes[axis]] = array.layout.shape[axis];
    }
    out->is_beamformed = true;
    out->frames = shape[0];
    out->grid.z = pixel_axis(shape[1]);
    out->grid.x = pixel_axis(shape[rank - 1]);
    if (rank == 4) out->grid.y = pixel_axis(shape[2]);
    report_note("took the array for %" PRId64 " beamformed images; --fs makes it echoes", shape[0]);
    return true;
}
