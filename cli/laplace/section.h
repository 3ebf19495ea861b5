/* A transmission line's cross-section, drawn in the colours of David Kirkby's atlc. */
#ifndef CLI_LAPLACE_SECTION_H
#define CLI_LAPLACE_SECTION_H

#include "options.h"

typedef struct line_section {
    const char *name;
    pentad_array volts;        /* 1, 0 or -1 in a conductor, and NaN in a dielectric. */
    pentad_array permittivity; /* Relative. */
} line_section;

/* Reads the picture, with the colours of --dielectric beside the built-in ones. */
bool section_read(const option_values *options, const char *path, line_section *out);

#endif
