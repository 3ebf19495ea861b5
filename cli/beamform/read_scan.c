/* From a file and the options to a scan. An option beats the file, and the file the default. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "beamform/must.h"
#include "beamform/units.h"
#include "formats/element.h"
#include "formats/npy.h"

typedef struct source {
    const option *table;
    const option_values *options;
    must_file file;
    bool is_mat;
} source;

static bool read_echoes(const char *path, source *from, scan *s)
{
    input_file file;
    if (!input_open(path, &file)) return false;
    s->name = from->file.name = file.name;

    const char *variable = option_text(from->options, "variable");
    from->is_mat = !npy_matches(&file);
    if (!from->is_mat)
        return (!variable || cli_fail_usage("--variable is for .mat files, not %s", file.name)) &&
               npy_read(&file, &s->echoes);
    if (!mat_matches(&file))
        return cli_fail("%s: is neither .mat nor .npy; save the echoes as one of them", file.name);
    return mat_read(&file, &from->file.mat) && must_echoes(&from->file, variable, &s->echoes);
}

/* The last two axes are known before the transmits are. */
static bool read_traces(const source *from, scan *s)
{
    const pentad_array *echoes = &s->echoes;
    if (echoes->rank < 2 || echoes->rank > 4 || pentad_array_count(echoes) == 0)
        return cli_fail(
            "%s: the echoes are %s; they should be (frame, transmit, element, sample)%s", s->name,
            cli_shape_text(echoes), from->is_mat ? ", reversed in MATLAB" : "");
    s->probe.elements = echoes->shape[echoes->rank - 2];
    s->recording.samples = echoes->shape[echoes->rank - 1];
    if (pentad_type_is_complex(echoes->type)) s->recording.signal = PENTAD_BEAMFORM_SIGNAL_IQ;
    return must_check_probe(&from->file, s);
}

/* ---- Parameters ---- */

/* Holds a value from the file to the limits of the option that would override it. */
static bool check_field(const source *from, const char *flag, const char *field, double value)
{
    const option *o = from->table;
    while (strcmp(o->name, flag) != 0) o++;

    const char *wanted = NULL;
    if (o->limit == OPTION_NOT_NEGATIVE && value < 0) wanted = "0 or more";
    if (o->limit == OPTION_POSITIVE && value <= 0) wanted = "above 0";
    if (o->limit == OPTION_BETWEEN && (value < o->least || value > o->most))
        wanted = cli_format("%g to %g %s", o->least, o->most, o->unit);
    return !wanted || cli_fail("%s: %s is %g, but must be %s; check its unit, or give --%s",
                               from->file.name, field, value, wanted, flag);
}

/* NaN if neither the option nor the file has it. */
static bool read_number(const source *from, const char *flag, const char *field, double *value)
{
    *value = NAN;
    if (!option_given(from->options, flag))
        return must_number(&from->file, field, flag, value) &&
               check_field(from, flag, field, *value);
    *value = option_number(from->options, flag);
    return true;
}

static bool require(const source *from, double value, const char *what, const char *example)
{
    return !isnan(value) ||
           cli_fail("%s: does not give the %s; add it, as in %s", from->file.name, what, example);
}

/* Keeps the library's default, and says so, unless there is a value. */
static bool read_optional(const source *from, const char *flag, const char *field, const char *what,
                          const char *unit, double *value)
{
    double found;
    if (!read_number(from, flag, field, &found)) return false;
    if (isnan(found))
        report_note("assumed %s of %g%s; --%s changes it", what, *value, unit, flag);
    else
        *value = found;
    return true;
}

static bool read_pitch(const source *from, double *pitch)
{
    if (!read_number(from, "pitch", "pitch", pitch)) return false;
    if (!isnan(*pitch)) return true;
    double width = NAN, kerf = NAN;
    if (!must_number(&from->file, "width", "pitch", &width) ||
        !must_number(&from->file, "kerf", "pitch", &kerf))
        return false;
    *pitch = width + kerf;
    return require(from, *pitch, "pitch of the elements", "--pitch 0.3mm") &&
           check_field(from, "pitch", "width + kerf", *pitch);
}

static bool read_demodulation(const source *from, scan *s)
{
    const bool is_iq = s->recording.signal == PENTAD_BEAMFORM_SIGNAL_IQ;
    pentad_beamform_demodulation *method = &s->options.demodulation;
    *method = is_iq ? PENTAD_BEAMFORM_DEMODULATION_NONE : PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH;
    if (option_given(from->options, "demodulation"))
        *method =
            PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH + option_choice(from->options, "demodulation");

    double carrier, percent;
    if (!read_number(from, "fc", "fc", &carrier) ||
        !read_number(from, "bandwidth", "bandwidth", &percent))
        return false;
    s->recording.center_frequency = isnan(carrier) ? 0 : carrier;
    s->recording.bandwidth = isnan(percent) ? 0 : percent / 100;
    if (!is_iq && *method != PENTAD_BEAMFORM_DEMODULATION_NONE && carrier == 0)
        return cli_fail(
            "%s: fc is 0, but demodulation needs the carrier; give it, as in --fc 5MHz, "
            "or use --demodulation none",
            s->name);
    return (!is_iq && *method == PENTAD_BEAMFORM_DEMODULATION_NONE) ||
           require(from, carrier, "centre frequency", "--fc 5MHz");
}

static bool read_parameters(const source *from, scan *s)
{
    pentad_beamform_recording *r = &s->recording;
    return read_number(from, "fs", "fs", &r->sampling_frequency) &&
           require(from, r->sampling_frequency, "sampling frequency", "--fs 20MHz") &&
           read_demodulation(from, s) && read_pitch(from, &s->probe.pitch) &&
           read_optional(from, "c", "c", "a sound speed", " m/s", &r->sound_speed) &&
           read_optional(from, "t0", "t0", "a start time", " s", &r->start_time) &&
           read_optional(from, "f-number", "fnumber", "an f-number", "", &s->options.f_number) &&
           scan_check_units(s);
}

/* ---- Transmits and frames ---- */

static bool read_transmits(const source *from, scan *s)
{
    const option_list degrees = option_numbers(from->options, "angles");
    if (degrees.count > 0) {
        double *angles = cli_alloc(degrees.count, sizeof *angles);
        if (!angles) return false;
        for (int64_t t = 0; t < degrees.count; t++) angles[t] = degrees.values[t] * M_PI / 180;
        s->transmits.count = degrees.count;
        s->transmits.angles = angles;
    } else if (!must_transmits(&from->file, s)) {
        return false;
    }
    for (int64_t t = 0; degrees.count == 0 && s->transmits.angles && t < s->transmits.count; t++)
        if (!check_field(from, "angles", "an angle, turned from radians to degrees,",
                         s->transmits.angles[t] * 180 / M_PI))
            return false;

    /* Firing delays carry their own clock. */
    if (s->transmits.time_offsets) {
        return !option_given(from->options, "clock") ||
               cli_fail("%s: its TXdelay sets the clock; to use --clock, give --angles", s->name);
    }
    s->transmits.clock = (pentad_beamform_clock)option_choice(from->options, "clock");
    bool is_steered = false;
    for (int64_t t = 0; s->transmits.angles && t < s->transmits.count; t++)
        is_steered |= s->transmits.angles[t] != 0;
    if (is_steered && !option_given(from->options, "clock"))
        report_note("assumed that time starts when the first element fires; --clock changes it");
    return true;
}

static void insert_axis(pentad_array *array, int axis)
{
    for (int k = array->rank++; k > axis; k--) {
        array->shape[k] = array->shape[k - 1];
        array->strides[k] = array->strides[k - 1];
    }
    array->shape[axis] = 1;
}

/* A lone third axis is the transmits if there are several angles, and otherwise the frames. */
static bool arrange_frames(scan *s)
{
    pentad_array *echoes = &s->echoes;
    if (echoes->rank == 3 && s->transmits.count == 1) {
        if (!s->transmits.angles && echoes->shape[0] > 1)
            report_note("took the third axis for %" PRId64 " frames; --angles makes it transmits",
                        echoes->shape[0]);
        insert_axis(echoes, 1);
    }
    while (echoes->rank < 4) insert_axis(echoes, 0);

    const int64_t recorded = echoes->shape[1];
    if (!s->transmits.angles && recorded > 1)
        return cli_fail("%s: does not give the angles of its %" PRId64
                        " transmits; add them in degrees, as in --angles -10:10:%" PRId64,
                        s->name, recorded, recorded);
    if (recorded != s->transmits.count)
        return cli_fail("%s: the echoes have %" PRId64
                        " transmit%s but there are angles for %" PRId64
                        "; give --angles, one for each",
                        s->name, recorded, recorded == 1 ? "" : "s", s->transmits.count);
    if (!s->transmits.angles) report_note("assumed an unsteered plane wave; --angles changes it");
    return true;
}

/* ---- Values ---- */

typedef struct survey {
    double least, sum;
} survey;

/* `parts` views the echoes, or one part of them, as real numbers. */
static bool survey_values(const char *name, const pentad_array *parts, survey *out)
{
    const int64_t *shape = parts->shape, *strides = parts->strides;
    for (int64_t trace = 0; trace < shape[0] * shape[1] * shape[2]; trace++) {
        const int64_t frame = trace / shape[2] / shape[1], transmit = trace / shape[2] % shape[1];
        const int64_t element = trace % shape[2];
        const int64_t first = frame * strides[0] + transmit * strides[1] + element * strides[2];
        for (int64_t n = 0; n < shape[3]; n++) {
            const double value = element_real(parts, first + n * strides[3]);
            if (!(fabs(value) <= FLT_MAX))
                return cli_fail("%s: frame %" PRId64 ", transmit %" PRId64 ", element %" PRId64
                                ", sample %" PRId64
                                " (from 0) is %g; echoes must be finite float32",
                                name, frame, transmit, element, n, value);
            if (value < out->least) out->least = value;
            out->sum += value;
        }
    }
    return true;
}

static bool check_complex_values(const scan *s)
{
    pentad_array parts = s->echoes;
    parts.type = parts.type == PENTAD_COMPLEX64 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
    for (int axis = 0; axis < parts.rank; axis++) parts.strides[axis] *= 2;
    survey unused = {0};
    if (!survey_values(s->name, &parts, &unused)) return false;
    parts.data = (char *)parts.data + pentad_type_size(parts.type);
    return survey_values(s->name, &parts, &unused);
}

static bool is_unsigned(pentad_type type)
{
    return type == PENTAD_UINT8 || type == PENTAD_UINT16 || type == PENTAD_UINT32 ||
           type == PENTAD_UINT64;
}

/* Unsigned samples swing about an offset. MATLAB's are often doubles, so there the sign tells. */
static bool check_and_centre_values(const cli_job *job, const source *from, scan *s)
{
    if (s->recording.signal == PENTAD_BEAMFORM_SIGNAL_IQ) return check_complex_values(s);
    if (pentad_type_is_integer(s->echoes.type) && !is_unsigned(s->echoes.type) && !from->is_mat)
        return true;
    survey found = {.least = INFINITY};
    if (!survey_values(s->name, &s->echoes, &found)) return false;
    const bool has_offset = is_unsigned(s->echoes.type) || (from->is_mat && found.least >= 0);
    if (!has_offset || found.sum == 0) return true;

    const pentad_array recorded = s->echoes;
    const int64_t count = pentad_array_count(&recorded);
    const double mean = found.sum / (double)count;
    if (!scan_make_echoes(s, recorded.shape[0]) ||
        !cli_check(pentad_array_copy(job->ctx, &recorded, &s->echoes), s->name))
        return false;
    float *values = s->echoes.data;
    for (int64_t k = 0; k < count; k++) values[k] = (float)(values[k] - mean);
    report_note("no sample is negative, so their mean of %.5g was taken for an offset and removed",
                mean);
    return true;
}

bool scan_read(const cli_job *job, scan *s)
{
    *s = scan_blank();
    source from = {.table = job->command->options, .options = job->options};
    return read_echoes(option_operand(job->options, 0), &from, s) && read_traces(&from, s) &&
           read_parameters(&from, s) && read_transmits(&from, s) && arrange_frames(s) &&
           check_and_centre_values(job, &from, s);
}
