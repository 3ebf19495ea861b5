/*
 * A galaxy's disc, of density exp(-R) sech^2(z / height). Its velocities are normal, with moments
 * that solve the Jeans equations at each radius and height. As in Hernquist (1993), Toomre's Q sets
 * the radial dispersion, and the epicyclic approximation the azimuthal one.
 */
#include "nbody/galaxy.h"
#include "nbody/portable_math.h"

enum { RINGS_PER_E_FOLD = 16, TOOMRE_RING = 96, LAYERS_PER_HEIGHT = 16, TOP = DISC_LAYERS - 1 };

static const double toomre_radius = 2.5;

static void tabulate_field(const pentad_nbody_galaxy *galaxy, const galaxy_profile *profile,
                           disc_field *field)
{
    for (int ring = 0; ring < DISC_RINGS; ring++)
        field->radii[ring] =
            toomre_radius * portable_exp((double)(ring - TOOMRE_RING) / RINGS_PER_E_FOLD);
    for (int layer = 0; layer <= TOP; layer++)
        field->heights[layer] = galaxy->disc_height * layer / LAYERS_PER_HEIGHT;
    pentad_nbody_tabulate_disc_gravity(galaxy, field);

    for (int ring = 0; ring < DISC_RINGS; ring++)
        for (int layer = 0; layer <= TOP; layer++) {
            const double radius = field->radii[ring], z = field->heights[layer];
            const double distance = sqrt(radius * radius + z * z);
            const table_place at = pentad_nbody_place_in_profile(profile, distance);
            const double pull = interpolate(profile->sphere_pull, at);
            field->to_axis[ring][layer] += pull * radius / distance;
            field->to_plane[ring][layer] += pull * z / distance;
        }
}

/* (kappa / 2 Omega)^2 in the plane: 1 for solid rotation, and 1/4 about a point mass. */
static double epicycle_ratio(const disc_field *field, int ring)
{
    const int middle = (int)pentad_min(pentad_max(ring, 1), DISC_RINGS - 2);
    const double growth = field->to_axis[middle + 1][0] / field->to_axis[middle - 1][0];
    return (3 + portable_log(growth) * RINGS_PER_E_FOLD / 2) / 4;
}

/* The radial variance falls as exp(-this): like the density, but without its cusp. */
static double rounded(double radius)
{
    return sqrt(radius * radius + 0.25);
}

/* Toomre's (1964) Q is the radial dispersion times kappa / (3.36 G Sigma). */
static double variance_at_toomre_radius(const disc_field *field, double toomre_q)
{
    const double omega2 = field->to_axis[TOOMRE_RING][0] / toomre_radius;
    const double kappa2 = 4 * omega2 * epicycle_ratio(field, TOOMRE_RING);
    const double product = toomre_q * 3.36 * portable_exp(-toomre_radius) / (2 * M_PI);
    return product * product / kappa2;
}

/* The pressure in each layer bears the weight of those above it. */
static void balance_vertically(const double *pull, double height, double *variances)
{
    double pressure = 0, weight_above = 0;
    for (int layer = TOP; layer >= 0; layer--) {
        const double decay = portable_exp(-2.0 * layer / LAYERS_PER_HEIGHT);
        const double density = decay / ((1 + decay) * (1 + decay)), weight = density * pull[layer];
        pressure += layer == TOP ? weight * height / 2
                                 : (weight + weight_above) / 2 * height / LAYERS_PER_HEIGHT;
        variances[layer] = pressure / density;
        weight_above = weight;
    }
}

pentad_status pentad_nbody_tabulate_disc(const pentad_nbody_galaxy *galaxy,
                                         const galaxy_profile *profile, disc_motion *disc)
{
    const disc_field *field = &disc->field;
    tabulate_field(galaxy, profile, &disc->field);
    disc->height = galaxy->disc_height;

    const double reference = variance_at_toomre_radius(field, galaxy->toomre_q);
    double most_support = 0; /* The share of the pull that pressure bears, in the plane. */
    for (int ring = 0; ring < DISC_RINGS; ring++) {
        const double radius = field->radii[ring];
        const double variance = reference * portable_exp(rounded(toomre_radius) - rounded(radius));
        disc->radial_variance[ring] = variance;
        disc->azimuthal_variance[ring] = variance * epicycle_ratio(field, ring);
        balance_vertically(field->to_plane[ring], disc->height, disc->vertical_variance[ring]);

        /* The asymmetric drift: what the gradient of the radial pressure takes off the rotation. */
        const double drift = variance * (radius + radius * radius / rounded(radius) - 1);
        for (int layer = 0; layer <= TOP; layer++)
            disc->azimuthal_mean_square[ring][layer] =
                fmax(radius * field->to_axis[ring][layer] - drift, 0);
        most_support = fmax(most_support, drift / (radius * field->to_axis[ring][0]));
    }
    if (most_support > 1)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "toomre_q is %g, and this galaxy's gravity cannot hold so hot a disc; "
                           "use at most %g",
                           galaxy->toomre_q,
                           floor(100 * galaxy->toomre_q / sqrt(most_support)) / 100);
    return PENTAD_OK;
}

/* Marsaglia's polar method. */
static double draw_normal(draws *random, double variance)
{
    double point[2], radius2;
    do radius2 = draw_from_ball(random, 2, point);
    while (radius2 == 0);
    return point[0] * sqrt(variance * fmax(-2 * portable_log(radius2), 0) / radius2);
}

/* The logarithm of a uniform number: minus an exponential one. */
static double draw_logarithm(draws *random)
{
    return portable_log(1 - draw(random));
}

static double interpolate_2d(const double table[][DISC_LAYERS], table_place ring, table_place layer)
{
    const double rings[] = {interpolate(table[ring.node], layer),
                            interpolate(table[ring.node + 1], layer)};
    return interpolate(rings, (table_place){0, ring.onward});
}

void pentad_nbody_draw_disc_body(const galaxy_profile *profile, const disc_motion *disc,
                                 draws *random, double position[3], double velocity[3])
{
    /* The sum of two exponential numbers has the density R exp(-R). */
    double radius, below;
    do {
        radius = -draw_logarithm(random);
        radius -= draw_logarithm(random);
        below = draw(random);
    } while (radius <= 0 || radius > disc->field.radii[DISC_RINGS - 1] || below == 0);
    const double z = disc->height / 2 * portable_log(below / (1 - below));

    const table_place ring = place_in_table(
        TOOMRE_RING + RINGS_PER_E_FOLD * portable_log(radius / toomre_radius), DISC_RINGS);
    const table_place layer =
        place_in_table(LAYERS_PER_HEIGHT * fabs(z) / disc->height, DISC_LAYERS);
    const double radial_variance = interpolate(disc->radial_variance, ring);
    const double vertical_variance = interpolate_2d(disc->vertical_variance, ring, layer);

    /* Where epicycles would take more than the mean square, the Jeans equation has the last word.
     */
    const double mean_square = interpolate_2d(disc->azimuthal_mean_square, ring, layer);
    const double azimuthal_variance =
        fmin(interpolate(disc->azimuthal_variance, ring), mean_square);

    const table_place shell = pentad_nbody_place_in_profile(profile, sqrt(radius * radius + z * z));
    const double depth = profile->escape_potential - interpolate(profile->potential, shell);
    double outwards, round, up;
    do {
        outwards = draw_normal(random, radial_variance);
        round = draw_normal(random, azimuthal_variance) + sqrt(mean_square - azimuthal_variance);
        up = draw_normal(random, vertical_variance);
    } while (outwards * outwards + round * round + up * up >= 2 * depth);

    double along[2];
    draw_direction(random, 2, 1, along);
    position[0] = radius * along[0];
    position[1] = radius * along[1];
    position[2] = z;
    velocity[0] = outwards;
    velocity[1] = round;
    velocity[2] = up;
    portable_rotate(velocity, along[1], along[0]);
}
