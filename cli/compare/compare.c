#include "compare/compare.h"

#include <string.h>

#include "compare/align.h"
#include "compare/map.h"
#include "compare/summary.h"
#include "outputs.h"

#define RAW_ADVICE "if it is raw, give --input-type, such as f32, or name it so: mine.f32"

const option compare_option[] = {
    {"compare", OPTION_TEXT, "[RESULT=]FILE",
     .help = "say how your own result differs from this one, and why; status 3 if it does. "
             "The options of pentad compare then apply, and -o error=FILE draws the map"},
    {0}};

const option comparing_options[] = {
    {"tolerance", OPTION_NUMBER, "T",
     "the error allowed, relative to each right value or to their mean magnitude, whichever is "
     "larger (default: what rounding explains: 2.4e-5 in float32, 3.7e-11 in float64, 0 for "
     "integers)",
     .mistaken_as = "rtol", .limit = OPTION_NOT_NEGATIVE},
    {"input-type", OPTION_TEXT, "TYPE",
     "of a raw file, such as f32, f64, int32 or complex64, or of the program that printed a table; "
     "given twice, one for each file",
     .mistaken_as = "dtype", .repeatable = true},
    {"shape", OPTION_TEXT, "N,N...",
     "of a raw file or a plain list, slowest axis first (default: the other array's)",
     .mistaken_as = "size"},
    {0}};

const cli_result comparing_results[] = {
    {"error", FORMAT_ARRAY | FORMAT_PICTURE,
     "a map of the relative error; as an array, mine less right"},
    {0}};

/* ---- One comparison ---- */

static bool subtract(const comparison *c, pentad_array *out)
{
    if (!cli_array(c->is_complex ? PENTAD_COMPLEX128 : PENTAD_FLOAT64, c->outline->rank,
                   c->outline->shape, out))
        return false;
    for (int64_t at = 0; at < c->count; at++) {
        const double complex plain = side_value(&c->mine, at) - side_value(&c->right, at);
        if (c->is_complex)
            ((double complex *)out->data)[at] = plain;
        else
            ((double *)out->data)[at] =
                creal(is_finite(plain) ? comparison_difference(c, at, at) : plain);
    }
    return true;
}

static bool write_errors(cli_job *job, const comparison *c)
{
    pentad_array differences;
    figure map;
    if (job_wants(job, "error", FORMAT_PICTURE) && c->count == 0)
        return cli_fail("%s: has no values, so there is no map to draw", c->mine.name);
    return (!job_wants(job, "error", FORMAT_ARRAY) || subtract(c, &differences)) &&
           (!job_wants(job, "error", FORMAT_PICTURE) || error_map_figure(c, &map)) &&
           (!job->command->is_long || outputs_open_late(job, "error")) &&
           job_write(job, "error", &(cli_content){.array = &differences, .figure = &map});
}

static void note_few_digits(const comparison *c, const side *s)
{
    for (int k = 0; k < c->column_count && s->print_text; k++)
        if (c->columns[k].wrong > 0 &&
            s->printed.absolute / c->columns[k].typical + s->printed.relative > MOST_PRINT_ERROR)
            report_note("%s: %s cannot show values of this size; print more, as %%.9g does",
                        s->name, s->print_text);
}

static bool compare(cli_job *job, comparison *c)
{
    if (!sides_align(&c->mine, &c->right)) return false;
    c->precision = comparison_precision(&c->mine, &c->right);
    const bool has_tolerance =
        option_given(job->options, "tolerance") && !job->quality.owns_tolerance;
    c->tolerance = has_tolerance ? option_number(job->options, "tolerance") : NAN;
    c->accuracy =
        fmax(job->quality.accuracy, fmin(job->quality.roundings * epsilon_of(c->precision), 0.01));
    c->least_size = job->quality.least_size;
    c->errors_spread = job->quality.accuracy > 0;
    c->result = job->compared_result;
    c->may_be_counts = job->quality.adds_up || !job->compared;
    c->caveat = job->quality.caveat;
    if (!comparison_measure(c)) return false;
    note_few_digits(c, &c->mine);
    note_few_digits(c, &c->right);
    const diagnosis d = diagnose(c);
    return cli_exit_status() != CLI_EXIT_FAILED && write_errors(job, c) && comparison_report(&d);
}

/* ---- pentad compare ---- */

static bool run_compare(cli_job *job)
{
    const option_values *options = job->options;
    if (job->verify) return cli_fail_usage("RIGHT is compare's reference; leave --verify out");
    if (option_text_at(options, "input-type", 2))
        return cli_fail_usage("--input-type is given three times; give one, or one for each file");
    side_request request = {option_text(options, "input-type"), option_text(options, "shape"),
                            RAW_ADVICE};
    comparison c = {0};
    if (!side_read(option_operand(options, 0), &request, &c.mine)) return false;
    if (option_text_at(options, "input-type", 1))
        request.type = option_text_at(options, "input-type", 1);
    return side_read(option_operand(options, 1), &request, &c.right) && compare(job, &c);
}

const cli_command compare_command = {
    .verb = "compare",
    .operands = "MINE RIGHT",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "say how one array differs from another, and why",
    .details = "Each file is .npy, a table or raw bytes. The errors are measured and mapped, and "
               "the pattern that they fit is named with its usual cause, such as a wrong sizeof or "
               "a missing barrier. The status is 0 within the tolerance, and else 3.\n\nTo have "
               "Pentad compute the right answer, add --compare MINE to an engine's command.",
    .example = "pentad compare mine.bin right.npy --input-type f32 -o error.svg",
    .options = comparing_options,
    .results = comparing_results,
    .run = run_compare};

/* ---- --compare ---- */

bool compare_applies_to(const cli_command *command)
{
    return command != &compare_command && command->results &&
           command->results->formats & FORMAT_ARRAY;
}

static bool has_own_option(const cli_command *command, const char *name)
{
    for (const option *o = command_options(command); o && o->name; o++)
        if (strcmp(o->name, name) == 0) return true;
    return false;
}

static bool read_mine(cli_job *job, const char *path)
{
    const bool has_type = !has_own_option(job->command, "input-type");
    if (has_type && option_text_at(job->options, "input-type", 1))
        return cli_fail_usage("--input-type is given twice; keep one");
    for (int k = 0; strcmp(path, "-") == 0 && option_operand(job->options, k); k++)
        if (strcmp(option_operand(job->options, k), "-") == 0)
            return cli_fail_usage("--compare - and the input both use standard input; keep one");
    const side_request request = {
        has_type ? option_text(job->options, "input-type") : NULL,
        option_text(job->options, "shape"),
        has_type ? RAW_ADVICE : "if it is raw, name it after its type, such as mine.f32"};
    job->compared = cli_alloc(1, sizeof *job->compared);
    return job->compared && side_read(path, &request, job->compared);
}

bool compare_begin(cli_job *job)
{
    const cli_result *result = outputs_find_result(
        job->command, "--compare", option_text(job->options, "compare"), &job->compared_path);
    if (!result) return false;
    if (!(result->formats & FORMAT_ARRAY))
        return cli_fail_usage("--compare: the %s is not an array", result->name);
    job->compared_result = result->name;
    if (!team_leads()) return outputs_capture(job, result, 0);
    if (!read_mine(job, job->compared_path)) return false;

    /* Mine may have one column of many, but a result far beyond that could fill the memory. */
    const int64_t most_values = MOST_COLUMNS * pentad_array_count(&job->compared->array);
    return outputs_capture(job, result, (most_values + (1 << 22)) * 16);
}

bool compare_finish(cli_job *job)
{
    comparison c = {.mine = *job->compared};
    input_file result;
    const char *const *headings;
    if (!outputs_captured(job, &result, &headings) || !side_of_npy(&result, &c.right)) return false;
    c.right.headings = headings;
    if (job->quality.precision == PENTAD_FLOAT32) c.right.precision = PENTAD_FLOAT32;
    return compare(job, &c);
}
