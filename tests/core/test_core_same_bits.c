/*
 * The results that are promised to the bit on every machine, against checksums that the reference
 * gave on x86-64. Other tests show that they are right. The inputs take no libm to make.
 */
#include <pentad/pentad.h>

#include "core/checksum.h"
#include "support.h"

static void fold_in(uint32_t *checksum, const pentad_array *array)
{
    const size_t bytes = (size_t)pentad_array_count(array) * pentad_type_size(array->type);
    *checksum = pentad_crc32((uint32_t[]){*checksum, pentad_crc32(array->data, bytes)}, 8);
}

static pentad_array zeros(pentad_type type, int64_t rows, int64_t columns)
{
    void *data = test_memory(rows * (columns ? columns : 1), pentad_type_size(type));
    return columns ? pentad_matrix(data, type, rows, columns) : pentad_vector(data, type, rows);
}

static pentad_array uniform(double low, double high, int64_t rows, int64_t columns)
{
    const pentad_array array = zeros(PENTAD_FLOAT64, rows, columns);
    for (int64_t k = 0; k < pentad_array_count(&array); k++)
        ((double *)array.data)[k] = random_uniform(low, high);
    return array;
}

/* Any bits at all, so subnormals too. Only the first row may have infinities and NaNs. */
static pentad_array wild_values(pentad_type type, int64_t rows, int64_t columns)
{
    const pentad_array array = zeros(type, rows, columns);
    const size_t size = pentad_type_size(type), part = size / (1 + pentad_type_is_complex(type));
    uint8_t *bytes = array.data;
    for (size_t k = 0; k < (size_t)(rows * columns) * size; k++) {
        const bool is_tamed =
            !pentad_type_is_integer(type) && k % part == part - 1 && k >= (size_t)columns * size;
        bytes[k] = (uint8_t)(random_bits() & (is_tamed ? 0xBF : 0xFF));
    }
    return array;
}

static void reductions_and_their_saved_states(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const pentad_type types[] = {PENTAD_INT8,    PENTAD_UINT64,    PENTAD_FLOAT16,
                                        PENTAD_FLOAT32, PENTAD_COMPLEX64, PENTAD_FLOAT64};
    uint32_t results = 0, states = 0;
    for (size_t k = 0; k < LENGTH(types); k++) {
        const pentad_array x = wild_values(types[k], 3, 301), y = wild_values(types[k], 3, 301);
        pentad_reduce_options options;
        pentad_reduce_options_init(&options, sizeof options);
        options.axes = 1 << 1;
        for (; options.operation <= PENTAD_REDUCE_STD; options.operation++) {
            const bool is_dot =
                options.operation == PENTAD_REDUCE_DOTU || options.operation == PENTAD_REDUCE_DOTC;
            const pentad_array result = zeros(k % 2 ? PENTAD_COMPLEX128 : PENTAD_COMPLEX64, 3, 0);
            assert_ok(pentad_reduce(ctx, &x, is_dot ? &y : NULL, &options, &result));
            fold_in(&results, &result);
        }

        options.operation = PENTAD_REDUCE_VAR;
        pentad_reduce_accumulator *sums;
        const pentad_array saved = zeros(PENTAD_UINT8, 1 << 15, 0);
        size_t size;
        assert_ok(pentad_reduce_accumulator_create(ctx, 1, x.shape, &options, &sums));
        assert_ok(pentad_reduce_accumulator_add(sums, &x, NULL, &options));
        assert_ok(pentad_reduce_accumulator_save(sums, saved.data, 1 << 15, &size));
        pentad_reduce_accumulator_destroy(sums);
        fold_in(&states, &saved);
    }
    assert_int_equal(results, 0x245afe1b);
    assert_int_equal(states, 0xe4558f32);
}

static void jacobi_sweeps(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const double sizes[] = {1, 0x1p-124, 0x1p-1020}; /* The last two become subnormal. */
    uint32_t checksum = 0;
    for (size_t k = 0; k < LENGTH(sizes); k++) {
        const pentad_array grid = uniform(-sizes[k], sizes[k], 67, 131);
        for (pentad_type type = PENTAD_FLOAT32; type <= PENTAD_FLOAT64; type++) {
            const pentad_array swept = zeros(type, 67, 131);
            assert_ok(pentad_laplace_relax(ctx, &grid, 53, &swept));
            fold_in(&checksum, &swept);
        }
    }
    assert_int_equal(checksum, 0x96f35b31);
}

enum { POINTS = 3001 };

static void cells_and_their_neighbors(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array north = uniform(-90, 90, POINTS, 0), east = uniform(-180, 360, POINTS, 0);
    const pentad_array cells = zeros(PENTAD_INT64, POINTS, 0);
    const pentad_array neighbors = zeros(PENTAD_INT64, POINTS, 3);
    pentad_qtm_options options;
    pentad_qtm_options_init(&options, sizeof options);
    uint32_t checksum = 0;
    for (; options.geometry <= PENTAD_QTM_GEOMETRY_HTM; options.geometry++) {
        const int level = options.geometry == PENTAD_QTM_GEOMETRY_HTM ? PENTAD_QTM_MAX_HTM_LEVEL
                                                                      : PENTAD_QTM_MAX_LEVEL;
        assert_ok(pentad_qtm_index(ctx, &north, &east, level, &options, &cells));
        assert_ok(pentad_qtm_neighbors(ctx, &cells, level, &options, &neighbors));
        fold_in(&checksum, &cells);
        fold_in(&checksum, &neighbors);
    }
    assert_int_equal(checksum, 0xd0fac821);
}

static void bins_joins_and_nearest_sites(void **state)
{
    enum { LEVEL = 3, CELLS = 8 << 2 * LEVEL, CORNERS = 25 };

    pentad_context *ctx = context_or_skip(state);
    const pentad_array north = uniform(-90, 90, POINTS, 0), east = uniform(-180, 180, POINTS, 0);
    const pentad_array values = uniform(-1, 1, POINTS, 0);
    uint32_t of_bins = 0, of_join = 0, of_sites = 0;

    pentad_qtm_bins *bins;
    assert_ok(pentad_qtm_bins_create(ctx, LEVEL, NULL, &bins));
    assert_ok(pentad_qtm_bins_add(bins, &north, &east, &values));
    for (pentad_qtm_statistic s = PENTAD_QTM_STATISTIC_COUNT; s <= PENTAD_QTM_STATISTIC_MAX; s++) {
        const pentad_array result =
            zeros(s == PENTAD_QTM_STATISTIC_COUNT ? PENTAD_INT64 : PENTAD_FLOAT64, CELLS, 0);
        assert_ok(pentad_qtm_bins_read(bins, NULL, s, &result));
        fold_in(&of_bins, &result);
    }
    pentad_qtm_bins_destroy(bins);

    /* The corners are among the points. */
    const pentad_array y = pentad_array_slice(&north, 0, 0, CORNERS);
    const pentad_array x = pentad_array_slice(&east, 0, 0, CORNERS);
    const pentad_array found = zeros(PENTAD_INT32, POINTS, 0);
    pentad_qtm_shapes *shapes;
    assert_ok(pentad_qtm_shapes_create(ctx, 1, &shapes));
    assert_ok(pentad_qtm_shapes_add(shapes, 0, &y, &x, NULL));
    assert_ok(pentad_qtm_join(shapes, &north, &east, NULL, &found));
    pentad_qtm_shapes_destroy(shapes);
    fold_in(&of_join, &found);

    const pentad_array nearest = zeros(PENTAD_INT32, CELLS, 0);
    assert_ok(pentad_qtm_voronoi(ctx, &north, &east, LEVEL, 0, NULL, &nearest, NULL));
    fold_in(&of_sites, &nearest);

    assert_int_equal(of_bins, 0x30b0b834);
    assert_int_equal(of_join, 0x50191b85);
    assert_int_equal(of_sites, 0xf0d142a5);
}

static void seeded_bodies(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array all = zeros(PENTAD_FLOAT64, 200, 7), m = pentad_array_select(&all, 1, 0);
    const pentad_array x = pentad_array_slice(&all, 1, 1, 3), v = pentad_array_slice(&all, 1, 4, 3);
    uint32_t checksum = 0;
    assert_ok(pentad_nbody_make_plummer(ctx, 7, &x, &v, &m));
    fold_in(&checksum, &all);
    assert_ok(pentad_nbody_make_square(ctx, 7, &x, &v, &m));
    fold_in(&checksum, &all);
    assert_ok(pentad_nbody_make_galaxy(ctx, 7, NULL, &x, &v, &m, NULL));
    fold_in(&checksum, &all);
    assert_ok(pentad_nbody_make_merger(ctx, 7, NULL, NULL, &x, &v, &m, NULL));
    fold_in(&checksum, &all);
    assert_int_equal(checksum, 0x988be023);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_and_their_saved_states),
        cmocka_unit_test(jacobi_sweeps),
        cmocka_unit_test(cells_and_their_neighbors),
        cmocka_unit_test(bins_joins_and_nearest_sites),
        cmocka_unit_test(seeded_bodies),
    };
    return run_on_every_backend(tests, argc, argv);
}
