#include "nbody/force_law.h"

#include <string.h>

#include "nbody/method.h"
#include "quantity.h"

const option law_options[] = {
    {.name = "G",
     .kind = OPTION_NUMBER,
     .value = "G",
     .help = "the gravitational constant in the file's units, 6.6743e-11 in SI; else the "
             "file's, or 1",
     .limit = OPTION_POSITIVE},
    {.name = "softening",
     .kind = OPTION_TEXT,
     .value = "LENGTH|TYPE=LENGTH,...",
     .help = "Plummer-equivalent, in the unit of the positions, for all bodies or by type, as in "
             "halo=1,disc=0.4; else the file's, or 0",
     .mistaken_as = "eps"},
    {.name = "kernel",
     .kind = OPTION_CHOICE,
     .value = "plummer|spline", /* In the order of pentad_nbody_kernel. */
     .help = "the shape of the softening; spline is Newtonian beyond 2.8 lengths; else the "
             "file's, or plummer"},
    {.name = "preset",
     .kind = OPTION_CHOICE,
     .value = "com4521",
     .help = "the COM4521 model: G 9.8, softening 2, Euler steps of 0.01, and its activity "
             "map; other options override it"},
    {.name = "seed",
     .kind = OPTION_INTEGER,
     .value = "S",
     .help = "for the coordinates that a COM4521 file leaves empty",
     .preset = "0",
     .limit = OPTION_NOT_NEGATIVE},
    {0}};

const option precision_options[] = {
    {.name = "precision",
     .kind = OPTION_CHOICE,
     .value = "f64|f32",
     .help = "of the forces; results are stored as float64 either way",
     .preset = "f64"},
    {0}};

bool nbody_uses_com4521(const cli_job *job)
{
    return option_given(job->options, "preset");
}

/* ---- --softening ---- */

#define NOT_GIVEN (-1.0)

typedef struct softening_choice {
    double of_type[BODY_TYPES];
    double of_the_rest;
} softening_choice;

/* A list of TYPE=LENGTH, and at most one length alone. */
static bool parse_softening(const char *text, softening_choice *out)
{
    const char *rest = text;
    for (const char *item; (item = option_next_field(&rest, ','));) {
        double *length = &out->of_the_rest;
        int type;
        if (strchr(item, '=')) {
            if (!body_type_parse("--softening", option_next_field(&item, '='), &type)) return false;
            length = &out->of_type[type];
        }
        quantity parsed;
        if (*length != NOT_GIVEN || !parse_quantity(item, NULL, &parsed) || parsed.value < 0)
            return cli_fail_usage("--softening is '%s'; use a length of 0 or more, or one for each "
                                  "type, as in halo=1,disc=0.4",
                                  text);
        *length = parsed.value;
    }
    return true;
}

static bool check_types(const softening_choice *choice, const bodies *b)
{
    body_group groups[BODY_TYPES];
    bodies_group(b, groups);
    for (int type = 0; type < BODY_TYPES; type++) {
        const bool is_named = choice->of_type[type] != NOT_GIVEN;
        if (is_named && !b->types)
            return cli_fail("%s: has no types; give --softening one length", b->name);
        if (is_named && groups[type].count == 0)
            report_note("%s has no bodies of %s, which --softening names", b->name,
                        body_type_describe(type));
    }
    for (int type = 0; type < BODY_TYPES && choice->of_the_rest == NOT_GIVEN; type++)
        if (groups[type].count > 0 && choice->of_type[type] == NOT_GIVEN && !b->softenings)
            return cli_fail("%s: has no softening for its bodies of %s; add %d=LENGTH to "
                            "--softening",
                            b->name, body_type_describe(type), type);
    return true;
}

static bool apply_softening(const cli_job *job, bodies *b)
{
    softening_choice choice = {.of_the_rest = NOT_GIVEN};
    for (int type = 0; type < BODY_TYPES; type++) choice.of_type[type] = NOT_GIVEN;
    const char *text = option_text(job->options, "softening");
    if (!text && !nbody_uses_com4521(job)) return true;
    if (!text) choice.of_the_rest = COM4521_SOFTENING;
    if (text && !(parse_softening(text, &choice) && check_types(&choice, b))) return false;

    if (!b->softenings && !bodies_add(b, WITH_SOFTENINGS)) return false;
    for (int64_t row = 0; row < b->count; row++) {
        const double of_type = choice.of_type[body_type(b, row)];
        const double length = of_type != NOT_GIVEN ? of_type : choice.of_the_rest;
        if (length != NOT_GIVEN) b->softenings[row] = length;
    }
    if (bodies_softening(b).most == 0) b->softenings = NULL;
    return true;
}

/* ---- The whole law ---- */

bool nbody_apply_law_options(const cli_job *job, bodies *b)
{
    const option_values *options = job->options;
    if (nbody_uses_com4521(job)) {
        b->gravity = COM4521_GRAVITY;
        b->kernel = PENTAD_NBODY_KERNEL_PLUMMER;
        b->has_kernel = true;
    }
    if (option_given(options, "G")) b->gravity = option_number(options, "G");
    if (option_given(options, "kernel")) {
        b->kernel = (pentad_nbody_kernel)option_choice(options, "kernel");
        b->has_kernel = true;
    }
    return apply_softening(job, b);
}

/* Sets the JSON key NAME_from, and gives the same in words. */
static const char *report_origin(const cli_job *job, const char *name, bool is_in_file)
{
    const char *origin = option_given(job->options, name) ? "option"
                         : nbody_uses_com4521(job)        ? "preset"
                         : is_in_file                     ? "file"
                                                          : "default";
    report_value(cli_format("%s_from", name), json_string(origin));
    return option_given(job->options, name) ? cli_format("%s from --%s", name, name)
                                            : cli_format("%s from the %s", name, origin);
}

void nbody_report_softening(body_range softening)
{
    const bool is_one = softening.least == softening.most;
    report_value("softening", is_one ? report_number(softening.most) : json_null());
    report_value("least_softening", report_number(softening.least));
    report_value("largest_softening", report_number(softening.most));
}

void nbody_report_law(const bodies *b)
{
    const body_range softening = bodies_softening(b);
    report_premise("%s, G = %.12g, %ssoftening %s", bodies_describe(b), b->gravity,
                   b->kernel == PENTAD_NBODY_KERNEL_SPLINE ? "spline " : "",
                   body_range_text(softening));
    report_value("bodies", json_integer(b->count));
    report_value("dimensions", json_integer(b->dimensions));
    report_value("G", report_number(b->gravity));
    nbody_report_softening(softening);
    report_value("kernel", json_string(body_kernel_name(b->kernel)));
}

static void report_origins(const cli_job *job, const bodies *as_read)
{
    const char *gravity = report_origin(job, "G", as_read->gravity > 0);
    const char *lengths = report_origin(job, "softening", as_read->softenings);
    report_premise("%s, %s, %s", gravity, lengths,
                   report_origin(job, "kernel", as_read->has_kernel));
}

bool nbody_choose_law(const cli_job *job, bodies *b, pentad_nbody_options *out)
{
    const bodies as_read = *b;
    if (!nbody_apply_law_options(job, b)) return false;
    pentad_nbody_options_init(out, sizeof *out);
    if (b->gravity == 0) b->gravity = out->gravity;
    if (!b->has_kernel) b->kernel = out->kernel;
    b->has_kernel = true;

    out->precision = option_precision(job->options, "precision");
    out->method = nbody_wanted_method(job);
    out->tolerance = nbody_method_tolerance(job, out->tolerance);
    out->gravity = b->gravity;
    out->kernel = b->kernel;
    const body_range softening = bodies_softening(b);
    if (softening.least == softening.most) {
        out->softening = softening.most;
    } else {
        pentad_array *each = cli_alloc(1, sizeof *each);
        if (!each) return false;
        *each = pentad_vector(b->softenings, PENTAD_FLOAT64, b->count);
        out->softenings = each;
    }
    nbody_report_law(b);
    report_origins(job, &as_read);
    return true;
}
