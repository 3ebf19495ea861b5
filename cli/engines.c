#include "compare/compare.h"
#include "job.h"

extern const cli_engine beamform_engine, nbody_engine, laplace_engine, qtm_engine, reduce_engine;

const cli_engine *const cli_engines[] = {&beamform_engine, &nbody_engine,  &laplace_engine,
                                         &qtm_engine,      &reduce_engine, NULL};

const cli_command *const cli_tools[] = {&compare_command, &demo_command, &doctor_command,
                                        &bench_command, NULL};
