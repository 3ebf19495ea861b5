/*
 * The parts of a galaxy model. Those that make tables take a galaxy in the disc's units, where
 * G, the disc's mass and its length are 1. All gravity is softened as the galaxy says.
 */
#ifndef PENTAD_NBODY_GALAXY_H
#define PENTAD_NBODY_GALAXY_H

#include "nbody/making.h"

/* A place among `count` nodes: `onward` of the way from `node` to the next. */
typedef struct table_place {
    int node;
    double onward;
} table_place;

/* The place of a real index, which is held within the table. */
static inline table_place place_in_table(double index, int count)
{
    if (!(index > 0)) return (table_place){0, 0};
    if (index >= count - 1) return (table_place){count - 2, 1};
    return (table_place){(int)index, index - (int)index};
}

static inline double interpolate(const double *table, table_place at)
{
    return table[at.node] + at.onward * (table[at.node + 1] - table[at.node]);
}

/* ---- galaxy_spheres.c ---- */

enum { SPHERE_NODES = 512 };

/* The bulge or the halo, at the nodes. */
typedef struct galaxy_sphere {
    double density[SPHERE_NODES], mass_within[SPHERE_NODES];
} galaxy_sphere;

/* The galaxy averaged over directions, at radii that rise by a constant factor. */
typedef struct galaxy_profile {
    double log_step, radii[SPHERE_NODES];
    galaxy_sphere bulge, halo;
    double sphere_pull[SPHERE_NODES]; /* Inwards, of those two. */
    double potential[SPHERE_NODES];   /* Of all three components, above that at the centre. */
    double escape_potential;          /* The same at infinity. */
} galaxy_profile;

void pentad_nbody_tabulate_profile(const pentad_nbody_galaxy *galaxy, galaxy_profile *profile);
table_place pentad_nbody_place_in_profile(const galaxy_profile *profile, double radius);

/* At each node, the density of a sphere's bodies that cannot climb beyond each further node. */
typedef struct sphere_orbits {
    double bound_within[SPHERE_NODES][SPHERE_NODES];
} sphere_orbits;

void pentad_nbody_tabulate_orbits(const galaxy_profile *profile, const galaxy_sphere *sphere,
                                  sphere_orbits *orbits);
void pentad_nbody_draw_sphere_body(const galaxy_profile *profile, const galaxy_sphere *sphere,
                                   const sphere_orbits *orbits, draws *random, double position[3],
                                   double velocity[3]);

/* ---- galaxy_disc_gravity.c ---- */

enum { DISC_RINGS = 128, DISC_LAYERS = 129 };

/* A pull towards the axis and towards the plane, at rising distances from each. */
typedef struct disc_field {
    double radii[DISC_RINGS], heights[DISC_LAYERS];
    double to_axis[DISC_RINGS][DISC_LAYERS], to_plane[DISC_RINGS][DISC_LAYERS];
} disc_field;

/* Sets the pulls to the disc's own, at the distances that `field` has. */
void pentad_nbody_tabulate_disc_gravity(const pentad_nbody_galaxy *galaxy, disc_field *field);

/* ---- galaxy_disc.c ---- */

/* The second moments of the disc's velocities, in the field of the whole galaxy. */
typedef struct disc_motion {
    disc_field field;
    double height;
    double radial_variance[DISC_RINGS], azimuthal_variance[DISC_RINGS];
    double vertical_variance[DISC_RINGS][DISC_LAYERS];
    double azimuthal_mean_square[DISC_RINGS][DISC_LAYERS];
} disc_motion;

/* Refuses a disc that is too hot to be held together. */
pentad_status pentad_nbody_tabulate_disc(const pentad_nbody_galaxy *galaxy,
                                         const galaxy_profile *profile, disc_motion *disc);
void pentad_nbody_draw_disc_body(const galaxy_profile *profile, const disc_motion *disc,
                                 draws *random, double position[3], double velocity[3]);

/* ---- galaxy.c ---- */

/* Checks the caller's galaxy, which may be NULL, and completes it with the defaults. */
pentad_status pentad_nbody_read_galaxy(const pentad_nbody_galaxy *given,
                                       pentad_nbody_galaxy *galaxy);

/* Makes `count` bodies of `out`, from `first` on, a galaxy at rest at the origin. */
pentad_status pentad_nbody_draw_galaxy(pentad_call *call, const pentad_nbody_galaxy *galaxy,
                                       draws *random, int64_t first, int64_t count,
                                       const made_bodies *out);

static inline double galaxy_mass(const pentad_nbody_galaxy *galaxy)
{
    return galaxy->disc_mass + galaxy->bulge_mass + galaxy->halo_mass;
}

/* The galaxy as measured in these units. */
static inline pentad_nbody_galaxy galaxy_rescaled(const pentad_nbody_galaxy *g, double mass,
                                                  double length)
{
    return (pentad_nbody_galaxy){.size = sizeof *g,
                                 .disc_mass = g->disc_mass / mass,
                                 .disc_length = g->disc_length / length,
                                 .disc_height = g->disc_height / length,
                                 .toomre_q = g->toomre_q,
                                 .bulge_mass = g->bulge_mass / mass,
                                 .bulge_length = g->bulge_length / length,
                                 .halo_mass = g->halo_mass / mass,
                                 .halo_length = g->halo_length / length,
                                 .halo_cutoff = g->halo_cutoff / length,
                                 .softening = g->softening / length};
}

/* So much of `count` bodies, and at least one; but no more than `most`, or than none. */
static inline int64_t share_of(int64_t count, double share, int64_t most)
{
    const int64_t rounded = (int64_t)((double)count * share + 0.5);
    return pentad_max(pentad_min(pentad_max(rounded, 1), most), 0);
}

static inline pentad_status check_between(const char *name, double value, double least, double most)
{
    if (value >= least && value <= most) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s is %g; use from %g to %g", name, value, least,
                       most);
}

#endif
