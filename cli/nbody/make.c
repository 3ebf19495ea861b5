/* pentad nbody make. */
#include <inttypes.h>
#include <string.h>

#include "nbody/commands.h"

const option make_options[] = {{.name = "n",
                                .kind = OPTION_INTEGER,
                                .value = "N",
                                .help = "how many bodies",
                                .required = true,
                                .one_dash = true,
                                .limit = OPTION_POSITIVE},
                               {.name = "seed",
                                .kind = OPTION_INTEGER,
                                .value = "S",
                                .help = "a seed gives the same bodies on every machine",
                                .preset = "0",
                                .limit = OPTION_NOT_NEGATIVE},
                               {0}};

const cli_result make_results[] = {
    {"bodies", FORMAT_ARRAY | FORMAT_TABLE, "(n, 7): m x y z vx vy vz"}, {0}};

typedef struct model {
    const char *name, *description;
    int dimensions;
    pentad_status (*make)(pentad_context *ctx, uint64_t seed, const pentad_array *positions,
                          const pentad_array *velocities, const pentad_array *masses);
} model;

static const model models[] = {
    {"plummer", "a Plummer sphere in Henon units", 3, pentad_nbody_make_plummer},
    {"square", "at rest in the unit square", 2, pentad_nbody_make_square},
    {0}};

bool nbody_make(cli_job *job)
{
    const char *name = option_operand(job->options, 0);
    const model *chosen = models;
    while (chosen->name && strcmp(chosen->name, name) != 0) chosen++;
    if (!chosen->name) return cli_fail_usage("there is no model '%s'; use plummer or square", name);

    const int64_t seed = option_integer(job->options, "seed");
    bodies b;
    if (!bodies_alloc(option_integer(job->options, "n"), chosen->dimensions, &b) ||
        !cli_check(chosen->make(job->ctx, (uint64_t)seed, &b.positions, &b.velocities, &b.masses),
                   NULL))
        return false;

    report_line("%s, %s, from seed %" PRId64, bodies_describe(&b), chosen->description, seed);
    report_value("model", json_string(name));
    report_value("bodies", json_integer(b.count));
    report_value("dimensions", json_integer(b.dimensions));
    report_value("seed", json_integer(seed));
    if (job->verify) report_note("made bodies have no reference, so --verify checked nothing");
    return bodies_deliver(job, &b);
}
