/* Plays scenarios with each of their allocations failing in turn. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "faults/trial.h"

/* A program's main: a test for each scenario on each back end, with `ranks` threads as ranks. */
int sweep_on_every_backend(const scenario *scenarios, int ranks, int argc, char **argv);

#endif
