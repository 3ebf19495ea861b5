/* pentad nbody make galaxy, and make merger. */
#include <inttypes.h>
#include <math.h>

#include "nbody/make.h"

static pentad_nbody_galaxy read_galaxy(const option_values *options)
{
    pentad_nbody_galaxy g;
    pentad_nbody_galaxy_init(&g, sizeof g);
    g.disc_mass = option_number(options, "disc-mass");
    g.disc_length = option_number(options, "disc-length");
    g.disc_height = option_number(options, "disc-height");
    g.toomre_q = option_number(options, "toomre-q");
    g.bulge_mass = option_number(options, "bulge-mass");
    g.bulge_length = option_number(options, "bulge-length");
    g.halo_mass = option_number(options, "halo-mass");
    g.halo_length = option_number(options, "halo-length");
    g.halo_cutoff = option_number(options, "halo-cutoff");
    g.softening = option_number(options, "softening");
    return g;
}

static bool read_angles(const option_values *options, const char *name, double radians[2])
{
    const option_list degrees = option_numbers(options, name);
    if (degrees.count != 2)
        return cli_fail_usage("--%s takes two angles, one for each galaxy", name);
    for (int k = 0; k < 2; k++) radians[k] = degrees.values[k] * (M_PI / 180);
    return true;
}

static bool read_encounter(const cli_job *job, pentad_nbody_encounter *e)
{
    pentad_nbody_encounter_init(e, sizeof *e);
    e->mass_ratio = option_number(job->options, "mass-ratio");
    e->pericenter = option_number(job->options, "pericenter");
    e->separation = option_number(job->options, "separation");
    e->eccentricity = make_eccentricity(job, e->eccentricity);
    return read_angles(job->options, "inclinations", e->inclinations) &&
           read_angles(job->options, "nodes", e->nodes);
}

/* Gives the bodies all that a snapshot records but their types, for which `types` is the room. */
static bool label_bodies(const pentad_nbody_galaxy *g, bodies *b, pentad_array *types)
{
    b->ids = cli_alloc(b->count, sizeof *b->ids);
    b->softenings = cli_alloc(b->count, sizeof *b->softenings);
    if (!b->ids || !b->softenings || !cli_array(PENTAD_INT32, 1, &b->count, types)) return false;
    for (int64_t row = 0; row < b->count; row++) {
        b->ids[row] = (uint64_t)row + 1;
        b->softenings[row] = g->softening;
    }
    b->types = types->data;
    b->has_kernel = true;
    b->kernel = PENTAD_NBODY_KERNEL_PLUMMER;
    return true;
}

static double central_pull(double mass, double length, double softening)
{
    return mass > 0 ? mass / ((length + softening) * (length + softening)) : 0;
}

/* A power of two, in which the strongest pull moves a body an eighth of the softening at most. */
static double suitable_step(const pentad_nbody_galaxy *g)
{
    const double pull = central_pull(g->disc_mass, g->disc_length, g->softening) +
                        central_pull(g->bulge_mass, g->bulge_length, g->softening) +
                        central_pull(g->halo_mass, g->halo_length, g->softening);
    return ldexp(1, ilogb(sqrt(g->softening / pull) / 2));
}

static void report_galaxies(const pentad_nbody_galaxy *g, const bodies *b)
{
    body_group groups[BODY_TYPES];
    bodies_group(b, groups);
    report_line("%" PRId64 " in the halo, %" PRId64 " in the disc and %" PRId64 " in the bulge",
                groups[BODY_HALO].count, groups[BODY_DISC].count, groups[BODY_BULGE].count);
    json_t *counts = json_object();
    for (int type = BODY_HALO; type <= BODY_BULGE; type++)
        json_object_set_new(counts, body_type_name(type), json_integer(groups[type].count));
    report_value("components", counts);
    report_value("G", report_number(b->gravity));
    report_value("softening", report_number(g->softening));

    if (g->softening == 0) {
        report_line("without softening no fixed step suits it; run it with --integrator hermite");
        return;
    }
    report_value("dt", report_number(suitable_step(g)));
    report_line("run it with --dt %g, and with --softening %g unless its file records that",
                suitable_step(g), g->softening);
}

bool make_galaxy(const cli_job *job, bodies *b)
{
    const pentad_nbody_galaxy galaxy = read_galaxy(job->options);
    pentad_array types;
    if (!label_bodies(&galaxy, b, &types) ||
        !make_check(pentad_nbody_make_galaxy(job->ctx, make_seed(job), &galaxy, &b->positions,
                                             &b->velocities, &b->masses, &types)))
        return false;
    report_galaxies(&galaxy, b);
    return true;
}

bool make_merger(const cli_job *job, bodies *b)
{
    const pentad_nbody_galaxy galaxy = read_galaxy(job->options);
    pentad_nbody_encounter encounter;
    pentad_array types;
    if (!read_encounter(job, &encounter) || !label_bodies(&galaxy, b, &types) ||
        !make_check(pentad_nbody_make_merger(job->ctx, make_seed(job), &galaxy, &encounter,
                                             &b->positions, &b->velocities, &b->masses, &types)))
        return false;
    report_galaxies(&galaxy, b);
    return true;
}
