/* The force law: an option beats the file, and the file beats the default. */
#ifndef CLI_NBODY_FORCE_LAW_H
#define CLI_NBODY_FORCE_LAW_H

#include "nbody/bodies.h"

extern const option law_options[], precision_options[];

/* The model of Sheffield's course COM4521. */
#define COM4521_GRAVITY 9.8
#define COM4521_SOFTENING 2.0

bool nbody_uses_com4521(const cli_job *job);

/* Puts into `b` the G, softenings and kernel that the options give, and leaves the rest. */
bool nbody_apply_law_options(const cli_job *job, bodies *b);

/*
 * The same with the defaults for the rest, and with the precision and the method that were asked
 * for. Reports the law, and where each part came from.
 */
bool nbody_choose_law(const cli_job *job, bodies *b, pentad_nbody_options *out);

/* Reports the law that `b` holds. */
void nbody_report_law(const bodies *b);

/* Sets the JSON keys of the softening: a number, or null and its range. */
void nbody_report_softening(body_range softening);

#endif
