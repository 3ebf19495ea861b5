/* Results that mathematics gives, which hold the reference to account as much as the others. */
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "helpers.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* The last arguments are the real part and, unless it is +0, the imaginary. */
#define FIRST_TWO(real, imaginary, ...) ((value){real, imaginary})
#define assert_dot(operation, x, y, bits, ...)                                                     \
    check_result(ctx, x, y, PENTAD_REDUCE_##operation, PENTAD_FLOAT##bits,                         \
                 FIRST_TWO(__VA_ARGS__, 0, 0), __LINE__)
#define assert_result(operation, x, bits, ...) assert_dot(operation, x, x, bits, __VA_ARGS__)

static void each_operation_has_its_definition(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array x = COMPLEXES(1, 2, 2, -4);
    const pentad_array y = COMPLEXES(5, 6, -7, 8);
    assert_result(SUM, x, 64, 3, -2);
    assert_result(SUMSQ, x, 64, -15, -12);
    assert_result(ENERGY, x, 64, 25);
    assert_result(NORM, x, 64, 5);
    assert_dot(DOTU, x, y, 64, 11, 60);
    assert_dot(DOTC, x, y, 64, -29, -16);
    assert_dot(DOTC, y, x, 64, -29, 16);
    assert_dot(DOTC, x, FLOATS(3, 5), 64, 13, 14);
    assert_dot(DOTC, FLOATS(3, 5), x, 64, 13, -14);
}

static void ties_go_to_even_unless_any_term_moves_them(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_result(SUM, DOUBLES(1, 0x1p-53), 64, 1);
    assert_result(SUM, DOUBLES(1, 0x3p-53), 64, 1 + 0x1p-51);
    assert_result(SUM, DOUBLES(1, 0x1p-53, 0x1p-200), 64, 1 + 0x1p-52);
    assert_result(SUM, DOUBLES(-1, -0x3p-53, 0x1p-1074), 64, -1 - 0x1p-52);
    assert_result(SUM, DOUBLES(-2, 0x1p-53), 64, -2);
    assert_result(SUM, DOUBLES(-2, 0x1p-53, 0x1p-900), 64, -2 + 0x1p-52);
    assert_result(SUMSQ, DOUBLES(1, 0x1p-27, 0x1p-27, 0x1p-1074), 64, 1 + 0x1p-52);
}

static void float32_never_passes_through_a_rounded_float64(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_result(SUM, FLOATS(1, 0x1p-24F), 32, 1);
    assert_result(SUM, FLOATS(1, 0x1p-24F, 0x1p-100F), 32, 1 + 0x1p-23);
    assert_result(SUM, DOUBLES(1, 0x3p-24, -0x1p-60), 32, 1 + 0x1p-23);
    assert_result(NORM, DOUBLES(1 + 0x1p-24, 0x1p-40), 32, 1 + 0x1p-23);
}

static void only_the_final_value_overflows(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_result(SUM, DOUBLES(1e308, 1e308, -1e308), 64, 1e308);
    assert_result(SUM, DOUBLES(DBL_MAX, 0x1p970), 64, INFINITY);
    assert_result(SUM, DOUBLES(DBL_MAX, 0x1p970, -0x1p-1074), 64, DBL_MAX);
    assert_result(SUM, FLOATS(-FLT_MAX, -0x1p103F), 32, -INFINITY);
    assert_result(SUM, FLOATS(FLT_MAX, FLT_MAX), 64, 2.0 * FLT_MAX);
    assert_result(ENERGY, DOUBLES(DBL_MAX, DBL_MAX), 32, INFINITY);
    assert_dot(DOTU, DOUBLES(DBL_MAX, 3, DBL_MAX), DOUBLES(DBL_MAX, 5, -DBL_MAX), 64, 15);
}

static void only_the_final_value_underflows_and_it_keeps_its_sign(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_result(SUM, DOUBLES(DBL_MIN, -0x1p-1074), 64, DBL_MIN - 0x1p-1074);
    assert_result(ENERGY, DOUBLES(0x1p-538, 0x1p-538), 64, 0);
    assert_result(ENERGY, DOUBLES(0x1p-538, 0x1p-538, 0x1p-1074), 64, 0x1p-1074);
    assert_result(ENERGY, FLOATS(0x1p-149F), 64, 0x1p-298);
    assert_result(SUM, DOUBLES(0x3p-150), 32, 0x1p-148);
    assert_result(SUM, DOUBLES(-0x1p-150), 32, -0.0);
    assert_dot(DOTU, DOUBLES(0x1p-1074), DOUBLES(-0x1p-1074), 64, -0.0);
}

static void exact_zeros_and_empty_sums_are_positive(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_result(SUM, DOUBLES(-0.0, -0.0), 64, 0);
    assert_result(SUM, FLOATS(-0.1F, 0.1F), 32, 0);
    assert_dot(DOTU, DOUBLES(0.1, -0.1), DOUBLES(0.3, 0.3), 64, 0);
    assert_result(NORM, DOUBLES(0, -0.0), 64, 0);
    assert_result(NORM, pentad_vector(NULL, PENTAD_FLOAT32, 0), 32, 0);
    assert_result(SUMSQ, pentad_matrix(NULL, PENTAD_COMPLEX128, 3, 0), 64, 0);
}

static void the_norm_is_the_root_of_the_exact_energy(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_result(NORM, DOUBLES(1, 1), 64, 0x1.6a09e667f3bcdp+0);
    assert_result(NORM, DOUBLES(1e200, 1e200, 1e200, 1e200), 64, 2e200);
    assert_result(NORM, DOUBLES(1e-200, 1e-200, 1e-200, 1e-200), 64, 2e-200);
    assert_result(NORM, DOUBLES(0x3p-1074, 0x4p-1074), 64, 0x5p-1074);
    assert_result(NORM, DOUBLES(DBL_MAX, DBL_MAX), 64, INFINITY);

    /* The squares add up to (1 + 2^-53)^2, so the root is a tie. */
    assert_result(NORM, DOUBLES(1, 0x1p-26, 0x1p-53), 64, 1);
    assert_result(NORM, DOUBLES(1, 0x1p-26, 0x1p-53, 0x1p-1074), 64, 1 + 0x1p-52);
}

static void nans_and_infinities_follow_the_real_products(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_result(SUM, DOUBLES(1, -NAN), 64, NAN);
    assert_result(SUM, FLOATS(INFINITY, 1, -INFINITY), 64, NAN);
    assert_result(SUM, DOUBLES(DBL_MAX, DBL_MAX, -INFINITY), 32, -INFINITY);
    assert_result(SUM, COMPLEXES(1, NAN, 2, 3), 64, 3, NAN);
    assert_result(NORM, COMPLEXES(-INFINITY, 0), 64, INFINITY);
    assert_result(NORM, DOUBLES(INFINITY, NAN), 64, NAN);
    assert_result(SUMSQ, COMPLEXES(0, INFINITY), 64, -INFINITY, NAN);
    assert_dot(DOTU, DOUBLES(0), DOUBLES(INFINITY), 64, NAN);
    assert_dot(DOTU, DOUBLES(-0x1p-1074), DOUBLES(INFINITY), 64, -INFINITY);
    assert_dot(DOTC, DOUBLES(2), COMPLEXES(INFINITY, 3), 64, INFINITY, 6);

    const pentad_array x = COMPLEXES(INFINITY, 1);
    assert_result(DOTC, x, 64, INFINITY, NAN);
}

static void integers_count_beyond_53_bits(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array wide = VECTOR_OF(int64_t, PENTAD_INT64, INT64_MAX, INT64_MIN);
    const pentad_array largest = VECTOR_OF(uint64_t, PENTAD_UINT64, UINT64_MAX, UINT64_MAX - 3);
    assert_result(SUM, wide, 64, -1);
    assert_result(SUM, VECTOR_OF(int64_t, PENTAD_INT64, (1LL << 53) + 1, 1), 64, 0x1p53 + 2);
    assert_result(ENERGY, largest, 64, 0x1p129);
    assert_dot(DOTU, largest, COMPLEXES(1, -0.5, -1, 0.5), 64, 3, -1.5);
    assert_dot(DOTU, wide, largest, 64, 0x1p63);
    assert_result(SUM, VECTOR_OF(int32_t, PENTAD_INT32, INT32_MAX, INT32_MIN), 32, -1);
    assert_result(SUMSQ, VECTOR_OF(int8_t, PENTAD_INT8, -128, 127), 64, 32513);
    assert_result(SUM, VECTOR_OF(uint16_t, PENTAD_FLOAT16, 0x3C00, 0x8001), 64, 1 - 0x1p-24);
}

static double ramp_component(int64_t k)
{
    const int64_t element = k / 2;
    return (double)(element + k % 2);
}

/* For z = k + (k + 1)i the squares sum to -n^2 + (2/3)(n^3 - n)i. */
static void a_ramp_of_squares_has_its_closed_form(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t n = small_cases_only() ? 1 << 12 : 1 << 20;
    const int64_t imaginary = (n * n * n - n) / 3 * 2;
    const pentad_array z = drawn_vector(PENTAD_COMPLEX64, n, ramp_component);
    assert_result(SUMSQ, z, 64, -(double)(n * n), (double)imaginary);
    assert_result(SUMSQ, z, 32, -(double)(n * n), (float)imaginary);
}

static void the_callers_floating_point_mode_neither_matters_nor_changes(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_array x = COMPLEXES(1, 0x1p-1074, 0x3p-54, 0x1p-1074);
    value got;
    fenv_t original;
    fegetenv(&original);
    fesetround(FE_DOWNWARD);
#ifdef __x86_64__
    const unsigned flush_subnormals = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_subnormals);
#endif
    const pentad_status status =
        pentad_reduce_scalar(ctx, &x, NULL, PENTAD_REDUCE_SUM, &got.real, &got.imaginary);
    bool is_kept = fegetround() == FE_DOWNWARD;
#ifdef __x86_64__
    is_kept = is_kept && (_mm_getcsr() & flush_subnormals) == flush_subnormals &&
              _MM_GET_ROUNDING_MODE() == _MM_ROUND_DOWN;
#endif
    fesetenv(&original);
    assert_ok(status);
    assert_true(is_kept);
    assert_true(have_same_bits(got, (value){1 + 0x1p-52, 0x1p-1073}));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_operation_has_its_definition),
        cmocka_unit_test(ties_go_to_even_unless_any_term_moves_them),
        cmocka_unit_test(float32_never_passes_through_a_rounded_float64),
        cmocka_unit_test(only_the_final_value_overflows),
        cmocka_unit_test(only_the_final_value_underflows_and_it_keeps_its_sign),
        cmocka_unit_test(exact_zeros_and_empty_sums_are_positive),
        cmocka_unit_test(the_norm_is_the_root_of_the_exact_energy),
        cmocka_unit_test(nans_and_infinities_follow_the_real_products),
        cmocka_unit_test(integers_count_beyond_53_bits),
        cmocka_unit_test(a_ramp_of_squares_has_its_closed_form),
        cmocka_unit_test(the_callers_floating_point_mode_neither_matters_nor_changes),
    };
    return run_on_every_backend(tests, argc, argv);
}
