/* Two galaxies on their way to meet. */
#include "nbody/galaxy.h"
#include "nbody/portable_math.h"

#define DEGREE (M_PI / 180)

void pentad_nbody_encounter_init(pentad_nbody_encounter *encounter, size_t size)
{
    static const pentad_nbody_encounter defaults = {.mass_ratio = 1,
                                                    .pericenter = 3,
                                                    .eccentricity = 1,
                                                    .separation = 24,
                                                    .inclinations = {15 * DEGREE, 60 * DEGREE}};
    pentad_export_struct(encounter, size, &defaults, sizeof defaults);
}

static pentad_status check_angles(const char *name, const double angles[2])
{
    for (int k = 0; k < 2; k++)
        if (!(fabs(angles[k]) <= 2 * M_PI))
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "%s has %g degrees; use at most a turn either way", name,
                               angles[k] / DEGREE);
    return PENTAD_OK;
}

static pentad_status read_encounter(const pentad_nbody_encounter *given, pentad_nbody_encounter *e)
{
    pentad_nbody_encounter_init(e, sizeof *e);
    PENTAD_TRY(pentad_copy_options(e, sizeof *e, given));
    PENTAD_TRY(check_between("mass_ratio", e->mass_ratio, 0.01, 1));
    PENTAD_TRY(check_between("pericenter", e->pericenter, 1e-25, 1e25));
    PENTAD_TRY(check_between("eccentricity", e->eccentricity, 0, 1000));
    PENTAD_TRY(check_between("separation", e->separation, 1e-25, 1e25));
    if (e->separation < e->pericenter)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "separation is %g; use at least the pericenter, %g", e->separation,
                           e->pericenter);

    /* The slack admits an apocentre that was typed to six digits. */
    const double apocentre = e->eccentricity < 1
                                 ? e->pericenter * (1 + e->eccentricity) / (1 - e->eccentricity)
                                 : INFINITY;
    if (e->separation > apocentre * (1 + 1e-5))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "separation is %g; use at most the orbit's apocentre, %g", e->separation,
                           apocentre);
    PENTAD_TRY(check_angles("inclinations", e->inclinations));
    return check_angles("nodes", e->nodes);
}

typedef struct relative_orbit {
    double position[3], velocity[3];
} relative_orbit;

/* The second galaxy as the first sees it, before a pericenter on the x axis. */
static relative_orbit start_of_orbit(const pentad_nbody_encounter *e, double mass)
{
    const double semi_latus = e->pericenter * (1 + e->eccentricity),
                 speed = sqrt(mass / semi_latus);
    double cosine = 1;
    if (e->eccentricity > 0)
        cosine = fmax(fmin((semi_latus / e->separation - 1) / e->eccentricity, 1), -1);
    const double sine = -sqrt(1 - cosine * cosine);
    return (relative_orbit){{e->separation * cosine, e->separation * sine},
                            {-speed * sine, speed * (e->eccentricity + cosine)}};
}

/* Turns vectors by `angle`, from one axis towards the next. */
static void turn(double *vectors, int64_t count, int axis, double angle)
{
    double sine, cosine;
    portable_sin_cos(angle, &sine, &cosine);
    for (int64_t body = 0; body < count; body++)
        portable_rotate(vectors + 3 * body + axis, sine, cosine);
}

/* Tilts a galaxy's positions or velocities, and adds its `share` of the relative ones. */
static void place(double *vectors, int64_t count, double inclination, double node, double share,
                  const double relative[3])
{
    turn(vectors, count, 1, inclination);
    turn(vectors, count, 0, node);
    for (int64_t k = 0; k < 3 * count; k++) vectors[k] += share * relative[k % 3];
}

typedef struct merger {
    uint64_t seed;
    const pentad_nbody_galaxy *galaxy;
    const pentad_nbody_encounter *encounter;
} merger;

static pentad_status draw_merger(pentad_call *call, const void *parameters, const made_bodies *out)
{
    const merger *given = parameters;
    pentad_nbody_galaxy galaxies[2];
    pentad_nbody_encounter e;
    PENTAD_TRY(pentad_nbody_read_galaxy(given->galaxy, &galaxies[0]));
    PENTAD_TRY(read_encounter(given->encounter, &e));
    galaxies[1] = galaxy_rescaled(&galaxies[0], 1 / e.mass_ratio, 1 / sqrt(e.mass_ratio));
    galaxies[1].softening = galaxies[0].softening;

    const double second_share = e.mass_ratio / (1 + e.mass_ratio);
    const double shares[] = {-second_share, 1 - second_share};
    const int64_t second_count = share_of(out->count, second_share, out->count - 1);
    const int64_t firsts[] = {0, out->count - second_count, out->count};
    const relative_orbit orbit = start_of_orbit(&e, galaxy_mass(&galaxies[0]) * (1 + e.mass_ratio));

    draws random = {.seed = given->seed};
    for (int k = 0; k < 2; k++) {
        const int64_t first = firsts[k], count = firsts[k + 1] - first;
        PENTAD_TRY(pentad_nbody_draw_galaxy(call, &galaxies[k], &random, first, count, out));
        if (count == 0) continue;
        place(out->positions + 3 * first, count, e.inclinations[k], e.nodes[k], shares[k],
              orbit.position);
        place(out->velocities + 3 * first, count, e.inclinations[k], e.nodes[k], shares[k],
              orbit.velocity);
    }
    return PENTAD_OK;
}

pentad_status pentad_nbody_make_merger(pentad_context *ctx, uint64_t seed,
                                       const pentad_nbody_galaxy *galaxy,
                                       const pentad_nbody_encounter *encounter,
                                       const pentad_array *positions,
                                       const pentad_array *velocities, const pentad_array *masses,
                                       const pentad_array *components)
{
    static const nbody_model model = {.name = "a merger", .fill = draw_merger};
    return pentad_nbody_make(ctx, &model, &(merger){seed, galaxy, encounter}, positions, velocities,
                             masses, components);
}
