/* The parts of `pentad beamform`. */
#ifndef CLI_BEAMFORM_COMMANDS_H
#define CLI_BEAMFORM_COMMANDS_H

#include "command.h"

extern const option beamform_doppler_options[], beamform_simulate_options[];

bool beamform_run_image(cli_job *job);
bool beamform_run_doppler(cli_job *job);
bool beamform_run_info(cli_job *job);
bool beamform_run_simulate(cli_job *job);

enum { BEAMFORM_DISK_F16, BEAMFORM_DISK_F32, BEAMFORM_RF_F32 };

bool beamform_bench(bench_run *run);
bool beamform_check(pentad_context *ctx, pentad_verification *verification);
bool beamform_demo(demo_run *run);

enum { BEAMFORM_STREAM_LINK, BEAMFORM_STREAM_KERNEL, BEAMFORM_BUTTERWORTH, BEAMFORM_ANALYTIC };

bool beamform_bench_stream(bench_run *run);
bool beamform_bench_demodulation(bench_run *run);

bool beamform_bench_doppler(bench_run *run);

#endif
