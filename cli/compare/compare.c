#include "compare/compare.h"

#include <string.h>

#include "compare/align.h"
#include "compare/map.h"
#include "compare/summary.h"
#include "outputs.h"

/* The verb and --compare have the same settings. Beside another verb's options they need names of
 * their own. */
typedef struct setting_names {
    const char *tolerance, *type, *shape;
} setting_names;

static const setting_names of_verb = {"tolerance", "input-type", "shape"},
                           of_option = {"compare-tolerance", "compare-type", "compare-shape"};

const option compare_options[] = {
    {"compare", OPTION_TEXT, "[RESULT=]FILE",
     .help = "say how your own result differs from this one, and why; status 3 if it does. "
             "-o error=FILE then draws the map"},
    {"compare-tolerance", OPTION_NUMBER, "T",
     "the relative error allowed in it (default: what rounding and the method explain)",
     .mistaken_as = "tolerance", .limit = OPTION_NOT_NEGATIVE},
    {"compare-type", OPTION_TEXT, "TYPE",
     .help = "its type if it is raw, such as f32, or that of the program that printed it",
     .mistaken_as = "input-type"},
    {"compare-shape", OPTION_TEXT, "N,N...",
     .help = "its shape if it is raw or a plain list, slowest axis first (default: the result's)",
     .mistaken_as = "shape"},
    {0}};

static const option verb_options[] = {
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

static side_request request_of(const option_values *options, const setting_names *names)
{
    return (side_request){option_text(options, names->type), option_text(options, names->shape),
                          names->type, names->shape};
}

static bool compare(cli_job *job, const setting_names *names, comparison *c)
{
    if (!sides_align(&c->mine, &c->right)) return false;
    c->precision = comparison_precision(&c->mine, &c->right);
    c->tolerance = option_given(job->options, names->tolerance)
                       ? option_number(job->options, names->tolerance)
                       : NAN;
    c->tolerance_option = names->tolerance;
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
    side_request request = request_of(options, &of_verb);
    comparison c = {0};
    if (!side_read(option_operand(options, 0), &request, &c.mine)) return false;
    if (option_text_at(options, "input-type", 1))
        request.type = option_text_at(options, "input-type", 1);
    return side_read(option_operand(options, 1), &request, &c.right) && compare(job, &of_verb, &c);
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
    .options = verb_options,
    .results = comparing_results,
    .run = run_compare};

/* ---- --compare ---- */

bool compare_applies_to(const cli_command *command)
{
    return command != &compare_command && command->results &&
           command->results->formats & FORMAT_ARRAY;
}

static bool read_mine(cli_job *job, const char *path)
{
    for (int k = 0; strcmp(path, "-") == 0 && option_operand(job->options, k); k++)
        if (strcmp(option_operand(job->options, k), "-") == 0)
            return cli_fail_usage("--compare - and the input both use standard input; keep one");
    const side_request request = request_of(job->options, &of_option);
    job->compared = cli_alloc(1, sizeof *job->compared);
    return job->compared && side_read(path, &request, job->compared);
}

bool compare_begin(cli_job *job)
{
    if (!option_given(job->options, "compare")) {
        for (const option *o = compare_options; o->name; o++)
            if (option_given(job->options, o->name))
                return cli_fail_usage("%s goes with --compare", option_spelling(o));
        return true;
    }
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
    return compare(job, &of_option, &c);
}
