#include "qtm/join_sample.h"

#include <stdlib.h>

enum { ROWS_TAKEN_IN_FULL = 1 << 16, LATER_STEP = 1009 };

typedef struct joined_point {
    int64_t row, feature;
    double latitude, longitude;
} joined_point;

enum { POINT_WORDS = sizeof(joined_point) / sizeof(int64_t) };

bool join_sample_start(join_sample *sample)
{
    *sample = (join_sample){cli_alloc(0, sizeof(joined_point)), 0};
    return sample->points != NULL;
}

static int64_t first_taken_from(int64_t row)
{
    return row < ROWS_TAKEN_IN_FULL ? row : (row + LATER_STEP - 1) / LATER_STEP * LATER_STEP;
}

bool join_sample_take(join_sample *sample, const point_rows *run, const int64_t *found)
{
    const int64_t first = run->file.first, count = run->file.count;
    const int64_t most = first < ROWS_TAKEN_IN_FULL ? count : count / LATER_STEP + 1;
    sample->points = cli_resize(sample->points, sample->count + most, sizeof(joined_point));
    if (!sample->points) return false;
    for (int64_t row = first_taken_from(first); row < first + count;
         row = first_taken_from(row + 1))
        sample->points[sample->count++] =
            (joined_point){row, found[row - first], point_number(&run->latitudes, row - first),
                           point_number(&run->longitudes, row - first)};
    return true;
}

static int compare_rows(const void *a, const void *b)
{
    const int64_t x = ((const joined_point *)a)->row, y = ((const joined_point *)b)->row;
    return (x > y) - (x < y);
}

static pentad_array field_of(void *first, pentad_type type, int64_t count)
{
    pentad_array field = pentad_vector(first, type, count);
    field.strides[0] = POINT_WORDS;
    return field;
}

static bool verify_points(pentad_qtm_shapes *shapes, joined_point *points, int64_t count,
                          pentad_verification *verdict)
{
    const pentad_array lat = field_of(&points->latitude, PENTAD_FLOAT64, count);
    const pentad_array lon = field_of(&points->longitude, PENTAD_FLOAT64, count);
    const pentad_array found = field_of(&points->feature, PENTAD_INT64, count);
    pentad_verification part;
    pentad_verification_init(&part, sizeof part);
    if (!cli_check(pentad_qtm_join_verify(shapes, &lat, &lon, NULL, &found, &part), NULL))
        return false;
    if (part.worst >= 0) part.worst = points[part.worst].row;
    report_join_verifications(verdict, &part, 0);
    return true;
}

bool join_sample_verify(const join_sample *sample, pentad_qtm_shapes *shapes,
                        pentad_verification *verdict)
{
    pentad_array all =
        pentad_array_view(sample->points, PENTAD_INT64, 2, (int64_t[]){sample->count, POINT_WORDS});
    if (!gather_rows(&all, &all)) return false;
    if (!team_leads()) return true;

    joined_point *points = all.data;
    const int64_t count = all.shape[0];
    const int64_t head = count < ROWS_TAKEN_IN_FULL ? count : ROWS_TAKEN_IN_FULL;
    qsort(points, (size_t)count, sizeof *points, compare_rows);
    pentad_verification_init(verdict, sizeof *verdict);
    return verify_points(shapes, points, head, verdict) &&
           (head == count || verify_points(shapes, points + head, count - head, verdict));
}
