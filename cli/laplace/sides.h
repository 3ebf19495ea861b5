/* --side: what holds at each side of the box. */
#ifndef CLI_LAPLACE_SIDES_H
#define CLI_LAPLACE_SIDES_H

#include "box.h"

/* Sets the sides of a domain that has its shape, and those of its load. */
bool sides_read(const option_values *options, pentad_laplace_domain *domain,
                pentad_laplace_load *load);

/* "x-", "x+" and so on. */
const char *side_name(int side);

#endif
