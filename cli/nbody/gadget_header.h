/* What a GADGET-style file says about its bodies, under the names that each code gives it. */
#ifndef CLI_NBODY_GADGET_HEADER_H
#define CLI_NBODY_GADGET_HEADER_H

#include "formats/tree.h"
#include "nbody/bodies.h"

/* The attribute of /Header that lists a value for each type; `fallback` where it lists none. */
void gadget_type_list(tree_node root, const char *name, double fallback, double values[BODY_TYPES]);

/* An attribute of /Header that is one number. */
double gadget_header_number(tree_node root, const char *name, double fallback);

/* Refuses a cosmological snapshot, and notes a periodic box. */
bool gadget_check_isolated(tree_node root);

/* The time, the units, G and the kernel. */
bool gadget_read_settings(tree_node root, bodies *b);

/* Plummer-equivalent, or NaN if the file does not say. */
double gadget_softening(tree_node root, int type);

#endif
