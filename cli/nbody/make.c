/* pentad nbody make. */
#include <inttypes.h>
#include <string.h>

#include "nbody/commands.h"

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
                               {.name = "eccentricity",
                                .kind = OPTION_NUMBER,
                                .value = "E",
                                .help = "of the orbit (default: 0.5 for kepler)",
                                .limit = OPTION_NOT_NEGATIVE},
                               {0}};

const cli_result make_results[] = {{"bodies", BODY_FORMATS, "(n, 7): m x y z vx vy vz"}, {0}};

static uint64_t seed_of(const cli_job *job)
{
    return (uint64_t)option_integer(job->options, "seed");
}

static double number_or(const cli_job *job, const char *name, double otherwise)
{
    return option_given(job->options, name) ? option_number(job->options, name) : otherwise;
}

static bool make_plummer(const cli_job *job, bodies *b)
{
    return cli_check(pentad_nbody_make_plummer(job->ctx, seed_of(job), &b->positions,
                                               &b->velocities, &b->masses),
                     NULL);
}

static bool make_square(const cli_job *job, bodies *b)
{
    return cli_check(
        pentad_nbody_make_square(job->ctx, seed_of(job), &b->positions, &b->velocities, &b->masses),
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
    return make_problem(job, PENTAD_NBODY_FIGURE_EIGHT, b);
}

static bool make_pythagorean(const cli_job *job, bodies *b)
{
    return make_problem(job, PENTAD_NBODY_PYTHAGOREAN, b);
}

static bool make_solar_system(const cli_job *job, bodies *b)
{
    b->gravity = PENTAD_NBODY_SOLAR_GRAVITY;
    report_note("a file that cannot record G needs --G %.12g", b->gravity);
    return make_problem(job, PENTAD_NBODY_OUTER_SOLAR_SYSTEM, b);
}

static bool make_kepler(const cli_job *job, bodies *b)
{
    const double eccentricity = number_or(job, "eccentricity", 0.5);
    report_value("eccentricity", report_number(eccentricity));
    return cli_check(
        pentad_nbody_make_kepler(job->ctx, eccentricity, &b->positions, &b->velocities, &b->masses),
        NULL);
}

typedef struct model {
    const char *name, *description;
    int count; /* 0 if it is drawn at random, with -n bodies. */
    int dimensions;
    bool (*make)(const cli_job *job, bodies *b);
} model;

static const model models[] = {
    {"plummer", "a Plummer sphere in Henon units", 0, 3, make_plummer},
    {"square", "at rest in the unit square", 0, 2, make_square},
    {"figure-eight", "the figure eight, of period 6.32591398", 3, 2, make_figure_eight},
    {"pythagorean", "the Pythagorean problem", 3, 2, make_pythagorean},
    {"kepler", "a binary at pericentre, of period 2 pi", 2, 2, make_kepler},
    {"outer-solar-system", "the Sun and Jupiter to Pluto, in AU, days and solar masses", 6, 3,
     make_solar_system},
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

bool nbody_make(cli_job *job)
{
    const model *chosen = find_model(option_operand(job->options, 0));
    if (!chosen) return false;
    const bool is_random = chosen->count == 0;
    if (is_random != option_given(job->options, "n"))
        return cli_fail_usage(is_random ? "%s needs -n, the number of bodies" : "%s takes no -n",
                              chosen->name);

    bodies b;
    if (!bodies_alloc(is_random ? option_integer(job->options, "n") : chosen->count,
                      chosen->dimensions, &b))
        return false;
    report_line("%s, %s%s", bodies_describe(&b), chosen->description,
                is_random ? cli_format(", from seed %" PRIu64, seed_of(job)) : "");
    if (!chosen->make(job, &b)) return false;

    report_value("model", json_string(chosen->name));
    report_value("bodies", json_integer(b.count));
    report_value("dimensions", json_integer(b.dimensions));
    if (is_random) report_value("seed", json_integer(option_integer(job->options, "seed")));
    if (job->verify) report_note("made bodies have no reference, so --verify checked nothing");
    bodies_choose_byte_order(job, &b);
    return bodies_deliver(job, &b);
}
