#include "nbody/method.h"

#include <math.h>

/* In the order of pentad_nbody_method. */
const option method_options[] = {
    {.name = "method",
     .kind = OPTION_CHOICE,
     .value = "direct|fmm|auto",
     .help = "sum every pair, or use the fast multipole method, or the faster of the two; "
             "direct, but auto with --tolerance"},
    {.name = "tolerance",
     .kind = OPTION_NUMBER,
     .value = "T",
     .help = "the relative L2 error of the accelerations that the multipole method may make",
     .preset = "1e-3",
     .mistaken_as = "theta",
     .limit = OPTION_BETWEEN,
     .least = 1e-6,
     .most = 0.1},
    {0}};

pentad_nbody_method nbody_wanted_method(const cli_job *job)
{
    if (option_given(job->options, "method"))
        return (pentad_nbody_method)option_choice(job->options, "method");
    return option_given(job->options, "tolerance") ? PENTAD_NBODY_METHOD_AUTO
                                                   : PENTAD_NBODY_METHOD_DIRECT;
}

double nbody_method_tolerance(const cli_job *job, double preset)
{
    return option_given(job->options, "tolerance") ? option_number(job->options, "tolerance")
                                                   : preset;
}

bool nbody_check_method(const cli_job *job, const char *needs_direct)
{
    const pentad_nbody_method wanted = nbody_wanted_method(job);
    const bool has_tolerance = option_given(job->options, "tolerance");
    if (wanted == PENTAD_NBODY_METHOD_DIRECT && has_tolerance)
        return cli_fail_usage("--tolerance is for --method fmm or auto; direct sums are right to "
                              "rounding");
    if (needs_direct && wanted == PENTAD_NBODY_METHOD_FMM)
        return cli_fail_usage("%s needs direct sums, and cannot go with --method fmm",
                              needs_direct);
    if (needs_direct && has_tolerance)
        report_note("%s needs direct sums, so --tolerance changes nothing", needs_direct);
    if (!needs_direct && wanted == PENTAD_NBODY_METHOD_AUTO && team_size() > 1)
        report_note("the multipole method is not distributed, so several ranks sum directly");
    return wanted != PENTAD_NBODY_METHOD_FMM || team_refuse("the multipole method");
}

/* ---- The hint ---- */

enum { LONG_WAIT_SECONDS = 10 };

/* Rough figures: for one core, and for a large GPU. */
typedef struct direct_speed {
    double pairs_per_second; /* In float64. Float32 is twice as fast. */
    double fewest_to_lose;   /* With so many massive bodies, multipoles are clearly faster. */
} direct_speed;

static const direct_speed on_core = {1.5e9, 2e4}, on_gpu = {6e11, 2e5};

/* Of all the job's direct sums, or 0 if multipoles would gain little. */
static double avoidable_seconds(const bodies *b, const pentad_nbody_options *law,
                                direct_speed speed)
{
    double sources = 0;
    for (int64_t row = 0; row < b->count; row++) sources += b->rows[row][BODY_M] != 0;
    if (sources < speed.fewest_to_lose) return 0;
    const double count = (double)b->count, gain = law->precision == PENTAD_FLOAT32 ? 2 : 1;
    const double pairs = count * fmin(count / 2 / gain, sources);
    return (double)law->expected_calls * pairs / speed.pairs_per_second;
}

/* A simulation sums its first forces as it is made, so a plan is asked in its place. */
static bool foresee_backend(pentad_context *ctx, const bodies *b, const pentad_nbody_options *law,
                            pentad_backend *out)
{
    pentad_nbody *plan;
    pentad_nbody_info info = {0};
    pentad_status status = pentad_nbody_create(ctx, b->count, b->dimensions, law, &plan);
    if (status == PENTAD_OK) status = pentad_nbody_describe(plan, &info, sizeof info);
    pentad_nbody_destroy(plan);
    *out = info.backend;
    return cli_check(status, b->name);
}

bool nbody_hint_at_method(const cli_job *job, const bodies *b, const pentad_nbody_options *law)
{
    if (option_given(job->options, "method") || option_given(job->options, "tolerance") ||
        option_given(job->options, "quiet") || team_size() > 1)
        return true;
    double seconds = avoidable_seconds(b, law, on_core) / pentad_context_threads(job->ctx);
    if (seconds < LONG_WAIT_SECONDS) return true;

    pentad_backend backend;
    if (!foresee_backend(job->ctx, b, law, &backend)) return false;
    if (backend == PENTAD_BACKEND_CUDA) seconds = avoidable_seconds(b, law, on_gpu);
    if (backend != PENTAD_BACKEND_REFERENCE && seconds >= LONG_WAIT_SECONDS)
        fprintf(stderr,
                "pentad: hint: summing every pair will take a while; --method auto is faster, "
                "with an error of %g\n",
                law->tolerance);
    return true;
}

/* ---- The report ---- */

void nbody_report_sums(cli_job *job, const pentad_nbody_info *info, pentad_nbody_method wanted)
{
    const bool is_fmm = info->method == PENTAD_NBODY_METHOD_FMM;

    /* The worst body is some times the L2 error off. Rounding costs the closest pair most. */
    job->quality.precision = info->precision;
    job->quality.accuracy = 10 * info->tolerance * is_fmm;
    job->quality.roundings = 2 * pow((double)info->count, 2.0 / 3);
    report_line(
        "forces in %s, %s%s", pentad_type_name(info->precision),
        is_fmm ? cli_format("by the fast multipole method to a tolerance of %g", info->tolerance)
               : "by direct summation",
        wanted == PENTAD_NBODY_METHOD_AUTO ? ", which auto chose" : "");
    report_value("precision", json_string(info->precision == PENTAD_FLOAT32 ? "f32" : "f64"));
    report_value("method", json_string(is_fmm ? "fmm" : "direct"));
    report_value("tolerance", is_fmm ? report_number(info->tolerance) : json_null());
    if (wanted == PENTAD_NBODY_METHOD_FMM && !is_fmm)
        report_note("the reference back end sums directly, whatever --method says");
}
