/*
 * The demo: two disc galaxies pass close by and throw out tidal tails, as in Toomre and Toomre
 * (1972). Each is one heavy, softened core and a light disc on circular orbits, and every body
 * pulls on every other. G, the pericenter and each galaxy's mass are 1.
 */
#include <inttypes.h>
#include <math.h>

#include "figures/glow.h"
#include "nbody/commands.h"
#include "random.h"

enum { STEPS = 160, COLUMNS = 800, ROWS = 600 };

static const double time_step = 0.0625, softening = 0.2;
static const double disc_mass = 0.03, disc_radius = 0.42;
static const double eccentricity = 0.6, starting_angle = -0.9;
static const double cell_size = 0.0085;

/* The figure's units: those of length and mass, and the unit of time that G then gives. */
static const double kiloparsecs = 15, solar_masses = 2e11, megayears = 61.2;

/* A core at `side` times `centre`, in a nearly exponential disc that tilts about the x axis. */
static void place_galaxy(double (*rows)[BODY_COLUMNS], int64_t count, const double (*random)[2],
                         const double centre[BODY_COLUMNS], double side, double tilt)
{
    rows[0][BODY_M] = 1 - disc_mass;
    for (int64_t k = 1; k < count; k++) {
        const double share = random[k][0], angle = 2 * M_PI * random[k][1];
        const double radius = disc_radius * pow(-log(1 - share), 0.62);
        const double within = 1 - disc_mass + share * disc_mass;
        const double speed =
            radius * sqrt(within / pow(radius * radius + softening * softening, 1.5));
        double *body = rows[k];
        body[BODY_M] = disc_mass / (double)(count - 1);
        body[BODY_X] = radius * cos(angle);
        body[BODY_Y] = radius * sin(angle) * cos(tilt);
        body[BODY_Z] = radius * sin(angle) * sin(tilt);
        body[BODY_VX] = -speed * sin(angle);
        body[BODY_VY] = speed * cos(angle) * cos(tilt);
        body[BODY_VZ] = speed * cos(angle) * sin(tilt);
    }
    for (int64_t k = 0; k < count; k++)
        for (int value = BODY_X; value < BODY_COLUMNS; value++)
            rows[k][value] += side * centre[value];
}

/* The galaxies start at the far end of a Kepler ellipse, and spin the way that they orbit. */
static bool make_encounter(int64_t count, bodies *out)
{
    pentad_array random;
    if (!bodies_alloc(count, 3, out) ||
        !cli_array(PENTAD_FLOAT64, 2, (int64_t[]){count, 2}, &random))
        return false;
    random_fill_uniform(&random, 1, 0, 1);
    const double (*draws)[2] = random.data;

    const double apocentre = (1 + eccentricity) / (1 - eccentricity);
    const double speed = sqrt(2 * (1 - eccentricity) / apocentre);
    const double centre[BODY_COLUMNS] = {[BODY_X] = apocentre * cos(starting_angle),
                                         [BODY_Y] = apocentre * sin(starting_angle),
                                         [BODY_VX] = -speed * sin(starting_angle),
                                         [BODY_VY] = speed * cos(starting_angle)};
    const int64_t half = count / 2;
    place_galaxy(out->rows, half, draws, centre, 0.5, 0.25);
    place_galaxy(out->rows + half, half, draws + half, centre, -0.5, -0.7);
    return true;
}

/* From shares of the stars to solar masses in a square parsec. */
static bool develop(const pentad_array *map, double glow, pentad_array *image)
{
    if (!glow_develop(map, glow, image)) return false;
    const double whole = 2 * disc_mass * solar_masses / pow(1000 * kiloparsecs * cell_size, 2);
    double *cells = image->data;
    for (int k = 0; k < ROWS * COLUMNS; k++) cells[k] *= whole;
    return true;
}

static figure_axis edges_of(const pentad_nbody_grid *view, int axis, const char *label)
{
    return (figure_axis){label, kiloparsecs * view->low[axis], kiloparsecs * view->high[axis],
                         false};
}

static pentad_nbody_grid field_of_view(void)
{
    pentad_nbody_grid grid;
    pentad_nbody_grid_init(&grid, sizeof grid);
    grid.weight = PENTAD_NBODY_WEIGHT_NUMBER;
    for (int axis = 0; axis < 2; axis++) {
        grid.cells[axis] = axis == 0 ? COLUMNS : ROWS;
        grid.high[axis] = (double)grid.cells[axis] * cell_size / 2;
        grid.low[axis] = -grid.high[axis];
    }
    return grid;
}

static bool run_and_map(cli_job *job, pentad_nbody_simulation *simulation,
                        const pentad_nbody_grid *view, pentad_array *map)
{
    return cli_array(PENTAD_FLOAT64, 2, (int64_t[]){ROWS, COLUMNS}, map) && job_start_clock(job) &&
           cli_check(pentad_nbody_simulation_advance(simulation, STEPS), NULL) &&
           job_stop_clock(job) &&
           cli_check(pentad_nbody_simulation_set_grid(simulation, view), NULL) &&
           cli_check(pentad_nbody_simulation_density(simulation, map, NULL), NULL);
}

bool nbody_demo(demo_run *run)
{
    const pentad_backend backend = pentad_context_backend(run->job->ctx);
    const int64_t count = by_backend(backend, 524288, 49152, 512);
    pentad_nbody_options law;
    pentad_nbody_options_init(&law, sizeof law);
    law.softening = softening;
    law.precision = PENTAD_FLOAT32;
    law.method = PENTAD_NBODY_METHOD_FMM;

    bodies b;
    if (!make_encounter(count, &b)) return false;
    const pentad_nbody_stepping stepping =
        nbody_stepping(PENTAD_NBODY_INTEGRATOR_LEAPFROG, time_step);
    pentad_nbody_simulation *simulation = nbody_simulation(run->job->ctx, &b, &law, &stepping);
    const pentad_nbody_grid view = field_of_view();
    pentad_array map, image;
    if (!simulation || !run_and_map(run->job, simulation, &view, &map) ||
        !nbody_fetch_state(simulation, &b, &run->verification) ||
        !develop(&map, 30 / pow((double)count, 0.25), &image))
        return false;

    run->task = cli_format("two galaxies, %" PRId64 " bodies, %d steps", count, STEPS);
    run->caption = cli_format(
        "Two disc galaxies, after passing within %g kpc. Tides have drawn a long tail from each, "
        "and a bridge between them. All %" PRId64 " bodies pull on each other, by %s.",
        kiloparsecs, count,
        backend == PENTAD_BACKEND_REFERENCE ? "direct sums"
                                            : "the fast multipole method in float32");
    run->check = "The last step is taken again with direct float64 sums, for a sample of the "
                 "bodies. The error is the relative one of their accelerations.";
    run->figure = (figure){.title = cli_format("Tidal tails of two galaxies, after %.0f Myr",
                                               STEPS * time_step * megayears),
                           .x = edges_of(&view, 0, "x (kpc)"),
                           .y = edges_of(&view, 1, "y (kpc)"),
                           .image = image,
                           .value = {"stars (solar masses / pc\xc2\xb2)", 0.15, 200, true},
                           .colors = FIGURE_INFERNO};
    return true;
}
