/* The options of the verbs. */
#ifndef CLI_LAPLACE_OPTION_TABLES_H
#define CLI_LAPLACE_OPTION_TABLES_H

#include "options.h"

extern const option solve_options[], tortuosity_options[], impedance_options[], fill_options[],
    relax_options[];

/* For every verb that iterates, and for those that read any grid. */
extern const option iteration_limit_options[], grid_file_options[];

#endif
