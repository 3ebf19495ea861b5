/* Opens x and y as the options say. */
#include <math.h>
#include <string.h>

#include "quantity.h"
#include "reduce/verb_problem.h"

/* Given once, each serves both inputs; given twice, x and then y. */
static const char *const PER_INPUT[] = {"column", "channel", "input-type",
                                        "offset", "scale",   "sample-rate"};

enum { PER_INPUT_COUNT = sizeof PER_INPUT / sizeof *PER_INPUT };

static const char *text_for(const cli_job *job, const char *name, int input)
{
    const char *own = option_text_at(job->options, name, input);
    return own ? own : option_text_at(job->options, name, 0);
}

/* With no y to serve, each --column adds one to x. */
static const char *const *columns_for(const cli_job *job, int inputs, int input)
{
    int count = 1;
    while (inputs == 1 && option_text_at(job->options, "column", count)) count++;
    const char **columns = (const char **)cli_alloc(count + 1, sizeof *columns);
    for (int k = 0; columns && k < count; k++) columns[k] = text_for(job, "column", input + k);
    return columns;
}

static bool parse_number(const char *text, const char *unit, double *value)
{
    int64_t whole = 0;
    quantity number = {0};
    if (parse_quantity(text, unit, &number))
        *value = number.value;
    else if (parse_count(text, &whole))
        *value = (double)whole;
    else
        return false;
    return true;
}

/* The programs of radio write 2.4M, 2.4Msps or 2.4MS/s. */
static bool parse_rate(const char *text, double *rate)
{
    const bool is_bare = *text && strchr("kMG", text[strlen(text) - 1]);
    return (parse_number(is_bare ? cli_format("%sHz", text) : text, "Hz", rate) ||
            parse_number(text, "sps", rate) || parse_number(text, "S/s", rate)) &&
           *rate > 0;
}

/* A ratio that float64 cannot hold looks exact, so it gets a note if `is_noted`. */
static bool read_scale(const char *text, bool is_noted, double *scale)
{
    const char *below = text;
    const char *above = option_next_field(&below, '/');
    double numerator = 0, denominator = 1;
    const bool is_read = parse_number(above, NULL, &numerator) &&
                         (!below || parse_number(below, NULL, &denominator));
    *scale = numerator / denominator;
    if (!is_read || !isfinite(*scale) || *scale == 0)
        return cli_fail_usage("--scale is '%s'; use a finite number other than 0, or a ratio such "
                              "as 1/32768",
                              text);
    if (is_noted && fma(*scale, denominator, -numerator) != 0)
        report_note("--scale %s is rounded to the float64 %a, and exactness starts from there",
                    text, *scale);
    return true;
}

static bool read_request(const cli_job *job, int inputs, int input, source_request *out)
{
    const char *own_path = option_operand(job->options, input);
    *out = (source_request){.path = own_path ? own_path : option_operand(job->options, 0),
                            .columns = columns_for(job, inputs, input),
                            .channels = text_for(job, "channel", input),
                            .input_type = text_for(job, "input-type", input),
                            .offset = NAN,
                            .scale = NAN,
                            .sample_rate = NAN,
                            .missing_is_nan = option_given(job->options, "skip-nan"),
                            .has_axes = option_given(job->options, "axis")};
    if (!out->columns) return false;
    const char *offset = text_for(job, "offset", input), *scale = text_for(job, "scale", input);
    const char *rate = text_for(job, "sample-rate", input);
    if (offset && !parse_number(offset, NULL, &out->offset))
        return cli_fail_usage("--offset is '%s'; use a finite number, such as 127.5", offset);
    if (rate && !parse_rate(rate, &out->sample_rate))
        return cli_fail_usage("--sample-rate is '%s'; use a rate above 0, such as 2.4MHz", rate);
    return !scale ||
           read_scale(scale, option_text_at(job->options, "scale", input) != NULL, &out->scale);
}

static bool open_input(const source_request *request, operand *out)
{
    source *s = cli_alloc(1, sizeof *s);
    out->feed = cli_alloc(1, sizeof *out->feed);
    if (!s || !out->feed) return false;
    out->feed->source = s;
    return source_open(request, s);
}

/* Whether x and y are the same stored numbers, which may then be read just once. */
static bool are_one_source(const cli_job *job, const source_request *x, const source_request *y)
{
    static const char *const readers_options[] = {"column", "channel", "input-type"};
    for (size_t k = 0; k < sizeof readers_options / sizeof *readers_options; k++) {
        const char *second = option_text_at(job->options, readers_options[k], 1);
        if (second && strcmp(second, option_text(job->options, readers_options[k])) != 0)
            return false;
    }
    return strcmp(x->path, y->path) == 0;
}

static bool are_columns_of_one_pipe(const cli_job *job, const source *x, const source *y)
{
    const bool have_equal_rows =
        (x->is_table && y->is_table) || !option_text_at(job->options, "input-type", 1);
    return strcmp(x->name, y->name) == 0 && !x->is_seekable && x->rank == 1 && y->rank == 1 &&
           have_equal_rows;
}

static void choose_rate(double x, double y, problem *p)
{
    p->sample_rate = isnan(x) ? y : x;
    if (!isnan(x) && !isnan(y) && x != y)
        report_note("x has %.15g samples a second and y %.15g; they pair sample by sample, and "
                    "times are those of x",
                    x, y);
}

static bool open_y(const cli_job *job, const source_request *x, const source_request *y, problem *p)
{
    const bool is_shared = are_one_source(job, x, y);
    if (is_shared)
        p->inputs[1].feed = p->inputs[0].feed;
    else if (!open_input(y, &p->inputs[1]))
        return false;
    if (is_shared && !option_operand(job->options, 1) && !option_given(job->options, "lag"))
        report_note("%s is both x and y", problem_source(p, 0)->name);

    const source *s = problem_source(p, 1);
    if (!is_shared && are_columns_of_one_pipe(job, problem_source(p, 0), s)) {
        p->inputs[0].feed->twin = p->inputs[1].feed;
        p->inputs[1].feed->twin = p->inputs[0].feed;
    }
    p->options.y = s->encoding;
    if (!isnan(y->offset)) p->options.y.offset = y->offset;
    if (!isnan(y->scale)) p->options.y.scale = y->scale;
    choose_rate(p->sample_rate, isnan(y->sample_rate) ? s->sample_rate : y->sample_rate, p);
    return true;
}

/* A single --column serves whichever input is a table. */
static bool check_columns_are_used(const cli_job *job, const problem *p)
{
    const source *x = problem_source(p, 0), *y = problem_last_source(p);
    const source *plain = x->is_table ? y : x;
    if (plain->is_table || !option_text_at(job->options, "column", x->is_table || y->is_table))
        return true;
    return cli_fail_usage("%s is not a table, so --column cannot apply to it; --channel chooses "
                          "along axis 1 of an array or a recording",
                          plain->name);
}

bool inputs_open(const cli_job *job, int count, problem *p)
{
    for (int k = 0; k < PER_INPUT_COUNT; k++)
        if (count == 2 && option_text_at(job->options, PER_INPUT[k], count))
            return cli_fail_usage("--%s is given too often: %s takes one for x and one for y",
                                  PER_INPUT[k], job->command->verb);
    source_request x, y;
    if (!read_request(job, count, 0, &x) || (count == 2 && !read_request(job, count, 1, &y)) ||
        !open_input(&x, &p->inputs[0]))
        return false;
    p->options.x = problem_source(p, 0)->encoding;
    p->sample_rate = problem_source(p, 0)->sample_rate;
    return (count == 1 || open_y(job, &x, &y, p)) && check_columns_are_used(job, p);
}

static void report_encoding(const problem *p, int input, const pentad_reduce_encoding *encoding)
{
    report_value(input ? "y_offset" : "offset", report_number(encoding->offset));
    report_value(input ? "y_scale" : "scale", report_number(encoding->scale));

    const source *s = problem_source(p, input);
    const bool is_coded = s->is_recording && pentad_type_is_integer(s->type);
    if (!is_coded && encoding->offset == 0 && encoding->scale == 1) return;
    char offset[NUMBER_TEXT_SIZE], scale[NUMBER_TEXT_SIZE];
    number_to_text(encoding->offset, PENTAD_FLOAT64, offset);
    number_to_text(encoding->scale, PENTAD_FLOAT64, scale);
    const char *whose = input ? "y: " : "x: ";
    report_line("%soffset %s, scale %s", problem_inputs(p) == 2 ? whose : "", offset, scale);
}

void inputs_report(const problem *p)
{
    report_encoding(p, 0, &p->options.x);
    if (problem_inputs(p) == 2) report_encoding(p, 1, &p->options.y);
    report_value("sample_rate", report_number(p->sample_rate));
}
