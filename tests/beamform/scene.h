/* A whole beamforming job in one struct, for tests to vary. */
#ifndef TESTS_BEAMFORM_SCENE_H
#define TESTS_BEAMFORM_SCENE_H

#include <complex.h>
#include <math.h>
#include <pentad/beamform.h>

#include "support/support.h"

#define PI 3.14159265358979323846

typedef struct scene {
    pentad_beamform_probe probe;
    pentad_beamform_transmits transmits;
    pentad_beamform_recording recording;
    pentad_beamform_grid grid;
    pentad_beamform_options options;
} scene;

/* What is recorded, and what is done to it. */
typedef enum chain { CHAIN_IQ, CHAIN_RF, CHAIN_BUTTERWORTH, CHAIN_ANALYTIC, CHAIN_COUNT } chain;

/* 21 elements, 2 transmits and 150 samples, on 11 x 7 pixels that reach past both their ends. */
scene small_scene(chain kind);

pentad_status try_plan(pentad_context *ctx, const scene *s, pentad_beamform **plan);
pentad_beamform *plan_of(pentad_context *ctx, const scene *s);

/* Host arrays of float32 or complex64. The images start as NaN. */
pentad_array silent_echoes(const scene *s, int64_t frames);
pentad_array noise_echoes(const scene *s, int64_t frames);
pentad_array blank_images(const scene *s, int64_t frames);

int64_t floats_in(const pentad_array *array);

/* The images, on the host, made from arrays in the back end's own memory. */
pentad_array image_of(pentad_context *ctx, const scene *s, const pentad_array *echoes);

pentad_verification verification_of(pentad_context *ctx, const scene *s, const pentad_array *echoes,
                                    const pentad_array *images);

/* The RMS difference of two contiguous host arrays over the second's RMS. */
double relative_difference(const pentad_array *a, const pentad_array *b);

#endif
