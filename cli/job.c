#include "job.h"

#include <omp.h>
#include <string.h>

#include "compare/compare.h"
#include "outputs.h"
#include "progress.h"
#include "team_checks.h"

const option common_options[] = {
    {.name = "backend",
     .kind = OPTION_CHOICE,
     .value = "auto|cuda|cpu|reference", /* In the order of pentad_backend. */
     .help = "where to compute; auto takes the GPU when the job repays it",
     .preset = "auto"},
    {.name = "threads",
     .kind = OPTION_INTEGER,
     .value = "N",
     .help = "CPU threads; without it, one for each core",
     .limit = OPTION_BETWEEN,
     .least = 1,
     .most = 1024},
    {.name = "verify", .help = "check the result against the reference; status 3 if it fails"},
    {.name = "json", .help = "print the result as JSON"},
    {.name = "quiet", .help = "print no readable lines and no progress"},
    {0}};

const option output_options[] = {
    {.name = "o",
     .kind = OPTION_TEXT,
     .value = "[RESULT=]FILE",
     .help = "write a result, in the format of the extension; - is CSV on standard output",
     .mistaken_as = "output",
     .repeatable = true,
     .one_dash = true},
    {0}};

static int count_options(const option *rows)
{
    int count = 0;
    while (rows && rows[count].name) count++;
    return count;
}

const option *command_options(const cli_command *command)
{
    if (!command->shared_options) return command->options;
    int count = count_options(command->options);
    for (const option *const *shared = command->shared_options; *shared; shared++)
        count += count_options(*shared);
    option *all = cli_alloc(count + 1, sizeof *all), *next = all;
    if (!all) return NULL;

    for (const option *o = command->options; o && o->name; o++) *next++ = *o;
    for (const option *const *shared = command->shared_options; *shared; shared++)
        for (const option *o = *shared; o->name; o++) *next++ = *o;
    return all;
}

static void destroy_context(void *ctx)
{
    pentad_context_destroy(ctx);
}

static pentad_context *keep_context(pentad_status status, pentad_context *ctx)
{
    if (status == PENTAD_ERROR_DEVICE)
        cli_error(CLI_EXIT_FAILED, "%s; use --backend cpu", pentad_last_error());
    return cli_check(status, NULL) && cli_defer(destroy_context, ctx) ? ctx : NULL;
}

static pentad_context *first_context(const cli_job *job)
{
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = (pentad_backend)option_choice(job->options, "backend");
    options.threads = (int)option_integer(job->options, "threads");
    pentad_context *ctx;
    const pentad_status status = team_create_context(&options, &ctx);
    return keep_context(status, ctx);
}

static pentad_status create_like(const cli_job *job, pentad_backend backend, pentad_context **out)
{
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = backend;
    options.device = pentad_context_device(job->ctx);
    options.threads = pentad_context_threads(job->ctx);
    return pentad_context_create(&options, out);
}

pentad_context *job_context(const cli_job *job, pentad_backend backend)
{
    pentad_context *ctx;
    const pentad_status status = create_like(job, backend, &ctx);
    return keep_context(status, ctx);
}

pentad_backend job_fastest_backend(const cli_job *job)
{
    const pentad_backend asked = (pentad_backend)option_choice(job->options, "backend");
    if (asked != PENTAD_BACKEND_AUTO) return asked;

    pentad_context *ctx;
    const bool has_gpu = create_like(job, PENTAD_BACKEND_CUDA, &ctx) == PENTAD_OK;
    pentad_context_destroy(ctx);
    return has_gpu ? PENTAD_BACKEND_CUDA : PENTAD_BACKEND_CPU;
}

bool job_start_clock(cli_job *job)
{
    return cli_check(pentad_timer_start(job->ctx), NULL);
}

bool job_stop_clock(cli_job *job)
{
    double seconds;
    if (!cli_check(pentad_timer_stop(job->ctx, &seconds), NULL)) return false;
    job->seconds += seconds;
    progress_end_call();
    return true;
}

/* Light work runs on the host without choosing a back end. */
static const char *backend_name(const pentad_context *ctx)
{
    const pentad_backend backend = pentad_context_backend(ctx);
    return pentad_backend_name(backend == PENTAD_BACKEND_AUTO ? PENTAD_BACKEND_CPU : backend);
}

const char *job_describe_backend(const pentad_context *ctx)
{
    const int threads = pentad_context_threads(ctx);
    const char *detail = pentad_context_backend(ctx) != PENTAD_BACKEND_CPU
                             ? ""
                             : cli_format(", %d thread%s", threads, threads == 1 ? "" : "s");
    return cli_format("%s (%s%s)", backend_name(ctx), pentad_context_device_name(ctx), detail);
}

static bool check_operands(const cli_job *job, const char *name)
{
    const cli_command *command = job->command;
    if (command->least_operands > 0 && !option_operand(job->options, command->least_operands - 1))
        return cli_fail_usage("%s needs %s; see pentad %s --help", name, command->operands, name);
    const char *extra = option_operand(job->options, command->most_operands);
    if (extra)
        return cli_fail_usage("%s has no use for '%s'; see pentad %s --help", name, extra, name);
    return true;
}

/* Also the proof that every rank has done its part, before any file gets its name. */
static bool take_slowest_time(cli_job *job)
{
    const double *seconds = team_gather(&job->seconds, sizeof job->seconds);
    for (int rank = 0; seconds && rank < team_size(); rank++)
        if (seconds[rank] > job->seconds) job->seconds = seconds[rank];
    return seconds != NULL;
}

static bool finish(cli_job *job)
{
    /* A result that failed verification is still delivered, under its own exit status. */
    if (cli_exit_status() != CLI_EXIT_OK && cli_exit_status() != CLI_EXIT_UNVERIFIED) return false;
    if (!take_slowest_time(job)) return false;
    if (!team_leads()) return true;
    progress_clear();

    if (job->verify && pentad_context_backend(job->ctx) == PENTAD_BACKEND_REFERENCE)
        report_line("on this back end, --verify only checks the reference against itself");
    report_value("backend", json_string(backend_name(job->ctx)));
    report_value("device", report_text(pentad_context_device_name(job->ctx)));
    report_value("seconds", report_number(job->seconds));
    if (team_is_joined()) report_value("ranks", json_integer(team_size()));
    if (job->seconds > 0)
        report_line("%s on %s%s", report_duration(job->seconds),
                    team_size() > 1 ? cli_format("%d ranks of ", team_size()) : "",
                    job_describe_backend(job->ctx));
    if ((job->compared && !compare_finish(job)) || !outputs_commit(job)) return false;

    if (option_given(job->options, "json")) return report_print_json(stdout);
    if (option_given(job->options, "quiet")) return true;
    return report_print_lines(outputs_use_stdout(job) ? stderr : stdout);
}

static bool asks_to_compare(int argc, char **argv)
{
    for (int k = 0; k < argc && strcmp(argv[k], "--") != 0; k++)
        if (strcmp(argv[k], "--compare") == 0 || strncmp(argv[k], "--compare=", 10) == 0)
            return true;
    return false;
}

static const option_values *read_options(const cli_command *command, const char *name, int argc,
                                         char **argv)
{
    const option *tables[5] = {common_options, output_options, command_options(command)};
    const int count = tables[2] ? 3 : 2;
    if (compare_applies_to(command)) {
        tables[count] = compare_options;
    } else if (asks_to_compare(argc, argv)) {
        cli_error(CLI_EXIT_USAGE, "%s has no array for --compare; leave it out", name);
        return NULL;
    }
    return options_parse(tables, name, argc, argv);
}

bool job_run(const cli_command *command, const char *name, int argc, char **argv)
{
    cli_job job = {.command = command, .options = read_options(command, name, argc, argv)};
    if (!job.options || !check_operands(&job, name) || !team_check_job(&job, name, argc, argv) ||
        !outputs_open(&job))
        return false;

    job.verify = option_given(job.options, "verify");
    job.ctx = first_context(&job);
    if (!job.ctx) return false;
    omp_set_num_threads(pentad_context_threads(job.ctx)); /* The readers have parallel loops too. */
    if (compare_applies_to(command) && !compare_begin(&job)) return false;
    if (!option_given(job.options, "quiet")) progress_watch(job.ctx);
    return command->run(&job) && finish(&job);
}
