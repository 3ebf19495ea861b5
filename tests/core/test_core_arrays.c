/* Views, allocation and copies, in the memory of each back end. */
#include <math.h>

#include "support.h"

static pentad_array counting_matrix(pentad_context *ctx, int64_t rows, int64_t columns)
{
    const pentad_array array =
        test_array(ctx, PENTAD_HOST, PENTAD_INT32, 2, (const int64_t[]){rows, columns});
    for (int64_t k = 0; k < rows * columns; k++) ((int32_t *)array.data)[k] = (int32_t)k;
    return array;
}

static pentad_memory own_memory(void)
{
    return backend_under_test() == PENTAD_BACKEND_CUDA ? PENTAD_DEVICE : PENTAD_HOST;
}

/* Converts in the back end's own memory, and gives the result on the host. */
static void *converted(pentad_context *ctx, pentad_array from, pentad_type type)
{
    from = copy_to_backend(ctx, &from);
    const pentad_array to = test_array(ctx, own_memory(), type, from.rank, from.shape);
    assert_ok(pentad_array_copy(ctx, &from, &to));
    return copy_to_host(ctx, &to).data;
}

static void slices_and_selections_view_the_right_elements(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_array matrix = counting_matrix(ctx, 4, 5);
    matrix = copy_to_backend(ctx, &matrix);

    const pentad_array rows = pentad_array_slice(&matrix, 0, 1, 3);
    const pentad_array column = pentad_array_select(&rows, 1, 2);
    assert_int_equal(column.rank, 1);
    assert_memory_equal(copy_to_host(ctx, &column).data, ((int32_t[]){7, 12, 17}), 12);

    const pentad_array outside = pentad_array_slice(&matrix, 0, 2, 3);
    assert_fails(pentad_array_copy(ctx, &outside, &rows), PENTAD_ERROR_ARGUMENT, "slices");
}

static void a_transposed_and_reversed_view_copies_in_its_own_order(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t shapes[][2] = {{1, 1}, {3, 1500}, {1500, 3}, {17, 33}, {300, 1025}};

    for (size_t s = 0; s < LENGTH(shapes); s++) {
        const int64_t rows = shapes[s][0], columns = shapes[s][1];
        const pentad_array host = counting_matrix(ctx, rows, columns);
        const pentad_array sources[] = {host, copy_to_backend(ctx, &host)};

        for (size_t from = 0; from < 2; from++)
            for (size_t to = 0; to < 2; to++) {
                pentad_array view = pentad_matrix((int32_t *)sources[from].data + columns - 1,
                                                  PENTAD_INT32, columns, rows);
                view.memory = sources[from].memory;
                view.strides[0] = -1;
                view.strides[1] = columns;

                const pentad_array copy =
                    test_array(ctx, sources[to].memory, PENTAD_FLOAT64, 2, view.shape);
                assert_ok(pentad_array_copy(ctx, &view, &copy));
                const double *got = copy_to_host(ctx, &copy).data;
                for (int64_t k = 0; k < rows * columns; k++)
                    assert_int_equal(got[k], k % rows * columns + (columns - 1 - k / rows));
            }
    }
}

static void a_strided_target_keeps_what_lies_between(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_array matrix = counting_matrix(ctx, 3, 2);
    matrix = copy_to_backend(ctx, &matrix);
    const pentad_array from = pentad_vector((int8_t[]){-1, -2, -3}, PENTAD_INT8, 3);
    const pentad_array column = pentad_array_select(&matrix, 1, 1);
    assert_ok(pentad_array_copy(ctx, &from, &column));
    assert_memory_equal(copy_to_host(ctx, &matrix).data, ((int32_t[]){0, -1, 2, -2, 4, -3}), 24);
}

static void conversions_round_once_and_keep_special_values(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    /* By way of float64 the first would round to a tie, and then down. */
    const int64_t wide[] = {(1LL << 60) + (1LL << 36) + 1, INT64_MIN};
    assert_memory_equal(converted(ctx, pentad_vector(wide, PENTAD_INT64, 2), PENTAD_FLOAT32),
                        ((float[]){0x1.000002p60F, -0x1p63F}), 8);

    const uint64_t largest = UINT64_MAX;
    assert_memory_equal(converted(ctx, pentad_vector(&largest, PENTAD_UINT64, 1), PENTAD_FLOAT64),
                        &(double){0x1p64}, 8);

    const uint16_t halves[] = {0x3C00, 0x8000, 0x0001, 0x7BFF, 0xFC00, 0x7E00};
    const pentad_array half_vector = pentad_vector(halves, PENTAD_FLOAT16, 6);
    const float *widened = converted(ctx, half_vector, PENTAD_FLOAT32);
    assert_memory_equal(widened, ((float[]){1, -0.0F, 0x1p-24F, 65504, -INFINITY}), 20);
    assert_true(isnan(widened[5]));
    assert_memory_equal(converted(ctx, half_vector, PENTAD_FLOAT16), halves, sizeof halves);
}

static void real_values_become_complex_with_no_imaginary_part(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_array to = pentad_vector((float[]){9, 9, 9, 9}, PENTAD_COMPLEX64, 2);
    to = copy_to_backend(ctx, &to);
    const pentad_array from = pentad_vector((uint8_t[]){200, 7}, PENTAD_UINT8, 2);
    assert_ok(pentad_array_copy(ctx, &from, &to));
    assert_memory_equal(converted(ctx, to, PENTAD_COMPLEX128), ((double[]){200, 0, 7, 0}), 32);
}

static void bad_arrays_are_refused_by_name(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    double values[4] = {0};
    const pentad_array good = pentad_vector(values, PENTAD_FLOAT64, 2);

    const struct {
        pentad_array array;
        const char *words;
    } cases[] = {
        {pentad_vector(NULL, PENTAD_FLOAT64, 2), "data of to is NULL"},
        {pentad_vector(values, PENTAD_TYPE_AUTO, 2), "to is of type auto"},
        {pentad_vector(values, PENTAD_FLOAT64, -2), "has length -2"},
        {pentad_vector(values, PENTAD_FLOAT64, 3), "to has shape (3); it must be (2)"},
        {pentad_vector((char *)values + 4, PENTAD_FLOAT64, 2), "align it to 8"},
        {pentad_vector(values + 2, PENTAD_INT64, 2), "float64 values do not convert to int64"},
    };

    for (size_t k = 0; k < LENGTH(cases); k++)
        assert_fails(pentad_array_copy(ctx, &good, &cases[k].array), PENTAD_ERROR_ARGUMENT,
                     cases[k].words);
    assert_fails(pentad_array_copy(ctx, NULL, &good), PENTAD_ERROR_ARGUMENT, "from is NULL");
}

static void an_output_may_interleave_with_its_input_but_share_nothing(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_array table = counting_matrix(ctx, 2, 5);
    table = copy_to_backend(ctx, &table);
    const pentad_array left = pentad_array_slice(&table, 1, 0, 2);
    const pentad_array middle = pentad_array_slice(&table, 1, 1, 2);
    const pentad_array right = pentad_array_slice(&table, 1, 3, 2);
    assert_ok(pentad_array_copy(ctx, &right, &left));
    assert_memory_equal(copy_to_host(ctx, &table).data, ((int32_t[]){3, 4, 2, 3, 4, 8, 9, 7, 8, 9}),
                        40);

    assert_fails(pentad_array_copy(ctx, &left, &middle), PENTAD_ERROR_ARGUMENT, "to overlaps from");
    assert_fails(pentad_array_copy(ctx, &middle, &left), PENTAD_ERROR_ARGUMENT, "to overlaps from");
    pentad_array broadcast = left;
    broadcast.strides[0] = 0;
    assert_fails(pentad_array_copy(ctx, &right, &broadcast), PENTAD_ERROR_ARGUMENT, "stride 0");
}

/* From the CUDA runtime that the static library brings; absent from any other build. */
__attribute__((weak)) int cudaPeekAtLastError(void);

static void an_array_too_large_for_memory_leaves_a_working_context(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_array array;
    assert_fails(pentad_array_alloc(ctx, own_memory(), PENTAD_FLOAT64, 2,
                                    (const int64_t[]){1LL << 40, 1LL << 40}, &array),
                 PENTAD_ERROR_MEMORY, "too large");

    /* compute-sanitizer counts any failed CUDA call as an error. */
    if (!small_cases_only())
        assert_fails(pentad_array_alloc(ctx, own_memory(), PENTAD_FLOAT64, 1,
                                        (const int64_t[]){1LL << 44}, &array),
                     PENTAD_ERROR_MEMORY, "GB");
    assert_null(array.data);
    assert_int_equal(pentad_context_peak_bytes(ctx), 0);
    if (own_memory() == PENTAD_DEVICE && cudaPeekAtLastError)
        assert_int_equal(cudaPeekAtLastError(), 0); /* Which the caller's next check would blame. */

    assert_ok(pentad_array_alloc(ctx, own_memory(), PENTAD_FLOAT64, 1, &(int64_t){100}, &array));
    pentad_array_free(ctx, &array);
    assert_int_equal(pentad_context_peak_bytes(ctx), 800);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_and_selections_view_the_right_elements),
        cmocka_unit_test(a_transposed_and_reversed_view_copies_in_its_own_order),
        cmocka_unit_test(a_strided_target_keeps_what_lies_between),
        cmocka_unit_test(conversions_round_once_and_keep_special_values),
        cmocka_unit_test(real_values_become_complex_with_no_imaginary_part),
        cmocka_unit_test(bad_arrays_are_refused_by_name),
        cmocka_unit_test(an_output_may_interleave_with_its_input_but_share_nothing),
        cmocka_unit_test(an_array_too_large_for_memory_leaves_a_working_context),
    };
    return run_on_every_backend(tests, argc, argv);
}
