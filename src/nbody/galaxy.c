/* A disc galaxy: its parameters, and how its bodies are shared out and put together. */
#include "nbody/galaxy.h"

#include <math.h>

void pentad_nbody_galaxy_init(pentad_nbody_galaxy *galaxy, size_t size)
{
    static const pentad_nbody_galaxy defaults = {.disc_mass = 1,
                                                 .disc_length = 1,
                                                 .disc_height = 0.2,
                                                 .toomre_q = 1.5,
                                                 .bulge_mass = 0.25,
                                                 .bulge_length = 0.2,
                                                 .halo_mass = 6,
                                                 .halo_length = 6,
                                                 .halo_cutoff = 15,
                                                 .softening = 0.1};
    pentad_export_struct(galaxy, size, &defaults, sizeof defaults);
}

static pentad_status check_sphere_mass(const char *name, double mass, double disc_mass)
{
    const double least = disc_mass / 1e4, most = disc_mass * 1e4;
    if (mass == 0 || (mass >= least && mass <= most)) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s is %g; use 0, or from %g to %g", name, mass,
                       least, most);
}

/* The limits are those of the tables, and hold in proportion to the disc. */
pentad_status pentad_nbody_read_galaxy(const pentad_nbody_galaxy *given, pentad_nbody_galaxy *g)
{
    pentad_nbody_galaxy_init(g, sizeof *g);
    PENTAD_TRY(pentad_copy_options(g, sizeof *g, given));
    const double mass = g->disc_mass, length = g->disc_length;
    PENTAD_TRY(check_between("disc_mass", mass, 1e-20, 1e20));
    PENTAD_TRY(check_between("disc_length", length, 1e-20, 1e20));
    PENTAD_TRY(check_between("disc_height", g->disc_height, length / 100, length));
    PENTAD_TRY(check_between("toomre_q", g->toomre_q, 0, 100));
    PENTAD_TRY(check_sphere_mass("bulge_mass", g->bulge_mass, mass));
    PENTAD_TRY(check_sphere_mass("halo_mass", g->halo_mass, mass));
    PENTAD_TRY(check_between("softening", g->softening, 0, length));
    if (g->bulge_mass > 0)
        PENTAD_TRY(check_between("bulge_length", g->bulge_length, length / 100, 100 * length));
    if (g->halo_mass > 0) {
        PENTAD_TRY(check_between("halo_length", g->halo_length, length / 100, 1000 * length));
        PENTAD_TRY(check_between("halo_cutoff", g->halo_cutoff, length, 1000 * length));
    }
    return PENTAD_OK;
}

typedef struct component {
    pentad_nbody_component type;
    double mass;
    int64_t count;
} component;

enum { HALO, DISC, BULGE, COMPONENTS };

/*
 * By mass, but the halo gets at most half, since it is the stars that people look at. Those all
 * weigh the same, so that neither the bulge nor the disc heats the other.
 */
static void share_bodies(const pentad_nbody_galaxy *g, int64_t count, component parts[COMPONENTS])
{
    const int64_t for_bulge = g->bulge_mass > 0 && count > 2;
    int64_t halo = 0, bulge = 0;
    if (g->halo_mass > 0)
        halo = share_of(count, fmin(g->halo_mass / galaxy_mass(g), 0.5), count - 1 - for_bulge);
    if (g->bulge_mass > 0)
        bulge = share_of(count - halo, g->bulge_mass / (g->disc_mass + g->bulge_mass),
                         count - halo - 1);
    parts[HALO] = (component){PENTAD_NBODY_COMPONENT_HALO, g->halo_mass, halo};
    parts[DISC] = (component){PENTAD_NBODY_COMPONENT_DISC, g->disc_mass, count - halo - bulge};
    parts[BULGE] = (component){PENTAD_NBODY_COMPONENT_BULGE, g->bulge_mass, bulge};
}

/* Takes the mean off `count` vectors, weighted by mass, and multiplies them by `unit`. */
static void centre_and_scale(double *vectors, const double *masses, int64_t count, double unit)
{
    for (int axis = 0; axis < 3; axis++) {
        double moment = 0, mass = 0;
        for (int64_t body = 0; body < count; body++) {
            moment += masses[body] * vectors[3 * body + axis];
            mass += masses[body];
        }
        for (int64_t body = 0; body < count; body++)
            vectors[3 * body + axis] = (vectors[3 * body + axis] - moment / mass) * unit;
    }
}

typedef struct galaxy_tables {
    galaxy_profile profile;
    disc_motion disc;
    sphere_orbits orbits; /* Of one sphere at a time. */
} galaxy_tables;

static pentad_status draw_component(pentad_context *ctx, galaxy_tables *t, const component *part,
                                    draws *random, int64_t first, const made_bodies *out)
{
    const bool is_disc = part->type == PENTAD_NBODY_COMPONENT_DISC;
    const galaxy_sphere *sphere =
        part->type == PENTAD_NBODY_COMPONENT_HALO ? &t->profile.halo : &t->profile.bulge;
    if (!is_disc && part->count > 0) pentad_nbody_tabulate_orbits(&t->profile, sphere, &t->orbits);

    for (int64_t body = first; body < first + part->count; body++) {
        PENTAD_TRY(report_body(ctx, body, out->count));
        double *position = out->positions + 3 * body, *velocity = out->velocities + 3 * body;
        if (is_disc)
            pentad_nbody_draw_disc_body(&t->profile, &t->disc, random, position, velocity);
        else
            pentad_nbody_draw_sphere_body(&t->profile, sphere, &t->orbits, random, position,
                                          velocity);
        out->masses[body] = part->mass / (double)part->count;
        if (out->components) out->components[body] = (int32_t)part->type;
    }
    return PENTAD_OK;
}

pentad_status pentad_nbody_draw_galaxy(pentad_call *call, const pentad_nbody_galaxy *galaxy,
                                       draws *random, int64_t first, int64_t count,
                                       const made_bodies *out)
{
    galaxy_tables *tables = pentad_call_scratch(call, 1, sizeof *tables);
    if (!tables) return call->status;
    const pentad_nbody_galaxy shape =
        galaxy_rescaled(galaxy, galaxy->disc_mass, galaxy->disc_length);
    pentad_nbody_tabulate_profile(&shape, &tables->profile);
    PENTAD_TRY(pentad_nbody_tabulate_disc(&shape, &tables->profile, &tables->disc));
    if (count == 0) return PENTAD_OK;

    component parts[COMPONENTS];
    share_bodies(galaxy, count, parts);
    for (int64_t k = 0, next = first; k < COMPONENTS; next += parts[k++].count)
        PENTAD_TRY(draw_component(call->ctx, tables, &parts[k], random, next, out));

    const double *masses = out->masses + first, length = galaxy->disc_length;
    centre_and_scale(out->positions + 3 * first, masses, count, length);
    centre_and_scale(out->velocities + 3 * first, masses, count, sqrt(galaxy->disc_mass / length));
    return PENTAD_OK;
}

typedef struct lone_galaxy {
    uint64_t seed;
    const pentad_nbody_galaxy *given;
} lone_galaxy;

static pentad_status draw_lone_galaxy(pentad_call *call, const void *parameters,
                                      const made_bodies *out)
{
    const lone_galaxy *lone = parameters;
    pentad_nbody_galaxy galaxy;
    PENTAD_TRY(pentad_nbody_read_galaxy(lone->given, &galaxy));
    return pentad_nbody_draw_galaxy(call, &galaxy, &(draws){.seed = lone->seed}, 0, out->count,
                                    out);
}

pentad_status pentad_nbody_make_galaxy(pentad_context *ctx, uint64_t seed,
                                       const pentad_nbody_galaxy *galaxy,
                                       const pentad_array *positions,
                                       const pentad_array *velocities, const pentad_array *masses,
                                       const pentad_array *components)
{
    static const nbody_model model = {.name = "a galaxy", .fill = draw_lone_galaxy};
    return pentad_nbody_make(ctx, &model, &(lone_galaxy){seed, galaxy}, positions, velocities,
                             masses, components);
}
