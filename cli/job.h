/* Runs one command, from its arguments to its report. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "command.h"

/* The options of every command, and -o for those that have results. */
extern const option common_options[], output_options[];

/* `name` is as typed, such as "qtm index"; `argv` is what follows it. */
bool job_run(const cli_command *command, const char *name, int argc, char **argv);

/* Another context with the job's threads and GPU, on this rank alone, released with the arena. */
pentad_context *job_context(const cli_job *job, pentad_backend backend);

/* The back end asked for, with `auto` as the GPU if there is one, however small the work. */
pentad_backend job_fastest_backend(const cli_job *job);

/* "cpu (AMD EPYC, 2 threads)" and the like, for the context's latest computation. */
const char *job_describe_backend(const pentad_context *ctx);

/* The commands that belong to no engine. */
extern const cli_command demo_command, doctor_command, bench_command;

#endif
