#include "multigrid/steps.h"

#include "multigrid/step_host.h"

MULTIGRID_STEPS(DEFINE_STEP)
