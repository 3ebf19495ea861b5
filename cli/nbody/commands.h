/* The parts of the nbody engine, and what they share. */
#ifndef CLI_NBODY_COMMANDS_H
#define CLI_NBODY_COMMANDS_H

#include "nbody/force_law.h"
#include "nbody/method.h"

extern const option forces_options[], run_options[], make_options[], info_options[],
    convert_options[];
extern const option *const run_shared_options[], *const resume_shared_options[];
extern const cli_result forces_results[], run_results[], make_results[], convert_results[];

bool nbody_forces(cli_job *job);
bool nbody_run(cli_job *job);
bool nbody_resume(cli_job *job);
bool nbody_make(cli_job *job);
bool nbody_info(cli_job *job);
bool nbody_convert(cli_job *job);
bool nbody_demo(demo_run *run);
bool nbody_check(pentad_context *ctx, pentad_verification *verification);
extern const bench_case nbody_benchmarks[], nbody_huge_benchmark;

#define COM4521_TIME_STEP 0.01

void nbody_report_energy(const char *when, double kinetic, double potential);

/* These are destroyed with the arena, and give NULL on failure. */
pentad_nbody *nbody_plan(pentad_context *ctx, const bodies *b, const pentad_nbody_options *law);
pentad_nbody_simulation *nbody_simulation(pentad_context *ctx, const bodies *b,
                                          const pentad_nbody_options *law,
                                          const pentad_nbody_stepping *stepping);
pentad_nbody_simulation *nbody_load_simulation(pentad_context *ctx, const input_file *checkpoint);

/* With the defaults for the rest. */
pentad_nbody_stepping nbody_stepping(pentad_nbody_integrator integrator, double time_step);

/* Copies the present state into `b`, and checks it unless `verification` is NULL. */
bool nbody_fetch_state(pentad_nbody_simulation *simulation, const bodies *b,
                       pentad_verification *verification);

#endif
