/* Parameters that several formats state in much the same way. */
#include <inttypes.h>
#include <math.h>

#include "beamform/readers/readers.h"
#include "formats/element.h"

void take_parameter(tree_node node, const char *path, unsigned state, const source_hints *hints,
                    source *out)
{
    pentad_beamform_recording *r = &out->recording;

    const struct {
        unsigned state;
        const char *flag;
        double *value;
    } parameters[] = {
        {STATES_FS, "fs", &r->sampling_frequency},  {STATES_FC, "fc", &r->center_frequency},
        {STATES_C, "c", &r->sound_speed},           {STATES_T0, "t0", &r->start_time},
        {STATES_PROBE, "pitch", &out->probe.pitch}, {STATES_FRAME_RATE, "prf", &out->frame_rate}};

    size_t k = 0;
    while (k + 1 < sizeof parameters / sizeof *parameters && parameters[k].state != state) k++;

    node = tree_find(node, path);
    const pentad_array found = tree_values(node);
    if (!found.data) return;

    /* Writers put 0 for a carrier or a rate that they do not know. */
    const double value = *(const double *)found.data;
    const bool is_one = pentad_array_count(&found) == 1 && isfinite(value);
    if (is_one && value == 0 && state & (STATES_FC | STATES_FRAME_RATE)) return;
    if (is_one && (value > 0 || state == STATES_T0)) {
        *parameters[k].value = value;
        out->states |= state;
    } else if (!(hints->overridden & state)) {
        tree_error(&node, "is not one finite number%s; give --%s",
                   state == STATES_T0 ? "" : " above 0", parameters[k].flag);
    }
}

/* ---- The probe ---- */

void direction_from_angles(double azimuth, double elevation, double *xyz)
{
    xyz[0] = sin(azimuth) * cos(elevation);
    xyz[1] = sin(elevation);
    xyz[2] = cos(azimuth) * cos(elevation);
}

/* The only linear, convex or matrix probe that could have these elements. */
static pentad_beamform_probe likely_shape(pentad_beamform_probe probe, const double *positions)
{
    const int64_t count = probe.elements;
    int64_t columns = 1;
    while (columns < count && positions[3 * columns] > positions[3 * columns - 3]) columns++;
    const double *last = positions + 3 * (count - 1), x = last[0], y = last[1], z = last[2];

    probe.kind = PENTAD_BEAMFORM_PROBE_LINEAR;
    probe.pitch = 2 * x / (double)(columns - 1);
    if (columns < count) {
        probe.kind = PENTAD_BEAMFORM_PROBE_MATRIX;
        probe.rows = count / columns;
        probe.row_pitch = 2 * y / (double)(probe.rows - 1);
    } else if (z < -1e-4 * probe.pitch) {
        probe.kind = PENTAD_BEAMFORM_PROBE_CONVEX;
        probe.radius = (x * x + z * z) / (-2 * z);
        probe.pitch = 2 * probe.radius * atan2(x, z + probe.radius) / (double)(count - 1);
    }
    return probe;
}

bool take_elements(const double *positions, const double *normals, source *out)
{
    const int64_t values = 3 * out->probe.elements;
    const pentad_beamform_probe shape = likely_shape(out->probe, positions);
    double *ideal = cli_alloc(2 * values, sizeof *ideal);
    if (!ideal) return false;
    bool fits = pentad_beamform_probe_elements(&shape, ideal, ideal + values) == PENTAD_OK;
    for (int64_t k = 0; fits && k < values; k++)
        fits = fabs(positions[k] - ideal[k]) <= 1e-4 * shape.pitch &&
               (!normals || fabs(normals[k] - ideal[values + k]) <= 1e-3);
    cli_free(ideal);

    out->states |= STATES_PROBE;
    if (fits) {
        out->probe = shape;
    } else {
        out->probe.kind = PENTAD_BEAMFORM_PROBE_CUSTOM;
        out->probe.positions = positions;
        out->probe.normals = normals;
    }
    return true;
}

bool take_element_table(tree_node node, double unit, source *out)
{
    enum { MOST_ROWS = 7 };

    const pentad_array found = tree_values(node);
    if (!found.data) return tree_is_sound();
    const int64_t count = out->probe.elements, size = pentad_array_count(&found);
    const bool has_rows = found.rank >= 2 && size == found.shape[0] * count;
    const int64_t rows = size / count;
    if (!(has_rows || (found.rank == 2 && found.shape[0] == count)) || rows < 3 || rows > MOST_ROWS)
        return tree_fail(&node,
                         "is %s, but the echoes have %" PRId64
                         " elements, each of which needs x, y and z; give --pitch or --positions",
                         cli_shape_text(&found), count);

    double *positions = cli_alloc(6 * count, sizeof *positions);
    if (!positions) return false;
    double *normals = positions + 3 * count;
    for (int64_t e = 0; e < count; e++) {
        double row[MOST_ROWS] = {0};
        for (int64_t k = 0; k < rows; k++)
            row[k] = ((const double *)found.data)[has_rows ? k * count + e : e * rows + k];
        for (int k = 0; k < 3; k++) positions[3 * e + k] = unit * row[k];
        direction_from_angles(row[3], row[4], normals + 3 * e);
    }
    return take_elements(positions, rows > 3 ? normals : NULL, out);
}

/* ---- The waves ---- */

bool take_angles(tree_node angles, const source_hints *hints, source *out)
{
    if (hints->overridden & STATES_WAVES && hints->transmits > 0) return true;
    const pentad_array found = tree_values(angles);
    const double *values = found.data;
    if (!values) return tree_is_sound();
    if (pentad_array_count(&found) != out->transmits.count)
        return tree_fail(&angles, "has %" PRId64 " values for %" PRId64 " transmits; give --angles",
                         pentad_array_count(&found), out->transmits.count);
    for (int64_t t = 0; t < out->transmits.count; t++)
        if (!(fabs(values[t]) < M_PI / 2))
            return tree_fail(&angles,
                             "has %g, but must be radians within a right angle; check its unit, or "
                             "give --angles",
                             values[t]);
    out->transmits.angles = values;
    out->states |= STATES_WAVES;
    return true;
}

/* ---- The carrier ---- */

/* In cycles a sample, or NaN for silence. Neighbouring samples of a tone correlate as cos w. */
static double measure_carrier(const pentad_array *frame)
{
    const int64_t samples = frame->shape[3], count = pentad_array_count(frame);
    double power = 0, products = 0;
    for (int64_t first = 0; first < count; first += samples) {
        double sum = 0, previous = 0;
        for (int64_t n = 0; n < samples; n++) sum += element_real(frame, first + n);
        for (int64_t n = 0; n < samples; n++) {
            const double value = element_real(frame, first + n) - sum / (double)samples;
            power += value * value;
            products += value * previous;
            previous = value;
        }
    }
    return acos(products / power) / (2 * M_PI);
}

bool prefer_analytic(const source_hints *hints, source *out)
{
    pentad_beamform_recording *r = &out->recording;
    if (r->signal != PENTAD_BEAMFORM_SIGNAL_RF || !(out->states & STATES_FS)) return true;
    if (!((out->states | hints->overridden) & STATES_FC)) {
        pentad_array frame = source_layout(out, 1);
        if (!cli_array(frame.type, frame.rank, frame.shape, &frame) ||
            !source_read_frames(out, 0, &frame))
            return false;
        const double carrier = measure_carrier(&frame) * r->sampling_frequency;
        cli_free(frame.data);
        if (!(carrier > 0)) return true;
        r->center_frequency = carrier;
        out->is_carrier_measured = true;
        out->states |= STATES_FC;
        report_note("the file gives no carrier, and its echoes centre on %.3g MHz; --fc changes it",
                    carrier / 1e6);
    }

    /* The analytic signal of band-pass samples is at the wrong frequency. */
    const double carrier = hints->overridden & STATES_FC ? hints->carrier : r->center_frequency;
    if (carrier < r->sampling_frequency / 2)
        out->options.demodulation = PENTAD_BEAMFORM_DEMODULATION_ANALYTIC;
    return true;
}
