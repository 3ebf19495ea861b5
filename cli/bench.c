/* pentad bench: times the engines' cases and prints each with its error. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "job.h"
#include "sorting.h"

/* ---- What a case calls ---- */

typedef struct held_array {
    pentad_context *ctx;
    pentad_array array;
} held_array;

static void free_array(void *object)
{
    held_array *held = object;
    pentad_array_free(held->ctx, &held->array);
}

bool bench_array_in(bench_run *run, pentad_memory memory, pentad_type type, int rank,
                    const int64_t *shape, pentad_array *out)
{
    held_array *held = cli_alloc(1, sizeof *held);
    if (!held || !cli_check(pentad_array_alloc(run->ctx, memory, type, rank, shape, out), NULL))
        return false;
    *held = (held_array){run->ctx, *out};
    return cli_defer(free_array, held);
}

bool bench_array(bench_run *run, pentad_type type, int rank, const int64_t *shape,
                 pentad_array *out)
{
    const pentad_memory memory = run->backend == PENTAD_BACKEND_CUDA ? PENTAD_DEVICE : PENTAD_HOST;
    return bench_array_in(run, memory, type, rank, shape, out);
}

bool bench_upload(bench_run *run, const pentad_array *host, pentad_array *out)
{
    const pentad_array from = *host;
    return bench_array(run, from.type, from.rank, from.shape, out) &&
           cli_check(pentad_array_copy(run->ctx, &from, out), NULL);
}

enum { LEAST_SAMPLES = 3, MOST_SAMPLES = 41, LARGEST_BATCH = 100 };

static const double warm_up_seconds = 0.05, batch_seconds = 2e-3, sampling_seconds = 0.3;
static const double longest_repeated_seconds = 5;

typedef struct timed_call {
    pentad_context *ctx;
    pentad_status (*call)(void *user);
    void *user;
} timed_call;

static bool time_batch(const timed_call *timed, int calls, double *seconds_each)
{
    pentad_status status = pentad_timer_start(timed->ctx);
    for (int k = 0; k < calls && status == PENTAD_OK; k++) status = timed->call(timed->user);
    if (status == PENTAD_OK) status = pentad_timer_stop(timed->ctx, seconds_each);
    if (status == PENTAD_OK) *seconds_each /= calls;
    return cli_check(status, NULL);
}

bool bench_time(bench_run *run, pentad_status (*call)(void *user), void *user)
{
    const timed_call timed = {run->ctx, call, user};
    double estimate = 0, spent = 0;
    while (spent < warm_up_seconds) {
        if (!time_batch(&timed, 1, &estimate)) return false;
        spent += fmax(estimate, 1e-5);
    }

    run->seconds = estimate;
    run->peak_bytes = pentad_context_peak_bytes(run->ctx);
    if (estimate > longest_repeated_seconds) return true;

    /* Short calls are timed in batches, since a pair of events costs as much as a small kernel. */
    const int batch = (int)fmax(1, fmin(LARGEST_BATCH, batch_seconds / estimate));
    double samples[MOST_SAMPLES] = {0};
    int count = 0;
    for (spent = 0; count < LEAST_SAMPLES || (count < MOST_SAMPLES && spent < sampling_seconds);) {
        if (!time_batch(&timed, batch, &samples[count])) return false;
        spent += batch * samples[count++];
    }
    sort_doubles(samples, count);
    run->seconds = samples[count / 2];
    return true;
}

/* ---- The command ---- */

/* Runs a case on a context of its own, and gives its JSON object, which outlives the arena. */
static json_t *measure(const cli_job *job, const bench_case *c, pentad_backend backend)
{
    const cli_arena_mark mark = cli_mark();
    bench_run run = {.ctx = job_context(job, backend), .backend = backend, .variant = c->variant};
    pentad_verification_init(&run.verification, sizeof run.verification);

    json_t *result = NULL;
    if (run.ctx && c->run(&run))
        result =
            json_pack("{ss ss so si ss so so ss so so sb sI}", "case", c->name, "backend",
                      pentad_backend_name(backend), "device",
                      report_text(pentad_context_device_name(run.ctx)), "threads",
                      pentad_context_threads(run.ctx), "size", run.size, "seconds",
                      report_number(run.seconds), "rate", report_number(run.work / run.seconds),
                      "unit", c->unit, "error", report_number(run.verification.error), "bound",
                      report_number(run.verification.bound), "passed", run.verification.passed,
                      "peak_bytes", (json_int_t)run.peak_bytes);
    cli_release_to(mark);
    return result;
}

static double number_in(const json_t *result, const char *key)
{
    const json_t *value = json_object_get(result, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* The reference may run a smaller problem, so this compares rates and not times. */
static bool add_ratio_to_reference(const cli_job *job, const bench_case *c, json_t *result)
{
    json_t *reference = measure(job, c, PENTAD_BACKEND_REFERENCE);
    if (!reference) return false;
    const double ratio = number_in(result, "rate") / number_in(reference, "rate");
    json_decref(reference);
    return json_object_set_new(result, "reference_ratio", report_number(ratio)) == 0;
}

static void print_result(const bench_case *c, const json_t *result)
{
    const double ratio = number_in(result, "reference_ratio");
    printf("%-24s %9s %10.3g %-15s %9.2g %13s  %s\n", c->name,
           report_duration(number_in(result, "seconds")), number_in(result, "rate"), c->unit,
           number_in(result, "error"), isnan(ratio) ? "" : cli_format("%.1fx", ratio),
           json_string_value(json_object_get(result, "size")));
    fflush(stdout);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_chosen(const cli_job *job, const bench_case *c)
{
    for (int k = 0; option_operand(job->options, k); k++)
        if (starts_with(c->name, option_operand(job->options, k))) return true;
    return !option_operand(job->options, 0);
}

static const bench_case *huge_case_named(const char *name)
{
    for (const cli_engine *const *engine = cli_engines; *engine; engine++) {
        const bench_case *c = (*engine)->huge_benchmark;
        if (c && strcmp(c->name, name) == 0) return c;
    }
    return NULL;
}

static bool check_prefix(const char *prefix)
{
    if (huge_case_named(prefix)) return true;
    const char *names = "";
    for (const cli_engine *const *engine = cli_engines; *engine; engine++)
        for (const bench_case *c = (*engine)->benchmarks; c && c->name; c++) {
            if (starts_with(c->name, prefix)) return true;
            names = cli_joined(names, ", ", c->name);
        }
    return cli_fail_usage("no case starts with '%s'; the cases are %s", prefix, names);
}

static bool run_case(const cli_job *job, const bench_case *c, pentad_backend backend,
                     bool is_printed, json_t *results)
{
    json_t *result = measure(job, c, backend);
    if (!result || json_array_append_new(results, result) != 0) return false;
    if (backend == PENTAD_BACKEND_CPU && !add_ratio_to_reference(job, c, result)) return false;
    if (is_printed) print_result(c, result);
    if (!json_is_true(json_object_get(result, "passed")))
        cli_error(CLI_EXIT_UNVERIFIED, "%s failed verification", c->name);
    return true;
}

static bool run_bench(cli_job *job)
{
    for (int k = 0; option_operand(job->options, k); k++)
        if (!check_prefix(option_operand(job->options, k))) return false;

    const pentad_backend backend = job_fastest_backend(job);
    job->ctx = job_context(job, backend);
    if (!job->ctx) return false;

    /* Rows are printed as they come, since the whole takes a while. */
    const bool is_printed =
        !option_given(job->options, "json") && !option_given(job->options, "quiet");
    if (is_printed)
        printf("On %s\n\n%-24s %9s %10s %-15s %9s %13s  %s\n", job_describe_backend(job->ctx),
               "case", "time", "rate", "", "error",
               backend == PENTAD_BACKEND_CPU ? "to reference" : "", "size");

    json_t *results = json_array();
    report_as_list(results);
    for (const cli_engine *const *engine = cli_engines; *engine; engine++)
        for (const bench_case *c = (*engine)->benchmarks; c && c->name; c++)
            if (is_chosen(job, c) && !run_case(job, c, backend, is_printed, results)) return false;
    for (int k = 0; option_operand(job->options, k); k++) {
        const bench_case *c = huge_case_named(option_operand(job->options, k));
        if (c && !run_case(job, c, backend, is_printed, results)) return false;
    }
    return true;
}

const cli_command bench_command = {
    .verb = "bench",
    .operands = "[PREFIX...]",
    .most_operands = INT_MAX,
    .summary = "time the engines",
    .details =
        "Runs the cases whose names start with a PREFIX, or all, on the GPU if there is one. "
        "Each time is a median after a warm-up, with the data already on the back end, and "
        "comes with its error against the reference. On the CPU the cases are smaller, and "
        "their rate is also given as a ratio to the reference's. nbody-fmm-128m needs 30 GB with a "
        "GPU, and runs only if it is named in full.",
    .example = "pentad bench nbody qtm-index --backend cpu",
    .run = run_bench};
