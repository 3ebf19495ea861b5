/*
 * A galaxy's bulge and halo. Each has Hernquist's (1990) density times exp(-(r / cutoff)^2), and
 * the isotropic velocities that keep it so in the spherical average of the whole galaxy's
 * potential.
 */
#include "nbody/galaxy.h"
#include "nbody/portable_math.h"

enum { LAST = SPHERE_NODES - 1 };

static const double bulge_cutoff_in_lengths = 25;

/* So far in and out, no component has 1e-8 of its mass left. */
static void choose_radii(const pentad_nbody_galaxy *g, galaxy_profile *profile)
{
    double smallest = g->disc_height, largest = 25;
    if (g->bulge_mass > 0) {
        smallest = fmin(smallest, g->bulge_length);
        largest = fmax(largest, 7 * bulge_cutoff_in_lengths * g->bulge_length);
    }
    if (g->halo_mass > 0) {
        smallest = fmin(smallest, fmin(g->halo_length, g->halo_cutoff));
        largest = fmax(largest, 7 * g->halo_cutoff);
    }
    const double innermost = 1e-4 * smallest;
    profile->log_step = portable_log(largest / innermost) / LAST;
    for (int node = 0; node <= LAST; node++)
        profile->radii[node] = innermost * portable_exp(node * profile->log_step);
}

table_place pentad_nbody_place_in_profile(const galaxy_profile *profile, double radius)
{
    const double ratio = fmax(radius / profile->radii[0], 1);
    return place_in_table(portable_log(ratio) / profile->log_step, SPHERE_NODES);
}

static void tabulate_sphere(const galaxy_profile *profile, double mass, double length,
                            double cutoff, galaxy_sphere *sphere)
{
    *sphere = (galaxy_sphere){0};
    if (mass == 0) return;

    double total = 0, inner = 0;
    for (int node = 0; node <= LAST; node++) {
        const double r = profile->radii[node], beyond = r + length;
        sphere->density[node] =
            portable_exp(-r * r / (cutoff * cutoff)) / (r * beyond * beyond * beyond);
        const double outer = 4 * M_PI * r * r * r * sphere->density[node];
        if (node > 0) total += (inner + outer) / 2 * profile->log_step;
        sphere->mass_within[node] = total;
        inner = outer;
    }
    for (int node = 0; node <= LAST; node++) {
        sphere->density[node] *= mass / total;
        sphere->mass_within[node] *= mass / total;
    }
}

/* The disc's mass within a sphere, summed over layers of equal mass. */
static double disc_mass_within(double radius, double height)
{
    enum { LAYERS = 32 };

    const double decay = portable_exp(-2 * radius / height), crossed = (1 - decay) / (1 + decay);
    double sum = 0;
    for (int layer = 0; layer < LAYERS; layer++) {
        const double below = crossed * (layer + 0.5) / LAYERS;
        const double z = height / 2 * portable_log((1 + below) / (1 - below));
        const double reach = sqrt(radius * radius - z * z);
        /* Near the axis, the exact form would cancel. */
        sum += reach < 1e-3 ? reach * reach * (0.5 - reach / 3)
                            : 1 - (1 + reach) * portable_exp(-reach);
    }
    return sum * crossed / LAYERS;
}

/* Of a thin shell of unit mass, whose softened potential is -2 / (far + near). */
static double shell_pull(double radius, double shell, double softening)
{
    const double sum = radius + shell, difference = radius - shell;
    const double far = sqrt(sum * sum + softening * softening);
    const double near = sqrt(difference * difference + softening * softening);
    return 2 * (sum / far + difference / near) / ((far + near) * (far + near));
}

void pentad_nbody_tabulate_profile(const pentad_nbody_galaxy *g, galaxy_profile *p)
{
    choose_radii(g, p);
    tabulate_sphere(p, g->bulge_mass, g->bulge_length, bulge_cutoff_in_lengths * g->bulge_length,
                    &p->bulge);
    tabulate_sphere(p, g->halo_mass, g->halo_length, g->halo_cutoff, &p->halo);
    double in_spheres[SPHERE_NODES], in_disc[SPHERE_NODES];
    for (int node = 0; node <= LAST; node++) {
        in_spheres[node] = p->bulge.mass_within[node] + p->halo.mass_within[node];
        in_disc[node] = disc_mass_within(p->radii[node], g->disc_height);
    }

    /* The potential is summed from the pull, which keeps its small differences near the centre. */
    const double half_step = portable_exp(p->log_step / 2);
    double potential = 0, inner = 0;
    for (int node = 0; node <= LAST; node++) {
        double of_spheres = 0, of_disc = 0;
        for (int shell = 0; shell < LAST; shell++) {
            const double pull =
                shell_pull(p->radii[node], p->radii[shell] * half_step, g->softening);
            of_spheres += pull * (in_spheres[shell + 1] - in_spheres[shell]);
            of_disc += pull * (in_disc[shell + 1] - in_disc[shell]);
        }
        const double outer = (of_spheres + of_disc) * p->radii[node];
        if (node > 0) potential += (inner + outer) / 2 * p->log_step;
        p->sphere_pull[node] = of_spheres;
        p->potential[node] = potential;
        inner = outer;
    }
    p->escape_potential = potential + galaxy_mass(g) / p->radii[LAST];
}

/* The speed that takes a body from one node out to another. */
static double speed_to_climb(const galaxy_profile *profile, int from, int to)
{
    return sqrt(2 * (profile->potential[to] - profile->potential[from]));
}

/*
 * Eddington's inversion, without its derivatives. The phase density is constant between the
 * potentials of neighbouring nodes. Going inwards, each node has one more such band of energy,
 * whose phase density makes up what the outer bands leave of the node's density.
 */
void pentad_nbody_tabulate_orbits(const galaxy_profile *profile, const galaxy_sphere *sphere,
                                  sphere_orbits *orbits)
{
    double phase_density[SPHERE_NODES]; /* Of the band that ends at each node, times 4 pi / 3. */
    for (int node = LAST - 1; node >= 0; node--) {
        double *row = orbits->bound_within[node];
        const double slowest = speed_to_climb(profile, node, node + 1);
        const double new_volume = slowest * slowest * slowest;
        double of_outer_bands = 0, inner_volume = new_volume;
        row[node] = row[node + 1] = 0;
        for (int end = node + 2; end <= LAST; end++) {
            const double speed = speed_to_climb(profile, node, end), volume = speed * speed * speed;
            of_outer_bands += phase_density[end] * (volume - inner_volume);
            row[end] = of_outer_bands;
            inner_volume = volume;
        }
        const double left = fmax(sphere->density[node] - of_outer_bands, 0);
        phase_density[node + 1] = left / new_volume;
        for (int end = node + 1; end <= LAST; end++) row[end] += left;
    }
}

/* Draws from a table of running sums, which is 0 at `first`. */
static table_place draw_place(draws *random, const double *sums, int first)
{
    const double drawn = draw(random) * sums[LAST];
    int low = first, high = LAST;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        *(sums[middle] <= drawn ? &low : &high) = middle;
    }
    return (table_place){low, (drawn - sums[low]) / (sums[high] - sums[low])};
}

void pentad_nbody_draw_sphere_body(const galaxy_profile *profile, const galaxy_sphere *sphere,
                                   const sphere_orbits *orbits, draws *random, double position[3],
                                   double velocity[3])
{
    const table_place at = draw_place(random, sphere->mass_within, 0);
    draw_direction(random, 3, interpolate(profile->radii, at), position);

    /* To choose between the two nodes by chance interpolates their distributions. */
    const int node = at.node + (draw(random) < at.onward);
    const int band = draw_place(random, orbits->bound_within[node], node).node;
    const double slowest = speed_to_climb(profile, node, band);
    const double fastest = speed_to_climb(profile, node, band + 1);
    double speed;
    do speed = slowest + draw(random) * (fastest - slowest);
    while (draw(random) * fastest * fastest > speed * speed);
    draw_direction(random, 3, speed, velocity);
}
