/* The method that sums the forces: every pair, or multipoles to a tolerance. */
#ifndef CLI_NBODY_METHOD_H
#define CLI_NBODY_METHOD_H

#include "nbody/bodies.h"

extern const option method_options[];

/*
 * Checks --method and --tolerance. `needs_direct` is the option, if any, that rules out the
 * multipole method.
 */
bool nbody_check_method(const cli_job *job, const char *needs_direct);

/* The one that was asked for, where a tolerance alone means `auto`. */
pentad_nbody_method nbody_wanted_method(const cli_job *job);
double nbody_method_tolerance(const cli_job *job, double preset);

/* Tells of --method auto on standard error, if it would spare one rank a long, unchosen wait. */
bool nbody_hint_at_method(const cli_job *job, const bodies *b, const pentad_nbody_options *law);

/* Reports the precision and the method in use, which may differ from those that were asked for. */
void nbody_report_sums(cli_job *job, const pentad_nbody_info *info, pentad_nbody_method wanted);

#endif
