/* Layouts, types, verification and bad arguments. */
#include <math.h>

#include "helpers.h"

/* The reference shares the walk over strides, so it is given plain copies to work from. */
static void assert_view_matches_its_copy(pentad_context *ctx, pentad_array x, pentad_array y,
                                         const char *what)
{
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 0);
    const int64_t count = pentad_array_count(&x);
    const pentad_array flat_x = pentad_vector(copy_to_host(ctx, &x).data, x.type, count);
    const pentad_array flat_y = pentad_vector(copy_to_host(ctx, &y).data, y.type, count);
    static const pentad_reduce_operation operations[] = {PENTAD_REDUCE_DOTC, PENTAD_REDUCE_SUM};
    for (size_t k = 0; k < (small_cases_only() ? 1 : LENGTH(operations)); k++)
        if (!have_same_bits(reduce_to(ctx, x, y, operations[k], PENTAD_FLOAT64),
                            reduce_to(reference, flat_x, flat_y, operations[k], PENTAD_FLOAT64)))
            fail_msg("%s: operation %d differs", what, (int)operations[k]);
}

static pentad_array shaped(pentad_array vector, int64_t planes, int64_t rows, int64_t columns)
{
    pentad_array array =
        pentad_array_view(vector.data, vector.type, 3, (int64_t[]){planes, rows, columns});
    array.memory = vector.memory;
    return array;
}

static pentad_array transposed(pentad_array array)
{
    pentad_array result = array;
    for (int k = 0; k < array.rank; k++) {
        result.shape[k] = array.shape[array.rank - 1 - k];
        result.strides[k] = array.strides[array.rank - 1 - k];
    }
    return result;
}

static pentad_array reversed(pentad_array array, int axis)
{
    array.data = pentad_array_select(&array, axis, array.shape[axis] - 1).data;
    array.strides[axis] = -array.strides[axis];
    return array;
}

static void check_layouts(pentad_context *ctx, pentad_array u, pentad_array v)
{
    const pentad_array x = shaped(u, 7, 11, 7);
    const pentad_array y = shaped(v, 7, 11, 7);
    pentad_array repeated = y;
    repeated.strides[1] = 0;
    assert_view_matches_its_copy(ctx, transposed(x), transposed(y), "both in Fortran order");
    assert_view_matches_its_copy(ctx, x, transposed(y), "orders differ");
    assert_view_matches_its_copy(ctx, x, transposed(x), "an array and its own transpose");
    assert_view_matches_its_copy(ctx, reversed(x, 1), reversed(y, 2), "reversed");
    assert_view_matches_its_copy(ctx, repeated, x, "broadcast");
    assert_view_matches_its_copy(ctx, pentad_array_select(&x, 2, 3), pentad_array_select(&y, 2, 0),
                                 "columns");
    assert_view_matches_its_copy(ctx, pentad_array_slice(&x, 1, 2, 5),
                                 pentad_array_slice(&y, 1, 4, 5), "slices");
    assert_view_matches_its_copy(ctx, pentad_array_select(&u, 0, 5), pentad_array_select(&v, 0, 6),
                                 "rank 0");
}

static void any_strides_give_the_result_of_a_plain_copy(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array u = normal_vector(PENTAD_COMPLEX64, 1000);
    const pentad_array v = normal_vector(PENTAD_COMPLEX64, 1000);
    check_layouts(ctx, copy_to_backend(ctx, &u), copy_to_backend(ctx, &v));
    if (backend_under_test() != PENTAD_BACKEND_CUDA || small_cases_only()) return;
    check_layouts(ctx, u, v);
    check_layouts(ctx, u, copy_to_backend(ctx, &v));
    check_layouts(extra_context(PENTAD_BACKEND_CPU, 0), copy_to_backend(ctx, &u), v);
}

static void long_rows_with_gaps_between_them_are_all_added(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only()) return;
    const int64_t row = 300000;
    const pentad_array vector = normal_vector(PENTAD_FLOAT32, 6 * row);
    const pentad_array whole = shaped(vector, 2, 3, row);
    const pentad_array rows = pentad_array_slice(&whole, 1, 1, 2);
    assert_view_matches_its_copy(ctx, pentad_array_slice(&rows, 2, 0, row - 9),
                                 pentad_array_slice(&rows, 2, 9, row - 9), "long rows");
}

static void arrays_need_only_the_alignment_of_a_component(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t count = 8500;
    static const pentad_type types[][2] = {{PENTAD_FLOAT32, PENTAD_COMPLEX64},
                                           {PENTAD_FLOAT64, PENTAD_COMPLEX128}};
    for (size_t t = 0; t < LENGTH(types); t++) {
        const pentad_array host = normal_vector(types[t][0], 2 * count + 4);
        const pentad_array components = copy_to_backend(ctx, &host);
        for (int64_t shift = 1; shift < 4; shift++) {
            pentad_array x = pentad_array_slice(&components, 0, shift - 1, count);
            pentad_array y = pentad_array_slice(&components, 0, shift, count);
            x.type = y.type = types[t][1];
            assert_view_matches_its_copy(ctx, x, y, "shifted");
        }
    }
}

/* Small whole numbers, which every type holds. */
static pentad_array counting_numbers(pentad_context *ctx, pentad_type type)
{
    static const int8_t integers[] = {1, 2, 3};
    static const uint16_t halves[] = {0x3C00, 0x4000, 0x4200};
    static const uint16_t short_floats[] = {0x3F80, 0x4000, 0x4040};
    if (type == PENTAD_FLOAT16) return pentad_vector(halves, type, 3);
    if (type == PENTAD_BFLOAT16) return pentad_vector(short_floats, type, 3);
    const pentad_array from = pentad_vector(integers, PENTAD_INT8, 3);
    const pentad_array to = test_array(ctx, PENTAD_HOST, type, 1, from.shape);
    assert_ok(pentad_array_copy(ctx, &from, &to));
    return to;
}

static void any_two_types_can_be_multiplied(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int step = small_cases_only() ? 6 : 1;
    for (int x = PENTAD_INT8; x <= PENTAD_BFLOAT16; x += step)
        for (int y = PENTAD_INT8; y <= PENTAD_BFLOAT16; y += step)
            check_result(ctx, counting_numbers(ctx, (pentad_type)x),
                         reversed(counting_numbers(ctx, (pentad_type)y), 0), PENTAD_REDUCE_DOTU,
                         PENTAD_TYPE_AUTO, (value){10, 0}, __LINE__);
}

static void the_default_result_type_follows_the_input(void **state)
{
    (void)state;
    const pentad_type none = PENTAD_TYPE_AUTO;
    pentad_reduce_options options = options_for(PENTAD_REDUCE_NORM);
    assert_int_equal(pentad_reduce_result_type(PENTAD_FLOAT16, none, NULL, none), PENTAD_FLOAT32);
    assert_int_equal(pentad_reduce_result_type(PENTAD_BFLOAT16, none, NULL, none), PENTAD_FLOAT32);
    assert_int_equal(pentad_reduce_result_type(PENTAD_UINT8, none, NULL, none), PENTAD_FLOAT64);
    assert_int_equal(pentad_reduce_result_type(PENTAD_COMPLEX64, none, &options, none),
                     PENTAD_FLOAT32);
    assert_int_equal(pentad_reduce_result_type(PENTAD_COMPLEX128, none, NULL, PENTAD_FLOAT32),
                     PENTAD_COMPLEX64);
    options.operation = PENTAD_REDUCE_DOTC;
    assert_int_equal(pentad_reduce_result_type(PENTAD_FLOAT64, PENTAD_COMPLEX64, &options, none),
                     PENTAD_COMPLEX128);
    options.y.paired = true;
    assert_int_equal(pentad_reduce_result_type(PENTAD_FLOAT32, PENTAD_FLOAT16, &options, none),
                     PENTAD_COMPLEX64);
}

static pentad_verification verify_sum(pentad_context *ctx, pentad_array x, pentad_array result)
{
    const pentad_array resident_x = copy_to_backend(ctx, &x);
    const pentad_array resident_result = copy_to_backend(ctx, &result);
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_reduce_verify(ctx, &resident_x, NULL, NULL, &resident_result, &report));
    assert_int_equal(report.checked, 1);
    assert_true(report.passed == (report.error == 0));
    return report;
}

static void a_result_that_is_one_bit_wrong_fails_verification(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array x = COMPLEXES(0.5, 1, 0.5, -1);
    assert_true(verify_sum(ctx, x, COMPLEXES(1, 0)).passed);
    assert_true(verify_sum(ctx, x, COMPLEXES(1 + 0x1p-52, 0)).error == 1);
    assert_true(verify_sum(ctx, x, COMPLEXES(1, -0.0)).error == 1);
    assert_true(verify_sum(ctx, x, COMPLEXES(1, NAN)).error == INFINITY);
    assert_true(verify_sum(ctx, FLOATS(1, 2), FLOATS(3 - 0x3p-22F)).error == 3);
    assert_true(verify_sum(ctx, FLOATS(1, NAN), FLOATS(NAN)).passed);
    assert_false(verify_sum(ctx, FLOATS(1, NAN), FLOATS(1)).passed);
}

static void bad_arguments_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_status refused = PENTAD_ERROR_ARGUMENT;
    const pentad_array x = DOUBLES(1, 2);
    const pentad_array longer = DOUBLES(1, 2, 3);
    const pentad_array z = COMPLEXES(1, 2);
    double out[2] = {7, 7};
    assert_fails(pentad_reduce_scalar(NULL, &x, NULL, PENTAD_REDUCE_SUM, out, NULL), refused,
                 "ctx");
    assert_fails(pentad_reduce_scalar(ctx, NULL, NULL, PENTAD_REDUCE_SUM, out, NULL), refused,
                 "x is NULL");
    assert_fails(pentad_reduce_scalar(ctx, &x, NULL, PENTAD_REDUCE_SUM, NULL, NULL), refused,
                 "real");
    assert_fails(pentad_reduce_scalar(ctx, &x, NULL, PENTAD_REDUCE_DOTU, out, NULL), refused,
                 "y is NULL");
    assert_fails(pentad_reduce_scalar(ctx, &x, &x, PENTAD_REDUCE_NORM, out, NULL), refused,
                 "only dotu and dotc");
    assert_fails(pentad_reduce_scalar(ctx, &x, &longer, PENTAD_REDUCE_DOTC, out, NULL), refused,
                 "shape");
    assert_fails(pentad_reduce_scalar(ctx, &z, NULL, PENTAD_REDUCE_SUM, out, NULL), refused,
                 "the result is complex");

    const pentad_array one = pentad_vector(out, PENTAD_FLOAT64, 1);
    const pentad_array two = pentad_vector(out, PENTAD_FLOAT64, 2);
    const pentad_array integer = pentad_vector(out, PENTAD_INT64, 1);
    pentad_reduce_options unknown = options_for(PENTAD_REDUCE_NORM);
    unknown.operation += 90;
    assert_fails(pentad_reduce(ctx, &x, NULL, &unknown, &one), refused, "operation is 95");
    pentad_reduce_options later = options_for(PENTAD_REDUCE_SUM);
    later.x.reserved[6] = 1;
    assert_fails(pentad_reduce(ctx, &x, NULL, &later, &one), refused, "reserved");
    later = options_for(PENTAD_REDUCE_SUM);
    later.axes = 2;
    assert_fails(pentad_reduce(ctx, &x, NULL, &later, &one), refused, "axis 1");
    later.x.scale = 0;
    assert_fails(pentad_reduce(ctx, &x, NULL, &later, &one), refused, "scale of x");
    assert_fails(pentad_reduce(ctx, &two, NULL, NULL, &one), refused, "overlaps x");
    assert_fails(pentad_reduce(ctx, &x, NULL, NULL, &two), refused, "2 elements");
    assert_fails(pentad_reduce(ctx, &x, NULL, NULL, &integer), refused, "int64");
    assert_fails(pentad_reduce(ctx, &z, NULL, NULL, &one), refused, "complex");
    assert_fails(pentad_reduce_verify(ctx, &x, NULL, NULL, &one, NULL), refused, "report");
    assert_true(out[0] == 7 && out[1] == 7);
}

static void a_scaled_sum_underflows_only_at_the_end(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    double result = 1;
    const pentad_array out = pentad_vector(&result, PENTAD_FLOAT64, 1);
    const pentad_array x = DOUBLES(-0x1p-500), y = DOUBLES(1);
    pentad_reduce_options options = options_for(PENTAD_REDUCE_SUM);
    options.x.scale = 0x1p-600;
    assert_ok(pentad_reduce(ctx, &x, NULL, &options, &out));
    assert_true(result == 0 && signbit(result));
    options.operation = PENTAD_REDUCE_DOTU;
    options.y.scale = 0x1p600;
    assert_ok(pentad_reduce(ctx, &x, &y, &options, &out));
    assert_true(result == -0x1p-500);
}

static bool cancel(void *user, double fraction)
{
    (void)user;
    (void)fraction;
    return false;
}

static void a_cancelled_call_leaves_nothing_behind(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only()) return;
    pentad_array ones = DOUBLES(1);
    ones.shape[0] = 1LL << 40;
    ones.strides[0] = 0;
    double sum = 0;
    pentad_context_set_progress(ctx, cancel, NULL);
    assert_int_equal(pentad_reduce_scalar(ctx, &ones, NULL, PENTAD_REDUCE_SUM, &sum, NULL),
                     PENTAD_ERROR_CANCELLED);
    pentad_context_set_progress(ctx, NULL, NULL);
    ones.shape[0] = 5;
    check_result(ctx, ones, ones, PENTAD_REDUCE_SUM, PENTAD_FLOAT64, (value){5, 0}, __LINE__);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_strides_give_the_result_of_a_plain_copy),
        cmocka_unit_test(long_rows_with_gaps_between_them_are_all_added),
        cmocka_unit_test(arrays_need_only_the_alignment_of_a_component),
        cmocka_unit_test(any_two_types_can_be_multiplied),
        cmocka_unit_test(the_default_result_type_follows_the_input),
        cmocka_unit_test(a_result_that_is_one_bit_wrong_fails_verification),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(a_scaled_sum_underflows_only_at_the_end),
        cmocka_unit_test(a_cancelled_call_leaves_nothing_behind),
    };
    return run_on_every_backend(tests, argc, argv);
}
