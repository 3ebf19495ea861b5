/**
 * Laplace and Poisson problems on grids: -div(k grad u) = f, by cell-centred finite volumes.
 *
 * An array of cells is (y, x) or (z, y, x), of any real type, on the host or the device. A cell is
 * fixed (u is given), void (k is 0) or free. A grid has fewer than 2^31 cells. Every call but
 * pentad_laplace_relax() waits for its result.
 */
#ifndef PENTAD_LAPLACE_H
#define PENTAD_LAPLACE_H

#include <pentad/core.h>

/* ---- Problems ---- */

typedef enum pentad_laplace_axis {
    PENTAD_LAPLACE_AXIS_X = 0, /**< An array's last axis. */
    PENTAD_LAPLACE_AXIS_Y = 1,
    PENTAD_LAPLACE_AXIS_Z = 2
} pentad_laplace_axis;

/** The sides of the box. The low one is at index 0, so y- is a picture's top row. */
typedef enum pentad_laplace_side {
    PENTAD_LAPLACE_SIDE_X_LOW = 0,
    PENTAD_LAPLACE_SIDE_X_HIGH = 1,
    PENTAD_LAPLACE_SIDE_Y_LOW = 2,
    PENTAD_LAPLACE_SIDE_Y_HIGH = 3,
    PENTAD_LAPLACE_SIDE_Z_LOW = 4,
    PENTAD_LAPLACE_SIDE_Z_HIGH = 5
} pentad_laplace_side;

#define PENTAD_LAPLACE_SIDES 6

/** What holds at a side, whose value is in the load. */
typedef enum pentad_laplace_condition {
    PENTAD_LAPLACE_CONDITION_INSULATED = 0,
    /** u on the side is the value. */
    PENTAD_LAPLACE_CONDITION_DIRICHLET = 1,
    /** The value flows in through each unit of conducting area. */
    PENTAD_LAPLACE_CONDITION_NEUMANN = 2,
    /** transfer (u - value) flows out through each. */
    PENTAD_LAPLACE_CONDITION_ROBIN = 3,
    /** Joined to the opposite side, which must say so too. */
    PENTAD_LAPLACE_CONDITION_PERIODIC = 4,
    /** u is the value one cell out, as in finite differences. */
    PENTAD_LAPLACE_CONDITION_GHOST = 5
} pentad_laplace_condition;

typedef enum pentad_laplace_fixed_rule {
    /** A fixed cell is an electrode, and its value holds up to its faces. */
    PENTAD_LAPLACE_FIXED_RULE_SURFACE = 0,
    /** It is a sample, and its value holds at its centre. */
    PENTAD_LAPLACE_FIXED_RULE_CENTER = 1
} pentad_laplace_fixed_rule;

/**
 * One number, or an array of them. For cells the array has the grid's shape. For a side it has one
 * for each face: the grid's shape without the axis across that side.
 */
typedef struct pentad_laplace_values {
    double constant; /**< Used if `array` is NULL. */
    const pentad_array *array;
} pentad_laplace_values;

/** All that decides the matrix. Fill with pentad_laplace_domain_init(), then give the shape. */
typedef struct pentad_laplace_domain {
    size_t size;
    int rank;                             /**< 2 or 3. */
    pentad_laplace_fixed_rule fixed_rule; /**< Default: surface. */
    int64_t shape[3];                     /**< As an array's, so x is last of the `rank`. */

    /** A cell's sides, by axis, so x is first. In 2D, z is the sheet's thickness. Default: 1. */
    double spacing[3];

    /**
     * k: finite, and 0 or more. Where it is not 0 it spans 1e12 at most, and k over a spacing
     * squared 1e14. Default: 1.
     */
    pentad_laplace_values conductivity;

    /** Says which cells are fixed: those that are not NaN. Default: NULL, for none. */
    const pentad_array *fixed;

    pentad_laplace_condition sides[PENTAD_LAPLACE_SIDES]; /**< Default: insulated. */
    pentad_laplace_values transfer[PENTAD_LAPLACE_SIDES]; /**< Of Robin sides; 0 or more. */
} pentad_laplace_domain;

PENTAD_API void pentad_laplace_domain_init(pentad_laplace_domain *domain, size_t size);

/** All that decides the right-hand side. Values are finite, and by default 0. */
typedef struct pentad_laplace_load {
    size_t size;
    pentad_laplace_values source; /**< f, for each unit of volume. It acts in free cells. */

    /** The fixed cells' values, and NaN in the others. Needed with the domain's, and may be it. */
    const pentad_array *fixed;

    pentad_laplace_values sides[PENTAD_LAPLACE_SIDES]; /**< See pentad_laplace_condition. */
} pentad_laplace_load;

PENTAD_API void pentad_laplace_load_init(pentad_laplace_load *load, size_t size);

/* ---- Solving ---- */

/** Hears the relative residual before the first iteration and after each, on the calling thread. */
typedef void (*pentad_laplace_monitor)(void *user, int iteration, double residual);

typedef struct pentad_laplace_options {
    size_t size;

    /**
     * Stop when |b - A u| <= residual |b|, in the 2-norm. Above 0 and below 1. Default: 1e-8. Where
     * a high contrast or an offset in the held values makes that say little, it goes on further.
     */
    double residual;
    int max_iterations; /**< Default: 500. */
    /**
     * Also accept a residual, of 1e-4 at most, that rounding u to float64 accounts for: one within
     * 2^-52 |D u| / |b|, where D is the diagonal of A. Default: false.
     */
    bool allow_rounding;
    uint8_t reserved[3];            /**< Zeros. */
    pentad_laplace_monitor monitor; /**< Default: none. */
    void *monitor_user;
} pentad_laplace_options;

PENTAD_API void pentad_laplace_options_init(pentad_laplace_options *options, size_t size);

typedef struct pentad_laplace_report {
    size_t size;
    int iterations;
    int levels;               /**< Of the multigrid hierarchy. */
    int64_t unknowns;         /**< Free cells. */
    int64_t floating_regions; /**< Those that nothing holds at a value. Each has a mean of 0. */
    double residual;          /**< |b - A u| / |b|, computed from u itself. */

    /**
     * The sum, over all faces but Neumann ones, of conductance times the drop in u squared. With a
     * drop of 1 between two electrodes and no source it is their conductance.
     */
    double dissipation;

    double outflow[PENTAD_LAPLACE_SIDES]; /**< What leaves free cells through each side. */
} pentad_laplace_report;

PENTAD_API void pentad_laplace_report_init(pentad_laplace_report *report, size_t size);

/** A domain's matrix and multigrid hierarchy, for any number of loads. */
typedef struct pentad_laplace pentad_laplace;

/**
 * Sets a domain up. The plan keeps none of the caller's arrays; `ctx` outlives it, and one thread
 * uses it at a time. On failure `*out` is NULL. A conductivity or transfer that cannot be used is
 * PENTAD_ERROR_DATA, and the message gives the first one's indices, from 0.
 *
 * @return PENTAD_OK or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_create(pentad_context *ctx,
                                               const pentad_laplace_domain *domain,
                                               pentad_laplace **out);

/** Frees the plan. NULL is allowed. */
PENTAD_API void pentad_laplace_destroy(pentad_laplace *plan);

/** What a plan has settled. No field is `auto`. */
typedef struct pentad_laplace_info {
    size_t size;
    pentad_backend backend;
    int levels;               /**< Of the multigrid hierarchy. */
    int64_t unknowns;         /**< Free cells. */
    int64_t floating_regions; /**< Those that nothing holds at a value. */
} pentad_laplace_info;

/** `size` is sizeof *info. */
PENTAD_API pentad_status pentad_laplace_describe(const pentad_laplace *plan,
                                                 pentad_laplace_info *info, size_t size);

/**
 * Solves for `u`, a float32 or float64 array of cells. Fixed cells get their values, and void cells
 * NaN. The solve is in float64, and the report is of that solution, before any rounding to float32.
 *
 * `guess` is where to start, and may be `u` itself; what is not finite in it counts as 0. `u` may
 * also overwrite the load's source or `fixed`, though it can then not be verified. Any of `load`,
 * `guess`, `options`, `u` and `report` may be NULL.
 *
 * These are PENTAD_ERROR_DATA, with a cell's indices in the message: a value that is not finite;
 * `load->fixed` at odds with the plan on which cells are fixed; touching electrodes of different
 * values, under the surface rule; and a floating region whose sources and inflows do not balance.
 * An imbalance of up to 1e-6 of their magnitudes is taken for rounding, and spread evenly.
 *
 * After PENTAD_ERROR_NOT_CONVERGED, `u` and `report` hold the last iterate, from which a later call
 * can go on.
 *
 * @return PENTAD_OK or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_solve(pentad_laplace *plan, const pentad_laplace_load *load,
                                              const pentad_array *guess,
                                              const pentad_laplace_options *options,
                                              const pentad_array *u, pentad_laplace_report *report);

/**
 * Checks every cell of `u` against the problem as it was given, with code that shares nothing with
 * the solver. `error` is |b - A u| / |b| and `bound` is what `options` accept. `worst` is the cell,
 * counted in C order, with the largest residual. A fixed cell without its value, or a free one that
 * is not finite, is an infinite error. A float32 `u` seldom passes a bound below 1e-4.
 *
 * @return PENTAD_OK, whatever the verdict, or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_solve_verify(
    pentad_context *ctx, const pentad_laplace_domain *domain, const pentad_laplace_load *load,
    const pentad_laplace_options *options, const pentad_array *u, pentad_verification *report);

/**
 * The flux, -k grad u, at the centre of each free cell: the mean of what crosses its two faces on
 * each axis. `flux` is float32 or float64, of the grid's shape and then `rank` components, x first.
 * It is 0 in other cells, and wherever `u` is NaN.
 *
 * @return PENTAD_OK or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_flux(pentad_context *ctx,
                                             const pentad_laplace_domain *domain,
                                             const pentad_laplace_load *load, const pentad_array *u,
                                             const pentad_array *flux);

/** The same for the field, -grad u. */
PENTAD_API pentad_status pentad_laplace_field(pentad_context *ctx,
                                              const pentad_laplace_domain *domain,
                                              const pentad_laplace_load *load,
                                              const pentad_array *u, const pentad_array *field);

/* ---- Tortuosity ---- */

typedef struct pentad_laplace_tortuosity_options {
    size_t size;
    pentad_laplace_axis axis; /**< Of the flow. Default: x. */
    int max_iterations;       /**< Default: 500. */
    double spacing[3];        /**< As a domain's. */

    /** The relative error of the effective conductivity, from 1e-12 to 0.1. Default: 1e-5. */
    double tolerance;

    pentad_laplace_monitor monitor; /**< Default: none. */
    void *monitor_user;
} pentad_laplace_tortuosity_options;

PENTAD_API void pentad_laplace_tortuosity_options_init(pentad_laplace_tortuosity_options *options,
                                                       size_t size);

/** Why nothing flows through a sample. */
typedef enum pentad_laplace_blockage {
    PENTAD_LAPLACE_BLOCKAGE_OPEN = 0,      /**< Something does. */
    PENTAD_LAPLACE_BLOCKAGE_NO_PHASE = 1,  /**< No cell conducts. */
    PENTAD_LAPLACE_BLOCKAGE_NO_INLET = 2,  /**< None on the low side does. */
    PENTAD_LAPLACE_BLOCKAGE_NO_OUTLET = 3, /**< None on the high side does. */
    PENTAD_LAPLACE_BLOCKAGE_NO_PATH = 4    /**< Some on both do, but nothing joins them. */
} pentad_laplace_blockage;

typedef struct pentad_laplace_tortuosity_report {
    size_t size;
    double porosity;           /**< The share of the cells that conduct. */
    double connected_porosity; /**< The share that are joined to both the inlet and the outlet. */
    double mean_conductivity;  /**< Over all cells. */

    /** Never below the true value of the discrete problem, but for rounding. 0 if blocked. */
    double effective_conductivity;

    /** mean_conductivity / effective_conductivity. Infinite if blocked. */
    double tortuosity_factor;

    double error;    /**< An estimate of the relative error of those two. */
    double residual; /**< |b - A u| / |b|. */
    int iterations;
    pentad_laplace_blockage blockage;

    /** How many layers of cells the deepest region that touches the inlet reaches into. */
    int64_t depth;
} pentad_laplace_tortuosity_report;

PENTAD_API void pentad_laplace_tortuosity_report_init(pentad_laplace_tortuosity_report *report,
                                                      size_t size);

/**
 * Holds the low side of an axis at 1 and the high side at 0, insulates the others, and iterates
 * until the sample's effective conductivity is good to the tolerance.
 *
 * `conductivity` is an array of cells; a mask of 0 and 1 in uint8 is the most compact. `u`, which
 * may be NULL, gets the potential, with NaN in all cells that are not joined to both sides. Its own
 * error is about the square root of the tolerance. A blocked sample is no failure: see `blockage`.
 *
 * @return PENTAD_OK or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_tortuosity(pentad_context *ctx,
                                                   const pentad_array *conductivity,
                                                   const pentad_laplace_tortuosity_options *options,
                                                   const pentad_array *u,
                                                   pentad_laplace_tortuosity_report *report);

/**
 * Checks `result` by iterating on to a thousandth of the tolerance, or 1e-12, and then summing that
 * potential's dissipation with code that shares nothing with the solver. `error` is the larger
 * relative error of the effective conductivity and the tortuosity factor; `bound` is the tolerance.
 *
 * @return PENTAD_OK, whatever the verdict, or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_tortuosity_verify(
    pentad_context *ctx, const pentad_array *conductivity,
    const pentad_laplace_tortuosity_options *options,
    const pentad_laplace_tortuosity_report *result, pentad_verification *report);

/* ---- Transmission lines ---- */

/** One mode of a line, for each conductor that is driven. */
typedef struct pentad_laplace_mode {
    double impedance;              /**< Ohm. */
    double capacitance;            /**< F/m. */
    double inductance;             /**< H/m. */
    double velocity;               /**< m/s. */
    double effective_permittivity; /**< Relative. */
} pentad_laplace_mode;

typedef struct pentad_laplace_impedance_report {
    size_t size;
    int conductors;  /**< Beside the ground: 1, or 2 for a coupler. */
    int iterations;  /**< Of all the solves together. */
    double residual; /**< The largest of theirs. */

    /** With the electrodes as given: the line's one mode, or a coupler's odd mode. */
    pentad_laplace_mode driven;

    /** A coupler with both conductors at +1. All NaN for a single line. */
    pentad_laplace_mode even;
} pentad_laplace_impedance_report;

PENTAD_API void pentad_laplace_impedance_report_init(pentad_laplace_impedance_report *report,
                                                     size_t size);

/**
 * The quasi-static modes of a line whose cross-section is `section`: a 2D domain whose conductivity
 * is the relative permittivity, above 0, and whose `fixed` is 1 in the live conductor, 0 in the
 * ground and -1 in a coupler's second conductor. Dirichlet and ghost sides are grounded, and Robin
 * sides are refused. Without any ground, 1 and -1 are the two wires of a single line, and the mode
 * is that of the voltage between them.
 *
 * `u`, which may be NULL, gets the potential of the driven mode. If `verification` is not NULL it
 * gets the worst verdict of pentad_laplace_solve_verify() on the solves, of which there are up to
 * four and which no later call could see. The monitor hears each of them from iteration 0.
 *
 * Any other fixed value, a permittivity of 0, a short, and the lack of a live conductor or a return
 * are PENTAD_ERROR_DATA. After PENTAD_ERROR_NOT_CONVERGED the outputs are of the last iterates.
 *
 * @return PENTAD_OK or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_impedance(pentad_context *ctx,
                                                  const pentad_laplace_domain *section,
                                                  const pentad_laplace_options *options,
                                                  const pentad_array *u,
                                                  pentad_laplace_impedance_report *report,
                                                  pentad_verification *verification);

/* ---- Jacobi sweeps ---- */

/**
 * Applies `sweeps` (0 or more) Jacobi sweeps of the 5-point stencil. Each replaces every cell by
 *
 *     0.25 * ((up + down) + (left + right))
 *
 * of the sweep before, with zero outside the grid. Each operation rounds once, subnormals
 * included, so every back end and number of threads gives the same bits.
 *
 * `grid` is a matrix of any real type. `result` has its shape and is float32 or float64, which is
 * the precision of the sweeps. The two may be one array, or overlap in any way. Work space is at
 * most one more grid, beside any staging, and half a megabyte for each CPU thread.
 *
 * A cell that is NaN, infinite or beyond a quarter of the precision's largest number, where a sum
 * could overflow, is PENTAD_ERROR_DATA. The message gives the first one's row and column, from 0,
 * and `grid` is left as it was, even in place. After any failure a separate `result` holds nothing
 * of use, and after a cancellation neither does one in place.
 *
 * With two separate device arrays the call does not wait, unless there is a progress callback, and
 * the next pentad_wait() reports a bad cell. In place it waits for its first few sweeps.
 *
 * @return PENTAD_OK or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_relax(pentad_context *ctx, const pentad_array *grid,
                                              int64_t sweeps, const pentad_array *result);

/**
 * Where pentad_laplace_relax_verify() changes its method, which a later release may move. An update
 * is one sweep of one cell.
 */
#define PENTAD_LAPLACE_CHECKED_UPDATES 1073741824
#define PENTAD_LAPLACE_TRACED_SWEEPS 256

/**
 * Checks that `result` is `grid` after `sweeps` sweeps, bit for bit. After sweeps in place, `grid`
 * is a copy made before them.
 *
 * Up to PENTAD_LAPLACE_CHECKED_UPDATES, the reference repeats them all. Beyond that it repeats
 * a seeded sample of patches, the corners among them, each from all the cells that it depends on.
 *
 * That work grows as the cube of the sweeps. So a sample of more than
 * PENTAD_LAPLACE_TRACED_SWEEPS is audited instead: the context's back end replays the run in
 * stages, the reference repeats patches of the first stage, the last and two between, and every
 * cell of `result` must equal the replay. This takes three more grids, and the run's time again.
 *
 * `error` is in units in the last place, -0 being one from +0, and `bound` is 0. `worst` is
 * row * columns + column. `checked` counts the cells of `result` that the reference computed.
 *
 * @return PENTAD_OK, whatever the verdict, or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_relax_verify(pentad_context *ctx, const pentad_array *grid,
                                                     int64_t sweeps, const pentad_array *result,
                                                     pentad_verification *report);

/**
 * Collective (see ranks.h): pentad_laplace_relax() of a grid that the ranks hold in slabs of whole
 * rows, in their order. A slab has any number of rows, or none. All have the same columns, type of
 * `result` and `sweeps`. The bits are those of one call on the whole grid, whose rows messages
 * count.
 *
 * Neighbours trade halos once for each pass of up to 48 sweeps, while their inner rows compute. On
 * several ranks the call waits.
 */
PENTAD_API pentad_status pentad_laplace_relax_slabs(pentad_context *ctx, const pentad_array *slab,
                                                    int64_t sweeps, const pentad_array *result);

/** Collective: pentad_laplace_relax_verify() of those slabs. Every rank gets the whole verdict. */
PENTAD_API pentad_status pentad_laplace_relax_slabs_verify(pentad_context *ctx,
                                                           const pentad_array *slab, int64_t sweeps,
                                                           const pentad_array *result,
                                                           pentad_verification *report);

#endif
