/* Open sums: splitting, merging, and the saved bytes. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/checksum.h"
#include "helpers.h"
#include "reduce/limbs.h"

typedef struct state_bytes {
    unsigned char *bytes;
    size_t size;
} state_bytes;

/* Saves an accumulator, and destroys it. */
static state_bytes spend(pentad_reduce_accumulator *sums)
{
    state_bytes saved;
    assert_ok(pentad_reduce_accumulator_save(sums, NULL, 0, &saved.size));
    saved.bytes = test_memory((int64_t)saved.size, 1);
    assert_ok(pentad_reduce_accumulator_save(sums, saved.bytes, saved.size, &saved.size));
    pentad_reduce_accumulator_destroy(sums);
    return saved;
}

static void assert_same_state(state_bytes a, state_bytes b)
{
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.bytes, b.bytes, a.size);
}

static pentad_reduce_accumulator *empty_sums(pentad_context *ctx, pentad_reduce_operation operation)
{
    const pentad_reduce_options options = options_for(operation);
    pentad_reduce_accumulator *sums;
    assert_ok(pentad_reduce_accumulator_create(ctx, 0, NULL, &options, &sums));
    return sums;
}

static pentad_reduce_accumulator *sums_of(pentad_context *ctx, pentad_reduce_operation operation,
                                          pentad_array x, double scale)
{
    pentad_reduce_accumulator *sums = empty_sums(ctx, operation);
    pentad_reduce_options options = options_for(operation);
    options.x.scale = scale;
    const pentad_array resident = copy_to_backend(ctx, &x);
    assert_ok(pentad_reduce_accumulator_add(sums, &resident, NULL, &options));
    return sums;
}

static double rounded(pentad_reduce_accumulator *sums)
{
    double result = NAN;
    const pentad_array view = pentad_vector(&result, PENTAD_FLOAT64, 1);
    assert_ok(pentad_reduce_accumulator_round(sums, &view, NULL));
    return result;
}

static void absorb(pentad_reduce_accumulator *sums, pentad_reduce_accumulator *other)
{
    assert_ok(pentad_reduce_accumulator_merge(sums, other));
    pentad_reduce_accumulator_destroy(other);
}

static void a_tie_is_broken_by_a_tiny_term_however_it_is_split(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double terms[] = {1, 0x1p-53, 0x1p-200};
    const state_bytes whole =
        spend(sums_of(ctx, PENTAD_REDUCE_SUM, DOUBLES(1, 0x1p-53, 0x1p-200), 1));
    for (int first = 0; first < 3; first++) {
        pentad_reduce_accumulator *sums = sums_of(ctx, PENTAD_REDUCE_SUM, DOUBLES(terms[first]), 1);
        absorb(sums, sums_of(ctx, PENTAD_REDUCE_SUM, DOUBLES(terms[(first + 2) % 3]), 1));
        const pentad_array last = DOUBLES(terms[(first + 1) % 3]);
        assert_ok(pentad_reduce_accumulator_add(sums, &last, NULL, NULL));
        assert_true(rounded(sums) == 1 + 0x1p-52);
        assert_same_state(spend(sums), whole);
    }
}

static void equal_sums_have_equal_bytes_whatever_their_terms(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_reduce_operation sum = PENTAD_REDUCE_SUM, var = PENTAD_REDUCE_VAR;
    assert_same_state(spend(sums_of(ctx, sum, DOUBLES(1e300, -3, -1e300), 1)),
                      spend(sums_of(ctx, sum, VECTOR_OF(int8_t, PENTAD_INT8, 1, 2, 3), -0.5)));
    assert_same_state(spend(sums_of(ctx, sum, DOUBLES(INFINITY, 1), 1)),
                      spend(sums_of(ctx, sum, DOUBLES(-INFINITY, 7), -2)));
    assert_same_state(spend(sums_of(ctx, sum, DOUBLES(INFINITY, -INFINITY), 1)),
                      spend(sums_of(ctx, sum, DOUBLES(NAN, 2), 1)));
    assert_same_state(spend(sums_of(ctx, var, DOUBLES(INFINITY, 1), 1)),
                      spend(sums_of(ctx, var, DOUBLES(NAN, 2), 1)));
}

static void the_scale_may_change_between_parts_and_span_all_of_float64(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_reduce_options options = options_for(PENTAD_REDUCE_STD);
    pentad_reduce_accumulator *sums = empty_sums(ctx, options.operation);
    const pentad_array host = DOUBLES(0x1p-1074, 0x1.8p1023);
    const pentad_array x = copy_to_backend(ctx, &host);
    static const double scales[] = {0x1p-1074, -0x1.8p1023, 1};
    for (size_t k = 0; k < LENGTH(scales); k++) {
        options.x.scale = scales[k];
        assert_ok(pentad_reduce_accumulator_add(sums, &x, NULL, &options));
    }
    assert_true(rounded(sums) == INFINITY);
    const state_bytes saved = spend(sums);
    assert_ok(pentad_reduce_accumulator_load(ctx, saved.bytes, saved.size, &sums));
    assert_same_state(spend(sums), saved);

    sums = sums_of(ctx, PENTAD_REDUCE_STD, DOUBLES(0x1p1000, 0x3p1000), 0x1p-1000);
    absorb(sums, sums_of(ctx, PENTAD_REDUCE_STD, DOUBLES(0x1p-1000, 0x3p-1000), 0x1p1000));
    assert_true(rounded(sums) == 1);
    pentad_reduce_accumulator_destroy(sums);
}

static void counts_pass_2_to_the_32_and_stop_before_2_to_the_63(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_reduce_accumulator *sums = sums_of(ctx, PENTAD_REDUCE_SUM, FLOATS(1), 1);
    for (int k = 0; k < 32; k++) assert_ok(pentad_reduce_accumulator_merge(sums, sums));
    absorb(sums, sums_of(ctx, PENTAD_REDUCE_SUM, FLOATS(1), 1));
    assert_true(rounded(sums) == 0x1p32 + 1);
    for (int k = 32; k < 62; k++) assert_ok(pentad_reduce_accumulator_merge(sums, sums));
    assert_fails(pentad_reduce_accumulator_merge(sums, sums), PENTAD_ERROR_ARGUMENT, "2^63");
    assert_true(rounded(sums) == 0x1p62 + 0x1p30);
    pentad_reduce_accumulator_destroy(sums);
}

/* Through the public calls, an overflow would take billions of elements. */
static void real_terms_do_not_rob_the_imaginary_sum_of_its_carry(void **state)
{
    (void)state;
    exact_sums *open = test_memory(1, sizeof *open);
    const int64_t many = (1 << 24) - 1;
    for (int turn = 0; turn < 4; turn++) {
        open->sums[IMAGINARY_SUM].words[0] += many << 36;
        exact_sums_tend(open, 1 << REAL_SUM | 1 << IMAGINARY_SUM, many);
        exact_sums_tend(open, 1 << REAL_SUM, 1);
        assert_true(open->sums[IMAGINARY_SUM].words[0] < 1LL << 61);
    }
}

static state_bytes read_fixture(const char *name)
{
    enum { MOST_BYTES = 4096 };

    char path[512];
    snprintf(path, sizeof path, "%s/fixtures/%s.state", TEST_FOLDER, name);
    FILE *file = fopen(path, "rb");
    state_bytes saved = {test_memory(MOST_BYTES, 1), 0};
    if (file) {
        saved.size = fread(saved.bytes, 1, MOST_BYTES, file);
        fclose(file);
    }
    assert_in_range(saved.size, 1, MOST_BYTES - 1);
    return saved;
}

/* It is the variance, with ddof 1, of the columns of [[1, -2^-80, 5], [2, 2^90, inf], [6, 0, 5]].
 */
static void a_state_of_version_1_opens_whole(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const state_bytes stored = read_fixture("var-1");
    pentad_reduce_accumulator *sums;
    assert_ok(pentad_reduce_accumulator_load(ctx, stored.bytes, stored.size, &sums));
    pentad_reduce_accumulator_info info;
    assert_ok(pentad_reduce_accumulator_describe(sums, &info, sizeof info));
    assert_true(info.operation == PENTAD_REDUCE_VAR && info.ddof == 1 && info.rank == 1 &&
                info.shape[0] == 3 && info.result_type == PENTAD_FLOAT64);

    double values[3] = {0};
    int64_t counts[3] = {0};
    const pentad_array result = pentad_vector(values, PENTAD_FLOAT64, 3);
    const pentad_array counted = pentad_vector(counts, PENTAD_INT64, 3);
    assert_ok(pentad_reduce_accumulator_round(sums, &result, &counted));
    assert_true(values[0] == 7 && values[1] == 0x1p180 / 3 && isnan(values[2]));
    assert_true(counts[0] == 3 && counts[1] == 3 && counts[2] == 3);

    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_reduce_accumulator_verify(sums, &result, &report));
    assert_true(report.passed && report.checked == 3);
    values[1] = nextafter(values[1], 0);
    assert_ok(pentad_reduce_accumulator_verify(sums, &result, &report));
    assert_true(!report.passed && report.worst == 1 && report.error == 1);
    assert_same_state(spend(sums), stored);
}

/* The state with one word replaced, and a checksum that suits it. */
static pentad_status load_altered(pentad_context *ctx, state_bytes saved, size_t word,
                                  int64_t replacement)
{
    unsigned char *bytes = test_memory((int64_t)saved.size, 1);
    memcpy(bytes, saved.bytes, saved.size);
    memcpy(bytes + 8 * word, &replacement, 8);
    const uint64_t checksum = pentad_crc32(bytes, saved.size - 8);
    memcpy(bytes + saved.size - 8, &checksum, 8);
    pentad_reduce_accumulator *sums;
    const pentad_status status = pentad_reduce_accumulator_load(ctx, bytes, saved.size, &sums);
    assert_true((sums != NULL) == (status == PENTAD_OK));
    if (sums) assert_same_state(spend(sums), (state_bytes){bytes, saved.size});
    return status;
}

static void damaged_and_later_states_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const state_bytes saved = read_fixture("var-1");
    const pentad_status refused = PENTAD_ERROR_DATA;
    pentad_reduce_accumulator *sums;
    for (size_t size = 0; size < saved.size; size++)
        assert_fails(pentad_reduce_accumulator_load(ctx, saved.bytes, size, &sums), refused,
                     "state");
    for (size_t at = 0; at < saved.size; at++) {
        saved.bytes[at] ^= 4;
        assert_fails(pentad_reduce_accumulator_load(ctx, saved.bytes, saved.size, &sums), refused,
                     "state");
        saved.bytes[at] ^= 4;
    }
    assert_fails(load_altered(ctx, saved, 1, 2), refused, "version 2");

    /* Whatever a word holds, the state is refused or comes back as it went in. */
    static const int64_t words[] = {0, 1, -1, 3, 67, -67, 200, 1LL << 32, INT64_MAX, INT64_MIN};
    for (size_t word = 1; word + 1 < saved.size / 8; word++)
        for (size_t k = 0; k < LENGTH(words); k++) {
            const pentad_status status = load_altered(ctx, saved, word, words[k]);
            assert_true(status == PENTAD_OK || status == refused);
        }
}

static bool cancel(void *user, double fraction)
{
    (void)user;
    (void)fraction;
    return false;
}

static void a_refusal_changes_nothing_and_a_broken_add_is_never_rounded(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_status refused = PENTAD_ERROR_ARGUMENT;
    pentad_reduce_accumulator *sums = sums_of(ctx, PENTAD_REDUCE_VAR, DOUBLES(1, 3), 1);
    pentad_reduce_accumulator *other = empty_sums(ctx, PENTAD_REDUCE_MEAN);
    assert_fails(pentad_reduce_accumulator_merge(sums, other), refused, "mean");
    pentad_reduce_accumulator_destroy(other);
    other = empty_sums(ctx, PENTAD_REDUCE_VAR);
    assert_ok(pentad_reduce_accumulator_set_ddof(other, 1));
    assert_fails(pentad_reduce_accumulator_merge(sums, other), refused, "ddof is 1");
    pentad_reduce_accumulator_destroy(other);

    pentad_array x = DOUBLES(1, 2);
    pentad_reduce_options options = options_for(PENTAD_REDUCE_VAR);
    options.axes = 0;
    assert_fails(pentad_reduce_accumulator_add(sums, &x, NULL, &options), refused, "2 elements");
    char few[8];
    size_t size;
    assert_fails(pentad_reduce_accumulator_save(sums, few, sizeof few, &size), refused, "capacity");
    assert_true(rounded(sums) == 1);

    x.shape[0] = 1LL << 40;
    x.strides[0] = 0;
    pentad_context_set_progress(ctx, cancel, NULL);
    if (!small_cases_only()) {
        assert_int_equal(pentad_reduce_accumulator_add(sums, &x, NULL, NULL),
                         PENTAD_ERROR_CANCELLED);
        assert_fails(pentad_reduce_accumulator_round(sums, NULL, NULL), refused, "part of a call");
    }
    pentad_reduce_accumulator_destroy(sums);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tie_is_broken_by_a_tiny_term_however_it_is_split),
        cmocka_unit_test(equal_sums_have_equal_bytes_whatever_their_terms),
        cmocka_unit_test(the_scale_may_change_between_parts_and_span_all_of_float64),
        cmocka_unit_test(counts_pass_2_to_the_32_and_stop_before_2_to_the_63),
        cmocka_unit_test(real_terms_do_not_rob_the_imaginary_sum_of_its_carry),
        cmocka_unit_test(a_state_of_version_1_opens_whole),
        cmocka_unit_test(damaged_and_later_states_are_refused),
        cmocka_unit_test(a_refusal_changes_nothing_and_a_broken_add_is_never_rounded),
    };
    return run_on_every_backend(tests, argc, argv);
}
