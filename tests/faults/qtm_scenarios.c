#include "faults/trial.h"

enum { POINTS = 30, LEVEL = 3, CELLS = 8 << 2 * LEVEL };

typedef struct points {
    const pentad_array *latitudes, *longitudes;
} points;

static points random_points(trial *t, int64_t count)
{
    points p = {.latitudes = random_input(t, -60, 60, PENTAD_FLOAT64, SHAPE(count))};
    p.longitudes = random_input(t, -60, 60, PENTAD_FLOAT32, SHAPE(count));
    return p;
}

static const pentad_array *index_points(trial *t, int64_t count, int level)
{
    const points p = random_points(t, count);
    const pentad_array *cells = output(t, PENTAD_INT64, SHAPE(count));
    ATTEMPT(t, pentad_qtm_index(t->ctx, p.latitudes, p.longitudes, level, NULL, cells));
    return cells;
}

static const pentad_array *ids(trial *t, int64_t width)
{
    return output(t, PENTAD_INT64, SHAPE(POINTS, width));
}

/* ---- Arrays ---- */

static void cells_and_their_neighbors(trial *t)
{
    const points p = random_points(t, POINTS);
    const pentad_array *cells = output(t, PENTAD_INT64, SHAPE(POINTS)), *around = ids(t, 3);
    ATTEMPT(t, pentad_qtm_index(t->ctx, p.latitudes, p.longitudes, LEVEL, NULL, cells));
    VERIFY(t, pentad_qtm_index_verify(t->ctx, p.latitudes, p.longitudes, LEVEL, NULL, cells,
                                      &t->verdict));
    ATTEMPT(t, pentad_qtm_neighbors(t->ctx, cells, LEVEL, NULL, around));
    VERIFY(t, pentad_qtm_neighbors_verify(t->ctx, cells, LEVEL, NULL, around, &t->verdict));
}

static void the_places_of_cells(trial *t)
{
    const pentad_array *cells = index_points(t, POINTS, LEVEL);
    const pentad_array *result = output(t, PENTAD_FLOAT64, SHAPE(POINTS, 2));
    ATTEMPT(t, pentad_qtm_centers(t->ctx, cells, LEVEL, NULL, result));
    result = output(t, PENTAD_FLOAT64, SHAPE(POINTS, 3, 2));
    ATTEMPT(t, pentad_qtm_boundaries(t->ctx, cells, LEVEL, 1, NULL, result));
    result = output(t, PENTAD_FLOAT64, SHAPE(POINTS));
    ATTEMPT(t, pentad_qtm_areas(t->ctx, cells, LEVEL, NULL, result));
    result = ids(t, 12);
    ATTEMPT(t, pentad_qtm_vertex_neighbors(t->ctx, cells, LEVEL, NULL, result));
    result = ids(t, pentad_qtm_disc_size(2, PENTAD_QTM_STEP_EDGE));
    ATTEMPT(t, pentad_qtm_discs(t->ctx, cells, LEVEL, 2, PENTAD_QTM_STEP_EDGE, NULL, result));
}

static void the_families_of_cells(trial *t)
{
    const pentad_array *cells = index_points(t, POINTS, LEVEL);
    const pentad_array *result = output(t, PENTAD_INT8, SHAPE(POINTS));
    ATTEMPT(t, pentad_qtm_levels(t->ctx, cells, LEVEL, NULL, result));
    result = output(t, PENTAD_INT64, SHAPE(POINTS));
    ATTEMPT(t, pentad_qtm_convert(t->ctx, cells, LEVEL, PENTAD_QTM_IDS_DUTTON, NULL, result));
    result = output(t, PENTAD_INT64, SHAPE(POINTS));
    ATTEMPT(t, pentad_qtm_parents(t->ctx, cells, LEVEL, 1, NULL, result));
    result = ids(t, 4);
    ATTEMPT(t, pentad_qtm_children(t->ctx, cells, LEVEL, NULL, result));
    result = ids(t, 2);
    ATTEMPT(t, pentad_qtm_descendants(t->ctx, cells, LEVEL, 9, NULL, result));
}

static void nearest_sites(trial *t)
{
    enum { FINE_LEVEL = 7, SURVEYED = 200 };

    const points p = random_points(t, POINTS);
    const pentad_array *nearest = output(t, PENTAD_INT32, SHAPE(SURVEYED));
    const pentad_array *distances = output(t, PENTAD_FLOAT64, SHAPE(SURVEYED));
    ATTEMPT(t, pentad_qtm_voronoi(t->ctx, p.latitudes, p.longitudes, FINE_LEVEL, 0, NULL, nearest,
                                  distances));
    VERIFY(t, pentad_qtm_voronoi_verify(t->ctx, p.latitudes, p.longitudes, FINE_LEVEL, 0, NULL,
                                        nearest, distances, &t->verdict));
}

/* ---- Bins ---- */

/* A failure may spoil them until they are cleared. */
static pentad_status refill(pentad_qtm_bins *bins, const points *p, const pentad_array *values)
{
    const pentad_status status = pentad_qtm_bins_clear(bins);
    return status ? status : pentad_qtm_bins_add(bins, p->latitudes, p->longitudes, values);
}

static void dense_bins(trial *t)
{
    const points p = random_points(t, POINTS);
    const pentad_array *values = random_input(t, -9, 9, PENTAD_FLOAT32, SHAPE(POINTS));
    const pentad_array *means = output(t, PENTAD_FLOAT64, SHAPE(CELLS));
    pentad_qtm_bins *bins = NULL;
    ATTEMPT(t, pentad_qtm_bins_create(t->ctx, LEVEL, NULL, &bins));
    ATTEMPT(t, refill(bins, &p, values));
    ATTEMPT(t, pentad_qtm_bins_read(bins, NULL, PENTAD_QTM_STATISTIC_MEAN, means));
    VERIFY(t, pentad_qtm_bins_verify(bins, p.latitudes, p.longitudes, values, &t->verdict));
    pentad_qtm_bins_destroy(bins);
}

/* Every point has a cell of its own. The second call outgrows the table. */
static void sparse_bins(trial *t)
{
    const pentad_array *first = index_points(t, POINTS, 20);
    const points second = random_points(t, POINTS);
    const pentad_array *cells = output(t, PENTAD_INT64, SHAPE(2 * POINTS));
    const pentad_array *counts = output(t, PENTAD_INT64, SHAPE(2 * POINTS));
    pentad_qtm_bins *bins = NULL;
    int64_t occupied = 0;
    ATTEMPT(t, pentad_qtm_bins_create(t->ctx, 20, NULL, &bins));
    ATTEMPT(t, pentad_qtm_bins_add_cells(bins, first, NULL));
    ATTEMPT(t, pentad_qtm_bins_add(bins, second.latitudes, second.longitudes, NULL));
    ATTEMPT(t, pentad_qtm_bins_occupied(bins, &occupied));
    ATTEMPT(t, pentad_qtm_bins_cells(bins, cells));
    ATTEMPT(t, pentad_qtm_bins_read(bins, cells, PENTAD_QTM_STATISTIC_COUNT, counts));
    NOTE(t, occupied);
    pentad_qtm_bins_destroy(bins);
}

/* ---- Sets ---- */

/* Destroys the set. */
static void note_set(trial *t, pentad_qtm_set *set)
{
    pentad_array cells = {0};
    ATTEMPT(t, pentad_qtm_set_compact(set, NULL, &cells));
    if (cells.data) trial_note(t, "a set", cells.data, (size_t)cells.shape[0] * sizeof(int64_t));
    pentad_array_free(t->ctx, &cells);
    pentad_qtm_set_destroy(set);
}

static pentad_qtm_set *random_set(trial *t, int64_t count, int level)
{
    const pentad_array *cells = index_points(t, count, level);
    pentad_qtm_set *set = NULL;
    ATTEMPT(t, pentad_qtm_set_from_cells(t->ctx, cells, level, NULL, &set));
    return set;
}

static void operations_on_sets(trial *t)
{
    pentad_qtm_set *a = random_set(t, POINTS, LEVEL), *b = random_set(t, POINTS, LEVEL + 1);
    pentad_qtm_set *results[3] = {NULL};
    ATTEMPT(t, pentad_qtm_set_union(a, b, &results[0]));
    ATTEMPT(t, pentad_qtm_set_intersection(a, b, &results[1]));
    ATTEMPT(t, pentad_qtm_set_difference(a, b, &results[2]));
    for (int k = 0; k < 3; k++) note_set(t, results[k]);
    pentad_qtm_set_destroy(a);
    pentad_qtm_set_destroy(b);
}

/* It has enough cells for the radix sort, and row-major ids need another order. */
static void listings_of_a_set(trial *t)
{
    enum { COUNT = 520, FINE_LEVEL = 20 };

    pentad_qtm_options row_major;
    pentad_qtm_options_init(&row_major, sizeof row_major);
    row_major.ids = PENTAD_QTM_IDS_ROW_MAJOR;
    pentad_qtm_set *set = random_set(t, COUNT, FINE_LEVEL), *again = NULL;
    const pentad_array *cells = output(t, PENTAD_INT64, SHAPE(COUNT));
    const pentad_array *contained = output(t, PENTAD_UINT8, SHAPE(COUNT));
    pentad_array ranges = {0};
    ATTEMPT(t, pentad_qtm_set_ranges(set, FINE_LEVEL, &row_major, &ranges));
    ATTEMPT(t, pentad_qtm_set_from_ranges(t->ctx, &ranges, FINE_LEVEL, &row_major, &again));
    ATTEMPT(t, pentad_qtm_set_expand(again, FINE_LEVEL, NULL, cells));
    ATTEMPT(t, pentad_qtm_set_contains(set, cells, FINE_LEVEL, NULL, contained));
    pentad_array_free(t->ctx, &ranges);
    pentad_qtm_set_destroy(set);
    pentad_qtm_set_destroy(again);
}

/* ---- Shapes ---- */

/* A square with a hole, and a triangle across the antimeridian. */
static pentad_qtm_shapes *two_shapes(trial *t)
{
    const double corners[][2][7] = {
        {{-40, -40, 40, 40, -9, -9, 9}, {-40, 40, 40, -40, -9, 9, 2}},
        {{5, 8, 30}, {170, 200, 185}},
    };
    pentad_qtm_shapes *shapes = NULL;
    ATTEMPT(t, pentad_qtm_shapes_create(t->ctx, 2, &shapes));
    const pentad_array *rings = given_input(t, pentad_vector((int32_t[]){4, 3}, PENTAD_INT32, 2));
    for (int k = 0; k < 2; k++) {
        const int64_t count = k == 0 ? 7 : 3;
        const pentad_array *y = given_input(t, pentad_vector(corners[k][0], PENTAD_FLOAT64, count));
        const pentad_array *x = given_input(t, pentad_vector(corners[k][1], PENTAD_FLOAT64, count));
        ATTEMPT(t, pentad_qtm_shapes_add(shapes, k, y, x, k == 0 ? rings : NULL));
    }
    return shapes;
}

static void a_join(trial *t)
{
    pentad_qtm_shapes *shapes = two_shapes(t);
    const points p = random_points(t, POINTS);
    const pentad_array *found = output(t, PENTAD_INT32, SHAPE(POINTS));
    ATTEMPT(t, pentad_qtm_join(shapes, p.latitudes, p.longitudes, NULL, found));
    VERIFY(t, pentad_qtm_join_verify(shapes, p.latitudes, p.longitudes, NULL, found, &t->verdict));
    pentad_qtm_shapes_destroy(shapes);
}

static void cover_shapes(trial *t, pentad_qtm_mode mode, pentad_qtm_geometry geometry)
{
    pentad_qtm_options options;
    pentad_qtm_options_init(&options, sizeof options);
    options.geometry = geometry;
    pentad_qtm_shapes *shapes = two_shapes(t);
    pentad_qtm_set *set = NULL;
    ATTEMPT(t, pentad_qtm_cover(shapes, PENTAD_QTM_ALL_SHAPES, 2, mode, &options, &set));
    note_set(t, set);
    pentad_qtm_shapes_destroy(shapes);
}

static void a_cover_by_centers(trial *t)
{
    cover_shapes(t, PENTAD_QTM_MODE_CENTER, PENTAD_QTM_GEOMETRY_EQUAL_AREA);
}

static void a_cover_by_touching_htm_cells(trial *t)
{
    cover_shapes(t, PENTAD_QTM_MODE_TOUCHING, PENTAD_QTM_GEOMETRY_HTM);
}

static void a_verified_cover_of_a_triangle(trial *t)
{
    const points corners = random_points(t, 3);
    const pentad_qtm_mode mode = PENTAD_QTM_MODE_TOUCHING;
    pentad_qtm_shapes *shapes = NULL;
    pentad_qtm_set *set = NULL;
    ATTEMPT(t, pentad_qtm_shapes_create(t->ctx, 1, &shapes));
    ATTEMPT(t, pentad_qtm_shapes_add(shapes, 0, corners.latitudes, corners.longitudes, NULL));
    ATTEMPT(t, pentad_qtm_cover(shapes, 0, 1, mode, NULL, &set));
    VERIFY(t, pentad_qtm_cover_verify(shapes, 0, 1, mode, NULL, set, &t->verdict));
    pentad_qtm_set_destroy(set);
    pentad_qtm_shapes_destroy(shapes);
}

static void a_cover_of_a_circle(trial *t)
{
    const pentad_qtm_circle circle = {20, 30, 40};
    const pentad_qtm_mode mode = PENTAD_QTM_MODE_INSIDE;
    pentad_qtm_set *set = NULL;
    ATTEMPT(t, pentad_qtm_cover_circle(t->ctx, &circle, LEVEL, mode, NULL, &set));
    VERIFY(t, pentad_qtm_cover_circle_verify(t->ctx, &circle, LEVEL, mode, NULL, set, &t->verdict));
    note_set(t, set);
}

const scenario qtm_scenarios[] = {SCENARIO(cells_and_their_neighbors),
                                  SCENARIO(the_places_of_cells),
                                  SCENARIO(the_families_of_cells),
                                  SCENARIO(nearest_sites),
                                  SCENARIO(dense_bins),
                                  SCENARIO(sparse_bins),
                                  SCENARIO(operations_on_sets),
                                  SCENARIO(listings_of_a_set),
                                  SCENARIO(a_join),
                                  SCENARIO(a_cover_by_centers),
                                  SCENARIO(a_cover_by_touching_htm_cells),
                                  SCENARIO(a_verified_cover_of_a_triangle),
                                  SCENARIO(a_cover_of_a_circle),
                                  {0}};
