#include "command.h"

extern const cli_engine beamform_engine, nbody_engine, laplace_engine, qtm_engine, reduce_engine;

const cli_engine *const cli_engines[] = {&beamform_engine, &nbody_engine,  &laplace_engine,
                                         &qtm_engine,      &reduce_engine, NULL};
