/* A tiny linear array, and a few pixels that its echoes reach. */
#ifndef TESTS_FAULTS_SCANNER_H
#define TESTS_FAULTS_SCANNER_H

#include "faults/trial.h"

enum { ELEMENTS = 8, SAMPLES = 96, ROWS = 6, COLUMNS = 5, PIXELS = ROWS * COLUMNS };

typedef struct scanner {
    pentad_beamform_probe probe;
    pentad_beamform_transmits transmits;
    pentad_beamform_recording recording;
    pentad_beamform_grid grid;
    pentad_beamform_options options;
} scanner;

static inline scanner small_scanner(void)
{
    scanner s;
    pentad_beamform_probe_init(&s.probe, sizeof s.probe);
    pentad_beamform_transmits_init(&s.transmits, sizeof s.transmits);
    pentad_beamform_recording_init(&s.recording, sizeof s.recording);
    pentad_beamform_grid_init(&s.grid, sizeof s.grid);
    pentad_beamform_options_init(&s.options, sizeof s.options);
    s.probe.elements = ELEMENTS;
    s.probe.pitch = 0.3e-3;
    s.recording.samples = SAMPLES;
    s.recording.sampling_frequency = 20e6;
    s.recording.center_frequency = 5e6;
    s.grid.x = (pentad_beamform_axis){-0.21e-3, 0.19e-3, COLUMNS};
    s.grid.z = (pentad_beamform_axis){2.03e-3, 2.41e-3, ROWS};
    return s;
}

#endif
