#include "laplace/steps.h"

#include "multigrid/step_host.h"

LAPLACE_STEPS(DEFINE_STEP)
