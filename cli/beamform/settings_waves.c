/* The step of the settings that describes the transmits. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "beamform/grids.h"
#include "beamform/settings.h"

static bool check_count(const settings *s, const char *flag, int64_t count)
{
    const int64_t recorded = s->source->transmits.count;
    return count == recorded ||
           cli_fail("%s: has %s, but --%s describes %" PRId64 "; give one for each",
                    s->source->name, cli_counted(recorded, "transmit"), flag, count);
}

/* Leaves `*out` if the option was not typed. One value serves every transmit. */
static bool take_list(const settings *s, const char *flag, double unit, const double **out)
{
    const option_list list = option_numbers(s->options, flag);
    const int64_t count = s->source->transmits.count;
    if (list.count == 0) return true;
    if (list.count > 1 && !check_count(s, flag, list.count)) return false;
    double *values = cli_alloc(count, sizeof *values);
    if (!values) return false;
    for (int64_t t = 0; t < count; t++) values[t] = unit * list.values[list.count > 1 ? t : 0];
    *out = values;
    return true;
}

pentad_beamform_wave_kind wave_kind(const pentad_beamform_transmits *transmits, int64_t index)
{
    return transmits->kinds ? transmits->kinds[index] : transmits->kind;
}

static bool are_all(const pentad_beamform_transmits *t, pentad_beamform_wave_kind kind)
{
    for (int64_t k = 0; k < t->count; k++)
        if (wave_kind(t, k) != kind) return false;
    return true;
}

static void become(const settings *s, pentad_beamform_wave_kind kind)
{
    s->source->transmits.kind = kind;
    s->source->transmits.kinds = NULL;
}

/* Each of `sides` is positive for a focus, and otherwise the wave diverges. */
static bool become_spherical(const settings *s, const double *sources, const double *sides,
                             int64_t stride)
{
    pentad_beamform_transmits *t = &s->source->transmits;
    pentad_beamform_wave_kind *kinds = cli_alloc(t->count, sizeof *kinds);
    if (!kinds) return false;
    const pentad_beamform_recording *r = &s->source->recording;
    for (int64_t k = 0; k < t->count; k++) {
        const double side = sides[k * stride];
        if (fabs(side) * r->center_frequency / r->sound_speed > 1e4)
            return cli_fail("a wave's focus is %g m away, or over 10,000 wavelengths; give a unit, "
                            "as in --focus 30mm, or in a table \"x (mm)\"",
                            fabs(side));
        /* Polar coordinates leave a source on the probe's face a little off it. */
        const bool is_ahead = side > 1e-6 * hypot(sources[3 * k], sources[3 * k + 1]);
        kinds[k] = is_ahead ? PENTAD_BEAMFORM_WAVE_FOCUSED : PENTAD_BEAMFORM_WAVE_DIVERGING;
    }
    t->kinds = kinds;
    t->sources = sources;
    return true;
}

static bool apply_focus(const settings *s)
{
    const pentad_beamform_transmits *t = &s->source->transmits;
    const double *distances = NULL;
    if (!take_list(s, "focus", 1, &distances)) return false;
    if (!distances) return true;

    double *sources = cli_alloc(t->count, 3 * sizeof *sources);
    if (!sources) return false;
    for (int64_t k = 0; k < t->count; k++) {
        if (distances[k] == 0) return cli_fail_usage("--focus is 0; for plane waves leave it out");
        const double angle = t->angles ? t->angles[k] : 0;
        const double elevation = t->elevations ? t->elevations[k] : 0;
        sources[3 * k] = distances[k] * sin(angle) * cos(elevation);
        sources[3 * k + 1] = distances[k] * sin(elevation);
        sources[3 * k + 2] = distances[k] * cos(angle) * cos(elevation);
    }
    return become_spherical(s, sources, distances, 1);
}

/* A file's plane waves keep whichever of their two angles the options do not give. */
static bool apply_steering(settings *s)
{
    pentad_beamform_transmits *t = &s->source->transmits;
    const bool is_steered =
        s->source->states & STATES_WAVES && are_all(t, PENTAD_BEAMFORM_WAVE_PLANE);
    if (!is_steered) t->angles = t->elevations = NULL;
    become(s, PENTAD_BEAMFORM_WAVE_PLANE);

    const int64_t angles = option_numbers(s->options, "angles").count;
    if (angles > 0 && !check_count(s, "angles", angles)) return false;
    const bool has_lost_waves = angles == 0 && s->source->states & STATES_WAVES;
    if (!is_steered && (s->transmits == 0 || has_lost_waves) && t->count > 1)
        settings_lack(s, cli_format("the angles of its %" PRId64 " transmits", t->count), "angles",
                      cli_format("-10:10:%" PRId64, t->count));
    return take_list(s, "angles", M_PI / 180, &t->angles) &&
           take_list(s, "elevations", M_PI / 180, &t->elevations) && apply_focus(s);
}

static bool apply_firing_elements(const settings *s)
{
    selection chosen;
    if (!selection_read(s->options, "firing-elements", s->source->probe.elements, "element",
                        &chosen) ||
        !check_count(s, "firing-elements", chosen.count))
        return false;
    int64_t *elements = cli_alloc(chosen.count, sizeof *elements);
    if (!elements) return false;
    for (int64_t k = 0; k < chosen.count; k++) elements[k] = selection_at(&chosen, k);
    become(s, PENTAD_BEAMFORM_WAVE_ELEMENT);
    s->source->transmits.firing_elements = elements;
    return true;
}

static bool apply_kind(settings *s)
{
    pentad_beamform_transmits *t = &s->source->transmits;
    if (option_given(s->options, "firing-elements")) return apply_firing_elements(s);
    if (s->sources.points)
        return check_count(s, "sources", s->sources.count) &&
               become_spherical(s, s->sources.points, s->sources.points + 2, 3);
    if (s->delays.values) {
        become(s, PENTAD_BEAMFORM_WAVE_DELAYS);
        t->delays = s->delays.values;
        return settings_check_table(s, &s->delays, s->source->probe.elements, "element");
    }
    if (s->times.values) {
        become(s, PENTAD_BEAMFORM_WAVE_TABLE);
        t->times = s->times.values;
        return true;
    }
    const bool has_options = settings_any(s->options, "angles elevations focus") != NULL;
    if (!has_options && s->source->states & STATES_WAVES) return true;
    if (!has_options && t->count == 1)
        report_note("assumed an unsteered plane wave; --angles changes it");
    return apply_steering(s);
}

/* The two clocks agree only for an unsteered plane wave from a flat probe. */
static bool clock_matters(const source *from)
{
    const pentad_beamform_transmits *t = &from->transmits;
    if (!are_all(t, PENTAD_BEAMFORM_WAVE_PLANE)) return true;
    for (int64_t k = 0; k < t->count; k++)
        if ((t->angles && t->angles[k] != 0) || (t->elevations && t->elevations[k] != 0))
            return true;
    return from->probe.kind == PENTAD_BEAMFORM_PROBE_CONVEX ||
           from->probe.kind == PENTAD_BEAMFORM_PROBE_CUSTOM;
}

static bool apply_clock(const settings *s)
{
    pentad_beamform_transmits *t = &s->source->transmits;
    const bool is_given = option_given(s->options, "clock");
    if (are_all(t, PENTAD_BEAMFORM_WAVE_DELAYS) || are_all(t, PENTAD_BEAMFORM_WAVE_TABLE))
        return !is_given || cli_fail("%s: its delays set the clock; to use --clock, give --angles",
                                     s->source->name);
    if (is_given)
        t->clock = (pentad_beamform_clock)option_choice(s->options, "clock");
    else if (!(s->source->states & STATES_CLOCK) && clock_matters(s->source))
        report_note("assumed that time starts when %s; --clock changes it",
                    t->clock == PENTAD_BEAMFORM_CLOCK_ORIGIN ? "the wave passes the origin"
                                                             : "the first element fires");
    return true;
}

static bool apply_apodization(const settings *s)
{
    const char *path = option_text(s->options, "apodization");
    number_table t;
    if (!path) return true;
    if (!number_table_read(path, NULL, false, &t)) return false;
    s->source->transmits.apodization = t.values;
    return settings_check_table(s, &t, s->source->probe.elements, "element");
}

bool settings_apply_waves(settings *s)
{
    pentad_beamform_transmits *t = &s->source->transmits;
    settings_take(s, "pulse-delay", &t->pulse_delay);
    return apply_kind(s) && apply_clock(s) && apply_apodization(s) &&
           take_list(s, "time-offsets", 1, &t->time_offsets);
}

/* ---- Keeping some ---- */

/* NULL stays NULL. A failure shows in the exit status. */
static const void *chosen_rows(const void *rows, size_t row_bytes, const selection *chosen)
{
    char *kept = rows ? cli_alloc(chosen->count, row_bytes) : NULL;
    for (int64_t k = 0; kept && k < chosen->count; k++)
        memcpy(kept + (size_t)k * row_bytes,
               (const char *)rows + (size_t)selection_at(chosen, k) * row_bytes, row_bytes);
    return kept;
}

bool settings_keep_transmits(const settings *s, const selection *chosen)
{
    pentad_beamform_transmits *t = &s->source->transmits;
    if (!t->firing_elements) {
        int64_t *in_turn = cli_alloc(t->count, sizeof *in_turn);
        for (int64_t k = 0; in_turn && k < t->count; k++) in_turn[k] = k;
        t->firing_elements = in_turn;
    }
    const size_t number = sizeof(double);
    const size_t elements = (size_t)s->source->probe.elements;
    const size_t pixels = (size_t)grid_pixels(&s->source->grid);
    t->kinds = chosen_rows(t->kinds, sizeof *t->kinds, chosen);
    t->angles = chosen_rows(t->angles, number, chosen);
    t->elevations = chosen_rows(t->elevations, number, chosen);
    t->sources = chosen_rows(t->sources, 3 * number, chosen);
    t->firing_elements = chosen_rows(t->firing_elements, sizeof *t->firing_elements, chosen);
    t->delays = chosen_rows(t->delays, elements * number, chosen);
    t->apodization = chosen_rows(t->apodization, elements * number, chosen);
    t->times = chosen_rows(t->times, pixels * number, chosen);
    t->weights = chosen_rows(t->weights, pixels * number, chosen);
    t->time_offsets = chosen_rows(t->time_offsets, number, chosen);
    t->count = chosen->count;
    return cli_exit_status() == CLI_EXIT_OK;
}
