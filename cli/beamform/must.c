#include "beamform/must.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static const char *short_name(const mat_array *array)
{
    return array->field ? array->field : array->path;
}

/* ---- The echoes ---- */

static bool could_be_echoes(const mat_array *array)
{
    const pentad_array *values = &array->values;
    return values->shape[values->rank - 1] > 1 && values->shape[values->rank - 2] > 1 &&
           strncasecmp(short_name(array), "TX", 2) != 0;
}

static bool is_named_like_echoes(const mat_array *array)
{
    return could_be_echoes(array) && (strncasecmp(short_name(array), "RF", 2) == 0 ||
                                      strncasecmp(short_name(array), "IQ", 2) == 0);
}

/* Counts the arrays that fit, keeps the last, and lists the first few. */
static int64_t find_arrays(const mat_file *mat, bool (*fits)(const mat_array *), pentad_array *out,
                           const char **names)
{
    enum { MOST_LISTED = 6 };

    int64_t found = 0;
    for (const mat_array *array = mat->arrays; array && array < mat->arrays + mat->count; array++) {
        if (!fits(array)) continue;
        *out = array->values;
        if (++found == 1)
            *names = array->path;
        else if (found <= MOST_LISTED)
            *names = cli_format("%s, %s", *names, found < MOST_LISTED ? array->path : "...");
    }
    return found;
}

bool must_echoes(const must_file *file, const char *variable, pentad_array *out)
{
    for (int64_t k = 0; variable && k < file->mat.count; k++) {
        *out = file->mat.arrays[k].values;
        if (strcmp(file->mat.arrays[k].path, variable) == 0) return true;
    }
    const char *names = "none";
    if (!variable && find_arrays(&file->mat, is_named_like_echoes, out, &names) == 1) return true;
    const int64_t found = find_arrays(&file->mat, could_be_echoes, out, &names);
    if (variable)
        return cli_fail("%s: has no array '%s'; those that could be echoes are: %s", file->name,
                        variable, names);
    if (found == 0) return cli_fail("%s: holds no (sample, element) array of echoes", file->name);
    return found == 1 ||
           cli_fail("%s: any of %s could be the echoes; choose with --variable", file->name, names);
}

/* ---- Fields ---- */

static bool are_equal(const pentad_array *a, const pentad_array *b)
{
    const int64_t count = pentad_array_count(a);
    return count == pentad_array_count(b) &&
           memcmp(a->data, b->data, (size_t)count * sizeof(double)) == 0;
}

static bool find_field(const must_file *file, const char *field, bool in_structs, const char *flag,
                       pentad_array *out)
{
    const char *found = NULL;
    for (int64_t k = 0; k < file->mat.count; k++) {
        const mat_array *array = &file->mat.arrays[k];
        if ((array->field != NULL) != in_structs || strcasecmp(short_name(array), field) != 0)
            continue;
        pentad_array values;
        if (pentad_type_is_complex(array->values.type))
            return cli_fail("%s: %s is complex; give --%s", file->name, array->path, flag);
        if (!cli_array_as(&array->values, PENTAD_FLOAT64, &values)) return false;
        if (found && !are_equal(&values, out))
            return cli_fail("%s: %s and %s differ; give --%s", file->name, found, array->path,
                            flag);
        found = array->path;
        *out = values;
    }
    return true;
}

bool must_field(const must_file *file, const char *field, const char *flag, pentad_array *out)
{
    out->data = NULL;
    return find_field(file, field, true, flag, out) &&
           (out->data || find_field(file, field, false, flag, out));
}

bool must_number(const must_file *file, const char *field, const char *flag, double *value)
{
    pentad_array found;
    if (!must_field(file, field, flag, &found)) return false;
    const double *values = found.data;
    for (int64_t k = 0; values && k < pentad_array_count(&found); k++) {
        if (!isfinite(values[k]) || values[k] != values[0])
            return cli_fail("%s: %s is not one finite number; give --%s", file->name, field, flag);
        *value = values[k];
    }
    return true;
}

bool must_check_probe(const must_file *file, const scan *s)
{
    for (int64_t k = 0; k < file->mat.count; k++) {
        const mat_array *array = &file->mat.arrays[k];
        pentad_array values;
        if (!array->field || pentad_type_is_complex(array->values.type)) continue;
        const bool is_radius = strcasecmp(array->field, "radius") == 0;
        if (!is_radius && strcasecmp(array->field, "Nelements") != 0) continue;
        if (!cli_array_as(&array->values, PENTAD_FLOAT64, &values)) return false;

        const double value = *(const double *)values.data;
        if (is_radius && isfinite(value) && value != 0)
            return cli_fail("%s: %s is %g m; only linear arrays can be imaged", file->name,
                            array->path, value);
        if (!is_radius && value != (double)s->probe.elements)
            return cli_fail("%s: %s is %g, but the echoes have %" PRId64
                            " elements; save them as (sample, element, ...)",
                            file->name, array->path, value, s->probe.elements);
    }
    return true;
}

/* ---- Transmits ---- */

/* A straight line through the firing times: delay = at_centre + slope x. */
typedef struct wavefront {
    double at_centre, slope;
    double misfit; /* The most that any delay is off it. NaN if there is no line. */
} wavefront;

/* A NaN marks an element that does not fire. */
static wavefront fit_wavefront(const scan *s, const double *delays, int64_t stride)
{
    const double centre = (double)(s->probe.elements - 1) / 2;
    double n = 0, sum_x = 0, sum_d = 0, sum_xx = 0, sum_xd = 0;
    for (int64_t e = 0; e < s->probe.elements; e++) {
        const double x = (double)e - centre, delay = delays[e * stride];
        if (isnan(delay)) continue;
        n++, sum_x += x, sum_d += delay, sum_xx += x * x, sum_xd += x * delay;
    }
    const double step = (n * sum_xd - sum_x * sum_d) / (n * sum_xx - sum_x * sum_x);
    wavefront fit = {(sum_d - step * sum_x) / n, step / s->probe.pitch, isfinite(step) ? 0 : NAN};
    for (int64_t e = 0; e < s->probe.elements; e++) {
        const double off = fabs(fit.at_centre + step * ((double)e - centre) - delays[e * stride]);
        if (off > fit.misfit) fit.misfit = off;
    }
    return fit;
}

/* MUST has a row of delays for each transmit, but a column will do. */
static bool transmits_from_delays(const must_file *file, const pentad_array *delays, scan *s)
{
    const int axis = delays->shape[0] == s->probe.elements ? 0 : 1;
    if (delays->rank != 2 || delays->shape[axis] != s->probe.elements)
        return cli_fail("%s: TXdelay lacks a delay for each of the %" PRId64
                        " elements; give --angles",
                        file->name, s->probe.elements);
    const int64_t count = delays->shape[1 - axis];
    double *angles = cli_alloc(count, sizeof *angles), *offsets = cli_alloc(count, sizeof *offsets);
    if (!angles || !offsets) return false;

    /* Scanners round their delays, but to far less than a period. */
    const double tolerance =
        0.1 / (s->recording.center_frequency > 0 ? s->recording.center_frequency
                                                 : s->recording.sampling_frequency);
    for (int64_t t = 0; t < count; t++) {
        const wavefront fit = fit_wavefront(
            s, (const double *)delays->data + t * delays->strides[1 - axis], delays->strides[axis]);
        angles[t] = asin(fit.slope * s->recording.sound_speed);
        offsets[t] = fit.at_centre;
        if (!(fit.misfit <= tolerance) || isnan(angles[t]))
            return cli_fail(
                "%s: TXdelay of transmit %" PRId64
                " is no plane wave, and only those can be imaged; if it is, give --angles",
                file->name, t + 1);
    }
    s->transmits.clock = PENTAD_BEAMFORM_CLOCK_ORIGIN;
    s->transmits.count = count;
    s->transmits.angles = angles;
    s->transmits.time_offsets = offsets;
    return true;
}

bool must_transmits(const must_file *file, scan *s)
{
    pentad_array values;
    if (!must_field(file, "TXangle", "angles", &values)) return false;
    if (values.data) {
        s->transmits.count = pentad_array_count(&values);
        s->transmits.angles = values.data;
        return true;
    }
    return must_field(file, "TXdelay", "angles", &values) &&
           (!values.data || transmits_from_delays(file, &values, s));
}
