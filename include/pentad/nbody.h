/**
 * Newtonian gravity between point masses: forces, and simulations that follow them in time.
 *
 *     a_i   =  G sum over j != i of m_j (r_j - r_i) / (|r_j - r_i|^2 + softening^2)^(3/2)
 *     phi_i = -G sum over j != i of m_j / (|r_j - r_i|^2 + softening^2)^(1/2)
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
 */
#ifndef PENTAD_NBODY_H
#define PENTAD_NBODY_H

#include <pentad/core.h>

/* ---- Forces ---- */

typedef struct pentad_nbody pentad_nbody;

/** Fill with pentad_nbody_options_init(), then change the fields you need. */
typedef struct pentad_nbody_options {
    size_t size;
    double gravity;   /**< The constant G, from 1e-60 to 1e60. Default: 1. */
    double softening; /**< Plummer length, in the positions' unit, to 1e60. Default: 0. */

    /**
     * PENTAD_FLOAT64, the default, or PENTAD_FLOAT32, which first rounds positions and masses to
     * 24 significant bits. Their exponents are kept, so float32 limits no choice of units.
     */
    pentad_type precision;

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
} pentad_nbody_info;

/** `size` is sizeof *info. */
PENTAD_API pentad_status pentad_nbody_describe(const pentad_nbody *plan, pentad_nbody_info *info,
                                               size_t size);

/**
 * Gives each body's acceleration and, unless `potentials` is NULL, its potential.
 *
 * Each is within 1e-14 (float64) or 2e-6 (float32) of the sum of its terms' magnitudes, before it
 * is rounded to the output's type; float32 keeps fewer digits below 1e-38. Where softening leaves
 * that sum below 1e-230, an acceleration is only promised to within 1e-230.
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
 */
PENTAD_API pentad_status pentad_nbody_forces_verify(
    pentad_nbody *plan, const pentad_array *positions, const pentad_array *masses,
    const pentad_array *accelerations, const pentad_array *potentials, pentad_verification *report);

/**
 * Gives the kinetic energy, the sum of m v^2 / 2, and the potential energy, the sum of m phi / 2,
 * from potentials that pentad_nbody_forces() gave. An energy that would not be finite gives
 * PENTAD_ERROR_DATA.
 */
PENTAD_API pentad_status pentad_nbody_energy(pentad_context *ctx, const pentad_array *velocities,
                                             const pentad_array *masses,
                                             const pentad_array *potentials, double *kinetic,
                                             double *potential);

/* ---- Simulations ---- */

/** Bodies that move. Their state is float64 in any precision, and stays on the back end. */
typedef struct pentad_nbody_simulation pentad_nbody_simulation;

typedef enum pentad_nbody_integrator {
    PENTAD_NBODY_LEAPFROG = 0,        /**< Kick, drift, kick: second order and symplectic. */
    PENTAD_NBODY_EULER = 1,           /**< x += dt v and v += dt a, both from the old state. */
    PENTAD_NBODY_SYMPLECTIC_EULER = 2 /**< v += dt a, then x += dt v with the new v. */
} pentad_nbody_integrator;

/** Fill with pentad_nbody_stepping_init(), then set `time_step`. */
typedef struct pentad_nbody_stepping {
    size_t size;
    pentad_nbody_integrator integrator; /**< Default: leapfrog. */
    double time_step;                   /**< Not 0; negative runs backwards. No default. */
} pentad_nbody_stepping;

PENTAD_API void pentad_nbody_stepping_init(pentad_nbody_stepping *stepping, size_t size);

/**
 * Copies the bodies and computes their first accelerations. The time is then 0.
 *
 * `options` may be NULL. Set its `expected_calls` to the number of steps, so that `auto` knows the
 * size of the job; any array on the device has it choose the GPU. `ctx` outlives the simulation.
 * On failure `*out` is NULL.
 */
PENTAD_API pentad_status pentad_nbody_simulation_create(
    pentad_context *ctx, const pentad_array *positions, const pentad_array *velocities,
    const pentad_array *masses, const pentad_nbody_options *options,
    const pentad_nbody_stepping *stepping, pentad_nbody_simulation **out);

/** NULL is allowed. */
PENTAD_API void pentad_nbody_simulation_destroy(pentad_nbody_simulation *simulation);

/**
 * Takes `steps` steps and waits for them. How a run is cut into calls does not change its bits.
 *
 * A cancelled simulation is whole and may go on. A long step that is cancelled midway is undone,
 * and nothing can then be verified until the next. After any other failure in a step, such as a
 * collision, every call but destroy refuses it.
 */
PENTAD_API pentad_status pentad_nbody_simulation_advance(pentad_nbody_simulation *simulation,
                                                         int64_t steps);

/** As pentad_nbody_describe(). */
PENTAD_API pentad_status pentad_nbody_simulation_describe(const pentad_nbody_simulation *simulation,
                                                          pentad_nbody_info *info, size_t size);

/** The steps taken so far, and the time that they span. */
PENTAD_API int64_t pentad_nbody_simulation_steps(const pentad_nbody_simulation *simulation);
PENTAD_API double pentad_nbody_simulation_time(const pentad_nbody_simulation *simulation);

/** Copies out the present state. Either array may be NULL. */
PENTAD_API pentad_status pentad_nbody_simulation_state(pentad_nbody_simulation *simulation,
                                                       const pentad_array *positions,
                                                       const pentad_array *velocities);

/** pentad_nbody_energy() of the present state. It costs one evaluation of the forces. */
PENTAD_API pentad_status pentad_nbody_simulation_energy(pentad_nbody_simulation *simulation,
                                                        double *kinetic, double *potential);

/**
 * Checks a copy of the present state, in float64 arrays, by retaking the last step with the
 * reference's forces, for the bodies that pentad_nbody_forces_verify() would choose. Chaos rules
 * out comparing whole runs. Before any step, it checks only that the copy is the starting state.
 *
 * A body's error is the error in acceleration that would explain its position and velocity, beyond
 * their own rounding. Its measure and bound are those of the forces.
 */
PENTAD_API pentad_status pentad_nbody_simulation_verify(pentad_nbody_simulation *simulation,
                                                        const pentad_array *positions,
                                                        const pentad_array *velocities,
                                                        pentad_verification *report);

/* ---- Density maps ---- */

typedef enum pentad_nbody_weight {
    PENTAD_NBODY_BY_MASS = 0,  /**< A cell holds its share of the mass, to 2^-62 for each body. */
    PENTAD_NBODY_BY_NUMBER = 1 /**< A cell holds its share of the bodies. */
} pentad_nbody_weight;

/** Equal cells over a box in x and y, seen along z. A cell includes its lower edges only. */
typedef struct pentad_nbody_grid {
    size_t size;
    int64_t cells[2];           /**< Along x and y, 1 to 65,536. Default: 1. */
    double low[2], high[2];     /**< The box's edges in x and y. Default: the unit square. */
    pentad_nbody_weight weight; /**< Default: by mass. */
    int32_t reserved;           /**< Zero. */
} pentad_nbody_grid;

PENTAD_API void pentad_nbody_grid_init(pentad_nbody_grid *grid, size_t size);

/** From now on, maps the bodies on `grid` after each step. Any earlier sum is dropped. */
PENTAD_API pentad_status pentad_nbody_simulation_set_grid(pentad_nbody_simulation *simulation,
                                                          const pentad_nbody_grid *grid);

/**
 * Gives the map of the present state, and the sum of the maps of all steps since the grid was set.
 * Both are (cells along y, cells along x), and either may be NULL. Bodies outside the box count in
 * the total but in no cell.
 */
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

#endif
