/* A slip is a factor of a thousand or more, so the limits leave room for air, water and metal. */
#include "beamform/units.h"

#include <math.h>

#include "beamform/settings.h"

/* With a prefix, as an option takes it: 5MHz, 300um. */
static const char *spelled(double value, const char *unit)
{
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G"};
    const double thousands = fmin(fmax(floor(log10(fabs(value)) / 3 + 1e-9), -3), 3);
    return cli_format("%.6g%s%s", value / pow(1000, thousands), prefixes[(int)thousands + 3], unit);
}

/* Suggests the value, times a power of a thousand, that is nearest to `typical`. */
static bool suggest(const source *s, const char *flag, double value, const char *unit,
                    double typical, const char *fault)
{
    const double meant = value * pow(1000, round(log10(typical / fabs(value)) / 3));
    const char *advice = isnormal(meant) && meant != value
                             ? cli_format("did you mean --%s %s?", flag, spelled(meant, unit))
                             : cli_format("check the units, or give --%s", flag);
    return cli_fail("%s: %s was read as %g %s, which is %s; %s", s->name, flag, value, unit, fault,
                    advice);
}

static bool check_sound_speed(const source *s)
{
    const double speed = s->recording.sound_speed;
    return (speed >= 20 && speed <= 30e3) ||
           suggest(s, "c", speed, "m/s", 1540, "no speed of sound (20 to 30000 m/s)");
}

static bool check_carrier(const source *s)
{
    const double fs = s->recording.sampling_frequency, fc = s->recording.center_frequency;
    if (fc == 0) return true;
    if (fc < 1e-4 * fs)
        return suggest(s, "fc", fc, "Hz", fs / 4,
                       cli_format("far below the sampling frequency of %s", spelled(fs, "Hz")));
    return fc <= 100 * fs || suggest(s, "fs", fs, "Hz", 4 * fc,
                                     cli_format("far below the carrier of %s", spelled(fc, "Hz")));
}

/* Between elements that follow each other and differ; or 0. */
static double least_gap(const pentad_beamform_probe *probe)
{
    double least = 0;
    for (int64_t e = 1; e < probe->elements; e++) {
        const double *a = probe->positions + 3 * e, *b = a - 3;
        const double gap = hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
        if (gap > 0 && (least == 0 || gap < least)) least = gap;
    }
    return least;
}

/* Against the wavelength or, without a carrier, the way that sound goes in one sample. */
static bool check_pitch(const source *s)
{
    const pentad_beamform_recording *r = &s->recording;
    const bool has_carrier = r->center_frequency > 0;
    const double frequency = has_carrier ? r->center_frequency : r->sampling_frequency;
    const bool is_custom = s->probe.kind == PENTAD_BEAMFORM_PROBE_CUSTOM;
    const double pitch = is_custom ? least_gap(&s->probe) : s->probe.pitch;
    const double steps = pitch * frequency / r->sound_speed;
    if (s->probe.elements == 1 || pitch == 0 ||
        (steps >= 0.005 && steps <= (has_carrier ? 50 : 1000)))
        return true;

    const char *measure = cli_format("%.4g %s", steps, has_carrier ? "wavelengths" : "samples");
    if (is_custom)
        return cli_fail("%s: neighbouring elements are %g m apart, which is %s at %s; positions "
                        "are in metres unless a heading gives a unit, as in \"x (mm)\"",
                        s->name, pitch, measure, spelled(frequency, "Hz"));
    if (steps > 1 || pitch < 1e-5)
        return suggest(s, "pitch", pitch, "m", pitch / steps,
                       cli_format("%s at %s", measure, spelled(frequency, "Hz")));
    return suggest(s, has_carrier ? "fc" : "fs", frequency, "Hz", frequency / steps,
                   cli_format("so low that the pitch of %s is %s", spelled(pitch, "m"), measure));
}

static bool check_radius(const source *s)
{
    const pentad_beamform_probe *probe = &s->probe;
    const double pitches = probe->radius / probe->pitch;
    return probe->kind != PENTAD_BEAMFORM_PROBE_CONVEX || pitches < 1e4 ||
           suggest(s, "radius", probe->radius, "m", 100 * probe->pitch,
                   cli_format("%.3g pitches", pitches));
}

static bool check_time(const source *s, const char *flag, double time, double most_samples)
{
    const double fs = s->recording.sampling_frequency, samples = fabs(time) * fs;
    const double typical = most_samples / 2000 / fs;
    return samples < most_samples ||
           suggest(s, flag, time, "s", typical, cli_format("%.3g samples", samples));
}

static bool check_waves(const source *s)
{
    const pentad_beamform_transmits *t = &s->transmits;
    const pentad_beamform_recording *r = &s->recording;
    const int64_t elements = s->probe.elements;
    for (int64_t k = 0; k < t->count; k++) {
        const pentad_beamform_wave_kind kind = wave_kind(t, k);
        if (t->time_offsets && !check_time(s, "time-offsets", t->time_offsets[k], 1e6))
            return false;
        for (int64_t e = 0; kind == PENTAD_BEAMFORM_WAVE_DELAYS && e < elements; e++)
            if (fabs(t->delays[k * elements + e]) * r->sampling_frequency > 1e6)
                return cli_fail("%s: a firing delay is %g s, or over a million samples; delays "
                                "are in seconds unless a heading gives a unit, as in \"(us)\"",
                                s->name, t->delays[k * elements + e]);
    }
    return true;
}

bool check_units(const source *s)
{
    return check_sound_speed(s) && check_carrier(s) && check_pitch(s) && check_radius(s) &&
           check_waves(s) && check_time(s, "t0", s->recording.start_time, 1e6) &&
           check_time(s, "lens-delay", s->probe.lens_delay, 1e5) &&
           check_time(s, "pulse-delay", s->transmits.pulse_delay, 1e5);
}
