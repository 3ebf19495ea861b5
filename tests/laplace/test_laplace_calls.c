/* Arrays of every kind, bad arguments and cells, and long calls. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "grids.h"

/* A grid that starts `offset` cells into a longer vector, in the same memory. */
static pentad_array grid_within(const pentad_array *vector, int64_t offset,
                                const pentad_array *like)
{
    pentad_array grid = *like;
    grid.data = pentad_array_slice(vector, 1, offset, pentad_array_count(like)).data;
    grid.memory = vector->memory;
    return grid;
}

static void sweeps_in_place_match_those_out_of_place(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t counts[] = {1, 17, 0, 2, 16, 33, 48, 49, 97};
    FOR_EACH_PRECISION(type)
    {
        const pentad_array grid = random_grid(type, 66, 72);
        for (size_t k = 0; k < (small_cases_only() ? 2 : LENGTH(counts)); k++) {
            const pentad_array wanted = relaxed_by_reference(&grid, type, counts[k]);
            const pentad_array both[] = {copy_to_backend(ctx, &grid), copy_to_host(ctx, &grid)};
            for (size_t j = 0; j < LENGTH(both); j++) {
                assert_ok(pentad_laplace_relax(ctx, &both[j], counts[k], &both[j]));
                assert_same_bits(ctx, &both[j], &wanted, counts[k]);
            }
        }
    }
}

/* Whatever lies round the two grids is neither used nor changed. */
static void check_placement(pentad_context *ctx, const pentad_array *like, relax_function *relax,
                            int64_t from_offset, int64_t to_offset)
{
    const int64_t sweeps = 3;
    const pentad_array host = random_grid(like->type, 1, 2 * pentad_array_count(like) + 16);
    const pentad_array memory = copy_to_backend(ctx, &host);
    const pentad_array from = grid_within(&memory, from_offset, like);
    const pentad_array to = grid_within(&memory, to_offset, like);
    assert_ok(relax(ctx, &from, sweeps, &to));

    const pentad_array host_from = grid_within(&host, from_offset, like);
    const pentad_array host_to = grid_within(&host, to_offset, like);
    const pentad_array wanted = relaxed_by_reference(&host_from, like->type, sweeps);
    assert_ok(pentad_array_copy(ctx, &wanted, &host_to));
    assert_same_bits(ctx, &memory, &host, sweeps);
}

static void grids_may_be_unaligned_or_overlap(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    FOR_EACH_PRECISION(type)
    {
        const pentad_array like = zero_grid(type, 30, 72);
        const int64_t cells = pentad_array_count(&like);
        for (int k = 0; way_to_relax(&like, k); k++) {
            check_placement(ctx, &like, way_to_relax(&like, k), 1, cells + 8);
            check_placement(ctx, &like, way_to_relax(&like, k), 4, cells + 7);
            check_placement(ctx, &like, way_to_relax(&like, k), 4, 9);
            check_placement(ctx, &like, way_to_relax(&like, k), 500, 4);
        }
    }
}

/* Every other column, from the last row up. */
static pentad_array strided(const pentad_array *grid)
{
    pentad_array view = *grid;
    view.data = pentad_array_select(grid, 0, grid->shape[0] - 1).data;
    view.shape[1] /= 2;
    view.strides[0] = -grid->strides[0];
    view.strides[1] = 2;
    return view;
}

static void strided_grids_of_other_types_are_converted(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { ROWS = 9, COLUMNS = 14 };

    int16_t heights[ROWS][2 * COLUMNS];
    const pentad_array plain = zero_grid(PENTAD_FLOAT32, ROWS, COLUMNS);
    for (int y = 0; y < ROWS; y++) {
        for (int x = 0; x < 2 * COLUMNS; x++) heights[y][x] = (int16_t)random_uniform(-3e4, 3e4);
        for (int x = 0; x < COLUMNS; x++) set_cell(&plain, ROWS - 1 - y, x, heights[y][2 * x]);
    }
    const pentad_array host = pentad_matrix(heights, PENTAD_INT16, ROWS, 2 * COLUMNS);
    const pentad_array room = zero_grid(PENTAD_FLOAT32, ROWS, 2 * COLUMNS);
    const pentad_array inputs[] = {host, copy_to_backend(ctx, &host)};
    const pentad_array outputs[] = {room, copy_to_backend(ctx, &room)};

    for (int64_t sweeps = 0; sweeps < 4; sweeps++) {
        const pentad_array from = strided(&inputs[sweeps % 2]), to = strided(&outputs[sweeps / 2]);
        const pentad_array wanted = relaxed_by_reference(&plain, PENTAD_FLOAT32, sweeps);
        assert_ok(pentad_laplace_relax(ctx, &from, sweeps, &to));
        assert_same_bits(ctx, &to, &wanted, sweeps);
    }
}

static void an_empty_grid_is_no_work(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array empty = pentad_matrix(NULL, PENTAD_FLOAT32, 0, 5);
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_laplace_relax(ctx, &empty, INT64_MAX, &empty));
    assert_ok(pentad_laplace_relax_verify(ctx, &empty, INT64_MAX, &empty, &report));
    assert_true(report.passed);
    assert_int_equal(report.checked, 0);
}

static void bad_arguments_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array grid = zero_grid(PENTAD_FLOAT32, 3, 4),
                       other = zero_grid(PENTAD_FLOAT32, 4, 3);
    const pentad_array row = pentad_array_select(&grid, 0, 0);
    const pentad_array integers = zero_grid(PENTAD_INT32, 3, 4);
    const pentad_array waves = zero_grid(PENTAD_COMPLEX64, 3, 4);

    assert_fails(pentad_laplace_relax(NULL, &grid, 1, &grid), PENTAD_ERROR_ARGUMENT, "ctx");
    assert_fails(pentad_laplace_relax(ctx, NULL, 1, &grid), PENTAD_ERROR_ARGUMENT, "grid");
    assert_fails(pentad_laplace_relax(ctx, &grid, 1, NULL), PENTAD_ERROR_ARGUMENT, "result");
    assert_fails(pentad_laplace_relax(ctx, &grid, -1, &grid), PENTAD_ERROR_ARGUMENT,
                 "sweeps is -1");
    assert_fails(pentad_laplace_relax(ctx, &row, 1, &row), PENTAD_ERROR_ARGUMENT, "grid");
    assert_fails(pentad_laplace_relax(ctx, &grid, 1, &other), PENTAD_ERROR_ARGUMENT, "result");
    assert_fails(pentad_laplace_relax(ctx, &grid, 1, &integers), PENTAD_ERROR_ARGUMENT, "int32");
    assert_fails(pentad_laplace_relax(ctx, &waves, 1, &grid), PENTAD_ERROR_ARGUMENT, "complex64");
}

/* A second bad cell, further on and further left, must not be the one named. */
static void check_bad_cell(pentad_context *ctx, pentad_type type, const int64_t place[4],
                           double value, const char *cause)
{
    const int64_t rows = place[0], columns = place[1], row = place[2], column = place[3];
    const pentad_array grid = random_grid(type, rows, columns);
    set_cell(&grid, row, column, value);
    if (row + 1 < rows) set_cell(&grid, row + 1, 0, NAN);
    char words[64];
    snprintf(words, sizeof words, "grid[%d, %d] is %s", (int)row, (int)column, cause);

    const pentad_array from = copy_to_backend(ctx, &grid), to = copy_to_backend(ctx, &grid);
    for (int k = 0; way_to_relax(&grid, k); k++) {
        const pentad_status status = way_to_relax(&grid, k)(ctx, &from, 2, &to);
        assert_fails(status == PENTAD_OK ? pentad_wait(ctx) : status, PENTAD_ERROR_DATA, words);
    }

    const pentad_array both[] = {from, copy_to_host(ctx, &grid)};
    for (int j = 0; j < 2; j++) {
        assert_fails(pentad_laplace_relax(ctx, &both[j], j, &both[j]), PENTAD_ERROR_DATA, words);
        assert_same_bits(ctx, &both[j], &grid, j);
    }
}

static void the_first_bad_cell_is_named_and_the_grid_kept(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t places[][4] = {
        {66, 200, 30, 190}, {500, 3, 499, 2},     {1, 1, 0, 0},     {256, 256, 255, 255},
        {90, 2101, 0, 0},   {90, 2101, 44, 2100}, {9000, 5, 70, 4}, {2, 30000, 0, 29000}};
    FOR_EACH_PRECISION(type)
    {
        const double limit = type == PENTAD_FLOAT32 ? FLT_MAX / 4 : DBL_MAX / 4;
        for (size_t k = 0; k < (small_cases_only() ? 2 : LENGTH(places)); k++) {
            check_bad_cell(ctx, type, places[k], NAN, "NaN");
            if (small_cases_only()) continue;
            check_bad_cell(ctx, type, places[k], -INFINITY, "infinite");
            check_bad_cell(ctx, type, places[k], limit * (1 + FLT_EPSILON),
                           "infinite or too large");
        }
    }
    assert_ok(pentad_wait(ctx));
}

static void a_grid_may_be_its_results_transpose(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array host = random_grid(PENTAD_FLOAT32, 9, 9);
    pentad_array turned = host;
    turned.strides[0] = 1;
    turned.strides[1] = 9;
    const pentad_array wanted = relaxed_by_reference(&turned, PENTAD_FLOAT32, 3);

    const pentad_array result = copy_to_backend(ctx, &host);
    turned.data = result.data;
    turned.memory = result.memory;
    assert_ok(pentad_laplace_relax(ctx, &turned, 3, &result));
    assert_same_bits(ctx, &result, &wanted, 3);

    set_cell(&host, 7, 2, NAN);
    assert_ok(pentad_array_copy(ctx, &host, &result));
    assert_fails(pentad_laplace_relax(ctx, &turned, 3, &result), PENTAD_ERROR_DATA, "grid[2, 7]");
    assert_same_bits(ctx, &result, &host, 3);
}

typedef struct listener {
    int calls;
    double fraction;
} listener;

static bool stop_at_third_call(void *user, double fraction)
{
    listener *heard = user;
    assert_true(fraction > heard->fraction && fraction < 1);
    heard->fraction = fraction;
    return ++heard->calls < 3;
}

static void an_endless_run_reports_progress_and_can_be_cancelled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only() && backend_under_test() == PENTAD_BACKEND_CUDA) skip();
    const pentad_array grid = zero_grid(PENTAD_FLOAT32, 4, 4);
    listener heard = {0};
    pentad_context_set_progress(ctx, stop_at_third_call, &heard);
    assert_fails(pentad_laplace_relax(ctx, &grid, INT64_MAX, &grid), PENTAD_ERROR_CANCELLED, "");
    assert_int_equal(heard.calls, 3);
    assert_ok(pentad_laplace_relax(ctx, &grid, 1, &grid));
}

static pentad_array huge_zeros(pentad_context *ctx, const int64_t shape[2])
{
    if (backend_under_test() == PENTAD_BACKEND_CUDA)
        return test_array(ctx, PENTAD_DEVICE, PENTAD_FLOAT32, 2, shape);
    return zero_grid(PENTAD_FLOAT32, shape[0], shape[1]); /* Unwritten pages take no memory. */
}

/* Only the last rows are not zero. The GPU takes 2^31 cells if it can; the CPU 2^31 bytes. */
static void a_huge_grid_is_right_at_its_far_end(void **state)
{
    pentad_context *ctx = context_for_costly_test(state);

    enum { COLUMNS = 8200, TAIL = 300, SWEEPS = 12 };

    const bool on_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    pentad_gpu_info gpu = {0};
    if (on_gpu) assert_ok(pentad_describe_gpu(0, &gpu, sizeof gpu));
    const size_t gigabytes = (on_gpu ? gpu.memory_bytes : pentad_host_memory()) >> 30;
    if (gigabytes < 7) skip();

    const int64_t shape[] = {on_gpu && gigabytes > 30 ? 1 << 18 : 1 << 16, COLUMNS};
    const pentad_array short_grid = random_grid(PENTAD_FLOAT32, TAIL, COLUMNS);
    const pentad_array short_result = relaxed_by_reference(&short_grid, PENTAD_FLOAT32, SWEEPS);
    const pentad_array grid = huge_zeros(ctx, shape), result = huge_zeros(ctx, shape);
    const pentad_array tail = pentad_array_slice(&grid, 0, shape[0] - TAIL, TAIL);
    assert_ok(pentad_array_copy(ctx, &short_grid, &tail));
    assert_ok(pentad_laplace_relax(ctx, &grid, SWEEPS, &result));

    const pentad_array got =
        pentad_array_slice(&result, 0, shape[0] - TAIL + SWEEPS, TAIL - SWEEPS);
    const pentad_array wanted = pentad_array_slice(&short_result, 0, SWEEPS, TAIL - SWEEPS);
    assert_same_bits(ctx, &got, &wanted, SWEEPS);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweeps_in_place_match_those_out_of_place),
        cmocka_unit_test(grids_may_be_unaligned_or_overlap),
        cmocka_unit_test(strided_grids_of_other_types_are_converted),
        cmocka_unit_test(an_empty_grid_is_no_work),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(the_first_bad_cell_is_named_and_the_grid_kept),
        cmocka_unit_test(a_grid_may_be_its_results_transpose),
        cmocka_unit_test(an_endless_run_reports_progress_and_can_be_cancelled),
        cmocka_unit_test(a_huge_grid_is_right_at_its_far_end),
    };
    return run_on_every_backend(tests, argc, argv);
}
