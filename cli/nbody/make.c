/* pentad nbody make. */
#include <inttypes.h>
#include <string.h>

#include "nbody/commands.h"
#include "nbody/make.h"

/* Each model takes a run of these rows. */
const option make_options[] = {{.name = "n",
                                .kind = OPTION_INTEGER,
                                .value = "N",
                                .help = "how many bodies, for the models that are drawn at random",
                                .one_dash = true,
                                .limit = OPTION_POSITIVE},
                               {.name = "seed",
                                .kind = OPTION_INTEGER,
                                .value = "S",
                                .help = "a seed gives the same bodies on every machine",
                                .preset = "0",
                                .limit = OPTION_NOT_NEGATIVE},
                               {.name = "disc-mass",
                                .kind = OPTION_NUMBER,
                                .value = "M",
                                .help = "of a galaxy, or of the first in a merger; G is 1",
                                .preset = "1"},
                               {.name = "disc-length",
                                .kind = OPTION_NUMBER,
                                .value = "H",
                                .help = "its density falls as exp(-R/H)",
                                .preset = "1"},
                               {.name = "disc-height",
                                .kind = OPTION_NUMBER,
                                .value = "Z",
                                .help = "and as sech^2(z/Z)",
                                .preset = "0.2"},
                               {.name = "toomre-q",
                                .kind = OPTION_NUMBER,
                                .value = "Q",
                                .help = "the disc's stability at 2.5 lengths",
                                .preset = "1.5"},
                               {.name = "bulge-mass",
                                .kind = OPTION_NUMBER,
                                .value = "M",
                                .help = "0 for no bulge",
                                .preset = "0.25"},
                               {.name = "bulge-length",
                                .kind = OPTION_NUMBER,
                                .value = "A",
                                .help = "of its Hernquist profile",
                                .preset = "0.2"},
                               {.name = "halo-mass",
                                .kind = OPTION_NUMBER,
                                .value = "M",
                                .help = "0 for no halo",
                                .preset = "6"},
                               {.name = "halo-length",
                                .kind = OPTION_NUMBER,
                                .value = "A",
                                .help = "of its Hernquist profile",
                                .preset = "6"},
                               {.name = "halo-cutoff",
                                .kind = OPTION_NUMBER,
                                .value = "C",
                                .help = "that profile is tapered by exp(-(r/C)^2)",
                                .preset = "15"},
                               {.name = "softening",
                                .kind = OPTION_NUMBER,
                                .value = "EPS",
                                .help = "the Plummer length under which a galaxy is in equilibrium",
                                .preset = "0.1"},
                               {.name = "mass-ratio",
                                .kind = OPTION_NUMBER,
                                .value = "RATIO",
                                .help = "of a merger's second galaxy to its first",
                                .preset = "1"},
                               {.name = "pericenter",
                                .kind = OPTION_NUMBER,
                                .value = "D",
                                .help = "of the orbit on which they start",
                                .preset = "3"},
                               {.name = "separation",
                                .kind = OPTION_NUMBER,
                                .value = "D",
                                .help = "of the two at the start",
                                .preset = "24"},
                               {.name = "inclinations",
                                .kind = OPTION_NUMBERS,
                                .value = "A,B",
                                .help = "of each galaxy's spin to the orbit's",
                                .preset = "15,60",
                                .unit = "deg"},
                               {.name = "nodes",
                                .kind = OPTION_NUMBERS,
                                .value = "A,B",
                                .help = "from the pericenter to each disc's ascending node",
                                .preset = "0,0",
                                .unit = "deg"},
                               {.name = "eccentricity",
                                .kind = OPTION_NUMBER,
                                .value = "E",
                                .help = "of the orbit (default: 1 for merger, 0.5 for kepler)"},
                               {0}};

const cli_result make_results[] = {{"bodies", BODY_FORMATS, "(n, 7): m x y z vx vy vz"}, {0}};

/* A field of the library's has underscores where its option has dashes. */
static bool starts_with_field(const char *message, const option *o)
{
    for (const char *letter = o->name; *letter; letter++)
        if (*message++ != (*letter == '-' ? '_' : *letter)) return false;
    return *message == ' ';
}

bool make_check(pentad_status status)
{
    const char *message = pentad_last_error();
    for (const option *o = make_options; status == PENTAD_ERROR_ARGUMENT && o->name; o++)
        if (starts_with_field(message, o))
            return cli_fail_usage("%s%s", option_spelling(o), message + strlen(o->name));
    return cli_check(status, NULL);
}

static bool make_plummer(const cli_job *job, bodies *b)
{
    return cli_check(pentad_nbody_make_plummer(job->ctx, make_seed(job), &b->positions,
                                               &b->velocities, &b->masses),
                     NULL);
}

static bool make_square(const cli_job *job, bodies *b)
{
    return cli_check(pentad_nbody_make_square(job->ctx, make_seed(job), &b->positions,
                                              &b->velocities, &b->masses),
                     NULL);
}

static bool make_problem(const cli_job *job, pentad_nbody_problem problem, const bodies *b)
{
    return cli_check(
        pentad_nbody_make_problem(job->ctx, problem, &b->positions, &b->velocities, &b->masses),
        NULL);
}

static bool make_figure_eight(const cli_job *job, bodies *b)
{
    return make_problem(job, PENTAD_NBODY_PROBLEM_FIGURE_EIGHT, b);
}

static bool make_pythagorean(const cli_job *job, bodies *b)
{
    return make_problem(job, PENTAD_NBODY_PROBLEM_PYTHAGOREAN, b);
}

static bool make_solar_system(const cli_job *job, bodies *b)
{
    b->gravity = PENTAD_NBODY_SOLAR_GRAVITY;
    report_value("G", report_number(b->gravity));
    report_line("run it with --G %.12g, unless its file records that", b->gravity);
    return make_problem(job, PENTAD_NBODY_PROBLEM_OUTER_SOLAR_SYSTEM, b);
}

static bool make_kepler(const cli_job *job, bodies *b)
{
    const double eccentricity = make_eccentricity(job, 0.5);
    report_value("eccentricity", report_number(eccentricity));
    return make_check(pentad_nbody_make_kepler(job->ctx, eccentricity, &b->positions,
                                               &b->velocities, &b->masses));
}

typedef struct model {
    const char *name, *description;
    int count; /* 0 if it is drawn at random, with -n bodies. */
    int dimensions;
    bool (*make)(const cli_job *job, bodies *b);
    const char *first_option, *last_option; /* Of those that it takes; NULL for none. */
} model;

static const model models[] = {
    {"plummer", "a Plummer sphere in Henon units", 0, 3, make_plummer, "n", "seed"},
    {"square", "at rest in the unit square", 0, 2, make_square, "n", "seed"},
    {"galaxy", "a disc galaxy in equilibrium", 0, 3, make_galaxy, "n", "softening"},
    {"merger", "two disc galaxies on their way to meet", 0, 3, make_merger, "n", "eccentricity"},
    {"figure-eight", "the figure eight, of period 6.32591398", 3, 2, make_figure_eight, NULL, NULL},
    {"pythagorean", "the Pythagorean problem", 3, 2, make_pythagorean, NULL, NULL},
    {"kepler", "a binary at pericenter, of period 2 pi", 2, 2, make_kepler, "eccentricity",
     "eccentricity"},
    {"outer-solar-system", "the Sun and Jupiter to Pluto, in AU, days and solar masses", 6, 3,
     make_solar_system, NULL, NULL},
    {0}};

static const model *find_model(const char *name)
{
    const char *names = "";
    for (const model *m = models; m->name; m++) {
        if (strcmp(m->name, name) == 0) return m;
        names = cli_format("%s%s%s", names, m == models ? "" : m[1].name ? ", " : " or ", m->name);
    }
    cli_error(CLI_EXIT_USAGE, "there is no model '%s'; use %s", name, names);
    return NULL;
}

static bool check_options(const cli_job *job, const model *m)
{
    bool is_taken = false;
    for (const option *o = make_options; o->name; o++) {
        if (m->first_option && strcmp(o->name, m->first_option) == 0) is_taken = true;
        if (!is_taken && option_given(job->options, o->name))
            return cli_fail_usage("%s takes no %s", m->name, option_spelling(o));
        if (is_taken && strcmp(o->name, m->last_option) == 0) is_taken = false;
    }
    if (m->count == 0 && !option_given(job->options, "n"))
        return cli_fail_usage("%s needs -n, the number of bodies", m->name);
    return true;
}

bool nbody_make(cli_job *job)
{
    const model *chosen = find_model(option_operand(job->options, 0));
    if (!chosen || !check_options(job, chosen)) return false;

    const bool is_random = chosen->count == 0;
    bodies b;
    if (!bodies_alloc(is_random ? option_integer(job->options, "n") : chosen->count,
                      chosen->dimensions, &b))
        return false;
    report_line("%s, %s%s", bodies_describe(&b), chosen->description,
                is_random ? cli_format(", from seed %" PRIu64, make_seed(job)) : "");
    b.gravity = 1;
    if (!chosen->make(job, &b)) return false;

    report_value("model", json_string(chosen->name));
    report_value("bodies", json_integer(b.count));
    report_value("dimensions", json_integer(b.dimensions));
    if (is_random) report_value("seed", json_integer(option_integer(job->options, "seed")));
    if (job->verify) report_note("made bodies have no reference, so --verify checked nothing");
    bodies_choose_byte_order(job, &b);
    return bodies_deliver(job, &b);
}
