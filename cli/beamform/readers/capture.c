/* Full- and half-matrix captures, in the struct `exp_data` that BRAIN and arim use. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "beamform/readers/readers.h"

typedef struct capture {
    tree_node traces;          /* (pair, sample). */
    int64_t *senders, *takers; /* Each pair's elements, from 0. */
    int64_t *transmits;        /* Each element's transmit, or -1 if it never fires. */
    bool is_half;
} capture;

tree_node capture_find(tree_node root, const char *variable)
{
    for (int64_t k = 0; k < root.count; k++) {
        const tree_node found = tree_child(root, k);
        if ((!variable || strcmp(found.name, variable) == 0) &&
            tree_find(found, "time_data").kind != TREE_ABSENT &&
            tree_find(found, "tx").kind != TREE_ABSENT)
            return found;
    }
    return (tree_node){0};
}

/* By reciprocity, a half matrix's trace also serves with its two elements exchanged. */
static bool read_matrix(source *self, int64_t first, const pentad_array *to)
{
    (void)first;
    const capture *c = self->reader;
    const int64_t elements = to->shape[2], samples = to->shape[3];
    const size_t bytes = (size_t)samples * pentad_type_size(to->type);
    char *matrix = memset(to->data, 0, (size_t)(to->shape[1] * elements) * bytes);
    for (int64_t pair = 0; pair < c->traces.layout.shape[0]; pair++) {
        const int64_t sender = c->senders[pair], taker = c->takers[pair];
        char *trace = matrix + (size_t)(c->transmits[sender] * elements + taker) * bytes;
        const pentad_array row = pentad_array_view(trace, to->type, 2, (int64_t[]){1, samples});
        if (!tree_read(&c->traces, (int64_t[]){pair, 0}, &row)) return false;
        if (c->is_half && sender != taker)
            memcpy(matrix + (size_t)(c->transmits[taker] * elements + sender) * bytes, trace,
                   bytes);
    }
    return true;
}

static bool read_probe(tree_node array, source *out)
{
    static const char *const names[] = {"el_xc", "el_yc", "el_zc"};

    const tree_node x = tree_find(array, names[0]);
    if (x.kind == TREE_ABSENT) return true;
    const int64_t count = out->probe.elements = pentad_array_count(&x.layout);
    double *positions = cli_alloc(count, 3 * sizeof *positions);
    for (int axis = 0; positions && axis < 3; axis++) {
        const tree_node node = tree_find(array, names[axis]);
        const pentad_array found = tree_values(node);
        if (found.data && pentad_array_count(&found) != count)
            return tree_fail(&node, "has %" PRId64 " values, but el_xc has %" PRId64,
                             pentad_array_count(&found), count);
        for (int64_t e = 0; found.data && e < count; e++)
            positions[3 * e + axis] = ((const double *)found.data)[e];
    }
    return positions && tree_is_sound() && take_elements(positions, NULL, out);
}

/* Without a probe, the highest number tells how many elements there are. */
static int64_t *read_elements(tree_node node, int64_t pairs, source *out)
{
    const double most = out->states & STATES_PROBE ? (double)out->probe.elements : 65536;
    const pentad_array found = tree_values(node);
    if (!found.data || pentad_array_count(&found) != pairs) {
        tree_error(&node, "has %" PRId64 " values for %" PRId64 " traces",
                   pentad_array_count(&found), pairs);
        return NULL;
    }
    int64_t *elements = cli_alloc(pairs, sizeof *elements);
    for (int64_t k = 0; elements && k < pairs; k++) {
        const double number = ((const double *)found.data)[k];
        if (!(number >= 1 && number <= most && number == floor(number))) {
            tree_error(&node, "has %g, but the elements are 1 to %g", number, most);
            return NULL;
        }
        elements[k] = (int64_t)number - 1;
        if (elements[k] >= out->probe.elements) out->probe.elements = elements[k] + 1;
    }
    return elements;
}

static bool list_transmits(capture *c, source *out)
{
    const int64_t pairs = c->traces.layout.shape[0], elements = out->probe.elements;
    int64_t *firing = cli_alloc(elements, sizeof *firing);
    bool *fires = cli_alloc(elements, sizeof *fires), rises = false, falls = false;
    c->transmits = cli_alloc(elements, sizeof *c->transmits);
    if (!firing || !fires || !c->transmits) return false;
    for (int64_t k = 0; k < pairs; k++) {
        fires[c->senders[k]] = true;
        rises |= c->senders[k] < c->takers[k];
        falls |= c->senders[k] > c->takers[k];
    }
    c->is_half = rises != falls;
    for (int64_t k = 0; k < pairs; k++) c->is_half &= fires[c->takers[k]];

    int64_t count = 0;
    for (int64_t e = 0; e < elements; e++) {
        c->transmits[e] = fires[e] ? count : -1;
        if (fires[e]) firing[count++] = e;
    }
    out->transmits.kind = PENTAD_BEAMFORM_WAVE_ELEMENT;
    out->transmits.count = count;
    out->transmits.firing_elements = firing;
    out->states |= STATES_WAVES | STATES_CLOCK;
    out->format = c->is_half ? "half-matrix capture" : "full-matrix capture";
    return true;
}

static bool read_times(tree_node node, const source_hints *hints, source *out)
{
    const pentad_array found = tree_values(node);
    const int64_t samples = out->recording.samples;
    pentad_beamform_axis times;
    if (!found.data) return tree_is_sound();
    if (pentad_array_count(&found) != samples || samples < 2 ||
        !axis_from_values(found.data, samples, &times))
        return hints->overridden & STATES_FS ||
               tree_fail(&node,
                         "is not %" PRId64 " evenly rising times, one for each sample; give "
                         "--fs and --t0",
                         samples);
    out->recording.start_time = times.first;
    out->recording.sampling_frequency = (double)(samples - 1) / (times.last - times.first);
    out->states |= STATES_FS | STATES_T0;
    return true;
}

bool capture_open(tree_node data, const source_hints *hints, source *out)
{
    capture *c = cli_alloc(1, sizeof *c);
    if (!c) return false;
    c->traces = tree_find(data, "time_data");
    const pentad_array *layout = &c->traces.layout;
    if (c->traces.kind != TREE_NUMBERS || layout->rank != 2 || pentad_type_is_complex(layout->type))
        return tree_fail(&c->traces, "should be real (sample, pair), and is not");
    out->reader = c;
    out->read = read_matrix;
    out->type = layout->type == PENTAD_INT16 ? PENTAD_INT16 : PENTAD_FLOAT32;
    out->frames = 1;
    out->recording.samples = layout->shape[1];
    if (!read_probe(tree_find(data, "array"), out)) return false;
    c->senders = read_elements(tree_find(data, "tx"), layout->shape[0], out);
    c->takers = read_elements(tree_find(data, "rx"), layout->shape[0], out);
    if (!c->senders || !c->takers || !list_transmits(c, out) ||
        !read_times(tree_find(data, "time"), hints, out))
        return false;

    take_parameter(data, "array/centre_freq", STATES_FC, hints, out);
    take_parameter(data, "ph_velocity", STATES_C, hints, out);
    if (!(out->states & STATES_C))
        take_parameter(data, "material/vel_spherical_harmonic_coeffs", STATES_C, hints, out);

    /* These are mostly of metals, where the default would be four times too slow. */
    if (!((out->states | hints->overridden) & STATES_C))
        return cli_fail("%s: does not give the sound speed; add it, as in --c 6300", out->name);

    /* The total focusing method takes every element. */
    out->options.f_number = 0;
    out->options.remove_mean = true;
    out->states |= STATES_F_NUMBER;
    return prefer_analytic(hints, out);
}
