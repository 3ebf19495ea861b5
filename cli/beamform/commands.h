/* The parts of `pentad beamform`. */
#ifndef CLI_BEAMFORM_COMMANDS_H
#define CLI_BEAMFORM_COMMANDS_H

#include "command.h"

extern const option beamform_doppler_options[], beamform_simulate_options[];

bool beamform_run_image(cli_job *job);
bool beamform_run_doppler(cli_job *job);
bool beamform_run_info(cli_job *job);
bool beamform_run_simulate(cli_job *job);

/* The sensitivity of an element that is so many wavelengths wide, in the arena. */
const double *beamform_directivity(double width);

/* A benchmark's variant is one of the four scans, with any of the changes that follow. */
enum {
    BEAMFORM_BENCH_DISK = 1 << 0,
    BEAMFORM_BENCH_COMPOUND = 1 << 1,
    BEAMFORM_BENCH_VOLUME = 1 << 2,
    BEAMFORM_BENCH_RF = 1 << 3,
    BEAMFORM_BENCH_F16 = 1 << 4,
    BEAMFORM_BENCH_HANN = 1 << 5,
    BEAMFORM_BENCH_LANCZOS = 1 << 6,
    BEAMFORM_BENCH_ODD = 1 << 7 /* One frame more. */
};

bool beamform_bench(bench_run *run);
bool beamform_check(pentad_context *ctx, pentad_verification *verification);
bool beamform_demo(demo_run *run);

enum { BEAMFORM_STREAM_LINK, BEAMFORM_STREAM_KERNEL, BEAMFORM_BUTTERWORTH, BEAMFORM_ANALYTIC };

bool beamform_bench_stream(bench_run *run);
bool beamform_bench_demodulation(bench_run *run);

bool beamform_bench_doppler(bench_run *run);

#endif
