/* Checks on the arguments, which every back end shares. */
#ifndef PENTAD_BEAMFORM_CHECKS_H
#define PENTAD_BEAMFORM_CHECKS_H

#include "beamform/setup.h"

PENTAD_BEGIN_C

#define REFUSE(...) pentad_fail(PENTAD_ERROR_ARGUMENT, __VA_ARGS__)

/* Each refuses values that are wrong in themselves, or beside those that were checked before. */
pentad_status pentad_beamform_check_probe(const pentad_beamform_probe *probe);
pentad_status pentad_beamform_check_acquisition(const beamform_setup *setup);
pentad_status pentad_beamform_check_options(const beamform_setup *setup);
pentad_status pentad_beamform_check_grid(const beamform_setup *setup);
pentad_status pentad_beamform_check_tables(const beamform_setup *setup);

/* Refuses a probe whose size makes no sense beside the wavelength. Needs its elements. */
pentad_status pentad_beamform_check_scale(const beamform_setup *setup);

/* Refuses a grid that hears no echo, or lies too far off for the kernels' arithmetic. */
pentad_status pentad_beamform_check_reach(const beamform_setup *setup);

pentad_status pentad_beamform_check_arrays(const beamform_setup *setup, const pentad_array *echoes,
                                           const pentad_array *images);

PENTAD_END_C

#endif
