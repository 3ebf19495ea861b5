/* What all the steps share, and those for the method, the recording and the probe. */
#include "beamform/settings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *settings_any(const option_values *options, const char *names)
{
    while (*names) {
        const size_t length = strcspn(names, " ");
        const char *name = cli_format("%.*s", (int)length, names);
        if (option_given(options, name)) return name;
        names += length + (names[length] == ' ');
    }
    return NULL;
}

bool settings_take(const settings *s, const char *name, double *value)
{
    const bool is_given = option_given(s->options, name);
    if (is_given) *value = option_number(s->options, name);
    return is_given;
}

int settings_choice(const settings *s, const char *name, int value)
{
    return option_given(s->options, name) ? option_choice(s->options, name) : value;
}

void settings_lack(settings *s, const char *what, const char *flag, const char *example)
{
    s->lacks[s->lack_count++] = (lack){what, flag, example};
}

bool settings_check_complete(const settings *s)
{
    const char *what = "", *example = "";
    for (int k = 0; k < s->lack_count; k++) {
        const char *joint = k == 0 ? "" : k == s->lack_count - 1 ? " or " : ", ";
        what = cli_format("%s%s%s", what, joint, s->lacks[k].what);
        example = cli_format("%s --%s %s", example, s->lacks[k].flag, s->lacks[k].example);
    }
    return s->lack_count == 0 || cli_fail("%s: does not give %s; add %s, as in%s", s->source->name,
                                          what, s->lack_count > 1 ? "them" : "it", example);
}

bool settings_check_table(const settings *s, const number_table *t, int64_t count, const char *noun)
{
    const int64_t transmits = s->source->transmits.count;
    return (t->rows == transmits && t->columns == count) ||
           cli_fail("%s: has %s of %s; it needs a row for each of %s, with a value for each of %s",
                    t->name, cli_counted(t->rows, "row"), cli_counted(t->columns, "value"),
                    cli_counted(transmits, "transmit"), cli_counted(count, noun));
}

/* ---- Before the file ---- */

/* No option on the left goes with one on the right. */
static const struct {
    const char *these, *those, *reason;
} conflicts[] = {
    {"positions", "pitch radius rows row-pitch", "place the elements"},
    {"radius", "rows row-pitch", "shape the probe"},
    {"angles elevations focus", "sources firing-elements delays times", "describe the waves"},
    {"sources", "firing-elements delays times", "describe the waves"},
    {"firing-elements", "delays times", "describe the waves"},
    {"delays", "times", "describe the waves"},
    {"clock", "delays times", "set the time zero"},
    {"points", "x y z azimuth range apex grid", "place the pixels"},
    {"scan", "points", "place the pixels"},
    {"y", "azimuth range apex", "shape the grid, and a sector is flat"},
    {"offset", "remove-mean", "centre the samples"}};

static bool count_transmits(settings *s)
{
    s->transmits = s->sources.count + s->delays.rows + s->times.rows;
    s->transmits += option_numbers(s->options, "angles").count;
    for (int k = 0; k < 2; k++) {
        const int64_t count = option_numbers(s->options, k ? "focus" : "elevations").count;
        if (count > 1 && count > s->transmits) s->transmits = count;
    }
    if (!option_given(s->options, "firing-elements")) return true;

    selection elements;
    if (!selection_read(s->options, "firing-elements", INT32_MAX, "element", &elements))
        return false;
    s->transmits = elements.count;
    return true;
}

bool settings_begin(const option_values *options, settings *out)
{
    *out = (settings){.options = options};
    for (size_t k = 0; k < sizeof conflicts / sizeof *conflicts; k++) {
        const char *a = settings_any(options, conflicts[k].these);
        const char *b = settings_any(options, conflicts[k].those);
        if (a && b)
            return cli_fail_usage("--%s and --%s both %s; keep one", a, b, conflicts[k].reason);
    }
    const char *sources = option_text(options, "sources"), *times = option_text(options, "times");
    const char *delays = option_text(options, "delays");
    return (!sources || point_table_read(sources, TABLE_OF_POINTS, &out->sources)) &&
           (!delays || number_table_read(delays, "s", true, &out->delays)) &&
           (!times || number_table_read(times, "s", false, &out->times)) && count_transmits(out);
}

source_hints settings_hints(const settings *s)
{
    static const struct {
        const char *names;
        unsigned state;
    } overrides[] = {{"fs", STATES_FS},
                     {"fc", STATES_FC},
                     {"c", STATES_C},
                     {"t0", STATES_T0},
                     {"pitch positions", STATES_PROBE},
                     {"angles sources firing-elements delays times", STATES_WAVES},
                     {"clock", STATES_CLOCK},
                     {"points", STATES_GRID},
                     {"f-number", STATES_F_NUMBER},
                     {"bandwidth", STATES_BANDWIDTH},
                     {"prf", STATES_FRAME_RATE},
                     {"apodization", STATES_APODIZATION}};

    const option_values *o = s->options;
    source_hints hints = {.variable = option_text(o, "variable"),
                          .scan = option_text(o, "scan"),
                          .transmits = s->transmits};
    settings_take(s, "fc", &hints.carrier);
    for (size_t k = 0; k < sizeof overrides / sizeof *overrides; k++)
        if (settings_any(o, overrides[k].names)) hints.overridden |= overrides[k].state;
    if ((option_given(o, "x") && option_given(o, "z")) ||
        (option_given(o, "azimuth") && option_given(o, "range")))
        hints.overridden |= STATES_GRID;
    return hints;
}

/* ---- The method ---- */

bool settings_apply_method(settings *s)
{
    pentad_beamform_options *o = &s->source->options;
    if (settings_take(s, "f-number", &o->f_number)) s->source->states |= STATES_F_NUMBER;
    o->window = settings_choice(s, "window", (int)o->window);
    if (settings_take(s, "taper", &o->taper) && o->window != PENTAD_BEAMFORM_WINDOW_TUKEY)
        return cli_fail_usage("--taper shapes only a Tukey window; add --window tukey");
    if (o->f_number == 0 && !option_given(s->options, "window"))
        o->window = PENTAD_BEAMFORM_WINDOW_BOXCAR;
    if (o->f_number == 0 && o->window != PENTAD_BEAMFORM_WINDOW_BOXCAR)
        return cli_fail_usage("--window spans an aperture, and an f-number of 0 sets none; give "
                              "one, as in --f-number 1.5");

    o->interpolation = settings_choice(s, "interpolation", (int)o->interpolation);
    o->compounding = settings_choice(s, "compounding", (int)o->compounding);
    o->demodulation = 1 + settings_choice(s, "demodulation", (int)o->demodulation - 1);
    if (option_given(s->options, "decimation"))
        o->decimation = option_integer(s->options, "decimation");
    o->precision = option_precision(s->options, "precision");
    settings_take(s, "sensitivity-cutoff", &o->sensitivity_cutoff);

    if (settings_take(s, "offset", &s->source->recording.offset)) o->remove_mean = false;
    o->remove_mean |= option_given(s->options, "remove-mean");
    return true;
}

/* ---- The recording ---- */

/* A real trace of IQ or quadrature pairs has two values for each sample. */
static bool apply_signal(const settings *s)
{
    pentad_beamform_recording *r = &s->source->recording;
    const pentad_beamform_signal signal = settings_choice(s, "signal", (int)r->signal);
    if (signal == r->signal) return true;
    if (pentad_type_is_complex(s->source->type))
        return cli_fail("%s: its echoes are complex, so they are IQ; leave --signal out",
                        s->source->name);

    const int64_t values = r->samples * (r->signal == PENTAD_BEAMFORM_SIGNAL_RF ? 1 : 2);
    r->signal = signal;
    r->samples = signal == PENTAD_BEAMFORM_SIGNAL_RF ? values : values / 2;
    return signal == PENTAD_BEAMFORM_SIGNAL_RF || values % 2 == 0 ||
           cli_fail("%s: a trace has %" PRId64 " values, which cannot be the pairs of --signal %s",
                    s->source->name, values, option_text(s->options, "signal"));
}

/*
 * The phase of IQ depends on the frequency that it was mixed down by. Where the file leaves no
 * doubt of that, since it was not mixed or was sampled in quadrature, --fc is only the pulse's.
 */
static void apply_carrier(settings *s)
{
    source *from = s->source;
    pentad_beamform_recording *r = &from->recording;
    const bool is_stated = from->states & STATES_FC, is_rf = r->signal == PENTAD_BEAMFORM_SIGNAL_RF;
    double carrier;
    if (!settings_take(s, "fc", &carrier)) {
        const bool is_needed =
            !from->is_beamformed &&
            (!is_rf || from->options.demodulation != PENTAD_BEAMFORM_DEMODULATION_NONE);
        if (is_needed && !is_stated) settings_lack(s, "the centre frequency", "fc", "5MHz");
        return;
    }

    from->pulse_frequency = carrier;
    if (is_stated && !is_rf && !from->is_beamformed && carrier != r->center_frequency) {
        const bool is_kept =
            r->center_frequency == 0 || r->signal == PENTAD_BEAMFORM_SIGNAL_QUADRATURE;
        report_note("the file's IQ was mixed down by %.6g MHz; --fc %s", r->center_frequency / 1e6,
                    is_kept ? "is taken for the pulse's frequency alone" : "replaces that");
        if (is_kept) return;
    }
    r->center_frequency = carrier;
}

bool settings_apply_recording(settings *s)
{
    source *from = s->source;
    pentad_beamform_recording *r = &from->recording;
    settings_take(s, "prf", &from->frame_rate);
    if (!settings_take(s, "c", &r->sound_speed) && !(from->states & STATES_C))
        report_note("assumed a sound speed of %g m/s; --c changes it", r->sound_speed);
    if (!from->is_beamformed) {
        if (!settings_take(s, "fs", &r->sampling_frequency) && !(from->states & STATES_FS))
            settings_lack(s, "the sampling frequency", "fs", "20MHz");
        if (!settings_take(s, "t0", &r->start_time) && !(from->states & STATES_T0))
            report_note("assumed a start time of %g s; --t0 changes it", r->start_time);
        if (settings_take(s, "bandwidth", &r->fractional_bandwidth)) r->fractional_bandwidth /= 100;
        if (!apply_signal(s)) return false;
    }
    apply_carrier(s);

    const bool has_no_carrier = s->lack_count == 0 && r->center_frequency == 0;
    return !has_no_carrier || from->is_beamformed || r->signal != PENTAD_BEAMFORM_SIGNAL_RF ||
           from->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_NONE ||
           cli_fail("%s: fc is 0, but demodulation needs the carrier; give it, as in --fc 5MHz, or "
                    "use --demodulation none",
                    from->name);
}

/* ---- The probe ---- */

static bool apply_positions(const settings *s)
{
    pentad_beamform_probe *probe = &s->source->probe;
    point_table t;
    if (!point_table_read(option_text(s->options, "positions"), TABLE_OF_ELEMENTS, &t))
        return false;
    if (probe->elements == 0) probe->elements = t.count;
    probe->kind = PENTAD_BEAMFORM_PROBE_CUSTOM;
    probe->positions = t.points;
    probe->normals = t.vectors;
    if (!t.vectors) report_note("%s has no normals, so each element faces +z", t.name);
    return t.count == probe->elements ||
           cli_fail("%s: has %s, but %s has %s; give a row for each", t.name,
                    cli_counted(t.count, "position"), s->source->name,
                    cli_counted(probe->elements, "element"));
}

static bool apply_layout(settings *s)
{
    pentad_beamform_probe *probe = &s->source->probe;
    const bool is_stated = s->source->states & STATES_PROBE;
    if (is_stated && !settings_any(s->options, "pitch radius rows row-pitch")) return true;

    if (probe->kind == PENTAD_BEAMFORM_PROBE_CUSTOM) {
        report_note("the options replace the positions that the file gives its elements");
        probe->kind = PENTAD_BEAMFORM_PROBE_LINEAR;
    }
    if (!settings_take(s, "pitch", &probe->pitch) && !(is_stated && probe->pitch > 0))
        settings_lack(s, "the pitch of the elements", "pitch", "0.3mm");
    if (settings_take(s, "radius", &probe->radius))
        probe->kind =
            probe->radius > 0 ? PENTAD_BEAMFORM_PROBE_CONVEX : PENTAD_BEAMFORM_PROBE_LINEAR;
    if (option_given(s->options, "rows")) {
        probe->kind = PENTAD_BEAMFORM_PROBE_MATRIX;
        probe->rows = option_integer(s->options, "rows");
    }
    return !settings_take(s, "row-pitch", &probe->row_pitch) ||
           probe->kind == PENTAD_BEAMFORM_PROBE_MATRIX ||
           cli_fail_usage("--row-pitch is for a matrix probe; add --rows");
}

/* Whether a column runs evenly over both right angles, in degrees or radians. */
static bool holds_angles(const number_table *t, int column)
{
    const double right_angle = t->values[column] < -2 ? 90 : M_PI / 2;
    for (int64_t k = 0; k < t->rows; k++) {
        const double share = 2 * (double)k / (double)(t->rows - 1) - 1;
        if (fabs(t->values[2 * k + column] / right_angle - share) > 0.01) return false;
    }
    return true;
}

/* Leaves one of two columns, if the other is the angles. */
static bool drop_angles(number_table *t)
{
    enum { ROWS = PENTAD_BEAMFORM_SENSITIVITIES };

    if (t->rows != ROWS || t->columns != 2 || holds_angles(t, 0) == holds_angles(t, 1)) return true;
    const int kept = holds_angles(t, 0);
    double *responses = cli_alloc(ROWS, sizeof *responses);
    if (!responses) return false;
    for (int k = 0; k < ROWS; k++) responses[k] = t->values[2 * k + kept];
    *t = (number_table){t->name, 1, ROWS, responses};
    return true;
}

static bool apply_sensitivity(const settings *s)
{
    const char *path = option_text(s->options, "sensitivity");
    if (!path)
        return s->source->probe.sensitivity ||
               option_number(s->options, "sensitivity-cutoff") == 0 ||
               cli_fail_usage("--sensitivity-cutoff needs a table to cut; add --sensitivity");
    number_table t;
    if (!number_table_read(path, NULL, false, &t)) return false;
    if (!drop_angles(&t)) return false;
    s->source->probe.sensitivity = t.values;
    return (t.rows == 1 && t.columns == PENTAD_BEAMFORM_SENSITIVITIES) ||
           cli_fail("%s: has %s of %s; it needs one row or column of %d, from -90 to 90 degrees",
                    t.name, cli_counted(t.rows, "row"), cli_counted(t.columns, "value"),
                    PENTAD_BEAMFORM_SENSITIVITIES);
}

bool settings_apply_probe(settings *s)
{
    settings_take(s, "lens-delay", &s->source->probe.lens_delay);
    return (option_given(s->options, "positions") ? apply_positions(s) : apply_layout(s)) &&
           apply_sensitivity(s);
}
