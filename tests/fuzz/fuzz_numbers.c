/* Each way to read a cell's number, against the others and strtod(); and the values of options. */
#include <math.h>
#include <stdlib.h>

#include "formats/binary_type.h"
#include "formats/number_batch.h"
#include "formats/number_forms.h"
#include "formats/table_formula.h"
#include "formats/table_writer.h"
#include "fuzz.h"
#include "laplace/box.h"
#include "laplace/labels.h"

/* ---- Cells ---- */

static bool same_bits(double a, double b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

/* The faster readers look at what stands round a cell. */
static void require_same_amid_digits(table_text cell, bool is_number, parsed_number alone)
{
    const table_text all =
        text_of(cli_format("%032d%.*s%032d", 7, (int)cell.length, cell.start, 7));
    cell.start = all.start + 32;
    parsed_number within;
    fuzz_require(number_parse_within(cell, &all, &within) == is_number);
    fuzz_require(!is_number || (same_bits(within.value, alone.value) && within.mark == alone.mark &&
                                within.may_group == alone.may_group));

    number_batch batch;
    double values[BATCH_NUMBERS];
    number_batch_put(&batch, 0, cell, all);
    number_batch_read(&batch, 1, values);
    fuzz_require(isnan(values[0]) || (is_number && same_bits(values[0], alone.value)));
}

static void require_same_as_libc(const char *cell, parsed_number number)
{
    char *end, shortest[NUMBER_TEXT_SIZE];
    const double value = strtod(cell, &end);
    if (*end || !isfinite(value)) return;
    fuzz_require(same_bits(number.value, value));
    fuzz_require(number_part_as_float32(text_of(cell), 0) == fabsf(strtof(cell, NULL)));
    number_to_text(value, PENTAD_FLOAT64, shortest);
    fuzz_require(same_bits(strtod(shortest, NULL), value));
}

static bool read_cell(table_text cell)
{
    parsed_number number = {0};
    double parts[2];
    int64_t whole;
    const bool is_number = number_parse(cell, &number);
    require_same_amid_digits(cell, is_number, number);
    if (is_number) require_same_as_libc(text_copy(cell), number);
    if (number_parse_integer(cell, &whole) && !text_has_any(cell, "xX"))
        fuzz_require(is_number && (double)whole == number.value);

    const table_text guarded = text_of(cli_format("'%s", text_copy(cell)));
    fuzz_require(formula_needs_guard(cell) == (formula_unguarded(guarded).length == cell.length));
    return is_number || number_parse_grouped(cell, &number) || number_parse_complex(cell, parts) ||
           cli_fail(number_is_near(cell) ? "nearly a number" : "no number");
}

/* ---- Options ---- */

static const option options[] = {
    {"count", OPTION_INTEGER, "N", .limit = OPTION_BETWEEN, .least = 1, .most = 1e9},
    {"c", OPTION_NUMBER, "SPEED", .unit = "m/s", .limit = OPTION_POSITIVE, .preset = "1"},
    {"gain", OPTION_NUMBER, "DB", .unit = "dB"},
    {"angles", OPTION_NUMBERS, "LIST", .unit = "deg"},
    {"x", OPTION_RANGE, "RANGE", .unit = "m"},
    {"mode", OPTION_CHOICE, "one|two", .mistaken_as = "kind"},
    {"json", .kind = OPTION_FLAG},
    {"size", .kind = OPTION_TEXT, "SIZE"},
    {"spacing", .kind = OPTION_TEXT, "SIDES"},
    {"crop", .kind = OPTION_TEXT, "BOX"},
    {"plane", .kind = OPTION_TEXT, "AXIS"},
    {"phase", .kind = OPTION_TEXT, "LABELS", .preset = "0"},
    {"conductivity", .kind = OPTION_TEXT, "RULES", .preset = "-1=1", .repeatable = true},
    {"type", .kind = OPTION_TEXT, "TYPE", .preset = "f32"},
    {0}};

static bool read_texts(const option_values *values)
{
    grid_box size, box = box_of_shape(3, (int64_t[]){2, 3, 4});
    box_plane plane;
    label_rules rules = {0};
    binary_type type;
    pentad_array cells;
    if (!cli_array(PENTAD_UINT8, box.rank, box.shape, &cells) || !box_read_size(values, &size) ||
        !box_read_spacing(values, NULL, &box) || !box_crop(values, &box, &cells) ||
        !box_read_plane(values, &box, 0, &plane))
        return false;
    fuzz_touch(&cells);
    fuzz_require(box_cells(&size) > 0 && plane.index < box_extent(&box, plane.axis));
    return labels_add_phase(&rules, option_text(values, "phase")) &&
           labels_add_rules(&rules, option_text(values, "conductivity")) &&
           (binary_type_parse(option_text(values, "type"), &type) || cli_fail("no type"));
}

static bool read_options(char *line)
{
    char *argv[32] = {0};
    int argc = 0;
    while (line && argc < 31) argv[argc++] = strsep(&line, "\n");
    const option_values *values =
        options_parse((const option *const[]){options, NULL}, "fuzz", argc, argv);
    if (!values) return false;
    fuzz_require(isfinite(option_number(values, "c")) && option_number(values, "c") > 0);
    fuzz_require(!option_given(values, "count") || option_integer(values, "count") >= 1);
    const option_list angles = option_numbers(values, "angles");
    for (int64_t k = 0; k < angles.count; k++) fuzz_require(isfinite(angles.values[k]));
    return read_texts(values);
}

/* An input is a cell; or, if it starts with --, arguments, one on each line. */
bool fuzz_target(uint8_t *bytes, size_t size)
{
    const table_text text = {(const char *)bytes, strnlen((const char *)bytes, size)};
    return text_starts_with(text, "--") ? read_options(text_copy(text)) : read_cell(text);
}
