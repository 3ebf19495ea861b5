/*
 * One step of the adaptive integrator: Everhart's Gauss-Radau collocation, of order 15.
 *
 * Within a step, each acceleration is the polynomial through its values at eight nodes, and those
 * values are the forces where the polynomial's own integrals put the bodies. A sweep improves all
 * eight at once, so the nodes are the lanes of a vector, which even two bodies fill.
 *
 * A *pull* is an acceleration with G = 1. Bodies in a plane have z = 0.
 */
#ifndef PENTAD_NBODY_ADAPTIVE_H
#define PENTAD_NBODY_ADAPTIVE_H

#include "core/call.h"
#include "core/parallel.h"
#include "nbody/kernels.h"

/* ---- Sums that keep what rounding drops ---- */

/* `high` is the two parts' sum, rounded. */
typedef struct adaptive_sum {
    double high, low;
} adaptive_sum;

/* Knuth's two-sum, and then Dekker's. */
PENTAD_INLINE adaptive_sum adaptive_add(adaptive_sum to, double term, double term_low)
{
    const double sum = to.high + term, taken = sum - to.high;
    const double lost = ((to.high - (sum - taken)) + (term - taken)) + (to.low + term_low);
    const double high = sum + lost;
    return (adaptive_sum){high, lost - (high - sum)};
}

/* ---- Polynomials over a step, whose time s runs from 0 to 1 ---- */

enum { RADAU_NODES = 8 };

/*
 * A polynomial is held as its value at node 0, where s = 0, and then what it has gained at each
 * other node, so that the rounding of a weight touches only a small part. Each of these numbers
 * has a row in a matrix, and each result a column.
 */
typedef struct radau_matrix {
    _Alignas(64) double rows[RADAU_NODES][RADAU_NODES];
} radau_matrix;

/* A weight's rounding would make energy drift, so the first two have a second part. */
typedef enum radau_reading {
    RADAU_KICK, /* The integral over the step. */
    RADAU_KICK_LOW,
    RADAU_DRIFT, /* The double integral. */
    RADAU_DRIFT_LOW,
    RADAU_JERK, /* The first derivative at the end. */
    RADAU_SNAP, /* The second. */
    RADAU_TAIL  /* The coefficient of the last Chebyshev polynomial, T7(2s - 1). */
} radau_reading;

/* The coefficient of s^7 in that polynomial. */
#define RADAU_TAIL_SCALE 8192.0

extern const double pentad_radau_nodes[RADAU_NODES];
extern const radau_matrix pentad_radau_readings;

/* Gives the double integral up to each node, over that node's s. */
extern const radau_matrix pentad_radau_mean_kicks;

/* Gives the same polynomial over another step, which covers s from `begin` to `begin + length`. */
radau_matrix pentad_radau_resampling(double begin, double length);

/* ---- Bodies ---- */

typedef struct adaptive_phase {
    adaptive_sum position[3], velocity[3];
} adaptive_phase;

/* A body's way through a step. Checkpoints hold these 36 float64, so they never change. */
typedef struct adaptive_path {
    double pull[3][RADAU_NODES]; /* Polynomials. */
    adaptive_phase start;
} adaptive_path;

/* What a body gathers from each source, whose pull is f times their separation. */
enum {
    ADAPTIVE_STRENGTH = 3,  /* After the pull's x, y and z: f sqrt(r^2 + softening^2). */
    ADAPTIVE_STIFFNESS = 4, /* f, which times G is the square of an orbital frequency. */
    ADAPTIVE_SUMS
};

typedef struct adaptive_body {
    _Alignas(64) adaptive_path path;
    double mass, softening;
    int64_t index; /* In the caller's order. */

    /*
     * From the start's high part, at each node. Separations take the two apart, so that a close
     * pair keeps all its digits however far it is from the origin.
     */
    _Alignas(64) double shift[3][RADAU_NODES];
    double sums[ADAPTIVE_SUMS][RADAU_NODES];
} adaptive_body;

typedef struct adaptive_system {
    pentad_context *ctx;
    const struct pentad_adaptive_kernels *kernels;
    adaptive_body *bodies; /* The massive ones come first. */
    int64_t count, sources;
    double gravity, largest_softening;
    nbody_law law;
} adaptive_system;

/* ---- What `cpu` and `reference` provide ---- */

typedef struct pentad_adaptive_kernels {
    /* Applies the matrix to a polynomial for each axis. */
    void (*transform)(const radau_matrix *matrix, const double from[3][RADAU_NODES],
                      double to[3][RADAU_NODES]);

    /* Finds the shifts from the paths, and clears the sums. */
    void (*place)(const adaptive_system *system, double step);

    /* Sums what the sources do to the bodies from `begin` to `end`. */
    void (*pull_on)(const adaptive_system *system, int64_t begin, int64_t end);

    /* May be NULL. The same for the sources themselves, which takes each pair only once. */
    void (*pull_together)(const adaptive_system *system);

    /* Makes the sums the paths' pulls. Gives the largest change over its strength, or a NaN. */
    double (*adopt)(const adaptive_system *system);
} pentad_adaptive_kernels;

PENTAD_DECLARE_KERNELS(pentad_adaptive_kernels);

/* The reference's sums for one body at one node. */
void pentad_adaptive_reference_sums(const adaptive_system *system, int64_t target, int node,
                                    double sums[ADAPTIVE_SUMS]);

/* Runs a task that sums over the sources for each of `count` targets, on threads if it is long. */
pentad_status pentad_adaptive_for_targets(const adaptive_system *system, int64_t count,
                                          pentad_range_task task, void *user);

/* ---- A step, whose length has the sign of the run ---- */

/*
 * Improves the pulls in the bodies' paths until they solve the step, or are seen not to. It fails
 * only if it is cancelled.
 */
pentad_status pentad_adaptive_solve(const adaptive_system *system, double step, bool *is_solved);

typedef struct adaptive_verdict {
    bool is_accepted;
    double next_step; /* To follow this one, or to replace it. */
} adaptive_verdict;

/* Judges the step that has just been solved. */
adaptive_verdict pentad_adaptive_judge(const adaptive_system *system, double step,
                                       double tolerance);

/* A length to try first, after solving a step of 0. Infinite if nothing pulls. */
double pentad_adaptive_first_length(const adaptive_system *system, double tolerance);

/* The most that an accepted step's last Chebyshev term is of a body's strength. */
double pentad_adaptive_bound(double tolerance);

/* Where a solved path ends. */
void pentad_adaptive_finish(const adaptive_system *system, const adaptive_path *path, double step,
                            adaptive_phase *end);

/* Tallies how far `copy` is from where another method takes the starts of the bodies' paths. */
void pentad_adaptive_retake(pentad_call *call, const adaptive_system *system, double step,
                            const nbody_state *copy, int dimensions, pentad_verification *tally);

#endif
