/* pentad reduce merge: adds saved states, and reports as their verb would. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "reduce/reduce.h"
#include "reduce/results.h"
#include "reduce/state.h"

typedef struct state {
    const char *name;
    pentad_reduce_accumulator *sums;
    pentad_reduce_accumulator_info info;
} state;

static void destroy_sums(void *sums)
{
    pentad_reduce_accumulator_destroy(sums);
}

static bool describe(state *s)
{
    return cli_check(pentad_reduce_accumulator_describe(s->sums, &s->info, sizeof s->info),
                     s->name);
}

/* It goes with the arena. */
static bool open_state(const cli_job *job, int position, state *s)
{
    if (!state_read(job, option_operand(job->options, position), &s->name, &s->sums) ||
        !cli_defer(destroy_sums, s->sums) || !describe(s))
        return false;
    if (!option_given(job->options, "ddof")) return true;
    if (!reduce_has_ddof(s->info.operation))
        return cli_fail_usage("%s: is a state of %s, and --ddof applies only to var and std",
                              s->name, pentad_reduce_operation_name(s->info.operation));
    s->info.ddof = option_integer(job->options, "ddof");
    return cli_check(pentad_reduce_accumulator_set_ddof(s->sums, s->info.ddof), s->name);
}

static const char *shape_text(const state *s)
{
    const pentad_array outline =
        pentad_array_view(NULL, PENTAD_FLOAT64, s->info.rank, s->info.shape);
    return cli_shape_text(&outline);
}

static bool check_alike(const state *first, const state *s)
{
    const pentad_reduce_accumulator_info *a = &first->info, *b = &s->info;
    if (a->operation != b->operation)
        return cli_fail("%s: is a state of %s, and %s one of %s; merge states of one operation",
                        s->name, pentad_reduce_operation_name(b->operation), first->name,
                        pentad_reduce_operation_name(a->operation));
    if (a->rank != b->rank || memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) != 0)
        return cli_fail(
            "%s: has results of shape %s, and %s of shape %s; merge states of one shape", s->name,
            shape_text(s), first->name, shape_text(first));
    return a->ddof == b->ddof || cli_fail("%s: was saved with ddof %" PRId64
                                          ", and %s with %" PRId64 "; choose with --ddof",
                                          s->name, b->ddof, first->name, a->ddof);
}

static bool add_state(cli_job *job, int position, state *total)
{
    const cli_arena_mark mark = cli_mark();
    state next;
    if (!open_state(job, position, &next) || !check_alike(total, &next) || !job_start_clock(job) ||
        !cli_check(pentad_reduce_accumulator_merge(total->sums, next.sums), next.name) ||
        !job_stop_clock(job))
        return false;
    cli_release_to(mark);
    return true;
}

static pentad_type result_type(const cli_job *job, pentad_type own)
{
    const pentad_type precision = option_precision(job->options, "result-type");
    if (precision == PENTAD_TYPE_AUTO) return own;
    if (!pentad_type_is_complex(own)) return precision;
    return precision == PENTAD_FLOAT32 ? PENTAD_COMPLEX64 : PENTAD_COMPLEX128;
}

static bool report_total(cli_job *job, const state *total)
{
    problem p = {.options = reduce_options(total->info.operation), .sample_rate = NAN};
    p.options.ddof = total->info.ddof;
    if (!cli_array(result_type(job, total->info.result_type), total->info.rank, total->info.shape,
                   &p.result))
        return false;

    tally t = {0};
    pentad_verification_init(&t.verification, sizeof t.verification);
    const pentad_array flat =
        pentad_vector(p.result.data, p.result.type, pentad_array_count(&p.result));
    results *r = results_start(job, &p);
    return r && state_round(job, total->sums, &p.result, &t.count) &&
           (!job->verify ||
            cli_check(pentad_reduce_accumulator_verify(total->sums, &p.result, &t.verification),
                      NULL)) &&
           results_add(r, &flat) && results_finish(r, &t);
}

bool reduce_merge(cli_job *job)
{
    staged_file *saved = NULL;
    state total;
    if (!state_plan(job, &saved) || !open_state(job, 0, &total)) return false;
    for (int k = 1; option_operand(job->options, k); k++)
        if (!add_state(job, k, &total)) return false;
    return describe(&total) && (!saved || state_write(saved, total.sums)) &&
           report_total(job, &total) && state_commit(saved);
}
