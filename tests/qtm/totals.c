#include "totals.h"

#include <math.h>
#include <stdlib.h>

sample random_sample(int64_t count, double crowded, bool has_values)
{
    const place centres[] = {{90, 0}, {0, 180}, {51.5, -0.1}, {-33.9, 151.2}, {-12, -77}};
    sample s = {test_memory(count, sizeof(place)), test_memory(count, sizeof(double)), count};
    for (int64_t i = 0; i < count; i++) {
        s.places[i] = random_uniform(0, 1) < crowded
                          ? random_place_near(centres[random_bits() % LENGTH(centres)], 1e-5)
                          : random_place();
        if (i % 101 == 100) s.places[i].longitude = NAN;
        const double whole = (double)((int64_t)random_bits() >> 11);
        s.values[i] = i % 13 == 12 ? NAN : ldexp(whole, (int)(random_bits() % 48) - VALUE_SCALE);
    }
    if (!has_values) s.values = NULL;
    return s;
}

static int compare_totals(const void *a, const void *b)
{
    const int64_t x = ((const total *)a)->id, y = ((const total *)b)->id;
    return (x > y) - (x < y);
}

total *totals_of(sample s, int level, const pentad_qtm_options *options, int64_t *occupied)
{
    total *t = test_memory(s.count, sizeof *t);
    int64_t kept = 0;
    for (int64_t i = 0; i < s.count; i++) {
        const int64_t cell = pentad_qtm_cell_at(s.places[i].latitude, s.places[i].longitude, level,
                                                options->geometry);
        const double value = s.values ? s.values[i] : NAN;
        if (!cell) continue;
        t[kept++] =
            (total){pentad_qtm_cell_convert(cell, level, PENTAD_QTM_IDS_NATIVE, options->ids),
                    1,
                    !isnan(value),
                    value,
                    value,
                    isnan(value) ? 0 : (__int128)ldexp(value, VALUE_SCALE)};
    }
    qsort(t, (size_t)kept, sizeof *t, compare_totals);
    *occupied = 0;
    for (int64_t i = 0; i < kept; i++) {
        if (*occupied == 0 || t[*occupied - 1].id != t[i].id) {
            t[(*occupied)++] = t[i];
            continue;
        }
        total *all = &t[*occupied - 1];
        *all = (total){all->id,
                       all->count + 1,
                       all->value_count + t[i].value_count,
                       fmin(all->minimum, t[i].minimum),
                       fmax(all->maximum, t[i].maximum),
                       all->sum + t[i].sum};
    }
    return t;
}

/* A quotient of over 54 bits, made odd if it is inexact, rounds as the true one does. */
static double mean_of(const total *t)
{
    if (t->value_count == 0) return NAN;
    if (t->sum == 0) return 0;
    unsigned __int128 size = (unsigned __int128)(t->sum < 0 ? -t->sum : t->sum);
    int shift = 0;
    for (; size >> 126 == 0; shift++) size *= 2;
    const uint64_t count = (uint64_t)t->value_count;
    const double mean = ldexp((double)(size / count | (size % count != 0)), -shift - VALUE_SCALE);
    return t->sum < 0 ? -mean : mean;
}

void assert_same(double found, double expected)
{
    if (found != expected && !(isnan(found) && isnan(expected)))
        fail_msg("%a is not %a", found, expected);
}

void assert_statistic(const void *found, int64_t i, pentad_qtm_statistic statistic, const total *t,
                      double area)
{
    const int64_t *counts = found;
    const double *numbers = found;
    switch (statistic) {
    case PENTAD_QTM_STATISTIC_COUNT: assert_int_equal(counts[i], t->count); break;
    case PENTAD_QTM_STATISTIC_VALUE_COUNT: assert_int_equal(counts[i], t->value_count); break;
    case PENTAD_QTM_STATISTIC_DENSITY_PER_SR:
        assert_same(numbers[i], (double)t->count / area);
        break;
    case PENTAD_QTM_STATISTIC_SUM:
        assert_same(numbers[i], ldexp((double)t->sum, -VALUE_SCALE));
        break;
    case PENTAD_QTM_STATISTIC_MEAN: assert_same(numbers[i], mean_of(t)); break;
    case PENTAD_QTM_STATISTIC_MIN: assert_same(numbers[i], t->minimum); break;
    default: assert_same(numbers[i], t->maximum);
    }
}
