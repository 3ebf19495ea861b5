/* .mat files as users of MUST save them: an array of echoes and, by habit, a struct `param`. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "beamform/readers/readers.h"

typedef struct must_array {
    tree_node node;
    bool is_field; /* Of a struct. */
} must_array;

/* Nothing fixes the names or the nesting, so every numeric array of the file is listed. */
typedef struct must_file {
    must_array *arrays;
    int64_t count, visits;
    const source_hints *hints;
    source *source;
} must_file;

static bool list_arrays(must_file *file, tree_node node, int depth, bool is_field)
{
    enum { DEEPEST = 8 };

    for (int64_t k = 0; k < node.count && depth < DEEPEST; k++)
        if (!tree_count_visit(&node, &file->visits) ||
            !list_arrays(file, tree_child(node, k), depth + 1, depth && node.kind == TREE_GROUP))
            return false;
    if (node.kind != TREE_NUMBERS) return tree_is_sound();

    /* The list doubles whenever its length reaches a power of two. */
    if ((file->count & (file->count - 1)) == 0)
        file->arrays = cli_resize(file->arrays, 2 * file->count + 1, sizeof *file->arrays);
    if (!file->arrays) return false;
    file->arrays[file->count++] = (must_array){node, is_field};
    return true;
}

/* ---- The echoes ---- */

static bool could_be_echoes(const tree_node *array)
{
    const pentad_array *layout = &array->layout;
    return layout->rank >= 2 && layout->shape[layout->rank - 1] > 1 &&
           layout->shape[layout->rank - 2] > 1 && strncasecmp(array->name, "TX", 2) != 0 &&
           strcasecmp(array->name, "elements") != 0;
}

static bool is_named_like_echoes(const tree_node *array)
{
    return could_be_echoes(array) &&
           (strncasecmp(array->name, "RF", 2) == 0 || strncasecmp(array->name, "IQ", 2) == 0);
}

static bool could_be_images(const tree_node *array)
{
    return array->layout.rank > 2 && pentad_type_is_complex(array->layout.type);
}

/* Counts the arrays that fit, keeps the last, and lists the first few. */
static int64_t find_arrays(const must_file *file, bool (*fits)(const tree_node *), tree_node *out,
                           const char **names)
{
    enum { MOST_LISTED = 6 };

    int64_t found = 0;
    for (int64_t k = 0; k < file->count; k++) {
        if (!fits(&file->arrays[k].node)) continue;
        *out = file->arrays[k].node;
        if (++found == 1)
            *names = out->path;
        else if (found <= MOST_LISTED)
            *names = cli_format("%s, %s", *names, found < MOST_LISTED ? out->path : "...");
    }
    return found;
}

/* The array that --variable names, or else the only one that could be meant. */
static bool choose_array(const must_file *file, tree_node *out)
{
    const char *variable = file->hints->variable, *name = file->source->name, *names = "none";
    for (int64_t k = 0; variable && k < file->count; k++) {
        *out = file->arrays[k].node;
        if (strcmp(out->path, variable) == 0) return true;
    }
    if (!variable && file->hints->wants_images &&
        find_arrays(file, could_be_images, out, &names) == 1)
        return true;
    if (!variable && find_arrays(file, is_named_like_echoes, out, &names) == 1) return true;
    const int64_t found = find_arrays(file, could_be_echoes, out, &names);
    if (variable)
        return cli_fail("%s: has no array '%s'; those that could be echoes are: %s", name, variable,
                        names);
    if (found == 0) return cli_fail("%s: holds no (sample, element) array of echoes", name);
    return found == 1 ||
           cli_fail("%s: any of %s could be the echoes; choose with --variable", name, names);
}

/* ---- Fields ---- */

static bool are_equal(const pentad_array *a, const pentad_array *b)
{
    const int64_t count = pentad_array_count(a);
    return count == pentad_array_count(b) &&
           memcmp(a->data, b->data, (size_t)count * sizeof(double)) == 0;
}

static bool find_field(const must_file *file, const char *field, bool in_structs,
                       const char *advice, pentad_array *out)
{
    const char *found = NULL;
    *out = (pentad_array){.rank = 1};
    for (int64_t k = 0; k < file->count; k++) {
        const tree_node *array = &file->arrays[k].node;
        if (file->arrays[k].is_field != in_structs || strcasecmp(array->name, field) != 0) continue;
        if (pentad_type_is_complex(array->layout.type))
            return tree_fail(array, "is complex; %s", advice);
        const pentad_array values = tree_values(*array);
        if (!values.data) return false;
        if (found && !are_equal(&values, out))
            return tree_fail(array, "and %s differ; %s", found, advice);
        found = array->path;
        *out = values;
    }
    return true;
}

/* A field of any struct, or else a variable; letter case does not count. NULL data if none. */
static bool read_field(const must_file *file, const char *field, const char *advice,
                       pentad_array *out)
{
    return find_field(file, field, true, advice, out) &&
           (out->data || find_field(file, field, false, advice, out));
}

typedef struct must_number {
    const char *field, *flag;
    unsigned state;
    double least, most;
    const char *limits;
} must_number;

/* One finite number, which may be repeated. Leaves `value` alone if an option or nothing gives it.
 */
static bool read_number(const must_file *file, must_number number, double *value)
{
    if (file->hints->overridden & number.state) return true;
    const char *name = file->source->name, *advice = cli_format("give --%s", number.flag);
    pentad_array found;
    if (!read_field(file, number.field, advice, &found)) return false;
    const double *values = found.data;
    if (!values) return true;
    for (int64_t k = 0; k < pentad_array_count(&found); k++)
        if (!isfinite(values[k]) || values[k] != values[0])
            return cli_fail("%s: %s is not one finite number; %s", name, number.field, advice);
    if (*values < number.least || *values > number.most)
        return cli_fail("%s: %s is %g, but must be %s; check its unit, or %s", name, number.field,
                        *values, number.limits, advice);
    *value = *values;
    file->source->states |= number.state;
    return true;
}

static must_number positive(const char *field, const char *flag, unsigned state)
{
    return (must_number){field, flag, state, nextafter(0, 1), INFINITY, "above 0"};
}

static must_number not_negative(const char *field, const char *flag, unsigned state)
{
    return (must_number){field, flag, state, 0, INFINITY, "0 or more"};
}

static bool read_recording(const must_file *file)
{
    const must_number start = {"t0", "t0", STATES_T0, -INFINITY, INFINITY, "finite"};
    const must_number bandwidth = {"bandwidth", "bandwidth", STATES_BANDWIDTH,
                                   1,           200,         "1 to 200 %"};
    source *s = file->source;
    pentad_beamform_recording *r = &s->recording;
    double percent = 0;
    const bool ok = read_number(file, positive("fs", "fs", STATES_FS), &r->sampling_frequency) &&
                    read_number(file, not_negative("fc", "fc", STATES_FC), &r->center_frequency) &&
                    read_number(file, positive("c", "c", STATES_C), &r->sound_speed) &&
                    read_number(file, start, &r->start_time) &&
                    read_number(file, bandwidth, &percent) &&
                    read_number(file, not_negative("fnumber", "f-number", STATES_F_NUMBER),
                                &s->options.f_number) &&
                    read_number(file, positive("PRF", "prf", STATES_FRAME_RATE), &s->frame_rate);
    r->fractional_bandwidth = percent / 100;
    return ok;
}

/* MUST has a row for each transmit or coordinate, but columns will do. Gives (rows, elements). */
static bool read_rows(const must_file *file, const char *field, const char *advice,
                      pentad_array *out)
{
    const int64_t elements = file->source->probe.elements;
    if (!read_field(file, field, advice, out)) return false;
    if (!out->data) return true;
    const int axis = out->shape[0] == elements ? 0 : 1;
    if (out->rank != 2 || out->shape[axis] != elements)
        return cli_fail("%s: %s lacks a value for each of the %" PRId64 " elements; %s",
                        file->source->name, field, elements, advice);
    const pentad_array rows = {.data = out->data,
                               .type = PENTAD_FLOAT64,
                               .rank = 2,
                               .shape = {out->shape[1 - axis], elements},
                               .strides = {out->strides[1 - axis], out->strides[axis]}};
    return cli_array_as(&rows, PENTAD_FLOAT64, out);
}

/* ---- The probe ---- */

/* A matrix array's `elements` are rows of x and y. */
static bool read_positions(const must_file *file)
{
    source *s = file->source;
    pentad_array rows;
    if (!find_field(file, "elements", true, "keep one", &rows)) return false;
    if (pentad_array_count(&rows) <= 1) return true;
    if (!read_rows(file, "elements", "save it as rows of x and y", &rows)) return false;
    if (rows.shape[0] > 3)
        return cli_fail("%s: elements has %" PRId64 " rows; save it as rows of x and y", s->name,
                        rows.shape[0]);
    const int64_t count = s->probe.elements;
    double *positions = cli_alloc(count, 3 * sizeof *positions);
    if (!positions) return false;
    for (int64_t k = 0; k < rows.shape[0] * count; k++)
        positions[3 * (k % count) + k / count] = ((const double *)rows.data)[k];
    s->probe.kind = PENTAD_BEAMFORM_PROBE_CUSTOM;
    s->probe.positions = positions;
    s->states |= STATES_PROBE;
    return true;
}

static bool read_pitch(const must_file *file)
{
    source *s = file->source;
    if (!read_number(file, positive("pitch", "pitch", STATES_PROBE), &s->probe.pitch)) return false;
    if ((s->states | file->hints->overridden) & STATES_PROBE) return true;
    double width = NAN, kerf = NAN;
    if (!read_number(file, positive("width", "pitch", 0), &width) ||
        !read_number(file, not_negative("kerf", "pitch", 0), &kerf))
        return false;
    if (isnan(width + kerf)) return true;
    s->probe.pitch = width + kerf;
    s->states |= STATES_PROBE;
    return true;
}

/* A variable of that name is more likely a phantom's than the probe's. Inf is flat. */
static bool read_radius(const must_file *file)
{
    pentad_array found;
    if (!find_field(file, "radius", true, "keep one", &found)) return false;
    const double radius = found.data ? *(const double *)found.data : 0;
    if (!isfinite(radius) || radius == 0) return true;
    file->source->probe.kind = PENTAD_BEAMFORM_PROBE_CONVEX;
    file->source->probe.radius = radius;
    return true;
}

/* ---- Transmits ---- */

static bool keep_angles(const pentad_array *angles, source *s)
{
    s->transmits.count = pentad_array_count(angles);
    s->transmits.angles = angles->data;
    s->states |= STATES_WAVES;
    for (int64_t t = 0; t < s->transmits.count; t++)
        if (!(fabs(s->transmits.angles[t]) < M_PI / 2))
            return cli_fail("%s: TXangle has %g, but must be radians within a right angle; check "
                            "its unit, or give --angles",
                            s->name, s->transmits.angles[t]);
    return true;
}

static bool read_waves(const must_file *file)
{
    source *s = file->source;
    pentad_array values;
    if (!read_field(file, "TXangle", "give --angles", &values)) return false;
    if (values.data) return keep_angles(&values, s);
    if (!read_rows(file, "TXdelay", "give --angles", &values)) return false;
    if (!values.data) return true;
    s->transmits.kind = PENTAD_BEAMFORM_WAVE_DELAYS;
    s->transmits.count = values.shape[0];
    s->transmits.delays = values.data;
    s->states |= STATES_WAVES | STATES_CLOCK;
    return true;
}

/* One row may serve every transmit. */
static bool read_apodization(const must_file *file)
{
    pentad_beamform_transmits *transmits = &file->source->transmits;
    pentad_array rows;
    if (!read_rows(file, "TXapodization", "give --apodization", &rows)) return false;
    if (!rows.data) return true;
    if (rows.shape[0] == 1) rows.strides[0] = 0;
    if (rows.shape[0] != 1 && rows.shape[0] != transmits->count)
        return cli_fail("%s: TXapodization has %" PRId64 " rows for %" PRId64
                        " transmits; save one row or one for each, or give --apodization",
                        file->source->name, rows.shape[0], transmits->count);
    rows.shape[0] = transmits->count;
    if (!cli_array_as(&rows, PENTAD_FLOAT64, &rows)) return false;
    transmits->apodization = rows.data;
    return true;
}

bool must_open(tree_node root, const source_hints *hints, source *out)
{
    must_file file = {.hints = hints, .source = out};
    tree_node array;
    pentad_array stated;
    out->format = "MUST .mat";
    if (!list_arrays(&file, root, 0, false) || !choose_array(&file, &array) ||
        !read_recording(&file) || !find_field(&file, "Nelements", true, "keep one", &stated))
        return false;

    const int64_t elements = array.layout.rank < 2 ? 1 : array.layout.shape[array.layout.rank - 2];
    const bool fits_probe = !stated.data || *(const double *)stated.data == (double)elements;
    const bool is_sampled =
        hints->overridden & STATES_FS || (out->states & STATES_FS && fits_probe);
    if (hints->wants_images && could_be_images(&array)) {
        if (!is_sampled || hints->holds_images) return array_open_images(array, out);
        if (!(hints->overridden & STATES_FS))
            report_note("took %s for echoes, since the file has fs; if it is images, add "
                        "--beamformed",
                        array.path);
    }
    if (!fits_probe)
        return cli_fail("%s: Nelements is %g, but the echoes have %" PRId64
                        " elements; save them as (sample, element, ...)",
                        out->name, *(const double *)stated.data, elements);

    out->probe.elements = elements;
    const bool has_own_waves = !(hints->overridden & STATES_WAVES);
    if (!read_pitch(&file) || !read_radius(&file) || !read_positions(&file) ||
        (has_own_waves && !read_waves(&file)) || !array_open_echoes(array, hints, out))
        return false;

    /* PRF counts pulses. */
    out->frame_rate /= (double)out->transmits.count;
    return hints->overridden & STATES_APODIZATION || read_apodization(&file);
}
