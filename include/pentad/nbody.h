/**
 * Newtonian gravity between point masses: forces, and simulations that follow them in time.
 *
 *     a_i   =  G sum over j != i of m_j (r_j - r_i) / (|r_j - r_i|^2 + softening^2)^(3/2)
 *     phi_i = -G sum over j != i of m_j / (|r_j - r_i|^2 + softening^2)^(1/2)
 *
 * That is Plummer's softening; pentad_nbody_kernel has another. A body of mass 0 is a tracer.
 *
 * Any consistent units will do. Positions, velocities and accelerations are (count, dimensions)
 * arrays; masses and potentials are (count). Inputs have any real type, and outputs are float32 or
 * float64. Bodies in a plane obey the same law as bodies in space. Messages count bodies from 0.
 *
 * A mass is 0, or from 1e-100 to 1e60, and no coordinate or velocity exceeds 1e60 in size. These
 * give PENTAD_ERROR_DATA: a value outside those limits, a NaN, a body at the very position of a
 * massive one when there is no softening, and a result too large for a float32 output. Bodies
 * closer than 1e-80, softening included, give either that error or a result within the bounds.
 *
 * On one machine and back end, results repeat bit for bit with any number of threads.
 *
 * On several ranks (see ranks.h), each passes all the bodies and gets all the results, with the
 * same bits as the others. They share the direct sums, and need one back end and one model of GPU.
 * Another number of ranks rounds otherwise, within the bounds. Collective are the calls that make a
 * plan or a simulation, _forces(), _field(), and a simulation's _advance(), _advance_to(),
 * _state(), _potentials(), _energy(), _density() and _verify(). Any one rank can save a checkpoint,
 * which loads on any number. The multipole method, Hermite and adaptive steps are refused.
 */
#ifndef PENTAD_NBODY_H
#define PENTAD_NBODY_H

#include <pentad/core.h>

/* ---- Forces ---- */

typedef struct pentad_nbody pentad_nbody;

/** Under either, the potential at a body's centre is -G m / softening. */
typedef enum pentad_nbody_kernel {
    PENTAD_NBODY_KERNEL_PLUMMER = 0,
    /** GADGET's cubic spline: Newton's law from 2.8 softenings on. */
    PENTAD_NBODY_KERNEL_SPLINE = 1
} pentad_nbody_kernel;

/** How the forces on the bodies are summed. The reference back end always sums directly. */
typedef enum pentad_nbody_method {
    PENTAD_NBODY_METHOD_DIRECT = 0, /**< Every pair, to rounding. The time goes as count^2. */

    /**
     * The fast multipole method, whose time goes as the count. The relative L2 error of the
     * accelerations is within the tolerance, and so is that of the potentials; 99 bodies in 100 are
     * within ten times it of their own acceleration, unless that is mere rounding. This rests on
     * estimates, which each evaluation checks on a sample against direct sums. On a GPU it waits.
     * Momentum is conserved only to the tolerance. Hermite and adaptive steps refuse it.
     */
    PENTAD_NBODY_METHOD_FMM = 1,

    /**
     * The one that should be faster for the bodies: a simulation chooses when it is made, and a
     * plan at each evaluation. Hermite and adaptive steps sum directly.
     */
    PENTAD_NBODY_METHOD_AUTO = 2
} pentad_nbody_method;

/** Fill with pentad_nbody_options_init(), then change the fields you need. */
typedef struct pentad_nbody_options {
    size_t size;
    double gravity;   /**< The constant G, from 1e-60 to 1e60. Default: 1. */
    double softening; /**< Plummer-equivalent, in the positions' unit, to 1e60. Default: 0. */

    /** Or (count), one for each body, with `softening` 0. A pair takes the larger. Copied. */
    const pentad_array *softenings;
    pentad_nbody_kernel kernel; /**< Default: Plummer. */

    /**
     * PENTAD_FLOAT64, the default, or PENTAD_FLOAT32, which first rounds positions and masses to
     * 24 significant bits. Their exponents are kept, so float32 limits no choice of units.
     */
    pentad_type precision;

    double tolerance;           /**< From 1e-6 to 0.1. Direct sums ignore it. Default: 1e-3. */
    pentad_nbody_method method; /**< Default: direct. */

    /** What the `auto` back end should expect. Neither limits what the plan accepts. */
    pentad_memory expected_memory; /**< Where the arrays will be. Default: the host. */
    int64_t expected_calls;        /**< Evaluations, or steps, in all. Default: 1. */
} pentad_nbody_options;

PENTAD_API void pentad_nbody_options_init(pentad_nbody_options *options, size_t size);

/**
 * Prepares to sum the gravity of `count` bodies, at most 2^30, in 2 or 3 `dimensions`.
 *
 * `options` is copied and may be NULL. `ctx` outlives the plan, and one thread uses a plan at a
 * time. Work space is linear in `count`. On failure `*out` is NULL.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY or PENTAD_ERROR_DEVICE.
 */
PENTAD_API pentad_status pentad_nbody_create(pentad_context *ctx, int64_t count, int dimensions,
                                             const pentad_nbody_options *options,
                                             pentad_nbody **out);

/** Frees the plan and its work space. NULL is allowed. */
PENTAD_API void pentad_nbody_destroy(pentad_nbody *plan);

/** What a plan or a simulation has settled. No field is `auto`. */
typedef struct pentad_nbody_info {
    size_t size;
    pentad_backend backend;
    pentad_type precision; /**< Of the forces: float32 or float64. */
    int64_t count;
    int32_t dimensions;
    pentad_nbody_kernel kernel;
    double gravity;
    double least_softening, largest_softening; /**< Equal if one serves all bodies. */

    double tolerance; /**< 0 for direct sums. */

    /** Of the latest pentad_nbody_forces(). Before the first, that for bodies without tracers. */
    pentad_nbody_method method;
    int32_t reserved; /**< Zero. */
} pentad_nbody_info;

/** `size` is sizeof *info. */
PENTAD_API pentad_status pentad_nbody_describe(const pentad_nbody *plan, pentad_nbody_info *info,
                                               size_t size);

/**
 * Gives each body's acceleration and, unless `potentials` is NULL, its potential.
 *
 * Summed directly, each is within 1e-14 (float64) or 2e-6 (float32) of the sum of its terms'
 * magnitudes, before it is rounded to the output's type; float32 keeps fewer digits below 1e-38.
 * Where softening leaves that sum below 1e-230, an acceleration is only promised to within 1e-230.
 *
 * Where most bodies are tracers, the time of direct sums goes as all bodies times the massive ones.
 * To count them a GPU waits: from 65,536 bodies on, or if they may decide the method.
 *
 * Outputs must not overlap inputs. A long call reports its progress and can be cancelled. If all
 * outputs are on the device, PENTAD_ERROR_DATA may surface only at the next wait.
 */
PENTAD_API pentad_status pentad_nbody_forces(pentad_nbody *plan, const pentad_array *positions,
                                             const pentad_array *masses,
                                             const pentad_array *accelerations,
                                             const pentad_array *potentials);

/**
 * Checks a result of pentad_nbody_forces() against compensated float64 sums: every body up to
 * 4,096, and beyond that a sample of at least 256.
 *
 * A body's error is |a - exact| over the sum of its terms' magnitudes, or the same for its
 * potential if that is worse. A result held in float32 is judged by the float32 bound.
 *
 * Where the plan may sum such masses by the multipole method, the error is sqrt(sum |a - exact|^2 /
 * sum |exact|^2), or the same for the potentials if that is worse, and the bound is the tolerance.
 * The sums take the 64 bodies that are pulled hardest, and estimate the rest from the sample, which
 * has at least 1,024 of up to 2^20 bodies. The worst body is the one farthest from exact.
 */
PENTAD_API pentad_status pentad_nbody_forces_verify(
    pentad_nbody *plan, const pentad_array *positions, const pentad_array *masses,
    const pentad_array *accelerations, const pentad_array *potentials, pentad_verification *report);

/**
 * Gives the acceleration and, unless `potentials` is NULL, the potential that the bodies make at
 * `points`, which are (points, dimensions), at most 2^30. A point has no softening of its own. The
 * sums are direct, whatever the method. The rest is as in pentad_nbody_forces(), with a row of the
 * outputs for each point.
 */
PENTAD_API pentad_status pentad_nbody_field(pentad_nbody *plan, const pentad_array *positions,
                                            const pentad_array *masses, const pentad_array *points,
                                            const pentad_array *accelerations,
                                            const pentad_array *potentials);

/** As pentad_nbody_forces_verify() of direct sums, for the points. */
PENTAD_API pentad_status pentad_nbody_field_verify(
    pentad_nbody *plan, const pentad_array *positions, const pentad_array *masses,
    const pentad_array *points, const pentad_array *accelerations, const pentad_array *potentials,
    pentad_verification *report);

/* ---- Measures of a set of bodies, taken on the host ---- */

/**
 * Gives the kinetic energy, the sum of m v^2 / 2, and the potential energy, the sum of m phi / 2,
 * from potentials that pentad_nbody_forces() gave. An energy that would not be finite gives
 * PENTAD_ERROR_DATA.
 */
PENTAD_API pentad_status pentad_nbody_energy(pentad_context *ctx, const pentad_array *velocities,
                                             const pentad_array *masses,
                                             const pentad_array *potentials, double *kinetic,
                                             double *potential);

/** Sums over the bodies. In a plane, z is 0. Without any mass, all are 0. */
typedef struct pentad_nbody_totals {
    size_t size;
    double mass;
    double center_of_mass[3];
    double momentum[3];
    double angular_momentum[3];     /**< About the origin. */
    double kinetic_energy;          /**< As pentad_nbody_energy() gives it. */
    double internal_kinetic_energy; /**< In the frame of the centre of mass. */
} pentad_nbody_totals;

/** `size` is sizeof *totals. */
PENTAD_API pentad_status pentad_nbody_measure(pentad_context *ctx, const pentad_array *positions,
                                              const pentad_array *velocities,
                                              const pentad_array *masses,
                                              pentad_nbody_totals *totals, size_t size);

/**
 * Gives, for each of `count` fractions above 0 and at most 1, the least radius about `center` that
 * holds so much of the mass. Without any mass, each is 0.
 */
PENTAD_API pentad_status pentad_nbody_lagrangian_radii(
    pentad_context *ctx, const pentad_array *positions, const pentad_array *masses,
    const double center[3], const double *fractions, int64_t count, double *radii);

/* ---- Simulations ---- */

/**
 * Bodies that move. Their state is float64 in any precision, and stays on the back end.
 *
 * The steps depend only on the bodies and the options. The state at a time between two steps is
 * reached by a shorter one, which the later steps ignore. So neither the times at which a run is
 * looked at, nor saving and loading it, change its bits.
 */
typedef struct pentad_nbody_simulation pentad_nbody_simulation;

typedef enum pentad_nbody_integrator {
    PENTAD_NBODY_INTEGRATOR_LEAPFROG = 0, /**< Kick, drift, kick: second order and symplectic. */
    PENTAD_NBODY_INTEGRATOR_EULER = 1,    /**< x += dt v and v += dt a, both from the old state. */
    PENTAD_NBODY_INTEGRATOR_SYMPLECTIC_EULER = 2, /**< v += dt a, then x += dt v with the new v. */

    /**
     * Fourth order. Each body has its own step, a power of two times the longest, and a step of the
     * simulation moves the block of bodies that are due. In float32 its positions keep 48 bits, and
     * it turns to float64 if the bodies' masses and distances span too much.
     */
    PENTAD_NBODY_INTEGRATOR_HERMITE = 3,

    /**
     * Gauss-Radau steps of order 15, whose error stays near rounding: for a few bodies. It runs on
     * the host, as the `cpu` back end if `cuda` was asked for, and in float64.
     */
    PENTAD_NBODY_INTEGRATOR_ADAPTIVE = 4
} pentad_nbody_integrator;

/** Fill with pentad_nbody_stepping_init(), then change the fields you need. */
typedef struct pentad_nbody_stepping {
    size_t size;
    pentad_nbody_integrator integrator; /**< Default: leapfrog. */
    int32_t reserved;                   /**< Zero. */

    /**
     * The first three integrators' step, which they need. For the others it limits the steps, and
     * the default, 0, leaves that to them. A negative one runs backwards.
     */
    double time_step;

    double eta;            /**< Hermite's steps go as its root: 1e-8 to 1. Default: 0.01. */
    double step_tolerance; /**< Adaptive ones as its 7th root: 1e-20 to 1e10. Default: 1e-9. */
    double start_time;     /**< Default: 0. */
} pentad_nbody_stepping;

PENTAD_API void pentad_nbody_stepping_init(pentad_nbody_stepping *stepping, size_t size);

/**
 * Copies the bodies and computes their first accelerations.
 *
 * `stepping` and `options` are copied, and `options` may be NULL. Set its `expected_calls` to the
 * number of steps, so that `auto` knows the size of the job; any array on the device has it choose
 * the GPU. `ctx` outlives the simulation. On failure `*out` is NULL.
 */
PENTAD_API pentad_status pentad_nbody_simulation_create(
    pentad_context *ctx, const pentad_array *positions, const pentad_array *velocities,
    const pentad_array *masses, const pentad_nbody_stepping *stepping,
    const pentad_nbody_options *options, pentad_nbody_simulation **out);

/** NULL is allowed. */
PENTAD_API void pentad_nbody_simulation_destroy(pentad_nbody_simulation *simulation);

/**
 * Takes `steps` more steps and waits for them. A present state between two steps counts as the
 * later.
 *
 * A cancelled simulation is whole, at the end of some step, and may be saved or go on. A fixed
 * step that is cancelled midway, or runs out of memory, is undone, and nothing can then be verified
 * until the next. A Hermite block, and the start after a turn, run to their end. Any other failure,
 * such as a collision or a NaN, names the step and the body. The simulation then cannot go on: it
 * still tells its time and counts, and other calls may refuse it.
 */
PENTAD_API pentad_status pentad_nbody_simulation_advance(pentad_nbody_simulation *simulation,
                                                         int64_t steps);

/**
 * The same, to exactly `time`. If that lies behind it, the simulation turns round: it starts afresh
 * from its present state in the other direction.
 */
PENTAD_API pentad_status pentad_nbody_simulation_advance_to(pentad_nbody_simulation *simulation,
                                                            double time);

/** As pentad_nbody_describe(). */
PENTAD_API pentad_status pentad_nbody_simulation_describe(const pentad_nbody_simulation *simulation,
                                                          pentad_nbody_info *info, size_t size);

/**
 * The stepping in use, with any longest step that Hermite chose. After a turn, `start_time` is the
 * time of the turn. `size` is sizeof *stepping.
 */
PENTAD_API pentad_status pentad_nbody_simulation_stepping(const pentad_nbody_simulation *simulation,
                                                          pentad_nbody_stepping *stepping,
                                                          size_t size);

PENTAD_API double pentad_nbody_simulation_time(const pentad_nbody_simulation *simulation);

/** The steps that lead to the present state, of which the last may be a shorter one. */
PENTAD_API int64_t pentad_nbody_simulation_steps(const pentad_nbody_simulation *simulation);

/** The bodies that those steps moved, summed: each took one sum over all massive bodies. */
PENTAD_API int64_t pentad_nbody_simulation_body_steps(const pentad_nbody_simulation *simulation);

/** Copies out the present state, for about one evaluation between steps. Either may be NULL. */
PENTAD_API pentad_status pentad_nbody_simulation_state(pentad_nbody_simulation *simulation,
                                                       const pentad_array *positions,
                                                       const pentad_array *velocities);

/** Copies out what does not change: (count) each, and either may be NULL. */
PENTAD_API pentad_status pentad_nbody_simulation_bodies(pentad_nbody_simulation *simulation,
                                                        const pentad_array *masses,
                                                        const pentad_array *softenings);

/** The present potentials, (count), of the force in use. They cost one evaluation. */
PENTAD_API pentad_status pentad_nbody_simulation_potentials(pentad_nbody_simulation *simulation,
                                                            const pentad_array *potentials);

/** pentad_nbody_energy() of the present state and those potentials, at the same cost. */
PENTAD_API pentad_status pentad_nbody_simulation_energy(pentad_nbody_simulation *simulation,
                                                        double *kinetic, double *potential);

/**
 * Checks a copy of the present state, in float64 arrays, by retaking the last step with the
 * reference's forces, for the bodies that pentad_nbody_forces_verify() would choose. Chaos rules
 * out comparing whole runs. Where there is no last step, at the start and after loading a whole
 * fixed one, it checks only that the copy is the state.
 *
 * A body's error is the error in acceleration that would explain its position and velocity, beyond
 * their own rounding. Its measure and bound are those of the forces. Hermite's last step is that of
 * all bodies from their own times, whose forces it trusts. An adaptive step is retaken for every
 * body by extrapolation, and its bound is `step_tolerance`, or 1e-12 if that is larger.
 */
PENTAD_API pentad_status pentad_nbody_simulation_verify(pentad_nbody_simulation *simulation,
                                                        const pentad_array *positions,
                                                        const pentad_array *velocities,
                                                        pentad_verification *report);

/* ---- Checkpoints ---- */

/**
 * A checkpoint is a whole simulation as bytes, with a version and a checksum. Every later release
 * opens it, on any machine. It can carry an attachment: any bytes of the caller's own, which may be
 * NULL if there are none.
 *
 * `*size` receives the checkpoint's size. If `bytes` is NULL, that is all; otherwise it is host
 * memory of `capacity` bytes, and too few of them are PENTAD_ERROR_ARGUMENT.
 */
PENTAD_API pentad_status pentad_nbody_simulation_save(pentad_nbody_simulation *simulation,
                                                      const void *attachment,
                                                      size_t attachment_size, void *bytes,
                                                      size_t capacity, size_t *size);

typedef struct pentad_nbody_checkpoint_info {
    size_t size;
    int32_t version;        /**< Of the format. */
    pentad_backend backend; /**< That wrote it. */
    const void *attachment; /**< Within the checkpoint's bytes, and aligned as they are, to 8. */
    size_t attachment_size;
} pentad_nbody_checkpoint_info;

/** Checks the size, the checksum and the version. A fault in those gives PENTAD_ERROR_DATA. */
PENTAD_API pentad_status pentad_nbody_checkpoint_describe(const void *bytes, size_t size,
                                                          pentad_nbody_checkpoint_info *info,
                                                          size_t info_size);

/**
 * Checks those and what the bytes mean, and makes the simulation again. `auto` takes the back end
 * that wrote them, or the CPU if there is no GPU. Any back end but the reference keeps the method.
 * On one machine and back end it goes on with the same bits as the simulation that was saved. On
 * failure `*out` is NULL.
 */
PENTAD_API pentad_status pentad_nbody_simulation_load(pentad_context *ctx, const void *bytes,
                                                      size_t size, pentad_nbody_simulation **out);

/* ---- Density maps ---- */

typedef enum pentad_nbody_weight {
    /** A cell holds its share of the mass, to 2^-62 for each body. */
    PENTAD_NBODY_WEIGHT_MASS = 0,
    /** A cell holds its share of the bodies. */
    PENTAD_NBODY_WEIGHT_NUMBER = 1
} pentad_nbody_weight;

/**
 * A box that is cut into equal cells across and up, and summed in depth. A body's three coordinates
 * in it are the products of `axes` with its position. The box and each cell include their lower
 * edges only.
 */
typedef struct pentad_nbody_grid {
    size_t size;
    int64_t cells[2];           /**< Across and up, 1 to 65,536. Default: 1. */
    double axes[3][3];          /**< Across, up and in depth. Default: x, y and z. */
    double low[3], high[3];     /**< Default: 0 to 1 across and up, and infinite in depth. */
    pentad_nbody_weight weight; /**< Default: by mass. */
    int32_t reserved;           /**< Zero. */
} pentad_nbody_grid;

PENTAD_API void pentad_nbody_grid_init(pentad_nbody_grid *grid, size_t size);

/**
 * Maps any bodies, on the host. `map` is (cells up, cells across). Bodies outside the box count in
 * the total but in no cell.
 */
PENTAD_API pentad_status pentad_nbody_density(pentad_context *ctx, const pentad_array *positions,
                                              const pentad_array *masses,
                                              const pentad_nbody_grid *grid,
                                              const pentad_array *map);

/**
 * From now on, maps the bodies on `grid` after each whole step, on the back end. Any earlier sum is
 * dropped. Only the integrators of a fixed step can do so.
 */
PENTAD_API pentad_status pentad_nbody_simulation_set_grid(pentad_nbody_simulation *simulation,
                                                          const pentad_nbody_grid *grid);

/** The grid that was set, as a loaded simulation may have one; or a grid of 0 cells. */
PENTAD_API pentad_status pentad_nbody_simulation_grid(const pentad_nbody_simulation *simulation,
                                                      pentad_nbody_grid *grid, size_t size);

/** Gives the map of the present state, and the sum of those maps. Either may be NULL. */
PENTAD_API pentad_status pentad_nbody_simulation_density(pentad_nbody_simulation *simulation,
                                                         const pentad_array *present,
                                                         const pentad_array *summed);

/* ---- Bodies to start from ---- */

/**
 * Draws a Plummer sphere of equal masses in Henon units (G = 1, mass 1, energy near -1/4), with its
 * centre of mass at rest at the origin and without the outermost 0.1 % of the model's mass. The
 * arrays give the count, and have 3 dimensions. A seed gives the same bits on every machine.
 */
PENTAD_API pentad_status pentad_nbody_make_plummer(pentad_context *ctx, uint64_t seed,
                                                   const pentad_array *positions,
                                                   const pentad_array *velocities,
                                                   const pentad_array *masses);

/** The same for bodies at rest, uniform in the unit square. In 3 dimensions, z is 0. */
PENTAD_API pentad_status pentad_nbody_make_square(pentad_context *ctx, uint64_t seed,
                                                  const pentad_array *positions,
                                                  const pentad_array *velocities,
                                                  const pentad_array *masses);

/** The components of a galaxy, numbered as GADGET's types. */
typedef enum pentad_nbody_component {
    PENTAD_NBODY_COMPONENT_HALO = 1,
    PENTAD_NBODY_COMPONENT_DISC = 2,
    PENTAD_NBODY_COMPONENT_BULGE = 3
} pentad_nbody_component;

/** With G = 1. Fill with pentad_nbody_galaxy_init(), then change the fields you need. */
typedef struct pentad_nbody_galaxy {
    size_t size;
    double disc_mass;    /**< Above 0. Default: 1. */
    double disc_length;  /**< Its density falls as exp(-R / length). Default: 1. */
    double disc_height;  /**< And as sech^2(z / height). Default: 0.2. */
    double toomre_q;     /**< The disc's stability at 2.5 lengths. Default: 1.5. */
    double bulge_mass;   /**< 0 for none. Default: 0.25. */
    double bulge_length; /**< Of Hernquist's profile. Default: 0.2. */
    double halo_mass;    /**< In all; 0 for none. Default: 6. */
    double halo_length;  /**< Of Hernquist's profile. Default: 6. */
    double halo_cutoff;  /**< That profile is tapered by exp(-(r / cutoff)^2). Default: 15. */
    double softening;    /**< Plummer's, under which it is in equilibrium. Default: 0.1. */
} pentad_nbody_galaxy;

PENTAD_API void pentad_nbody_galaxy_init(pentad_nbody_galaxy *galaxy, size_t size);

/**
 * Draws a disc galaxy in equilibrium, at rest at the origin and spinning about z. `galaxy` may be
 * NULL. So may `components`, which is (count) of int32 and gets each body's. The arrays are as for
 * the sphere, and a seed gives the same bits on every machine.
 */
PENTAD_API pentad_status pentad_nbody_make_galaxy(pentad_context *ctx, uint64_t seed,
                                                  const pentad_nbody_galaxy *galaxy,
                                                  const pentad_array *positions,
                                                  const pentad_array *velocities,
                                                  const pentad_array *masses,
                                                  const pentad_array *components);

/** The Kepler orbit, in x and y, on which two galaxies start to approach. */
typedef struct pentad_nbody_encounter {
    size_t size;
    double mass_ratio;      /**< Second over first, to 1; lengths go as its root. Default: 1. */
    double pericenter;      /**< Default: 3. */
    double eccentricity;    /**< Default: 1, a parabola. */
    double separation;      /**< At the start. Default: 24. */
    double inclinations[2]; /**< Of each spin to the orbit's, in radians. Default: 15 and 60°. */
    double nodes[2];        /**< From the pericenter to each disc's ascending node. Default: 0. */
} pentad_nbody_encounter;

PENTAD_API void pentad_nbody_encounter_init(pentad_nbody_encounter *encounter, size_t size);

/** The same for two such galaxies, the first before the second. `encounter` may be NULL. */
PENTAD_API pentad_status pentad_nbody_make_merger(
    pentad_context *ctx, uint64_t seed, const pentad_nbody_galaxy *galaxy,
    const pentad_nbody_encounter *encounter, const pentad_array *positions,
    const pentad_array *velocities, const pentad_array *masses, const pentad_array *components);

/** Problems whose answers are known. G is 1 but for the last. */
typedef enum pentad_nbody_problem {
    PENTAD_NBODY_PROBLEM_FIGURE_EIGHT = 0,      /**< 3 bodies; the period is 6.32591398. */
    PENTAD_NBODY_PROBLEM_PYTHAGOREAN = 1,       /**< 3 bodies, at rest. */
    PENTAD_NBODY_PROBLEM_OUTER_SOLAR_SYSTEM = 2 /**< 6 bodies, in AU, days and solar masses. */
} pentad_nbody_problem;

/** G in those units. */
#define PENTAD_NBODY_SOLAR_GRAVITY 2.95912208286e-4

/** The arrays have the problem's count and 3 dimensions, or 2 for the first two. */
PENTAD_API pentad_status pentad_nbody_make_problem(pentad_context *ctx,
                                                   pentad_nbody_problem problem,
                                                   const pentad_array *positions,
                                                   const pentad_array *velocities,
                                                   const pentad_array *masses);

/**
 * Two masses of 1/2 at pericenter, about their centre at rest. The second's orbit about the first
 * has a semi-major axis of 1, a period of 2 pi, and an `eccentricity` from 0 to below 1.
 */
PENTAD_API pentad_status pentad_nbody_make_kepler(pentad_context *ctx, double eccentricity,
                                                  const pentad_array *positions,
                                                  const pentad_array *velocities,
                                                  const pentad_array *masses);

#endif
