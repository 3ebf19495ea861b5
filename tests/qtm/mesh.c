#include "mesh.h"

#include <math.h>

static triangle triangle_of_row_major(int64_t id, int level)
{
    triangle t = {level, id >> 2 * level, 0, 0};
    const int64_t offset = id - (t.octant << 2 * level);
    for (int64_t bit = (int64_t)1 << level; bit > 0; bit /= 2)
        if ((t.row + bit) * (t.row + bit) <= offset) t.row += bit;
    t.column = offset - t.row * t.row;
    return t;
}

/* Each zero digit turns the triangle over, which complements the coordinates' later bits. */
static triangle triangle_of_native(int64_t id, int level)
{
    int64_t a = 0;
    int64_t c = 0;
    int inverted = 0;
    for (int k = 1; k <= level; k++) {
        const int64_t digit = id >> (59 - 2 * k) & 3;
        a = 2 * a + ((digit == 1) ^ inverted);
        c = 2 * c + ((digit == 3) ^ inverted);
        inverted ^= digit == 0;
    }
    return (triangle){level, id >> 59, ((int64_t)1 << level) - 1 - a, 2 * c + inverted};
}

triangle triangle_of_id(int64_t id, int level, pentad_qtm_ids ids)
{
    const triangle t = ids == PENTAD_QTM_IDS_NATIVE ? triangle_of_native(id, level)
                                                    : triangle_of_row_major(id, level);
    assert_in_range(t.octant, 0, 7);
    assert_int_equal(id_of_triangle(t, ids), id);
    return t;
}

int64_t id_of_triangle(triangle t, pentad_qtm_ids ids)
{
    if (ids == PENTAD_QTM_IDS_ROW_MAJOR)
        return (t.octant << 2 * t.level) + t.row * t.row + t.column;
    const int64_t a = ((int64_t)1 << t.level) - 1 - t.row;
    const int64_t b = t.row - (t.column + 1) / 2;
    const int64_t c = t.column / 2;
    int64_t path = 0;
    for (int k = 0; k < t.level; k++)
        path |= ((a ^ c) >> k & 1) << 2 * k | ((b ^ c) >> k & 1) << (2 * k + 1);
    return t.octant << 59 | (2 * path + 1) << (58 - 2 * t.level);
}

/* `u` counts rows from the pole, and `v` steps from the left edge. */
static void lattice_point(triangle t, int which, int64_t *u, int64_t *v)
{
    static const int steps[2][3][2] = {{{0, 0}, {1, 0}, {1, 1}}, {{1, 1}, {0, 0}, {0, 1}}};
    *u = t.row + steps[t.column % 2][which][0];
    *v = t.column / 2 + steps[t.column % 2][which][1];
}

corner corner_of(triangle t, int which)
{
    int64_t u;
    int64_t v;
    lattice_point(t, which, &u, &v);
    const int64_t height = ((int64_t)1 << t.level) - u;
    corner p = t.octant < 4 ? (corner){u - v, v, height} : (corner){v, u - v, -height};
    for (int64_t turn = 0; turn < t.octant % 4; turn++) p = (corner){-p.y, p.x, p.z};
    return p;
}

void centre_of(triangle t, double *latitude, double *longitude)
{
    int64_t sum_u = 0;
    int64_t sum_v = 0;
    for (int which = 0; which < 3; which++) {
        int64_t u;
        int64_t v;
        lattice_point(t, which, &u, &v);
        sum_u += u;
        sum_v += v;
    }
    /* The cap round the pole that reaches a share s of the rows has a share s^2 of the area. */
    const double s = ldexp((double)sum_u / 3, -t.level);
    const double height = 90 - asin(s / sqrt(2)) * 90 / atan(1);
    const double across = (double)sum_v / (double)sum_u;
    *latitude = t.octant < 4 ? height : -height;
    *longitude = 90 * ((double)(t.octant % 4) + (t.octant < 4 ? across : 1 - across));
    if (*longitude > 180) *longitude -= 360;
}

/* From 0 to `last`, favouring both ends and the neighbourhood of round numbers. */
static int64_t random_position(int64_t last)
{
    const int64_t any = (int64_t)(random_bits() % (uint64_t)(last + 1));
    const int64_t low_bits = ((int64_t)1 << random_bits() % 30) - 1;
    const int64_t choices[] = {0, last, any & ~low_bits, any | low_bits, any & low_bits, any};
    const int64_t choice = choices[random_bits() % LENGTH(choices)];
    return choice < last ? choice : last;
}

triangle random_triangle(int level)
{
    const int64_t row = random_position(((int64_t)1 << level) - 1);
    const int64_t column = random_position(2 * row);
    return (triangle){level, (int64_t)(random_bits() % 8), row, column};
}

pentad_qtm_options options_for(pentad_qtm_ids ids)
{
    pentad_qtm_options options;
    pentad_qtm_options_init(&options, sizeof options);
    options.ids = ids;
    return options;
}

static pentad_array vector_on_backend(pentad_context *ctx, const void *data, pentad_type type,
                                      int64_t count)
{
    const pentad_array host = pentad_vector(data, type, count);
    return copy_to_backend(ctx, &host);
}

/* One row longer than the result, which must leave that row alone. */
static pentad_array guarded_output(pentad_context *ctx, int64_t count, int64_t width)
{
    int64_t *poison = test_memory((count + 1) * width, sizeof *poison);
    for (int64_t i = 0; i < (count + 1) * width; i++) poison[i] = INT64_MIN;
    return vector_on_backend(ctx, poison, PENTAD_INT64, (count + 1) * width);
}

static int64_t *fetch_output(pentad_context *ctx, const pentad_array *guarded, int64_t used)
{
    assert_ok(pentad_wait(ctx));
    int64_t *values = copy_to_host(ctx, guarded).data;
    for (int64_t i = used; i < guarded->shape[0]; i++) assert_int_equal(values[i], INT64_MIN);
    return values;
}

int64_t *index_points(pentad_context *ctx, const double *latitudes, const double *longitudes,
                      int64_t count, int level, pentad_qtm_ids ids)
{
    const pentad_qtm_options options = options_for(ids);
    const pentad_array lat = vector_on_backend(ctx, latitudes, PENTAD_FLOAT64, count);
    const pentad_array lon = vector_on_backend(ctx, longitudes, PENTAD_FLOAT64, count);
    const pentad_array guarded = guarded_output(ctx, count, 1);
    const pentad_array cells = pentad_array_slice(&guarded, 0, 0, count);
    assert_ok(pentad_qtm_index(ctx, &lat, &lon, level, &options, &cells));
    return fetch_output(ctx, &guarded, count);
}

int64_t *find_neighbors(pentad_context *ctx, const int64_t *cells, int64_t count, int level,
                        pentad_qtm_ids ids)
{
    const pentad_qtm_options options = options_for(ids);
    const pentad_array input = vector_on_backend(ctx, cells, PENTAD_INT64, count);
    const pentad_array guarded = guarded_output(ctx, count, 3);
    pentad_array neighbors = pentad_matrix(guarded.data, PENTAD_INT64, count, 3);
    neighbors.memory = guarded.memory;
    assert_ok(pentad_qtm_neighbors(ctx, &input, level, &options, &neighbors));
    return fetch_output(ctx, &guarded, 3 * count);
}
