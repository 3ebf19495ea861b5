/* The problem that the options of `pentad laplace solve` describe. */
#ifndef CLI_LAPLACE_PROBLEM_H
#define CLI_LAPLACE_PROBLEM_H

#include "fields.h"

enum { INPUT_CONDUCTIVITY, INPUT_SOURCE, INPUT_FIXED, INPUT_GUESS, PROBLEM_INPUTS };

/* An option that takes a file or a number. */
typedef struct problem_input {
    const char *option;
    image_data file; /* Its name is NULL if there is none. */
    double constant;
} problem_input;

/* It points into itself, so it stays where it was read. */
typedef struct problem {
    problem_input inputs[PROBLEM_INPUTS];
    solution solution; /* All but its `u` and its plane. */
    const pentad_array *guess;
} problem;

bool problem_read(const option_values *options, problem *out);

#endif
