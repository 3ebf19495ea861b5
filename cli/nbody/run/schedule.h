/* How a run steps, where it ends, and the times at which it is looked at. */
#ifndef CLI_NBODY_RUN_SCHEDULE_H
#define CLI_NBODY_RUN_SCHEDULE_H

#include "nbody/bodies.h"

enum { ENDS_AT_A_TIME = -1 };

/* Output k is at start + k every. */
typedef struct schedule {
    double start;
    double every;    /* Negative in a run backwards, and 0 if there are no outputs. */
    int64_t outputs; /* That are written, which is also the number of the next. */
    int64_t steps;   /* The count at which the run ends; or ENDS_AT_A_TIME, */
    double until;    /* which is this. */
} schedule;

/* --integrator, --dt and the like; and --until and --steps, which `resume` takes too. */
extern const option stepping_options[], end_options[];

/* Reads them all, so that a mistake shows before the bodies are read. */
bool schedule_choose(const cli_job *job, pentad_nbody_stepping *stepping, schedule *out);

/* Then sets the start, and points the steps and the outputs at the end. */
bool schedule_begin(double start, pentad_nbody_stepping *stepping, schedule *plan);

/* Moves the end of a run that has begun to where --until or --steps says, if either is given. */
bool schedule_extend(const cli_job *job, const pentad_nbody_simulation *simulation,
                     const pentad_nbody_stepping *stepping, schedule *plan);

double schedule_output_time(const schedule *plan, int64_t number);

/* Whether the outputs lie far more than rounding apart. */
bool schedule_is_resolved(const schedule *plan);

/* Whether the next output comes no later than the end. */
bool schedule_has_output(const schedule *plan);

/* Whether an output and the end differ by rounding at most, as 3 x 0.1 and 0.3 do. */
bool schedule_ends_with(const schedule *plan, int64_t number);

/* About how many times the run will sum all forces, for the choice of a back end. */
bool schedule_estimate_evaluations(const cli_job *job, const schedule *plan,
                                   const pentad_nbody_stepping *stepping, const bodies *b,
                                   int64_t *out);

const char *integrator_name(pentad_nbody_integrator integrator);

static inline bool has_fixed_step(const pentad_nbody_stepping *stepping)
{
    return stepping->integrator != PENTAD_NBODY_INTEGRATOR_HERMITE &&
           stepping->integrator != PENTAD_NBODY_INTEGRATOR_ADAPTIVE;
}

#endif
