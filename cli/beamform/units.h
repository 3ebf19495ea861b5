/* Catches slips of unit, which would otherwise give a meaningless image. */
#ifndef CLI_BEAMFORM_UNITS_H
#define CLI_BEAMFORM_UNITS_H

#include "beamform/source.h"

/* Refuses parameters that no real recording has together, and suggests what was meant. */
bool check_units(const source *s);

#endif
