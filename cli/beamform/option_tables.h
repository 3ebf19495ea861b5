/* The options that the verbs of `pentad beamform` share. */
#ifndef CLI_BEAMFORM_OPTION_TABLES_H
#define CLI_BEAMFORM_OPTION_TABLES_H

#include "options.h"

extern const option beamform_input_options[], beamform_recording_options[],
    beamform_probe_options[], beamform_wave_options[], beamform_grid_options[],
    beamform_method_options[], beamform_picture_options[];

/* All of them, for a verb's `shared_options`. */
extern const option *const beamform_imaging_options[];

#endif
