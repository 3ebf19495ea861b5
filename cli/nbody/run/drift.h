/* How far a run's energy has drifted, which is the one sign that its steps are too long. */
#ifndef CLI_NBODY_RUN_DRIFT_H
#define CLI_NBODY_RUN_DRIFT_H

#include "nbody/bodies.h"

typedef struct energy {
    double kinetic, potential;
} energy;

/* What the drift is measured on. Checkpoints hold these numbers. */
enum {
    DRIFT_OF_TOTAL = 0,   /* |E - E0| / |E0|. */
    DRIFT_NEAR_ZERO = 1,  /* |E - E0| / (K0 + |W0|), since E0 is nearly 0. */
    DRIFT_OF_TRACERS = 2, /* A lone mass keeps its energy whatever the step; its tracers do not. */
    DRIFT_INTERNAL = 3    /* Without the motion of the whole, whose energy would hide the rest. */
};

typedef struct energy_drift {
    double initial; /* The total energy. */
    int64_t kind;
    double reference, scale; /* The error is |watched energy - reference| / scale. */
    double worst, worst_time;
    bool has_warned;
} energy_drift;

/* Both need the bodies' potentials. */
void drift_begin(energy_drift *drift, const bodies *b, energy e);
double drift_measure(energy_drift *drift, const bodies *b, energy e);

/* What is wrong and what to change, or NULL for a small drift. Direct sums have no `tolerance`. */
const char *drift_warning(const energy_drift *drift, const pentad_nbody_stepping *stepping,
                          double tolerance, const bodies *b);

/* Reports the energy at the start, and `error`, which is that of the end. */
void drift_report(const energy_drift *drift, const bodies *b, double error);

#endif
