/* Seeded points for the grid's benchmarks. */
#ifndef CLI_QTM_BENCH_POINTS_H
#define CLI_QTM_BENCH_POINTS_H

#include "command.h"

typedef enum qtm_scatter {
    QTM_OVER_MAP,    /* Uniform in latitude and longitude. */
    QTM_OVER_SPHERE, /* Uniform by area. */
    QTM_IN_CLUSTERS  /* Each in one of QTM_CLUSTERS cells of QTM_CLUSTER_LEVEL, chosen at random. */
} qtm_scatter;

enum { QTM_CLUSTERS = 5, QTM_CLUSTER_LEVEL = 8 };

/* Float64. */
typedef struct qtm_sample {
    pentad_array latitudes, longitudes;
} qtm_sample;

/* The base 2 logarithm of a benchmark's points. The CPU's are far beyond its caches. */
int qtm_bench_exponent(pentad_backend backend);

/* On the host. */
bool qtm_random_sample(int64_t count, uint64_t seed, qtm_scatter scatter, qtm_sample *out);

/* Takes the points from position `first`. */
typedef pentad_status qtm_sample_sink(const void *user, int64_t first, const qtm_sample *chunk);

/* Makes the points in chunks, which spare the host's memory. */
bool qtm_feed_sample(int64_t count, qtm_scatter scatter, qtm_sample_sink *sink, const void *user);

/* In the back end's own memory. */
bool qtm_bench_sample(bench_run *run, int64_t count, qtm_scatter scatter, qtm_sample *out);

#endif
