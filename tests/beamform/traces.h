/* Scenes for testing the front end, which sees traces and no geometry. */
#ifndef TESTS_BEAMFORM_TRACES_H
#define TESTS_BEAMFORM_TRACES_H

#include "scene.h"

#define CARRIER 5e6

typedef enum front { BUTTERWORTH, ANALYTIC, QUADRATURE, IQ, FRONT_COUNT } front;

/* Three traces a frame, sampled at `rate`, and one pixel that hears the start of the middle one. */
scene scene_of_traces(front kind, double rate, int64_t samples);

/* The same at a rate that suits the kind. */
scene usual_traces(front kind, int64_t samples);

/* Values in a recorded sample. */
int64_t parts_of(const scene *s);

/* Float32 on the host, with I and Q in turn: zeros, or whole numbers that every type holds. */
pentad_array real_echoes(pentad_context *ctx, const scene *s, int64_t frames);
pentad_array real_noise(pentad_context *ctx, const scene *s, int64_t frames);

pentad_array iq_of(pentad_context *ctx, const scene *s, const pentad_array *echoes);

#endif
