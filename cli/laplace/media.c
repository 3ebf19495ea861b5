#include "media.h"

#include <math.h>
#include <stdlib.h>

#include "arena.h"
#include "random.h"

enum { SEED = 1, DEVIATIONS = 4, WIDEST_BLUR = 4, THRESHOLD_SAMPLES = 1 << 19 };

typedef struct gaussian {
    int radius;
    float weights[2 * DEVIATIONS * WIDEST_BLUR + 1];
} gaussian;

static gaussian gaussian_of(int deviation)
{
    gaussian g = {.radius = DEVIATIONS * deviation};
    for (int tap = -g.radius; tap <= g.radius; tap++)
        g.weights[tap + g.radius] = (float)exp(-0.5 * tap * tap / (deviation * deviation));
    return g;
}

/* The noise has a margin, which the blur uses up, so that no edge is special. */
static bool blur_axis(const gaussian *g, int axis, pentad_array *noise)
{
    pentad_array blurred = pentad_array_slice(noise, axis, 0, noise->shape[axis] - 2LL * g->radius);
    const pentad_array from = blurred;
    if (!cli_array(PENTAD_FLOAT32, from.rank, from.shape, &blurred)) return false;

    const int64_t width = from.shape[from.rank - 1], height = from.shape[from.rank - 2];
    const int64_t rows = pentad_array_count(&from) / width;
#pragma omp parallel for
    for (int64_t row = 0; row < rows; row++) {
        const float *source = (const float *)from.data + row / height * from.strides[0] +
                              row % height * from.strides[from.rank - 2];
        float *sums = (float *)blurred.data + row * width;
        for (int tap = 0; tap <= 2 * g->radius; tap++) {
            const float weight = g->weights[tap], *shifted = source + tap * from.strides[axis];
#pragma omp simd
            for (int64_t x = 0; x < width; x++) sums[x] += weight * shifted[x];
        }
    }
    cli_free(noise->data);
    *noise = blurred;
    return true;
}

static int compare_floats(const void *a, const void *b)
{
    const float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

/* The value that `share` of an even sample of the field exceeds. */
static bool find_threshold(const pentad_array *field, double share, float *threshold)
{
    const int64_t count = pentad_array_count(field), step = count / THRESHOLD_SAMPLES | 1;
    const int64_t samples = count / step;
    float *sample = cli_alloc(samples, sizeof *sample);
    if (!sample) return false;
    for (int64_t k = 0; k < samples; k++) sample[k] = ((const float *)field->data)[k * step];
    qsort(sample, (size_t)samples, sizeof *sample, compare_floats);
    *threshold = sample[(int64_t)((1 - share) * (double)(samples - 1))];
    return true;
}

bool medium_make(medium_recipe recipe, int rank, const int64_t *shape, pentad_array *mask)
{
    const gaussian g = gaussian_of(recipe.blur);
    int64_t padded[PENTAD_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) padded[axis] = shape[axis] + 2LL * g.radius;

    pentad_array field;
    if (!cli_array(PENTAD_FLOAT32, rank, padded, &field)) return false;
    random_fill_uniform(&field, SEED, -1, 1);
    for (int axis = 0; axis < rank; axis++)
        if (!blur_axis(&g, axis, &field)) return false;

    float threshold;
    if (!find_threshold(&field, recipe.share, &threshold) ||
        !cli_array(PENTAD_UINT8, rank, shape, mask))
        return false;
    const float *values = field.data;
    uint8_t *cells = mask->data;
    const int64_t count = pentad_array_count(mask);
#pragma omp parallel for
    for (int64_t k = 0; k < count; k++) cells[k] = values[k] > threshold;
    cli_free(field.data);
    return true;
}
