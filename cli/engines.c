#include "command.h"

extern const cli_engine beamform_engine, nbody_engine, laplace_engine, qtm_engine, reduce_engine;

const cli_engine *const cli_engines[] = {
#ifdef HAS_beamform
    &beamform_engine,
#endif
#ifdef HAS_nbody
    &nbody_engine,
#endif
#ifdef HAS_laplace
    &laplace_engine,
#endif
#ifdef HAS_qtm
    &qtm_engine,
#endif
#ifdef HAS_reduce
    &reduce_engine,
#endif
    NULL};
