#include "laplace/steps.h"
#include "multigrid/step_device.cuh"

LAPLACE_STEPS(DEFINE_STEP)
