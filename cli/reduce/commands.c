/* pentad reduce sum|sumsq|dotu|dotc|energy|norm */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "reduce/reduce.h"

/* ---- Inputs ---- */

/* Drops axes of length 1, so that a column and a row of as many values can be multiplied. */
static pentad_array squeezed(pentad_array array)
{
    for (int axis = array.rank - 1; axis >= 0; axis--)
        if (array.shape[axis] == 1) array = pentad_array_select(&array, axis, 0);
    return array;
}

static bool match_shapes(reduce_input *x, reduce_input *y)
{
    const pentad_array a = squeezed(x->values);
    const pentad_array b = squeezed(y->values);
    if (a.rank != b.rank || memcmp(a.shape, b.shape, (size_t)a.rank * sizeof *a.shape) != 0)
        return cli_fail("%s has shape %s and %s has shape %s; a dot product needs equal shapes",
                        x->name, cli_shape_text(&x->values), y->name, cli_shape_text(&y->values));
    x->values = a;
    y->values = b;
    return true;
}

/* Without a second file y comes from the first, and without a second --column it uses the first. */
static bool read_y(const cli_job *job, const input_file *x_file, reduce_input *x, reduce_input *y)
{
    const char *path = option_operand(job->options, 1);
    const char *columns = option_text_at(job->options, "column", 1);
    if (!path && !columns) {
        report_note("%s is both x and y", x->name);
        *y = *x;
        return true;
    }
    if (!columns) columns = option_text_at(job->options, "column", 0);
    input_file file = *x_file;
    return (!path || input_open(path, &file)) && reduce_read(&file, columns, y) &&
           match_shapes(x, y);
}

static bool read_inputs(const cli_job *job, int count, reduce_input inputs[2])
{
    if (option_text_at(job->options, "column", count))
        return cli_fail_usage("--column is given too often: %s takes %s", job->command->verb,
                              count == 2 ? "one for x and one for y" : "one");
    input_file file;
    if (!input_open(option_operand(job->options, 0), &file) ||
        !reduce_read(&file, option_text_at(job->options, "column", 0), &inputs[0]))
        return false;
    inputs[1] = inputs[0];
    if (count == 2 && !read_y(job, &file, &inputs[0], &inputs[1])) return false;

    const reduce_input *plain = inputs[0].is_table ? &inputs[1] : &inputs[0];
    const int tables = inputs[0].is_table + inputs[1].is_table;
    if (option_text_at(job->options, "column", tables ? 1 : 0) && !plain->is_table)
        return cli_fail_usage("%s is not a table, so --column cannot apply to it", plain->name);
    return true;
}

/* ---- The result ---- */

static const char *decimal_text(double value, pentad_type precision)
{
    char text[NUMBER_TEXT_SIZE];
    number_to_text(value, precision, text);
    return cli_format("%s", text);
}

static const char *complex_text(const char *real, const char *imaginary)
{
    const bool is_negative = imaginary[0] == '-';
    return cli_format("%s %c %si", real, is_negative ? '-' : '+', imaginary + is_negative);
}

static bool report_result(const cli_job *job, const pentad_array *result, int64_t count)
{
    pentad_array wide;
    if (!cli_array_as(result, PENTAD_COMPLEX128, &wide)) return false;
    const double *parts = wide.data;
    const bool is_single = result->type == PENTAD_FLOAT32 || result->type == PENTAD_COMPLEX64;
    const pentad_type precision = is_single ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
    const char *decimal = decimal_text(parts[0], precision);
    const char *hex = cli_format("%a", parts[0]);

    json_t *value_json = report_number(parts[0]);
    json_t *hex_json = json_string(hex);
    if (pentad_type_is_complex(result->type)) {
        const char *imaginary_hex = cli_format("%a", parts[1]);
        value_json = json_pack("[oo]", value_json, report_number(parts[1]));
        hex_json = json_pack("[os]", hex_json, imaginary_hex);
        decimal = complex_text(decimal, decimal_text(parts[1], precision));
        hex = complex_text(hex, imaginary_hex);
    }
    report_value("operation", json_string(job->command->verb));
    report_value("count", json_integer(count));
    report_value("type", json_string(pentad_type_name(result->type)));
    report_value("value", value_json);
    report_value("hex", hex_json);

    report_line("%s = %s", job->command->verb, decimal);
    report_line("%s in hexadecimal; %" PRId64 " value%s, rounded once to %s", hex, count,
                count == 1 ? "" : "s", pentad_type_name(precision));
    return true;
}

static bool run(cli_job *job)
{
    const pentad_reduce_operation operation = (pentad_reduce_operation)job->command->variant;
    const bool is_dot = operation == PENTAD_REDUCE_DOTU || operation == PENTAD_REDUCE_DOTC;
    reduce_input inputs[2];
    if (!read_inputs(job, is_dot ? 2 : 1, inputs)) return false;
    const pentad_array *x = &inputs[0].values;
    const pentad_array *y = is_dot ? &inputs[1].values : NULL;

    pentad_type precision = option_precision(job->options, "result-type");
    if (precision == PENTAD_TYPE_AUTO)
        precision = pentad_reduce_result_type(inputs[0].stored_type, inputs[1].stored_type, NULL,
                                              PENTAD_TYPE_AUTO);
    const pentad_reduce_options options = reduce_options(operation);
    const pentad_type type =
        pentad_reduce_result_type(x->type, inputs[1].values.type, &options, precision);
    pentad_array result;
    if (!cli_array(type, 0, NULL, &result) || !job_start_clock(job) ||
        !cli_check(pentad_reduce(job->ctx, x, y, &options, &result), inputs[0].name) ||
        !job_stop_clock(job) || !report_result(job, &result, pentad_array_count(x)))
        return false;

    if (job->verify) {
        pentad_verification verification;
        pentad_verification_init(&verification, sizeof verification);
        if (!cli_check(pentad_reduce_verify(job->ctx, x, y, &options, &result, &verification),
                       inputs[0].name))
            return false;
        report_verification(&verification, NULL);
    }
    return job_write(job, "value", &(cli_content){.array = &result});
}

/* ---- The table of commands ---- */

static const option OPTIONS[] = {
    {.name = "result-type",
     .mistaken_as = "precision",
     .kind = OPTION_CHOICE,
     .value = "f32|f64",
     .help = "precision of the result (default: the input's; f64 for integers and text)"},
    {.name = "column",
     .kind = OPTION_TEXT,
     .value = "NAME",
     .repeatable = true,
     .help = "for a table with several numeric columns: one, by heading or number from 1; "
             "REAL,IMAGINARY for complex values; or all"},
    {0}};

static const cli_result RESULTS[] = {{"value", FORMAT_ARRAY | FORMAT_TABLE, "the result"}, {0}};

#define DETAILS                                                                                    \
    "The result is the exact value, rounded once, so it is the same on every back end. FILE is a " \
    ".npy array of any type and shape, a table, or a raw IQ recording (.cf32, or .cu8 read as "    \
    "the byte minus 127.5)."

#define DOT_DETAILS                                                                                \
    DETAILS " x and y have one shape. With one FILE both come from it, and a second --column "     \
            "chooses y."

#define COMMAND(name, operation, files, text, explanation, arguments)                              \
    {.verb = (name),                                                                               \
     .operands = (files) == 2 ? "FILE [FILE]" : "FILE",                                            \
     .least_operands = 1,                                                                          \
     .most_operands = (files),                                                                     \
     .summary = (text),                                                                            \
     .details = (explanation),                                                                     \
     .example = "pentad reduce " arguments,                                                        \
     .options = OPTIONS,                                                                           \
     .results = RESULTS,                                                                           \
     .variant = (operation),                                                                       \
     .run = run}

static const cli_command COMMANDS[] = {
    COMMAND("sum", PENTAD_REDUCE_SUM, 1, "the sum of the values", DETAILS,
            "sum ledger.csv --column amount"),
    COMMAND("sumsq", PENTAD_REDUCE_SUMSQ, 1, "the sum of x*x, which is complex if x is", DETAILS,
            "sumsq z.npy --result-type f64"),
    COMMAND("dotu", PENTAD_REDUCE_DOTU, 2, "the sum of x*y", DOT_DETAILS,
            "dotu orders.csv --column price --column quantity"),
    COMMAND("dotc", PENTAD_REDUCE_DOTC, 2, "the sum of conj(x)*y", DOT_DETAILS,
            "dotc template.cf32 capture.cf32"),
    COMMAND("energy", PENTAD_REDUCE_ENERGY, 1, "the sum of |x|^2", DETAILS, "energy capture.cu8"),
    COMMAND("norm", PENTAD_REDUCE_NORM, 1, "the square root of the sum of |x|^2", DETAILS,
            "norm residual.npy --verify"),
    {0}};

const cli_engine reduce_engine = {.name = "reduce",
                                  .summary = "correctly rounded sums, dot products and norms",
                                  .commands = COMMANDS,
                                  .benchmarks = reduce_benchmarks,
                                  .demo = reduce_demo,
                                  .check = reduce_check};
