#include "beamform/summary.h"

#include <inttypes.h>
#include <math.h>

#include "beamform/grids.h"
#include "beamform/settings.h"

static const double degrees = 180 / M_PI;

static json_t *known(double value)
{
    return report_number(value > 0 ? value : NAN);
}

/* The text of a value that is above 0, times `scale`; or nothing. */
static const char *clause(const char *before, double value, double scale, const char *after)
{
    return value > 0 ? cli_format("%s%.6g%s", before, scale * value, after) : "";
}

static const char *delay_clause(const char *name, double delay)
{
    return delay != 0 ? cli_format(", %s %.4g us", name, 1e6 * delay) : "";
}

bool sums_real_rf(const source *s)
{
    return !s->is_beamformed && s->recording.signal == PENTAD_BEAMFORM_SIGNAL_RF &&
           s->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_NONE;
}

/* ---- The recording ---- */

static void summary_of_sampling(const source *s)
{
    static const char *const keys[] = {"rf", "iq", "quadrature"};
    static const char *const words[] = {"RF", "IQ", "quadrature pairs"};
    const pentad_beamform_recording *r = &s->recording;
    report_line("echoes: %s of %s %s%s%s%s, t0 %.6g us, c %.6g m/s",
                cli_counted(r->samples, "sample"), pentad_type_name(s->type), words[r->signal],
                clause(", fs ", r->sampling_frequency, 1e-6, " MHz"),
                clause(", fc ", r->center_frequency, 1e-6, " MHz"),
                clause(", bandwidth ", r->fractional_bandwidth, 100, " %"), 1e6 * r->start_time,
                r->sound_speed);
    report_value("samples", json_integer(r->samples));
    report_value("signal", json_string(keys[r->signal]));
    report_value("fs", known(r->sampling_frequency));
    report_value("bandwidth", known(100 * r->fractional_bandwidth));
    report_value("t0", report_number(r->start_time));
}

static void summary_of_probe(const pentad_beamform_probe *probe)
{
    static const char *const kinds[] = {"linear", "convex", "matrix", "custom"};
    const bool is_matrix = probe->kind == PENTAD_BEAMFORM_PROBE_MATRIX;
    const double pitch = probe->kind == PENTAD_BEAMFORM_PROBE_CUSTOM ? 0 : probe->pitch;
    const double radius = probe->kind == PENTAD_BEAMFORM_PROBE_CONVEX ? probe->radius : 0;
    report_line("probe: %s, %s%s%s%s%s%s", kinds[probe->kind],
                cli_counted(probe->elements, "element"),
                is_matrix ? cli_format(" in %s", cli_counted(probe->rows, "row")) : "",
                clause(", pitch ", pitch, 1e3, " mm"), clause(", radius ", radius, 1e3, " mm"),
                delay_clause("lens delay", probe->lens_delay),
                probe->sensitivity ? ", with a table of sensitivity" : "");
    report_value("probe", json_string(kinds[probe->kind]));
    report_value("elements", json_integer(probe->elements));
    report_value("pitch", known(pitch));
    report_value("radius", known(radius));
    report_value("lens_delay", report_number(probe->lens_delay));
}

/* The text of their extent. */
static const char *summary_of_angles(const pentad_beamform_transmits *t)
{
    json_t *angles = json_array();
    double least = INFINITY, most = -INFINITY;
    for (int64_t k = 0; k < t->count; k++) {
        const double angle = t->angles ? degrees * t->angles[k] : 0;
        const bool is_plane = wave_kind(t, k) == PENTAD_BEAMFORM_WAVE_PLANE;
        json_array_append_new(angles, report_number(is_plane ? angle : NAN));
        if (is_plane) least = fmin(least, angle), most = fmax(most, angle);
    }
    report_value("angles", angles);
    return least < most ? cli_format(" at %.4g to %.4g degrees", least, most)
                        : cli_format(" at %.4g degrees", least);
}

static void summary_of_waves(const pentad_beamform_transmits *t)
{
    static const char *const keys[] = {"plane",  "diverging", "focused", "element",
                                       "delays", "table",     "passive"};
    static const char *const words[] = {"plane",          "diverging",         "focused",
                                        "single-element", "by element delays", "by a table",
                                        "passive"};

    enum { KINDS = sizeof keys / sizeof *keys, PASSIVE = KINDS - 1 };

    int64_t counts[KINDS] = {0};
    int64_t clocked = 0;
    for (int64_t k = 0; k < t->count; k++) {
        const pentad_beamform_wave_kind kind = wave_kind(t, k);
        counts[kind == PENTAD_BEAMFORM_WAVE_TABLE && !t->times ? PASSIVE : kind]++;
        clocked += kind != PENTAD_BEAMFORM_WAVE_DELAYS && kind != PENTAD_BEAMFORM_WAVE_TABLE;
    }
    const char *steering = summary_of_angles(t), *text = "";
    json_t *waves = json_object();
    for (int kind = 0; kind < KINDS; kind++) {
        if (counts[kind] == 0) continue;
        text = cli_format("%s%s%" PRId64 " %s%s", text, *text ? ", " : "", counts[kind],
                          words[kind], kind == PENTAD_BEAMFORM_WAVE_PLANE ? steering : "");
        json_object_set_new(waves, keys[kind], json_integer(counts[kind]));
    }
    const bool has_clock = clocked > 0;
    const char *clock = t->clock == PENTAD_BEAMFORM_CLOCK_ORIGIN ? "origin" : "first-fire";
    report_line("waves: %s%s%s%s", text, has_clock ? cli_format(", %s clock", clock) : "",
                t->apodization ? ", apodized" : "", delay_clause("pulse delay", t->pulse_delay));
    report_value("transmits", json_integer(t->count));
    report_value("waves", waves);
    report_value("clock", has_clock ? json_string(clock) : json_null());
    report_value("pulse_delay", report_number(t->pulse_delay));
}

void summary_of_recording(const source *s)
{
    const char *content =
        s->is_beamformed ? "beamformed images" : cli_counted(s->transmits.count, "transmit");
    report_line("%s: %s of %s%s", s->format, cli_counted(s->frames, "frame"), content,
                clause(", ", s->frame_rate, 1, " a second"));
    report_value("format", json_string(s->format));
    report_value("beamformed", json_boolean(s->is_beamformed));
    report_value("frames", json_integer(s->frames));
    report_value("prf", known(s->frame_rate));
    report_value("type", json_string(pentad_type_name(s->type)));
    report_value("fc", known(s->recording.center_frequency));
    report_value("c", report_number(s->recording.sound_speed));
    if (s->is_beamformed) return;
    summary_of_sampling(s);
    summary_of_probe(&s->probe);
    summary_of_waves(&s->transmits);
}

/* ---- The grid ---- */

json_t *summary_axis(const pentad_beamform_axis *axis, double scale)
{
    return json_pack("{so so sI}", "min", report_number(scale * axis->first), "max",
                     report_number(scale * axis->last), "count", (json_int_t)axis->count);
}

/* Reports the axis, and gives the option that would make it. */
static const char *axis_option(const char *name, const pentad_beamform_axis *axis, bool is_angle)
{
    if (axis->count == 0) return "";
    const double scale = is_angle ? degrees : 1e3;
    const char *unit = is_angle ? "" : "mm";
    report_value(name, summary_axis(axis, is_angle ? degrees : 1));
    return cli_format(" --%s %.6g%s:%.6g%s:%" PRId64, name, scale * axis->first, unit,
                      scale * axis->last, unit, axis->count);
}

void summary_of_grid(const source *s)
{
    static const char *const kinds[] = {"cartesian", "sector", "points"};
    const pentad_beamform_grid *grid = &s->grid;
    if (grid_pixels(grid) == 0) return;
    report_value("grid", json_string(kinds[grid->kind]));

    if (s->is_beamformed && !(s->states & STATES_GRID)) {
        report_line("grid: %s of unknown size", cli_counted(grid_pixels(grid), "pixel"));
    } else if (grid->kind == PENTAD_BEAMFORM_GRID_POINTS) {
        report_line("grid: %s", cli_counted(grid->point_count, "point"));
    } else if (grid->kind == PENTAD_BEAMFORM_GRID_SECTOR) {
        const char *azimuth = axis_option("azimuth", &grid->azimuth, true);
        report_line("grid:%s%s --apex %.6gmm,%.6gmm", azimuth,
                    axis_option("range", &grid->range, false), 1e3 * grid->apex[0],
                    1e3 * grid->apex[2]);
        report_value("apex", json_pack("[fff]", grid->apex[0], grid->apex[1], grid->apex[2]));
    } else {
        const char *x = axis_option("x", &grid->x, false), *y = axis_option("y", &grid->y, false);
        report_line("grid:%s%s%s", x, y, axis_option("z", &grid->z, false));
    }
}

/* ---- The method ---- */

void summary_of_method(const source *s, pentad_type precision)
{
    static const char *const windows[] = {"boxcar", "hann", "hamming", "tukey"};
    static const char *const interpolations[] = {"nearest", "linear", "cubic", "lanczos"};
    static const char *const compoundings[] = {"coherent", "incoherent"};
    static const char *const demodulations[] = {"butterworth", "butterworth", "analytic", "none"};

    const pentad_beamform_options *o = &s->options;
    const pentad_beamform_recording *r = &s->recording;
    const char *demodulation =
        r->signal == PENTAD_BEAMFORM_SIGNAL_RF ? demodulations[o->demodulation] : "none";
    const char *bits = cli_format("f%zu", 8 * pentad_type_size(precision));
    report_line("method: f-number %g, %s window, %s interpolation, %s, demodulation %s%s, %s",
                o->f_number, windows[o->window], interpolations[o->interpolation],
                compoundings[o->compounding], demodulation,
                o->decimation > 1 ? cli_format(", decimation %" PRId64, o->decimation) : "", bits);
    report_value("f_number", report_number(o->f_number));
    report_value("window", json_string(windows[o->window]));
    report_value("interpolation", json_string(interpolations[o->interpolation]));
    report_value("compounding", json_string(compoundings[o->compounding]));
    report_value("demodulation", json_string(demodulation));
    report_value("decimation", json_integer(o->decimation));
    report_value("precision", json_string(bits));

    if (sums_real_rf(s) && r->center_frequency > r->sampling_frequency / 2)
        report_note("this RF is band-pass sampled, and its image is wrong without demodulation");
}

/* Says why, if float16 was asked for and does not serve. */
static pentad_type precision_used(const source *s, const pentad_beamform_info *info, int64_t frames)
{
    const bool is_few = info->precision == PENTAD_FLOAT16 && frames < info->least_float16_frames;
    const pentad_type used = is_few ? PENTAD_FLOAT32 : info->precision;
    if (s->options.precision != PENTAD_FLOAT16 || used == PENTAD_FLOAT16) return used;

    const char *reason = "float16 does not suit this grid and method";
    if (is_few)
        reason = cli_format("float16 is faster only from %s at once",
                            cli_counted(info->least_float16_frames, "frame"));
    if (info->backend != PENTAD_BACKEND_CUDA) reason = "float16 runs only on the GPU";
    report_note("%s, so %s served", reason, pentad_type_name(used));
    return used;
}

void summary_of_plan(const source *s, const pentad_beamform_info *info, int64_t frames)
{
    summary_of_method(s, precision_used(s, info, frames));
    if (info->irregular_waves > 0)
        report_note("the delays of %s make no plane, diverging or focused wave, so each pixel "
                    "takes the first arrival; if they should, give --angles or --sources",
                    cli_counted(info->irregular_waves, "transmit"));
}
