#include "random.h"

#include <math.h>

/* SplitMix64 at a position, so that the values do not depend on the number of threads. */
static double uniform_at(uint64_t seed, int64_t position)
{
    uint64_t x = seed * 0xD1342543DE82EF95ULL + ((uint64_t)position + 1) * 0x9E3779B97F4A7C15ULL;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
    return (double)((x ^ (x >> 31)) >> 11) * 0x1p-53;
}

static int64_t count_components(const pentad_array *array)
{
    return pentad_array_count(array) * (pentad_type_is_complex(array->type) ? 2 : 1);
}

static void set_component(const pentad_array *array, int64_t k, double value)
{
    if (array->type == PENTAD_FLOAT32 || array->type == PENTAD_COMPLEX64)
        ((float *)array->data)[k] = (float)value;
    else if (array->type == PENTAD_UINT8)
        ((uint8_t *)array->data)[k] = (uint8_t)value;
    else
        ((double *)array->data)[k] = value;
}

void random_fill_uniform(const pentad_array *array, uint64_t seed, double low, double high)
{
    const int64_t count = count_components(array);
#pragma omp parallel for if (count > 100000)
    for (int64_t k = 0; k < count; k++)
        set_component(array, k, low + (high - low) * uniform_at(seed, k));
}

void random_fill_normal(const pentad_array *array, uint64_t seed)
{
    const int64_t count = count_components(array);
#pragma omp parallel for if (count > 100000)
    for (int64_t k = 0; k < count; k += 2) {
        /* Box and Muller's transform. */
        const double radius = sqrt(-2 * log(1 - uniform_at(seed, k)));
        const double angle = 2 * M_PI * uniform_at(seed, k + 1);
        set_component(array, k, radius * cos(angle));
        if (k + 1 < count) set_component(array, k + 1, radius * sin(angle));
    }
}
