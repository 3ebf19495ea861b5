/*
 * UFF's sequence of waves. A wave's time zero is when it passes the origin, and its `delay` is how
 * long after that the recording's clock starts.
 */
#include <inttypes.h>
#include <math.h>

#include "beamform/readers/readers.h"

enum { WAVEFRONT_PLANE, WAVEFRONT_SPHERICAL, WAVEFRONT_PHOTOACOUSTIC };

enum { WINDOW_NONE = 0, WINDOW_SINGLE_ELEMENT = 7, WINDOW_SCANLINE = 8 };

#define ASSUMED_F_NUMBER 2.0

/* What the file says of a focused beam's aperture, where it gives no weights. */
typedef struct beam {
    bool has_weights;
    double origin[3], f_number;
} beam;

typedef struct sequence {
    source *source;
    double *positions, *normals; /* Of the elements; NULL if the file does not place them. */
    pentad_beamform_wave_kind *kinds;
    double *angles, *elevations, *sources, *offsets, *weights;
    int64_t *firing;
    beam *beams;
    double other_speed; /* A wave's, if it is not the recording's. */
} sequence;

static double length_of(const double *v)
{
    return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

/* Angles are often float32, which leaves a point on the x axis a little off it. */
bool uff_is_behind(const double *point)
{
    return point[2] < -1e-6 * length_of(point);
}

/* A list of one is stored as the wave itself. */
static bool is_list(tree_node waves)
{
    return tree_find(waves, "source").kind == TREE_ABSENT &&
           tree_find(waves, "wavefront").kind == TREE_ABSENT;
}

tree_node uff_wave(tree_node waves, int64_t index)
{
    if (!is_list(waves)) return waves;
    const tree_node wave = tree_find(waves, cli_format("%s_%04" PRId64, waves.name, index + 1));
    return wave.kind == TREE_ABSENT ? tree_child(waves, index) : wave;
}

/* ---- One wave ---- */

/* Or -1. */
static int64_t element_at(const sequence *s, const double *point)
{
    const double slack = 1e-5 * length_of(point) + 1e-8;
    for (int64_t e = 0; s->positions && e < s->source->probe.elements; e++) {
        const double *p = s->positions + 3 * e;
        if (length_of((double[]){p[0] - point[0], p[1] - point[1], p[2] - point[2]}) <= slack)
            return e;
    }
    return -1;
}

/*
 * UFF times a source on the probe's face as a focus: the wave passes the origin, and then reaches
 * it. The library has such a wave start there, and reach the origin after.
 */
static void read_spherical(const sequence *s, tree_node wave, int64_t t)
{
    double *point = s->sources + 3 * t;
    uff_read_point(tree_find(wave, "source"), point);
    const int64_t element = element_at(s, point);
    const bool is_ahead = uff_is_behind((double[]){point[0], point[1], -point[2]});
    s->kinds[t] = element >= 0 ? PENTAD_BEAMFORM_WAVE_ELEMENT
                  : is_ahead   ? PENTAD_BEAMFORM_WAVE_FOCUSED
                               : PENTAD_BEAMFORM_WAVE_DIVERGING;
    if (element >= 0) s->firing[t] = element;
    if (s->kinds[t] != PENTAD_BEAMFORM_WAVE_FOCUSED && !uff_is_behind(point))
        s->offsets[t] += 2 * length_of(point) / s->source->recording.sound_speed;
}

static bool read_aperture(const sequence *s, tree_node wave, int64_t t)
{
    const int64_t elements = s->source->probe.elements;
    const tree_node vector = tree_find(wave, "apodization/apodization_vector");
    const pentad_array found = tree_values(vector);
    if (found.data && pentad_array_count(&found) != elements)
        return tree_fail(&vector, "has %" PRId64 " values for %" PRId64 " elements",
                         pentad_array_count(&found), elements);
    for (int64_t e = 0; e < elements; e++)
        s->weights[t * elements + e] = found.data ? fabs(((const double *)found.data)[e]) : 1;

    beam *b = &s->beams[t];
    b->has_weights = found.data != NULL;
    if (b->has_weights || s->kinds[t] != PENTAD_BEAMFORM_WAVE_FOCUSED) return true;
    static const char *const origins[] = {"origin", "apodization/origin", "apodization/origo",
                                          "apodization/apex"};
    for (size_t k = 0; k < sizeof origins / sizeof *origins && length_of(b->origin) == 0; k++) {
        const tree_node origin = tree_find(wave, origins[k]);
        const double *distance = tree_values(tree_find(origin, "distance")).data;
        if (distance && isfinite(*distance)) uff_read_point(origin, b->origin);
    }
    const double window = tree_number(wave, "apodization/window", WINDOW_NONE);
    const double *f_numbers = tree_values(tree_find(wave, "apodization/f_number")).data;
    if (window != WINDOW_NONE && window != WINDOW_SINGLE_ELEMENT && window != WINDOW_SCANLINE)
        b->f_number = f_numbers ? *f_numbers : 1;
    return true;
}

static bool read_wave(sequence *s, tree_node wave, int64_t t)
{
    const double front = tree_number(wave, "wavefront", WAVEFRONT_SPHERICAL);
    const double *distance = tree_values(tree_find(wave, "source/distance")).data;
    if (wave.kind != TREE_GROUP ||
        (front != WAVEFRONT_PHOTOACOUSTIC && tree_find(wave, "source").kind != TREE_GROUP))
        return tree_fail(&wave, "is not a wave with a source");
    if (front != WAVEFRONT_PLANE && front != WAVEFRONT_SPHERICAL &&
        front != WAVEFRONT_PHOTOACOUSTIC)
        return tree_fail(&wave, "has wavefront %g, which is not 0, 1 or 2", front);

    s->offsets[t] = -tree_number(wave, "delay", 0);
    if (front == WAVEFRONT_PHOTOACOUSTIC) {
        s->kinds[t] = PENTAD_BEAMFORM_WAVE_TABLE;
    } else if (front == WAVEFRONT_PLANE || (distance && isinf(*distance))) {
        s->kinds[t] = PENTAD_BEAMFORM_WAVE_PLANE;
        s->angles[t] = tree_number(wave, "source/azimuth", 0);
        s->elevations[t] = tree_number(wave, "source/elevation", 0);
    } else {
        read_spherical(s, wave, t);
    }
    const double speed = s->source->recording.sound_speed;
    const double own_speed = tree_number(wave, "sound_speed", speed);
    if (fabs(own_speed - speed) > 1e-6 * speed) s->other_speed = own_speed;
    return read_aperture(s, wave, t) && tree_is_sound();
}

/* ---- Focused beams ---- */

/* Finds where the probe's face looks straight at a focus, and gives how far that is. */
static double find_foot(const sequence *s, const double *focus, double *foot)
{
    double least = INFINITY, depth = 0;
    for (int64_t e = 0; e < s->source->probe.elements; e++) {
        const double *p = s->positions + 3 * e, *n = s->normals + 3 * e;
        const double ray[] = {focus[0] - p[0], focus[1] - p[1], focus[2] - p[2]};
        const double along = ray[0] * n[0] + ray[1] * n[1] + ray[2] * n[2];
        if (length_of(ray) - along >= least) continue;
        least = length_of(ray) - along;
        depth = along;
        for (int k = 0; k < 3; k++) foot[k] = focus[k] - along * n[k];
    }
    return depth;
}

/* Foci at one depth from the face, with no origins, are a linear or convex scan's. */
static bool are_side_by_side(const sequence *s)
{
    const int64_t count = s->source->transmits.count;
    double foot[3];
    const double depth = find_foot(s, s->sources, foot);
    for (int64_t t = 0; t < count; t++)
        if (s->kinds[t] != PENTAD_BEAMFORM_WAVE_FOCUSED || length_of(s->beams[t].origin) > 0 ||
            fabs(find_foot(s, s->sources + 3 * t, foot) - depth) > 3e-4 * depth)
            return false;
    return count > 2;
}

/* Fires the elements that the focus sees within the f-number's angle of its line to the origin. */
static void open_aperture(const sequence *s, int64_t t, const double *origin, double f_number)
{
    const int64_t elements = s->source->probe.elements;
    const double *focus = s->sources + 3 * t;
    const double axis[] = {focus[0] - origin[0], focus[1] - origin[1], focus[2] - origin[2]};
    double *weights = s->weights + t * elements, nearest = -1;
    for (int64_t e = 0; e < elements; e++) {
        const double *p = s->positions + 3 * e;
        const double ray[] = {focus[0] - p[0], focus[1] - p[1], focus[2] - p[2]};
        weights[e] = (ray[0] * axis[0] + ray[1] * axis[1] + ray[2] * axis[2]) /
                     (length_of(ray) * length_of(axis));
        nearest = fmax(nearest, weights[e]);
    }
    const double edge = fmin(cos(atan(1 / (2 * f_number))), nearest);
    for (int64_t e = 0; e < elements; e++) weights[e] = weights[e] >= edge;
}

static void shape_beams(const sequence *s)
{
    const bool is_walking = are_side_by_side(s);
    bool is_assumed = false, is_whole = false;
    for (int64_t t = 0; t < s->source->transmits.count; t++) {
        beam *b = &s->beams[t];
        if (s->kinds[t] != PENTAD_BEAMFORM_WAVE_FOCUSED || b->has_weights) continue;
        if (is_walking) find_foot(s, s->sources + 3 * t, b->origin);
        if (b->f_number > 0) {
            open_aperture(s, t, b->origin, b->f_number);
        } else if (is_walking || length_of(b->origin) > 0) {
            open_aperture(s, t, b->origin, ASSUMED_F_NUMBER);
            is_assumed = true;
        } else {
            is_whole = true;
        }
    }
    if (is_whole)
        report_note("assumed that the whole probe sent the focused waves; --apodization gives "
                    "their apertures");
    if (is_assumed)
        report_note("assumed that the focused waves were sent at an f-number of %g; --apodization "
                    "gives their apertures",
                    ASSUMED_F_NUMBER);
}

/* ---- The sequence ---- */

static bool allocate(sequence *s)
{
    const pentad_beamform_probe *probe = &s->source->probe;
    const int64_t count = s->source->transmits.count;
    s->kinds = cli_alloc(count, sizeof *s->kinds);
    s->angles = cli_alloc(count, sizeof *s->angles);
    s->elevations = cli_alloc(count, sizeof *s->elevations);
    s->sources = cli_alloc(count, 3 * sizeof *s->sources);
    s->offsets = cli_alloc(count, sizeof *s->offsets);
    s->weights = cli_alloc(count * probe->elements, sizeof *s->weights);
    s->firing = cli_alloc(count, sizeof *s->firing);
    s->beams = cli_alloc(count, sizeof *s->beams);
    if (!tree_is_sound() || !(s->source->states & STATES_PROBE)) return tree_is_sound();
    s->positions = cli_alloc(probe->elements, 3 * sizeof *s->positions);
    s->normals = cli_alloc(probe->elements, 3 * sizeof *s->normals);
    return s->positions && s->normals &&
           cli_check(pentad_beamform_probe_elements(probe, s->positions, s->normals),
                     s->source->name);
}

static void hand_over(const sequence *s, unsigned overridden)
{
    pentad_beamform_transmits *to = &s->source->transmits;
    to->kind = s->kinds[0];
    to->angles = s->angles;
    to->elevations = s->elevations;
    to->sources = s->sources;
    to->firing_elements = s->firing;
    for (int64_t t = 0; t < to->count; t++)
        if (s->kinds[t] != to->kind) to->kinds = s->kinds;
    for (int64_t k = 0; k < to->count * s->source->probe.elements; k++)
        if (s->weights[k] != 1) to->apodization = s->weights;

    /* Timed from their own firing, lone elements stay right under another sound speed. */
    const bool are_elements = !to->kinds && to->kind == PENTAD_BEAMFORM_WAVE_ELEMENT &&
                              (overridden & (STATES_C | STATES_CLOCK)) == STATES_C;
    if (are_elements) to->clock = PENTAD_BEAMFORM_CLOCK_FIRST_FIRE;
    for (int64_t t = 0; t < to->count; t++) {
        if (are_elements)
            s->offsets[t] -= length_of(s->sources + 3 * t) / s->source->recording.sound_speed;
        if (s->offsets[t] != 0) to->time_offsets = s->offsets;
    }
    s->source->states |= STATES_WAVES;
}

bool uff_read_waves(tree_node waves, const source_hints *hints, source *out)
{
    if (waves.kind != TREE_GROUP) return true;
    const int64_t count = is_list(waves) ? waves.count : 1;
    if (count != out->transmits.count)
        return hints->overridden & STATES_WAVES ||
               tree_fail(&waves, "has %" PRId64 " wave%s, but the data has %" PRId64, count,
                         count == 1 ? "" : "s", out->transmits.count);

    sequence s = {.source = out};
    if (!allocate(&s)) return false;
    for (int64_t t = 0; t < count; t++) {
        const cli_arena_mark mark = cli_mark();
        if (!read_wave(&s, uff_wave(waves, t), t)) return false;
        cli_release_to(mark);
    }
    if (s.positions) shape_beams(&s);
    hand_over(&s, hints->overridden);
    if (s.other_speed != 0 && !(hints->overridden & STATES_C))
        report_note(
            "the waves give a sound speed of %g m/s; the recording's %g m/s serves both ways",
            s.other_speed, out->recording.sound_speed);
    return true;
}
