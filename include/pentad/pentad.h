/** All of Pentad. */
#ifndef PENTAD_PENTAD_H
#define PENTAD_PENTAD_H

#include <pentad/beamform.h>
#include <pentad/core.h>
#include <pentad/laplace.h>
#include <pentad/nbody.h>
#include <pentad/qtm.h>
#include <pentad/ranks.h>
#include <pentad/reduce.h>

#endif
