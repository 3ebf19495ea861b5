#include "figures/glow.h"

#include <math.h>
#include <string.h>

#include "arena.h"

/* One of the Gaussians whose sum a point becomes. */
typedef struct layer {
    double sigma, weight;
} layer;

enum { LAYERS = 3 };

static layer layer_of(double width, int k)
{
    return (layer[LAYERS]){{fmin(0.7, width), 0.06}, {width, 0.64}, {3 * width, 0.3}}[k];
}

static int64_t reach_of(double sigma)
{
    return (int64_t)(3.5 * sigma);
}

static double bell(double sigma, int64_t offset)
{
    const double x = (double)offset / sigma;
    return exp(-x * x / 2);
}

static double bell_sum(double sigma)
{
    double sum = 0;
    for (int64_t offset = -reach_of(sigma); offset <= reach_of(sigma); offset++)
        sum += bell(sigma, offset);
    return sum;
}

static void add_scaled(const double *restrict from, double factor, int64_t count,
                       double *restrict to)
{
#pragma omp simd
    for (int64_t k = 0; k < count; k++) to[k] += factor * from[k];
}

/* A row at a time, so that the work stays in the cache: first down the columns, then along. */
static bool add_layer(const pentad_array *map, layer l, double *image)
{
    const int64_t rows = map->shape[0], columns = map->shape[1], reach = reach_of(l.sigma);
    double *taps = cli_alloc(2 * reach + 1, sizeof *taps);
    double *padded = cli_alloc(columns + 2 * reach, sizeof *padded);
    if (!taps || !padded) return false;
    const double sum = bell_sum(l.sigma), *cells = map->data;
    for (int64_t k = 0; k <= 2 * reach; k++) taps[k] = bell(l.sigma, k - reach) / sum;

    for (int64_t y = 0; y < rows; y++) {
        memset(padded + reach, 0, (size_t)columns * sizeof *padded);
        for (int64_t k = 0; k <= 2 * reach; k++) {
            const int64_t source = y + k - reach;
            if (source >= 0 && source < rows)
                add_scaled(cells + source * columns, taps[k], columns, padded + reach);
        }
        for (int64_t k = 0; k <= 2 * reach; k++)
            add_scaled(padded + k, l.weight * taps[k], columns, image + y * columns);
    }
    cli_free(padded);
    cli_free(taps);
    return true;
}

bool glow_develop(const pentad_array *map, double width, pentad_array *out)
{
    bool ok = cli_array(PENTAD_FLOAT64, 2, map->shape, out);
    for (int k = 0; ok && k < LAYERS; k++) ok = add_layer(map, layer_of(width, k), out->data);
    return ok;
}

double glow_peak(double width)
{
    double peak = 0;
    for (int k = 0; k < LAYERS; k++) {
        const layer l = layer_of(width, k);
        peak += l.weight / pow(bell_sum(l.sigma), 2);
    }
    return peak;
}
