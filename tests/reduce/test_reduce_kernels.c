/* Each tuned back end against the reference, on data made to reach every path of its kernels. */
#include <math.h>

#include "helpers.h"

static const pentad_type FLOATING_TYPES[] = {PENTAD_FLOAT32, PENTAD_FLOAT64, PENTAD_COMPLEX64,
                                             PENTAD_COMPLEX128};

static int64_t parts_of(pentad_type type)
{
    return pentad_type_is_complex(type) ? 2 : 1;
}

/* Vectors hold 2 to 8 components, a CPU step 8 to 32, and tiles 4,096, 8,192 or 16,384. */
static void every_length_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 0);
    static const int64_t edges[] = {8192, 2, 8, 16, 32, 128, 1024, 4096, 16384};
    for (size_t t = 0; t < LENGTH(FLOATING_TYPES); t++) {
        const pentad_type type = FLOATING_TYPES[t];
        for (size_t k = 0; k < (small_cases_only() ? 1 : 3 * LENGTH(edges)); k++) {
            const int64_t count = edges[k / 3] / parts_of(type) + 1 - (int64_t)k % 3;
            assert_all_match_reference(ctx, reference, normal_vector(type, count),
                                       normal_vector(type, count), "normal");
        }
    }
}

static double power_of_two(int least, int most)
{
    return ldexp(1, least + (int)(random_bits() % (uint64_t)(most - least + 1)));
}

static double draw_all_float32(int64_t k)
{
    return (k % 3 ? 1 : -1) * random_uniform(1, 1.99) * power_of_two(-149, 127);
}

static double draw_all_float64(int64_t k)
{
    return (k % 3 ? 1 : -1) * random_uniform(1, 2) * power_of_two(-1074, 1022);
}

static double draw_near_underflow(int64_t k)
{
    return random_normal() * (k % 2 ? 0x1p-535 : 0x1p-520);
}

static double draw_near_overflow(int64_t k)
{
    return random_normal() * (k % 2 ? 0x1p504 : 0x1p495);
}

/* Few bits, so that sums are often ties. */
static double draw_gridded(int64_t k)
{
    return (double)(random_bits() % 8) * (k % 5 ? 0x1p-27 : -1);
}

static double draw_rising(int64_t k)
{
    return random_normal() * exp2((double)k / 400);
}

static double draw_after_silence(int64_t k)
{
    return k < 300 ? 0 : 1e7 + random_normal();
}

static double draw_spike(int64_t k)
{
    return k == 70 ? 1e12 : k == 470 ? -1e12 : random_normal();
}

/* Long runs of ones, which make carries ripple. */
static double draw_full_significands(int64_t k)
{
    return (k % 7 ? -1 : 1) * (2 - 0x1p-52) * power_of_two(-40, 40);
}

static void every_kind_of_data_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 0);

    static const struct {
        const char *name;
        double (*draw)(int64_t k);
        bool fits_float32;
    } kinds[] = {{"all float64", draw_all_float64, false},
                 {"all float32", draw_all_float32, true},
                 {"near underflow", draw_near_underflow, false},
                 {"near overflow", draw_near_overflow, false},
                 {"gridded", draw_gridded, true},
                 {"rising", draw_rising, true},
                 {"after silence", draw_after_silence, true},
                 {"spike", draw_spike, true},
                 {"full significands", draw_full_significands, true}};

    static const int64_t counts[] = {601, 3, 20, 9001};

    for (size_t k = 0; k < (small_cases_only() ? 1 : LENGTH(kinds)); k++) {
        for (size_t t = 0; t < LENGTH(FLOATING_TYPES); t++) {
            const pentad_type type = FLOATING_TYPES[t];
            if (!kinds[k].fits_float32 && t % 2 == 0) continue;
            for (size_t c = 0; c < (small_cases_only() ? 1 : LENGTH(counts)); c++)
                assert_all_match_reference(
                    ctx, reference, drawn_vector(type, counts[c], kinds[k].draw),
                    drawn_vector(type, counts[c], kinds[k].draw), kinds[k].name);
        }
    }
}

/* One or two bits, placed where they make, break or just miss a tie in a sum, a square or a root.
 */
static double draw_tie_maker(int64_t k)
{
    static const int places[] = {0, 0, 1, 12, 23, 24, 25, 26, 27, 48, 52, 53, 54, 80, 106, 107};
    const double first = k == 0 ? 1 : ldexp(1, -places[random_bits() % LENGTH(places)]);
    const double second = ldexp(first, -places[random_bits() % LENGTH(places)]);
    return (random_bits() % 4 ? first : -first) + (random_bits() % 2 ? second : 0);
}

static void short_sums_at_and_near_ties_match_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 0);
    for (int k = 0; k < (small_cases_only() ? 1 : 300); k++) {
        const pentad_type type = FLOATING_TYPES[k % 4];
        const int64_t count = 1 + k % 5;
        assert_all_match_reference(ctx, reference, drawn_vector(type, count, draw_tie_maker),
                                   drawn_vector(type, count, draw_tie_maker), "ties");
    }
}

/*
 * Terms that cancel in pairs leave one small product. As it shrinks, the first pass goes from
 * settling the result to failing, and is most exposed in between.
 */
static void what_survives_cancellation_is_exact(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t pairs = 3000;
    const pentad_array x = normal_vector(PENTAD_COMPLEX128, 2 * pairs + 1);
    const pentad_array y = normal_vector(PENTAD_COMPLEX128, 2 * pairs + 1);
    value *xs = x.data;
    value *ys = y.data;
    for (int64_t k = 0; k < pairs; k++) {
        xs[2 * pairs - k] = (value){-xs[k].real, -xs[k].imaginary};
        ys[2 * pairs - k] = ys[k];
    }
    ys[pairs] = (value){1, 0};
    for (int bits = 0; bits < 120; bits += small_cases_only() ? 100 : 1) {
        xs[pairs] = (value){ldexp(random_normal(), -bits), ldexp(random_normal(), -bits)};
        const pentad_array survivor = pentad_array_select(&x, 0, pairs);
        const value single = reduce_to(ctx, survivor, survivor, PENTAD_REDUCE_SUM, PENTAD_FLOAT32);
        check_result(ctx, x, y, PENTAD_REDUCE_DOTU, PENTAD_FLOAT64, xs[pairs], __LINE__);
        check_result(ctx, x, x, PENTAD_REDUCE_SUM, PENTAD_FLOAT32, single, __LINE__);
    }
}

static void a_nan_or_infinity_anywhere_is_noticed(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t count = small_cases_only() ? 5001 : 40001;
    const pentad_array x = normal_vector(PENTAD_FLOAT32, count);
    float *values = x.data;
    for (int64_t at = 0; at < count; at += count / 2) {
        values[at] = NAN;
        check_result(ctx, x, x, PENTAD_REDUCE_NORM, PENTAD_FLOAT32, (value){NAN, 0}, __LINE__);
        values[at] = -INFINITY;
        check_result(ctx, x, x, PENTAD_REDUCE_SUM, PENTAD_FLOAT32, (value){-INFINITY, 0}, __LINE__);
        values[at] = 1;
    }
}

/* Long enough to fill a GPU more than once, and to be staged in several pieces. */
static void long_arrays_give_one_result_on_any_number_of_threads(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 0);
    const bool is_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    const int64_t count = small_cases_only() ? 20001 : is_gpu ? 2500001 : 200001;
    const pentad_array x = normal_vector(PENTAD_COMPLEX128, count);
    const pentad_array ys[] = {normal_vector(PENTAD_COMPLEX128, count), copy_to_host(ctx, &x)};

    /* The second y is x again, so its imaginary terms cancel and the exact pass must run. */
    for (size_t k = 0; k < LENGTH(ys); k++) {
        const value wanted = reduce_to(reference, x, ys[k], PENTAD_REDUCE_DOTC, PENTAD_FLOAT64);
        check_result(ctx, x, ys[k], PENTAD_REDUCE_DOTC, PENTAD_FLOAT64, wanted, __LINE__);
        for (int threads = 1; !is_gpu && threads <= 3; threads += 2) {
            pentad_context *other = extra_context(backend_under_test(), threads);
            assert_true(have_same_bits(
                reduce_to(other, x, ys[k], PENTAD_REDUCE_DOTC, PENTAD_FLOAT64), wanted));
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_matches_the_reference),
        cmocka_unit_test(every_kind_of_data_matches_the_reference),
        cmocka_unit_test(short_sums_at_and_near_ties_match_the_reference),
        cmocka_unit_test(what_survives_cancellation_is_exact),
        cmocka_unit_test(a_nan_or_infinity_anywhere_is_noticed),
        cmocka_unit_test(long_arrays_give_one_result_on_any_number_of_threads),
    };
    return run_on_every_backend(tests, argc, argv);
}
