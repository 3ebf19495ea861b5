/* Seeded data for benchmarks, the demo and the doctor. */
#ifndef CLI_RANDOM_H
#define CLI_RANDOM_H

#include <pentad/core.h>

/*
 * Both fill a contiguous host array of float32, float64 or a complex type, on all cores. The first
 * also fills uint8, from a range within 0 to 256.
 */
void random_fill_uniform(const pentad_array *array, uint64_t seed, double low, double high);
void random_fill_normal(const pentad_array *array, uint64_t seed);

#endif
