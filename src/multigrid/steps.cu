#include "multigrid/step_device.cuh"
#include "multigrid/steps.h"

MULTIGRID_STEPS(DEFINE_STEP)
