/*
 * A simulation, and what each integrator provides.
 *
 * An integrator follows a *track* of whole steps, which no request of the caller can change. The
 * *present* state, at the time that was asked for, is settled from the track by a side step when
 * someone looks at it, and the track never sees that step.
 */
#ifndef PENTAD_NBODY_SIMULATION_H
#define PENTAD_NBODY_SIMULATION_H

#include <float.h>
#include <math.h>

#include "core/ranks.h"
#include "nbody/plan.h"

/* Where some steps must stop. */
typedef struct nbody_goal {
    int64_t steps; /* The value that the simulation's `steps` may reach. */
    double time;   /* Infinite, in the direction of the run, if there is none. */
} nbody_goal;

/* All but `rows` run within a call on the plan's back end. */
typedef struct nbody_integrator {
    int marks; /* How many it uses. The rest are 0. */

    /* The track, as so many float64 for each body. Checkpoints hold these, so they never change. */
    int (*rows)(const nbody_system *system);

    /* Float64 of work space in the back end's memory, which checkpoints leave out. */
    int64_t (*work_length)(const pentad_nbody *plan);

    /*
     * Begins the track at stepping.start_time, from the state in `present`. The work space holds
     * anything, and the marks and counts of steps are 0.
     */
    pentad_status (*start)(pentad_nbody_simulation *simulation);

    /* Checks the track, marks and time that a checkpoint gave, and readies the work space. */
    pentad_status (*restore)(pentad_nbody_simulation *simulation);

    /*
     * Goes toward the goal for some tens of milliseconds, or one step, and updates `time`, `steps`
     * and `body_steps`. It stops on reaching either part of the goal, with `time` exactly the
     * goal's if that was the part. On a failure, `steps` is the number of the step that failed.
     */
    pentad_status (*advance)(pentad_nbody_simulation *simulation, nbody_goal goal);

    /* Makes `present` the state at `time`. */
    pentad_status (*settle)(pentad_nbody_simulation *simulation);

    /* Judges a copy, on the host, of a settled state. `call` is on the host and lends memory. */
    pentad_status (*verify)(pentad_nbody_simulation *simulation, pentad_call *call,
                            const nbody_state *copy, pentad_verification *tally);
} nbody_integrator;

extern const nbody_integrator pentad_nbody_fixed_steps, pentad_nbody_hermite, pentad_nbody_adaptive;

enum { NBODY_MARKS = 8 };

struct pentad_nbody_simulation {
    pentad_nbody *plan;
    const nbody_integrator *integrator;
    pentad_nbody_stepping stepping;
    bool single;      /* Steps use float32 forces. The plan does so too only for fixed steps. */
    double direction; /* 1 or -1. */

    double time;
    int64_t steps, body_steps;                 /* Since the start or the latest turn, */
    int64_t earlier_steps, earlier_body_steps; /* and before it. */
    bool failed, is_settled;
    double total_mass;

    /* The integrator's own numbers, such as the track's time. Checkpoints hold them. */
    double marks[NBODY_MARKS];

    /*
     * In the back end's memory. `present` has room of its own, and `bodies` has all that an
     * evaluation of the forces needs but its positions and outputs.
     */
    double *track, *work;
    double *spare; /* That room. Fixed steps swap it with the track, and `present` is either. */
    nbody_state present;
    nbody_field bodies;
    nbody_map map;
    pentad_buffer state, cells;

    /* What only fixed steps need. */
    struct {
        bool has_accelerations; /* Those of the track are in the work space. */
        double last_step;       /* From the other room: 0 if none, and NaN if undone. */
    } fixed;
};

/* Refuses a simulation that is NULL or has failed. */
pentad_status pentad_nbody_check_simulation(const pentad_nbody_simulation *simulation);

/* The same, and then makes `present` the state at the simulation's time. */
pentad_status pentad_nbody_settle(pentad_nbody_simulation *simulation);

/* Ends a collective call. `simulation` may be NULL. */
static inline pentad_status nbody_conclude(const pentad_nbody_simulation *simulation,
                                           pentad_status status)
{
    return pentad_ranks_conclude(simulation ? simulation->plan->ctx : NULL, status);
}

/* The same for a call that makes one, which it gives to `*out` or destroys. */
pentad_status pentad_nbody_hand_over(pentad_context *ctx, pentad_status status,
                                     pentad_nbody_simulation *simulation,
                                     pentad_nbody_simulation **out);

/* What a simulation is made from. */
typedef struct nbody_recipe {
    pentad_backend backend;
    int dimensions;
    const pentad_array *masses;
    pentad_nbody_options options;
    pentad_nbody_stepping stepping;
} nbody_recipe;

/* Checks the caller's options and stepping, apart and together, and completes the recipe's. */
pentad_status pentad_nbody_read_recipe(const pentad_nbody_options *options,
                                       const pentad_nbody_stepping *stepping, nbody_recipe *recipe);

/* Gives a blank simulation its plan, its memory and its masses, but no track. */
pentad_status pentad_nbody_equip(pentad_context *ctx, const nbody_recipe *recipe,
                                 pentad_nbody_simulation *simulation);

/* Whether a step that ends so leaves the track whole. Multipoles may need more memory at any. */
static inline bool nbody_is_undone(pentad_status status)
{
    return status == PENTAD_ERROR_CANCELLED || status == PENTAD_ERROR_MEMORY;
}

/* Positions, and then velocities. */
static inline nbody_state nbody_state_at(const nbody_system *system, double *room)
{
    return (nbody_state){room, room + system->count * system->dimensions};
}

/* Times that differ from `time` by no more than this are the same time, rounded otherwise. */
static inline double nbody_time_rounding(const pentad_nbody_simulation *simulation, double time)
{
    return 4 * DBL_EPSILON * (fabs(time) + fabs(simulation->stepping.start_time));
}

/* How many pairs a back end sums in some tens of milliseconds. */
int64_t pentad_nbody_pairs_per_batch(const pentad_nbody *plan);

#endif
