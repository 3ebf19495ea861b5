/* Reading and printing numbers, against the C library's correctly rounded conversions. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "fixtures.h"
#include "formats/number_batch.h"
#include "formats/number_reader.h"
#include "formats/table_writer.h"
#include "formats/text.h"

static int trials(void)
{
    return small_cases_only() ? 3000 : 60000;
}

static double random_double(void)
{
    for (;;) {
        uint64_t bits = random_bits();
        double value;
        memcpy(&value, &bits, sizeof value);
        if (isfinite(value)) return value;
    }
}

/* In each lane of a vector and in the rest of the loop, with and without a long text beside it. */
static double read_in_batches(table_text text, table_text all)
{
    enum { COUNT = 71 };

    static number_batch batch;
    double values[2][COUNT + 1];
    for (int k = 0; k < COUNT; k++) number_batch_put(&batch, k, text, all);
    number_batch_put(&batch, COUNT, (table_text){all.start + 4, 20}, all);
    const bool is_read = number_batch_read(&batch, COUNT, values[0]);
    number_batch_read(&batch, COUNT + 1, values[1]);
    assert_true(is_read == !isnan(values[0][0]));
    for (int k = 0; k < 2 * COUNT; k++)
        if (is_read ? memcmp(&values[k % 2][k / 2], values[0], 8) != 0
                    : !isnan(values[k % 2][k / 2]))
            fail_msg("%s depends on its place in a batch", text_copy(text));
    return values[0][0];
}

/* Both alone and between other digits, which the faster reader sees and must ignore. */
static void assert_reads_as(const char *text, double wanted)
{
    char padded[2048];
    int length = snprintf(padded, sizeof padded, "%030d%s%030d", 7, text, 7);
    table_text all = {padded, (size_t)length}, inner = {padded + 30, strlen(text)};
    parsed_number alone, within;
    if (!number_parse(inner, &alone) || !number_parse_within(inner, &all, &within))
        fail_msg("%s is refused", text);
    else if (memcmp(&alone.value, &wanted, 8) != 0 || memcmp(&within.value, &wanted, 8) != 0)
        fail_msg("%s reads as %a and %a, not %a", text, alone.value, within.value, wanted);
    else
        assert_true(alone.mark == within.mark && alone.may_group == within.may_group);

    const double batched = read_in_batches(inner, all);
    if (!isnan(batched) && (memcmp(&batched, &wanted, 8) != 0 || alone.mark == ','))
        fail_msg("%s reads as %a in a batch, not %a", text, batched, wanted);
}

static void decimals_are_correctly_rounded(void **state)
{
    (void)state;
    char text[64];
    for (int trial = 0; trial < trials(); trial++) {
        snprintf(text, sizeof text, "%.*e", trial % 25, random_double());
        assert_reads_as(text, strtod(text, NULL));
        snprintf(text, sizeof text, "%.*f", trial % 23, random_normal() * pow(10, trial % 13 - 3));
        assert_reads_as(text, strtod(text, NULL));
    }
}

static void ties_go_to_even_and_the_last_digit_breaks_them(void **state)
{
    (void)state;
    char text[1024];
    for (int trial = 0; trial < trials() / 20; trial++) {
        double below = trial % 2 ? fabs(random_double()) : random_uniform(0x1p50, 0x1p63);
        double above = nextafter(below, INFINITY);
        snprintf(text, sizeof text, trial % 2 ? "%.800Le" : "%.3Lf",
                 ((long double)below + above) / 2);
        assert_reads_as(text, strtod(text, NULL));
        char *exponent = strchr(text, 'e');
        if (!exponent) continue;
        exponent[-1] = '1';
        assert_reads_as(text, above);
    }
    assert_reads_as("9007199254740993", 0x1p53);
    assert_reads_as("9007199254740995", 0x1p53 + 4);
    assert_reads_as("2.4703282292062327e-324", 0);
    assert_reads_as("2.4703282292062328e-324", DBL_TRUE_MIN);
    assert_reads_as("2.2250738585072011e-308", nextafter(DBL_MIN, 0));
    assert_reads_as("1.7976931348623158e308", DBL_MAX);
    assert_reads_as("1e-99999999999999999999", 0);
    assert_reads_as("0e99999999999999999999", 0);
}

static void a_batch_takes_the_usual_numbers_and_rounds_those_near_a_tie(void **state)
{
    (void)state;
    static const char *const usual[] = {"0",
                                        "-0",
                                        "7",
                                        "1.",
                                        ".5",
                                        "-12.345678",
                                        "12345678.1234567",
                                        "-101.47391100000001",
                                        "0.00012345678901234567"};
    for (size_t k = 0; k < LENGTH(usual); k++) {
        const table_text all = text_of(cli_format("%030d%s%030d", 7, usual[k], 7));
        const double value = read_in_batches((table_text){all.start + 30, strlen(usual[k])}, all);
        assert_memory_equal(&value, &(double){strtod(usual[k], NULL)}, sizeof value);
    }
    char text[64];
    for (int trial = 0; trial < trials() / 4; trial++) {
        const int whole = 1 + trial % 19;
        const double below = random_uniform(0.1, 1) * pow(10, whole);
        snprintf(text, sizeof text, "%.*Lf", 19 - whole,
                 ((long double)below + nextafter(below, INFINITY)) / 2);
        assert_reads_as(text, strtod(text, NULL));
    }
}

static void other_spellings_are_understood(void **state)
{
    (void)state;

    static const struct {
        const char *text;
        double value;
    } cases[] = {{"+1.", 1},
                 {".5", 0.5},
                 {"-0.0", -0.0},
                 {"12,5", 12.5},
                 {"1,5E3", 1500},
                 {"0.5f", 0.5},
                 {"2F", 2},
                 {"1e2f", 100},
                 {"1.5D+03", 1500},
                 {"1d-2", 0.01},
                 {"0.125-100", 125e-103},
                 {"−3", -3},
                 {"0x1.8p1", 3},
                 {"-0xFF", -255},
                 {"Infinity", INFINITY},
                 {"-inf", -INFINITY},
                 {"NaN", NAN}};

    for (size_t k = 0; k < LENGTH(cases); k++) assert_reads_as(cases[k].text, cases[k].value);
}

static void near_misses_are_not_numbers(void **state)
{
    (void)state;
    static const char *const texts[] = {"",
                                        "-",
                                        ".",
                                        "e5",
                                        "1e",
                                        "1e+",
                                        "1,",
                                        ",5",
                                        "1 2",
                                        "1.2.3",
                                        "1,2.3",
                                        "--1",
                                        "1-",
                                        "1.5-20",
                                        "12x",
                                        "0x",
                                        "0x1g",
                                        "f",
                                        "1ff",
                                        "2024-001",
                                        "1.2:4",
                                        "1/2",
                                        "(1)",
                                        "info",
                                        "1_000",
                                        "-.",
                                        "1.23456789.1",
                                        "1.\xb5",
                                        "1.234567890x23456789"};
    for (size_t k = 0; k < LENGTH(texts); k++) {
        table_text all = text_of(cli_format("%030d%s%030d", 7, texts[k], 7));
        parsed_number number;
        if (number_parse_within((table_text){all.start + 30, strlen(texts[k])}, &all, &number))
            fail_msg("\"%s\" reads as %g", texts[k], number.value);
        assert_true(isnan(read_in_batches((table_text){all.start + 30, strlen(texts[k])}, all)));
    }
}

static void integers_are_exact_or_refused(void **state)
{
    (void)state;

    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {{"9223372036854775807", INT64_MAX},
                 {"-9223372036854775808", INT64_MIN},
                 {"9007199254740993", 9007199254740993},
                 {"0000000000000000000000012", 12},
                 {"0x0123456789abcdef", 0x0123456789abcdef},
                 {"0xFFFFFFFFFFFFFFFF", -1},
                 {"12.0", 12},
                 {"1.200000000000000000e+01", 12},
                 {"-1e3", -1000},
                 {"0.0", 0}};

    int64_t value;
    for (size_t k = 0; k < LENGTH(cases); k++) {
        assert_true(number_parse_integer(text_of(cases[k].text), &value));
        assert_int_equal(value, cases[k].value);
    }
    static const char *const refused[] = {"9223372036854775808",
                                          "99999999999999999999",
                                          "0x10000000000000000",
                                          "1.5",
                                          "1e-400",
                                          "nan",
                                          "1.23457E+18",
                                          "1.23457E+11",
                                          "9007199254740993.0",
                                          "123f",
                                          "12d3",
                                          ""};
    for (size_t k = 0; k < LENGTH(refused); k++)
        if (number_parse_integer(text_of(refused[k]), &value))
            fail_msg("\"%s\" reads as %" PRId64, refused[k], value);
}

static double read_back(const char *text, pentad_type type)
{
    return type == PENTAD_FLOAT32 ? strtof(text, NULL) : strtod(text, NULL);
}

static int significant_digits(const char *text)
{
    int count = 0, last_nonzero = 0;
    for (; *text && *text != 'e'; text++) {
        if (ascii_is_digit(*text) && (count > 0 || *text != '0')) count++;
        if (*text >= '1' && *text <= '9') last_nonzero = count;
    }
    return last_nonzero;
}

static void assert_prints_shortest(double value, pentad_type type)
{
    char text[NUMBER_TEXT_SIZE], shorter[64];
    number_to_text(value, type, text);
    if (read_back(text, type) != value) fail_msg("%a prints as %s", value, text);
    int digits = significant_digits(text);
    if (digits < 2 || (fabs(value) >= 1e16 && !strchr(text, 'e'))) return;
    snprintf(shorter, sizeof shorter, "%.*e", digits - 2, value);
    if (read_back(shorter, type) == value) fail_msg("%s is longer than %s", text, shorter);
}

static void printed_numbers_are_shortest_and_read_back(void **state)
{
    (void)state;
    for (int trial = 0; trial < trials(); trial++) {
        assert_prints_shortest(random_double(), PENTAD_FLOAT64);
        assert_prints_shortest(round(random_normal() * 1e6) / pow(10, trial % 30 - 15),
                               PENTAD_FLOAT64);
        uint32_t bits = (uint32_t)random_bits();
        float narrow;
        memcpy(&narrow, &bits, sizeof narrow);
        if (isfinite(narrow)) assert_prints_shortest(narrow, PENTAD_FLOAT32);
    }
    /* The gap below a power of two is half the gap above. */
    for (int e = -1074; e < 1024; e++) assert_prints_shortest(ldexp(1, e), PENTAD_FLOAT64);
    for (int e = -149; e < 128; e++) assert_prints_shortest(ldexp(1, e), PENTAD_FLOAT32);
}

static void numbers_print_in_familiar_forms(void **state)
{
    (void)state;

    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},
                 {-0.0, "-0"},
                 {100, "100"},
                 {0.1, "0.1"},
                 {-12.5, "-12.5"},
                 {1e-4, "0.0001"},
                 {1e-5, "1e-05"},
                 {1e15, "1000000000000000"},
                 {1e16, "1e+16"},
                 {1e23, "1e+23"},
                 {NAN, "nan"},
                 {-INFINITY, "-inf"},
                 {DBL_TRUE_MIN, "5e-324"},
                 {0x1p60, "1152921504606846976"},
                 {-DBL_MAX, "-1.7976931348623157e+308"}};

    char text[NUMBER_TEXT_SIZE];
    for (size_t k = 0; k < LENGTH(cases); k++) {
        number_to_text(cases[k].value, PENTAD_FLOAT64, text);
        assert_string_equal(text, cases[k].text);
    }
    number_to_text(0.1F, PENTAD_FLOAT32, text);
    assert_string_equal(text, "0.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        format_test(decimals_are_correctly_rounded),
        format_test(ties_go_to_even_and_the_last_digit_breaks_them),
        format_test(a_batch_takes_the_usual_numbers_and_rounds_those_near_a_tie),
        format_test(other_spellings_are_understood),
        format_test(near_misses_are_not_numbers),
        format_test(integers_are_exact_or_refused),
        format_test(printed_numbers_are_shortest_and_read_back),
        format_test(numbers_print_in_familiar_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
