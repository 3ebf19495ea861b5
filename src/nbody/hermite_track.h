/* What the three parts of the Hermite integrator share: its steps, its start and its check. */
#ifndef PENTAD_NBODY_HERMITE_TRACK_H
#define PENTAD_NBODY_HERMITE_TRACK_H

#include "nbody/hermite.h"
#include "nbody/simulation.h"

/* The marks. Checkpoints hold these, so they never change. */
enum { EPOCH, NEXT_BLOCK, BLOCKS_TAKEN, BODIES_MOVED, TYPICAL_TIME, HERMITE_MARKS };

/* The work space is the sources' rows, then the order and the list of due slots in 4 bytes each. */
static inline int64_t hermite_rows_length(const pentad_nbody *plan)
{
    return MOVING_SOURCE_ROWS * nbody_source_stride(plan->system.count);
}

static inline int64_t hermite_work_length(const pentad_nbody *plan)
{
    return hermite_rows_length(plan) + plan->system.count;
}

/* The simulation's time, as a fraction of the track's epoch. */
static inline double hermite_present(const pentad_nbody_simulation *simulation)
{
    const pentad_nbody_stepping *stepping = &simulation->stepping;
    return (simulation->time - stepping->start_time) / stepping->time_step -
           simulation->marks[EPOCH];
}

/* Float32 counts in the total mass, the typical time, and this length, which those two give. */
double pentad_hermite_length_unit(const pentad_nbody_simulation *simulation);

nbody_hermite pentad_hermite_of(const pentad_nbody_simulation *simulation, hermite_purpose purpose);

/* For a purpose other than HERMITE_STEP. It can be cancelled. */
pentad_status pentad_hermite_move_all(const pentad_nbody_simulation *simulation,
                                      hermite_purpose purpose, double now);

/* The order, for a call on the host. */
const int32_t *pentad_hermite_fetch_order(pentad_call *call,
                                          const pentad_nbody_simulation *simulation);

/* Sets the rows that no prediction writes. All arrays are on the host. */
void pentad_hermite_set_masses(const nbody_sources *sources, const nbody_field *bodies,
                               const int32_t *order);

pentad_status pentad_hermite_start(pentad_nbody_simulation *simulation);
pentad_status pentad_hermite_restore(pentad_nbody_simulation *simulation);
pentad_status pentad_hermite_verify(pentad_nbody_simulation *simulation, pentad_call *call,
                                    const nbody_state *copy, pentad_verification *tally);

#endif
