/* Cases of the tuned sums against the reference. One that fails is printed, and the rest still run.
 */
#ifndef TESTS_BEAMFORM_CASES_H
#define TESTS_BEAMFORM_CASES_H

#include "scene.h"

/* A test's cases stand between these. The reference is the judge, so it skips. */
pentad_context *begin_cases(void **state);
void end_cases(void);

/* Of a list whose first `small` cases are enough under a sanitizer. */
#define CASES(list, small) (small_cases_only() ? (size_t)(small) : LENGTH(list))

/* Enough frames for the kernels of batches. */
enum { BATCH = 9 };

pentad_beamform_axis axis_from(double first, double step, int64_t count);
const double *random_values(int64_t count, double low, double high);
int64_t pixels_of(const scene *s);

/* Pixels a fraction of a sample apart. */
scene fine_scene(chain kind);

/* Real and complex traces with each interpolation. Neighbours in the list differ in both. */
enum { VARIANTS = 8 };

scene as_variant(scene s, size_t variant);

/* A smaller fine scene, with any number of plane waves. */
scene few_terms(size_t variant, int64_t transmits);

/* Float32, and on the GPU float16, which is another kernel only there. */
size_t precision_count(void);
extern const pentad_type case_precisions[2];

/* Counts a failure, and prints the start of its line. */
void fail_case(const char *what, const scene *s, const pentad_array *images);

/* In each precision. Verification judges each frame by its own RMS. */
void check_echoes(pentad_context *ctx, const char *what, scene s, const pentad_array *echoes);

/* White noise hides no error of delay. */
void check_noise(pentad_context *ctx, const char *what, scene s, int64_t frames);

/* Each back end has a kernel for a few frames and one for batches. */
void check_both_kernels(pentad_context *ctx, const char *what, scene s);

#endif
